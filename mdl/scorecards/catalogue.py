"""Many forms at once. Each column is cut into bins, on which all of its forms are constant.

So one pass over the rows gives any sum over every form.
"""

from collections.abc import Callable, Iterator, Sequence
from decimal import Decimal
from math import inf
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray
from scipy import sparse

from mdl.attributes import own_cache
from mdl.coding.sorts import Columns, Sort
from mdl.coding.thresholds import threshold_code
from mdl.data.table import Words
from mdl.kernels.jit import Floats, Ints, kernel
from mdl.language.program import Argument, ColumnRef, Program
from mdl.scorecards.costs import POINTS_IF
from mdl.scorecards.forms import Forms, count
from mdl.scorecards.terms import Form, on_column, on_condition
from mdl.search.ladder import Ladder

_QUANTILES, _ROUNDEST, _BENDS, _CATEGORIES = 24, 8, 8, 250
_FINEST_CUT = 22


class Group(NamedTuple):
    """Forms of one kind on one column."""

    by_bin: Floats
    bits: Floats
    form: Callable[[int], Form]
    op: str = POINTS_IF
    barred: Any = False
    """Which are not tried as terms by themselves, such as the complement of another."""


class Binned(NamedTuple):
    bins: NDArray[np.uint8]
    groups: list[Group]


