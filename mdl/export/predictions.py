"""A model's answers on some rows, as CSV."""

import re

from mdl.data.notices import notify
from mdl.data.table import Rows
from mdl.export.spreadsheet import spreadsheet_safe
from mdl.language.reasons import reasons
from mdl.language.tokens import spell
from mdl.model.answers import answers_at, chances_of, shift_notices
from mdl.model.record import Record

_NEEDS_QUOTES = re.compile(r'[,"\r\n]')


def predictions_csv(
    record: Record, rows: Rows, probabilities: bool, explain: bool, weighted: bool = True
) -> str:
    branches, answers = answers_at(record, rows)
    # An empty line would be no row at all.
    columns = {"prediction": answers.map(lambda text: _cell(text) or '""', "", object).tolist()}
    if explain:
        columns["branch"] = [*map(str, (branches + 1).tolist())]
        why = reasons(record.tree, rows, record.schema, record.grammar)
        given = answers.map(spell, "", object).tolist()
        columns["rule"] = [
            _cell(f"{cause}; so {label}" if cause else label)
            for cause, label in zip(why, given, strict=True)
        ]
    if probabilities:
        notify(*shift_notices(record, weighted))
        chances = chances_of(record, rows, weighted).T
        for label, column in zip(record.schema.labels, chances, strict=True):
            columns[f"p_{label}"] = [*map(repr, column.tolist())]
    lines = map(",".join, zip(*columns.values(), strict=True))
    return "\n".join([",".join(map(_cell, columns)), *lines])


def _cell(text: str) -> str:
    text = spreadsheet_safe(text)
    return '"' + text.replace('"', '""') + '"' if _NEEDS_QUOTES.search(text) else text
