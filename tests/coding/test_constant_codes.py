"""The codes of numbers, dates, text and sets."""

from contextlib import suppress
from datetime import date
from decimal import Decimal, localcontext
from fractions import Fraction
from itertools import islice, pairwise, product
from random import Random
from typing import Any

import pytest
from bitarray import bitarray
from hypothesis import given, settings, strategies as st
from strategies import ordered_columns

from mdl.bounds import kraft_sum
from mdl.coding.constants import constant_code
from mdl.coding.decimals import ANY_DECIMAL, DecimalCode
from mdl.coding.kraft import is_prefix_free
from mdl.coding.prefix import Reader, ValueCode, lengths_for
from mdl.coding.thresholds import ThresholdCode, threshold_code
from mdl.data.schema import Column, Schema
from mdl.errors import InvalidCodeword
from mdl.language.tokens import read_token, spell

AGE = Column("age", "number", low=18, high=90, decimals=1)
LETTERS = Column("letter", "category", categories=tuple("abcdefghijklmnop"))
WORD = Column("word", "text", alphabet="ab")
SCHEMA = Schema((AGE, LETTERS, WORD), "target", ("p", "q", "r"))
EXTREMES = [
    Column("huge", "number", low=-1.7e308, high=1.7e308),
    Column("tiny", "number", low=5e-324, high=1e-305, decimals=324),
    Column("skewed", "number", low=0, high=1e15, decimals=3, scale="log"),
    Column("constant", "number", low=7, high=7),
    Column("last days", "date", low=date.max.toordinal() - 40, high=date.max.toordinal()),
]
CODES = {
    f"{terminal} {getattr(left, 'name', left)}": constant_code(terminal, left, SCHEMA)
    for terminal, lefts in {
        "LABEL": [""],
        "INTEGER": [""],
        "NUMBER": [""],
        "THRESHOLD": [AGE, *EXTREMES],
        "CATEGORY": [LETTERS, WORD, EXTREMES[0], "whole", "text"],
        "CATEGORIES": [LETTERS, AGE, EXTREMES[0], EXTREMES[3]],
        "TEXT": [WORD, "text"],
    }.items()
    for left in lefts
}

decimals = st.builds(
    lambda digits, exponent: Decimal(f"{digits}e{exponent}"),
    st.integers(-200, 200) | st.integers(1 - 10**30, 10**30 - 1),
    st.integers(-6, 6) | st.integers(-307, 278),
)


def codeword(code: ValueCode, value: Any) -> str:
    bits = code.write(value)
    assert bits is not None
    reader = Reader(bits)
    assert code.read(reader) == value
    assert reader.position == len(bits) <= code.longest
    return bits.to01()


def as_number(value: Decimal | date) -> Decimal:
    return Decimal(value.toordinal()) if isinstance(value, date) else value


def cheap_values(code: ValueCode, limit: int = 600) -> tuple[int, list[tuple[int, Any]]]:
    """A length, and all values shorter than it with their bits."""
    found: list[tuple[int, Any]] = []
    for bits in range(40):
        if len(found) + code.count(bits) > limit:
            return bits, found
        values = list(code.values(bits))
        assert len(values) == code.count(bits)
        found += [(bits, value) for value in values]
    return 40, found


def check_random_codewords(code: ValueCode, random: Random) -> None:
    """A value's one codeword is the only way to read it."""
    for ones in (0.2, 0.5, 0.8, 0.95) * 5:
        start = [random.random() < ones for _ in range(20)]
        reader = Reader(bitarray(start) + bitarray(f"{random.getrandbits(2000):b}"))
        with suppress(InvalidCodeword):
            value = code.read(reader)
            assert code.write(value) == reader.bits[: reader.position]
            assert reader.position <= code.longest


