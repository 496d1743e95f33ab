"""The rules of form that make the predictive card read like an expert's."""

from collections import defaultdict
from collections.abc import Sequence
from datetime import date
from itertools import pairwise
from typing import Any

import numpy as np

from mdl.attributes import own_cache
from mdl.scorecards.catalogue import Binned, Group
from mdl.scorecards.costs import START
from mdl.scorecards.drafts import Draft
from mdl.scorecards.forms import Forms
from mdl.scorecards.predictive.category_sets import among
from mdl.scorecards.predictive.orientation import HALF
from mdl.scorecards.terms import Form, Term
from mdl.scorecards.trends import opened
from mdl.search.ladder import CUTS
from mdl.search.negation import MATCHES, members_of

_TAIL, _GAP = 0.04, 0.08
"""The least share of a column's rows beyond a threshold, and between two."""
_MOST_STEPS = 3
_MOST_CODES = 4
"""Whole numbers with so few values may be codes, and so may be matched one by one."""
_CANCELLING = 0.15
"""Two terms cancel if their sum varies by less than this share of what they do apart."""


class Style:
    def __init__(self, forms: Forms) -> None:
        self._forms = forms
        self._task = forms.task
        self._rank = own_cache(self._rank_of, 4096)

    def _rank_of(self, name: str, threshold: Any) -> float:
        """The share of a column's filled cells that are at most the threshold."""
        cells: Any = self._task.layout.rows.cells[name]
        value = threshold.toordinal() if isinstance(threshold, date) else float(threshold)
        shares = self._task.row_shares
        return float(shares @ (cells <= value) / (shares @ (cells == cells) or 1))

    def _cut(self, form: Form) -> float:
        return self._rank(form.columns[0], form.args[0].args[1])

    def _span(self, trend: Form) -> tuple[float, float]:
        """The ranks of a column's cells between which a trend rises or falls."""
        form = opened(trend) or trend
        if form.op in ("per", "per_doubling_around"):
            return 0, 1
        rank = self._rank(form.columns[0], form.args[-1])
        return (0, rank) if form.op == "per_up_to" else (rank, 1)

    def plain(self, binned: Binned) -> Binned:
        """A column's forms, with those barred that no expert would write."""
        ops = [group.form(0).test_op for group in binned.groups]
        width = binned.groups[0].by_bin.shape[1] if ops else 1
        shares = np.bincount(binned.bins, self._task.row_shares, width)
        filled, values = shares[:-1].sum(), np.count_nonzero(shares[:-1])

        def barred(group: Group, op: str | None) -> Any:
            if op is None:
                spans = (self._span(group.form(at)) for at in range(len(group.bits)))
                return group.barred | np.array([high - low < 2 * _GAP for low, high in spans])
            inside = group.by_bin @ shares
            if op in CUTS:
                is_sliver = (inside < _TAIL * filled) & (values > _MOST_CODES)
                is_flag = values == 2 and "equals" in ops and not self._is_directed(group)
                return (inside > HALF * filled) | is_sliver | is_flag
            if op == "equals":
                kind = self._task.code.schema.column(group.form(0).columns[0]).kind
                return (inside > HALF * among(filled)) | (kind == "number" and values > _MOST_CODES)
            return (inside > HALF) | (op == "differs")

        pairs = zip(binned.groups, ops, strict=True)
        return binned._replace(groups=[g._replace(barred=barred(g, op)) for g, op in pairs])

    def _is_directed(self, group: Group) -> bool:
        return group.form(0).columns[0] in self._task.settings.directions

    def rivals(self, added: Term, terms: Sequence[Term]) -> list[Term]:
        """The terms that cannot stand in one block with a new one."""
        new = added.form

        def is_rival(old: Form) -> bool:
            if new.test_op in CUTS and old.test_op in CUTS:
                return abs(self._cut(new) - self._cut(old)) < _GAP
            if new.test_op in MATCHES and old.test_op in MATCHES:
                return bool(members_of(new.args[0]) & members_of(old.args[0]))
            return new.is_trend and old.is_trend

        return [t for t in terms if t != added and t.block == added.block and is_rival(t.form)]

    def faults(self, draft: Draft) -> list[Term]:
        """Some terms that make a block odd, or that mostly cancel; or none if all is well."""
        blocks, found = defaultdict(list), draft.coefficients
        for term in draft.terms:
            if term.form.tests == 1:
                blocks[term.block].append(term)
        for block in (block for block in blocks.values() if len(block) > 1):
            has_rivals = any(self.rivals(term, block) for term in block)
            if has_rivals or not self._is_smooth({term.form: found[term] for term in block}):
                return block
        parts, shares = draft.features * draft.fit.coefficients, self._task.row_shares
        parts -= shares @ parts / shares.sum()
        covariance = (parts.T * shares) @ parts
        apart = np.diag(covariance)[:, None] + np.diag(covariance)
        for one, other in np.argwhere(apart + 2 * covariance < _CANCELLING * apart).tolist():
            pair = [draft.terms[one], draft.terms[other]]
            if pair[0][:2] == pair[1][:2] and START not in (term.form.op for term in pair):
                return pair
        return []

    def _is_smooth(self, block: dict[Form, float]) -> bool:
        """Whether it turns at most once, has no saw tooth, and leaves the median row at zero."""
        matches = [form for form in block if form.test_op in MATCHES]
        for sign in (1, -1):
            if sum(self._forms.share(form) for form in matches if sign * block[form] > 0) > HALF:
                return False
        cuts = [
            (form, 1 if CUTS[form.test_op].upward else -1) for form in block if form.test_op in CUTS
        ]
        changes = [(self._cut(form), way * block[form] > 0) for form, way in cuts]
        for form in (form for form in block if form.is_trend):
            (low, high), rises = self._span(form), (block[form] > 0) != (form.op == "per_below")
            if any(low < place < high and up != rises for place, up in changes):
                return False
            changes.append(((low + high) / 2, rises))
        turns = sum(one[1] != other[1] for one, other in pairwise(sorted(changes)))
        return len(cuts) <= _MOST_STEPS and turns <= 1 and not (changes and matches)
