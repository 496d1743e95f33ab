"""A condition of the language where an option takes one: for a target, a split or a subgroup."""

import re
from collections.abc import Callable, Collection, Iterable, Sequence
from contextlib import suppress
from dataclasses import replace
from typing import NamedTuple, Self

import numpy as np
from numpy.typing import NDArray

from mdl.coding.code import Code
from mdl.coding.widening import widen
from mdl.data.features import AGGREGATES, DATE_PARTS, rows_seen_as
from mdl.data.schema import Column, Schema
from mdl.data.table import Rows, Words
from mdl.errors import MdlError, ProgramError
from mdl.language.evaluate import evaluate
from mdl.language.grammar import STRUCTURED, Grammar
from mdl.language.primitives import is_missing
from mdl.language.program import IF, Label, Program

Truths = NDArray[np.bool_]
ReadColumns = Callable[[Sequence[str]], tuple[Sequence[Column], Rows]]

_FEATURE = re.compile(rf"^({'|'.join(AGGREGATES)}) of .+? in |^({'|'.join(DATE_PARTS)}|number) of ")
_OPERATOR = re.compile(r"[<>=]|\s(is missing|(in|contains|with|has|have|of) ?[\"{(])")
_ANSWERS = ("false", "true")


def is_condition(text: str, header: Iterable[str]) -> bool:
    """A column's name comes first, however much it looks like a condition."""
    return bool(_OPERATOR.search(text)) and text.casefold() not in map(str.casefold, header)


def _parsed(text: str) -> tuple[Grammar, Program]:
    """The plain grammar comes first, because more column names need no quotes in it."""
    with suppress(ProgramError):
        return (plain := Grammar.load("classifier")), plain.parse_condition(text)
    return (structured := Grammar.load(STRUCTURED)), structured.parse_condition(text)


class Condition(NamedTuple):
    tree: Program
    grammar: Grammar
    rows: Rows
    columns: list[str]
    """Those of the table that it reads."""

    @classmethod
    def read(cls, text: str, header: Collection[str], read_columns: ReadColumns) -> Self:
        try:
            grammar, tree = _parsed(text)
            names = tree.columns
            if grammar.has_features:
                names = [name if name in header else _FEATURE.sub("", name) for name in names]
            columns, rows = read_columns(names := [*dict.fromkeys(names)])
            # A comparison means the same under either grammar, so no value is set apart as a code.
            schema = Schema(tuple(replace(c, stand_ins=()) for c in columns), "", _ANSWERS)
            # Only a condition that suits the kinds of its columns has a codeword.
            rule = Program(IF, (tree, *(Program("label", (Label(k),)) for k in _ANSWERS)))
            (code := Code(grammar, widen(schema, rule, grammar))).encode(rule)
        except MdlError as error:
            raise type(error)(f"in the condition {text!r}: {error}") from None
        return cls(tree, grammar, rows_seen_as(rows, code.schema), names)

    def holds(self) -> Truths:
        return np.asarray(evaluate(self.tree, self.rows, self.grammar))

    def labels(self) -> Words:
        """A row has none if a missing cell leaves the answer open."""
        is_true, is_false = self._settled(self.tree)
        return Words(np.where(is_true, 1, is_false - 1).astype(np.int32), _ANSWERS)

    def _settled(self, node: Program) -> tuple[Truths, Truths]:
        """The rows on which it is true, and those on which it is false, in Kleene's logic."""
        if node.op == "not_":
            return self._settled(node.children[0])[::-1]
        if node.op in ("and_", "or_"):
            (a, not_a), (b, not_b) = map(self._settled, node.children)
            return (a & b, not_a | not_b) if node.op == "and_" else (a | b, not_a & not_b)
        holds = self._replace(tree=node).holds()
        gaps = [is_missing(self.rows.cells[name]) for name in node.columns]
        is_known = ~np.any(gaps, axis=0) | (node.op == "missing")
        return holds & is_known, ~holds & is_known
