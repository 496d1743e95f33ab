"""A node's candidates on its own rows, laid out so that one instruction reads sixteen of them.

A line holds the same 32 rows of each column. Column 0 has the node's rows, the candidates follow,
and the last sixteen columns are for the splits that the lookahead is at work on. The lines come in
planes of one label and one weight. A child's matrix lies after its parent's.
"""

import numpy as np

from mdl.kernels.jit import Bits, Record, common, step
from mdl.kernels.lanes import (
    LANES,
    after,
    larger,
    largest,
    load,
    ones,
    peek,
    pick,
    spread,
    store,
    where,
)
from mdl.rules.exact.arrays import KEY_LIMIT, Plan, Workspace
from mdl.search import estimates
from mdl.search.estimates import work_of

WEIGHT, MOST, REST, SIGNATURE, ORIGIN, KEY, BITS, TALLY_ROWS = range(8)
"""The rows of `Workspace.tallies`. For each column: the weight that passes, the heaviest label of
that and of the rest, a hash, the column that it had before the sifting, and its length twice."""
_STAGES = 5
MOVE_ROWS = _STAGES + 1


@step
def make_room(plan: Plan, space: Workspace, node: Record, candidates: int, lines: int) -> bool:
    """Set the node's stride, unless the matrix or its counts would overflow."""
    # An odd number of cache lines keeps a column from crowding one set of the cache.
    stride = (candidates + 2 * LANES) & -LANES | LANES
    fits = stride <= space.tallies.shape[1] and node.matrix + stride * (lines + 1) <= len(
        space.matrix
    )
    node.stride = stride if fits and node.weight << plan.shift < KEY_LIMIT else 0
    return bool(node.stride)


@step
def gather(plan: Plan, space: Workspace, node: Record, rows: Bits) -> None:
    """Copy the candidates from the plan. Each row keeps its place."""
    node.lines, node.planes = 2 * len(rows), len(plan.planes)
    for plane in range(node.planes):
        space.planes[node.level, plane] = plan.planes[plane]
    write_column(space, node, 0, rows, rows)
    for place in range(node.first, node.stop):
        write_column(space, node, 1 + place - node.first, plan.sets[space.candidates[place]], rows)
    space.meter[0].work += work_of(estimates.GATHER, node.stop - node.first, len(rows))


@step
def write_column(space: Workspace, node: Record, column: int, passing: Bits, rows: Bits) -> None:
    at, stride = np.uint64(node.matrix + column), np.uint64(node.stride)
    for word in range(len(rows)):
        both = passing[word] & rows[word]
        space.matrix[at], space.matrix[at + stride] = both, both >> np.uint64(32)
        at += stride + stride


@step
def inherit(space: Workspace, node: Record, parent: Record, is_then: bool, columns: int) -> None:
    """Copy the parent's first columns, without the rows that its split sent the other way."""
    matrix, moves, width = space.matrix, space.moves, space.moves.shape[1]
    source, stride = parent.matrix, node.stride
    for line in range(parent.lines):
        at = source + line * parent.stride
        moves[0, line] = peek(matrix, at + parent.column) ^ (0 if is_then else peek(matrix, at))
    # A row moves down by the number of dropped rows below it, one binary digit at each stage.
    for line in range(0, parent.lines, LANES):
        kept = load(moves, line)
        dropped = (kept ^ -1) << 1
        for stage in range(_STAGES):
            odd = dropped
            for doubling in range(_STAGES):
                odd ^= odd << (1 << doubling)
            moving = odd & kept
            store(moves, (stage + 1) * width + line, moving)
            kept, dropped = kept ^ moving | moving >> (1 << stage), dropped & (odd ^ -1)

    line = lines = planes = 0
    for plane in space.planes[parent.level, : parent.planes]:
        used, first = 0, lines
        while line < plane.stop:
            mask, at, to = peek(moves, line), source + line * parent.stride, node.matrix
            to += lines * stride
            block = 0
            while block * LANES < columns:
                column, block = block * LANES, after(block)
                words = load(matrix, at + column) & mask
                for stage in range(_STAGES):
                    moving = words & peek(moves, (stage + 1) * width + line)
                    words = words ^ moving | moving >> (1 << stage)
                store(
                    matrix, to + column, load(matrix, to + column) & -min(used, 1) | words << used
                )
                store(matrix, to + stride + column, words >> 1 >> 31 - used)
            used += common(mask, 0xFFFFFFFF)
            line, lines, used = line + 1, lines + (used >> 5), used & 31
        lines += min(used, 1)
        own = space.planes[node.level, planes]
        own.stop, own.weight, own.label, own.is_last = lines, plane.weight, plane.label, False
        planes += lines > first
        if plane.is_last and planes:
            space.planes[node.level, planes - 1].is_last = True
    node.lines, node.planes = lines, planes
    space.meter[0].work += work_of(estimates.INHERIT, parent.lines, columns)


@step
def compact(space: Workspace, node: Record) -> None:
    """Move the candidates that passed the sifting to the front."""
    columns, first, space.tallies[ORIGIN, 0] = 1 + node.stop - node.first, 1, 0
    while first < columns and space.tallies[ORIGIN, first] == first:
        first += 1
    for column in range(first & -LANES, columns if first < columns else 0, LANES):
        for idle in range(columns, column + LANES):
            space.tallies[ORIGIN, idle] = space.tallies[ORIGIN, columns - 1]
        permute(space, node, ORIGIN * space.tallies.shape[1] + column, column)


@step
def permute(space: Workspace, node: Record, origins: int, target: int) -> None:
    """Copy sixteen columns, whose numbers stand at `origins` in the tallies, to `target` on."""
    sources = load(space.tallies, origins)
    blocks, start, stride = sources >> 4, node.matrix, node.stride
    first, last = -largest(spread(0) - blocks), largest(blocks)
    for line in range(node.lines):
        at = start + line * stride
        words, block = spread(0), first
        while block <= last:
            found = pick(load(space.matrix, at + block * LANES), sources)
            words, block = where(blocks - block, words, found), after(block)
        store(space.matrix, at + target, words)


@step
def tally(space: Workspace, node: Record, start: int, stop: int) -> None:
    """Fill in `Workspace.counts` and the first four tallies, for some columns."""
    width, base, stride = space.tallies.shape[1], node.matrix, node.stride
    for column in range(start, stop, LANES):
        weight = most = rest = signature = inside = spread(0)
        line = 0
        for plane in space.planes[node.level, : node.planes]:
            count = spread(0)
            while line < plane.stop:
                words = load(space.matrix, base + line * stride + column)
                count += ones(words)
                signature += words * (0x9E3779B1 * (2 * line + 1))
                line = after(line)
            inside += count * plane.weight
            if plane.is_last:
                store(space.counts, plane.label * width + column, inside)
                outside = spread(space.totals[plane.label]) - inside
                weight, most, rest = weight + inside, larger(most, inside), larger(rest, outside)
                inside = spread(0)
        store(space.tallies, WEIGHT * width + column, weight)
        store(space.tallies, MOST * width + column, most)
        store(space.tallies, REST * width + column, rest)
        store(space.tallies, SIGNATURE * width + column, signature)
    space.meter[0].work += work_of(estimates.TALLY, stop - start, node.lines)
