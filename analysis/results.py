"""What an analysis finds. A figure that cannot be had is None, never NaN."""

import math
from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import TYPE_CHECKING, Any

from analysis.ratings import Kind
from analysis.settings import Settings

if TYPE_CHECKING:
    import pandas as pd

    from analysis.coding import Floats

Interval = tuple[float, float]
"""The low and high ends of a confidence interval at `Settings.level`."""
MIN_ANSWERS = 5
"""A rater's speed and habits are judged from this many answers on."""


@dataclass(frozen=True)
class Alpha:
    """Krippendorff's α at each level of measurement; `sign` is over pairs of items."""

    nominal: float | None = None
    ordinal: float | None = None
    interval: float | None = None
    ratio: float | None = None
    sign: float | None = None


@dataclass(frozen=True)
class Icc:
    """Shrout and Fleiss's six intraclass correlations: `icc2_k` is ICC(2,k).

    Forms 2 and 3 need every rater to have rated every item. `k` is the number of raters per item.
    """

    icc1_1: float | None = None
    icc2_1: float | None = None
    icc3_1: float | None = None
    icc1_k: float | None = None
    icc2_k: float | None = None
    icc3_k: float | None = None
    k: float | None = None


@dataclass(frozen=True)
class Agreement:
    """Agreement beyond the plain α values.

    Attributes:
        items: How many items have two raters or more. Only these bear on agreement.
        level: The field of `Alpha` that suits this question, and that `interval` and `note` are about.
        alpha: That field's value.
        cohen_kappa: With more than two raters, the mean over pairs of raters, weighted by shared items.
        split_half: The reliability of item means, from random halves of each item's raters.
        span_f1: For error spans, the overlap of the characters that two raters of an item marked.
        note: What the figure means in plain words, also when it is undefined or near zero.
    """

    items: int = 0
    level: str = "interval"
    alpha: float | None = None
    interval: Interval | None = None
    fleiss_kappa: float | None = None
    cohen_kappa: float | None = None
    icc: Icc | None = None
    split_half: float | None = None
    span_f1: float | None = None
    note: str = ""


@dataclass(frozen=True)
class SystemResult:
    """One system, or one value of `Settings.by`.

    Attributes:
        mean: The mean over its items of the item's mean answer, as given (errors per item for spans,
            the share of comparisons won for preferences, the mean place for rankings).
        z: The same of z-scores, turned so that higher is better. Only for scales and sliders.
        score: The test's estimate, in `Method.unit`, higher being better. Systems are ordered by it.
        interval: Around `score`. Overlap of two intervals is not a test: see `Comparison`.
        rank: The best and worst rank that the significant differences allow, from 1.
        cluster: WMT's cluster from 1, only under the rank-sum test.
        counts: How many ratings fall under each of `QuestionResult.bins`.
        mean_interval: Around `mean`. It includes the raters' leniency and the sources' difficulty, which
            cancel in a comparison, so it is often wider than `interval`.
    """

    system: str
    items: int
    ratings: int
    mean: float | None = None
    z: float | None = None
    score: float | None = None
    interval: Interval | None = None
    rank: tuple[int, int] | None = None
    cluster: int | None = None
    counts: tuple[int, ...] = ()
    mean_interval: Interval | None = None


@dataclass(frozen=True)
class PartialCounts:
    """Pairs of items with a common rater, by what all their common raters said."""

    better: int = 0
    tie: int = 0
    worse: int = 0
    incomparable: int = 0


@dataclass(frozen=True)
class TotalCounts:
    """Pairs of items by their z; for comparative questions, single judgments by their outcome."""

    better: int = 0
    tie: int = 0
    worse: int = 0


@dataclass(frozen=True)
class Comparison:
    """Two systems, `a` being the one listed first. `better` counts pairs where a's item is preferred.

    Attributes:
        difference: The score of a minus that of b. None where the design does not link the two.
        interval: Around `difference`, for this comparison alone (not corrected).
        p_adjusted: `p` corrected for the number of comparisons. It decides `significant`.
        negligible: Shown to be smaller than `Method.negligible`. Only a study that stops early tests this.
    """

    a: str
    b: str
    partial: PartialCounts = PartialCounts()
    total: TotalCounts = TotalCounts()
    difference: float | None = None
    interval: Interval | None = None
    p: float | None = None
    p_adjusted: float | None = None
    significant: bool = False
    negligible: bool = False


