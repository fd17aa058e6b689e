"""The methods paragraph: what was rated, what was left out, and how it was analysed."""

from collections import defaultdict

from analysis.report import wording
from analysis.report.wording import counted, listed, number
from analysis.results import Analysis, QuestionResult
from analysis.settings import Total

_LEFT_OUT = {
    "control": "ratings of control items",
    "invalid": "ratings from assignments that failed a control",
    "excluded": "excluded ratings",
    "surplus": "surplus ratings",
    "abstained": "abstentions",
    "filtered": "ratings that failed the filter",
    "blank": "blank answers",
}


def methods_paragraph(analysis: Analysis) -> str:
    """Return a paragraph for a paper, in the past tense, with this analysis's own numbers."""
    results = [result for result in analysis.questions.values() if result.ratings]
    settings = analysis.settings
    noun = wording.compared(settings)
    sentences = _grouped({result.name: _size(analysis, result) for result in results})
    sentences += _grouped({result.name: _left_out(analysis, result) for result in results})
    if lower := [result.name for result in results if result.lower_is_better]:
        sentences.append(f"Lower answers are better for {listed(lower, 99)}, so their scores were reversed.")
    methods = {result.name: result.method or result.share_test for result in results}
    sentences += _grouped({name: method.description for name, method in methods.items() if method})
    if any(system.z is not None for result in results for system in result.systems):
        sentences.append(
            f"A {noun}'s mean and z are means over its items of the item's mean, with z-scores taken for "
            "each rater and question by the sample standard deviation."
        )
    sentences += _grouped({result.name: _without_z(result) for result in results})
    if settings.total is Total.SUM:
        sentences.append("Pairs of items were ordered by the sum of their z-scores.")
    if agreed := [_alpha(analysis, result) for result in results if result.agreement.alpha is not None]:
        sentences.append(f"Krippendorff's α was {listed(agreed, 99)}.")
    if doubtful := len(analysis.doubtful):
        checked = ", and the ranking was checked without them" if analysis.without_doubtful else ""
        sentences.append(
            f"We flagged {counted(doubtful, 'rater')} as doubtful; the flag removed no ratings{checked}."
        )
    sentences += dict.fromkeys(figure for result in results for figure in result.estimated)
    sentences.append(f"The analysis was made with Evalsite {analysis.version} (seed {settings.seed}).")
    return wording.printable(" ".join(sentences))


def _grouped(sentences: dict[str, str]) -> list[str]:
    """Say once what holds for every question, and name the questions where they differ."""
    questions = defaultdict(list)
    for name, sentence in sentences.items():
        questions[sentence].append(name)
    if len(questions) == 1:
        return list(filter(None, questions))
    return [
        f"For {listed(names, 99)}, {sentence[0].lower()}{sentence[1:]}"
        for sentence, names in questions.items()
        if sentence
    ]


def _size(analysis: Analysis, result: QuestionResult) -> str:
    ratings = counted(result.ratings, "rating") + " per question" * _all_alike(analysis)
    items = counted(result.items, "item")
    if result.systems:
        items += f" from {counted(len(result.systems), wording.compared(analysis.settings))}"
    return f"We analysed {ratings}, given by {counted(result.raters, 'rater')} to {items}."


def _all_alike(analysis: Analysis) -> bool:
    sizes = [(result.ratings, result.raters, result.items) for result in analysis.questions.values()]
    return len(sizes) > 1 and len(set(sizes)) == 1


def _left_out(analysis: Analysis, result: QuestionResult) -> str:
    losses = analysis.losses.get(result.name)
    counts = losses.left_out if losses else {}
    parts = [f"{words} ({counts[reason]:,})" for reason, words in _LEFT_OUT.items() if counts.get(reason)]
    return f"We first left out {listed(parts, 99)}." if parts else ""


def _without_z(result: QuestionResult) -> str:
    if not (result.method and result.raters_without_z):
        return ""
    return (
        f"The test and z-scores left out {len(result.raters_without_z):,} of "
        f"{counted(result.raters, 'rater')}, whose answers did not vary."
    )


def _alpha(analysis: Analysis, result: QuestionResult) -> str:
    agreement = result.agreement
    facts = [f"{agreement.level} level"]
    if agreement.interval:
        low, high = map(number, agreement.interval)
        facts.append(f"{wording.level(analysis.settings)} CI {low} to {high}")
    return f"{number(agreement.alpha)} for {result.name} ({', '.join(facts)})"
