"""The selector: fit classes in order until the penalty alone rules out the rest."""

import math
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from dataclasses import replace
from functools import partial
from itertools import accumulate
from typing import Any, Generic, NamedTuple, TypeAlias, get_args

from mdl.bounds import free_excess, free_penalty, srm_excess, weight_quadratic
from mdl.bounds.checks import at_least, nats_of
from mdl.errors import MdlError, check_name, check_type
from mdl.options import DELTA, check_delta
from mdl.srm.classes import Fit, Member, ModelClass, class_gap, class_rademacher
from mdl.srm.selection import Selection, Stop, Trial, Variant

Weights: TypeAlias = Sequence[float] | Callable[[int], float]

_ROUNDING = 1e-12
_IN_RANGE = "The losses on single rows lie in a range no wider than their class's span."


class _Priced(NamedTuple, Generic[Member]):
    """A class with all that is known of it before it is fitted."""

    model_class: ModelClass[Member]
    penalty: float
    gap: float
    excess: float | None


def select(
    classes: Iterable[ModelClass[Member]],
    m: int,
    delta: float = DELTA,
    *,
    weights: Weights = weight_quadratic,
    variant: Variant = "delta",
    lowest_loss: float = 0,
    min_classes: int = 1,
    max_classes: int = 1000,
) -> Selection[Member]:
    """Choose the model with the least training loss + penalty on m rows; ties go to the earlier.

    `classes` is a sequence in any order, or an iterator, possibly endless, whose penalties never
    fall. `weights` lists the classes' shares of delta, or maps k = 1, 2, ... to them. No model has
    a loss below `lowest_loss`. The first `min_classes` are fitted even if they cannot win.
    """
    at_least(1, m=m, min_classes=min_classes, max_classes=max_classes)
    check_delta(delta)
    check_name("variant", variant, get_args(Variant))
    listed = isinstance(classes, Sequence)
    priced = _price(classes, m, delta, weights, variant)
    trials: list[Trial[Member]] = []
    assumed = ["The rows are independent draws from one distribution."]
    best = math.inf
    stopped: Stop = "exhausted"
    for entry, floor in _listed_floors(priced) if listed else _rising_floors(priced):
        if len(trials) >= min_classes and lowest_loss + floor >= best:
            stopped = "penalty"
            break
        if len(trials) >= max_classes:
            stopped = "limit"
            break
        trials.append(trial := _try(entry, lowest_loss, variant))
        assumed += entry.model_class.assumed
        if entry.model_class.gap is None and entry.model_class.vc is None:
            assumed.append(_IN_RANGE)
        best = min(best, trial.loss + trial.penalty)
    if not trials:
        raise MdlError("there are no classes to select from")
    if stopped == "penalty" and not listed:
        assumed.append("The penalties of the classes not tried never fall.")
    chosen = min(trials, key=lambda trial: trial.loss + trial.penalty)
    return Selection(
        chosen, tuple(trials), m, delta, variant, stopped, tuple(dict.fromkeys(assumed))
    )


def with_known_range(selection: Selection[Member]) -> Selection[Member]:
    """For a family that computes its own losses, and so need not trust their range."""
    return replace(selection, assumed=tuple(a for a in selection.assumed if a != _IN_RANGE))


def erm(
    model_class: ModelClass[Member], m: int, delta: float = DELTA, *, lowest_loss: float = 0
) -> Selection[Member]:
    """Empirical risk minimisation: one class, which gets all the weight."""
    return select([replace(model_class, weight_bits=0)], m, delta, lowest_loss=lowest_loss)


def validate(
    models: Mapping[str, Member],
    loss: Callable[[Member], float],
    m: int,
    delta: float = DELTA,
    *,
    span: float = 1,
) -> Selection[Member]:
    """Choose among named models by their mean `loss`, in [0, span], on m held-out rows."""
    check_type("models", models, Mapping, "a mapping of names to models")

    def score(model: Member) -> Fit[Member]:
        return Fit(model, loss(model), exact=True)

    unseen = ("The candidates were made without the validation rows.",)
    classes = [
        ModelClass(name, partial(score, model), bits=0, span=span, assumed=unseen)
        for name, model in models.items()
    ]
    count = max(1, len(classes))
    return select(
        classes, m, delta, weights=[1 / count] * count, min_classes=count, max_classes=count
    )


