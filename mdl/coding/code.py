"""The code of programs: each choice in preorder, so that lengths are whole numbers that add up."""

from collections.abc import Sequence
from contextlib import suppress
from functools import cache, cached_property, lru_cache
from typing import NamedTuple

from bitarray import bitarray

from mdl.coding.constants import constant_code, other_label_code
from mdl.coding.prefix import Choice, Reader, ValueCode
from mdl.coding.sorts import Columns, Option, Slot, Sort, Terminal, fit
from mdl.data.features import extended
from mdl.data.schema import Schema, short_name
from mdl.errors import GrammarError, InvalidCodeword, MdlError, ProgramError, suggestion
from mdl.language.grammar import Grammar
from mdl.language.program import (
    MAX_NESTING,
    Argument,
    ColumnRef,
    Label,
    Program,
    check_nesting,
    column_of,
)
from mdl.language.rules import Keyword
from mdl.language.tokens import spell


class Piece(NamedTuple):
    """Some bits of a codeword, and what they pay for."""

    bits: bitarray
    role: str
    """`operator`, `column`, or the name of a reserved terminal in lower case."""
    text: str


class _WrongKind(ProgramError):
    """This option cannot take the arguments, though another with the same alias may."""


def seen_by(grammar: Grammar, schema: Schema) -> Schema:
    """The columns that the grammar's programs can name."""
    return extended(schema) if grammar.has_features else schema.as_read


