"""A model's answers on some rows, as CSV."""

import re

from mdl.data.notices import notify
from mdl.data.table import Rows
from mdl.evaluation.evaluation import Evaluation
from mdl.export.spreadsheet import spreadsheet_safe
from mdl.language.tokens import spell

_NEEDS_QUOTES = re.compile(r'[,"\r\n]')


def predictions_csv(
    evaluation: Evaluation, rows: Rows, probabilities: bool, explain: bool, weighted: bool = True
) -> str:
    branches, answers = evaluation.answers(rows)
    # An empty line would be no row at all.
    columns = {"prediction": answers.map(lambda text: _cell(text) or '""', "", object).tolist()}
    if explain:
        columns["branch"] = [*map(str, (branches + 1).tolist())]
        why = evaluation.reasons(rows)
        given = answers.map(spell, "", object).tolist()
        columns["rule"] = [
            _cell(f"{cause}; so {label}" if cause else label)
            for cause, label in zip(why, given, strict=True)
        ]
    if probabilities:
        notify(*evaluation.shift_notices(weighted))
        chances = evaluation.chances(rows, weighted).T
        for label, column in zip(evaluation.schema.labels, chances, strict=True):
            columns[f"p_{label}"] = [*map(repr, column.tolist())]
    lines = map(",".join, zip(*columns.values(), strict=True))
    return "\n".join([",".join(map(_cell, columns)), *lines])


def _cell(text: str) -> str:
    text = spreadsheet_safe(text)
    return '"' + text.replace('"', '""') + '"' if _NEEDS_QUOTES.search(text) else text
