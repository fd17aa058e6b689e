"""Renders what a rater sees. The study's link and the researcher's preview both use it."""

from dataclasses import dataclass

from django.http import HttpRequest, HttpResponse
from django.shortcuts import render

from annotations.definition.study import StudyDefinition
from annotations.domain.marketplace import Exit
from annotations.domain.qualification import Attempt
from annotations.domain.sheet import Sheet, practice_verdicts
from annotations.questions.base import Form


def form_of(request: HttpRequest) -> Form:
    return dict(request.POST.lists())


@dataclass
class RaterPages:
    request: HttpRequest
    definition: StudyDefinition
    wording: int = 0
    preview_of: str = ""
    """In a preview, the address of the designer to go back to."""
    can_report: bool = False

    def welcome(
        self, *, ask_consent: bool, notice: str = "", in_sitting: bool = False, decline: Exit | None = None
    ) -> HttpResponse:
        return self._render(
            "welcome", ask_consent=ask_consent, notice=notice, in_sitting=in_sitting, decline=decline
        )

    def qualification(self, number: int, attempt: Attempt | None = None) -> HttpResponse:
        return self._render("qualification", number=number, attempt=attempt)

    def practice(self, sheet: Sheet, *, checked: bool = False) -> HttpResponse:
        verdicts = practice_verdicts(sheet) if checked else None
        return self._render("practice", sheet=sheet, verdicts=verdicts)

    def task(self, sheet: Sheet, number: int, token: str = "") -> HttpResponse:
        # A task keeps the wording that it was claimed under.
        definition = sheet.definition
        return self._render(
            "task", sheet=sheet, number=number, token=token, study=definition, words=definition.wording
        )

    def between(
        self, *, finished: int, notice: str = "", can_start: bool = False, way_out: Exit | None = None
    ) -> HttpResponse:
        """Thanks for the `finished` tasks, then a way on or back, or why there is none."""
        return self._render("between", finished=finished, notice=notice, can_start=can_start, way_out=way_out)

    def problem(self, *, sent: bool = False, refused: str | None = None) -> HttpResponse:
        return self._render("problem", sent=sent, refused=refused, can_report=False)

    def withdrawal(self, name: str) -> HttpResponse:
        return self._render("withdrawal", name=name, back=self.request.path, can_report=False)

    def withdrawn(self, way_out: Exit | None) -> HttpResponse:
        ended = {"finished": 0, "notice": "withdrawn", "can_start": False, "can_report": False}
        return self._render("between", way_out=way_out, **ended)

    def _render(self, page: str, **context: object) -> HttpResponse:
        shared = {
            "study": self.definition,
            "words": self.definition.wording,
            "wording": self.wording,
            "preview_of": self.preview_of,
            "can_report": self.can_report,
        }
        return render(self.request, f"rater/{page}.html", shared | context)
