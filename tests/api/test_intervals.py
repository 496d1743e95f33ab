"""The figures that a validator asks for, against scikit-learn, scipy and a bootstrap."""

import numpy as np
import pandas as pd
import pytest
from scipy import optimize, special, stats
from sklearn import metrics
from sklearn.linear_model import LogisticRegression

import mdl

CARD = (
    'Points for "y"; every 4 points double the odds against "n": '
    "-2 to start, +1 per 0.2 of x around 0"
)
FIGURES = ["auc", "log_loss", "brier", "calibration_slope", "calibration_intercept"]


def patients(count, seed=0):
    random = np.random.default_rng(seed)
    x, frailty = random.normal(size=(2, count))
    draws = random.random(count)
    label = np.where(draws < special.expit(0.7 * x - 0.5), "y", "n")
    rows = {"x": x.round(2), "rival": (x + frailty).round(2), "sex": random.choice([*"fm"], len(x))}
    return pd.DataFrame(rows | {"case": np.arange(count), "label": label})


@pytest.fixture(scope="module")
def model(tmp_path_factory):
    path = tmp_path_factory.mktemp("card") / "card.json"
    mdl.score(CARD, patients(500, 9), target="label", output=path)
    return mdl.load(path)


def reference(chances, is_positive):
    odds = special.logit(chances)
    slope = LogisticRegression(C=np.inf, tol=1e-10).fit(odds[:, None], is_positive).coef_[0, 0]
    intercept = optimize.brentq(lambda a: (special.expit(a + odds) - is_positive).sum(), -9, 9)
    scores = (metrics.roc_auc_score, metrics.log_loss, metrics.brier_score_loss)
    return [*(score(is_positive, chances) for score in scores), slope, intercept]


def test_the_figures_and_their_intervals_match_a_bootstrap(model):
    rows = patients(1500)
    found = mdl.score(model, rows, holdout=True)
    chances, is_positive = model.predict_proba(rows)[:, 1], (rows.label == "y").to_numpy()
    assert [getattr(found, key) for key in FIGURES] == pytest.approx(
        reference(chances, is_positive), abs=1e-5
    )
    draws = np.random.default_rng(1).integers(len(rows), size=(300, len(rows)))
    ends = np.quantile(
        [reference(chances[d], is_positive[d]) for d in draws], [0.025, 0.975], axis=0
    )
    for key, (low, high) in zip(FIGURES, ends.T, strict=True):
        assert found.intervals[key] == pytest.approx((low, high), abs=(high - low) / 8), key


def test_the_intervals_cover_on_small_samples(model):
    truth, hits = mdl.score(model, patients(200_000, 1)), dict.fromkeys(FIGURES, 0)
    table = mdl.read_table(patients(100 * 300, 2), schema=model.schema, independent=True)
    for start in range(0, table.rows.count, 100):
        found = mdl.score(model, table.take(np.arange(start, start + 100)), holdout=True)
        for key, (low, high) in found.intervals.items():
            hits[key] += low <= getattr(truth, key) <= high
    assert all(0.91 <= count / 300 <= 0.99 for count in hits.values()), hits


def test_copies_in_a_group_are_no_evidence_and_counts_are(model):
    rows = patients(300)
    plain = mdl.score(model, rows, holdout=True).intervals
    copied = rows.loc[rows.index.repeat(4)]
    grouped = mdl.score(model, copied, holdout=True, group="case").intervals
    counted = mdl.score(model, rows.assign(n=4), holdout=True, count="n").intervals
    expanded = mdl.score(model, copied, holdout=True, independent=True).intervals
    for key in FIGURES:
        assert grouped[key] == pytest.approx(plain[key])
        assert counted[key] == pytest.approx(expanded[key])
        assert np.ptp(counted[key]) == pytest.approx(np.ptp(plain[key]) / 2, rel=0.05)


def test_only_held_out_rows_with_fixed_chances_give_intervals(model):
    rows, rule = patients(200), 'if x > 0 then "y" else "n"'
    assert mdl.score(model, rows).intervals is None
    assert all(band.bounds is None for band in mdl.score(model, rows).bands)
    by_hand = mdl.score(rule, rows, target="label", holdout=True)
    assert (by_hand.intervals, by_hand.bands[0].bounds) == (None, None)
    wide, narrow = (
        mdl.score(model, rows, holdout=True, delta=d).intervals["auc"] for d in (0.001, 0.3)
    )
    assert wide[0] < narrow[0] < narrow[1] < wide[1]


def test_a_flawless_test_still_leaves_room_for_error(tmp_path):
    x = np.arange(200)
    model = mdl.learn(
        x[:, None] // 100, x >= 100, test=0.2, effort=0.01, output=tmp_path / "m.json"
    )
    found = model.test.intervals
    assert found["auc"] == pytest.approx((0.025 ** (1 / min(model.test.label_counts.values())), 1))
    assert found["brier"][1] > 0.08
    assert found["calibration_slope"] is model.test.calibration_slope is None
    assert mdl.load(tmp_path / "m.json").test.intervals == found


