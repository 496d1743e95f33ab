"""Each objective against its formula. The searches' tests take these values on trust."""

from math import comb, inf, log, log2, sqrt

import pytest

from mdl.search.objectives import Objectives

BITS, DELTA = 7, 0.1


@pytest.mark.parametrize(
    ("sizes", "weights", "errors", "m", "e", "per_wrong_label"),
    [
        pytest.param([70, 30], [1, 1], 12, 100, 12, 0, id="two labels"),
        pytest.param([40, 30, 30], [1, 1, 1], 12, 100, 12, log2(60 / 40), id="three labels"),
        # The rows weigh 60 and their squares 120, so they count as 60^2 / 120.
        pytest.param([30, 10], [1, 3], 12, 30, 6, 0, id="weighted"),
        pytest.param([30, 30, 10], [1, 1, 3], 15, 54, 9, 1, id="three labels, weighted"),
    ],
)
def test_each_objective_follows_its_formula(sizes, weights, errors, m, e, per_wrong_label):
    value = Objectives(sizes, weights, DELTA, None).value
    expected = {
        "linear": e / m + sqrt(log(2) / (2 * m)) * BITS,
        "occam": e / m + sqrt(BITS * log(2) / (2 * m)),
        "srm": e / m + sqrt((BITS * log(2) + log(m) / 2) / (2 * m)),
        "two-part": BITS + log2(comb(m, e)) + e * per_wrong_label,
        "consistent": inf,
    }
    assert {name: value(name, errors, BITS) for name in expected} == pytest.approx(expected)
    p = value("bound", errors, BITS)
    tail = sum(comb(m, k) * p**k * (1 - p) ** (m - k) for k in range(e + 1))
    assert tail == pytest.approx(DELTA / 2**BITS)
