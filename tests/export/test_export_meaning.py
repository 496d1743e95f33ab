"""Every export, run for real, answers as the plain evaluator does."""

from datetime import datetime
from decimal import Decimal
from random import Random

import numpy as np
import pytest
from awkward import (
    EXTREMES,
    GRAMMAR,
    LABELS,
    REALS,
    SCHEMA,
    TARGETS,
    Programs,
    Scores,
    expected,
    out_of_range,
    random_records,
    runner,
)

from mdl.language.evaluate import evaluate
from mdl.language.primitives import BUILT_IN
from mdl.language.program import LIST_TESTS
from mdl.reading.sources import read_rows, read_table

PROGRAMS = [Programs(seed).answer() for seed in range(400)]


def test_the_random_programs_use_every_built_in_primitive():
    programs = [*PROGRAMS, *(Scores(seed, LABELS).score() for seed in range(20))]
    assert {node.op for program in programs for node in program.walk()} == {*BUILT_IN} - {
        *LIST_TESTS
    }


@pytest.mark.parametrize("target", TARGETS)
def test_random_programs_on_random_rows(target):
    records = random_records(Random(0), 300, REALS + EXTREMES * (target != "postgres"))
    rows = read_rows(records, SCHEMA, list(records[0]))
    with runner(target, records) as run:
        for seed, program in enumerate(PROGRAMS):
            operands = (node.args[0] for node in program.walk() if node.op == "mod")
            is_vast = any((abs(evaluate(n, rows, GRAMMAR)) >= 2**63).any() for n in operands)
            if not (is_vast and target == "postgres"):
                assert run(program) == evaluate(program, rows, GRAMMAR).tolist(), seed


def check(target, text, cells, answers):
    records = [dict(zip("ab", row, strict=False)) for row in cells]
    schema = read_table(records, ["y"] * len(records)).schema
    program = GRAMMAR.parse(text if text.startswith("if") else f'if {text} then "y" else "n"')
    assert expected(program, records, schema) == list(answers)
    with runner(target, records, schema) as run:
        assert run(program) == list(answers)


@pytest.mark.parametrize("target", TARGETS)
@pytest.mark.parametrize(
    ("condition", "cells", "answers"),
    [
        ("not a > 1", [[0], [2], [None]], "yny"),
        ("a > 1 xor b > 1", [[2, None], [None, None], [2, 2]], "ynn"),
        ("exactly 1 of (a > 1, b > 1)", [[2, None], [None, None], [2, 2]], "ynn"),
        ("a + b > 0.3", [[0.1, 0.2], [0.15, 0.15]], "yn"),
        ("a / b > 3", [[7, 2], [7, 0], [6, 2]], "ynn"),
        ("a * b > 0", [[2**40, 2**40], [-(2**40), 2**40]], "yn"),
        ("a mod 3 == 2", [[-1], [-2], [5], [None]], "ynyn"),
        ("a > 9007199254740992", [[2**53 + 1], [2**53 + 2]], "ny"),
        ('count(a, "00") == 1', [["000"], ["0000"], [None]], "ynn"),
        ('a contains "x%"', [["x%"], ["X%"], ["xy"], ["007"]], "ynnn"),
        ("length(a) <= 0", [["007"], [""], [None]], "nyy"),
        ('a != "x"', [["x"], ["z"], [""], [None]], "nynn"),
        ('a == "true"', [["TRUE"], ["False"], [None]], "ynn"),
        ("a > 2020-01-01", [[datetime(2020, 1, 1, 9)], [datetime(2020, 1, 2)]], "ny"),
        ("a - b == 1", [["2020-03-01", "2020-02-29"], ["2020-03-01", "2020-02-28"]], "yn"),
    ],
)
def test_known_answers(target, condition, cells, answers):
    check(target, condition, cells, answers)


@pytest.mark.parametrize("target", TARGETS)
@pytest.mark.parametrize(
    ("condition", "cells", "answers"),
    [
        ("a * b > 0", [[1e200, 1e200], [1e200, 1e100]], "ny"),
        ("a * b > 0", [[1e-200, 1e-200], [1e-200, 1e-100]], "ny"),
        ("a / (b * b) <= 0", [[0.0, 1e200], [0.0, 1e100]], "ny"),
        ("a * b mod 3 == 1", [[2**40, 2**40], [2, 3]], "yn"),
    ],
)
def test_beyond_its_range_only_postgres_stops(target, condition, cells, answers):
    with out_of_range(target):
        check(target, condition, cells, answers)


@pytest.mark.parametrize("target", TARGETS)
@pytest.mark.parametrize("widen", [float, lambda cell: float(str(cell))], ids=["bits", "text"])
def test_32_bit_floats_split_alike_however_they_are_widened(target, widen):
    tenths = np.arange(10, dtype=np.float32)
    cells = np.float32([*tenths / 10, *tenths * 0.1, 0.00099, 47.60621, 1234567.9, -0.3])
    X = {"a": cells, "b": cells[::-1]}
    schema = read_table(X, ["y"] * len(cells)).schema
    rows = read_rows(X, schema, "ab")
    records = [{"a": widen(a), "b": widen(b)} for a, b in zip(*X.values(), strict=True)]
    tests = [f"a {sign} {cell!s}" for cell in cells for sign in (">", ">=")]
    with runner(target, records, schema) as run:
        for test in [*tests, "a + a + b > 0.9", "a * b >= 0.2"]:
            program = GRAMMAR.parse(f'if {test} then "y" else "n"')
            assert run(program) == evaluate(program, rows, GRAMMAR).tolist(), test


@pytest.mark.parametrize("target", TARGETS)
def test_one_is_true_and_zero_is_false(target):
    schema = read_table({"a": [True, False]}, ["y", "n"]).schema
    with runner(target, [{"a": 1}, {"a": 0}], schema) as run:
        assert run(GRAMMAR.parse('if a == "true" then "y" else "n"')) == ["y", "n"]


@pytest.mark.parametrize("target", TARGETS)
def test_long_thresholds_are_read_exactly(target):
    random = Random(1)
    numbers = [round(random.random() * 1000, random.randint(5, 14)) for _ in range(100)]
    # These lie almost midway between two floats.
    numbers += [0.002877, 0.011227, 8.0000000000000008e-5]
    for number in numbers[-3:]:
        check(target, f"a >= {number} and a <= {number}", [[number], [0.5]], "yn")
    tests = " or ".join(f"a >= {Decimal(repr(n))} and a <= {Decimal(repr(n))}" for n in numbers)
    check(target, tests, [[number] for number in numbers], "y" * len(numbers))


@pytest.mark.parametrize("target", TARGETS)
def test_deep_programs_run(target):
    depth = 150
    nested = "".join(f"if a > {n} then " for n in range(depth)) + '"y"' + ' else "n"' * depth
    check(target, nested, [[depth], [depth - 1], [None]], "ynn")
    check(target, " xor ".join(f"a > {n}" for n in range(depth)), [[1], [2], [None]], "ynn")
    check(target, " + ".join("a" * depth) + f" == {depth}", [[1], [2]], "yn")
    check(target, "a / (" * 8 + "b" + ")" * 8 + " > 1", [[1, 2], [1, 0]], "yn")
