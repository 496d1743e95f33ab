"""What a search leaves behind: a program, its record on the rows, and its file."""

from mdl.model.atomic import check_writable, write_text
from mdl.model.layout import Line, layout
from mdl.model.model import Model, load
from mdl.model.result import Choice, FrontierPoint
from mdl.model.scoring import Score, score
from mdl.model.summary import percent_up

__all__ = [
    "Choice",
    "FrontierPoint",
    "Line",
    "Model",
    "Score",
    "check_writable",
    "layout",
    "load",
    "percent_up",
    "score",
    "write_text",
]
