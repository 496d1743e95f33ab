"""A class of models: a way to fit it, and a measure of how much it can overfit."""

import copy
import math
from collections.abc import Callable
from dataclasses import KW_ONLY, dataclass
from typing import Any, Generic, TypeVar

import numpy as np
from numpy.typing import ArrayLike

from mdl.bounds import mdl_penalty, vc_rademacher
from mdl.bounds.checks import at_least, positive
from mdl.bounds.gaps import deviation
from mdl.errors import MdlError

Member = TypeVar("Member")


@dataclass(frozen=True)
class Fit(Generic[Member]):
    """What an oracle found."""

    model: Member
    loss: float
    """The model's mean loss on all the rows."""
    exact: bool = False
    """Whether it is proved that no member of the class has a lower one."""


@dataclass(frozen=True)
class ModelClass(Generic[Member]):
    """A set of models fixed before the rows were seen. Give one of `bits`, `vc`, `rad`, `gap`."""

    name: str
    oracle: Callable[[], Fit[Member]]
    """Looks for the member with the least training loss."""
    _: KW_ONLY
    bits: float | None = None
    """log2 of the number of members."""
    vc: int | None = None
    """The VC dimension or more, for the error rate with two labels."""
    rad: float | None = None
    """The expected Rademacher complexity of the losses at this number of rows, or more."""
    gap: Callable[[int, float], float] | None = None
    """Any other gap, as a function of m and delta."""
    span: float = 1
    """The width of the range of the members' losses."""
    weight_bits: float | None = None
    """Gives the class the weight 2^-weight_bits, in place of the one that its position earns."""
    assumed: tuple[str, ...] = ()
    """What its gap takes on trust, a sentence each."""

    def __post_init__(self) -> None:
        if sum(given is not None for given in (self.bits, self.vc, self.rad, self.gap)) != 1:
            raise MdlError(f"class {self.name!r} needs exactly one of bits, vc, rad and gap")
        for name in ("bits", "vc", "rad", "weight_bits"):
            at_least(0, **{name: getattr(self, name) or 0})
        positive(span=self.span)
        if self.vc is not None and self.span != 1:
            raise MdlError(f"class {self.name!r}: vc bounds the error rate, so span must be 1")


def class_gap(model_class: ModelClass[Any], m: int, nats: float) -> float:
    """The gap at delta = exp(-nats), which may be too small for a float."""
    if model_class.gap is not None:
        gap = model_class.gap(m, math.exp(-nats))
        if not gap >= 0:
            raise MdlError(f"the gap of class {model_class.name!r} must be 0 or more, not {gap}")
        return gap
    if model_class.bits is not None:
        return deviation(m, nats + model_class.bits * math.log(2), model_class.span)
    return 2 * class_rademacher(model_class, m) + deviation(m, nats, model_class.span)


def class_rademacher(model_class: ModelClass[Any], m: int) -> float:
    if model_class.rad is not None:
        return model_class.rad
    if model_class.bits is not None:
        return mdl_penalty(m, model_class.bits, model_class.span)  # Massart's lemma
    if model_class.vc is not None:
        # No class has over 2^m labellings. The cap also keeps the value from falling as vc rises.
        return min(vc_rademacher(m, model_class.vc), mdl_penalty(m, m))
    raise MdlError(f"class {model_class.name!r} needs bits, vc or rad to be selected without delta")


def estimator_class(
    estimator: Any, X: Any, y: ArrayLike, vc: int, *, name: str | None = None, exact: bool = False
) -> ModelClass[Any]:
    """The class of all that a scikit-learn classifier can return, of stated VC dimension.

    A copy is fitted. Few estimators minimise the error rate, so a fit counts as exact only if it
    makes no error or `exact` vouches for it.
    """
    labels = np.asarray(y)
    if labels.ndim != 1:
        raise MdlError(f"y must hold one label per row, but has shape {labels.shape}")
    if (count := len(np.unique(labels))) > 2:
        raise MdlError(f"a VC dimension bounds the error with two labels, but y has {count}")

    def oracle() -> Fit[Any]:
        fitted = copy.deepcopy(estimator)
        fitted.fit(X, labels)
        loss = float(np.mean(fitted.predict(X) != labels))
        return Fit(fitted, loss, exact or loss == 0)

    return ModelClass(
        name or " ".join(repr(estimator).split()),
        oracle,
        vc=vc,
        assumed=("The VC dimensions stated for the estimators are not too low.",),
    )
