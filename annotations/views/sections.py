"""The designer's edit pages: one for each part of the definition, all through the same view."""

import hashlib
import json
from dataclasses import dataclass
from typing import Any

from django.contrib import messages
from django.http import HttpResponse
from django.shortcuts import redirect

from analysis.errors import InputError
from annotations.definition import recruiting
from annotations.definition import study as spec
from annotations.definition.checks import parse_definition
from annotations.definition.edits import fixed_fields
from annotations.definition.errors import DefinitionError, Place, Problem
from annotations.definition.fields import Section
from annotations.definition.saving import Checking, StopEarly
from annotations.definition.scoring import SELECTION_FIELDS, Scoring
from annotations.definition.wording import Wording
from annotations.domain import work
from annotations.domain.errors import NotFound
from annotations.domain.files import find_file
from annotations.domain.scoring.allowed import offered_models
from annotations.domain.sharing import Role
from annotations.domain.studies import edit_study
from annotations.markets import MARKETS
from annotations.models import Study
from annotations.questions import QUESTION_TYPES
from annotations.questions.base import Question
from annotations.views.access import StudyRequest, render_tab, study_page
from annotations.views.section_form import SectionForm
from annotations.views.signing_in import posted

_CHANGED_MEANWHILE = "someone changed this while you were editing it. Save again to replace their change"


@dataclass(frozen=True)
class Part:
    title: str
    place: tuple[str, ...]
    section: type[Section]
    names: tuple[str, ...] = ()
    """The fields to show, if not all."""
    is_list: bool = False
    is_optional: bool = False
    """Saving it turns it on, and it can be removed again."""


PARTS = {
    "basics": Part(
        "Instructions and consent",
        (),
        spec.StudyDefinition,
        ("title", "instructions", "consent", "access", "language", "slug", "seed"),
    ),
    "items": Part("Columns", ("items",), spec.Items, ("text", "system", "source", "id", "context")),
    "questions": Part("Question", ("questions",), Question, is_list=True),
    "controls": Part("Control", ("controls",), spec.Control, is_list=True),
    "qualification": Part(
        "Qualification test", ("qualification",), spec.Qualification, ("pass_mark", "attempts")
    ),
    "test": Part("Test question", ("qualification", "questions"), spec.QualificationQuestion, is_list=True),
    "practice": Part("Practice item", ("practice",), spec.PracticeItem, is_list=True),
    "scoring": Part(
        "Model scores",
        ("scoring",),
        Scoring,
        ("model", "text", "context", "languages", "transliterate", "precision"),
    ),
    "selection": Part("Choosing items by score", ("scoring",), Scoring, SELECTION_FIELDS),
    "task": Part("Tasks", ("task",), spec.TaskSettings),
    "stopping": Part("Stopping early", ("stop_early",), StopEarly, is_optional=True),
    "checking": Part("Checking raters", ("checking",), Checking),
    "pay": Part("Pay", ("pay",), recruiting.Pay),
    "prolific": Part("Prolific", ("prolific",), recruiting.ProlificSettings),
    "panel": Part("Another panel", ("panel",), recruiting.PanelSettings),
    "mturk": Part("MTurk", ("mturk",), recruiting.MTurkSettings),
    "wording": Part("Buttons and notices", ("wording",), Wording),
}
_LAST_FOR_QUESTIONS = ("hint", "required", "show_if", "keep_if", "first_tasks")


