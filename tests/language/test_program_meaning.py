import numpy as np
import pytest
from strategies import SHIPPED

from mdl.language.evaluate import evaluate, mistakes, route
from mdl.reading.sources import read_table

GRAMMAR = SHIPPED["classifier"]
TABLE = read_table(
    {
        "a": [6, -7, 0, None],
        "b": [2, 0, 0, 1],
        "big": [1e308, 1, 1, 1],
        "colour": ["red", "blue", None, "red"],
        "paint": ["red", "red", None, "green"],
        "word": ["007", "a.*", "", "aaa"],
        "born": ["2019-12-31", "2020-01-01", "2020-01-02", None],
        "flag": ["TRUE", "false", None, "true"],
    },
    ["p", "q", "q", "r"],
)


def holds(condition: str, grammar: str = "classifier") -> str:
    program = SHIPPED[grammar].parse(f'if {condition} then "1" else "0"')
    return "".join(evaluate(program, TABLE.rows, SHIPPED[grammar]).tolist())


@pytest.mark.parametrize(
    ("condition", "rows"),
    [
        ("a > 0", "1000"),
        ("a <= 0", "0110"),
        ("a >= 0", "1010"),
        ("a < 0", "0100"),
        ("not a > 0", "0111"),
        ("a == 0", "0010"),
        ("a != 0", "1100"),
        ("a in {0, 6}", "1010"),
        ("a is missing", "0001"),
        ("a == a", "1110"),
        ("a <= b", "0110"),
        ("a >= b", "1010"),
        ("a < b", "0100"),
        ('colour != "red"', "0100"),
        ('not colour == "red"', "0110"),
        ('colour in {"red", "blue"}', "1101"),
        ("colour == paint", "1000"),
        ("colour is missing", "0010"),
        ("born > 2020-01-01", "0010"),
        ("born - born == 0", "1110"),
    ],
)
def test_a_comparison_that_meets_a_missing_cell_is_false(condition: str, rows: str) -> None:
    assert holds(condition) == rows


@pytest.mark.parametrize(
    ("condition", "rows"),
    [
        ("a / b > 0", "1000"),
        ("a / b <= 0", "0000"),
        ("b / (a / b) >= 0", "1000"),
        ("big * big > 0", "0111"),
        ("a mod 3 == 2", "0100"),
        ("abs(a) > 6", "0100"),
        ("a * -0.5 > 3", "0100"),
    ],
)
@pytest.mark.filterwarnings("error")
def test_arithmetic_without_a_finite_result_is_missing(condition: str, rows: str) -> None:
    assert holds(condition) == rows


@pytest.mark.parametrize(
    ("condition", "rows"),
    [
        ("a + b * b == 10", "1000"),
        ("(a + b) * b == 16", "1000"),
        ("a - b - b == 2", "1000"),
        ("a / b / b <= 1.5", "1000"),
        ("b > 0 or a < 0 and a > 0", "1001"),
        ("a < 0 and a > 0 or b > 0", "1001"),
        ("(b > 0 or a < 0) and a > 0", "1000"),
        ("not a > 0 and b > 0", "0001"),
        ("b > 0 xor b > 0 and a > 0", "0001"),
        ("b > 0 or b > 0 xor b > 0", "1001"),
        ('at least 2 of (a > 0, b > 0, colour == "red")', "1001"),
        ('exactly 2 of (a > 0, b > 0, colour == "red")', "0001"),
    ],
)
def test_precedence(condition: str, rows: str) -> None:
    assert holds(condition) == rows


@pytest.mark.parametrize(
    ("condition", "rows"),
    [
        ('word contains ".*"', "0100"),
        ('word contains "A"', "0000"),
        ('word starts with "00"', "1000"),
        ('word ends with "*"', "0100"),
        ('word == ""', "0010"),
        ("length(word) == 0", "0010"),
        ('count(word, "aa") == 1', "0001"),
    ],
)
def test_text_is_literal(condition: str, rows: str) -> None:
    assert holds(condition) == rows


def test_neither_literal_holds_of_a_missing_flag() -> None:
    assert (holds("flag", "boolean"), holds("not flag", "boolean")) == ("1001", "0100")


def test_the_parts_of_a_program() -> None:
    program = GRAMMAR.parse('if b > 0 then if a > b then "p" else "new" else "q"')
    assert (program.depth, program.nesting, program.columns) == (2, 4, ["b", "a", "b"])
    assert [GRAMMAR.format(branch) for branch in program.branches] == ['"p"', '"new"', '"q"']
    assert route(program, TABLE.rows, GRAMMAR).tolist() == [0, 2, 2, 1]
    assert np.flatnonzero(mistakes(program, TABLE, GRAMMAR)).tolist() == [3]