@dataclass(frozen=True)
class Method:
    """How the systems were scored and tested.

    Attributes:
        name: `mixed`, `rank-sum`, `bradley-terry`, `best-worst` or `shares`.
        unit: What scores and differences are measured in, fit for an axis label.
        description: Whole sentences, fit for a paper's methods section.
        raters_fixed: There were too few raters to generalise, so the conclusion holds for these raters.
        variances: The mixed model's variance for each effect that it could estimate, in `unit` squared:
            `source`, `item`, `rater_by_system`, `residual`.
        negligible: If the study could stop early, the difference that it took as too small to matter.
    """

    name: str
    unit: str
    description: str
    raters_fixed: bool = False
    variances: Mapping[str, float] = field(default_factory=dict)
    negligible: float | None = None


@dataclass(frozen=True)
class Share:
    """How often an option was chosen (0 to 1), or how many errors of a category there are per item."""

    system: str | None
    """None for all items together."""
    value: float
    interval: Interval | None = None


@dataclass(frozen=True)
class ShareDifference:
    """How much more often an option was chosen for `a` than for `b`, by raters of both. See `Comparison`."""

    a: str
    b: str
    difference: float | None = None
    interval: Interval | None = None
    p: float | None = None
    p_adjusted: float | None = None
    significant: bool = False


@dataclass(frozen=True)
class OptionResult:
    """One label, option or error category.

    Attributes:
        alpha: Agreement on it alone.
        differences: For labels, each pair of systems once. Of two labels only the first has them.
    """

    option: str
    overall: Share
    systems: tuple[Share, ...] = ()
    alpha: float | None = None
    differences: tuple[ShareDifference, ...] = ()


@dataclass(frozen=True)
class Correlation:
    value: float | None = None
    interval: Interval | None = None


@dataclass(frozen=True)
class Correlations:
    """A metric against the people over `n` items or systems. Kendall's is τ-b."""

    n: int
    pearson: Correlation = Correlation()
    spearman: Correlation = Correlation()
    kendall: Correlation = Correlation()


@dataclass(frozen=True)
class MetricResult:
    """How well an automatic score follows the people. Positive means that it is higher for better items."""

    metric: str
    item: Correlations
    system: Correlations


@dataclass(frozen=True)
class QuestionResult:
    """Everything that follows from one question's kept answers, and from nothing else.

    Attributes:
        ratings: Kept answers; `raters` and `items` are counted over these.
        mean: The mean over items of the item's mean, where answers are numbers; see `mean_interval`.
        systems: Best first. For labels, which have no better or worse, by name and without scores.
        comparisons: Each pair of systems once, in the order of `systems`.
        method: None where no systems were scored.
        match: The columns that the items of a counted pair share.
        components: Groups of systems that the design links. Systems of different groups cannot be compared.
        order: The systems as a chain: ≻ between neighbours that differ significantly, ≈ between those that
            do not, ? between those that cannot be compared.
        pair_order: The same by the majority of matched pairs in the partial order, which is not a test.
        bins: Labels of the score distribution: values, or ranges of a fine scale.
        counts: How many ratings fall under each bin.
        options: For labels, each option's share; for spans, each category's errors per item.
        share_test: How the options' shares were compared, if they were.
        raters_without_z: Raters whose kept ratings do not vary.
        estimated: The figures that are seeded estimates rather than exact, in plain words.
        notes: Caveats for the reader, in plain words.
    """

    name: str
    kind: Kind
    lower_is_better: bool = False
    ratings: int = 0
    raters: int = 0
    items: int = 0
    mean: float | None = None
    alpha: Alpha = Alpha()
    agreement: Agreement = Agreement()
    systems: tuple[SystemResult, ...] = ()
    comparisons: tuple[Comparison, ...] = ()
    method: Method | None = None
    match: tuple[str, ...] = ()
    components: tuple[tuple[str, ...], ...] = ()
    order: str = ""
    pair_order: str = ""
    bins: tuple[str, ...] = ()
    counts: tuple[int, ...] = ()
    options: tuple[OptionResult, ...] = ()
    metrics: tuple[MetricResult, ...] = ()
    raters_without_z: tuple[str, ...] = ()
    estimated: tuple[str, ...] = ()
    notes: tuple[str, ...] = ()
    mean_interval: Interval | None = None
    share_test: Method | None = None


@dataclass(frozen=True)
class SystemLosses:
    """A system's rows: how many count, and how many were left out for each reason.

    `share` is the part of its usable rows that was abstained, filtered or blank: lost because of what
    raters thought of the item, and not because of who rated it.
    """

    system: str
    kept: int
    left_out: Mapping[str, int]
    share: float | None = None


@dataclass(frozen=True)
class Losses:
    """What one question left out, by reason (see `Ratings.left_out`).

    Attributes:
        unequal: Some systems lost clearly more than others, so their scores rest on their survivors.
        note: If so, a sentence for the conclusion.
    """

    kept: int = 0
    left_out: Mapping[str, int] = field(default_factory=dict)
    systems: tuple[SystemLosses, ...] = ()
    unequal: bool = False
    note: str = ""


