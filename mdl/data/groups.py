"""Rows that are not independent: a subject's repeats, or copies of whole rows.

The table shows groups where an identifier's rows share other cells far beyond chance, or where
equal rows could hardly be coincidences. A column that merely sorts rows into kinds, such as a town
or a product, is an input.
"""

import re
from collections.abc import Collection, Iterator, Mapping
from itertools import count
from math import log, log2
from typing import Any, NamedTuple

import numpy as np

from mdl.data.joins import joined, joined_rows
from mdl.data.table import Cells, Counts, Groups, Table, Words, bit_patterns, blanks, sums

_SUBJECTS = (
    "id uuid guid mrn ssn patient patno subject subj participant respondent person individual "
    "customer client user account borrower applicant employee donor speaker writer author"
)
_KINDS = (
    "town city village county district region state province country zip postcode postal site "
    "centre center hospital clinic store shop branch school product sku item article brand model "
    "category type class code diagnosis occupation year month week day date age"
)
_WORD = re.compile(r"[A-Z]+(?![a-z])|[A-Z]?[a-z]+")
_LEAST_REPEATS, _LEAST_SUBJECTS = 5, 8
_LONG_SERIES = 100
_NATS = 14
"""Chance alone gives so much agreement to about one column in a million."""
_SHARED, _FIXED = 0.1, 0.9
"""Cohen's kappa of a group's cells, where they are alike and where they are as good as equal."""
_BINS = 10
_SPARSE, _SPARE_BITS, _SPARE_BITS_IF_EVEN = 0.5, 6, 3
_PROBES, _COMPARED, _CLOSE = 100, 20_000, 0.2


def _name_has(name: str, words: str) -> bool:
    known = {f"{word}{end}" for word in words.split() for end in ("", "id")}
    return any(word.lower() in known for word in _WORD.findall(name))


def names_a_row(name: str) -> bool:
    """Whether the name is that of an identifier, or of the row names that R and pandas write."""
    last = "".join(_WORD.findall(name)[-1:]).lower()
    return last in ("id", "uuid", "guid", "rownames", "rowid") or name.startswith("Unnamed: ")


def _codes(cells: Cells) -> Counts:
    """In the order of the cells, with a missing one first or last."""
    return np.unique(cells.codes if isinstance(cells, Words) else cells, return_inverse=True)[1]


def groups_by(name: str | None, cells: Cells, is_inferred: bool) -> Groups:
    """A row with a blank cell is a group of its own."""
    codes, is_blank = _codes(cells), blanks(cells)
    codes = np.where(is_blank, codes.max() + np.cumsum(is_blank), codes)
    return Groups(np.unique(codes, return_inverse=True)[1], name, is_inferred, cells)


def identifier_groups(
    inputs: Mapping[str, Cells], others: Mapping[str, Cells], labels: Words
) -> Groups | None:
    """`others` are the ignored columns."""
    columns = {**inputs, **others}
    found = sorted(_candidates(columns, others), key=lambda each: each.rank)
    for (_, _, name), groups, is_named in found:
        rest = [labels, *(columns[other] for other in sorted(columns) if other != name)]
        # Under a subject's name any likeness will do. Without, the cells must be fixed.
        needed = 1 if is_named or name in others else 2
        order = np.argsort(groups.codes, kind="stable")
        pairs = np.flatnonzero(np.diff(groups.codes[order]) == 0)
        # One look at neighbours within a group spares most columns a count of all pairs.
        likely = (
            cells
            for cells in rest
            if is_named or np.mean(np.diff(bit_patterns(cells[order]))[pairs] == 0) >= _FIXED - 0.2
        )
        shared = (c for c in likely if _is_shared(groups.codes, c, is_named, len(rest)))
        is_shown = sum(1 for _ in zip(range(needed), shared, strict=False)) == needed
        if is_shown and (needed == 1 or not _follows_a_kind(groups.codes, columns)):
            return groups
    return None


def _follows_a_kind(group: Counts, columns: Mapping[str, Cells]) -> bool:
    """Whether the groups are those of a kind, as a price's are those of a product."""
    kinds = (_codes(cells) for name, cells in columns.items() if _name_has(name, _KINDS))
    return any(
        _pairs(kind * (group.max() + 1) + group) == _pairs(kind) >= _pairs(group) / 2
        for kind in kinds
    )


class _Candidate(NamedTuple):
    rank: tuple[bool, int, str]
    groups: Groups
    is_named: bool


def _candidates(columns: Mapping[str, Cells], ignored: Collection[str]) -> Iterator[_Candidate]:
    for name, cells in columns.items():
        is_named = names_a_subject(name)
        if _name_has(name, _KINDS) or not _may_identify(cells, is_named or name in ignored):
            continue
        groups = groups_by(name, cells, is_inferred=True)
        rows = len(cells)
        filled = groups.count - int(blanks(cells).sum())
        # A subject has few rows, where a kind has many.
        is_fine = filled**2 * (_LONG_SERIES if is_named else 1) >= rows
        repeats = max(_LEAST_REPEATS, 0 if is_named else rows / 3)
        if is_fine and filled >= _LEAST_SUBJECTS and rows - groups.count >= repeats:
            yield _Candidate((not is_named, -filled, name), groups, is_named)


def names_a_subject(name: str) -> bool:
    """Whether a subject is what the name is of: `patient_no` is, and `family_size` is not."""
    last = "".join(_WORD.findall(name)[-1:])
    return _name_has(name, _SUBJECTS) and _name_has(last, f"{_SUBJECTS} no nr num number name")


