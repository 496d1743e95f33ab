"""A scorecard as one SQL expression: sums of points, compared or turned into a chance."""

import math
from collections.abc import Mapping
from decimal import Decimal

from mdl.export.sql_parts import Binding, Translator
from mdl.export.translation import Wanted, named_labels
from mdl.language.cards import Term, terms_of
from mdl.language.points import FLOOR_SHARE, SLACK
from mdl.language.program import Argument, Program

_WHOLE_POINTS = 2**30
"""Sums up to this size, and their differences, fit the databases' 32-bit integers."""
_MOST_DOUBLINGS = 1000
"""Powers of two stay within this, since Postgres stops at an overflow or an underflow."""
_MOST_ARGUMENTS = 100


def scorecard_sql(
    scorecard: Program, sql: Translator, labels: tuple[str, ...], wanted: Wanted
) -> str:
    even_points = 0 if wanted.cutoff or wanted.points else scorecard.heading.even_points
    card, text = _Card(scorecard, sql, even_points), sql.dialect.text
    if wanted.points:
        return card.lead(scorecard.heading.label, scorecard.heading.against)
    if wanted.probability is not None:
        return card.chance(wanted.probability, labels, wanted.undone or {})
    if cutoff := wanted.cutoff:
        test = f"{card.lead(cutoff.label, cutoff.other)} >= {cutoff.least_lead(scorecard.heading)}"
        return f"CASE WHEN {test}\n  THEN {text(cutoff.label)} ELSE {text(cutoff.other)}\nEND"
    # Of labels with equal points, the first wins.
    *firsts, last = card.named
    if not firsts:
        return text(last)
    if len(firsts) == 1:
        test = f"{card.lead(last, firsts[0])} > 0"
        return f"CASE WHEN {test}\n  THEN {text(last)} ELSE {text(firsts[0])}\nEND"
    sums = [*map(card.points, card.named)]
    while len(sums) > 1:
        some, sums = sums[:_MOST_ARGUMENTS], sums[_MOST_ARGUMENTS:]
        sums.append(sql.dialect.greatest.format(", ".join(some)))
    cases = "".join(f"\n  WHEN {card.points(label)} THEN {text(label)}" for label in firsts)
    return f"CASE {sums[0]}{cases}\n  ELSE {text(last)}\nEND"


class _Card:
    def __init__(self, scorecard: Program, sql: Translator, even_points: float) -> None:
        """`even_points` are taken from those of the heading's label."""
        self._sql = sql
        self._even_points = even_points
        self._scorecard = scorecard
        self._terms = {end: [*terms_of(end, scorecard.heading.label)] for end in scorecard.branches}
        self.named = named_labels(scorecard)
        self.doubling = scorecard.heading.doubling

    def chance(self, label: str, labels: tuple[str, ...], undone: Mapping[str, int]) -> str:
        """One over the sum of every label's odds against this one."""
        dialect, odds = self._sql.dialect, ["1"]
        # SQL Server gives a power the type of its base.
        two = dialect.double.format(2) if dialect.is_transpiled else 2
        rivals = [rival for rival in labels if rival != label]
        unnamed = [rival for rival in rivals if rival not in self.named]
        for rival in [*(rival for rival in rivals if rival in self.named), *unnamed[:1]]:
            doublings = f"{dialect.double.format(self.lead(rival, label))} / {self.doubling}"
            doublings = dialect.greatest.format(f"{doublings}, {-_MOST_DOUBLINGS}")
            doublings = dialect.least.format(f"{doublings}, {_MOST_DOUBLINGS}")
            alike = unnamed if rival in unnamed else [rival]
            factor = sum(undone.get(label, 1) / undone.get(each, 1) for each in alike)
            times = f"{dialect.number(Decimal(repr(factor)))} * " * (factor != 1)
            odds.append(f"{times}power({two}, {doublings})")
        return f"1 / ({' + '.join(odds)})" if rivals else dialect.double.format(1)

    def lead(self, label: str, other: str) -> str:
        own, others = self.points(label), self.points(other)
        return own if others == "0" else f"-{others}" if own == "0" else f"{own} - {others}"

    def points(self, label: str) -> str:
        if label != self._scorecard.heading.label or not self._even_points:
            return self._sum(label)
        dialect = self._sql.dialect
        even = dialect.number(Decimal(repr(self._even_points)))
        return f"({dialect.double.format(self._sum(label))} - ({even}))"

    def _sum(self, label: str) -> str:
        if not any(term.label == label for terms in self._terms.values() for term in terms):
            return "0"

        def total(branch: Argument, indent: str) -> str:
            assert isinstance(branch, Program)
            terms = [term for term in self._terms[branch] if term.label == label]
            parts = [*map(self._term, terms)] or ["0"]
            if sum(abs(term.points) for term in terms) >= _WHOLE_POINTS:
                parts[0] = self._sql.dialect.double.format(parts[0])
            return f"\n{indent}+ ".join(parts)

        return f"(\n    {self._sql.cases(self._scorecard.body, total, '    ')}\n  )"

    def _term(self, term: Term) -> str:
        sql, points = self._sql, int(term.points)
        if term.op == "to_start":
            return str(points)
        if term.op == "points_if":
            return f"CASE WHEN {sql.truth(term.args[0]).text} THEN {points} ELSE 0 END"
        steps = f"floor({self._steps(term)} + {SLACK})"
        return f"COALESCE({f'{points} * ' * (points != 1)}{steps}, 0)" if points else "0"

    def _steps(self, term: Term) -> str:
        """Before rounding. Where the cell is missing they are NULL."""
        sql, (subject, *constants) = self._sql, term.args
        dialect, value = sql.dialect, sql.double(sql.value(subject))
        cell = value.within(Binding.PRODUCT)
        if dialect.is_finite and not math.isfinite(value.reach):
            cell = f"CASE WHEN {dialect.is_finite.format(cell)} THEN {cell} END"

        def clipped(sign: str, bend: Argument) -> str:
            # The engines' own least and greatest differ on NULL.
            limit = sql.value(bend)
            beyond = f"{cell} {sign} {limit.text}"
            return f"CASE WHEN {beyond} THEN {sql.double(limit).text} ELSE {cell} END"

        step, *places = (sql.value(constant).text for constant in constants)
        last = constants[-1]
        if term.op == "per_doubling_around" and isinstance(last, Decimal):
            last = Decimal(repr(float(last) * FLOOR_SHARE))
        if term.op.startswith("per_doubling"):
            return f"ln({clipped('<', last)} / {step}) / ln(2)"
        if term.op in ("per_above", "per_around_down_to"):
            cell = clipped("<", last)
        elif term.op in ("per_below", "per_up_to", "per_around_up_to"):
            cell = clipped(">", last)
        if term.op == "per_below":
            cell = f"({places[0]} - {cell})"
        elif term.op not in ("per", "per_up_to"):
            cell = f"({cell} - {places[0]})"
        return cell if constants[0] == 1 else f"{cell} / {step}"
