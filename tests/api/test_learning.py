from collections import Counter
from dataclasses import replace

import numpy as np
import pandas as pd
import polars as pl
import pytest

import mdl
from mdl import families
from mdl.data import hashes
from mdl.errors import DataError, GrammarError
from mdl.language.evaluate import mistakes
from mdl.reading.sources import read_table
from mdl.search.outcome import Claim, Outcome, Point

QUICK = {"effort": 0.02}


def test_every_figure_is_that_of_the_text(penguin_model, penguins):
    model = penguin_model
    assert (model.objective, model.rows) == ("two-part", 344)
    assert model.errors == (model.predict(penguins) != penguins.labels.tolist()).sum()
    assert mdl.decode(model.code, model.schema) == model.grammar.parse(model.program)
    assert model.lower_bound <= model.value
    assert model.errors / 344 < model.certificate < 1
    for point in model.frontier:
        again = mdl.score(point.program, penguins)
        assert (again.bits, again.errors) == (point.bits, point.errors)


def test_linear_follows_its_formula(penguin_model):
    linear = penguin_model.choose("linear")
    assert linear.value == pytest.approx(
        linear.errors / 344 + (np.log(2) / 688) ** 0.5 * linear.bits
    )


def test_a_rate_implies_linear(steps):
    model = mdl.learn(*steps, rate=0.001, **QUICK)
    assert model.objective == "linear"
    assert model.value == pytest.approx(model.errors / 40 + 0.001 * model.bits)


def test_all_containers_give_one_model(steps, tmp_path):
    X, y = steps
    path = tmp_path / "steps.csv"
    pd.DataFrame(X | {"y": y}).to_csv(path, index=False)
    records = [{"x": x} for x in X["x"]]
    models = [mdl.shortest(rows, y, **QUICK) for rows in (X, records, pd.DataFrame(X))]
    models += [mdl.shortest(pl.DataFrame(X), iter(y), **QUICK), mdl.shortest(path, **QUICK)]
    assert len({(model.program, model.fingerprint) for model in models}) == 1


def test_a_target_column_keeps_its_type(steps):
    X, y = steps
    frame = pd.DataFrame(X | {"y": y})
    for rows in (frame, frame.to_dict("records")):
        assert mdl.shortest(rows, target="y", **QUICK).predict(X).tolist() == y


def test_shortest_names_rows_that_disagree_without_searching(monkeypatch):
    monkeypatch.delattr(families, "search")
    X = {"a": [1, np.nan, 2, np.nan], "b": ["u", "v", "u", "v"]}
    with pytest.raises(mdl.NoConsistentProgram, match=r'rows 2 and 4 .* "p" and "q"') as caught:
        mdl.shortest(X, ["p", "p", "q", "q"])
    assert caught.value.proved


def test_shortest_proves_that_none_fits_a_cap(steps):
    with pytest.raises(mdl.NoConsistentProgram, match="within the caps") as caught:
        mdl.shortest(*steps, max_bits=3)
    assert caught.value.proved


def test_class_weights_keep_errors_plain(penguins):
    model = mdl.learn(penguins, class_weight={"Chinstrap": 5}, **QUICK)
    weights = np.array([model.class_weights[label] for label in penguins.labels.tolist()])
    assert weights.max() == 5 * weights.min()
    for point in model.frontier:
        wrong = mistakes(model.grammar.parse(point.program), penguins, model.grammar)
        assert point.errors == wrong.sum()
        assert point.weighted_error == pytest.approx(weights[wrong].sum() / weights.sum())
    assert '"Chinstrap": at most' in model.summary(verbose=True)


def test_class_weights_take_the_users_labels(steps):
    X, y = steps
    model = mdl.learn(X, np.array(y, dtype=float), class_weight={1: 3}, **QUICK)
    assert model.class_weights["1.0"] == 3 * model.class_weights["0.0"]


def test_an_unpredicted_label_points_to_class_weights(steps, caplog):
    mdl.learn(steps[0], ["common"] * 39 + ["rare"], max_bits=3)
    assert "never predicts 'rare'" in caplog.text
    assert "--class-weight" in caplog.text


def test_start_is_never_made_worse(penguins, penguin_model, tmp_path, caplog):
    penguin_model.save(tmp_path / "model.json")
    (tmp_path / "rule.txt").write_text(penguin_model.program)
    for start in (penguin_model, penguin_model.program, *tmp_path.iterdir()):
        assert mdl.learn(penguins, start=start, effort=0.001).value <= penguin_model.value
    assert "changed" not in caplog.text


