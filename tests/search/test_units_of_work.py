"""A proof in units on a simulated cluster, against the same proof in one piece."""

import pickle
import threading
import time
from collections import Counter
from contextlib import closing
from functools import partial
from unittest.mock import patch

import numpy as np
import pytest
import simulated_cluster
from brute_force import affordable_bits, plain_frontier, sweeping
from hypothesis import assume, given, settings, strategies as st
from strategies import grammars, tables

from mdl.coding.code import Code
from mdl.errors import GrammarError
from mdl.language.grammar import Grammar
from mdl.reading.sources import read_table
from mdl.rules.cluster import remote, solver, units
from mdl.rules.cluster.part import Assignment, Part
from mdl.rules.exact.arrays import FINISHED, INFINITE, PAUSED
from mdl.rules.exact.engine import Engine
from mdl.rules.exact.memo import BUCKET_BYTES
from mdl.rules.exact.prover import Prover
from mdl.rules.exact.threads import SolverThreads
from mdl.rules.task import RuleTask
from mdl.search.budget import Budget
from mdl.search.layout import Layout
from mdl.search.settings import Settings

MEMORY, RATE = 1 << 20, 0.0005


class SimulatedLink(simulated_cluster.SimulatedLink):
    def __init__(self, workers, round_work=2000):
        super().__init__(workers, second=round_work / solver.ROUND_SECONDS)


@pytest.fixture(autouse=True, scope="module")
def always_remote():
    with patch.multiple(solver, _SECONDS_PER_WORKER=0, _LOCAL_WORK=0, _NEWSWORTHY=100):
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
        assert claims(table, SimulatedLink(workers, 20_000), **caps) == claims(table, None, **caps)


@settings(max_examples=20)
@given(tables(), grammars(), st.sampled_from([None, 3]), st.booleans())
def test_a_cluster_finds_the_frontier_of_any_grammar(table, grammar, depth, on_ladders):
    try:
        code = Code(grammar, table.schema)
    except GrammarError:
        assume(False)
    bits = affordable_bits(code, 600)
    with sweeping(on_ladders):
        frontier, _ = prove(
            table, SimulatedLink(3, 100), Prover.by_length, grammar, max_bits=bits, max_depth=depth
        )
    assert [point[:2] for point in frontier.points] == plain_frontier(table, code, bits, depth)


def test_a_hundred_workers_all_get_work_from_a_root_with_eight_splits():
    table, link = noisy_table(0, values=2, columns=8), SimulatedLink(100)
    assert claims(table, link, max_depth=5) == claims(table, None, max_depth=5)
    assert len(+link.work_by_worker) == 100
    assert max(link.work_by_worker.values()) < link.work_by_worker.total() / 20


@pytest.mark.parametrize("buckets", [1, 8])
def test_a_memo_that_cannot_hold_the_answers_costs_only_time(buckets):
    table = noisy_table(1)
    small = claims(table, SimulatedLink(8, 20_000), memory=buckets * BUCKET_BYTES, max_depth=4)
    assert small == claims(table, None, max_depth=4)


def test_branches_that_overflow_the_list_come_later():
    table = noisy_table(2)
    with patch.object(units, "_MOST_BRANCHES", 2):
        assert claims(table, SimulatedLink(4), max_depth=4) == claims(table, None, max_depth=4)


def test_workers_may_leave_join_forget_and_be_late():
    random = np.random.default_rng(0)

    class Unsteady(SimulatedLink):
        def replies(self, calls, seconds):
            self.addresses = [f"worker {n}" for n in range(5) if random.random() < 0.6]
            self.restart(f"worker {random.integers(5)}")
            self.clocks[f"worker {random.integers(5)}"] += 3000
            replies = super().replies(calls, seconds)
            return {address: reply for address, reply in replies.items() if random.random() < 0.8}

    table, link = noisy_table(3), Unsteady(5)
    assert claims(table, link, max_depth=4) == claims(table, None, max_depth=4)
    assert link.calls > 20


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
    top.make_room(10**8)
    breakdown = units.Breakdown(top)
    with patch.object(top, "ask", wraps=top.ask) as ask:
        while (found := breakdown.survey(query, INFINITE, 0))[1]:
            assert found[0].state != FINISHED
            for key, unit in found[1].items():
                answer = below.ask(unit, below.share(unit.upper), INFINITE)
                breakdown.record(key, unit.upper, answer)
    assert all(len(call.args[1].deferred) for call in ask.call_args_list)
    whole = below.ask(query, below.share(query.upper), INFINITE)
    assert (found[0].state, found[0].cost) == (FINISHED, whole.cost)


def test_a_worker_solves_a_unit_once_and_repeats_its_answer_while_it_is_assigned():
    plan, query = first_question(noisy_table(0))
    part, assignment = Part(), Assignment({(0, 0): query}, newsworthy=0)
    part.load(plan, MEMORY)
    part.exchange(assignment)
    _, paused = part.solve_next(1)
    assert (paused.state, part.exchange(assignment).answers) == (PAUSED, {})
    _, answer = part.solve_next(INFINITE)
    assert part.solve_next(INFINITE) is None
    first, second, third = map(part.exchange, [assignment, Assignment({}), Assignment({})])
    assert first.answers == second.answers == {((0, 0), query.upper): answer}
    assert (first.work, second.work, third.answers) == (answer.work, 0, {})
    assert len(first.news) > len(second.news) == 0


