"""Room in an inferred schema for what a person's program names and the rows never showed."""

from collections.abc import Collection, Iterator
from dataclasses import replace
from decimal import Decimal

from mdl.data.labels import as_listed
from mdl.data.notices import notify
from mdl.data.schema import Column, Schema
from mdl.errors import suggestion
from mdl.language.grammar import Grammar
from mdl.language.program import Argument, Label, Program, column_of
from mdl.language.tokens import spell
from mdl.language.walk import Part, parts


def widen(schema: Schema, program: Program, grammar: Grammar) -> Schema:
    """A schema under which the program has a codeword. The user is told of each thing added.

    A declared schema stays as it is, because its certificate rests on its being fixed.
    """
    if schema.declared:
        return schema
    named = {name: schema.column(name) for name in program.columns}
    labels = set(schema.labels)
    notices = []
    # A set makes a text column list its values, which every `==` on it must then be among.
    uses = sorted(_uses(program, grammar), key=lambda use: use.symbol != "CATEGORIES")
    for value, terminal, name in uses:
        if isinstance(value, Label):
            if value.text not in labels:
                labels.add(value.text)
                hint = suggestion(value.text, schema.labels, spell) or "."
                notices.append(f"No row has the label {spell(value)}{hint}")
        elif name is not None:
            for member in value if isinstance(value, tuple) else [value]:
                before, named[name] = named[name], _with_room(named[name], terminal, member)
                if named[name] != before:
                    notices.append(_notice(schema.column(name), terminal, member))
    columns = tuple(named.get(column.name, column) for column in schema.columns)
    notify(*notices)
    return replace(schema, columns=columns, labels=tuple(sorted(labels)))


def respelled(node: Program, labels: Collection[str]) -> Program:
    """The program with each label as the rows spell it, such as "1" for "1.0"."""

    def argument(arg: Argument) -> Argument:
        if isinstance(arg, Label):
            return Label(as_listed(arg.text, labels))
        return respelled(arg, labels) if isinstance(arg, Program) else arg

    return Program(node.op, tuple([argument(arg) for arg in node.args]))


def _uses(program: Program, grammar: Grammar) -> Iterator[Part]:
    """Each label and constant, and each `is missing` as a constant of its column."""
    for part in parts(program, grammar):
        if not isinstance(node := part.value, Program):
            yield part
        elif node.op == "missing" and grammar.is_built_in(node.op):
            yield Part("", "missing", column_of(node.args[0]))


def _with_room(column: Column, terminal: str, value: Argument) -> Column:
    names_a_value = terminal in ("CATEGORY", "CATEGORIES")
    if terminal == "missing":
        return replace(column, missing=True)
    if isinstance(value, str) and column.kind in ("category", "text"):
        if names_a_value and (
            column.categories or column.kind == "category" or terminal == "CATEGORIES"
        ):
            return replace(column, categories=tuple(sorted({*column.categories, value})))
        if column.kind == "text":
            return replace(column, alphabet="".join(sorted({*column.alphabet, *value})))
    if isinstance(value, Decimal) and names_a_value and column.whole and value == int(value):
        low, high = min(column.low, float(value)), max(column.high, float(value))
        return replace(column, low=low, high=high, scale="linear" if low < 0 else column.scale)
    return column


def _notice(column: Column, terminal: str, value: Argument) -> str:
    assert not isinstance(value, Program)
    if terminal == "missing":
        return f"No row has a missing {column.name!r}."
    if isinstance(value, str) and column.kind == "text" and not column.categories:
        return f"The values of {column.name!r} were widened to take in {spell(value)}."
    hint = suggestion(value, column.categories, spell) if isinstance(value, str) else ""
    return f"No row has {spell(value)} in {column.name!r}{hint or '.'}"
