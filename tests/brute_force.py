"""The plain search that every fast path is held against: try each program in turn."""

from contextlib import ExitStack, contextmanager
from math import inf
from unittest.mock import patch

import numpy as np

from mdl.coding.census import count_programs, enumerate_programs
from mdl.language.evaluate import mistakes
from mdl.rules.exact import ladders
from mdl.search.bank import cuts


@contextmanager
def sweeping(every_column):
    """If asked, the solver sweeps each column of numbers, however few its values."""
    with ExitStack() as stack:
        if every_column:
            stack.enter_context(patch.object(cuts, "FEW_GAPS", 0))
            stack.enter_context(patch.object(ladders, "SWEEP_STEPS", 0))
        yield


def affordable_bits(code, programs, most=40):
    """The greatest length up to which there are no more than so many programs."""
    total = 0
    for bits, count in count_programs(code, most).items():
        total += count
        if total > programs:
            return bits - 1
    return most


def plain_frontier(table, code, max_bits, max_depth=None, weights=None, allowed=lambda _: True):
    """The (bits, weighted errors) of each program that no shorter or equal one matches."""
    row_weights = table.labels.map(weights.get, 0, np.int64) if weights else 1
    fewest = {}
    for program in enumerate_programs(code, max_bits):
        if max_depth is None or program.depth <= max_depth:
            errors = int((mistakes(program, table, code.grammar) * row_weights).sum())
            # The shortest come first, so only one that beats all before it is a point.
            if errors < min(fewest.values(), default=inf) and allowed(program):
                fewest[len(code.encode(program))] = errors
    return [*fewest.items()]
