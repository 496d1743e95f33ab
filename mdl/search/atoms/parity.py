"""New atoms that are long parities, in which no part tells anything without the rest.

A parity is a linear equation over GF(2). Solved on a few random rows, it is right whenever none
of their labels is wrong, so some tries find it through a little noise.
"""

from functools import reduce

import numpy as np

from mdl.kernels.jit import Bits
from mdl.language.program import Program
from mdl.search import estimates
from mdl.search.atoms.pool import Pool
from mdl.search.atoms.target import SplitTarget
from mdl.search.budget import Resumable

_MAX_INPUTS = 64


def invent_parity(
    target: SplitTarget, pool: Pool, inputs: list[int], tries: int
) -> Resumable[list[Program]]:
    """The best parity of some of the atoms `inputs`."""
    wanted, best, best_cost = target.one_class(), [], np.inf
    for _ in range(tries):
        atoms = target.random.permutation(inputs)[:_MAX_INPUTS]
        slots = target.random.choice(target.slots, len(atoms) + 12)
        words: Bits = np.vstack([pool.sets[atoms], wanted])[:, slots >> 6]
        equations: Bits = words >> (slots & 63).astype(np.uint64)
        chosen = np.sort(atoms[_solve(equations & np.uint64(1))])
        wrong = target.layout.weigh(
            (np.bitwise_xor.reduce(pool.sets[chosen]) ^ wanted) & target.rows
        )
        cost = target.per_error * min(wrong, target.totals.sum() - wrong) + 12 * len(chosen)
        if len(chosen) > 1 and cost < best_cost:
            best, best_cost = [pool.programs[atom] for atom in chosen], cost
        yield estimates.SOLVE_PARITY(len(atoms), len(wanted) + 40 * len(atoms))
    worthwhile = best_cost < target.per_error * (target.totals.sum() - target.totals.max())
    return [reduce(lambda a, b: Program("xor", (a, b)), best)] if worthwhile else []


def _solve(columns: Bits) -> list[int]:
    """Inputs whose parity, or its negation, is the last column on the first independent rows."""
    *inputs, labels = columns.astype(bool)
    # Bit 0 of an equation is its label, bit 1 the constant, and the inputs follow.
    packed = np.packbits([labels, np.ones_like(labels), *inputs], axis=0, bitorder="little")
    pivots: dict[int, int] = {}
    for row in packed.T:
        equation = int.from_bytes(row.tobytes(), "little")
        while (top := equation.bit_length()) in pivots:
            equation ^= pivots[top]
        if top > 1:
            pivots[top] = equation
    solution = 1
    for top in sorted(pivots):
        solution |= ((pivots[top] & solution).bit_count() & 1) << (top - 1)
    return [place for place in range(len(inputs)) if solution >> (place + 2) & 1]
