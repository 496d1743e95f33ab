"""A cluster of any size in one process. The real tasks run in turn, on a clock of counted work."""

import pickle
from collections import Counter, defaultdict
from contextlib import nullcontext
from unittest.mock import patch

from mdl.rules.cluster import remote


class SimulatedLink:
    """Stands for `Link`. Each worker has one thread, and a memo of its own.

    The client takes `per_task` to send a task, and sends one at a time.
    """

    is_up = True
    or_give_up = nullcontext

    def __init__(self, workers, per_task=0):
        self.addresses = [f"worker {number}" for number in range(workers)]
        self.caches, self.free_at = defaultdict(dict), Counter()
        self.now = self.tasks = self.news_bytes = 0
        self.work_by_worker, self.work_by_unit = Counter(), Counter()
        self._per_task = per_task
        self._ends, self._reports = {}, {}

    def threads(self):
        return self.addresses

    def send(self, value):
        return pickle.dumps(value)

    def start(self, function, sent, call, address):
        with patch.object(remote, "_caches", self.caches[address]):
            report = function(sent, *pickle.loads(pickle.dumps(call)))
        work = Counter({key: answer.work for key, answer in report.answers.items()})
        self.work_by_unit.update(work)
        self.work_by_worker[address] += work.total()
        self.news_bytes += call[0].news.nbytes
        self.tasks += 1
        self.now += self._per_task
        self.free_at[address] = max(self.free_at[address], self.now) + work.total()
        self._ends[self.tasks], self._reports[self.tasks] = self.free_at[address], report
        return self.tasks

    def first_done(self, tasks):
        self.now = max(self.now, min(self._ends[task] for task in tasks))
        return {task: self._reports.pop(task) for task in tasks if self._ends[task] <= self.now}
