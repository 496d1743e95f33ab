"""A cluster of any size in one process. The real workers' parts run in turn, on counted work."""

import pickle
from collections import Counter, defaultdict
from concurrent.futures import Future
from contextlib import nullcontext
from functools import partial

from mdl.rules.cluster.part import Part
from mdl.rules.exact.arrays import PAUSED


class SimulatedLink:
    """Stands for `Link`. Each worker has one thread, and a memo of its own.

    A second is `second` units of work. The scheduler passes on one message at a time, and takes
    `per_task` for a task, and `per_call` and `per_byte` for an exchange. A `pool` of threads only
    makes the simulation end sooner.
    """

    is_up = True
    or_give_up = nullcontext

    def __init__(self, workers, second, per_task=0, per_call=0, per_byte=0, pool=None):
        self.addresses = [f"worker {number}" for number in range(workers)]
        self.parts, self.clocks, self.work_by_worker = defaultdict(Part), Counter(), Counter()
        self.now = self.calls = self.bytes = self.largest_news = 0
        self._pool = pool
        self._second, self._costs = second, (per_task, per_call, per_byte)
        self._scheduler_free, self._pending, self._busy = 0, {}, set()

    def threads(self):
        return self.addresses

    def send(self, value):
        return value

    def _pass_on(self, cost):
        self._scheduler_free = max(self._scheduler_free, self.now) + cost
        return self._scheduler_free

    def start(self, _, sent, call, address, pinned):
        self._wait_for(address)
        if not self.parts[address].is_loaded:
            self.parts[address].load(sent[0], call[1])
        self.clocks[address] = max(self.clocks[address], self._pass_on(self._costs[0]))
        self._busy.add(address)
        return address

    def restart(self, address):
        """The worker loses its memo and its task."""
        self.parts.pop(address, None)
        self._busy.discard(address)

    def unfinished(self, tasks):
        return [address for address in tasks if address in self._busy]

    def call(self, _, call, address):
        size = len(pickle.dumps(call))
        arrival = self._pass_on(self._costs[1] + self._costs[2] * size)
        self.calls, self.bytes = self.calls + 1, self.bytes + size
        self.largest_news = max(self.largest_news, len(call[1].news))
        exchange = partial(self._exchange, address, call[1], arrival, address in self._busy)
        self._wait_for(address)
        if self._pool:
            report = self._pending[address] = self._pool.submit(exchange)
        else:
            (report := Future()).set_result(exchange())
        if not call[1].units:
            self._busy.discard(address)
        return arrival, report

    def _wait_for(self, address):
        if address in self._pending:
            self._pending.pop(address).result()

    def _exchange(self, address, assignment, arrival, is_busy):
        """A real worker never pauses for an exchange, so this one repeats a little more work."""
        part, clocks, running = self.parts[address], self.clocks, []
        while is_busy and clocks[address] < arrival:
            if not (solved := part.solve_next(int(arrival - clocks[address]) + 1)):
                break
            key, answer = solved
            running = [key] if answer.state == PAUSED else []
            clocks[address] += answer.work
            self.work_by_worker[address] += answer.work
        clocks[address] = max(clocks[address], arrival)
        return part.exchange(assignment)._replace(running=running)

    def replies(self, calls, seconds):
        self.now += seconds * self._second
        done = [address for address, (arrival, _) in calls.items() if arrival <= self.now]
        return {address: calls.pop(address)[1].result() for address in done}
