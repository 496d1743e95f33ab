"""Structural risk minimisation: choose among classes of models by training loss plus a penalty."""

from mdl.srm.classes import Fit as Fit, ModelClass as ModelClass, estimator_class as estimator_class
from mdl.srm.histograms import histogram as histogram
from mdl.srm.lengths import length as length
from mdl.srm.logistic_balls import logistic as logistic
from mdl.srm.mixture import Mixture as Mixture
from mdl.srm.plotting import plot as plot
from mdl.srm.polynomials import polynomial as polynomial
from mdl.srm.program_mixture import ProgramMixture as ProgramMixture
from mdl.srm.selection import Selection as Selection
from mdl.srm.selector import erm as erm, select as select, validate as validate
from mdl.srm.trees import depth as depth
