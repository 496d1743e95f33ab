"""Users' functions of single cells, whose values may be any hashable ones."""

from dataclasses import dataclass
from itertools import product
from pathlib import Path

import pytest
from brute_force import affordable_bits, plain_frontier

import mdl
from mdl.coding.code import Code
from mdl.errors import GrammarError

EXAMPLES = Path(__file__).parents[2] / "examples"
STUMP = 'start: "if" test "then" leaf "else" leaf -> if_\nleaf: LABEL -> label\n'
LISTS = [[*each] for size in range(5) for each in product(range(3), repeat=size)]


def example(folder, name):
    return mdl.Grammar.load(EXAMPLES / folder / name, EXAMPLES / folder / "primitives.py")


@pytest.mark.parametrize(
    "law", [lambda xs: xs == sorted(xs), lambda xs: xs == xs[::-1], lambda xs: len({*xs}) < len(xs)]
)
def test_predicates_on_lists_are_proved_shortest(law, tmp_path):
    grammar, y = example("sequences", "sequences.lark"), [*map(law, LISTS)]
    assert mdl.shortest({"xs": LISTS}, y, grammar=grammar, output=tmp_path / "m.json").optimal
    model = mdl.load(tmp_path / "m.json", grammar.user_functions)
    new = [[1, 5, 5, 9], [7, 3, 7], [9, 4]]
    assert model.predict({"xs": new}).tolist() == [*map(law, new)]


def test_regular_expressions_agree_with_brute_force():
    words = ["".join(word) for size in range(5) for word in product("01", repeat=size)]
    table = mdl.read_table({"w": words}, [w == "10" * (len(w) // 2) for w in words])
    code = Code(example("tomita", "regex.lark"), table.schema)
    bits = affordable_bits(code, 3000)
    for point in plain_frontier(table, code, bits):
        model = mdl.learn(table, grammar=code.grammar, rate=1e-6, max_bits=point[0])
        assert (model.bits, model.errors, model.optimal) == (*point, True)
    assert model.errors == 0
    assert "w matches (1 0) *" in model.program


def test_records_reach_a_primitive_as_named_tuples():
    law = (
        "some pieces red and some pieces green and some pieces blue "
        "or some pieces green with the x of (pieces lhs)"
    )
    grammar, rows = example("zendo", "zendo.lark"), EXAMPLES / "zendo" / "zendo2.jsonl"
    assert mdl.score(f'if {law} then "yes" else "no"', rows, grammar=grammar).errors == 0


@dataclass(frozen=True)
class Point:
    x: int
    y: int


def on_diagonal(point: Point) -> bool:
    return point.x == point.y


def holds_one(members: frozenset[int]) -> bool:
    return members & {1} == {1}


def is_sum(tree: tuple) -> bool:
    return tree[0] == "+"


def is_vowel(letter: str) -> bool:
    return letter in "aeiou"


@pytest.mark.parametrize(
    ("function", "cells"),
    [
        (on_diagonal, [Point(1, 1), Point(1, 2), None]),
        (holds_one, [frozenset({1, 2}), frozenset(), None]),
        (is_sum, [("+", 1, ("*", 2, (3,))), ("*", 1, 2), None]),
        (is_vowel, ["a", "b", None]),
    ],
)
def test_a_cell_may_be_any_hashable_value(function, cells):
    grammar = mdl.Grammar(STUMP + 'test: "f" COLUMN -> f', {"f": function})
    model = mdl.shortest({"c": cells}, ["y", "n", "n"], grammar=grammar)
    assert model.predict({"c": cells[::-1]}).tolist() == ["n", "n", "y"]


def test_faults_of_a_function_are_named():
    def fails(numbers: tuple[int, ...]) -> bool:
        return numbers[0] > 0

    def bare(numbers: tuple[int, ...]):
        return True

    source = STUMP + 'test: "f" COLUMN -> f'
    with pytest.raises(GrammarError, match=r"'f' of rule 'test' fails on \(\(\),\).*None"):
        mdl.learn({"c": [[], [1]]}, [0, 1], grammar=mdl.Grammar(source, {"f": fails}))
    with pytest.raises(GrammarError, match="annotate its result"):
        mdl.Grammar(source, {"f": bare})
