"""The rows of two tables, one after the other."""

import numpy as np

from mdl.data.features import hours_key
from mdl.data.lists import Lists, ranges
from mdl.data.table import Cells, Objects, Rows, Words, recoded


def joined_rows(first: Rows, second: Rows) -> Rows:
    """With the columns of the first. Dates that have no times lie in the hour 0."""
    midnights = {
        hours_key(name): np.asarray(cells) * 0
        for name, cells in second.cells.items()
        if hours_key(name) in first.cells
    }
    others = {**midnights, **second.cells}
    cells = {name: joined(own, others[name]) for name, own in first.cells.items()}
    return Rows(cells, first.count + second.count, first.is_seen)


def joined(first: Cells, second: Cells) -> Cells:
    if not isinstance(first, Words) or not isinstance(second, Words):
        return np.append(np.asarray(first), np.asarray(second))
    codes = np.append(first.codes, np.where(second.codes < 0, -1, second.codes + len(first.values)))
    words = recoded([*first.values, *second.values, None], codes)
    if not isinstance(first, Objects) or not isinstance(second, Objects):
        return words
    place = {text: at for at, text in enumerate((*first.values, *second.values))}
    places = [place[text] for text in words.values]
    both = first.objects and second.objects and (*first.objects, *second.objects)
    objects = tuple(both[at] for at in places) if both else None
    if not isinstance(first, Lists) or not isinstance(second, Lists):
        return Objects(words.codes, words.values, objects)
    sizes = np.append(first.sizes, second.sizes)
    items = ranges((sizes.cumsum() - sizes)[places], sizes[places])
    offsets, every = np.append(0, sizes[places].cumsum()), joined_rows(first.items, second.items)
    return Lists(words.codes, words.values, objects, first.column, offsets, every.take(items))
