"""Shortest Boolean formulas, against the counts and minima in the literature."""

from collections import Counter

import numpy as np
import pytest
from boolean_formulas import AND_OR, WITH_XOR, all_formulas, truth_table

import mdl
from mdl.coding.code import Code
from mdl.language.evaluate import evaluate
from mdl.reading.sources import read_table

ROWS = truth_table(3)


def literals(formula):
    return (formula.op in ("is_true", "is_false")) + sum(map(literals, formula.children))


@pytest.mark.parametrize(
    ("grammar", "published"),
    [(WITH_XOR, [8, 30, 114, 80, 24]), (AND_OR, [8, 24, 64, 30, 80, 32, 0, 16, 0, 2])],
    ids=["with xor", "and, or"],
)
def test_the_bank_holds_the_shortest_formula_of_every_function_of_three_inputs(grammar, published):
    table = read_table(ROWS, ROWS[:, 0])
    code = Code(grammar, table.schema)
    kept, sort = all_formulas(grammar, 3)
    operators = {}
    for entry, bits in enumerate(kept.bits):
        formula = kept.program(entry)
        assert code.bits(formula, sort) == bits
        function = tuple(evaluate(formula, table.rows, grammar))
        # The published counts give constants length 0, where the grammar needs `a and not a`.
        operators[function] = literals(formula) - 1 if len(set(function)) > 1 else 0
    assert len(kept) == len(operators) == 256
    assert Counter(operators.values()) == Counter(dict(enumerate(published)))


@pytest.mark.parametrize(
    ("positives", "fewest"),
    [
        pytest.param([0b000, 0b001, 0b010, 0b011], 1, id="I"),
        pytest.param([0b000, 0b001, 0b110, 0b111], 4, id="II"),
        pytest.param([0b000, 0b001, 0b010, 0b101], 4, id="III"),
        pytest.param([0b000, 0b001, 0b010, 0b100], 5, id="IV"),
        pytest.param([0b000, 0b001, 0b010, 0b111], 6, id="V"),
        pytest.param([0b000, 0b011, 0b101, 0b110], 10, id="VI"),
    ],
)
def test_the_shepard_hovland_jenkins_concepts_get_their_fewest_literals(positives, fewest):
    labels = np.isin(np.arange(8), positives)
    model = mdl.shortest(ROWS, labels, grammar=AND_OR, threads=1)
    assert model.predict(ROWS).tolist() == labels.tolist()
    assert (literals(model.tree), model.optimal) == (fewest, True)
