"""The designer's page for choosing a study's size."""

from dataclasses import replace
from typing import Any

from django import forms
from django.http import HttpResponse
from markupsafe import Markup

from analysis.errors import InputError
from annotations.domain.planning import pilots_for, plan_study, wish_of
from annotations.domain.sharing import Role
from annotations.views.access import StudyRequest, render_tab, study_page

_SHORT = {"class": "short"}


def _number(kind: type[forms.IntegerField], label: str, hint: str = "", *, required: bool = True) -> Any:
    return kind(label=label, help_text=hint, required=required, widget=forms.TextInput(_SHORT))


class PlanForm(forms.Form):
    systems = _number(forms.IntegerField, "Systems")
    difference = _number(
        forms.FloatField,
        "Difference to find",
        "In z, the spread of one rater's scores. 0.2 is small, and 0.5 plain to see.",
    )
    power = _number(forms.FloatField, "Power", "The chance of finding it, such as 0.8.")
    raters = _number(forms.IntegerField, "Raters", "Blank suggests a number.", required=False)
    budget = _number(forms.FloatField, "Budget", "Optional, in the study's currency.", required=False)
    fee = _number(forms.FloatField, "Marketplace's fee", "As a share of the reward, such as 0.33.")
    pilot = forms.ChoiceField(label="How ratings vary", required=False)


@study_page(read=Role.VIEWER)
def planning(request: StudyRequest) -> HttpResponse:
    from analysis.planning.curve import DESCRIPTION, draw_curve
    from analysis.planning.tables import plan_sentences, plan_tables

    pilots, wish = pilots_for(request.user), wish_of(request.study)
    usual = {name: value for name, value in vars(wish).items() if value is not None}
    form = PlanForm(usual | request.GET.dict())
    choices = [("", "As is typical"), *((slug, f"As in {study.title}") for slug, study in pilots.items())]
    form.fields["pilot"].choices = choices  # type: ignore[attr-defined]
    shown: dict[str, Any] = {"sentences": []}
    if form.is_valid():
        pilot = pilots.get(form.cleaned_data.pop("pilot"))
        try:
            plan = plan_study(replace(wish, **form.cleaned_data), pilot)
        except InputError as error:
            form.add_error(None, str(error))
        else:
            curve = Markup(draw_curve(plan, 480).svg(DESCRIPTION))
            shown = {"sentences": plan_sentences(plan), "tables": plan_tables(plan), "curve": curve}
    return render_tab(request, "plan", "design", form=form, **shown)
