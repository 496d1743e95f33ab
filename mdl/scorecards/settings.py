"""The options that only a scorecard takes, checked against the table and the card to start from."""

from dataclasses import replace
from decimal import Decimal
from numbers import Real
from typing import Any

from mdl.data.notices import notify
from mdl.data.table import Table, sums
from mdl.errors import MdlError
from mdl.language.grammar import Grammar
from mdl.language.program import SCALED_ODDS
from mdl.language.tokens import spell
from mdl.search.settings import Scale, Settings

_MOST_SCALE = 10**6


def with_card_options(settings: Settings, table: Table, grammar: Grammar, scale: Any) -> Settings:
    start, refit = settings.start, settings.refit
    if settings.objective == "consistent":
        raise MdlError("shortest and the objective consistent find rules, and not scores")
    if settings.keep and (refit or settings.objective != "predictive"):
        other = "refit, which keeps every term" if refit else f"the objective {settings.objective}"
        raise MdlError(f"keep is for the objective predictive, and does not go with {other}")
    if settings.max_tests is not None and len(settings.keep) > settings.max_tests:
        raise MdlError(
            f"{len(settings.keep)} kept columns need more than the {settings.max_tests} "
            "tests allowed"
        )
    if refit and start is None:
        raise MdlError("refit needs a card to start from: --start, or start= in Python")
    own = Scale.of(start.heading) if start and start.has_heading else None
    scale = own if scale is None else _scale(scale)
    if refit == "start" and scale != own:
        raise MdlError("a new scale changes every term's points, so refit them all")
    if scale:
        _check_scale(table, grammar, settings.positive)
    return replace(settings, scale=scale)


def _scale(asked: Any) -> Scale:
    is_listed = hasattr(asked, "__iter__") and not isinstance(asked, str)
    numbers = [float(each) if isinstance(each, Real) else -1 for each in asked] if is_listed else []
    if len(numbers) == 3:
        points, odds, doubling = numbers
        are_whole = not points % 1 and not doubling % 1
        if are_whole and max(numbers) <= _MOST_SCALE and points >= 0 and odds >= 1e-6 <= doubling:
            return Scale(int(points), Decimal(repr(odds)), int(doubling))
    raise MdlError(
        "a scale is whole points, the odds at those points, and the whole points that double the "
        f"odds, each up to {_MOST_SCALE:,}, as in 600, 50, 20; not {asked!r}"
    )


def _check_scale(table: Table, grammar: Grammar, positive: str | None) -> None:
    labels = table.schema.labels
    if positive is None:
        raise MdlError(f"a scale needs two labels, and there are {len(labels):,}")
    if SCALED_ODDS not in grammar.primitives:
        raise MdlError("this grammar has no scale; use the grammar scorecard")
    sizes = sums(table.label_indices(), table.copies, 2)
    if 3 * sizes[labels.index(positive)] > 2 * sizes.sum():
        notify(
            f"On a scale, more points make the positive label less likely, and that is "
            f"{spell(positive)}, which most rows have. Name the label to be feared as positive."
        )
