"""What the user can say about a ratings table."""

from collections.abc import Sequence
from dataclasses import dataclass, fields

from analysis.cells import cell_text
from analysis.conditions import parse_condition

NO_COLUMN = "none"
"""Given as `item`, `system` or `source`, it stops a column from being found by its name."""


@dataclass(frozen=True)
class Options:
    """Each is the option of `evalsite analyze` with the same name. One value may stand for a list."""

    rater: str | None = None
    item: str | None = None
    system: str | None = None
    source: str | None = None
    score: Sequence[str] = ()
    """The questions; in a wide table, the raters' columns."""
    wide: bool = False
    """The table has one row per item and one column per rater."""
    keep: Sequence[str] = ()
    """Conditions that a row must all meet, such as `understandability > 1`."""
    abstain: Sequence[str] = ()
    """Values that mean no answer: `0` for every question, or `naturalness=0` for one."""
    lower_is_better: Sequence[str] = ()
    labels: Sequence[str] = ()
    """Questions whose answers are categories without order, even if they look like numbers."""
    metrics: Sequence[str] = ()
    """Columns of automatic scores: they must be numbers, and are never questions."""
    by: str | None = None
    """The column that will be compared in place of the system. It is never a question."""
    features: Sequence[str] = ()
    """Other columns that describe the item, such as those for `--match`: never questions."""

    def __post_init__(self) -> None:
        for option in fields(self):
            if option.default == ():
                given = getattr(self, option.name)
                values = [given] if isinstance(given, str | int | float) else given or ()
                object.__setattr__(self, option.name, tuple(map(cell_text, values)))

    @property
    def described(self) -> list[str]:
        """The columns that the user has named as facts about the item."""
        return [*filter(None, [self.by]), *self.features, *self.metrics]

    @property
    def keep_names(self) -> list[str]:
        return sorted({name for text in self.keep for name in parse_condition(text).names})
