import inspect
import pickle
import subprocess
import sys

import numpy as np
import pandas as pd
import polars as pl
import pytest
from sklearn.base import clone
from sklearn.impute import SimpleImputer
from sklearn.model_selection import GridSearchCV, cross_val_score
from sklearn.pipeline import make_pipeline
from sklearn.utils.estimator_checks import check_dataframe_column_names_consistency, check_estimator

import mdl
from mdl.data.schema import Column, Schema

QUICK = mdl.OccamClassifier(effort=0.02)
STEPS = np.repeat([[0], [1], [2]], 30, axis=0)


@pytest.fixture(scope="module")
def orders():
    random = np.random.default_rng(0)
    frame = pd.DataFrame(
        {
            "plan": pd.Categorical(random.choice(["free", "pro", None], 200)),
            "seats": pd.array(random.choice([1, 2, 8, 9, None], 200), dtype="Int64"),
            "note": [f"order {number}" for number in range(200)],
        }
    )
    keeps = (frame["plan"] == "pro") & (frame["seats"] > 5).fillna(False)
    return frame, pd.Series(np.where(keeps, "stays", "leaves"), name="outcome")


@pytest.mark.filterwarnings("ignore::sklearn.exceptions.SkipTestWarning")
@pytest.mark.parametrize("name", ["OccamClassifier", "RiskClassifier"])
def test_passes_the_checks_of_scikit_learn(name):
    estimator = getattr(mdl, name)(effort=0.005)
    check_estimator(estimator)
    check_dataframe_column_names_consistency(name, estimator)


def test_parameters_are_the_keywords_of_learn():
    keywords = inspect.signature(mdl.learn).parameters
    left_out = {
        "X",
        "y",
        "target",
        "output",
        "progress",
        "encoding",
        "sheet",
        "test",
        "test_where",
        "header_row",
        "test_output",
        "folds",
        "top",
        "all",
    }
    defaults = {name: keywords[name].default for name in keywords.keys() - left_out}
    assert mdl.OccamClassifier().get_params() == defaults


def test_raw_frames_and_lists_give_one_program(orders):
    X, y = orders
    fitted = clone(QUICK).fit(X, y)
    assert fitted.predict(X).tolist() == y.tolist()
    assert fitted.model_.schema.target == "outcome"
    plain = X.astype(object).where(X.notna(), None)
    polars = clone(QUICK).fit(pl.DataFrame(plain.to_dict("list")), pl.Series(y.tolist()))
    assert polars.model_.program == fitted.model_.program
    rows = plain.to_numpy().tolist()
    assert clone(QUICK).fit(rows, y.tolist()).predict(rows).tolist() == y.tolist()


def test_an_array_is_matched_to_the_columns_of_a_frame(orders):
    X, y = orders
    fitted = clone(QUICK).set_params(ignore=["note"]).fit(X, y)
    with pytest.warns(UserWarning, match="feature names"):
        assert fitted.predict(X.to_numpy()).tolist() == y.tolist()


@pytest.mark.parametrize(
    "classes",
    [
        np.array([10, 9, -1], dtype=np.int8),
        np.array([10.0, 9.0, 100.0], dtype=np.float32),
        np.array([True, False, True]),
        np.array(["b", "B", " a"]),
        np.array(["10", "9", "NA"], dtype=object),
    ],
    ids=str,
)
def test_labels_keep_their_type_and_probabilities_their_order(classes):
    y = np.repeat(classes, 30)
    fitted = clone(QUICK).fit(STEPS, y)
    np.testing.assert_array_equal(fitted.classes_, np.unique(classes), strict=True)
    np.testing.assert_array_equal(fitted.predict(STEPS), y, strict=True)
    assert (fitted.classes_[fitted.predict_proba(STEPS).argmax(axis=1)] == y).all()


@pytest.mark.parametrize("class_weight", [None, "balanced", {2: 1, 10: 5, 11: 1}])
def test_the_likeliest_class_is_the_prediction_on_noisy_rows(class_weight):
    random = np.random.default_rng(1)
    X = random.integers(0, 10, (300, 3))
    y = np.array([2, 10, 11])[np.digitize(X[:, 0] + random.normal(0, 2, 300), [5, 8])]
    fitted = clone(QUICK).set_params(class_weight=class_weight).fit(X, y)
    assert (fitted.classes_[fitted.predict_proba(X).argmax(axis=1)] == fitted.predict(X)).all()


def test_a_label_that_only_the_schema_lists_is_a_class():
    schema = Schema((Column("x0", "number", high=2),), "y", ("1", "2", "3"), declared=True)
    fitted = clone(QUICK).set_params(schema=schema).fit(STEPS, np.repeat([3, 1, 1], 30))
    assert fitted.classes_.tolist() == [1, 2, 3]
    assert fitted.predict_proba([[0]])[0] == pytest.approx([1 / 33, 1 / 33, 31 / 33])


@pytest.mark.parametrize("y", [["a", None], ["a", ""], ["a", "a "], [1.0, np.nan], [0.5, 1.5]])
def test_unusable_labels_are_refused(y):
    with pytest.raises(ValueError, match=r"label|NaN"):
        clone(QUICK).fit([[0], [1]], y)


@pytest.mark.parametrize("hold", [pd.DataFrame, pl.DataFrame, pl.LazyFrame])
def test_a_frame_is_matched_to_the_columns_of_an_array_by_position(hold):
    X, y = np.c_[STEPS, 0 * STEPS], np.repeat([0, 1, 1], 30)
    fitted = clone(QUICK).fit(X, y)
    with pytest.warns(UserWarning, match="feature names"):
        assert fitted.predict(hold({"x1": X[:, 0], "x0": X[:, 1]})).tolist() == y.tolist()


def test_a_weight_may_be_for_a_label_that_a_fold_lacks(caplog):
    weighted = clone(QUICK).set_params(class_weight={1: 2, 7: 5})
    assert weighted.fit(STEPS, np.repeat([0, 1, 1], 30)).model_.class_weights == {"0": 1, "1": 2}
    assert "No row has the label 7" in caplog.text


def test_y_may_be_a_frame_whose_one_column_is_called_name():
    y = pd.DataFrame({"name": np.repeat(["a", "b", "b"], 30)})
    with pytest.warns(UserWarning, match="column-vector"):
        assert clone(QUICK).fit(STEPS, y).score(STEPS, y) == 1


def test_works_in_model_selection_and_pickle(orders):
    X, y = orders
    assert cross_val_score(QUICK, X, y, cv=2, scoring="roc_auc").tolist() == [1, 1]
    pipeline = make_pipeline(SimpleImputer(), QUICK)
    grid = GridSearchCV(pipeline, {"occamclassifier__max_depth": [0, 1]}, cv=2)
    seats, many = X[["seats"]], (X["seats"] > 7).fillna(False).astype(bool)
    assert grid.fit(seats, many).best_params_ == {"occamclassifier__max_depth": 1}
    assert pickle.loads(pickle.dumps(grid)).predict(seats).tolist() == many.tolist()


def test_says_what_to_install_without_scikit_learn():
    script = "import sys; sys.modules['sklearn'] = None; import mdl; mdl.OccamClassifier"
    run = subprocess.run([sys.executable, "-c", script], capture_output=True, text=True)
    assert (
        "the classifiers need scikit-learn 1.6 or later: install it" in run.stderr.splitlines()[-1]
    )
