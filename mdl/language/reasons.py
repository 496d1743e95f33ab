"""Why a row got its answer: the tests that decided it, or a scorecard's terms by size."""

from datetime import date
from functools import cache
from typing import Any, NamedTuple, TypeAlias

import numpy as np
from numpy.typing import NDArray

from mdl.data.lists import Lists
from mdl.data.schema import Schema
from mdl.data.table import Rows, Words
from mdl.language.cards import Term, term_text, terms_of
from mdl.language.chains import VOTE_OPS, operands, voters_of
from mdl.language.evaluate import evaluate, route
from mdl.language.grammar import Grammar
from mdl.language.lines import text_of
from mdl.language.points import term
from mdl.language.primitives import is_missing
from mdl.language.program import ColumnRef, Program
from mdl.language.tokens import spell

Mask: TypeAlias = NDArray[np.bool_]
Texts: TypeAlias = NDArray[np.object_]

_CHUNK_ROWS = 50_000
_MISSING_COST = 1000
"""A test of a missing cell is given as the reason only where no other would do."""

_LONGEST = 200


class _Verdict(NamedTuple):
    holds: Mask
    deciders: dict[Program, Mask]
    """For each test, the rows on which it is among those that suffice to settle the condition."""
    cost: NDArray[Any]


class RuleReasons:
    def __init__(self, rows: Rows, schema: Schema, grammar: Grammar) -> None:
        self._rows = rows
        self._schema = schema
        self._grammar = grammar
        self._everywhere = np.ones(rows.count, dtype=bool)
        self._cells = cache(self._cell_texts)

    @classmethod
    def of(cls, program: Program, rows: Rows, schema: Schema, grammar: Grammar) -> list[str]:
        """A line for each row."""
        found: list[str] = []
        for start in range(0, rows.count, _CHUNK_ROWS):
            chunk = rows.take(np.arange(start, min(start + _CHUNK_ROWS, rows.count)))
            found += cls(chunk, schema, grammar)._lines(program).tolist()
        return found

    def _lines(self, program: Program) -> Texts:
        return self._tests(self._way(program.body, self._everywhere), "; ")

    def _way(self, node: Program, reached: Mask) -> dict[Program, Mask]:
        deciders: dict[Program, Mask] = {}
        while node.is_if:
            condition, then, node = node.fork
            verdict = self._verdict(condition)
            _add(deciders, verdict.deciders, reached)
            _add(deciders, self._way(then, reached & verdict.holds), self._everywhere)
            reached = reached & ~verdict.holds
        return deciders

    def _verdict(self, node: Program) -> _Verdict:
        holds = evaluate(node, self._rows, self._grammar)
        parts = self._parts(node)
        if not parts:
            return _Verdict(holds, {node: self._everywhere}, 1 + _MISSING_COST * self._lacks(node))
        verdicts = [*map(self._verdict, parts)]
        costs = np.array([verdict.cost for verdict in verdicts])
        needed = np.ones(costs.shape, dtype=bool)
        if node.op in ("and_", "or_", "at_least_of"):
            quorum = {"and_": len(parts), "or_": 1}.get(node.op) or int(str(node.args[0]))
            agrees = np.array([verdict.holds == holds for verdict in verdicts])
            ranks = np.where(agrees, costs, np.inf).argsort(axis=0, kind="stable").argsort(axis=0)
            needed = ranks < np.where(holds, quorum, len(parts) - quorum + 1)
        deciders: dict[Program, Mask] = {}
        for verdict, rows in zip(verdicts, needed, strict=True):
            _add(deciders, verdict.deciders, rows)
        return _Verdict(holds, deciders, (costs * needed).sum(axis=0))

    def _parts(self, node: Program) -> list[Program]:
        if not self._grammar.is_built_in(node.op):
            return []
        if node.op in ("and_", "or_", "xor"):
            return operands(node, node.op)
        if node.op in VOTE_OPS:
            return voters_of(node.args[1])
        return [*node.children] if node.op == "not_" else []

    def _tests(self, deciders: dict[Program, Mask], between: str) -> Texts:
        lines = np.full(self._rows.count, "", dtype=object)
        for test, rows in deciders.items():
            text = text_of(test, self._grammar)
            holds = evaluate(test, self._rows, self._grammar)[rows].astype(np.intp)
            stated = np.array([f"not {text}", text], dtype=object)[holds]
            lines[rows] = _joined(lines[rows], stated + self._values(test, rows), between)
        return lines

    def _lacks(self, node: Program) -> Mask:
        lacks = ~self._everywhere
        for cells in map(self._rows.cells.__getitem__, node.columns):
            lacks = lacks | is_missing(cells)
        return lacks

    def _values(self, node: Program, rows: Mask | slice = slice(None)) -> Texts:
        if not node.columns:
            return np.full(self._rows.count, "", dtype=object)[rows]
        first, *others = (self._cells(name)[rows] for name in dict.fromkeys(node.columns))
        return np.asarray(" (" + sum((", " + other for other in others), first) + ")")

    def _cell_texts(self, name: str) -> Texts:
        cells, subject = self._rows.cells[name], f"{spell(ColumnRef(name))} is "
        if isinstance(cells, Lists):
            return cells.map(lambda text: subject + _shortened(text), subject + "missing", object)
        if isinstance(cells, Words):
            return cells.map(lambda text: subject + spell(text), subject + "missing", object)
        distinct, codes = np.unique(cells, return_inverse=True)
        is_date = self._schema.column(name).kind == "date"
        texts = [subject + _shown(value, is_date) for value in distinct.tolist()]
        if (column := self._schema.column(name)).origin and column.stand_ins:
            gap = "missing or a stand-in code" if column.missing else "a stand-in code"
            texts = [subject + gap if text == subject + "missing" else text for text in texts]
        return np.array(texts, dtype=object)[codes]