class Binner:
    """Cuts a task's columns into bins, and lists the forms that the grammar has for each."""

    def __init__(self, forms: Forms) -> None:
        self.forms = forms
        self.column = own_cache(self._column, 512)
        self._task = task = forms.task
        self._ladders: dict[str, Ladder] = {}
        term = forms.costs.options.get(POINTS_IF)
        conditions = term.slots[-1] if term else None
        options = task.code.options[conditions] if isinstance(conditions, Sort) else []
        self._wrapped = {
            option.op: isinstance(slot.code.points.point(0), Program)
            for option in options
            if isinstance(slot := option.slots[0], Columns)
            and task.code.grammar.is_built_in(option.op)
        }

    def ladder(self, name: str) -> Ladder:
        if name not in self._ladders:
            cells: Any = self._task.layout.rows.cells[name]
            code = threshold_code(self._task.code.schema.column(name))
            self._ladders[name] = Ladder(cells, code, False, _FINEST_CUT)
        return self._ladders[name]

    def has_test(self, op: str) -> bool:
        return op in self._wrapped

    def test(self, op: str, name: str, *constants: Argument) -> Form:
        column = ColumnRef(name)
        operand = Program("column", (column,)) if self._wrapped.get(op) else column
        return on_condition(Program(op, (operand, *constants)))

    def condition(self, condition: Program) -> Binned:
        form = on_condition(condition)
        bins = self.forms.feature(form).values.astype(np.uint8)
        return Binned(
            bins, [Group(np.eye(2)[1:], np.array([self.forms.bits(form)]), lambda _: form)]
        )

    def _column(self, name: str) -> Binned:
        """The last bin holds the missing cells."""
        cells = self._task.layout.rows.cells[name]
        bins, groups = (
            self._words(name, cells) if isinstance(cells, Words) else self._numbers(name, cells)
        )
        size = int(groups[0].by_bin.shape[1]) if groups else int(bins.max()) + 1
        if self._task.code.schema.column(name).missing and groups:
            groups += self._tests("missing", name, np.eye(size)[-1:], lambda _: ())
        return Binned(bins.astype(np.uint8), [group for group in groups if group.bits[0] < inf])

    def _tests(
        self, op: str, name: str, by_bin: Any, constants: Callable[[int], Any], bits: Any = 0
    ) -> list[Group]:
        """`bits` are those of each test's constant."""
        if op not in self._wrapped or not len(by_bin):
            return []

        def form(at: int) -> Form:
            return self.test(op, name, *constants(at))

        bits = bits + np.zeros(len(by_bin))
        return [Group(by_bin.astype(np.float64), self.forms.bits(form(0)) + bits - bits[0], form)]

    def _matches(self, name: str, values: Sequence[Any], by_bin: Floats) -> list[Group]:
        others = np.append(1 - by_bin[:, :-1], np.zeros((len(values), 1)), axis=1)
        can_miss = self._task.code.schema.column(name).has_gaps
        groups = self._tests("equals", name, by_bin, lambda at: [values[at]])
        unequal = self._tests("differs", name, others, lambda at: [values[at]])
        return groups + [group._replace(barred=bool(groups) and not can_miss) for group in unequal]

    def _words(self, name: str, cells: Words) -> tuple[NDArray[Any], list[Group]]:
        sizes = np.bincount(cells.codes + 1, self._task.weights, len(cells.values) + 1)[1:]
        named = set(self._task.code.schema.column(name).categories)
        commonest = np.argsort(-sizes, kind="stable")[:_CATEGORIES].tolist()
        values = [cells.values[code] for code in commonest if cells.values[code] in named]
        bins = cells.indices_in(values)
        bins = np.where(cells.codes < 0, len(values) + 1, np.where(bins < 0, len(values), bins))
        return bins, self._matches(name, values, np.eye(len(values) + 2)[:-2])

    def _numbers(self, name: str, cells: Floats) -> tuple[NDArray[Any], list[Group]]:
        column, ladder = self._task.code.schema.column(name), self.ladder(name)
        weights = self._task.weights
        cuts = _spread_cuts(ladder)
        threshold, size = ladder.thresholds(cuts, column.kind == "date"), len(cuts) + 2
        bins = np.full(len(cells), size - 1)
        bins[ladder.order] = np.repeat(
            np.arange(size - 1), np.diff([0, *ladder.below[cuts], len(ladder.order)])
        )
        above = np.arange(size) > np.arange(len(cuts))[:, None]
        below, above[:, -1] = ~above, False
        sizes: Any = np.bincount(bins, weights, size)
        upper, lower = (
            self._tests(op, name, by_bin, lambda at: [threshold(at)], ladder.bits[cuts])
            for op, by_bin in (("above", above), ("at_most", below))
        )
        if upper and lower and not sizes[-1]:
            # Points read best on the rarer side of a cut.
            is_common = (above * sizes).sum(axis=1) > sizes.sum() / 2
            upper = [upper[0]._replace(barred=is_common)]
            lower = [lower[0]._replace(barred=~is_common)]
        groups = upper + lower
        if column.kind != "number" or not len(cuts):
            return bins, groups
        means: Any = np.bincount(bins, np.nan_to_num(cells) * (weights / weights.sum()), size)
        means = means / np.where(sizes, sizes / weights.sum(), np.nan)
        ordered = cells[ladder.order]
        if column.whole and np.count_nonzero(ordered[1:] > ordered[:-1]) == len(cuts):
            values = [Decimal(round(mean)) for mean in means[:-1].tolist()]
            matches = self._matches(name, values, np.eye(size)[:-1])
            groups += [g._replace(barred=True) if len(cuts) == 1 else g for g in matches]
        # A slope needs cells whose spread floats can square, and tell from their size.
        largest = max(-ordered[0], ordered[-1])
        if len(cuts) > 1 and 1e-100 < largest < 1e100 and largest < 1e6 * np.ptp(ordered):
            bends = [threshold(at) for at in _roundest_by_share(ladder, cuts, _BENDS)]
            groups += self._slopes(name, means, sizes, bends)
        return bins, groups

    def _slopes(self, name: str, means: Floats, sizes: Floats, bends: list[Any]) -> Iterator[Group]:
        for forms in (
            [on_column("per", name, None)],
            *(
                [on_column(op, name, None, bend) for bend in bends]
                for op in ("per_above", "per_up_to")
            ),
            [*self.forms.trends.doublings(name)],
        ):
            if forms := [form for form in forms if self.forms.bits(form) < inf]:
                numbers: Any = ([a if a is None else float(a) for a in f.args[1:]] for f in forms)
                pairs = zip(forms, numbers, strict=True)
                counts: Any = np.array([count(f, means, *args) for f, args in pairs], dtype=float)
                # Missing cells get a typical cell's points or a term of their own.
                counts -= np.nansum(counts * sizes, axis=1, keepdims=True) / sizes[:-1].sum()
                counts = np.nan_to_num(counts)
                squares = (np.square(counts) * sizes).sum(axis=1, keepdims=True)
                scales = np.sqrt(squares / sizes.sum())
                bits = np.array([*map(self.forms.bits, forms)])
                yield Group(
                    counts / np.where(scales > 1e-100, scales, np.inf),
                    bits,
                    forms.__getitem__,
                    forms[0].op,
                    # A trend with a single step is better written as a test.
                    np.count_nonzero(abs(np.diff(counts[:, :-1])) > 1e-9 * scales, axis=1) < 2,
                )


