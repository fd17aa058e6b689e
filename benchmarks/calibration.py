"""False differences and power of the default test, with simulated raters.

    python -m benchmarks.calibration [--runs N] [--part null power stress large comparative labels]

Exits with 1 if equal systems are called different more than 6% of the time, or if from 20 raters up the
power is below 90% of that of a mixed model that is told the true variances.
"""

import argparse
from collections.abc import Callable, Iterator
from itertools import product

import numpy as np
import pandas as pd
from scipy import special

from analysis.inference.best_worst import best_worst
from analysis.inference.bradley_terry import bradley_terry
from analysis.inference.estimates import Estimates, contrast_variances, holm
from analysis.inference.mixed_model import mixed_model
from analysis.inference.shares import ShareTest
from benchmarks.simulated import World, layout, webnlg_variances

ALPHA, MOST_FALSE, LEAST_POWER = 0.05, 0.06, 0.9
TASKS = 60
RUNS_PER_LAYOUT = 100

Variances = dict[str, float]
Method = Callable[[pd.DataFrame], Estimates]


def worlds(
    name: str, runs: int, variances: Variances, **design: object
) -> Iterator[tuple[World, np.random.Generator]]:
    """Yield a world for each run, seeded by the scenario's name and design."""
    random = np.random.default_rng(list(f"{name} {sorted(design.items())}".encode()))
    for run in range(runs):
        if run % RUNS_PER_LAYOUT == 0:
            world = World(layout(random, **{"tasks": TASKS, **design}), variances)
        yield world, random


def significant(estimates: Estimates) -> np.ndarray:
    return holm(estimates.p_values()) <= ALPHA


def false_rate(
    name: str, runs: int, variances: Variances, method: Method = mixed_model, **design: object
) -> float:
    found = []
    for world, random in worlds(name, runs, variances, **design):
        table = world.table.assign(score=world.rate(random, np.zeros(design["systems"])))
        found.append(significant(method(table)).any())
    return float(np.mean(found))


def null(runs: int, variances: Variances) -> bool:
    print(
        "\nEqual systems: how often any difference is claimed\n\n| Systems | Raters | False |\n|---|---|---|"
    )
    rates = []
    for systems, raters in product((2, 8), (5, 10, 20, 50, 100)):
        rates.append(false_rate("null", runs, variances, systems=systems, raters=raters))
        print(f"| {systems} | {raters} | {rates[-1]:.1%} |", flush=True)
    return max(rates) <= MOST_FALSE