@pytest.mark.parametrize(
    ("name", "value", "bits"),
    [
        ("INTEGER ", Decimal(1), "0"),
        ("INTEGER ", Decimal(2), "100"),
        ("INTEGER ", Decimal(5), "11001"),
        ("INTEGER ", Decimal(2**53 - 1), "1" * 52 + "0" + "1" * 52),
        ("CATEGORY whole", Decimal(0), "0"),
        ("CATEGORY whole", Decimal(-1), "101"),
        ("NUMBER ", Decimal(0), "10"),
        ("NUMBER ", Decimal(1), "0" + "00" + "00" + "00"),
        ("NUMBER ", Decimal(-5), "11" + "00" + "00" + "00"),
        ("NUMBER ", Decimal("0.4"), "0" + "010" + "01" + "001"),
        ("CATEGORY letter", "c", "0010"),
        ("CATEGORY word", "", "00"),
        ("TEXT word", "ba", "01" + "10"),
        ("CATEGORIES letter", ("a", "c"), "0" + "0000001"),
    ],
)
def test_literal_codewords(name: str, value: Any, bits: str) -> None:
    assert codeword(CODES[name], value) == bits


@pytest.mark.parametrize(
    ("name", "value"),
    [
        ("INTEGER ", Decimal(0)),
        ("INTEGER ", Decimal(-3)),
        ("INTEGER ", Decimal("2.5")),
        ("INTEGER ", Decimal(2**53)),
        ("THRESHOLD age", date(2020, 1, 1)),
        ("THRESHOLD last days", Decimal(3)),
        ("CATEGORY letter", "z"),
        ("CATEGORY letter", Decimal(1)),
        ("CATEGORIES letter", ("a",)),
        ("CATEGORIES letter", ("a", "z")),
        ("TEXT word", ""),
        ("TEXT word", "abc"),
        ("TEXT word", "a" * 201),
    ],
)
def test_values_outside_a_code_have_no_codeword(name: str, value: Any) -> None:
    assert CODES[name].write(value) is None


@pytest.mark.parametrize("name", CODES)
def test_each_code_is_prefix_free_and_its_values_can_be_spelled(name: str) -> None:
    code = CODES[name]
    _, cheap = cheap_values(code, 200)
    assert all(len(codeword(code, value)) == bits for bits, value in cheap)
    assert is_prefix_free(codeword(code, value) for _, value in cheap)
    assert kraft_sum({bits: code.count(bits) for bits in range(100)}) <= 1
    for bits in range(0, 120, 3):
        for value in islice(code.values(bits), 2):
            assert read_token(name.split()[0], spell(value)) == value
    check_random_codewords(code, Random(0))


@pytest.mark.parametrize("name", CODES)
def test_no_value_is_longer_than_longest(name: str) -> None:
    code = CODES[name]
    assert not any(code.count(code.longest + more) for more in range(1, 40))


def test_the_dearest_set_is_not_the_largest() -> None:
    sets = CODES["CATEGORIES letter"]
    assert len(codeword(sets, LETTERS.categories)) < len(codeword(sets, LETTERS.categories[:8]))


@given(ordered_columns(), st.lists(decimals, max_size=5), st.dates(), st.integers(0, 2**32))
def test_every_decimal_and_every_date_has_exactly_one_codeword(
    column: Column, numbers: list[Decimal], day: date, seed: int
) -> None:
    code, random = threshold_code(column), Random(seed)
    inside = [column.low, column.high, *(random.uniform(column.low, column.high) for _ in range(6))]
    if column.kind == "date":
        values: list[Any] = [day, date.min, date.max, *(date.fromordinal(int(x)) for x in inside)]
    else:
        values = [Decimal(0), *numbers, *(Decimal(f"{x:.{n}e}") for x in inside for n in (0, 2, 9))]
    assert is_prefix_free(codeword(code, value) for value in set(values))
    check_random_codewords(code, random)


@pytest.mark.parametrize(
    "number", ["1e-307", "-9." + "9" * 29 + "e307", "-1." + "1" * 29 + "e-307"]
)
@pytest.mark.parametrize("column", [AGE, *EXTREMES[:4]], ids=lambda column: column.name)
def test_the_most_extreme_decimals_have_codewords(column: Column, number: str) -> None:
    codeword(threshold_code(column), Decimal(number))


