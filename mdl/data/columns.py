"""Which of a sheet's columns are wanted: found by name, loaded, and worked on side by side."""

from collections import Counter
from collections.abc import Callable, Collection, Iterable, Mapping, Sequence
from concurrent.futures import ThreadPoolExecutor
from typing import TypeVar

from pyarrow import ArrowException

from mdl.data.notices import by_remark, some
from mdl.data.raw import RawColumn, Sheet
from mdl.data.readings import tidy
from mdl.data.schema import FIELD, PartialSchema, Schema, short_name
from mdl.errors import DataError, suggestion

Result = TypeVar("Result")
RawColumns = Mapping[str, RawColumn]

_THREADED_ROWS = 50_000
_THREADS = 2


def listed_columns(
    sheet: Sheet, target: str, ignore: Sequence[str], schema: Schema, only: Collection[str] | None
) -> tuple[list[str], Schema, RawColumns]:
    """The header, the schema without what is ignored, and the columns that it lists."""
    if target != schema.target:
        raise DataError(f"the schema's target is {schema.target!r}, not {target!r}")
    schema = schema.without(set(ignore))
    names = [*input_names(schema, only), target]
    sheet = with_absent_keys(sheet, schema, names[:-1])
    header = header_of(sheet, schema, names)
    _require(ignore, [*header, *schema.ignored], target)
    return header, schema, load_columns(sheet, header, names)


def offered_columns(
    sheet: Sheet, target: str, ignore: Sequence[str], partial: PartialSchema
) -> tuple[list[str], str, RawColumns]:
    """The header, the target, and the columns that are neither ignored nor nameless and blank."""
    header = header_of(sheet)
    raws, named = load_columns(sheet, header, header), given_names(sheet)
    unnamed = {name: raw for name, raw in raws.items() if name not in named}
    filled = each_column(unnamed, lambda name: name in ignore or raws[name].is_filled.any())
    remark = "the header gives no name, so it is named by its position"
    sheet.notices.extend(by_remark((name, remark) for name in filled if filled[name]))
    names = [name for name in header if filled.get(name, True)]
    if len(names) < 2:
        raise DataError(f"the table needs inputs and a target, but has only {some(names)}")
    left_out = {*ignore, *partial.ignored}
    target = target or next((name for name in names[::-1] if name not in left_out), names[-1])
    _require([target], names)
    _require([name for name in ignore if name not in partial.ignored], names, target)
    stated = (name for name, entry in partial.entries.items() if not entry.get("optional"))
    _require([name for name in stated if name not in left_out], names)
    return header, target, {n: raws[n] for n in names if n == target or n not in left_out}


def input_names(schema: Schema, names: Collection[str] | None) -> list[str]:
    """In the schema's order, whatever collection names them."""
    wanted = None if names is None else {schema.column(name).name for name in sorted(names)}
    return [column.name for column in schema.columns if wanted is None or column.name in wanted]


def with_absent_keys(sheet: Sheet, schema: Schema, names: Collection[str]) -> Sheet:
    """Where the records are there but none has a key, that key's cells are missing."""
    roots = {*sheet.names, *(keys[0] for keys in sheet.keys.values())}
    for column in map(schema.column, names):
        if column.keys and column.keys[0] in roots and column.name not in map(tidy, sheet.names):
            sheet.notices.append(f"No row has a {column.name!r}, so it is missing.")
            sheet = sheet.with_column(column.name, RawColumn([None] * len(sheet.load([0])[0])))
    return sheet


def header_of(sheet: Sheet, schema: Schema | None = None, needed: Sequence[str] = ()) -> list[str]:
    """A name that the schema does not know may stand for a needed one in another letter case."""
    header = [tidy(name) or f"column_{at}" for at, name in enumerate(sheet.names, 1)]
    if schema is None:
        return header
    absent = {name.casefold(): name for name in sorted(set(needed) - set(header))}
    known = {*input_names(schema, None), schema.target, *schema.ignored}
    remark = "matched to a name in another letter case"
    sheet.notices.extend(by_remark((name, remark) for name in absent.values()))
    return [name if name in known else absent.get(name.casefold(), name) for name in header]


def given_names(sheet: Sheet) -> set[str]:
    return {*map(tidy, sheet.names)} - {""}


def _require(names: Iterable[str], header: Iterable[str], target: str | None = None) -> None:
    known = dict.fromkeys(header)
    for name in names:
        if name == target:
            raise DataError(f"the target {name!r} cannot be ignored")
        if name not in known:
            is_list = all(part.strip() in known for part in name.split(","))
            hint = "; repeat the option for each column" if is_list else suggestion(name, known)
            raise DataError(f"the table has no column {name!r}{hint}")


def load_columns(sheet: Sheet, header: Sequence[str], names: Sequence[str]) -> RawColumns:
    _require(names, header)
    counts = Counter(header)
    for name in names:
        if counts[name] > 1:
            raise DataError(f"{counts[name]} columns are named {name!r}; rename all but one")
    position_of = {name: at for at, name in enumerate(header)}
    loaded = sheet.load([position_of[name] for name in names]) if names else []
    return dict(zip(names, loaded, strict=True))


def each_column(raws: RawColumns, work: Callable[[str], Result]) -> dict[str, Result]:
    """`work` for each column's name. An error is made to name its column."""

    def named(name: str) -> Result:
        try:
            return work(name)
        except DataError as error:
            noun = "field" if FIELD in name else "column"
            raise DataError(f"{noun} {short_name(name)!r}: {error}") from None
        except (ArrowException, OverflowError, UnicodeError) as error:
            raise DataError(f"column {name!r} has a cell that cannot be read: {error}") from None

    if len(next(iter(raws.values()), ())) < _THREADED_ROWS:
        return {name: named(name) for name in raws}
    with ThreadPoolExecutor(_THREADS) as pool:
        return dict(zip(raws, pool.map(named, raws), strict=True))