def test_start_notices_other_data_but_not_another_order(steps, caplog):
    X, y = steps
    model = mdl.shortest(X, y, **QUICK)
    mdl.shortest({"x": X["x"][::-1]}, y[::-1], start=model, **QUICK)
    assert "changed" not in caplog.text
    mdl.shortest(X, y[::-1], start=model, **QUICK)
    assert "The data has changed" in caplog.text


def test_start_may_name_an_unseen_label(steps, caplog):
    model = mdl.shortest(*steps, start='if x > 19 then "1" else "7"', **QUICK)
    assert 'No row has the label "7"' in caplog.text
    assert model.labels == (0, 1, 7)


def test_fingerprint_ties_cells_to_their_rows():
    def fingerprint(X):
        return hashes.fingerprint(read_table(X, ["p", "p"]))

    assert fingerprint({"a": [1, 2], "b": [3, 4]}) == fingerprint({"b": [4, 3], "a": [2, 1]})
    assert fingerprint({"a": [1, 2], "b": [3, 4]}) != fingerprint({"a": [1, 2], "b": [4, 3]})


def claiming(code, bits=0, errors=0):
    """The outcome of a search that found the constant "0" on `steps`, misreported by so much."""
    program = code.grammar.parse('"0"')
    point = Point(code.bits(program) + bits, 20 + errors, program)
    picks = {"two-part": Claim(point, 40.0, False, 0.0)}
    return Outcome((point,), picks, 0, "effort", 0.0, 1.0)


@pytest.mark.parametrize("lie", [{"bits": 1}, {"errors": -1}])
def test_a_wrong_claim_is_a_loud_error(steps, monkeypatch, lie):
    monkeypatch.setattr(families, "search", lambda table, code, *_: claiming(code, **lie))
    with pytest.raises(AssertionError, match="internal error"):
        mdl.learn(*steps)


def test_the_model_is_saved_on_the_way(steps, monkeypatch, tmp_path):
    def dying_search(table, code, settings, watch, deadline):
        watch(replace(claiming(code), stopped=None))
        raise SystemExit

    monkeypatch.setattr(families, "search", dying_search)
    with pytest.raises(SystemExit):
        mdl.learn(*steps, output=tmp_path / "model.json")
    saved = mdl.load(tmp_path / "model.json")
    assert (saved.program, saved.stopped) == ('"0"', None)
    assert saved.branch_counts == (Counter({"0": 20, "1": 20}),)


def test_a_failed_save_keeps_the_result(steps, tmp_path):
    folder = tmp_path / "soon-gone"
    folder.mkdir()

    def remove_folder(outcome):
        if folder.exists():
            folder.rmdir()

    with pytest.raises(mdl.errors.UnsavedModel, match="cannot write") as caught:
        mdl.shortest(*steps, output=folder / "model.json", progress=remove_folder, **QUICK)
    assert caught.value.model.errors == 0


def test_a_bad_output_is_refused_before_the_search(steps, monkeypatch, tmp_path):
    monkeypatch.delattr(families, "search")
    for output in (tmp_path, tmp_path / "absent" / "model.json"):
        with pytest.raises(mdl.MdlError, match="cannot write"):
            mdl.learn(*steps, output=output)


def test_a_primitive_that_peeks_only_on_real_rows_is_refused(own_grammar):
    def odd(x):
        return (x > x.mean()) if x.max() > 1000 else x % 2 == 1

    grammar = mdl.Grammar(own_grammar, {"odd": odd})
    table = read_table({"x": range(2000, 2040)}, ["a"] * 20 + ["b"] * 20)
    with pytest.raises(GrammarError, match="beyond its own row"):
        mdl.score('if odd x then "b" else "a"', table, grammar=grammar)


def test_options_that_would_be_ignored_are_refused(penguins, corpora):
    with pytest.raises(DataError, match="read already"):
        mdl.learn(penguins, ignore=["year"])
    with pytest.raises(DataError, match="own labels"):
        mdl.learn(corpora / "iris.csv", [1, 2])


def test_a_rare_label_that_is_mostly_missed_points_to_class_weights(caplog):
    x = [0] * 900 + [1] * 30
    mdl.learn({"x": x}, ["common"] * 860 + ["rare"] * 70, **QUICK)
    assert "misses most rows of 'rare'" in caplog.text


