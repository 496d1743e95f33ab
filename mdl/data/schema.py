"""What is known of a table apart from its rows. The code of a program depends on nothing else."""

from collections.abc import Collection, Iterable, Iterator, Mapping
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Any, Literal, NamedTuple

from mdl.data.readings import FIRST_YEAR
from mdl.errors import DataError, suggestion

ColumnKind = Literal["number", "date", "category", "text", "list"]

READINGS_BY_KIND: Mapping[ColumnKind, tuple[str, ...]] = {
    "number": ("plain", "decimal-comma"),
    "date": ("plain", "day-first", "month-first"),
    "category": ("plain", "true-false"),
    "text": ("plain",),
}
READINGS = sum(map(len, READINGS_BY_KIND.values()))
"""In how many ways a column can be read. Each is a fixed function of one cell."""

FIELD = "\u232a"
"""Joins the name of a list to that of its field. No other name has it, since NFC replaces it."""
PLAIN_FIELD = "value"
"""The one field of an item that is no record."""


def short_name(name: str) -> str:
    """What a program calls a column or a field."""
    return name.rpartition(FIELD)[2]


class Origin(NamedTuple):
    """How a feature is computed: as a `part` of the column `source`, or of a field of its items."""

    part: str
    source: str
    field: str = ""


class Hidden(str):
    """Holds the place of a value that a model's file leaves out. It equals no cell."""

    @classmethod
    def at(cls, place: int) -> "Hidden":
        return cls(f"\0hidden {place}")


@dataclass(frozen=True)
class Column:
    """One input column."""

    name: str
    kind: ColumnKind
    missing: bool = False
    """Whether a cell may be missing."""
    categories: tuple[str, ...] = ()
    """Sorted. A text column lists them too if its values repeat enough to be worth naming."""
    alphabet: str = ""
    """The characters of a text column, sorted."""
    low: float = 0.0
    high: float = 0.0
    """The range of a number, of a date as `date.toordinal` counts days, or of a list's length."""
    decimals: int = 0
    """The most digits that a number has after the point."""
    scale: Literal["linear", "log"] = "linear"
    """`log` puts thresholds at significant digits, for a skewed column with no negative value."""
    reading: str = "plain"
    """How the text of a cell becomes its value: one of `READINGS_BY_KIND[kind]`."""
    float32: bool = field(default=False, compare=False)
    """Whether the source rounds numbers to 32 bits. Any widening of a cell then means the same."""
    stored: str = field(default="", compare=False)
    """How the training rows held the cells, if SQL must know: see `storage_types.py`."""
    keys: tuple[str, ...] = field(default=(), compare=False)
    """The keys that led to the cells, if the training rows held them in records."""
    is_hidden: bool = field(default=False, compare=False)
    """Whether a model's file left out some or all of the values, as no program needs them."""
    times: bool = False
    """Whether dates come with a time of day."""
    first_year: int = FIRST_YEAR
    """The earliest year that two digits can mean."""
    stand_ins: tuple[float, ...] = ()
    """The codes among a number's values, which only a grammar with features sets apart."""
    quantity: tuple[float, float, Literal["linear", "log"]] | None = None
    """`low`, `high` and `scale` without those codes."""
    fields: tuple["Column", ...] = ()
    """Of a list's items."""
    origin: Origin | None = None
    """Set in an extended schema, on each column that the table does not hold as it is."""

    @property
    def source(self) -> str:
        return self.origin.source if self.origin else self.name

    @property
    def is_flag(self) -> bool:
        """Whether it holds two neighbouring whole numbers, such as 0 and 1."""
        return self.whole and self.high == self.low + 1

    @property
    def has_gaps(self) -> bool:
        """Whether a program may find no value here, for a blank or for a stand-in code."""
        return self.missing or bool(self.origin and self.stand_ins)

    @property
    def plain_field(self) -> "Column | None":
        """The items of a list, if they are no records."""
        own = [field for field in self.fields if field.source == field.name]
        return own[0] if [short_name(field.name) for field in own] == [PLAIN_FIELD] else None

    @property
    def whole(self) -> bool:
        return self.kind == "number" and self.decimals == 0


@dataclass(frozen=True)
class PartialSchema:
    """Part of a schema. Reading a table infers the rest."""

    target: str = ""
    labels: tuple[str, ...] = ()
    ignored: tuple[str, ...] = ()
    entries: Mapping[str, Mapping[str, Any]] = field(default_factory=dict)
    """What is stated of each column. The table may lack one whose entry is marked `optional`."""


@dataclass(frozen=True)
class Schema:
    """The input columns of a table, its target and the target's labels."""

    columns: tuple[Column, ...]
    target: str
    labels: tuple[str, ...]
    """Sorted."""
    ignored: tuple[str, ...] = ()
    """The other names of the header."""
    declared: bool = False
    """Whether the user vouches that the schema was fixed without seeing the rows."""
    withheld: tuple[Column, ...] = ()
    """The declared columns among the ignored. Bounds pay for them, as the rows may have told."""
    plain: "Schema | None" = field(default=None, compare=False, repr=False)
    """Of a schema that was extended with features, the one that it came from."""

    @property
    def as_read(self) -> "Schema":
        return self.plain or self

    @cached_property
    def _by_name(self) -> dict[str, Column]:
        return {column.name: column for column in with_fields(self.columns)}

    @cached_property
    def scalar_names(self) -> list[str]:
        """The sorted names of the columns that are no lists."""
        return sorted(column.name for column in self.columns if column.kind != "list")

    def without(self, names: Collection[str]) -> "Schema":
        """The schema with those of its input columns ignored."""
        dropped = [column for column in self.columns if column.name in names]
        return replace(
            self,
            columns=tuple(column for column in self.columns if column.name not in names),
            ignored=(*self.ignored, *(column.name for column in dropped)),
            withheld=(*self.withheld, *dropped) if self.declared else (),
        )

    @cached_property
    def as_declared(self) -> "Schema":
        """The schema before any declared column was ignored."""
        back = {column.name for column in self.withheld}
        ignored = tuple(name for name in self.ignored if name not in back)
        return replace(self, columns=self.columns + self.withheld, ignored=ignored, withheld=())

    def column(self, name: str) -> Column:
        if name == self.target or name in self.ignored:
            role = "the target" if name == self.target else "ignored"
            raise DataError(f"a program cannot use the column {name!r}, which is {role}")
        if FIELD in name and name not in self._by_name:
            owner, _, own = name.rpartition(FIELD)
            hint = suggestion(own, [short_name(field.name) for field in self.column(owner).fields])
            raise DataError(f"the items of {short_name(owner)!r} have no field {own!r}{hint}")
        if name not in self._by_name:
            raise DataError(f"there is no input column {name!r}{suggestion(name, self._by_name)}")
        return self._by_name[name]


def with_fields(columns: Iterable[Column]) -> Iterator[Column]:
    for column in columns:
        yield column
        yield from with_fields(column.fields)
