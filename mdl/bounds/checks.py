"""Argument checks. Each is written so that NaN fails it."""

import math
from numbers import Real

from mdl.errors import MdlError, check_type

DELTA = 0.05
"""The chance that a bound may fail, unless the user chooses another."""


def at_least(least: float, **arguments: float) -> None:
    for name, value in arguments.items():
        if not least <= value < math.inf:
            raise MdlError(f"{name} must be a finite number of at least {least}, not {value}")


def positive(**arguments: float) -> None:
    for name, value in arguments.items():
        if not 0 < value < math.inf:
            raise MdlError(f"{name} must be a finite number above 0, not {value}")


def check_delta(delta: float) -> None:
    check_type("delta", delta, Real, "a number")
    if not 0 < delta < 1:
        raise MdlError(f"delta must lie strictly between 0 and 1, not {delta}")


def nats_of(delta: float, bits: float = 0) -> float:
    """-ln(delta 2^-bits), from checked arguments. The product itself would underflow."""
    check_delta(delta)
    at_least(0, bits=bits)
    return bits * math.log(2) - math.log(delta)
