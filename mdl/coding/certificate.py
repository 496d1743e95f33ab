"""The bound on a program's error on new rows.

A schema that was inferred from the rows makes the program's own code depend on them, and then
that code proves nothing. So the bound charges by a second code, which knows only the header:
it pays for the program's shape, and for each constant by spelling it or by pointing at a row.
"""

from collections.abc import Sequence
from datetime import date
from decimal import Decimal
from functools import lru_cache
from math import log2
from typing import NamedTuple

import numpy as np

from mdl import bounds
from mdl.coding.code import Code
from mdl.data.features import AGGREGATES, DATE_PARTS, code_text
from mdl.data.lists import Lists
from mdl.data.schema import FIELD, READINGS, Column, short_name, with_fields
from mdl.data.table import Cells, Table, Words, total
from mdl.language.grammar import STRUCTURED, Grammar
from mdl.language.program import LIST_TESTS, Argument, ColumnRef, Label, Program
from mdl.language.tokens import spell
from mdl.language.walk import Part, parts

_NUMBER_FLAGS = (1.0, 1.0)
_TEXT_FLAGS = (log2(16 / 15), 4.0)
"""What it costs to say that a constant is pointed at, and that it is spelled."""
_RARE = (log2(16 / 15), 4.0)
"""What it costs to say that no used column is a list or has stand-in codes, and that one does."""
_WAYS_TO_USE = {"date": 1 + len(DATE_PARTS), "list": 2 + len(AGGREGATES)}
_CHOICE_OF_GRAMMAR = 3
"""The rows decide between two default grammars of rules. The ill-typed programs of `classifier`
leave more than an eighth of its Kraft sum unused, and `structured` takes that eighth."""


class Charge(NamedTuple):
    fixed_bits: float
    counts: list[int]
    """For each constant that is pointed at, the number of rows that hold it."""


def charge(program: Program, bits: int, table: Table, code: Code) -> Charge:
    """What the certificate charges for a program whose codeword has `bits` bits."""
    header = table.schema.as_read
    if header.withheld:
        # Ignoring columns shortens the codeword, and the rows may have said which to ignore.
        return Charge(len(Code(code.grammar, header.as_declared).encode(program)), [])
    if header.declared:
        return Charge(bits, [])
    bill = _Bill(table, code, _is_special(_sources(program, code)))
    for part in parts(program, code.grammar):
        bill.add(part)
    return Charge(bill.bits + reading_bits(program, code), bill.counts)


def reading_bits(program: Program, code: Code) -> float:
    """What settles how each used cell is read, and so what each constant on it is."""
    sources, grammar = _sources(program, code), code.grammar
    bits = len(sources) * log2(READINGS)
    if grammar.user_functions:
        # A user's primitive may look at every field of an item.
        fields = with_fields(field for column in sources for field in column.fields)
        bits += sum(log2(READINGS) + 1 + _name_bits(field.name) for field in fields)
        bits += sum(column.kind == "list" for column in with_fields(sources))
    if not grammar.has_features:
        return bits
    bits += _CHOICE_OF_GRAMMAR * (grammar.name == STRUCTURED)
    if not _is_special(sources):
        return bits + _RARE[0]
    for codes in (column.stand_ins for column in sources if column.stand_ins):
        bits += bounds.gamma_bits(len(codes)) + sum(bounds.number_bits(code_text(c)) for c in codes)
    return bits + _RARE[1] + len(sources)


def _sources(program: Program, code: Code) -> list[Column]:
    """The columns and the fields whose cells the program reads."""
    schema, names = code.schema, list[str]()
    for value, *_ in parts(program, code.grammar):
        if isinstance(value, ColumnRef):
            column = schema.column(value.name)
            item = column.plain_field
            names += [column.source, *filter(None, [column.origin and column.origin.field])]
            names += [item.name] if item else []
    return [schema.column(name) for name in dict.fromkeys(names)]


def _is_special(sources: Sequence[Column]) -> bool:
    return any(column.stand_ins or column.kind == "list" for column in sources)


@lru_cache(maxsize=64)
def _operator_bits(grammar: Grammar, rule: str, barred: frozenset[str]) -> dict[str, float]:
    return {op: log2(1 / share) for op, share in grammar.shares(rule, barred).items()}


def _name_bits(name: str) -> float:
    return bounds.text_bits(short_name(name))


class _Bill:
    def __init__(self, table: Table, code: Code, is_special: bool) -> None:
        """Only the programs that are flagged as special can have a test of a list."""
        self._table = table
        self._code = code
        self._barred = () if is_special or not code.grammar.has_features else LIST_TESTS
        self._labels: set[str] = set()
        self._fields: set[str] = set()
        self.bits = 0.0
        self.counts: list[int] = []

    def add(self, part: Part) -> None:
        value = part.value
        if isinstance(value, Program):
            barred = {*self._barred} - {value.op} - self._code.grammar.user_functions.keys()
            self.bits += _operator_bits(self._code.grammar, part.symbol, frozenset(barred))[
                value.op
            ]
        elif isinstance(value, ColumnRef):
            self._add_column(self._code.schema.column(value.name))
        elif isinstance(value, Label):
            self._add_label(value.text)
        else:
            # A row does not tell which of its items is meant, so a value of an item is spelled.
            cells = None if part.column is None else self._table.rows.cells.get(part.column)
            self._add_constant(part.symbol, value, None if isinstance(cells, Lists) else cells)

    def _add_column(self, column: Column) -> None:
        source, header = self._code.schema.column(column.source), self._table.schema.as_read
        if FIELD in source.name:
            self._add_field(source.name)
        else:
            # The rows that counts stand for have no column of counts.
            ignored = len(header.ignored) - (self._table.count_column in header.ignored)
            self.bits += log2(len(header.columns) + ignored)
        if self._code.grammar.has_features:
            self.bits += log2(_WAYS_TO_USE.get(source.kind, 1 + bool(source.stand_ins)))
        if column.origin and column.origin.field:
            self._add_field(column.origin.field)

    def _add_field(self, name: str) -> None:
        """The header does not list the fields, so a new one is spelled."""
        self.bits += log2(len(self._fields) + 1) + (name not in self._fields) * _name_bits(name)
        self._fields.add(name)

    def _add_label(self, label: str) -> None:
        self.bits += log2(len(self._labels) + 1)
        if label not in self._labels:
            self._labels.add(label)
            self._add_constant("LABEL", label, self._table.labels)

    def _add_constant(self, terminal: str, value: Argument, cells: Cells | None) -> None:
        if isinstance(value, tuple):
            self.bits += bounds.gamma_bits(len(value))
            for member in value:
                self._add_constant("CATEGORY", member, cells)
            return
        number = Decimal(value.toordinal()) if isinstance(value, date) else value
        if isinstance(number, Decimal):
            spelled, flags = bounds.number_bits(spell(number)), _NUMBER_FLAGS
            holds = None if cells is None else cells == float(number)
        else:
            assert isinstance(value, str)
            spelled, flags = bounds.text_bits(value), _TEXT_FLAGS
            holds = cells.map(value.__eq__, False, bool) if isinstance(cells, Words) else None
        holders = 0 if holds is None else total(np.asarray(holds), self._table.counts)
        holders *= not self._table.is_condensed
        if cells is None:
            # With no column to say so, a category may be a number or text.
            self.bits += spelled + (terminal == "CATEGORY")
        elif holders and flags[0] + log2(self._table.size / holders) < flags[1] + spelled:
            self.bits += flags[0]
            self.counts.append(holders)
        else:
            self.bits += flags[1] + spelled