def test_with_three_labels_the_auc_has_an_interval():
    random = np.random.default_rng(0)
    x = random.normal(size=900).round(1)
    y = np.digitize(x + random.normal(size=900), [-0.6, 0.6])
    model = mdl.risk(x[:300, None], y[:300], effort=0.02)
    found, chances = (
        mdl.score(model, x[300:, None], y[300:], holdout=True),
        model.predict_proba(x[300:, None]),
    )
    draws = random.integers(600, size=(200, 600))
    aucs = [metrics.roc_auc_score(y[300:][d], chances[d], multi_class="ovr") for d in draws]
    assert found.intervals["auc"] == pytest.approx(np.quantile(aucs, [0.025, 0.975]), abs=0.008)
    assert found.intervals["calibration_slope"] is None


def test_the_bands_bounds_are_exact_and_do_not_depend_on_the_test_labels():
    model, rows = (
        mdl.risk(patients(600, 3)[["x", "label"]], target="label", effort=0.02),
        patients(900),
    )
    bands = mdl.score(model, rows, holdout=True).bands
    assert len(bands) == len(model.bands)
    for band in bands:
        exact = stats.binomtest(band.positives, band.rows).proportion_ci(1 - 0.05 / len(bands))
        assert band.bounds == pytest.approx(tuple(exact), abs=1e-9)
    other = mdl.score(model, rows.assign(label=np.where(rows.x > 1, "y", "n")), holdout=True).bands
    assert [band.rows for band in other] == [band.rows for band in bands]


def test_cut_offs_have_specificity_and_net_benefit(model):
    rows = patients(400)
    for point in mdl.score(model, rows).cutoffs:
        answers = model.predict(rows, cutoff={"y": point.chance})
        (tn, fp), (_, tp) = metrics.confusion_matrix(rows.label, answers)
        assert point.specificity == pytest.approx(tn / (tn + fp))
        assert point.net_benefit == pytest.approx(
            (tp - fp * point.chance / (1 - point.chance)) / 400
        )


def test_each_subgroup_has_the_figures_of_its_own_rows(model):
    rows = patients(400)
    rows.loc[:9, "sex"] = None
    found = mdl.score(model, rows, by="sex", holdout=True, cutoff={"y": 0.3})
    assert [*found.by] == ["f", "m", "(missing)"]
    alone = mdl.score(model, rows[rows.sex == "m"], holdout=True, cutoff={"y": 0.3})
    for key in ("rows", "errors", "auc", "calibration_slope", "intervals"):
        assert getattr(found.by["m"], key) == getattr(alone, key)
    quarters = mdl.score(model, rows, by="case").by
    assert [*quarters] == ["0 to 99", "100 to 199", "200 to 299", "300 to 399"]
    assert mdl.score(model, rows, by="case < 30").by["true"].rows == 30
    assert "by sex" in str(found)


def test_a_challengers_difference_matches_a_paired_bootstrap(model):
    rows = patients(800)
    found = mdl.score(model, rows, against="rival").against
    ours, is_positive = model.predict_proba(rows)[:, 1], (rows.label == "y").to_numpy()

    def gap(d):
        own, rival = (
            metrics.roc_auc_score(is_positive[d], s[d]) for s in (ours, rows.rival.to_numpy())
        )
        return own - rival

    gaps = [*map(gap, np.random.default_rng(0).integers(800, size=(300, 800)))]
    assert found.auc.difference == pytest.approx(gap(slice(None)))
    assert found.auc.interval == pytest.approx(np.quantile(gaps, [0.025, 0.975]), abs=0.007)
    assert found.log_loss is found.error is None
    assert mdl.score(model, rows.assign(rival=-rows.rival), against="rival").against == found


def test_a_challenger_may_be_chances_answers_or_a_model(model, caplog):
    rows = patients(300)
    rows["chance"], rows["answer"] = special.expit(rows.rival), np.where(rows.rival > 0, "y", "n")
    rows.loc[:4, "answer"] = None
    by_chance = mdl.score(model, rows, against="chance").against
    assert by_chance.log_loss.challenger == pytest.approx(metrics.log_loss(rows.label, rows.chance))
    by_answer = mdl.score(model, rows, against="answer").against
    assert by_answer.rows == 295
    assert by_answer.error.challenger == pytest.approx((rows.answer != rows.label)[5:].mean())
    rival = mdl.learn(patients(300, 5)[["rival", "label"]], target="label", effort=0.01)
    found = mdl.score(model, rows, against=rival).against
    assert found.brier.challenger == pytest.approx(mdl.score(rival, rows).brier)
    assert found.brier.interval[0] < found.brier.difference < found.brier.interval[1]
    assert mdl.score(model, patients(300, 5), against=rival).against.brier.interval is None
    assert "fitted to these rows" in caplog.text
    with pytest.raises(mdl.MdlError, match="must hold labels"):
        mdl.score(model, rows, against="sex")
