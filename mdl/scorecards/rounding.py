"""From a draft's real coefficients to whole points, steps, and the points that double the odds."""

from collections.abc import Iterator, Sequence
from decimal import Decimal
from math import ceil, floor, inf, log
from typing import NamedTuple

import numpy as np

from mdl.kernels.jit import Floats, Ints
from mdl.scorecards.costs import MOST_POINTS, START
from mdl.scorecards.drafts import Draft, Drafts
from mdl.scorecards.likelihood import Quadratic, quadratic
from mdl.scorecards.terms import Term
from mdl.scorecards.trends import is_round, opened
from mdl.search import estimates

DOUBLINGS = (1, 2, 3, 4, 5, 6, 7, 8, 10, 12, 15, 20)
_STEEP, _STEEP_NATS = 2, 30
_FORBIDDEN = 1e9
_POLISHES, _TRIALS = 12, 3


class IntegerCard(NamedTuple):
    doubling: int
    points: dict[Term, int]
    cost: float
    """The loss and the price of the bits, in nats; only to compare ways to round one draft."""


def _nearby(real: float) -> set[int]:
    """The whole numbers on either side, and the largest that costs fewer bits."""
    size = min(abs(real), MOST_POINTS)
    cheaper = 1 << max(ceil(size) - 1, 1).bit_length() - 1
    return {-k if real < 0 else k for k in (floor(size), ceil(size), cheaper, 0)}


