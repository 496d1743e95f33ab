import json
from dataclasses import replace

import numpy as np
import pandas as pd
import pytest

import mdl
from mdl.cli.records import model_record
from mdl.coding.census import enumerate_programs
from mdl.coding.code import Code
from mdl.data.amounts import Amounts
from mdl.data.splits import fold_parts
from mdl.errors import DataError, MdlError
from mdl.language.evaluate import evaluate, mistakes, scorecard_points
from mdl.reading.sources import Source, read_rows
from mdl.search.layout import Layout

QUICK = {"target": "y", "effort": 0.01, "threads": 1}
SEARCHES = [mdl.learn, mdl.risk]


def grouped(seed, rows=60):
    random = np.random.default_rng(seed)
    age, dose = random.integers(0, 8, (2, rows))
    is_ill = random.random(rows) < 1 / (1 + np.exp(4 - age + (dose > 4)))
    columns = {"age": age, "dose": dose, "y": np.where(is_ill, "ill", "well")}
    return pd.DataFrame(columns | {"n": random.integers(0, 30, rows)})


def expanded(frame):
    return (
        frame.loc[frame.index.repeat(frame["n"])].drop(columns="n").sample(frac=1, random_state=0)
    )


def figures(model):
    record = json.loads(json.dumps(model_record(model)))
    for part in filter(None, (record, record["test"])):
        del part["count_column"], part["weight_column"]
    return record | {"seconds": 0, "fingerprint": model.fingerprint}


def read(frame, **amounts):
    return Source(frame, target="y", amounts=Amounts(**amounts)).table()


@pytest.mark.parametrize("search", SEARCHES)
@pytest.mark.parametrize(
    "options",
    [
        {},
        {"class_weight": "balanced", "increasing": ["age"], "max_tests": 2},
        {"test": 0.3, "folds": 2, "class_weight": {"ill": 3}},
        {"weight": "w", "test": 0.3, "folds": 2, "decreasing": ["dose"]},
    ],
    ids=str,
)
def test_counts_give_the_result_of_the_expanded_table(search, options):
    frame = grouped(0)
    if "weight" in options:
        frame["w"] = np.random.default_rng(0).lognormal(size=len(frame))
    model = search(frame, count="n", **options, **QUICK)
    assert model.tests
    assert figures(model) == figures(search(expanded(frame), **options, **QUICK))


def test_counts_decide_the_schema_and_its_notices():
    at = np.arange(40)
    frame = pd.DataFrame(
        {
            "skewed": at * 10,
            "word": [f"w{number}" for number in at],
            "typos": [*map(str, range(30)), *"abcdefghij"],
            "id": at,
            "y": at % 2,
            "n": np.where(at < 4, 500, 1),
        }
    )
    counted, whole, lines = read(frame, count="n"), read(expanded(frame)), read(frame)
    assert (counted.schema.columns, counted.notices) == (whole.schema.columns, whole.notices)
    assert all(a != b for a, b in zip(counted.schema.columns[:3], lines.schema.columns))  # noqa: B905
    assert "identifier" in " ".join(lines.notices)


@pytest.mark.parametrize("search", SEARCHES)
def test_a_billion_rows(search):
    frame = pd.DataFrame({"x": [0, 0, 1, 1], "y": [*"abab"], "n": [88e7, 1e7, 4e7, 7e7]})
    model = search(frame, count="n", class_weight="balanced", test=0.2, folds=2, **QUICK)
    assert model.rows + model.test.rows == 10**9
    assert model.test.rows == pytest.approx(2e8, rel=1e-3)
    assert model.errors + model.test.errors == 5e7
    assert 0.05 < model.certificate < 0.0502
    assert model.folds.error == pytest.approx(0.05, rel=1e-2)
    assert model.class_weights["b"] / model.class_weights["a"] == pytest.approx(11.5, rel=6e-3)


def test_folds_share_out_vast_counts_whatever_the_order():
    frame = grouped(1).assign(n=lambda rows: rows["n"] * 10**6)
    tables = read(frame, count="n"), read(frame[::-1], count="n")
    sizes = [[fold_parts(table, 3, at)[1].size for at in range(3)] for table in tables]
    assert sizes[0] == sizes[1]
    assert sum(sizes[0]) == frame["n"].sum()


