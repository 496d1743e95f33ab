"""A condition of the language where an option takes one: for a target, a split or a subgroup."""

import re
from collections.abc import Callable, Iterable, Sequence
from typing import NamedTuple, Self

import numpy as np
from numpy.typing import NDArray

from mdl.coding.code import Code
from mdl.coding.widening import widen
from mdl.data.schema import Column, Schema
from mdl.data.table import Rows, Words
from mdl.errors import MdlError
from mdl.language.evaluate import evaluate
from mdl.language.grammar import Grammar
from mdl.language.primitives import is_missing
from mdl.language.program import IF, Label, Program

Truths = NDArray[np.bool_]
ReadColumns = Callable[[Sequence[str]], tuple[Sequence[Column], Rows]]

_GRAMMAR = "classifier"
_OPERATOR = re.compile(r"[<>=]|\s(is missing|(in|contains|with|has|have|of) ?[\"{(])")
_ANSWERS = ("false", "true")


def is_condition(text: str, header: Iterable[str]) -> bool:
    """A column's name comes first, however much it looks like a condition."""
    return bool(_OPERATOR.search(text)) and text.casefold() not in map(str.casefold, header)


class Condition(NamedTuple):
    tree: Program
    rows: Rows

    @classmethod
    def read(cls, text: str, read_columns: ReadColumns) -> Self:
        grammar = Grammar.load(_GRAMMAR)
        try:
            tree = grammar.parse_condition(text)
            columns, rows = read_columns([*dict.fromkeys(tree.columns)])
            # Only a condition that suits the kinds of its columns has a codeword.
            rule = Program(IF, (tree, *(Program("label", (Label(k),)) for k in _ANSWERS)))
            Code(grammar, widen(Schema(tuple(columns), "", _ANSWERS), rule, grammar)).encode(rule)
        except MdlError as error:
            raise type(error)(f"in the condition {text!r}: {error}") from None
        return cls(tree, rows)

    @property
    def columns(self) -> list[str]:
        return [*dict.fromkeys(self.tree.columns)]

    def holds(self) -> Truths:
        return np.asarray(evaluate(self.tree, self.rows, Grammar.load(_GRAMMAR)))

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
