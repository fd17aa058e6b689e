import subprocess
import sys

import pandas as pd
import pytest

from analysis.conditions import Comparison, parse_condition
from analysis.errors import InputError


def test_and_binds_tighter_than_or():
    condition = parse_condition('Average rating>=2 AND label != "this or that" or type = SYSTEM')
    assert condition.clauses == [
        [Comparison("Average rating", ">=", 2.0), Comparison("label", "!=", "this or that")],
        [Comparison("type", "==", "SYSTEM")],
    ]
    assert condition.names == {"Average rating", "label", "type"}


CASES = [
    ("x > 1", 2, True),
    ("x > 1", 1, False),
    ("x > 9", "10", True),
    ("x == 3", "3.0", True),
    ("x < -0.5", -1, True),
    ("x > 1", "word", False),
    ("x != 1", "word", True),
    ('x == "007"', "7", False),
    ('x == "3"', 3.0, True),
    ("x == order", "order", True),
    ("x == don't know", "don't know", True),
    ("x < b", "a", True),
    ("x != 1", None, False),
    ("x != a", "", False),
    ("x != 1", float("nan"), False),
]


@pytest.mark.parametrize(("text", "value", "expected"), CASES)
def test_one_value_and_a_column_of_them_get_the_same_verdict(text, value, expected):
    condition = parse_condition(text)
    assert condition.holds({"x": value}) is expected
    assert condition.mask(pd.DataFrame({"x": [value, None]})).tolist() == [expected, False]


def test_a_name_without_a_value_satisfies_nothing():
    assert not parse_condition("x != 1").holds({})


def test_a_list_equals_what_it_contains():
    values = {"errors": ["grammar", "spelling"]}
    assert parse_condition("errors == spelling").holds(values)
    assert not parse_condition("errors != spelling").holds(values)
    assert parse_condition("errors != meaning").holds(values)


def test_the_mask_combines_columns():
    frame = pd.DataFrame({"a": [1, 2, 2, 1], "b": pd.Categorical(["x", "x", "y", "z"])})
    assert parse_condition("a > 1 and b == x or b == z").mask(frame).tolist() == [False, True, False, True]


@pytest.mark.parametrize(
    "text", ["", "x", "x >", "x > 1 and", "1 < x < 3", "(x > 1)", 'x == "open', "x => 1", "x > 1 && y > 1"]
)
def test_anything_else_is_refused(text):
    with pytest.raises(InputError, match="cannot read the condition"):
        parse_condition(text)


def test_conditions_do_not_load_pandas():
    code = "import sys, analysis.conditions; sys.exit('pandas' in sys.modules or 'numpy' in sys.modules)"
    assert subprocess.run([sys.executable, "-c", code], check=False).returncode == 0
