"""A study's datasheet, filled from its records. After the idea of HEDS (Shimorina and Belz 2022)."""

import statistics
from collections import Counter
from collections.abc import Iterable, Iterator
from importlib.metadata import version
from itertools import pairwise
from typing import TYPE_CHECKING

from django.db.models import Count, Max, Min, Sum

from annotations.definition.study import Control
from annotations.domain.marketplace import markets
from annotations.domain.money import cents, money
from annotations.domain.rounds.summary import stopping_of
from annotations.domain.scoring.summary import scoring_notes
from annotations.domain.standing import describe_standing
from annotations.models import Study
from annotations.questions.base import Question

if TYPE_CHECKING:
    import pandas as pd

    from analysis.results import Analysis

_FOR_THE_AUTHORS = (
    "The paper that this evaluation belongs to, and whom to contact.",
    "The systems: their task, their input, and how the rated texts were chosen from their output.",
    "The raters' languages, expertise and relation to the authors.",
    "Any ethical review, and whether the design was registered beforehand.",
    "The licence of the items and of the ratings.",
)
_COMMON_SETTINGS = set(Question.model_fields) - {"required", "show_if", "keep_if", "first_tasks"}


def datasheet(study: Study, table: "pd.DataFrame", analysis: "Analysis | None", *, free_text: bool) -> str:
    """Markdown. `table` is the published ratings table, and `analysis` its analysis."""
    definition = study.definition
    sections = {
        "The study": _listed(_about(study)),
        "What was rated": _listed(_items(study, table)),
        "What raters were asked": "\n\n".join(map(_question, definition.questions)),
        "Instructions": _quoted(definition.instructions) or "There were none.",
        "Consent": _quoted(definition.consent) or "Evalsite asked for none.",
        "Raters": _listed(_raters(study, table)),
        "Time and pay": _listed(_pay(study, table)),
        "Quality control": _listed(_quality(study, table)),
        "Analysis and results": _results(analysis),
        "Files and privacy": _listed(_files(study, free_text)),
        "For the authors to add": "Evalsite has no record of these.\n\n" + _listed(_FOR_THE_AUTHORS),
    }
    head = [f"# Datasheet: {study.title}", *([f"**{study.notice}**"] if study.notice else [])]
    return "\n\n".join([*head, *(f"## {title}\n\n{text}" for title, text in sections.items())]) + "\n"


def _listed(lines: Iterable[str]) -> str:
    return "\n".join(f"- {' '.join(line.splitlines())}" for line in lines)


def _quoted(text: str) -> str:
    return "\n".join(f"> {line}".rstrip() for line in text.strip().splitlines())


def _tally(counts: "Counter[str]") -> str:
    return ", ".join(f"{name} ({count:,})" for name, count in sorted(counts.items())) or "none"


def _about(study: Study) -> Iterator[str]:
    dates = study.assignments.aggregate(first=Min("submitted_at"), last=Max("submitted_at"))
    yield f"Collected from {dates['first']:%Y-%m-%d} to {dates['last']:%Y-%m-%d} (UTC), in web browsers."
    yield f"State: {study.state}. Valid assignments: {study.valid_count:,} of {study.place_count:,} wanted."
    yield f"Language of the rater pages: {study.definition.language}."
    yield f"Made with Evalsite {version('evalsite')}. Seed of the design: {study.definition.seed}."
    revisions = list(study.revisions.order_by("number"))
    for before, after in pairwise(revisions):
        old, new = before.definition.to_data(), after.definition.to_data()
        changed = ", ".join(name for name in new if new[name] != old[name])
        yield f"Edited on {after.created_at:%Y-%m-%d}, which made wording {after.number}: {changed}."


def _items(study: Study, table: "pd.DataFrame") -> Iterator[str]:
    definition, real = study.definition, study.items.filter(control="")
    per_item = table.loc[table["left_out"].isna(), "item"].value_counts()
    yield f"Items: {study.item_count:,}, of which {len(per_item):,} have a valid rating."
    if len(per_item):
        yield (
            f"Valid ratings of each: from {per_item.min()} to {per_item.max()}. "
            f"Raters wanted for each task: {definition.task.ratings}."
        )
    if study.has_systems:
        systems = Counter(dict(real.values_list("system").annotate(Count("pk")).order_by()))
        yield f"Systems, with their items: {_tally(systems)}. Raters were not told the system."
    if study.has_sources:
        yield f"Sources: {real.values('source').distinct().count():,}."
    yield f"Tasks: {study.task_count:,}, of up to {definition.task.items} items or sets, in shuffled order."
    yield f"Texts judged at once: {definition.set_size}."
    yield f"Also shown: {', '.join(definition.items.context) or 'nothing'}."
    yield from scoring_notes(study)
    if stopping := stopping_of(study):
        yield f"The study could stop early, so most tasks had one rater. {stopping.sentence()}"
    if trusted := definition.checking.trust_after:
        yield f"Good tasks after which a rater got only one control: {trusted}."
    if definition.checking.stop_guessers:
        yield "Raters who were clearly guessing were stopped early."


