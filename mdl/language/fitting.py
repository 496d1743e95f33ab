"""A grammar's source with weights that are fitted to some programs."""

from collections import Counter
from collections.abc import Iterable
from typing import TYPE_CHECKING

from mdl.language.program import Program
from mdl.language.rules import Alternative, with_weights

if TYPE_CHECKING:
    from mdl.language.grammar import Grammar

FITTED = "// These weights were fitted to programs"
_PRIOR_USES = 4
"""The old weights of one type count as so many uses, which keeps every alternative possible."""


def fitted_source(grammar: "Grammar", programs: Iterable[Program]) -> str:
    uses = Counter[Alternative]()
    pending = [(program, "start") for program in programs]
    for node, rule in pending:
        uses[alternative := grammar.alternatives[rule][node.op]] += 1
        slots = zip(node.args, alternative.slots, strict=True)
        pending += [(arg, slot) for arg, slot in slots if isinstance(arg, Program)]
    priors: dict[Alternative, float] = {}
    # An alternative that several types can derive takes its share of the widest.
    for rule in sorted(grammar.alternatives, key=lambda rule: len(grammar.alternatives[rule])):
        for op, share in grammar.shares(rule).items():
            priors[grammar.alternatives[rule][op]] = _PRIOR_USES * float(share)
    weights = {at: uses[each] + priors.get(each, 1) for each, at in grammar.alias_numbers.items()}
    source = with_weights(grammar.source, weights)
    note = f"{FITTED}. A bound holds only for rows that had no part in those.\n"
    return source if source.startswith(FITTED) else note + source
