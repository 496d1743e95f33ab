"""A task whose loss is the bits of the labels, in thousandths, with the frontier found for it."""

from collections.abc import Sequence
from functools import cached_property
from math import inf

import numpy as np

from mdl.caching import own_cache
from mdl.coding.code import Code
from mdl.language.directions import obeys
from mdl.language.evaluate import evaluate, label_bits
from mdl.language.program import Program
from mdl.search.frontier import Frontier
from mdl.search.jit import Floats, Ints
from mdl.search.layout import Layout, unpack
from mdl.search.objectives import MILLIBITS, Objectives
from mdl.search.outcome import Claim, Point
from mdl.search.scores.likelihood import Labelled
from mdl.search.settings import Scale, Settings
from mdl.search.task import Task


class ScoreTask(Task):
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
    def rows(self) -> Labelled:
        return Labelled(np.eye(len(self.code.schema.labels))[self.labels], self.weights)

    @property
    def best(self) -> Point | None:
        """The score with the shortest two-part code so far."""
        return self.frontier.best("two-part")

    def measure(self, score: Program) -> Point | None:
        """The score as a point, if it is one of the grammar within the caps."""
        settings, grammar = self.settings, self.code.grammar
        if (bits := self.bits(score)) is None:
            return None
        if not obeys(score, settings.directions, settings.positive, grammar):
            return None
        own = label_bits(score, self.layout.rows, self.layout.labels, grammar)
        # Rounded down, so that a lower bound on it holds of the true loss.
        return Point(bits, int(min(MILLIBITS * float((own * self.weights).sum()), 1e30)), score)

    def offer(self, score: Program) -> Point | None:
        """As `measure`. The frontier takes only scores on the scale that was asked for, if any."""
        point, scale = self.measure(score), self.settings.scale
        if point and scale in (None, Scale.of(score.heading)):
            self.frontier.offer(point)
        return point

    def _errors(self, score: Program) -> int:
        answers = evaluate(score, self.layout.rows, self.code.grammar)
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
