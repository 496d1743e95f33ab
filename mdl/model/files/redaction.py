"""What a model's file may keep of the schema: what its programs' codewords need."""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import replace

from mdl.coding.code import Code, seen_by
from mdl.data.schema import Column, Hidden, Schema
from mdl.language.grammar import Grammar
from mdl.language.primitives import kinds_of
from mdl.language.program import ColumnRef, Program
from mdl.language.walk import parts


def redacted(schema: Schema, grammar: Grammar, programs: Sequence[Program]) -> Schema:
    """A declared schema owes nothing to the rows, and so stays whole."""
    if schema.declared:
        return schema
    seen, quoted = seen_by(grammar, schema), defaultdict[str, set[object]](set)
    for value, _, name in (part for program in programs for part in parts(program, grammar)):
        if isinstance(value, ColumnRef):
            column = seen.column(value.name)
            quoted.setdefault(column.source, set())
            quoted.setdefault(column.origin.field if column.origin else "", set())
        elif name is not None:
            item = seen.column(name).plain_field
            quoted[item.name if item else name].update(
                value if isinstance(value, tuple) else [value]
            )

    def shown(columns: Sequence[Column], keeps_letters: bool) -> tuple[Column, ...]:
        return tuple(
            replace(column, fields=shown(column.fields, keeps_letters))
            if column.kind == "list"
            else _as_quoted(column, quoted[column.name])
            if column.name in quoted
            else _shape_of(column, keeps_letters, grammar.has_features)
            for column in columns
        )

    def hidden(keeps_letters: bool) -> Schema:
        return replace(schema, columns=shown(schema.columns, keeps_letters))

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


def _shape_of(column: Column, keeps_letters: bool, has_features: bool) -> Column:
    """A column that suits the same operators, with as many categories and features."""
    if has_features and column.stand_ins:
        low, high, scale = column.quantity or (column.low, column.high, column.scale)
        rest = _shape_of(replace(column, low=low, high=high, scale=scale), False, False)
        return replace(rest, stand_ins=column.stand_ins)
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
        times=column.times,
        first_year=column.first_year,
    )
