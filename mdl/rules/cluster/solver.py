"""The solver on a cluster: units of work go out in short tasks, and bounds ride along with them."""

import heapq
import uuid
from collections import Counter, deque
from functools import cached_property, partial
from typing import NamedTuple

import numpy as np
from distributed import Future

from mdl.kernels.jit import Bits
from mdl.rules.cluster import remote
from mdl.rules.cluster.units import HIGH_WORK, Breakdown, Key, Units
from mdl.rules.exact.arrays import INFINITE, OUT_OF_SPACE, PAUSED, Plan
from mdl.rules.exact.engine import Advance, Query
from mdl.rules.exact.memo import ENTRY_WORDS
from mdl.rules.exact.threads import SolverThreads
from mdl.search.budget import MILLISECOND, Budget, Resumable
from mdl.search.cluster import Link

SLICE = 250 * MILLISECOND
"""The work of a task, at first. Shorter ones pass bounds on sooner, and cost Dask more."""
_SLICE_PER_TASK = 5 * MILLISECOND
"""The least, for each task that is out. One scheduler has to keep up with them all."""
_LOCAL_WORK = 100 * MILLISECOND
_NEWSWORTHY = 2000
"""The work from which a result is passed on, for each thread. So news has one rate at any size."""
_UNITS_PER_THREAD = 2
_WORK_PER_SURVEY = 20
"""While units last, the workers do so many times the work that listing them took."""
_NO_NEWS = np.zeros((0, ENTRY_WORDS), dtype=np.uint64)


class _Task(NamedTuple):
    address: str
    units: Units
    work: int


class SolverCluster(SolverThreads):
    def __init__(self, budget: Budget, memory: int, plan: Plan, link: Link) -> None:
        super().__init__(budget, memory, plan)
        self._link = link
        self._memory = memory
        self.proof = uuid.uuid4().hex
        """The name by which the workers know it."""
        self._slice = SLICE
        self._tasks: dict[Future, _Task] = {}
        self._owners: dict[Key, str] = {}
        self._has_plenty: dict[str, bool] = {}
        """Whether a worker's latest task took all of its work."""
        self._unheard: dict[str, deque[Bits]] = {}
        """For each worker, the news of the others."""

    @cached_property
    def _sent(self) -> Future:
        return self._link.send(self._engine.plan)

    @cached_property
    def _breakdown(self) -> Breakdown:
        return Breakdown(self._engine)

    def search(self, query: Query, work: int) -> Advance:
        """Go on with a query on the cluster; but a proof that takes a moment stays here."""
        if work >= _LOCAL_WORK and self._link.is_up:
            with self._link.or_give_up():
                return self._search_remotely(query, min(work, INFINITE))
        return super().search(query, work)

    def give_way(self, query: Query, work: int) -> Resumable[None]:
        """The workers go on with the tasks that they have, and never see this machine's memo."""
        yield 0

    def _search_remotely(self, query: Query, work: int) -> Advance:
        budget, breakdown = self._budget, self._breakdown
        spent = next_survey = 0
        units: Units = {}
        while not budget.stopped:
            threads = Counter(self._link.threads() or [""])
            wanted = _UNITS_PER_THREAD * threads.total()
            units = {k: unit for k, unit in units.items() if not breakdown.is_answered(k, unit)}
            if spent >= next_survey or len(units) < wanted:
                survey = partial(breakdown.survey, query, work, wanted, SLICE // 2)
                answer, units = budget.run([survey])[0]
                spent += answer.work
                next_survey = spent + _WORK_PER_SURVEY * answer.work
                # A better program goes back at once, so that it is saved.
                if answer.cost < query.upper or answer.state != PAUSED or not units:
                    finish = partial(self._engine.finish, query, answer._replace(work=work))
                    return budget.run([finish])[0]._replace(work=spent)
            self._deal(units, threads)
            if spent >= work * threads.total():
                break
            for future, report in self._link.first_done(self._tasks).items():
                spent += self._take(self._tasks.pop(future), report, threads.total())
                if any(answer.state == OUT_OF_SPACE for answer in report.answers.values()):
                    return Advance(OUT_OF_SPACE, spent, query.upper, None)
        return Advance(PAUSED, spent, query.upper, None)

    def _deal(self, units: Units, threads: Counter[str]) -> None:
        """Keep a second task waiting behind each thread's, to run while the first reports."""
        shares = share_out(units, threads, self._owners)
        self._owners = {key: address for address, share in shares.items() for key in share}
        # A worker that falls far behind misses the older news.
        kept = 4 * threads.total()
        self._unheard = {a: self._unheard.get(a) or deque(maxlen=kept) for a in threads}
        newsworthy = _NEWSWORTHY * threads.total()
        newsworthy = newsworthy if len(threads) > 1 else max(newsworthy, HIGH_WORK)
        work = max(self._slice, _SLICE_PER_TASK * len(self._tasks))
        busy = Counter(task.address for task in self._tasks.values())
        for address, share in shares.items():
            tasks = min(len(share), threads[address])
            # Behind a task that ends early, a second would find nothing left to do.
            if tasks == threads[address] and self._has_plenty.get(address):
                tasks *= 2
            for _ in range(tasks - busy[address]):
                news = np.concatenate([_NO_NEWS, *self._unheard[address]])
                self._unheard[address].clear()
                assignment = remote.Assignment(
                    self.proof, self._memory, share, news, work, newsworthy
                )
                future = self._link.start(remote.prove, [self._sent], (assignment,), address)
                self._tasks[future] = _Task(address, share, work)

    def _take(self, task: _Task, report: remote.Report, threads: int) -> int:
        """Learn from a task, and return its work."""
        work = sum(answer.work for answer in report.answers.values())
        self._has_plenty[task.address] = work >= task.work
        for address, unheard in self._unheard.items():
            if address != task.address and len(report.news):
                unheard.append(report.news)
        self._breakdown.absorb(report.news, work)
        for key, answer in report.answers.items():
            self._breakdown.record(key, task.units[key], answer)
        # Slices lengthen, so that even a step that no memo can hold is finished in the end.
        self._slice = max(self._slice + work // (200 * threads), 4 * (work - task.work))
        return work


def share_out(units: Units, threads: Counter[str], owners: dict[Key, str]) -> dict[str, Units]:
    """Equal shares for each thread. A unit stays with its owner if it can, as its memo is there."""
    fair, loads, kept = max(1, len(units) // threads.total()), Counter[str](), {}
    for key in units:
        if (owner := owners.get(key)) is not None and loads[owner] < fair * threads[owner]:
            kept[key] = owner
            loads[owner] += 1
    lightest = sorted((loads[address] / count, address) for address, count in threads.items())
    shares: dict[str, Units] = {address: {} for address in threads}
    for key, unit in units.items():
        if (owner := kept.get(key)) is None:
            load, owner = lightest[0]
            heapq.heapreplace(lightest, (load + 1 / threads[owner], owner))
        shares[owner][key] = unit
    return shares
