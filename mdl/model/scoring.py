"""Scoring a model, or a program that a person wrote, on any rows."""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any

from mdl.bounds import binomial_upper
from mdl.bounds.checks import DELTA, check_delta
from mdl.coding.code import Code
from mdl.data.schema import Schema
from mdl.data.sources import check_kinds, read_columns, read_table
from mdl.data.table import Table
from mdl.errors import MdlError
from mdl.language.grammar import Grammar
from mdl.language.primitives_file import Primitives
from mdl.model.atomic import check_writable
from mdl.model.model import Model
from mdl.model.record import Score, measure
from mdl.model.result import GIVEN, FrontierPoint, Pick
from mdl.model.row_hashes import RowHashes
from mdl.model.sources import ProgramSource, resolve
from mdl.model.widening import widen


def score(
    program: ProgramSource,
    X: Any,
    y: Any = None,
    *,
    target: str | None = None,
    ignore: Sequence[str] = (),
    schema: Schema | str | Path | None = None,
    grammar: Grammar | str | Path | None = None,
    primitives: Primitives = None,
    delta: float | None = None,
    output: str | Path | None = None,
) -> Score:
    """The errors, length and certificate of a model or a program, or of the one in a file.

    A model brings its grammar, schema and delta. The certificate holds for all programs at once,
    so the rows may be the model's own or others. `output` saves the program as a model.
    """
    language, tree, model = resolve(program, grammar, primitives)
    if tree is None:
        raise MdlError("there is no program to score")
    if delta is None:
        delta = model.delta if model else DELTA
    check_delta(delta)
    if output is not None:
        check_writable(output, [program, X, schema, grammar, primitives])
    if model is None:
        table = read_table(X, y, target=target, ignore=ignore, schema=schema)
        record = measure(tree, table, Code(language, widen(table.schema, tree, language)), delta)
    elif schema is None and grammar is None:
        table = table_for(model, X, y, target, ignore)
        record = measure(tree, table, Code(language, model.schema), delta, model.training.by_class)
        if record.tallies != model.training.tallies:
            bound = binomial_upper(record.errors, record.rows, delta)
            record = replace(record, holdout_bound=bound)
    else:
        raise MdlError("a model brings its own schema and grammar; leave out those options")
    if output is not None:
        _as_model(record, table, model.label_values if model else table.label_values).save(output)
    return record


def _as_model(record: Score, table: Table, label_values: Mapping[str, Any]) -> Model:
    """A model with no search behind it, and so with no claim but its certificate."""
    share = record.errors / record.rows
    return Model(
        grammar=record.grammar,
        schema=record.schema,
        objective=GIVEN,
        picks={GIVEN: Pick(record, share, optimal=False, lower_bound=0.0)},
        frontier=(FrontierPoint(record.bits, record.errors, record.program, share),),
        proved_bits=0,
        stopped=None,
        fingerprint=RowHashes(table).fingerprint(),
        label_values=label_values,
    )


def table_for(
    model: Model, X: Any, y: Any, target: str | None = None, ignore: Sequence[str] = ()
) -> Table:
    """The labels and the columns that the model's program needs, read as the model's were."""
    schema = None if isinstance(X, Table) else model.schema
    table = read_columns(X, y, target, ignore, schema, only=model.tree.columns)
    check_kinds(table.schema, model.schema, model.tree.columns)
    return table