class Code:
    """The prefix-free code of a grammar's programs over a schema."""

    def __init__(self, grammar: Grammar, schema: Schema) -> None:
        self.grammar = grammar
        self.schema = seen_by(grammar, schema)
        self.start, self.options = fit(grammar, self.schema)
        if not self.options[self.start]:
            raise GrammarError("the grammar has no program for columns of these kinds")
        self._choices = {
            sort: Choice([option.bits for option in options])
            for sort, options in self.options.items()
        }
        self.constants = cache(self._constants)
        self._test_pieces = lru_cache(4096)(self._option_pieces)

    def __reduce__(self) -> tuple[object, ...]:
        return Code, (self.grammar, self.schema)

    def encode(self, program: Program) -> bitarray:
        codeword = bitarray()
        for piece in self.explain(program):
            codeword += piece.bits
        return codeword

    def explain(self, program: Program) -> list[Piece]:
        """The codeword, piece by piece."""
        return self._pieces(check_nesting(program), self.start)

    def bits(self, program: Program, sort: Sort | None = None) -> int | None:
        """The length of an expression of that sort, or None if it is no such expression."""
        try:
            pieces = self._pieces(check_nesting(program), sort or self.start)
        except MdlError:
            return None
        return sum(len(piece.bits) for piece in pieces)

    def decode(self, bits: bitarray | str) -> Program:
        """The program whose codeword is exactly `bits`."""
        reader = Reader(_as_bits(bits))
        program = self.read(reader)
        if extra := len(reader.bits) - reader.position:
            raise InvalidCodeword(
                f"the codeword ends after {reader.position} bits, with {extra} left"
            )
        return program

    def read(self, reader: Reader) -> Program:
        """The program whose codeword comes next."""
        return self._read(reader, self.start, MAX_NESTING)

    def slot_code(self, slot: Columns | Terminal, earlier: Sequence[Argument]) -> ValueCode:
        """The code of a slot that holds no expression, given the arguments before it."""
        if isinstance(slot, Columns):
            return slot.code
        if slot.name == "LABEL" and slot.left_kind and isinstance(first := earlier[0], Label):
            return self.constants(slot, first.text)
        return self.constants(
            slot, None if slot.anchor is None else column_of(earlier[slot.anchor])
        )

    def _constants(self, slot: Terminal, column: str | None) -> ValueCode:
        if slot.name == "LABEL" and slot.left_kind:
            return other_label_code(column, self.schema)
        left = slot.left_kind if column is None else self.schema.column(column)
        return constant_code(slot.name, left, self.schema)

    @cached_property
    def shortest(self) -> dict[Sort, int]:
        """A lower bound on the length of each sort's expressions."""
        bounds = dict.fromkeys(self.options, 1 << 30)
        for _ in self.options:
            for sort, options in self.options.items():
                bounds[sort] = min(
                    option.bits + sum(self.least(slot, bounds) for slot in option.slots)
                    for option in options
                )
        return bounds

    def least(self, slot: Slot, bounds: dict[Sort, int] | None = None) -> int:
        if isinstance(slot, Sort):
            return (bounds or self.shortest)[slot]
        if isinstance(slot, Columns):
            return slot.code.longest
        if slot.anchor is not None:
            return 0
        return next((n for n in range(64) if self.constants(slot, None).count(n)), 64)

    def _pieces(self, node: Argument, sort: Sort) -> list[Piece]:
        if not isinstance(node, Program):
            raise _WrongKind
        # A search measures many programs that are made of the same few tests.
        is_test = all(child.op == "column" for child in node.children)
        pieces = self._test_pieces if is_test else self._option_pieces
        for index, option in enumerate(self.options[sort]):
            if option.op == node.op:
                with suppress(_WrongKind):
                    return [*pieces(node, sort, index)]
        # Only a whole test is worth showing; a value may yet fit another option of its test.
        if sort.kind not in ("truth", "label", "points"):
            raise _WrongKind
        refs = (arg for part in node.walk() for arg in part.args if isinstance(arg, ColumnRef))
        kinds = [self._describe(ref.name, node.op) for ref in dict.fromkeys(refs)]
        text = self.grammar.format(node, sort.type)
        raise ProgramError(f"{text} does not fit the table's columns: {', '.join(kinds)}")

    def _describe(self, name: str, op: str) -> str:
        column = self.schema.column(name)
        kind = {"number": "a number", "date": "a date", "category": "a category", "text": "text"}
        kind["list"] = "a list of values" if column.plain_field else "a list of records"
        described = "a whole number" if column.whole else kind[column.kind]
        if op == "missing":
            described = "never missing"
        elif op in ("equals", "differs", "one_of") and column.decimals:
            described = "a number with decimals, so compare it with <= or >"
        return f"{short_name(name)!r} is {described}"

    def _option_pieces(self, node: Program, sort: Sort, index: int) -> list[Piece]:
        symbols = self.grammar.alternatives[sort.type][node.op].symbols
        words = " ".join(symbol.text for symbol in symbols if isinstance(symbol, Keyword))
        pieces = [Piece(self._choices[sort].codewords[index], "operator", words or node.op)]
        for slot, arg in zip(self.options[sort][index].slots, node.args, strict=True):
            if isinstance(slot, Sort):
                pieces += self._pieces(arg, slot)
                continue
            bits = self.slot_code(slot, node.args).write(arg)
            if isinstance(slot, Columns):
                if bits is None:
                    raise _WrongKind
                pieces.append(Piece(bits, "column", spell(ColumnRef(str(column_of(arg))))))
            elif bits is None or isinstance(arg, Program):
                raise self._unknown_constant(slot, arg, node)
            else:
                pieces.append(Piece(bits, slot.name.lower(), spell(arg)))
        return pieces

    def _unknown_constant(self, slot: Terminal, value: Argument, node: Program) -> ProgramError:
        assert not isinstance(value, Program)
        if isinstance(value, Label) and value.text in self.schema.labels:
            return ProgramError(f"a score gives the odds of {spell(value)} against another label")
        if isinstance(value, Label):
            hint = suggestion(value.text, self.schema.labels, spell)
            return ProgramError(f"{spell(value)} is no label of {self.schema.target!r}{hint}")
        message = f"{spell(value)} is not a possible {slot.name.lower()}"
        if slot.name == "CATEGORIES":
            message = f"{spell(value)} is not a set of two or more of the values"
        if slot.name == "POINTS":
            return ProgramError(f"points are whole numbers up to 2^30, unlike {spell(value)}")
        if slot.anchor is None:
            return ProgramError(f"{message} here")
        column = self.schema.column(str(column_of(node.args[slot.anchor])))
        hint = (
            suggestion(value, (column.plain_field or column).categories, spell)
            if isinstance(value, str)
            else ""
        )
        return ProgramError(f"{message} of {short_name(column.name)!r}{hint}")

    def _read(self, reader: Reader, sort: Sort, nesting: int) -> Program:
        option: Option = self.options[sort][self._choices[sort].read(reader)]
        args: list[Argument] = []
        for slot in option.slots:
            if not isinstance(slot, Sort):
                args.append(self.slot_code(slot, args).read(reader))
            # A column slot may give a node too, which counts as a level.
            if nesting == 1 and (isinstance(slot, Sort) or isinstance(args[-1], Program)):
                raise InvalidCodeword(f"the program is nested more than {MAX_NESTING} deep")
            if isinstance(slot, Sort):
                args.append(self._read(reader, slot, nesting - 1))
        return Program(option.op, tuple(args))


def _as_bits(bits: bitarray | str) -> bitarray:
    try:
        return bitarray(bits, endian="big")
    except ValueError:
        raise InvalidCodeword("a codeword holds only the digits 0 and 1") from None
