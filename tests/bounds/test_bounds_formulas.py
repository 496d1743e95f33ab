import subprocess
import sys
import zlib
from math import exp, log, log2, nextafter, pi, sqrt

import numpy as np
import pytest

from mdl import bounds
from mdl.errors import MdlError

# At m = 50 the root's denominator is 10, and `nats / log(2)` bits cost `nats`.
WORKED = [
    ("weight_quadratic", (2,), 1.5 / pi**2),
    ("gamma_bits", (1,), 1),
    ("gamma_bits", (2**60 - 1,), 119),
    ("kraft_sum", ([1, 2, 3, 3, 5000],), 1),
    ("histogram_bits", (9, 4), 27),
    ("text_bits", ("",), log2(257)),
    ("text_bits", ("€1",), 5 * log2(257)),
    ("number_bits", ("-0.00",), 1 + log2(20) + 1),
    ("number_bits", ("0.5",), 1 + log2(20) + 3),
    ("number_bits", ("1.050e3",), 1 + 3 * log2(20) + 5),
    ("number_bits", ("1." + "1" * 39,), 1 + 40 * log2(20) + 1),
    ("occam_gap", (50, exp(-4), 5 / log(2), 2), 0.6),
    ("finite_gap", (50, 0.5, 8), 0.2 * sqrt(log(2))),
    ("rademacher_gap", (50, exp(-4), 0.05, 3), 0.7),
    ("vc_gap", (50, exp(-4), 0), 0.2),
    ("vc_gap", (50, exp(-4), 5), sqrt((1 + log(10)) / 5) + 0.2),
    ("vc_gap", (50, exp(-4), 51), sqrt(2 * log(2)) + 0.2),
    ("srm_excess", (50, 2 * exp(-4), 0.3, 2), 0.7),
    ("free_penalty", (100, 3, 0.1, 2), 0.2 + 0.2 * sqrt(log(3))),
    ("free_gap", (50, exp(-3.5), 1, 0.1), 0.4),
    ("free_excess", (50, 3 * exp(-4), 1, 0.1), 0.6),
    ("mdl_penalty", (50, 9 / log(2)), 0.3),
    ("mdl_excess", (50, 2 * exp(-4), 9 / log(2)), 0.7),
    ("mdl_sample_size", (0.3, 2 * exp(-2), 2 / log(2) + 1e-6), 101),
    ("linear_penalty", (50, 7, 2), 1.4 * sqrt(log(2))),
    ("linear_excess", (50, 2 * exp(-4), 7), 0.7 * sqrt(log(2)) + 0.4),
    ("mean_penalty", (64, 5), sqrt(log(2)) / 4),
    ("mean_excess", (64, 5), sqrt(log(2)) / 4 + 1 / 8),
    ("logistic_gap", (50, exp(-4) * pi**2 / 6, 1.5, 3), 12 / sqrt(50) + 1.2),
    ("logistic_penalty", (100, 2, 3), 2.4 + 1.2 * sqrt(log(2))),
    ("sauer_growth", (10, 2), 56),
    ("sauer_growth", (4, 9), 16),
]


@pytest.mark.parametrize(("name", "arguments", "expected"), WORKED)
def test_worked_values(name, arguments, expected):
    assert getattr(bounds, name)(*arguments) == pytest.approx(expected, rel=1e-12)


def test_a_norm_just_outside_a_ball_pays_for_the_next():
    inside, edge, outside, larger = (
        bounds.logistic_gap(100, 0.05, norm, 1) for norm in (9, 16, nextafter(16, 17), 32)
    )
    assert inside == edge < outside == larger


def test_deflate_bits_leave_out_the_wrapper():
    source = "def predict(x):\n    return x > 3\n" * 5
    bits = 8 * (len(zlib.compress(source.encode(), 9)) - 6)
    assert bounds.deflate_bits(source) == bounds.deflate_bits(source.encode()) == bits
    assert bounds.deflate_gap(900, 0.05, source) == bounds.occam_gap(900, 0.05, bits)


def test_rows_needed_agrees_with_the_closed_form():
    rows = bounds.rows_needed(0.02, lambda m: bounds.mdl_excess(m, 0.1, 33))
    assert rows == bounds.mdl_sample_size(0.02, 0.1, 33)
    assert bounds.rows_needed(0.01, lambda m: bounds.binomial_upper(0, m, 0.05)) == 299


def test_rademacher_estimate_of_all_labellings_is_a_half():
    estimate = bounds.rademacher_estimate(lambda signs: np.mean(signs > 0), 50, exp(-3), draws=3)
    assert estimate == pytest.approx((0.5, 0.2))
    assert estimate.upper == pytest.approx(0.7)


def test_rademacher_estimate_of_two_constants():
    # The mean of four signs has a positive part of 1 once in 16 times and of 1/2 four times.
    estimate = bounds.rademacher_estimate(lambda signs: max(0, signs.mean()), 4, 0.05, draws=2000)
    assert estimate.mean == pytest.approx(3 / 16, abs=0.01)


@pytest.mark.parametrize(
    ("function", "arguments", "cause"),
    [
        (bounds.occam_gap, (0, 0.05, 1), "m must"),
        (bounds.occam_gap, (10, 1, 1), "delta"),
        (bounds.occam_gap, (10, 0.05, 1, -1), "span"),
        (bounds.gamma_bits, (0,), "n must"),
        (bounds.kraft_sum, ([-1],), "length"),
        (bounds.number_bits, ("inf",), "not a finite"),
        (bounds.number_bits, ("1,5",), "not a finite"),
        (bounds.rows_needed, (0.1, lambda m: 0.2), "still above"),
    ],
)
def test_bad_arguments_are_named(function, arguments, cause):
    with pytest.raises(MdlError, match=cause):
        function(*arguments)


def test_import_needs_no_heavy_library():
    check = "import sys, mdl.bounds; assert not {'scipy', 'numba'} & set(sys.modules)"
    subprocess.run([sys.executable, "-c", check], check=True)
