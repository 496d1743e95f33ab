"""A model's answers on some rows, as a table."""

from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np
import pyarrow as pa

from mdl.data.files import FileOptions
from mdl.data.notices import notify
from mdl.data.parts import from_numpy
from mdl.errors import MdlError, check_type
from mdl.evaluation.unseen_cells import unseen_cells
from mdl.language.tokens import spell
from mdl.model.arguments import names_in
from mdl.model.model import Model
from mdl.reading.sources import Source


def predictions(
    model: Model,
    X: Any,
    *,
    copy: Sequence[str] = (),
    probabilities: bool = False,
    weighted: bool = True,
    points: bool = False,
    reasons: int | None = None,
    explain: bool = False,
    cutoff: Mapping[Any, float] | None = None,
    encoding: str | None = None,
    sheet: str | None = None,
    header_row: int | None = None,
) -> Any:
    """What `mdl predict` writes, as an Arrow table. Labels are text."""
    check_type("model", model, Model, "a Model, as `learn` or `load` gives")
    evaluation, labels = model.training.with_cutoff(cutoff), model.schema.labels
    source = Source(X, file=FileOptions(encoding, sheet, header_row)).kept_open(model.schema)
    copied = source.copied(names) if (names := names_in(copy)) else {}
    rows = source.rows(model.training.schema, model.tree.columns)
    notify(*unseen_cells(model.training, rows, model.profiles))
    branches, answers = evaluation.answers(rows)
    columns = {"prediction": _texts(answers.values).take(from_numpy(answers.codes))}
    if explain:
        columns["branch"] = from_numpy(branches + 1)
        pairs = zip(evaluation.reasons(rows), answers.map(spell, "", object), strict=True)
        columns["rule"] = _texts([f"{why}; so {label}" if why else label for why, label in pairs])
    if probabilities or not weighted:
        notify(*evaluation.shift_notices(weighted))
        chances = evaluation.chances(rows, weighted).T
        columns |= {f"p_{k}": from_numpy(each) for k, each in zip(labels, chances, strict=True)}
    if points:
        totals = evaluation.points(rows)
        totals = totals.astype(np.int64) if (abs(totals) < 2**53).all() else totals
        titles = ["points"] if totals.ndim == 1 else [f"points_{label}" for label in labels]
        columns |= zip(titles, map(from_numpy, np.atleast_2d(totals.T)), strict=True)
    for rank, each in enumerate(() if reasons is None else model.reasons(rows, reasons).T, 1):
        columns[f"reason_{rank}"] = _texts(each.tolist())
    if clashes := sorted(copied.keys() & columns.keys()):
        raise MdlError(f"cannot copy {clashes[0]!r}: the output has a column of that name already")
    columns = copied | columns
    return pa.Table.from_arrays([*columns.values()], [*columns])


def _texts(cells: Sequence[str | None]) -> Any:
    return pa.array(cells, pa.string())
