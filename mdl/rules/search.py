"""The search for a rule: the proofs and the improver take turns on one frontier."""

from collections.abc import Sequence
from contextlib import ExitStack, closing
from dataclasses import dataclass
from math import inf

from mdl.errors import MdlError
from mdl.kernels.jit import NEVER
from mdl.language.program import ColumnRef, Program
from mdl.language.tokens import spell
from mdl.rules.exact.prover import Prover
from mdl.rules.improve.greedy import grow_trees
from mdl.rules.improve.improver import Improver
from mdl.rules.task import RuleTask
from mdl.rules.tidy import flatten, tidied, unnested
from mdl.rules.workers import Workers
from mdl.search import estimates
from mdl.search.atoms.sweep import rank_columns
from mdl.search.budget import DEFAULT_WORK, MILLISECOND, Budget, Resumable
from mdl.search.objectives import OBJECTIVES
from mdl.search.outcome import Claim, Outcome, Point, Stopped
from mdl.search.settings import Settings

_SAMPLE_ROWS = 20_000
_TALL_WORDS, _MOST_GROWN_WORDS = 1024, 4096
_BITS_PER_SEARCH, _MOST_SEARCHES = 2500, 4
"""A long program is many short searches, so the improver's work grows with its length."""
_AUDIT_SECONDS_PER_BIT = 1e-4


@dataclass
class _Activity:
    turns: Resumable[None]
    share: float
    spent: float = 0


