"""Printing, parsing and their limits."""

import copy
import pickle
from decimal import Decimal

import pytest
from hypothesis import example, given, strategies as st
from strategies import SHIPPED

from mdl.coding.certificate import charge
from mdl.coding.code import Code
from mdl.data.schema import Column, Schema
from mdl.errors import InvalidCodeword, ProgramError
from mdl.language.evaluate import mistakes, route
from mdl.language.grammar import Grammar
from mdl.language.program import MAX_NESTING, ColumnRef, Label, Program
from mdl.reading.sources import read_table

GRAMMAR = SHIPPED["classifier"]
TABLE = read_table({"x": [1, 2, 3]}, ["p", "q", "q"])
CODE = Code(GRAMMAR, TABLE.schema)


def stump(condition: str) -> str:
    return f'if {condition} then "p" else "q"'


@pytest.mark.parametrize(
    ("written", "printed"),
    [
        ("((a>1) and (b>2)) or (c>3)", "a > 1 and b > 2 or c > 3"),
        ("a>1 and (b>2 and c>3)", "a > 1 and (b > 2 and c > 3)"),
        ("not(a>1 or b>2)", "not (a > 1 or b > 2)"),
        ("a-(b-c)>(abs (a)*b)", "a - (b - c) > abs(a) * b"),
        ("`a` > 1.50", "a > 1.5"),
        ("a > -0.0", "a > 0"),
        ("a > 1E3 and\n a > .00000001", "a > 1000 and a > 1e-8"),
        ('a in {"b","a" ,"b"} or a in {10,9}', 'a in {"a", "b"} or a in {9, 10}'),
        ("at  least 1 of(a>1,b>2)", "at least 1 of (a > 1, b > 2)"),
        ("iffy > android", "iffy > android"),
    ],
)
def test_printing_is_canonical(written: str, printed: str) -> None:
    assert GRAMMAR.format(GRAMMAR.parse(stump(written))) == stump(printed)


hostile = st.text(st.characters(exclude_categories=()) | st.sampled_from('"`\\\n\x1b{},u0 '))


@given(hostile | st.sampled_from(["if", "then", "not", "in", "mod", "at", "length"]), hostile)
@example("", "")
@example("2020-01-01", '", "')
@example("\ud83d\ude00", "\\u0041")
@example("\x1b[2J\u202e", "\U000e0001\x00")
def test_any_name_is_printed_safely_and_read_back(name: str, text: str) -> None:
    members = tuple(sorted([text, text + "'"]))
    column = Program("column", (ColumnRef(name),))
    leaf = Program("label", (Label(text),))
    program = Program("if_", (Program("one_of", (column, members)), leaf, leaf))
    printed = GRAMMAR.format(program)
    assert printed.isprintable()
    assert GRAMMAR.parse(printed) == program
    code = Code(GRAMMAR, Schema((Column(name, "category", categories=members),), "t", (text,)))
    assert code.decode(code.encode(program)) == program


@pytest.mark.parametrize(
    ("text", "start", "line", "caret"),
    [
        ('if x > 1 than "p"', "syntax error on line 1", 'if x > 1 than "p"', 9),
        (
            "if x > 1\n  then p",
            "syntax error on line 2; a label goes in double quotes",
            "  then p",
            7,
        ),
        ('if x > 1 then "p" ', "the program ends too early", 'if x > 1 then "p" ', 17),
        ("if x \x1b 1", "syntax error", "if x   1", 5),
        (stump("x > 1 order > 2"), "syntax error", 'if x > 1 order > 2 then "p" else "q"', 9),
        ('"p" "q"', "syntax error", '"p" "q"', 4),
        ('"p', "syntax error", '"p', 0),
        ("", "the program ends too early", "", 0),
    ],
)
def test_a_syntax_error_has_a_caret(text: str, start: str, line: str, caret: int) -> None:
    with pytest.raises(ProgramError) as caught:
        GRAMMAR.parse(text)
    message, *drawing = str(caught.value).split("\n")
    assert message.startswith(start)
    assert drawing == [f"  {line}", f"  {' ' * caret}^"]


