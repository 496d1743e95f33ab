"""The fixed functions from the text of one cell to its value.

The certificate holds only while none of them looks beyond its one cell.
"""

import math
import re
import unicodedata
from collections.abc import Callable, Mapping
from datetime import date
from functools import partial

MISSING_MARKS = frozenset(
    {"", "?", "-", "--", ".", "\N{EN DASH}", "\N{EM DASH}", "\\n", "na", "n/a", "n.a.", "<na>"}
    | {"nan", "-nan", "nat", "none", "null", "missing", "inf", "+inf", "-inf", "infinity"}
    | {"-infinity", "#n/a", "#div/0!", "#value!", "#ref!", "#name?", "#num!", "#null!"}
)
"""In lower case. They mean missing among numbers, dates and truth values, and nowhere else."""

TRUTHS = dict.fromkeys(("true", "1", "1.0"), "true") | dict.fromkeys(("false", "0", "0.0"), "false")
"""By lower case."""

FIRST_YEAR = 1969
"""Unless a schema says otherwise, two digits mean a year from this one on, as in POSIX."""
_DOUBTFUL_YEAR = re.compile(r"[-/ ](?:[45]\d|6[0-8])$")

_HALF_CHARACTER = re.compile("[\ud800-\udfff]")
MONTHS = (
    *("January", "February", "March", "April", "May", "June", "July", "August", "September"),
    *("October", "November", "December"),
)
_MONTH_NUMBERS = {
    spelling: number
    for number, name in enumerate(map(str.lower, MONTHS), 1)
    for spelling in (name, name[:3], name[:4])
}
_CLOCK = re.compile(
    r"(?:T|,? )(\d\d?:\d\d(?::\d\d(?:[.,]\d+)?)?(?: ?[AP]M)?) ?(Z|UTC|[+-]\d\d(?::?\d\d)?)?$",
    re.IGNORECASE,
)
_YEAR_FIRST = re.compile(r"(\d{4})([-/.])(\d\d?)\2(\d\d?)")
_YEAR_LAST = re.compile(r"(\d\d?)([-/.])(\d\d?)\2(\d{4}|(?<=/)\d\d)")
_NAMED_MONTH = (
    re.compile(r"(?P<day>\d\d?)\.?[- ](?P<month>[a-z]+)[.,]?[- ](?P<year>\d{4}|\d\d)"),
    re.compile(r"(?P<month>[a-z]+)\.? (?P<day>\d\d?),? (?P<year>\d{4})"),
)


def _number_pattern(point: str, group: str) -> re.Pattern[str]:
    grouped = (
        rf"[1-9]\d{{0,2}}(?:[{group} '\u2019]\d{{3}})+|[1-9]\d?(?:[{group}]\d\d)+[{group}]\d{{3}}"
    )
    return re.compile(
        rf"(?P<before>[-+(]?(?:[$€£¥₹] ?)?[-(]?)(?=[{point}]?\d)"
        rf"(?P<whole>{grouped}|\d*)(?:[{point}](?P<fraction>\d*))?(?P<power>[eE][-+]?\d{{1,4}})?"
        r"(?P<after>(?: ?[$€£¥₹%])?[-)]?)",
        re.ASCII,
    )


_NUMBERS = {"plain": _number_pattern(".", ","), "decimal-comma": _number_pattern(",", ".")}
_PLAIN_NUMBER = re.compile(r"[-+]?\d+(?:\.\d+)?(?:[eE][-+]?\d{1,4})?", re.ASCII)


def tidy(cell: str) -> str:
    """The cell without padding, and with one spelling of accents, spaces and line ends."""
    if not cell.isascii():
        cell = unicodedata.normalize("NFC", cell).replace("\N{NO-BREAK SPACE}", " ")
        cell = _HALF_CHARACTER.sub("\N{REPLACEMENT CHARACTER}", cell)
    return cell.replace("\r\n", "\n").strip().strip("\0").strip()


def is_missing(cell: str) -> bool:
    return cell.lower() in MISSING_MARKS


def is_code(cell: str) -> bool:
    """Whether the cell is digits with a leading zero, such as 007."""
    return len(cell) > 1 and cell[0] == "0" and cell.isdigit()


