"""The tables that cover every question: agreement and raters."""

from collections.abc import Callable, Sequence
from statistics import fmean

from analysis.report import wording
from analysis.report.table import COUNT, FINE_NUMBER, INTERVAL, NUMBER, PERCENT, TEXT, Column, Table, tabulate
from analysis.results import Analysis, QuestionResult, RaterAnswers, RaterEvidence

_QUESTION: Column[QuestionResult] = Column("question", "Question", TEXT, lambda row: row.name)


def agreement_table(analysis: Analysis) -> Table:
    def alpha_at(level: str) -> Callable[[QuestionResult], float | None]:
        return lambda row: getattr(row.alpha, level)

    def interval_level(row: QuestionResult) -> str | None:
        return row.agreement.level if row.agreement.interval else None

    columns: list[Column[QuestionResult]] = [
        _QUESTION,
        Column("items", "Items", COUNT, lambda row: row.agreement.items),
        *(
            Column(level, level.capitalize(), FINE_NUMBER, alpha_at(level))
            for level in ("nominal", "ordinal", "interval", "ratio", "sign")
        ),
        Column("ci", f"{wording.level(analysis.settings)} CI", INTERVAL, lambda row: row.agreement.interval),
        Column("ci_level", "CI is for", TEXT, interval_level),
    ]
    note = "Over the items with two raters or more: 1 is perfect agreement and 0 is chance."
    if any(row.alpha.sign is not None for row in analysis.questions.values()):
        note += " Sign α counts only opposite orders of two items as disagreement, so many ties raise it."
    results = [
        row for row in analysis.questions.values() if any(a is not None for a in vars(row.alpha).values())
    ]
    return tabulate("agreement", "Krippendorff's α", note, results, columns)


def reliability_table(analysis: Analysis) -> Table:
    def icc(form: str) -> Callable[[QuestionResult], float | None]:
        return lambda row: getattr(row.agreement.icc, form, None)

    columns: list[Column[QuestionResult]] = [
        _QUESTION,
        Column("fleiss_kappa", "Fleiss' κ", FINE_NUMBER, lambda row: row.agreement.fleiss_kappa),
        Column("cohen_kappa", "Cohen's κ", FINE_NUMBER, lambda row: row.agreement.cohen_kappa),
        *(
            Column(f"icc{form}_{raters}", f"ICC({form},{raters})", NUMBER, icc(f"icc{form}_{raters}"))
            for raters in "1k"
            for form in "123"
        ),
        Column("split_half", "Split-half", NUMBER, lambda row: row.agreement.split_half),
        Column("span_f1", "Span F1", NUMBER, lambda row: row.agreement.span_f1),
    ]
    agreements = [row.agreement for row in analysis.questions.values()]
    notes = {
        "κ counts only identical answers as agreement.": any(
            row.fleiss_kappa is not None or row.cohen_kappa is not None for row in agreements
        ),
        "ICC(·,1) is the reliability of one rating; ICC(·,k) and split-half are that of an item's mean.": any(
            row.icc for row in agreements
        ),
    }
    note = " ".join(text for text, applies in notes.items() if applies)
    results = [
        row for row in analysis.questions.values() if any(c.value(row) is not None for c in columns[1:])
    ]
    return tabulate("reliability", "Other measures of reliability", note, results, columns)


def raters_table(raters: Sequence[RaterEvidence]) -> Table:
    def mean_of(measure: str) -> Callable[[RaterEvidence], float | None]:
        def mean(row: RaterEvidence) -> float | None:
            values = [getattr(answers, measure) for answers in row.questions.values()]
            known = [value for value in values if value is not None]
            return fmean(known) if known else None

        return mean

    columns: list[Column[RaterEvidence]] = [
        Column("rater", "Rater", TEXT, lambda row: row.rater),
        Column("ratings", "Ratings", COUNT, lambda row: row.ratings),
        Column("controls", "Controls", COUNT, lambda row: row.controls or None),
        Column("control_pass_rate", "Passed", PERCENT, lambda row: row.control_pass_rate),
        Column("seconds", "Seconds", NUMBER, lambda row: row.seconds),
        Column("agreement", "Agreement", NUMBER, mean_of("agreement")),
        Column("same_answer", "Same answer", PERCENT, mean_of("same_answer")),
        Column("repeat_consistency", "Repeats", NUMBER, mean_of("repeat_consistency")),
        Column("flags", "Doubtful for", TEXT, lambda row: ", ".join(row.flags) or None),
    ]
    note = (
        "Seconds is the median per item. Agreement (with the other raters), the share of their most frequent "
        "answer, and consistency on repeats (1 is identical) are means over the questions."
    )
    return tabulate("raters", "Every rater", note, raters, columns)


def doubtful_table(raters: Sequence[RaterEvidence]) -> Table:
    columns: list[Column[RaterEvidence]] = [
        Column("rater", "Rater", TEXT, lambda row: row.rater),
        Column("ratings", "Ratings", COUNT, lambda row: row.ratings),
        Column("reasons", "Why", TEXT, lambda row: " ".join(row.reasons)),
    ]
    note = "A flag is a reason to look, not proof of bad work. It leaves out no ratings by itself."
    return tabulate("doubtful-raters", "Doubtful raters", note, (row for row in raters if row.flags), columns)


def rater_answers_table(raters: Sequence[RaterEvidence]) -> Table:
    columns: list[Column[tuple[str, str, RaterAnswers]]] = [
        Column("rater", "Rater", TEXT, lambda row: row[0]),
        Column("question", "Question", TEXT, lambda row: row[1]),
        Column("answers", "Answers", COUNT, lambda row: row[2].answers),
        Column("mean", "Mean", NUMBER, lambda row: row[2].mean),
        Column("agreement", "Agreement", NUMBER, lambda row: row[2].agreement),
        Column("same_answer", "Same answer", PERCENT, lambda row: row[2].same_answer),
        Column("repeats", "Repeats", COUNT, lambda row: row[2].repeats or None),
        Column("repeat_consistency", "Consistency", NUMBER, lambda row: row[2].repeat_consistency),
    ]
    rows = ((row.rater, name, answers) for row in raters for name, answers in row.questions.items())
    return tabulate("raters-by-question", "Each rater on each question", "", rows, columns)


def overall_tables(analysis: Analysis) -> dict[str, Table]:
    tables = (
        agreement_table(analysis),
        reliability_table(analysis),
        doubtful_table(analysis.raters),
        raters_table(analysis.raters),
        rater_answers_table(analysis.raters),
    )
    return {table.name: table for table in tables if table}