def test_a_continuous_target_is_not_pointed_to_class_weights(caplog):
    mdl.learn({"x": [0, 1] * 20}, np.arange(40) / 7, **QUICK)
    assert "looks continuous" in caplog.text
    assert "class-weight" not in caplog.text


def test_a_program_that_uses_an_identifier_is_warned_of(steps, caplog):
    X, y = steps
    mdl.learn(X | {"same": y}, y, **QUICK)
    assert "The program uses" not in caplog.text
    mdl.learn(X, y, **QUICK)
    assert "The program uses 'x', which looks like an identifier" in caplog.text


@pytest.mark.parametrize("find", [mdl.learn, mdl.risk])
def test_row_numbers_are_warned_of_when_some_are_held_out(find, caplog):
    find({"row": range(200)}, ["a"] * 120 + ["b"] * 80, test=0.3, **QUICK)
    assert "'row': every row has its own value" in caplog.text
    assert "The program uses 'row', which looks like an identifier" in caplog.text


def test_row_numbers_with_gaps_are_told_from_amounts_that_happen_to_differ():
    random = np.random.default_rng(0)
    X = {"row": random.permutation(1000)[:300], "pay": random.permutation(100_000)[:300]}
    [notice] = mdl.read_table(X, ["a", "b"] * 150).notices
    assert notice.startswith("Column 'row': every row has its own value")


def test_progress_ends_with_the_result(steps):
    seen = []
    model = mdl.shortest(*steps, progress=seen.append, **QUICK)
    assert (seen[-1].bits, seen[-1].errors) == (model.bits, 0)


@pytest.mark.parametrize(
    ("call", "cause"),
    [
        (lambda X, y: mdl.learn(pd.DataFrame([[0, 1]]), target=0), "unnamed ones are x0"),
        (lambda X, y: mdl.learn(X, y, ignore=[1]), "unnamed ones are x0"),
        (lambda X, y: mdl.learn(X, y, start=mdl.score('"1"', X, y)), "not a RuleEvaluation"),
        (lambda X, y: mdl.encode(7, read_table(X, y).schema), "not a int"),
        (lambda X, y: mdl.shortest(X, y, objective="linear"), "its own objective"),
        (lambda X, y: mdl.learn(X, y, start='if label > 0 then "1" else "0"'), "is the target"),
    ],
)
def test_an_argument_of_the_wrong_kind_is_named(steps, call, cause):
    with pytest.raises(mdl.MdlError, match=cause):
        call(*steps)


def test_labels_may_be_a_frame_whose_column_is_called_name(steps):
    assert read_table(steps[0], pd.DataFrame({"name": steps[1]}), ignore=None).rows.count == 40


def test_a_start_keeps_every_columns_reading_but_needs_only_its_own(steps, caplog, tmp_path):
    X, y = steps
    (tmp_path / "schema.toml").write_text('[columns.code]\nkind = "category"')
    wider = X | {"code": [1, 2] * 20}
    model = mdl.shortest(wider, y, schema=tmp_path / "schema.toml", **QUICK)
    assert mdl.shortest(wider, y, start=model, **QUICK).schema == model.schema
    assert "has changed" not in caplog.text
    assert mdl.shortest(X, y, start=model, **QUICK).errors == 0


def test_a_primitive_replaces_the_built_in_of_a_shipped_grammar(steps):
    rule, flipped = 'if x > 19 then "1" else "0"', {"above": lambda x, cut: x <= cut}
    assert mdl.score(rule, *steps, grammar="trees", primitives=flipped).errors == 40


@pytest.mark.parametrize("named", [True, "True", "true", 1, "1"])
def test_every_option_knows_a_label_by_the_same_names(named):
    X, y = {"x": range(40)}, [x < 30 for x in range(40)]
    model = mdl.learn(X, y, positive=named, class_weight={named: 2}, effort=0.001)
    assert (model.positive, model.class_weights) == ("True", {"False": 1, "True": 2})
    assert mdl.score(model, X, y, cutoff={named: 0.5}).cutoff.label == "True"


def test_the_text_says_what_its_figures_are_of(corpora):
    model = mdl.risk(corpora / "biopsies.csv", test=0.3, **QUICK)
    text, linear = model.summary(verbose=True), model.choose("linear")
    assert f"linear picks {linear.bits} bits: error + price of a bit x bits" in text
    assert "Likewise within each label" in text
