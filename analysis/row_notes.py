"""Notes that count the rows which they are about, and name the first few."""

from collections import Counter, defaultdict
from collections.abc import Collection, Iterator, Sequence
from itertools import islice

from analysis.report.wording import counted

_NAMED = 5


def first_few(names: Sequence[object], noun: str, count: int | None = None) -> str:
    """Such as "7 rows (2, 3, 5, 8, 13, …)". `count` is needed if `names` holds only the first."""
    count = count or len(names)
    return f"{counted(count, noun)} ({', '.join(map(str, names[:_NAMED]))}{', …' * (count > _NAMED)})"


class RowNotes:
    """Gathers over the parts of a table, so that each note is given once."""

    def __init__(self) -> None:
        self._counts: Counter[tuple[str, str]] = Counter()
        self._first: dict[tuple[str, str], list[object]] = defaultdict(list)

    def add(self, before: str, rows: Collection[object], after: str) -> None:
        """The rows stand between the two halves of the note. Without rows, there is no note."""
        if len(rows):
            self._counts[before, after] += len(rows)
            first = self._first[before, after]
            first.extend(islice(rows, _NAMED - len(first)))

    def __iter__(self) -> Iterator[str]:
        for (before, after), count in self._counts.items():
            yield before + first_few(self._first[before, after], "row", count) + after