class Rounding:
    def __init__(
        self, drafts: Drafts, price: float, styled: bool = False, drops: bool = True
    ) -> None:
        """A `styled` card has steps of 1, 2 or 5, and some points for each kept column. Without
        `drops`, a term that has no points is still written, and so saves no bits.
        """
        self._keep = drafts.task.settings.keep if styled else ()
        self._is_styled = styled
        self._drops = drops
        self._needed: set[Term] = set()
        self._costs = drafts.forms.costs
        self._drafts = drafts
        self._forms = drafts.forms
        self._per_bit = price * log(2)

    def ways(self, draft: Draft, doublings: Sequence[int], few: int) -> Iterator[IntegerCard]:
        """The draft in whole points, at each of the `few` doublings that promise most."""
        if scale := self._drafts.task.settings.scale:
            doublings = [scale.doubling]
        guesses = sorted((self._in_turn(draft, s) for s in doublings), key=lambda way: way.cost)
        for guess in guesses[:few]:
            terms = [term for term, k in guess.points.items() if k or term.form.op == START]
            if any(term.form.is_open for term in draft.terms):
                # Whole steps shift the other points, so those are fitted and rounded again.
                known = draft.coefficients
                for term in (term for term in terms if term not in known):
                    line = term._replace(form=opened(term.form) or term.form)
                    known[term] = known.get(line, 0) * (-1 if term.form.op == "per_below" else 1)
                guess = self._in_turn(self._drafts.fit(terms, known), guess.doubling)
            yield self._polished(guess)

    def _bits(self, term: Term, points: int, is_alone: bool = False) -> float:
        """The bits of a term's points. Dropping the term saves its other bits too."""
        if points or not self._drops or (term.form.op == START and not is_alone):
            return self._costs.points(term.form.op, abs(points))
        if term in self._needed:
            return _FORBIDDEN
        return self._costs.usual_points(term.form.op) - self._drafts.bits(term)

    def _in_turn(self, draft: Draft, doubling: int) -> IntegerCard:
        """Rounds one term after another, and lets those that are left make up for it."""
        unit, real, covariance = log(2) / doubling, draft.fit.coefficients.copy(), draft.covariance
        cost, points = self._per_bit * self._costs.doubling(doubling), dict[Term, int]()
        self._needed = draft.sole_terms(self._keep)
        offsets = dict.fromkeys((term.start for term in draft.terms), 0.0)
        diagonal = dict(zip(draft.terms, np.diag(draft.fit.hessian).round(6).tolist(), strict=True))
        for term in sorted(
            draft.terms, key=lambda t: (t.form.op == START, not t.form.is_open, -diagonal[t])
        ):
            at, (_, mean, scale) = draft.terms.index(term), self._forms.feature(term.form)
            offset, variance = offsets.get(term, 0.0), max(covariance[at, at], 1e-12)
            # Near a perfect split the curvature is all but flat, yet the term is far from idle:
            # it is worth at least its own bits, or the draft would not have it.
            if (size := abs(draft.fit.coefficients[at])) > _STEEP:
                worth = max(_STEEP_NATS, 1.2 * log(2) * self._drafts.bits(term))
                variance = min(variance, size**2 / worth / 2)
            is_alone = self._is_alone(term, points)
            best: tuple[float, int, Decimal | None, float] = inf, 0, None, 0.0
            for step, bits, blur in self._steps(term):
                per_point = unit * scale / float(step or 1)
                wanted = (real[at] - offset) / per_point
                for k in sorted(_nearby(wanted) | ({1, -1} if term in self._needed else set())):
                    loss = ((k - wanted) * per_point) ** 2 / variance / 2 + blur * (
                        k * unit
                    ) ** 2 * diagonal[term.start]
                    total = loss + self._per_bit * (self._bits(term, k, is_alone) + bits * bool(k))
                    if total < best[0] - 1e-9 and k * (self._forms.sign(term.form) or 0) >= 0:
                        best = total, k, step, k * per_point
            total, points_given, step, coefficient = best
            fixed = term._replace(form=self._forms.trends.fixed(term.form, step)) if step else term
            cost, points[fixed] = cost + total, points.get(fixed, 0) + points_given
            offsets[term.start] += coefficient * mean / scale
            shift = covariance[at] / max(covariance[at, at], 1e-12)
            real += shift * (coefficient + offset - real[at])
            covariance -= np.outer(shift, covariance[at])
        self._drafts.budget.spend(estimates.ROUND_TERMS(len(draft.terms)))
        return IntegerCard(doubling, points, round(cost, 4))

    def _is_alone(self, term: Term, points: dict[Term, int]) -> bool:
        """Whether a start of 0 would leave its card empty, so that it need not be written."""
        has_terms = (k and other != term and other.start == term for other, k in points.items())
        return term.form.op == START and self._drafts.task.positive is None and not any(has_terms)

    def _steps(self, term: Term) -> Iterator[tuple[Decimal | None, int, float]]:
        """Each step that the term may take, its bits, and half the variance of rounding down."""
        if not term.form.is_open:
            yield None, 0, 0.0
            return
        finest = 10.0 ** -self._drafts.task.code.schema.column(term.form.args[0].name).decimals
        steps = self._forms.trends.steps(term.form.columns[0]) or {Decimal(1): 0}
        if self._is_styled:
            steps = {s: bits for s, bits in steps.items() if is_round(s)} or steps
        for step, bits in steps.items():
            blur = max(1 - (finest / float(step)) ** 2, 0) / 24
            yield step, bits - min(steps.values()), blur

    def _polished(self, guess: IntegerCard) -> IntegerCard:
        """Changes one term's points, and another's to make up for it, while the true cost falls."""
        drafts, unit = self._drafts, log(2) / guess.doubling
        terms = [term for term, k in guess.points.items() if k or term.form.op == START]
        terms.sort(key=lambda term: term[:2])
        counts = np.empty((len(drafts.rows.weights), len(terms)))
        for at, term in enumerate(terms):
            _, mean, scale = self._forms.feature(term.form)
            counts[:, at] = unit * (drafts.values(term) * scale + mean * drafts.values(term.start))
        owners = np.array([term.label for term in terms], dtype=np.int64)

        def at_points(points: Ints) -> tuple[float, Quadratic]:
            fit = quadratic(drafts.rows, counts, owners, points.astype(np.float64), 0)
            drafts.spend_passes(1, len(terms))
            return round(
                fit.loss + self._per_bit * sum(map(self._bits, terms, points.tolist())), 4
            ), fit

        points = np.array([guess.points[term] for term in terms], dtype=np.int64)
        cost, fit = at_points(points)
        for _ in range(_POLISHES):
            trials = (
                (changed, *at_points(changed)) for changed in self._changes(terms, points, fit)
            )
            if not (better := next((trial for trial in trials if trial[1] < cost), None)):
                break
            points, cost, fit = better
        found = dict(zip(terms, points.tolist(), strict=True))
        if lenders := drafts.task.settings.scale:
            # The odds are even between two whole points, so each start is rounded from there.
            even = lenders.heading("", "").even_points
            best = points + (fit.gradient / np.maximum(np.diag(fit.hessian), 1e-9)).clip(-0.5, 0.5)
            starts = (at for at, term in enumerate(terms) if term.form.op == START)
            found |= {terms[at]: round(best[at] - even) for at in starts}
        return IntegerCard(guess.doubling, found, cost)

    def _changes(self, terms: list[Term], points: Ints, fit: Quadratic) -> Iterator[Ints]:
        """The few changes of points that the quadratic approximation ranks best."""
        signs = np.array([self._forms.sign(term.form) or 0 for term in terms])
        places = np.arange(len(terms))
        sizes = self._costs.by_tier[[int(term.form.op == START) for term in terms]]
        unused = np.array([self._bits(term, 0) for term in terms])

        def bits(some: Ints) -> Floats:
            tiers = np.ceil(np.log2(np.clip(abs(some), 0.5, MOST_POINTS))).astype(int) + 1
            return np.where(some * signs < 0, inf, np.where(some, sizes[places, tiers], unused))

        diagonal, before = np.maximum(np.diag(fit.hessian), 1e-9), bits(points)
        cheaper = np.sign(points) * 2 ** np.floor(np.log2(np.maximum(abs(points) - 1, 1)))
        shifts = np.array(
            [points * 0 + 1, points * 0 - 1, cheaper - points, -points], dtype=np.int64
        )
        own = shifts * (shifts * diagonal / 2 - fit.gradient) + self._per_bit * (
            bits(points + shifts) - before
        )
        gradients = fit.gradient - shifts[:, :, None] * fit.hessian
        answers = np.clip(gradients / diagonal, -1e6, 1e6).round().astype(np.int64) * (
            1 - np.eye(len(terms), dtype=int)
        )
        other = answers * (answers * diagonal / 2 - gradients) + self._per_bit * (
            bits(points + answers) - before
        )
        costs = np.where(shifts, own + other.min(axis=2), inf).round(4)
        self._drafts.budget.spend(estimates.ROUND_TERMS(len(terms) // 4 + 2))
        for place in np.argsort(costs, axis=None, kind="stable")[:_TRIALS].tolist():
            kind, first = divmod(place, len(terms))
            if costs[kind, first] < 0:
                second, changed = other[kind, first].round(4).argmin(), points.copy()
                changed[first] += shifts[kind, first]
                changed[second] += answers[kind, first, second]
                yield changed