def _price(
    classes: Iterable[ModelClass[Member]], m: int, delta: float, weights: Weights, variant: Variant
) -> Iterator[_Priced[Member]]:
    # The sum is checked before a class is fitted, so what was tried never exceeds the budget.
    total = 0.0
    spans = set()
    for k, model_class in enumerate(classes, 1):
        nats = _weight_nats(model_class, k, weights)
        total += math.exp(-nats)
        if total > 1 + _ROUNDING:
            raise MdlError(f"weights may sum to at most 1, but the first {k} sum to {total:.12g}")
        span = model_class.span
        spans.add(span)
        gap = class_gap(model_class, m, nats + nats_of(delta))
        if variant == "delta":
            known = delta < 0.5 and gap < math.inf
            excess = srm_excess(m, 2 * delta, gap, span) if known else None
            yield _Priced(model_class, gap, gap, excess)
        elif variant == "free":
            own_weight = weights is not weight_quadratic or model_class.weight_bits is not None
            if own_weight or len(spans) > 1:
                raise MdlError("the variant 'free' needs the default weights and one common span")
            rad = class_rademacher(model_class, m)
            excess = free_excess(m, delta, k, rad, span)
            yield _Priced(model_class, free_penalty(m, k, rad, span), gap, excess)
        else:
            if span > 1:
                raise MdlError(f"the variant 'expectation' needs a span of 1 or less, not {span}")
            # The gaps at delta = 1 / sqrt(m); when they fail, no more than 1 is lost.
            penalty = class_gap(model_class, m, nats + math.log(m) / 2)
            yield _Priced(model_class, penalty, gap, penalty + 1 / math.sqrt(m))


def _weight_nats(model_class: ModelClass[Any], k: int, weights: Weights) -> float:
    if model_class.weight_bits is not None:
        return model_class.weight_bits * math.log(2)
    if not callable(weights) and k > len(weights):
        raise MdlError(f"there are more classes than the {len(weights)} weights")
    weight = weights(k) if callable(weights) else weights[k - 1]
    if not 0 < weight <= 1:
        raise MdlError(f"the weight of class {model_class.name!r} must be in (0, 1], not {weight}")
    return -math.log(weight)


def _listed_floors(priced: Iterable[_Priced[Member]]) -> Iterator[tuple[_Priced[Member], float]]:
    """Each class with the least penalty from there on."""
    entries = list(priced)
    floors = list(accumulate((entry.penalty for entry in reversed(entries)), min))
    return zip(entries, reversed(floors), strict=True)


def _rising_floors(priced: Iterable[_Priced[Member]]) -> Iterator[tuple[_Priced[Member], float]]:
    """The same with no view ahead, which is sound only while the penalties do not fall."""
    previous = 0.0
    for entry in priced:
        if entry.penalty < previous - _ROUNDING:
            raise MdlError(
                f"the penalty falls at class {entry.model_class.name!r}; "
                "order the classes by penalty, or pass them as a list"
            )
        previous = entry.penalty
        yield entry, entry.penalty


def _try(entry: _Priced[Member], lowest_loss: float, variant: Variant) -> Trial[Member]:
    name = entry.model_class.name
    fit = entry.model_class.oracle()
    if not isinstance(fit, Fit):
        raise MdlError(f"the oracle of class {name!r} must return a Fit, not {type(fit).__name__}")
    loss = float(fit.loss)
    if not math.isfinite(loss) or not loss >= lowest_loss:
        raise MdlError(f"class {name!r} has loss {loss}; it must be finite and >= {lowest_loss}")
    if variant == "expectation" and loss > lowest_loss + 1:
        raise MdlError(f"class {name!r} has loss {loss}, too high for the variant 'expectation'")
    excess = entry.excess if fit.exact else None
    return Trial(name, fit.model, loss, entry.penalty, loss + entry.gap, bool(fit.exact), excess)
