"""Choosing how to read each column, and reading it."""

import math
import re
from collections.abc import Collection, Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from decimal import Decimal
from functools import cache, partial
from typing import Any

import numpy as np

from mdl.data.bare import bare_numbers
from mdl.data.limits import EXACT_DIGITS
from mdl.data.notices import quoted, some
from mdl.data.raw import RawColumn
from mdl.data.readings import (
    FIRST_YEAR,
    QUANTITY_READERS,
    WORD_READERS,
    has_year_last,
    is_code,
    is_missing,
    is_truth_word,
    number_text,
    read_date,
    read_hour,
    read_number,
    read_truth,
    zone_of,
)
from mdl.data.schema import READINGS_BY_KIND, ColumnKind
from mdl.data.schema_file import toml_key
from mdl.data.table import Cells, Floats, Words, recoded, total
from mdl.errors import DataError

_QUANTITIES: tuple[ColumnKind, ...] = ("number", "date")
_MANY_VALUES = 12
_PROBES = 50
_NUMBER_WITH_UNIT = re.compile(r"-?[\d.,]+ ?([^\d\s.,]{1,8})")
_EXPLANATIONS = {
    "decimal-comma": "read with decimal commas",
    "day-first": "dates read with the day first",
    "month-first": "dates read with the month first",
}


@dataclass(frozen=True)
class Parsed:
    """A column under one reading."""

    kind: ColumnKind
    reading: str
    cells: Cells
    remarks: tuple[str, ...] = ()
    strays: Sequence[str] = ()
    """The distinct cells that are no missing mark and speak against the reading."""
    merges: bool = False
    """Whether different numbers became the same float."""
    hours: Floats | None = None
    """Of dates, if any has an hour but 0."""

    def remark(self, *remarks: str) -> "Parsed":
        return replace(self, remarks=(*self.remarks, *remarks)) if remarks else self


def parse(
    raw: RawColumn,
    kind: ColumnKind,
    reading: str,
    listed: Collection[str] = (),
    first_year: int = FIRST_YEAR,
) -> Parsed:
    """Among truth values, a text that a schema has `listed`, such as 1, stays as it is."""
    if kind not in _QUANTITIES:
        words, read = raw.words, WORD_READERS[kind, reading]
        kept = set(listed if reading == "true-false" else ())
        texts = [text if text in kept else read(text) for text in words.values]
        if reading == "plain" and raw.has_truths:
            # Sources spell a truth value in different ways, so it takes the listed spelling.
            spelled = {text.capitalize(): text for text in listed if is_truth_word(text)}
            texts = [text if text in listed else spelled.get(text or "", text) for text in texts]
        cells = recoded(texts, words.codes)
        marks = [*filter(is_missing, words.values)] if reading == "true-false" else []
        return Parsed(kind, reading, cells, _marks_remark(marks))
    return _bare(raw, kind, reading) or _parse_quantities(raw, kind, reading, first_year)


def _bare(raw: RawColumn, kind: ColumnKind, reading: str) -> Parsed | None:
    bare = bare_numbers(raw.parts, len(raw), reading) if kind == "number" and len(raw) else None
    return Parsed(kind, reading, bare[0], _marks_remark(bare[1])) if bare else None


def _marks_remark(marks: Sequence[str]) -> tuple[str, ...]:
    written = [mark for mark in marks if mark]
    return (f"{some(written)} read as missing",) if written else ()


def _parse_quantities(
    raw: RawColumn, kind: ColumnKind, reading: str, first_year: int = FIRST_YEAR
) -> Parsed:
    words, reader = raw.spelled(reading), QUANTITY_READERS[kind, reading]
    if kind == "date":
        reader = partial(read_date, reading=reading, first_year=first_year)
    values = np.array([*map(reader, words.values)], dtype=np.float64)
    unread = [words.values[at] for at in np.flatnonzero(np.isnan(values))]
    read = [words.values[at] for at in np.flatnonzero(~np.isnan(values))]
    strays = [text for text in unread if not is_missing(text)]
    remarks = [*_marks_remark([*filter(is_missing, unread)])]
    remarks += {part.type.remark: None for part in raw.parts if part.type.remark}
    if strays:
        remarks.append(f"{some(strays)} is not a {kind} in the {reading} reading, so it is missing")
    hours = None
    if kind == "date" and np.nansum(clock := values * 0 + [*map(read_hour, words.values)]):
        hours = clock[words.codes]
    if kind == "date" and any(map(zone_of, read)):
        remarks.append(
            "the day and the hour are those of each cell's own clock, whatever its time zone"
        )
    if truths := [*filter(is_truth_word, read)]:
        remarks.append("true read as 1, and false as 0")
    if kind == "number" and (signs := sorted(set("$€£¥₹%").intersection("".join(read)))):
        remarks.append(f"read as numbers without {some(signs)}")
    if kind == "number" and re.search(r"\(|\d-(?!\d)", " ".join(read)):
        remarks.append("brackets or a trailing minus read as negative")
    merges = kind == "number" and _merges(read, values[~np.isnan(values)], reading)
    return Parsed(
        kind, reading, values[words.codes], tuple(remarks), strays + truths, merges, hours
    )