class RuleSearch:
    def __init__(self, task: RuleTask, budget: Budget, workers: Workers) -> None:
        self._task = task
        self._budget = budget
        self._workers = workers
        self._prover = Prover(task, budget, workers.solver)
        self._searches = 1.0
        for constant in task.constants:
            task.offer(constant)
        if (start := task.settings.start) and not task.offer(start):
            raise _refusal(task, start)

    def _activities(self) -> list[_Activity]:
        task, prover, objective = self._task, self._prover, self._task.settings.objective
        at_rate, by_length, improver = {
            "linear": (0.85, 0.03, 0.12),
            "consistent": (0.05, 0.25, 0.5),
        }.get(objective, (0.06, 0.07, 0.87))
        activities = [
            _Activity(self._improve(grow=True), improver),
            _Activity(prover.at_rate(task.objectives.rate), at_rate),
            _Activity(prover.by_length(), by_length),
        ]
        if objective == "consistent":
            activities.append(_Activity(prover.at_rate(0, most_errors=0), 0.2))
        elif task.max_depth < NEVER and task.objectives.rate:
            # A depth cap puts a floor under the errors, past which no length need be tried.
            activities.append(_Activity(prover.at_rate(0), 0.05))
        return activities

    def _improve(self, grow: bool) -> Resumable[None]:
        task = self._task
        if not any(option.is_if for option in task.code.options[task.code.start]):
            return
        if task.layout.words > _TALL_WORDS:
            yield from self._improve_on_sample(grow)
        yield from _survey(task, grow and task.layout.words <= _MOST_GROWN_WORDS)
        if grow and (best := task.frontier.best(task.settings.objective)):
            self._searches = min(max(best.bits / _BITS_PER_SEARCH, 1), _MOST_SEARCHES)
            self._budget.raise_to(int(DEFAULT_WORK * self._searches))
            self._budget.hold_back(_AUDIT_SECONDS_PER_BIT * best.bits)
        yield from Improver(task, self._budget, self._workers).run()

    def _improve_on_sample(self, grow: bool) -> Resumable[None]:
        """Find the shape of good programs on a sample, and count their errors on every row."""
        task, objective = self._task, self._task.settings.objective
        small = RuleTask(task.layout.sample(_SAMPLE_ROWS), task.code, task.settings)
        for point in task.frontier.points:
            small.offer(point.program)

        def best() -> Point:
            return small.frontier.best(objective) or small.frontier.points[-1]

        def recount(point: Point) -> int:
            task.offer(point.program)
            return estimates.RECOUNT(point.bits, task.layout.rows.count)

        def steps() -> Resumable[None]:
            yield from _survey(small, grow)
            task.ranked_columns = small.ranked_columns
            yield from Improver(small, self._budget, self._workers).run()

        spent, recounted, offered = 0, 0, None
        for work in steps():
            spent += work
            # A long program can take longer to count on every row than to find.
            if recounted <= spent and small.frontier.points and best() is not offered:
                recounted = spent + recount(offered := best())
            yield work
            if spent > DEFAULT_WORK * min(1, task.settings.effort):
                break
        points = small.frontier.points
        for point in [best(), *points[:: 1 + len(points) // 32]] if points else ():
            yield recount(point)

    def run(self, work: float = inf) -> Stopped:
        """Run until a proof, the budget's end or about `work`, and tell which ended it.

        The next turn goes to the activity furthest below its share. The budget is left running.
        """
        budget, bounds = self._budget, self._prover.bounds
        activities, checked, limit = self._activities(), None, budget.spent + work
        improver = activities[0]
        goals = dict.fromkeys([self._task.settings.objective, "linear"])
        with closing(self._workers), closing(self._prover), ExitStack() as stack:
            for activity in activities:
                stack.enter_context(closing(activity.turns))
            while True:
                known = self._task.frontier.points, bounds.size
                if known != checked and all(map(bounds.is_settled, goals)):
                    return "proved"
                if budget.stopped or not activities or budget.spent >= limit:
                    return budget.stopped or ("effort" if activities else "memory")
                checked = known
                activity, before = min(activities, key=lambda a: a.spent / a.share), budget.spent
                try:
                    while budget.spent - before < MILLISECOND and not budget.stopped:
                        budget.spend(next(activity.turns))
                except StopIteration:
                    activities.remove(activity)
                activity.spent += (budget.spent - before) / (
                    self._searches if activity is improver else 1
                )

    def without_proofs(self, grow: bool) -> Resumable[None]:
        """Only look for good rules."""
        with closing(self._workers), closing(self._prover):
            yield from self._improve(grow)

    def tidy_picks(self) -> None:
        task, frontier = self._task, self._task.frontier
        tidy: set[Program] = set()
        patience = self._budget.seconds + 0.4
        hurried = self._budget.is_hurried

        def is_late() -> bool:
            return hurried and self._budget.seconds > patience

        for objective in (task.settings.objective, *OBJECTIVES, task.settings.objective):
            while (point := frontier.best(objective)) and point.program not in tidy:
                if is_late():
                    return
                before = point.program
                if (shorter := tidied(task, before, is_late)) != before:
                    point = task.offer(shorter) or point
                flat = flatten(task, point.program)
                if task.code.bits(flat) == point.bits:
                    frontier.restyle(point, flat)
                tidy |= {before, point.program, flat}

    def _unnest_picks(self) -> None:
        task = self._task
        for point in set(filter(None, map(task.frontier.best, OBJECTIVES))):
            if (joined := unnested(task, point.program, task.code.start)) != point.program:
                plain = point._replace(program=flatten(task, joined))
                # Joined branches share a chance, which may break a direction.
                if task.measure(plain.program) == plain:
                    task.frontier.restyle(point, plain.program)

    def finish(self) -> Outcome:
        self.tidy_picks()
        self._unnest_picks()
        return self.outcome(OBJECTIVES)

    def outcome(self, objectives: Sequence[str]) -> Outcome:
        task, bounds = self._task, self._prover.bounds
        picks = {}
        for name in objectives:
            if point := task.frontier.best(name):
                value, floor = task.frontier.least(name), bounds.lower_bound(name)
                picks[name] = Claim(point, value, floor >= value, floor)
        points, budget, proved = tuple(task.frontier.points), self._budget, bounds.proved_bits()
        state = budget.stopped, budget.seconds, budget.share_done
        return Outcome(points, picks, proved, *state, objectives=task.objectives)


def _survey(task: RuleTask, grow: bool) -> Resumable[None]:
    """Look at every column once, and then grow a greedy tree if asked."""
    if not task.ranked_columns:
        yield from rank_columns(task)
    if grow:
        yield from grow_trees(task)


def _refusal(task: RuleTask, start: Program) -> MdlError:
    task.code.encode(start)
    fault = "is longer or deeper than the caps allow"
    if (tests := len(start.columns)) > task.max_tests:
        fault = f"has more tests than the {task.max_tests} allowed: {tests}"
    elif columns := task.disobeyed(start):
        names = ", ".join(spell(ColumnRef(name)) for name in columns)
        fault = f"cannot be shown to keep to the direction stated for {names}"
    return MdlError(f"the program to start from {fault}")


def workers_for(settings: Settings, budget: Budget) -> Workers:
    if budget.link is None:
        return Workers(settings, budget)
    from mdl.rules.cluster.workers import ClusterWorkers  # Dask is slow to import.

    return ClusterWorkers(settings, budget, budget.link)
