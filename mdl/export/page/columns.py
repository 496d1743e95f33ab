"""Each column's points on a card, drawn over the spread of the column's cells."""

from collections.abc import Iterator, Sequence
from datetime import date
from typing import Any

import numpy as np

from mdl.data.schema import Column
from mdl.data.table import Cells, Floats, Rows, Table, Words, blanks, sums, total
from mdl.evaluation.evaluation import Evaluation
from mdl.evaluation.text.wording import percent
from mdl.export.page.markup import Content, Markup, element
from mdl.language.cards import Term, own_terms
from mdl.language.evaluate import evaluate
from mdl.language.points import term
from mdl.language.program import ColumnRef
from mdl.language.tokens import spell

_WIDTH, _HEIGHT = 240, 130
_LEFT, _RIGHT, _TOP, _BOTTOM = 34, 234, 8, 110
_BINS, _SPOTS, _MOST_CATEGORIES = 20, 200, 8
_CHARACTER_WIDTH = 6.2
_TAIL = 0.005


def column_plots(evaluation: Evaluation, table: Table, source: str) -> Iterator[Markup]:
    """Nothing but for a single card with two labels. All plots share one scale of points."""
    terms, is_additive = own_terms(evaluation.tree)
    if not terms or evaluation.positive is None:
        return
    plots = [_Plot(evaluation, table, name, own) for name, own in terms.items()]
    every = np.concatenate([[0], *(plot.points for plot in plots)])
    yield element("div.columns", (plot.figure(every.min(), every.max()) for plot in plots))
    yield element(
        "p.note",
        f"The line gives the points for {spell(evaluation.tree.heading.label)}, on one scale for "
        f"all columns. The grey bars show where {source} lie. ",
        "" if is_additive else "Terms that use several columns are not drawn.",
    )


class _Plot:
    def __init__(self, evaluation: Evaluation, table: Table, name: str, terms: list[Term]) -> None:
        self._evaluation, self._terms = evaluation, terms
        self._column: Column = evaluation.schema.column(name)
        cells = table.rows.cells[name]
        is_blank = blanks(cells)
        self._note = ""
        if is_blank.any():
            share = percent(total(is_blank, table.counts) / table.size)
            self._note = f"{share} blank, which gives {self._points(cells[is_blank][:1])[0]:+z.0f}"
        filled, counts = cells[~is_blank], None if table.counts is None else table.counts[~is_blank]
        self._names: list[str] = []
        self._ends: list[str] = []
        if self._column.kind in ("text", "list"):
            distinct, codes = np.unique(self._points(filled), return_inverse=True)
            self._of_kinds([f"{p:+z.0f}" for p in distinct], distinct, sums(codes, counts))
        elif isinstance(filled, Words):
            filled = filled.compact()
            each = filled[np.unique(filled.codes, return_index=True)[1]]
            self._of_kinds(filled.values, self._points(each), sums(filled.codes, counts))
        else:
            self._of_numbers(filled, counts)

    def _points(self, cells: Cells) -> Floats:
        rows, total = Rows({self._column.name: cells}, len(cells)), np.zeros(len(cells))
        for label, points, op, args in self._terms:
            values = [evaluate(arg, rows, self._evaluation.grammar) for arg in args]
            sign = 1 if label == self._evaluation.tree.heading.label else -1
            total += sign * term(op)({}, float(points), *values)[None]
        return total

    def _of_kinds(self, names: Sequence[str], points: Floats, sizes: Any) -> None:
        """Past a few, those with points come first, and then the commonest."""
        shown = np.sort(np.lexsort((-sizes, points == 0))[:_MOST_CATEGORIES])
        if len(names) > len(shown):
            self._note += "; " * bool(self._note) + f"{len(shown)} of {len(names):,} values"
        self._names, self.points = [names[at] for at in shown], points[shown]
        self._sizes = sizes[shown]

    def _of_numbers(self, cells: Floats, counts: Any) -> None:
        distinct, codes = np.unique(cells, return_inverse=True)
        if len(distinct) <= _MOST_CATEGORIES:
            self._of_kinds(
                [*map(self._shown, distinct)], self._points(distinct), sums(codes, counts)
            )
            return
        # A few far cells would squeeze all the others into one bar.
        low, high = np.quantile(cells, [_TAIL, 1 - _TAIL], weights=counts, method="inverted_cdf")
        low, high = (low, high) if low < high else distinct[[0, -1]]
        shares = (cells.clip(low, high) / 2 - low / 2) / (high / 2 - low / 2)
        self._sizes = sums(np.minimum(shares * _BINS, _BINS - 1).astype(int), counts, _BINS)
        spots = np.linspace(low / 2, high / 2, _SPOTS) * 2
        is_whole = self._column.whole or self._column.kind == "date"
        self.points = self._points(spots.round() if is_whole else spots)
        self._ends = [self._shown(low), self._shown(high)]

    def _shown(self, value: float) -> str:
        if self._column.kind == "date":
            return str(date.fromordinal(int(value)))
        return f"{value:,.0f}" if 1e3 <= abs(value) < 1e9 else f"{value:.4g}"

    def figure(self, least: float, most: float) -> Markup:
        def y(points: float) -> float:
            return round(_BOTTOM - (_BOTTOM - _TOP) * (points - least) / (most - least or 1), 1)

        marks: list[Content] = [element("path.rule", d=f"M{_LEFT} {y(0)}H{_RIGHT}")]
        width = (_RIGHT - _LEFT) / max(len(self._sizes), 1)
        for at, size in enumerate(self._sizes):
            height = 0.6 * (_BOTTOM - _TOP) * size / self._sizes.max()
            place = {"x": _LEFT + at * width + 0.5, "y": _BOTTOM - height}
            marks.append(element("rect.rows", **place, width=width - 1, height=height))
        step = (_RIGHT - _LEFT) / max(len(self.points), 1)
        pen = "M" if self._names else "L"
        line = (
            f"{pen}{_LEFT + at * step:.1f} {y(p)}h{step:.1f}" for at, p in enumerate(self.points)
        )
        marks.append(element("path.curve", d="M" + "".join(line)[1:]) if len(self.points) else "")
        for tick in {least, most, *[0] * bool(min(-least, most) > (most - least) / 7)}:
            marks.append(
                element("text", f"{tick:+z.0f}", x=_LEFT - 5, y=y(tick) + 4, text_anchor="end")
            )
        room = max(int(width / _CHARACTER_WIDTH), 2)
        for at, name in enumerate(self._names):
            short = name if len(name) <= room else name[: room - 1] + "\N{HORIZONTAL ELLIPSIS}"
            place = {"x": _LEFT + (at + 0.5) * width, "y": _HEIGHT - 5}
            marks.append(
                element("text", short, element("title", name), **place, text_anchor="middle")
            )
        for end, x, side in zip(self._ends, (_LEFT, _RIGHT), ("start", "end"), strict=False):
            marks.append(element("text", end, x=x, y=_HEIGHT - 5, text_anchor=side))
        name = spell(ColumnRef(self._column.name))
        caption = element("figcaption", element("code", name), element("small", self._note))
        box = f"0 0 {_WIDTH} {_HEIGHT}"
        return element(
            "figure", caption, element("svg", marks, viewBox=box, role="img", aria_label=name)
        )
