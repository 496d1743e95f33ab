"""The conditions, values and branches of a program in SQL.

A condition's SQL is true exactly where the condition is, and false or NULL elsewhere. WHEN, AND
and OR keep that so; only NOT has to tell NULL from false.
"""

import math
import re
import sys
from collections.abc import Callable, Iterable, Sequence
from datetime import date
from decimal import Decimal
from enum import IntEnum
from typing import Any, NamedTuple

from mdl.data.limits import EXACT_WHOLE_LIMIT
from mdl.data.schema import Column, Schema
from mdl.errors import ProgramError
from mdl.export.dialects import Dialect
from mdl.export.sql_cells import cell_sql, item_name, may_be_typed
from mdl.export.translation import ARITHMETIC, ORDERINGS, as_quantifier, cascade
from mdl.language.chains import operands, voters_of
from mdl.language.program import QUANTIFIERS, Argument, Program, column_of
from mdl.language.words import word_pattern

_MOST_CHARACTERS = 2.0**32


class Binding(IntEnum):
    OR = 1
    AND = 2
    TEST = 3
    SUM = 4
    PRODUCT = 5
    ATOM = 6


class Sql(NamedTuple):
    text: str
    binding: Binding = Binding.ATOM
    reach: float = 0.0
    """A bound on a number's size. It is not finite if the number may be infinite or NaN."""
    is_double: bool = False

    def within(self, binding: int) -> str:
        return self.text if self.binding >= binding else f"({self.text})"


def _test(text: str) -> Sql:
    return Sql(text, Binding.TEST)