def check_against_brute_force(code: ThresholdCode | DecimalCode, random: Random) -> None:
    beyond, cheap = cheap_values(code)
    priced = sorted((as_number(value), bits) for bits, value in cheap)
    assert len(dict(priced)) == len(priced)

    assert [bits for bits, _ in code.runs] == sorted(bits for bits, _ in code.runs)
    # The runs hold every value up to their last length, and the escape is dearer.
    complete = min(beyond - 1, max((bits for bits, _ in code.runs), default=-1))
    in_runs = [
        (run.point(index), bits)
        for bits, run in code.runs
        if bits <= complete
        for index in range(run.size)
    ]
    assert sorted(in_runs) == [pair for pair in priced if pair[1] <= complete]

    is_dates = code.write(Decimal(0)) is None
    points = [number for number, _ in priced]
    points += [] if is_dates else [(a + b) / 2 for a, b in pairwise(points)]
    ends = sorted(points)
    for _ in range(25 * bool(ends)):
        start = random.randrange(len(ends))
        low, high = ends[start], ends[min(start + random.choice([0, 1, 2, 9, 99]), len(ends) - 1)]
        found = code.cheapest(low, high)
        if low == high:
            assert found is None
            continue
        assert found is not None
        bits, number = found
        assert low <= number < high
        assert len(codeword(code, date.fromordinal(int(number)) if is_dates else number)) == bits
        assert min(bits, beyond) == min([beyond, *(n for x, n in priced if low <= x < high)])


@settings(max_examples=60)
@given(ordered_columns(), st.integers(0, 2**32))
def test_cheapest_and_runs_agree_with_brute_force(column: Column, seed: int) -> None:
    check_against_brute_force(threshold_code(column), Random(seed))


def test_cheapest_and_runs_of_computed_values_agree_with_brute_force() -> None:
    for seed in range(8):
        check_against_brute_force(ANY_DECIMAL, Random(seed))
    counted = [sum(run.size for n, run in ANY_DECIMAL.runs if n == bits) for bits in range(29)]
    assert counted == [ANY_DECIMAL.count(bits) for bits in range(29)]


@given(ordered_columns().filter(lambda column: column.kind == "number"), decimals, decimals)
def test_no_end_of_an_interval_is_cheaper_than_its_cheapest(
    column: Column, one: Decimal, other: Decimal
) -> None:
    low, high = sorted([one, other])
    for code in (threshold_code(column), ANY_DECIMAL):
        if low < high:
            found = code.cheapest(low, high)
            assert found is not None
            assert low <= found[1] < high
            assert found[0] == len(codeword(code, found[1])) <= len(codeword(code, low))


def test_a_rounder_threshold_is_cheaper() -> None:
    code = threshold_code(AGE)
    lengths = [len(codeword(code, Decimal(text))) for text in ("40", "45", "39.5", "39.55")]
    assert lengths == sorted(set(lengths))


def test_the_decimal_context_of_the_caller_changes_no_codeword() -> None:
    # The columns differ in a field that only the cache of codes sees.
    first, second = (Column("x", "number", low=0.5, high=99.75, decimals=n) for n in (20, 21))
    with localcontext(prec=1):
        rounded = [codeword(threshold_code(first), Decimal(text)) for text in ("50", "12.25")]
    assert rounded == [codeword(threshold_code(second), Decimal(text)) for text in ("50", "12.25")]


@given(
    st.lists(st.builds(Fraction, st.integers(1, 99), st.integers(1, 9)), min_size=1, max_size=12)
)
def test_lengths_follow_weights(weights: list[Fraction]) -> None:
    lengths = lengths_for(weights)
    assert kraft_sum(lengths) <= 1
    for (weight, length), (other, others) in product(zip(weights, lengths, strict=True), repeat=2):
        assert weight < other or length <= others
        assert 2**length * weight < 2 * sum(weights)
