"""The source of the inner functions that an exported Python function may need."""

import re
import textwrap
from collections.abc import Iterable

from mdl.data.features import SUM_DECIMALS, WEEKDAYS
from mdl.data.readings import MISSING_MARKS, MONTHS
from mdl.language.points import FLOOR_SHARE, MOST_POINTS, SLACK

_MODULES = ("datetime", "math", "re", "struct", "unicodedata")
_MARKS = "\n        ".join(textwrap.wrap(", ".join(map(ascii, sorted(MISSING_MARKS))), 80))
_MONTHS = "\n        ".join(textwrap.wrap(", ".join(map(ascii, MONTHS)), 80))

# Each helper comes after those that it calls.
_SOURCE = rf"""
def text(name, row=row):
    cell = row[name]
    if not isinstance(cell, str):
        absent = str(cell) in ('None', 'nan', 'NaN', 'NaT', '<NA>')
        return '' if absent else str(cell).removesuffix('.0')
    cell = unicodedata.normalize('NFC', cell)
    return cell.replace('\xa0', ' ').replace('\r\n', '\n').strip()

def category(name, row=row):
    return text(name, row) or math.nan

def truth(name, row=row):
    word = text(name, row).lower()
    word = {{'1': 'true', '1.0': 'true', '0': 'false', '0.0': 'false'}}.get(word, word)
    if word in ('true', 'false'):
        return word
    marks = (
        {_MARKS}
    )
    return math.nan if word in marks else text(name, row)

def finite(value):
    return float(value) if math.isfinite(value) else math.nan

def read(name, row, parse):
    cell = text(name, row)
    try:
        return finite(parse(cell))
    except ValueError:
        if cell.startswith('#') or not any(map(str.isdigit, cell)):
            return math.nan
        raise ValueError(f'{{name!r}}: convert {{cell!r}} to a number or a date first') from None

def to_float(cell):
    return float({{'true': 1, 'false': 0}}.get(cell.lower(), cell))

def number(name, row=row):
    return read(name, row, to_float)

def comma_number(name, row=row):
    swap = str.maketrans(',.', '.,') if isinstance(row[name], str) else {{}}
    return read(name, row, lambda cell: to_float(cell.translate(swap)))

def float32(value):
    if not abs(value) < 3.4e38:
        return value
    bits = struct.pack('f', value)
    nearby = (float('%.*g' % (digits, *struct.unpack('f', bits))) for digits in range(1, 10))
    return next(short for short in nearby if struct.pack('f', short) == bits)

def ordinal(cell):
    return datetime.date.fromisoformat(cell[:10]).toordinal()

def day(name, row=row):
    return read(name, row, ordinal)

def missing(value):
    return value != value

def clock(cell):
    found, half = int(cell[11:].partition(':')[0][:2] or 0), re.search('[AP]M', cell.upper())
    return found % 12 + 12 * (half[0] == 'PM') if half else min(found, 23)

def hour(name, row=row):
    return read(name, row, lambda cell: ordinal(cell) and clock(cell))

def weekday(value):
    names = {WEEKDAYS}
    return value if missing(value) else names[(int(value) - 1) % 7]

def month(value):
    names = (
        {_MONTHS}
    )
    return value if missing(value) else names[datetime.date.fromordinal(int(value)).month - 1]

def quantity(value, codes):
    return math.nan if value in codes else value

def inside(cell, *keys):
    for key in keys:
        cell = cell.get(key) if hasattr(cell, 'get') else None
    return cell

def items(cell):
    return list(cell) if hasattr(cell, '__len__') and not isinstance(cell, str) else math.nan

def each(cell, function):
    return cell if missing(cell) else [function(item) for item in cell]

def over(values, function):
    return values if missing(values) else function(values)

def aggregate(values, function):
    return over(values, lambda found: function([v for v in found if not missing(v)] or [math.nan]))

def total(values):
    found = 0.0
    for value in () if missing(values) else values:
        found += 0 if missing(value) else value
    if abs(found) < 1e15:
        found = round(found * 1e{SUM_DECIMALS}) / 1e{SUM_DECIMALS}
    return values if missing(values) else finite(found)

def differs(value, constant):
    return not missing(value) and value != constant

def divide(left, right):
    return finite(left / right) if right else math.nan

def mod(left, right):
    return left % right if right else math.nan

def matches(cell, pattern):
    return re.search(pattern, ' ' + cell + ' ') is not None

def per(points, value, step):
    steps = value / step + {SLACK}
    given = points * (steps // 1 if math.isfinite(steps) else steps)
    return 0 if math.isnan(given) else min(max(given, -{MOST_POINTS}), {MOST_POINTS})

def per_above(points, value, step, bend):
    return per(points, value - bend, step) if value > bend else 0

def per_up_to(points, value, step, bend):
    return per(points, bend if value > bend else value, step)

def per_below(points, value, step, bend):
    return per(points, bend - value, step) if value < bend else 0

def per_around(points, value, step, anchor):
    return per(points, value - anchor, step)

def per_around_down_to(points, value, step, anchor, bend):
    return per(points, (bend if value < bend else value) - anchor, step)

def per_around_up_to(points, value, step, anchor, bend):
    return per(points, (bend if value > bend else value) - anchor, step)

def per_doubling_down_to(points, value, anchor, floor):
    ratio = (floor if value < floor else value) / anchor
    return per(points, math.log2(ratio) if ratio else -math.inf, 1)

def per_doubling_around(points, value, anchor):
    return per_doubling_down_to(points, value, anchor, anchor * {FLOOR_SHARE})

def per_doubling(points, value, first):
    return per_doubling_down_to(points, value, first, first)
"""
_HELPERS = {re.split(r"[ (]", source)[1]: source for source in _SOURCE.strip().split("\n\n")}


def definitions(called: Iterable[str]) -> list[str]:
    """The imports and the helpers that the `called` ones need, a paragraph each."""
    needed = set(called)
    for name, source in reversed(_HELPERS.items()):
        if name in needed:
            needed.update(re.findall(r"\w+", re.sub(r"'[^']*'", "", source)))
    imports = "\n".join(f"import {module}" for module in _MODULES if module in needed)
    helpers = [source for name, source in _HELPERS.items() if name in needed]
    return [imports, *helpers] if imports else helpers
