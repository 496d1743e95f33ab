"""Tests with `==`, of whose many values only those that some row holds can differ."""

from collections.abc import Iterator
from decimal import Decimal
from itertools import islice
from typing import Any

import numpy as np

from mdl.data.table import Words
from mdl.language.program import Argument, Program
from mdl.search import estimates
from mdl.search.bank.expressions import Conditions
from mdl.search.bank.store import BATCH_WORDS, chunks
from mdl.search.layout import pack


def offer_matches(
    kept: Conditions, column: Argument, cells: Any, values: list[Argument]
) -> Iterator[int]:
    """Compares a column of numbers with many values at once."""
    batch = kept.open_batch(lambda place, _: Program("equals", (column, values[place])))
    for some in chunks(range(len(values)), max(1, 16 * BATCH_WORDS // len(cells))):
        numbers = np.array(values[some.start : some.stop], dtype=float)
        kept.store.add(batch, pack(cells == numbers[:, None]), np.array(some))
        yield estimates.LIST_MATCHES(len(some), len(cells))


def distinct_matches(code: Any, cells: Any, bits: int) -> Iterator[Argument]:
    """The values of this length that some row holds, and one that stands for all the others."""
    if isinstance(cells, Words):
        held: list[Any] = list(cells.values)
    else:
        held = [Decimal(value) for value in np.unique(cells[~np.isnan(cells)]).tolist()]
    held = [
        value for value in held if (word := code.write(value)) is not None and len(word) == bits
    ]
    yield from held
    known = set(held)
    yield from islice((value for value in code.values(bits) if value not in known), 1)
