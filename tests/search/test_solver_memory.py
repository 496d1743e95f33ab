"""An answer must not depend on what the memo learned before, or on what the workspace held."""

from dataclasses import replace
from fractions import Fraction
from unittest.mock import patch

import numpy as np
import pytest
from brute_force import sweeping
from strategies import SHIPPED

from mdl.coding.code import Code
from mdl.kernels.jit import NEVER
from mdl.reading.sources import read_table
from mdl.rules.exact import engine, plan
from mdl.rules.exact.arrays import FINISHED, INFINITE
from mdl.rules.task import RuleTask
from mdl.search.bank.bank import Bank
from mdl.search.layout import Layout
from mdl.search.settings import Settings


def solver_for(table, swept):
    """The least cost below some upper at some depth. The calls share one memo and workspace."""
    code = Code(SHIPPED["trees"], table.schema)
    task, skeleton = RuleTask(Layout.of(table), code, Settings()), plan.Skeleton(code)
    bank = Bank(task, 1 << 22)
    with sweeping(swept), patch.object(plan, "worth_sweeping", lambda n, *_: [swept] * len(n)):
        list(bank.build(*skeleton.condition_sorts, 50))
        planned = plan.make_plan(task, skeleton, bank, *plan.whole_rate(Fraction(1, 8), 200))
    solver = engine.Engine(planned.plan, 1 << 20, np.zeros(1, dtype=np.int64))

    def least(depth, upper=1 << 40):
        query = engine.Query(task.layout.real, 0, NEVER, depth, upper)
        solver.make_room(10**7)
        answer = solver.ask(query, solver.share(upper), INFINITE)
        assert answer.state == FINISHED
        return answer.cost

    return least


@pytest.mark.parametrize("seed", range(3))
def test_a_search_that_cannot_afford_a_condition_leaves_true_bounds(seed):
    random = np.random.default_rng(seed)
    cells = random.integers(2, size=(40, 4))
    cells[:, 0] = random.integers(10**6, size=40)
    cells[:20] = [[637123, 0, 0, 0], [637124, 0, 0, 0]] * 10
    table = read_table(cells, cells[:, 0] > 637123)
    expected, least = solver_for(table, False)(2), solver_for(table, False)
    for upper in range(1, expected, expected // 40):
        assert least(3, upper) == upper
    assert least(2, expected + 1) == expected


@pytest.mark.parametrize("swept", [False, True])
@pytest.mark.parametrize("depth", [2, 3])
def test_a_label_with_no_rows_counts_for_nothing(depth, swept):
    random = np.random.default_rng(0)
    cells = random.integers(24, size=(150, 3))
    flags = (cells[:, 0] > 8) ^ (cells[:, 1] > 13) ^ (random.random(150) < 0.1)
    labels = np.where(flags, "a", "c")
    schema = replace(read_table(cells, labels).schema, labels=("a", "b", "c"))
    table, costs = read_table(cells, labels, schema=schema), set()
    for litter in (0, 99, -99):
        with patch.object(engine, "aligned", lambda *shape, n=litter: np.full(shape, n, np.int32)):
            costs.add(solver_for(table, swept)(depth))
    assert len(costs) == 1
