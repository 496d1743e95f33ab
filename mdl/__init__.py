"""Find the shortest program that explains a table."""

from importlib import import_module
from importlib.util import find_spec
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from mdl import bounds as bounds, errors as errors, export as export, srm as srm
    from mdl.bounds import kraft_sum as kraft_sum
    from mdl.coding.kraft import is_prefix_free as is_prefix_free
    from mdl.data.schema import Column as Column, Schema as Schema
    from mdl.data.table import Table as Table
    from mdl.errors import MdlError as MdlError, NoConsistentProgram as NoConsistentProgram
    from mdl.estimator import OccamClassifier as OccamClassifier, RiskClassifier as RiskClassifier
    from mdl.evaluation.evaluation import Evaluation
    from mdl.language.grammar import Grammar as Grammar
    from mdl.language.program import Program as Program
    from mdl.learning import learn as learn, risk as risk, shortest as shortest
    from mdl.model.codewords import (
        alternative_costs as alternative_costs,
        count_programs as count_programs,
        decode as decode,
        encode as encode,
        enumerate_programs as enumerate_programs,
        sample_programs as sample_programs,
    )
    from mdl.model.drift import drift as drift
    from mdl.model.model import Model as Model, load as load
    from mdl.model.scoring import score as score
    from mdl.reading.sources import read_table as read_table

    Score = Evaluation
    __version__: str
else:
    # Each name is imported on first use, so that `import mdl` and `mdl --help` are quick.
    _NAMES_IN = {
        "bounds": ("kraft_sum",),
        "coding.kraft": ("is_prefix_free",),
        "data.schema": ("Column", "Schema"),
        "reading.sources": ("read_table",),
        "data.table": ("Table",),
        "errors": ("MdlError", "NoConsistentProgram"),
        "estimator": ("OccamClassifier", "RiskClassifier"),
        "language.grammar": ("Grammar",),
        "language.program": ("Program",),
        "learning": ("learn", "risk", "shortest"),
        "model.drift": ("drift",),
        "model.model": ("Model", "load"),
        "model.scoring": ("score",),
        "model.codewords": (
            "alternative_costs",
            "count_programs",
            "decode",
            "encode",
            "enumerate_programs",
            "sample_programs",
        ),
    }
    __all__ = ["Score", "bounds", "errors", "export", "srm", *sum(_NAMES_IN.values(), ())]

    def __getattr__(name):
        if name == "__version__":
            return import_module("importlib.metadata").version("mdl")
        if name == "Score":
            return import_module("mdl.evaluation.evaluation").Evaluation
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
