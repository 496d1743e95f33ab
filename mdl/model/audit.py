"""From a search's outcome to a model, believing no figure that can be counted again."""

from collections.abc import Mapping
from dataclasses import replace
from functools import lru_cache
from math import fsum, inf, isclose, log
from typing import Any

import numpy as np

from mdl.caching import own_cache
from mdl.coding.code import Code
from mdl.data.table import Table, total
from mdl.language.cards import card_lines
from mdl.language.directions import obeys
from mdl.language.evaluate import evaluate, mistakes
from mdl.language.lines import branch_lines
from mdl.language.program import Label, Program
from mdl.model.answers import branch_chances
from mdl.model.chances import score_fit
from mdl.model.measure import Score, measure
from mdl.model.model import Model
from mdl.model.result import FrontierPoint, Pick
from mdl.model.unrounding import unrounded
from mdl.search.objectives import MILLIBITS
from mdl.search.outcome import Outcome, Point
from mdl.search.settings import Settings
from mdl.search.weights import Rounded, row_weights

_BITSET_BYTES = 200_000_000


class Auditor:
    """Remembers each program that it has counted, so that saving on the way stays cheap."""

    def __init__(
        self,
        table: Table,
        code: Code,
        settings: Settings,
        fingerprint: str,
        class_weights: Mapping[str, int] | None,
        searched: Rounded,
    ) -> None:
        """`table` and `class_weights` have the true weights."""
        self._table = table
        self._code = code
        self._settings = settings
        self._fingerprint = fingerprint
        self._class_weights = class_weights
        self._searched = searched
        self._weights = row_weights(table, class_weights)
        self._recount = own_cache(self._true_loss_and_errors, 4096)
        self._score = own_cache(self._score_printed_text, 64)
        self._text = lru_cache(4096)(code.grammar.format)
        self._bitset = own_cache(self._rows_where, 8 * _BITSET_BYTES // table.rows.count + 1)

    def model(self, outcome: Outcome) -> Model:
        settings, labels = self._settings, self._table.labels.values
        weights = {label: (settings.class_weight or {}).get(label, 1) for label in labels}
        whole = round(row_weights(self._searched.table, settings.class_weight).sum())
        if self._searched.error or whole != round(self._weights.sum()):
            outcome, whole = self._under_true_weights(outcome, whole), round(self._weights.sum())
        picks = {
            name: Pick(
                self._checked(point, outcome.errors_of(point)),
                float(value),
                bool(optimal),
                float(bound),
            )
            for name, (point, value, optimal, bound) in outcome.picks.items()
        }
        picked = [claim.point for claim in outcome.picks.values()]
        points = {point.bits: point for point in outcome.frontier}
        if not self._code.grammar.has_scores:
            points |= {point.bits: point for point in picked}
        is_weighted, frontier = whole != self._table.size, []
        for point in map(points.__getitem__, sorted(points)):
            errors = wrong = int(outcome.errors_of(point))
            log_loss = None
            if point.program.is_score:
                log_loss = point.loss / MILLIBITS * log(2) / outcome.effective_rows
                if is_weighted:
                    wrong = self._score(point.program).errors
                elif point in picked:
                    log_loss = self._score(point.program).log_loss
            elif is_weighted:
                wrong = self._count(self._wrong_rows(point.program))
            text = self._text(point.program)
            frontier.append(FrontierPoint(int(point.bits), wrong, text, errors / whole, log_loss))
        model = Model(
            grammar=self._code.grammar,
            schema=self._code.schema,
            objective=settings.objective,
            picks=picks,
            frontier=tuple(frontier),
            proved_bits=int(outcome.proved_bits),
            stopped=outcome.stopped,
            seconds=outcome.seconds,
            rate=_plain(settings.rate),
            max_bits=_plain(settings.max_bits),
            max_depth=_plain(settings.max_depth),
            max_tests=_plain(settings.max_tests),
            directions=dict(settings.directions),
            class_weights=None if settings.class_weight is None else weights,
            fingerprint=self._fingerprint,
            p_value=outcome.p_value,
            keep=settings.keep,
            refit=settings.refit,
            label_values=self._table.label_values,
        )
        return replace(model, unsearched=model.beyond_the_search())

    def _under_true_weights(self, outcome: Outcome, rounded_total: int) -> Outcome:
        code, total, error = self._code, self._weights.sum(), self._searched.error
        if not outcome.frontier:
            return outcome
        rules = (Program("label", (Label(label),)) for label in code.schema.labels)
        cap = inf if self._settings.max_bits is None else self._settings.max_bits
        constants = [Point(n, 0, p) for p in rules if (n := code.bits(p)) is not None and n <= cap]
        objectives = self._score(outcome.frontier[0].program).objectives(self._settings.rate)
        return unrounded(
            outcome,
            constants,
            self._recount,
            objectives,
            lambda errors: int(max(errors / rounded_total - error, 0) * total),
        )

    def _true_loss_and_errors(self, program: Program) -> tuple[int, int]:
        if not program.is_score:
            errors = round(fsum(self._weights[self._unpacked(self._wrong_rows(program))].tolist()))
            return errors, errors
        loss = self._weighted_log_loss(score := self._score(program)) / log(2)
        return int(score.effective_rows * loss * MILLIBITS + 1e-6), score.wrong_weight

    def _checked(self, point: Point, claimed: int) -> Score:
        score = self._score(point.program)
        errors = score.wrong_weight
        if score.bits != point.bits or not isclose(errors, claimed, rel_tol=1e-13):
            raise AssertionError(
                f"internal error: the search claims {point.bits} bits and {claimed} errors "
                f"for a program that has {score.bits} and {errors}: {score.program}"
            )
        if score.tree.is_score:
            loss = score.effective_rows * self._weighted_log_loss(score) / log(2) * MILLIBITS
            if not isclose(loss, point.loss, rel_tol=1e-9, abs_tol=2):
                raise AssertionError(
                    f"internal error: the search misjudged the loss of {score.program}"
                )
        settings = self._settings
        has_shares = (
            settings.directions and not score.tree.is_score and None not in score.tree.branch_labels
        )
        chances = branch_chances(score, str(settings.positive)) if has_shares else None
        if not obeys(score.tree, settings.directions, settings.positive, score.grammar, chances):
            raise AssertionError(f"internal error: the search gave a contrary {score.program}")
        return score

    def _weighted_log_loss(self, score: Score) -> float:
        if not score.weights:
            return score.weighed.log_loss
        table, labels = self._table, self._code.schema.labels
        return score_fit(
            score.tree, table, score.grammar, labels, row_weights(table, score.weights)
        ).log_loss

    def _count(self, bitset: int) -> int:
        if (counts := self._table.counts) is None:
            return bitset.bit_count()
        return total(self._unpacked(bitset), counts)

    def _unpacked(self, bitset: int) -> Any:
        rows = self._table.rows.count
        packed = np.frombuffer(bitset.to_bytes(-(-rows // 8)), np.uint8)
        return np.unpackbits(packed, count=rows).view(bool)

    def _score_printed_text(self, program: Program) -> Score:
        grammar = self._code.grammar
        lines = (card_lines if program.is_score else branch_lines)(program, grammar)
        printed = "\n".join(line.text for line in lines)
        try:
            tree = grammar.parse(printed)
            self._code.encode(tree)
        except ValueError as error:
            raise AssertionError(f"internal error: the search gave a faulty {printed}") from error
        delta, weights = float(self._settings.delta), self._class_weights
        return measure(tree, self._table, self._code, delta, weights, self._settings.positive)

    def _wrong_rows(self, node: Program) -> int:
        """As a bitset. The frontier's programs share most tests, so each is evaluated once."""
        if not node.is_if:
            return self._bitset(node, True)
        condition, then, otherwise = node.fork
        holds = self._true_rows(condition)
        return holds & self._wrong_rows(then) | ~holds & self._wrong_rows(otherwise)

    def _true_rows(self, node: Program) -> int:
        if node.op not in ("and_", "or_"):
            return self._bitset(node, False)
        left, right = map(self._true_rows, node.children)
        return left & right if node.op == "and_" else left | right

    def _rows_where(self, node: Program, is_answer: bool) -> int:
        table, grammar = self._table, self._code.grammar
        rows = mistakes(node, table, grammar) if is_answer else evaluate(node, table.rows, grammar)
        return int.from_bytes(np.packbits(rows).tobytes())


def _plain(value: Any) -> Any:
    return value.item() if isinstance(value, np.generic) else value
