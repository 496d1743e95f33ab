"""Find the shortest program that explains a table."""

from importlib import import_module
from importlib.util import find_spec
from typing import TYPE_CHECKING

__all__ = [
    "Column",
    "Grammar",
    "MdlError",
    "Model",
    "NoConsistentProgram",
    "OccamClassifier",
    "Program",
    "RiskClassifier",
    "Schema",
    "Score",
    "Table",
    "bounds",
    "count_programs",
    "decode",
    "encode",
    "enumerate_programs",
    "errors",
    "export",
    "is_prefix_free",
    "kraft_sum",
    "learn",
    "load",
    "read_table",
    "risk",
    "score",
    "shortest",
    "srm",
]

if TYPE_CHECKING:
    from mdl import bounds, errors, export, srm
    from mdl.bounds import kraft_sum
    from mdl.coding.kraft import is_prefix_free
    from mdl.data.schema import Column, Schema
    from mdl.data.sources import read_table
    from mdl.data.table import Table
    from mdl.errors import MdlError, NoConsistentProgram
    from mdl.estimator import OccamClassifier, RiskClassifier
    from mdl.language.grammar import Grammar
    from mdl.language.program import Program
    from mdl.learning import learn, risk, shortest
    from mdl.model.codewords import count_programs, decode, encode, enumerate_programs
    from mdl.model.measure import Score
    from mdl.model.model import Model, load
    from mdl.model.scoring import score

    __version__: str
else:
    # Each name is imported on first use, so that `import mdl` and `mdl --help` are quick.
    _NAMES_IN = {
        "bounds": ("kraft_sum",),
        "coding.kraft": ("is_prefix_free",),
        "data.schema": ("Column", "Schema"),
        "data.sources": ("read_table",),
        "data.table": ("Table",),
        "errors": ("MdlError", "NoConsistentProgram"),
        "estimator": ("OccamClassifier", "RiskClassifier"),
        "language.grammar": ("Grammar",),
        "language.program": ("Program",),
        "learning": ("learn", "risk", "shortest"),
        "model.model": ("Model", "load"),
        "model.measure": ("Score",),
        "model.scoring": ("score",),
        "model.codewords": ("count_programs", "decode", "encode", "enumerate_programs"),
    }

    def __getattr__(name):
        if name == "__version__":
            return import_module("importlib.metadata").version("mdl")
        for module, names in _NAMES_IN.items():
            if name in names:
                return getattr(import_module(f"mdl.{module}"), name)
        if name in __all__:
            return import_module(f"mdl.{name}")
        raise AttributeError(f"module 'mdl' has no attribute {name!r}")

    def __dir__():
        return [*__all__, "__version__"]

    # `from mdl import *` and `help(mdl)` must work without the extra.
    try:
        _has_sklearn = find_spec("sklearn") is not None
    except (ImportError, ValueError):
        _has_sklearn = False
    if not _has_sklearn:
        __all__.remove("OccamClassifier")
        __all__.remove("RiskClassifier")
