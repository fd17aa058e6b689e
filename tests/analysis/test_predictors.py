import json
import random

import numpy as np
import pandas as pd
import pytest
from scipy import sparse, stats
from sklearn.metrics import cohen_kappa_score, f1_score

from analysis.errors import InputError
from analysis.predictors import KernelMethod, Split, Task, load_predictor, predict, save_predictor, train
from analysis.predictors.error_analysis import error_analysis, factors_of
from analysis.predictors.kernel.gaussian_process import block_variances, kernel, posterior_weights
from analysis.predictors.kernel.model import KernelModel
from analysis.predictors.kernel.surface import overlap, words
from analysis.predictors.measures import Prior, agreement, baselines
from analysis.predictors.splits import VALIDATION_SHARE, folds, held_out
from analysis.predictors.targets import Target
from analysis.predictors.training import read_examples
from analysis.reading.sheet import Sheet
from analysis.tables import read_table
from tests.needs import shared_data

pytestmark = pytest.mark.usefixtures("one_thread")

NO_MODELS = KernelMethod(model=None, scorer=None)
WORDS = ["cat", "dog", "house", "apple", "track", "boy", "mat", "fox", "red", "old", "quick", "lazy", "ran"]


@pytest.fixture
def one_thread():
    from threadpoolctl import threadpool_limits

    with threadpool_limits(1):
        yield


def rated(sources=30, seed=0):
    """Each source has a whole copy, rated 5, and one that lost most of its words, rated 1 or 2."""
    draw, rows = random.Random(seed), []
    for _ in range(sources):
        original = draw.sample(WORDS, 8)
        for kept, rating in ((8, 5), (4, draw.choice((1, 2)))):
            text = original[:kept] + draw.sample([word for word in WORDS if word not in original], 8 - kept)
            rows.append({"original": " ".join(original), "text": " ".join(text), "rating": rating})
    return pd.DataFrame(rows)


def trained(table, task="regression", **options):
    return train(table, text="text", target="rating", task=task, **{"method": NO_MODELS, **options})


def examples(table, task=Task.CLASSES, **options):
    return read_examples(Sheet(table, "file"), text="text", target="rating", task=task, **options)


def with_ratings(ratings):
    return pd.DataFrame({"text": [f"sentence {place}" for place in range(len(ratings))], "rating": ratings})


def test_f1_and_kappa_equal_scikit_learns():
    draw = np.random.default_rng(0)
    true, said = draw.integers(1, 6, 200).astype(float), draw.integers(3, 8, 200).astype(float)

    assert agreement(true, said) == pytest.approx(
        (f1_score(true, said, average="weighted"), cohen_kappa_score(true, said))
    )
    assert agreement(np.ones(3), np.ones(3)) == (1, None)


def test_baselines_guess_from_the_training_answers():
    target = Target(column="rating", task=Task.CLASSES, low=1, high=5)

    found = baselines(target, Prior.of(target, np.array([1.0, 1, 1, 5])), np.array([1.0, 5]))

    # By hand. Always 1: F1 is 2/3 on half the rows. The mean is 2. A random class is 1 three times in four.
    assert (found["commonest"].f1, found["commonest"].mse) == pytest.approx((1 / 3, 8))
    assert (found["mean"].f1, found["mean"].mse) == (0, 5)
    assert (found["random"].f1, found["random"].mse) == pytest.approx(((0.6 + 1 / 3) / 2, 8))


def test_the_default_threshold_is_the_papers():
    # Orlov and Artemova (2022), Table 1: ratings 1 to 7 are class 0.
    counts = {2: 9, 3: 61, 4: 250, 5: 394, 6: 633, 7: 932, 8: 960, 9: 587, 10: 126}

    found = examples(with_ratings(np.repeat(list(counts), list(counts.values()))), Task.BINARY)

    assert (found.target.threshold, found.target.answers(found.values).sum()) == (8, 1673)


