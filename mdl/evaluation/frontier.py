"""What is reported of the programs that a search found: the frontier, and each objective's pick."""

from collections import Counter
from collections.abc import Callable
from dataclasses import dataclass
from typing import NamedTuple, Protocol, TypeAlias

from mdl.attributes import Delegate
from mdl.evaluation.calibration import Band
from mdl.evaluation.cutoffs import OperatingPoint
from mdl.evaluation.evaluation import Evaluation
from mdl.language.grammar import Grammar
from mdl.language.program import Program


class FrontierPoint(NamedTuple):
    bits: int
    errors: int
    """The plain count of wrong rows, also under weights."""
    program: str
    weighted_error: float
    """The wrong rows' share of all the weight. It falls along a frontier of rules."""
    log_loss: float | None = None
    """Of a scorecard, under the weights if there are any. It falls along the frontier."""
    test_error: float | None = None
    test_log_loss: float | None = None
    """`weighted_error` and `log_loss` on the held-out rows, if there were any."""

    @classmethod
    def of(cls, found: Evaluation) -> "FrontierPoint":
        fit = found.sample.counted.fit
        loss = fit.log_loss if fit else None
        return cls(found.bits, found.errors, found.program, found.weighted_error, loss)


Columns: TypeAlias = dict[str, Callable[[FrontierPoint], str] | None]


class Loss(Protocol):
    """What falls along a family's frontier, and the words for it."""

    name: str
    unit: str
    least: str
    beats: str

    def of(self, point: FrontierPoint) -> tuple[float, float]:
        """In `unit`, on the training rows and on the held-out ones."""

    def is_zero(self, point: FrontierPoint) -> bool: ...
    def columns(self, errors: Columns, is_tested: bool) -> Columns: ...
    def brief(self, program: str, beside: Program, grammar: Grammar) -> str: ...


class Folds(NamedTuple):
    """Estimates by cross-validation. None is a bound."""

    folds: int
    error: float
    weighted_error: float
    auc: float | None
    log_loss: float
    columns: dict[str, int]
    """For each column, how many folds' programs use it."""
    agreement: float
    """The share of rows on which two folds' programs answer alike, as a mean over all pairs."""
    programs: list[str]


class TrainingFigures:
    """The attributes of `training`, an `Evaluation`, which describes each."""

    tree = Delegate[Program]()
    program, code = Delegate[str](), Delegate[str]()
    bits, tests = Delegate[int](), Delegate[int]()
    rows, errors = Delegate[int](), Delegate[int]()
    confusion = Delegate[dict[str, Counter[str]]]()
    branch_counts = Delegate[tuple[Counter[str], ...]]()
    certificate, delta = Delegate[float](), Delegate[float]()
    class_certificates = Delegate[dict[str, float]]()
    declared, is_weighted = Delegate[bool](), Delegate[bool]()
    log_loss, brier = Delegate[float](), Delegate[float]()
    auc, saved_bits = Delegate[float | None](), Delegate[float | None]()
    precision = Delegate[dict[str, float | None]]()
    recall = Delegate[dict[str, float | None]]()
    weighted_error, baseline = Delegate[float](), Delegate[float]()
    cutoffs = Delegate[tuple[OperatingPoint, ...]]()
    calibration_slope, calibration_intercept = Delegate[float | None](), Delegate[float | None]()
    bands = Delegate[tuple[Band, ...]]()
    positive, row_weights = Delegate[str | None](), Delegate[str | None]()
    count_column, weight_column = Delegate[str | None](), Delegate[str | None]()
    group_column, groups = Delegate[str | None](), Delegate[int | None]()
    effective_rows = Delegate[float]()


@dataclass(frozen=True)
class Pick(TrainingFigures):
    """An objective's program, and what is proved of it."""

    training: Evaluation
    value: float
    optimal: bool
    lower_bound: float
    """Proved: no program within the caps has a lower value. `optimal` says that this one has it."""
    test: Evaluation | None = None
    folds: Folds | None = None
