"""A model for use elsewhere: as SQL, as Python, as a diagram, or in a report."""

from mdl.export.dialects import DIALECTS
from mdl.export.formats import FORMATS, export
from mdl.export.page import report
from mdl.export.spreadsheet import spreadsheet_safe

__all__ = ["DIALECTS", "FORMATS", "export", "report", "spreadsheet_safe"]
