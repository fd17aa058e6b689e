"""How often simulated raters are flagged as doubtful: careful ones, and three careless kinds.

    python -m benchmarks.rater_flags [--studies N]

A study has 90 raters with uneven workloads, and 1,200 items that are each rated three times. Careful raters
differ in leniency, in noise (by a factor of two from the tenth best to the tenth worst) and in speed, and
their noise has heavy tails. Exits with 1 if over 5% of them are flagged in any design.
"""

import argparse

import numpy as np
import pandas as pd

from analysis import ratings_from_table
from analysis.pipeline import analyze
from benchmarks.simulated import layout

RATERS, MOST_FALSE = 90, 0.05
CARELESS = ("At random", "Always the same", "Always the lowest")
DESIGNS = {
    "1–5, one question": {"questions": 1, "top": 5, "centre": 0.5},
    "1–5, five questions": {"questions": 5, "top": 5, "centre": 0.5},
    "1–5, five questions, most answers at the top": {"questions": 5, "top": 5, "centre": 1.05},
    "0–100, one question, half at the top": {"questions": 1, "top": 100, "centre": 1.0},
    "0–100, five questions, half at the top": {"questions": 5, "top": 100, "centre": 1.0},
    "0–100, one question, repeats": {"questions": 1, "top": 100, "centre": 0.6, "repeats": 0.15},
}


def study(
    random: np.random.Generator, *, questions: int, top: int, centre: float, repeats: float = 0
) -> pd.DataFrame:
    table = layout(random, systems=4, raters=RATERS, tasks=150, shape="uneven").drop(columns="system")
    table = pd.concat([table, table.sample(frac=repeats, random_state=random)], ignore_index=True)
    rater, item, rows = table["rater"].to_numpy(), table["item"].to_numpy(), len(table)
    leniency, noisiness = random.normal(0, 0.7, RATERS), np.exp(random.normal(0, 0.27, RATERS))
    bottom = 1 if top == 5 else 0

    def draw() -> np.ndarray:
        noise = random.standard_t(5, rows) * 0.775 * noisiness[rater]
        return random.normal(0, 0.9, item.max() + 1)[item] + noise

    shared = draw()  # Questions about one item go together, in truth and in a rater's eyes.
    for question in range(questions):
        latent = centre + 0.2 * (leniency[rater] + 0.8 * shared + 0.6 * draw())
        careful = (bottom + latent.clip(0, 1) * (top - bottom)).round()
        careless = [random.permutation(careful), np.full(rows, top - 1), np.full(rows, bottom)]
        table[f"q{question}"] = np.choose(kind_of(rater), [*careless, careful])
    return table.assign(seconds=np.exp(random.normal(2.5, 0.35, RATERS)[rater] + random.normal(0, 0.5, rows)))


def kind_of(rater: np.ndarray) -> np.ndarray:
    """Two raters of each careless kind come first. They take as long as anyone."""
    return np.minimum(rater // 2, len(CARELESS))


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--studies", type=int, default=40)
    studies = parser.parse_args().studies
    print(f"| Design | Careful | {' | '.join(CARELESS)} |\n|---|---|---|---|---|")
    passed = True
    for name, design in DESIGNS.items():
        random = np.random.default_rng(1)
        raters = [
            rater
            for _ in range(studies)
            for rater in analyze(ratings_from_table(study(random, **design))).raters
        ]
        kinds = kind_of(np.array([int(rater.rater) for rater in raters]))
        *caught, careful = pd.Series([bool(rater.flags) for rater in raters]).groupby(kinds).mean()
        print(f"| {name} | {careful:.1%} | {' | '.join(f'{share:.0%}' for share in caught)} |", flush=True)
        passed &= careful <= MOST_FALSE
    return 0 if passed else 1


if __name__ == "__main__":
    raise SystemExit(main())
