"""New atoms of the form "k of these tests", by annealing over which tests and which k."""

from decimal import Decimal
from math import inf

import numpy as np
from numpy.typing import NDArray

from mdl.language.program import Program
from mdl.search.improve.need import Need
from mdl.search.improve.pool import Pool, Stock
from mdl.search.improve.scan import NOISE, NOISE_SIZE, best_atom, mismatch
from mdl.search.jit import FULL, ZERO, Bits, Ints, draw, kernel, step

VOTE_OPS = ("at_least_of", "exactly_of")
_MAX_VOTERS = 24
_WINDOW = 192
_SIZE, _K, _FIRST = range(3)
"""A ballot is an array: the number of voters, k, and then the voters."""


def invent_votes(need: Need, pool: Pool, stock: Stock, op: str, work: int) -> list[Program]:
    ballots = np.zeros((3, _FIRST + _MAX_VOTERS + 1), dtype=np.int64)
    ballots[0, _K] = 1
    wanted = need.one_class()
    if need.hint and need.hint.op in VOTE_OPS:
        op, (k, tally), wanted = need.hint.op, need.hint.args, need.wanted
        assert isinstance(k, Decimal)
        assert isinstance(tally, Program)
        voters = [pool.find(voter) for voter in voters_of(tally)]
        start = [atom for atom in voters if atom is not None and atom < len(stock.sets)][
            :_MAX_VOTERS
        ]
        ballots[0, : _FIRST + len(start)] = [len(start), max(1, min(int(k), len(start))), *start]
    bits = stock.bits[stock.answers == 0].min(axis=0) + 1
    planes = np.empty((_MAX_VOTERS + 6, len(wanted)), dtype=np.uint64)
    random = need.random.integers(1 << 62, size=1, dtype=np.uint64)
    _anneal_ballot(
        stock.sets, bits, stock.order, stock.weight, need.rows, wanted, op == "exactly_of",
        need.price, work, ballots, planes, NOISE, random,
    )  # fmt: skip
    size, k = ballots[2, :_FIRST].tolist()
    members = [pool.programs[atom] for atom in np.sort(ballots[2, _FIRST : _FIRST + size])]
    return [vote(op, k, members)] if size > 2 else []


def vote(op: str, k: int, voters: list[Program]) -> Program:
    tally = Program("two_votes", tuple(voters[-2:]))
    for voter in reversed(voters[:-2]):
        tally = Program("more_votes", (voter, tally))
    return Program(op, (Decimal(k), tally))


def voters_of(tally: Program) -> list[Program]:
    if tally.op != "more_votes":
        return list(tally.children)
    return [tally.children[0], *voters_of(tally.children[1])]


@kernel
def _anneal_ballot(
    sets: Bits,
    bits: Ints,
    order: Ints,
    weight: Ints,
    rows: Bits,
    wanted: Bits,
    exactly: bool,
    price: float,
    limit: int,
    ballots: Ints,
    planes: Bits,
    noise: NDArray[np.float64],
    random: Bits,
) -> None:
    """Each move drops up to two voters, shifts k, and may add the best other voter."""
    current, tried, best = ballots[0], ballots[1], ballots[2]
    cost, best_cost, work = inf, inf, 0
    without, matters, needed = planes[-1], planes[-2], planes[-3]
    while work < limit:
        heat = (1.0 + price) * (1.1 - work / limit)
        for place in range(len(tried)):
            tried[place] = current[place]
        for _ in range(min(draw(random, 5) // 2 if cost < inf else 0, tried[_SIZE])):
            tried[_SIZE] -= 1
            tried[_FIRST + draw(random, tried[_SIZE] + 1)] = tried[_FIRST + tried[_SIZE]]
        adds = min((1 + draw(random, 4)) // 2, _MAX_VOTERS - tried[_SIZE])
        tried[_K] = max(1, min(tried[_K] + (draw(random, 4) + 1) // 2 - 1, tried[_SIZE] + adds))
        for turn in range(adds + 1):
            _tally(sets, tried, exactly, planes)
            work += 100 + (tried[_SIZE] + 2) * (tried[_K] + 2) * (8 + len(rows) // 3)
            if turn < adds:
                for word in range(len(rows)):
                    needed[word] = ~(matters[word] ^ wanted[word])
                    matters[word] = (matters[word] ^ without[word]) & rows[word]
                start = draw(random, max(1, len(order) - _WINDOW // 2))
                atoms = order[start if len(order) > _WINDOW else 0 :][:_WINDOW]
                voter, _ = best_atom(
                    sets, bits, weight, atoms, matters, needed, rows, 0.0, price, 2 * heat, noise,
                    random, order[0], inf,
                )  # fmt: skip
                tried[_FIRST + tried[_SIZE]] = voter
                tried[_SIZE] += 1
                work += len(atoms) * (8 + len(rows) // 2)
        new_cost = price * mismatch(without, rows, wanted, weight)
        for voter in tried[_FIRST : _FIRST + tried[_SIZE]]:
            new_cost += bits[voter]
        if new_cost - cost <= heat * noise[draw(random, NOISE_SIZE)]:
            current, tried, cost = tried, current, new_cost
        if cost < best_cost and current[_SIZE] > 2:
            best_cost = cost
            for place in range(len(best)):
                best[place] = current[place]


@step
def _tally(sets: Bits, ballot: Ints, exactly: bool, planes: Bits) -> None:
    """The ballot's result into the last plane, and its result with one more yes into the one before."""
    k, words = ballot[_K], planes.shape[1]
    for votes in range(k + 2):
        for word in range(words):
            planes[votes, word] = ZERO if votes else FULL
    for voter in ballot[_FIRST : _FIRST + ballot[_SIZE]]:
        for votes in range(k + 1, 0, -1):
            more, fewer, yes = planes[votes], planes[votes - 1], sets[voter]
            for word in range(words):
                more[word] |= fewer[word] & yes[word]
    excess = FULL if exactly else ZERO
    for word in range(words):
        planes[-1, word] = planes[k, word] & ~(planes[k + 1, word] & excess)
        planes[-2, word] = planes[k - 1, word] & ~(planes[k, word] & excess)
