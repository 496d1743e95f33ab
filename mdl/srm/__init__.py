"""Structural risk minimisation: choose among classes of models by training loss plus a penalty."""

from mdl.srm.classes import Fit, ModelClass, estimator_class
from mdl.srm.histograms import histogram
from mdl.srm.lengths import length
from mdl.srm.logistic_balls import logistic
from mdl.srm.mixture import Mixture
from mdl.srm.plotting import plot
from mdl.srm.polynomials import polynomial
from mdl.srm.program_mixture import ProgramMixture
from mdl.srm.selection import Selection
from mdl.srm.selector import erm, select, validate
from mdl.srm.trees import depth

__all__ = [
    "Fit",
    "Mixture",
    "ModelClass",
    "ProgramMixture",
    "Selection",
    "depth",
    "erm",
    "estimator_class",
    "histogram",
    "length",
    "logistic",
    "plot",
    "polynomial",
    "select",
    "validate",
]
