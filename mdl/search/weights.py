"""Weights as whole numbers: true ones for every figure, and small ones for the search."""

from collections.abc import Mapping
from dataclasses import replace
from fractions import Fraction
from math import gcd, lcm
from typing import NamedTuple

import numpy as np

from mdl.data.labels import text_of_label
from mdl.data.limits import MAX_TOTAL_WEIGHT
from mdl.data.table import Counts, Floats, Table, sums
from mdl.errors import MdlError, suggestion

MAX_WEIGHT = 1 << 31
_QUICK_TOTAL = 1 << 22
"""The solver counts fastest while all the rows weigh less than this."""
_LEAST_WEIGHT = 120
"""Enough to come within half a percent of any ratio."""
_WEIGHT_DIGITS, _FEW_WEIGHTS = 8, 16
_MEAN_WEIGHTS = (1024, 256, 64, 16)


def row_weights(table: Table, class_weights: Mapping[str, int] | None) -> Floats:
    """For each row, all the weight that it stands for."""
    weights = table.labels.map(lambda label: (class_weights or {}).get(label, 1), 1, float)
    return weights if table.total_weights is None else weights * table.total_weights


def true_class_weights(asked: object, table: Table) -> dict[str, int]:
    """By the text of each label, whole numbers in the ratios that a user asked for."""
    names = table.schema.labels
    if isinstance(asked, str) and asked == "balanced":
        sizes = sums(table.label_indices(), table.total_weights, len(names)).tolist()
        ratios = [Fraction(max(sizes), size or max(sizes)) for size in sizes]
    elif isinstance(asked, Mapping):
        shares = dict.fromkeys(names, Fraction(1))
        for label, weight in asked.items():
            if (name := text_of_label(label, names, table.label_values)) not in names:
                raise MdlError(f"{name!r} has a weight but is no label{suggestion(name, names)}")
            if not 1e-9 <= weight <= 1e9:
                limits = "between 1e-9 and 1e9"
                raise MdlError(f"the weight of {name!r} must lie {limits}, not {weight}")
            shares[name] = Fraction(float(weight))
        least = min(shares.values())
        ratios = [(share / least).limit_denominator(10**9) for share in shares.values()]
    else:
        raise MdlError(f"class_weight must be 'balanced' or a mapping, not {asked!r}")
    scale = min(lcm(*(ratio.denominator for ratio in ratios)), 10**12)
    return dict(zip(names, _reduced([round(ratio * scale) for ratio in ratios]), strict=True))


def _reduced(weights: list[int]) -> list[int]:
    divisor = gcd(*weights)
    return [weight // divisor for weight in weights]


class Rounded(NamedTuple):
    """A table and its class weights, under weights that are small enough to search with."""

    table: Table
    class_weights: dict[str, int] | None
    error: float
    """The most by which the rounding can change any rows' share of all the weight."""


def rounded(table: Table, class_weights: Mapping[str, int] | None) -> Rounded:
    for mean in _MEAN_WEIGHTS:
        small = table
        if table.weights is not None and not table.has_copies:
            small = replace(table, weights=_small_row_weights(table.weights, table.counts, mean))
        for classes in _small_class_weights(small, class_weights) if class_weights else [None]:
            if (used := row_weights(small, classes)).sum() <= MAX_TOTAL_WEIGHT:
                true = row_weights(table, class_weights)
                error = float(abs(used / used.sum() - true / true.sum()).sum() / 2)
                return Rounded(small, classes, error if error > 1e-12 else 0.0)
    raise MdlError(f"{table.size:,} rows are too many for these weights; round the weights")


def _small_row_weights(weights: Counts, counts: Counts | None, mean: int) -> Counts:
    """Each is within 1% of its true value, plus the mean weight over `mean`."""
    is_short = weights.max() < 2**_WEIGHT_DIGITS or len(np.unique(weights)) <= _FEW_WEIGHTS
    if is_short and np.average(weights, weights=counts) <= mean and weights.max() < _QUICK_TOTAL:
        return weights
    unit = max(weights.min() / _LEAST_WEIGHT, np.average(weights, weights=counts) / mean)
    # The first rounding keeps the error of floats from deciding a tie in the second.
    whole: Counts = np.maximum((weights / unit).round(6).round(), 1).astype(np.int64)
    whole //= np.gcd.reduce(whole)
    # Each binary digit of a weight may cost the search a row.
    step = np.exp2(np.maximum(np.frexp(whole)[1] - _WEIGHT_DIGITS, 0))
    return np.array(np.round(whole / step) * step, dtype=np.int64)


def _small_class_weights(table: Table, true: Mapping[str, int]) -> list[dict[str, int]]:
    """The true ones if they are small, and then ever smaller ones within half a percent."""
    least = min(true.values())
    ratios = np.array([weight / least for weight in true.values()])
    if ratios.max() * 100 > MAX_WEIGHT:
        raise MdlError("the class weights are too far apart")
    scaled = np.outer(range(1, 101), ratios)
    is_close = (abs(scaled.round() - scaled) <= scaled / 200).all(axis=1)
    ways = [_reduced(scaled[at].round().astype(int).tolist()) for at in (-1, is_close.argmax())]
    if least <= 100 or row_weights(table, true).sum() <= _QUICK_TOTAL:
        ways.insert(0, [*true.values()])
    return [dict(zip(true, way, strict=True)) for way in ways]
