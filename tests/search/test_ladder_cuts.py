"""The ladder's kernel, against asking the code for the cheapest threshold of each gap in turn."""

from datetime import date
from itertools import pairwise

import numpy as np
import pytest

from mdl.coding.decimals import ANY_DECIMAL
from mdl.coding.thresholds import threshold_code
from mdl.data.describe import describe
from mdl.kernels.jit import NEVER
from mdl.search.ladder import Ladder, cheapest_cut
from mdl.search.layout import unpack

VALUES = {
    "constant": [2.5],
    "whole": [-3, 0, 1, 2, 10, 11, 100, np.nan],
    "inexact sums": [0.1 + 0.2, 0.3, 0.7 + 0.1, 0.8, 1 / 3, 1.1 * 1.1, 1.21],
    "neighbours": [np.nextafter(1, 0), 1, np.nextafter(1, 2)],
    "signed zeros": [-0.0, 0.0, -1e-9, 1e-9],
    "past whole floats": [2.0**53 - 1, 2.0**53, 2.0**53 + 2, 1e22, 1e23],
    "huge": [-1e300, -1e25, 3, 1e299, 1e300],
    "tiny": [1e-300, 2e-300, 1e-30, 1e-23, 1e-22],
    "many decades": np.exp(np.random.default_rng(0).normal(0, 6, 40)),
    "cents": np.random.default_rng(1).normal(0, 50, 60).round(2),
    "dates": [date(*day).toordinal() for day in [(2011, 5, 17), (2020, 2, 29), (2020, 3, 1)]],
}


@pytest.mark.parametrize("limit", [9, 16, NEVER])
@pytest.mark.parametrize("strict", [False, True])
@pytest.mark.parametrize("computed", [False, True])
@pytest.mark.parametrize("name", VALUES)
def test_each_gap_gets_its_cheapest_threshold(name, computed, strict, limit):
    values = np.resize(np.array(VALUES[name], dtype=float), 64)
    column = describe("x", "date" if name == "dates" else "number", "plain", values)
    code = ANY_DECIMAL if computed else threshold_code(column)
    distinct = np.unique(values[~np.isnan(values)])
    edges = [-np.inf, *(np.nextafter(distinct, np.inf) if strict else distinct), np.inf]
    plain = [cheapest_cut(code, low, high) for low, high in pairwise(edges)]
    expected = [cut for cut in plain if cut and cut[0] <= limit]

    def above(threshold):
        return (values >= float(threshold) if strict else values > float(threshold)).tolist()

    ladder = Ladder(values, code, strict, limit)
    assert ladder.bits.tolist() == [bits for bits, _ in expected]
    assert not ladder.complete or len(expected) == sum(map(bool, plain))
    cuts = np.arange(len(expected))
    threshold, upper, lower = (
        ladder.thresholds(cuts, False),
        *(ladder.sets(cuts, upward) for upward in (True, False)),
    )
    for cut, (_, value) in enumerate(expected):
        assert unpack(upper[cut]).tolist() == above(value) == above(threshold(cut))
        assert unpack(upper[cut] ^ lower[cut]).tolist() == (~np.isnan(values)).tolist()
