import json

import numpy as np
import pandas as pd
import pytest

from analysis import ratings_from_table
from analysis.errors import InputError
from analysis.planning import Variances, Wish, pilot_variances, plan
from analysis.planning.tables import plan_sentences, plan_tables
from evalsite.cli import main
from tests.support.crowds import Crowd, fixed_study

NOISE_ALONE = Variances(0, 0, 0, 1)


@pytest.mark.parametrize(("difference", "per_group"), [(0.2, 393), (0.5, 64)])
def test_without_other_effects_the_size_is_that_of_cohens_t_test(difference, per_group):
    needed = plan(Wish(difference=difference, ratings=1, raters=4), NOISE_ALONE).needed

    assert needed.sources == pytest.approx(per_group, abs=3)


def test_the_planned_size_has_its_power_in_simulation():
    wish, variances = Wish(difference=0.5, raters=12), Variances(0.08, 0.14, 0.04, 0.68)
    needed = plan(wish, variances).needed

    crowds = (Crowd({"a": 0, "b": 0.5}, variances, 12, np.random.default_rng(seed)) for seed in range(150))
    found = [fixed_study(crowd, needed.sources).comparisons[0].significant for crowd in crowds]

    assert np.mean(found) == pytest.approx(needed.power, abs=0.08)


def test_cost_and_budget_follow_from_the_tasks():
    made = plan(Wish(systems=4, reward=0.5, fee=0.2, budget=90))

    assert made.needed.assignments == 3 * -(-made.needed.sources // 2)
    assert made.needed.cost == pytest.approx(made.needed.assignments * 0.6)
    assert (made.affordable.sources, made.affordable.cost, made.affordable.paid_ratings) == (100, 90, 1500)
    assert plan(
        Wish(systems=4, difference=made.affordable.finds, raters=made.needed.raters)
    ).needed.sources in (100, 101)
    assert [size.power for size in made.curve] == sorted(size.power for size in made.curve)


def test_it_says_what_the_sources_at_hand_find_and_names_no_cost_for_unpaid_work():
    made = plan(Wish(sources=64, ratings=1, raters=4, reward=0), NOISE_ALONE)

    assert made.at_hand.finds == pytest.approx(0.5, abs=0.01)  # Cohen's 64 for each group.
    assert plan_sentences(made)[0].startswith("With 64 sources")
    assert "0.00" not in " ".join(plan_sentences(plan(Wish(sources=1, reward=0))))
    assert not any("Cost" in table.titles for table in plan_tables(made))


def test_it_says_when_raters_are_what_is_missing():
    assert plan(Wish(raters=6)).needed is None
    assert "No number of items is enough" in plan(Wish(raters=6)).advice[0]
    assert plan(Wish(raters=24)).advice[0].startswith("More raters")
    assert plan(Wish(raters=200)).advice[0].startswith("More items")


def pilot_table(ratings):
    crowd = Crowd(
        {"a": 0, "b": 0, "c": 0, "d": 0}, Variances(0.2, 0.2, 0.1, 0.5), 30, np.random.default_rng(0)
    )
    fixed_study(crowd, 1000, ratings)
    return pd.DataFrame(crowd.rows, columns=["rater", "item", "system", "source", "quality"])


def test_a_pilot_gives_its_variances_and_says_what_it_cannot_show():
    thrice, once = (pilot_variances(ratings_from_table(pilot_table(n))) for n in (3, 1))

    assert list(vars(thrice.variances).values()) == pytest.approx([0.2, 0.2, 0.1, 0.5], abs=0.04)
    assert (thrice.systems, thrice.paired, thrice.notes) == (4, True, ())
    assert "No item of the pilot has two raters" in once.notes[0]


@pytest.mark.parametrize(
    "wish", [{"systems": 1}, {"power": 80}, {"raters": 2}, {"budget": 0.1}, {"difference": float("nan")}]
)
def test_an_impossible_wish_is_refused(wish):
    with pytest.raises(InputError):
        plan(Wish(**wish))


def test_the_command_plans_from_a_pilot_and_draws_the_curve(tmp_path, capsys):
    pilot_table(3).to_csv(tmp_path / "pilot.csv", index=False)
    options = ["--difference", "0.3", "--taste-variance", "0", "--out", str(tmp_path / "curve.svg")]

    assert main(["plan", str(tmp_path / "pilot.csv"), *options, "--json"]) == 0
    result = json.loads(capsys.readouterr().out)
    assert main(["plan", "--budget", "20"]) == 0

    assert (result["wish"]["systems"], result["variances"]["taste"]) == (4, 0)
    assert 0.8 <= result["needed"]["power"] < 0.81
    assert (tmp_path / "curve.svg").read_text().count("<circle") == len(result["curve"])
    assert "A budget of 20.00 buys 104 sources" in capsys.readouterr().out