class Editor:
    """One section of a study, or one entry of a list. An index at the list's end is a new entry."""

    def __init__(self, request: StudyRequest, part_name: str, index: int | None) -> None:
        part = PARTS.get(part_name)
        if part is None or part.is_list != (index is not None):
            raise NotFound("There is no such page.")
        self.request, self.part, self.part_name, self.index = request, part, part_name, index
        self.place: Place = part.place if index is None else (*part.place, index)
        self.container = _at(request.study.definition.to_data(), part.place)
        if index is not None and index > len(self.container):
            raise NotFound("There is no such page.")
        self.is_new = index == len(self.container) if part.is_list else self.container is None
        self.values = (
            self._new_values() if self.is_new else _at(request.study.definition.to_data(), self.place)
        )
        self.section = QUESTION_TYPES[self.values["type"]] if part_name == "questions" else part.section

    def _new_values(self) -> dict[str, Any]:
        kind = self.request.GET.get("kind", "")
        if self.part_name == "questions":
            return {"type": kind if kind in QUESTION_TYPES else "scale"}
        if self.part_name == "controls":
            return {"kind": kind if kind in spec.CONTROL_FIELDS else "file"}
        return {}

    def field_names(self) -> list[str]:
        if self.part_name == "controls":
            return [
                "name",
                "per_task",
                *(each for each in spec.CONTROL_FIELDS[self.values["kind"]] if each != "file"),
            ]
        names = [name for name in self.part.names or self.section.model_fields if name != "type"]
        if self.part_name == "questions":
            names.sort(key=lambda name: name in _LAST_FOR_QUESTIONS)
        return names

    def form(self) -> SectionForm:
        study = self.request.study
        opened = study.mode != Study.Mode.DRAFT and not (self.is_new and self.part.is_list)
        fixed = fixed_fields(self.section) if opened else ()
        form = SectionForm(
            self.section,
            self.field_names(),
            self.values,
            posted(self.request),
            fixed=fixed,
            show_values=opened,
        )
        file = find_file(study, study.definition.items.file[0])
        columns = file.columns if file else []
        if self.part_name == "items":
            for role in ("text", "system", "source", "id"):
                form.offer(role, columns, blank=f"The column named {role}, if any")
            form.offer("context", columns)
        elif self.part_name == "scoring":
            form.offer("text", columns, blank="The text that is rated")
            form.offer("context", columns, blank="None")
            if offered := offered_models():
                form.offer("model", dict.fromkeys([*self.values["model"], *offered]))
                form.fields["model"].help_text = "Those that this site offers."
        elif "question" in form.fields:
            form.offer("question", study.definition.question, blank="The first that has an order")
        return form

    def version(self, data: dict[str, Any]) -> str:
        """A fingerprint of what this page edits, to notice a colleague's change."""
        mine = _at(data, self.part.place)
        shown = mine if self.part.is_list or mine is None else [mine[name] for name in self.field_names()]
        return hashlib.sha256(json.dumps(shown).encode()).hexdigest()[:16]

    def save(self, form: SectionForm | None, action: str) -> None:
        def change(definition: spec.StudyDefinition) -> spec.StudyDefinition:
            data = definition.to_data()
            if self.request.POST.get("version") != self.version(data):
                raise DefinitionError([Problem(self.place, _CHANGED_MEANWHILE)])
            if self.part.is_optional:
                data[self.part.place[0]] = form.applied_to(self.values) if form else None
                return parse_definition(data)
            self._apply(_at(data, self.part.place), form, action)
            return parse_definition(data)

        edit_study(self.request.study, change, self.request.user.pk)

    def _apply(self, container: Any, form: SectionForm | None, action: str) -> None:
        if form and self.index is None:
            changed = form.applied_to(container)
            if self.takes_unigrams and "default_unigrams" in self.request.POST:
                changed.pop("unigrams", None)
            container.clear()
            container.update(changed)
        elif form and self.index is not None:
            entry = form.applied_to(self.values)
            if self.takes_file and not entry.get("file") and (file := self.request.FILES.get("file")):
                entry["file"] = f"{file.name} (not read yet)"
            container[self.index : self.index + 1] = [entry]
        elif self.index is not None and not self.is_new:
            entry = container.pop(self.index)
            if action != "remove":
                container.insert(max(self.index + (1 if action == "down" else -1), 0), entry)

    @property
    def takes_file(self) -> bool:
        return (
            self.part_name == "controls"
            and self.values["kind"] == "file"
            and self.request.study.state == "draft"
        )

    @property
    def takes_unigrams(self) -> bool:
        return self.part_name == "scoring" and self.request.study.state == "draft"


def _at(data: Any, place: Place) -> Any:
    for step in place:
        data = data[step]
    return data


@study_page(read=Role.EDITOR, change=Role.EDITOR)
def edit_section(request: StudyRequest, part: str, index: int | None = None) -> HttpResponse:
    editor, study = Editor(request, part, index), request.study
    form, action = editor.form(), request.POST.get("action", "")
    rearranges = action in ("remove", "up", "down")
    if rearranges or form.is_valid():
        try:
            editor.save(None if rearranges else form, action)
        except DefinitionError as error:
            form.show(error.problems, editor.place)
        except InputError as error:
            form.add_error(None, str(error))
        else:
            return _after_saving(editor, form, action)
    context = {
        "editor": editor,
        "form": form,
        "version": editor.version(study.definition.to_data()),
        "sample": find_file(study, study.definition.items.file[0]) if part == "items" else None,
    }
    return render_tab(request, "section", "design", **context)


def _after_saving(editor: Editor, form: SectionForm, action: str) -> HttpResponse:
    request, study = editor.request, editor.request.study
    if editor.takes_file and not action and (file := request.FILES.get("file")):
        control = form.cleaned_data["name"]
        job = work.request_upload(study, str(file.name), file.chunks(), "control", request.user.pk, control)
        return redirect("job", study.slug, job.pk)
    if editor.takes_unigrams and (file := request.FILES.get("file")):
        job = work.request_upload(study, str(file.name), file.chunks(), "unigrams", request.user.pk)
        return redirect("job", study.slug, job.pk)
    messages.success(request, f"{editor.part.title}: {'removed' if action == 'remove' else 'saved'}.")
    if editor.part_name == "scoring" and study.mode != Study.Mode.DRAFT:
        return redirect("scores", study.slug)
    return redirect("crowd" if editor.part_name in MARKETS else "design", study.slug)
