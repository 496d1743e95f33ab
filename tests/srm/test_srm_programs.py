from dataclasses import replace
from itertools import product
from math import log2, sqrt

import numpy as np
import pytest

import mdl
from mdl import bounds, srm
from mdl.data.schema_file import read_schema, schema_to_toml
from mdl.errors import MdlError
from mdl.reading.sources import read_table
from mdl.srm.trees import growth_bits

QUICK = {"effort": 0.02, "threads": 1}
STUMPS = """
?start: leaf | "if" test "then" leaf "else" leaf -> if_
leaf: LABEL -> label
test: COLUMN "==" CATEGORY -> equals
"""


def parity(m=4000, noise=0.05):
    random = np.random.default_rng(0)
    X = {name: random.choice(["off", "on"], m) for name in "abc"}
    return X, (X["a"] != X["b"]) ^ (random.random(m) < noise)


def declared(table):
    return replace(table, schema=replace(table.schema, declared=True))


@pytest.fixture
def stumps(tmp_path):
    (tmp_path / "stumps.lark").write_text(STUMPS)
    return tmp_path / "stumps.lark"


def test_depth_finds_the_least_loss_at_each_depth():
    X, y = parity()
    result = srm.depth(X, y, **QUICK)
    stump = min(
        np.mean(np.where(X[name] == "on", then, otherwise) != y)
        for name, then, otherwise in product(X, [False, True], [False, True])
    )
    rule = X["a"] != X["b"]
    least = [min(y.mean(), 1 - y.mean()), stump, np.mean(rule != y)]
    assert [trial.loss for trial in result.trials[:3]] == pytest.approx(least)
    assert (result.chosen.name, result.exact) == ("depth 2", True)
    assert result.model.predict(X).tolist() == rule.tolist()
    assert result.assumed == ("The rows are independent draws from one distribution.",)


def test_depth_is_inexact_without_a_proof():
    random = np.random.default_rng(0)
    X = random.random((20_000, 8))
    result = srm.depth(X, X.sum(axis=1) > 4, max_depth=3, effort=0.001, threads=1)
    assert (result.trials[-1].exact, result.trials[-1].excess, result.exact) == (False, None, False)


def test_depth_pays_for_the_growth_of_its_class():
    table = declared(read_table(*parity()))
    # Three columns with two categories and a test for missing; three tests and four leaves.
    rad = sqrt(np.log(9**3 * 2**4) / (2 * 4000))
    gap = bounds.rademacher_gap(4000, 0.05 * bounds.weight_quadratic(3), rad)
    assert srm.depth(table, **QUICK).trials[2].penalty == pytest.approx(gap)


def test_the_growth_bound_owes_nothing_to_an_inferred_schema():
    words = read_table({"a": ["x", "y", "x"], "b": ["u", "u", "u"]}, [0, 0, 1])
    numbers = read_table({"a": [1, 2, 3], "b": [4, 5, 6]}, [0, 1, 2], ignore=["b"])
    expected = log2(2 * 8 * 13 * 4**2)
    assert [growth_bits(t.schema, 3, 1) for t in (words, numbers)] == pytest.approx([expected] * 2)


def test_length_is_exact_where_enumeration_agrees():
    random = np.random.default_rng(0)
    X = random.integers(20, size=(400, 4))
    table = declared(read_table(X, X.sum(axis=1) + random.normal(0, 5, 400) > 38))
    result = srm.length(table, grammar="trees", effort=0.1, threads=1)
    exact = [trial for trial in result.trials if trial.exact]
    assert len(exact) >= 2
    for trial in exact[:2]:
        bits = int(trial.name.split()[2])
        programs = mdl.enumerate_programs(table.schema, bits, "trees")
        errors = min(mdl.score(program, table, grammar="trees").errors for program in programs)
        assert trial.loss == errors / 400
        assert trial.penalty == pytest.approx(bounds.occam_gap(400, 0.05, bits))
        assert trial.bound == pytest.approx(bounds.binomial_upper(errors, 400, 0.05, bits))


