"""How well each measure follows people's ratings (Orlov and Artemova 2022, Tables 3 to 5)."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from analysis.acceptability.measures import TITLES
from analysis.coding import Floats, Ints
from analysis.errors import InputError
from analysis.metrics import metric_agreement
from analysis.report.latex import table_source
from analysis.report.table import COUNT, INTERVAL, NUMBER, TEXT, Column, Table, tabulate
from analysis.results import Correlations
from analysis.table_writer import check_writable, replacing, write_table

LENGTH = "length"
_FEWEST_SOURCES = 10
_TITLES = TITLES | {LENGTH: "Length alone"}
_INTERVALS = "Intervals are 95%, with the sentences of one source counted as one observation."


@dataclass(frozen=True)
class Agreement:
    """One model against one column of ratings."""

    model: str
    human: str
    measures: Mapping[str, Correlations]
    """The five measures, and `length`: the number of words, which needs no model."""

    def as_json(self) -> dict[str, Any]:
        return {
            name: {
                "sentences": found.n,
                "pearson": found.pearson.value,
                "pearson_interval": found.pearson.interval,
                "spearman": found.spearman.value,
                "spearman_interval": found.spearman.interval,
            }
            for name, found in self.measures.items()
        }


def correlate(ratings: Floats, values: Floats, sources: Ints) -> Correlations:
    known = np.flatnonzero(np.isfinite(ratings) & np.isfinite(values))
    if len(known) < 3:
        return Correlations(len(known))
    # A column named source that holds a few values says where sentences came from, not which are related.
    groups = sources[known] if len(np.unique(sources[known])) >= _FEWEST_SOURCES else known
    table = pd.DataFrame({"item": known, "source": groups, "score": ratings[known], "value": values[known]})
    return metric_agreement(table.assign(rater=0), "value").item


def detailed_table(agreements: list[Agreement]) -> Table:
    rows = [(one, name, found) for one in agreements for name, found in one.measures.items()]
    columns: list[Column[tuple[Agreement, str, Correlations]]] = [
        Column("model", "Model", TEXT, lambda row: row[0].model),
        Column("human", "Ratings", TEXT, lambda row: row[0].human),
        Column("measure", "Measure", TEXT, lambda row: _TITLES[row[1]]),
        Column("sentences", "n", COUNT, lambda row: row[2].n),
        Column("pearson", "Pearson", NUMBER, lambda row: row[2].pearson.value),
        Column("pearson_interval", "Interval", INTERVAL, lambda row: row[2].pearson.interval),
        Column("spearman", "Spearman", NUMBER, lambda row: row[2].spearman.value),
        Column("spearman_interval", "Interval", INTERVAL, lambda row: row[2].spearman.interval),
    ]
    note = f"{_INTERVALS} A measure is of use if it beats length alone, whatever that one's sign."
    return tabulate("correlations", "Correlations with the ratings", note, rows, columns)


def comparison_tables(agreements: list[Agreement]) -> Iterator[Table]:
    """For each column of ratings, a row for each model and a column for each measure."""

    def pearson(name: str) -> Column[Agreement]:
        return Column(name, _TITLES[name], NUMBER, lambda one: one.measures[name].pearson.value)

    columns = [Column[Agreement]("model", "Model", TEXT, lambda one: one.model), *map(pearson, _TITLES)]
    for number, human in enumerate(dict.fromkeys(one.human for one in agreements), 1):
        rows = [one for one in agreements if one.human == human]
        yield tabulate(f"models-{number}", f"Pearson correlations with {human}", "", rows, columns)


def check_correlations_file(path: Path, human: Sequence[str], others: Sequence[Path]) -> None:
    if not human:
        raise InputError("--correlations needs --human: the ratings to correlate with.")
    if path.resolve() in map(Path.resolve, others):
        raise InputError(f"{path}: the correlations need a file of their own.")
    check_writable(path.with_suffix(".csv") if _is_latex(path) else path)


def write_correlations(path: Path, agreements: list[Agreement]) -> None:
    details = detailed_table(agreements)
    if not _is_latex(path):
        write_table(path, details.csv_columns(), details.csv_rows())
        return
    tables = [*comparison_tables(agreements), details]
    with replacing(path) as draft:
        draft.write_text(
            "\n".join(table_source(one, one.title, one.name) for one in tables), encoding="utf-8"
        )


def _is_latex(path: Path) -> bool:
    return path.suffix.lower() == ".tex"
