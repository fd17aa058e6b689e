"""An items file may be an earlier study's ratings, with a row for each rating and not for each item."""

from dataclasses import dataclass, field
from typing import TYPE_CHECKING

from analysis.cells import loose_key
from annotations.definition.study import Items
from annotations.design.items import Tables

if TYPE_CHECKING:
    import pandas as pd


def identifying_columns(roles: Items, table: "pd.DataFrame") -> list[str]:
    """Rows that agree in these columns are one item. There are none if every row is an item."""
    from analysis.reading.roles import USUAL_NAMES
    from analysis.tables import find_column

    text = find_column(table, roles.text or "text")
    others = (roles.system or "system", roles.source or "source", roles.id, *roles.context)
    found = (find_column(table, name) for name in others if name)
    columns = list(dict.fromkeys(filter(None, (text, *found))))
    unused = {loose_key(column) for column in table.columns if column not in columns}
    names_raters = not unused.isdisjoint(map(loose_key, USUAL_NAMES["rater"]))
    merges = roles.repeats == "once" or (roles.repeats == "auto" and names_raters)
    return columns if text and merges else []


def first_rows(roles: Items, table: "pd.DataFrame") -> "pd.DataFrame":
    """Each item's first row."""
    columns = identifying_columns(roles, table)
    return table.drop_duplicates(columns) if columns else table


@dataclass
class OneRowPerItem:
    """Gives items tables without their repeats, and notes what it merged."""

    roles: Items
    tables: Tables
    notes: list[str] = field(default_factory=list)

    def __call__(self, name: str) -> "pd.DataFrame":
        table = self.tables(name)
        merged = first_rows(self.roles, table)
        if len(merged) == len(table):
            return table
        from analysis.report.wording import listed

        # A rater's id or score describes one row, and would pass for a fact about the item.
        items = table.groupby(identifying_columns(self.roles, table), sort=False)
        varying = [str(column) for column, most in items.nunique().max().items() if most > 1]
        left_out = f" Columns that differ within an item are left out: {listed(varying)}." if varying else ""
        self.notes.append(f"The {len(table):,} rows of {name} are {len(merged):,} items.{left_out}")
        return merged.drop(columns=varying)
