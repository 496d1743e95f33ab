"""Simulated annealing of a program's tree, on bits + per_error x errors."""

from math import inf
from typing import NamedTuple

import numpy as np

from mdl.kernels import jit
from mdl.kernels.jit import (
    FULL,
    NEVER,
    ZERO,
    Bits,
    Floats,
    Ints,
    Records,
    common,
    draw,
    step,
    weigh,
)
from mdl.rules.improve import constraints, trees
from mdl.rules.improve.rewrites import LEAF, NO, VARIABLES, YES, Rewrites, compile_rewrites
from mdl.rules.improve.window import Window, narrowed
from mdl.search import estimates
from mdl.search.atoms.pool import FIRST_LABEL, PoolArrays
from mdl.search.atoms.scan import Place, Scan, best_atom, mismatch, noise
from mdl.search.estimates import work_of

_SPAN = 64
"""About the most atoms that one scan looks at, beside a family."""


class Schedule(NamedTuple):
    """The bits for each error and the temperature move evenly from their first to their last."""

    first_per_error: float
    last_per_error: float
    first_temperature: float
    last_temperature: float
    work: int
    max_depth: int


class Chain(NamedTuple):
    start: list[int]
    schedule: Schedule
    seed: int
    window: Window | None = None


class Annealed(NamedTuple):
    best: Ints
    cost: float
    """The cheapest tree at the last `per_error`, and its cost."""
    found: list[tuple[int, int, Ints]]
    """The bits, errors and tree of each that beat the frontier."""


class _Workspace(NamedTuple):
    current: Records
    tried: Records
    values: Bits
    """The behaviour of each node of the tree being tried."""
    wrong: Bits
    """The rows on which the current tree errs."""
    place: Place
    bound: Ints
    random: Bits
    ranks: Floats


class _Found(NamedTuple):
    fewest: Ints
    sizes: Ints
    symbols: Records
    """By length: the fewest errors known, and the size and symbols of a new tree with them."""
    best: Records


def run_chain(pool: PoolArrays, chain: Chain, fewest: Ints, halt: Ints) -> Annealed:
    """`fewest` holds the fewest errors known for each length, and so sets the cap on bits."""
    if window := chain.window:
        local, symbols = narrowed(pool, window, chain.start)
        if not len(local.order):
            return Annealed(np.array(chain.start), inf, [])
        place = dict(zip(symbols.tolist(), range(len(symbols)), strict=True))
        start = [place.get(symbol, symbol) for symbol in chain.start]
        unbeaten = np.zeros(window.max_bits + 1, dtype=np.int64)
        best, cost, _ = run_chain(local, Chain(start, *chain[1:3]), unbeaten, halt)
        return Annealed(np.where(best < 0, best, symbols[best.clip(0)]), cost, [])
    current, tried = np.zeros((2, trees.MAX_NODES), dtype=trees.NODE)
    values = np.empty((trees.MAX_NODES, len(pool.weight)), dtype=np.uint64)
    wrong, *masks = np.zeros((4, len(pool.weight)), dtype=np.uint64)
    bound, random = jit.unshared(len(VARIABLES), np.int64), jit.unshared(1, np.uint64)
    ranks = np.zeros((trees.MAX_NODES, constraints.RANKS, 2))
    space = _Workspace(current, tried, values, wrong, Place(*masks), bound, random, ranks)
    symbols = np.zeros((len(fewest), trees.MAX_NODES), dtype=np.int32)
    found = _Found(fewest.copy(), np.zeros_like(fewest), symbols, np.zeros_like(symbols[0]))
    size, random[0] = len(chain.start), chain.seed
    tried["symbol"][:size] = found.best[:size] = chain.start
    rewrites = compile_rewrites(tuple(pool.op_bits.min(axis=0) < NEVER))
    size, cost = _anneal(pool, rewrites, chain.schedule, space, size, found, halt)
    drops = np.diff(found.fewest, prepend=found.fewest[0] + 1) < 0
    points = [
        (bits, int(found.fewest[bits]), symbols[bits, : found.sizes[bits]].astype(np.int64))
        for bits in np.flatnonzero(drops & (found.sizes > 0)).tolist()
    ]
    return Annealed(found.best[:size].astype(np.int64), cost, points)


