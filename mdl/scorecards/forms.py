"""What each form counts on a task's rows, what it costs, and which sign its points may take."""

from decimal import Decimal
from math import inf
from typing import NamedTuple

import numpy as np

from mdl.attributes import own_cache
from mdl.kernels.jit import Floats
from mdl.language.directions import term_sign
from mdl.language.evaluate import evaluate
from mdl.language.points import COUNTS
from mdl.language.program import IF, Program
from mdl.scorecards.costs import POINTS_IF, START, Costs
from mdl.scorecards.task import ScorecardTask
from mdl.scorecards.terms import Form, on_condition
from mdl.scorecards.trends import Trends, opened
from mdl.search.layout import unpack

_STEP_MARGIN = 4
"""A step that is fixed early must gain this many bits, as it leaves less room for rounding."""
_CACHED_CELLS = 1 << 25


class Feature(NamedTuple):
    """A form's count on each row, less `mean` and over `scale`. A condition's stays 0 or 1."""

    values: Floats
    mean: float = 0.0
    scale: float = 1.0


class Forms:
    def __init__(self, task: ScorecardTask) -> None:
        self.task = task
        self.costs = Costs(task.code)
        self.has_forks = IF in self.costs.options
        self.trends = Trends(task, self.costs.options)
        size = max(16, min(4096, _CACHED_CELLS // task.layout.rows.count))
        self.feature = own_cache(self._feature, size)
        self.bits = own_cache(self._bits, 1 << 16)
        self.sign = own_cache(self._sign, 1 << 16)

    def _feature(self, form: Form) -> Feature:
        task = self.task
        if form.op == START:
            return Feature(np.ones(task.layout.rows.count))
        if form.op == POINTS_IF:
            return Feature(unpack(task.formulas.behaviour(form.args[0])).astype(np.float64))
        args = [evaluate(arg, task.layout.rows, task.code.grammar) for arg in form.args]
        if form.is_open and self.trends.is_anchored:
            args[0] = np.nan_to_num(args[0], nan=self.trends.quantiles(form.columns[0])[1])
        counts = np.clip(np.nan_to_num(count(form, *args)), -1e100, 1e100)
        mean = float(np.average(counts, weights=task.weights))
        scale = float(np.average(np.square(counts - mean), weights=task.weights)) ** 0.5 or 1
        return Feature((counts - mean) / scale, mean, scale)

    def share(self, form: Form) -> float:
        """The share of the rows on which a condition holds."""
        return float(self.task.row_shares @ self.feature(form).values)

    def _bits(self, form: Form) -> float:
        """Before its points are known. Infinite if the grammar or a direction forbids it."""
        if form.op == START:
            return self.costs.start
        if self.sign(form) is None:
            return inf
        if form.is_open:
            # The coarsest step is the cheapest, but has the roundest anchor too.
            steps = [*self.trends.steps(form.columns[0])][:4] or [Decimal(1)]
            return self.costs.term(*self.trends.fixed(form, steps[-1]))
        return self.costs.term(*form) + (_STEP_MARGIN if opened(form) else 0)

    def missing_term(self, form: Form) -> Form | None:
        """The term for missing cells that must come with a trend which counts them as 0."""
        if not form.is_trend or self.trends.is_anchored:
            return None
        # The test has no codeword if the column is never missing.
        subjects = Program("column", form.args[:1]), form.args[0]
        forms = (on_condition(Program("missing", (subject,))) for subject in subjects)
        return next((form for form in forms if self.bits(form) < inf), None)

    def _sign(self, form: Form) -> int | None:
        return term_sign(*form, self.task.settings.directions, self.task.code.grammar)


def count(form: Form, cells: Floats, step: float | None, *places: float) -> Floats:
    """As `COUNTS`, but with an open step the count is in the column's own unit, and not whole."""
    with np.errstate(all="ignore"):
        if step is not None:
            return np.asarray(COUNTS[form.op](cells, step, *places))
        if form.op == "per_above":
            return np.maximum(cells - places[0], 0)
        return np.minimum(cells, places[0]) if places else cells
