"""What each alternative of a grammar costs on one table, beside what its weight asks for."""

from collections import defaultdict
from math import log2
from typing import NamedTuple

from mdl.coding.code import Code
from mdl.language.fitting import FITTED

_FAR = 3
"""Bits. Rounding to whole lengths moves a cost by less."""


class Cost(NamedTuple):
    rule: str
    alias: str
    bits: int
    most_bits: int
    """The cost may depend on the kinds of the arguments, and lies from `bits` up to this."""
    asked_bits: float
    """-log2 of the weight's share, or the bits that the grammar states, where it is cheapest."""


def costs_of(code: Code) -> list[Cost]:
    """Of the alternatives that the table can fill."""
    found = defaultdict(list)
    for sort, options in code.options.items():
        for option in options:
            rule = code.grammar.alternatives[sort.type][option.op].rule
            # An option without a rival is no choice, and so says nothing of the cost.
            found[rule, option.op].append((len(options) == 1, option.bits, -log2(option.share)))
    return [
        Cost(*key, bits, max(each[1] for each in own), round(asked, 1) + 0.0)
        for key, own in found.items()
        for _, bits, asked in [min(own)]
    ]


def grammar_notices(code: Code) -> list[str]:
    """For a grammar of the user's own."""
    if code.grammar.is_shipped:
        return []
    if code.grammar.source.startswith(FITTED):
        return ["The grammar was fitted to programs; the bounds hold only if none saw these rows."]
    return [
        f"The weight of {cost.alias!r} asks for {cost.asked_bits:.0f} bits, but it costs "
        f"{cost.bits}, as the code leaves no room unused. To fix its cost, write "
        f"`-> {cost.alias} [{cost.asked_bits:.0f} bits]`."
        for cost in costs_of(code)
        if cost.asked_bits - cost.bits >= _FAR
    ]
