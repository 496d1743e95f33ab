"""New atoms on categories and text: sets of categories, and telling pieces of text."""

from collections import defaultdict
from collections.abc import Callable, Iterable
from decimal import Decimal
from math import comb, log2
from typing import Any

import numpy as np
from numpy.typing import NDArray

from mdl.coding.sorts import Columns, Option
from mdl.data.table import Words
from mdl.language.program import Argument, Program, column_of
from mdl.language.words import words_in
from mdl.search import estimates
from mdl.search.atoms.target import SplitTarget
from mdl.search.budget import Resumable

_MAX_COLUMNS = 24
_MAX_CATEGORIES = 200
_MAX_PIECE = 8
_MAX_SCANNED = 80
_PIECES_PER_CALL = 60_000

_PIECES: dict[str, Callable[[str], Iterable[str]]] = {
    "starts_with": lambda text: (text[:size] for size in range(1, 2 * _MAX_PIECE)),
    "ends_with": lambda text: (text[-size:] for size in range(1, 2 * _MAX_PIECE)),
    "contains": lambda text: (
        text[start : start + size]
        for start in range(min(len(text), _MAX_SCANNED))
        for size in range(1, _MAX_PIECE)
    ),
    "has_word": words_in,
    "equals": lambda text: (text,),
}


def invent_on_texts(target: SplitTarget, tests: list[Option]) -> Resumable[list[Program]]:
    """Atoms of the built-in options `tests`, on a random few of a wide table's columns."""
    ways = [
        (option.op, operand)
        for option in tests
        if option.op in (*_PIECES, "one_of") and isinstance(columns := option.slots[0], Columns)
        for operand in columns.code.values(columns.code.longest)
        if option.op == "one_of" or _is_text(target, operand)
    ]
    ways = list(dict.fromkeys(ways))
    atoms: list[Program] = []
    for at in target.random.permutation(len(ways))[:_MAX_COLUMNS]:
        op, operand = ways[at]
        found, work = (_sets if op == "one_of" else _pieces)(target, op, operand)
        atoms += found
        yield work
    return atoms


def _is_text(target: SplitTarget, operand: Argument) -> bool:
    cells = target.layout.rows.cells[str(column_of(operand))]
    return isinstance(cells, Words) and len(cells.values) > 16


def _sets(target: SplitTarget, op: str, operand: Argument) -> tuple[list[Program], int]:
    """The best set for one class is a prefix of the categories, in order of that class's share."""
    cells = target.layout.rows.cells[str(column_of(operand))]
    work = estimates.COUNT_CATEGORIES(len(target.slots))
    raw: NDArray[Any] = cells.codes if isinstance(cells, Words) else np.fmax(cells, -np.inf)
    held, groups = np.unique(raw[target.slots], return_inverse=True)
    if not 3 <= len(held) <= (_MAX_CATEGORIES if isinstance(cells, Words) else 16):
        return [], work
    counts = target.counts_by(groups, len(held))
    shares = counts[:, target.random.integers(target.class_count)] / counts.sum(axis=1)
    sizes = range(2, len(held))
    bits = np.array([round(size / 2 + log2(comb(len(held), size)), 2) for size in sizes])
    atoms = []
    for sign in (1, -1):
        order = np.lexsort((-counts.sum(axis=1), sign * shares))
        order = order[held[order] >= (0 if isinstance(cells, Words) else -(1 << 53))]
        inside = np.cumsum(counts[order], axis=0)[1 : len(held) - 1]
        for at in target.best_of(inside, bits[: len(inside)], 1):
            members = np.sort(held[order[: at + 2]]).tolist()
            words = cells.values if isinstance(cells, Words) else None
            named = (Decimal(int(m)) if words is None else words[m] for m in members)
            atoms.append(Program(op, (operand, tuple(named))))
    return atoms, work + estimates.ORDER_CATEGORIES


def _pieces(target: SplitTarget, op: str, operand: Argument) -> tuple[list[Program], int]:
    cells = target.layout.rows.cells[str(column_of(operand))]
    assert isinstance(cells, Words)
    counts: dict[str, list[float]] = defaultdict(lambda: [0.0] * target.class_count)
    sample, seen, rows = target.random.permutation(target.sample), 0, 0
    for code, label in zip(cells.codes[target.slots[sample]], target.classes[sample], strict=True):
        pieces = dict.fromkeys(_PIECES[op](cells.values[code])) if code >= 0 else {}
        for piece in pieces:
            counts[piece][label] += 1
        seen, rows = seen + len(pieces), rows + 1
        if seen > _PIECES_PER_CALL:
            break
    common = [piece for piece, row in counts.items() if sum(row) > 1 or op == "equals"]
    # The sample's counts stand for the whole target's, class by class.
    drawn = np.bincount(target.classes[sample[:rows]], minlength=target.class_count)
    inside = np.array([counts[piece] for piece in common]).reshape(-1, target.class_count)
    best = target.best_of(
        inside * target.totals / np.maximum(drawn, 1), 4 * np.array([*map(len, common)]), 4
    )
    return [Program(op, (operand, common[at])) for at in best], estimates.COUNT_PIECES(seen)
