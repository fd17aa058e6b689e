"""What the analysis found, in plain words. It claims no more than the tests support."""

from collections.abc import Sequence
from dataclasses import dataclass

from analysis.ratings import Kind
from analysis.report import wording
from analysis.report.question_tables import share_differences
from analysis.report.wording import counted, listed, number, percent
from analysis.results import MIN_ANSWERS, Analysis, Comparison, Interval, QuestionResult
from analysis.settings import Settings, Test

_LOW_ALPHA = 0.1


@dataclass(frozen=True)
class Finding:
    """One question's answer, what more can be said, and what the reader must know before quoting it."""

    question: str
    headline: str
    details: tuple[str, ...] = ()
    cautions: tuple[str, ...] = ()


def conclusion(analysis: Analysis) -> list[str]:
    """Return the conclusion as plain sentences: each question's finding and cautions, then the raters."""
    sentences = []
    for found in findings(analysis):
        sentences.append(f"{wording.heading(found.question)}: {' '.join((found.headline, *found.details))}")
        sentences += found.cautions
    return [wording.printable(sentence) for sentence in (*sentences, *overall(analysis))]


def findings(analysis: Analysis) -> list[Finding]:
    return [_finding(analysis, result) for result in analysis.questions.values()]


def overall(analysis: Analysis) -> list[str]:
    """What holds for every question: whom the conclusion is about, and whether they can be trusted."""
    if not analysis.questions:
        return ["No question has answers that can be analysed: free text is only exported."]
    if not analysis.raters:
        return []
    sentences = list(analysis.cautions)
    fixed = [result for result in analysis.questions.values() if _holds_for_its_raters(result)]
    if fixed:
        scope = "" if len(fixed) == len(analysis.questions) else f" about {listed([q.name for q in fixed])}"
        raters = max(result.raters for result in fixed)
        these = "this one rater" if raters == 1 else "these raters"
        sentences.append(
            f"There are too few raters to generalise from: the conclusion{scope} holds for {these}."
        )
    if any(result.method and result.method.name == Test.RANK_SUM for result in analysis.questions.values()):
        sentences.append(
            "These verdicts are from WMT's rank-sum test, which is not corrected for the number of "
            "comparisons and calls equal systems different too often."
        )
    return [*sentences, _doubtful_raters(analysis)]


def _holds_for_its_raters(result: QuestionResult) -> bool:
    method = result.method or result.share_test
    tested = any(pair.p is not None for pair in result.comparisons) or share_differences(result)
    return bool(method and method.raters_fixed and tested)


def _doubtful_raters(analysis: Analysis) -> str:
    doubtful, total = len(analysis.doubtful), len(analysis.raters)
    if not doubtful:
        unchecked = sum(rater.ratings < MIN_ANSWERS and not rater.controls for rater in analysis.raters)
        few = f", but {unchecked:,} of {total:,} gave too few ratings to be checked" * bool(unchecked)
        return f"No rater was flagged as doubtful{few}."
    verb = "is" if doubtful == 1 else "are"
    sentence = (
        f"{doubtful:,} of {counted(total, 'rater')} {verb} doubtful ({listed(analysis.doubtful, 4)}). "
        "No rating was left out for that alone."
    )
    again = analysis.without_doubtful
    if not again:
        return sentence
    changed = [
        f"{counted(len(outcome.changed_pairs), 'pair')} for {name}"
        for name, outcome in again.items()
        if outcome.changed_pairs
    ]
    if not changed and not any(outcome.order_changed for outcome in again.values()):
        return f"{sentence} Without them, the ranking and its significant differences stay the same."
    if not changed:
        noun = wording.compared(analysis.settings)
        return f"{sentence} Without them, no verdict changes, but some closely ranked {noun}s swap places."
    return f"{sentence} Without them, the test's verdict changes on {listed(changed)}."


def _finding(analysis: Analysis, result: QuestionResult) -> Finding:
    settings = analysis.settings
    if not result.ratings:
        return Finding(result.name, "No ratings count so far.")
    scored = [system.system for system in result.systems if system.score is not None]
    if result.method and len(scored) > 1:
        headline, *details = _ranking(result, scored, settings)
    else:
        headline, *details = _description(result, settings)
    cautions = []
    if (losses := analysis.losses.get(result.name)) and losses.unequal:
        cautions.append(losses.note)
    if result.method and len(result.components) > 1:
        groups = "; ".join(listed(group) for group in result.components[:6])
        more = "; and others" if len(result.components) > 6 else ""
        cautions.append(
            f"The design does not link these groups, so {wording.compared(settings)}s in different ones "
            f"cannot be compared: {groups}{more}."
        )
    if (alpha := result.agreement.alpha) is not None:
        details.append(f"The raters' agreement (α) is {number(alpha)}.")
        if alpha < _LOW_ALPHA:
            cautions.append(result.agreement.note)
    again = analysis.without_doubtful.get(result.name)
    if again and scored and any(scored[0] in pair for pair in again.changed_pairs):
        cautions.append(f"This depends on the doubtful raters. {again.note}")
    if result.method and 4 * len(result.raters_without_z) >= result.raters:
        cautions.append(
            f"The test leaves out {len(result.raters_without_z):,} of {counted(result.raters, 'rater')}, "
            "who gave this question one answer or always the same."
        )
    return Finding(result.name, headline, tuple(details), tuple(filter(None, cautions)))


