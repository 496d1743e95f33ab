from threading import Event
from time import sleep
from types import SimpleNamespace
from unittest.mock import patch

import numpy as np
import pytest

from mdl.rules.exact import memo
from mdl.rules.exact.engine import Engine
from mdl.rules.exact.threads import SolverThreads
from mdl.search.budget import Budget
from mdl.search.settings import Settings


def test_work_aside_always_leaves_one_thread_free():
    budget, release = Budget(Settings(threads=3, time_limit=600), 0), Event()
    with budget.running():
        try:
            first = budget.start_aside(release.wait)
            assert (len(first), budget.start_aside(release.wait)) == (2, [])
            assert budget.run([lambda: "free"]) == ["free"]
        finally:
            release.set()
        assert all(future.result() for future in first)
        assert len(budget.start_aside(release.wait)) == 2


@pytest.mark.parametrize(("entries", "grows"), [(100, False), (6000, True)])
def test_the_memo_grows_by_what_it_holds_and_keeps_it(entries, grows):
    engine = Engine(SimpleNamespace(conditions=[]), 1 << 24, np.zeros(1, dtype=np.int64))
    engine.make_room(20_000_000)
    before = engine.share(0).memo
    news = np.random.default_rng(0).integers(1, 1 << 62, (entries, 4), dtype=np.uint64)
    memo.absorb(before, news)
    assert memo.count_entries(before) == pytest.approx(entries, rel=0.1, abs=50)
    engine.make_room(200_000_000)
    after = engine.share(0).memo
    assert (len(after) > len(before)) == grows
    assert np.isin(before[:, :, 0], after[:, :, 0]).all()


@pytest.mark.parametrize("ending", [list, lambda turn: turn.close()])
def test_work_aside_is_halted_when_the_turn_ends(ending):
    budget, halted = Budget(Settings(threads=2, time_limit=600), 0), []

    def long_lookahead(_engine, _query, shared, _work):
        for _ in range(10_000):
            if not shared.halt[0]:
                sleep(0.001)
        halted.append(bool(shared.halt[0]))
        return SimpleNamespace(work=0)

    with budget.running(), patch.object(Engine, "ask", long_lookahead):
        solver = SolverThreads(budget, 1 << 16, SimpleNamespace(conditions=[]))
        next(turn := solver.give_way(SimpleNamespace(upper=1), 1))
        ending(turn)
        assert (halted, budget.halt[0]) == ([True], 0)
