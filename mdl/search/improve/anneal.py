"""Simulated annealing on bits + price x errors."""

from math import inf
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from mdl.search.improve import rewrites
from mdl.search.improve.pool import FIRST_LABEL, Stock
from mdl.search.improve.scan import NOISE, NOISE_SIZE, best_atom, mismatch
from mdl.search.improve.tree import (
    DEAR,
    END,
    HOLE,
    MATTERS,
    MAX_NODES,
    NODE,
    SORT,
    WANTED,
    WRONG,
    Bench,
    evaluate,
    focus,
    matches,
    measure,
    new_bench,
    rewrite,
    value_of,
)
from mdl.search.jit import FULL, ZERO, Bits, Ints, common, draw, kernel, step, weigh
from mdl.search.task import NEVER

MAX_BITS = 4000


class Schedule(NamedTuple):
    """Price (bits for each error) and heat (bits) move evenly from their first to their last."""

    first_price: float
    last_price: float
    first_heat: float
    last_heat: float
    work: int
    window: int
    """The most atoms that one scan looks at, beside a family."""
    max_depth: int


class Moves(NamedTuple):
    sides: Ints
    draws: Ints
    noise: NDArray[np.float64]


class Annealed(NamedTuple):
    best: Ints
    """The tree with the lowest score at the last price."""
    records: list[tuple[int, int, Ints]]
    """The bits, errors and tree of each that beat the frontier."""


def run_chain(
    stock: Stock, start: list[int], schedule: Schedule, records: Ints, seed: int, halt: Ints
) -> Annealed:
    """`records` holds the fewest errors known for each length, and so sets the cap on bits."""
    bench = new_bench(len(stock.weight), seed)
    bench.trees[0, NODE, : len(start)] = start
    records = records.copy()
    # The row after the lengths is for the best tree; a tree's first entry is its size.
    kept = np.zeros((len(records) + 1, MAX_NODES + 1), dtype=np.int32)
    kept[-1, : len(start) + 1] = [len(start), *start]
    sizes = np.zeros(len(records), dtype=np.int64)
    moves = Moves(*rewrites.compile_rewrites(tuple(stock.op_bits.min(axis=0) < NEVER)), NOISE)
    _anneal(stock, moves, schedule, bench, len(start), records, kept, sizes, halt)
    drops = np.diff(records, prepend=records[0] + 1) < 0
    found = [
        (bits, int(records[bits]), kept[bits, 1 : sizes[bits] + 1].astype(np.int64))
        for bits in np.flatnonzero(drops & (sizes > 0)).tolist()
    ]
    return Annealed(kept[-1, 1 : kept[-1, 0] + 1].astype(np.int64), found)


