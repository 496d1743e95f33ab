"""Programs by length, read off the frontier of one search."""

from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import Any

from mdl.families import family_of
from mdl.language.grammar import Grammar
from mdl.options import DELTA
from mdl.search.settings import Settings
from mdl.srm.classes import ModelClass
from mdl.srm.programs import Classifier, Language
from mdl.srm.selection import Selection
from mdl.srm.selector import select, with_known_range


def length(
    X: Any,
    y: Any = None,
    *,
    delta: float = DELTA,
    grammar: Grammar | str | Path = "classifier",
    effort: float = 0.5,
    threads: int | None = None,
    encoding: str | None = None,
    sheet: str | None = None,
) -> Selection[Classifier]:
    """Choose the length of a program, with `occam_gap` as the penalty.

    Each bound is the program's certificate, and so needs no declared schema. An `excess` does.
    """
    language, table = Language.read(X, y, grammar, encoding, sheet)
    outcome = language.search(table, Settings("occam", delta=delta, effort=effort, threads=threads))
    best = {point.bits: point.program for point in outcome.frontier}
    # The first length beyond the proof is always a class, so that the selection counts as exact
    # only if the penalty rules out all that the search may have missed.
    unproved = outcome.proved_bits + 1
    if shorter := [bits for bits in best if bits <= unproved]:
        best[unproved] = best[max(shorter)]
    classes = [
        # By Kraft's inequality each program can have the weight 2^-bits to itself.
        ModelClass(
            f"up to {bits} bits",
            partial(language.fit, best[bits], table, bits < unproved),
            bits=0,
            weight_bits=bits,
        )
        for bits in sorted(best)
    ]
    selection = with_known_range(select(classes, table.rows.count, delta))
    declared, evaluate = table.schema.declared, family_of(language.code.grammar).evaluation.of
    # An excess belongs to the penalty that was minimised, which paid for no ignored column.
    is_fixed = declared and not table.schema.withheld
    trials = tuple(
        replace(
            trial,
            bound=evaluate(trial.model.tree, table, language.code, delta).certificate,
            excess=trial.excess if is_fixed else None,
        )
        for trial in selection.trials
    )
    notices: tuple[str, ...] = (
        f"Program: {selection.model}",
        "Lengths at which no better program was found are left out. Each bound is the program's "
        f"certificate, for {'a declared' if declared else 'an inferred'} schema.",
    )
    chosen = trials[selection.trials.index(selection.chosen)]
    if chosen.bound > min(trial.bound for trial in trials):
        notices += (
            "The choice goes by training error + penalty. The certificate is another, tighter "
            "formula, which is lowest elsewhere; `mdl learn --objective bound` comes closer to it.",
        )
    return replace(selection, chosen=chosen, trials=trials, loss_name="error rate", notices=notices)
