"""What is still open in a study that stops early, and what has been saved."""

from dataclasses import dataclass

from annotations.domain.money import cents
from annotations.models import Study


@dataclass(frozen=True)
class OpenPair:
    a: str
    b: str
    difference: float | None
    low: float | None
    high: float | None


@dataclass(frozen=True)
class Stopping:
    """Comparisons are counted as of the last look, over the questions that decide."""

    rounds_done: int
    open_systems: list[str]
    different: int
    negligible: int
    undecided: int
    open_pairs: list[OpenPair]
    assignments_if_fixed: int
    """What rating every item in full would take."""
    assignments_saved: int
    """While the study runs, the most that can still be saved."""
    saved_cents: int

    def sentence(self) -> str:
        state = (
            f"Still being rated: {', '.join(self.open_systems)}." if self.open_systems else "It has stopped."
        )
        return (
            f"After round {self.rounds_done}, {self.different:,} comparisons differ, {self.negligible:,} "
            f"are negligible and {self.undecided:,} are undecided. {state} Of {self.assignments_if_fixed:,} "
            f"assignments, {self.assignments_saved:,} "
            f"{'have not been needed so far' if self.open_systems else 'were saved'}."
        )


def stopping_of(study: Study) -> Stopping | None:
    if not (state := study.rounds):
        return None
    allocation, systems = state["allocation"], len(state["last_items"])
    saved = max(0, state["fixed_places"] - (study.place_count if allocation["open"] else study.valid_count))
    every_pair = systems * (systems - 1) // 2 * len(study.definition.deciding_questions)
    return Stopping(
        rounds_done=max(allocation["done"].values(), default=0),
        open_systems=allocation["open"],
        different=state.get("different", 0),
        negligible=state.get("negligible", 0),
        undecided=every_pair - state.get("different", 0) - state.get("negligible", 0),
        open_pairs=[
            OpenPair(a, b, gap, *(ends or (None, None))) for a, b, gap, ends in state.get("pairs", ())
        ],
        assignments_if_fixed=state["fixed_places"],
        assignments_saved=saved,
        saved_cents=saved * cents(study.definition.pay.reward),
    )
