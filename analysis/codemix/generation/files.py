"""From files of parallel text to a file of counts, sentences or overlaps."""

from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field
from itertools import chain
from pathlib import Path

from analysis.codemix.generation.balancing import balanced_sample
from analysis.codemix.generation.request import Request
from analysis.codemix.generation.run import Row, Run
from analysis.codemix.generation.sentences import MIXED
from analysis.codemix.generation.settings import Settings
from analysis.codemix.reading import PairFile, check_pairs_name, read_dictionary, read_pairs, write_pairs
from analysis.errors import InputError
from analysis.progress import progress
from analysis.report.wording import counted, printable
from analysis.row_notes import first_few
from analysis.table_writer import check_writable, write_table

_OVERLAP_COLUMNS = ["a", "b", "only_a", "both", "only_b", "pairs", "estimated"]


@dataclass(frozen=True)
class PassedOver:
    """Pairs that gave nothing for one kind of reason. `example` is the first one's reason in full."""

    reason: str
    example: str
    methods: list[str]
    sources: list[int]

    @property
    def first_case(self) -> str:
        return f"Pair {self.sources[0]}: {self.example}."


@dataclass(frozen=True)
class Generated:
    pairs: int
    rows: int
    rows_by_method: dict[str, int]
    skipped: list[PassedOver]
    overlaps: list[Row] = field(default_factory=list)
    notes: list[str] = field(default_factory=list)

    def summary(self, out: Path) -> Iterator[str]:
        yield f"Wrote {counted(self.rows, 'row')} from {counted(self.pairs, 'pair')} to {out}."
        if len(self.rows_by_method) > 1:
            yield ", ".join(f"{method} {rows:,}" for method, rows in self.rows_by_method.items())
        for row in (row for row in self.overlaps if row["pairs"]):
            yield "{a} only {only_a:.2f}, both {both:.2f}, {b} only {only_b:.2f} ({pairs:,} pairs)".format(
                **row
            )
        yield from self.notes
        for group in self.skipped:
            is_all = set(group.methods) in (set(), set(self.rows_by_method))
            methods = "" if is_all else f" by {', '.join(group.methods)}"
            yield printable(f"Nothing{methods} from {first_few(group.sources, 'pair')}. {group.first_case}")


def generate_file(path: Path, out: Path, request: Request) -> Generated:
    methods = request.methods_involved
    _check_outputs(path, out, request)
    dictionary = None
    if request.dictionary and any(method.family == "dict" for method in methods):
        dictionary = read_dictionary(request.dictionary, request.languages)
    settings = Settings(request.languages, dictionary, request.matrix, request.postpositional, request.script)
    given = read_pairs(
        path,
        request.languages,
        trees=request.trees,
        translations=request.translations,
        parser=request.parser,
        aligner=request.aligner,
        need_links=bool(request.save_pairs) or any(method.needs_links for method in methods),
        need_parse=any(method.needs_parse for method in methods),
    )
    if request.save_pairs:
        write_pairs(request.save_pairs, given.pairs)
    with progress("Generating", request.total or len(given.pairs)) as advance:
        run = Run(
            given.pairs,
            request.names,
            settings,
            exclusive=request.exclusive,
            switch_points=request.switch_points or MIXED,
            detokenize=request.detokenize,
            own_acs_buckets=request.own_acs_buckets,
            seed=request.seed,
            advance=advance,
        )
        return _write(run, request, given, path, out)


def _check_outputs(path: Path, out: Path, request: Request) -> None:
    taken = {
        Path(each).resolve()
        for each in (path, request.trees, request.translations, request.dictionary)
        if each
    }
    if request.save_pairs:
        check_pairs_name(request.save_pairs)
    for target in filter(None, (out, request.save_pairs)):
        check_writable(target)
        if Path(target).resolve() in taken:
            raise InputError(f"{target}: this would overwrite another file of the same command.")
        taken.add(Path(target).resolve())


def _write(run: Run, request: Request, given: PairFile, path: Path, out: Path) -> Generated:
    rows: Iterable[Row]
    overlaps = run.overlaps() if request.overlaps else []
    if request.overlaps:
        columns, rows = _OVERLAP_COLUMNS, overlaps if any(row["pairs"] for row in overlaps) else []
    elif request.sample and request.total:
        columns, rows = run.item_columns, balanced_sample(run, request.total, request.sample, request.balance)
    elif request.sample:
        columns, rows = run.item_columns, run.samples(request.sample)
    else:
        columns, rows = run.count_columns, run.counts()
    by_method = Counter(dict.fromkeys([] if overlaps else run.methods, 0))
    estimates = 0

    def cells(row: Row) -> list[object]:
        nonlocal estimates
        by_method.update([row["system"]] if "system" in row else [])
        estimates += row.get("estimated", not row.get("exact", True))
        return [row.get(column) for column in columns]

    remaining = iter(rows)
    if (first := next(remaining, None)) is None:
        causes = [group.first_case for group in _passed_over(run, given)]
        raise InputError(printable(" ".join([f"{path}: no pair gave a code-mixed sentence.", *causes[:3]])))
    written = write_table(out, columns, map(cells, chain([first], remaining)))
    notes = [*given.notes, *run.settings.notes()]
    if request.total:
        notes += _shortfalls(by_method, request.total)
    if estimates:
        notes.append(f"{counted(estimates, 'count')} could only be estimated, from a sample of 400 each.")
    pairs = len(given.pairs) + len(given.skipped)
    return Generated(pairs, written, dict(by_method), _passed_over(run, given), overlaps, notes)


def _shortfalls(by_method: Counter[str], total: int) -> Iterator[str]:
    share = total // len(by_method)
    for method, rows in by_method.items():
        if rows < share:
            yield f"{method} has only {rows:,} of its {share:,} sentences. Add pairs, or raise --sample."


def _passed_over(run: Run, given: PairFile) -> list[PassedOver]:
    """One entry for each kind of reason and set of pairs, naming the methods that it holds for."""
    reasons: dict[tuple[str, str], dict[int, str]] = defaultdict(dict)
    unread = (((each.source, ""), each.reason) for each in given.skipped)
    for (source, method), reason in chain(unread, sorted(run.passed_over.items())):
        reasons[reason.partition(":")[0], method][source] = reason
    groups: dict[tuple[str, tuple[int, ...]], PassedOver] = {}
    for (kind, method), by_source in reasons.items():
        example = next(iter(by_source.values()))
        group = groups.setdefault((kind, tuple(by_source)), PassedOver(kind, example, [], list(by_source)))
        group.methods.extend([method] if method else [])
    return list(groups.values())
