"""Conditions turned so that they hold of the smaller group, which leaves the typical row at 0."""

from decimal import Decimal
from math import inf
from typing import Any

from mdl.language.program import IF, Program, column_of
from mdl.scorecards.forms import Forms
from mdl.scorecards.terms import on_condition
from mdl.search.negation import negated

HALF = 0.5 + 1e-9


def of_the_few(condition: Program, forms: Forms) -> Program:
    """The condition or its negation, whichever holds of the smaller group."""
    for way in (condition, negated(condition, forms.task.code)):
        form = on_condition(_with_flags_matched(way, forms))
        if forms.bits(form) < inf and forms.share(form) <= HALF:
            return _with_flags_matched(way, forms)
    return condition


def oriented(node: Program, forms: Forms, reached: Any = True) -> Program:
    """A tree of cards with the larger group after each `else`, where missing cells go."""
    if not node.is_if:
        return node
    (condition, *sides), shares = node.fork, forms.task.row_shares * reached
    holds = forms.feature(on_condition(condition)).values > 0
    other = on_condition(negated(condition, forms.task.code))
    is_common = shares @ holds > HALF * shares.sum()
    if is_common and forms.bits(other) < inf and (forms.feature(other).values != holds).all():
        condition, sides, holds = other.args[0], sides[::-1], ~holds
    then, otherwise = map(oriented, sides, [forms] * 2, (reached & holds, reached & ~holds))
    return Program(IF, (_with_flags_matched(condition, forms), then, otherwise))


def _with_flags_matched(condition: Program, forms: Forms) -> Program:
    """With `x == 1` for `x > 0`, where x has those two values and the grammar allows it."""

    def matched(node: Program) -> Program:
        if node.op in ("above", "at_most") and (name := column_of(node.args[0])):
            column, cut = forms.task.code.schema.column(name), node.args[1]
            if column.is_flag and isinstance(cut, Decimal) and column.low <= cut < column.high:
                value = column.high if node.op == "above" else column.low
                return Program("equals", (node.args[0], Decimal(int(value))))
        args = (matched(arg) if isinstance(arg, Program) else arg for arg in node.args)
        return Program(node.op, tuple(args))

    return matched(condition) if forms.bits(on_condition(matched(condition))) < inf else condition