@jit.kernel
def _anneal(
    pool: PoolArrays,
    rewrites: Rewrites,
    schedule: Schedule,
    space: _Workspace,
    size: int,
    found: _Found,
    halt: Ints,
) -> tuple[int, float]:
    """Start from the `size` symbols in `space.tried`. Returns the size and cost of `found.best`."""
    current, tried, wrong, fewest = space.current, space.tried, space.wrong, found.fewest
    first_per_error, last_per_error, hot, cold, _, max_depth = schedule
    work, bits, errors, best_cost, best_size, replaced = 0, -1, 0, inf, size, -1
    while work < schedule.work and not halt[0]:
        done = work / schedule.work
        per_error = first_per_error + done * (last_per_error - first_per_error)
        temperature = hot + done * (cold - hot)
        work += estimates.PROPOSE
        if bits >= 0:
            size, replaced = _propose(pool, rewrites, space, current, tried)
        new_bits = trees.measure(pool, tried, size, max_depth) if size > 0 else NEVER
        if new_bits >= len(fewest) or (
            pool.max_tests < NEVER and constraints.spare_tests(pool, tried) < 0
        ):
            continue
        trees.evaluate(pool, tried, space.values, -1)
        filling, added = _fill_holes(pool, space, tried, replaced, per_error, temperature)
        work += work_of(estimates.EVALUATE_TREE, size, len(wrong)) + filling
        new_bits += added
        if new_bits >= len(fewest):
            continue
        right = trees.value_of(pool, tried, space.values, 0)
        new_errors = mismatch(right, pool.real, pool.real, pool.weight)
        rise = new_bits - bits + per_error * (new_errors - errors)
        is_taken = bits < 0 or rise <= temperature * noise(space.random)
        is_best = new_bits + last_per_error * new_errors < best_cost
        if pool.positive >= 0 and (is_taken or is_best or new_errors < fewest[new_bits]):
            work += work_of(estimates.CHECK_CONSTRAINTS, size, len(wrong))
            if not constraints.obeys(pool, tried, space.values, space.place, space.ranks):
                continue

        if new_errors < fewest[new_bits]:
            found.sizes[new_bits] = _keep(tried, found.symbols[new_bits])
            for longer in range(new_bits, len(fewest)):
                if fewest[longer] <= new_errors:
                    break
                fewest[longer] = new_errors
        if is_best:
            best_cost, best_size = new_bits + last_per_error * new_errors, _keep(tried, found.best)
        if is_taken:
            current, tried, bits, errors = tried, current, new_bits, new_errors
            for word in range(len(wrong)):
                wrong[word] = ~right[word]
    return best_size, best_cost


@step
def _keep(tree: Records, symbols: Records) -> int:
    for at in range(tree[0].end):
        symbols[at] = tree[at].symbol
    return int(tree[0].end)


@step
def _propose(
    pool: PoolArrays, rewrites: Rewrites, space: _Workspace, current: Records, tried: Records
) -> tuple[int, int]:
    """Apply a random rewrite somewhere. Returns the new size or -1, and the symbol replaced."""
    move, bound = rewrites.draws[draw(space.random, len(rewrites.draws))], space.bound
    for _ in range(min(current[0].end, 12)):
        at = draw(space.random, current[0].end)
        is_alike = pool.answers[current[at].sort] == rewrites.of_program[move]
        if is_alike and trees.matches(pool, current, at, rewrites.patterns[move], bound):
            result, replaced = rewrites.results[move], current[at].symbol
            return trees.rewrite(pool, current, at, result, bound, space.random, tried), replaced
    return -1, -1


