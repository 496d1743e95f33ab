"""Counting by behaviour gives what listing every program gives."""

import runpy
from collections import Counter
from itertools import product
from math import inf
from pathlib import Path

import numpy as np
import pytest
from brute_force import affordable_bits

import mdl
from mdl import srm
from mdl.coding.code import Code
from mdl.language.evaluate import evaluate
from mdl.reading.sources import read_rows
from mdl.search.counting import levels
from mdl.search.counting.behaviours import Behaviours

AND_OR = mdl.Grammar("""
start: "if" formula "then" leaf "else" leaf -> if_
leaf: LABEL -> label
?formula: term | formula "or" term -> or_
?term: literal | term "and" literal -> and_
?literal: "(" formula ")" | COLUMN -> is_true | "not" COLUMN -> is_false
""")
MIXED = {"n": [0, 1, 2.5, 7, 7, None], "c": [*"ababcc"]}
NESTED = {"l": [[1], [1, 2], [], [2, 2], [0], None]}


def cube(inputs):
    rows = np.array([*product((0, 1), repeat=inputs)])
    return {name: rows[:, at] for at, name in enumerate("abcd"[:inputs])}, rows.sum(axis=1) % 2


CASES = [
    (MIXED, [0, 1, 1, 0, 1, 2], "classifier"),
    (MIXED, [0, 1, 1, 0, 1, 0], "lists"),
    (MIXED, [0, 1, 1, 0, 1, 0], "points"),
    (NESTED, [0, 1, 1, 0, 1, 0], "structured"),
    (*cube(2), "boolean"),
    (*cube(3), AND_OR),
]


def listed(X, y, grammar):
    table = mdl.read_table(X, y)
    code = Code(mdl.Grammar.load(grammar), table.schema)
    bits = affordable_bits(code, 3000)
    rows = read_rows(X, code.schema, [*X])
    programs = [*mdl.enumerate_programs(table.schema, bits, grammar)]
    said = [evaluate(p, rows, code.grammar).indices_in(table.schema.labels) for p in programs]
    return code, rows, bits, programs, np.array(said)


@pytest.mark.parametrize(("X", "y", "grammar"), CASES)
def test_counts_and_lists_match_the_enumerator(X, y, grammar):
    code, rows, most, programs, said = listed(X, y, grammar)
    behaviours = Behaviours(code, rows, inf)
    counts, found = levels.Levels(behaviours), {}
    for bits in range(most + 1):
        for key, count in counts.level(code.start, bits).items():
            own = [*counts.listed(code.start, bits, key)]
            assert len({*own}) == count
            found |= dict.fromkeys(own, (bits, *behaviours.answers([key])[0]))
    assert found == {p: (code.bits(p), *row) for p, row in zip(programs, said, strict=True)}


def test_transforms_count_as_pairs_do(monkeypatch):
    table = mdl.read_table(*cube(3))
    code = Code(mdl.Grammar.load("boolean"), table.schema)

    def counted():
        found = levels.Levels(Behaviours(code, table.rows, inf))
        return [found.level(code.start, bits) for bits in range(42)]

    fast = counted()
    monkeypatch.setattr(levels, "_MOST_TRANSFORMED_ROWS", 0)
    assert fast == counted()
    totals = {bits: sum(level.values()) for bits, level in enumerate(fast) if level}
    assert totals == mdl.count_programs(table.schema, 41, "boolean")


@pytest.mark.parametrize(("X", "y", "grammar"), CASES)
def test_the_posterior_matches_the_enumerator_on_old_and_new_rows(X, y, grammar):
    code, _, bits, programs, said = listed(X, y, grammar)
    seen, labels = [0, 1, 3, 3], len({*y})
    table = mdl.read_table(X, y, independent=True).take(np.array(seen))
    mixed = srm.ProgramMixture(table, max_bits=bits, grammar=grammar, noise=0.1)
    each = np.where(said[:, :, None] == np.arange(labels), 0.9, 0.1 / (labels - 1))
    weights = each[:, seen, np.array(y)[seen]].prod(axis=1) * [
        2.0 ** -code.bits(p) for p in programs
    ]
    weights /= weights.sum()
    assert mixed.predict_proba(X) == pytest.approx(np.tensordot(weights, each, 1))
    assert weights[programs.index(mixed.mode.tree)] == pytest.approx(weights.max())
    by_answers = Counter()
    for row, weight in zip(said[:, seen], weights, strict=True):
        by_answers[*row] += weight
    assert [h.probability for h in mixed.top(3)] == pytest.approx(
        sorted(by_answers.values())[::-1][:3]
    )


@pytest.mark.parametrize(("inputs", "grammar"), [(2, AND_OR), (3, AND_OR), (2, "boolean")])
def test_every_length_is_the_limit_and_omitted_bounds_the_gap(inputs, grammar):
    X, y = cube(inputs)
    whole = srm.ProgramMixture(X, y, max_bits=inf, grammar=grammar)
    assert whole.omitted < 1e-4
    gaps = []
    for bits in (20, 120):
        cut = srm.ProgramMixture(X, y, max_bits=bits, grammar=grammar)
        gaps.append(abs(cut.predict_proba(X) - whole.predict_proba(X)).max())
        assert gaps[-1] <= cut.omitted + 1e-9
    assert gaps[1] < gaps[0]
    shortest = [sorted(each.bits for each in mixed.top(256)) for mixed in (whole, cut)]
    assert shortest[0] == shortest[1]


def test_a_better_program_beyond_the_cap_is_announced():
    X, _ = cube(3)
    X = {name: np.tile(cells, 10) for name, cells in X.items()}
    y = X["a"] ^ X["b"]
    assert "24 bits outweighs" in srm.ProgramMixture(X, y, max_bits=23, grammar=AND_OR).notices[0]
    reached = srm.ProgramMixture(X, y, max_bits=24, grammar=AND_OR)
    assert not reached.notices
    assert (reached.predict(X) == y).all()


def test_labels_that_no_row_has():
    mixed = srm.ProgramMixture(
        {"a": [1, 1]}, [7, 7], max_bits=inf, grammar="boolean", labels=[7, 9]
    )
    assert mixed.labels.tolist() == [7, 9]
    assert mixed.predict_proba({"a": [1]})[0, 0] == pytest.approx((0.95**3 + 0.05**3) / 0.905)
    with pytest.raises(mdl.MdlError, match="label '7', which labels lacks"):
        srm.ProgramMixture({"a": [1]}, [7], max_bits=9, labels=[8, 9])


def test_the_number_game():
    game = runpy.run_path(Path(__file__).parents[2] / "examples/number_game/play.py")
    mixed = game["posterior"]([16, 8, 2, 64], max_bits=16)
    likely, unlikely = mixed.predict_proba({"n": [32, 87]})[:, 1]
    assert likely > 0.99
    assert unlikely < 0.01
    assert "n is a power of 2" in str(mixed.top(1)[0].program)
