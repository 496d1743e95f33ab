"""Hypothesis strategies for tables, grammars, codes and programs."""

from contextlib import suppress
from dataclasses import replace
from datetime import date
from functools import cache
from random import Random

import numpy as np
from bitarray import bitarray
from hypothesis import strategies as st

from mdl.coding.code import Code
from mdl.coding.prefix import Reader, ValueCode
from mdl.coding.sorts import Option, Sort
from mdl.data.describe import describe
from mdl.data.schema import Column, Schema
from mdl.data.table import Rows, Table, Words
from mdl.errors import InvalidCodeword
from mdl.language.grammar import Grammar
from mdl.language.program import Argument, Program

SHIPPED = {name: Grammar.load(name) for name in ("trees", "lists", "boolean", "classifier")}

POINTS, SCORECARD = map(Grammar.load, ("points", "scorecard"))

_TESTS = """COLUMN ">" THRESHOLD -> above
    | COLUMN "==" CATEGORY -> equals
    | COLUMN "is" "missing" -> missing
"""

WITHOUT_IF = Grammar(
    f"""
    ?start: leaf | "pick" "(" formula "," leaf "," leaf ")" -> pick
    leaf: LABEL -> label
    ?formula: test | formula "and" test -> and_
    test: {_TESTS}""",
    {"pick": np.where},
    "without-if",
)

UNEVEN_BRANCHES = Grammar(
    f"""
    ?start: outer
    outer: LABEL -> label
        | "if" formula "then" stump "else" outer -> if_  // weight 3
    stump: LABEL -> label  // weight 3
        | "when" test "then" leaf "else" leaf -> if_
    leaf: LABEL -> label
    ?formula: test | formula "or" test -> or_
    test: {_TESTS}""",
    name="uneven-branches",
)

USER_CONNECTIVE = Grammar(
    f"""
    ?start: tree
    tree: LABEL -> label | "if" formula "then" tree "else" tree -> if_
    ?formula: test | test "implies" formula -> implies
    ?test: "(" formula ")" | {_TESTS}""",
    {"implies": np.less_equal},
    "user-connective",
)

COMPUTED_LEAVES = Grammar(
    f"""
    ?start: tree
    tree: LABEL -> label
        | "if" test "then" tree "else" tree -> if_
        | "pick" "(" test "," leaf "," leaf ")" -> pick  // weight 0.3
    leaf: LABEL -> label
    test: {_TESTS}""",
    {"pick": np.where},
    "computed-leaves",
)

FIXED_GRAMMARS = [*SHIPPED.values(), WITHOUT_IF, UNEVEN_BRANCHES, USER_CONNECTIVE, COMPUTED_LEAVES]

_DAYS = [date(2019, 12, 31), date(2020, 1, 1), date(2020, 2, 29), date(2020, 4, 2)]
_CELLS = {
    "number": [-1.5, 0, 0.25, 1, 2.5, 3, 12.5],
    "whole": [-2, 0, 1, 2, 3, 5, 10],
    "flag": [0, 1],
    "date": [day.toordinal() for day in _DAYS],
    "category": ["a", "b", "c", "d"],
    "truth": ["false", "true"],
    "text": ["", "a", "b", "ab", "ba", "aab"],
}


@st.composite
def tables(draw: st.DrawFn, max_rows: int = 12, max_columns: int = 3) -> Table:
    """Small tables with missing cells and repeated rows, whose labels may disagree."""
    # A seed fills the cells, as drawing each one would favour constant columns and labels.
    random = Random(draw(st.integers(0, 2**32)))
    count = random.randint(1, max_rows)
    picks = [row if random.random() < 0.8 else random.randint(0, row) for row in range(count)]
    kinds = draw(st.lists(st.sampled_from([*_CELLS]), min_size=1, max_size=max_columns))
    columns, cells = [], {}
    for name, kind in zip("xyzuvw", kinds, strict=False):
        pool = [*_CELLS[kind], *[None] * (kind != "text" and draw(st.booleans()))]
        drawn = random.choices(pool, k=count)
        values = [drawn[row] for row in picks]
        is_words = kind in ("category", "truth", "text")
        cells[name] = Words.of(values) if is_words else np.array(values, dtype=float)
        column_kind = {"whole": "number", "flag": "number", "truth": "category"}.get(kind, kind)
        columns.append(describe(name, column_kind, "plain", cells[name]))
    labels = Words.of(random.choices("pqr"[: draw(st.sampled_from([2, 3, 2, 1]))], k=count))
    schema = Schema(tuple(columns), "target", labels.values)
    return Table(schema, Rows(cells, count), labels, np.arange(1, count + 1))


