import json

import pytest
from sklearn.metrics import cohen_kappa_score, f1_score, mean_squared_error

from analysis import extras
from analysis.predictors import Task, defaults, prediction
from analysis.table_writer import write_table
from analysis.tables import read_table
from evalsite.cli import main

NO_MODELS = ["--model", "none", "--scorer", "none"]
COLUMNS = ["id", "Sentence", "Rating"]


def rows(numbers):
    return [
        [f"{number:03}", f"{start} {number}", str(rating)]
        for number in numbers
        for start, rating in (("the house is muy bonita", 4 + number % 2), ("casa the the", 1 + number % 3))
    ]


def train_command(folder, *more):
    columns = ["--text", "sentence", "--target", "rating", "--task", "regression"]
    return ["train", str(folder / "rated.csv"), *columns, "--out", str(folder / "predictor"), *more]


def predict_command(folder, *more):
    return [
        "predict",
        str(folder / "predictor"),
        str(folder / "new.csv"),
        "--out",
        str(folder / "out.csv"),
        *more,
    ]


@pytest.fixture
def folder(tmp_path):
    write_table(tmp_path / "rated.csv", COLUMNS, rows(range(12)))
    write_table(tmp_path / "new.csv", COLUMNS, [*rows(range(20, 26)), ["007", "", "3"], ["NA", "=casa", ""]])
    return tmp_path


def test_train_reports_held_out_measures_beside_baselines(folder, capsys):
    assert main(train_command(folder, *NO_MODELS, "--source", "id", "--seeds", "3", "--json")) == 0

    result = json.loads(capsys.readouterr().out)
    assert (result["rows"], result["sources"], result["source_columns"]) == (24, 12, ["id", "Sentence"])
    assert result["split"] == "70:10:20 with 3 seeds, sources kept apart"
    assert result["mse"] == pytest.approx(sum(run["mse"] for run in result["runs"]) / 3)
    assert result["mse"] < result["baselines"]["mean"]["mse"]


def test_predict_does_not_write_over_the_workbook_that_it_reads(folder, capsys):
    main(train_command(folder, *NO_MODELS, "--split", "none"))
    book = folder / "new.xlsx"
    write_table(book, COLUMNS, rows(range(3)))

    assert main(["predict", str(folder / "predictor"), str(book), "--out", str(book)]) == 1

    assert "would lose all but the table" in capsys.readouterr().err
    assert list(read_table(book)) == COLUMNS


def test_predict_keeps_the_file_and_measures_what_it_wrote(folder, capsys):
    main(train_command(folder, *NO_MODELS, "--split", "none"))
    capsys.readouterr()

    assert main(predict_command(folder, "--target", "Rating", "--languages", "es", "en", "--json")) == 0

    result, written = json.loads(capsys.readouterr().out), read_table(folder / "out.csv")
    assert written[COLUMNS].equals(read_table(folder / "new.csv"))
    assert [bool(cell) for cell in written["prediction"]] == [True] * 12 + [False, True]
    true, said = (written[column].head(12).astype(float) for column in ("Rating", "prediction"))
    assert result["mse"] == pytest.approx(mean_squared_error(true, said), abs=1e-4)
    assert result["f1"] == pytest.approx(f1_score(true, said.round(), average="weighted"))
    assert result["kappa"] == pytest.approx(cohen_kappa_score(true, said.round()))
    assert [each["factor"] for each in result["error_analysis"]] == ["length", "share_es", "switch_points"]
    assert [note for note in result["notes"] if "blank" in note] == [
        '"Sentence" is blank in 1 row (14), left without a prediction.',
        '"Rating" is blank in 1 row (15), left out of the measures.',
    ]


def test_the_terminal_says_how_rows_were_split_and_shows_the_errors(folder, capsys):
    main(train_command(folder, *NO_MODELS))
    main(predict_command(folder, "--target", "Rating"))

    printed = capsys.readouterr().out
    for part in (
        "name it with --source",
        "5 folds, sources kept apart",
        "Always the mean",
        "right and wrong",
    ):
        assert part in printed


@pytest.mark.parametrize(
    ("options", "message"),
    [
        (["--context", "english"], 'rated.csv: no column is named "english" (--context)'),
        (["--epochs", "3"], "--epochs 3 does not go with --method kernel"),
        (["--method", "fine-tune", "--batch-size", "0"], "--batch-size: input should be greater"),
        (["--folds", "3", "--seeds", "2"], "only one of"),
        (["--folds", "30"], "can be split into 24 groups, and training needs 30"),
        (["--threshold", "3"], "--threshold goes with --task binary"),
    ],
)
def test_a_bad_option_stops_training_with_one_message(folder, capsys, options, message):
    assert main(train_command(folder, *options)) == 1

    assert message in capsys.readouterr().err
    assert not (folder / "predictor").exists()


def test_predict_never_overwrites_a_column_and_needs_a_predictor(folder, capsys):
    assert main(predict_command(folder)) == 1
    assert "not a predictor" in capsys.readouterr().err

    main(train_command(folder, *NO_MODELS, "--split", "none"))
    write_table(folder / "new.csv", ["Sentence", "Prediction"], [["casa", "mine"]])
    assert main(predict_command(folder)) == 1
    assert 'a column "Prediction" already' in capsys.readouterr().err


def test_without_the_lm_extra_training_says_what_to_install_or_leave_out(folder, capsys, monkeypatch):
    monkeypatch.setattr(extras, "has_lm", lambda: False)

    assert main(train_command(folder)) == 1
    assert "--model none --scorer none, needs torch and transformers" in capsys.readouterr().err
    assert main(train_command(folder, *NO_MODELS, "--split", "none")) == 0


def test_a_file_predicted_in_parts_gives_what_it_gives_whole(folder, capsys, monkeypatch):
    main(train_command(folder, *NO_MODELS, "--split", "none"))
    blank = ["007", "", "3"]
    write_table(folder / "new.csv", COLUMNS, [blank, *rows(range(10, 300)), blank])
    found = []
    for size in (10_000, 100):
        monkeypatch.setattr(prediction, "_ROWS_AT_ONCE", size)
        capsys.readouterr()
        assert main(predict_command(folder, "--target", "Rating", "--json")) == 0
        found.append((json.loads(capsys.readouterr().out), read_table(folder / "out.csv")))

    (whole, whole_table), (parts, parts_table) = found
    assert parts["mse"] == pytest.approx(whole["mse"])
    assert parts["error_analysis"] == whole["error_analysis"]
    assert parts_table["prediction"].iloc[1:-1].astype(float).tolist() == pytest.approx(
        whole_table["prediction"].iloc[1:-1].astype(float).tolist(), abs=1e-4
    )
    assert parts["notes"] == [
        '"Sentence" is blank in 2 rows (2, 583), left without a prediction.',
        "The predictor was trained on 4 rows (3, 4, 5, 6), so these measures flatter it.",
    ]


def test_the_command_offers_every_task():
    assert tuple(Task) == defaults.TASKS
