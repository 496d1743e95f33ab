"""Puts drafts on the frontier, as scorecards with whole points."""

from bisect import bisect_left
from itertools import combinations
from math import inf

from mdl.scorecards.catalogue import Catalogue
from mdl.scorecards.costs import POINTS_IF
from mdl.scorecards.drafts import Draft, Drafts
from mdl.scorecards.moves import Ranker
from mdl.scorecards.rounding import DOUBLINGS, Rounding
from mdl.scorecards.small_cards import small_cards
from mdl.scorecards.task import ScorecardTask
from mdl.scorecards.terms import on_condition
from mdl.scorecards.writing import write
from mdl.search import estimates
from mdl.search.negation import opposite
from mdl.search.objectives import MILLIBITS

_SMALL_CARD_TERMS = 5
_TINY = 40
"""So few distinct rows, or so low a cap on bits, that a card of two terms may well be the pick."""


class Offers:
    def __init__(self, task: ScorecardTask) -> None:
        self._task = task
        self._doubling = 2
        """That of the last draft, which is likely to suit the next."""
        self._was_thorough: dict[tuple[object, ...], bool] = {}
        self._losses: dict[int, float] = {}
        """By its bits, the least loss of a draft that was offered."""

    def offer(self, drafts: Drafts, draft: Draft, thorough: bool = False) -> None:
        """Making points whole takes as long as several steps, so only drafts of promise get it."""
        task, key = self._task, (drafts.tree, frozenset(draft.terms))
        if self._was_thorough.get(key, -1) >= thorough or not (thorough or self._is_new(draft)):
            return
        self._was_thorough[key] = thorough
        self._losses[int(draft.bits)] = min(draft.fit.loss, self._losses.get(int(draft.bits), inf))
        at = bisect_left(DOUBLINGS, self._doubling)
        doublings = DOUBLINGS if thorough else DOUBLINGS[max(at - 1, 0) : at + 2]
        for price in drafts.prices(draft, 1):
            ways = Rounding(drafts, price).ways(draft, doublings, 3 if thorough else 1)
            for place, whole in enumerate(ways):
                self._doubling = self._doubling if place else whole.doubling
                task.offer(write(whole, drafts))
                size = task.layout.rows.count + 20_000
                drafts.budget.spend(estimates.MEASURE_SCORECARD(len(whole.points) + 4, size))
                if drafts.budget.is_hurried:
                    return

    def _is_new(self, draft: Draft) -> bool:
        """Whether it beats the shorter drafts: by a margin, if one has about its length."""
        is_apart = all(abs(bits - draft.bits) > 0.1 * bits for bits in self._losses)
        margin = 0 if is_apart else 0.03 * draft.fit.loss + 1
        shorter = (loss for bits, loss in self._losses.items() if bits <= draft.bits)
        return draft.fit.loss + margin < min(shorter, default=inf)

    def offer_small_cards(self, drafts: Drafts, catalogue: Catalogue) -> None:
        task = self._task
        if task.positive is None or task.settings.scale:
            return
        ranker = Ranker(drafts, drafts.constant(), 1, {})
        moves = ranker.listed(catalogue, ranker.residuals(0, task.positive))
        terms = [move.added for move in moves[:_SMALL_CARD_TERMS]]
        for term in [term for term in terms if term.form.op == POINTS_IF]:
            if test := opposite(term.form.args[0], task.code.schema):
                terms.append(term._replace(form=on_condition(test)))
        terms = [term for term in dict.fromkeys(terms) if drafts.bits(term) < inf]
        is_tiny = min(task.layout.distinct, task.max_bits) <= _TINY
        for some in (*combinations(terms, 1), *combinations(terms * is_tiny, 2)):
            for whole, loss in small_cards(drafts, some):
                bits = task.bits(scorecard := write(whole, drafts))
                if bits and MILLIBITS * loss < task.frontier.loss_within(bits):
                    task.offer(scorecard)