def test_a_stray_character_where_nothing_may_follow() -> None:
    with pytest.raises(ProgramError, match="syntax error"):
        Grammar("start: LABEL -> label").parse('"p" @')


@pytest.mark.parametrize(
    ("condition", "message"),
    [
        ("x > 2021-02-29", "not a date"),
        ("x > 1e308", "exponent"),
        ("x > 1e" + "9" * 30, "exponent"),
        ("x > 1." + "1" * 30, "significant digits"),
        ("x > 1." + "0" * 999 + "1", "significant digits"),
        ('x == "\\d"', "unknown escape"),
        (" " * 2_000_000 + "x > 1", "longer than"),
    ],
    ids=lambda text: text.strip()[:16],
)
def test_constants_beyond_the_limits(condition: str, message: str) -> None:
    with pytest.raises(ProgramError, match=message):
        GRAMMAR.parse(stump(condition))


NESTED = {
    "else": lambda more: 'if x > 1 then "p" else ' * more + stump("x > 1"),
    "then": lambda more: "if x > 1 then " * more + stump("x > 1") + ' else "q"' * more,
    "not": lambda more: stump("not " * more + "x > 1"),
    "and": lambda more: stump("x > 1 and " * more + "x > 1"),
    "minus": lambda more: stump("x - " * more + "x > 1"),
    "votes": lambda more: stump("exactly 1 of (" + "x > 1, " * (more - 1) + "x > 1)"),
}


@pytest.mark.parametrize("shape", NESTED)
def test_a_program_at_the_limit_of_nesting_works_everywhere(shape: str) -> None:
    program = GRAMMAR.parse(NESTED[shape](MAX_NESTING - 3))
    assert program.nesting == MAX_NESTING
    copies = [
        GRAMMAR.parse(GRAMMAR.format(program)),
        CODE.decode(CODE.encode(program)),
        pickle.loads(pickle.dumps(program)),
        copy.deepcopy(program),
    ]
    assert {program, *copies} == {program}
    assert repr(program).count("Program") == len(list(program.walk()))
    assert program.depth == len(program.branches) - 1
    assert len(mistakes(program, TABLE, GRAMMAR)) == len(route(program, TABLE.rows, GRAMMAR))
    assert charge(program, 0, TABLE, Code(GRAMMAR, TABLE.schema)).fixed_bits > 0


@pytest.mark.parametrize("more", [MAX_NESTING - 2, 3000])
@pytest.mark.parametrize("shape", NESTED)
def test_deeper_text_is_refused(shape: str, more: int) -> None:
    with pytest.raises(ProgramError, match="nested"):
        GRAMMAR.parse(NESTED[shape](more))


@pytest.mark.parametrize("more", [MAX_NESTING - 2, 3000])
def test_deeper_trees_and_codewords_are_refused(more: int) -> None:
    program = GRAMMAR.parse(stump("not x > 1"))
    head, negation, *rest = (piece.bits.to01() for piece in CODE.explain(program))
    with pytest.raises(InvalidCodeword, match="nested"):
        CODE.decode(head + negation * more + "".join(rest))
    condition, *leaves = program.children
    for _ in range(more - 1):
        condition = Program("not_", (condition,))
    program = Program("if_", (condition, *leaves))
    assert CODE.bits(program) is None
    for use in (CODE.encode, GRAMMAR.format):
        with pytest.raises(ProgramError, match="nested"):
            use(program)


def test_brackets_are_not_nesting() -> None:
    deep = "(" * 3000 + "x > 1" + ")" * 3000
    assert GRAMMAR.parse(stump(deep)) == GRAMMAR.parse(stump("x > 1"))
    with pytest.raises(ProgramError, match="syntax error"):
        GRAMMAR.parse(stump(deep + ")"))


def test_programs_are_equal_by_structure() -> None:
    test = Program("above", (ColumnRef("x"), Decimal(1)))
    assert test == Program("above", (ColumnRef("x"), Decimal("1.0")))
    assert test != Program("above", (ColumnRef("x"), Decimal(2)))
    assert repr(Program("label", (Label("p"),))) == "Program('label', (Label(text='p'),))"
