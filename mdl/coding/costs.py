"""What each alternative of a grammar costs on one table, beside what its weight asks for."""

from collections import defaultdict
from math import log2
from typing import NamedTuple

from mdl.coding.code import Code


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