def _question(question: Question) -> str:
    lines = [f"Type: {question.type_label}."]
    for name, value in question.model_dump(exclude=_COMMON_SETTINGS).items():
        if isinstance(value, dict):
            value = "; ".join(f"{key} = {label}" for key, label in value.items())
        if value not in (None, "", []):
            title = type(question).model_fields[name].title or name
            lines.append(f"{title}: {('yes' if value else 'no') if isinstance(value, bool) else value}")
    asked = _quoted(f"{question.prompt}\n\n{question.hint}")
    return f"### {question.name}\n\n{asked}\n\n{_listed(lines)}"


def _raters(study: Study, table: "pd.DataFrame") -> Iterator[str]:
    definition, came = study.definition, study.raters.exclude(started_at=None)
    present = came.filter(erasure="")
    routes = {
        "the open link, where one person could return as several": present.filter(
            invited_as="", market_id=""
        ),
        "personal links": present.exclude(invited_as=""),
        markets()[study.market].label if study.market else "": present.exclude(market_id=""),
    }
    yield f"Raters in the table: {table['rater'].nunique():,}, of {came.count():,} who started."
    yield from (
        f"Came by {route}: {count:,}." for route, raters in routes.items() if (count := raters.count())
    )
    yield f"Withdrew or were erased, with all their answers: {came.exclude(erasure='').count():,}."
    if study.market and markets()[study.market].uses_credentials:
        wanted = getattr(definition, study.market).model_dump(exclude={"screen_out_reward", "keywords"})
        yield f"Asked of the marketplace: {', '.join(f'{name} {value}' for name, value in wanted.items())}."
    tasks = table.groupby("rater")["assignment"].nunique()
    yield f"Tasks per rater: from {tasks.min()} to {tasks.max()}, with a median of {tasks.median():g}."
    yield f"Their standing at the end: {_tally(Counter(describe_standing(each, study) for each in present))}."
    if (test := definition.qualification).questions:
        count = len(test.questions)
        yield f"Test questions: {count}. Pass mark: {test.pass_mark:.0%}. Attempts allowed: {test.attempts}."
    else:
        yield "There was no test."
    yield f"Practice items, with feedback: {len(definition.practice)}."


def _pay(study: Study, table: "pd.DataFrame") -> Iterator[str]:
    pay, minutes = study.definition.pay, study.definition.task.expected_minutes
    seconds = statistics.median(table.drop_duplicates("assignment")["seconds"])
    yield f"Median time for a task: {seconds:g} s. Raters were told to expect {minutes:g} min."
    if not pay.reward:
        yield "The study set no reward."
        return
    yield f"Reward for a task: {money(cents(pay.reward), pay.currency)}."
    if seconds:
        hourly = money(round(cents(pay.reward) * 3600 / seconds), pay.currency)
        yield f"At the median time, that is {hourly} an hour."
    if study.market:
        submissions = study.campaign.submissions
        yield f"Submissions: {_tally(Counter(submissions.values_list('status', flat=True)))}."
        earned = submissions.aggregate(all=Sum("earned", default=0))["all"]
        yield f"Earned by raters, with bonuses and without fees: {money(earned, pay.currency)}."
    if not (study.market and markets()[study.market].uses_credentials):
        yield "Evalsite sent no money, so it has no record of what was paid."
    elif not study.campaign.production:
        yield "This was a sandbox, where no real money is paid."


def _quality(study: Study, table: "pd.DataFrame") -> Iterator[str]:
    for control in study.definition.controls:
        verdicts = table.loc[table["control"] == control.name, "control_passed"].dropna()
        record = f"met {sum(verdicts):,} of {len(verdicts):,} times" if len(verdicts) else "never judged"
        yield f"Control {control.name}, {control.per_task} in each task: {_expectation(control)}; {record}."
    if not study.definition.controls:
        yield "There were no controls."
    handed_in = study.assignments.filter(submitted_at__isnull=False, rater__erasure="")
    statuses = Counter(handed_in.values_list("status", flat=True))
    yield f"Assignments handed in: {_tally(statuses)}. Only valid ones count."
    yield f"Suspended control items: {len(study.suspended):,}."
    yield f"Decisions on record: {_tally(Counter(study.decisions.values_list('action', flat=True)))}."


def _expectation(control: Control) -> str:
    if control.kind == "degraded":
        return "a damaged copy, to be rated below its original"
    if control.kind == "repeat":
        return "a repeat" + ("" if control.tolerance is None else f", to be within {control.tolerance:g}")
    return f"expected `{control.expect}`" if control.expect else "from a file"


def _results(analysis: "Analysis | None") -> str:
    from analysis.report import conclusion
    from analysis.report.methods import methods_paragraph

    if analysis is None:
        return "Every question takes free text, so nothing was analysed."
    return f"{methods_paragraph(analysis)}\n\n{_listed(conclusion(analysis))}"


def _files(study: Study, free_text: bool) -> Iterator[str]:
    yield "`ratings.csv` has one row per rater and item. `left_out` marks the rows that do not count."
    yield "`evalsite study create study/study.yaml` runs the study again, in its latest wording."
    yield "Raters have pseudonyms that were made for this bundle. It holds no ids, names or times of day."
    if typed := ", ".join(each.name for each in study.definition.questions if each.kind is None):
        kept = "included as raters typed them" if free_text else "left out, since they may identify someone"
        yield f"Free-text answers ({typed}) are {kept}."
