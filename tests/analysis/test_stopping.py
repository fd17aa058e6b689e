from collections import Counter

import numpy as np
import pandas as pd
import pytest
from scipy import stats

import analysis
from analysis.errors import InputError
from analysis.planning import TYPICAL, Variances
from analysis.stopping.prospects import chance_beyond, least_promising_z
from analysis.stopping.rounds import Rounds
from analysis.stopping.rule import Rule, crossings
from tests.support.crowds import Crowd, MemoryStock, result_of, stopping_study


@pytest.mark.parametrize(
    "bounds",
    [[2.178] * 2, [2.413] * 5, [2.555] * 10, [2.040 * (5 / look) ** 0.5 for look in range(1, 6)]],
    ids=["Pocock 2", "Pocock 5", "Pocock 10", "O'Brien-Fleming 5"],
)
def test_published_boundaries_are_crossed_five_times_in_a_hundred(bounds):
    looks = np.arange(1.0, len(bounds) + 1)

    assert crossings(looks, np.array(bounds), 0).sum() == pytest.approx(0.05, abs=2e-4)


@pytest.mark.parametrize("limit", [20, 450, 100_000])
@pytest.mark.parametrize("alpha", [0.05, 0.005])
def test_a_random_walk_meets_the_rule_as_often_as_its_level(limit, alpha):
    rule, walks = Rule(limit, 0.1), 100_000
    sizes, rounds = np.array(rule.sizes), np.arange(1, len(rule.sizes) + 1)
    steps = np.random.default_rng(0).normal(size=(walks, len(sizes))) * np.sqrt(np.diff(sizes, prepend=0))
    p = 2 * stats.norm.sf(np.abs(steps.cumsum(axis=1)) / np.sqrt(sizes))

    crossed = (rule.overall_p(p, rounds) <= alpha).any(axis=1)

    assert crossed.mean() == pytest.approx(alpha, abs=3.5 * (alpha / walks) ** 0.5)
    assert np.mean(crossed != (p <= rule.nominal_level(alpha, rounds)).any(axis=1)) < 1e-4


@pytest.mark.parametrize("systems", [2, 3, 10])
def test_the_first_round_has_about_30_ratings_a_system_and_whole_sources(systems):
    names = [f"s{number}" for number in range(systems)]
    stock, rounds = MemoryStock(dict.fromkeys(names, range(5000))), Rounds(15_000, 0.1, 8, 3, 0.5, names)

    rounds.fill(stock)

    ratings = Counter(system for task in stock.on_offer for system, _ in stock.tasks[task])
    assert all(30 <= ratings[name] <= 45 for name in names)
    sources = [source for task in stock.tasks for _, source in task]
    assert sources == sorted(sources) and {len(task) for task in stock.tasks} == {8}
    for _ in range(400 - len(stock.tasks)):
        rounds.release_ahead(stock)
    assert Counter(stock.wanted) == {1: 340, 3: 60}


def study(effects, sources, limit, negligible=0.1, seed=0, variances=TYPICAL):
    crowd = Crowd(effects, variances, 40, np.random.default_rng(seed))
    stock = MemoryStock(dict.fromkeys(effects, range(sources)))
    return stopping_study(crowd, stock, limit, negligible), crowd, stock


def test_ratings_go_to_the_comparison_that_is_still_open():
    result, crowd, _ = study({"poor": -1.5, "good": 0, "best": 0.3}, 2000, 2000)

    ratings = Counter(row[2] for row in crowd.rows)
    assert result.order == "best ≻ good ≻ poor"
    assert 3 * ratings["poor"] < ratings["good"] < 2000


def test_equal_systems_end_as_negligibly_different():
    result, crowd, _ = study({"a": 0, "b": 0}, 5000, 5000, negligible=0.4)

    [pair] = result.comparisons
    assert (pair.significant, pair.negligible, len(crowd.rows) < 1500) == (False, True, True)
    assert -0.5 < pair.interval[0] < 0 < pair.interval[1] < 0.5


def test_items_are_rated_again_only_when_none_is_new_and_never_too_often():
    result, crowd, stock = study({"a": 0, "b": 0}, 40, 120)

    assert not (result.comparisons[0].significant or result.comparisons[0].negligible)
    assert stock.wanted == [3] * 10
    assert len({row[:2] for row in crowd.rows}) == len(crowd.rows) == 240


def test_z_does_not_drift_when_later_raters_see_only_the_best_systems():
    effects = {"poor": -2.0, "good": 0.6, "best": 1.4}
    random, rows = np.random.default_rng(0), []
    for rater in range(120):
        seen = list(effects) if rater < 20 else ["good", "best"]
        for system, source in ((system, rater * 20 + n) for system in seen for n in range(20)):
            rows.append((rater, f"{system}{source}", system, source, effects[system] + random.normal()))
    unit = (1 + np.var(list(effects.values()))) ** 0.5

    anchored = result_of(rows, Rule(2400, 0.1), dict.fromkeys(effects, 5))

    assert [one.z for one in anchored.systems] == pytest.approx([1.4 / unit, 0.6 / unit, -2 / unit], abs=0.06)
    assert result_of(rows).systems[1].z < 0  # Plain z makes the good system look below average.


