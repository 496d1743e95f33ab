"""The proofs, with no improver to find the answer for them, against trying every program."""

from concurrent.futures import wait
from contextlib import closing
from fractions import Fraction
from functools import cache
from itertools import product
from math import inf
from unittest.mock import patch

import numpy as np
import pytest
from brute_force import affordable_bits, plain_frontier, sweeping
from hypothesis import assume, given, settings, strategies as st
from strategies import SHIPPED, grammars, tables

from mdl.coding.census import Census
from mdl.coding.code import Code
from mdl.errors import GrammarError
from mdl.families import search
from mdl.language.evaluate import evaluate, mistakes
from mdl.language.grammar import Grammar
from mdl.reading.sources import read_table
from mdl.rules.exact import plan, pruning
from mdl.rules.exact.prover import Prover
from mdl.rules.task import RuleTask
from mdl.rules.workers import Workers
from mdl.search.budget import Budget
from mdl.search.layout import Layout
from mdl.search.objectives import OBJECTIVES
from mdl.search.settings import Settings


def code_for(grammar, table):
    try:
        return Code(grammar, table.schema)
    except GrammarError:
        assume(False)


def prove(table, code, options, proof, weights=None):
    """The task and the bounds after one proof has run alone, to its end."""
    by_label = weights and dict(zip(table.schema.labels, weights, strict=False))
    task = RuleTask(Layout.of(table, by_label), code, options)
    budget = Budget(options, 1 << 50)
    with budget.running():
        prover = Prover(task, budget, Workers(options, budget).solver)
        with closing(proof(prover)) as steps:
            for _ in steps:
                pass
    return task, prover.bounds


@settings(max_examples=120)
@given(tables(), grammars(), st.sampled_from([None, None, 1, 2]), st.booleans())
def test_the_search_by_length_finds_the_frontier(table, grammar, depth, on_ladders):
    code = code_for(grammar, table)
    bits = affordable_bits(code, 600)
    options = Settings(max_bits=bits, max_depth=depth)
    with sweeping(on_ladders):
        task, bounds = prove(table, code, options, Prover.by_length)
    expected = plain_frontier(table, code, bits, depth)
    assert [point[:2] for point in task.frontier.points] == expected
    for length in range(bits + 1):
        fewest = min((errors for b, errors in expected if b <= length), default=inf)
        assert bounds.floor(length) == fewest


@settings(max_examples=60)
@given(tables(), grammars(), st.sampled_from(OBJECTIVES), st.booleans(), st.data())
def test_each_objective_gets_its_optimum(table, grammar, objective, weighted, data):
    code = code_for(grammar, table)
    bits = affordable_bits(code, 600)
    assume(bits >= code.least(code.start))
    rate = data.draw(st.sampled_from([None, 0, 0.004, 0.02]))
    weights = dict(zip(table.schema.labels, (3, 1, 2) if weighted else (1, 1, 1), strict=False))
    options = Settings(objective, rate=rate, max_bits=bits, class_weight=weights, threads=1)
    outcome = search(table, code, options)

    expected = plain_frontier(table, code, bits, weights=weights)
    task = RuleTask(Layout.of(table, weights), code, options)
    assert outcome.stopped == "proved"
    for name in OBJECTIVES:
        least = min(task.objectives.value(name, errors, b) for b, errors in expected)
        pick = outcome.picks.get(name)
        if name == objective:
            assert (pick.value, pick.optimal) == (least, True) if pick else least == inf
        if pick:
            assert pick.lower_bound <= least <= pick.value
    proved = [point[:2] for point in outcome.frontier if point.bits <= outcome.proved_bits]
    assert proved == [point for point in expected if point[0] <= outcome.proved_bits]
    for point in outcome.frontier:
        wrong = mistakes(point.program, table, grammar) * table.labels.map(weights.get, 0, int)
        assert (len(code.encode(point.program)), wrong.sum()) == point[:2]


def as_set(flags):
    return sum(1 << int(row) for row in np.flatnonzero(flags))


