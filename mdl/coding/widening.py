"""Room in an inferred schema for what a person's program names and the rows never showed."""

from collections.abc import Collection, Iterator, Sequence
from dataclasses import replace
from decimal import Decimal

from mdl.coding.code import seen_by
from mdl.data.labels import as_listed
from mdl.data.notices import notify
from mdl.data.schema import FIELD, PLAIN_FIELD, Column, Schema, short_name, with_fields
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
    seen, schema = seen_by(grammar, schema), schema.as_read
    named = {column.name: column for column in with_fields(schema.columns)}
    for used in program.columns:
        seen.column(used)
    labels = set(schema.labels)
    notices = []
    for used in with_codes_as_quantities(seen, program, grammar):
        named[used] = replace(named[used], stand_ins=(), quantity=None)
        notices.append(
            f"The program compares {short_name(used)!r} with a number near its stand-in codes, so "
            "those count as quantities."
        )
    # A set makes a text column list its values, which every `==` on it must then be among.
    uses = sorted(_uses(program, grammar), key=lambda use: use.symbol != "CATEGORIES")
    for value, terminal, name in uses:
        if isinstance(value, Label):
            if value.text not in labels:
                labels.add(value.text)
                hint = suggestion(value.text, schema.labels, spell) or "."
                notices.append(f"No row has the label {spell(value)}{hint}")
        elif name is not None and (column := seen.column(name)).name in named:
            name = ((terminal != "missing" and column.plain_field) or column).name
            for member in value if isinstance(value, tuple) else [value]:
                before, named[name] = named[name], _with_room(named[name], terminal, member)
                if named[name] != before:
                    notices.append(_notice(schema.column(name), terminal, member))

    def widened(columns: Sequence[Column]) -> tuple[Column, ...]:
        return tuple(replace(named[each.name], fields=widened(each.fields)) for each in columns)

    notify(*notices)
    return replace(schema, columns=widened(schema.columns), labels=tuple(sorted(labels)))


def with_codes_as_quantities(seen: Schema, program: Program, grammar: Grammar) -> list[str]:
    """The columns with stand-in codes that a program compares with a number far from the rest."""
    names = []
    for value, terminal, name in parts(program, grammar):
        if (
            name
            and terminal != "STEP"
            and (column := seen.column(name)).origin
            and column.stand_ins
        ):
            margin = column.high - column.low
            members = value if isinstance(value, tuple) else [value]
            numbers = [float(each) for each in members if isinstance(each, Decimal)]
            if any(not column.low - margin <= n <= column.high + margin for n in numbers):
                names.append(name)
    return [*dict.fromkeys(names)]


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
        if column.quantity:
            least, most, _ = column.quantity
            if not least <= value <= most:
                wider = min(least, float(value)), max(most, float(value))
                column = replace(column, quantity=(*wider, "linear"))
        return replace(column, low=low, high=high, scale="linear" if low < 0 else column.scale)
    return column


def _notice(column: Column, terminal: str, value: Argument) -> str:
    assert not isinstance(value, Program)
    column = replace(column, name=column.name.removesuffix(FIELD + PLAIN_FIELD).replace(FIELD, "."))
    if terminal == "missing":
        return f"No row has a missing {column.name!r}."
    if isinstance(value, str) and column.kind == "text" and not column.categories:
        return f"The values of {column.name!r} were widened to take in {spell(value)}."
    hint = suggestion(value, column.categories, spell) if isinstance(value, str) else ""
    return f"No row has {spell(value)} in {column.name!r}{hint or '.'}"
