"""The meaning, text and code of scores."""

from decimal import localcontext
from fractions import Fraction
from itertools import islice
from math import log2
from random import Random

import numpy as np
import pytest
from hypothesis import given, settings, strategies as st
from strategies import POINTS, SCORECARD, ordered_columns, random_expression, schemas, tables

import mdl
from mdl.coding.code import Code
from mdl.coding.prefix import Reader
from mdl.coding.steps import step_code
from mdl.errors import GrammarError, ProgramError
from mdl.language.cards import card_lines
from mdl.language.evaluate import scorecard_points
from mdl.language.words import has_word

HEAD = 'Points for "bad"; every 2 points double the odds against "good": '
X = {"x": [0.3, 0.29, -0.1, -0.11, None, 0.8]}
TABLE = mdl.read_table(X, ["bad", "good"] * 3)


def model_of(text, table, tmp_path):
    mdl.score(text, table, output=tmp_path / "card.json")
    return mdl.load(tmp_path / "card.json")


@pytest.mark.parametrize(
    ("term", "points"),
    [
        ("+2 per 0.1 of x", [6, 4, -2, -4, 0, 16]),
        ("-1 per 0.1 of x above 0.1", [-2, -1, 0, 0, 0, -7]),
        ("+1 per 0.1 of x up to 0.3", [3, 2, -1, -2, 0, 3]),
        ("+3 per doubling of x from 0.1", [3, 3, 0, 0, 0, 9]),
        ("+1 per 0.1 of x below 0.3", [0, 0, 4, 4, 0, 0]),
        ("+1 per 0.1 of x around 0.2", [1, 0, -3, -4, 0, 6]),
        ("+1 per 0.1 of x around 0.2 down to 0", [1, 0, -2, -2, 0, 6]),
        ("+1 per 0.1 of x around 0.2 up to 0.5", [1, 0, -3, -4, 0, 3]),
        ("+1 per doubling of x around 0.3", [0, -1, -4, -4, 0, 1]),
        ("+1 per doubling of x around 0.3 down to 0.1", [0, -1, -2, -2, 0, 1]),
        ("+5 if x is missing or x > 0.5", [0, 0, 0, 0, 5, 5]),
    ],
)
def test_a_term_gives_the_points_worked_out_on_paper(term, points, tmp_path):
    model = model_of(f"{HEAD}-3 to start, {term}", TABLE, tmp_path)
    totals = np.array(points) - 3
    assert scorecard_points(model.tree, TABLE.rows, SCORECARD)["bad"].tolist() == totals.tolist()
    assert model.predict_proba(X)[:, 0] == pytest.approx(1 / (1 + 2 ** (-totals / 2)))
    assert model.predict(X).tolist() == ["bad" if total > 0 else "good" for total in totals]


def test_a_label_that_is_not_named_has_a_chance_and_is_never_predicted(tmp_path):
    table = mdl.read_table({"x": [1, 2, 3]}, ["bad", "good", "other"])
    model = model_of(f'{HEAD}-2 to start; Points for "good": -4 to start', table, tmp_path)
    assert model.predict_proba({"x": [1]})[0] == pytest.approx(np.array([2, 1, 4]) / 7)
    assert model.predict({"x": [1]}).tolist() == ["bad"]


def test_the_saved_bits_are_those_of_the_formula():
    record = mdl.score(f"{HEAD}-2 to start, +4 if x > 0", TABLE)
    labels = -sum(map(log2, [2 / 3, 1 / 3, 1 / 3, 2 / 3, 1 / 3, 1 / 3]))
    assert record.saved_bits == pytest.approx(log2(20) - record.bits - labels)
    assert record.log_loss == pytest.approx(labels * np.log(2) / 6)


@pytest.mark.parametrize("grammar", [POINTS, SCORECARD], ids=repr)
@settings(max_examples=60)
@given(schemas(), st.integers(0, 2**32))
def test_text_card_tree_and_codeword_round_trip(grammar, schema, seed):
    code = Code(grammar, schema)
    score = random_expression(code, code.start, Random(seed), depth=7)
    assert code.decode(code.encode(score)) == score == grammar.parse(grammar.format(score))
    lines = card_lines(score, grammar)
    assert len(lines) > 2
    for reader in (grammar, SCORECARD):
        assert reader.parse("\n".join(line.text for line in lines)) == score
    assert Code(SCORECARD, schema).bits(score)
    numbers = [line.branch for line in lines if line.branch is not None]
    assert numbers == (list(range(len(score.branches))) if score.body.is_if else [])


