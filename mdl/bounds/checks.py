"""Argument checks. Each is written so that NaN fails it."""

import math

from mdl.errors import MdlError
from mdl.options import check_delta


def at_least(least: float, **arguments: float) -> None:
    for name, value in arguments.items():
        if not least <= value < math.inf:
            raise MdlError(f"{name} must be a finite number of at least {least}, not {value}")


def positive(**arguments: float) -> None:
    for name, value in arguments.items():
        if not 0 < value < math.inf:
            raise MdlError(f"{name} must be a finite number above 0, not {value}")


def nats_of(delta: float, bits: float = 0) -> float:
    """-ln(delta 2^-bits), from checked arguments. The product itself would underflow."""
    check_delta(delta)
    at_least(0, bits=bits)
    return bits * math.log(2) - math.log(delta)
