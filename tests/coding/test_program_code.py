"""Codewords under a grammar small enough to work by hand, and the Kraft check."""

import pickle
from dataclasses import replace
from fractions import Fraction

import pytest
from bitarray import bitarray
from strategies import SHIPPED

from mdl.bounds import kraft_sum
from mdl.coding.census import Census, count_programs, enumerate_programs
from mdl.coding.code import Code
from mdl.coding.kraft import find_clash, is_prefix_free
from mdl.data.schema import Column, Schema
from mdl.errors import GrammarError, InvalidCodeword, MdlError
from mdl.language.grammar import Grammar

GRAMMAR = Grammar("""
?start: tree
tree: LABEL -> label | "if" formula "then" tree "else" tree -> if_
?formula: test | formula "and" test -> and_
?test: "(" formula ")"
    | COLUMN "==" CATEGORY -> equals
    | COLUMN "contains" TEXT -> contains  // weight 9
""")
COLOUR = Column("colour", "category", categories=("blue", "green", "red"))
SIZE = Column("size", "category", categories=("big", "small"))
SCHEMA = Schema((SIZE, COLOUR), "ripe", ("no", "yes"))
CODE = Code(GRAMMAR, SCHEMA)
STUMP = 'if colour == "red" then "yes" else "no"'


def test_literal_codewords() -> None:
    assert CODE.encode(GRAMMAR.parse('"yes"')) == bitarray("0 1")
    pieces = CODE.explain(GRAMMAR.parse(STUMP))
    assert [(piece.bits.to01(), piece.role, piece.text) for piece in pieces] == [
        ("1", "operator", "if then else"),
        ("1", "operator", "=="),
        ("0", "column", "colour"),
        ("10", "category", '"red"'),
        ("0", "operator", "label"),
        ("1", "label", '"yes"'),
        ("0", "operator", "label"),
        ("0", "label", '"no"'),
    ]
    assert CODE.decode(bitarray("1 1 0 10 01 00", endian="little")) == GRAMMAR.parse(STUMP)


def test_literal_counts() -> None:
    assert count_programs(CODE, 10) == {2: 2, 8: 2 * 4, 9: 3 * 4}


def test_brackets_cost_nothing() -> None:
    bracketed = 'if ((colour == "red")) then "yes" else "no"'
    assert CODE.encode(GRAMMAR.parse(bracketed)) == CODE.encode(GRAMMAR.parse(STUMP))


def test_what_the_schema_cannot_fill_costs_nothing() -> None:
    for alphabet, ops in (("", {"and_", "equals"}), ("a", {"and_", "equals", "contains"})):
        schema = replace(SCHEMA, columns=(SIZE, Column("note", "text", alphabet=alphabet)))
        options = Code(GRAMMAR, schema).options
        assert {o.op for sort in options if sort.kind == "truth" for o in options[sort]} == ops


def test_a_sole_program_has_the_empty_codeword() -> None:
    code = Code(GRAMMAR, Schema((), "ripe", ("yes",)))
    assert [*enumerate_programs(code, 9)] == [code.decode("")] == [GRAMMAR.parse('"yes"')]
    with pytest.raises(InvalidCodeword):
        code.decode("0")


def test_a_grammar_with_no_program_for_the_schema_is_refused() -> None:
    grammar = Grammar("""
start: "if" test "then" leaf "else" leaf -> if_
test: COLUMN ">" THRESHOLD -> above
leaf: LABEL -> label""")
    with pytest.raises(GrammarError, match="no program"):
        Code(grammar, SCHEMA)


@pytest.mark.parametrize(
    ("condition", "message"),
    [
        ('color == "red"', "did you mean 'colour'"),
        ('colour == "reed"', 'did you mean "red"'),
        ("colour > 3", "'colour' is a category"),
        ("colour is missing", "never missing"),
        ('colour in {"red"}', "two or more"),
        ('size == "big" then "yess" else if size == "big"', 'did you mean "yes"'),
    ],
)
def test_a_program_that_does_not_fit_the_schema_is_explained(condition: str, message: str) -> None:
    code = Code(SHIPPED["classifier"], SCHEMA)
    program = code.grammar.parse(f'if {condition} then "yes" else "no"')
    assert code.bits(program) is None
    with pytest.raises(MdlError, match=message):
        code.encode(program)


@pytest.mark.parametrize(
    ("bits", "message"),
    [("", "cut off"), ("011", "1 left"), ("11011", "no codeword begins"), ("0x", "0 and 1")],
)
def test_bad_codewords(bits: str, message: str) -> None:
    with pytest.raises(InvalidCodeword, match=message):
        CODE.decode(bits)


def test_a_code_survives_pickling() -> None:
    program = GRAMMAR.parse(STUMP)
    assert pickle.loads(pickle.dumps(CODE)).encode(program) == CODE.encode(program)


def test_a_long_length_can_be_counted_first() -> None:
    assert Census(CODE).count(CODE.start, 400) > 0


def test_the_kraft_check_rejects_a_broken_code() -> None:
    codewords = [CODE.encode(program) for program in enumerate_programs(CODE, 9)]
    assert is_prefix_free(codewords)
    assert kraft_sum(map(len, codewords)) == Fraction(1, 2) + Fraction(8, 256) + Fraction(12, 512)
    # Without its first bit, a codeword no longer says whether a label or an `if` follows.
    broken = [codeword[1:] for codeword in codewords]
    assert kraft_sum(map(len, broken)) > 1
    assert find_clash(broken) == ("1", "1000" + "0000")


def test_a_clash_needs_no_large_sum() -> None:
    assert find_clash(["110", "0", "1101"]) == ("110", "1101")
    assert find_clash(["10", "10"]) == ("10", "10")
    with pytest.raises(InvalidCodeword):
        find_clash(["0", "121"])
