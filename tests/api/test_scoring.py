import re
from dataclasses import replace
from math import comb

import pytest

import mdl
from mdl.errors import DataError, ProgramError
from mdl.reading.sources import read_table

RULE = 'if flipper_length_mm > 205 then "Gentoo" else "Adelie"'


def declared(table):
    return replace(table, schema=replace(table.schema, declared=True))


def test_counts_of_a_known_rule(penguins):
    record = mdl.score(RULE, penguins)
    assert (record.rows, record.errors, record.tests, record.branch_errors()) == (
        344,
        72,
        1,
        [8, 64],
    )
    assert record.confusion == {
        "Adelie": {"Adelie": 150, "Gentoo": 2},
        "Chinstrap": {"Adelie": 62, "Gentoo": 6},
        "Gentoo": {"Adelie": 2, "Gentoo": 122},
    }


def test_a_declared_schema_gets_the_plain_and_tighter_bounds(penguins):
    record = mdl.score(RULE, declared(penguins), delta=0.03)
    upper = mdl.bounds.binomial_upper
    assert record.certificate == pytest.approx(upper(72, 344, 0.03, record.bits))
    assert record.class_certificates["Gentoo"] == pytest.approx(upper(2, 124, 0.01, record.bits))
    assert record.certificate < mdl.score(RULE, penguins, delta=0.03).certificate


def test_a_table_cannot_vouch_for_a_models_schema(penguin_model, penguins):
    record = mdl.score(penguin_model, declared(penguins))
    assert (record.declared, record.certificate) == (False, penguin_model.certificate)


def test_a_model_on_rows_with_unseen_labels(steps):
    model = mdl.shortest(*steps, effort=0.02)
    record = mdl.score(model, read_table({"x": [0, 39, 39]}, [0, 1, 2], schema=model.schema))
    assert (record.errors, record.bits, record.confusion["2"]) == (1, model.bits, {"1": 1})
    with pytest.raises(DataError, match=r"schema=model\.schema"):
        mdl.score(model, read_table({"x": ["u", "u"]}, [0, 1]))


@pytest.mark.parametrize(
    ("test", "notice"),
    [
        ('island == "Bisco"', 'did you mean "Biscoe"?'),
        ('island in {"Mars", "Venus"}', '"Mars"'),
        ("year == 1999", "No row has 1999 in 'year'"),
        ("year is missing", "missing 'year'"),
    ],
)
def test_an_inferred_schema_is_widened_and_a_declared_one_is_not(penguins, test, notice, caplog):
    text = f'if {test} then "Gentoo" else "Adelie"'
    record = mdl.score(text, penguins)
    assert record.errors == 344 - 152
    assert notice in caplog.messages[0]
    with pytest.raises(ProgramError):
        mdl.score(text, declared(penguins))


@pytest.mark.parametrize(
    "test", ['word ends with "é"', 'count(word, "z") > 0', 'word == "b" or word in {"y", "z"}']
)
def test_text_columns_are_widened(test, caplog):
    table = read_table({"word": ["a" * n + " a" for n in range(1, 61)]}, ["p", "q"] * 30)
    assert table.schema.column("word").kind == "text"
    caplog.clear()
    record = mdl.score(f'if {test} then "p" else "q"', table)
    assert record.confusion == {"p": {"q": 30}, "q": {"q": 30}}
    assert caplog.messages


def test_the_toolkit_agrees_with_itself(penguins):
    schema = penguins.schema
    programs = list(mdl.enumerate_programs(schema, 15))
    codewords = [mdl.encode(program, schema) for program in programs]
    assert [mdl.decode(codeword, schema) for codeword in codewords] == programs
    assert mdl.is_prefix_free(codewords)
    assert mdl.kraft_sum(map(len, codewords)) == mdl.kraft_sum(mdl.count_programs(schema, 15)) <= 1


def test_score_takes_rows_in_the_forms_that_learn_does(steps, corpora, penguins):
    assert mdl.score('if x > 29 then "1" else "0"', *steps).errors == 10
    assert mdl.score(RULE, corpora / "penguins.csv") == mdl.score(RULE, penguins)
    model = mdl.shortest(*steps, effort=0.02)
    assert mdl.score(model, {"x": [0, 39], "other": ["u", "v"]}, [1, 1]).errors == 1


def test_a_score_prints_its_program_and_its_matrix(penguins):
    lines = str(mdl.score(RULE, penguins)).splitlines()
    assert lines[0].endswith('then "Gentoo"    130 rows, 8 wrong')
    assert lines[-1].split() == ['"Gentoo"', "2", "0", "122"]