def test_length_claims_nothing_that_an_inferred_schema_cannot_give():
    random = np.random.default_rng(0)
    table = read_table(random.random((300, 6)), random.random(300) < 0.5)
    result = srm.length(table, **QUICK)
    assert not result.exact
    for trial in result.trials:
        assert trial.excess is None
        assert trial.bound == mdl.score(trial.model.tree, table).certificate


def test_only_declaring_a_written_schema_tightens_the_certificate(tmp_path):
    X, y = parity(200)
    inferred = read_table(X, y)

    def certificate(text):
        (tmp_path / "schema.toml").write_text(text)
        table = read_table(X, y, schema=read_schema(tmp_path / "schema.toml"))
        return mdl.score(program, table).certificate

    program = 'if a == "on" xor b == "on" then "{1}" else "{0}"'.format(*inferred.schema.labels)
    written, before = schema_to_toml(inferred.schema), mdl.score(program, inferred)
    assert certificate(written) == before.certificate
    vouched = certificate(written.replace("declared = false", "declared = true"))
    assert vouched == bounds.binomial_upper(before.errors, 200, 0.05, before.bits)
    assert vouched < before.certificate


@pytest.mark.parametrize("batch", [10**6, 12])
def test_the_mixture_weighs_every_program_by_length_and_likelihood(stumps, monkeypatch, batch):
    monkeypatch.setattr("mdl.srm.program_mixture._BATCH_ANSWERS", batch)
    x, y = np.array(["p", "p", "q", "q", "p"]), np.array([7, 7, 9, 7, 7])
    mixed = srm.ProgramMixture({"x": x}, y, max_bits=10, grammar=stumps, noise=0.2)
    # Two constants of 2 bits, and eight stumps of 4: each map from x to a label, twice.
    maps = list(product([7, 9], repeat=2))
    priors = np.array([2 / 16 + (p == q) / 4 for p, q in maps])
    likelihoods = [np.where(np.where(x == "p", *each) == y, 0.8, 0.2).prod() for each in maps]
    weights = priors * likelihoods
    seven = weights @ np.where(np.array(maps) == 7, 0.8, 0.2) / weights.sum()
    assert (len(mixed.programs), mixed.labels.tolist()) == (10, [7, 9])
    assert mixed.predict_proba({"x": ["p", "q"]})[:, 0] == pytest.approx(seven)
    assert mixed.losses.sum() == pytest.approx(-log2(weights.sum()))
    assert mixed.predict({"x": ["p"]}).tolist() == [7]
    assert str(mixed.mode) == '"7"'


@pytest.mark.parametrize(
    ("options", "cause"),
    [
        ({"max_bits": 10**6}, r"out of reach.*allows max_bits=\d+"),
        ({"max_bits": 0}, "no program is as short"),
        ({"max_bits": 7.5}, "whole number"),
        ({"max_bits": 8, "noise": 2}, "noise"),
    ],
)
def test_the_mixture_refuses(options, cause, monkeypatch):
    monkeypatch.setattr("mdl.srm.prior.MOST_WORK", 1e6)
    with pytest.raises(MdlError, match=cause):
        srm.ProgramMixture(*parity(20), **options)


def test_labels_are_given_once():
    X, y = parity(20)
    for arguments in [(X,), (read_table(X, y), y)]:
        with pytest.raises(MdlError, match=r"no labels|read already"):
            srm.depth(*arguments)


@pytest.mark.parametrize(
    "fit",
    [
        lambda path, **file: srm.depth(path, max_depth=1, **QUICK, **file).model,
        lambda path, **file: srm.length(path, **QUICK, **file).model,
        lambda path, **file: srm.ProgramMixture(path, max_bits=10, grammar="trees", **file),
    ],
    ids=["depth", "length", "mixture"],
)
def test_a_file_is_read_as_asked(fit, tmp_path):
    (path := tmp_path / "rows.csv").write_text("x,y\n" + "é,ü\nø,ß\n" * 500, encoding="cp500")
    model = fit(path, encoding="cp500")
    assert model.predict(path, encoding="cp500").tolist() == ["ü", "ß"] * 500
    for use in (fit, model.predict):
        with pytest.raises(MdlError, match="no sheet 'one'"):
            use(path, sheet="one")
