"""Simulated raters for the product's own allocation and test, without a database."""

from collections import Counter, defaultdict
from dataclasses import dataclass, field

import numpy as np
import pandas as pd

from analysis.kinds.scales import rank_scale
from analysis.planning import Variances
from analysis.ratings import Kind
from analysis.results import QuestionResult
from analysis.settings import Settings
from analysis.stopping.rounds import Rounds

TASK_ITEMS, CONTROLS, RATINGS = 8, 2, 3
PASS_RATES = {False: 0.98, True: 0.4}
"""How often a careful and a careless rater meet a task's controls."""


class MemoryStock:
    """Items are pairs of a system and a source."""

    def __init__(self, sources_of, most_ratings=RATINGS):
        self.queues = {
            system: [(system, source) for source in sources] for system, sources in sources_of.items()
        }
        self.most_ratings, self.used = most_ratings, Counter()
        self.tasks, self.wanted, self.on_offer = [], [], []

    def unused(self, system, most):
        return self.queues[system][self.used[system] : self.used[system] + most]

    def add_task(self, items, ratings):
        self.used.update(system for system, _ in items)
        self.on_offer += [len(self.tasks)] * ratings
        self.tasks.append(items)
        self.wanted.append(ratings)

    def _repeatable(self, system):
        tasks = enumerate(zip(self.tasks, self.wanted, strict=True))
        return [(n, -at) for at, (items, n) in tasks if n < self.most_ratings and system in dict(items)]

    def rate_again(self, system):
        if not (candidates := self._repeatable(system)):
            return {}
        task = -min(candidates)[1]
        self.wanted[task] += 1
        self.on_offer.append(task)
        return Counter(system for system, _ in self.tasks[task])

    def has_more(self, system):
        return bool(self.unused(system, 1) or self._repeatable(system))


@dataclass
class Crowd:
    """A pool of raters who take tasks at random. One who is stopped is replaced by a newcomer.

    `effects` are in the unit of `variances`. `stops` and `trusts` take a rater's passes and failures.
    """

    effects: dict[str, float]
    variances: Variances
    raters: int
    random: np.random.Generator
    careless: float = 0
    stops: object = lambda passed, failed: False
    trusts: object = lambda passed, failed: False
    turn: int = 0
    """If set, raters come one after another, and each leaves after so many tasks."""
    rows: list = field(default_factory=list)
    paid: int = 0
    assignments: int = 0

    def __post_init__(self):
        def effect(variance):
            return defaultdict(lambda: self.random.normal(0, variance**0.5))

        self.source, self.item, self.taste = map(effect, list(vars(self.variances).values())[:3])
        self.level, self.spread = effect(0.36), effect(0.04)
        self.is_careless = defaultdict(lambda: self.random.random() < self.careless)
        self.pool, self.record, self.did = (
            list(range(self.raters)),
            defaultdict(lambda: [0, 0]),
            defaultdict(set),
        )

    def rate(self, task, items):
        """Pay raters for a task until one meets its controls."""
        while True:
            able = [rater for rater in self.pool if rater not in self.did[task]]
            rater = able[0 if self.turn else self.random.integers(len(able))] if able else self._recruit()
            self.did[task].add(rater)
            record = self.record[rater]
            self.paid += len(items) + (1 if self.trusts(*record) else CONTROLS)
            self.assignments += 1
            passed = not self.careless or self.random.random() < PASS_RATES[self.is_careless[rater]]
            record[not passed] += 1
            if self.stops(*record) or sum(record) == self.turn:
                self.pool.remove(rater)
                self._recruit()
            if passed:
                self.rows += (
                    (rater, f"{system}:{source}", system, source, self._score(rater, system, source))
                    for system, source in items
                )
                return

    def _recruit(self):
        self.pool.append(max([*self.pool, *self.record]) + 1)
        return self.pool[-1]

    def _score(self, rater, system, source):
        if self.is_careless[rater]:
            return float(self.random.integers(20, 81))
        quality = (
            self.effects[system] + self.source[source] + self.item[system, source] + self.taste[rater, system]
        )
        felt = quality + self.random.normal(0, self.variances.residual**0.5)
        return float(
            min(100, max(0, round(50 + 12 * (self.level[rater] + felt * np.exp(self.spread[rater])))))
        )


def result_of(rows, rounds=None, done=None):
    table = pd.DataFrame(rows, columns=["rater", "item", "system", "source", "score"])
    if rounds:
        rule = {"stop_limit": rounds.limit, "stop_negligible": rounds.negligible}
        table = table.assign(stop_round=table["system"].map(done), **rule)
    return rank_scale(QuestionResult("quality", Kind.NUMBER, False, len(table), 0, 0), table, Settings())


def fixed_study(crowd, sources, ratings=RATINGS):
    items = [(system, source) for source in range(sources) for system in crowd.effects]
    for start in range(0, len(items), TASK_ITEMS):
        for _ in range(ratings):
            crowd.rate(start, items[start : start + TASK_ITEMS])
    return result_of(crowd.rows)


def stopping_study(crowd, stock, limit, negligible, gives_up=False):
    """Each round is rated in full, and then looked at. `crowd` needs only `rate`, `rows` and `random`."""
    rounds = Rounds(
        limit,
        negligible,
        TASK_ITEMS,
        stock.most_ratings,
        crowd.random.random(),
        sorted(stock.queues),
        gives_up,
    )
    while rounds.open:
        rounds.fill(stock)
        while stock.on_offer:
            task = stock.on_offer.pop(0)
            crowd.rate(task, stock.tasks[task])
        valid = rounds.released = Counter(row[2] for row in crowd.rows)
        if (done := rounds.finished_rounds(valid, stock)) is not None:
            result = result_of(crowd.rows, rounds, done)
            rounds.decide(done, [result.comparisons], valid, stock)
    return result
