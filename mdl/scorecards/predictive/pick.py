"""The predictive pick: a constant unless the guard finds evidence, and else the projection."""

from decimal import Decimal

from mdl.attributes import own_cache
from mdl.data.table import Table
from mdl.errors import MdlError
from mdl.language.program import Program
from mdl.scorecards.catalogue import Binner
from mdl.scorecards.costs import POINTS_IF
from mdl.scorecards.drafts import Drafts
from mdl.scorecards.forms import Forms
from mdl.scorecards.many_labels import MOST_LABELS
from mdl.scorecards.predictive.guard import Guard
from mdl.scorecards.predictive.projection import can_project, project
from mdl.scorecards.rounding import DOUBLINGS, Rounding
from mdl.scorecards.task import ScorecardTask
from mdl.scorecards.writing import write
from mdl.search.budget import DEFAULT_WORK, Budget
from mdl.search.objectives import MILLIBITS
from mdl.search.outcome import Point

_MOST_ROWS = 40_000
"""Past this the mixture is fitted to a sample, which keeps all that it can of each rare label."""
_CONSTANT_PRICE = 0.02


class Predictive:
    def __init__(self, table: Table, binner: Binner, budget: Budget) -> None:
        self._binner = binner
        self._task = task = binner.forms.task
        self._budget = budget
        self._guard = Guard(table, task, budget)
        self._selected: Point | None = None
        self._pick: Point | None = None
        self.p_value: float | None = None
        self._with_kept_columns = own_cache(self._measure_with_kept_columns, 1)
        self._idle_tests = {name: self._any_test(name) for name in task.settings.keep}

    @property
    def pick(self) -> Point | None:
        """Until there is a projection, or once a far better law is found, the two-part pick."""
        best, pick = self._task.best, self._pick
        if pick and (best is None or best is self._selected or pick.loss < _millibits(best)):
            return pick
        if best and self._idle_tests.keys() - {*best.program.columns}:
            return self._with_kept_columns(best.program)
        return best

    def impose(self, card: Point) -> None:
        self._pick = self._selected = card
        self.p_value = self._guard.p_value(card)

    def update(self) -> None:
        """Project anew if the search has found a shorter two-part code."""
        task, budget, best = self._task, self._budget, self._task.best
        if best is None or (self._selected and best.program == self._selected.program):
            return
        budget.extend(max(budget.planned_work, 2 * DEFAULT_WORK))
        self.p_value = self._guard.p_value(best)
        has_many_labels = len(task.code.schema.labels) > MOST_LABELS
        if self.p_value > task.settings.delta and not task.settings.keep:
            cards = self._constants()
        elif budget.stopped or has_many_labels or not can_project(best.program):
            return
        else:
            cards = project(self._sampled(), budget, best.program)
        found = next(filter(None, map(self._with_kept_columns, cards)), None)
        # A projection that was cut short must fit the labels better than what there is.
        rival = self.pick
        if found and (
            not budget.stopped or not found.program.columns or not rival or found.loss < rival.loss
        ):
            self._pick = found
            task.frontier.offer(found)
            self._selected = task.best

    def _sampled(self) -> Binner:
        task = self._task
        if task.layout.rows.count <= _MOST_ROWS:
            return self._binner
        sample = task.layout.sample_by_label(_MOST_ROWS)
        return Binner(Forms(ScorecardTask(sample, task.code, task.settings)))

    def _constants(self) -> list[Program]:
        task = self._task
        found = [point.program for point in task.frontier.points[::-1] if not point.program.columns]
        if len(task.code.schema.labels) > MOST_LABELS:
            return found
        drafts = Drafts(self._binner.forms, self._budget)
        ways = Rounding(drafts, _CONSTANT_PRICE).ways(drafts.constant(), DOUBLINGS, 1)
        return [*(write(whole, drafts) for whole in ways), *found]

    def _any_test(self, name: str) -> Program:
        for group in self._binner.column(name).groups:
            if group.op == POINTS_IF:
                condition: Program = group.form(len(group.bits) // 2).args[0]
                return condition
        raise MdlError(f"cannot keep {name!r}: no term of the grammar tells its rows apart")

    def _measure_with_kept_columns(self, scorecard: Program) -> Point | None:
        """A kept column that the card lacks, as under a contrary direction, gets no points."""
        lacking = [test for name, test in self._idle_tests.items() if name not in scorecard.columns]
        first, *others = scorecard.branches
        body = scorecard.body.with_branches(iter([_extended(first, lacking), *others]))
        return self._task.measure(scorecard.heading.over(body))


def _extended(cards: Program, tests: list[Program]) -> Program:
    if cards.op in ("add_points", "points_for"):
        return Program(cards.op, (cards.args[0], _extended(cards.children[-1], tests)))
    for test in tests:
        cards = Program(POINTS_IF, (cards, Decimal(0), test))
    return cards


def _millibits(point: Point) -> int:
    return point.bits * MILLIBITS + point.loss
