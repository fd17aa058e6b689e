"""Seeded tables of simulated ratings, and ways to analyse them."""

import json

import numpy as np
import pandas as pd
import pytest

from analysis.pipeline import analyze
from analysis.ratings import Kind, Question, Ratings
from analysis.settings import Settings


def crowd(seed, *, raters=8, sources=12, effects=(0.6, 0, -0.6), per_item=3, values=5, taste=0.3, repeats=0):
    """Each item gets random raters. `values` is the scale's length, or None for continuous scores."""
    random = np.random.default_rng(seed)
    leniency, tastes = random.normal(0, 0.5, raters), random.normal(0, taste, (raters, len(effects)))
    rows = []
    for source in range(sources):
        difficulty = random.normal(0, 0.5)
        for system, effect in enumerate(effects):
            quality = effect + difficulty + random.normal(0, 0.5)
            many = per_item if isinstance(per_item, int) else random.integers(per_item[0], per_item[1] + 1)
            for rater in random.choice(raters, many, replace=False):
                for _ in range(1 + (random.random() < repeats)):
                    latent = quality + leniency[rater] + tastes[rater, system] + random.normal(0, 0.7)
                    name = "ABCDEFGH"[system]
                    rows.append((f"r{rater:02}", f"{name}{source}", name, f"s{source}", latent))
    table = pd.DataFrame(rows, columns=["rater", "item", "system", "source", "score"])
    if values is None:
        return table.assign(score=table["score"] + 10)
    return table.assign(score=((table["score"] + 2.5) * values / 5 + 0.5).round().clip(1, values))


def ratings_of(table, kind=Kind.NUMBER, *, lower_is_better=False):
    """Wrap a table whose `score` answers one question, `q`. A `left_out` column gives the reasons."""
    reasons = table["left_out"] if "left_out" in table else pd.Series(None, index=table.index, dtype=object)
    return Ratings(
        rows=table.drop(columns=["score", "left_out"], errors="ignore"),
        answers=pd.DataFrame({"q": table["score"]}),
        left_out=pd.DataFrame({"q": reasons.astype("category")}),
        questions=(Question("q", kind, lower_is_better),),
    )


def analysis_of(table, kind=Kind.NUMBER, *, lower_is_better=False, **settings):
    return analyze(ratings_of(table, kind, lower_is_better=lower_is_better), Settings(**settings))


def result_of(table, kind=Kind.NUMBER, **options):
    return analysis_of(table, kind, **options).questions["q"]


def as_kind(table, kind):
    """Turn scores into answers of another kind. A rater's items of one source make a set."""
    table = table.assign(set=table.get("source", "all"))
    score = table["score"]
    within = score.groupby([table["rater"], table["set"]])
    answers = {
        Kind.NUMBER: lambda: score,
        Kind.PREFERENCE: lambda: score,
        Kind.RANK: lambda: within.rank(ascending=False, method="min"),
        Kind.BEST_WORST: lambda: (
            (score == within.transform("max")) * 1.0 - (score == within.transform("min"))
        ),
        Kind.LABEL: lambda: score.map(lambda value: f"label {value:.0f}"),
        Kind.LABELS: lambda: score.map(lambda value: json.dumps(list("wxyz"[: int(value) % 5]))),
        Kind.SPANS: lambda: score.map(
            lambda value: json.dumps(
                [{"start": 3 * i, "end": 3 * i + 2, "category": "ab"[i % 2]} for i in range(5 - int(value))]
            )
        ),
    }
    return table.assign(score=answers[kind]())


def shuffled(table, seed=1):
    return table.sample(frac=1, random_state=seed).reset_index(drop=True)


def close(expected, tolerance=1e-9):
    return pytest.approx(expected, abs=tolerance)
