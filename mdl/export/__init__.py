"""A model for use elsewhere: its answers, its translations and its report."""

from mdl.export.answers import predictions as predictions
from mdl.export.formats import export as export
from mdl.export.page.page import report as report
