"""A program's conditions and terms as a spreadsheet's formulas.

A missing number is an error value there. It spreads through arithmetic, as does a division by zero,
and the test or the term at the top turns it into false or no points.
"""

import re
from collections.abc import Iterable, Mapping, Sequence
from datetime import date
from decimal import Decimal
from itertools import groupby
from typing import Any

from mdl.data.features import NO_CODE, WEEKDAYS, code_text
from mdl.data.readings import MONTHS
from mdl.data.schema import Column, Schema
from mdl.errors import ProgramError
from mdl.export.translation import ARITHMETIC, ORDERINGS, number_literal
from mdl.language.cards import Term
from mdl.language.chains import operands, voters_of
from mdl.language.points import FLOOR_SHARE, SLACK
from mdl.language.program import Argument, Program, column_of
from mdl.language.words import WORD_CHARACTERS

_LONGEST_LITERAL = 100
_FIRST_DAY = date(1900, 3, 1)
"""Spreadsheets disagree on the days before it."""
_ENDS = [
    ord(end) + at for pair in re.findall("(.)-(.)", WORD_CHARACTERS) for at, end in enumerate(pair)
]
_CHARACTER_RANGES = "{" + ",".join(map(str, [0, *_ENDS])) + "}"
"""Of the ranges that start at these code points, every second one holds a word's characters."""


def text(value: str) -> str:
    parts = []
    for is_plain, run in groupby(value, str.isprintable):
        characters = "".join(run)
        if not is_plain:
            parts += [f"_xlfn.UNICHAR({ord(character)})" for character in characters]
            continue
        pieces = (
            characters[at:][:_LONGEST_LITERAL] for at in range(0, len(characters), _LONGEST_LITERAL)
        )
        parts += ['"' + piece.replace('"', '""') + '"' for piece in pieces]
    return "&".join(parts) or '""'


def _number(number: Decimal) -> str:
    literal = number_literal(number).upper()
    return f"({literal})" if number < 0 else literal


