"""The time of an exact posterior over formulas, with parity as the label."""

import time
from itertools import product
from math import inf

import numpy as np

import mdl

AND_OR = """
start: "if" formula "then" leaf "else" leaf -> if_
leaf: LABEL -> label
?formula: term | formula "or" term -> or_
?term: literal | term "and" literal -> and_
?literal: "(" formula ")" | COLUMN -> is_true | "not" {}
"""
GRAMMARS = {
    "and, or, negated inputs": mdl.Grammar(AND_OR.format("COLUMN -> is_false")),
    "and, or, not": mdl.Grammar(AND_OR.format("literal -> not_")),
    "boolean": mdl.Grammar.load("boolean"),
}


def xor(a, b):
    return f"(({a}) and not ({b}) or not ({a}) and ({b}))"


PARITY_OF_FOUR = {
    "and, or, negated inputs": "(a and b or not a and not b) and (c and not d or not c and d) or "
    "(a and not b or not a and b) and (c and d or not c and not d)",
    "and, or, not": xor(xor("a", "b"), xor("c", "d")),
    "boolean": "a xor b xor c xor d",
}

if __name__ == "__main__":
    for inputs, (name, grammar) in product((3, 4), GRAMMARS.items()):
        rows = np.tile([*product((0, 1), repeat=inputs)], (8, 1))
        table = mdl.read_table(dict(zip("abcd", rows.T, strict=False)), rows.sum(axis=1) % 2)
        parity = f'if {PARITY_OF_FOUR[name]} then "1" else "0"'
        bits = inf if inputs == 3 else len(mdl.encode(parity, table.schema, grammar))
        began = time.perf_counter()
        mixture = mdl.srm.ProgramMixture(table, max_bits=bits, grammar=grammar)
        (best,) = mixture.top(1)
        print(
            f"{inputs} inputs, {name}, up to {bits} bits: {time.perf_counter() - began:.2f} s, "
            f"omitted {mixture.omitted:.2g}; {best.probability:.3f} on {best.bits} bits: "
            f"{best.program}"
        )