def test_shortest_leaves_out_the_rows_of_count_zero():
    frame = pd.DataFrame({"x": [0, 0, 1], "y": [*"abb"], "n": [5, 0, 7]})
    model = mdl.shortest(frame, count="n", **QUICK)
    assert (model.rows, model.errors, model.optimal) == (12, 0, True)


@pytest.mark.parametrize("seed", range(6))
def test_weighted_rules_match_brute_force(seed):
    frame, random = grouped(seed, 40 + 200 * (seed % 2)), np.random.default_rng(seed)
    frame["w"] = random.integers(1, 4 if seed < 2 else 120, len(frame)) / 7
    frame.loc[0, ["w", "n"]] = 1 / 7, 1
    count, ill, most_tests = ("n" if seed % 3 else None), 1 + seed % 4, 1 + seed % 2
    frame = frame[frame["n"] > 0] if count else frame.drop(columns="n")
    options = {"count": count, "class_weight": {"ill": ill}, "max_tests": most_tests, "rate": 0}
    model = mdl.learn(frame, weight="w", max_bits=17, target="y", threads=1, **options)
    each, rows = frame["w"] * np.where(frame["y"] == "ill", ill, 1), frame.get("n", 1)
    table, code = read(frame, count=count, weight="w"), Code(model.grammar, model.schema)
    programs = (p for p in enumerate_programs(code, 17) if len(p.columns) <= most_tests)
    total = (each * rows).sum()
    least = min((each * rows) @ mistakes(p, table, model.grammar) / total for p in programs)
    assert model.optimal
    assert model.tests
    assert model.weighted_error == pytest.approx(least, rel=1e-12)
    assert model.effective_rows == pytest.approx(total**2 / (each**2 * rows).sum())


@pytest.mark.parametrize("most", [3, 200])
def test_a_layout_counts_each_row_and_each_weight_once(most):
    random = np.random.default_rng(most)
    table = read(grouped(2, 400), count="n")
    table = replace(table, weights=random.integers(1, most, table.rows.count))
    layout, totals = Layout.of(table), {}
    cells = zip(*table.rows.cells.values(), table.labels.codes, table.total_weights, strict=True)
    for age, dose, label, weight in cells:
        totals.setdefault((age, dose), [0, 0])[label] += weight
    assert (layout.copies == 0).any() == (most > 3)
    assert np.bitwise_count(layout.real) @ layout.copies == table.size
    assert layout.weigh(layout.real) == layout.total == table.total_weights.sum()
    assert layout.weigh(layout.unavoidable) == sum(map(min, totals.values()))


def test_a_sample_is_drawn_by_weight_and_is_worth_no_more_than_the_rows():
    frame = grouped(2, 3000).assign(
        w=lambda rows: np.where(rows["y"] == "ill", 9, 1) + rows["n"] / 9
    )
    layout = Layout.of(read(frame, weight="w"), {"ill": 1, "well": 3})
    small = layout.for_draws().sample(10**6)
    assert sum(small.sizes) == round(sum(layout.sizes)) < 3000
    assert small.totals[0] / small.total == pytest.approx(layout.totals[0] / layout.total, abs=0.03)


@pytest.mark.parametrize("search", SEARCHES)
def test_the_scale_of_weights_changes_nothing_and_bounds_count_plain_rows(search):
    frame = grouped(3, 300).drop(columns="n")
    weights = np.random.default_rng(3).lognormal(size=300)
    options = QUICK | {"increasing": ["age"], "class_weight": "balanced"}
    model, *scaled = (search(frame, weight=weights * by, **options) for by in (1, 1e-3, 1e6))
    assert all(figures(other) == figures(model) for other in scaled)
    plain = mdl.score(model.program, frame, target="y")
    assert (model.rows, model.errors, model.certificate) == (300, plain.errors, plain.certificate)
    assert model.saved_bits is None
    assert model.baseline == pytest.approx(0.5, abs=0.003)
    chances = model.predict_proba(pd.DataFrame({"age": range(8), "dose": 3}))[:, 0]
    assert (np.diff(chances) >= 0).all()
    assert chances[0] < chances[-1]


