"""The plain arrays that the solver works on.

A cost is unit x errors + rate x bits, in whole numbers, so that no comparison rounds. A key is a
cost in 32 bits, in the same order: its whole errors, and in the low bits the rank of what is left.
"""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from mdl.kernels.jit import NEVER, Bits, Ints, Records, record, step
from mdl.kernels.lanes import Narrow

INFINITE = 1 << 59
KEY_LIMIT = 1 << 29
MAX_LEVELS = 190


RULE = record(
    label_bits="a bare label, or NEVER",
    fork_bits="the choice of `if`, or NEVER",
    then="the rule of the first branch",
    otherwise="the rule of the second",
    first="its conditions in `Plan.listed`: single ones, cheapest first,",
    first_ladder="then the top cut of each ladder,",
    stop="and their end",
    first_leaf="its other leaves in `Plan.leaves`, cheapest first,",
    leaf_stop="and their end",
    least="the bits of its shortest program",
    least_forked="of its shortest with an `if`",
    least_twice_forked="and of its shortest with two",
    plain="whether every leaf of its branches is a bare label",
    then_saving="what removing the first branch saves beside the condition, or -NEVER",
    else_saving="the same for the second",
)

CONDITION = record(
    bits="its length",
    key="of the price of that, or KEY_LIMIT",
    ladder="an index into `Plan.ladders`, or -1 if it stands alone and has a set of rows",
    size="on a ladder, how many rows of its order pass",
    stored="on a ladder, an index into `Plan.cut_sets`, or -1",
    smaller="on a ladder, the cheapest cut between this and the next smaller cheaper one, or -1",
    larger="the same on the larger side",
)

PLANE = record(
    stop="the end of its lines, which follow those of the plane before",
    weight="of each of its rows",
    label="of all of them",
    is_last="whether no later plane has that label",
)

NODE = record(
    level="of the recursion",
    rule="an index into `Plan.rules`",
    cap="on bits, or NEVER",
    depth="the cap on nested `if`, or NEVER",
    best="the lowest cost found, or else the cost to beat",
    choice="the condition that gave it; or LABEL, or FIRST_LEAF - n for leaf n",
    then_cap="the cap on the first branch with which it did",
    branch_depth="and the depth that its branches needed at most",
    weight="of its rows",
    unavoidable="the cost of the errors that no program avoids",
    shallower="a lower bound on a branch's cost, if that got all of the rows",
    first="its conditions in `Workspace.candidates`,",
    stop="and their end",
    agenda="where its splits begin in `Workspace.agenda`,",
    waiting="and how many are there",
    matrix="where its lines begin in `Workspace.matrix`,",
    stride="the length of each, or 0 if it has none,",
    lines="and how many it has",
    planes="its number of `Workspace.planes`",
    batched="its number of splits in `Workspace.batch`",
    column="that of the split whose branches are being solved, or -1",
)
LABEL, FIRST_LEAF, BORROWED = -1, -2, -INFINITE
"""BORROWED is the choice of a root whose best cost it has not reached by itself."""

BATCHED = record(
    condition="an index into `Plan.conditions`",
    column="in the node's matrix, or 0 for a ladder's cut",
    bits="of the condition",
    unavoidable="the part of the node's that passes",
)

METER = record(
    work="counted so far",
    limit="at which to give up",
    state="RUNNING, PAUSED or OUT_OF_SPACE",
    journaled="the entries ever written to `Workspace.journal`",
    newsworthy="the work from which a result goes there",
)
RUNNING, FINISHED, PAUSED, OUT_OF_SPACE = range(4)


class Plan(NamedTuple):
    """One problem. It is only read, so threads and machines can share it."""

    sets: Bits
    """The rows that pass each condition which is on no ladder. Those come first."""
    conditions: Records
    listed: Ints
    ladders: Ints
    """By ladder, the size of the largest cut that some row fails."""
    orders: Narrow
    """By ladder, the rows in the order in which they come to pass."""
    places: Narrow
    """By ladder, each row's place in that order."""
    keys: Narrow
    """By ladder and size, the key of that cut, or KEY_LIMIT."""
    cut_sets: Bits
    """The rows that pass the cheapest cuts, which are tried most often."""
    leaves: Bits
    """For each leaf, the rows on which it is wrong."""
    leaf_bits: Ints
    rules: Records
    weight: Ints
    label_start: Ints
    word_label: Narrow
    word_key: Narrow
    """The key of an error on a row of each word."""
    planes: Records
    unavoidable: Bits
    unit: int
    rate: int
    inverse: int
    """Of `rate` modulo `unit`, which recovers the bits from a cost."""
    shift: int
    remainders: Ints
    """How many low bits of a key hold a rank, and the cost for which each rank stands."""
    pruning: int
    """Which of the optional rules of `pruning.py` are on."""


class Workspace(NamedTuple):
    """One thread's memory."""

    nodes: Records
    """By level of the recursion."""
    rows: Bits
    """The root's rows at 0, and the two branches of level n at 2n + 1 and 2n + 2."""
    unavoidable: Bits
    """A node's rows that lose to an equal row of another label."""
    candidates: Ints
    agenda: Records
    totals: Ints
    """The weight of a node's rows, by label."""
    inside: Ints
    """The weight of a node's rows that pass one condition, by label."""
    passing: Bits
    """The rows that pass one cut."""
    matrix: Narrow
    planes: Records
    moves: Narrow
    tallies: Narrow
    counts: Narrow
    """By label and column, the weight that passes. It and the four before are `matrix.py`'s."""
    stops: Narrow
    state: Narrow
    """`stops` and `state` are scratch space for `sweep.py`."""
    batch: Records
    stumps: Narrow
    cuts: Ints
    """`batch`, `stumps` and `cuts` are scratch space for `lookahead.py` and `batch.py`."""
    duplicates: Ints
    journal: Bits
    """A ring of the memo's new entries that took much work, to be sent to other machines."""
    meter: Records


class Shared(NamedTuple):
    """What the threads of one solve write to each other, all of it safe to read stale."""

    memo: Bits
    claimed: NDArray[np.uint8]
    """By condition, whether a thread has taken this split of the root."""
    incumbent: Ints
    """The least cost that any thread has reached."""
    halt: Ints
    deferred: Bits = np.zeros((0, 0), dtype=np.uint64)
    """If it has room, the root's branches are listed here and not searched: see `deferral.py`."""


@step
def price(plan: Plan, bits: int) -> int:
    return plan.rate * bits if bits < NEVER else INFINITE


@step
def cost_of(plan: Plan, key: int) -> int:
    cost = plan.unit * (key >> plan.shift) + plan.remainders[key & (1 << plan.shift) - 1]
    return cost if key < KEY_LIMIT else INFINITE


@step
def bits_of(plan: Plan, cost: int) -> int:
    return cost % plan.unit * plan.inverse % plan.unit
