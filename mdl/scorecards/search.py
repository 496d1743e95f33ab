"""The search for a scorecard: the shortest two-part code first, and then the predictive card."""

from collections.abc import Callable, Sequence
from contextlib import closing

from threadpoolctl import threadpool_limits

from mdl.coding.census import Census
from mdl.data.table import Table
from mdl.errors import MdlError
from mdl.rules.workers import Workers
from mdl.scorecards.catalogue import Binner
from mdl.scorecards.forms import Forms
from mdl.scorecards.improver import TALL_ROWS, ScorecardImprover
from mdl.scorecards.many_labels import MOST_LABELS, offer_chance_trees
from mdl.scorecards.predictive.pick import Predictive
from mdl.scorecards.refit import refitted
from mdl.scorecards.task import ScorecardTask
from mdl.search import estimates
from mdl.search.budget import Budget
from mdl.search.objectives import SCORECARD_OBJECTIVES
from mdl.search.outcome import Outcome, Stopped

_SAMPLE_ROWS = 30_000
_LISTING_SHARE = 0.005
_FIRST_SHARE = 0.5
"""Of a time limit, what the first search for a two-part code may take."""


class ScorecardSearch:
    def __init__(
        self, table: Table, task: ScorecardTask, budget: Budget, workers: Callable[[], Workers]
    ) -> None:
        self._task = task
        self._budget = budget
        self._workers = workers
        self._binner = Binner(Forms(task))
        self._predictive = Predictive(table, self._binner, budget)
        start = task.settings.start
        if start and not task.settings.refit and not task.offer(start):
            task.code.encode(start)
            raise MdlError("the score to start from does not keep to the caps or the directions")

    def run(self) -> Stopped:
        # More threads gain little on matrices this small, and would change their last digits.
        with threadpool_limits(1, "blas"):
            return self._refit() if self._task.settings.refit else self._search()

    def _refit(self) -> Stopped:
        task = self._task
        assert task.settings.start
        task.code.encode(task.settings.start)
        card = refitted(task.settings.start, self._binner.forms, self._budget)
        if not (point := task.offer(card)):
            raise MdlError("the refitted card does not keep to the caps or the directions")
        self._predictive.impose(point)
        return "effort"

    def _search(self) -> Stopped:
        task, budget, objective = self._task, self._budget, self._task.settings.objective
        with budget.stage(_FIRST_SHARE):
            is_proved = self._list_shortest()
        if is_proved or len(task.code.schema.labels) > MOST_LABELS:
            if not is_proved:
                offer_chance_trees(self._binner.forms, budget, self._workers)
            self._predictive.update()
            is_settled = is_proved and (objective == "two-part" or not task.best)
            return "proved" if is_settled else budget.stopped or "effort"
        with closing(ScorecardImprover(self._binner, budget, self._workers)) as improver:
            with budget.stage(_FIRST_SHARE):
                self._begin(improver)
                improver.improve()
            self._predictive.update()
            while not (budget.repeatable or budget.stopped):
                improver.improve()
                self._predictive.update()
        return budget.stopped or "effort"

    def _begin(self, improver: ScorecardImprover) -> None:
        task, budget = self._task, self._budget
        starts = [start] if (start := task.settings.start) else []
        if task.layout.rows.count <= TALL_ROWS:
            improver.begin(starts)
            return
        # A sample finds the terms. All the rows then settle their thresholds and points.
        small = ScorecardTask(task.layout.sample(_SAMPLE_ROWS), task.code, task.settings)
        with closing(ScorecardImprover(Binner(Forms(small)), budget, self._workers)) as scout:
            scout.begin(starts)
            scout.improve(budget.planned_work / 4)
        found, best = small.frontier.points, [small.best] if small.best else []
        for point in (*best, *found[:: 1 + len(found) // 8]):
            task.offer(point.program)
        improver.begin([point.program for point in best], explore=False)

    def _list_shortest(self) -> bool:
        """Offer every program in order of length, and tell whether that settles `two-part`.

        A cap on bits that the whole budget can reach gets all of it, and else a small share does.
        """
        task, budget, code = self._task, self._budget, self._task.code
        if task.settings.scale:
            return False
        census, each = Census(code), estimates.MEASURE_SCORECARD(2, task.layout.rows.count + 5000)
        labels = code.schema.labels
        # With two labels, a scorecard for the other one is a mirror image of the same length.
        affordable = budget.planned_work / each * (1 if task.positive is None else 2)
        capped = range(task.max_bits + 1) if task.max_bits < 40 else None
        if not capped or sum(census.count(code.start, bits) for bits in capped) > affordable:
            affordable *= _LISTING_SHARE
        for bits in range(task.max_bits + 1):
            affordable -= census.count(code.start, bits)
            if affordable < 0 and (task.best or affordable < -1000):
                return False
            for scorecard in census.listed(code.start, bits):
                if task.positive is None or scorecard.heading.positive == labels[task.positive]:
                    task.offer(scorecard)
                    budget.spend(each)
                if budget.is_hurried and task.best:
                    return False
            task.proved_bits = bits
            if any(claim.optimal for claim in task.claims(["two-part"], None).values()):
                break
        return True

    def finish(self) -> Outcome:
        return self.outcome(SCORECARD_OBJECTIVES)

    def outcome(self, objectives: Sequence[str]) -> Outcome:
        task, budget, predictive = self._task, self._budget, self._predictive
        claims = task.claims(objectives, predictive.pick)
        points = [*task.frontier.points, *(claim.point for claim in claims.values())]
        return Outcome(
            tuple(task.frontier.points),
            claims,
            task.proved_bits,
            budget.stopped,
            budget.seconds,
            budget.share_done,
            {point.program: task.errors(point.program) for point in points},
            task.objectives.rows,
            predictive.p_value,
        )
