"""From raw columns to a table: which rows, and under what schema."""

from collections.abc import Collection, Mapping, Sequence
from dataclasses import replace
from typing import Any, TypeAlias

import numpy as np
from numpy.typing import NDArray
from pyarrow import ArrowException

from mdl.data.amounts import Amounts, Stated
from mdl.data.columns import (
    RawColumns,
    each_column,
    given_names,
    header_of,
    input_names,
    listed_columns,
    load_columns,
    offered_columns,
    with_absent_keys,
)
from mdl.data.describe import describe, outside, with_stand_ins
from mdl.data.grouping import groups_of
from mdl.data.infer import Parsed, is_unambiguous
from mdl.data.inputs import NOT_IDENTIFIERS, infer_columns, parse_columns, rows_of
from mdl.data.labels import under_listed
from mdl.data.limits import MAX_LABELS
from mdl.data.lists import Lists
from mdl.data.notices import (
    by_remark,
    label_remarks,
    looks_continuous,
    rows_named,
    some,
    suggested_cut,
)
from mdl.data.raw import RawColumn, Sheet
from mdl.data.readings import tidy
from mdl.data.schema import Column, PartialSchema, Schema
from mdl.data.storage_types import with_storage
from mdl.data.table import Cells, Counts, Floats, Rows, Table, Words, recoded
from mdl.errors import DataError

Portion: TypeAlias = tuple[NDArray[np.intp], Counts]
"""Some of a table's rows: their ascending positions, and how much of the count of each."""


def assemble_rows(sheet: Sheet, schema: Schema, names: Collection[str]) -> tuple[Rows, list[str]]:
    inputs = input_names(schema, names)
    sheet = with_absent_keys(sheet, schema, inputs)
    raws = load_columns(sheet, header_of(sheet, schema, inputs), inputs)
    count = len(next(iter(raws.values())) if raws else sheet.load([0])[0])
    rows, notices = rows_of(parse_columns(schema.columns, raws), count)
    return rows, [*sheet.notices, *notices]


def assemble_columns(
    sheet: Sheet, names: Sequence[str], entries: Mapping[str, Mapping[str, Any]]
) -> tuple[list[Column], Rows, list[str]]:
    """Some columns that are no inputs, read as their cells and any `entries` of a schema say."""
    raws = load_columns(sheet, header_of(sheet), names)
    read = infer_columns(raws, entries, sheet.semicolons, NOT_IDENTIFIERS)
    parsed = {name: each.parsed for name, each in read.items()}
    return [each.column for each in read.values()], *rows_of(parsed, len(raws[names[0]]))


def assemble_table(
    sheet: Sheet,
    target: str | None,
    ignore: Sequence[str],
    given: Schema | PartialSchema,
    amounts: Amounts,
    only: Collection[str] | None,
    portion: Portion | None = None,
) -> Table:
    """`portion` picks the only rows to read, from the table that would be read without it."""
    ignore, target = [*map(tidy, ignore)], tidy(target or "") or given.target
    amounts, absent = amounts.among([*map(tidy, sheet.names)])
    sheet.notices.extend(absent)
    stating = _stating(sheet, amounts, target)
    ignore += amounts.columns.values()
    if needed := sorted(set(ignore) & set(only or ())):
        raise DataError(f"the program uses {some(needed)}, so that cannot be ignored")
    if isinstance(given, PartialSchema):
        header, target, raws = offered_columns(sheet, target, ignore, given)
    else:
        header, given, raws = listed_columns(sheet, target, ignore, given, only)
    own_labels = raws[target]
    whole = {*raws, *amounts.columns.values()} >= given_names(sheet)
    raws, labels, numbers, notices = _labelled(raws, target, whole)
    stated = Stated.of(amounts, stating, numbers, len(own_labels))
    kept = stated.kept(len(labels))
    kept = kept[portion[0]] if portion else kept
    if len(kept) < len(labels):
        raws = {name: raw.take(kept) for name, raw in raws.items()}
        labels, numbers = labels[kept].compact(), numbers[kept]
    counts, weights = stated.whole(kept, portion[1] if portion else None)
    if isinstance(given, PartialSchema):
        copies = counts
        if stated.has_copies and weights is not None:
            copies = weights if counts is None else counts * weights
        raws = {name: raw.repeated(copies) for name, raw in raws.items()}
        schema, parsed = _complete(given, target, labels, raws, sheet.semicolons, counts)
        notices += by_remark((target, remark) for remark in label_remarks(target, labels.values))
    else:
        parsed = parse_columns(given.columns, raws)
        schema = given if only is not None else _with_hidden_described(given, parsed)
    if only is None:
        columns = (
            with_storage(c, raws[c.name], sheet.keys.get(c.name, ())) for c in schema.columns
        )
        schema = replace(schema, columns=tuple(columns))
    if not schema.declared:
        # The certificate charges for the width of the header, so all its names must count.
        taken = {target, *input_names(schema, None)}
        ignored = dict.fromkeys(name for name in (*schema.ignored, *header) if name not in taken)
        schema = replace(schema, ignored=tuple(ignored))
    rows, remarks = rows_of(parsed, len(labels))
    labels, on_labels = under_listed(labels, schema.labels, numbers)
    notices = [*sheet.notices, *notices, *remarks, *on_labels]
    if schema.declared:
        beyond = ((name, outside(schema.column(name), rows.cells[name])) for name in raws)
        notices += by_remark(
            (name, f"outside the declared schema in {rows_named(numbers[wrong])}")
            for name, wrong in beyond
            if wrong.any()
        )
    values = own_labels.label_values() if sheet.in_memory else {}
    plain = (n for n, raw in raws.items() if is_unambiguous(raw, parsed[n].kind, parsed[n].reading))
    table = replace(
        Table(schema, rows, labels, numbers, tuple(notices), values, frozenset(plain)),
        counts=counts,
        weights=weights,
        has_copies=stated.has_copies,
        count_column=amounts.columns.get("count"),
        weight_column=amounts.columns.get("weight"),
    )
    return replace(table, groups=groups_of(table, sheet, header, amounts, len(own_labels)))


