"""What is wrong with a definition, and where."""

import difflib
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass

from analysis.errors import InputError

Place = tuple[str | int, ...]
MOST_PROBLEMS_SHOWN = 10


@dataclass(frozen=True)
class Problem:
    place: Place
    cause: str

    def __str__(self) -> str:
        steps = [f"#{step + 1}" if isinstance(step, int) else step for step in self.place]
        return f"{' › '.join(steps)}: {self.cause}" if steps else self.cause


class DefinitionError(InputError):
    def __init__(self, problems: Sequence[Problem], where: Callable[[Place], str] = lambda _: "") -> None:
        self.problems = problems
        lines = [f"{where(problem.place)}{problem}" for problem in problems[:MOST_PROBLEMS_SHOWN]]
        super().__init__("\n".join(lines))


def suggestion(wrong: str, known: Iterable[str]) -> str:
    close = difflib.get_close_matches(wrong, list(known), n=1)
    return f" (did you mean {close[0]}?)" if close else ""
