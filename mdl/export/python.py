"""A program as one Python function. NaN stands for missing, since no comparison with it holds."""

import textwrap
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import replace
from datetime import date
from decimal import Decimal
from functools import partial
from typing import Any

from mdl.data.features import NO_CODE, code_text
from mdl.data.schema import FIELD, PLAIN_FIELD, Column, Origin, Schema, short_name
from mdl.export.python_helpers import definitions
from mdl.export.translation import (
    ARITHMETIC,
    ORDERINGS,
    PREDICTION,
    Wanted,
    as_quantifier,
    cascade,
    end_of,
    named_labels,
    number_literal,
    require_built_in,
)
from mdl.families import RULES, SCORECARDS, Family, family_of
from mdl.language.cards import Term, terms_of
from mdl.language.chains import operands, voters_of
from mdl.language.grammar import Grammar
from mdl.language.program import QUANTIFIERS, Argument, Program, column_of
from mdl.language.words import word_pattern

_DOCSTRING = '"""The {} for one row, given as a mapping from column names to cells."""'
_INDENT = "    "
_READERS = {"number": "number", "date": "day", "category": "category", "text": "text"}
_SPECIAL_READERS = {"decimal-comma": "comma_number", "true-false": "truth"}
_SIGNS = {**ORDERINGS, "equals": "==", "equal": "==", "one_of": "in"}
_METHODS = {"starts_with": "startswith", "ends_with": "endswith", "count": "count"}


def to_python(
    program: Program, schema: Schema, grammar: Grammar, wanted: Wanted = PREDICTION
) -> str:
    require_built_in(program, grammar, "Python")
    translator = _Translator(schema)
    write: dict[Family, Callable[[Program], Iterator[str]]] = {
        RULES: translator.rule,
        SCORECARDS: partial(translator.scorecard, wanted=wanted),
    }
    body = "\n".join(write[family_of(program)](program))
    chance = "weighted chance" if wanted.is_shifted else "chance"
    docstring = _DOCSTRING.format("label" if wanted.probability is None else chance)
    docstring = _DOCSTRING.format("total of points") if wanted.points else docstring
    source = docstring + "\n" + "\n\n".join([*definitions(translator.helpers), body])
    return "def predict(row):\n" + textwrap.indent(source, _INDENT)


