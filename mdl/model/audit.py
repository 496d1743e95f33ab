"""From a search's outcome to a model, believing no figure that can be counted again."""

from collections.abc import Mapping
from dataclasses import dataclass
from functools import lru_cache
from math import inf, isclose
from typing import Any

import numpy as np

from mdl.attributes import own_cache
from mdl.coding.code import Code
from mdl.data.table import Table
from mdl.evaluation.evaluation import Evaluation
from mdl.evaluation.frontier import FrontierPoint, Pick
from mdl.evaluation.profile import profiles_of
from mdl.families import family_of
from mdl.language.program import Label, Program
from mdl.model.model import Model
from mdl.model.unrounding import unrounded
from mdl.options import STORED, SearchOptions
from mdl.search.outcome import Outcome, Point
from mdl.search.settings import Settings
from mdl.search.weights import Rounded, row_weights


@dataclass(eq=False)
class Auditor:
    """Remembers each program that it has counted, so that saving on the way stays cheap."""

    _table: Table
    _class_weights: Mapping[str, int] | None
    """These two have the true weights."""
    _searched: Rounded
    _code: Code
    _settings: Settings
    _fingerprint: str

    def __post_init__(self) -> None:
        table, weights, code = self._table, self._class_weights, self._code
        self._total = row_weights(table, weights).sum()
        self._family = family_of(code.grammar)
        self._evaluate = own_cache(self._evaluate_printed_text, 64)
        self._recount = self._family.recount(table, code, weights, self._evaluate)
        self._loss_and_errors = lru_cache(4096)(self._recount.loss_and_errors)
        self._text = lru_cache(4096)(code.grammar.format)

    def model(self, outcome: Outcome) -> Model:
        settings, labels = self._settings, self._table.labels.values
        weights = {label: (settings.class_weight or {}).get(label, 1) for label in labels}
        rounded_total = round(row_weights(self._searched.table, settings.class_weight).sum())
        if self._searched.error or rounded_total != round(self._total):
            outcome = self._under_true_weights(outcome, rounded_total)
        picks = {
            name: Pick(self._checked(point, outcome), float(value), bool(optimal), float(bound))
            for name, (point, value, optimal, bound) in outcome.picks.items()
        }
        objectives = picks[settings.objective].training.objectives(settings.rate)
        trees = {pick.program: pick.tree for pick in picks.values()}.values()
        return Model(
            grammar=self._code.grammar,
            schema=self._code.schema.as_read,
            objective=settings.objective,
            picks=picks,
            frontier=tuple(self._reported(point, outcome) for point in outcome.frontier),
            proved_bits=int(outcome.proved_bits),
            stopped=outcome.stopped,
            seconds=outcome.seconds,
            options=SearchOptions(**{name: _plain(getattr(settings, name)) for name in STORED}),
            directions=dict(settings.directions),
            class_weights=None if settings.class_weight is None else weights,
            fingerprint=self._fingerprint,
            label_values=self._table.label_values,
            unsearched=self._family.unsearched(settings.objective, picks, objectives),
            p_value=outcome.p_value,
            profiles=profiles_of(self._table, self._code.schema, self._code.grammar, trees),
        )

    def _reported(self, point: Point, outcome: Outcome) -> FrontierPoint:
        errors = wrong = int(outcome.errors_of(point))
        total, log_loss = round(self._total), outcome.log_loss_of(point)
        if total != self._table.size:
            wrong = self._recount.wrong_rows(point.program)
        elif log_loss is not None and any(point == c.point for c in outcome.picks.values()):
            log_loss = self._evaluate(point.program).log_loss
        text = self._text(point.program)
        return FrontierPoint(int(point.bits), wrong, text, errors / total, log_loss)

    def _under_true_weights(self, outcome: Outcome, rounded_total: int) -> Outcome:
        code, total, error = self._code, self._total, self._searched.error
        rules = (Program("label", (Label(label),)) for label in code.schema.labels)
        cap = inf if self._settings.max_bits is None else self._settings.max_bits
        return unrounded(
            outcome,
            [Point(n, 0, p) for p in rules if (n := code.bits(p)) is not None and n <= cap],
            self._loss_and_errors,
            self._evaluate(outcome.frontier[0].program).objectives(self._settings.rate),
            self._family.log_loss_objectives,
            lambda errors: int(max(errors / rounded_total - error, 0) * total),
        )

    def _checked(self, point: Point, outcome: Outcome) -> Evaluation:
        found, claimed = self._evaluate(point.program), outcome.errors_of(point)
        if found.bits != point.bits or not isclose(found.wrong_weight, claimed, rel_tol=1e-13):
            raise AssertionError(
                f"internal error: the search claims {point.bits} bits and {claimed} errors "
                f"for a program that has {found.bits} and {found.wrong_weight}: {found.program}"
            )
        if not isclose(self._recount.loss(found), point.loss, rel_tol=1e-9, abs_tol=2):
            raise AssertionError(
                f"internal error: the search misjudged the loss of {found.program}"
            )
        if not found.obeys(self._settings.directions):
            raise AssertionError(f"internal error: the search gave a contrary {found.program}")
        return found

    def _evaluate_printed_text(self, program: Program) -> Evaluation:
        grammar, kind = self._code.grammar, self._family.evaluation
        printed = "\n".join(line.text for line in kind.lines(program, grammar))
        try:
            tree = grammar.parse(printed)
            self._code.encode(tree)
        except ValueError as error:
            raise AssertionError(f"internal error: the search gave a faulty {printed}") from error
        delta, weights = float(self._settings.delta), self._class_weights
        return kind.of(tree, self._table, self._code, delta, weights, self._settings.positive)


def _plain(value: Any) -> Any:
    return value.item() if isinstance(value, np.generic) else value
