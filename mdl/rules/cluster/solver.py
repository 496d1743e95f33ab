"""The solver on a cluster: each thread has one long task, and bounds go round while they run."""

import heapq
import uuid
from collections import Counter, deque
from concurrent.futures import Future as Call
from functools import cached_property, partial

import numpy as np
from distributed import Future

from mdl.kernels.jit import Bits
from mdl.rules.cluster import remote
from mdl.rules.cluster.part import Assignment, Report
from mdl.rules.cluster.units import HIGH_WORK, Breakdown, Key, Units
from mdl.rules.exact.arrays import INFINITE, OUT_OF_SPACE, PAUSED, Plan
from mdl.rules.exact.engine import Advance, Query
from mdl.rules.exact.memo import NO_ENTRIES
from mdl.rules.exact.threads import SolverThreads
from mdl.search.budget import MILLISECOND, Budget, Resumable
from mdl.search.cluster import Link

ROUND_SECONDS = 0.03
"""The least time between two exchanges with a worker. Late news makes workers repeat work."""
_SECONDS_PER_WORKER = 0.002
"""One scheduler has to pass on all the exchanges of a round."""
_SECONDS_PER_ENTRY = 2e-7
"""For each worker that hears it. More news would slow the rounds, and so gather yet more."""
_ROUND_GROWTH = 1 / 500
"""The share of a proof's age that a round may take, as a long proof loses little by the delay."""
_SILENT_SECONDS = 20
_LOCAL_WORK = 100 * MILLISECOND
_NEWSWORTHY = 1000
"""The work from which a result is passed on, for each thread, while there is room for it."""
_UNITS_PER_THREAD = 2
_WORK_PER_SURVEY = 20
"""While units last, the workers do so many times the work that listing them took."""


class SolverCluster(SolverThreads):
    def __init__(self, budget: Budget, memory: int, plan: Plan, link: Link) -> None:
        super().__init__(budget, memory, plan)
        self._link = link
        self._memory = memory
        self.proof = uuid.uuid4().hex
        """The name by which the workers know it."""
        self._age = 0.0
        self._scarcity = 1.0
        """By how much the newsworthy work is raised, so that the news fits into a round."""
        self._calls: dict[str, Call[Report]] = {}
        """By worker, the exchange that it has yet to answer."""
        self._tasks: dict[str, list[Future]] = {}
        self._owners: dict[Key, str] = {}
        self._heard: dict[str, float] = {}
        """By worker, the age at which it last did work or had none to do."""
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
                advance = self._search_remotely(query, min(work, INFINITE))
                self._release_threads()
                return advance
        return super().search(query, work)

    def give_way(self, query: Query, work: int) -> Resumable[None]:
        """The workers never see this machine's memo, so nothing is gained by filling it."""
        yield 0

    def _search_remotely(self, query: Query, work: int) -> Advance:
        budget, breakdown = self._budget, self._breakdown
        spent = next_survey = 0
        units: Units = {}
        while not budget.stopped:
            threads = Counter(self._link.threads())
            wanted = _UNITS_PER_THREAD * max(1, threads.total())
            units = {k: unit for k, unit in units.items() if not breakdown.is_answered(k, unit)}
            if spent >= next_survey or len(units) < wanted:
                survey = partial(breakdown.survey, query, work, wanted)
                answer, units = budget.run([survey])[0]
                spent += answer.work
                next_survey = spent + _WORK_PER_SURVEY * answer.work
                # A better program goes back at once, so that it is saved.
                if answer.cost < query.upper or answer.state != PAUSED or not units:
                    finish = partial(self._engine.finish, query, answer._replace(work=work))
                    return budget.run([finish])[0]._replace(work=spent)
            if threads and spent >= work * threads.total():
                break
            for report in self._run_round(units, threads):
                spent += report.work
                if any(answer.state == OUT_OF_SPACE for answer in report.answers.values()):
                    return Advance(OUT_OF_SPACE, spent, query.upper, None)
        return Advance(PAUSED, spent, query.upper, None)

    def _run_round(self, units: Units, threads: Counter[str]) -> list[Report]:
        """Exchange with each worker that has answered, so that a slow one holds up no other."""
        shares = self._shares(units, threads)
        self._owners = {key: address for address, share in shares.items() for key in share}
        # A worker that falls far behind misses the older news.
        kept = 4 * threads.total()
        self._unheard = {a: self._unheard.get(a) or deque(maxlen=kept) for a in threads}
        self._calls = {a: call for a, call in self._calls.items() if a in threads}
        seconds = max(ROUND_SECONDS, _SECONDS_PER_WORKER * len(threads), _ROUND_GROWTH * self._age)
        seconds = min(seconds, remote.LEASE_SECONDS / 10)
        room = 1 + int(seconds / _SECONDS_PER_ENTRY / max(1, len(threads)))
        newsworthy = int(self._scarcity * _NEWSWORTHY * threads.total())
        newsworthy = newsworthy if len(threads) > 1 else max(newsworthy, HIGH_WORK)
        for address, share in shares.items():
            if address not in self._calls:
                news = np.concatenate([NO_ENTRIES, *self._unheard[address]])[-room:]
                self._unheard[address].clear()
                call = (self.proof, address), Assignment(share, news, newsworthy)
                self._calls[address] = self._link.call(remote.exchange, call, address)
                self._keep_tasks(address, min(len(share), threads[address]))
        self._age += seconds
        reports = self._link.replies(self._calls, seconds)
        is_crowded = sum(len(report.news) for report in reports.values()) > room
        self._scarcity = max(1.0, self._scarcity * (1.3 if is_crowded else 0.9))
        for address, report in reports.items():
            self._take(address, report)
        return list(reports.values())

    def _shares(self, units: Units, threads: Counter[str]) -> dict[str, Units]:
        """A worker that has long done nothing for its units gives them up for one round."""
        owning = set(self._owners.values())
        self._heard = {a: self._heard.get(a, 0) if a in owning else self._age for a in threads}
        silent = [a for a, age in self._heard.items() if self._age > age + _SILENT_SECONDS]
        working = threads - Counter({address: threads[address] for address in silent}) or threads
        shares = share_out(units, working, self._owners) if working else {}
        return {address: shares.get(address, {}) for address in threads}

    def _keep_tasks(self, address: str, count: int) -> None:
        tasks = self._link.unfinished(self._tasks.get(address, []))
        call = (self.proof, address), self._memory
        while len(tasks) < count:
            tasks.append(self._link.start(remote.prove, [self._sent], call, address, pinned=True))
        self._tasks[address] = tasks

    def _take(self, sender: str, report: Report) -> None:
        for address, unheard in self._unheard.items():
            if address != sender and len(report.news):
                unheard.append(report.news)
        if report.work:
            self._heard[sender] = self._age
        self._breakdown.absorb(report.news, report.work)
        self._breakdown.note_running(report.running)
        for (key, upper), answer in report.answers.items():
            self._breakdown.record(key, upper, answer)

    def _release_threads(self) -> None:
        """End the tasks, so that other work can run. The next round reads the replies."""
        for address in self._tasks.keys() & set(self._link.threads()):
            call = (self.proof, address), Assignment({})
            self._calls[address] = self._link.call(remote.exchange, call, address)
        self._tasks = {}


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