@pytest.mark.parametrize(
    ("ratings", "classes"),
    [([1, 1.5, 2], [1, 1.5, 2]), ([0.1, 0.3, 0.7], [0.1, 0.3, 0.7]), ([1.33, 2.5, -0.67], [1, 3, -1])],
)
def test_a_short_scale_keeps_its_points_and_means_are_rounded(ratings, classes):
    found = examples(with_ratings(ratings * 4))

    assert list(found.target.classes(found.values)[:3]) == classes


@pytest.mark.parametrize(
    ("ratings", "task", "options", "message"),
    [
        ([1, 2] * 5 + ["good"], Task.CLASSES, {}, 'row 10, column "rating": "good" is not a number'),
        ([3] * 12, Task.REGRESSION, {}, "fewer than two different values"),
        (range(100), Task.CLASSES, {}, "has 100 classes"),
        (["a", "b", "c"] * 4, Task.BINARY, {}, "has 3 labels"),
        ([1, 2] * 6, Task.BINARY, {"threshold": 3}, "puts every row in one class"),
        ([1, 2] * 2, Task.CLASSES, {}, "needs 10 rows"),
        ([1, 2] * 6, Task.CLASSES, {"context": ["rating"]}, '"rating" is named twice'),
    ],
)
def test_a_target_that_cannot_be_learned_is_refused(ratings, task, options, message):
    with pytest.raises(InputError, match=message):
        examples(with_ratings(list(ratings)), task, **options)


def test_blank_rows_are_left_out_and_named():
    table = with_ratings(["1", "2"] * 6 + ["", "NA", "1"])
    table.loc[14, "text"] = " "

    found = examples(table, source="none")

    assert len(found.values) == 12
    assert found.notes == [
        '"text" is blank in 1 row (14), left out.',
        '"rating" is blank in 2 rows (12, 13), left out.',
    ]