class _Translator:
    def __init__(self, schema: Schema) -> None:
        self._schema = schema
        self.helpers: set[str] = set()

    def rule(self, node: Argument) -> Iterator[str]:
        cases, last = cascade(node)
        for condition, answer in cases:
            yield f"if {self._expression(condition)}:"
            yield from (_INDENT + line for line in self.rule(answer))
        yield f"return {self._expression(end_of(last))}"

    def scorecard(self, scorecard: Program, wanted: Wanted) -> Iterator[str]:
        heading = scorecard.heading
        # Of labels with equal points, `max` takes the first.
        labels = named_labels(scorecard) if wanted == PREDICTION else self._schema.labels
        yield f"points = {dict.fromkeys(labels, 0.0)!r}"
        yield from self._cards(scorecard.body, heading.label)
        if wanted.points:
            yield f"return int(points[{heading.label!r}] - points[{heading.against!r}])"
            return
        if heading.even_points and not wanted.cutoff:
            yield f"points[{heading.label!r}] -= {heading.even_points!r}"
        if wanted.probability is not None:
            yield "most = max(points.values())"
            yield f"odds = {{k: 2 ** ((n - most) / {heading.doubling}) for k, n in points.items()}}"
            if wanted.undone:
                yield f"weights = {dict(wanted.undone)!r}"
                yield "odds = {k: n / weights[k] for k, n in odds.items()}"
            yield f"return odds[{wanted.probability!r}] / sum(odds.values())"
        elif cutoff := wanted.cutoff:
            yield f"lead = points[{cutoff.label!r}] - points[{cutoff.other!r}]"
            least = cutoff.least_lead(heading)
            yield f"return {cutoff.label!r} if lead >= {least} else {cutoff.other!r}"
        else:
            yield "return max(points, key=points.get)"

    def _cards(self, node: Argument, label: str) -> Iterator[str]:
        cases, last = cascade(node)
        for at, (condition, then) in enumerate(cases):
            yield f"{'elif' if at else 'if'} {self._expression(condition)}:"
            yield from (_INDENT + line for line in self._cards(then, label))
        assert isinstance(last, Program)
        yield from ["else:"] * bool(cases)
        for term in terms_of(last, label):
            yield _INDENT * bool(cases) + f"points[{term.label!r}] += {self._term(term)}"

    def _term(self, term: Term) -> str:
        if term.op == "to_start":
            return self._expression(term.points)
        if term.op == "points_if":
            return f"{self._expression(term.points)} if {self._expression(term.args[0])} else 0"
        return self._call(term.op, term.points, *term.args)

    def _expression(self, node: Argument) -> str:
        match node:
            case Program() if node.op != "column":
                return self._operation(node)
            case Decimal():
                return number_literal(node)
            case date():
                return self._call("ordinal", node.isoformat())
            case str():
                return repr(node)
            case tuple():
                return "{" + ", ".join(map(self._expression, node)) + "}"
        return self._cell(self._column(node))

    def _cell(self, column: Column, reader: str = "") -> str:
        if column.origin:
            return self._feature(column.origin)
        name, record = short_name(column.name), "row"
        keys = column.keys or (name,)
        if FIELD in column.name:
            record, keys = "item", column.keys or (name,) * (name != PLAIN_FIELD)
        own = f"row[{name!r}]"
        if record == "item" or len(keys) > 1:
            own = self._apply("inside", record, *map(repr, keys)) if keys else record
        if column.kind == "list":
            return self._apply("items", own)
        reader = reader or _SPECIAL_READERS.get(column.reading, _READERS[column.kind])
        within = [] if own.startswith("row[") else [f"{{{name!r}: {own}}}"]
        cell = self._apply(reader, repr(name), *within)
        return self._apply("float32", cell) if column.float32 else cell

    def _feature(self, origin: Origin) -> str:
        part, source = origin.part, replace(self._schema.column(origin.source), origin=None)
        cell = self._cell(source, "hour" * (part == "hour"))
        codes = {code: code_text(code) for code in source.stand_ins}
        match part:
            case "hour":
                return cell
            case "weekday" | "month":
                return self._apply(part, cell)
            case "quantity":
                return self._apply(part, cell, repr(source.stand_ins))
            case "code":
                return f"{codes!r}.get({cell}, {NO_CODE!r})"
            case "number":
                return self._apply("over", cell, "len")
        field = self._cell(self._schema.column(origin.field))
        numbers = self._apply("each", cell, f"lambda item: {field}")
        if part == "sum":
            return self._apply("total", numbers)
        return self._apply("aggregate", numbers, "min" if part == "least" else "max")

    def _quantifier(self, op: str, args: Sequence[Argument]) -> str:
        """Each test is of a number that is NaN for a missing list."""
        *least, owner, condition = map(self._expression, args)
        condition = f"not ({condition})" if op == "all_have" else condition
        count = self._apply("over", self._apply("each", owner, f"lambda item: {condition}"), "sum")
        return f"{count} {f'>= {least[0]}' if least else '> 0' if op == 'some_have' else '== 0'}"

    def _operation(self, node: Program) -> str:
        args: Sequence[Any] = node.args
        match node.op:
            case "and_":
                return " and ".join(self._bracketed(part, "or_") for part in operands(node, "and_"))
            case "or_":
                return " or ".join(map(self._expression, operands(node, "or_")))
            case "not_":
                return f"not {self._bracketed(args[0], 'and_', 'or_')}"
            case "xor":
                return f"{self._tally(operands(node, 'xor'))} % 2 == 1"
            case "at_least_of" | "exactly_of":
                sign = ">=" if node.op == "at_least_of" else "=="
                return f"{self._tally(voters_of(args[1]))} {sign} {self._expression(args[0])}"
            case "missing" | "differs" | "divide" | "mod":
                return self._call(node.op, *args)
            case "has_item":
                return self._operation(as_quantifier(node, self._schema))
            case op if op in QUANTIFIERS:
                return self._quantifier(op, args)
            case "has_word":
                return self._call("matches", args[0], word_pattern(args[1]))
        left, *others = map(self._expression, args)
        match node.op:
            case "is_true" | "is_false":
                word, digit = ("true", 1) if node.op == "is_true" else ("false", 0)
                return f"{left} == {digit if self._column(args[0]).whole else repr(word)}"
            case "abs":
                return f"abs({left})"
            case "length":
                return f"len({left})"
            case "contains":
                return f"{others[0]} in {left}"
            case op if op in _METHODS:
                return f"{left}.{_METHODS[op]}({others[0]})"
            case op if op in ARITHMETIC:
                self.helpers.add("finite")
                return f"finite({left} {ARITHMETIC[op]} {others[0]})"
        return f"{left} {_SIGNS[node.op]} {others[0]}"

    def _bracketed(self, node: Argument, *looser: str) -> str:
        text = self._expression(node)
        return f"({text})" if isinstance(node, Program) and node.op in looser else text

    def _tally(self, voters: Iterable[Argument]) -> str:
        return f"sum([{', '.join(map(self._expression, voters))}])"

    def _call(self, helper: str, *args: Argument) -> str:
        return self._apply(helper, *map(self._expression, args))

    def _apply(self, helper: str, *args: str) -> str:
        self.helpers.add(helper)
        return f"{helper}({', '.join(args)})"

    def _column(self, node: Argument) -> Column:
        return self._schema.column(str(column_of(node)))