def _merges(texts: Sequence[str], values: Floats, reading: str) -> bool:
    if max(map(len, texts), default=0) <= EXACT_DIGITS:
        return False
    distinct = len(np.unique(values))
    return distinct < len(texts) and distinct < len(
        {Decimal(number_text(text, reading) or read_number(text, reading)) for text in texts}
    )


def candidates(raw: RawColumn, stated: Mapping[str, Any], thorough: bool = False) -> list[Parsed]:
    """The readings that suit the column: one, or two that disagree.

    `stated` may fix the kind or the reading. Unless `thorough`, 1.234 is never taken for 1234.
    """
    found = _by_text(raw, stated, thorough)
    is_free = raw.is_categorical and not stated.keys() & {"kind", "reading"}
    if is_free and found[0].kind in _QUANTITIES and not _is_all_missing(found[0]):
        return [parse(raw, "category", "plain")]
    return found


def _by_text(raw: RawColumn, stated: Mapping[str, Any], thorough: bool) -> list[Parsed]:
    ways = _ways(stated.get("kind"), stated.get("reading"))
    if len(ways) == 1:
        return [parse(raw, *ways[0])]
    fitting: list[Parsed] = []
    for kind, reading in ways:
        if kind in _QUANTITIES and not (fitting and fitting[0].kind != kind):
            if bare := _bare(raw, kind, reading):
                if reading == "plain" and not thorough:
                    return [bare]
            elif reading == "decimal-comma" and fitting and not (thorough or _has_commas(raw)):
                continue
            parsed = bare or _fit(raw, kind, reading, allow_codes="kind" in stated)
            if parsed and not (fitting and _agree(fitting[0], parsed)):
                fitting.append(parsed)
            if parsed and (kind, reading) == ("date", "plain"):
                break
    if "kind" in stated and ways[0][0] in _QUANTITIES:
        return fitting or _closest(raw, ways)
    if fitting and fitting[0].merges:
        remark = "read as text, since some numbers are too close or too long to tell apart"
        return [parse(raw, "text", "plain").remark(remark)]
    # Different marks with no number beside them, such as ? and -, are categories.
    if fitting and not (_is_all_missing(fitting[0]) and len(raw.words.values) > 1):
        return fitting
    return _as_words(raw, ways)


@cache
def _ways(kind: str | None, reading: str | None) -> list[tuple[ColumnKind, str]]:
    """The kinds and readings that agree with those given."""
    ways = ((one, way) for one, readings in READINGS_BY_KIND.items() for way in readings)
    return [way for way in ways if kind in (None, way[0]) and reading in (None, way[1])]


def _fit(raw: RawColumn, kind: ColumnKind, reading: str, allow_codes: bool) -> Parsed | None:
    """The column under a reading that takes all its cells."""
    head = raw.head.spelled(reading).values
    if not all(_takes((kind, reading), cell) or is_missing(cell) for cell in head):
        return None
    if not allow_codes and any(map(is_code, raw.spelled(reading).values)):
        return None
    parsed = _parse_quantities(raw, kind, reading)
    return None if parsed.strays else parsed


def _takes(way: tuple[str, str], cell: str) -> bool:
    return not (math.isnan(QUANTITY_READERS[way](cell)) or is_truth_word(cell))


def is_unambiguous(raw: RawColumn, kind: ColumnKind, reading: str) -> bool:
    """Whether the other readings of the kind are sure to give the same cells."""
    if kind == "list":
        return True
    if kind == "number":
        return not raw.has_point_or_comma
    if kind == "date":
        return not any(map(has_year_last, raw.spelled(reading).values))
    return kind == "text" or all(read_truth(text) == (text or None) for text in raw.words.values)


def _floats(parsed: Parsed) -> Floats:
    assert not isinstance(parsed.cells, Words)
    return parsed.cells


def _agree(first: Parsed, second: Parsed) -> bool:
    return np.array_equal(_floats(first), _floats(second), equal_nan=True)


def _is_all_missing(parsed: Parsed) -> bool:
    return bool(np.isnan(_floats(parsed)).all())


def _has_commas(raw: RawColumn) -> bool:
    return any("," in text for text in raw.words.values)


def _closest(raw: RawColumn, ways: Sequence[tuple[ColumnKind, str]]) -> list[Parsed]:
    """The readings that leave the fewest distinct cells unread."""
    tried = sorted((_parse_quantities(raw, *way) for way in ways), key=lambda p: len(p.strays))
    best = tried[0]
    rivals = [p for p in tried if len(p.strays) == len(best.strays) and not _agree(best, p)]
    if best.kind == "number" and not _has_commas(raw):
        return [best]
    return [best, *rivals[:1]]


