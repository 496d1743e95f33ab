"""The figures that follow from a program's counts on a table, short of any bound."""

from abc import ABC, abstractmethod
from collections import Counter
from collections.abc import Callable, Mapping
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Self

import numpy as np

from mdl.attributes import Delegate
from mdl.data.schema import Schema
from mdl.evaluation import calibration
from mdl.evaluation.cutoffs import Cutoff, cut_confusion
from mdl.evaluation.metrics import Fit, Tally
from mdl.evaluation.sample import Counted, Sample
from mdl.language.grammar import Grammar
from mdl.language.program import Program
from mdl.search.objectives import Objectives, effective_rows


@dataclass(frozen=True)
class Figures(ABC):
    tree: Program
    grammar: Grammar = field(compare=False, repr=False)
    schema: Schema = field(compare=False, repr=False)
    program: str
    """Text that parses back to `tree`."""
    code: str
    """The codeword, in the digits 0 and 1."""
    sample: Sample
    delta: float
    weights: Mapping[str, int] | None = field(default=None, compare=False)
    """The class weights under which the program was learned."""
    named_positive: str | None = field(default=None, compare=False)
    """The positive label, where these rows do not decide it."""
    training: Sample | None = None
    """The sample that the program was learned from, unless that is this one."""
    cutoff: Cutoff | None = None
    """It decides the answers in `confusion` and all that follows from that, but not `tallies`."""

    tallies = Delegate[tuple[Tally, ...]]("sample.counted")
    count_column = Delegate[str | None]("sample")
    weight_column = Delegate[str | None]("sample.weighing", "column")
    row_weights = Delegate[str | None]("sample.weighing", "kind")
    group_column = Delegate[str | None]("sample.grouping", "column")
    groups = Delegate[int | None]("sample.grouping")
    log_loss, brier = Delegate[float]("fit"), Delegate[float]("fit")
    auc = Delegate[float | None]("fit")

    @property
    @abstractmethod
    def fit(self) -> Fit:
        """How well the chances of `predict_proba` fit the labels."""

    @property
    def calibration_slope(self) -> float | None:
        return self._calibrated(calibration.calibration_slope)

    @property
    def calibration_intercept(self) -> float | None:
        return self._calibrated(calibration.calibration_intercept)

    def _calibrated(self, estimator: Callable[..., calibration.Estimate | None]) -> float | None:
        if not (levels := self.fit.levels):
            return None
        chances, rows, positives = np.array([level[:3] for level in levels], dtype=float).T
        odds, sizes = (
            np.tile(calibration.log_odds(chances), 2),
            np.append(rows - positives, positives),
        )
        found = estimator(odds, np.repeat([0.0, 1.0], len(levels)), sizes)
        return found.value if found else None

    def objectives(self, rate: float | None = None) -> Objectives:
        totals, weights = self.weighed.label_counts, self.weights or {}
        source = self.sample.grouping or self.sample.weighing
        squares = source.squares if source else totals
        found = [effective_rows(totals[k], squares[k], weights.get(k, 1)) for k in sorted(totals)]
        return Objectives([size for size, _ in found], [w for _, w in found], self.delta, rate)

    @property
    def weighed(self) -> Self:
        """With the rows' own weights counted in place of rows, which voids every bound."""
        return self._recounted(weighing.counted) if (weighing := self.sample.weighing) else self

    def _recounted(self, counted: Counted) -> Self:
        """With other counts of the same answers and chances."""
        sample, training = Sample(counted, self.sample.charge), self.training or self.sample
        return replace(self, sample=sample, training=training, named_positive=self.positive)

    @property
    def is_weighted(self) -> bool:
        return bool(self.weights or self.sample.weighing)

    @property
    def effective_rows(self) -> float:
        """How many rows of equal weight these are worth to an objective."""
        return self.objectives().rows

    @property
    def bits(self) -> int:
        return len(self.code)

    @property
    def positive(self) -> str | None:
        """Of two labels, the one that matters: a card's own, the one named, or else the rarer."""
        if len(self.schema.labels) != 2:
            return None
        sizes = [self.label_counts[label] for label in self.schema.labels]
        return self.named_positive or self.schema.labels[sizes[1] <= sizes[0]]

    @property
    def tests(self) -> int:
        """How many times the program names a column."""
        return len(self.tree.columns)

    @property
    def rows(self) -> int:
        return sum(tally.rows for tally in self.tallies)

    @property
    def errors(self) -> int:
        return sum(self.class_errors.values())

    @cached_property
    def branch_counts(self) -> tuple[Counter[str], ...]:
        """For each of `tree.branches`, the rows that reach it, by label."""
        counts = tuple(Counter[str]() for _ in self.tree.branches)
        for branch, _, label, rows in self.tallies:
            counts[branch][label] += rows
        return counts

    def branch_errors(self) -> list[int]:
        errors = [0] * len(self.tree.branches)
        for tally in self.tallies:
            errors[tally.branch] += tally.rows * (tally.answer != tally.label)
        return errors

    @cached_property
    def confusion(self) -> dict[str, Counter[str]]:
        """For each label that occurs, in sorted order, its rows by the program's answer."""
        if self.cutoff:
            return cut_confusion(self.fit.levels, self.tree, str(self.positive), self.cutoff)
        matrix = {label: Counter[str]() for label in sorted({t.label for t in self.tallies})}
        for tally in self.tallies:
            matrix[tally.label][tally.answer] += tally.rows
        return matrix

    @cached_property
    def class_errors(self) -> dict[str, int]:
        return {label: row.total() - row[label] for label, row in self.confusion.items()}

    @cached_property
    def label_counts(self) -> Counter[str]:
        return sum(self.branch_counts, Counter[str]())

    @cached_property
    def precision(self) -> dict[str, float | None]:
        """For each label or answer, the share of its answers that are right; None without any."""
        answers = sum(self.confusion.values(), Counter[str]())
        return {label: self._right(label, answers) for label in sorted(answers | self.label_counts)}

    @cached_property
    def recall(self) -> dict[str, float | None]:
        """Likewise, the share of its rows that get it as their answer."""
        return {label: self._right(label, self.label_counts) for label in self.precision}

    @cached_property
    def wrong_weight(self) -> int:
        return sum(self._by_class_weight(self.weighed.class_errors))

    @cached_property
    def weighted_error(self) -> float:
        """The wrong rows' share of all the weight."""
        return self.wrong_weight / sum(self._by_class_weight(self.weighed.label_counts))

    @cached_property
    def baseline(self) -> float:
        """The `weighted_error` of the best constant."""
        return 1 - max(sizes := self._by_class_weight(self.weighed.label_counts)) / sum(sizes)

    def _right(self, label: str, among: Counter[str]) -> float | None:
        right = self.confusion.get(label, Counter())[label]
        return right / among[label] if among[label] else None

    def _by_class_weight(self, rows: Mapping[str, int]) -> list[int]:
        return [count * (self.weights or {}).get(label, 1) for label, count in rows.items()]
