"""The default test against textbook formulas and a dense REML, and the rank-sum test against SciPy."""

from itertools import permutations

import numpy as np
import pandas as pd
import pytest
from scipy import optimize, stats

from analysis.coding import joint_codes
from analysis.inference import equations, inverses, iterative, reml
from analysis.inference.estimates import holm, rank_ranges
from analysis.inference.mixed_model import mixed_model
from analysis.inference.rank_sum import clusters, rank_sum
from analysis.orders.z_scores import z_scores
from analysis.settings import Test
from tests.analysis.generated import close, crowd, result_of, shuffled

pytestmark = pytest.mark.filterwarnings("error")


def dense_reml(table, names):
    """Maximise the restricted likelihood with the full covariance matrix and a general optimiser."""
    keys = {
        "source": table["source"],
        "item": table["item"],
        "rater_by_system": table["rater"] + table["system"],
    }
    levels = [pd.factorize(keys[name])[0] if name in keys else np.arange(len(table)) for name in names]
    kernels = np.array([np.equal.outer(level, level) for level in levels], dtype=float)
    fixed = pd.concat(
        [pd.get_dummies(table["system"], drop_first=True), pd.get_dummies(table["rater"])], axis=1
    )
    x, y = fixed.to_numpy(dtype=float), table["score"].to_numpy()

    def fit(variances):
        inverse = np.linalg.inv(np.tensordot(variances, kernels, 1))
        covariance = np.linalg.inv(x.T @ inverse @ x)
        effects = covariance @ x.T @ inverse @ y
        residual = y - x @ effects
        logs = np.linalg.slogdet(inverse)[1] + np.linalg.slogdet(covariance)[1]
        return residual @ inverse @ residual - logs, effects[0], np.sqrt(covariance[0, 0])

    bounds = [(1e-6, None)] * len(names)
    best = optimize.minimize(lambda v: fit(v)[0], [0.3] * len(names), bounds=bounds, tol=1e-12).x
    return dict(zip(names, best, strict=True)), *fit(best)[1:]


@pytest.mark.parametrize(
    "design",
    [
        {"raters": 6, "sources": 14, "per_item": (1, 4)},
        {"raters": 16, "sources": 6, "per_item": (4, 8)},
        {"raters": 6, "sources": 14, "per_item": (2, 3), "taste": 0},
        {"raters": 6, "sources": 30, "per_item": 1},
    ],
    ids=["sources absorbed", "raters absorbed", "no tastes", "single ratings"],
)
def test_the_fit_equals_a_dense_reml(design):
    table = crowd(1, values=None, **design)

    found = mixed_model(table, raw_unit="points")

    variances, difference, error = dense_reml(table, list(found.method.variances))
    assert found.method.variances == close(variances, 2e-3)
    assert (found.difference[1, 0], found.error[1, 0]) == close((difference, error), 1e-3)


def test_one_rater_of_paired_items_gets_the_paired_t_test():
    table = crowd(2, raters=1, per_item=1, sources=15, effects=(0.4, 0), values=None)
    wide = table.pivot_table("score", "source", "system")

    found = mixed_model(table)

    assert found.method.variances["source"] > 0
    assert found.p_values()[0, 1] == pytest.approx(stats.ttest_rel(wide["A"], wide["B"]).pvalue, rel=0.01)
    assert found.df[0, 1] == close(14, 0.01)


@pytest.mark.parametrize("sources", ["none", "nested"])
def test_unpaired_items_get_the_two_sample_t_test(sources):
    table = crowd(3, raters=1, per_item=1, sources=15, effects=(0.4, 0), values=None)
    table = table.drop(columns="source") if sources == "none" else table.assign(source=table["item"])

    expected = stats.ttest_ind(*(scores for _, scores in table.groupby("system")["score"])).pvalue

    assert mixed_model(table).p_values()[0, 1] == pytest.approx(expected, rel=0.01)


def test_a_fully_crossed_design_gets_the_quasi_f_test():
    # Clark (1973): the error term is MS(rater × system) + MS(source × system) − MS(residual).
    table = crowd(4, raters=6, per_item=6, effects=(0.5, 0), taste=0.5, values=None)
    cells = table.pivot_table("score", ["rater", "source"], "system")
    gaps = (cells["A"] - cells["B"]).unstack().to_numpy()
    by_rater, by_source = 12 * gaps.mean(axis=1).var(ddof=1), 6 * gaps.mean(axis=0).var(ddof=1)
    residual = ((gaps - gaps.mean(axis=0) - gaps.mean(axis=1)[:, None] + gaps.mean()) ** 2).sum() / 55
    square = by_rater + by_source - residual

    found = mixed_model(table, raw_unit="points")

    assert found.error[0, 1] == pytest.approx(np.sqrt(square / 72), rel=0.02)
    df = square**2 / (by_rater**2 / 5 + by_source**2 / 11 + residual**2 / 55)
    assert found.df[0, 1] == pytest.approx(df, rel=0.1)


