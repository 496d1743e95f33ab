"""Writes a trend so that a column's typical value, and so a missing cell, gets no points."""

from collections.abc import Collection, Iterator
from decimal import Decimal
from math import floor
from typing import Any

import numpy as np

from mdl.attributes import own_cache
from mdl.coding.steps import step_code
from mdl.coding.thresholds import threshold_code
from mdl.language.points import FLOOR_SHARE, SLACK
from mdl.language.program import ColumnRef
from mdl.language.tokens import EXACT
from mdl.scorecards.task import ScorecardTask
from mdl.scorecards.terms import Form, on_column
from mdl.search.ladder import cheapest_cut

_OPEN_OPS = {
    "per": "per",
    "per_around": "per",
    "per_above": "per_above",
    "per_around_down_to": "per_above",
    "per_up_to": "per_up_to",
    "per_below": "per_up_to",
    "per_around_up_to": "per_up_to",
}
_MEDIAN_ROWS = 100_000
"""An anchor is round, so an even sample of so many rows gives it as well as all would."""
_MOST_HALVINGS = 12


def opened(form: Form) -> Form | None:
    """The same line without its step and anchor, if the form is a line on a column."""
    if form.op not in _OPEN_OPS or not isinstance(form.args[0], ColumnRef):
        return None
    op = _OPEN_OPS[form.op]
    return Form(op, (form.args[0], None, *form.args[-1:] * (op != "per")))


def is_round(step: Decimal) -> bool:
    """Whether it is 1, 2 or 5 times a power of ten, by which a reader can divide at a glance."""
    return step.normalize(EXACT).as_tuple().digits in ((1,), (2,), (5,))


class Trends:
    def __init__(self, task: ScorecardTask, ops: Collection[str]) -> None:
        """`ops` are the grammar's kinds of term. Without anchored ones, a trend counts from 0."""
        self._task = task
        self._ops = ops
        self.is_anchored = "per_around" in ops
        self.quantiles = own_cache(self._quantiles)
        self.fixed = own_cache(self._fixed, 1 << 14)

    def steps(self, name: str) -> dict[Decimal, int]:
        """The usual steps of a column, with their bits."""
        return step_code(self._task.code.schema.column(name)).listed

    def _quantiles(self, name: str) -> tuple[float, float, float]:
        """The least, the median and the greatest cell."""
        cells: Any = self._task.layout.rows.cells[name]
        present = ~np.isnan(cells)
        if not present.any():
            return 0.0, 0.0, 0.0
        rows = np.flatnonzero(present & (self._task.row_shares > 0))
        rows = rows[:: 1 + len(rows) // _MEDIAN_ROWS] if len(rows) else present
        weights = self._task.row_shares[rows]
        median = np.quantile(cells[rows], 0.5, weights=weights, method="inverted_cdf")
        return float(np.nanmin(cells)), float(median), float(np.nanmax(cells))

    def _roundest(self, name: str, above: float, up_to: float) -> Decimal:
        """The cheapest threshold in that range and within the data."""
        code = threshold_code(self._task.code.schema.column(name))
        low = max(above + (up_to - above) * 1e-6, self.quantiles(name)[0])
        cut = cheapest_cut(code, low, float(np.nextafter(up_to, np.inf)))
        return cut[1] if cut else Decimal(repr(up_to))

    def _fixed(self, form: Form, step: Decimal) -> Form:
        """An open form with that step. The median lies within one step above its anchor."""
        column, _, *bend = form.args
        median = self.quantiles(column.name)[1]
        if form.op == "per_above" and median < bend[0] + step:
            return Form(form.op, (column, step, *bend))
        if form.op == "per_up_to" and median >= bend[0] and "per_below" in self._ops:
            return Form("per_below", (column, step, *bend))
        op = {"per": "per_around", "per_above": "per_around_down_to"}.get(form.op)
        if (op := op or "per_around_up_to") not in self._ops:
            return Form(form.op, (column, step, *bend))
        anchor = EXACT.multiply(step, floor(median / float(step) + SLACK))
        if anchor < max([self.quantiles(column.name)[0], *bend * (form.op == "per_above")]):
            anchor = self._roundest(column.name, median - float(step), median)
        return Form(op, (column, step, anchor, *bend))

    def doublings(self, name: str) -> Iterator[Form]:
        """The trends by doublings that suit a column."""
        least, median, most = self.quantiles(name)
        if least < 0:
            return
        firsts = [step for step in self.steps(name) if step.as_tuple().digits[0] in (1, 3)]
        if "per_doubling_down_to" not in self._ops:
            yield from (on_column("per_doubling", name, step) for step in firsts)
            return
        for step in firsts:
            if least <= step and median < 2 * step < most:
                yield on_column("per_doubling", name, step)
        if median <= 0 or most < 4 * max(least, median / 2):
            return
        anchor = self._round_step(name, median / 1.6, median)
        if float(anchor) * FLOOR_SHARE <= least:
            yield on_column("per_doubling_around", name, anchor)
        cells: Any = self._task.layout.rows.cells[name]
        smallest = cells[cells > 0].min()
        for halvings in range(1, _MOST_HALVINGS):
            low = float(anchor) / 2**halvings
            if least < low and smallest < 2 * low:
                stated = self._round_step(name, low * (1 - 1e-5), 1.99 * low)
                yield on_column("per_doubling_down_to", name, anchor, stated)

    def _round_step(self, name: str, above: float, up_to: float) -> Decimal:
        least = self.quantiles(name)[0]
        listed = (step for step in self.steps(name) if above < step <= up_to and step >= least)
        return next(listed, None) or self._roundest(name, above, up_to)
