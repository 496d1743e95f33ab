"""What a model's file may keep of the schema: what its programs' codewords need, and no cell."""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import replace

from mdl.coding.code import Code
from mdl.data.schema import Column, Hidden, Schema
from mdl.language.grammar import Grammar
from mdl.language.primitives import kinds_of
from mdl.language.program import Program
from mdl.language.walk import parts


def redacted(schema: Schema, grammar: Grammar, programs: Sequence[Program]) -> Schema:
    """A declared schema owes nothing to the rows, and so stays whole."""
    if schema.declared:
        return schema
    used = {name for program in programs for name in program.columns}
    quoted = defaultdict[object, set[object]](set)
    for value, _, name in (part for program in programs for part in parts(program, grammar)):
        if name is not None:
            quoted[name].update(value if isinstance(value, tuple) else [value])

    def hidden(keeps_letters: bool) -> Schema:
        columns = (
            _as_quoted(column, quoted[column.name])
            if column.name in used
            else _shape_of(column, keeps_letters)
            for column in schema.columns
        )
        return replace(schema, columns=tuple(columns))

    # A constant beside computed text is spelled in the letters of all the columns.
    is_computed = any(not grammar.is_built_in(n.op) for program in programs for n in program.walk())
    if not is_computed:
        return hidden(False)
    codes = Code(grammar, schema), Code(grammar, hidden(False))
    return hidden(
        any(codes[1].bits(p) is None or codes[0].encode(p) != codes[1].encode(p) for p in programs)
    )


def _letters(column: Column) -> str:
    texts = (text for text in column.categories if not isinstance(text, Hidden))
    return "".join(sorted(set(column.alphabet).union(*texts)))


def _as_quoted(column: Column, quoted: set[object]) -> Column:
    if column.kind != "text" or quoted >= {*column.categories}:
        return column
    texts = (text if text in quoted else Hidden.at(at) for at, text in enumerate(column.categories))
    return replace(column, categories=tuple(texts), alphabet=_letters(column), is_hidden=True)


def _shape_of(column: Column, keeps_letters: bool) -> Column:
    """A column that suits the same operators, with as many categories."""
    is_flag = "flag" in kinds_of(column)
    low = 1.0 if column.kind == "date" else 2.0 * (column.kind == "number" and not is_flag)
    values = column.categories if is_flag else map(Hidden.at, range(len(column.categories)))
    return Column(
        column.name,
        column.kind,
        column.missing,
        tuple(values),
        _letters(column) if keeps_letters else "?" * bool(_letters(column)),
        low,
        low + (column.high >= column.low + 1),
        min(column.decimals, 1),
        reading=column.reading,
        float32=column.float32,
        is_hidden=True,
    )
