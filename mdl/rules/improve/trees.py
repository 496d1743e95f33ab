"""Programs as preorder arrays of nodes: their shape and length, their value, and rewriting them."""

from typing import Any

from mdl.kernels import jit
from mdl.kernels.jit import FULL, NEVER, ZERO, Bits, Ints, Records, apply_table, draw, step
from mdl.rules.improve import rewrites
from mdl.search.atoms.pool import AND, FALSE, FORK, NOT, OR, TRUE, PoolArrays
from mdl.search.atoms.scan import Place

MAX_NODES = 600
_MAX_HEIGHT = 150

NODE = jit.record(
    symbol="an atom, or ~op for a connective",
    end="the place after its subtree, so that the root's is the size of the tree",
    sort="an index into `Pool.sorts`",
    depth="the `if` nodes above it",
    height="all the nodes above it",
    hole="the kind of hole, if its atom is still to be chosen, or else 0",
    barred="the ways in which it may not move, once directions are checked",
)


@step
def measure(pool: PoolArrays, tree: Records, size: int, max_depth: int) -> int:
    """Fill in each node's end and sort, and return the bits, or NEVER for no valid program."""
    for at in range(size - 1, -1, -1):
        end = at + 1
        for _ in range(0 if tree[at].symbol >= 0 else pool.arity[~tree[at].symbol]):
            end = tree[end].end
        tree[at].end = end
    tree[0].sort = tree[0].depth = tree[0].height = bits = 0
    for at in range(size):
        node, sort = tree[at].symbol, tree[at].sort
        bits += pool.bits[sort, node] if node >= 0 else pool.op_bits[sort, ~node]
        if bits >= NEVER or tree[at].depth > max_depth or tree[at].height > _MAX_HEIGHT:
            return NEVER
        child = at + 1
        for place in range(0 if node >= 0 else pool.arity[~node]):
            tree[child].sort = pool.op_children[sort, ~node, place]
            tree[child].depth = tree[at].depth + (~node == FORK)
            tree[child].height = tree[at].height + 1
            child = tree[child].end
    return bits


@jit.spliced
def value_of(pool: PoolArrays, tree: Records, values: Bits, at: int) -> Any:
    return pool.sets[tree[at].symbol] if tree[at].symbol >= 0 else values[at]


@step
def evaluate(pool: PoolArrays, tree: Records, values: Bits, changed: int) -> None:
    """Bring up to date the nodes above `changed`, or all of them if that is -1."""
    for at in range(tree[0].end - 1 if changed < 0 else changed - 1, -1, -1):
        op = ~tree[at].symbol
        if op < 0 or tree[at].end <= changed:
            continue
        result, first = values[at], value_of(pool, tree, values, at + 1)
        second_at = tree[at + 1].end if pool.arity[op] > 1 else at + 1
        second = value_of(pool, tree, values, second_at)
        if op == FORK:
            third = value_of(pool, tree, values, tree[second_at].end)
            for word in range(len(result)):
                result[word] = (first[word] & second[word]) | (~first[word] & third[word])
        else:
            table = pool.tables[op]
            for word in range(len(result)):
                result[word] = apply_table(table, first[word], second[word])


@step
def focus(pool: PoolArrays, tree: Records, values: Bits, goal: int, place: Place) -> None:
    """Find the rows on which a node matters, and the value that is wanted of it there."""
    matters, wanted = place.matters, place.wanted
    for word in range(len(matters)):
        matters[word], wanted[word] = pool.real[word], FULL
    at = 0
    while at != goal:
        op, first, second = ~tree[at].symbol, at + 1, tree[at + 1].end
        in_first = goal < second
        other = value_of(pool, tree, values, second if in_first and pool.arity[op] > 1 else first)
        if op == FORK and in_first:
            third = value_of(pool, tree, values, tree[second].end)
            for word in range(len(matters)):
                matters[word] &= other[word] ^ third[word]
                wanted[word] = other[word]
        elif op == FORK:
            flip = ZERO if goal < tree[second].end else FULL
            second = tree[second].end if flip else second
            for word in range(len(matters)):
                matters[word] &= other[word] ^ flip
        else:
            table = pool.tables[op]
            if not in_first:
                table = (table & 9) | (table & 2) << 1 | (table & 4) >> 1
            for word in range(len(matters)):
                high = apply_table(table, FULL, other[word])
                matters[word] &= high ^ apply_table(table, ZERO, other[word])
                wanted[word] = ~(high ^ wanted[word])
        at = first if in_first else second


