"""Cells of new rows that are unlike all those of the training rows."""

from collections.abc import Iterator, Mapping
from datetime import date
from decimal import Decimal
from typing import Any

import numpy as np

from mdl.data.describe import outside
from mdl.data.notices import rows_named, some
from mdl.data.schema import Column, Hidden
from mdl.data.table import Cells, Rows, Words, blanks
from mdl.evaluation.evaluation import Evaluation
from mdl.evaluation.profile import Profile
from mdl.language.walk import parts

_LEAST_DRIFT = 10
_MOST_PROBES = 40


def unseen_cells(
    evaluation: Evaluation, rows: Rows, profiles: Mapping[str, Profile]
) -> Iterator[str]:
    seen = "the declared schema" if evaluation.declared else "the values seen in training"
    for column in map(evaluation.schema.column, dict.fromkeys(evaluation.tree.columns)):
        cells, name = rows.cells[column.name], f"Column {column.name!r}"
        # A small sample misses more of the values that there are.
        usual = min(max(0.1, 10 / max(evaluation.rows, 1)), 0.5)
        strays = int(outside(column, cells).sum())
        if strays >= _LEAST_DRIFT and strays > usual * rows.count:
            yield (
                f"{name}: {strays:,} of {rows.count:,} rows lie outside {seen}, so the model's "
                "figures may not hold for them."
            )
        before = profile.blank_share if (profile := profiles.get(column.name)) else 0
        gaps = int(blanks(cells).sum()) if before else 0
        if before and gaps - before * rows.count > max(usual * rows.count, _LEAST_DRIFT):
            yield (
                f"{name} is blank in {gaps / rows.count:.0%} of these rows and was in {before:.1%} "
                "of the training rows, so the answers may be off; `mdl drift` tells how far."
            )
        if column.kind == "list" or not (strays or isinstance(cells, Words)):
            continue
        for is_odd, is_blank in zip(_odd_cells(column, cells), (True, False), strict=True):
            if len(odd := _bearing(evaluation, rows, column, np.flatnonzero(is_odd))):
                what = "is blank" if is_blank else f"has {_shown(cells[odd], column)}"
                yield (
                    f"{name} {what} in {rows_named(odd + 1)}, unlike {seen}, and the answer "
                    "depends on that cell."
                )


def _odd_cells(column: Column, cells: Cells) -> tuple[Any, Any]:
    """The blanks where there were none; and new categories, or numbers far beyond the range."""
    if not isinstance(cells, Words):
        margin = (column.high / 2 - column.low / 2) * (3 if column.scale == "log" else 1)
        low = column.low - margin if column.low < 0 else max(column.low - margin, 0)
        is_far = (cells < low) | (cells > column.high + margin)
        return blanks(cells) & (not column.has_gaps), is_far
    known, is_blank = {*column.categories}, blanks(cells)
    # Free text is new in every row, unless all that was seen is known.
    is_listed = bool(known) and not column.is_hidden
    is_new = cells.map(lambda text: text not in known, False, bool) & is_listed
    had_blanks = column.missing or (column.kind == "text" and (not is_listed or "" in known))
    return is_blank & (not had_blanks), is_new & ~is_blank


def _bearing(evaluation: Evaluation, rows: Rows, column: Column, odd: Any) -> Any:
    """Those of some rows whose chances a usual value in the cell could change."""
    if not len(odd):
        return odd
    picked = Rows({name: rows.cells[name][odd] for name in evaluation.tree.columns}, len(odd))
    own, differs = evaluation.chances(picked), np.zeros(len(odd), dtype=bool)
    for probe in _probes(evaluation, column)[:_MOST_PROBES]:
        one = np.array([probe]) if isinstance(probe, float) else Words.of([probe])
        cells = one[np.zeros(len(odd), dtype=np.intp)]
        changed = Rows({**picked.cells, column.name: cells}, len(odd))
        differs |= (evaluation.chances(changed) != own).any(axis=1)
    return odd[differs]


def _probes(evaluation: Evaluation, column: Column) -> list[Any]:
    """Usual values that between them take each way through the program's tests on the column."""
    found = (p.value for p in parts(evaluation.tree, evaluation.grammar) if p.column == column.name)
    named = [each for value in found for each in (value if isinstance(value, tuple) else [value])]
    if column.kind in ("category", "text"):
        texts = dict.fromkeys((*named, *column.categories))
        return [text for text in texts if isinstance(text, str) and not isinstance(text, Hidden)]
    numbers = (value for value in named if isinstance(value, date | Decimal))
    cuts = [float(v.toordinal() if isinstance(v, date) else v) for v in numbers]
    near = (float(value) for cut in cuts for value in (cut, np.nextafter(cut, np.inf)))
    return [float(column.low), float(column.high), *near]


def _shown(cells: Cells, column: Column) -> str:
    if isinstance(cells, Words):
        return some(cells.compact().values)
    ends = dict.fromkeys((cells.min(), cells.max()))
    if column.kind == "date":
        return " to ".join(str(date.fromordinal(int(end))) for end in ends)
    return " to ".join(f"{end:.12g}" for end in ends)
