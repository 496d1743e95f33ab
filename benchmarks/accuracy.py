"""Figures on test rows against size, for our programs and for peers, on the same five folds.

FOLDER holds tables as *.csv.gz whose target is the last column. The part `labels` ranks learners by
accuracy, and `chances` by AUC. With more than two labels the AUC is the mean of each against the
rest. A learner that takes only two labels has a mean only over those tables.
"""

import argparse
import logging
import time
import warnings
from concurrent.futures import ProcessPoolExecutor
from functools import partial
from pathlib import Path
from typing import NamedTuple

import learners
import numpy as np
import pandas as pd
from sklearn.metrics import log_loss, roc_auc_score
from sklearn.model_selection import StratifiedKFold
from threadpoolctl import threadpool_limits

from mdl.precompile import compile_all


class Part(NamedTuple):
    learners: list
    columns: list[str]
    """The first one decides on which tables a learner is ahead of the first learner."""


PARTS = {
    "labels": Part(
        [
            learners.rule,
            learners.default_score,
            learners.boosted,
            learners.logistic,
            learners.cart,
            learners.fast_small_tree,
            learners.figs,
        ],
        ["accuracy, %", "AUC", "tests", "s", "tables ahead"],
    ),
    "chances": Part(
        [
            learners.score,
            learners.quick_score,
            learners.directed_score,
            learners.default_rule,
            learners.explainable_boosting,
            learners.logistic,
            learners.boosted,
            learners.fast_risk_score,
        ],
        ["AUC", "log loss", "accuracy, %", "tests", "s", "AUC, two labels"],
    ),
}
DECIMALS = {"accuracy, %": 1, "tests": 1, "s": 2, "tables ahead": 0}


def warm_up(chosen):
    """Importing a learner, and loading or compiling its kernels, is no part of a fit."""
    warnings.simplefilter("ignore")
    logging.disable()
    # The peers' threads would otherwise spin while they wait for a core that another fold has.
    threadpool_limits(1)
    compile_all()
    X = pd.DataFrame(np.arange(200)[:, None] % [3, 7, 11], columns=list("abc"))
    y = ((X.a + X.b > 5) ^ (X.c == 0)).to_numpy(int)
    for learner in chosen:
        list(learner(X, y, X))


def run_fold(chosen, job):
    path, fold = job
    X = pd.read_csv(path)
    labels, y = np.unique(X.pop(X.columns[-1]), return_inverse=True)
    train, test = list(StratifiedKFold(5, shuffle=True, random_state=0).split(X, y))[fold]
    results = []
    for place, learner in enumerate(chosen):
        began = time.process_time()
        for name, answers, chances, tests in learner(X.iloc[train], y[train], X.iloc[test]):
            ranked = chances[:, 1] if len(labels) == 2 else chances
            auc = roc_auc_score(y[test], ranked, multi_class="ovr")
            results.append(
                {
                    "place": place,
                    "learner": name,
                    "table": path.name.split(".")[0],
                    "s": time.process_time() - began,
                    "accuracy, %": 100 * np.mean(answers == y[test]),
                    "AUC": auc,
                    "AUC, two labels": auc if len(labels) == 2 else np.nan,
                    "log loss": log_loss(y[test], chances),
                    "tests": tests,
                }
            )
            began = np.nan  # Further models come from the same fit.
    return results


def means_of(by_table, measure):
    groups = by_table.groupby("learner", sort=False)
    means, figures = groups.mean(), by_table[measure].unstack("learner")
    ahead = figures.sub(figures[means.index[0]], axis=0) > 1e-9
    means["tables ahead"] = ahead.sum().drop(means.index[0])
    # A mean over some of the tables would not compare with the others in its column.
    means.loc[groups.size() < len(figures), means.columns.drop("AUC, two labels")] = np.nan
    return means


def print_means(means):
    print(f"| learner | {' | '.join(means)} |\n|---|{'--:|' * means.shape[1]}")
    for learner, row in means.iterrows():
        cells = ("" if np.isnan(x) else f"{x:.{DECIMALS.get(name, 3)}f}" for name, x in row.items())
        print(f"| {learner} | {' | '.join(cells)} |".replace("  ", " "))


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("part", choices=PARTS)
    parser.add_argument("folder", type=Path, metavar="FOLDER")
    parser.add_argument("--only", nargs="*", help="names of tables")
    parser.add_argument("--without", nargs="*", default=[], help="functions of learners.py")
    parser.add_argument("--folds", type=int, default=5, help="how many of the five to run")
    parser.add_argument("--jobs", type=int, default=1, help="folds at a time")
    parser.add_argument("--halves", action="store_true", help="also every other table apart")
    options = parser.parse_args()
    part = PARTS[options.part]
    chosen = [learner for learner in part.learners if learner.__name__ not in options.without]
    paths = sorted(options.folder.glob("*.csv.gz"))
    paths = [path for path in paths if not options.only or path.name.split(".")[0] in options.only]
    jobs = [(path, fold) for path in paths for fold in range(options.folds)]
    with ProcessPoolExecutor(options.jobs, initializer=partial(warm_up, chosen)) as pool:
        folds = pool.map(partial(run_fold, chosen), jobs)
        results = pd.DataFrame([result for fold in folds for result in fold])
    results = results.sort_values("place", kind="stable")
    by_table = results.groupby(["learner", "table"], sort=False).mean()
    measure = part.columns[0]
    for shown in part.columns[:3]:
        print(shown, by_table[shown].unstack("learner").round(3).to_string(), end="\n\n")
    print_means(means_of(by_table, measure)[part.columns])
    for first in range(2 * options.halves):
        half = [path.name.split(".")[0] for path in paths[first::2]]
        print(f"\nOn {', '.join(half)}:\n")
        print_means(means_of(by_table[by_table.index.isin(half, "table")], measure)[part.columns])


if __name__ == "__main__":
    main()
