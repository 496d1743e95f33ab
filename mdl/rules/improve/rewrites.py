"""The moves of annealing, as rewrites of a subtree written in prefix notation.

A capital stands for a program and a small letter for a condition; `t` matches only an atom, and
`-a` is the negation of `a`. `op` and `op2` match any binary connective, and `any` is a random one.
Holes are filled by a scan of the pool: `yes` and `no` are conditions that begin as always true
and always false, and `leaf` is a label. `random` is a random atom and `copy` a random condition
of the program. A move that the grammar does not allow simply fails.
"""

import re
from functools import cache
from typing import NamedTuple

import numpy as np

from mdl.kernels.jit import Ints, Records, record
from mdl.search.atoms.pool import AND, FORK, NOT, OR, XOR

REWRITES = """
# refit
20 t -> yes
 3 a -> yes
 5 X -> leaf
 2 op a t -> op a random
 2 op t u -> op random yes
 3 op a b -> any a b
 1 a -> not a

# grow
 8 a -> and a yes
 8 a -> or a no
 1 a -> any a no
 4 a -> or a and yes yes
 3 a -> or a and and yes yes yes
 3 a -> and a or no no
 1 a -> and a or or no no no
 1 a -> xor xor a random no
 6 X -> if yes leaf X
 2 X -> if no X leaf
 4 X -> if and yes yes leaf X
 3 X -> if and and yes yes yes leaf X
 1 X -> if and and and yes yes yes yes leaf X
 1 X -> if or no no X leaf
 1 X -> if yes leaf leaf
 1 X -> if random leaf X
 1 X -> if xor random no leaf X
 1 X -> if random if yes leaf X if yes leaf X

# prune
 8 op a b -> a
 8 op a b -> b
 2 not a -> a
 5 if a X Y -> X
 5 if a X Y -> Y
 2 op a op2 b c -> op a yes
 2 op op2 a b c -> op2 a yes

# reuse
 3 a -> any a copy
 2 a -> copy
 1 a -> or a and copy yes
 1 a -> and a or copy no
 1 X -> if copy leaf X
 1 X -> if and copy yes leaf X

# regroup
 4 op a b -> op b a
 3 op op2 a b c -> op op2 a c b
 4 op op2 a b c -> op2 a op b c
 3 op a op2 b c -> op2 op a b c
 6 op op2 a b op2 a c -> op2 a op b c
 3 op op2 b a op2 c a -> op2 op b c a
 3 op op2 a b op2 c a -> op2 a op b c
 2 op op2 a b op2 c d -> op2 a op b d
 1 op a op2 b c -> op2 op a b op a c
 2 op op2 a b c -> op op2 a yes c

# move branches
 4 if a X Y -> if -a Y X
 4 if a X if b Y Z -> if b Y if a X Z
 3 if a X if b Y Z -> if or a b X Z
 2 if a X if b Y Z -> if or a -b X Y
 2 if a X if b Y Z -> if and -a b Y Z
 3 if a if b X Y Z -> if and a b X Z
 2 if a if b X Y Z -> if and a b X Y
 2 if a if b X Y Z -> if and a b X if a Y Z
 1 if a if b X Y Z -> if b if a X Z Y
 2 if a if b X Y if b Z W -> if b if a X Z if a Y W
 2 if or a b X Y -> if a X if b X Y
 2 if and a b X Y -> if a if b X leaf Y
 2 if and a b X if and a c Y Z -> if a if b X if c Y Z Z
"""

END, CONNECTIVE, SOME_CONNECTIVE, SUBTREE, ATOM, NEGATED, ANY_CONNECTIVE = range(7)
YES, NO, LEAF, RANDOM, COPY = range(7, 12)
_WORD = record(kind="one of the twelve above", which="the connective or the variable")

VARIABLES = ("a", "b", "c", "d", "t", "u", "X", "Y", "Z", "W", "op", "op2")
_WORDS = {
    **{
        name: (CONNECTIVE, op)
        for name, op in {"if": FORK, "and": AND, "or": OR, "xor": XOR}.items()
    },
    **{name: (SUBTREE, place) for place, name in enumerate(VARIABLES)},
    **{f"-{name}": (NEGATED, place) for place, name in enumerate(VARIABLES)},
    **{name: (ATOM, VARIABLES.index(name)) for name in ("t", "u")},
    **{name: (SOME_CONNECTIVE, VARIABLES.index(name)) for name in ("op", "op2")},
    "not": (CONNECTIVE, NOT),
    "any": (ANY_CONNECTIVE, 0),
    "yes": (YES, 0),
    "no": (NO, 0),
    "leaf": (LEAF, 0),
    "random": (RANDOM, 0),
    "copy": (COPY, 0),
}
_LONGEST = 16


class Rewrites(NamedTuple):
    patterns: Records
    results: Records
    """By rewrite, the words of its left side and of its right."""
    of_program: Ints
    """Whether it matches a program rather than a condition."""
    draws: Ints
    """Each rewrite as often as its weight says."""


@cache
def compile_rewrites(usable: tuple[bool, ...]) -> Rewrites:
    """The rewrites that use only connectives that the grammar has, as `usable` tells."""
    rows = []
    for weight, left, right in re.findall(r"(\d+) (.*) -> (.*)", REWRITES):
        words = np.zeros((2, _LONGEST), dtype=_WORD)
        for side, text in zip(words, (left, right), strict=True):
            side[: len(text.split())] = [_WORDS[word] for word in text.split()]
        if all(usable[op] for op in words["which"][words["kind"] == CONNECTIVE]):
            rows.append((*words, int(left.startswith(("if", "X"))), int(weight)))
    patterns, results, of_program, weights = map(np.array, zip(*rows, strict=True))
    return Rewrites(patterns, results, of_program, np.repeat(np.arange(len(rows)), weights))