@pytest.mark.parametrize("search", SEARCHES)
def test_a_weight_is_no_evidence(search):
    frame = grouped(4, 200).assign(y=np.random.default_rng(4).permutation(200) % 2)
    frame["n"] *= 1000
    assert search(frame, count="n", **QUICK).tests
    assert not search(frame, weight="n", **QUICK).tests


@pytest.mark.parametrize("search", SEARCHES)
def test_weights_shift_chances_and_weigh_the_errors_of_a_cutoff(search):
    frame = grouped(5, 400).assign(n=lambda rows: np.where(rows["y"] == "ill", 3, 1))
    model = search(frame, weight="n", **QUICK)
    chances = model.predict_proba(frame)[:, 0]
    share = np.average(frame["y"] == "ill", weights=frame["n"])
    assert np.average(chances, weights=frame["n"]) == pytest.approx(share, abs=0.03)
    for cutoff in ({"ill": 0.05}, {"ill": 0.97}):
        wrong = np.average(model.predict(frame, cutoff=cutoff) != frame["y"], weights=frame["n"])
        assert mdl.score(model, frame, cutoff=cutoff).weighted_error == pytest.approx(wrong)


def test_weights_stay_with_their_rows():
    frame = pd.DataFrame({"x": [0, 0, 0, 0], "y": [None, "a", "b", "c"]})
    model = mdl.learn(frame, weight=[np.nan, 1, 4, 0], **QUICK)
    assert (model.program, model.weighted_error, model.labels) == ('"b"', 0.2, ("a", "b"))


@pytest.mark.parametrize(
    ("amounts", "message"),
    [
        ({"weight": [1, -1, 1]}, "weight of row 2 is -1"),
        ({"weight": [1, 1, None]}, "weight of row 3 is missing"),
        ({"weight": [np.inf, 1, 1]}, "weight of row 1 is inf"),
        ({"weight": [0, 0, 0]}, "weight of zero"),
        ({"weight": [1, 1]}, "X has 3 rows"),
        ({"weight": ["a", 1, 1]}, "must be numbers"),
        ({"weight": "text"}, "weight of row 2 is missing or no finite number"),
        ({"count": "half"}, "count of row 3 is 0.5"),
        ({"count": "vast"}, "more than the limit"),
        ({"count": "hal"}, "no column 'hal'"),
        ({"count": [1, 1, 1]}, "count must be a column's name"),
        ({"count": "y"}, "different columns"),
        ({"count": "x", "weight": "x"}, "different columns"),
    ],
    ids=str,
)
def test_bad_amounts_are_refused_by_name(amounts, message):
    columns = {"x": [1, 2, 3], "y": [*"aab"], "half": [1, 2, 0.5], "text": ["1", "two", "3"]}
    with pytest.raises(MdlError, match=message):
        mdl.learn(columns | {"vast": [1e300, 1, 1]}, **amounts, **QUICK)


@pytest.mark.parametrize("search", SEARCHES)
def test_weights_that_leave_no_room_for_exact_sums_are_refused(search):
    columns = {"x": [0, 1], "y": [*"ab"], "n": [4e9, 4e9]}
    with pytest.raises(MdlError, match="8,000,000,000 rows are too many for these weights"):
        search(columns, count="n", weight=[1, 1.37], **QUICK)


def test_a_table_that_is_read_takes_no_amounts():
    with pytest.raises(DataError, match="count or weight"):
        mdl.learn(read(grouped(0)), count="n")