@dataclass(frozen=True)
class RaterAnswers:
    """How one rater answered one question, over every real item, kept or not.

    Attributes:
        agreement: Correlation with the mean of the other raters; for labels, κ against them.
        same_answer: The share of their answers that are their most frequent one.
        repeats: Items that they answered more than once.
        repeat_consistency: 1 when repeats are identical, 0 when they differ as much as unrelated answers.
    """

    answers: int
    mean: float | None = None
    agreement: float | None = None
    same_answer: float | None = None
    repeats: int = 0
    repeat_consistency: float | None = None


@dataclass(frozen=True)
class RaterEvidence:
    """What is known about one rater. Nobody is dropped for it.

    Attributes:
        ratings: Their rows of real items, kept or not.
        controls: Controls that they could pass or fail.
        seconds: Their median time per item.
        flags: Short names of the grounds for doubt: `controls`, `speed`, `straight-lining`, `lowest-score`,
            `disagreement`, `repeats`. A rater with any flag is doubtful.
        reasons: The same grounds in plain words, with their figures.
    """

    rater: str
    ratings: int
    controls: int = 0
    control_pass_rate: float | None = None
    seconds: float | None = None
    questions: Mapping[str, RaterAnswers] = field(default_factory=dict)
    flags: tuple[str, ...] = ()
    reasons: tuple[str, ...] = ()


@dataclass(frozen=True)
class WithoutDoubtful:
    """One question's ranking again, without the doubtful raters.

    Attributes:
        raters: How many raters were set aside, and `ratings` how many of their kept answers.
        changed_pairs: Pairs of systems whose verdict (which is significantly better, if either) changes.
        note: The outcome in plain words.
    """

    raters: int
    ratings: int
    systems: tuple[SystemResult, ...]
    order_changed: bool
    changed_pairs: tuple[tuple[str, str], ...]
    note: str


@dataclass(frozen=True)
class Analysis:
    """A whole analysis. `questions`, `losses` and `without_doubtful` are keyed by question name.

    Attributes:
        raters: Doubtful raters first, then by name.
        doubtful: The names of the raters who have a flag.
        without_doubtful: Only for questions that rank systems and kept some doubtful rater's answers.
        columns: The input's column for each role.
        notes: What the reader decided for the user, and caveats about the whole analysis.
        cautions: How the items were chosen, where that limits the conclusion.
        items: One row for each rated item, indexed by its name, and not part of `to_dict`. It has `system`,
            `source` and `text` where known; for each question Q, `Q_ratings` and `Q_mean` (with `Q_z` for a
            scale), or for labels the commonest `Q_answer` and its `Q_share`; and the mean or answer again
            `…_without_doubtful` raters.
    """

    questions: Mapping[str, QuestionResult]
    losses: Mapping[str, Losses]
    raters: tuple[RaterEvidence, ...]
    doubtful: tuple[str, ...]
    without_doubtful: Mapping[str, WithoutDoubtful]
    settings: Settings
    version: str
    columns: Mapping[str, str] = field(default_factory=dict)
    notes: tuple[str, ...] = ()
    cautions: tuple[str, ...] = ()
    items: "pd.DataFrame | None" = field(default=None, compare=False)

    def __repr__(self) -> str:
        """A notebook shows this, and every field would fill hundreds of screens."""
        return f"<Analysis of {', '.join(self.questions) or 'no questions'} by {len(self.raters):,} raters>"

    def to_dict(self) -> dict[str, Any]:
        """Return plain data for `json.dumps`, with the fields' names as keys."""
        return {name: _plain(value) for name, value in vars(self).items() if name != "items"}


def finite(value: float | None) -> float | None:
    """Return a plain float, or None for what is missing, NaN or infinite."""
    return float(value) if value is not None and math.isfinite(value) else None


def all_finite(values: "Floats") -> list[float | None]:
    return [value if math.isfinite(value) else None for value in values.tolist()]


def interval_of(low: float, high: float) -> Interval | None:
    return (float(low), float(high)) if math.isfinite(low) and math.isfinite(high) else None


_ALREADY_PLAIN = frozenset({str, int, bool, type(None)})


def _plain(value: Any) -> Any:
    if isinstance(value, float):
        return finite(value)
    if isinstance(value, str):
        return str(value)
    if isinstance(value, (tuple, list)):
        return [part if type(part) in _ALREADY_PLAIN else _plain(part) for part in value]
    parts = getattr(value, "__dict__", value)
    return {name: part if type(part) in _ALREADY_PLAIN else _plain(part) for name, part in parts.items()}
