import gc

import numpy as np
import pytest

import mdl
from mdl.data.table import Rows
from mdl.rules.exact.engine import Engine
from mdl.search.atoms.pool import Pool
from mdl.search.bank.store import Store
from mdl.search.ladder import Ladder
from mdl.search.layout import Layout


def large_objects():
    kinds = {Rows, Layout, Ladder, Store, Pool, Engine}
    return [thing for thing in gc.get_objects() if type(thing) in kinds]


@pytest.mark.parametrize(
    ("rows", "options"),
    [
        (300, {"effort": 0.1}),
        (300, {"time_limit": 0.5, "threads": 2}),
        (300, {"grammar": "trees", "rate": 0, "max_depth": 2}),
        (70_000, {"effort": 0.05, "class_weight": "balanced"}),
    ],
)
def test_a_search_frees_its_arrays_without_the_cycle_collector(rows, options):
    random = np.random.default_rng(0)
    X = random.integers(0, 30, (rows, 4))
    y = (X[:, 0] > X[:, 1]) ^ (random.random(rows) < 0.1)
    mdl.learn(X, y, **options)  # Loading a kernel leaves cycles of numba's own.
    gc.collect()
    before = large_objects()
    gc.disable()
    try:
        mdl.learn(X, y, **options)
        after = large_objects()
    finally:
        gc.enable()
    assert [type(thing) for thing in after if not any(thing is old for old in before)] == []
