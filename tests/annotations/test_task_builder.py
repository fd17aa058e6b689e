import math
from collections import Counter
from random import Random

import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st

from annotations.definition.checks import parse_definition
from annotations.design.degrade import degrade
from annotations.design.tasks import design_study
from annotations.domain.layout import shuffled
from tests.support.studies import EVERY_TYPE, NONSENSE, QUALITY, item_rows


def build(rows, size, **definition):
    tables = {"items.csv": rows, "nonsense.csv": [{"text": f"nonsense {number}"} for number in range(5)]}
    data = {"title": "T", "slug": "t", "items": {"file": "items.csv"}, "questions": [QUALITY]} | definition
    data["task"] = {"items": size} | data.get("task", {})
    return design_study(parse_definition(data), lambda name: pd.DataFrame(tables[name]))


def real(task):
    return [item for panel in task.panels for item in panel if not item.control]


@given(st.lists(st.integers(1, 12), min_size=1, max_size=30), st.integers(1, 10), st.integers(0, 99))
def test_every_item_is_in_exactly_one_of_the_fewest_tasks(source_sizes, size, seed):
    rows = [
        row for n, count in enumerate(source_sizes) for row in item_rows(1, "abcdefghijkl"[:count], first=n)
    ]

    tasks = build(rows, size, seed=seed, controls=[NONSENSE | {"per_task": 2}]).tasks

    assert sorted(item.text for task in tasks for item in real(task)) == sorted(row["text"] for row in rows)
    assert len(tasks) == math.ceil(len(rows) / size)
    for task in tasks:
        assert 1 <= len(real(task)) <= size
        assert len({panel[0].text for panel in task.panels if panel[0].control}) == 2


@pytest.mark.parametrize(("systems", "size"), [("abcd", 8), ("abc", 9), ("ab", 10), ("abcde", 5)])
def test_a_source_shares_a_task_where_it_fits(systems, size):
    rows = item_rows(41, systems)
    Random(0).shuffle(rows)

    for task in build(rows, size).tasks:
        assert set(Counter(item.source for item in real(task)).values()) == {len(systems)}


def test_only_as_many_sources_are_split_as_full_tasks_need():
    # 300 items make 38 tasks of 8, and each has room for two whole sources of three.
    tasks = build(item_rows(100, "abc"), 8).tasks

    whole = sum(
        count == 3 for task in tasks for count in Counter(item.source for item in real(task)).values()
    )
    assert whole == 76
    for task in tasks:
        counts = Counter(item.system for item in real(task))
        assert len(counts) == 3 and max(counts.values()) - min(counts.values()) <= 1


def test_systems_are_spread_in_proportion_without_sources():
    rows = [{"text": f"t{n}", "system": "a" if n < 120 else "b" if n < 180 else "c"} for n in range(240)]

    for task in build(rows, 8).tasks:
        assert Counter(item.system for item in real(task)) == {"a": 4, "b": 2, "c": 2}


def test_a_source_larger_than_a_task_gives_each_task_different_systems():
    for task in build(item_rows(10, "abcdefghijkl"), 6).tasks:
        assert len({item.system for item in real(task)}) == 6
        assert len({item.source for item in real(task)}) == 1


def test_the_seed_decides_the_tasks():
    def tasks(seed):
        controls = [NONSENSE, {"name": "damaged", "kind": "degraded"}]
        design = build(item_rows(40), 4, seed=seed, controls=controls)
        return [[item.text for panel in task.panels for item in panel] for task in design.tasks]

    assert tasks(1) == tasks(1) != tasks(2)


def test_controls_are_used_equally_often():
    tasks = build(item_rows(40), 4, controls=[NONSENSE]).tasks

    assert set(Counter(task.panels[-1][0].text for task in tasks).values()) == {4}


def test_pairs_are_of_one_source_and_all_systems_meet():
    tasks = build(item_rows(30, "abcde"), 5, questions=[EVERY_TYPE[6]]).tasks
    pairs = [panel for task in tasks for panel in task.panels]

    assert all(first.source == second.source for first, second in pairs)
    assert set(Counter(item.text for pair in pairs for item in pair).values()) == {2}
    assert len({frozenset(item.system for item in pair) for pair in pairs}) == 10


def test_best_worst_sets_are_full_and_show_every_item():
    sets = [
        panel
        for task in build(item_rows(7, "abcdef"), 3, questions=[EVERY_TYPE[8]]).tasks
        for panel in task.panels
    ]

    assert {len({item.text for item in panel}) for panel in sets} == {4}
    assert len({item.text for panel in sets for item in panel}) == 42


@given(st.text(min_size=1).filter(str.strip), st.text(min_size=1).filter(str.strip), st.integers(0, 99))
def test_a_degraded_copy_always_differs(text, other, seed):
    assert degrade(text.strip(), other, Random(seed)).split() != text.split()


def test_a_degraded_copy_keeps_its_length_and_its_start():
    damaged = degrade("The cat sat on the warm mat today.", "prices rose in every region", Random(1)).split()

    assert (len(damaged), damaged[0], damaged[-1]) == (8, "The", "today.")
    assert sum(word in ["prices", "rose", "in", "every", "region"] for word in damaged) == 4


def test_a_copy_is_not_shown_beside_its_original():
    for seed in range(50):
        order = [place for place, _ in shuffled([[n] for n in range(6)], [(2, 5)], Random(seed))]
        assert abs(order.index(2) - order.index(5)) > 1


def test_a_degraded_copy_keeps_its_lines_and_damages_unspaced_text_by_the_character():
    assert degrade("one two\nthree four\n\nfive six", "a b c", Random(0)).count("\n") == 3
    damaged = degrade("我今天用 电脑写了报告。", "他们明天要去北京开会", Random(0))
    assert len(damaged) == 12 and "北京开会" not in damaged