@step
def _fill_holes(
    pool: PoolArrays,
    space: _Workspace,
    tree: Records,
    replaced: int,
    per_error: float,
    temperature: float,
) -> tuple[int, int]:
    """Choose each hole's atom given the rest. Returns the work, and the bits of the atoms.

    Stage 0 chooses the leaves, 1 the conditions, and 2 all again. A conjunction's first tests must
    keep the rows that the later ones will sort out, so errors that those cannot undo cost more.
    """
    holes = conditions = work = bits = 0
    size, words = tree[0].end, len(pool.weight)
    for at in range(size):
        holes += tree[at].hole != 0
        conditions += tree[at].hole == YES or tree[at].hole == NO
    span = 8 + draw(space.random, _SPAN)
    for stage in range(0 if not holes else 2 if holes == 1 else 3):
        for at in range(size):
            is_leaf, old = tree[at].hole == LEAF, tree[at].symbol
            if not tree[at].hole or stage == int(is_leaf):
                continue
            trees.focus(pool, tree, space.values, at, space.place)
            lengths, atom = pool.bits[tree[at].sort], -1
            if stage == 0 and holes > 1:
                atom = _missed_label(pool, space)
            if atom < 0 or lengths[atom] >= NEVER:
                conditions -= stage == 1
                surcharge = _surcharge(pool, space, old) if stage == 1 and conditions else 0.0
                barred = 0
                if pool.max_tests < NEVER or pool.positive >= 0:
                    barred = constraints.barred_at(pool, tree, at, space.ranks)
                    work += work_of(estimates.CHECK_CONSTRAINTS, size, 0)
                scan = Scan(
                    pool.sets,
                    lengths,
                    pool.weight,
                    per_error,
                    surcharge,
                    temperature,
                    pool.traits,
                    barred,
                )
                relative = old if stage == 2 else replaced
                atom, scanned = _choose(pool, space, scan, is_leaf, relative, span)
                work += work_of(estimates.SCAN_ATOMS, scanned, words)
            if atom < 0:
                return work, NEVER
            work += work_of(estimates.FILL_HOLE, size + 3 * words)
            bits += lengths[atom] - lengths[old]
            tree[at].symbol = atom
            trees.evaluate(pool, tree, space.values, at)
    return work, bits


@step
def _choose(
    pool: PoolArrays, space: _Workspace, scan: Scan, is_leaf: bool, relative: int, span: int
) -> tuple[int, int]:
    """The best leaf, or condition of `span` and of `relative`'s family; and how many were tried."""
    total = len(pool.order)
    start = draw(space.random, total) if span < total else 0
    best, scanned = (-1, inf), 0
    for part in range(1 if is_leaf else 3 if relative >= 0 and span < total else 2):
        atoms = pool.leaves if is_leaf else pool.order[start : start + span]
        if part == 1:
            atoms = pool.order[: max(0, min(start, start + span - total))]
        elif part == 2:
            atoms = pool.order[pool.family[relative, 0] : pool.family[relative, 1]]
        best = best_atom(scan, space.place, atoms, space.random, best)
        scanned += len(atoms)
    return best[0], scanned


@step
def _surcharge(pool: PoolArrays, space: _Workspace, placeholder: int) -> float:
    """Surcharge the rows that the placeholder gets right, to weigh as much as the others."""
    (matters, wanted, surcharged), flip = space.place, ZERO if placeholder else FULL
    for word in range(len(surcharged)):
        surcharged[word] = matters[word] & (wanted[word] ^ flip)
    right = weigh(surcharged, surcharged, pool.weight)
    others = weigh(matters, matters, pool.weight) - right
    return float(max(others / (right + 1), 2.0) * (1 + draw(space.random, 64)) / 48)


@step
def _missed_label(pool: PoolArrays, space: _Workspace) -> int:
    """The label of a random row that comes to the node and is now wrong."""
    matters, wrong = space.place.matters, space.wrong
    left = draw(space.random, 1 << 20) * weigh(matters, wrong, pool.weight) >> 20
    for word in range(len(wrong)):
        left -= common(matters[word], wrong[word]) * pool.weight[word]
        if left < 0:
            return int(FIRST_LABEL + pool.word_label[word])
    return int(FIRST_LABEL + pool.word_label[draw(space.random, len(wrong))])
