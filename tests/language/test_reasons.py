"""The reasons given for a row settle its answer, and say no more."""

import re
from itertools import product
from random import Random

import pytest

import mdl
from mdl.language.evaluate import route, scorecard_points
from mdl.language.reasons import RuleReasons, ScorecardReasons
from mdl.reading.sources import read_rows

TABLE = mdl.read_table(
    {"a": [0, 9], "b": [0, 9], "c": [0.5, 9], "town": ["x", "z"], "day": ["2020-01-01"] * 2},
    ["n", "y"],
)
CARD = 'Points for "y"; every 2 points double the odds against "n": '


def why(text, **cells):
    grammar = mdl.Grammar.load("points" if text.startswith("Points") else "classifier")
    rows = read_rows([cells], TABLE.schema, cells)
    kind = ScorecardReasons if grammar.parse(text).has_heading else RuleReasons
    return kind.of(grammar.parse(text), rows, TABLE.schema, grammar)[0]


@pytest.mark.parametrize(
    ("condition", "cells", "expected"),
    [
        ("a > 1 and b > 1", (2, 3, 0), "a > 1 (a is 2); b > 1 (b is 3)"),
        ("a > 1 and b > 1", (2, 0, 0), "not b > 1 (b is 0)"),
        ("a > 1 and b > 1", (None, 0, 0), "not b > 1 (b is 0)"),
        ("a > 1 and b > 1", (None, 2, 0), "not a > 1 (a is missing)"),
        ("a > 1 and b > 1 or c > 1", (2, 2, 2.5), "c > 1 (c is 2.5)"),
        ("not a + b > 1", (2, 3, 0), "a + b > 1 (a is 2, b is 3)"),
        ("at least 2 of (a > 1, b > 1, c > 1)", (2, 0, 2), "a > 1 (a is 2); c > 1 (c is 2)"),
    ],
)
def test_only_the_tests_that_decided(condition, cells, expected):
    text = f'if {condition} then "y" else "n"'
    assert why(text, **dict(zip("abc", cells, strict=True))) == expected


def test_words_and_dates_are_shown_as_written():
    text = 'if town == "x" then "y" else if day > 2020-01-01 then "y" else "n"'
    assert why(text, town="z", day="2020-02-29") == (
        'not town == "x" (town is "z"); day > 2020-01-01 (day is 2020-02-29)'
    )


def test_a_score_gives_its_terms_by_size():
    text = CARD + "-4 to start, +1 if a > 1, +3 per 2 of b, +9 if a > 5, -2 per 1 of c"
    assert why(text, a=2, b=5, c=None) == (
        "per 2 of b (b is 5): +6; to start: -4; a > 1 (a is 2): +1; per 1 of c (c is missing): +0"
        "; +3 in all"
    )


def test_a_scores_reasons_add_up_to_its_points():
    grammar = mdl.Grammar.load("points")
    score = grammar.parse(
        CARD + "if a > 1 then +2 to start, -1 per 2 of b else -1 to start, +3 if b > 1 or c > 1"
    )
    records = [dict(zip("abc", cells, strict=True)) for cells in product([None, 0, 5], repeat=3)]
    rows = read_rows(records, TABLE.schema, "abc")
    lines = ScorecardReasons.of(score, rows, TABLE.schema, grammar)
    sums = [sum(map(int, re.findall(r": ([-+]\d+)", line))) for line in lines]
    assert sums == scorecard_points(score, rows, grammar)["y"].tolist()
    assert [line.rpartition("; ")[2] for line in lines] == [f"{n:+} in all" for n in sums]


def test_each_labels_card_has_its_own_sum():
    table = mdl.read_table({"a": [0, 4, 9]}, ["n", "y", "z"])
    grammar = mdl.Grammar.load("points")
    score = grammar.parse(CARD + '-4 to start, +1 per 1 of a Points for "z" +2 to start')
    last = ScorecardReasons.of(score, table.rows, table.schema, grammar)[-1]
    assert last.endswith('; +5 in all for "y"; +2 in all for "z"')


def test_rows_that_agree_on_the_reasons_reach_the_same_branch():
    random, names, grammar = Random(0), "uvwxyz", mdl.Grammar.load("classifier")
    records = [dict(zip(names, cells, strict=True)) for cells in product([0, 1], repeat=6)]
    table = mdl.read_table(records, ["n", "y"] * 32)

    def condition(depth):
        if not depth:
            return f"{random.choice(names)} > 0"
        forms = ["{} and {}", "{} or {}", "{} xor {}", "not {}", "at least 2 of ({}, {}, {})"]
        return f"({random.choice(forms).format(*(condition(depth - 1) for _ in range(3)))})"

    for _ in range(30):
        text = 'if {} then if {} then "y" else "n" else if {} then "y" else "n"'
        rule = grammar.parse(text.format(*map(condition, (2, 1, 2))))
        branches = route(rule, table.rows, grammar)
        lines = RuleReasons.of(rule, table.rows, table.schema, grammar)
        for record, branch, line in zip(records, branches, lines, strict=True):
            named = re.findall(r"\((\w) is", line)
            alike = [all(other[name] == record[name] for name in named) for other in records]
            assert set(branches[alike]) == {branch}