@pytest.mark.parametrize("search", SEARCHES)
def test_a_model_keeps_and_shows_what_was_asked(search, tmp_path, caplog):
    grouped(6).assign(w=lambda rows: 1.5 + rows["dose"]).to_csv(
        path := tmp_path / "t.csv", index=False
    )
    options = {"count": "n", "weight": "w", "increasing": ["age"], "max_tests": 3, "effort": 0.01}
    model = search(path, output=tmp_path / "m.json", **options)
    loaded = mdl.load(tmp_path / "m.json")
    assert (loaded.count_column, loaded.weight_column, loaded.row_weights) == ("n", "w", "relative")
    assert (figures(loaded), str(loaded)) == (figures(model), str(model))
    np.testing.assert_array_equal(loaded.predict_proba(path), model.predict_proba(path))
    for text in (str(loaded), mdl.export.report(loaded, path)):
        for said in ("as n says", "weighted by w", "never falls as age", "of the 3 allowed"):
            assert said in text
    again = mdl.score(loaded, path)
    assert (again.certificate, again.weighted_error) == (model.certificate, model.weighted_error)
    assert mdl.score(model.program, path, count="n", weight="w").sample == again.sample
    assert search(path, start=loaded, effort=0.001).rows == model.rows
    assert mdl.score(loaded, expanded(grouped(6))).tallies == again.tallies
    assert "no column 'n', so each row has the count 1" in caplog.text


@pytest.mark.parametrize("kind", [mdl.OccamClassifier, mdl.RiskClassifier])
def test_whole_sample_weights_fit_like_copies_and_are_no_rows(kind):
    frame = grouped(7)
    X, estimator = frame[["age", "dose"]], kind(effort=0.01, class_weight="balanced")
    copied = expanded(frame)
    expected = estimator.fit(copied[X.columns], copied["y"]).predict_proba(X)
    whole = estimator.model_
    np.testing.assert_array_equal(
        estimator.fit(X, frame["y"], frame["n"]).predict_proba(X), expected
    )
    model = estimator.model_
    assert (model.program, model.value) == (whole.program, whole.value)
    assert (model.rows, model.row_weights) == ((frame["n"] > 0).sum(), "copies")
    assert (
        model.certificate == mdl.score(model, frame[frame["n"] > 0]).certificate > whole.certificate
    )
    relative = estimator.fit(X, frame["y"], frame["n"] / 7).model_
    assert (relative.row_weights, relative.effective_rows < 60) == ("relative", True)
    with pytest.raises(MdlError, match="not both"):
        kind(weight="age").fit(X, frame["y"], frame["n"])


@pytest.mark.parametrize("labels", [2, 3])
@pytest.mark.parametrize(("count", "ill"), [(None, 1), ("n", 1), ("n", 3)])
def test_a_weighted_score_has_the_figures_of_a_plain_count(labels, count, ill):
    def rows(seed):
        frame = grouped(seed, 150).query("n > 0").assign(w=lambda f: (1 + f["n"] % 5) / 7)
        frame.loc[(frame["dose"] < 2) & (labels > 2), "y"] = "away"
        return frame if count else frame.drop(columns="n")

    def plain(program, frame):
        """The weighted log loss and error, and the number of rows that they are worth."""
        each, copies = frame["w"] * np.where(frame["y"] == "ill", ill, 1), frame.get("n", 1)
        cells, shares = read_rows(frame, model.schema, ["age", "dose"]), each * copies
        tree, shares = model.grammar.parse(program), shares / shares.sum()
        points = scorecard_points(tree, cells, model.grammar)
        odds = {
            k: 2.0 ** (points.get(k, 0 * frame["age"].values) / tree.heading.doubling)
            for k in model.labels
        }
        own = sum((frame["y"] == label) * odds[label] for label in odds) / sum(odds.values())
        wrong = frame["y"] != evaluate(tree, cells, model.grammar).tolist()
        return shares @ -np.log(own), shares @ wrong, 1 / (shares**2 / copies).sum()

    training, test = rows(0), rows(1)
    asked = {"count": count, "weight": "w", "class_weight": {"ill": ill}, "test": test}
    model = mdl.risk(training, **asked, **QUICK)
    assert model.tests
    for point in model.frontier:
        loss, error, _ = plain(point.program, training)
        assert (point.log_loss, point.weighted_error) == pytest.approx((loss, error), abs=1e-5)
        assert (point.test_log_loss, point.test_error) == pytest.approx(
            plain(point.program, test)[:2]
        )
    loss, error, worth = plain(model.program, training)
    assert (model.weighted_error, model.effective_rows) == pytest.approx((error, worth))
    assert model.value == pytest.approx(model.bits + worth * loss / np.log(2), abs=0.002)
