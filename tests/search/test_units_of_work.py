"""A proof in units on a simulated cluster, against the same proof in one piece."""

import pickle
from collections import Counter
from contextlib import closing
from functools import partial
from unittest.mock import patch

import numpy as np
import pytest
from brute_force import affordable_bits, plain_frontier, sweeping
from hypothesis import assume, given, settings, strategies as st
from simulated_cluster import SimulatedLink
from strategies import grammars, tables

from mdl.coding.code import Code
from mdl.errors import GrammarError
from mdl.language.grammar import Grammar
from mdl.reading.sources import read_table
from mdl.rules.cluster import remote, solver, units
from mdl.rules.exact.arrays import FINISHED, INFINITE
from mdl.rules.exact.engine import Engine
from mdl.rules.exact.memo import BUCKET_BYTES, ENTRY_WORDS
from mdl.rules.exact.prover import Prover
from mdl.rules.exact.threads import SolverThreads
from mdl.rules.task import RuleTask
from mdl.search.budget import Budget
from mdl.search.layout import Layout
from mdl.search.settings import Settings

MEMORY, RATE = 1 << 20, 0.0005


@pytest.fixture(autouse=True, scope="module")
def short_tasks():
    with patch.multiple(solver, SLICE=2000, _SLICE_PER_TASK=0, _LOCAL_WORK=0, _NEWSWORTHY=100):
        yield


def noisy_table(seed, values=5, columns=3):
    random = np.random.default_rng(seed)
    cells = random.integers(values, size=(120, columns))
    return read_table(cells, random.integers(2, size=[values] * columns)[tuple(cells.T)])


def at_rate(prover):
    return prover.at_rate(RATE)


def prove(table, link, proof=at_rate, grammar="trees", memory=MEMORY, **caps):
    """The frontier and the bounds after one proof has run alone, on a link or else locally."""
    code = Code(Grammar.load(grammar) if isinstance(grammar, str) else grammar, table.schema)
    options = Settings("linear", rate=RATE, threads=1, **caps)
    task, budget = RuleTask(Layout.of(table), code, options), Budget(options, 1 << 50)
    kind = partial(solver.SolverCluster, link=link) if link else SolverThreads
    with budget.running():
        prover = Prover(task, budget, partial(kind, budget, memory))
        with closing(proof(prover)) as steps:
            list(steps)
    return task.frontier, prover.bounds


def claims(table, link, **options):
    frontier, bounds = prove(table, link, **options)
    assert bounds.size
    return frontier.best("linear")[:2], [bounds.floor(bits) for bits in range(300)]


@pytest.mark.parametrize("workers", [1, 2, 8])
@pytest.mark.parametrize("on_ladders", [False, True])
@pytest.mark.parametrize("caps", [{"max_depth": 4}, {"max_bits": 55}, {"max_depth": 2}])
def test_any_number_of_workers_prove_what_one_process_does(workers, on_ladders, caps):
    table = noisy_table(workers)
    with sweeping(on_ladders):
        assert claims(table, SimulatedLink(workers), **caps) == claims(table, None, **caps)


@settings(max_examples=20)
@given(tables(), grammars(), st.sampled_from([None, 3]), st.booleans())
def test_a_cluster_finds_the_frontier_of_any_grammar(table, grammar, depth, on_ladders):
    try:
        code = Code(grammar, table.schema)
    except GrammarError:
        assume(False)
    bits = affordable_bits(code, 600)
    with sweeping(on_ladders), patch.object(solver, "SLICE", 1):
        frontier, _ = prove(
            table, SimulatedLink(3), Prover.by_length, grammar, max_bits=bits, max_depth=depth
        )
    assert [point[:2] for point in frontier.points] == plain_frontier(table, code, bits, depth)


def test_a_hundred_workers_all_get_work_from_a_root_with_eight_splits():
    table, link = noisy_table(0, values=2, columns=8), SimulatedLink(100)
    assert claims(table, link, max_depth=5) == claims(table, None, max_depth=5)
    assert len(+link.work_by_worker) == 100
    assert max(link.work_by_unit.values()) < link.work_by_unit.total() / 20


@pytest.mark.parametrize("buckets", [1, 8])
def test_a_memo_that_cannot_hold_the_answers_costs_only_time(buckets):
    table = noisy_table(1)
    small = claims(table, SimulatedLink(8), memory=buckets * BUCKET_BYTES, max_depth=4)
    assert small == claims(table, None, max_depth=4)