@kernel
def _anneal(
    stock: Stock,
    moves: Moves,
    schedule: Schedule,
    bench: Bench,
    size: int,
    records: Ints,
    kept: NDArray[np.int32],
    sizes: Ints,
    halt: Ints,
) -> None:
    current, tried, wrong = bench.trees[1], bench.trees[0], bench.masks[WRONG]
    work, bits, errors, best = 0, -1, 0, inf
    while work < schedule.work and not halt[0]:
        done = work / schedule.work
        price = schedule.first_price + done * (schedule.last_price - schedule.first_price)
        heat = schedule.first_heat + done * (schedule.last_heat - schedule.first_heat)
        work += 250
        if bits >= 0:
            size = _propose(stock, moves, bench, current, tried)
        new_bits = measure(stock, tried, size, schedule.max_depth) if size > 0 else NEVER
        if new_bits >= len(records):
            continue
        work += size * (25 + len(wrong) // 5)
        evaluate(stock, tried, bench.values, -1)
        scanned, added = _fill_holes(stock, moves, bench, tried, schedule.window, price, heat)
        work += scanned
        new_bits += added
        if new_bits >= len(records):
            continue
        right = value_of(stock, tried, bench.values, 0)
        new_errors = mismatch(right, stock.real, stock.real, stock.weight)

        if new_errors < records[new_bits]:
            sizes[new_bits] = _keep(tried, kept[new_bits])
            for longer in range(new_bits, len(records)):
                if records[longer] <= new_errors:
                    break
                records[longer] = new_errors
        score = new_bits + schedule.last_price * new_errors
        if score < best:
            best = score
            _keep(tried, kept[-1])
        rise = new_bits - bits + price * (new_errors - errors)
        if bits < 0 or rise <= heat * moves.noise[draw(bench.random, NOISE_SIZE)]:
            current, tried, bits, errors = tried, current, new_bits, new_errors
            for word in range(len(wrong)):
                wrong[word] = ~right[word]


@step
def _keep(tree: Ints, kept: NDArray[np.int32]) -> int:
    kept[0] = tree[END, 0]
    for at in range(tree[END, 0]):
        kept[at + 1] = tree[NODE, at]
    return int(kept[0])


@step
def _propose(stock: Stock, moves: Moves, bench: Bench, current: Ints, tried: Ints) -> int:
    sides = moves.sides[moves.draws[draw(bench.random, len(moves.draws))]]
    for _ in range(min(current[END, 0], 12)):
        at = draw(bench.random, current[END, 0])
        if matches(stock, current, at, sides[0], bench.bound):
            # A refit looks first among the relatives of the atom that it replaces.
            tried[HOLE, MAX_NODES - 1] = current[NODE, at]
            return rewrite(stock, current, at, sides[1], bench, tried)
    return -1


@step
def _fill_holes(
    stock: Stock, moves: Moves, bench: Bench, tree: Ints, window: int, price: float, heat: float
) -> tuple[int, int]:
    """Choose each hole's atom given the rest. Returns the work, and the bits of the atoms.

    A conjunction's first tests must keep the rows that the later ones will sort out, so while
    more holes are to come, the errors that those cannot undo cost more.
    """
    holes = conditions = work = bits = 0
    for at in range(tree[END, 0]):
        holes += tree[HOLE, at] != 0
        conditions += tree[HOLE, at] == rewrites.YES or tree[HOLE, at] == rewrites.NO
    masks, span = bench.masks, 8 + draw(bench.random, window)
    for stage in range(0 if not holes else 2 if holes == 1 else 3):
        for at in range(tree[END, 0]):
            is_leaf, old = tree[HOLE, at] == rewrites.LEAF, tree[NODE, at]
            if not tree[HOLE, at] or stage == int(is_leaf):
                continue
            focus(stock, tree, bench.values, at, masks)
            costs, atom = stock.bits[tree[SORT, at]], -1
            if stage == 0 and holes > 1:
                atom = _label_in_need(stock, bench)
            if atom < 0 or costs[atom] >= NEVER:
                conditions -= stage == 1
                surcharge = _surcharge(stock, bench, old) if stage == 1 and conditions else 0.0
                relative = old if stage == 2 else tree[HOLE, MAX_NODES - 1]
                atom, scanned = _scan(
                    stock, moves, bench, costs, is_leaf, relative, span, surcharge, price, heat
                )
                work += scanned * (8 + len(stock.weight) // 2)
            if atom < 0:
                return work, NEVER
            work += 200 + tree[END, 0] * 2 + len(stock.weight) * 6
            bits += costs[atom] - costs[old]
            tree[NODE, at] = atom
            evaluate(stock, tree, bench.values, at)
    return work, bits


@step
def _scan(
    stock: Stock,
    moves: Moves,
    bench: Bench,
    costs: Ints,
    is_leaf: bool,
    relative: int,
    span: int,
    surcharge: float,
    price: float,
    heat: float,
) -> tuple[int, int]:
    """The best of the leaves; or else of one atom's family and a random stretch of the rest."""
    masks, total = bench.masks, len(stock.order)
    start = draw(bench.random, total) if span < total else 0
    best, cost, scanned = -1, inf, 0
    for part in range(1 if is_leaf else 3):
        atoms = stock.leaves if is_leaf else stock.order[start : start + span]
        if part == 1:
            atoms = stock.order[: max(0, min(start, start + span - total))]
        elif part == 2 and relative >= 0 and span < total:
            atoms = stock.order[stock.family[relative, 0] : stock.family[relative, 1]]
        elif part == 2:
            break
        best, cost = best_atom(
            stock.sets, costs, stock.weight, atoms, masks[MATTERS], masks[WANTED], masks[DEAR],
            surcharge, price, heat, moves.noise, bench.random, best, cost,
        )  # fmt: skip
        scanned += len(atoms)
    return best, scanned


@step
def _surcharge(stock: Stock, bench: Bench, placeholder: int) -> float:
    """Mark the rows that the placeholder gets right, and weigh them up towards the others."""
    matters, wanted, right = bench.masks[MATTERS], bench.masks[WANTED], bench.masks[DEAR]
    flip = ZERO if placeholder else FULL
    for word in range(len(right)):
        right[word] = matters[word] & (wanted[word] ^ flip)
    kept = weigh(right, right, stock.weight)
    others = weigh(matters, matters, stock.weight) - kept
    return float(max(others / (kept + 1), 2.0) * (1 + draw(bench.random, 64)) / 48)


@step
def _label_in_need(stock: Stock, bench: Bench) -> int:
    """The label of a random row that reaches the node and is now wrong."""
    matters: Bits = bench.masks[MATTERS]
    wrong: Bits = bench.masks[WRONG]
    left = draw(bench.random, 1 << 20) * weigh(matters, wrong, stock.weight) >> 20
    for word in range(len(wrong)):
        left -= common(matters[word], wrong[word]) * stock.weight[word]
        if left < 0:
            return int(FIRST_LABEL + stock.word_label[word])
    return int(FIRST_LABEL + stock.word_label[draw(bench.random, len(wrong))])
