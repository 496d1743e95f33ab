"""What users' functions receive and may return."""

import math
import re
import runpy
from collections.abc import Callable
from pathlib import Path
from typing import Any

import numpy as np
import pytest

from mdl.coding.code import Code
from mdl.errors import GrammarError
from mdl.language.evaluate import evaluate, mistakes
from mdl.language.grammar import Grammar
from mdl.reading.sources import read_table

Function = Callable[..., Any]

ROOT = Path(__file__).parents[2]
TABLE = read_table(
    {"n": [7, 8, None], "x": [0.25, -1, 4], "word": ["007", "ab", "abba"], "hue": ["r", None, "g"]},
    ["0", "1", "1"],
)


def grammar_with(rules: str, function: Function) -> Grammar:
    source = f"""
?start: tree
tree: LABEL -> label | "if" check "then" tree "else" tree -> if_
value: COLUMN -> column
check: {rules}"""
    return Grammar(source, {"f": function})


def holds(grammar: Grammar, condition: str) -> str:
    program = grammar.parse(f'if {condition} then "1" else "0"')
    assert Code(grammar, TABLE.schema).bits(program)
    return "".join(evaluate(program, TABLE.rows, grammar).tolist())


UNARY = '"f" "(" value ")" -> f'
MEASURED = f'amount ">" THRESHOLD -> above\namount: {UNARY}'
COUNTED = f'amount "==" CATEGORY -> equals\namount: {UNARY}'
RELATION = 'value "f" value -> f'


@pytest.mark.parametrize(
    ("rules", "function", "condition", "rows"),
    [
        (UNARY, lambda x: ~(x > 7), "f(n)", "100"),
        (UNARY, lambda n: n & 1 == 0, "f(n)", "010"),
        (UNARY, lambda x: [math.floor(cell) % 2 == 1 for cell in x], "f(n)", "100"),
        (UNARY, np.frompyfunc(lambda text: text == text[::-1], 1, 1), "f(word)", "001"),
        (UNARY, np.vectorize(str.isalpha), "f(hue)", "101"),
        (RELATION, np.not_equal, "n f x", "110"),
        (RELATION, np.strings.startswith, "word f word", "111"),
        (MEASURED, np.log, "f(x) > -9", "101"),
        (COUNTED, np.bitwise_count, "f(n) == 3", "100"),
        (COUNTED, lambda texts: [len(set(text)) for text in texts], "f(word) == 2", "111"),
        ('COLUMN "bit" INTEGER -> f', lambda n, k: n >> k & 1 == 1, "n bit 3", "010"),
        ('COLUMN "to" INTEGER -> f', lambda x, k: x.round(k) == x, "x to 1", "011"),
        ('COLUMN "~" TEXT -> f', lambda s, t: np.strings.count(s, t) > 1, 'word ~ "b"', "001"),
        (
            'COLUMN "outside" CATEGORIES -> f',
            lambda s, of: ~np.isin(s, of),
            'hue outside {"g", "r"}',
            "000",
        ),
        (
            'COLUMN "between" THRESHOLD "and" THRESHOLD -> f',
            lambda x, low, high: (low <= x) & (x <= high),
            "x between 0 and 1",
            "100",
        ),
        (
            f'text "ends" TEXT -> ends_with\ntext: {UNARY}',
            np.vectorize(lambda text: text[::-1]),
            'f(word) ends "a"',
            "011",
        ),
        ('"f" name -> f\nname: TEXT_COLUMN -> column', lambda s: s == "r", "f hue", "100"),
    ],
)
def test_functions_as_researchers_write_them(
    rules: str, function: Function, condition: str, rows: str
) -> None:
    assert holds(grammar_with(rules, function), condition) == rows


@pytest.mark.parametrize(
    ("function", "message"),
    [
        (lambda a, b: a > b, "wrong arity"),
        (np.add, "wrong arity"),
        (3, "not a function"),
        (lambda x: x > 0 and x < 1, "fails on whole columns.*needs annotations"),
        (lambda x: bool(len(x)), "not whole-column"),
        (lambda x: [None] * len(x), "must give truths, numbers or text"),
        (lambda x: x > x.mean(), "beyond its own row"),
        (lambda x: x > np.roll(x, 1), "beyond its own row"),
        (lambda x: np.arange(len(x)) % 2 == 0, "beyond its own row"),
    ],
)
def test_a_faulty_function_is_reported_with_its_rule(function: Function, message: str) -> None:
    with pytest.raises(GrammarError, match=f"primitive 'f' of rule 'check' .*{message}"):
        grammar_with(UNARY, function)


def test_a_function_needs_a_column() -> None:
    with pytest.raises(GrammarError, match="'check' takes no column"):
        grammar_with('"always" NUMBER -> f', lambda number: True)


def test_reserved_aliases_keep_their_meaning() -> None:
    with pytest.raises(GrammarError, match="'label' of rule 'start' is reserved"):
        Grammar("start: LABEL -> label", {"label": np.copy})


def test_a_function_cannot_change_the_table() -> None:
    grammar = grammar_with(UNARY, lambda x: np.negative(x, out=x) > 0)
    assert holds(grammar, "f(x)") == holds(grammar, "f(x)") == "010"


def test_a_function_that_picks_a_label_answers_every_row() -> None:
    source = 'start: "sign" "(" COLUMN "," LABEL "," LABEL ")" -> f'
    grammar = Grammar(source, {"f": lambda x, a, b: np.where(x > 7, a, b)})
    assert not mistakes(grammar.parse('sign(n, "1", "0")'), TABLE, grammar)[:2].any()
    assert evaluate(grammar.parse('sign(n, "1", "0")'), TABLE.rows, grammar).tolist()[2] == "0"
    with pytest.raises(GrammarError, match="one of the labels"):
        Grammar(source, {"f": lambda x, a, b: np.where(x > 7, a, "other")})


def test_the_worked_example(capsys: pytest.CaptureFixture[str]) -> None:
    folder = ROOT / "examples" / "dna"
    grammar = Grammar.from_file(folder / "dna.lark", runpy.run_path(str(folder / "primitives.py")))
    table = read_table(folder / "enhancers.csv")
    law = 'if sequence binds "GATA" and gc(sequence) > 0.5 then "active" else "silent"'
    assert Code(grammar, table.schema).bits(grammar.parse(law))
    assert not mistakes(grammar.parse(law), table, grammar).any()
    runpy.run_path(str(folder / "generate.py"))
    assert capsys.readouterr().out == (folder / "enhancers.csv").read_text()
    (shown,) = re.findall(
        r"```lark\n(// Rules.*?)```", (ROOT / "docs/grammars.md").read_text(), re.S
    )
    assert shown == grammar.source
