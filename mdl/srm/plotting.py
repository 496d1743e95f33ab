"""The picture of a selection."""

import math
from os import PathLike
from pathlib import Path
from typing import Any

from mdl.errors import MdlError
from mdl.srm.selection import Selection

_MOST_TICKS = 20


def plot(selection: Selection[Any], path: str | PathLike[str]) -> None:
    """Draw training loss, penalty and bound against class. The suffix of `path` sets the format."""
    if not Path(path).suffix:  # Matplotlib would add one, and write a file that was not named.
        raise MdlError(f"cannot write the plot to {path}: give it a suffix such as .png")
    try:
        from matplotlib.figure import Figure
    except ImportError:
        raise MdlError("plotting needs matplotlib, which comes with the extra `plot`") from None

    trials = selection.trials
    figure = Figure(figsize=(7, 4.5), layout="constrained")
    axes = figure.subplots()
    axes.plot([trial.loss for trial in trials], "o-", label=f"training {selection.loss_name}")
    axes.plot([trial.penalty for trial in trials], "s--", label="penalty")
    axes.plot([trial.bound for trial in trials], "^-", label="bound")
    chosen = next(index for index, trial in enumerate(trials) if trial is selection.chosen)
    axes.axvline(chosen, color="grey", linestyle=":", label=f"chosen: {selection.chosen.name}")
    ticks = range(0, len(trials), math.ceil(len(trials) / _MOST_TICKS))
    names = [trials[tick].name + " (inexact)" * (not trials[tick].exact) for tick in ticks]
    axes.set_xticks(ticks, names, rotation=40, horizontalalignment="right")
    axes.set(xlabel="class", ylabel=selection.loss_name)
    axes.set_title(f"{selection.rows:,} rows, delta = {selection.delta:g}")
    axes.set_ylim(bottom=min(0, *(trial.loss for trial in trials)))
    figure.legend(loc="outside lower center", ncols=4)
    try:
        figure.savefig(path)
    except (OSError, ValueError) as error:
        raise MdlError(f"cannot write the plot to {path}: {error}") from None