class Formulas:
    def __init__(self, schema: Schema, cells: Mapping[str, str]) -> None:
        """`cells` has the address at which each column's value is typed."""
        self._schema = schema
        self._cells = cells

    def truth(self, node: Argument) -> str:
        assert isinstance(node, Program)
        args: Sequence[Any] = node.args
        match node.op:
            case "and_" | "or_":
                parts = map(self.truth, operands(node, node.op))
                return f"{node.op[:-1].upper()}({','.join(parts)})"
            case "not_":
                return f"NOT({self.truth(args[0])})"
            case "xor":
                return f"MOD({self._tally(operands(node, 'xor'))},2)=1"
            case "at_least_of" | "exactly_of":
                sign = ">=" if node.op == "at_least_of" else "="
                return f"{self._tally(voters_of(args[1]))}{sign}{self.value(args[0])}"
            case "missing":
                return f"ISERROR({self.value(args[0])})"
        return f"IFERROR({self._test(node.op, *args)},FALSE)"

    def _tally(self, voters: Iterable[Argument]) -> str:
        return "+".join(f"IF({self.truth(voter)},1,0)" for voter in voters)

    def _test(self, op: str, subject: Argument, other: Any = None) -> str:
        left, is_text = self.value(subject), self._is_text(subject)
        match op:
            case "is_true" | "is_false":
                word, digit = ("true", 1) if op == "is_true" else ("false", 0)
                return self._test("equals", subject, word if is_text else Decimal(digit))
            case "one_of":
                return f"OR({','.join(self._test('equals', subject, each) for each in other)})"
            case "differs":
                return f"NOT({self._test('equals', subject, other)})"
            case "equals" | "equal" if is_text != self._is_text(other):
                return f"LEN({left})<0"
            case "equals" | "equal":
                return (
                    f"EXACT({left},{self.value(other)})"
                    if is_text
                    else f"{left}={self.value(other)}"
                )
            case "contains":
                return f'SUBSTITUTE({left},{text(other)},"")<>{left}'
            case "starts_with" | "ends_with":
                side = "LEFT" if op == "starts_with" else "RIGHT"
                return f"EXACT({side}({left},LEN({text(other)})),{text(other)})"
            case "has_word":
                return _has_word(left, text(other))
        return f"{left}{ORDERINGS[op]}{self.value(other)}"

    def value(self, node: Argument) -> str:
        if isinstance(node, Decimal):
            return _number(node)
        if isinstance(node, str):
            return text(node)
        if isinstance(node, date):
            if node < _FIRST_DAY:
                raise ProgramError(f"cannot export to Excel: it has no date as early as {node}")
            return f"DATE({node.year},{node.month},{node.day})"
        if (name := column_of(node)) is not None:
            return self._cell(self._schema.column(name))
        assert isinstance(node, Program)
        left, *others = map(self.value, node.args)
        match node.op:
            case "length":
                return f"LEN({left})"
            case "count":
                return f'((LEN({left})-LEN(SUBSTITUTE({left},{others[0]},"")))/LEN({others[0]}))'
            case "abs" | "mod":
                return f"{node.op.upper()}({','.join([left, *others])})"
        return f"({left}{ARITHMETIC[node.op]}{others[0]})"

    def _cell(self, column: Column) -> str:
        cell = self._cells[column.source]
        if column.origin:
            return f"IF(ISNUMBER({cell}),{self._feature(column, cell)})"
        if column.kind in ("number", "date"):
            return f"IF(ISNUMBER({cell}),{f'INT({cell})' if column.kind == 'date' else cell},NA())"
        word = f'({cell}&"")'
        if column.reading == "true-false":
            word = f'IF({word}="1","true",IF({word}="0","false",LOWER({word})))'
        return word if column.kind == "text" else f'IF({cell}="",NA(),{word})'

    def _feature(self, column: Column, cell: str) -> str:
        """What it is for a cell that holds a number, and after a comma what it is for a blank."""
        assert column.origin
        codes = self._schema.column(column.source).stand_ins
        is_code = f"OR({','.join(f'{cell}={_number(Decimal(code))}' for code in codes)})"
        match column.origin.part:
            case "hour":
                return f"HOUR({cell}),NA()"
            case "weekday":
                return f"CHOOSE(WEEKDAY({cell},2),{','.join(map(text, WEEKDAYS))}),NA()"
            case "month":
                return f"CHOOSE(MONTH({cell}),{','.join(map(text, MONTHS))}),NA()"
            case "quantity":
                return f"IF({is_code},NA(),{cell}),NA()"
        named = "".join(f"IF({cell}={_number(Decimal(c))},{text(code_text(c))}," for c in codes)
        return f"{named}{text(NO_CODE)}{')' * len(codes)},{text(NO_CODE)}"

    def _is_text(self, node: Argument) -> bool:
        if (name := column_of(node)) is None:
            return isinstance(node, str)
        return self._schema.column(name).kind in ("category", "text")

    def points(self, term: Term) -> str:
        points = _number(term.points)
        if term.op == "to_start":
            return points
        if term.op == "points_if":
            return f"IF({self.truth(term.args[0])},{points},0)"
        cell, step, *places = map(self.value, term.args)
        if term.op.startswith("per_doubling"):
            floor = f"{step}*{FLOOR_SHARE}" if term.op == "per_doubling_around" else step
            steps = f"LOG(MAX({cell},{places[0] if places else floor})/{step},2)"
        else:
            steps = _DISTANCES[term.op].format(cell, *places) + f"/{step}"
        return f"IFERROR({points}*INT({steps}+{_number(Decimal(repr(SLACK)))}),0)"


_DISTANCES = {
    "per": "{0}",
    "per_above": "MAX({0}-{1},0)",
    "per_up_to": "MIN({0},{1})",
    "per_below": "MAX({1}-{0},0)",
    "per_around": "({0}-{1})",
    "per_around_down_to": "(MAX({0},{2})-{1})",
    "per_around_up_to": "(MIN({0},{2})-{1})",
}


def _has_word(cell: str, word: str) -> str:
    """Tries every place in the text, since only the newest spreadsheets have patterns."""
    places = f"ROW(INDEX($A:$A,1):INDEX($A:$A,LEN({cell})+1))"
    padded = f'" "&{cell}&REPT(" ",LEN({word})+2)'

    def is_apart(offset: str) -> str:
        character = f"_xlfn.UNICODE(MID({padded},{places}+{offset},1))"
        return f"MOD(MATCH({character},{_CHARACTER_RANGES}),2)"

    found = f"EXACT(LOWER(MID({padded},{places}+1,LEN({word}))),LOWER({word}))"
    return f"SUMPRODUCT({found}*{is_apart('0')}*{is_apart(f'LEN({word})+1')})>0"
