"""Figures against scikit-learn's, and cut-offs against `predict`."""

from dataclasses import replace

import numpy as np
import pytest
from sklearn import metrics

import mdl
from mdl.evaluation.cutoffs import Cutoff
from mdl.families import family_of
from mdl.model.files.migrations import InclusiveCutoff
from mdl.scorecards.conversion import as_scorecard

RULE = 'if a > 6 then "y" else if b > 4 then "n" else if a > 2 then "{}" else "n"'
CARD = 'Points for "y"; every 2 points double the odds against "n": -7 to start, +1 per 1 of a'
TREE = CARD.replace(": ", ": if b > 7 then +1 to start else ")
THREE = CARD + '; Points for "z": -5 to start, +1 per 2 of b'


def choice_bits(program, cutoff, is_searched=False):
    return family_of(program).evaluation.cutoff_bits(program, cutoff, is_searched)


def sample(seed, labels="ny", rows=300):
    random = np.random.default_rng(seed)
    a, b = random.integers(0, 10, (2, rows))
    y = np.where(random.random(rows) < a / 14, "y", random.choice([*labels.replace("y", "")], rows))
    return {"a": a, "b": b}, y


@pytest.fixture
def saved(tmp_path):
    def save(text, labels="ny"):
        mdl.score(text, *sample(0, labels), output=tmp_path / "model.json")
        return mdl.load(tmp_path / "model.json")

    return save


@pytest.mark.parametrize(
    ("text", "labels", "weights"),
    [
        (RULE.format("n"), "ny", None),
        (RULE.format("n"), "ny", {"n": 1, "y": 5}),
        (RULE.format("z"), "nyz", None),
        (CARD, "ny", None),
        (THREE, "nyz", None),
    ],
)
def test_figures_are_scikit_learns(saved, text, labels, weights):
    model, (X, y) = saved(text, labels), sample(1, labels)
    picks = {
        "given": replace(model.picks["given"], training=replace(model.training, weights=weights))
    }
    model = replace(model, picks=picks, class_weights=weights)
    record, chances = mdl.score(model, X, y), model.predict_proba(X).round(12)
    ranked = chances[:, 1] if len(labels) == 2 else chances
    assert record.auc == pytest.approx(metrics.roc_auc_score(y, ranked, multi_class="ovr"))
    assert record.log_loss == pytest.approx(metrics.log_loss(y, chances))
    assert record.brier == pytest.approx(metrics.brier_score_loss(y, chances, pos_label="y"))
    precision, recall, *_ = metrics.precision_recall_fscore_support(
        y, model.predict(X), zero_division=np.nan
    )
    assert np.array([*record.precision.values()], float) == pytest.approx(precision, nan_ok=True)
    assert [*record.recall.values()] == pytest.approx(recall)
    sizes = [(weights or {}).get(label, 1) for label in y]
    right = metrics.accuracy_score(y, model.predict(X), sample_weight=sizes)
    assert record.weighted_error == pytest.approx(1 - right)


def test_a_rule_says_where_its_chances_come_from(saved):
    text, rows = RULE.format("n"), sample(1)
    typed, stored = mdl.score(text, *rows), mdl.score(saved(text), *rows)
    assert (typed.chances_from, stored.chances_from) == ("these rows", "training rows")
    assert typed.log_loss < stored.log_loss
    assert "each branch's shares of these rows" in str(typed)


def test_a_label_that_is_never_answered_has_no_precision():
    assert mdl.score('"n"', *sample(0)).precision["y"] is None


@pytest.mark.parametrize("text", [RULE.format("n"), CARD, TREE])
def test_each_listed_cutoff_flags_what_the_table_says(saved, text):
    model, (X, y) = saved(text), sample(1)
    rows = mdl.score(model, X, y, holdout=True).cutoffs
    assert len(rows) == len(set(model.predict_proba(X)[:, 1].round(12)))
    for row in rows:
        flagged = model.predict(X, cutoff={"y": row.chance}) == "y"
        assert (row.flagged, row.recall) == (flagged.sum(), flagged[y == "y"].mean())
        assert row.precision == (y[flagged] == "y").mean()
        cut = mdl.score(model, X, y, holdout=True, cutoff={"y": row.chance})
        assert (cut.recall["y"], cut.errors) == (row.recall, (flagged != (y == "y")).sum())
        assert row.least_recall == pytest.approx(1 - cut.class_holdout_bounds["y"])
        other = {"n": 1 - row.chance}
        assert mdl.score(model, X, y, cutoff=other).errors == sum(
            model.predict(X, cutoff=other) != y
        )


@pytest.mark.parametrize("text", [RULE.format("n"), CARD])
def test_the_same_answers_cost_more_as_a_cutoff(saved, text):
    model, rows = saved(text), sample(1)
    plain, cut = (mdl.score(model, *rows, holdout=True, cutoff=c) for c in (None, {"y": 0.5001}))
    assert cut.confusion == plain.confusion
    bits = choice_bits(model.tree, cut.cutoff)
    fixed, counts = plain.charge
    assert cut.certificate == mdl.bounds.certificate(cut.errors, 300, 0.05, fixed + bits, counts)
    assert cut.holdout_bound > plain.holdout_bound
    assert all(cut.class_certificates[k] > plain.class_certificates[k] for k in "ny")


