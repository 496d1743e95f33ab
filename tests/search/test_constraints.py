"""A cap on tests and stated directions: against trying every program, and against sweeps."""

from contextlib import closing
from itertools import product
from math import inf

import numpy as np
import pytest
from brute_force import affordable_bits, plain_frontier
from hypothesis import assume, given, settings, strategies as st
from strategies import SHIPPED, grammars, tables

from mdl.coding.code import Code
from mdl.data.table import Rows
from mdl.errors import GrammarError, MdlError
from mdl.families import search
from mdl.language.directions import disobeyed
from mdl.language.evaluate import evaluate, route
from mdl.model.audit import Auditor
from mdl.reading.sources import read_table
from mdl.rules.exact.prover import Prover
from mdl.rules.improve.anneal import Chain, Schedule, run_chain
from mdl.rules.task import RuleTask
from mdl.rules.workers import Workers
from mdl.search.atoms.source import AtomSource
from mdl.search.budget import Budget
from mdl.search.layout import Layout
from mdl.search.outcome import Claim, Outcome
from mdl.search.settings import Settings
from mdl.search.weights import rounded


def is_allowed(program, table, grammar, options):
    if len(program.columns) > (inf if options.max_tests is None else options.max_tests):
        return False
    branch, size = route(program, table.rows, grammar), len(program.branches)
    counts = np.bincount(branch, minlength=size)
    for weights in (options.class_weight or {}, {}):
        weight = table.labels.map(lambda label, known=weights: known.get(label, 1), 0, int)
        positive = np.bincount(branch, weight * table.labels.map("p".__eq__, 0, int), size)
        shares = positive / np.maximum(np.bincount(branch, weight, size), 1)
        chances = (shares * counts + 1) / (counts + len(table.schema.labels))
        if disobeyed(program, options.directions, "p", grammar, chances):
            return False
    return True


@settings(max_examples=70)
@given(tables(), grammars(), st.randoms(use_true_random=True))
def test_proofs_speak_of_the_programs_that_obey(table, grammar, random):
    try:
        code = Code(grammar, table.schema)
    except GrammarError:
        assume(False)
    bits = affordable_bits(code, 400)
    options = Settings(
        max_bits=bits,
        max_depth=random.choice([None, None, 1]),
        max_tests=random.choice([None, None, 0, 1, 1, 2]),
        directions={name: random.choice([1, -1]) for name in "xy" if random.random() < 0.6},
        positive="p",
        class_weight=random.choice([None, {"p": 3, "q": 1, "r": 2}]),
    )
    expected = plain_frontier(
        table,
        code,
        bits,
        options.max_depth,
        options.class_weight,
        lambda program: is_allowed(program, table, grammar, options),
    )
    task = RuleTask(Layout.of(table, options.class_weight), code, options)
    budget = Budget(options, 1 << 50)
    with budget.running(), closing(Prover(task, budget, Workers(options, budget).solver)) as prover:
        fewest = [min((e for b, e in expected if b <= n), default=inf) for n in range(bits + 1)]
        list(prover.at_rate(0.004))
        assert all(prover.bounds.floor(n) <= errors for n, errors in enumerate(fewest))
        list(prover.by_length())
    assert [point[:2] for point in task.frontier.points] == expected
    assert [prover.bounds.floor(n) for n in range(bits + 1)] == fewest


def noisy_table(seed):
    """The chance rises with x0, falls with x1, and peaks in the middle of x2."""
    random = np.random.default_rng(seed)
    cells = random.integers(10, size=(1500, 4)).astype(float)
    score = cells[:, 0] - cells[:, 1] * (cells[:, 3] > 3) - 2 * abs(cells[:, 2] - 5) + 3
    cells[random.random(cells.shape) < 0.03] = np.nan
    return read_table(cells, np.where(score + random.logistic(size=1500) > 0, "p", "q"))


STATED = {"x0": 1, "x1": -1, "x2": 1}


@pytest.mark.parametrize(
    ("name", "max_tests", "weights"),
    [
        ("classifier", None, None),
        ("classifier", 3, {"p": 3, "q": 1}),
        ("lists", 6, None),
        ("trees", None, {"p": 1, "q": 2}),
    ],
)
def test_answers_and_chances_follow_the_directions_on_every_sweep(name, max_tests, weights):
    table, grammar = noisy_table(0), SHIPPED[name]
    code = Code(grammar, table.schema)
    plain = {"class_weight": weights, "effort": 0.1, "threads": 1}
    options = Settings(max_tests=max_tests, directions=STATED, positive="p", **plain)
    frontier = search(table, code, options).frontier
    assert len(frontier[-1].program.columns) >= (max_tests or 5) - 1
    others = np.random.default_rng(1).choice([np.nan, *range(-1, 11)], (200, 4)).repeat(25, axis=0)
    auditor = Auditor(table, weights, rounded(table, weights), code, Settings(**plain), "")
    for point, (column, way) in product(frontier[::-3], STATED.items()):
        assert len(point.program.columns) <= (max_tests or inf)
        cells = others.copy()
        cells[:, int(column[1])] = np.tile(np.linspace(-1, 11, 25), 200)
        picks = {"two-part": Claim(point, 0, False, 0)}
        model = auditor.model(Outcome((point,), picks, 0, "effort", 0, 1))
        rows = Rows({f"x{at}": values for at, values in enumerate(cells.T)}, len(cells))
        says = evaluate(point.program, rows, grammar).map("p".__eq__, 0, int)
        for series in (says, *(model.predict_proba(cells, each)[:, 0] for each in (True, False))):
            assert (way * np.diff(series.reshape(200, 25)) >= 0).all()


@pytest.mark.parametrize("seed", range(4))
def test_a_chain_never_leaves_the_programs_that_obey(seed):
    table, weights = noisy_table(seed), {"p": 1 + seed, "q": 2}
    options = Settings(max_tests=5 + seed, directions=STATED, positive="p", class_weight=weights)
    task = RuleTask(Layout.of(table, weights), Code(SHIPPED["classifier"], table.schema), options)
    source = AtomSource(task, task.code.start)
    list(source.widen(10**8, 1))
    chain = Chain(source.pool.tree(task.constants[0]), Schedule(3.0, 3.0, 4.0, 2.0, 10**7, 9), seed)
    fewest, halt = np.full(400, task.layout.total + 1), np.zeros(1, dtype=np.int64)
    found = run_chain(source.arrays(), chain, fewest, halt).found
    programs = [source.pool.program(tree) for _, _, tree in found]
    assert len(programs[-1].columns) == options.max_tests
    assert all(is_allowed(program, table, task.code.grammar, options) for program in programs)


@pytest.mark.parametrize(
    ("start", "fault"),
    [
        ('if x0 == 7 then "p" else "q"', "direction stated for x0$"),
        ('if x0 > 4 and x1 > 4 then "p" else "q"', "direction stated for x1$"),
        ('if x1 <= 4 then "q" else "q"', None),
        ('if x3 > 1 and x3 > 2 and x3 > 3 then "p" else "q"', "more tests than the 2 allowed: 3"),
        ('if x2 > 8 then "q" else "q"', "direction stated for x2$"),
    ],
)
def test_a_start_that_disobeys_is_refused_by_name(start, fault):
    table, grammar = noisy_table(0), SHIPPED["classifier"]
    options = Settings(
        max_tests=2, directions=STATED, positive="p", start=grammar.parse(start), effort=0.01
    )
    if fault is None:
        assert search(table, Code(grammar, table.schema), options).picks
        return
    with pytest.raises(MdlError, match=fault):
        search(table, Code(grammar, table.schema), options)
