"""What arithmetic on two-valued columns says, in tests of one column each."""

import re
from collections.abc import Iterator, Sequence
from itertools import product
from typing import TypeAlias

import numpy as np
from numpy.typing import NDArray

from mdl.data.schema import Column, Schema
from mdl.data.table import Rows
from mdl.language.chains import VOTE_OPS
from mdl.language.evaluate import evaluate
from mdl.language.grammar import Grammar
from mdl.language.lines import text_of
from mdl.language.program import ColumnRef, Program, column_of
from mdl.language.tokens import spell

_MOST_COLUMNS = 8
_MOST_TESTS = 16
_CONNECTIVES = ("and_", "or_", "xor", "not_", *VOTE_OPS)

Truths: TypeAlias = NDArray[np.bool_]
Cube: TypeAlias = tuple[int | None, ...]
"""For each column its low value, its high one, or None for either."""


def plain_meanings(program: Program, schema: Schema, grammar: Grammar) -> Iterator[tuple[str, str]]:
    """The text of each such test, and its meaning if that is short enough to help."""
    for node in dict.fromkeys(program.walk()):
        if node.op in _CONNECTIVES or not 2 <= len({*node.columns}) <= _MOST_COLUMNS:
            continue
        if node.op == "equal" and all(map(column_of, node.args)):
            continue
        columns = [*map(schema.column, dict.fromkeys(node.columns))]
        is_test = bool(grammar.primitives[node.op].giving("truth")) and node.op != "column"
        is_known = all(grammar.is_built_in(part.op) for part in node.walk())
        is_two_valued = all(column.whole and column.high - column.low == 1 for column in columns)
        if is_test and is_known and is_two_valued and (text := _meaning(node, columns, grammar)):
            gaps = any(column.has_gaps for column in columns)
            yield text_of(node, grammar), text + ", and none is missing" * gaps


def mentions(text: str, test: str) -> bool:
    """Whether the test stands in the text, and not only as the end or start of a longer one."""
    return bool(re.search(rf"(?<![-+*/] )(?<!\w){re.escape(test)}(?![\w.]| [-+*/])", text))


def _meaning(test: Program, columns: Sequence[Column], grammar: Grammar) -> str | None:
    cases = np.array([*product((0, 1), repeat=len(columns))])
    cells = {column.name: column.low + cases[:, at] for at, column in enumerate(columns)}
    holds = evaluate(test, Rows(cells, len(cases)), grammar)
    if holds.all() or not holds.any():
        return None
    # A column named like a keyword needs its quotes.
    names = [spell(ColumnRef(column.name), grammar.keywords) for column in columns]
    words = [
        [f"{n} == {c.low + up:z.0f}" for up in (0, 1)] for n, c in zip(names, columns, strict=True)
    ]
    forms = [
        _joined(" or ", " and ", _cover(cases, holds), words),
        _joined(" and ", " or ", _cover(cases, ~holds), [pair[::-1] for pair in words]),
        *_counted(cases, holds, words),
    ]
    shortest = min(forms, key=lambda text: text.count(" == "))
    return shortest if shortest.count(" == ") <= _MOST_TESTS else None


def _counted(cases: NDArray[np.int64], holds: Truths, words: list[list[str]]) -> Iterator[str]:
    """The forms that depend only on how many columns have a given value."""
    for wanted in cases[::-1]:
        count = (cases == wanted).sum(axis=1)
        tests = [pair[up] for pair, up in zip(words, wanted, strict=True)]
        least = count[holds].min()
        if (holds == (count >= least)).all():
            yield f"at least {least} of ({', '.join(tests)})"
        if least and (holds == (count == least)).all():
            yield f"exactly {least} of ({', '.join(tests)})"
        if (holds == count % 2).all():
            yield " xor ".join(tests)


def _cover(cases: NDArray[np.int64], holds: Truths) -> list[Cube]:
    """Few wide cubes whose union is where the test holds."""

    def inside(cube: Sequence[int | None]) -> Truths:
        fixed = [at for at, value in enumerate(cube) if value is not None]
        return np.asarray((cases[:, fixed] == [cube[at] for at in fixed]).all(axis=1))

    primes: dict[Cube, Truths] = {}
    for cube in cases[holds].tolist():
        for at in range(len(cube)):
            wider = [*cube[:at], None, *cube[at + 1 :]]
            cube[at] = None if holds[inside(wider)].all() else cube[at]
        primes[tuple(cube)] = inside(cube)
    chosen, left = [], holds.copy()
    while left.any():
        chosen.append(max(primes, key=lambda cube: (primes[cube] & left).sum()))
        left &= ~primes[chosen[-1]]
    return sorted(chosen, key=lambda cube: [value is None for value in cube])


def _joined(outer: str, inner: str, cubes: list[Cube], words: list[list[str]]) -> str:
    groups = [
        [w[up] for w, up in zip(words, cube, strict=True) if up is not None] for cube in cubes
    ]
    return outer.join(
        f"({inner.join(group)})" if len(group) > 1 < len(groups) else inner.join(group)
        for group in groups
    )
