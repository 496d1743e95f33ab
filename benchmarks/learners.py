"""Our learners and their peers, for accuracy.py.

Each fits X and the label codes y, and yields the `Answers` of every model that the fit gives. One
that takes only two labels yields nothing on a table with more.
"""

from typing import NamedTuple

import numpy as np
import pandas as pd
from sklearn.ensemble import HistGradientBoostingClassifier
from sklearn.impute import SimpleImputer
from sklearn.linear_model import LogisticRegression
from sklearn.model_selection import GridSearchCV
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler
from sklearn.tree import DecisionTreeClassifier

import mdl


class Answers(NamedTuple):
    name: str
    answers: np.ndarray
    chances: np.ndarray
    tests: float


def answered(name, model, X_test, tests=np.nan):
    return Answers(name, model.predict(X_test), model.predict_proba(X_test), tests)


def one_hot(X, like):
    columns = pd.get_dummies(like).columns
    return pd.get_dummies(X).reindex(columns=columns, fill_value=0).to_numpy(float)


def rule(X, y, X_test):
    model = mdl.learn(X, y, threads=1)
    yield answered("`mdl learn`", model, X_test, model.tests)
    for objective in ("bound", "srm", "occam", "linear"):
        pick = model.choose(objective)
        yield answered(f"its pick by `{objective}`", pick, X_test, pick.tests)


def default_rule(X, y, X_test):
    yield next(rule(X, y, X_test))


def score(X, y, X_test):
    model = mdl.risk(X, y, threads=1)
    yield answered("`mdl risk`", model, X_test, model.tests)
    pick = model.choose("two-part")
    yield answered("its pick by `two-part`", pick, X_test, pick.tests)


def default_score(X, y, X_test):
    yield next(score(X, y, X_test))


def quick_score(X, y, X_test):
    model = mdl.risk(X, y, threads=1, effort=0.1)
    yield answered("at effort 0.1", model, X_test, model.tests)


def directed_score(X, y, X_test):
    """With the direction of each column whose correlation and linear coefficient agree."""
    if y.max() == 1:
        positive = np.bincount(y).argmin()
        fitted = _logistic_regression().fit(one_hot(X, X), y == positive)
        slopes = dict(zip(pd.get_dummies(X), fitted[-1].coef_[0], strict=True))
        signs = np.sign(X.select_dtypes("number").corrwith(pd.Series(y == positive, X.index)))
        agreed = {name: sign for name, sign in signs.items() if sign == np.sign(slopes[name])}
        up, down = ([name for name, sign in agreed.items() if sign == way] for way in (1, -1))
        model = mdl.risk(X, y, threads=1, positive=positive, increasing=up, decreasing=down)
        yield answered("with directions", model, X_test, model.tests)


def _logistic_regression():
    return make_pipeline(SimpleImputer(), StandardScaler(), LogisticRegression(max_iter=1000))


def logistic(X, y, X_test):
    fitted = _logistic_regression().fit(cells := one_hot(X, X), y)
    yield answered("logistic regression", fitted, one_hot(X_test, X), cells.shape[1])


def boosted(X, y, X_test):
    fitted = HistGradientBoostingClassifier(random_state=0).fit(one_hot(X, X), y)
    yield answered("boosted trees", fitted, one_hot(X_test, X))


def explainable_boosting(X, y, X_test):
    from interpret.glassbox import ExplainableBoostingClassifier

    fitted = ExplainableBoostingClassifier(outer_bags=2, n_jobs=1).fit(X, y)
    yield answered("explainable boosting", fitted, X_test)


def fast_risk_score(X, y, X_test):
    from imodels import FastRiskScoreClassifier

    if y.max() == 1:
        fitted = make_pipeline(SimpleImputer(), FastRiskScoreClassifier(k=10)).fit(one_hot(X, X), y)
        yield answered("FastRiskScore", fitted, one_hot(X_test, X))


def cart(X, y, X_test):
    sizes = {"max_leaf_nodes": [2**power for power in range(1, 8)]}
    search = GridSearchCV(DecisionTreeClassifier(random_state=0), sizes).fit(one_hot(X, X), y)
    tree = search.best_estimator_
    yield answered("CART", tree, one_hot(X_test, X), tree.get_n_leaves() - 1)


def fast_small_tree(X, y, X_test):
    from imodels import FastSmallTreeClassifier

    deciles = np.quantile(one_hot(X, X), np.arange(1, 10) / 10, axis=0, method="lower").T

    def binned(rows):
        cells = one_hot(rows, X)
        return np.hstack([cells[:, [at]] > np.unique(cuts) for at, cuts in enumerate(deciles)]) * 1

    fitted = FastSmallTreeClassifier(max(0.003, 2 / len(y)), time_limit=2).fit(binned(X), y)
    yield answered("FastSmallTree", fitted, binned(X_test), fitted.complexity_)


def figs(X, y, X_test):
    from imodels import FIGSClassifier

    fitted = FIGSClassifier(max_rules=12).fit(one_hot(X, X), y)
    yield answered("FIGS", fitted, one_hot(X_test, X), fitted.complexity_)
