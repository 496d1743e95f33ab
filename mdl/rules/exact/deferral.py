"""A search that lists the branches that its memo cannot answer, so that others can solve them.

It goes on as if each had failed. So the programs that it finds are real, but it has proved its
answer only if its list is empty.
"""

import numpy as np

from mdl.kernels.jit import ONE, Bits, Record, step
from mdl.rules.exact.arrays import PAUSED

DEFERRED_WORDS = 6
"""Before a branch's rows: its key's two words, and its rule, cap, depth and upper."""


@step
def defer(
    deferred: Bits, meter: Record, key: tuple[int, int], node: Record, upper: int, rows: Bits
) -> None:
    """The first word of `deferred` counts the branches, which follow from its second row on."""
    if deferred[0, 0] + ONE == np.uint64(len(deferred)):
        meter.state = PAUSED
        return
    deferred[0, 0] += ONE
    entry = deferred[deferred[0, 0]]
    entry[0], entry[1] = key
    entry[2], entry[3], entry[4], entry[5] = node.rule, node.cap, node.depth, upper
    for word in range(len(rows)):
        entry[DEFERRED_WORDS + word] = rows[word]