def test_branches_that_overflow_the_list_come_later():
    table = noisy_table(2)
    with patch.object(units, "_MOST_BRANCHES", 2):
        assert claims(table, SimulatedLink(4), max_depth=4) == claims(table, None, max_depth=4)


def test_workers_may_leave_join_forget_and_be_late():
    random = np.random.default_rng(0)

    class Unsteady(SimulatedLink):
        def first_done(self, tasks):
            self.addresses = [f"worker {n}" for n in range(5) if random.random() < 0.6]
            self.caches.pop(f"worker {random.integers(5)}", None)
            self.free_at[f"worker {random.integers(5)}"] += 10**6
            return super().first_done(tasks)

    table, link = noisy_table(3), Unsteady(5)
    assert claims(table, link, max_depth=4) == claims(table, None, max_depth=4)
    assert link.tasks > 20


def first_question(table):
    with patch.object(
        SolverThreads, "search", autospec=True, side_effect=SolverThreads.search
    ) as s:
        prove(table, None, max_depth=4)
    local, query, _ = s.call_args_list[0].args
    return local._engine.plan, query


def test_an_answer_is_stored_as_the_solver_would_store_it():
    """Otherwise each proof would still be right, but be done over again by the client."""
    plan, query = first_question(noisy_table(0))
    top, below = (Engine(plan, MEMORY, np.zeros(1, dtype=np.int64)) for _ in range(2))
    top.share(0, 10**8)
    breakdown = units.Breakdown(top)
    with patch.object(top, "ask", wraps=top.ask) as ask:
        while (found := breakdown.survey(query, INFINITE, 0, 0))[1]:
            assert found[0].state != FINISHED
            for key, unit in found[1].items():
                breakdown.record(key, unit, below.ask(unit, below.share(unit.upper, 0), INFINITE))
    assert all(len(call.args[1].deferred) for call in ask.call_args_list)
    whole = below.ask(query, below.share(query.upper, 0), INFINITE)
    assert (found[0].state, found[0].cost) == (FINISHED, whole.cost)


def test_a_workers_tasks_repeat_no_unit_that_is_done_or_running():
    plan, query = first_question(noisy_table(0))
    breakdown = units.Breakdown(Engine(plan, MEMORY, np.zeros(1, dtype=np.int64)))
    share = breakdown.survey(query._replace(depth=9), INFINITE, 0, 0)[1]
    share[0, 0] = query
    news, sent = np.zeros((0, ENTRY_WORDS), dtype=np.uint64), [pickle.dumps(plan)]
    with patch.object(remote, "_caches", {}):
        assignment = remote.Assignment("", MEMORY, share, news, 10**10, 0)
        first = remote.prove(sent, assignment._replace(units={(0, 0): query})).answers
        remote._caches[""].running.update(share.keys() - first.keys())
        second = remote.prove(sent, assignment).answers
    assert first[0, 0].work > 0
    assert {key: answer[:3] for key, answer in second.items()} == {
        (0, 0): (FINISHED, 0, first[0, 0].cost)
    }


def test_a_task_that_outlives_its_search_leaves_no_memo_and_spares_other_searches():
    plan, query = first_question(noisy_table(0))
    news, sent = np.zeros((0, ENTRY_WORDS), dtype=np.uint64), [pickle.dumps(plan)]
    ours, theirs = (remote.Assignment(proof, MEMORY, {(0, 0): query}, news, 1, 0) for proof in "ab")
    with patch.multiple(remote, _caches={}, _forgotten=[]):
        assert all(remote.prove(sent, each).answers for each in (ours, theirs))
        remote.forget(["a"])
        assert not remote.prove(sent, ours).answers
        assert [*remote._caches] == ["b"]


def test_shares_go_by_threads_and_keep_their_order_and_owners():
    owners = {0: "gone", 1: "small", 2: "small", 3: "small", 4: "large"}
    shares = solver.share_out(dict.fromkeys(range(8)), Counter(small=1, large=3), owners)
    assert {address: [*share] for address, share in shares.items()} == {
        "small": [1, 2],
        "large": [0, 3, 4, 5, 6, 7],
    }
