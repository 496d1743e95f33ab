"""Scorecards as a family of programs: their options, their search and their frontier."""

from collections.abc import Callable, Mapping
from functools import partial
from math import log
from typing import TYPE_CHECKING, Any

from mdl.coding.code import Code
from mdl.data.table import Table
from mdl.evaluation.evaluation import Evaluation
from mdl.evaluation.frontier import Columns, FrontierPoint
from mdl.language.cards import body_rule
from mdl.language.grammar import Grammar
from mdl.language.program import Program
from mdl.scorecards.conversion import as_scorecard
from mdl.scorecards.evaluation import ScorecardEvaluation
from mdl.scorecards.settings import with_card_options
from mdl.search.objectives import MILLIBITS
from mdl.search.outcome import Search
from mdl.search.settings import Settings
from mdl.search.weights import row_weights

if TYPE_CHECKING:
    from mdl.search.budget import Budget


class LogLoss:
    name, unit, least = "log loss", "", "least log loss"

    def __init__(self, is_weighted: bool) -> None:
        self._title = "weighted " * is_weighted + self.name
        self.beats = f"has a lower {self._title}"

    def of(self, point: FrontierPoint) -> tuple[float, float]:
        return point.log_loss or 0, point.test_log_loss or 0

    def is_zero(self, point: FrontierPoint) -> bool:
        return False

    def columns(self, errors: Columns, is_tested: bool) -> Columns:
        def tested(point: FrontierPoint) -> str:
            return "-" if point.test_log_loss is None else f"{point.test_log_loss:.4f}"

        loss: Columns = {self._title: lambda point: f"{point.log_loss:.4f}"}
        return loss | {"test loss": tested if is_tested else None} | errors

    def brief(self, program: str, beside: Program, grammar: Grammar) -> str:
        """A heading would fill the line, so it is cut down to what differs."""
        tree = grammar.parse(program)
        if tree.heading._replace(doubling=0) != beside.heading._replace(doubling=0):
            return program
        body = grammar.format(tree.body, body_rule(tree, grammar))
        return f"{body}  (doubling at {tree.heading.doubling})"


class ScorecardRecount:
    def __init__(
        self,
        table: Table,
        code: Code,
        weights: Mapping[str, int] | None,
        evaluate: Callable[[Program], Evaluation],
    ) -> None:
        self._problem = table, code.grammar, code.schema.labels, row_weights(table, weights)
        self._evaluate = evaluate

    def loss(self, evaluation: Evaluation) -> float:
        fit = evaluation.weights and evaluation.own_fit(evaluation.tree, *self._problem)
        nats = fit.log_loss if fit else evaluation.weighed.log_loss
        return evaluation.effective_rows * (nats / log(2)) * MILLIBITS

    def loss_and_errors(self, program: Program) -> tuple[int, int]:
        evaluation = self._evaluate(program)
        return int(self.loss(evaluation) + 1e-6), evaluation.wrong_weight

    def wrong_rows(self, program: Program) -> int:
        return self._evaluate(program).errors


class Scorecards:
    grammar, objective = "scorecard", "predictive"
    log_loss_objectives: tuple[str, ...] = ("two-part", "predictive")
    evaluation: type[Evaluation] = ScorecardEvaluation
    recount, loss = ScorecardRecount, LogLoss
    configured = staticmethod(with_card_options)
    as_start = staticmethod(as_scorecard)

    def search(self, table: Table, code: Code, settings: Settings, budget: "Budget") -> Search:
        from mdl.rules.search import workers_for  # These import numba.
        from mdl.scorecards.search import ScorecardSearch
        from mdl.scorecards.task import ScorecardTask
        from mdl.search.layout import Layout

        task = ScorecardTask(Layout.of(table, settings.class_weight), code, settings)
        return ScorecardSearch(table, task, budget, partial(workers_for, settings, budget))

    def unsearched(self, *_: Any, **__: Any) -> tuple[str, ...]:
        return ()