def test_sources_come_from_a_named_column_or_from_shared_sentences():
    table = rated().assign(genre=["news from the world", "talk among old friends"] * 30)
    numbered = table.assign(source_id=np.arange(60) // 6)

    assert examples(table).sources.columns == ("original", "text")
    assert examples(table, context=["genre", "original"]).sources.count == 30
    assert examples(numbered, context=["original"]).sources.count == 10
    assert examples(numbered, source="none").sources.count == 60


def test_a_column_named_source_that_divides_a_context_is_pointed_out():
    by_author, by_input = (rated().assign(source=each) for each in (np.arange(60) % 6, np.arange(60) // 6))

    [note] = examples(by_author, context=["original"]).notes

    assert 'use --source "original"' in note
    assert not examples(by_input, context=["original"]).notes


def test_a_sentence_under_two_sources_joins_them_and_blank_sources_stay_apart():
    table = with_ratings([1, 2] * 7).assign(source=[*"aabbccddeeff", "", ""])
    table.loc[2, "text"] = table.loc[0, "text"]

    assert list(examples(table).sources.groups) == [0, 0, 0, 0, 1, 1, 2, 2, 3, 3, 4, 4, 5, 6]


def test_hinge_has_its_sources_found_without_being_named():
    table = read_table(shared_data("hinge/rated.csv"))

    found = read_examples(Sheet(table, "file"), text="Hinglish", target="Average rating", task=Task.BINARY)

    assert found.target.threshold == 8
    assert (table.assign(group=found.sources.groups).groupby("English")["group"].nunique() == 1).all()


def test_splits_take_whole_groups_in_the_stated_shares():
    groups = np.random.default_rng(0).integers(0, 400, 1000)
    tests = [test for _, test in Split(seeds=2).tests(groups, 0)]
    validation = held_out(groups[~tests[0]], VALIDATION_SHARE, 0)

    assert (np.sum(folds(groups, 5, 0), axis=0) == 1).all()
    assert all(set(groups[test]).isdisjoint(groups[~test]) for test in (*tests, *folds(groups, 5, 0)))
    assert (tests[0].sum(), validation.sum()) == pytest.approx((200, 100), abs=3)
    assert (tests[0] != tests[1]).any()


def test_conjugate_gradients_equal_a_direct_solution():
    draw = np.random.default_rng(0)
    first, second, outputs = (draw.normal(size=(40, width)).astype(np.float32) for width in (3, 60, 2))
    variances = np.array([[2, 0.1], [0.05, 1]], dtype=np.float32)

    weights = posterior_weights([first, sparse.csr_array(second)], variances, outputs)

    for output in range(2):
        penalties = np.diag(np.repeat(1 / variances[:, output], (3, 60)))
        both = np.hstack([first, second])
        ridge = np.linalg.solve(both.T @ both + penalties, both.T @ outputs[:, output])
        assert np.vstack(weights)[:, output] == pytest.approx(ridge, abs=5e-3)


def test_block_variances_recover_those_that_made_the_data():
    draw = np.random.default_rng(0)
    useful, useless = (draw.normal(size=(400, 100)).astype(np.float32) / 10 for _ in range(2))
    outputs = (2 * useful @ draw.normal(size=(100, 4)) + draw.normal(size=(400, 4))).astype(np.float32)

    found = block_variances([kernel(useful), kernel(useless)], outputs)

    assert found[0] == pytest.approx(4, rel=0.25)
    assert found[1] < 0.2


def test_words_are_matched_across_scripts():
    assert words("किताब, पढ़ो!") == ["किताब", "पढ़ो"]
    assert overlap("kitab ghar", "किताब घर") != overlap("kitab ghar", "सेब पानी")


def test_context_reveals_what_the_sentence_alone_cannot():
    alone, helped = (trained(rated(), context=context).evaluation for context in ((), ["original"]))

    assert helped.mean.mse < 0.3
    assert alone.mean.mse > 0.8 * alone.baselines["mean"].mse


def test_a_rating_known_only_from_its_source_is_predicted_only_by_a_random_split():
    table = pd.concat([rated(20)] * 2, ignore_index=True)
    table["rating"] = np.tile(np.random.default_rng(0).normal(size=20).repeat(2), 2)

    apart, mixed = (
        trained(table, context=["original"], split=Split(by_source)).evaluation for by_source in (True, False)
    )

    assert mixed.mean.mse < 0.2 * mixed.baselines["mean"].mse
    assert apart.mean.mse > 0.8 * apart.baselines["mean"].mse


def test_test_answers_cannot_change_a_prediction():
    table, options = rated(), {"context": ["original"], "split": Split(seeds=1)}
    before = trained(table, "classes", **options).evaluation.runs[0]
    table.loc[before.tested, "rating"] = 2

    after = trained(table, "classes", **options).evaluation.runs[0]

    assert list(after.predictions) == list(before.predictions)
    assert after.measures.mse > before.measures.mse


@pytest.mark.parametrize(
    ("task", "names", "expected"),
    [
        ("binary", {}, [1, 0]),
        ("classes", {2: 1}, [5, 1]),
        ("classes", {1: "bad", 2: "bad", 5: "good"}, ["good", "bad"]),
    ],
)
def test_a_saved_predictor_answers_in_the_targets_terms(tmp_path, task, names, expected):
    table = rated().replace({"rating": names})
    save_predictor(trained(table, task, context=["original"], split=None).predictor, tmp_path / "saved")

    found = predict(load_predictor(tmp_path / "saved"), rated(5, seed=1))

    assert list(found.table["prediction"]) == expected * 5
    assert {path.suffix for path in (tmp_path / "saved").iterdir()} == {".json", ".safetensors"}


def test_the_smallest_table_trains_even_when_a_fold_sees_one_class():
    found = trained(with_ratings([1] * 9 + [2]), "classes").evaluation

    assert sorted(run.measures.mse for run in found.runs) == [0, 0, 0, 0, 0.5]


@pytest.fixture(scope="module")
def predictor():
    return trained(rated(10), split=None).predictor


def test_checking_on_training_rows_or_another_scale_is_pointed_out(predictor):
    notes = predict(predictor, rated(10).head(2).assign(rating=[5, 70]), target="rating").notes

    assert "outside that in 1 row (1)" in notes[0]
    assert "was trained on 2 rows (0, 1)" in notes[1]


def test_only_an_untouched_predictor_is_replaced(tmp_path, predictor):
    for _ in range(2):
        save_predictor(predictor, tmp_path / "saved")
    (tmp_path / "saved" / "thesis.tex").write_text("mine")

    for folder in (tmp_path, tmp_path / "saved"):
        with pytest.raises(InputError, match="not part of a predictor"):
            save_predictor(predictor, folder)

    assert (tmp_path / "saved" / "thesis.tex").read_text() == "mine"


def test_an_interrupted_save_leaves_the_earlier_predictor_and_nothing_else(tmp_path, predictor, monkeypatch):
    def interrupted(self, folder):
        (folder / "weights.safetensors").write_bytes(b"half")
        raise KeyboardInterrupt

    save_predictor(predictor, tmp_path / "saved")
    monkeypatch.setattr(KernelModel, "save", interrupted)

    with pytest.raises(KeyboardInterrupt):
        save_predictor(predictor, tmp_path / "saved")

    assert [path.name for path in tmp_path.iterdir()] == ["saved"]
    assert predict(load_predictor(tmp_path / "saved"), rated(2)).table.equals(
        predict(predictor, rated(2)).table
    )


def test_a_damaged_or_newer_predictor_is_refused(tmp_path, predictor):
    save_predictor(predictor, tmp_path)
    (tmp_path / "weights.safetensors").write_bytes(b"half")
    with pytest.raises(InputError, match="damaged"):
        load_predictor(tmp_path)

    manifest = json.loads((tmp_path / "predictor.json").read_text())
    (tmp_path / "predictor.json").write_text(json.dumps(manifest | {"format_version": 99}))
    with pytest.raises(InputError, match="saved in format 99"):
        load_predictor(tmp_path)


class FirstLetterTagger:
    def tag(self, sentences):
        return [[{"h": "hi", "e": "en"}.get(token[0], "other") for token in tokens] for tokens in sentences]


def test_error_analysis_compares_right_and_wrong_by_welchs_test():
    texts = ["h e", "h h e", "e e", "h e h e h", "h h h e h h", "h e h e ! h h", "1 2 3 4"]
    is_right = np.array([True] * 3 + [False] * 4)

    length, share, switches = error_analysis(factors_of(texts, FirstLetterTagger(), ("hi", "en")), is_right)

    expected = stats.ttest_ind([2, 3, 2], [5, 6, 7, 4], equal_var=False)
    assert (length.t, length.p, length.p_adjusted) == pytest.approx(
        (expected.statistic, expected.pvalue, 3 * expected.pvalue)
    )
    assert (length.significant, share.significant) == (True, False)
    assert (share.factor, share.wrong) == ("share_hi", pytest.approx((3 / 5 + 5 / 6 + 4 / 6) / 3))
    assert (switches.right, switches.wrong) == pytest.approx((2 / 3, 10 / 4))


def test_error_analysis_gives_no_test_without_wrong_predictions():
    (length,) = error_analysis(factors_of(["a b", "a"]), np.array([True, True]))

    assert (length.right, length.wrong, length.p) == (1.5, None, None)


@pytest.mark.parametrize("task", ["classes", "binary"])
def test_on_a_small_table_of_noise_a_predictor_is_no_worse_than_the_commonest_class(task):
    for seed in range(4):
        table = rated(seed=seed).assign(rating=np.random.default_rng(seed).binomial(6, 0.6, 60))
        predictor = trained(table, task, context=["original"], split=None).predictor

        found = predict(predictor, table, target="rating")

        assert found.measures.mse <= found.baselines["commonest"].mse
