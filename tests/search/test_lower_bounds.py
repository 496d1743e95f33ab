"""The bounds claims what its inequalities give, and not one bit more."""

import pytest

from mdl.coding.code import Code
from mdl.language.grammar import Grammar
from mdl.reading.sources import read_table
from mdl.rules.exact.lower_bounds import BeyondBank, Inequality, LowerBounds
from mdl.rules.task import RuleTask
from mdl.search.layout import Layout
from mdl.search.settings import Settings

EVERYTHING = BeyondBank(())


@pytest.mark.parametrize(
    ("inequality", "floors"),
    [
        pytest.param(Inequality(1, 1, 28, 99, EVERYTHING), [21, 20, 19], id="by its rate"),
        pytest.param(Inequality(2, 1, 47, 99, EVERYTHING), [20, 20, 19], id="by whole errors"),
        pytest.param(Inequality(1, 0, 20, 8, EVERYTHING), [20, 20, 0], id="by its cap"),
        pytest.param(
            Inequality(1, 0, 20, 99, BeyondBank(((9, 4),))), [20, 20, 4], id="by its reach"
        ),
    ],
)
def test_a_proof_ends_at_the_last_length_that_it_covers(inequality, floors):
    table = read_table({"x": range(40)}, ["a"] * 20 + ["b"] * 20)
    code = Code(Grammar.load("classifier"), table.schema)
    task = RuleTask(Layout.of(table), code, Settings())
    constant = task.offer(code.grammar.parse('"a"'))
    step = task.offer(code.grammar.parse('if x > 19 then "b" else "a"'))
    assert constant.bits < 7 < 9 < step.bits
    assert (constant.loss, step.loss) == (20, 0)

    bounds = LowerBounds(task)
    bounds.add(inequality)
    assert [bounds.floor(bits) for bits in (7, 8, 9)] == floors
    assert bounds.proved_bits() == 8