def number_text(cell: str, reading: str) -> str | None:
    """The number in the cell as Python spells it, or None if the cell holds none."""
    if reading == "plain" and _PLAIN_NUMBER.fullmatch(cell):
        return cell
    if not cell.isascii():
        cell = "".join(map(_narrow, cell))
    match = _NUMBERS[reading].fullmatch(cell)
    if not match:
        return None
    signs = re.sub(r"[^-+()]", "", match["before"] + match["after"])
    if signs not in ("", "+", "-", "()"):
        return None
    sign = "-" if signs in ("-", "()") else ""
    whole = re.sub(r"\D", "", match["whole"])
    return f"{sign}{whole}.{match['fraction'] or 0}{match['power'] or ''}"


def _narrow(character: str) -> str:
    """Full-width forms and special spaces as ASCII. All of NFKC would turn 10² into 102."""
    if character.isspace() or unicodedata.east_asian_width(character) == "F":
        return unicodedata.normalize("NFKC", character)
    return "-" if character == "\N{MINUS SIGN}" else character


def read_number(cell: str, reading: str) -> float:
    value = float(number_text(cell, reading) or {"true": 1, "false": 0}.get(cell.lower(), "nan"))
    return value if math.isfinite(value) else math.nan


def read_date(cell: str, reading: str, first_year: int = FIRST_YEAR) -> float:
    """The day's ordinal, or NaN. Every reading takes the spellings that are not ambiguous."""
    day_text = _CLOCK.sub("", cell).lower() if ":" in cell else cell.lower()
    if match := _YEAR_FIRST.fullmatch(day_text):
        year, month, day = match[1], int(match[3]), int(match[4])
    elif match := _YEAR_LAST.fullmatch(day_text):
        if reading == "plain" or (reading == "month-first" and match[2] == "."):
            return math.nan
        year, month, day = match[4], int(match[1]), int(match[3])
        if reading == "day-first":
            month, day = day, month
    elif match := _NAMED_MONTH[0].fullmatch(day_text) or _NAMED_MONTH[1].fullmatch(day_text):
        year, month, day = match["year"], _MONTH_NUMBERS.get(match["month"], 0), int(match["day"])
    else:
        return math.nan
    full_year = int(year) if len(year) == 4 else first_year + (int(year) - first_year) % 100
    try:
        return date(full_year, month, day).toordinal()
    except ValueError:
        return math.nan


def has_doubtful_century(cell: str) -> bool:
    """Whether a date's year has two digits from 40 to 68, which may be past as well as future."""
    return _DOUBTFUL_YEAR.search(_CLOCK.sub("", cell) if ":" in cell else cell) is not None


def read_hour(cell: str) -> float:
    """By the cell's own clock. A date without a time stands for its midnight."""
    if not (match := _CLOCK.search(cell)):
        return 0
    hour, half = int(match[1].partition(":")[0]), match[1][-2:].upper()
    return hour % 12 + 12 * (half == "PM") if half in ("AM", "PM") else min(hour, 23)


def zone_of(cell: str) -> str | None:
    match = _CLOCK.search(cell)
    return match[2] if match else None


def has_year_last(cell: str) -> bool:
    return _YEAR_LAST.match(cell) is not None


def is_truth_word(cell: str) -> bool:
    return cell.lower() in ("true", "false")


def read_truth(cell: str) -> str | None:
    return None if is_missing(cell) else TRUTHS.get(cell.lower(), cell)


QUANTITY_READERS: Mapping[tuple[str, str], Callable[[str], float]] = {
    ("number", "plain"): partial(read_number, reading="plain"),
    ("number", "decimal-comma"): partial(read_number, reading="decimal-comma"),
    ("date", "plain"): partial(read_date, reading="plain"),
    ("date", "day-first"): partial(read_date, reading="day-first"),
    ("date", "month-first"): partial(read_date, reading="month-first"),
}
WORD_READERS: Mapping[tuple[str, str], Callable[[str], str | None]] = {
    ("category", "plain"): lambda cell: cell or None,
    ("category", "true-false"): read_truth,
    ("text", "plain"): lambda cell: cell,
}


def any_number_text(cell: str) -> str | None:
    """Under either reading of numbers."""
    return number_text(cell, "plain") or number_text(cell, "decimal-comma")
