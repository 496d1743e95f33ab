"""What `score` sets beside a program's figures: those of subgroups, and those of a challenger."""

import os
from collections.abc import Iterator
from datetime import date
from pathlib import Path

import numpy as np

from mdl.data.labels import as_listed
from mdl.data.notices import notify
from mdl.data.schema import Column
from mdl.data.table import Cells, Floats, Table, Words, blanks, recoded
from mdl.errors import MdlError, check_type
from mdl.evaluation.calibration import Estimate
from mdl.evaluation.comparison import Comparison, of_answers, of_chances, of_ranks
from mdl.evaluation.evaluation import Evaluation
from mdl.evaluation.intervals import Outcomes
from mdl.language.primitives_file import Primitives
from mdl.model.model import Model, load
from mdl.reading.conditions import Condition, is_condition
from mdl.reading.sources import Source

_MOST_SUBGROUPS, _MOST_LISTED_NUMBERS = 100, 12
_BLANK = "(missing)"
_LEAST_CHANCE = 1e-15


def subgroups(by: str, source: Source, table: Table) -> Iterator[tuple[str, Table]]:
    """By each value of a column, each quarter of a number's rows, or each answer to a condition."""
    check_type("by", by, str, "a column's name or a condition")
    at = source.positions(table)
    if is_condition(by, source.header):
        names = Condition.read(by, source.header, source.columns).labels()[at]
    else:
        (column,), rows = source.columns([by])
        names = _named(column, rows.cells[column.name][at], table)
    codes = np.where(blanks(names), len(names.values), names.codes)
    if len(found := np.unique(codes).tolist()) > _MOST_SUBGROUPS:
        raise MdlError(
            f"{by!r} has {len(found):,} values, and the limit is {_MOST_SUBGROUPS} subgroups; "
            "give a condition in its place"
        )
    for code in found:
        yield (*names.values, _BLANK)[code], table.take(np.flatnonzero(codes == code))


def _named(column: Column, cells: Cells, table: Table) -> Words:
    """The names of the subgroups are in the order of their cells, and so may not be sorted."""
    if isinstance(cells, Words):
        return cells

    def shown(value: float) -> str:
        return str(date.fromordinal(int(value))) if column.kind == "date" else f"{value:.15g}"

    is_filled = ~blanks(cells)
    edges = np.unique(cells[is_filled])
    names = [*map(shown, edges)]
    if len(edges) > _MOST_LISTED_NUMBERS:
        weights = None if table.counts is None else table.counts[is_filled]
        quarters = [0.25, 0.5, 0.75, 1]
        ends = np.unique(
            np.quantile(cells[is_filled], quarters, weights=weights, method="inverted_cdf")
        )
        firsts = edges[np.append(0, edges.searchsorted(ends[:-1]) + 1)]
        spans = (dict.fromkeys(map(shown, pair)) for pair in zip(firsts, ends, strict=True))
        edges, names = ends, [*map(" to ".join, spans)]
    return Words(np.where(is_filled, edges.searchsorted(cells), -1).astype(np.int32), tuple(names))


def challenger_of(
    against: Model | str | Path, source: Source, primitives: Primitives
) -> Model | str:
    """A model, or the name of a column. A column comes before a file of the same name."""
    check_type("against", against, Model | str | Path, "a Model, its file or a column's name")
    if isinstance(against, Model) or (isinstance(against, str) and against in source.header):
        return against
    is_file = os.path.exists(against) or Path(against).suffix == ".json"
    return load(against, primitives) if is_file else str(against)


def compared(
    ours: Evaluation, challenger: Model | str, source: Source, table: Table, are_new: bool
) -> Comparison:
    labels, at = ours.schema.labels, source.positions(table)
    if strangers := sorted({*table.labels.values} - {*labels}):
        raise MdlError(f"cannot compare on rows with the label {strangers[0]!r}, which is new")
    if isinstance(challenger, Model):
        if challenger.schema.labels != labels:
            raise MdlError("the challenger has other labels than the program")
        rows = source.rows(challenger.training.schema, challenger.tree.columns).take(at)
        name, theirs = challenger.program, _figures(challenger.training, table.with_rows(rows))
    else:
        (column,), rows = source.columns([challenger])
        name, cells = column.name, rows.cells[column.name][at]
        if not len(filled := np.flatnonzero(~blanks(cells))):
            raise MdlError(f"the challenger {name!r} is blank in every row")
        if lacking := len(at) - len(filled):
            notify(f"The comparison leaves out the rows in which {name!r} is blank: {lacking:,}.")
        table = table.take(filled)
        theirs = _of_column(column, cells[filled], table, ours)
    return Comparison.of(
        name, _figures(ours, table), theirs, table, ours.delta if are_new else None
    )


def _figures(evaluation: Evaluation, table: Table) -> dict[str, Estimate]:
    answers = evaluation.answers(table.rows)[1]
    return of_chances(evaluation.outcomes(table)) | of_answers(answers, table)


def _of_column(column: Column, cells: Cells, table: Table, ours: Evaluation) -> dict[str, Estimate]:
    """Its cells are answers if all are labels, chances if all lie from 0 to 1, and else ranks."""
    labels, positive, name = ours.schema.labels, ours.positive, column.name
    if isinstance(cells, Words):
        texts, codes = cells.compact().values, cells.compact().codes
    else:
        distinct, codes = np.unique(cells, return_inverse=True)  # type: ignore[assignment]
        texts = tuple(f"{value:.15g}" for value in distinct[: len(labels) + 1].tolist())
    listed = [as_listed(text, labels) for text in texts]
    if {*listed} <= {*labels} and len(listed) <= len(labels):
        answers = recoded(listed, codes)
        flags = answers.map(str(positive).__eq__, False, float)
        return of_answers(answers, table) | (of_ranks(flags, table, positive) if positive else {})
    if isinstance(cells, Words) or positive is None:
        kinds = "labels, or chances or scores for the positive one" if positive else "labels"
        raise MdlError(f"the challenger {name!r} must hold {kinds}")
    ranked = of_ranks(cells, table, positive)
    is_reversed = "auc" in ranked and ranked["auc"].value < 0.5
    if is_reversed:
        notify(f"Lower values of {name!r} go with {positive!r}, so it is read that way round.")
    if cells.min() < 0 or cells.max() > 1:
        return of_ranks(-cells, table, positive) if is_reversed else ranked
    return _of_chances(1 - cells if is_reversed else cells, table, ours)


def _of_chances(chances: Floats, table: Table, ours: Evaluation) -> dict[str, Estimate]:
    labels = ours.schema.labels
    distinct, level = np.unique(chances.clip(_LEAST_CHANCE, 1 - _LEAST_CHANCE), return_inverse=True)
    both = np.column_stack([distinct if k == ours.positive else 1 - distinct for k in labels])
    return of_chances(Outcomes.of(np.log2(both), level, table, labels))
