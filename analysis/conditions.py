"""Conditions such as `understandability > 1 and label != "no error"`. Importable without pandas."""

import operator
import re
from collections.abc import Callable, Mapping
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any

from analysis.cells import cell_number, cell_text
from analysis.errors import InputError

if TYPE_CHECKING:
    import numpy as np
    import pandas as pd
    from numpy.typing import NDArray

_OPERATORS: dict[str, Callable[[Any, Any], bool]] = {
    "==": operator.eq,
    "!=": operator.ne,
    "<": operator.lt,
    "<=": operator.le,
    ">": operator.gt,
    ">=": operator.ge,
}
_OTHER_SPELLINGS = {"=": "==", "<>": "!=", "≠": "!=", "≤": "<=", "≥": ">="}
_QUOTED = r""""[^"]*"|'[^']*'|`[^`]*`|“[^”]*”"""
_JOIN = r"(?:and|or)(?!\S)"
_WORD = rf"""(?!{_JOIN})[^\s<>=!≠≤≥()"'`“&|][^\s<>=!≠≤≥()"&|]*"""
_TERM = rf"{_QUOTED}|{_WORD}(?:\s+{_WORD})*"
_COMPARISON = re.compile(
    rf"\s*(?P<name>{_TERM})\s*(?P<operator>[<>=!]=|<>|[<>=≠≤≥])\s*(?P<value>{_TERM})"
    rf"(?:\s*$|\s+(?P<join>{_JOIN}))",
    re.IGNORECASE,
)


@dataclass(frozen=True)
class Comparison:
    name: str
    operator: str
    """One of ==, !=, <, <=, > and >=."""
    value: float | str
    """A number, unless it was written in quotation marks or is not one."""

    def holds(self, given: object) -> bool:
        """A missing or blank value satisfies nothing. A list equals whatever it contains."""
        if isinstance(given, list | tuple | set | frozenset):
            return (all if self.operator == "!=" else any)(map(self.holds, given))
        text = cell_text(given).strip()
        if not text:
            return False
        compare = _OPERATORS[self.operator]
        if isinstance(self.value, str):
            return compare(text, self.value)
        number = cell_number(text)
        # A word is neither above nor below a number.
        return self.operator == "!=" if number is None else compare(number, self.value)

    def mask(self, column: "pd.Series[Any]") -> "NDArray[np.bool_]":
        import numpy as np

        codes, distinct = column.factorize()
        # A missing value has the code -1, which picks the last entry.
        verdicts = np.array([*map(self.holds, distinct.tolist()), False])
        return np.asarray(verdicts[codes], dtype=bool)


@dataclass(frozen=True)
class Condition:
    text: str
    clauses: list[list[Comparison]]
    """Alternatives: the condition holds when every comparison of any one of them does."""

    def __str__(self) -> str:
        return self.text

    @property
    def names(self) -> frozenset[str]:
        return frozenset(comparison.name for clause in self.clauses for comparison in clause)

    def holds(self, values: Mapping[str, object]) -> bool:
        return any(all(part.holds(values.get(part.name)) for part in clause) for clause in self.clauses)

    def mask(self, frame: "pd.DataFrame") -> "NDArray[np.bool_]":
        """Return `holds` for every row of a frame that has a column for each of `names`."""
        import numpy as np

        met = np.zeros(len(frame), dtype=bool)
        for clause in self.clauses:
            met |= np.logical_and.reduce([part.mask(frame[part.name]) for part in clause])
        return met


def parse_condition(text: str) -> Condition:
    """Parse comparisons joined by `and` and `or`, where `and` binds tighter.

    Raises:
        InputError: Quoting the part that is not a comparison.
    """
    clauses: list[list[Comparison]] = [[]]
    position = 0
    while found := _COMPARISON.match(text, position):
        number = cell_number(found["value"])
        clauses[-1].append(
            Comparison(
                _unquoted(found["name"]),
                _OTHER_SPELLINGS.get(found["operator"], found["operator"]),
                _unquoted(found["value"]) if number is None else number,
            )
        )
        if not found["join"]:
            return Condition(text.strip(), clauses)
        if found["join"].lower() == "or":
            clauses.append([])
        position = found.end()
    rest = text[position:].strip()
    place = "" if not position else f' at "{rest}"' if rest else " at its end"
    raise InputError(
        f'cannot read the condition "{text.strip()}"{place}. Write a name, one of == != < <= > >= and a '
        'value, as in understandability > 1. Join comparisons with "and" or "or", without brackets.'
    )


def _unquoted(term: str) -> str:
    return term[1:-1] if re.fullmatch(_QUOTED, term) else term
