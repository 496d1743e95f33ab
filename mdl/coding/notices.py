"""What a user should know of how a grammar suits a table."""

from collections.abc import Iterator

from mdl.coding.code import Code
from mdl.coding.costs import costs_of
from mdl.data.notices import by_remark
from mdl.language.fitting import FITTED

_FAR = 3
"""Bits. Rounding to whole lengths moves a cost by less."""


def grammar_notices(code: Code) -> Iterator[str]:
    grammar = code.grammar
    if not grammar.has_features:
        yield from by_remark(_unseen_parts(code))
    if grammar.source.startswith(FITTED):
        yield "The grammar was fitted to programs; the bounds hold only if none saw these rows."
    elif not grammar.is_shipped:
        yield from (
            f"The weight of {cost.alias!r} asks for {cost.asked_bits:.0f} bits, but it costs "
            f"{cost.bits}, as the code leaves no room unused. To fix its cost, write "
            f"`-> {cost.alias} [{cost.asked_bits:.0f} bits]`."
            for cost in costs_of(code)
            if cost.asked_bits - cost.bits >= _FAR
        )


def _unseen_parts(code: Code) -> Iterator[tuple[str, str]]:
    takes_lists = any(primitive.is_of_cells for primitive in code.grammar.primitives.values())
    for column in code.schema.columns:
        if column.times:
            yield column.name, "this grammar sees only the day, not the time"
        elif column.kind == "list" and not takes_lists:
            yield column.name, "this grammar has no test of a list's items, as `structured` has"