def plain_optimum(table, code, rate, max_depth, longest=12, weights=(1, 1, 1, 1)):
    """The least errors + rate x bits over all trees, by recursion on rows with no pruning."""
    labels = table.label_indices()
    price, unit = rate.as_integer_ratio()
    classes = [(as_set(labels == label), weights[label]) for label in set(labels)]
    label_bits = (len(table.schema.labels) - 1).bit_length()

    @cache
    def conditions(sort):
        found = {}
        for bits in range(longest + 1):
            for condition in Census(code).listed(sort, bits):
                passing = evaluate(condition, table.rows, code.grammar)
                found.setdefault(as_set(passing), bits)
        return found

    @cache
    def best(sort, rows, depth):
        scores = []
        for option in code.options[sort]:
            if option.op == "label":
                totals = [(rows & members).bit_count() * weight for members, weight in classes]
                errors = sum(totals) - max(totals)
                scores.append(unit * errors + price * (option.bits + label_bits))
            elif depth:
                test, then, otherwise = option.slots
                scores += [
                    price * (option.bits + bits)
                    + best(then, rows & passing, depth - 1)
                    + best(otherwise, rows & ~passing, depth - 1)
                    for passing, bits in conditions(test).items()
                    if rows & passing and rows & ~passing
                ]
        return min(scores)

    return Fraction(best(code.start, as_set(labels >= 0), max_depth or inf), unit)


PLAIN_LISTS = Grammar(
    """
    ?start: leaf | "if" test "then" leaf "else" start -> if_
    leaf: LABEL -> label
    test: COLUMN ">" THRESHOLD -> above | COLUMN "<=" THRESHOLD -> at_most
    """
)
RULES = [
    pruning.SUPPORT,
    pruning.DUPLICATES,
    pruning.LOOKAHEAD,
    pruning.LADDERS,
    pruning.MEMO,
    pruning.UNAVOIDABLE,
    pruning.SIMILAR,
    pruning.GAIN,
]


