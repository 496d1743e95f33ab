"""The splits that a node has still to try, as a binary heap."""

from mdl.kernels.jit import Record, Records, record, step

SPLIT = record(
    priority="lowest first",
    condition="an index into `Plan.conditions`",
    column="its place in the node's matrix, or 0",
    then_bound="a lower bound on the first branch's cost",
    else_bound="and on the second's",
    flags="those below",
)
THEN_EXACT, ELSE_EXACT, ON_LADDER, BELOW_TOP, ELSE_FIRST = 1, 2, 4, 8, 16
"""Each bound is exact; it is a ladder's cut, or one below the top; its second branch goes first."""


@step
def push(
    agenda: Records,
    node: Record,
    priority: int,
    condition: int,
    column: int,
    then: int,
    other: int,
    flags: int,
) -> None:
    heap, place = agenda[node.agenda :], node.waiting
    while place and heap[(place - 1) >> 1].priority > priority:
        heap[place] = heap[(place - 1) >> 1]
        place = (place - 1) >> 1
    split = heap[place]
    split.priority, split.condition, split.column, split.flags = priority, condition, column, flags
    split.then_bound, split.else_bound = then, other
    node.waiting += 1


@step
def pop(agenda: Records, node: Record) -> tuple[int, int, int, int]:
    """The first split's condition, bounds and flags. Its column becomes the node's."""
    heap = agenda[node.agenda :]
    top = heap[0].condition, heap[0].then_bound, heap[0].else_bound, heap[0].flags
    node.column, node.waiting = heap[0].column or -1, node.waiting - 1
    last, place = heap[node.waiting], 0
    while 2 * place + 1 < node.waiting:
        child = 2 * place + 1
        if child + 1 < node.waiting and heap[child + 1].priority < heap[child].priority:
            child += 1
        if heap[child].priority >= last.priority:
            break
        heap[place] = heap[child]
        place = child
    heap[place] = last
    return top
