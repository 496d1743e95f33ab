"""Votes found by what the count of some tests tells of the class.

Counting errors gives no lead towards "exactly k of n": a part of the right tests predicts no
better than a constant. Information does, so this is a beam search on that.
"""

from typing import NamedTuple

import numpy as np

from mdl.kernels.jit import Bits, Ints
from mdl.language.chains import vote
from mdl.language.program import Program
from mdl.search import estimates
from mdl.search.atoms.pool import Pool
from mdl.search.atoms.target import SplitTarget, information
from mdl.search.budget import Resumable

_BEAM = 6
_MAX_ATOMS = 96
_MAX_WORDS = 48
_MAX_VOTERS = 12


class _Tally(NamedTuple):
    voters: tuple[int, ...]
    levels: Bits
    """By class and number of votes, the rows."""


def beam_votes(
    target: SplitTarget, pool: Pool, atoms: Ints, ops: list[str]
) -> Resumable[list[Program]]:
    """The best vote of each kind in `ops`, with voters from the cheapest of `atoms`."""
    atoms = np.sort(target.random.permutation(atoms[: 2 * _MAX_ATOMS])[:_MAX_ATOMS])
    words = np.sort(target.random.permutation(np.flatnonzero(target.rows))[:_MAX_WORDS])
    sets, weight = pool.sets[atoms][:, words], target.layout.weight[words]
    wanted = target.one_class()
    classes = np.array([target.rows & ~wanted, wanted])[:, None, words]
    beam = [_Tally((), classes)]
    best: dict[str, tuple[float, int, tuple[int, ...]]] = {}
    for size in range(1, min(_MAX_VOTERS, len(atoms)) + 1):
        levels = np.array([tally.levels for tally in beam])
        raised = np.bitwise_count(levels[:, None] & sets[:, None, None]) @ weight
        counts = np.zeros((*raised.shape[:-1], size + 1), dtype=np.int64)
        counts[..., :-1] = (np.bitwise_count(levels) @ weight)[:, None] - raised
        counts[..., 1:] += raised
        disorder = information(counts.swapaxes(-1, -2)).sum(axis=-1).round(2)
        found: dict[tuple[int, ...], _Tally] = {}
        # One test alone may tell nothing, so the first step keeps more of them.
        for place in np.argsort(disorder, axis=None, kind="stable").tolist():
            parent, atom = divmod(place, len(atoms))
            voters = tuple(sorted({*beam[parent].voters, atom}))
            if len(voters) == size and voters not in found:
                found[voters] = _Tally(voters, _with_voter(levels[parent], sets[atom]))
                for op in ops if size > 2 else ():
                    errors, k = _best_k(counts[parent, atom], op)
                    on_all_rows = errors * target.totals.sum() / counts[0, 0].sum()
                    cost = target.per_error * on_all_rows + 10 * size
                    best[op] = min(best.get(op, (np.inf, 0, ())), (cost, k, voters))
            if len(found) == _BEAM * (4 if size == 1 else 1):
                break
        beam = list(found.values())
        yield estimates.EXTEND_VOTES(raised.size, len(words))
    return [
        vote(op, k, [pool.programs[atoms[voter]] for voter in voters])
        for op, (_, k, voters) in best.items()
    ]


def _with_voter(levels: Bits, passing: Bits) -> Bits:
    nobody = np.zeros_like(levels[:, :1])
    stay, rise = np.hstack([levels & ~passing, nobody]), np.hstack([nobody, levels & passing])
    return np.asarray(stay | rise, dtype=np.uint64)


def _best_k(counts: Ints, op: str) -> tuple[int, int]:
    """The fewest errors, with either class for the rows that pass, and the k that makes them."""
    passing = counts if op == "exactly_of" else np.cumsum(counts[:, ::-1], axis=1)[:, ::-1]
    errors = passing.min(axis=0) + (counts.sum(axis=1, keepdims=True) - passing).min(axis=0)
    k = int(errors[1:].argmin()) + 1
    return int(errors[k]), k
