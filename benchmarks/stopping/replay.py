"""The real WebNLG+ 2020 ratings, revealed only as the allocation asks for them."""

import itertools
import math
from collections import defaultdict

import numpy as np
import pandas as pd

from benchmarks.stopping.worlds import RATINGS
from tests.support.crowds import MemoryStock, result_of, stopping_study

LEAST_SHARE, NEGLIGIBLE, ORDERS = 0.9, 0.1, 3
CRITERIA = ("Fluency", "Correctness")


class Replay:
    """Each rating of a task reveals, for each of its items, one more of that item's real ratings."""

    def __init__(self, rows, seed):
        self.random, self.rows, self.hidden = np.random.default_rng(seed), [], defaultdict(list)
        for at in self.random.permutation(len(rows)):
            self.hidden[rows[at][2:4]].append(rows[at])

    def rate(self, task, items):
        self.rows += (self.hidden[item].pop() for item in items if self.hidden[item])


def rows_of(criterion):
    table = pd.read_csv(RATINGS / "webnlg2020.csv")
    table["item"] = table["system"] + ":" + table["source"].astype(str)
    return list(table[["rater", "item", "system", "source", criterion]].itertuples(index=False, name=None))


def significant(result):
    return {(pair.a, pair.b) for pair in result.comparisons if pair.significant}


def one_replay(criterion, gives_up, seed):
    rows = rows_of(criterion)
    crowd = Replay(rows, seed)
    sources = crowd.random.permutation(sorted({row[3] for row in rows})).tolist()
    stock = MemoryStock(
        {
            name: [each for each in sources if (name, each) in crowd.hidden]
            for name in sorted({row[2] for row in rows})
        }
    )
    limit = int(pd.Series([row[2] for row in rows]).value_counts().min())
    whole = significant(result_of(rows))
    found = significant(stopping_study(crowd, stock, limit, NEGLIGIBLE, gives_up))
    return len(whole), len(whole & found), sum((b, a) in found for a, b in whole), len(crowd.rows), len(rows)


def replay(pool, effort):
    print(
        "| Criterion | Gives up | Order | Significant in all | Decided alike | The other way | Ratings used |"
    )
    cases = list(itertools.product(CRITERIA, (False, True), range(math.ceil(ORDERS * effort))))
    met = True
    for (criterion, gives_up, seed), (whole, alike, opposite, used, all_rows) in zip(
        cases, pool.map(one_replay, *zip(*cases, strict=True)), strict=True
    ):
        print(
            f"| {criterion} | {gives_up} | {seed} | {whole} | {alike} ({alike / whole:.0%}) | {opposite} | "
            f"{used:,} of {all_rows:,} |",
            flush=True,
        )
        met &= alike >= LEAST_SHARE * whole and not opposite
    return met
