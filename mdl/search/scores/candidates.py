"""Keeps the catalogue: the table's columns, screened if they are many, and found conditions."""

from collections.abc import Iterable
from math import inf

import numpy as np

from mdl.data.table import Cells, Words
from mdl.language.program import Program
from mdl.search import estimates
from mdl.search.budget import Budget
from mdl.search.jit import Floats
from mdl.search.scores.catalogue import Binned, Binner, Catalogue
from mdl.search.scores.conditions import parts_of
from mdl.search.scores.costs import POINTS_IF
from mdl.search.scores.task import ScoreTask
from mdl.search.scores.terms import Form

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
        """Those that may tell what these chances leave unexplained."""
        task, budget = self._task, self._budget
        is_done = (
            len(self.columns) == len(task.code.schema.columns)
            or len(self._screened) == _MOST_SCREENINGS
        )
        if is_done or any(chances is earlier for earlier in self._screened):
            return
        self._screened.append(chances)
        for name in _telling_columns(task, chances, budget):
            if name not in self.columns and budget.stopped in (None, "effort"):
                self.columns[name] = self._binner.column(name)
                budget.spend(0)
        self.add_conditions([])

    def add_conditions(self, conditions: Iterable[Program]) -> None:
        """With their parts. The oldest make room."""
        for condition in dict.fromkeys(part for whole in conditions for part in parts_of(whole)):
            if self._forms.bits(Form(POINTS_IF, (condition,))) < inf:
                self._conditions.pop(condition, None)
                self._conditions[condition] = self._binner.condition(condition)
        self._conditions = dict([*self._conditions.items()][-_MOST_CONDITIONS:])
        columns = [*self.columns.values(), *self._conditions.values()]
        self.catalogue = Catalogue(columns, self._task.rows.weights)
        self._budget.spend(len(columns) * estimates.TRY_FORM(self._task.layout.rows.count))


def _telling_columns(task: ScoreTask, chances: Floats, budget: Budget) -> list[str]:
    """Those with the best single test of what the chances leave unexplained, in order of name."""
    cells, (shares, weights) = task.layout.rows.cells, task.rows
    names = sorted(column.name for column in task.code.schema.columns)
    if len(names) <= MOST_COLUMNS:
        return names
    slopes = (shares - chances) * weights[:, None]
    gains = {}
    for name in names:
        gains[name] = round(_best_test(cells[name], slopes[:, shares.shape[1] == 2 :], weights), 6)
        # Every column is looked at whatever the effort, so only the clock counts.
        budget.spend(0)
        if budget.stopped in ("time", "interrupt"):
            break
    return sorted(sorted(gains, key=lambda name: -gains[name])[:MOST_COLUMNS])


def _best_test(cells: Cells, slopes: Floats, weights: Floats) -> float:
    if isinstance(cells, Words):
        inside = np.column_stack([np.bincount(cells.codes + 1, slope) for slope in slopes.T])
        sizes = np.bincount(cells.codes + 1, weights)
    else:
        order = cells.argsort(kind="stable")
        ends = np.flatnonzero(cells[order[1:]] > cells[order[:-1]])
        ends = np.append(ends, np.count_nonzero(cells == cells) - 1)
        inside, sizes = slopes[order].cumsum(axis=0)[ends], weights[order].cumsum()[ends]
    spread = sizes * (1 - sizes / weights.sum())
    return float((np.square(inside).sum(axis=1) / (spread + 1)).max())