class ScorecardReasons(RuleReasons):
    def _lines(self, program: Program) -> Texts:
        lines, reached = super()._lines(program), route(program, self._rows, self._grammar)
        for at, branch in enumerate(program.branches):
            here = np.flatnonzero(reached == at)
            within = ScorecardReasons(self._rows.take(here), self._schema, self._grammar)
            card = within._by_size([*terms_of(branch, program.heading.label)])
            lines[here] = _joined(lines[here], card, "; ")
        return lines

    def _by_size(self, terms: list[Term]) -> Texts:
        points, texts = map(np.array, zip(*map(self._term, terms), strict=True))
        order = np.argsort(-abs(points), axis=0, kind="stable")
        lines = np.full(self._rows.count, "", dtype=object)
        for next_largest in np.take_along_axis(texts, order, axis=0):
            lines = _joined(lines, next_largest, "; ")
        for label in dict.fromkeys(each.label for each in terms):
            total = points[[each.label == label for each in terms]].sum(axis=0)
            lines = _joined(lines, self._amounts(total, label, " in all"), "; ")
        return lines

    def _amounts(self, points: NDArray[Any], label: str, words: str = "") -> Texts:
        words += f" for {spell(label)}" * (len(self._schema.labels) > 2)
        distinct, codes = np.unique(points, return_inverse=True)
        return np.array([f"{n:+z.0f}{words}" for n in distinct.tolist()], dtype=object)[codes]

    def _term(self, given: Term) -> tuple[NDArray[Any], Texts]:
        """Its points, and its reason on the rows where it gave some or met a missing cell."""
        words = term_text(given, self._grammar).partition(" ")[2]
        points = np.full(self._rows.count, float(given.points))
        if given.op != "to_start":
            values = [evaluate(argument, self._rows, self._grammar) for argument in given.args]
            points = term(given.op)({}, points, *values)[None]
        if given.op == "points_if" and isinstance(condition := given.args[0], Program):
            deciders = self._verdict(condition).deciders
            texts = self._tests(deciders, " and ")
            lacks = np.any([at & self._lacks(test) for test, at in deciders.items()], axis=0)
        else:
            subject = Program(given.op, given.args)
            texts, lacks = words + self._values(subject), self._lacks(subject)
        texts = texts + ": " + self._amounts(points, given.label)
        return points, np.where((points != 0) | lacks, texts, "")


def _shown(value: float, is_date: bool) -> str:
    if np.isnan(value):
        return "missing"
    return date.fromordinal(int(value)).isoformat() if is_date else repr(value).removesuffix(".0")


def _add(deciders: dict[Program, Mask], more: dict[Program, Mask], within: Mask) -> None:
    for test, rows in more.items():
        deciders[test] = rows & within | deciders.get(test, False)


def _joined(left: Texts, right: Texts, between: str) -> Texts:
    return np.asarray(np.where((left != "") & (right != ""), left + between, left) + right)


def _shortened(text: str) -> str:
    shown = "".join(character if character.isprintable() else " " for character in text[:_LONGEST])
    return shown + " ...]" * (len(text) > _LONGEST)
