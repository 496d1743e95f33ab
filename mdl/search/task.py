"""What the parts of any search share: the rows, the code of the programs, and the caps."""

from mdl.coding.code import Code
from mdl.kernels.jit import NEVER
from mdl.language.directions import monotonicity
from mdl.language.program import MAX_NESTING, Program
from mdl.search.formula import Formulas
from mdl.search.ladder import ColumnLadders
from mdl.search.layout import Layout
from mdl.search.settings import Settings


class Task:
    def __init__(self, layout: Layout, code: Code, settings: Settings) -> None:
        self.layout = layout
        self.code = code
        self.settings = settings
        self.formulas = Formulas(layout, code.grammar)
        self.ladders = ColumnLadders(layout.rows, code.schema)
        self.max_bits = min(NEVER - 1, _cap(settings.max_bits))
        self.max_depth = _cap(settings.max_depth)
        self.max_tests = _cap(settings.max_tests)
        self.has_constraints = self.max_tests < NEVER or bool(settings.directions)
        """Whether there is a cap on tests or a direction."""
        self.ranked_columns: list[str] = []
        """The most telling first. Empty until a search has swept them."""

    def monotonicity(self, part: Program) -> int | None:
        """The direction of a condition or a value, as the constrained columns raise the chance."""
        directions = self.settings.directions
        return monotonicity(part, directions, self.code.grammar) if directions else 0

    def admits(self, part: Program) -> bool:
        """Whether the constraints leave this condition or value a place in some program."""
        return not self.has_constraints or (
            len(part.columns) <= self.max_tests and self.monotonicity(part) is not None
        )

    def bits(self, program: Program) -> int | None:
        """The program's length, if it is one of the grammar within the caps."""
        if program.nesting > MAX_NESTING or program.depth > self.max_depth:
            return None
        if self.max_tests < NEVER and len(program.columns) > self.max_tests:
            return None
        bits = self.code.bits(program)
        return None if bits is None or bits > self.max_bits else bits


def _cap(setting: int | None) -> int:
    return NEVER if setting is None else int(min(NEVER, setting))