def _description(result: QuestionResult, settings: Settings) -> list[str]:
    size = f"{counted(result.ratings, 'rating')} of {counted(result.items, 'item')}"
    noun = wording.compared(settings)
    if result.options and result.kind in (Kind.LABEL, Kind.LABELS):
        most = max(option.overall.value for option in result.options)
        top = [f"“{option.option}”" for option in result.options if option.overall.value == most]
        subject = "answer is" if len(top) == 1 else "answers are"
        headline = f"The most frequent {subject} {listed(top)}, in {percent(most)} of {size}."
        return [headline, *_spread(result), *_share_verdict(result, noun)]
    mean = number(result.mean) + _within(result.mean_interval, settings)
    if result.mean is None:
        sentences = [f"{size}."]
    elif result.kind is Kind.SPANS:
        sentences = [f"Raters marked a mean of {mean} errors per item, over {size}."]
    else:
        sentences = [f"The mean is {mean}, over {size}."]
    if len(result.systems) == 1:
        sentences.append(f"{result.systems[0].system} is the only {noun}, so there is nothing to compare.")
    elif result.systems and len(result.raters_without_z) == result.raters:
        sentences.append(f"No rater's answers vary, so the {noun}s cannot be ranked.")
    elif result.systems:
        sentences.append(f"There are too few usable ratings to rank the {noun}s.")
    return sentences


def _spread(result: QuestionResult) -> list[str]:
    """How far the most frequent answer's share differs between systems."""
    option = max(result.options, key=lambda option: option.overall.value)
    shares = sorted(option.systems, key=lambda share: share.value)
    if not shares or shares[0].value == shares[-1].value:
        return []
    low, high = (f"{percent(share.value)} for {share.system}" for share in (shares[0], shares[-1]))
    return [f"The share of “{option.option}” runs from {low} to {high}."]


def _share_verdict(result: QuestionResult, noun: str) -> list[str]:
    if not result.share_test:
        return []
    tested = share_differences(result)
    if not tested:
        return [f"Too few raters judged several {noun}s to test whether the shares differ."]
    differing = [(option, pair) for option, pair in tested if pair.significant]
    if not differing:
        return [f"No answer's share differs significantly between {noun}s."]
    option, pair = differing[0]
    sentences = [f"“{option}” is chosen significantly more often for {pair.a} than for {pair.b}."]
    total = f"In all, {len(differing):,} of the {len(tested):,} differences in shares are significant."
    return sentences + [total] * (len(differing) > 1)


def _ranking(result: QuestionResult, scored: list[str], settings: Settings) -> list[str]:
    groups = [[name for name in scored if name in group] for group in result.components or (scored,)]
    groups = [group for group in groups if len(group) > 1]
    if not groups:
        return [f"No two {wording.compared(settings)}s can be compared."]
    linked = len(result.components) <= 1
    sentences = [] if linked else [f"The {wording.compared(settings)}s cannot all be compared."]
    for group in groups[:4]:
        members = set(group)
        pairs = [pair for pair in result.comparisons if pair.a in members and pair.b in members]
        first, *rest = _verdict(result, group, pairs, settings)
        among = "" if linked or len(group) == 2 else f"Among {listed(group, 4)} alone: "
        sentences += [among + first, *rest]
    return sentences


def _verdict(
    result: QuestionResult, names: list[str], pairs: Sequence[Comparison], settings: Settings
) -> list[str]:
    noun, best, worst = wording.compared(settings), names[0], names[-1]
    differing = [pair for pair in pairs if pair.significant]
    # The best system has the fewest errors, so it must not be said to score highest on them.
    leads = "ranks first" if result.lower_is_better or result.kind is Kind.SPANS else "scores highest"
    if all(pair.p is None for pair in pairs):
        return [f"There are too few ratings to test whether the {noun}s differ."]
    small = [pair for pair in pairs if pair.negligible]
    if result.method and len(small) == len(pairs):
        subject = (
            f"{best} and {worst} differ" if len(names) == 2 else f"Any two of the {len(names)} {noun}s differ"
        )
        return [f"{subject} by less than {result.method.negligible:g} in z, which counts as negligible."]
    if len(names) == 2:
        size = _difference(result, pairs[0], settings)
        if differing:
            return [f"{best} is significantly better than {worst}.", size]
        return [
            f"{best} and {worst} do not differ significantly.",
            size,
            "That does not show that they are equal.",
        ]
    if not differing:
        return [
            f"No two of the {len(names)} {noun}s differ significantly.",
            f"{best} {leads}, but that may be chance. More ratings could still reveal differences.",
        ]
    level_with_best = [pair.b for pair in pairs if pair.a == best and not pair.significant]
    worst_is_clear = all(pair.significant for pair in pairs if pair.b == worst)
    if not level_with_best:
        sentences = [f"{best} is best: significantly better than every other {noun}."]
    else:
        sentences = [f"{best} {leads}, but cannot be told apart from {listed(level_with_best, 4)}."]
        others = [pair.b for pair in differing if pair.a == best]
        if others and not (worst_is_clear and others == [worst]):
            named = listed(others) if len(others) <= 3 else f"the other {len(others)} {noun}s"
            sentences.append(f"It is significantly better than {named}.")
    if worst_is_clear:
        sentences.append(f"{worst} is significantly worse than all the rest.")
    if len(differing) == len(pairs):
        return [sentences[0], f"Every pair differs significantly, and {worst} is last."]
    verb = "differs" if len(differing) == 1 else "differ"
    rest = f", and {len(small):,} negligibly" if small else ""
    return [*sentences, f"In all, {len(differing):,} of the {len(pairs):,} pairs {verb} significantly{rest}."]


def _difference(result: QuestionResult, pair: Comparison, settings: Settings) -> str:
    unit = f" in {result.method.unit}" if result.method else ""
    return f"The difference{unit} is {number(pair.difference)}{_within(pair.interval, settings)}."


def _within(interval: Interval | None, settings: Settings) -> str:
    if interval is None:
        return ""
    return f" ({wording.level(settings)} interval {number(interval[0])} to {number(interval[1])})"
