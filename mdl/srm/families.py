"""The families that can be chosen by name."""

from collections.abc import Callable
from typing import Any

from mdl.data.table import Table
from mdl.srm.histograms import histogram
from mdl.srm.lengths import length
from mdl.srm.logistic_balls import logistic
from mdl.srm.polynomials import polynomial
from mdl.srm.selection import Selection
from mdl.srm.trees import depth

FAMILIES: dict[str, Callable[[Table, float], Selection[Any]]] = {
    "histogram": lambda table, delta: histogram(table, delta=delta),
    "depth": lambda table, delta: depth(table, delta=delta),
    "polynomial": lambda table, delta: polynomial(table, delta=delta),
    "logistic": lambda table, delta: logistic(table, delta=delta),
    "length": lambda table, delta: length(table, delta=delta),
}
