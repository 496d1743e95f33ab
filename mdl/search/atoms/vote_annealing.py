"""New atoms of the form "k of these tests", by annealing over which tests and which k."""

from decimal import Decimal
from math import inf, sqrt
from typing import NamedTuple

import numpy as np

from mdl.kernels.jit import FULL, NEVER, ZERO, Bits, Ints, draw, kernel, step
from mdl.language.chains import VOTE_OPS, vote, voters_of
from mdl.language.program import Program
from mdl.search import estimates
from mdl.search.atoms.pool import FALLS, RISES, Pool, PoolArrays
from mdl.search.atoms.scan import Place, Scan, best_atom, mismatch, noise
from mdl.search.atoms.target import SplitTarget
from mdl.search.estimates import work_of

_MAX_VOTERS = 24
_SPAN = 192


class _Goal(NamedTuple):
    rows: Bits
    wanted: Bits
    exactly: bool
    work: int


class _Workspace(NamedTuple):
    current: Ints
    tried: Ints
    best: Ints
    """The voters of three votes."""
    at_least: Bits
    """By n, the rows on which at least n voters are true."""
    result: Bits
    place: Place
    random: Bits


def anneal_vote(
    target: SplitTarget, pool: Pool, arrays: PoolArrays, op: str, work: int
) -> list[Program]:
    """A vote of the kind `op`; or a better one than the target's hint, if that is a vote."""
    wanted, start, k = target.one_class(), [], 1
    if target.hint and target.hint.op in VOTE_OPS:
        op, (hinted_k, tally), wanted = target.hint.op, target.hint.args, target.class_rows(1)
        assert isinstance(hinted_k, Decimal)
        found = map(pool.find, voters_of(tally))
        start = [a for a in found if a is not None and a < len(arrays.sets)][:_MAX_VOTERS]
        k = max(1, min(int(hinted_k), len(start)))
    yes, total = target.layout.weigh(wanted), target.totals.sum()
    # With this surcharge on the wanted rows, both classes weigh the same.
    surcharge = max(total - 2 * yes, 0) / max(yes, 1)
    temperature = target.random.uniform(0.03, 0.15) * total / sqrt(target.evidence)
    bits = arrays.bits[arrays.answers == 0].min(axis=0) + 1
    # A vote has a direction only if no two of its voters have opposite directions.
    barred = int(target.random.choice([RISES, FALLS])) if arrays.positive >= 0 else 0
    prices = target.per_error, surcharge, temperature
    scan = Scan(arrays.sets, bits, arrays.weight, *prices, arrays.traits, barred)
    current, tried, best = np.zeros((3, _MAX_VOTERS), dtype=np.int64)
    current[: len(start)] = start
    at_least = np.empty((_MAX_VOTERS + 2, len(wanted)), dtype=np.uint64)
    result, *masks = np.empty((4, len(wanted)), dtype=np.uint64)
    random = target.random.integers(1 << 62, size=1, dtype=np.uint64)
    space = _Workspace(current, tried, best, at_least, result, Place(*masks), random)
    goal = _Goal(target.rows, wanted, op == "exactly_of", work)
    size, k = _anneal(scan, arrays.order, goal, space, len(start), k)
    return [vote(op, k, [pool.programs[atom] for atom in np.sort(best[:size])])] if size else []


@kernel
def _anneal(
    final: Scan, order: Ints, goal: _Goal, space: _Workspace, current_size: int, current_k: int
) -> tuple[int, int]:
    """Each move drops up to two voters, shifts k, and adds up to two. Returns the best size and k.

    A few of the right voters gain too little to pay for themselves. So at first voters are
    cheap, and missing a wanted row is costly.
    """
    current, tried, best, at_least, result, place, random = space
    sets, bits, weight, words = final.sets, final.bits, final.weight, len(result)
    length, errors, missed, best_cost, best_size, best_k, work = NEVER, 0, 0, inf, 0, 0, 0
    while work < goal.work:
        early = max(0.0, 1 - 1.5 * work / goal.work)
        per_error, surcharge = final.per_error * (1 + 3 * early), final.surcharge * early
        temperature = 1 + final.temperature * per_error * (0.2 + early)
        scan = Scan(
            sets, bits, weight, per_error, surcharge, temperature, final.traits, final.barred
        )
        size = current_size
        for at in range(size):
            tried[at] = current[at]
        for _ in range(min(draw(random, 5) // 2 if length < NEVER else 0, size)):
            size -= 1
            tried[draw(random, size + 1)] = tried[size]
        adds = min((1 + draw(random, 4)) // 2, _MAX_VOTERS - size)
        k = max(1, min(current_k + (draw(random, 4) + 1) // 2 - 1, size + adds))
        excess = FULL if goal.exactly else ZERO
        for turn in range(adds + 1):
            count_votes(sets, tried[:size], at_least[: k + 2])
            work += work_of(estimates.COUNT_VOTES, (size + 2) * (k + 2), words)
            for word in range(words):
                result[word] = at_least[k, word] & ~(at_least[k + 1, word] & excess)
            if turn < adds:
                for word in range(words):
                    with_one_more = at_least[k - 1, word] & ~(at_least[k, word] & excess)
                    place.wanted[word] = ~(with_one_more ^ goal.wanted[word])
                    place.matters[word] = (with_one_more ^ result[word]) & goal.rows[word]
                    place.surcharged[word] = place.matters[word] & goal.wanted[word]
                start = draw(random, len(order) - _SPAN // 2) if len(order) > _SPAN else 0
                atoms = order[start : start + _SPAN]
                tried[size] = best_atom(scan, place, atoms, random, (order[0], inf))[0]
                size += 1
                work += work_of(estimates.SCAN_VOTERS, len(atoms), words)
        new_length, new_errors = 0, mismatch(result, goal.rows, goal.wanted, weight)
        new_missed = mismatch(result, goal.wanted, goal.wanted, weight)
        for voter in tried[:size]:
            new_length += bits[voter]
        if new_length + final.per_error * new_errors < best_cost and size > 2:
            best_cost, best_size, best_k = new_length + final.per_error * new_errors, size, k
            for at in range(size):
                best[at] = tried[at]
        worse = new_errors - errors + surcharge * (new_missed - missed)
        rise = new_length - length + per_error * worse
        if rise <= temperature * noise(random) or length >= NEVER:
            current, tried, current_size, current_k = tried, current, size, k
            length, errors, missed = new_length, new_errors, new_missed
    return best_size, best_k


@step
def count_votes(sets: Bits, voters: Ints, at_least: Bits) -> None:
    for votes in range(len(at_least)):
        for word in range(sets.shape[1]):
            at_least[votes, word] = ZERO if votes else FULL
    for voter in voters:
        for votes in range(len(at_least) - 1, 0, -1):
            more, fewer, yes = at_least[votes], at_least[votes - 1], sets[voter]
            for word in range(len(yes)):
                more[word] |= fewer[word] & yes[word]
