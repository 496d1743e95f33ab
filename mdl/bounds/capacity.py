"""How rich a class is, and how many rows it takes to learn from it."""

import math
from collections.abc import Callable
from typing import TYPE_CHECKING, NamedTuple

from mdl.bounds.checks import at_least, nats_of, positive
from mdl.bounds.gaps import deviation
from mdl.errors import MdlError

if TYPE_CHECKING:
    import numpy as np
    from numpy.typing import NDArray

_MOST_ROWS = 2**62


class RademacherEstimate(NamedTuple):
    mean: float
    confidence: float

    @property
    def upper(self) -> float:
        """With probability 1 - delta, the expected Rademacher complexity is no larger."""
        return max(0.0, self.mean + self.confidence)


def sauer_growth(m: int, vc: int) -> int:
    """The most ways in which a class of VC dimension `vc` can label m rows, by Sauer's lemma."""
    at_least(0, m=m, vc=vc)
    total = subsets = 1
    for size in range(int(min(m, vc))):
        subsets = subsets * (int(m) - size) // (size + 1)
        total += subsets
    return total


def rademacher_estimate(
    supremum: "Callable[[NDArray[np.float64]], float]",
    m: int,
    delta: float,
    draws: int = 100,
    span: float = 1,
    seed: int | None = 0,
) -> RademacherEstimate:
    """Estimate the Rademacher complexity of a class's losses, which lie in [0, span].

    `supremum(signs)` gives the largest mean(signs * losses) that any member has on the m rows. It
    may overstate that, never understate it. A gap built on the estimate fails with the sum of the
    two deltas, and needs a seed that was not chosen by its outcome.
    """
    import numpy as np

    at_least(1, m=m, draws=draws)
    # McDiarmid over rows and signs together: once the losses are centred, a row moves the mean by
    # span / m at most, and each of the m * draws signs by span / (m * draws).
    confidence = deviation(m, nats_of(delta) * (1 + 1 / draws), span)
    random = np.random.default_rng(seed)
    total = 0.0
    for _ in range(draws):
        signs = random.choice(np.array([-1.0, 1.0]), m)
        centre = float(signs.mean()) * span / 2
        centred = float(supremum(signs)) - centre
        if not math.isfinite(centred):
            raise MdlError(f"supremum must return a finite number, not {centred}")
        total += centred
    return RademacherEstimate(total / draws, confidence)


def rows_needed(eps: float, bound: Callable[[int], float]) -> int:
    """The fewest rows m with bound(m) <= eps, for a bound that stays there once it gets there."""
    positive(eps=eps)
    too_few, enough = 0, 1
    while not bound(enough) <= eps:
        if enough >= _MOST_ROWS:
            raise MdlError(f"the bound is still above {eps} at {enough:.1e} rows")
        too_few, enough = enough, 2 * enough
    while enough - too_few > 1:
        middle = (too_few + enough) // 2
        if bound(middle) <= eps:
            enough = middle
        else:
            too_few = middle
    return enough
