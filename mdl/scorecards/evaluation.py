"""A scorecard's answers and text. Its chances follow from its points."""

from collections.abc import Callable, Mapping, Sequence
from math import floor, log
from typing import Any

import numpy as np

from mdl.bounds import gamma_bits
from mdl.bounds.lengths import arrangement_bits
from mdl.data.table import Counts, Floats, Rows, Table
from mdl.evaluation.calibration import Band
from mdl.evaluation.cutoffs import Cutoff, unnamed_label_bits
from mdl.evaluation.evaluation import Evaluation
from mdl.evaluation.metrics import Fit, fit_of, levels_of
from mdl.evaluation.text import brief
from mdl.evaluation.text.chances import fit_line, shown_bounds
from mdl.evaluation.text.summary import evaluation_text
from mdl.evaluation.text.wording import counted, tabled
from mdl.language.cards import card_lines
from mdl.language.directions import points_obey
from mdl.language.evaluate import alike_rows, answer, scorecard_points
from mdl.language.grammar import Grammar
from mdl.language.points import log2_chances
from mdl.language.program import Program
from mdl.language.reasons import ScorecardReasons
from mdl.language.tokens import spell


class ScorecardEvaluation(Evaluation):
    __str__ = evaluation_text
    brief_lines = brief.card_lines
    lines = staticmethod(card_lines)

    @staticmethod
    def own_fit(
        tree: Program, table: Table, grammar: Grammar, labels: Sequence[str], amounts: Any
    ) -> Fit:
        (points, level), heading = _distinct_points(tree, table.rows, grammar), tree.heading
        index, size = table.labels.indices_in(labels), len(points[heading.label])
        cells = (level * len(labels) + index)[index >= 0]
        amounts = None if amounts is None else amounts[index >= 0]
        counts = np.bincount(cells, amounts, size * len(labels)).astype(float)
        counts = counts.reshape(size, -1)
        log2_chance = log2_chances(points, heading, labels)
        fit = fit_of(log2_chance, counts, int((index < 0).sum()))
        if len(labels) != 2:
            return fit
        at, lead = labels.index(heading.positive), points[heading.label] - points[heading.against]
        levels = levels_of(np.exp2(log2_chance[:, at]), counts, at, lead)
        return fit._replace(levels=levels if heading.positive == heading.label else levels[::-1])

    @property
    def fit(self) -> Fit:
        assert self.sample.counted.fit
        return self.sample.counted.fit

    @property
    def positive(self) -> str | None:
        return self.tree.heading.positive if len(self.schema.labels) == 2 else None

    def chances(self, rows: Rows, weighted: bool = True) -> Floats:
        labels, points = self.schema.labels, scorecard_points(self.tree, rows, self.grammar)
        chances = np.exp2(log2_chances(points, self.tree.heading, labels))
        if self.weights and not weighted:
            chances /= [self.weights.get(label, 1) for label in labels]
            return np.asarray(chances / chances.sum(axis=1, keepdims=True))
        # The last digit breaks a tie as the prediction does.
        given = np.arange(rows.count), answer(self.tree, rows, self.grammar)[1].indices_in(labels)
        tied = (chances == chances[given][:, None]).sum(axis=1) > 1
        chances[given] = np.nextafter(chances[given], chances[given] + tied)
        return chances

    def levels_of(self, rows: Rows) -> tuple[Floats, Counts]:
        points, level = _distinct_points(self.tree, rows, self.grammar)
        return log2_chances(points, self.tree.heading, self.schema.labels), level

    def points(self, rows: Rows) -> Floats:
        """With two labels the total of the card, and else by row and by label."""
        found, labels = scorecard_points(self.tree, rows, self.grammar), self.schema.labels
        if len(labels) == 2:
            return found[self.tree.heading.label] - found[self.tree.heading.against]
        return np.column_stack([found.get(label, np.zeros(rows.count)) for label in labels])

    def shift_notices(self, weighted: bool) -> list[str]:
        if self.row_weights == "relative":
            return ["These chances are weighted by the rows' weights, which a score cannot undo."]
        return super().shift_notices(weighted)

    @property
    def saved_bits(self) -> float | None:
        """If the labels are unrelated to the inputs, none saves k bits but with chance 2^-k.

        One that was fitted under weights describes other rows, so it has no such figure.
        """
        if self.is_weighted:
            return None
        drawn = self._independent[0]
        sizes = [*drawn.label_counts.values()]
        return arrangement_bits(sizes) - self.bits - drawn.rows * drawn.log_loss / log(2)

    @staticmethod
    def cutoff_bits(program: Program, cutoff: Cutoff, is_searched: bool = False) -> float:
        lead = cutoff.least_lead(program.heading)
        spelled = 0 if is_searched else unnamed_label_bits(program, cutoff)
        return spelled + 1 + gamma_bits(2 * lead + 1 if lead >= 0 else -2 * lead)

    def reasons(self, rows: Rows) -> list[str]:
        return ScorecardReasons.of(self.tree, rows, self.schema, self.grammar)

    def obeys(self, directions: Mapping[str, int]) -> bool:
        return points_obey(self.tree, directions, self.positive, self.grammar)

    def length_lines(self, errors: str) -> list[str]:
        length, saved = counted(self.bits, "bit"), self.saved_bits
        if saved is not None and saved < 1:
            length += ", which save no bits on describing the labels by their counts alone"
        elif saved is not None:
            fewer = counted(floor(saved), "bit")
            length += f", which describe the labels in {fewer} fewer than their counts alone do"
        return [length, fit_line(self), errors]

    def band_table(self) -> list[list[str]]:
        if self.positive is None:
            return []
        found = self.bands[:: 1 if self.positive == self.tree.heading.label else -1]

        def span(band: Band) -> str:
            low, high = f"{band.least_points:z.0f}", f"{band.most_points:z.0f}"
            if low != high and len(found) > 1 and band in (found[0], found[-1]):
                return f"{high} or less" if band is found[0] else f"{low} or more"
            return low if low == high else f"{low} to {high}"

        columns: dict[str, Callable[[Band], str] | None] = {
            "points": span,
            "chance": lambda band: f"{band.chance:.1%}",
            "rows": lambda band: f"{band.rows:,}",
            spell(self.positive): lambda band: f"{band.positives / band.rows:.1%}",
            "true chance": shown_bounds if self.holdout else None,
        }
        return tabled(columns, found)

    def cutoff_in_points(self) -> str:
        assert self.cutoff
        lead = self.cutoff.least_lead(heading := self.tree.heading)
        points = f"{lead} or more" if self.cutoff.label == heading.label else f"{-lead} or less"
        return f", which in points is {points}"


def _distinct_points(
    tree: Program, rows: Rows, grammar: Grammar
) -> tuple[dict[str, Floats], Counts]:
    """By label the points of each level that some row has, and each row's level."""
    some, alike = alike_rows(tree, rows, grammar)
    points, level = scorecard_points(tree, some, grammar), np.zeros(some.count, dtype=np.int64)
    for given in points.values():
        values, codes = np.unique(given, return_inverse=True)
        level = np.unique(level * len(values) + codes, return_inverse=True)[1]
    firsts = np.unique(level, return_index=True)[1]
    return {label: given[firsts] for label, given in points.items()}, level[alike]
