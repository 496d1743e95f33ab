"""Stand-in codes: numbers such as 9999 or -999 that a file uses to say "no value"."""

import re
from itertools import product

import numpy as np

from mdl.data.table import Counts, Floats, total

MOST_AT_AN_END = 6
_CUSTOMARY = re.compile(r"-?(9+\d|8{2,}|7{2,}|9{2,}0+)|-[789]")
_CUSTOMARY_GAP, _OTHER_GAP = 2, 10
"""How far a code must lie from the other values, in units of their range."""
_FEWEST_OTHERS = 10


def find_stand_ins(cells: Floats, copies: Counts | None) -> tuple[float, ...]:
    """The repeated whole numbers that lie far outside the rest of the column, in rising order."""
    lows, highs = _ends(-cells, copies), _ends(cells, copies)
    lows = [-value for value in lows]
    for below, above in sorted(product(range(len(lows)), range(len(highs))), key=sum)[:0:-1]:
        low, high = lows[below], highs[above]
        gaps = {code: low - code for code in lows[:below]}
        gaps |= {code: code - high for code in highs[:above]}
        if low >= high or min(gaps.values()) < _CUSTOMARY_GAP * (high - low):
            continue
        unusual = [gap for code, gap in gaps.items() if not _CUSTOMARY.fullmatch(f"{code:.0f}")]
        if not unusual or (
            min(unusual) >= _OTHER_GAP * (high - low)
            and len(np.unique(cells[(cells >= low) & (cells <= high)])) >= _FEWEST_OTHERS
        ):
            return tuple(sorted(gaps))
    return ()


def _ends(cells: Floats, copies: Counts | None) -> list[float]:
    """The greatest distinct values, down to the first that cannot be a code."""
    ends = [float(np.nanmax(cells))]
    while len(ends) <= MOST_AT_AN_END and (last := ends[-1]) and last.is_integer():
        if total(cells == last, copies) < 2 or not len(rest := cells[cells < last]):
            break
        ends.append(float(rest.max()))
    return ends
