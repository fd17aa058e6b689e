"""How well and how fast encoders align words, and how large the cores that their links make are.

OMP_NUM_THREADS=1 python -m benchmarks.alignment DATA [MODEL...]

DATA holds parallel/en-es.gold.tsv (XL-WA) and parallel/pud.{en,hi}.conllu. The method was chosen on
en-es.silver.tsv and on every tenth PUD pair from the first; this takes every tenth from the sixth.
"""

import sys
import time
from collections.abc import Sequence
from pathlib import Path
from statistics import mean

from analysis.codemix.generation.units import cores
from analysis.codemix.links import Link
from analysis.codemix.pair import Pair
from analysis.codemix.reading import read_pairs
from analysis.codemix.reading.aligning import DEFAULT_ALIGNER, Aligner
from analysis.codemix.reading.link_choice import safe_links

LARGE_CORE = 5


def accuracy(found: Sequence[Sequence[Link]], pairs: Sequence[Pair]) -> str:
    """All of XL-WA's links are sure ones, so AER is 1 - F1."""
    right = sum(len(set(links) & set(pair.links)) for links, pair in zip(found, pairs, strict=True))
    given, true = sum(map(len, found)), sum(len(pair.links) for pair in pairs)
    f1 = 2 * right / (given + true)
    return f"precision {right / given:.3f}, recall {right / true:.3f}, F1 {f1:.3f}, AER {1 - f1:.3f}"


def shape(found: Sequence[Sequence[Link]], pairs: Sequence[Pair]) -> str:
    """A core's size is its number of tokens on its longer side."""
    largest = [max((len(side) for core in cores(links) for side in core), default=0) for links in found]
    linked = sum(len({first for first, _ in links}) for links in found) / sum(len(p.first) for p in pairs)
    return (
        f"{linked:.0%} of English tokens linked; largest core {mean(largest):.1f} on average, "
        f"{max(largest)} at most, over {LARGE_CORE} in {sum(size > LARGE_CORE for size in largest)} pairs"
    )


def measure(aligner: Aligner, pairs: Sequence[Pair], language: str) -> None:
    started = time.process_time()
    matches = [each or {} for each in aligner.matches(pairs)]
    safe = [
        safe_links(each, pair.first, pair.second, ("en", language))
        for each, pair in zip(matches, pairs, strict=True)
    ]
    print(
        f"  {len(pairs)} pairs, {len(pairs) / (time.process_time() - started):.1f} a second of processor time"
    )
    for label, found in (("Argmax", list(map(sorted, matches))), ("filtered", safe)):
        print(f"  {label}: {shape(found, pairs)}")
        if pairs[0].links:
            print(f"  {label}: {accuracy(found, pairs)}")


def main(data: Path, models: Sequence[str]) -> None:
    folder = data / "parallel"
    spanish = read_pairs(folder / "en-es.gold.tsv", ("en", "es"), need_parse=False).pairs
    hindi = read_pairs(
        folder / "pud.en.conllu", ("en", "hi"), translations=folder / "pud.hi.conllu", need_links=False
    ).pairs[5::10]
    print(f"XL-WA's own links: {shape([pair.links for pair in spanish], spanish)}")
    for model in models:
        aligner = Aligner(model)
        for language, pairs in (("es", spanish), ("hi", hindi)):
            print(f"{model}, en {language}")
            measure(aligner, pairs, language)


if __name__ == "__main__":
    main(Path(sys.argv[1]), sys.argv[2:] or [DEFAULT_ALIGNER])
