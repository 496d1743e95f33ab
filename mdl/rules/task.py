"""A task whose loss is the weight of the wrong rows, with the frontier found for it."""

import numpy as np

from mdl.coding.code import Code
from mdl.coding.sorts import Columns, Sort
from mdl.data.limits import MAX_TOTAL_WEIGHT
from mdl.errors import MdlError
from mdl.kernels.jit import Bits, Ints
from mdl.language.directions import disobeyed
from mdl.language.program import Label, Program
from mdl.search.formula import has_built_in
from mdl.search.frontier import Frontier
from mdl.search.layout import Layout
from mdl.search.objectives import Objectives
from mdl.search.outcome import Point
from mdl.search.settings import Settings
from mdl.search.task import Task
from mdl.search.weights import MAX_WEIGHT


class RuleTask(Task):
    def __init__(self, layout: Layout, code: Code, settings: Settings) -> None:
        super().__init__(layout, code, settings)
        if layout.weight.max() > MAX_WEIGHT or layout.total > MAX_TOTAL_WEIGHT:
            raise MdlError("the class weights are too far apart for a table of this size")
        weights = layout.label_weights
        self.objectives = Objectives(layout.sizes, weights, settings.delta, settings.rate)
        self.frontier = Frontier(code, self.objectives.value)
        named = code.schema.labels if has_built_in(code.grammar, "label") else ()
        self.constants = [Program("label", (Label(label),)) for label in named]
        if _every_condition_tests(code):
            self.max_depth = min(self.max_depth, self.max_tests)

    def measure(self, program: Program) -> Point | None:
        """The program as a point, if it is one of the grammar within the caps and directions."""
        if (bits := self.bits(program)) is None or self.disobeyed(program):
            return None
        return Point(bits, self.layout.weigh(~self.formulas.behaviour(program)), program)

    def offer(self, program: Program) -> Point | None:
        if point := self.measure(program):
            self.frontier.offer(point)
        return point

    def by_label(self, rows: Bits) -> Ints:
        """The weight of each label in a set of real rows, or in each of a stack of them."""
        sums = np.zeros((*rows.shape[:-1], self.layout.words + 1), dtype=np.int64)
        np.cumsum(np.bitwise_count(rows) * self.layout.weight, axis=-1, out=sums[..., 1:])
        ends = sums[..., self.layout.label_start]
        return ends[..., 1:] - ends[..., :-1]

    def disobeyed(self, program: Program) -> list[str]:
        """The columns whose direction is not proved of the rule's answers and of its chances.

        The chances are those of `Model.predict_proba`, with the class weights and without.
        """
        layout, directions, positive = self.layout, self.settings.directions, self.settings.positive
        if not directions:
            return []
        labels = layout.labels.values
        reached = np.bitwise_count(self._reached(program, layout.real))
        is_positive = np.array([label == positive for label in labels])[layout.word_label]
        counts, faults = reached @ layout.copies, set()
        for weight in (layout.weight, layout.copies):
            shifted = reached @ (weight * is_positive) * (counts / np.maximum(reached @ weight, 1))
            chances = ((shifted + 1) / (counts + len(labels))).tolist()
            faults.update(disobeyed(program, directions, positive, self.code.grammar, chances))
        return sorted(faults)

    def _reached(self, node: Program, rows: Bits) -> list[Bits]:
        """Those of the rows that come to each branch."""
        if not node.is_if:
            return [rows]
        condition, then, otherwise = node.fork
        holds = self.formulas.behaviour(condition)
        return self._reached(then, rows & holds) + self._reached(otherwise, rows & ~holds)


def _every_condition_tests(code: Code) -> bool:
    """Whether the grammar has no condition that names no column."""
    blind: set[Sort] = set()
    for _ in code.options:
        blind |= {
            sort
            for sort, options in code.options.items()
            for option in options
            if all(s in blind for s in option.slots if isinstance(s, Sort | Columns))
        }
    return all(sort.kind != "truth" for sort in blind)
