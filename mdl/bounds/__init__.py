"""Bounds on true loss, as pure formulas. Rows must be independent draws; lengths are in bits."""

from mdl.bounds.capacity import (
    rademacher_estimate as rademacher_estimate,
    rows_needed as rows_needed,
    sauer_growth as sauer_growth,
)
from mdl.bounds.certificates import (
    balanced_certificate as balanced_certificate,
    certificate as certificate,
    certified_bits as certified_bits,
    class_certificates as class_certificates,
)
from mdl.bounds.gaps import (
    deflate_gap as deflate_gap,
    finite_gap as finite_gap,
    logistic_gap as logistic_gap,
    occam_gap as occam_gap,
    rademacher_gap as rademacher_gap,
    vc_gap as vc_gap,
    vc_rademacher as vc_rademacher,
)
from mdl.bounds.lengths import (
    deflate_bits as deflate_bits,
    gamma_bits as gamma_bits,
    histogram_bits as histogram_bits,
    kraft_sum as kraft_sum,
    number_bits as number_bits,
    text_bits as text_bits,
    weight_quadratic as weight_quadratic,
)
from mdl.bounds.penalties import (
    free_excess as free_excess,
    free_gap as free_gap,
    free_penalty as free_penalty,
    linear_excess as linear_excess,
    linear_penalty as linear_penalty,
    logistic_penalty as logistic_penalty,
    mdl_excess as mdl_excess,
    mdl_penalty as mdl_penalty,
    mdl_sample_size as mdl_sample_size,
    mean_excess as mean_excess,
    mean_penalty as mean_penalty,
    srm_excess as srm_excess,
)
from mdl.bounds.tails import binomial_upper as binomial_upper, kl_upper as kl_upper