def test_the_choices_of_a_cutoff_obey_kraft():
    rule = mdl.Grammar.load("classifier").parse(RULE.format("n"))
    cutoff = Cutoff("y", 0.3, "n")
    assert 2**4 * 2 ** -choice_bits(rule, cutoff) == 1
    chain = mdl.Grammar.load("classifier").parse('if a > 1 then "y" else ' * 9 + '"n"')
    assert 2 * 11 * 2 ** -choice_bits(chain, cutoff, is_searched=True) == pytest.approx(1)
    score = mdl.Grammar.load("points").parse(CARD.replace("every 2", "every 20"))
    cuts = [Cutoff("y", 1 / (1 + 2 ** (-lead / 20)), "n") for lead in range(-255, 256)]
    leads = [cut.least_lead(score.heading) for cut in cuts]
    assert leads == [*range(-255, 0), 1, *range(1, 256)]
    cuts[255] = InclusiveCutoff(*cuts[255])
    assert 0.99 < 2 * sum(2 ** -choice_bits(score, cut) for cut in cuts) <= 1
    constant = mdl.Grammar.load("classifier").parse('"n"')
    assert choice_bits(constant, cutoff) == 1 + mdl.bounds.text_bits("y")


def test_a_holdout_bound_survives_a_cutoff_fitted_to_noise():
    """A typed rule's chances come from the scored rows, so its cut-off fits them. All risks are
    one half; the control is the same bound without the charge for the cut-off."""
    text = "".join(f'if a > {n} then "y" else ' for n in range(30, -1, -1)) + '"n"'
    schema = replace(mdl.read_table({"a": [0, 31]}, ["n", "y"]).schema, declared=True)
    failures = control = 0
    for seed in range(20):
        y = np.random.default_rng(seed).choice(["n", "y"], 128)
        asked = {"schema": schema, "holdout": True, "cutoff": {"y": 0.5}}
        record = mdl.score(text, {"a": np.arange(128) % 32}, y, **asked)
        failures += record.holdout_bound < 0.5
        control += mdl.bounds.binomial_upper(record.errors, 128, 0.05) < 0.5
    assert (failures <= 1, control >= 15) == (True, True)


def test_a_cutoff_is_refused_where_it_cannot_apply(saved, tmp_path):
    cutoff = {"y": 0.2}
    with pytest.raises(mdl.MdlError, match="needs two labels, not 3"):
        saved(THREE, "nyz").predict(sample(0)[0], cutoff=cutoff)
    with pytest.raises(mdl.MdlError, match="some rows have 'z' too"):
        mdl.score(saved(CARD), *sample(0, "nyz"), cutoff=cutoff)
    with pytest.raises(mdl.MdlError, match="holds no cutoff"):
        mdl.score(CARD, *sample(0), cutoff=cutoff, output=tmp_path / "other.json")


def test_a_cut_rule_is_shown_with_its_new_answers(saved):
    lines = str(mdl.score(saved(RULE.format("n")), *sample(0), cutoff={"y": 0.2})).splitlines()
    assert [line.split('"')[1] for line in lines[:4]] == ["y", "y", "y", "n"]
    assert 'Cut-off: "y" from a chance of 0.2 upward' in lines


def test_a_weighted_run_is_compared_with_the_weighted_baseline():
    X, y = {"a": np.arange(100) // 10}, [*"n" * 95, *"y" * 5]
    record = mdl.score('if a > 7 then "y" else "n"', X, y)
    text = str(replace(record, weights={"n": 1, "y": 19}))
    assert "the best label alone has a weighted error of 50.0%" in text
    assert "7.9% weighted error (84% less); 15 of 100 rows wrong" in text
    assert '20 rows, 15 wrong, 25.0% "y"' in text


@pytest.mark.parametrize("text", [RULE.format("n"), CARD])
def test_a_label_that_had_no_chance_makes_the_log_loss_infinite(saved, text):
    assert mdl.score(saved(text), *sample(1, "nyz")).log_loss == np.inf


def test_weighted_rows_claim_no_saved_bits():
    X, y = sample(0)
    assert mdl.score(CARD, X, y).saved_bits > 0
    assert mdl.score(CARD, X, y, weight=1 + X["b"]).saved_bits is None


def test_a_start_for_the_other_label_keeps_its_chances(saved):
    text = TREE + ", -2 per 2 of b above 3, +3 if a > 4 and b <= 2"
    model, (X, y) = saved(text), sample(0)
    mirrored = as_scorecard(model.tree, mdl.read_table(X, y), model.grammar, "n")
    assert mirrored.heading.label == "n"
    assert saved(model.grammar.format(mirrored)).predict_proba(X) == pytest.approx(
        model.predict_proba(X)
    )