def _as_words(raw: RawColumn, ways: Sequence[tuple[ColumnKind, str]]) -> list[Parsed]:
    """A column that no number or date format takes whole."""
    words = raw.words
    if ("category", "true-false") in ways and len(words.values) < _PROBES:
        truths = {read_truth(text) for text in words.values} - {None}
        if truths <= {"true", "false"} and any(map(is_truth_word, words.values)):
            return [parse(raw, "category", "true-false")]
    if ("text", "plain") not in ways:
        return [parse(raw, "category", "plain")]
    if any(map(is_code, words.values)):
        return [parse(raw, "text", "plain").remark("read as text, to keep the leading zeros")]
    distinct = len(words.values)
    is_text = distinct > 64 or (
        distinct > 16 and 2 * distinct > total(words.codes >= 0, raw.copies)
    )
    parsed = parse(raw, "text" if is_text else "category", "plain")
    # The values are sorted, so these probes do not depend on the order of the rows.
    probes = [text for text in words.values[:: distinct // _PROBES + 1] if not is_missing(text)]
    readable = (way for way in ways if way in QUANTITY_READERS)
    likely = [way for way in readable if 2 * sum(_takes(way, t) for t in probes) > len(probes)]
    if likely:
        return _despite_strays(raw, _closest(raw, likely), parsed)
    units = {match and match[1] for match in map(_NUMBER_WITH_UNIT.fullmatch, probes)}
    if len(probes) > 2 and len(units) == 1 and (unit := units.pop()):
        return [
            parsed.remark(f"read as {parsed.kind}; remove {quoted(unit)} to compare as numbers")
        ]
    return [parsed]


def _despite_strays(raw: RawColumn, closest: list[Parsed], as_words: Parsed) -> list[Parsed]:
    """Many different numbers with a few typos are numbers; 2, 3, 4 and 5more are categories."""
    best = closest[0]
    is_read = ~np.isnan(_floats(best))
    read_rows = total(is_read, raw.copies)
    stray_rows = total(raw.words.map(set(best.strays).__contains__, False, bool), raw.copies)
    many = len(np.unique(_floats(best)[is_read])) > _MANY_VALUES
    if many and read_rows >= 9 * stray_rows and not best.merges:
        return closest
    if many or stray_rows == 1 or read_rows >= 9 * stray_rows:
        remark = f"read as {as_words.kind}, since {some(best.strays)} is not a {best.kind}"
        return [as_words.remark(remark)]
    return [as_words]


def settle(
    raws: Mapping[str, RawColumn],
    found: Mapping[str, list[Parsed]],
    stated: Mapping[str, Mapping[str, Any]],
    semicolons: bool,
) -> Iterator[Parsed]:
    """One reading per column. Where two suit, the table's other columns decide."""
    sure = {options[0].reading for options in found.values() if len(options) == 1}
    commas, points = "decimal-comma" in sure, False
    if commas or semicolons:
        found = {
            name: candidates(raws[name], stated.get(name, {}), thorough=True)
            if (options[0].kind, options[0].reading) == ("number", "plain")
            else options
            for name, options in found.items()
        }
        points = any(len(options) == 1 and _has_points(options[0]) for options in found.values())
    for name, options in found.items():
        if len(options) == 1:
            reading = options[0].reading
            explain = reading in _EXPLANATIONS and "reading" not in stated.get(name, {})
            yield options[0].remark(_EXPLANATIONS[reading]) if explain else options[0]
            continue
        example = _disputed(raws[name].words, *options)
        if options[0].kind == "date":
            chosen = [option for option in options if option.reading in sure - {"plain"}]
        elif commas != points:
            chosen = [options[commas]]
        else:
            chosen = [] if commas or (semicolons and "," in example) else options[:1]
        if len(chosen) != 1:
            raise DataError(
                f"column {name!r} is ambiguous: {quoted(example)} can be read in two ways; under "
                f"[columns.{toml_key(name)}] in a schema file, set "
                f'reading = "{options[0].reading}" or "{options[1].reading}"'
            )
        if chosen[0].reading != "plain":
            yield chosen[0].remark(_EXPLANATIONS[chosen[0].reading])
        elif "," in example:
            yield chosen[0].remark("commas read as grouping thousands, not as decimal commas")
        else:
            yield chosen[0] if points else chosen[0].remark("points read as decimal points")


def _disputed(words: Words, first: Parsed, second: Parsed) -> str:
    """A cell that the two read differently, with a comma if any has one."""
    a, b = _floats(first), _floats(second)
    codes = np.unique(words.codes[(a != b) & ~(np.isnan(a) & np.isnan(b))])
    return max((words.values[code] for code in codes), key=lambda text: "," in text)


def _has_points(parsed: Parsed) -> bool:
    is_plain = (parsed.kind, parsed.reading) == ("number", "plain")
    return is_plain and bool((_floats(parsed) % 1 > 0).any())
