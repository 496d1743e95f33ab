"""Test accuracy against size, for each objective and for peers, on the same five folds.

FOLDER holds tables as *.csv.gz whose target is the last column. Peers get one-hot columns.
"""

import argparse
import time
import warnings
from collections import defaultdict
from concurrent.futures import ProcessPoolExecutor
from functools import partial
from pathlib import Path

import numpy as np
import pandas as pd
from sklearn.ensemble import HistGradientBoostingClassifier
from sklearn.model_selection import GridSearchCV, StratifiedKFold
from sklearn.tree import DecisionTreeClassifier

import mdl

OBJECTIVES = ("two-part", "bound", "srm", "occam", "linear")


def boosted(X, y, X_test):
    return HistGradientBoostingClassifier(random_state=0).fit(X, y).predict(X_test), np.nan


def cart(X, y, X_test):
    sizes = {"max_leaf_nodes": [2**power for power in range(1, 8)]}
    tree = GridSearchCV(DecisionTreeClassifier(random_state=0), sizes).fit(X, y).best_estimator_
    return tree.predict(X_test), tree.get_n_leaves() - 1


def fast_small_tree(X, y, X_test):
    from imodels import FastSmallTreeClassifier

    cuts = [np.unique(np.quantile(column, np.arange(1, 10) / 10, method="lower")) for column in X.T]

    def binned(rows):
        return np.hstack([rows[:, [at]] > cut for at, cut in enumerate(cuts)]).astype(int)

    model = FastSmallTreeClassifier(max(0.003, 2 / len(y)), time_limit=2).fit(binned(X), y)
    return model.predict(binned(X_test)), model.complexity_


def figs(X, y, X_test):
    from imodels import FIGSClassifier

    model = FIGSClassifier(max_rules=12).fit(X, y)
    return model.predict(X_test), model.complexity_


PEERS = {"boosted trees": boosted, "CART": cart, "FastSmallTree": fast_small_tree, "FIGS": figs}


def run_fold(options, job):
    """The accuracy, tests and seconds of each learner on one fold of one table."""
    warnings.simplefilter("ignore")
    path, fold = job
    X = pd.read_csv(path)
    y = np.unique(X.pop(X.columns[-1]), return_inverse=True)[1]
    train, test = list(StratifiedKFold(5, shuffle=True, random_state=0).split(X, y))[fold]
    began = time.process_time()
    model = mdl.learn(X.iloc[train], y[train], threads=1, effort=options.effort)
    seconds, results = time.process_time() - began, {}
    for objective in OBJECTIVES:
        pick = model.choose(objective)
        results[objective] = np.mean(pick.predict(X.iloc[test]) == y[test]), pick.tests, seconds
    cells = pd.get_dummies(X).to_numpy(float)
    for name, peer in {} if options.alone else PEERS.items():
        predicted, tests = peer(cells[train], y[train], cells[test])
        results[name] = np.mean(predicted == y[test]), tests, np.nan
    return path.name.split(".")[0], results, model.value


def plot(means, path):
    import matplotlib.pyplot as plt

    _, axes = plt.subplots(figsize=(7, 4), layout="constrained")
    for name, (accuracy, tests, _) in means.items():
        if np.isnan(tests):
            axes.axhline(100 * accuracy, color="grey", linestyle="--", label=name)
        elif name != "linear":
            axes.scatter(tests, 100 * accuracy, color="C0" if name in OBJECTIVES else "C1")
            offset = (-36, -8) if name == "occam" else (5, -3)  # It nearly coincides with srm.
            axes.annotate(name, (tests, 100 * accuracy), offset, textcoords="offset points")
    axes.margins(x=0.15)
    axes.set(xlabel="tests in the model", ylabel="test accuracy, %", xlim=(0, None))
    axes.legend(loc="lower right")
    plt.savefig(path, dpi=110)


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path)
    parser.add_argument("--only", nargs="*", help="names of tables")
    parser.add_argument("--alone", action="store_true", help="leave out the peers")
    parser.add_argument("--effort", type=float, default=1.0)
    parser.add_argument("--jobs", type=int, default=1, help="folds at a time")
    parser.add_argument("--plot", type=Path)
    options = parser.parse_args()
    paths = sorted(options.folder.glob("*.csv.gz"))
    paths = [path for path in paths if not options.only or path.name.split(".")[0] in options.only]

    scores, values = defaultdict(lambda: defaultdict(list)), defaultdict(list)
    jobs = [(path, fold) for path in paths for fold in range(5)]
    with ProcessPoolExecutor(options.jobs) as pool:
        for table, results, value in pool.map(partial(run_fold, options), jobs):
            values[table].append(value)
            for learner, result in results.items():
                scores[learner][table].append(result)

    def cell(accuracy, tests, _):
        return f"{100 * accuracy:.1f}" + ("" if np.isnan(tests) else f" ({tests:.1f})")

    print(f"| table | {' | '.join(scores)} |\n|---|{'--:|' * len(scores)}")
    for table in values:
        print(f"| {table} | {' | '.join(cell(*np.mean(s[table], 0)) for s in scores.values())} |")
    means = {learner: np.mean([*s.values()], axis=(0, 1)) for learner, s in scores.items()}
    print(f"| **mean** | {' | '.join(cell(*mean) for mean in means.values())} |")
    print(f"\nmean accuracy of the default: {100 * means['two-part'][0]:.2f}%")
    print(f"mean seconds of processor time for a fit: {means['two-part'][2]:.1f}")
    print("mean objective:", ", ".join(f"{t} {np.mean(v):.1f}" for t, v in values.items()))
    if options.plot:
        plot(means, options.plot)


if __name__ == "__main__":
    main()
