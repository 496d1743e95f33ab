"""The way in: one search from its budget to its outcome."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from functools import partial
from typing import TYPE_CHECKING

from mdl.coding.code import Code
from mdl.data.table import Table
from mdl.errors import MdlError
from mdl.search.budget import DEFAULT_WORK, Budget
from mdl.search.first_run import first_run
from mdl.search.layout import Layout
from mdl.search.objectives import OBJECTIVES, SCORE_OBJECTIVES
from mdl.search.outcome import Outcome
from mdl.search.rules.search import RuleSearch
from mdl.search.rules.task import RuleTask
from mdl.search.rules.workers import workers_for
from mdl.search.settings import Settings

if TYPE_CHECKING:
    from mdl.search.cluster import Link


def search(
    table: Table,
    code: Code,
    settings: Settings,
    watch: Callable[[Outcome], None] = lambda _: None,
    deadline: float | None = None,
) -> Outcome:
    """`watch` is called a few times a second, from the thread that started the search.

    A caller that needs part of the time limit for itself gives a `deadline` on `time.monotonic`.
    """
    with started(table, settings, deadline) as (budget, link):
        layout = Layout.of(table, settings.class_weight)
        workers = partial(workers_for, settings, budget, link)
        if code.grammar.has_scores:
            # A search for a rule loads none of a score's kernels.
            from mdl.search.scores.search import ScoreSearch
            from mdl.search.scores.task import ScoreTask

            scores = ScoreSearch(table, ScoreTask(layout, code, settings), budget, workers)
            with budget.reporting(lambda: watch(scores.outcome([settings.objective]))):
                budget.stop(scores.run())
            outcome = scores.outcome(SCORE_OBJECTIVES)
        else:
            rules = RuleSearch(RuleTask(layout, code, settings), budget, workers())
            with budget.reporting(lambda: watch(rules.outcome([settings.objective]))):
                budget.stop(rules.take_turns())
            rules.tidy_picks()
            outcome = rules.outcome(OBJECTIVES)
    if settings.objective not in outcome.picks and settings.objective != "consistent":
        found = "exists" if outcome.stopped == "proved" else "was found"
        raise MdlError(f"no program as good as the best constant {found} within the caps")
    return outcome


@contextmanager
def started(
    table: Table, settings: Settings, deadline: float | None
) -> Iterator[tuple[Budget, "Link | None"]]:
    """A running budget, and the link to the cluster if there is one."""
    # Counted work grows a little with the table, as the least useful search does.
    rows = table.rows.count if table.copies is None else int(table.copies.sum())
    cells = rows * len(table.schema.columns)
    budget = Budget(settings, int(DEFAULT_WORK * min(5, max(1, cells / 8e5))))
    with budget.running(), first_run():
        budget.start(deadline)
        if settings.cluster is None:
            yield budget, None
            return
        try:
            from mdl.search.cluster import connect
        except ImportError as error:
            raise MdlError(f"a cluster needs Dask: install the extra 'cluster' ({error})") from None
        with connect(settings.cluster, budget) as link:
            yield budget, link
