"""Random parts of a table: the same for any order of its rows and columns."""

from collections.abc import Callable, Collection
from dataclasses import replace
from numbers import Integral
from typing import Any

import numpy as np
from numpy.typing import NDArray

from mdl.data.assemble import Portion
from mdl.data.hashes import fingerprint, row_hashes
from mdl.data.table import Counts, Rows, Table, Words, sums
from mdl.errors import DataError

_MOST_SHUFFLED = 10**7
"""Where counts stand for more rows, each is dealt to a part on its own, so sizes vary a little."""


def drawn_share(whole: Table, share: float) -> Counts:
    """For each row, how much of its count is held out."""
    if groups := whole.groups:
        held_out = _whole_groups(whole, _shuffled_groups(whole)[: round(share * groups.count)])
    elif _is_vast(whole):
        held_out = _dealt(whole, [share, 1 - share])[:, 0]
    else:
        held_out = sums(_shuffled(whole)[: round(share * whole.size)], None, whole.rows.count)
    if not 0 < held_out.sum() < whole.size:
        rows = _units(whole)[1]
        raise DataError(f"a test share of {share:g} of {rows} leaves one side without rows")
    return held_out


def split(
    whole: Table, held_out: Counts, read: Callable[[Portion, Table | None], Table]
) -> tuple[Table, Table]:
    """The rows to learn from, and those to test on.

    `read` reads some of the source's rows anew: on their own, or as an earlier table was read.
    """
    (rest, part), groups = _sides(whole, held_out), whole.groups
    training = replace(read(rest, None), groups=groups and groups.take(rest[0]))
    return training, replace(read(part, training), groups=groups and groups.take(part[0]))


def check_folds(count: Any, table: Table) -> None:
    most, rows = _units(table)
    if not isinstance(count, Integral) or not 2 <= int(count) <= most:
        raise DataError(f"folds must be a whole number from 2 up to the {rows}, not {count!r}")


def fold_parts(table: Table, count: int, number: int) -> tuple[Table, Table]:
    """The rows outside one of `count` folds, and those in it. Every label is dealt out evenly."""
    if table.groups:
        order, labels = _shuffled_groups(table), np.zeros(table.groups.count, dtype=np.int32)
        np.maximum.at(labels, table.groups.codes, table.labels.codes)
        order = order[np.argsort(labels[order], kind="stable")]
        held_out = _whole_groups(table, order[number::count])
    elif _is_vast(table):
        held_out = _dealt(table, [1 / count] * count)[:, number]
    else:
        order = _shuffled(table)
        order = order[np.argsort(table.labels.codes[order], kind="stable")]
        held_out = sums(order[number::count], None, table.rows.count)
    rest, part = _sides(table, held_out)
    return table.take(*rest), table.take(*part)


def independent_rows(table: Table, columns: Collection[str] | None = None) -> Table:
    """Of a table with groups, one row of each, drawn without regard to its cells or its weight.

    The cells drawn in `columns` are the same whichever other columns the table has.
    """
    if not (groups := table.groups):
        return table
    cells = {
        name: column.compact() if isinstance(column, Words) else column
        for name, column in table.rows.cells.items()
        if columns is None or name in columns
    }
    order = _by_content(replace(table, rows=Rows(cells, table.rows.count)))
    order = order[np.argsort(groups.codes[order], kind="stable")]
    ends = np.cumsum(np.ones(len(order), np.int64) if table.counts is None else table.counts[order])
    sizes = sums(groups.codes, table.counts)
    # The seed is fixed, as one that depended on the cells would let them choose the row.
    draws = np.random.PCG64(0).random_raw(len(sizes)) % sizes.astype(np.uint64)
    places = np.cumsum(sizes) - sizes + draws.astype(np.int64)
    drawn = table.take(np.sort(order[ends.searchsorted(places, side="right")]))
    return replace(drawn, counts=None, weights=None, has_copies=False, groups=None)


def _units(table: Table) -> tuple[int, str]:
    """How many things a split deals out, also in words."""
    count = table.groups.count if table.groups else table.size
    return count, f"{count:,} {'groups' if table.groups else 'rows'}"


def _shuffled_groups(table: Table) -> NDArray[np.intp]:
    assert table.groups
    return np.argsort(_seeded(table).random_raw(table.groups.count), kind="stable")


def _whole_groups(table: Table, chosen: NDArray[np.intp]) -> Counts:
    assert table.groups
    return np.where(
        np.isin(table.groups.codes, chosen), 1 if table.counts is None else table.counts, 0
    )


def _sides(table: Table, held_out: Counts) -> tuple[Portion, Portion]:
    rest = (1 if table.counts is None else table.counts) - held_out
    return (rest.nonzero()[0], rest[rest > 0]), (held_out.nonzero()[0], held_out[held_out > 0])


def _is_vast(table: Table) -> bool:
    return table.size > max(_MOST_SHUFFLED, table.rows.count)


def _by_content(table: Table) -> NDArray[np.intp]:
    amounts = [each for each in (table.counts, table.weights) if each is not None]
    hashes = row_hashes(table.rows.cells, table.rows.count)
    keys: list[NDArray[Any]] = [*amounts, table.labels.codes, hashes]
    return np.lexsort(keys)


def _seeded(table: Table) -> np.random.PCG64:
    return np.random.PCG64(int(fingerprint(table), 16))


def _shuffled(table: Table) -> NDArray[np.intp]:
    """The rows' positions, each as often as its count, in a seeded random order.

    Hashes only put the rows in a fixed order before the shuffle. A draw by hash would keep equal
    rows together, and its parts would not be samples of the table's source.
    """
    order = _by_content(table)
    if table.counts is not None:
        order = np.repeat(order, table.counts[order])
    # Unlike numpy's generators, its bit streams are the same in every version.
    return order[np.argsort(_seeded(table).random_raw(len(order)), kind="stable")]


def _dealt(table: Table, shares: list[float]) -> Counts:
    """By row and by part, how much of the row's count falls to the part."""
    assert table.counts is not None
    order = _by_content(table)
    dealt = np.random.Generator(_seeded(table)).multinomial(table.counts[order], shares)
    return dealt[np.argsort(order)]
