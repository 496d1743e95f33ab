"""Rows that are kept out of a search and of its schema, and how its programs do on them."""

from collections.abc import Iterator
from dataclasses import replace
from math import fsum
from numbers import Real
from pathlib import Path
from typing import Any

import numpy as np

from mdl.coding.code import Code
from mdl.data.amounts import Amounts
from mdl.data.assemble import Portion
from mdl.data.groups import shared_copies
from mdl.data.hashes import fingerprint
from mdl.data.notices import notify
from mdl.data.sources import Source
from mdl.data.splits import split
from mdl.data.table import Cells, Table, Words
from mdl.errors import DataError, MdlError
from mdl.evaluation.evaluation import Evaluation
from mdl.evaluation.frontier import FrontierPoint, Pick
from mdl.evaluation.guarantees import Holdout
from mdl.language.evaluate import mistakes
from mdl.model.model import Model
from mdl.model.sources import Given
from mdl.search.weights import row_weights


def read_with_holdout(source: Source, test: Any) -> tuple[Table, Table | None]:
    """The rows to learn from, and those that `test` asks for."""
    if isinstance(test, Real):
        return _read_share(source, float(test))
    X = source.X
    if isinstance(test, str) and isinstance(X, str) and test == X == "-":
        raise MdlError("standard input cannot hold both the training rows and the test rows")
    training = source.table()
    if test is None:
        return training, None
    rows, labels = test if isinstance(test, tuple) and len(test) == 2 else (test, None)
    is_alike = all(isinstance(source, str | Path) for source in (X, rows))
    is_alike = is_alike and Path(X).suffix == Path(rows).suffix
    groups = training.groups
    usual = Amounts(independent=source.amounts.independent).or_else(
        training.count_column, training.weight_column, groups.column if groups else None
    )
    if groups and not (groups.is_inferred or groups.column):
        raise MdlError("the test rows need their groups too; name a column, or hold out a share")
    if training.weights is not None and training.weight_column is None:
        notify("The test rows have no weights; to give them some, name a column as the weight.")
    file = (source.encoding, source.sheet) if is_alike else (None, None)
    try:
        held_out = Source(rows, labels, None, (), None, usual, *file).table_like(training.schema)
    except DataError as error:
        raise DataError(f"in the test rows: {error}") from None
    if fingerprint(held_out) == fingerprint(training):
        raise MdlError("the test rows are the training rows; give others, or a share such as 0.25")
    return training, held_out


def _read_share(source: Source, share: float) -> tuple[Table, Table]:
    if not 0 < share < 1:
        raise MdlError(f"a test share must lie above 0 and below 1, such as 0.25, not {share:g}")
    if isinstance(source.X, Table):
        whole = source.table()
        if not whole.schema.declared:
            raise MdlError(
                "this Table's schema was inferred from all its rows, so none can be held out; "
                "pass the rows that it was read from"
            )
        return split(whole, share, lambda portion, _: whole.take(*portion))
    opened = source.opened()

    def read(portion: Portion, like: Table | None) -> Table:
        # The parts get their groups from the whole.
        amounts = replace(opened.amounts, independent=opened.amounts.group is None)
        part = opened._replace(amounts=amounts, given=like.schema if like else opened.given)
        return part.table(portion=portion)

    # Reading every row serves only to draw them in a way that their order cannot change.
    training, held_out = split(opened.table(), share, read)
    new = (notice for notice in held_out.notices if notice not in training.notices)
    notify(*training.notices, *(f"In the test rows: {notice}" for notice in new))
    return training, held_out


def start_cautions(given: Given, training: Table, has_test: bool, has_folds: bool) -> Iterator[str]:
    """A program to start from may carry in what it learned of rows that should stay unseen."""
    if given.tree is None:
        return
    if has_test and not (given.model and given.model.fingerprint == fingerprint(training)):
        yield "The test's bounds hold only if the starting program was made without the test rows."
    if has_folds:
        yield "If these rows shaped the starting program, the folds' estimates are too good."


def are_new(test: Table, training: Table) -> bool:
    """Whether the test rows share neither a group nor a copy with the training rows."""
    ours, theirs = training.groups, test.groups
    if ours and theirs and ours.identifiers is not None and theirs.identifiers is not None:
        shared = len(_texts(ours.identifiers) & _texts(theirs.identifiers))
        cause = f"{shared:,} of the test rows' groups are among the training rows too"
    else:
        shared = shared_copies(test, training)
        cause = f"{shared:,} of the test rows are copies of training rows"
    if shared:
        notify(f"There is no holdout bound, and the test's figures are too good: {cause}.")
    return not shared


def _texts(identifiers: Cells) -> set[str]:
    if isinstance(identifiers, Words):
        return {*identifiers.compact().values} - {""}
    return {str(int(each)) for each in np.unique(identifiers).tolist() if each == each}


def evaluate_held_out(model: Model, pick: Pick, table: Table, is_new: bool = True) -> Evaluation:
    """Rows that copy the training rows, or share their groups, are not new and give no bound."""
    code, weights = Code(model.grammar, model.schema), model.training.weights
    found = pick.training.of(pick.tree, table, code, model.delta, weights, model.positive)
    return found.trained_on(pick.training, Holdout() if is_new else None)


def with_test(model: Model, table: Table, is_new: bool) -> Model:
    weights = row_weights(table, model.training.weights)
    total = fsum(weights.tolist())

    def tested(point: FrontierPoint) -> FrontierPoint:
        tree, labels = model.grammar.parse(point.program), model.schema.labels
        wrong = fsum(weights[mistakes(tree, table, model.grammar)].tolist()) / total
        fit = model.training.own_fit(tree, table, model.grammar, labels, weights)
        return point._replace(test_error=float(wrong), test_log_loss=fit.log_loss if fit else None)

    picks = {
        name: replace(pick, test=evaluate_held_out(model, pick, table, is_new))
        for name, pick in model.picks.items()
    }
    return replace(model, picks=picks, frontier=tuple(map(tested, model.frontier)))