@step
def matches(pool: PoolArrays, tree: Records, at: int, pattern: Records, bound: Ints) -> bool:
    """Whether the subtree at `at` fits the pattern. `bound` gets the place of each variable."""
    for variable in range(len(bound)):
        bound[variable] = -1
    for word in pattern:
        kind, which = word.kind, word.which
        if kind == rewrites.END:
            break
        node, end = tree[at].symbol, at + 1
        if kind == rewrites.CONNECTIVE:
            if ~node != which:
                return False
        else:
            if kind == rewrites.SUBTREE:
                end = tree[at].end
            elif (node >= 0) != (kind == rewrites.ATOM) or (node < 0 and pool.arity[~node] != 2):
                return False
            if bound[which] < 0:
                bound[which] = at
            # No whole tree begins another, so comparing this one's length suffices.
            for offset in range(end - at):
                if tree[bound[which] + offset].symbol != tree[at + offset].symbol:
                    return False
        at = end
    return True


@step
def _append(
    pool: PoolArrays, old: Records, start: int, stop: int, negate: bool, new: Records, size: int
) -> int:
    """Copy some nodes, negated by De Morgan's laws if asked. Returns -1 if that cannot be done."""
    if size < 0 or size + stop - start + len(rewrites.VARIABLES) + 4 >= MAX_NODES:
        return -1
    plain_until = start if negate else stop
    for at in range(start, stop):
        node = old[at].symbol
        if at >= plain_until:
            if node == ~AND or node == ~OR:
                node = ~(AND + OR - ~node)
            elif node >= 0 and pool.opposite[node] >= 0:
                node = pool.opposite[node]
            else:
                plain_until = old[at].end
                if node == ~NOT:
                    continue
                if size + stop - at + len(rewrites.VARIABLES) + 5 >= MAX_NODES:
                    return -1
                new[size].symbol, new[size].hole = ~NOT, 0
                size += 1
        new[size].symbol, new[size].hole = node, 0
        size += 1
    return size


@step
def rewrite(
    pool: PoolArrays, old: Records, at: int, words: Records, bound: Ints, random: Bits, new: Records
) -> int:
    """Write the tree with the match at `at` replaced, and return its size or -1."""
    size = _append(pool, old, 0, at, False, new, 0)
    for word in words:
        kind, which, node, hole, start, stop = word.kind, word.which, 0, 0, 0, -1
        if size < 0:
            break
        if kind == rewrites.END:
            start, stop = old[at].end, old[0].end
        elif kind == rewrites.CONNECTIVE:
            node = ~which
        elif kind == rewrites.SOME_CONNECTIVE:
            node = old[bound[which]].symbol
        elif kind == rewrites.ANY_CONNECTIVE:
            if not len(pool.binary_ops):
                return -1
            node = ~pool.binary_ops[draw(random, len(pool.binary_ops))]
        elif kind == rewrites.RANDOM:
            node = pool.order[draw(random, len(pool.order))]
        elif rewrites.YES <= kind <= rewrites.LEAF:
            node, hole = TRUE if kind == rewrites.YES else FALSE, kind
        else:
            start = draw(random, old[0].end) if kind == rewrites.COPY else bound[which]
            stop = old[start].end
        if stop >= 0:
            size = _append(pool, old, start, stop, kind == rewrites.NEGATED, new, size)
        else:
            new[size].symbol, new[size].hole = node, hole
            size += 1
        if kind == rewrites.END:
            break
    return size
