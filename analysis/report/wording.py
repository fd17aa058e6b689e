"""How numbers, names and lists are written, the same in the terminal, the page, figures and LaTeX."""

import re
from collections.abc import Sequence

from analysis.results import Interval
from analysis.settings import Settings

NOTHING = "–"
_UNPRINTABLE = re.compile(r"[\x00-\x1f\x7f-\x9f\u202a-\u202e\u2066-\u2069\ud800-\udfff\ufffe\uffff]")


def printable(text: str) -> str:
    """One line, without characters that steer a terminal, reverse their neighbours or break XML."""
    return _UNPRINTABLE.sub("\ufffd", " ".join(text.split()))


def number(value: float | None, digits: int = 2) -> str:
    return NOTHING if value is None else f"{value:z,.{digits}f}".replace("-", "−")


def percent(share: float | None) -> str:
    if share is None:
        return NOTHING
    # Rounding must not turn "a few" into "none", or "nearly all" into "all".
    return "<1%" if 0 < share < 0.005 else ">99%" if 0.995 <= share < 1 else f"{share:.0%}"


def p_value(p: float | None) -> str:
    return NOTHING if p is None else "<0.001" if p < 0.001 else f"{p:.3f}"


def span(interval: Interval | None, digits: int = 2) -> str:
    return NOTHING if interval is None else f"[{number(interval[0], digits)}, {number(interval[1], digits)}]"


def rank_range(rank: tuple[int, int] | None) -> str:
    return NOTHING if rank is None else str(rank[0]) if rank[0] == rank[1] else f"{rank[0]}–{rank[1]}"


def counted(count: int, noun: str) -> str:
    return f"{count:,} {noun}{'' if count == 1 else 's'}"


def listed(names: Sequence[str], most: int = 6) -> str:
    """Write "A, B and C", or "A, B and 9 others" when there are more than `most`."""
    if len(names) > most:
        names = [*names[: most - 1], f"{len(names) - most + 1:,} others"]
    return " and ".join(filter(None, (", ".join(names[:-1]), *names[-1:])))


def level(settings: Settings) -> str:
    return f"{100 * settings.level:g}%"


def compared(settings: Settings) -> str:
    """The noun for what is compared."""
    return "system" if settings.by == "system" else f"{settings.by} value"


def heading(name: str) -> str:
    """Write a column's name as a heading, unless the user chose the capitals."""
    plain = name.islower() and name[0].isascii() and name[0].isalpha()
    return name.replace("_", " ").capitalize() if plain else name