def test_in_a_balanced_design_the_score_is_z():
    result = result_of(crowd(5, raters=6, per_item=6))

    assert [s.score for s in result.systems] == close([s.z for s in result.systems], 1e-8)


def test_the_solver_for_large_tables_agrees_with_the_exact_one(monkeypatch):
    table = crowd(6, raters=40, sources=150)
    exact = mixed_model(table)
    monkeypatch.setattr(equations, "EXACT_UNKNOWNS", 0)

    large = mixed_model(table)

    assert (exact.exact, large.exact) == (True, False)
    assert large.score == close(exact.score, 0.002)
    assert large.error == pytest.approx(exact.error, rel=0.05)
    assert large.df == pytest.approx(exact.df, rel=0.15)
    assert mixed_model(shuffled(table)).error == close(large.error)
    assert any("Monte Carlo" in note for note in result_of(table).estimated)

    monkeypatch.setattr(reml, "BLOCK_CELLS", 100)
    monkeypatch.setattr(reml, "SKETCH_ROWS", 200)
    assert mixed_model(table).df == pytest.approx(exact.df, rel=0.3)


@pytest.mark.parametrize("raters", [5, 200], ids=["items absorbed", "raters absorbed"])
@pytest.mark.parametrize("most_dense", [1_500, 0])
def test_conjugate_gradients_solve_the_equations_as_an_inverse_does(monkeypatch, raters, most_dense):
    table = crowd(6, raters=raters, sources=40).assign(stratum=lambda rows: rows.index // 3 % 7)
    groups = {name: [name] for name in ("rater", "source", "item", "stratum")}
    groups["rater_by_system"] = ["rater", "system"]
    effects = {name: joint_codes(table, columns) for name, columns in groups.items()}
    ratios = {"source": 0.2, "item": 0.5, "rater_by_system": 0.1, "stratum": 100}

    def fitted():
        design = equations.Design(joint_codes(table, ["system"]), np.arange(3) > 0, effects, list(effects))
        return equations.Equations(design, ratios).effects(table[["score"]].to_numpy(), 1e-10)

    exact = fitted()
    monkeypatch.setattr(equations, "EXACT_UNKNOWNS", 0)
    monkeypatch.setattr(iterative, "MAX_DENSE", most_dense)

    assert fitted() == close(exact, 1e-6)


@pytest.mark.parametrize(
    ("raters", "sources"), [(45, 50), (60, 40)], ids=["items absorbed", "raters absorbed"]
)
def test_inverting_system_by_system_changes_nothing(monkeypatch, raters, sources):
    table = crowd(6, raters=raters, sources=sources, effects=[0.1 * n for n in range(8)], per_item=4)
    calls = []
    monkeypatch.setattr(
        equations, "blocked_inverse", lambda *given: calls.append(1) or inverses.blocked_inverse(*given)
    )
    blocked = mixed_model(table)
    monkeypatch.setattr(equations, "FEW_UNKNOWNS", 10**6)

    whole = mixed_model(table)

    assert calls
    assert (blocked.score, blocked.error) == (close(whole.score), close(whole.error))


def chain_of_mixes(truth, links):
    """Each rater sees only the two systems of one link, and has a leniency and a spread of their own."""
    random = np.random.default_rng(7)
    rows = []
    for rater in range(30 * len(links)):
        leniency, spread = random.normal(), random.uniform(0.5, 2)
        for turn in range(60):
            system = links[rater % len(links)][turn % 2]
            rows.append((rater, f"{rater}-{turn}", system, leniency + spread * random.normal(truth[system])))
    return pd.DataFrame(rows, columns=["rater", "item", "system", "score"])


def test_scores_correct_for_raters_who_saw_different_mixes():
    truth = {"A": 3.5, "B": 3.0, "C": 0.5, "D": 0.0}

    result = result_of(chain_of_mixes(truth, ["AB", "BC", "CD"]))

    z, score = ({s.system: getattr(s, name) for s in result.systems} for name in ("z", "score"))
    assert z["B"] > z["A"]
    assert list(score) == list("ABCD")
    # Had every rater seen the overall mix, their deviation would be √(1 + variance of the systems).
    unit = np.sqrt(1 + np.var([truth[name] for name in "ABBCCD"]))
    assert [score[name] - score["D"] for name in "ABC"] == close([truth[name] / unit for name in "ABC"], 0.08)


@pytest.mark.parametrize("test", Test)
def test_a_disconnected_design_names_what_cannot_be_compared(test):
    result = result_of(chain_of_mixes({"A": 1, "B": 0, "C": 3, "D": 2.5}, ["AB", "CD"]), test=test)

    assert set(result.components) == {("A", "B"), ("C", "D")}
    assert {(c.a, c.b) for c in result.comparisons if c.p is not None} == {("A", "B"), ("C", "D")}
    assert {(c.a, c.b) for c in result.comparisons if c.difference is not None} == {("A", "B"), ("C", "D")}
    assert "(A, B); (C, D)" in result.notes[0]


@pytest.mark.parametrize(("raters", "fixed"), [(4, True), (5, False)])
def test_below_five_raters_the_conclusion_is_about_these_raters(raters, fixed):
    result = result_of(crowd(8, raters=raters))

    assert result.method.raters_fixed == fixed
    assert ("rater_by_system" not in result.method.variances) == fixed
    assert any("for these raters" in note for note in result.notes) == fixed


def test_raters_with_strong_tastes_do_not_make_equal_systems_differ():
    tables = [crowd(seed, raters=6, sources=30, effects=(0, 0), taste=0.6) for seed in range(100)]

    assert np.mean([mixed_model(table).p_values()[0, 1] <= 0.05 for table in tables]) <= 0.1
    assert np.mean([rank_sum(table).min().min() <= 0.025 for table in tables]) > 0.15


def test_two_noisy_systems_are_not_judged_by_the_variance_of_quiet_ones():
    random = np.random.default_rng(11)
    samples = {name: random.normal(0, spread, 400) for name, spread in zip("ABCD", (3, 3, 1, 1), strict=True)}
    table = (
        pd.DataFrame(samples).melt(var_name="system", value_name="score").assign(rater=0, item=range(1600))
    )

    found = mixed_model(table, raw_unit="points")

    welch = [np.hypot(stats.sem(samples[a]), stats.sem(samples[b])) for a, b in ("AB", "CD")]
    assert [found.error[0, 1], found.error[2, 3]] == pytest.approx(welch, rel=0.05)


def test_a_lucky_perfect_fit_is_not_certainty():
    table = pd.DataFrame({"rater": "x", "item": list("abcd"), "system": list("AABB"), "score": [5, 5, 4, 4]})

    assert not result_of(table).comparisons[0].significant
    assert (
        result_of(pd.concat([table] * 10, ignore_index=True).assign(item=range(40)))
        .comparisons[0]
        .significant
    )


def test_holm_steps_down():
    # By hand: 3 × 0.01, then 2 × 0.03, and 1 × 0.04 may not fall below that.
    p = np.array([[np.nan, 0.04, 0.01], [0.04, np.nan, 0.03], [0.01, 0.03, np.nan]])

    assert holm(p)[np.triu_indices(3, 1)] == close([0.06, 0.03, 0.06])


def test_rank_ranges_and_clusters_follow_the_significant_wins():
    beats = np.array([[0, 0, 1, 1], [0, 0, 0, 1], [0, 0, 0, 1], [0, 0, 0, 0]], dtype=bool)

    assert rank_ranges(beats).tolist() == [[1, 2], [1, 3], [2, 3], [4, 4]]
    assert clusters(beats).tolist() == [1, 1, 1, 2]


def test_rank_sum_equals_scipys_mann_whitney():
    table = crowd(9, raters=3, per_item=1, sources=25)
    z = z_scores(table).groupby([table["system"], table["item"]]).mean()

    found = rank_sum(table)

    for a, b in permutations("ABC", 2):
        expected = stats.mannwhitneyu(z[a], z[b], alternative="greater", method="asymptotic").pvalue
        assert found.loc[a, b] == close(expected)


def test_the_rank_sum_option_orders_by_z_and_gives_clusters():
    result = result_of(crowd(10, sources=40, effects=(1, 0, 0), taste=0), test=Test.RANK_SUM)

    assert [s.cluster for s in result.systems] == [1, 2, 2]
    assert [s.score for s in result.systems] == sorted((s.z for s in result.systems), reverse=True)
    assert all(c.p == c.p_adjusted for c in result.comparisons)
