"""From a user's options to a search's settings, by checking them against the table."""

from collections.abc import Sequence
from dataclasses import fields, replace
from typing import Any

from mdl.coding.code import seen_by
from mdl.data.labels import listed_label
from mdl.data.readings import tidy
from mdl.data.schema import Column
from mdl.data.table import Table, sums
from mdl.errors import MdlError
from mdl.families import family_of
from mdl.model.sources import Given
from mdl.options import Options, SearchOptions
from mdl.reading.conditions import is_condition
from mdl.search.settings import Settings


def settings_of(options: Options, table: Table, given: Given) -> Settings:
    table = replace(table, schema=seen_by(given.grammar, table.schema))
    family, start, refit = family_of(given.grammar), given.tree, options.refit
    if refit not in (None, False, True, "start"):
        raise MdlError(f"refit must be True, False or 'start', not {refit!r}")
    # A heading that is to stay as it is settles the positive label.
    heading = start.heading if start and start.has_heading else None
    earlier = heading.positive if heading and (refit or heading.odds) else None
    earlier = given.model.positive if given.model else earlier
    objective = family.objective if options.rate is None else "linear"
    as_given = {option.name: getattr(options, option.name) for option in fields(SearchOptions)}
    as_given["keep"] = tuple(sorted({column.name for column in _columns(table, options.keep)}))
    for name in (name for name in as_given["keep"] if table.schema.column(name).kind == "list"):
        raise MdlError(
            f"a list cannot be kept as a whole; name a number, such as 'number of {name}'"
        )
    as_given["refit"] = refit if refit == "start" else bool(refit)
    settings = Settings(
        objective if options.objective is None else options.objective,
        positive=_positive(table, options.positive, earlier),
        directions=_directions(table, options.increasing, options.decreasing),
        start=start,
        **as_given,
    )
    return family.configured(settings, table, given.grammar, options.scale)


def _positive(table: Table, asked: Any, earlier: str | None) -> str | None:
    """Of two labels: the one asked for, a starting model's, a condition's truth, or the rarer."""
    labels = table.schema.labels
    if len(labels) != 2:
        if asked is not None:
            raise MdlError(f"a positive label needs two labels, and there are {len(labels):,}")
        return None
    if asked is None and earlier not in labels and is_condition(table.schema.target, ()):
        asked = "true" if labels == ("false", "true") else None
    if asked is None:
        sizes = sums(table.label_indices(), table.copies, 2)
        return earlier if earlier in labels else labels[int(sizes[1] <= sizes[0])]
    return listed_label(asked, labels, table.label_values)


def _directions(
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