def endless_task(proof):
    """A thread on a proof of hours, once it has reported work and news from inside its unit."""
    random = np.random.default_rng(0)
    table = read_table(random.integers(2, size=(600, 40)), random.integers(2, size=600))
    with (
        patch.object(
            SolverThreads, "search", autospec=True, side_effect=InterruptedError
        ) as search,
        pytest.raises(InterruptedError),
    ):
        prove(table, None)
    local, query, _ = search.call_args.args
    assignment = Assignment({(0, 0): query}, newsworthy=0)
    remote.exchange([], (proof, ""), assignment)
    sent = [pickle.dumps(local._engine.plan)]
    task = threading.Thread(target=remote.prove, args=(sent, (proof, ""), MEMORY), daemon=True)
    task.start()
    while task.is_alive() and not len(
        (report := remote.exchange([], (proof, ""), assignment)).news
    ):
        time.sleep(0.01)
    assert (report.answers, report.work > 0) == ({}, True)
    return task


@pytest.mark.parametrize("ending", ["release", "forget", "silence"])
def test_a_long_task_ends_with_its_search_and_spares_other_searches(ending):
    with patch.multiple(remote, _parts={}, _leases={}, _forgotten=[]):
        ours, theirs = endless_task("ours"), endless_task("theirs")
        if ending == "forget":
            remote.forget(["ours"])
            remote.exchange([], ("ours", ""), Assignment({}))
            assert [*remote._parts] == [("theirs", "")]
        elif ending == "release":
            remote.exchange([], ("ours", ""), Assignment({}))
        else:
            with patch.object(remote, "LEASE_SECONDS", 0.01):
                remote.exchange([], ("ours", ""), remote._parts["ours", ""]._assignment)
        ours.join(30)
        assert (ours.is_alive(), theirs.is_alive()) == (False, True)
        remote.forget(["ours", "theirs"])


def test_busy_parts_are_kept_however_many_searches_and_workers_share_a_process():
    busy = Assignment({(0, 0): first_question(noisy_table(0))[1]})
    names = [(proof, address) for proof in "abcde" for address in "xy"]
    with patch.multiple(remote, _parts={}, _leases={}, _forgotten=[]):
        for name in names:
            remote.exchange([], name, busy)
        assert [*remote._parts] == names
        for name in names:
            remote.exchange([], name, Assignment({}))
        assert len(remote._parts) < 5
        remote.forget("abcde")


def test_a_worker_that_never_gets_to_run_its_task_gives_up_its_units():
    class Occupied(SimulatedLink):
        def start(self, function, sent, call, address, pinned):
            assert self.calls < 20_000
            if address != "worker 0":
                return super().start(function, sent, call, address, pinned)
            return None

    table = noisy_table(1)
    with patch.object(solver, "_SILENT_SECONDS", 0.2):
        assert claims(table, Occupied(2), max_depth=3) == claims(table, None, max_depth=3)


def test_no_exchange_carries_more_news_than_a_round_has_room_for():
    table, free, tight = noisy_table(1), SimulatedLink(3, 200_000), SimulatedLink(3, 200_000)
    expected = claims(table, free, max_depth=4)
    with patch.object(solver, "_SECONDS_PER_ENTRY", solver.ROUND_SECONDS / 3 / 4.5):
        assert claims(table, tight, max_depth=4) == expected
    assert tight.largest_news == 5 < free.largest_news


def test_a_round_ends_well_within_the_lease_however_old_the_proof_is():
    link = SimulatedLink(2)
    with (
        patch.object(solver, "_ROUND_GROWTH", 10),
        patch.object(link, "replies", wraps=link.replies) as replies,
    ):
        prove(noisy_table(1), link, max_depth=4)
    assert max(call.args[1] for call in replies.call_args_list) == remote.LEASE_SECONDS / 10


@pytest.mark.parametrize("share", [0, 1e-7, 0.04])
def test_a_proof_is_the_same_whichever_cuts_have_their_rows_stored(share):
    table = noisy_table(4, values=9, columns=2)
    with sweeping(True), patch("mdl.rules.exact.plan.CUT_SETS_SHARE", share):
        swept = claims(table, None, max_bits=50)
    assert swept == claims(table, None, max_bits=50)


def test_shares_go_by_threads_and_keep_their_order_and_owners():
    owners = {0: "gone", 1: "small", 2: "small", 3: "small", 4: "large"}
    shares = solver.share_out(dict.fromkeys(range(8)), Counter(small=1, large=3), owners)
    assert {address: [*share] for address, share in shares.items()} == {
        "small": [1, 2],
        "large": [0, 3, 4, 5, 6, 7],
    }
