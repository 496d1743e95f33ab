"""What the certificate charges, worked by hand."""

from dataclasses import replace
from datetime import date
from math import log2
from typing import Any

import numpy as np
import pytest
from hypothesis import given, settings, strategies as st
from strategies import grammars, programs, tables

from mdl import bounds
from mdl.coding.census import enumerate_programs
from mdl.coding.certificate import Charge, charge
from mdl.coding.code import Code
from mdl.data.describe import describe
from mdl.data.schema import READINGS, Column, Schema
from mdl.data.table import Rows, Table, Words
from mdl.language.grammar import Grammar

GRAMMAR = Grammar(
    """
?start: tree
tree: LABEL -> label | "if" test "then" tree "else" tree -> if_
test: value ">" THRESHOLD -> above  // weight 4
    | value "==" CATEGORY -> equals
    | value "in" CATEGORIES -> one_of
    | value "contains" TEXT -> contains
    | value "near" NUMBER -> near
value: COLUMN -> column | "length" "(" value ")" -> length
""",
    {"near": np.isclose},
)
CELLS: dict[str, tuple[Any, Any]] = {
    "n": ("number", np.array([1.0, 2, 2, 2, 3, 4, 5, np.nan])),
    "day": ("date", np.array([date(2020, 1, day).toordinal() for day in range(1, 9)], dtype=float)),
    "": ("category", Words.of([*"aaaabbc", None])),
    "word": ("text", Words.of(["ab", "ab", "é", "\ud800", "b", "ba", "", "abab"])),
}
TABLE = Table(
    Schema(
        tuple(describe(name, kind, "plain", cells) for name, (kind, cells) in CELLS.items()),
        "target",
        ("p", "q", "unseen"),
    ),
    Rows({name: cells for name, (_, cells) in CELLS.items()}, 8),
    Words.of("ppppppqq"),
    np.arange(1, 9),
)

POINT = log2(16 / 15)
BYTE, DIGIT = log2(257), log2(20)
COLUMN = 1 + 2 + log2(READINGS)
"""The choice of a bare column, which of the four, and its reading."""
STUMP = 3 + POINT + (1 + POINT)
"""An `if` and two leaves; the first label; the second, which is new."""


def charged(text: str, table: Table = TABLE) -> Charge:
    return charge(GRAMMAR.parse(text), 99, table, Code(GRAMMAR, table.schema))


@pytest.mark.parametrize(
    ("test", "bits", "counts"),
    [
        ("n > 2", 1 + 1, [3]),
        ("n > 2.5", 1 + 1 + (1 + 2 * DIGIT + 1), []),
        ("n > -0.01", 1 + 1 + (1 + DIGIT + 5), []),
        ("n == 2", 3 + 1, [3]),
        ("n near 2", 3 + (1 + DIGIT + 1), []),
        ("day > 2020-01-03", 1 + 1, [1]),
        ("day > 2021-01-01", 1 + 1 + (1 + 6 * DIGIT + 7), []),
        ('`` == "a"', 3 + POINT, [4]),
        ('`` in {"a", "b"}', 3 + 3 + 2 * POINT, [4, 2]),
        ("n in {2, 0}", 3 + 3 + 1 + (1 + DIGIT + 1) + 1, [3]),
        ('word == ""', 3 + POINT, [1]),
        ('word contains "ab"', 3 + POINT, [2]),
        ('word contains "éé"', 3 + 4 + 5 * BYTE, []),
        ('word contains "a\\ud800"', 3 + 4 + 5 * BYTE, []),
        ("length(word) > 2", 1 + 1 + (1 + DIGIT + 1), []),
        ("length(word) == 2", 3 + 1 + 1 + (1 + DIGIT + 1), []),
    ],
)
def test_the_charge_of_one_test(test: str, bits: float, counts: list[int]) -> None:
    found = charged(f'if {test} then "p" else "q"')
    assert found.fixed_bits == pytest.approx(STUMP + COLUMN + bits)
    assert found.counts == [*counts, 6, 2]


def test_a_label_that_no_row_has_is_spelled() -> None:
    assert charged('"p"') == (pytest.approx(1 + POINT), [6])
    assert charged('"unseen"') == (pytest.approx(1 + 4 + 7 * BYTE), [])


def test_a_label_and_a_reading_are_paid_for_once() -> None:
    found = charged('if n > 2 then "p" else if n > 2 then "q" else "p"')
    labels = POINT + (1 + POINT) + log2(3)
    assert found.fixed_bits == pytest.approx(5 + 2 * (1 + 1 + 2 + 1) + log2(READINGS) + labels)
    assert found.counts == [3, 6, 3, 2]


def test_each_column_pays_for_its_own_reading() -> None:
    found = charged('if n > 2 then "p" else if day > 2020-01-03 then "q" else "p"')
    labels = POINT + (1 + POINT) + log2(3)
    assert found.fixed_bits == pytest.approx(5 + 2 * (COLUMN + 1 + 1) + labels)


def test_a_declared_schema_is_charged_the_codeword() -> None:
    declared = replace(TABLE, schema=replace(TABLE.schema, declared=True))
    assert charged('"p"', declared) == (99, [])


def test_labels_that_never_repeat_certify_nothing() -> None:
    found = charged('"a"', replace(TABLE, labels=Words.of("abcdefgh")))
    assert bounds.certificate(7, 8, 0.05, *found) == 1


@settings(max_examples=50)
@given(grammars(), tables(), st.data())
def test_the_charge_knows_nothing_of_the_schema_but_the_header(
    grammar: Grammar, table: Table, data: st.DataObject
) -> None:
    program = data.draw(programs(Code(grammar, table.schema)))
    names = [column.name for column in table.schema.columns]
    header = Schema(
        tuple(Column(name, "text") for name in names if name in program.columns),
        "target",
        (),
        ignored=tuple(name for name in names if name not in program.columns),
    )
    blind = replace(table, schema=header)
    assert charge(program, 1, blind, Code(grammar, blind.schema)) == charge(
        program, 2, table, Code(grammar, table.schema)
    )


@settings(max_examples=20)
@given(grammars(), tables())
def test_the_charges_obey_kraft(grammar: Grammar, table: Table) -> None:
    listed = zip(range(150), enumerate_programs(Code(grammar, table.schema), 20), strict=False)
    charges = [charge(program, 0, table, Code(grammar, table.schema)) for _, program in listed]
    shares = (np.prod(np.divide(counts, table.rows.count)) * 2**-bits for bits, counts in charges)
    assert sum(shares) <= 1
