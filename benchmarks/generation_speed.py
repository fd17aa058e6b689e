"""Pairs counted and sampled per second on one core, and how the time grows with their length.

    python -m benchmarks.generation_speed PAIRS TREES L1 L2

Each pair is built from nothing, counted, and sampled five times, by EC and by ML. The made-up pairs are the
hard case: one deep tree, with the second sentence in reverse order.
"""

import random
import statistics
import sys
import time
from pathlib import Path

from analysis.codemix.generation import Mixer, Settings
from analysis.codemix.pair import Pair, Parse, Span, WordClass, WordKind
from analysis.codemix.reading import read_pairs

LEAST_RATE, MOST_GROWTH = 100, 10


def seconds_per_pair(pairs, settings):
    chance, times = random.Random(0), []
    for pair in pairs:
        began = time.process_time()
        mixer = Mixer(pair, settings)
        for method in ("ec", "ml"):
            sentences = mixer.sentences(method)
            sentences.count()
            sentences.sample(5, chance)
        times.append(time.process_time() - began)
    return statistics.fmean(times)


def reversed_pair(n, chance):
    def spans(start, stop):
        yield Span(start, stop, "NP")
        if stop - start > 1:
            middle = chance.randrange(start + 1, stop)
            yield from (*spans(start, middle), *spans(middle, stop))

    first, second = (tuple(f"{letter}{i}" for i in range(n)) for letter in "ab")
    parse = Parse(first, (WordKind(WordClass.LEX),) * n, tuple(spans(0, n)))
    return Pair(first, second, tuple((i, n - 1 - i) for i in range(n)), parse)


def main():
    path, trees, *languages = sys.argv[1:]
    settings, chance = Settings(languages), random.Random(0)
    real = [
        pair
        for pair in read_pairs(Path(path), languages, trees=Path(trees)).pairs
        if pair.links and pair.parse
    ]
    made_up = [reversed_pair(n, chance) for n in (*range(15, 23), *range(36, 45)) for _ in range(10)]
    met = True
    for name, pairs in (("real", real), ("reversed", made_up)):
        groups = [
            [p for p in pairs if low <= len(p.first) <= high] for low, high in ((15, 20), (18, 22), (36, 44))
        ]
        short, twenty, forty = (seconds_per_pair(group, settings) for group in groups)
        print(
            f"{name}: {1 / short:.0f} pairs a second at 15–20 words ({len(groups[0])} pairs); "
            f"{twenty * 1000:.1f} ms at 18–22 words, {forty * 1000:.1f} ms at 36–44 "
            f"({len(groups[2])} pairs), {forty / twenty:.1f} times as long"
        )
        met &= 1 / short >= LEAST_RATE and forty / twenty <= MOST_GROWTH
    raise SystemExit(
        0 if met else f"Missed: {LEAST_RATE} pairs a second, or {MOST_GROWTH}× at twice the length."
    )


if __name__ == "__main__":
    main()
