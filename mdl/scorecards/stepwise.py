"""Adds, swaps and drops terms for as long as that lowers a draft's value."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Collection, Iterator
from itertools import chain
from math import log

import numpy as np

from mdl.scorecards.catalogue import Binner, Catalogue
from mdl.scorecards.costs import START
from mdl.scorecards.drafts import Draft, Drafts
from mdl.scorecards.moves import Move, Ranker, Residuals
from mdl.scorecards.terms import Term, cuts_a_date_twice
from mdl.scorecards.variants import Variants

_TRIALS = 4
_NEAR_MISS = 0.3
"""The estimates are rough, so a move is tried even if it seems short by this share of its cost."""
_STEPS_BETWEEN_VARIANTS = 6


class Stepwise(ABC):
    def __init__(self, drafts: Drafts, catalogue: Catalogue, price: float) -> None:
        """`price` is that of a bit of the program, in bits of loss."""
        self._drafts = drafts
        self._catalogue = catalogue
        self._price = price
        self._corrections: dict[Term, float] = {}
        self._failed: set[tuple[Term, Term | None]] = set()

    def descend(
        self,
        draft: Draft,
        on_step: Callable[[Draft], None] = lambda _: None,
        barred: Collection[Term] = (),
    ) -> Draft:
        """A draft that no move improves, unless the budget ends first."""
        draft = self.prune(draft)
        # Variants take longer to rank than the catalogue, so they wait until that has no more.
        plain_steps = 0 if draft.tests else -_STEPS_BETWEEN_VARIANTS
        while not self._drafts.budget.stopped:
            with_variants = plain_steps >= 0
            moves = [move for move in self._moves(draft, with_variants) if move.added not in barred]
            if better := self._apply(draft, moves):
                on_step(draft := better)
                plain_steps = -_STEPS_BETWEEN_VARIANTS if with_variants else plain_steps + 1
            elif with_variants:
                break
            else:
                plain_steps = 0
        return draft

    def _cards(self) -> Iterator[tuple[int, int]]:
        """Each branch and label that a term could help."""
        positive = self._drafts.task.positive
        for branch, sizes in enumerate(self._drafts.label_sizes):
            for label in np.flatnonzero(sizes).tolist() if np.count_nonzero(sizes) > 1 else ():
                if positive in (None, label) and not self._drafts.budget.stopped:
                    yield branch, label

    def _moves(self, draft: Draft, with_variants: bool) -> list[Move]:
        needed = self._needed(draft)
        ranker = Ranker(self._drafts, draft, self._price, self._corrections, needed, self._failed)
        moves: list[Move] = []
        for card in self._cards():
            at = ranker.residuals(*card)
            moves += ranker.listed(self._catalogue, at)
            moves += self._nearby(ranker, draft, at) if with_variants else []
        return sorted(moves, key=lambda move: -move.gain)

    @abstractmethod
    def _nearby(self, ranker: Ranker, draft: Draft, at: Residuals) -> list[Move]:
        """Moves to forms that the catalogue does not list."""

    def _displaced(self, draft: Draft, move: Move) -> list[Term]:
        return [move.dropped] if move.dropped else []

    def _allows(self, draft: Draft, before: Draft) -> bool:
        return self._is_within_caps(draft)

    def _needed(self, draft: Draft) -> set[Term]:
        """The terms that may not be dropped."""
        if self._drafts.task.positive is not None or len(draft.terms) == 1:
            return {term.start for term in draft.terms}
        return {term.start for term in draft.terms if term.form.op != START}

    def _apply(self, draft: Draft, moves: list[Move]) -> Draft | None:
        """Tries the moves in turn. Later ones are still worth a try after one has been made."""
        drafts, best, failures, first_gain = self._drafts, draft, 0, 0.0
        for move in moves:
            slack = _NEAR_MISS * self._price * drafts.bits(move.added) * (move.dropped is None)
            if move.gain < max(first_gain / 2, 0.01 - slack) or failures >= _TRIALS:
                continue
            is_stale = move.added in best.terms or move.dropped not in (None, *best.terms)
            if is_stale or drafts.budget.stopped:
                continue
            tried = self._make(best, move)
            gain = best.value(self._price) - tried.value(self._price)
            # After another move, only one that keeps its promise is independent of that.
            if gain > (0.7 * move.gain if first_gain else 0.01) and self._allows(tried, best):
                best, first_gain = self.prune(tried), first_gain or gain
                continue
            failures += 1
            if not first_gain:
                self._failed.add(move[1:3])
                if move.dropped and gain < -self._price * drafts.bits(move.dropped):
                    self._corrections[move.dropped] = 2 * self._corrections.get(move.dropped, 1)
        return best if first_gain else None

    def _is_within_caps(self, draft: Draft) -> bool:
        task = self._drafts.task
        parts = chain([[self._drafts.tree or ""]], (term.form.args for term in draft.terms))
        if task.code.schema.plain and cuts_a_date_twice(parts):
            return False
        return draft.tests <= task.max_tests and draft.bits <= self._drafts.most_bits

    def _make(self, draft: Draft, move: Move) -> Draft:
        added, known, gone = move.added, draft.coefficients, self._displaced(draft, move)
        terms = [*(term for term in draft.terms if term not in gone), added]
        if missing := self._drafts.forms.missing_term(added.form):
            terms.append(added._replace(form=missing))
        if move.dropped and move.dropped[:2] == added[:2]:
            known[added] = move.coefficient
        tried = self._drafts.fit(terms, known)
        return self.prune(tried) if len(terms) > len(draft.terms) + (not move.dropped) else tried

    def prune(self, draft: Draft) -> Draft:
        """Without the terms that do not pay for their bits, or for which the caps leave no room."""
        kept: set[Term] = set()
        while weakest := self._weakest(draft, kept):
            term, estimate = weakest
            cost, must = self._price * self._drafts.bits(term), not self._is_within_caps(draft)
            if not must and (estimate > 1.1 * cost or self._drafts.budget.stopped):
                break
            fewer = self.without(draft, term)
            is_better = fewer.value(self._price) < draft.value(self._price)
            if must or (is_better and self._allows(fewer, draft)):
                draft = fewer
                continue
            kept.add(term)
            lost = (fewer.fit.loss - draft.fit.loss) / log(2)
            self._corrections[term] = self._corrections.get(term, 1) * lost / max(estimate, 0.01)
        return draft

    def _weakest(self, draft: Draft, kept: Collection[Term]) -> tuple[Term, float] | None:
        """The term that earns least for its bits, and the bits of loss that it seems to save."""
        needed = self._needed(draft)
        found = [
            (term, saving * self._corrections.get(term, 1))
            for term, saving in zip(draft.terms, draft.savings, strict=True)
            if term not in needed and term not in kept
        ]
        return min(
            found, key=lambda pair: round(pair[1] / self._drafts.bits(pair[0]), 6), default=None
        )

    def without(self, draft: Draft, term: Term) -> Draft:
        at = draft.terms.index(term)
        shift = draft.covariance[at]
        moved = draft.fit.coefficients - shift * draft.fit.coefficients[at] / shift[at]
        # Far from the present fit, the curvature there is no guide.
        is_near = abs(moved - draft.fit.coefficients).max() < 2
        known = (
            dict(zip(draft.terms, moved.tolist(), strict=True)) if is_near else draft.coefficients
        )
        return self._drafts.fit([other for other in draft.terms if other != term], known)


class FreeStepwise(Stepwise):
    """Takes any term of the grammar, and grows conditions test by test."""

    def __init__(self, drafts: Drafts, binner: Binner, catalogue: Catalogue, price: float) -> None:
        super().__init__(drafts, catalogue, price)
        self._variants = Variants(drafts, binner, catalogue, price)

    def _nearby(self, ranker: Ranker, draft: Draft, at: Residuals) -> list[Move]:
        moves: list[Move] = []
        for term, coefficient in draft.coefficients.items():
            if term[:2] == (at.branch, at.label) and not self._drafts.budget.stopped:
                moves += ranker.given(self._variants.of(term.form, coefficient, at), at)
        return moves
