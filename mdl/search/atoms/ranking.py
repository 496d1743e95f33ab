"""Ranks numeric values by the best split that each offers on a sample of a split target's rows."""

from collections.abc import Iterator
from itertools import islice
from typing import Any, NamedTuple, TypeAlias

import numpy as np

from mdl.attributes import own_cache
from mdl.data.table import Rows
from mdl.kernels.jit import Floats, Ints, kernel
from mdl.language.evaluate import evaluate
from mdl.language.program import Argument, ColumnRef, Program
from mdl.search import estimates
from mdl.search.atoms.target import SAMPLE_ROWS, SplitTarget, n_log_n
from mdl.search.budget import Resumable
from mdl.search.task import Task

Candidate: TypeAlias = tuple[int, Argument, Any]
"""Bits, an expression, and its value on the sample."""

_N_LOG_N = n_log_n(np.arange(SAMPLE_ROWS + 1))


class Ranked(NamedTuple):
    cost: float
    """Its bits, and those of the classes once its best split is known."""
    bits: int
    operand: Argument


class ValueRanker:
    def __init__(self, task: Task, target: SplitTarget) -> None:
        self._task = task
        self._target = target
        self.random = target.random
        self._slots = target.slots[target.sample]
        self._classes: Ints = target.classes[target.sample].astype(np.int64)
        self.seen: set[Program] = set()
        self.value = own_cache(self._value)

    def _value(self, argument: Argument) -> Any:
        if isinstance(argument, ColumnRef):
            return self._task.layout.rows.cells[argument.name][self._slots]
        if isinstance(argument, Program):
            return self._apply(argument, [self.value(arg) for arg in argument.args])
        return evaluate(argument, Rows({}, len(self._slots)), self._task.code.grammar)

    def _apply(self, node: Program, values: list[Any]) -> Any:
        return self._task.code.grammar.primitives[node.op].on(values, len(self._slots))

    def value_with(self, node: Argument, path: tuple[int, ...], value: Any) -> Any:
        """The node's value, were the part at `path` to have this one."""
        if not path:
            return value
        assert isinstance(node, Program)
        values = [self.value(arg) for arg in node.args]
        values[path[0]] = self.value_with(node.args[path[0]], path[1:], value)
        return self._apply(node, values)

    def rank(self, candidates: Iterator[Candidate]) -> Resumable[list[Ranked]]:
        ranked, target = [], self._target
        scale = target.evidence / len(self._slots)
        while chunk := list(islice(candidates, 128)):
            values = np.array([value for _, _, value in chunk], dtype=np.float64)
            # Missing cells go last, as infinities, which sort faster and equal each other.
            values[np.isnan(values)] = np.inf
            costs, counts = np.empty(len(chunk)), np.zeros((3, target.class_count), dtype=np.int64)
            _best_splits(values, np.argsort(values, axis=1), self._classes, counts, costs)
            ranked += [
                Ranked(round(cost * scale + bits, 2), bits, operand)
                for cost, (bits, operand, _) in zip(costs.tolist(), chunk, strict=True)
            ]
            yield estimates.RANK_VALUES(len(chunk), len(self._slots))
        return sorted(ranked, key=lambda found: found.cost)


@kernel
def _best_splits(values: Floats, orders: Ints, classes: Ints, counts: Ints, costs: Floats) -> None:
    """For each value, the least information left by a threshold, or by an equality."""
    totals, below, earlier, rows = counts[0], counts[1], counts[2], len(classes)
    for label in classes:
        totals[label] += 1
    for index in range(len(values)):
        value, order, best, start = values[index], orders[index], np.inf, 0
        for label in range(len(totals)):
            below[label] = earlier[label] = 0
        for place in range(rows):
            below[classes[order[place]]] += 1
            end = place + 1
            if end < rows and value[order[end]] == value[order[place]]:
                continue
            cut = _N_LOG_N[end] + _N_LOG_N[rows - end]
            for label in range(len(totals)):
                cut -= _N_LOG_N[below[label]] + _N_LOG_N[totals[label] - below[label]]
            best = min(best, cut)
            if end - start > 2:
                equal = _N_LOG_N[end - start] + _N_LOG_N[rows - end + start]
                for label in range(len(totals)):
                    same = below[label] - earlier[label]
                    equal -= _N_LOG_N[same] + _N_LOG_N[totals[label] - same]
                best = min(best, equal)
            for label in range(len(totals)):
                earlier[label] = below[label]
            start = end
        costs[index] = best
