"""One popcount pass over some atoms, to find the best for a place in a program or in a vote."""

from typing import NamedTuple

import numpy as np

from mdl.kernels.jit import NEVER, Bits, Ints, common, draw, step

# Rounded, so that the last digit of one machine's logarithm cannot change a result.
_NOISE = np.round(-np.log2((np.arange(1024) + 0.5) / 1024), 3)


class Place(NamedTuple):
    """What is asked of an atom: to be true on the `wanted` ones of the rows on which it matters."""

    matters: Bits
    wanted: Bits
    surcharged: Bits
    """The rows on which an error costs extra."""


class Scan(NamedTuple):
    """An atom costs its bits + per_error x errors, less noise times the temperature."""

    sets: Bits
    bits: Ints
    weight: Ints
    per_error: float
    surcharge: float
    temperature: float
    traits: Ints
    barred: int
    """An atom with any of these traits is passed over."""


@step
def noise(random: Bits) -> float:
    """Exponential noise, in bits."""
    return float(_NOISE[draw(random, len(_NOISE))])


@step
def mismatch(passing: Bits, matters: Bits, wanted: Bits, weight: Ints) -> int:
    total = 0
    for word in range(len(weight)):
        # A weight fits in 32 bits, and such factors multiply in one vector instruction.
        total += common(passing[word] ^ wanted[word], matters[word]) * (weight[word] & 0xFFFFFFFF)
    return total


@step
def best_atom(
    scan: Scan, place: Place, atoms: Ints, random: Bits, best: tuple[int, float]
) -> tuple[int, float]:
    """The cheapest of `atoms` with its cost, or `best` if none is cheaper than that."""
    sets, bits, weight, per_error, surcharge, temperature, traits, barred = scan
    for atom in atoms:
        if bits[atom] >= NEVER or traits[atom] & barred:
            continue
        cost = bits[atom] - temperature * noise(random)
        cost += per_error * mismatch(sets[atom], place.matters, place.wanted, weight)
        if surcharge > 0 and cost < best[1]:
            cost += (
                per_error * surcharge * mismatch(sets[atom], place.surcharged, place.wanted, weight)
            )
        if cost < best[1]:
            best = atom, cost
    return best