def power(runs: int, variances: Variances) -> bool:
    print("\nHalf of the systems are better: the share of the true differences that are found\n")
    print("| Systems | Raters | Default test | True variances | Ratio |\n|---|---|---|---|---|")
    passed = True
    for systems, raters in product((2, 8), (5, 20, 50, 100)):
        better = np.arange(systems) < systems // 2
        truly = np.outer(better, ~better)
        # Sized to give the reference a power of about 80%.
        size = special.ndtri(1 - ALPHA / (systems * (systems - 1))) + (0.84 if systems == 2 else 0.6)
        found, seen = [], None
        for world, random in worlds("power", runs // 2, variances, systems=systems, raters=raters):
            if world is not seen:
                seen, (weights, covariance) = world, world.oracle()
                error = np.sqrt(contrast_variances(covariance))
            score = world.rate(random, better * size * error[truly].mean())
            estimates = mixed_model(world.table.assign(score=score))
            gap = np.subtract.outer(weights @ score, weights @ score)
            reference = (holm(2 * special.ndtr(-np.abs(gap) / error)) <= ALPHA) & (gap > 0)
            ours = significant(estimates) & (estimates.difference > 0)
            found.append([ours[truly].mean(), reference[truly].mean()])
        ours, reference = np.mean(found, axis=0)
        passed &= raters < 20 or ours >= LEAST_POWER * reference
        print(f"| {systems} | {raters} | {ours:.1%} | {reference:.1%} | {ours / reference:.2f} |", flush=True)
    return passed


def five_points(table: pd.DataFrame) -> Estimates:
    """Round to a lopsided scale, on which about half of the ratings are the top score."""
    return mixed_model(table.assign(score=(table["score"] + 4.5).round().clip(1, 5)))


def stress(runs: int, variances: Variances) -> bool:
    tastes = variances | {"rater_by_system": 0.1}
    scenarios = {
        "Tastes of 0.1, as in WMT22; 5 raters": (tastes, {"raters": 5}),
        "The same; 20 raters": (tastes, {}),
        "The same; uneven workloads": (tastes, {"shape": "uneven"}),
        "The same; one rating per item, scattered": (tastes, {"shape": "scattered", "per_item": 1}),
        "Each system has its own sources": (variances, {"shape": "nested"}),
        "Lopsided five-point scale": (variances, {"method": five_points}),
        "Some systems vary far more than others": (variances | {"weak_item": 1.5}, {}),
        "A pilot of 6 tasks; 6 raters": (variances, {"tasks": 6, "raters": 6}),
        "Rater-by-source variance of 0.2": (variances | {"rater_by_source": 0.2}, {}),
    }
    print("\nEqual systems in harder designs\n\n| Design | 2 systems | 8 systems |\n|---|---|---|")
    for name, (truth, design) in scenarios.items():
        rates = [false_rate(name, runs // 4, truth, **{"raters": 20, **design}, systems=n) for n in (2, 8)]
        print(f"| {name} | {rates[0]:.1%} | {rates[1]:.1%} |", flush=True)
    return True


def large(runs: int, variances: Variances) -> bool:
    print("\nEqual systems, 600 raters and 9,600 ratings, where REML uses simulated traces\n")
    print("| Systems | False |\n|---|---|")
    for systems in (2, 8):
        rate = false_rate("large", runs // 4, variances, systems=systems, raters=600, tasks=400)
        print(f"| {systems} | {rate:.1%} |", flush=True)
    return True


def preferences(table: pd.DataFrame) -> Estimates:
    """Pair off each source's items at random, the same way for all raters. Close calls are ties."""
    return bradley_terry(in_sets(table, 2).assign(score=table["score"].round()))


def rankings(table: pd.DataFrame) -> Estimates:
    return bradley_terry(in_sets(table, 4))


def best_and_worst(table: pd.DataFrame) -> Estimates:
    table = in_sets(table, 4)
    within = table.groupby(["set", "rater"])["score"]
    best, worst = (table["score"] == within.transform(end) for end in ("max", "min"))
    return best_worst(table.assign(score=best * 1.0 - worst))


def in_sets(table: pd.DataFrame, size: int) -> pd.DataFrame:
    systems = table["system"].nunique()
    places = np.argsort(np.random.default_rng(0).random((table["source"].nunique(), systems)), axis=1)
    return table.assign(set=table["source"] * systems + places[table["source"], table["system"]] // size)


def comparative(runs: int, variances: Variances) -> bool:
    print("\nEqual systems, comparative questions, tastes of 0.1\n")
    print("| Systems | Raters | Preference | Ranking | Best–worst |\n|---|---|---|---|---|")
    tastes = variances | {"rater_by_system": 0.1}
    for systems, raters in product((2, 8), (5, 20, 100)):
        rates = [
            false_rate(method.__name__, runs // 4, tastes, method, systems=systems, raters=raters)
            for method in (preferences, rankings, best_and_worst)
        ]
        print(f"| {systems} | {raters} | {' | '.join(f'{rate:.1%}' for rate in rates)} |", flush=True)
    return True


def common_label(table: pd.DataFrame) -> Estimates:
    return ShareTest(table).estimates((table["score"] > 0).to_numpy(dtype=float))


def rare_label(table: pd.DataFrame) -> Estimates:
    return common_label(table.assign(score=table["score"] - 2.25))


def labels(runs: int, variances: Variances) -> bool:
    print("\nEqual systems, a label's share, tastes of 0.1\n")
    print("| Systems | Raters | Half of the answers | One in twenty |\n|---|---|---|---|")
    tastes = variances | {"rater_by_system": 0.1}
    for systems, raters in product((2, 8), (5, 20, 100)):
        rates = [
            false_rate(method.__name__, runs // 4, tastes, method, systems=systems, raters=raters)
            for method in (common_label, rare_label)
        ]
        print(f"| {systems} | {raters} | {' | '.join(f'{rate:.1%}' for rate in rates)} |", flush=True)
    return True


def main() -> int:
    parts = {part.__name__: part for part in (null, power, stress, large, comparative, labels)}
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument(
        "--runs", type=int, default=4000, help="per cell of `null`; the other parts use fewer"
    )
    parser.add_argument("--part", nargs="+", choices=parts, default=list(parts))
    options = parser.parse_args()
    variances = webnlg_variances()
    print("Variances:", ", ".join(f"{name} {value:.3f}" for name, value in variances.items()))
    passed = [parts[name](options.runs, variances) for name in options.part]
    return 0 if all(passed) else 1


if __name__ == "__main__":
    raise SystemExit(main())
