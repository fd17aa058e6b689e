"""What stands behind a page of the designer: one part of the definition, its form, and saving it."""

import hashlib
import json
from dataclasses import dataclass
from functools import reduce
from operator import getitem
from typing import Any

from django import forms
from django.core.files.uploadedfile import UploadedFile

from analysis.cells import header_key
from analysis.report.wording import listed
from annotations.definition.checks import parse_definition
from annotations.definition.edits import fixed_fields
from annotations.definition.errors import DefinitionError, Place, Problem
from annotations.definition.study import CONTROL_FIELDS, StudyDefinition
from annotations.domain import jobs, work
from annotations.domain.editing import edit_study
from annotations.domain.errors import NotFound
from annotations.domain.files import find_file
from annotations.domain.scoring.allowed import offered_models, scoring_obstacle
from annotations.fields import Section
from annotations.models import Job, StudyFile
from annotations.questions import QUESTION_TYPES
from annotations.questions.base import Question
from annotations.questions.scale import Scale
from annotations.views.access import StudyRequest, posted
from annotations.views.section_form import SectionForm

Values = dict[str, Any]

CONTROL_KINDS = {"degraded": "Damaged copies", "repeat": "Repeats", "file": "From a file"}
_CONTROL_INTROS = {
    "degraded": "One of the task's texts is shown again with half its words scrambled, and must score lower. "
    "Compare them on a question about how the text reads.",
    "repeat": "One of the task's texts is shown twice, to see whether the rater is consistent.",
    "file": "Texts of your own, whose right answer you know.",
}
_CHANGED_MEANWHILE = "someone changed this while you were editing it. Save again to replace their change"
_CONDITIONS = ("expect", "show_if", "keep_if")
_LAST_FOR_QUESTIONS = ("hint", "required", "show_if", "keep_if", "first_tasks")


@dataclass(frozen=True)
class Part:
    title: str
    place: tuple[str, ...]
    section: type[Section]
    editor: "type[Editor]"
    names: tuple[str, ...] = ()
    """The fields to show, if not all."""
    intro: str = ""
    then: str = "design"
    """The page that an open study goes back to."""


class Editor:
    """Edits a section that is always there."""

    template = "section"
    is_list = False

    def __init__(self, request: StudyRequest, part: Part, index: int = 0) -> None:
        self.request, self.study, self.part, self.index = request, request.study, part, index
        self.is_draft = self.study.state == "draft"
        self.stored = _at(self.study.definition.to_data(), part.place)
        self.place: Place = (*part.place, index) if self.is_list else part.place
        self.values = self.initial()

    def initial(self) -> Values:
        return self.stored or {}

    @property
    def section(self) -> type[Section]:
        return self.part.section

    @property
    def title(self) -> str:
        return self.part.title

    @property
    def intro(self) -> str:
        return self.part.intro

    @property
    def save_label(self) -> str:
        return "Save"

    def field_names(self) -> list[str]:
        return list(self.part.names or self.section.model_fields)

    def actions(self) -> dict[str, str]:
        """The labels of what can be done besides saving."""
        return {}

    def locks(self) -> bool:
        return not self.is_draft

    def form(self) -> SectionForm:
        form = SectionForm(
            self.section,
            self.field_names(),
            self.values,
            posted(self.request),
            fixed=fixed_fields(self.section) if self.locks() else (),
            show_values=self.locks(),
        )
        self.add_choices(form)
        return form

    def add_choices(self, form: SectionForm) -> None:
        """Offer what only this study knows, such as its columns."""

    def version(self, stored: Any) -> str:
        """A fingerprint of what this page edits, to notice a colleague's change."""
        shown = stored if self.is_list or stored is None else [stored[name] for name in self.field_names()]
        return hashlib.sha256(json.dumps(shown).encode()).hexdigest()[:16]

    def save(self, form: SectionForm, action: str) -> None:
        def change(definition: StudyDefinition) -> StudyDefinition:
            data = definition.to_data()
            stored = _at(data, self.part.place)
            if self.request.POST.get("version") != self.version(stored):
                raise DefinitionError([Problem(self.place, _CHANGED_MEANWHILE)])
            new = self.after_action(stored, action) if action else self.after_saving(stored, form)
            return parse_definition(_replaced(data, self.part.place, new))

        edit_study(self.study, change, self.request.user.pk)

    def after_saving(self, stored: Any, form: SectionForm) -> Any:
        return form.applied_to(stored or {})

    def after_action(self, stored: Any, action: str) -> Any:
        return stored

    def follow_up(self, form: SectionForm) -> Job | None:
        """The job that saving leads to, such as reading a file that came with the form."""
        return None

    @property
    def upload(self) -> "UploadedFile[Any] | None":
        return self.request.FILES.get("file") if self.is_draft else None

    @property
    def items_file(self) -> StudyFile | None:
        return find_file(self.study, self.study.definition.items.file[0])

    @property
    def columns(self) -> list[str]:
        return file.columns if (file := self.items_file) else []


class OptionalEditor(Editor):
    """Edits a section that saving turns on."""

    @property
    def save_label(self) -> str:
        return "Save" if self.stored else "Turn on"

    def actions(self) -> dict[str, str]:
        return {"remove": "Turn off"} if self.stored and self.is_draft else {}

    def after_action(self, stored: Any, action: str) -> None:
        return None