def test_a_column_may_be_named_like_a_keyword_that_points_lacks():
    for name in ("around", "down", "below", "has", "word", "which", "are"):
        text = f"{HEAD}+1 to start, +1 per 2 of {name} +1 if {name} > {name} +1 if {name} == 1"
        assert SCORECARD.parse(text) == POINTS.parse(text)


@pytest.mark.parametrize(
    ("text", "holds"),
    [
        *(
            (text, True)
            for text in ("stable", "STABLE.", "x_Stable", "\u201cstable\u201d", "a\nstable")
        ),
        *((text, False) for text in ("unstable", "stable2", "\u00e9stable", "sta ble", "")),
    ],
)
def test_a_word_stands_between_characters_that_are_no_letters_or_digits(text, holds):
    assert has_word(text, "Stable") == holds


@pytest.mark.parametrize("grammar", ["points", "scorecard"])
@settings(max_examples=12)
@given(tables())
def test_the_code_is_prefix_free_and_counted_right(grammar, table):
    counts = mdl.count_programs(table.schema, 45, grammar)
    assert Fraction(1, 100) < mdl.kraft_sum(counts) <= 1
    listed = islice(mdl.enumerate_programs(table.schema, 45, grammar), 500)
    codewords = [mdl.encode(score, table.schema, grammar) for score in listed]
    assert mdl.is_prefix_free(codewords)
    lengths = [len(codeword) for codeword in codewords]
    assert all(lengths.count(bits) == counts.get(bits, 0) for bits in range(lengths[-1]))


@settings(max_examples=25)
@given(ordered_columns())
def test_each_step_has_one_codeword(column):
    code = step_code(column)
    steps = [(bits, step) for bits in range(15) for step in code.values(bits)]
    assert len({step for _, step in steps}) == len(steps) == sum(map(code.count, range(15)))
    assert {*code.listed.items()} <= {(step, bits) for bits, step in steps}
    for bits, step in steps:
        assert (len(code.write(step)), code.read(Reader(code.write(step)))) == (bits, step)


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        (f"{HEAD}+1.5 to start", "whole numbers"),
        (f"{HEAD}+1 to start, +1 per 0 of x", "0 is not a possible step"),
        (f"{HEAD}+1 to start, +1 per -2 of x", "-2 is not a possible step"),
        (f"{HEAD}+1 to start, +1 per 2 of y", "no input column 'y'"),
        (HEAD.replace("good", "bad") + "+1 to start", "against another label"),
        (f"{HEAD}+1 if x > 0", "expected 'to'"),
    ],
)
def test_a_faulty_card_is_told_why(text, cause):
    with pytest.raises(mdl.MdlError, match=cause):
        mdl.score(text, TABLE)


def test_a_rule_is_no_program_of_points():
    with pytest.raises(ProgramError):
        mdl.score('"bad"', TABLE, grammar="points")


def test_a_grammar_gives_scores_or_rules_but_not_both():
    with pytest.raises(GrammarError, match="must be all of rule 'start'"):
        mdl.Grammar(POINTS.source.replace("-> double_odds", "-> double_odds\n | LABEL -> label"))


def test_a_grammar_keeps_its_own_terminal_named_like_a_scores():
    source = 'start: LABEL -> label | "if" t "then" start "else" start -> if_\n'
    grammar = mdl.Grammar(source + 't: COLUMN STEP "POINTS" THRESHOLD -> above\nSTEP: "STEP"')
    assert (
        mdl.score('if x STEP POINTS 0 then "bad" else "good"', TABLE, grammar=grammar).errors == 4
    )


@pytest.mark.parametrize("typed", ["points double", "point doubles"])
@pytest.mark.parametrize(("number", "words"), [(1, "point doubles"), (11, "points double")])
def test_one_point_is_singular(typed, number, words):
    text = 'Points for "a 1 points double b"; every {} {} the odds against "c": +1 to start'
    score, printed = POINTS.parse(text.format(number, typed)), text.format(number, words)
    assert POINTS.format(score) == printed
    assert card_lines(score, POINTS)[0].text == printed.partition(":")[0]


def test_no_step_depends_on_the_callers_decimal_precision():
    with localcontext(prec=2):
        code = step_code(mdl.Column("x", "number", low=0.03, high=199.97, decimals=2))
    assert [*code.listed][:4] == [50, 30, 20, 10]
