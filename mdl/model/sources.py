"""The forms in which a user may hand over a program, a grammar and a table."""

import os
import re
from pathlib import Path

from mdl.data.files import read_table
from mdl.data.notices import notify
from mdl.data.schema import Schema
from mdl.data.schema_file import read_schema
from mdl.data.table import Table
from mdl.errors import ProgramError
from mdl.language.grammar import Functions, Grammar
from mdl.model.model import Model, load


def read_program(source: str | Path, functions: Functions) -> Model | str:
    """The model or the text in the file that `source` names, or else `source` as text."""
    # Every program holds a quoted label, so a single bare word was meant as a file's name.
    if isinstance(source, str) and not os.path.exists(source) and re.search(r'["\s]|^$', source):
        return source
    try:
        text = Path(source).read_text(encoding="utf-8-sig")
    except FileNotFoundError:
        raise ProgramError(
            f"there is no file {str(source)!r}; in a program's text, labels go in double quotes"
        ) from None
    except (OSError, UnicodeError) as error:
        cause = error.strerror if isinstance(error, OSError) else "it is not UTF-8 text"
        raise ProgramError(f"cannot read {str(source)!r}: {cause}") from None
    is_model = text.lstrip().startswith("{") or Path(source).suffix == ".json"
    return load(source, functions) if is_model else text


def grammar_for(
    given: Grammar | str | Path | None, functions: Functions, program: object
) -> Grammar:
    """The grammar that was asked for; failing that a model's own, or else the default."""
    if given is None and isinstance(program, Model):
        return program.grammar
    return Grammar.load("classifier" if given is None else given, functions)


def schema_of(given: Schema | str | Path | None) -> Schema | None:
    return read_schema(given) if isinstance(given, str | Path) else given


def schema_for(
    given: Schema | str | Path | None, target: str | None, program: object
) -> Schema | None:
    """The schema that was asked for; failing that, what a model of the same target supplies."""
    if isinstance(program, Model) and given is None and target in (None, program.schema.target):
        return _schema_to_reuse(program)
    return schema_of(given)


def table_in(
    path: str | Path,
    target: str | None,
    ignore: list[str] | None,
    schema: Schema | str | Path | None,
    program: object = None,
) -> Table:
    """A file's table, with its notices given. Unless told otherwise, read as a model's was."""
    reading = schema_for(schema, target, program)
    table = read_table(path, target=target, ignore=ignore or (), schema=reading)
    notify(*table.notices)
    return table


def _schema_to_reuse(model: Model) -> Schema:
    """Of an inferred schema, only what the user may have chosen: the rows may have changed."""
    schema = model.schema
    if schema.declared:
        return schema
    used = map(schema.column, model.tree.columns)
    draft = {each.name: {"kind": each.kind, "reading": each.reading} for each in used}
    return Schema((), schema.target, (), schema.ignored, draft=draft)
