"""The outcome of a selection, and how it reads as text."""

import math
from dataclasses import dataclass
from typing import Generic, Literal

from mdl.attributes import Delegate
from mdl.evaluation.text.wording import confidence
from mdl.srm.classes import Member

Variant = Literal["delta", "free", "expectation"]
Stop = Literal["penalty", "exhausted", "limit"]

_WHY_STOPPED = {
    "penalty": "No later class can win: its penalty alone is too large.",
    "exhausted": "Every class was tried.",
    "limit": "The limit on the number of classes was reached; a later one might win.",
}


@dataclass(frozen=True)
class Trial(Generic[Member]):
    """One class that was tried."""

    name: str
    model: Member
    loss: float
    penalty: float
    """What was added to `loss` in order to select."""
    bound: float
    """On the model's true loss. With probability 1 - delta all the classes' bounds hold."""
    exact: bool
    excess: float | None
    """How much worse the chosen model can truly be than any one member of this class.

    None if this class's oracle was inexact. It holds with probability 1 - 2 delta in the variant
    `delta`, with probability 1 - delta in `free`, and on average over samples in `expectation`.
    """


@dataclass(frozen=True)
class Selection(Generic[Member]):
    """The chosen model, what is guaranteed of it, and the classes that it beat."""

    chosen: Trial[Member]
    trials: tuple[Trial[Member], ...]
    rows: int
    delta: float
    variant: Variant
    stopped: Stop
    assumed: tuple[str, ...]
    """What the guarantee takes on trust, a sentence each."""
    loss_name: str = "loss"
    notices: tuple[str, ...] = ()
    """What else the user should know, a sentence each."""

    model, bound = Delegate[Member]("chosen"), Delegate[float]("chosen")

    @property
    def exact(self) -> bool:
        """Whether the model is proved to minimise loss + penalty over all the classes."""
        return self.stopped != "limit" and all(trial.exact for trial in self.trials)

    @property
    def guarantee(self) -> str:
        vacuous = self.loss_name == "error rate" and self.bound >= 1
        return (
            f"{self.loss_name.capitalize()} on new rows: at most {_rounded_up(self.bound)}, with "
            f"{confidence(self.delta)}{' (which says nothing)' * vacuous}"
        )

    def __str__(self) -> str:
        width = max(len("class"), *(len(trial.name) for trial in self.trials))
        lines = [f"{'class':{width}}  training   penalty     bound  oracle"]
        lines += [
            f"{trial.name:{width}}  {trial.loss:8.4f}  {trial.penalty:8.4f}  "
            f"{_rounded_up(trial.bound):>8}  {'exact' if trial.exact else 'inexact'}"
            f"{'  <' * (trial is self.chosen)}"
            for trial in self.trials
        ]
        lines += ["", f"Chosen: {self.chosen.name}", self.guarantee, _WHY_STOPPED[self.stopped]]
        if not all(trial.exact for trial in self.trials):
            lines.append("An inexact oracle may have missed a better model; the bounds still hold.")
        return "\n".join([*lines, *self.notices, *(f"Assumed: {text}" for text in self.assumed)])


def _rounded_up(bound: float) -> str:
    return f"{math.ceil(bound * 1e4) / 1e4:.4f}" if bound < 1e300 else "inf"
