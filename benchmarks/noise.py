"""On labels that mean nothing: how often each default gives a constant, and how small p gets.

The tables differ in rows, columns, kinds of column, blanks, labels and weights.
"""

import argparse
import logging
from concurrent.futures import ProcessPoolExecutor
from functools import partial

import numpy as np

import mdl

LEVELS = (0.01, 0.05, 0.1, 0.25, 0.5)
SHARES = ([0.5, 0.5], [0.8, 0.2], [0.96, 0.04], [0.4, 0.3, 0.3], [0.8, 0.15, 0.04, 0.01])
WORDS = [first + second for first in "bcdfgh" for second in ("an", "el", "it", "or", "us")]


def column(random, rows):
    match random.integers(6):
        case 0:
            return random.choice(list("abcdefgh")[: random.integers(2, 9)], rows)
        case 1:
            return (random.random(rows) < random.uniform(0.03, 0.5)) * 1
        case 2:
            return random.lognormal(size=rows).round(2)
        case 3:
            return np.where(random.random(rows) < 0.2, np.nan, random.integers(100, size=rows))
        case 4 if random.random() < 0.2:
            return [" ".join(random.choice(WORDS, 4)) for _ in range(rows)]
    return random.normal(size=rows).round(2)


def fitted(find, effort, seed):
    logging.disable()
    random = np.random.default_rng(seed)
    rows, shares = random.choice([40, 100, 300, 1000, 3000]), SHARES[seed % len(SHARES)]
    X = {f"x{at}": column(random, rows) for at in range(random.choice([2, 5, 12, 30]))}
    y = random.permutation(
        np.repeat(range(len(shares)), np.ceil(np.multiply(shares, rows)).astype(int))[-rows:]
    )
    weights = [{}, {}, {"class_weight": "balanced"}, {"weight": random.lognormal(size=rows)}]
    model = find(X, y, effort=effort, threads=1, **weights[seed % 4])
    return model.tests == 0, model.p_value


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--tables", type=int, default=400)
    parser.add_argument("--rules", type=int, default=40, help="how many of them `learn` gets")
    parser.add_argument("--effort", type=float, default=1.0)
    options = parser.parse_args()
    with ProcessPoolExecutor() as pool:
        for find, count in ((mdl.learn, options.rules), (mdl.risk, options.tables)):
            found = [*pool.map(partial(fitted, find, options.effort), range(count))]
            print(f"{find.__name__}: {sum(each for each, _ in found)} constants of {count}")
    for level in LEVELS:
        print(f"p at most {level}: {np.mean([p <= level for _, p in found]):.1%} of the tables")


if __name__ == "__main__":
    main()
