"""A task whose loss is the bits of the labels, in thousandths, with the frontier found for it."""

from collections.abc import Sequence
from functools import cached_property
from math import inf

import numpy as np

from mdl.attributes import own_cache
from mdl.coding.code import Code
from mdl.kernels.jit import Floats, Ints
from mdl.language.directions import points_obey
from mdl.language.evaluate import evaluate, label_bits
from mdl.language.program import Program
from mdl.scorecards.likelihood import Targets
from mdl.search.frontier import Frontier
from mdl.search.layout import Layout, unpack
from mdl.search.objectives import MILLIBITS, Objectives
from mdl.search.outcome import Claim, Point
from mdl.search.settings import Scale, Settings
from mdl.search.task import Task


class ScorecardTask(Task):
    def __init__(self, layout: Layout, code: Code, settings: Settings) -> None:
        super().__init__(layout.for_draws(), code, settings)
        names = code.schema.labels
        self.positive = None if settings.positive is None else names.index(settings.positive)
        self.objectives = Objectives(
            layout.sizes, layout.label_weights, settings.delta, settings.rate
        )
        self.labels: Ints = layout.labels.codes.astype(np.int64)
        evidence = self.objectives.rows / layout.total
        self.weights = np.where(unpack(layout.real), np.repeat(layout.weight * evidence, 64), 0.0)
        """Of each slot, in rows' worth of evidence."""
        class_weights = np.array([(settings.class_weight or {}).get(name, 1) for name in names])
        self.row_shares: Floats = self.weights / class_weights[self.labels]
        """Without the labels' weights, so they say what is typical of a row. They sum to 1."""
        self.row_shares /= self.row_shares.sum()
        self.frontier = Frontier(code, lambda _, loss, bits: bits + loss / MILLIBITS)
        self.proved_bits = 0
        """Every program of up to this length has been offered."""
        self.errors = own_cache(self._errors, 1024)

    @cached_property
    def rows(self) -> Targets:
        return Targets(np.eye(len(self.code.schema.labels))[self.labels], self.weights)

    @property
    def best(self) -> Point | None:
        """The scorecard with the shortest two-part code so far."""
        return self.frontier.best("two-part")

    def measure(self, scorecard: Program) -> Point | None:
        """The scorecard as a point, if it is one of the grammar within the caps."""
        settings, grammar = self.settings, self.code.grammar
        if (bits := self.bits(scorecard)) is None:
            return None
        if not points_obey(scorecard, settings.directions, settings.positive, grammar):
            return None
        own = label_bits(scorecard, self.layout.rows, self.layout.labels, grammar)
        # Rounded down, so that a lower bound on it holds of the true loss.
        return Point(bits, int(min(MILLIBITS * float((own * self.weights).sum()), 1e30)), scorecard)

    def offer(self, scorecard: Program) -> Point | None:
        """As `measure`. The frontier takes only cards on the scale that was asked for, if any."""
        point, scale = self.measure(scorecard), self.settings.scale
        if point and scale in (None, Scale.of(scorecard.heading)):
            self.frontier.offer(point)
        return point

    def _errors(self, scorecard: Program) -> int:
        answers = evaluate(scorecard, self.layout.rows, self.code.grammar)
        return self.layout.weigh(~self.layout.correct(answers))

    def claims(self, objectives: Sequence[str], predictive: Point | None) -> dict[str, Claim]:
        if not self.best:
            return {}
        found = {name: self._claim(name, predictive or self.best) for name in objectives}
        return {name: claim for name, claim in found.items() if claim.value < inf}

    def _claim(self, name: str, predictive: Point) -> Claim:
        points, value = self.frontier.points, self.frontier.value
        if name not in ("two-part", "predictive"):
            values = [self.objectives.value(name, self.errors(p.program), p.bits) for p in points]
            return Claim(points[values.index(min(values))], min(values), False, 0.0)
        # Any program that has not been offered is longer than `proved_bits`.
        unseen = inf if self.proved_bits >= self.max_bits else self.proved_bits + 1
        floor = min(self.frontier.least("two-part"), unseen)
        pick = self.best if name == "two-part" and self.best else predictive
        reached = value(name, pick.loss, pick.bits)
        return Claim(pick, reached, name == "two-part" and floor >= reached, floor)
