import math
from decimal import Decimal, localcontext

import pytest
from scipy.special import rel_entr
from scipy.stats import beta

from mdl import bounds
from mdl.errors import MdlError


def tail_over_target(errors, m, p, delta, bits):
    """P[Binomial(m, p) <= errors] / (delta 2^-bits), summed term by term in 60 digits."""
    with localcontext(prec=60):
        p = Decimal(p)
        tail = mass = (1 - p) ** m
        for i in range(errors):
            mass *= (m - i) * p / ((i + 1) * (1 - p))
            tail += mass
        return tail * 2**bits / Decimal(delta)


@pytest.mark.parametrize(
    ("errors", "m", "delta", "bits"),
    [
        (0, 1, 0.1, 0),
        (0, 10**7, 0.01, 5000),
        (1, 10**7, 0.1, 0),
        (27, 9_935_484, 1e-6, 3),
        (7, 200, 0.1, 25),
        (19, 40, 0.5, 0),
        (49, 50, 0.1, 2),
        (3000, 20_000, 0.01, 5000),
        (20_000, 10**7, 0.1, 0),
    ],
)
def test_binomial_upper_lies_just_above_the_root(errors, m, delta, bits):
    p = bounds.binomial_upper(errors, m, delta, bits)
    assert tail_over_target(errors, m, p, delta, bits) <= 1
    assert tail_over_target(errors, m, p * (1 - 1e-11), delta, bits) > 1


@pytest.mark.parametrize(
    ("errors", "m"), [(0.3, 1.1), (1e-9, 50.5), (12.7, 99.2), (9.5, 10), (2e6 + 0.5, 1e7)]
)
@pytest.mark.parametrize("bits", [0, 7.5])
def test_fractional_counts_follow_the_beta_quantile(errors, m, bits):
    expected = beta.isf(0.05 * 2**-bits, errors + 1, m - errors)
    assert bounds.binomial_upper(errors, m, 0.05, bits) == pytest.approx(expected, rel=1e-9)


@pytest.mark.parametrize(("errors", "m", "bits"), [(5, 5, 0), (6, 5, 0), (0, 0, 0), (1, 3, 5000)])
def test_binomial_upper_saturates(errors, m, bits):
    assert bounds.binomial_upper(errors, m, 0.05, bits) == 1


def test_binomial_upper_is_never_below_the_observed_rate():
    assert bounds.binomial_upper(500, 1000, 0.999) == pytest.approx(0.5)


@pytest.mark.parametrize("q", [0, 1e-7, 0.2, 0.7])
@pytest.mark.parametrize(("m", "bits"), [(80, 4), (10**7, 5000)])
def test_kl_upper_spends_the_whole_budget(q, m, bits):
    p = bounds.kl_upper(q, m, 0.1, bits)
    spent = m * (rel_entr(q, p) + rel_entr(1 - q, 1 - p))
    assert p > q
    assert spent == pytest.approx(bits * math.log(2) + math.log(10), rel=1e-8)


@pytest.mark.parametrize("m", [1, 10, 1000, 10**7])
@pytest.mark.parametrize("bits", [0, 20, 5000])
def test_binomial_beats_kl_beats_hoeffding(m, bits):
    for errors in {0, 1, m // 3, m - 1, m}:
        kl = bounds.kl_upper(errors / m, m, 0.05, bits)
        assert bounds.binomial_upper(errors, m, 0.05, bits) <= kl
        assert kl <= errors / m + bounds.occam_gap(m, 0.05, bits)


def test_certificate_charges_for_pointers_and_drops_their_rows():
    bits = 9 + 4 + 1 + math.log2(1 + 2 * math.log(64))
    assert bounds.certified_bits(64, 9, [4, 32]) == pytest.approx(bits)
    expected = beta.isf(0.1 * 2**-bits, 4, 62 - 3)
    assert bounds.certificate(3, 64, 0.1, 9, [4, 32]) == pytest.approx(expected)
    assert bounds.certificate(3, 64, 0.1, 9, []) == bounds.binomial_upper(3, 64, 0.1, 9)
    assert bounds.certificate(0, 2, 0.1, 0, [1, 1, 1]) == 1


def test_balanced_certificate_splits_delta_among_the_classes():
    bits = 5 + 1 + math.log2(1 + math.log(100))
    large = beta.isf(0.05 * 2**-bits, 3, 98 - 2)
    assert bounds.class_certificates([2, 0], [99, 1], 0.1, 5, [50]) == pytest.approx([large, 1])
    assert bounds.balanced_certificate([2, 0], [99, 1], 0.1, 5, [50]) == pytest.approx(
        (large + 1) / 2
    )


@pytest.mark.parametrize(
    ("function", "arguments", "cause"),
    [
        (bounds.binomial_upper, (-1, 10, 0.05), "errors"),
        (bounds.binomial_upper, (1, math.nan, 0.05), "m must"),
        (bounds.binomial_upper, (10, 10, 0), "delta"),
        (bounds.binomial_upper, (1, 10, 0.05, -1), "bits"),
        (bounds.kl_upper, (1.5, 10, 0.05), "q is"),
        (bounds.certified_bits, (10, 0, [0]), "1 to 10 rows"),
        (bounds.balanced_certificate, ([1], [5, 5], 0.05, 0), "one entry per class"),
        (bounds.balanced_certificate, ([1, 1], [5, 5], 1.5, 0), "delta"),
    ],
)
def test_bad_arguments_are_named(function, arguments, cause):
    with pytest.raises(MdlError, match=cause):
        function(*arguments)
