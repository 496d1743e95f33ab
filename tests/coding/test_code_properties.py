"""What must hold of the code of every grammar over every schema."""

from collections import Counter
from contextlib import suppress
from dataclasses import replace
from fractions import Fraction
from itertools import islice
from random import Random

import pytest
from bitarray import bitarray
from hypothesis import given, settings, strategies as st
from strategies import FIXED_GRAMMARS, codes, grammars, programs, schemas, tables

from mdl.bounds import kraft_sum
from mdl.coding.census import Census, count_programs, enumerate_programs
from mdl.coding.code import Code
from mdl.coding.kraft import is_prefix_free
from mdl.coding.prefix import Reader
from mdl.data.schema import Schema
from mdl.data.table import Table
from mdl.errors import InvalidCodeword
from mdl.language.evaluate import evaluate
from mdl.language.grammar import Grammar

each_grammar = pytest.mark.parametrize(
    "source",
    [*map(st.just, FIXED_GRAMMARS), grammars()],
    ids=[*(grammar.name for grammar in FIXED_GRAMMARS), "any"],
)


def decode_all(code, bits):
    """The programs of codewords that stand one after another."""
    reader = Reader(bits)
    while (position := reader.position) < len(bits):
        yield code.read(reader)
        if reader.position == position:
            raise reader.unused()


@each_grammar
@settings(max_examples=8)
@given(data=st.data())
def test_the_kraft_sum_is_at_most_one(
    source: st.SearchStrategy[Grammar], data: st.DataObject
) -> None:
    code = Code(data.draw(source), data.draw(schemas()))
    assert 0 < kraft_sum(count_programs(code, 45)) <= 1


@each_grammar
@settings(max_examples=6)
@given(data=st.data())
def test_the_listed_programs_are_the_counted_ones_and_none_begins_another(
    source: st.SearchStrategy[Grammar], data: st.DataObject
) -> None:
    code = Code(data.draw(source), data.draw(schemas()))
    counts = count_programs(code, 24)
    cap = max(bits for bits in range(25) if sum(counts.get(n, 0) for n in range(bits + 1)) < 500)
    listed = list(enumerate_programs(code, cap))
    codewords = [code.encode(program) for program in listed]
    lengths = [len(codeword) for codeword in codewords]
    assert lengths == sorted(lengths)
    assert Counter(lengths) == count_programs(code, cap)
    assert len(set(listed)) == len(listed)
    assert is_prefix_free(codewords)


@settings(max_examples=25)
@given(codes())
def test_the_census_counts_exactly_the_bit_strings_that_decode(code: Code) -> None:
    decoded: Counter[int] = Counter()
    for length in range(10):
        for number in range(1 << length):
            with suppress(InvalidCodeword):
                code.decode(f"{number + (1 << length):b}"[1:])
                decoded[length] += 1
    assert decoded == count_programs(code, 9)


@each_grammar
@settings(max_examples=14)
@given(data=st.data())
def test_text_and_bits_round_trip(source: st.SearchStrategy[Grammar], data: st.DataObject) -> None:
    code = Code(data.draw(source), data.draw(schemas()))
    several = data.draw(st.lists(programs(code), min_size=2, max_size=4))
    for program in several:
        codeword = code.encode(program)
        assert code.grammar.parse(code.grammar.format(program)) == program
        assert code.decode(codeword) == code.decode(codeword.to01()) == program
        assert code.bits(program) == len(codeword)
        with pytest.raises(InvalidCodeword, match="1 left"):
            code.decode(codeword + bitarray("0"))
        if codeword:
            with pytest.raises(InvalidCodeword, match="cut off"):
                code.decode(codeword[:-1])
    if joined := sum(map(code.encode, several), bitarray()):
        assert list(decode_all(code, joined)) == several


@settings(max_examples=50)
@given(codes(), st.integers(0, 2**32))
def test_any_bits_decode_to_programs_with_those_bits_or_are_refused(code: Code, seed: int) -> None:
    random = Random(seed)
    for ones in (0.3, 0.5, 0.5, 0.5, 0.7, 0.9):
        bits = bitarray([random.random() < ones for _ in range(300)])
        again = bitarray()
        with suppress(InvalidCodeword):
            for program in decode_all(code, bits):
                again += code.encode(code.grammar.parse(code.grammar.format(program)))
            assert len(again) == len(bits)
        assert bits[: len(again)] == again


@settings(max_examples=50)
@given(grammars(), schemas(), st.data())
def test_the_order_of_the_columns_changes_no_codeword(
    grammar: Grammar, schema: Schema, data: st.DataObject
) -> None:
    code = Code(grammar, schema)
    mirrored = Code(grammar, replace(schema, columns=schema.columns[::-1]))
    program = data.draw(programs(code))
    assert mirrored.encode(program) == code.encode(program)


@settings(max_examples=40)
@given(codes())
def test_shortest_and_least_are_lower_bounds(code: Code) -> None:
    census = Census(code)
    for sort, options in code.options.items():
        assert code.least(sort) == code.shortest[sort]
        assert not any(census.count(sort, bits) for bits in range(code.shortest[sort]))
        for bits in range(16):
            for expression in islice(census.listed(sort, bits), 5):
                assert code.bits(expression, sort) == bits
                assert any(
                    option.bits + sum(map(code.least, option.slots)) <= bits
                    for option in options
                    if option.op == expression.op
                )


@settings(max_examples=50)
@given(codes())
def test_every_choice_obeys_kraft(code: Code) -> None:
    for options in code.options.values():
        assert Fraction(1, 2) < kraft_sum(option.bits for option in options) <= 1


@given(grammars(), tables(), st.data())
def test_every_program_labels_each_row_by_that_row_alone(
    grammar: Grammar, table: Table, data: st.DataObject
) -> None:
    program = data.draw(programs(Code(grammar, table.schema)))
    answers = evaluate(program, table.rows, grammar).tolist()
    assert set(answers) <= set(table.schema.labels)
    for rows in (table.row_numbers[:0], table.row_numbers[::-2] - 1):
        some = evaluate(program, table.rows.take(rows), grammar).tolist()
        assert some == [answers[row] for row in rows]
