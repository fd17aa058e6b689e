"""The qualification test, marked on the server."""

from dataclasses import dataclass

from annotations.definition.study import Qualification
from annotations.domain.locking import locked
from annotations.models import Rater, Study
from annotations.questions.base import Form


@dataclass(frozen=True)
class Attempt:
    test: Qualification
    answers: list[str | None]
    """None where a question has no answer that is one of its options."""

    @property
    def complete(self) -> bool:
        return None not in self.answers

    @property
    def score(self) -> float:
        pairs = zip(self.test.questions, self.answers, strict=True)
        right = sum(answer is not None and question.is_right(answer) for question, answer in pairs)
        return right / len(self.answers) if self.answers else 1

    @property
    def passed(self) -> bool:
        return self.score >= self.test.pass_mark - 1e-9


def read_attempt(test: Qualification, form: Form) -> Attempt:
    given = [form.get(f"{position}-answer", ()) for position in range(1, len(test.questions) + 1)]
    return Attempt(
        test,
        [
            values[0] if len(values) == 1 and values[0] in question.options else None
            for question, values in zip(test.questions, given, strict=True)
        ],
    )


def attempts_left(study: Study, rater: Rater) -> int:
    return max(study.definition.qualification.attempts - len(rater.attempts), 0)


def record_attempt(study: Study, rater: Rater, attempt: Attempt, number: str, wording: int) -> None:
    """Mark a complete attempt. `number` is the one on its page, so sending a page twice uses one attempt."""
    with locked(study):
        rater.refresh_from_db()
        if not attempt.answers:  # From a wording that had no test.
            return
        if (
            rater.qualified
            or not attempts_left(study, rater)
            or number not in ("", str(len(rater.attempts) + 1))
        ):
            return
        rater.attempts.append({"answers": attempt.answers, "score": attempt.score, "wording": wording})
        rater.qualified = attempt.passed
        rater.save(update_fields=["attempts", "qualified"])
