"""Ranks changes to a draft without fitting them, by the gradient and the Hessian.

A new term gains its squared gradient over the curvature that the other terms leave unexplained. The
same sums tell what each old term would still be worth beside it, so a swap costs no more to rank.
"""

from collections.abc import Collection, Iterable
from math import log
from typing import NamedTuple

import numpy as np

from mdl.kernels.jit import Floats, Ints, kernel
from mdl.scorecards.catalogue import Catalogue
from mdl.scorecards.costs import START
from mdl.scorecards.drafts import MOST_TERMS, Draft, Drafts
from mdl.scorecards.likelihood import RIDGE
from mdl.scorecards.terms import Form, Term
from mdl.search import estimates

_KEPT = 8
_FURTHEST = 4.0
"""Beyond this coefficient the curvature at 0 says little of the gain."""


class Move(NamedTuple):
    gain: float
    """The fall in value that is expected."""
    added: Term
    dropped: Term | None
    coefficient: float


class Residuals(NamedTuple):
    """For one label in one branch."""

    branch: int
    label: int
    rows: Ints
    values: Floats
    """For each of those rows: the gradient, the Hessian, and the Hessian across each term."""


class Ranker:
    """`corrections` multiplies the estimate of what dropping a term would lose."""

    def __init__(
        self,
        drafts: Drafts,
        draft: Draft,
        price: float,
        corrections: dict[Term, float],
        needed: Collection[Term] = (),
        failed: Collection[tuple[Term, Term | None]] = (),
    ) -> None:
        """No move drops a `needed` term, or adds and drops a pair that has `failed`."""
        self._failed = failed
        self._drafts = drafts
        self._draft = draft
        self._price = price
        self._covariance = draft.covariance
        self._corrections = np.array(
            [corrections.get(term, 1) for term in draft.terms], dtype=np.float64
        )
        self._bits = np.array(
            [-np.inf if t.form.op == START or t in needed else drafts.bits(t) for t in draft.terms]
        )
        self._tests = np.array([term.form.tests for term in draft.terms], dtype=np.int64)

    def residuals(self, branch: int, label: int) -> Residuals:
        draft, labelled = self._draft, self._drafts.rows
        rows = np.flatnonzero(self._drafts.inside(branch))
        values = np.empty((len(rows), 2 + len(draft.terms)))
        fitted = draft.fit.chances, draft.features, draft.owners
        _fill_residuals(labelled.shares, labelled.weights, *fitted, label, rows, values)
        self._drafts.budget.spend(estimates.FIT_PASS(len(rows), 2 * values.shape[1]))
        return Residuals(branch, label, rows, values)

    def listed(self, catalogue: Catalogue, at: Residuals) -> list[Move]:
        """The best moves that add one of the catalogue's forms, no two of a kind."""
        entries, by_bin = catalogue.terms, catalogue.sums(at.rows, at.values)
        sums = entries.by_bin @ by_bin
        sums[:, 1] = entries.squared @ by_bin[:, 1]
        terms = len(self._draft.terms)
        work = estimates.SUM_BINS(len(at.rows) * catalogue.width, terms + 2)
        self._drafts.budget.spend(work + estimates.RANK_FORMS(len(sums), terms * (terms + 40)))
        gains, drops, coefficients = self._gains(at, sums, entries.bits, entries.tests)
        order = np.argsort(-gains, kind="stable")
        firsts = np.sort(np.unique(entries.source[order], return_index=True)[1])
        moves = (
            self._move(at, catalogue.form(entries.places[k]), gains[k], drops[k], coefficients[k])
            for k in order[firsts[: 8 * _KEPT]]
        )
        return [move for _, move in zip(range(_KEPT), filter(None, moves), strict=False)]

    def given(self, forms: Iterable[Form], at: Residuals) -> list[Move]:
        """The moves that add each of some forms."""
        known = self._drafts.forms
        forms = [form for form in dict.fromkeys(forms) if known.bits(form) < np.inf]
        sums = np.zeros((len(forms), at.values.shape[1]))
        for form, line in zip(forms, sums, strict=True):
            _add_weighted(known.feature(form).values, at.rows, at.values, line)
        self._drafts.budget.spend(len(forms) * estimates.TRY_FORM(len(at.rows), sums.shape[1]))
        bits = np.array([*map(known.bits, forms)], dtype=np.float64)
        tests = np.array([form.tests for form in forms], dtype=np.int64)
        found = zip(forms, *self._gains(at, sums, bits, tests), strict=True)
        return [*filter(None, (self._move(at, *each) for each in found))]

    def _gains(
        self, at: Residuals, sums: Floats, bits: Floats, tests: Ints
    ) -> tuple[Floats, Ints, Floats]:
        draft, task, bits = self._draft, self._drafts.task, self._drafts.charge(bits, tests)
        if (start := Term(at.branch, at.label, Form(START))) not in draft.terms:
            bits = bits + self._drafts.bits(start)
        spare_tests = task.max_tests - draft.tests if len(draft.terms) < MOST_TERMS else 0
        room = _Limits(self._drafts.most_bits - draft.bits, spare_tests, self._price * log(2))
        old = _CurrentTerms(
            self._covariance, draft.fit.coefficients, self._corrections, self._bits, self._tests
        )
        gains, coefficients = np.empty((2, len(sums)))
        drops = np.empty(len(sums), dtype=np.int64)
        _rank(old, room, sums, bits, tests, gains, drops, coefficients, np.empty(len(draft.terms)))
        return np.round(gains / log(2), 3), drops, coefficients

    def _move(
        self, at: Residuals, form: Form, gain: float, drop: int, coefficient: float
    ) -> Move | None:
        term, terms = Term(at.branch, at.label, form), self._draft.terms
        if (
            gain == -np.inf
            or term in terms
            or coefficient * (self._drafts.forms.sign(form) or 0) < 0
        ):
            return None
        move = Move(float(gain), term, terms[drop] if drop >= 0 else None, float(coefficient))
        return None if (move.added, move.dropped) in self._failed else move


