"""Keeps the catalogue: the table's columns, screened if they are many, and found conditions."""

from collections.abc import Iterable
from math import inf

import numpy as np

from mdl.data.table import Cells, Words
from mdl.kernels.jit import Floats
from mdl.language.program import Program
from mdl.scorecards.catalogue import Binned, Binner, Catalogue
from mdl.scorecards.conditions import parts_of
from mdl.scorecards.task import ScorecardTask
from mdl.scorecards.terms import on_condition
from mdl.search import estimates
from mdl.search.budget import Budget

MOST_COLUMNS = 128
_MOST_SCREENINGS = 4
_MOST_CONDITIONS = 150


class Candidates:
    def __init__(self, binner: Binner, budget: Budget) -> None:
        self._binner = binner
        self._forms = binner.forms
        self._task = binner.forms.task
        self._budget = budget
        self.columns: dict[str, Binned] = {}
        self._conditions: dict[Program, Binned] = {}
        self.catalogue = Catalogue([], self._task.rows.weights)
        self._screened: list[Floats] = []

    def add_columns(self, chances: Floats) -> None:
        """Adds the columns that correlate most with the residuals of these chances."""
        task, budget = self._task, self._budget
        is_done = len(self.columns) == len(task.code.schema.scalar_names)
        is_done |= len(self._screened) == _MOST_SCREENINGS
        if is_done or any(chances is earlier for earlier in self._screened):
            return
        self._screened.append(chances)
        for name in _telling_columns(task, chances, budget):
            if name not in self.columns and budget.stopped in (None, "effort"):
                self.columns[name] = self._binner.column(name)
                budget.spend(0)
        self.add_conditions([])

    def add_conditions(self, conditions: Iterable[Program]) -> None:
        """Adds conditions and their parts, and drops the oldest if there are too many."""
        for condition in dict.fromkeys(part for whole in conditions for part in parts_of(whole)):
            if self._forms.bits(on_condition(condition)) < inf:
                self._conditions.pop(condition, None)
                self._conditions[condition] = self._binner.condition(condition)
        self._conditions = dict([*self._conditions.items()][-_MOST_CONDITIONS:])
        columns = [*self.columns.values(), *self._conditions.values()]
        self.catalogue = Catalogue(columns, self._task.rows.weights)
        self._budget.spend(len(columns) * estimates.TRY_FORM(self._task.layout.rows.count))


def _telling_columns(task: ScorecardTask, chances: Floats, budget: Budget) -> list[str]:
    """Those with the best single test of what the chances leave unexplained, in order of name."""
    cells, (shares, weights) = task.layout.rows.cells, task.rows
    names = task.code.schema.scalar_names
    if len(names) <= MOST_COLUMNS:
        return names
    gradients = ((shares - chances) * weights[:, None])[:, shares.shape[1] == 2 :]
    gains = {}
    for name in names:
        gains[name] = round(_best_test(cells[name], gradients, weights), 6)
        # Every column is looked at whatever the effort, so only the clock counts.
        budget.spend(0)
        if budget.is_hurried:
            break
    return sorted(sorted(gains, key=lambda name: -gains[name])[:MOST_COLUMNS])


def _best_test(cells: Cells, gradients: Floats, weights: Floats) -> float:
    if isinstance(cells, Words):
        inside = np.column_stack([np.bincount(cells.codes + 1, each) for each in gradients.T])
        sizes = np.bincount(cells.codes + 1, weights)
    else:
        order = cells.argsort(kind="stable")
        ends = np.flatnonzero(cells[order[1:]] > cells[order[:-1]])
        ends = np.append(ends, np.count_nonzero(cells == cells) - 1)
        inside, sizes = gradients[order].cumsum(axis=0)[ends], weights[order].cumsum()[ends]
    spread = sizes * (1 - sizes / weights.sum())
    return float((np.square(inside).sum(axis=1) / (spread + 1)).max())
