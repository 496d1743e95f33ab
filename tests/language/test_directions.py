"""Directions read from a program's text, against sweeping the column on random rows."""

from collections import Counter
from random import Random

import numpy as np
import pytest
from strategies import SHIPPED, random_expression

from mdl.coding.code import Code
from mdl.data.table import Rows
from mdl.language.directions import direction, disobeyed, points_obey
from mdl.language.evaluate import evaluate
from mdl.language.grammar import Grammar
from mdl.reading.sources import read_table

GRAMMAR = SHIPPED["classifier"]
SWEEP = np.array([-1e100, -1e9, *np.arange(-4, 12, 0.5), 1e9, 1e100])
OTHERS = [np.nan, -1.7e308, 1.7e308, 1e120, 0, 0, 1, 2, 3, 5, -2, 0.5]


def condition(text):
    return GRAMMAR.parse(f'if {text} then "1" else "0"').fork.condition


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("x > 3", 1),
        ("not x > 3 or y == 2", -1),
        ("x > 3 and x <= 5", None),
        ("x == 70", None),
        ("x is missing xor y > 1", 0),
        ("x > 1 xor y > 1", None),
        ("at least 2 of (x > 1, y <= 2, x > y)", 1),
        ("exactly 1 of (x > 1, y <= 2)", None),
        ("y * z - x * 2 > 0", -1),
        ("y < x * -2", -1),
        ("x * y > 0", None),
        ("abs(x) > 1", None),
        ("x * 1e300 > 1", None),
    ],
)
def test_the_direction_of_a_condition(text, expected):
    assert direction(condition(text), "x", GRAMMAR) == expected


def test_a_users_function_has_no_direction_whatever_its_name():
    grammar = Grammar(SHIPPED["trees"].source, {"above": np.less})
    assert [direction(condition("x > 3"), name, grammar) for name in "xy"] == [None, 0]


def test_what_the_text_proves_holds_on_every_sweep():
    cells = {"x": [0, 9, None], "y": [1, None, 4], "z": [0.5, 3, 2]}
    code = Code(GRAMMAR, read_table(cells, [0, 1, 1]).schema)
    others = np.random.default_rng(0).choice(OTHERS, (2, 60)).repeat(len(SWEEP), axis=1)
    rows = Rows({"x": np.tile(SWEEP, 60), "y": others[0], "z": others[1]}, others.shape[1])
    random, seen = Random(0), Counter()
    for _ in range(1500):
        program = random_expression(code, code.start, random)
        for node in (fork.fork.condition for fork in program.walk() if fork.is_if):
            if (way := direction(node, "x", GRAMMAR)) is not None:
                steps = np.diff(evaluate(node, rows, GRAMMAR).reshape(60, -1).astype(int))
                assert {*np.unique(steps)} <= {0, way}, GRAMMAR.format(program)
                seen[way] += steps.any()
        if not disobeyed(program, {"x": -1}, "1", GRAMMAR):
            says = evaluate(program, rows, GRAMMAR).map("1".__eq__, 0, int)
            steps = np.diff(says.reshape(60, -1))
            assert steps.max() <= 0, GRAMMAR.format(program)
            seen["rules"] += steps.any()
    assert min(seen[1], seen[-1], seen["rules"]) > 20


def test_chances_must_be_in_order_too():
    rule = GRAMMAR.parse('if x > 3 then "1" else if y <= 2 then "1" else "0"')
    stated = {"x": 1, "y": -1}
    assert not disobeyed(rule, stated, "1", GRAMMAR)
    assert not disobeyed(rule, stated, "1", GRAMMAR, [0.9, 0.7, 0.1])
    assert disobeyed(rule, stated, "1", GRAMMAR, [0.7, 0.9, 0.1]) == ["x"]
    assert disobeyed(rule, stated, "0", GRAMMAR) == ["x", "y"]


@pytest.mark.parametrize(
    ("body", "against"),
    [
        ("0 to start, +1 per 2 of x, -1 if x <= 3, -2 per 1 of y", []),
        ("0 to start, -1 per doubling of x from 1, +1 if y == 2", ["x", "y"]),
        ("if z > 1 then 0 to start, +1 per 2 of x else +3 to start", []),
        ("if x > 1 then 0 to start else +3 to start", ["x"]),
        ('0 to start; Points for "0": 0 to start, -1 per 2 of x, -1 if y > 2', ["y"]),
    ],
)
def test_the_columns_that_a_score_disobeys(body, against):
    points = Grammar.load("points")
    score = points.parse(f'Points for "1"; every 2 points double the odds against "0": {body}')
    for directions, positive in (({"x": 1, "y": -1}, "1"), ({"x": -1, "y": 1}, "0")):
        kept = {
            k for k, way in directions.items() if points_obey(score, {k: way}, positive, points)
        }
        assert sorted({"x", "y"} - kept) == against