def _spread_cuts(ladder: Ladder) -> Ints:
    """The roundest cuts, and the roundest in each of some equal shares of the rows."""
    inner = np.flatnonzero((ladder.below > 0) & (ladder.below < len(ladder.order)))
    if len(inner) <= _QUANTILES:
        return inner
    roundest = inner[np.argsort(ladder.bits[inner], kind="stable")[:_ROUNDEST]]
    return np.union1d(inner[_roundest_by_share(ladder, inner, _QUANTILES)], roundest)


def _roundest_by_share(ladder: Ladder, cuts: Ints, shares: int) -> Ints:
    """The places among some cuts of the roundest in each of so many equal shares of the rows."""
    order = np.argsort(ladder.bits[cuts], kind="stable")
    firsts = np.unique(ladder.below[cuts[order]] * shares // len(ladder.order), return_index=True)
    return order[firsts[1]]


class Entries(NamedTuple):
    """Some of a catalogue's forms."""

    places: Ints
    by_bin: Any
    """A sparse matrix."""
    squared: Any
    bits: Floats
    tests: Ints
    source: Ints
    """A number for each kind of form on each column."""


class Catalogue:
    def __init__(self, columns: Sequence[Binned], weights: Floats) -> None:
        columns = [column for column in columns if column.groups]
        self.width = len(columns)
        sizes = [column.groups[0].by_bin.shape[1] for column in columns]
        self._starts = np.cumsum([0, *sizes])
        self._bins = np.empty((len(weights), len(columns)), dtype=np.uint8)
        for at, column in enumerate(columns):
            self._bins[:, at] = column.bins
        self._commonest = np.array([np.bincount(c.bins).argmax() for c in columns], dtype=np.int64)
        self._groups = groups = [group for column in columns for group in column.groups]
        matrix = _block_diagonal([np.vstack([g.by_bin for g in c.groups]) for c in columns])
        lengths = [len(group.bits) for group in groups]
        self._firsts, source = np.cumsum([0, *lengths]), np.repeat(np.arange(len(groups)), lengths)
        bits = np.concatenate([[], *(group.bits for group in groups)])
        barred = np.concatenate([[], *(np.broadcast_to(g.barred, len(g.bits)) for g in groups)])
        is_test = np.array([group.op == POINTS_IF for group in groups], dtype=bool)[source]

        tests = np.array([group.form(0).tests for group in groups], dtype=np.int64)[source]

        def entries(places: Ints) -> Entries:
            some = matrix[places]
            return Entries(
                places, some, some.multiply(some), bits[places], tests[places], source[places]
            )

        self.terms = entries(np.flatnonzero(barred == 0))
        """The forms that are worth trying as terms by themselves."""
        self.tests = entries(np.flatnonzero(is_test))

    def form(self, place: int) -> Form:
        group = int(np.searchsorted(self._firsts, place, side="right")) - 1
        return self._groups[group].form(int(place - self._firsts[group]))

    def sums(self, rows: Ints, values: Floats) -> Floats:
        """By bin, the sums over some rows of `values`, which has a line for each of them."""
        sums = np.zeros((self._starts[-1], values.shape[1]))
        _add_by_bin(self._bins, self._starts, self._commonest, rows, values, sums)
        if self.width:
            rest = np.add.reduceat(sums, self._starts[:-1])
            sums[self._starts[:-1] + self._commonest] = values.sum(axis=0) - rest
        return sums


def _block_diagonal(blocks: Sequence[Floats]) -> Any:
    """As scipy's `block_diag`, which takes ten times as long on many small blocks."""
    corners = np.cumsum([(0, 0), *(block.shape for block in blocks)], axis=0)
    places = [np.argwhere(block) + corner for block, corner in zip(blocks, corners, strict=False)]
    values = np.concatenate([[], *(block[block != 0] for block in blocks)])
    lines, bins = np.concatenate([np.zeros((0, 2), dtype=np.int64), *places]).T
    return sparse.csr_array((values, (lines, bins)), shape=tuple(corners[-1]))


@kernel
def _add_by_bin(
    bins: NDArray[np.uint8], starts: Ints, commonest: Ints, rows: Ints, values: Floats, sums: Floats
) -> None:
    """Leaves out each column's commonest bin, whose sums follow from the totals."""
    for place in range(len(rows)):
        line, own = values[place], bins[rows[place]]
        for column in range(len(own)):
            if own[column] != commonest[column]:
                target = sums[starts[column] + own[column]]
                for at in range(len(line)):
                    target[at] += line[at]
