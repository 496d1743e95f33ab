"""Our certificate from 80% of the rows, the holdout bound from the rest, and a published bound.

Each of TABLES is a file whose target is its last column, and whose name begins with that of a table
in PUBLISHED. The grammar, the objective and the split are the same for all and fixed in advance, so
nothing is chosen that the certificate does not pay for.
"""

import argparse
import logging
import math
from pathlib import Path

import mdl

# In percent, with 80% of the rows and delta 0.05: the best for each table in Tables 3 and 5 of
# Bastian et al., "On the Disintegration of the Stochastic Majority Vote", arXiv 2609.16803.
PUBLISHED = {
    "mushroom": 4.68,
    "tic-tac-toe": 42.74,
    "adult": 24.82,
    "splice": 29.25,
    "australian": 28.57,
    "pendigits": 4.80,
}


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("tables", type=Path, nargs="+", metavar="TABLES")
    paths = parser.parse_args().tables
    names = [next(filter(path.name.startswith, PUBLISHED), None) for path in paths]
    if None in names:
        parser.error(f"{paths[names.index(None)]} is none of: {', '.join(PUBLISHED)}")
    logging.disable()
    print(
        "| table | training rows | test error, % | certificate, % | holdout bound, % "
        "| published, % |"
    )
    print("|---|--:|--:|--:|--:|--:|")
    for name, path in zip(names, paths, strict=True):
        model = mdl.learn(path, objective="bound", delta=0.05, test=0.2)
        error = 100 * model.test.errors / model.test.rows
        # Rounded up, each is still a bound.
        bounds = (math.ceil(1e4 * b) / 100 for b in (model.certificate, model.test.holdout_bound))
        ours = " | ".join(f"{bound:.2f}" for bound in bounds)
        figures = f"{model.rows:,} | {error:.1f} | {ours} | {PUBLISHED[name]:.2f}"
        print(f"| {name} | {figures} |", flush=True)


if __name__ == "__main__":
    main()
