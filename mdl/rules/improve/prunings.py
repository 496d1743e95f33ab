"""The shorter programs inside a tree: for each length, the best choice of branches to cut off."""

from typing import NamedTuple

import numpy as np

from mdl.coding.sorts import Sort
from mdl.kernels.jit import Bits, Ints, kernel
from mdl.language.program import IF, Program
from mdl.rules.task import RuleTask
from mdl.search import estimates
from mdl.search.budget import Resumable
from mdl.search.outcome import Point

_DENSE_BITS = 500
_PAST_THE_PICK = 1.2
_SPACING = 0.97
"""Long programs take long to print, so the next point has at most this share of the bits."""

_BITS, _ERRORS, _TESTS, _THEN, _OTHERWISE = range(5)


class _Pruned(NamedTuple):
    """A node's prunings that no shorter one matches, the shortest first."""

    points: Ints
    """For each its bits, errors and tests, and its branches' choices, or -1 for a bare label."""
    node: Program
    totals: Ints
    branches: tuple["_Pruned", ...]
    built: dict[int, Program]


def tree_fork(task: RuleTask) -> tuple[int, Sort] | None:
    """The bits of an `if` and the sort of its condition, if the grammar's programs are trees."""
    start = task.code.start
    if task.constants and task.code.bits(task.constants[0]) is not None:
        for option in task.code.options[start]:
            condition, *branches = option.slots
            if option.is_if and branches == [start, start] and isinstance(condition, Sort):
                return option.bits, condition
    return None


def offer_prunings(task: RuleTask, program: Program) -> Resumable[None]:
    """Offer the objective's pick among them, and others from a little past it down."""
    if not (fork := tree_fork(task)):
        return
    frontier, pruner = task.frontier, _Pruner(task, *fork)
    root = pruner.pruned(program, task.layout.real)
    allowed = {
        at: (errors, bits)
        for at, (bits, errors, tests) in enumerate(root.points[:, :_THEN].tolist())
        if bits <= task.max_bits and tests <= task.max_tests
    }
    value, objective = task.objectives.value, task.settings.objective
    chosen = sorted(allowed, key=lambda at: (value(objective, *allowed[at]), allowed[at]))[:1]
    limit = max((_PAST_THE_PICK * allowed[at][1] + _DENSE_BITS for at in chosen), default=0)
    for at, (_, bits) in reversed(allowed.items()):
        if bits <= limit:
            chosen.append(at)
            limit = max(bits * _SPACING, min(bits, _DENSE_BITS))
    for at in chosen:
        errors, bits = allowed[at]
        if errors < frontier.loss_within(bits):
            frontier.offer(Point(bits, errors, pruner.program(root, at)))
    yield pruner.work + estimates.RANK_PRUNINGS(len(allowed))


class _Pruner:
    def __init__(self, task: RuleTask, fork_bits: int, sort: Sort) -> None:
        self._task = task
        self._fork_bits = fork_bits
        self._sort = sort
        self._label_bits = task.code.bits(task.constants[0]) or 0
        self.work = 0

    def pruned(self, node: Program, rows: Bits) -> _Pruned:
        task, whole = self._task, np.zeros((0, 5), dtype=np.int64)
        branches: tuple[_Pruned, ...] = ()
        if node.is_if:
            condition, then, otherwise = node.fork
            passing = task.formulas.behaviour(condition)
            branches = self.pruned(then, rows & passing), self.pruned(otherwise, rows & ~passing)
            totals, whole = branches[0].totals + branches[1].totals, self._joined(*branches)
            whole[:, _BITS] += self._fork_bits + (task.code.bits(condition, self._sort) or 0)
            whole[:, _TESTS] += len(condition.columns)
        else:
            totals = task.by_label(rows)
            if node.op != "label":
                errors = task.layout.weigh(rows & ~task.formulas.behaviour(node))
                whole = np.array([[task.code.bits(node), errors, len(node.columns), 0, 0]])
        fewest = int(totals.sum() - totals.max())
        label = [[self._label_bits, fewest, 0, -1, -1]]
        self.work += estimates.PRUNE_BRANCH(1, len(rows))
        return _Pruned(
            np.vstack([label, whole[whole[:, _ERRORS] < fewest]]), node, totals, branches, {}
        )

    def _joined(self, then: _Pruned, otherwise: _Pruned) -> Ints:
        longest = then.points[:, _BITS].max() + otherwise.points[:, _BITS].max()
        by_bits = np.full((longest + 1, 5), self._task.layout.total + 1)
        self.work += estimates.JOIN_PRUNINGS(len(then.points), len(otherwise.points))
        return by_bits[: _join(then.points, otherwise.points, by_bits)].copy()

    def program(self, pruned: _Pruned, at: int) -> Program:
        then, otherwise = pruned.points[at, _THEN:].tolist()
        if then < 0:
            return self._task.constants[int(pruned.totals.argmax())]
        if pruned.branches and at not in pruned.built:
            branches = map(self.program, pruned.branches, (then, otherwise))
            pruned.built[at] = Program(IF, (pruned.node.args[0], *branches))
            self.work += estimates.READ_TREES(5)
        return pruned.built.get(at, pruned.node)


@kernel
def _join(first: Ints, second: Ints, by_bits: Ints) -> int:
    """Fill the top of `by_bits` with the pairs that no shorter one matches, and count them."""
    for one in range(len(first)):
        for other in range(len(second)):
            bits = first[one, _BITS] + second[other, _BITS]
            errors = first[one, _ERRORS] + second[other, _ERRORS]
            if errors < by_bits[bits, _ERRORS]:
                by_bits[bits, _ERRORS] = errors
                by_bits[bits, _THEN], by_bits[bits, _OTHERWISE] = one, other
    size, fewest = 0, first[0, _ERRORS] + second[0, _ERRORS] + 1
    for bits in range(len(by_bits)):
        if by_bits[bits, _ERRORS] < fewest:
            fewest, one = by_bits[bits, _ERRORS], by_bits[bits, _THEN]
            other = by_bits[bits, _OTHERWISE]
            point = by_bits[size]
            point[_BITS], point[_ERRORS], point[_THEN], point[_OTHERWISE] = bits, fewest, one, other
            point[_TESTS] = first[one, _TESTS] + second[other, _TESTS]
            size += 1
    return size
