"""The mixture of short programs against the best of them in hindsight."""

from typing import NamedTuple

import numpy as np
from guarantee_populations import Floats, noisy_rule

from mdl import count_programs, srm

_NOISE = 0.1
_ROWS = 300


class Regret(NamedTuple):
    programs: int
    bits: float
    """The length of the program that has the least loss on the whole sample."""
    curve: Floats
    """After each row, how far the mixture's total log loss exceeds that program's."""


def regrets(draws: int, fewest_programs: int) -> list[Regret]:
    population, random = noisy_rule(), np.random.default_rng(0)
    tables = [population.draw(random, _ROWS, declared=True) for _ in range(draws)]
    max_bits = 1
    while sum(count_programs(population.schema, max_bits).values()) < fewest_programs:
        max_bits += 1
    found = []
    for table in tables:
        mixed = srm.ProgramMixture(table, max_bits=max_bits, noise=_NOISE)
        best = int(mixed.mixture.member_losses.argmin())
        right = mixed.programs[best].predict(table.rows) == table.labels.tolist()
        losses = -np.log2(np.where(right, 1 - _NOISE, _NOISE))
        curve = np.cumsum(mixed.losses - losses)
        found.append(Regret(len(mixed.programs), mixed.mixture.bits[best], curve))
    return found
