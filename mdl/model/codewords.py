"""The code and the enumerator, each in one call from a schema."""

from collections.abc import Iterator
from functools import lru_cache
from pathlib import Path

from bitarray import bitarray

from mdl.coding import census
from mdl.coding.code import Code
from mdl.data.schema import Schema
from mdl.errors import check_type
from mdl.language.grammar import Grammar
from mdl.language.program import Program

_cached_code = lru_cache(maxsize=8)(Code)


def _code(grammar: Grammar, schema: Schema) -> Code:
    check_type("schema", schema, Schema, "a Schema, such as `read_table(X, y).schema`")
    return _cached_code(grammar, schema)


def encode(
    program: Program | str, schema: Schema, grammar: Grammar | str | Path = "classifier"
) -> bitarray:
    """The codeword of a program, or of its text."""
    grammar = Grammar.load(grammar)
    return _code(grammar, schema).encode(grammar.tree_of(program))


def decode(
    bits: bitarray | str, schema: Schema, grammar: Grammar | str | Path = "classifier"
) -> Program:
    """The program whose codeword is exactly `bits`."""
    return _code(Grammar.load(grammar), schema).decode(bits)


def enumerate_programs(
    schema: Schema, max_bits: int, grammar: Grammar | str | Path = "classifier"
) -> Iterator[Program]:
    """Every program of up to `max_bits` bits, shortest first."""
    return census.enumerate_programs(_code(Grammar.load(grammar), schema), max_bits)


def count_programs(
    schema: Schema, max_bits: int, grammar: Grammar | str | Path = "classifier"
) -> dict[int, int]:
    """The number of programs of each length, found without listing them. `kraft_sum` takes it."""
    return census.count_programs(_code(Grammar.load(grammar), schema), max_bits)