def _with_hidden_described(schema: Schema, parsed: Mapping[str, Parsed]) -> Schema:
    """A model's file hides what its programs do not need, which these rows then supply."""

    def described(column: Column, cells: Cells) -> Column:
        if isinstance(cells, Lists):
            fields = (described(field, cells.items.cells[field.name]) for field in column.fields)
            return replace(column, fields=tuple(fields))
        if not column.is_hidden:
            return column
        kept = {key: getattr(column, key) for key in ("float32", "times", "first_year")}
        found = replace(describe(column.name, column.kind, column.reading, cells), **kept)
        return with_stand_ins(found, cells, None, {"stand_ins": column.stand_ins})

    return replace(
        schema, columns=tuple(described(c, parsed[c.name].cells) for c in schema.columns)
    )


def _stating(sheet: Sheet, amounts: Amounts, target: str) -> dict[str, Floats]:
    """By option, the numbers in the column of counts and in that of weights."""
    if len({*amounts.columns.values(), target}) <= len(amounts.columns):
        raise DataError("the target, the count, the weight and the group must be different columns")
    named = {option: name for option, name in amounts.columns.items() if option != "group"}
    if not (names := [*named.values()]):
        return {}
    _, rows, remarks = assemble_columns(sheet, names, {name: {"kind": "number"} for name in names})
    sheet.notices.extend(remarks)
    return {option: np.asarray(rows.cells[name]) for option, name in named.items()}


def _complete(
    partial: PartialSchema,
    target: str,
    labels: Words,
    raws: RawColumns,
    semicolons: bool,
    counts: Counts | None,
) -> tuple[Schema, dict[str, Parsed]]:
    _check_label_count(target, labels.values)
    read = infer_columns(raws, partial.entries, semicolons, counts)
    listed = partial.labels if set(labels.values) <= set(partial.labels) else labels.values
    schema = Schema(tuple(each.column for each in read.values()), target, listed)
    return schema, {name: each.parsed for name, each in read.items()}


def _check_label_count(target: str, labels: Sequence[str]) -> None:
    if len(labels) > MAX_LABELS:
        is_continuous = looks_continuous(labels[:100])
        hint = (
            f"it looks continuous, so {suggested_cut(target, labels)}, or " if is_continuous else ""
        )
        raise DataError(
            f"the target {target!r} has {len(labels):,} different labels, and the limit is "
            f"{MAX_LABELS:,}; {hint}choose another with --target (target= in Python)"
        )


def _labelled(
    raws: RawColumns, target: str, whole: bool
) -> tuple[RawColumns, Words, NDArray[np.int64], list[str]]:
    """The inputs, labels and numbers of the rows that have a label, and notices of the others.

    Only if `raws` is the `whole` table can a row be known to be blank, and go unmentioned.
    """
    if not len(raws[target]):
        raise DataError("the table is empty: it has a header but no rows")
    spelled = each_column({target: raws[target]}, lambda name: raws[name].spelled("label"))[target]
    labels = recoded([text or None for text in spelled.values], spelled.codes)
    inputs = {name: raw for name, raw in raws.items() if name != target}
    kept, dropped = np.flatnonzero(labels.codes >= 0), np.flatnonzero(labels.codes < 0)
    if not len(kept):
        raise DataError(f"no row has a label in the target column {target!r}")
    notices = []
    if len(dropped):
        filled = each_column(inputs, lambda name: inputs[name].take(dropped).is_filled)
        dropped = dropped[np.any([*filled.values()], axis=0)] if whole and filled else dropped
        if len(dropped):
            notices.append(f"Left out for having no label: {rows_named(dropped + 1)}.")
        inputs = {name: raw.take(kept) for name, raw in inputs.items()}
    first = next(iter(inputs.values()), None)
    if first is not None and len(kept) > 1 and _ends_with_total(first):
        notices.append(f"Row {kept[-1] + 1} looks like a row of totals, but was read as data.")
    return inputs, labels[kept], kept.astype(np.int64) + 1, notices


def _ends_with_total(raw: RawColumn) -> bool:
    try:
        last = raw.take(np.array([len(raw) - 1])).words.values[0]
    except (ValueError, ArrowException, OverflowError):
        return False
    return last.casefold().rstrip(":") in ("total", "totals", "grand total", "sum")
