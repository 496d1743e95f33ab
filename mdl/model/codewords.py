"""The code and the enumerator, each in one call from a schema."""

from collections.abc import Iterator
from functools import lru_cache
from pathlib import Path

from bitarray import bitarray

from mdl.coding import census
from mdl.coding.code import Code
from mdl.data.schema import Hidden, Schema, with_fields
from mdl.errors import ProgramError, check_type
from mdl.language.grammar import Grammar
from mdl.language.program import Program
from mdl.language.walk import parts

_cached_code = lru_cache(maxsize=8)(Code)
_HIDDEN = "a model's file hides the values of {!r}; use the schema of `read_table` on its rows"


def _code(grammar: Grammar, schema: Schema) -> Code:
    check_type("schema", schema, Schema, "a Schema, such as `read_table(X, y).schema`")
    return _cached_code(grammar, schema)


def encode(
    program: Program | str, schema: Schema, grammar: Grammar | str | Path = "classifier"
) -> bitarray:
    """The codeword of a program, or of its text."""
    grammar = Grammar.load(grammar)
    return _code(grammar, schema).encode(_shown(grammar.tree_of(program), schema, grammar))


def decode(
    bits: bitarray | str, schema: Schema, grammar: Grammar | str | Path = "classifier"
) -> Program:
    """The program whose codeword is exactly `bits`."""
    grammar = Grammar.load(grammar)
    return _shown(_code(grammar, schema).decode(bits), schema, grammar)


def _shown(program: Program, schema: Schema, grammar: Grammar) -> Program:
    """Refuses a constant of which a model's file keeps too little to tell its codeword."""
    seen = _code(grammar, schema).schema
    for value, terminal, name in parts(program, grammar):
        if (
            name is not None
            and (column := seen.column(name).plain_field or seen.column(name)).is_hidden
        ):
            members = value if isinstance(value, tuple) else [value]
            is_known = all(m in column.categories and not isinstance(m, Hidden) for m in members)
            if not is_known and not (terminal == "TEXT" and column.alphabet != "?"):
                raise ProgramError(_HIDDEN.format(name))
    return program


def _whole(schema: Schema) -> Schema:
    if hidden := [
        column.name for column in with_fields(getattr(schema, "columns", ())) if column.is_hidden
    ]:
        raise ProgramError(_HIDDEN.format(hidden[0]))
    return schema


def enumerate_programs(
    schema: Schema, max_bits: int, grammar: Grammar | str | Path = "classifier"
) -> Iterator[Program]:
    """Every program of up to `max_bits` bits, shortest first."""
    return census.enumerate_programs(_code(Grammar.load(grammar), _whole(schema)), max_bits)


def count_programs(
    schema: Schema, max_bits: int, grammar: Grammar | str | Path = "classifier"
) -> dict[int, int]:
    """The number of programs of each length, found without listing them. `kraft_sum` takes it."""
    return census.count_programs(_code(Grammar.load(grammar), _whole(schema)), max_bits)
