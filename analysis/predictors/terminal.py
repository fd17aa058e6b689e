"""The results of training and predicting, as tables in a terminal."""

from collections.abc import Mapping

from rich.console import Console

from analysis.predictors.measures import Measures
from analysis.predictors.prediction import Predictions
from analysis.predictors.training import Training
from analysis.report.table import FINE_NUMBER, NUMBER, P_VALUE, TEXT, YES_NO, Column, Table, tabulate
from analysis.report.terminal import Printer
from analysis.report.wording import counted

_BASELINES = {
    "commonest": "Always the commonest class",
    "mean": "Always the mean",
    "random": "A random class",
}


def print_training(training: Training) -> None:
    printer, examples = Printer(Console()), training.examples
    printer.line(f"{examples.target.column}: {examples.target.description()}.", lead="Target:")
    printer.line(
        f"{counted(len(examples.values), 'row')} from {counted(examples.sources.count, 'source')}. "
        f"Rows with the same {' or '.join(examples.sources.columns)} are one source.",
        lead="Used:",
    )
    for note in examples.notes:
        printer.line(f"! {note}", "yellow")
    if tested := training.evaluation:
        rows = {"Predictor": tested.mean}
        if len(tested.runs) > 1:
            rows["  deviation over runs"] = tested.deviation
        printer.table(_measures_table(f"Held out: {tested.split.description()}", rows, tested.baselines))


def print_predictions(predictions: Predictions) -> None:
    printer = Printer(Console())
    for note in predictions.notes:
        printer.line(f"! {note}", "yellow")
    if predictions.checked:
        title = f"Against the target, on {counted(predictions.checked, 'row')}"
        printer.table(_measures_table(title, {"Predictor": predictions.measures}, predictions.baselines))
        printer.table(_errors_table(predictions))


def _measures_table(title: str, rows: Mapping[str, Measures], baselines: Mapping[str, Measures]) -> Table:
    columns: list[Column[tuple[str, Measures]]] = [
        Column("predictor", "", TEXT, lambda row: row[0]),
        Column("f1", "Weighted F1", FINE_NUMBER, lambda row: row[1].f1),
        Column("kappa", "κ", FINE_NUMBER, lambda row: row[1].kappa),
        Column("mse", "MSE", FINE_NUMBER, lambda row: row[1].mse),
    ]
    guesses = [(_BASELINES[name], measures) for name, measures in baselines.items()]
    return tabulate("measures", title, "", [*rows.items(), *guesses], columns)


def _errors_table(predictions: Predictions) -> Table:
    note = "Welch's t-test, with Holm's correction for the factors."
    if len(predictions.errors) == 1:
        note = "Welch's t-test. For code-mixed text, --languages adds language share and switch points."
    return tabulate(
        "errors",
        "Means over right and wrong predictions",
        note,
        predictions.errors,
        [
            Column("factor", "Factor", TEXT, lambda row: row.factor),
            Column("right", "Right", NUMBER, lambda row: row.right),
            Column("wrong", "Wrong", NUMBER, lambda row: row.wrong),
            Column("t", "t", NUMBER, lambda row: row.t),
            Column("p", "p", P_VALUE, lambda row: row.p),
            Column("p_adjusted", "Corrected p", P_VALUE, lambda row: row.p_adjusted),
            Column("significant", "Significant", YES_NO, lambda row: row.significant),
        ],
    )
