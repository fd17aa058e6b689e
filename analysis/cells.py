"""What one cell of a table means: its text, its number, and its guard against spreadsheets."""

import datetime
import json
import math
import numbers
import re
import unicodedata

_NUMBER = re.compile(r"[+-]?(?:\d+(?:\.\d*)?|\.\d+)(?:[eE][+-]?\d+)?")
_FORMULA = re.compile(r"['\s]*[=+\-@＝＋－＠]")


def cell_text(value: object) -> str:
    """Return a typed value as a person would have typed it: None is blank and 3.0 is "3"."""
    if isinstance(value, str):
        return value
    if value is None:
        return ""
    if type(value) is int:  # The abstract classes below are slow to test for.
        return str(value)
    if isinstance(value, bool):
        return "true" if value else "false"
    if not isinstance(value, float) and isinstance(value, numbers.Integral):
        return str(value)
    if isinstance(value, float | numbers.Real):
        number = float(value)
        if math.isnan(number):
            return ""
        return str(int(number)) if number.is_integer() and abs(number) < 1e16 else repr(number)
    if isinstance(value, datetime.datetime):
        is_date = value.tzinfo is None and value.time() == datetime.time.min
        return value.date().isoformat() if is_date else value.isoformat()
    if isinstance(value, list | tuple | dict):
        return json.dumps(value, ensure_ascii=False, default=str)
    return str(value)


def cell_number(text: str) -> float | None:
    """Return the finite number that the text spells, or None."""
    try:
        number = float(text.replace("−", "-"))
    except ValueError:
        return None
    # Python reads the id "12_3" as 123.
    return number if math.isfinite(number) and "_" not in text else None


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
