"""Ties, runners-up, draws from the prior, and what a grammar's alternatives cost."""

import json
from collections import Counter
from itertools import product
from pathlib import Path

import numpy as np
import pytest
from scipy.stats import chisquare

import mdl
from mdl.cli import main
from mdl.errors import GrammarError
from mdl.language.evaluate import mistakes

PENGUINS = Path(__file__).parents[2] / "corpora/penguins.csv"
CUBE = dict(zip("abc", np.array([*product((0, 1), repeat=3)]).T, strict=True))
BOOLEAN = mdl.Grammar.load("boolean")
SCHEMA = mdl.read_table(CUBE, CUBE["a"]).schema


@pytest.mark.parametrize(
    ("X", "y", "grammar", "depth"),
    [
        (CUBE, CUBE["a"] ^ CUBE["b"], "boolean", None),
        (CUBE, CUBE["a"] & CUBE["b"] | CUBE["c"], "boolean", None),
        (CUBE, CUBE["a"] & CUBE["b"], "trees", 2),
        ({"x": [1, 2, 8, 9], "c": [*"ppqq"]}, [0, 0, 1, 1], "classifier", None),
        ({"x": [1, 4, 9]}, [0, 1, 2], "lists", None),
        ({"l": [[1], [2, 1], [3], []]}, [0, 0, 1, 1], "structured", None),
    ],
)
def test_ties_match_the_enumerator(X, y, grammar, depth):
    model = mdl.shortest(X, y, grammar=grammar, max_depth=depth, all=True)
    table = mdl.data.features.seen_as(mdl.read_table(X, y), model.training.schema)
    listed = mdl.enumerate_programs(model.schema, model.bits, grammar)
    expected = {str(each) for each in listed if not mistakes(each, table, model.grammar).any()}
    assert (model.tied, model.all_counted) == (len(expected), True)
    assert {each.program for each in model.alternatives} == expected
    assert f"exactly {model.tied} program" in str(model)
    assert "not all tried" not in str(model)


def test_the_text_shows_one_order_of_the_operands():
    model = mdl.shortest(CUBE, CUBE["a"] & CUBE["b"] & CUBE["c"], grammar="boolean", all=True)
    assert model.tied == 24
    assert "2 apart from the order of operands" in str(model)


def test_without_a_proof_ties_are_only_found():
    model = mdl.shortest(PENGUINS, target="species", all=True, effort=0.3)
    assert not model.all_counted
    assert f"Found {model.tied} program" in str(model)
    assert {(each.bits, each.errors) for each in model.alternatives} == {(model.bits, 0)}


@pytest.mark.parametrize("search", [mdl.learn, mdl.risk])
def test_runners_up_differ_use_other_columns_and_can_be_saved(search, tmp_path):
    random = np.random.default_rng(0)
    cause = random.normal(size=600)
    X = {
        name: (cause + random.normal(size=600) * spread).round(1)
        for name, spread in (("a", 0.1), ("b", 0.4), ("c", 0.6))
    }
    y = cause + random.normal(size=600) * 0.3 > 0
    model = search(X, y, top=3, effort=0.1)
    assert model.alternatives[0].program == model.program
    assert len({tuple(each.predict(X)) for each in model.alternatives}) == 3
    assert len({frozenset(each.tree.columns) for each in model.alternatives}) == 3
    for each in model.alternatives[1:]:
        each.save(tmp_path / "m.json")
        again = mdl.score(mdl.load(tmp_path / "m.json"), X, y)
        assert (again.bits, again.errors) == (each.bits, each.errors)
        assert again.certificate == pytest.approx(each.certificate)
        assert each.value > model.value
        assert not each.optimal
        assert each.program in str(model)


