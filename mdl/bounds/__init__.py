"""Bounds on true loss, as pure formulas. Rows must be independent draws; lengths are in bits."""

from mdl.bounds.certificates import (
    balanced_certificate,
    certificate,
    certified_bits,
    class_certificates,
)
from mdl.bounds.gaps import (
    finite_gap,
    logistic_gap,
    occam_gap,
    rademacher_gap,
    vc_gap,
    vc_rademacher,
)
from mdl.bounds.lengths import (
    deflate_bits,
    gamma_bits,
    histogram_bits,
    kraft_sum,
    number_bits,
    text_bits,
    weight_quadratic,
)
from mdl.bounds.penalties import (
    free_excess,
    free_gap,
    free_penalty,
    linear_excess,
    linear_penalty,
    logistic_penalty,
    mdl_excess,
    mdl_penalty,
    mdl_sample_size,
    mean_excess,
    mean_penalty,
    srm_excess,
)
from mdl.bounds.tails import binomial_upper, kl_upper

__all__ = [
    "balanced_certificate",
    "binomial_upper",
    "certificate",
    "certified_bits",
    "class_certificates",
    "deflate_bits",
    "finite_gap",
    "free_excess",
    "free_gap",
    "free_penalty",
    "gamma_bits",
    "histogram_bits",
    "kl_upper",
    "kraft_sum",
    "linear_excess",
    "linear_penalty",
    "logistic_gap",
    "logistic_penalty",
    "mdl_excess",
    "mdl_penalty",
    "mdl_sample_size",
    "mean_excess",
    "mean_penalty",
    "number_bits",
    "occam_gap",
    "rademacher_gap",
    "srm_excess",
    "text_bits",
    "vc_gap",
    "vc_rademacher",
    "weight_quadratic",
]