class ColumnsEditor(Editor):
    template = "columns"

    def add_choices(self, form: SectionForm) -> None:
        columns = self.columns
        keys = set(map(header_key, columns))
        for role in ("text", "system", "source", "id"):
            form.offer(role, columns, blank=f"The column named {role}" if role in keys else "None")
        form.fields["text"].required = "text" not in keys
        for place, column in enumerate(form.offer("context", columns)):
            heading = self.values["headings"].get(column)
            form.fields[f"heading-{place}"] = forms.CharField(required=False, initial=heading)

    def after_saving(self, stored: Any, form: SectionForm) -> Values:
        values = form.applied_to(stored)
        columns = enumerate(form.offered["context"])
        typed = {column: form.cleaned_data[f"heading-{place}"] for place, column in columns}
        return values | {"headings": {name: typed[name] for name in values["context"] if typed[name]}}

    def follow_up(self, form: SectionForm) -> Job | None:
        return jobs.unfinished(self.study).filter(kind="upload").last()


class ScoringEditor(Editor):
    template = "scoring"

    @property
    def obstacle(self) -> str | None:
        return scoring_obstacle(self.study.definition.scoring, self.study.trusted_models)

    def add_choices(self, form: SectionForm) -> None:
        form.offer("text", self.columns, blank="The text that is rated")
        form.offer("context", self.columns, blank="None")
        if offered := offered_models():
            form.offer("model", [*self.values["model"], *offered])
            form.fields["model"].help_text = "Those that this site offers."

    def after_saving(self, stored: Any, form: SectionForm) -> Values:
        return form.applied_to(stored) | ({"unigrams": None} if "default_unigrams" in form.data else {})

    def follow_up(self, form: SectionForm) -> Job | None:
        if file := self.upload:
            return work.request_upload(
                self.study, str(file.name), file.chunks(), "unigrams", self.request.user.pk
            )
        return None


class EntryEditor(Editor):
    """Edits one entry of a list. An index at the list's end is a new entry."""

    is_list = True
    fixes_order = False
    """Whether entries can no longer be moved or removed once the study has opened."""

    @property
    def is_new(self) -> bool:
        return self.index == len(self.stored)

    def initial(self) -> Values:
        if self.index > len(self.stored):
            raise NotFound("There is no such page.")
        return self.new_entry(self.request.GET.get("kind", "")) if self.is_new else self.stored[self.index]

    def new_entry(self, kind: str) -> Values:
        return {}

    def locks(self) -> bool:
        return not (self.is_draft or self.is_new)

    def actions(self) -> dict[str, str]:
        if self.is_new or (self.fixes_order and not self.is_draft):
            return {}
        up = {"up": "Move up"} if self.index else {}
        down = {"down": "Move down"} if self.index + 1 < len(self.stored) else {}
        return up | down | {"remove": "Remove"}

    def add_choices(self, form: SectionForm) -> None:
        questions = list(self.study.definition.question)
        for name in form.fields.keys() & _CONDITIONS:
            form.fields[name].help_text += f" The questions are named {listed(questions)}."

    def entry(self, form: SectionForm) -> Values:
        return form.applied_to(self.values)

    def after_saving(self, stored: Any, form: SectionForm) -> list[Values]:
        return [*stored[: self.index], self.entry(form), *stored[self.index + 1 :]]

    def after_action(self, stored: Any, action: str) -> list[Values]:
        others = [*stored[: self.index], *stored[self.index + 1 :]]
        if action != "remove":
            others.insert(self.index + (1 if action == "down" else -1), stored[self.index])
        return others


class QuestionEditor(EntryEditor):
    fixes_order = True

    @property
    def section(self) -> type[Question]:
        return QUESTION_TYPES[self.values["type"]]

    @property
    def title(self) -> str:
        return f"Question: {self.section.type_label.lower()}"

    def actions(self) -> dict[str, str]:
        return super().actions() if len(self.stored) > 1 else {}

    def new_entry(self, kind: str) -> Values:
        if kind != "scale" and kind in QUESTION_TYPES:
            return {"type": kind}
        # A study's scales mostly have the same levels.
        scales = [each for each in self.study.definition.questions if isinstance(each, Scale)]
        like_the_last = scales[-1].model_dump(include={"options", "abstain"}) if scales else {}
        return {"type": "scale"} | like_the_last

    def field_names(self) -> list[str]:
        names = (name for name in self.section.model_fields if name != "type")
        return sorted(names, key=lambda name: name in _LAST_FOR_QUESTIONS)


class ControlEditor(EntryEditor):
    template = "control"
    fixes_order = True

    @property
    def title(self) -> str:
        return f"Control: {CONTROL_KINDS[self.values['kind']].lower()}"

    @property
    def intro(self) -> str:
        return _CONTROL_INTROS[self.values["kind"]]

    def new_entry(self, kind: str) -> Values:
        return {"kind": kind if kind in CONTROL_FIELDS else "file"}

    def field_names(self) -> list[str]:
        return ["name", "per_task", *(each for each in CONTROL_FIELDS[self.values["kind"]] if each != "file")]

    def add_choices(self, form: SectionForm) -> None:
        super().add_choices(form)
        if "question" in form.fields:
            form.offer("question", self.study.definition.question, blank="The first that has an order")

    def entry(self, form: SectionForm) -> Values:
        entry = super().entry(form)
        awaited = self.upload and not entry.get("file")
        return entry | {"file": f"{self.upload} (not read yet)"} if awaited else entry

    def follow_up(self, form: SectionForm) -> Job | None:
        if file := self.upload:
            control = form.cleaned_data["name"]
            return work.request_upload(
                self.study, str(file.name), file.chunks(), "control", self.request.user.pk, control
            )
        return None


def _at(data: Values, place: tuple[str, ...]) -> Any:
    return reduce(getitem, place, data)


def _replaced(data: Values, place: tuple[str, ...], new: Any) -> Any:
    return data | {place[0]: _replaced(data[place[0]], place[1:], new)} if place else new
