import numpy as np
import pandas as pd
from scipy import stats

from analysis.metrics import metric_agreement
from tests.analysis.generated import close, crowd, result_of


def with_judge(table):
    noise = pd.Series(np.random.default_rng(1).normal(size=table["item"].nunique()), table["item"].unique())
    return table.assign(judge=table.groupby("item")["score"].transform("mean") + table["item"].map(noise))


def test_correlations_equal_pandas_on_item_and_system_means():
    table = with_judge(crowd(1, effects=(1, 0.5, 0.2, 0, -0.5, -1), sources=20))
    items = table.groupby(["system", "item"])[["score", "judge"]].mean()
    systems = items.groupby("system").mean()

    found = metric_agreement(table, "judge")

    assert (found.item.n, found.system.n) == (120, 6)
    for name in ("pearson", "spearman", "kendall"):
        assert getattr(found.item, name).value == close(items.corr(name).iloc[0, 1])
        assert getattr(found.system, name).value == close(systems.corr(name).iloc[0, 1])
    expected = stats.pearsonr(systems["score"], systems["judge"]).confidence_interval()
    assert found.system.pearson.interval == close(tuple(expected))


def test_the_item_interval_covers_the_truth_when_items_share_sources():
    random, covered = np.random.default_rng(2), []
    source = np.repeat(np.arange(20), 5)
    for _ in range(100):
        shared, human, judge = random.normal(size=(3, 20))[:, source] + random.normal(0, 0.3, (3, 100))
        table = pd.DataFrame({"rater": 0, "item": range(100), "source": source, "score": shared + human})
        low, high = metric_agreement(table.assign(judge=shared + judge), "judge").item.pearson.interval
        covered.append(low <= 0.5 <= high)

    assert np.mean(covered) >= 0.89


def test_a_metric_is_positive_when_it_is_higher_for_better_items():
    table = with_judge(crowd(3))

    plain, turned = (
        result_of(table, metrics=("judge",), lower_is_better=turn).metrics[0] for turn in (False, True)
    )

    assert plain.metric == "judge"
    assert plain.item.pearson.value == close(-turned.item.pearson.value)
    assert plain.item.pearson.value > 0.3


def test_items_without_the_metric_are_skipped():
    table = with_judge(crowd(3))
    table.loc[table["system"] == "A", "judge"] = np.nan

    found = result_of(table, metrics=("judge",)).metrics[0]

    assert (found.item.n, found.system.n, found.system.pearson.value) == (24, 2, None)
