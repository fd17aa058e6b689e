"""The designer's edit pages: one for each part of the definition, all through the same view."""

from django.contrib import messages
from django.http import HttpResponse
from django.shortcuts import redirect

from analysis.errors import InputError
from annotations.definition import recruiting
from annotations.definition import study as spec
from annotations.definition.errors import DefinitionError
from annotations.definition.saving import Checking, StopEarly
from annotations.definition.scoring import SELECTION_FIELDS, Scoring
from annotations.definition.wording import Wording
from annotations.domain.errors import NotFound
from annotations.domain.sharing import Role
from annotations.questions.base import Question
from annotations.views.access import StudyRequest, render_tab, study_page
from annotations.views.editors import (
    ColumnsEditor,
    ControlEditor,
    Editor,
    EntryEditor,
    OptionalEditor,
    Part,
    QuestionEditor,
    ScoringEditor,
)

PARTS = {
    "basics": Part(
        "Instructions and consent",
        (),
        spec.StudyDefinition,
        Editor,
        ("title", "instructions", "consent", "access", "language", "slug", "seed"),
    ),
    "items": Part(
        "Columns",
        ("items",),
        spec.Items,
        ColumnsEditor,
        ("text", "system", "source", "id", "repeats", "context"),
        "Say which column is which. Raters see only the text and what you tick.",
    ),
    "questions": Part("Question", ("questions",), Question, QuestionEditor),
    "controls": Part("Control", ("controls",), spec.Control, ControlEditor),
    "qualification": Part(
        "Qualification test", ("qualification",), spec.Qualification, Editor, ("pass_mark", "attempts")
    ),
    "test": Part("Test question", ("qualification", "questions"), spec.QualificationQuestion, EntryEditor),
    "practice": Part("Practice item", ("practice",), spec.PracticeItem, EntryEditor),
    "scoring": Part(
        "Model scores",
        ("scoring",),
        Scoring,
        ScoringEditor,
        ("model", "text", "context", "languages", "transliterate", "precision"),
        then="scores",
    ),
    "selection": Part(
        "Choosing items by score",
        ("scoring",),
        Scoring,
        Editor,
        SELECTION_FIELDS,
        "The rules apply from top to bottom, before tasks are built. With all blank, every item is rated.",
    ),
    "task": Part("Tasks", ("task",), spec.TaskSettings, Editor),
    "stopping": Part("Stopping early", ("stop_early",), StopEarly, OptionalEditor),
    "checking": Part("Checking raters", ("checking",), Checking, Editor),
    "pay": Part("Pay", ("pay",), recruiting.Pay, Editor),
    "prolific": Part("Prolific", ("prolific",), recruiting.ProlificSettings, Editor, then="crowd"),
    "panel": Part("Another panel", ("panel",), recruiting.PanelSettings, Editor, then="crowd"),
    "mturk": Part("MTurk", ("mturk",), recruiting.MTurkSettings, Editor, then="crowd"),
    "wording": Part(
        "Buttons and notices",
        ("wording",),
        Wording,
        Editor,
        intro="Words in braces, such as {count}, are filled in. A blank field goes back to English.",
    ),
}


@study_page(read=Role.EDITOR, change=Role.EDITOR)
def edit_section(request: StudyRequest, part: str, index: int | None = None) -> HttpResponse:
    found, study = PARTS.get(part), request.study
    if found is None or found.editor.is_list != (index is not None):
        raise NotFound("There is no such page.")
    editor = found.editor(request, found, index or 0)
    form, action = editor.form(), request.POST.get("action", "")
    back = "design" if editor.is_draft else found.then
    if action and action not in editor.actions():
        form.add_error(None, "That is no longer possible. The study has changed since this page was shown.")
    elif action or form.is_valid():
        try:
            editor.save(form, action)
        except DefinitionError as error:
            form.show(error.problems, editor.place)
        except InputError as error:
            form.add_error(None, str(error))
        else:
            if job := not action and editor.follow_up(form):
                return redirect("job", study.slug, job.pk)
            messages.success(request, f"{found.title}: {'removed' if action == 'remove' else 'saved'}.")
            return redirect(back, study.slug)
    return render_tab(request, f"edit/{editor.template}", "design", editor=editor, form=form, back=back)