def test_the_commands(capsys):
    def run(*words):
        with pytest.raises(SystemExit) as caught:
            main([*map(str, words), "--target", "species", "--json"])
        assert caught.value.code == 0
        return json.loads(capsys.readouterr().out)

    found = run("learn", PENGUINS, "--top", 2, "--effort", 0.05)["alternatives"]
    assert [[*each] for each in found] == [
        ["program", "bits", "errors", "value", "certificate"]
    ] * 2
    assert {"rule": "program", "alias": "label", "bits": 1}.items() <= run("kraft", PENGUINS)[
        "costs"
    ][0].items()


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"all": True}, "only shortest"),
        ({"top": 0}, "top must be a whole number"),
        ({"top": 2, "objective": "consistent"}, "answer alike"),
        ({"all": True, "objective": "consistent", "max_tests": 2}, "cap on tests"),
    ],
)
def test_refusals(options, message):
    with pytest.raises(mdl.MdlError, match=message):
        mdl.learn(CUBE, CUBE["a"], **options)


def test_draws_follow_the_prior():
    drawn = Counter(mdl.sample_programs(SCHEMA, 20_000, grammar="boolean", max_bits=13, seed=1))
    listed = [*mdl.enumerate_programs(SCHEMA, 13, "boolean")]
    prior = np.array([2.0 ** -len(mdl.encode(each, SCHEMA, "boolean")) for each in listed])
    assert drawn.keys() <= {*listed}
    assert chisquare([drawn[each] for each in listed], 20_000 * prior / prior.sum()).pvalue > 0.001
    assert mdl.sample_programs(SCHEMA, 5) == mdl.sample_programs(SCHEMA, 5)
    with pytest.raises(mdl.MdlError, match="as short as 1 bits"):
        mdl.sample_programs(SCHEMA, 1, max_bits=1)


def test_a_fitted_grammar_makes_like_programs_shorter(caplog):
    mdl.Grammar.load("classifier")
    mdl.language.rules.read_rules.cache_clear()
    earlier = [f'if {x} xor {y} xor c then "0" else "1"' for x, y in product("ab", repeat=2)]
    fitted, new = (
        mdl.Grammar.load("classifier").fit(
            [text.replace(" xor", " == 1 xor").replace(" then", " == 1 then") for text in earlier]
        ),
        'if c == 1 xor b == 1 xor a == 1 then "1" else "0"',
    )
    assert len(mdl.encode(new, SCHEMA, fitted)) < len(mdl.encode(new, SCHEMA)) - 8
    assert mdl.kraft_sum(mdl.count_programs(SCHEMA, 30, fitted)) <= 1
    mdl.learn(CUBE, CUBE["a"], grammar=mdl.Grammar(fitted.source), effort=0.01)
    assert "hold only if none saw these rows" in caplog.text
    one_line = mdl.Grammar(
        'start: LABEL -> label | "if" t "then" start "else" start -> if_\nt: COLUMN -> is_true'
    )
    assert one_line.fit(['"0"'] * 8).shares("start")["label"] == pytest.approx(10 / 12)


def xor_costs(text):
    grammar = mdl.Grammar(BOOLEAN.source.replace("-> xor", text))
    return grammar, {cost.alias: cost.bits for cost in mdl.alternative_costs(SCHEMA, grammar)}


def test_a_weight_that_does_little_is_announced_and_bits_can_be_stated(caplog):
    grammar, costs = xor_costs("-> xor  // weight 0.000001")
    mdl.learn(CUBE, CUBE["a"], grammar=grammar, effort=0.01)
    assert f"'xor' asks for 22 bits, but it costs {costs['xor']}" in caplog.text
    grammar, costs = xor_costs("-> xor [22 bits]")
    assert costs["xor"] == 22
    assert mdl.kraft_sum(mdl.count_programs(SCHEMA, 60, grammar)) <= 1
    text = 'if a xor b then "1" else "0"'
    assert str(mdl.decode(mdl.encode(text, SCHEMA, grammar), SCHEMA, grammar)) == text
    stated, usual = (
        mdl.score(text, CUBE, CUBE["a"], grammar=g).charge[0] for g in (grammar, BOOLEAN)
    )
    assert stated > usual + 18
    with pytest.raises(GrammarError, match="Kraft's inequality"):
        xor_costs("-> xor [0 bits]")


def test_plain_texts_get_no_needless_words(caplog):
    assert "exactly 1 of" not in str(mdl.score('if a == b then "1" else "0"', CUBE, CUBE["a"]))
    mdl.learn({"n": np.arange(200)}, np.arange(200) > 50, effort=0.01)
    assert "ignore" not in caplog.text
