"""How often a bound under groups is below the true error on a random row of a new group.

Each subject has a height, a leaning to one label that no column shows, and from 1 to 30 rows.
Subjects with many rows are easier, so counting rows in place of groups flatters a program.
"""

import argparse
import logging
from collections import Counter

import numpy as np
import pandas as pd

import mdl

DELTA = 0.05
_HEIGHTS = mdl.Column("height", "number", low=150, high=199)
_PULSES = mdl.Column("pulse", "number", low=50, high=99)
DECLARED = mdl.Schema((_HEIGHTS, _PULSES), "y", ("False", "True"), ("subject",), declared=True)


def subjects(random, count, rows_each=None):
    height, is_odd = random.integers(150, 200, count), random.random(count) < 0.3
    sizes = rows_each or np.where(
        is_odd, random.integers(1, 8, count), random.integers(1, 31, count)
    )
    subject = np.repeat(np.arange(count), sizes)
    label = ((height > 174) ^ is_odd)[subject] ^ (random.random(len(subject)) < 0.05)
    pulse = random.integers(50, 100, len(subject))
    return pd.DataFrame({"subject": subject, "height": height[subject], "pulse": pulse, "y": label})


def failures(draws, groups=80):
    """By kind of bound: in how many draws it failed, and its mean."""
    random = np.random.default_rng(0)
    new = subjects(random, 50_000, rows_each=1)
    ways = {
        "named, inferred schema": {"group": "subject"},
        "named, declared schema": {"group": "subject", "schema": DECLARED},
        "found in the table": {},
        "control: taken as independent": {"independent": True, "ignore": "subject"},
    }
    failed, means = Counter(), Counter()
    for _ in range(draws):
        rows = subjects(random, groups)
        for way, asked in ways.items():
            model = mdl.learn(rows, target="y", test=0.4, delta=DELTA, effort=0.01, **asked)
            risk = np.mean(model.predict(new) != new.y)
            for kind, bound in (
                ("certificate", model.certificate),
                ("holdout", model.test.holdout_bound),
            ):
                failed[way, kind] += bound < risk
                means[way, kind] += bound / draws
    return {key: (failed[key], means[key]) for key in means}


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--draws", type=int, default=100)
    draws = parser.parse_args().draws
    logging.disable()
    print(f"| groups | bound | failures in {draws} | mean bound |\n|---|---|--:|--:|")
    for (way, kind), (failed, mean) in failures(draws).items():
        print(f"| {way} | {kind} | {failed} | {mean:.1%} |")


if __name__ == "__main__":
    main()