class _CurrentTerms(NamedTuple):
    covariance: Floats
    coefficients: Floats
    corrections: Floats
    bits: Floats
    tests: Ints


class _Limits(NamedTuple):
    bits: float
    tests: int
    price: float
    """Of a bit, in nats."""


@kernel
def _rank(
    old: _CurrentTerms,
    room: _Limits,
    sums: Floats,
    bits: Floats,
    tests: Ints,
    gains: Floats,
    drops: Ints,
    coefficients: Floats,
    shift: Floats,
) -> None:
    """For each new form: its gain, the term that it best replaces or -1, and its coefficient."""
    for new in range(len(sums)):
        gradient, hessian, across = sums[new, 0], sums[new, 1], sums[new, 2:]
        for term in range(len(shift)):
            shift[term] = 0
        for term in range(len(shift)):
            line, factor = old.covariance[term], across[term]
            for other in range(len(shift)):
                shift[other] += factor * line[other]
        for term in range(len(shift)):
            hessian -= across[term] * shift[term]
        hessian = max(hessian, 0.0) + RIDGE
        coefficient = max(-_FURTHEST, min(gradient / hessian, _FURTHEST))
        gain = coefficient * (gradient - coefficient * hessian / 2) - room.price * bits[new]
        fits = bits[new] <= room.bits and tests[new] <= room.tests
        best, drop, taken = gain if fits else -np.inf, -1, coefficient
        for term in range(len(shift)):
            left = old.coefficients[term] - coefficient * shift[term]
            variance = old.covariance[term, term] + shift[term] * shift[term] / hessian
            net = (
                gain
                + room.price * old.bits[term]
                - old.corrections[term] * left * left / variance / 2
            )
            fits = (
                bits[new] - old.bits[term] <= room.bits
                and tests[new] - old.tests[term] <= room.tests
            )
            if fits and net > best:
                best, drop = net, term
                taken = coefficient + left * shift[term] / hessian / variance
        gains[new], drops[new], coefficients[new] = best, drop, taken


@kernel
def _fill_residuals(
    shares: Floats,
    weights: Floats,
    chances: Floats,
    features: Floats,
    owners: Ints,
    label: int,
    rows: Ints,
    values: Floats,
) -> None:
    for place in range(len(rows)):
        row, line = rows[place], values[place]
        own = weights[row] * chances[row, label]
        line[0] = weights[row] * shares[row, label] - own
        line[1] = own * (1 - chances[row, label])
        for term in range(len(owners)):
            line[2 + term] = (
                own * features[row, term] * ((owners[term] == label) - chances[row, owners[term]])
            )


@kernel
def _add_weighted(feature: Floats, rows: Ints, values: Floats, sums: Floats) -> None:
    """The Hessian's sum takes the feature squared."""
    squares = 0.0
    for place in range(len(rows)):
        factor, line = feature[rows[place]], values[place]
        if factor != 0:
            squares += factor * factor * line[1]
            for at in range(len(line)):
                sums[at] += factor * line[at]
    sums[1] = squares
