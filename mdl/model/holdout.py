"""Rows that are kept out of a search and of its schema, and how its programs do on them."""

from collections.abc import Iterator
from dataclasses import replace
from math import fsum
from numbers import Real
from pathlib import Path

import numpy as np
import pyarrow as pa

from mdl.coding.code import Code
from mdl.data.amounts import Amounts
from mdl.data.assemble import Portion
from mdl.data.features import seen_as
from mdl.data.files import FileOptions
from mdl.data.groups import shared_copies
from mdl.data.hashes import fingerprint
from mdl.data.notices import notify
from mdl.data.parts import from_numpy
from mdl.data.splits import drawn_share, split
from mdl.data.table import Cells, Counts, Table, Words
from mdl.data.writing import exact_bytes, format_of
from mdl.errors import DataError, MdlError, check_type
from mdl.evaluation.evaluation import Evaluation
from mdl.evaluation.frontier import FrontierPoint, Pick
from mdl.evaluation.guarantees import Holdout
from mdl.language.evaluate import mistakes
from mdl.model.files.atomic import write_file
from mdl.model.model import Model
from mdl.model.sources import Given
from mdl.options import Request
from mdl.reading.conditions import Condition
from mdl.reading.sources import Source
from mdl.search.weights import row_weights


def read_with_holdout(source: Source, asked: Request) -> tuple[Table, Table | None]:
    """The rows to learn from, and those that `test` or `test_where` asks for."""
    test = asked.test
    if test is not None and asked.test_where is not None:
        raise MdlError("give either test or test_where, not both")
    if isinstance(test, Real) or asked.test_where is not None:
        return _read_parts(source.kept_open(), asked)
    if asked.test_output is not None:
        raise MdlError("test_output saves the rows that a test share or test_where holds out")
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
    file = source.file if is_alike else FileOptions()
    try:
        held_out = Source(rows, labels, None, (), None, usual, file).table_like(training.schema)
    except DataError as error:
        raise DataError(f"in the test rows: {error}") from None
    if fingerprint(held_out) == fingerprint(training):
        raise MdlError("the test rows are the training rows; give others, or a share such as 0.25")
    return training, held_out


def _read_parts(source: Source, asked: Request) -> tuple[Table, Table]:
    where, condition = asked.test_where, None
    if where is not None:
        check_type("test_where", where, str, "a condition's text")
        condition = Condition.read(where, source.header, source.columns)
    elif not 0 < asked.test < 1:
        share = float(asked.test)
        raise MdlError(f"a test share must lie above 0 and below 1, such as 0.25, not {share:g}")
    splitting = condition.columns if condition else []

    def held_out_of(whole: Table) -> Counts:
        if condition is None:
            return drawn_share(whole, float(asked.test))
        holds = condition.holds()[source.positions(whole)]
        if holds.all() or not holds.any():
            raise MdlError(f"{'every' if holds.all() else 'no'} row meets test_where, {where!r}")
        return np.where(holds, 1 if whole.counts is None else whole.counts, 0)

    if isinstance(source.X, Table):
        whole = source.table()
        if not whole.schema.declared or condition or asked.test_output:
            cause = (
                "is read already" if whole.schema.declared else "took its schema from all its rows"
            )
            raise MdlError(
                f"this Table {cause}, so none can be held out; pass the rows that it was read from"
            )
        return split(whole, held_out_of(whole), lambda portion, _: whole.take(*portion))
    opened = source.opened()
    # Every new row lies on one side of such a split, so a cut on its columns would not carry over.
    opened = opened._replace(ignore=[*opened.ignore, *splitting])

    def read(portion: Portion, like: Table | None) -> Table:
        # The parts get their groups from the whole.
        amounts = replace(opened.amounts, independent=opened.amounts.group is None)
        part = opened._replace(amounts=amounts, given=like.schema if like else opened.given)
        return part.table(portion=portion)

    # Reading every row serves only to draw them in a way that their order cannot change.
    whole = opened.table()
    training, held_out = split(whole, held_out_of(whole), read)
    new = (notice for notice in held_out.notices if notice not in training.notices)
    notify(*training.notices, *(f"In the test rows: {notice}" for notice in new))
    if asked.test_output is not None:
        _save(source, held_out, asked.test_output)
    return training, held_out


def _save(source: Source, held_out: Table, path: str | Path) -> None:
    """With every column of the source, as the source has it."""
    columns = source.copied(source.header)
    rows = from_numpy(source.positions(held_out))
    columns = {name: cells.take(rows) for name, cells in columns.items()}
    if source.y is not None:
        columns[held_out.schema.target] = held_out.labels.tolist()
    if held_out.count_column:
        columns[held_out.count_column] = held_out.counts
    write_file(path, exact_bytes(pa.table(columns), format_of(path)))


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
    table = seen_as(table, code.schema)
    found = pick.training.of(pick.tree, table, code, model.delta, weights, model.positive)
    return found.trained_on(pick.training, Holdout() if is_new else None)


def with_test(model: Model, table: Table, is_new: bool) -> Model:
    table = seen_as(table, model.training.schema)
    weights = row_weights(table, model.training.weights)
    total = fsum(weights.tolist())

    def tested(point: FrontierPoint) -> FrontierPoint:
        tree, labels = model.grammar.parse(point.program), model.schema.labels
        wrong = fsum(weights[mistakes(tree, table, model.grammar)].tolist()) / total
        fit = model.training.own_fit(tree, table, model.grammar, labels, weights)
        return point._replace(test_error=float(wrong), test_log_loss=fit.log_loss if fit else None)

    picks = {
        name: replace(
            pick, test=evaluate_held_out(model, pick, table, is_new).with_intervals(table)
        )
        for name, pick in model.picks.items()
    }
    return replace(model, picks=picks, frontier=tuple(map(tested, model.frontier)))
