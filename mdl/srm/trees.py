"""Decision trees by depth, each depth fitted by the exact search."""

import math
from dataclasses import replace
from functools import cache, partial
from typing import Any

from mdl.bounds import mdl_penalty
from mdl.bounds.checks import at_least
from mdl.data.schema import READINGS, Schema
from mdl.options import DELTA
from mdl.search.settings import Settings
from mdl.srm.classes import Fit, ModelClass
from mdl.srm.programs import Classifier, Language
from mdl.srm.selection import Selection
from mdl.srm.selector import select, with_known_range

_DEEPEST = 30
"""No table has enough rows for the penalty of a deeper class to be below 1."""


def depth(
    X: Any,
    y: Any = None,
    *,
    delta: float = DELTA,
    max_depth: int = 8,
    effort: float = 0.25,
    threads: int | None = None,
    encoding: str | None = None,
    sheet: str | None = None,
) -> Selection[Classifier]:
    """Choose the depth of a decision tree. `effort` is that of the search at each depth.

    The bounds need no declared schema. An oracle is exact if its search proved that no tree of
    that depth, with the tests that the schema offers, makes fewer errors.
    """
    at_least(0, max_depth=max_depth)
    language, table = Language.read(X, y, "trees", encoding, sheet)
    m = table.rows.count
    settings = Settings("linear", rate=0, max_depth=max_depth, effort=effort, threads=threads)

    @cache
    def oracle(levels: int) -> Fit[Classifier]:
        start = oracle(levels - 1).model.tree if levels else None
        outcome = language.search(table, replace(settings, max_depth=levels, start=start))
        pick = outcome.picks["linear"]
        return language.fit(pick.point.program, table, pick.optimal)

    classes = [
        # Massart's lemma turns a count of loss patterns into a Rademacher complexity.
        ModelClass(
            f"depth {levels}",
            partial(oracle, levels),
            rad=mdl_penalty(m, growth_bits(table.schema, m, levels)),
        )
        for levels in range(min(max_depth, _DEEPEST) + 1)
    ]
    selection = with_known_range(select(classes, m, delta))
    notices = [f"Program: {selection.model}"]
    if selection.stopped == "exhausted":
        notices.append(f"The family ends at depth {len(classes) - 1}.")
    return replace(selection, loss_name="error rate", notices=tuple(notices))


def growth_bits(schema: Schema, m: int, levels: int) -> float:
    """log2 of a bound on the number of ways in which such trees can err on any m labelled rows.

    Of an inferred schema only the width of the header is used, which no sample can change.
    """
    # Each of `>`, `<=` and `==` splits m rows in at most m + 1 ways, and `is missing` in one.
    splits = 3 * (m + 1) + 1
    if schema.declared:
        labels = len(schema.labels)
        tests = sum(
            splits if column.kind in ("number", "date") else len(column.categories) + 1
            for column in schema.as_declared.columns
        )
    else:
        # A leaf gives some row's label, or one that no row has.
        labels = m + 1
        tests = (len(schema.columns) + len(schema.ignored)) * READINGS * splits
    # A full tree stands for the shallower ones too, by repeating their leaves.
    leaves: int = 2**levels
    return (leaves - 1) * math.log2(max(1, tests)) + leaves * math.log2(labels)
