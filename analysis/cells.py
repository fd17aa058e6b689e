"""What one cell of a table means: its text, its number, and its guard against spreadsheets."""

import datetime
import json
import math
import numbers
import re
import unicodedata
from collections.abc import Sequence

NO_NUMBER = frozenset({"na", "n/a", "#n/a", "nan", "null", "none"})
"""How R, Python and spreadsheets write a missing number."""
TEXT_NAMES = frozenset(
    {"text", "sentence", "utterance", "tweet", "prompt", "source", "hypothesis", "translation"}
)
"""What a column of sentences is called."""
SUMMARY_NAMES = frozenset(
    {"total", "totals", "grandtotal", "sum", "count", "mean", "average", "avg", "median", "sd", "majority"}
    | {
        "summe",
        "gesamt",
        "ergebnis",
        "mittelwert",
        "moyenne",
        "somme",
        "promedio",
        "suma",
        "totale",
        "totaal",
    }
)
"""What a row or column that is computed from the others is called."""

_NUMBER = re.compile(r"[+-]?(?:\d+(?:\.\d*)?|\.\d+)(?:[eE][+-]?\d+)?")
_WITH_DECIMAL_MARK = {
    point: re.compile(rf"[+-]?(?:\d+|[1-9]\d{{0,2}}(?P<groups>(?:[{other}'’\s]\d{{3}})+))(?:[{point}]\d+)?")
    for point, other in (".,", ",.")
}
_EITHER_MARK = re.compile(r"[+-]?[1-9]\d{0,2}[.,]\d{3}")
_WIDE_SIGNS = str.maketrans("−－＋．", "--+.")
_FORMULA = re.compile(r"['\s]*[=+\-@＝＋－＠]")


def cell_text(value: object) -> str:
    """Return a typed value as a person would have typed it: None is blank and 3.0 is "3"."""
    if isinstance(value, str):
        return value
    if value is None:
        return ""
    if type(value) is int:  # The abstract classes below are slow to test for.
        return str(value)
    if isinstance(value, float):
        if value.is_integer() and abs(value) < 1e16:
            return str(int(value))
        return "" if math.isnan(value) else repr(float(value))
    if isinstance(value, bool):
        return "true" if value else "false"
    if isinstance(value, numbers.Real):
        return str(value) if isinstance(value, numbers.Integral) else cell_text(float(value))
    if isinstance(value, datetime.datetime):
        is_date = value.tzinfo is None and value.time() == datetime.time.min
        return value.date().isoformat() if is_date else value.isoformat()
    if isinstance(value, list | tuple | dict):
        return json.dumps(value, ensure_ascii=False, default=str)
    return str(value)


def cell_number(text: str) -> float | None:
    """Return the finite number that the text spells, or None."""
    try:
        number = float(text if text.isascii() else text.translate(_WIDE_SIGNS))
    except ValueError:
        return None
    # Python reads the id "12_3" as 123.
    return number if math.isfinite(number) and "_" not in text else None


def column_numbers(texts: Sequence[str], *, counts: bool = False) -> list[float | None]:
    """Like `cell_number` for each text, but with decimal commas and separators of thousands.

    The other texts must show what the mark in "1,234" means, or it is None. "1.234" has a decimal point
    unless they show otherwise, or the numbers are `counts`.
    """
    parsed = list(map(cell_number, texts))
    if None not in parsed and not counts:
        return parsed
    decimal_marks: set[str] = set()
    thousands_marks: set[str] = set()
    doubtful = []
    for place, text in enumerate(texts):
        if _EITHER_MARK.fullmatch(text):
            doubtful.append(place)
            continue
        for point, pattern in _WITH_DECIMAL_MARK.items():
            if found := pattern.fullmatch(text):
                parsed[place] = _read_with(point, text)
                decimal_marks.update({point}.intersection(text))
                thousands_marks.update(found["groups"] or "")
                break
    if not decimal_marks and not counts and "." not in thousands_marks:
        decimal_marks.add(".")
    for place in doubtful:
        mark = texts[place][-4]
        if (mark in decimal_marks) == (mark in thousands_marks):
            parsed[place] = None
        else:
            parsed[place] = _read_with(mark if mark in decimal_marks else "", texts[place])
    return parsed


def _read_with(decimal_mark: str, text: str) -> float | None:
    return cell_number(re.sub(rf"[^\d{decimal_mark}+-]", "", text).replace(",", "."))


def has_doubtful_mark(text: str) -> bool:
    """Whether its point or comma could mark decimals as well as thousands."""
    return bool(_EITHER_MARK.fullmatch(text))


def plain_value(value: object) -> object:
    """Turn NumPy's numbers into Python's, and those that JSON and xlsx lack into blank or text."""
    if value is None or isinstance(value, str | int):  # The abstract classes below are slow to test for.
        return value
    if isinstance(value, float) or (
        isinstance(value, numbers.Real) and not isinstance(value, numbers.Integral)
    ):
        return float(value) if math.isfinite(value) else cell_text(value) or None
    return int(value) if isinstance(value, numbers.Integral) else value


def header_key(name: str) -> str:
    """Return what is left of a column's name when case and surrounding space are ignored."""
    return unicodedata.normalize("NFKC", name).strip().casefold()


def loose_key(name: str) -> str:
    """`_worker_id`, `Worker Id` and `WorkerId` are one name, and so are `Input.model` and `model`."""
    return re.sub(r"^(input|answer)\.|[\W_]", "", header_key(name))


def guard_formula(text: str) -> str:
    """Put an apostrophe before text that a spreadsheet would run. Numbers need none."""
    return f"'{text}" if _FORMULA.match(text) and not _NUMBER.fullmatch(text) else text


def unguard_formula(text: str) -> str:
    """Undo `guard_formula`."""
    return text[1:] if text.startswith("'") and _FORMULA.match(text) else text