def test_a_table_made_in_memory_keeps_its_labels_type_and_tells_its_guesses(caplog):
    table = mdl.read_table({"x": ["1", "2", "?", "8", "9"]}, [0, 0, 0, 1, 1])
    model = mdl.shortest(table, effort=0.02)
    assert caplog.text.count("'?' read as missing") == 1
    assert model.predict({"x": ["nine", 9]}).dtype.kind == "i"
    assert "'nine' is not a number" in caplog.text


def test_a_persons_rule_becomes_a_model_that_claims_no_proof(steps, tmp_path):
    record = mdl.score('if x > 24 then "1" else "0"', *steps, output=tmp_path / "rule.json")
    model = mdl.load(tmp_path / "rule.json")
    assert (model.errors, model.certificate, model.optimal) == (5, record.certificate, False)
    assert model.predict({"x": [24, 25]}).tolist() == [0, 1]
    assert "> 24" in mdl.export.export(model, "sql")
    for text in (str(model), model._repr_html_(), mdl.export.report(model, *steps)):
        assert not re.search("[Pp]roof|Proved|proved exact|Frontier", text)
    assert mdl.shortest(*steps, start=model, effort=0.02).errors == 0


def test_the_holdout_bound_takes_the_new_errors_and_the_delta_asked_for(steps):
    model = mdl.shortest(*steps, effort=0.02)
    record = mdl.score(
        model, {"x": [0] * 50 + [39] * 50}, [0] * 43 + [1] * 57, delta=0.001, holdout=True
    )
    assert (model.errors, record.errors) == (0, 7)
    p = record.holdout_bound
    tail = sum(comb(100, k) * p**k * (1 - p) ** (100 - k) for k in range(8))
    assert tail == pytest.approx(0.001)


@pytest.mark.parametrize(("learned", "scored"), [(int, float), (float, int)])
def test_a_whole_label_matches_with_or_without_its_point(steps, caplog, learned, scored):
    X, y = steps
    model = mdl.shortest(X, [*map(learned, y)], effort=0.02)
    assert mdl.score(model, X, [*map(scored, y)]).errors == 0
    assert "the equal number" in caplog.text
    assert mdl.score(model, mdl.read_table(X, [*map(scored, y)])).errors == 0
    again = mdl.learn(X, [*map(scored, y)], start=model, effort=1e-6)
    assert (again.errors, again.labels) == (0, (0, 1))


@pytest.mark.parametrize(
    ("text", "cure"),
    [
        ('if sex = "male" then "Adelie" else "Gentoo"', "write =="),
        ('if sex <> "male" then "Adelie" else "Gentoo"', "write !="),
        ("if sex == 'male' then 'Adelie' else 'Gentoo'", "double quotes"),
        ('if sex in ("male", "female") then "Adelie" else "Gentoo"', "braces"),
        ('if year > "2008-01-01" then "Adelie" else "Gentoo"', "no quotes"),
        ('if year > 2008 AND year > 1 then "Adelie" else "Gentoo"', "lower case"),
        ('if year > 2008 && year > 1 then "Adelie" else "Gentoo"', "write `and`"),
        ('if month(year) > 2 then "Adelie" else "Gentoo"', "no function 'month'"),
        ("if year > 2008 then Adelie else Gentoo", "a label goes in double quotes"),
        ('if bill_length_mm == 40 then "Adelie" else "Gentoo"', "with decimals"),
    ],
)
def test_the_usual_slips_are_told_their_cure(penguins, text, cure):
    with pytest.raises(ProgramError, match=cure):
        mdl.score(text, penguins)


def test_the_holdout_bound_is_given_only_on_request(steps):
    model, rows = mdl.shortest(*steps, effort=0.02), ({"x": [0, 39] * 50}, [0, 1] * 50)
    assert mdl.score(model, *rows).holdout_bound is None
    record = mdl.score(model, *rows, holdout=True)
    assert record.holdout_bound == pytest.approx(1 - 0.05 ** (1 / 100))
    assert "fixed without these rows: at most 3.0%" in str(record)
    # The text leaves the rows to choose among the eight readings of x.
    written = mdl.score(model.program, *rows, holdout=True)
    assert written.holdout_bound == pytest.approx(1 - (0.05 / 8) ** (1 / 100))


def test_only_numerals_lose_their_point(steps, caplog):
    X, y = steps
    model = mdl.shortest(X, [f"v{label}" for label in y], effort=0.02)
    assert mdl.score(model, mdl.read_table(X, [f"v{label}.0" for label in y])).errors == 40
    assert "does not list the label 'v0.0'" in caplog.text


def test_a_holdout_with_the_training_rows_counts_gets_no_bound(steps, caplog):
    model = mdl.shortest(*steps, effort=0.02)
    assert mdl.score(model, {"x": [0, 39] * 50}, [0, 1] * 50, holdout=True).holdout_bound
    assert mdl.score(model, *steps, holdout=True).holdout_bound is None
    assert "no holdout bound" in caplog.text
