"""What a user says of a table's labels and columns, checked against it."""

from collections.abc import Sequence
from dataclasses import replace
from decimal import Decimal
from numbers import Real
from typing import Any

from mdl.data.labels import listed_label
from mdl.data.notices import notify
from mdl.data.readings import tidy
from mdl.data.schema import Column
from mdl.data.table import Table, sums
from mdl.errors import MdlError
from mdl.language.program import SCALED_SCORE
from mdl.language.tokens import spell
from mdl.model.sources import Given
from mdl.search.settings import Scale, Settings

_MOST_SCALE = 10**6


def positive_label(table: Table, asked: Any, earlier: str | None) -> str | None:
    """Of two labels: the one asked for, or a starting model's, or else the rarer."""
    labels = table.schema.labels
    if len(labels) != 2:
        if asked is not None:
            raise MdlError(f"a positive label needs two labels, and there are {len(labels):,}")
        return None
    if asked is None:
        sizes = sums(table.label_indices(), table.copies, 2)
        return earlier if earlier in labels else labels[int(sizes[1] <= sizes[0])]
    return listed_label(asked, labels, table.label_values)


def directions_of(
    table: Table, increasing: Sequence[str] | None, decreasing: Sequence[str] | None
) -> dict[str, int]:
    directions: dict[str, int] = {}
    for option, names, way in (("increasing", increasing, 1), ("decreasing", decreasing, -1)):
        for column in _columns(table, names):
            name = column.name
            if (count := len(table.schema.labels)) != 2:
                raise MdlError(f"{option} needs two labels, and there are {count:,}")
            if column.kind not in ("number", "date"):
                raise MdlError(f"{option} needs numbers or dates, and {name!r} is a {column.kind}")
            if directions.setdefault(column.name, way) != way:
                raise MdlError(f"{name!r} cannot be both increasing and decreasing; ignore it")
    return dict(sorted(directions.items()))


def _columns(table: Table, names: Sequence[str] | None) -> list[Column]:
    return [*map(table.schema.column, names_in(names))]


def names_in(*options: Sequence[str] | None) -> list[str]:
    """The columns that some options name, each with one name, several or none."""
    lists = ([names] if isinstance(names, str) else names for names in options if names is not None)
    return [tidy(str(name)) for names in lists for name in names]


def with_card_options(
    settings: Settings, table: Table, given: Given, keep: Sequence[str], refit: Any, scale: Any
) -> Settings:
    """With the options that only a score takes."""
    kept = tuple(sorted({column.name for column in _columns(table, keep)}))
    if refit not in (None, False, True, "start"):
        raise MdlError(f"refit must be True, False or 'start', not {refit!r}")
    for option, is_asked in (("keep", kept), ("refit", refit), ("scale", scale is not None)):
        if is_asked and not given.grammar.has_scores:
            raise MdlError(f"{option} is for scores, so use it with risk")
    if kept and (refit or settings.objective != "predictive"):
        other = "refit, which keeps every term" if refit else f"the objective {settings.objective}"
        raise MdlError(f"keep is for the objective predictive, and does not go with {other}")
    if settings.max_tests is not None and len(kept) > settings.max_tests:
        raise MdlError(
            f"{len(kept)} kept columns need more than the {settings.max_tests} tests allowed"
        )
    if refit and given.tree is None:
        raise MdlError("refit needs a card to start from: --start, or start= in Python")
    own = Scale.of(given.tree.heading) if given.tree and given.tree.is_score else None
    scale = own if scale is None else _scale(scale)
    if refit == "start" and scale != own:
        raise MdlError("a new scale changes every term's points, so refit them all")
    if scale:
        _check_scale(table, given, settings.positive)
    return replace(
        settings, keep=kept, refit=refit if refit == "start" else bool(refit), scale=scale
    )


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


def _check_scale(table: Table, given: Given, positive: str | None) -> None:
    labels = table.schema.labels
    if positive is None:
        raise MdlError(f"a scale needs two labels, and there are {len(labels):,}")
    if SCALED_SCORE not in given.grammar.primitives:
        raise MdlError("this grammar has no scale; use the grammar scorecard")
    if 3 * sums(table.label_indices(), table.copies, 2)[labels.index(positive)] > 2 * table.size:
        notify(
            f"On a scale, more points make the positive label less likely, and that is "
            f"{spell(positive)}, which most rows have. Name the label to be feared as positive."
        )