class Translator:
    def __init__(self, schema: Schema, dialect: Dialect) -> None:
        self._schema = schema
        self.dialect = dialect

    def cases(self, node: Argument, end: Callable[[Argument, str], str], indent: str = "") -> str:
        """A tree of `if`. `end` writes one of its branches, given the indent."""
        cases, last = cascade(node)
        if not cases:
            return end(last, indent)
        inner = indent + "  "
        lines = [f"WHEN {self.truth(c).text} THEN {self.cases(a, end, inner)}" for c, a in cases]
        return f"\n{inner}".join(["CASE", *lines, f"ELSE {end(last, inner)}"]) + f"\n{indent}END"

    def truth(self, node: Argument) -> Sql:
        assert isinstance(node, Program)
        args: Sequence[Any] = node.args
        match node.op:
            case "and_" | "or_":
                binding = Binding.AND if node.op == "and_" else Binding.OR
                parts = [self.truth(part).within(binding) for part in operands(node, node.op)]
                return Sql(f" {binding.name} ".join(parts), binding)
            case "not_":
                return _test(self.dialect.negated.format(self.truth(args[0]).text))
            case "xor":
                voters = operands(node, "xor")
                odd = [str(count) for count in range(1, len(voters) + 1, 2)]
                return _among(self._tally(voters), odd)
            case "at_least_of" | "exactly_of":
                sign = ">=" if node.op == "at_least_of" else "="
                return _test(f"{self._tally(voters_of(args[1]))} {sign} {self.value(args[0]).text}")
            case "has_item":
                return self.truth(as_quantifier(node, self._schema))
            case op if op in QUANTIFIERS:
                owner, item = self._name(args[-2]), item_name(args[-2].name)
                count = f"len([1 FOR {item} IN {owner} IF {self.truth(args[-1]).text}])"
                wanted = {"some_have": "> 0", "none_have": "= 0", "all_have": f"= len({owner})"}
                return _test(f"{count} {wanted.get(op) or '>= ' + self.value(args[0]).text}")
            case "missing":
                return self._missing(args[0])
            case "is_true" | "is_false":
                word, digit = ("true", 1) if node.op == "is_true" else ("false", 0)
                return self._one_of(args[0], [word if self._words(args[0]) else Decimal(digit)])
            case "equals" | "differs" if isinstance(args[1], str) != bool(self._words(args[0])):
                # A grammar may set text against a number, and the two are never equal.
                if node.op == "equals":
                    return Sql(self.dialect.false)
                if self._words(args[0]):
                    return _test(f"NOT ({self._missing(args[0]).text})")
                return self._compare(args[0], "=", args[0])
            case "equals" | "one_of":
                return self._one_of(args[0], args[1] if node.op == "one_of" else [args[1]])
            case "differs" if (column := self._words(args[0])) and _is_typed_category(column):
                equal, missing = self._one_of(args[0], [args[1]]), self._missing(args[0])
                return Sql(f"NOT ({missing.text}) AND NOT ({equal.text})", Binding.AND)
            case "differs" if column := self._words(args[0]):
                unlike = {args[1], ""} if column.kind == "category" else {args[1]}
                listed = [self.dialect.text(text) for text in sorted(unlike, reverse=True)]
                return _among(self._word(column), listed, negated=True)
            case "differs":
                return self._compare(args[0], "<>", args[1])
            case "equal" if (left := self._words(args[0])) and (right := self._words(args[1])):
                one, other = (
                    self._as_text(c) if _is_typed_category(c) else self._word(c)
                    for c in (left, right)
                )
                is_text = left.kind == right.kind == "text"
                return _test(f"{one} = {other}" if is_text else f"NULLIF({one}, '') = {other}")
            case "equal":
                return self._compare(args[0], "=", args[1])
            case "has_word":
                return self._has_word(f"' ' || {self._name(args[0])} || ' '", args[1])
            case "contains" | "starts_with" | "ends_with":
                return self._match(node.op, self._name(args[0]), args[1])
        return self._compare(args[0], ORDERINGS[node.op], args[1])

    def _tally(self, voters: Iterable[Argument]) -> str:
        return " + ".join(f"CASE WHEN {self.truth(v).text} THEN 1 ELSE 0 END" for v in voters)

    def _missing(self, node: Argument) -> Sql:
        name, column = self._name(node), self._words(node)
        if column is None:
            return _test(f"{name} IS NULL")
        if column.kind == "text":
            return Sql(self.dialect.false)
        word = self._as_text(column) if _is_typed_category(column) else self._word(column)
        return Sql(f"{name} IS NULL OR {word} = ''", Binding.OR)

    def _one_of(self, node: Argument, members: Sequence[Any]) -> Sql:
        column = self._words(node)
        if column is None:
            listed = [self.value(member).text for member in members]
            return _among(self._comparand(node, members).text, listed)
        texts = [text for text in members if text or column.kind == "text"]
        if not texts:
            return Sql(self.dialect.false)
        word = self._name(node) if column.kind == "text" and all(texts) else self._word(column)
        listed = [self.dialect.text(text) for text in texts]
        if _is_typed_category(column) and self.dialect.name == "sqlite":
            # SQLite converts a literal only for a column of a declared type.
            listed += [
                text for text in texts if re.fullmatch(r"-?(0|[1-9]\d{0,14})(\.\d*[1-9])?", text)
            ]
        return _among(word, listed)

    def _has_word(self, padded: str, word: str) -> Sql:
        if matches := self.dialect.matches:
            return _test(matches.format(padded, self.dialect.text(word_pattern(word))))
        wildcard = self.dialect.wildcard
        special = "*?[" if wildcard == "*" else "%_["
        pattern = word_pattern(word, lambda each: f"[{each}]" if each in special else each)
        literal = self.dialect.text(wildcard + pattern + wildcard)
        return _test(self.dialect.pattern_match.format(padded, literal))

    def _match(self, op: str, name: str, piece: str) -> Sql:
        literal = self.dialect.text(piece)
        if op == "contains":
            return _test(f"{self.dialect.find.format(name, literal)} > 0")
        end = "substr({}, 1, {})" if op == "starts_with" else self.dialect.suffix
        # SQL Server counts a character beyond U+FFFF as two.
        size = len(piece.encode("utf-16-le")) // 2 if self.dialect.name == "tsql" else len(piece)
        dot = " || '.'" * (self.dialect.ignores_trailing_spaces and piece.endswith(" "))
        return _test(f"{end.format(name, size)}{dot} = {literal}{dot}")

    def _compare(self, left: Argument, sign: str, right: Argument) -> Sql:
        if self._is_date(left) != self._is_date(right):
            raise ProgramError("cannot export to SQL: the program compares a date with a number")
        sides = [self._comparand(left, [right]), self.value(right)]
        tests = [f"{sides[0].text} {sign} {sides[1].text}"]
        if is_finite := self.dialect.is_finite:
            tests += [is_finite.format(s.text) for s in sides if not math.isfinite(s.reach)]
        return Sql(" AND ".join(tests), Binding.AND)

    def _comparand(self, node: Argument, others: Iterable[Argument]) -> Sql:
        # An integer column would be compared in full, where the evaluator has rounded it.
        is_huge = any(isinstance(n, Decimal) and abs(n) >= EXACT_WHOLE_LIMIT for n in others)
        return self.double(self.value(node)) if is_huge else self.value(node)

    def value(self, node: Argument) -> Sql:
        """A number or a day."""
        if isinstance(node, Decimal):
            return Sql(self.dialect.number(node), reach=abs(float(node)))
        if isinstance(node, date):
            return Sql(self.dialect.date.format(node.isoformat()))
        if self._is_date(node):
            return Sql(self.dialect.day.format(self._name(node)))
        if column_of(node) is not None:
            template = self.dialect.float32 if self._column(node).float32 else "{}"
            if template is None:
                raise ProgramError(
                    f"cannot export to {self.dialect.name}: {column_of(node)!r} held 32-bit "
                    "floats, which it cannot read as the model does; learn from 64-bit ones"
                )
            return Sql(template.format(self._name(node)), reach=sys.float_info.max)
        assert isinstance(node, Program)
        args: Sequence[Any] = node.args
        match node.op:
            case "length" | "count":
                return self._occurrences(*args)
            case "subtract" if self._is_date(args[0]):
                days = [self.dialect.day_number.format(self.value(arg).text) for arg in args]
                return Sql(" - ".join(days), Binding.SUM, date.max.toordinal())
            case "abs":
                value = self.double(self.value(args[0]))
                return value._replace(text=f"abs({value.text})", binding=Binding.ATOM)
            case "mod":
                return self._mod(self.double(self.value(args[0])), args[1])
        return self._arithmetic(self.value(args[0]), ARITHMETIC[node.op], self.value(args[1]))

    def _occurrences(self, node: Argument, piece: str | None = None) -> Sql:
        """Of a piece of text, or of any character."""
        word, length = self._word(self._column(node)), self.dialect.length.format
        if piece is None:
            return Sql(length(word), reach=_MOST_CHARACTERS)
        rest = f"replace({word}, {self.dialect.text(piece)}, '')"
        removed = f"{length(word)} - {length(rest)}"
        if len(piece) == 1:
            return Sql(removed, Binding.SUM, _MOST_CHARACTERS)
        return Sql(f"({removed}) / {len(piece)}", Binding.PRODUCT, _MOST_CHARACTERS)

    def _mod(self, value: Sql, modulus: Decimal) -> Sql:
        # A remainder plus the modulus has to be exact.
        if not 0 < modulus <= EXACT_WHOLE_LIMIT // 2 or modulus % 1:
            raise ProgramError(
                f"cannot export to SQL: the modulus {modulus} is no whole number from 1 to 2^52"
            )
        text = self.dialect.floor_mod.format(value.text, int(modulus))
        reach = float(modulus) if math.isfinite(value.reach) else math.inf
        return Sql(text, reach=reach, is_double=True)

    def _arithmetic(self, left: Sql, sign: str, right: Sql) -> Sql:
        """An overflow spreads through all but a divisor, so one test at the top catches it."""
        if not right.is_double:
            left = self.double(left)
        if sign == "/":
            guard = "NULLIF({}, 0)" if math.isfinite(right.reach) else self.dialect.divisor
            right, reach = Sql(guard.format(right.text)), math.inf
        else:
            reach = left.reach * right.reach if sign == "*" else left.reach + right.reach
        binding = Binding.PRODUCT if sign in "*/" else Binding.SUM
        text = f"{left.within(binding)} {sign} {right.within(binding + 1)}"
        return Sql(text, binding, reach, is_double=True)

    def double(self, value: Sql) -> Sql:
        if value.is_double:
            return value
        return Sql(self.dialect.double.format(value.text), reach=value.reach, is_double=True)

    def _word(self, column: Column) -> str:
        """As in a file, absent text is empty, and an empty category is missing."""
        name = cell_sql(column, self.dialect, self._schema)
        if column.reading == "true-false":
            return self.dialect.truth_word.format(name)
        return f"COALESCE({name}, '')" if column.kind == "text" else name

    def _as_text(self, column: Column) -> str:
        word = self._word(column)
        return f"CAST({word} AS TEXT)" if self.dialect.exact == "{}" else word

    def _column(self, node: Argument) -> Column:
        return self._schema.column(str(column_of(node)))

    def _name(self, node: Argument) -> str:
        return cell_sql(self._column(node), self.dialect, self._schema)

    def _words(self, node: Argument) -> Column | None:
        """The column, if the node is one of categories or of text."""
        if column_of(node) is None or self._column(node).kind not in ("category", "text"):
            return None
        return self._column(node)

    def _is_date(self, node: Argument) -> bool:
        if column_of(node) is None:
            return isinstance(node, date)
        return self._column(node).kind == "date"


def _is_typed_category(column: Column) -> bool:
    """Such a column cannot be compared with the empty text."""
    return column.kind == "category" and column.reading == "plain" and may_be_typed(column)


def _among(value: str, members: Sequence[str], negated: bool = False) -> Sql:
    if len(members) == 1:
        return _test(f"{value} {'<>' if negated else '='} {members[0]}")
    return _test(f"{value} {'NOT IN' if negated else 'IN'} ({', '.join(members)})")
