"""Scoring a model, or a program that a person wrote, on any rows."""

from collections.abc import Sequence
from pathlib import Path
from typing import Any

from mdl.bounds.checks import DELTA, check_delta
from mdl.coding.code import Code
from mdl.data.schema import Schema
from mdl.data.sources import check_kinds, read_columns, read_table
from mdl.data.table import Table
from mdl.errors import MdlError
from mdl.language.grammar import Grammar
from mdl.model.model import Model
from mdl.model.primitives_file import Primitives
from mdl.model.record import Score, measure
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
) -> Score:
    """The errors, length and certificate of a model or a program, or of the one in a file.

    A model brings its grammar, schema and delta. The certificate holds for all programs at once,
    so the rows may be the model's own or others.
    """
    language, tree, model = resolve(program, grammar, primitives)
    if tree is None:
        raise MdlError("there is no program to score")
    if delta is None:
        delta = model.delta if model else DELTA
    check_delta(delta)
    if model is None:
        table = read_table(X, y, target=target, ignore=ignore, schema=schema)
        return measure(tree, table, Code(language, widen(table.schema, tree, language)), delta)
    if schema is not None or grammar is not None:
        raise MdlError("a model brings its own schema and grammar; leave out those options")
    table = table_for(model, X, y, target, ignore)
    return measure(tree, table, Code(language, model.schema), delta, model.training.by_class)


def table_for(
    model: Model, X: Any, y: Any, target: str | None = None, ignore: Sequence[str] = ()
) -> Table:
    """The labels and the columns that the model's program needs, read as the model's were."""
    schema = None if isinstance(X, Table) else model.schema
    table = read_columns(X, y, target, ignore, schema, only=model.tree.columns)
    check_kinds(table.schema, model.schema, model.tree.columns)
    return table