@st.composite
def ordered_columns(draw: st.DrawFn, name: str = "x") -> Column:
    """Number and date columns of any range and scale."""
    if draw(st.integers(0, 3)) == 3:
        low = draw(st.dates()).toordinal()
        high = min(low + draw(st.integers(0, 5000)), date.max.toordinal())
        return Column(name, "date", low=float(low), high=float(high))
    exponent = draw(st.sampled_from([0, -1, -2, -4, 3, -20, 20]))
    start = draw(st.integers(0, 20) | st.integers(-(10**5), 10**5))
    stop = start + draw(st.integers(0, 120) | st.integers(0, 10**8))
    low, high = (float(f"{end}e{exponent}") for end in (start, stop))
    scale = draw(st.sampled_from(["linear", "log"])) if start >= 0 else "linear"
    return Column(name, "number", low=low, high=high, decimals=max(0, -exponent), scale=scale)


@st.composite
def schemas(draw: st.DrawFn) -> Schema:
    """The schemas of `tables`, some with a further column of any range."""
    schema = draw(tables()).schema
    further = draw(st.lists(ordered_columns("wide range"), max_size=1))
    return replace(schema, columns=(*schema.columns, *further))


_REQUIRED = {
    "program": ["LABEL -> label", '"if" formula "then" program "else" program -> if_'],
    "formula": ["conjunction"],
    "conjunction": ["test"],
    "test": ['"(" formula ")"'],
    "value": ["atom"],
    "atom": ["COLUMN -> column"],
}
_PLAIN_TESTS = [
    'value ">" THRESHOLD -> above',
    'value "<=" THRESHOLD -> at_most',
    'value "==" CATEGORY -> equals',
]
_OPTIONAL = {
    "formula": ['formula "or" conjunction -> or_', 'formula "xor" conjunction -> xor'],
    "conjunction": ['conjunction "and" test -> and_'],
    "test": [
        *_PLAIN_TESTS,
        '"not" test -> not_',
        '"on" COLUMN -> is_true',
        'value "<" THRESHOLD -> below',
        'value "!=" CATEGORY -> differs',
        'value "in" CATEGORIES -> one_of',
        'value "is" "missing" -> missing',
        'value ">" value -> greater',
        'value "==" value -> equal',
        'value "contains" TEXT -> contains',
    ],
    "value": [
        'value "+" atom -> add',
        'value "-" atom -> subtract',
        'value "/" atom -> divide',
        'value "mod" INTEGER -> mod',
    ],
    "atom": ['"abs" "(" value ")" -> abs', '"length" "(" value ")" -> length'],
}


@cache
def random_grammar(seed: int) -> Grammar:
    """Some of the built-in operators, under random weights."""
    random = Random(seed)
    source = "?start: program\n"
    for rule, required in _REQUIRED.items():
        chosen = [found for found in _OPTIONAL.get(rule, []) if random.random() < 0.5]
        chosen += [random.choice(_PLAIN_TESTS)] * (rule == "test")
        lines = [
            f"{line}  // weight {random.choice([0.3, 1, 1, 2, 5, 12])}" if "->" in line else line
            for line in dict.fromkeys([*required, *chosen])
        ]
        source += f"?{rule}: " + "\n    | ".join(lines) + "\n"
    return Grammar(source, name=f"random-{seed}")


def grammars() -> st.SearchStrategy[Grammar]:
    return st.sampled_from(FIXED_GRAMMARS) | st.integers(0, 39).map(random_grammar)


def codes() -> st.SearchStrategy[Code]:
    return st.builds(Code, grammars(), schemas())


def programs(code: Code) -> st.SearchStrategy[Program]:
    """Programs in which rare operators turn up as often as common ones."""
    return st.integers(0, 2**32).map(lambda seed: random_expression(code, code.start, Random(seed)))


def random_expression(code: Code, sort: Sort, random: Random, depth: int = 5) -> Program:
    while True:
        options = code.options[sort]
        if depth <= 0:
            # Few children lead to the leaves; a slip now and then gets round an empty slot.
            sizes = [_children(option, sort) for option in options]
            options = [options[sizes.index(min(sizes))]] if random.random() < 0.9 else options
        elif sort == code.start and depth == 5 and random.random() < 0.9:
            options = [option for option in options if option.op != "label"] or options
        option = random.choice(options)
        args: list[Argument] = []
        with suppress(InvalidCodeword):
            for slot in option.slots:
                if isinstance(slot, Sort):
                    args.append(random_expression(code, slot, random, depth - random.randint(1, 2)))
                else:
                    args.append(_random_value(code.slot_code(slot, args), random))
            return Program(option.op, tuple(args))


def _children(option: Option, sort: Sort) -> tuple[bool, int]:
    return sort in option.slots, sum(isinstance(slot, Sort) for slot in option.slots)


def _random_value(values: ValueCode, random: Random) -> Argument:
    for _ in range(20):
        with suppress(InvalidCodeword):
            return values.read(Reader(bitarray(f"{random.getrandbits(200):0200b}")))
    raise InvalidCodeword("the slot seems to have no value")
