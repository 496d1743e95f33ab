"""Counts a frontier of rules again. They share most of their tests, so each is evaluated once."""

from collections.abc import Mapping
from math import fsum
from typing import Any

import numpy as np

from mdl.attributes import own_cache
from mdl.coding.code import Code
from mdl.data.table import Table, total
from mdl.evaluation.evaluation import Evaluation
from mdl.language.evaluate import evaluate, mistakes
from mdl.language.program import Program
from mdl.search.weights import row_weights

_BITSET_BYTES = 200_000_000


class RuleRecount:
    def __init__(self, table: Table, code: Code, weights: Mapping[str, int] | None, _: Any) -> None:
        self._table, self._grammar = table, code.grammar
        self._weights = row_weights(table, weights)
        self._bitset = own_cache(self._rows_where, 8 * _BITSET_BYTES // table.rows.count + 1)

    def loss(self, evaluation: Evaluation) -> float:
        return evaluation.wrong_weight

    def loss_and_errors(self, program: Program) -> tuple[int, int]:
        errors = round(fsum(self._weights[self._unpacked(self._wrong(program))].tolist()))
        return errors, errors

    def wrong_rows(self, program: Program) -> int:
        bitset, counts = self._wrong(program), self._table.counts
        return bitset.bit_count() if counts is None else total(self._unpacked(bitset), counts)

    def _unpacked(self, bitset: int) -> Any:
        rows = self._table.rows.count
        packed = np.frombuffer(bitset.to_bytes(-(-rows // 8)), np.uint8)
        return np.unpackbits(packed, count=rows).view(bool)

    def _wrong(self, node: Program) -> int:
        if not node.is_if:
            return self._bitset(node, True)
        condition, then, otherwise = node.fork
        holds = self._true(condition)
        return holds & self._wrong(then) | ~holds & self._wrong(otherwise)

    def _true(self, node: Program) -> int:
        if node.op not in ("and_", "or_"):
            return self._bitset(node, False)
        left, right = map(self._true, node.children)
        return left & right if node.op == "and_" else left | right

    def _rows_where(self, node: Program, is_answer: bool) -> int:
        table, grammar = self._table, self._grammar
        rows = mistakes(node, table, grammar) if is_answer else evaluate(node, table.rows, grammar)
        return int.from_bytes(np.packbits(rows).tobytes())