def exported(rounds):
    crowd = Crowd({"a": 0, "b": 0.45}, Variances(0, 0, 0, 1), 12, np.random.default_rng(3))
    for task in range(15):
        crowd.rate(task, [(system, 4 * task + n) for system in "ab" for n in range(4)])
    table = pd.DataFrame(crowd.rows, columns=["rater", "item", "system", "source", "quality"])
    table = table.assign(assignment=table.index // 8, task=table.index // 8, quality_raw=table["quality"])
    return (
        table.assign(stop_round=rounds, stop_limit=5000, stop_negligible=0.1) if rounds != "fixed" else table
    )


def comparison(table, **settings):
    found = analysis.analyze(analysis.ratings_from_table(table), analysis.Settings(**settings))
    return found.questions["quality"].comparisons[0], " ".join(analysis.conclusion(found))


def test_the_report_of_a_study_that_could_stop_uses_its_rule():
    (fixed, _), (early, conclusion) = comparison(exported("fixed")), comparison(exported(2))

    assert fixed.significant and not early.significant
    assert early.interval[0] < 0 < fixed.interval[0]
    assert "could stop early" in conclusion


def test_ratings_after_the_last_round_wait_for_the_next():
    table = exported([1] * 64 + [None] * 56)

    assert comparison(table)[0].p == comparison(table[:64])[0].p
    assert "56 ratings came after" in comparison(table)[1]
    assert comparison(exported([None] * 120))[0].p is None


def test_other_comparisons_of_such_a_study_carry_a_caution_and_a_mixed_rule_is_refused():
    assert "only the default test" in comparison(exported(2), test=analysis.Test.RANK_SUM)[1]
    with pytest.raises(InputError, match="one positive number"):
        comparison(exported(2).assign(stop_limit=[100, 200] * 60))


def test_a_few_raters_cannot_end_a_study_early_however_clear_their_taste():
    crowd = Crowd({"a": 0, "b": 2}, TYPICAL, 3, np.random.default_rng(0))

    result = stopping_study(crowd, MemoryStock(dict.fromkeys("ab", range(200))), 150, 0.1)

    assert len(crowd.rows) >= 300 and result.comparisons[0].significant and result.method.raters_fixed


def test_a_system_with_a_few_items_does_not_hold_up_the_others():
    crowd = Crowd({"a": -1, "b": 0, "reference": 1.5}, TYPICAL, 20, np.random.default_rng(0))
    stock = MemoryStock({"a": range(600), "b": range(600), "reference": range(8)})

    result = stopping_study(crowd, stock, 600, 0.1)

    assert result.order.endswith("b ≻ a") and len(crowd.rows) < 400
    assert all(pair.p is not None for pair in result.comparisons)


def test_the_chance_of_a_verdict_is_that_of_random_walks_with_any_drift():
    random = np.random.default_rng(0)
    drift = random.uniform(-15, 15, 2_000_000)
    early = drift * 0.4 + random.normal(0, 0.4**0.5, drift.size)
    final = early + drift * 0.6 + random.normal(0, 0.6**0.5, drift.size)
    now = early / 0.4**0.5

    for z in (0.7, least_promising_z(0.4, 2.6)):
        share = np.mean(np.abs(final[np.abs(np.abs(now) - z) < 0.05]) > 2.6)
        assert chance_beyond(z, 0.4, 2.6) == pytest.approx(share, abs=0.01)
    assert share == pytest.approx(0.1, abs=0.01)


def test_walks_that_are_given_up_are_counted_apart():
    information, bounds, floors = np.array([1.0, 2, 4]), np.array([3, 2.5, 2]), np.array([0, 0.8, 0])
    steps = np.diff(information, prepend=0) / 4
    walks = np.random.default_rng(0).normal(2 * steps, steps**0.5, (200_000, 3)).cumsum(axis=1)
    z = walks / np.sqrt(information / 4)
    going = np.cumprod((np.abs(z) < bounds) & (np.abs(z) >= floors), axis=1)
    reached = np.column_stack([np.ones(len(z)), going[:, :-1]])

    expected = [(reached * way).mean(axis=0) for way in (z > bounds, z < -bounds, np.abs(z) < floors)]

    assert crossings(information, bounds, 2, floors) == pytest.approx(np.transpose(expected), abs=0.004)


@pytest.mark.parametrize(("negligible", "is_given_up"), [(0.02, True), (0.3, False)])
def test_equal_systems_are_given_up_only_if_the_limit_cannot_show_them_alike(negligible, is_given_up):
    crowd = Crowd({"a": 0, "b": 0}, TYPICAL, 40, np.random.default_rng(0))
    stock = MemoryStock(dict.fromkeys("ab", range(1000)))

    [pair] = stopping_study(crowd, stock, 1000, negligible, gives_up=True).comparisons

    assert not pair.significant and pair.negligible != is_given_up
    assert len(crowd.rows) < 1500
