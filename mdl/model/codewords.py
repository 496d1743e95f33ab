"""The code and the enumerator, each in one call from a schema."""

from collections.abc import Iterator
from contextlib import suppress
from functools import lru_cache
from pathlib import Path
from random import Random

from bitarray import bitarray

from mdl.bounds import kraft_sum
from mdl.coding import census
from mdl.coding.code import Code
from mdl.coding.costs import Cost, costs_of
from mdl.coding.prefix import Reader, binary
from mdl.data.schema import Hidden, Schema, with_fields
from mdl.errors import InvalidCodeword, MdlError, ProgramError, check_type
from mdl.language.grammar import Grammar
from mdl.language.program import Program
from mdl.language.walk import parts
from mdl.options import check_whole

_cached_code = lru_cache(maxsize=8)(Code)
_MOST_DRAWS, _LONGEST_DRAW = 10**7, 10_000
_COUNTED_BITS, _LEAST_MASS = 40, 1e-5
_HIDDEN = "a model's file hides the values of {!r}; use the schema of `read_table` on its rows"


class _Printable(Program):
    """A program whose `str` is its text, as it knows the grammar that it came from."""

    __slots__ = ("_grammar",)
    _grammar: Grammar

    @classmethod
    def of(cls, program: Program, grammar: Grammar) -> Program:
        object.__setattr__(printable := cls(program.op, program.args), "_grammar", grammar)
        return printable

    def __str__(self) -> str:
        return self._grammar.format(self)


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
    return _Printable.of(_shown(_code(grammar, schema).decode(bits), schema, grammar), grammar)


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
    code = _code(Grammar.load(grammar), _whole(schema))
    return (_Printable.of(each, code.grammar) for each in census.enumerate_programs(code, max_bits))


def sample_programs(
    schema: Schema,
    n: int,
    grammar: Grammar | str | Path = "classifier",
    max_bits: int | None = None,
    seed: int = 0,
) -> list[Program]:
    """n independent draws, each in proportion to 2^-bits among the programs of up to `max_bits`."""
    check_whole("n", n, 0, _MOST_DRAWS)
    check_whole(
        "max_bits", bits := _LONGEST_DRAW if max_bits is None else max_bits, 0, _LONGEST_DRAW
    )
    check_whole("seed", seed, 0, 2**64)
    code, random, bits = _code(Grammar.load(grammar), _whole(schema)), Random(int(seed)), int(bits)
    mass = kraft_sum(census.count_programs(code, min(bits, _COUNTED_BITS)) or {_LONGEST_DRAW: 1})
    if mass < _LEAST_MASS:
        raise MdlError(f"no or hardly any program is as short as {min(bits, _COUNTED_BITS)} bits")
    drawn: list[Program] = []
    while len(drawn) < n:
        # Fair coins begin with a given codeword of b bits with the probability 2^-b.
        with suppress(InvalidCodeword):
            coins = binary(random.getrandbits(bits), bits)
            drawn.append(_Printable.of(code.read(Reader(coins)), code.grammar))
    return drawn


def alternative_costs(schema: Schema, grammar: Grammar | str | Path = "classifier") -> list[Cost]:
    """The bits that each alternative of the grammar costs on a table with this schema."""
    return costs_of(_code(Grammar.load(grammar), schema))


def count_programs(
    schema: Schema, max_bits: int, grammar: Grammar | str | Path = "classifier"
) -> dict[int, int]:
    """The number of programs of each length, found without listing them. `kraft_sum` takes it."""
    return census.count_programs(_code(Grammar.load(grammar), _whole(schema)), max_bits)
