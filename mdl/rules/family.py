"""Rules as a family of programs: their options, their search and their frontier."""

from collections.abc import Mapping
from typing import TYPE_CHECKING, Any

from mdl.coding.code import Code
from mdl.data.table import Table
from mdl.errors import MdlError
from mdl.evaluation.evaluation import Evaluation
from mdl.evaluation.frontier import Columns, FrontierPoint, Pick
from mdl.language.grammar import Grammar
from mdl.language.program import Program
from mdl.rules.evaluation import RuleEvaluation
from mdl.rules.recount import RuleRecount
from mdl.search.objectives import Objectives
from mdl.search.outcome import Search
from mdl.search.settings import Settings

if TYPE_CHECKING:
    from mdl.search.budget import Budget


class Errors:
    def __init__(self, is_weighted: bool) -> None:
        errors = "weighted errors" if is_weighted else "errors"
        self.name, self.unit = "weighted error" if is_weighted else "rows wrong", "%"
        self.least, self.beats = f"fewest {errors}", f"makes fewer {errors}"

    def of(self, point: FrontierPoint) -> tuple[float, float]:
        return 100 * point.weighted_error, 100 * (point.test_error or 0)

    def is_zero(self, point: FrontierPoint) -> bool:
        return not point.errors

    def columns(self, errors: Columns, is_tested: bool) -> Columns:
        return errors | {"test error": (lambda p: f"{p.test_error:.1%}") if is_tested else None}

    def brief(self, program: str, *_: Any, **__: Any) -> str:
        return program


class Rules:
    grammar, objective = "classifier", "two-part"
    log_loss_objectives: tuple[str, ...] = ()
    evaluation: type[Evaluation] = RuleEvaluation
    recount, loss = RuleRecount, Errors

    def configured(
        self, settings: Settings, table: Table, grammar: Grammar, scale: Any
    ) -> Settings:
        if settings.objective == "predictive":
            raise MdlError("the objective predictive needs chances, so use it with risk")
        asked = {"keep": settings.keep, "refit": settings.refit, "scale": scale is not None}
        if option := next(filter(asked.get, asked), None):
            raise MdlError(f"{option} is for scores, so use it with risk")
        return settings

    def as_start(self, start: Program, *_: Any, **__: Any) -> Program:
        return start

    def search(self, table: Table, code: Code, settings: Settings, budget: "Budget") -> Search:
        from mdl.rules.search import RuleSearch, workers_for  # These import numba.
        from mdl.rules.task import RuleTask
        from mdl.search.layout import Layout

        task = RuleTask(Layout.of(table, settings.class_weight), code, settings)
        return RuleSearch(task, budget, workers_for(settings, budget))

    def unsearched(
        self, objective: str, picks: Mapping[str, Pick], objectives: Objectives
    ) -> tuple[str, ...]:
        """A search looks as far as its own objective will pay.

        One that would pay more for an error less may want a longer rule than any that was tried.
        """
        own = picks[objective]

        def pays(name: str) -> float:
            return objectives.bits_per_error(name, own.training.wrong_weight, own.bits)

        return tuple(
            name
            for name, pick in picks.items()
            if name != objective and own.errors and not pick.optimal
            if pick.bits >= own.bits and pays(name) > pays(objective)
        )
