"""The negation of a condition, written so that it too is false of missing cells."""

from decimal import Decimal
from typing import Any

from mdl.coding.code import Code
from mdl.data.schema import Schema
from mdl.language.chains import vote, voters_of
from mdl.language.program import Program, column_of

MATCHES = ("equals", "one_of")
_PAIRS = [
    ("above", "at_most"),
    ("at_least", "below"),
    ("equals", "differs"),
    ("greater", "less_equal"),
    ("greater_equal", "less"),
    ("is_true", "is_false"),
    ("some_have", "none_have"),
]
_OPPOSITES = {one: other for pair in _PAIRS for one, other in (pair, pair[::-1])}


def members_of(match: Program) -> set[Any]:
    """The values that an `==` or an `in` names."""
    return {*value} if isinstance(value := match.args[1], tuple) else {value}


def opposite(test: Program, schema: Schema) -> Program | None:
    """The single test that holds on the other rows, missing cells aside."""
    if test.op in MATCHES and (name := column_of(test.args[0])) is not None:
        column, own = schema.column(name), members_of(test)
        ends = [Decimal(int(end)) for end in (column.low, column.high)] if column.is_flag else []
        others: tuple[Any, ...] = tuple(
            value for value in (*ends, *column.categories) if value not in own
        )
        if len(others) == 1:
            return Program("equals", (test.args[0], others[0]))
        if others and test.op == "one_of":
            return Program("one_of", (test.args[0], others))
    return Program(_OPPOSITES[test.op], test.args) if test.op in _OPPOSITES else None


def negated(condition: Program, code: Code) -> Program:
    """By De Morgan's laws. A test without an opposite gets a `not`."""
    parts = condition.children
    match condition.op if code.grammar.is_built_in(condition.op) else None:
        case "not_":
            return parts[0]
        case "and_" | "or_":
            op = "or_" if condition.op == "and_" else "and_"
            return Program(op, tuple(negated(part, code) for part in parts))
        case "xor":
            return Program("xor", (parts[0], negated(parts[1], code)))
        case "at_least_of":
            voters = [negated(voter, code) for voter in voters_of(parts[0])]
            return vote(condition.op, max(len(voters) - int(str(condition.args[0])) + 1, 1), voters)
        case str() if other := opposite(condition, code.schema):
            return other
    return Program("not_", (condition,))