def _may_identify(cells: Cells, is_likely: bool) -> bool:
    """Whether the cells are whole numbers of a wide range, or text with digits."""
    if isinstance(cells, Words):
        return is_likely or all(re.search(r"\d|^$", text) for text in cells.values[:50])
    known = cells[:1000][~np.isnan(cells[:1000])]
    if not len(known) or (known % 1).any():
        return False
    return is_likely or float(np.nanmax(cells)) - float(np.nanmin(cells)) + 1 >= len(cells) ** 0.5


def _pairs(codes: Any, amounts: Counts | None = None) -> float:
    """The number of pairs of rows with equal codes."""
    sizes = sums(np.unique(codes, return_inverse=True)[1], amounts).astype(float)
    return float(sizes @ (sizes - 1) / 2)


def _is_shared(group: Counts, cells: Cells, is_loose: bool, rivals: int) -> bool:
    codes, rows = _codes(cells), len(group)
    if is_loose and not isinstance(cells, Words) and codes.max() >= _BINS:
        codes = (np.cumsum(np.bincount(codes)) * _BINS // (rows + 1))[codes]
    chance = _pairs(codes) / (rows * (rows - 1) / 2)
    agreement = _pairs(group * (codes.max() + 1) + codes) / _pairs(group)
    if not 0 < chance < 1 or agreement - chance < (_SHARED if is_loose else _FIXED) * (1 - chance):
        return False
    repeats = rows - group.max() - 1
    sides = ((agreement, chance), (1 - agreement, 1 - chance))
    nats = repeats * sum(seen * log(seen / due) for seen, due in sides if seen > 0)
    return bool(nats >= _NATS + log(rivals)) and (is_loose or _is_erratic(group, codes))


def _is_erratic(group: Counts, codes: Counts) -> bool:
    """Whether the cell jumps about from one group to the next, unlike a band or a year of birth."""
    each = np.zeros(group.max() + 1, dtype=np.int64)
    np.maximum.at(each, group, codes)
    ways = np.sign(np.diff(each))
    return bool(min((ways > 0).mean(), (ways < 0).mean()) >= 0.1)


def copy_groups(
    inputs: Mapping[str, Cells], labels: Words, copies: Counts | None, least: int = _LEAST_REPEATS
) -> Groups | None:
    """The sets of equal rows, if at least `least` rows repeat one and that is no coincidence.

    Where rows coincide by chance, others differ from them in just one column about as often. Copies
    have no such neighbours, and their cells are too varied to come up twice. With `copies`, each
    row stands for so many equal ones.
    """
    ordered = [labels, *(inputs[name] for name in sorted(inputs))]
    hashes = sum(map(_mixed, ordered, count(1)))
    distinct, firsts, group = np.unique(hashes, return_index=True, return_inverse=True)
    sizes = sums(group, copies)
    if sizes.sum() - len(sizes) < least or len(sizes) < _LEAST_SUBJECTS:
        return None
    equal, bits = _pairs(distinct, sizes), np.zeros(len(sizes))
    for place, cells in enumerate(ordered, 1):
        codes = _codes(cells[firsts])
        shares = np.bincount(codes) / len(codes)
        # A label that the inputs decide adds nothing to a row's variety.
        bits -= 0 if cells is labels else np.log2(shares)[codes]
        chance, near = shares @ shares, _pairs(distinct - _mixed(cells[firsts], place), sizes)
        if equal / near - chance < _SPARSE * (1 - chance):
            return None
    spare = _SPARE_BITS_IF_EVEN if np.gcd.reduce(sizes) > 1 else _SPARE_BITS
    is_varied = np.median(bits[sizes > 1]) >= log2(len(sizes)) + spare
    if not is_varied or _have_close_rows([bit_patterns(cells[firsts]) for cells in ordered], sizes):
        return None
    return Groups(group, None, True, None)


def shared_copies(test: Table, training: Table) -> int:
    """How many test rows are copies of training rows."""
    inputs = joined_rows(training.rows, test.rows).cells
    labels = joined(training.labels, test.labels)
    assert isinstance(labels, Words)
    if training.counts is not None or not (groups := copy_groups(inputs, labels, None, 1)):
        return 0
    ours, theirs = np.split(groups.codes, [training.rows.count])
    return int(np.isin(theirs, ours).sum())


def _have_close_rows(columns: list[Any], sizes: Counts) -> bool:
    """Whether repeated rows have more close rows than equal ones.

    Where several columns encode one thing, neighbours differ in more than one. The rows are in the
    order of their hashes, so the first few are a fair sample.
    """
    repeated, share = np.flatnonzero(sizes > 1)[:_PROBES], min(_COMPARED / len(sizes), 1)
    distances = np.zeros((len(repeated), min(len(sizes), _COMPARED)), dtype=np.int32)
    for cells in columns:
        distances += cells[repeated, None] != cells[:_COMPARED]
    is_close = (distances > 0) & (distances <= np.median(distances) * _CLOSE)
    return bool((is_close @ sizes[:_COMPARED]).sum() / share > (sizes[repeated] - 1).sum())


def _mixed(cells: Cells, place: int) -> Any:
    """A hash of each cell and its column. A row's is their sum, so a column can be taken out."""
    mixed = bit_patterns(cells) + np.uint64(place * 0x632BE59BD9B4E019 % 2**64)
    for factor in (0x9E3779B97F4A7C15, 0xBF58476D1CE4E5B9, 0x94D049BB133111EB):
        mixed = (mixed ^ mixed >> np.uint64(31)) * np.uint64(factor)
    return mixed