@pytest.mark.parametrize("seed", range(36))
def test_deep_programs_are_optimal_under_each_pruning_rule(seed):
    random = np.random.default_rng(seed)
    values, columns = [(2, 5), (3, 3), (6, 2)][seed % 3]
    cells = random.integers(values, size=(random.choice([30, 90, 400]), columns))
    law = random.integers(2 + seed % 2, size=[values] * columns)[tuple(cells.T)]
    table = read_table(cells, np.where(random.random(len(cells)) < 0.1, 0, law))
    code = Code([SHIPPED["trees"], PLAIN_LISTS][seed // 3 % 2], table.schema)
    depth = [None, 2, 3][seed // 6 % 3]
    rate = Fraction(int(random.choice([1, 3, 8])), 4096)
    expected = plain_optimum(table, code, rate * len(cells), depth)

    alone = RULES[seed % len(RULES)]
    for rules, swept, memory, threads in [
        (pruning.ALL_PRUNING, False, 1.0, 1),
        (pruning.ALL_PRUNING, True, 1.0, 2),
        (alone | pruning.MEMO, alone == pruning.LADDERS, 1.0, 1),
        (pruning.ALL_PRUNING & ~alone, False, 3e-4, 2),
    ]:
        options = Settings(
            "linear",
            rate=float(rate),
            max_depth=depth,
            memory=memory,
            threads=threads,
            time_limit=600,
        )
        with patch.object(plan, "ALL_PRUNING", rules), sweeping(swept):
            task, bounds = prove(table, code, options, lambda p: p.at_rate(float(rate)))
        point = task.frontier.best("linear")
        assert point.loss + rate * len(cells) * point.bits == expected
        assert bounds.is_settled("linear")


def numbers_with_gaps(random, rows, values, labels):
    """Whole numbers, some missing, whose labels follow cuts, single values and noise."""
    cells = random.integers(values, size=(rows, 3)).astype(float)
    law = (cells[:, 0] > values / 3) + (cells[:, 1] > cells[:, 2]) + 2 * (cells[:, 1] % 7 == 2)
    law = np.where(random.random(rows) < 0.2, random.integers(labels, size=rows), law % labels)
    cells[random.random(rows) < 0.1, 0] = np.nan
    return read_table(cells, law)


@pytest.mark.parametrize("seed", range(24))
def test_sweeps_and_pairs_are_optimal_under_each_pruning_rule(seed):
    """With more splits than fit in one batch, and with weights too heavy for 32 bits."""
    random = np.random.default_rng(seed)
    depth, values = [(2, 24), (3, 7), (2, 12)][seed % 3]
    table = numbers_with_gaps(random, random.choice([60, 150]), values, 2 + seed % 4 % 3)
    code = Code([SHIPPED["trees"], PLAIN_LISTS][seed % 4 == 3], table.schema)
    weights = [(1, 1, 1, 1), (3, 1, 2, 1), (1 << 24, 3 << 23, 1 << 23, 1)][seed // 8]
    total = sum(weights[label] for label in table.label_indices())
    rate = Fraction([1, 4, 64][seed // 3 % 3], 1 << 15)
    expected = plain_optimum(table, code, rate * total, depth, 16, weights)

    alone = [pruning.LADDERS, pruning.SIMILAR, pruning.GAIN][seed // 2 % 3]
    options = Settings("linear", rate=float(rate), max_depth=depth, threads=1, time_limit=600)
    for rules, swept in [
        (pruning.ALL_PRUNING, False),
        (pruning.ALL_PRUNING, True),
        (pruning.LOOKAHEAD | alone, True),
        (pruning.ALL_PRUNING & ~pruning.LOOKAHEAD, True),
    ]:
        with patch.object(plan, "ALL_PRUNING", rules), sweeping(swept):
            task, bounds = prove(table, code, options, lambda p: p.at_rate(float(rate)), weights)
        point = task.frontier.best("linear")
        assert point.loss + rate * total * point.bits == expected
        assert bounds.is_settled("linear")


@pytest.mark.parametrize("side", [0, 1])
def test_a_list_tells_a_condition_from_its_opposite(side):
    """Both sides of the first column have the same label counts, but only one is worth refining."""
    refined = [(side, 0, 0, 0)] * 30 + [(side, 1, 0, 1), (side, 0, 1, 1)] * 5
    other = [(0, 0, 0)] * 14 + [(0, 0, 1)] * 10 + [(1, 0, 0), (0, 1, 0)] * 8
    rows = np.array(refined + [(1 - side, *row) for row in other])
    table, rate = read_table(rows[:, :3], rows[:, 3]), Fraction(1, 4096)
    code = Code(PLAIN_LISTS, table.schema)
    task, _ = prove(
        table, code, Settings("linear", rate=float(rate)), lambda p: p.at_rate(float(rate))
    )
    point, per_bit = task.frontier.best("linear"), rate * len(rows)
    assert point.loss == 10
    assert point.loss + per_bit * point.bits == plain_optimum(table, code, per_bit, None)


@pytest.mark.parametrize("seed", range(6))
def test_the_frontier_by_length_agrees_with_the_optimum_at_each_rate(seed):
    cells = np.random.default_rng(seed).integers(2, size=(120, 5))
    table = read_table(
        cells, (cells[:, 0] + cells[:, 1] * cells[:, 2] + (cells.sum(1) > seed % 4)) % 2
    )
    code = Code(SHIPPED["trees"], table.schema)
    task, _ = prove(table, code, Settings(), Prover.by_length)
    assert task.frontier.points[-1].loss == 0
    for rate in (Fraction(1, 50), Fraction(1, 7), Fraction(1, 2), Fraction(1)):
        least = min(point.loss + rate * point.bits for point in task.frontier.points)
        assert least == plain_optimum(table, code, rate, None)


@given(st.fractions(0, 30, max_denominator=400), st.integers(1, 40))
def test_the_whole_rate_orders_programs_as_the_true_one_does(rate, longest):
    price, unit = plan.whole_rate(rate, longest)
    assert unit > longest
    for bits, slack in product(range(1, longest + 1), (0, 1)):
        errors = int(rate * bits) + slack
        assert (errors <= rate * bits) == (unit * errors < price * bits)


@pytest.mark.parametrize("seed", range(4))
def test_threads_that_work_between_turns_leave_the_optimum_as_it_is(seed):
    random = np.random.default_rng(seed)
    cells = random.integers(2, size=(400, 7))
    table = read_table(cells, random.integers(2, size=[2] * 7)[tuple(cells.T)])
    code, rate = Code(SHIPPED["trees"], table.schema), Fraction(1, 4096)
    start_aside, started = Budget.start_aside, []

    def finished_aside(self, task):
        started.extend(futures := start_aside(self, task))
        wait(futures[: seed % 2])
        return futures

    options = Settings("linear", rate=float(rate), threads=3, time_limit=600)
    with (
        patch("mdl.rules.exact.prover._FIRST_SLICE", 5000),
        patch("mdl.search.budget.MILLISECOND", 1),
        patch.object(Budget, "start_aside", finished_aside),
    ):
        task, bounds = prove(table, code, options, lambda p: p.at_rate(float(rate)))
    point, per_bit = task.frontier.best("linear"), rate * len(cells)
    assert started
    assert all(future.done() for future in started)
    assert bounds.is_settled("linear")
    assert point.loss + per_bit * point.bits == plain_optimum(table, code, per_bit, None)
