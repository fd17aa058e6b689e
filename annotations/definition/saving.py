"""The parts of a study's definition that save ratings. Without them, every task gets its full count."""

from pydantic import Field

from annotations.fields import OneOrMore, Section


class StopEarly(Section):
    negligible: float = Field(
        0.1,
        ge=0.001,
        le=5,
        title="A negligible difference",
        description="In z. Smaller ones are not pursued.",
    )
    ratings_per_system: int | None = Field(
        None,
        ge=30,
        le=10**9,
        title="Most ratings for a system",
        description="Blank means all that its items allow.",
    )
    give_up: bool = Field(
        False,
        title="Give up on a comparison that is unlikely to be decided",
        description="When all the remaining ratings would have under one chance in ten.",
    )
    questions: OneOrMore = Field(
        [],
        title="Questions that decide",
        description="One per line. Blank means every scale and slider that is not a filter.",
    )


class Checking(Section):
    trust_after: int | None = Field(
        None,
        ge=1,
        le=1000,
        title="Tasks after which a good rater gets only one control",
        description="Blank gives everyone every control.",
    )
    stop_guessers: bool = Field(False, title="Stop raters early who are clearly guessing")

    def trusts(self, passed: int, failed: int) -> bool:
        """Each failure has to be made up for with as many good tasks again."""
        return self.trust_after is not None and passed >= self.trust_after * (1 + failed)

    def stops(self, passed: int, failed: int) -> bool:
        """Three failures that are over a third of a rater's work, in every study.

        A guesser is stopped at two failures in three tasks, as is one in 140 raters who slip at 5%.
        """
        is_guessing = self.stop_guessers and failed >= 2 and failed > passed
        return is_guessing or (failed >= 3 and 3 * failed > passed + failed)
