"""One search on a table that is in memory, and the audit of what it found."""

from collections.abc import Callable
from dataclasses import replace
from functools import partial
from pathlib import Path
from time import monotonic

from mdl import families
from mdl.coding.code import Code, seen_by
from mdl.coding.notices import grammar_notices
from mdl.coding.widening import respelled, widen
from mdl.data.features import seen_as
from mdl.data.hashes import disagreement, fingerprint
from mdl.data.notices import notify
from mdl.data.table import Table
from mdl.errors import NoConsistentProgram
from mdl.language.tokens import spell
from mdl.model.audit import Auditor
from mdl.model.files.autosave import Autosave
from mdl.model.model import Model
from mdl.model.scoring import has_changed
from mdl.model.sources import Given
from mdl.model.text.summary import WHY_STOPPED, within_caps
from mdl.options import Request
from mdl.search.outcome import Outcome, Progress
from mdl.search.settings import Settings
from mdl.search.weights import rounded, true_class_weights

_AUDIT_SECONDS_PER_ROW = 1e-6


def further_search(given: Given, asked: Request) -> Callable[..., Model]:
    """A further search, on a table and under settings, from no start but that of the settings."""
    fresh = given._replace(tree=None, model=None)
    return partial(
        fit_model,
        given=fresh,
        class_weight=asked.class_weight,
        output=None,
        progress=asked.progress,
    )


def fit_model(
    table: Table,
    given: Given,
    settings: Settings,
    class_weight: object,
    output: str | Path | None,
    progress: Callable[[Progress], None] | None,
    is_first: bool = False,
) -> Model:
    began = monotonic()
    if given.model and has_changed(given.model, table):
        notify("The data has changed since the starting model was learned; it is scored anew.")
    if given.tree:
        start = respelled(given.tree, table.schema.labels)
        family = families.family_of(given.grammar)
        seen = seen_as(table, seen_by(given.grammar, table.schema))
        start = family.as_start(start, seen, given.grammar, settings.positive)
        table = replace(table, schema=widen(table.schema, start, given.grammar))
        settings = replace(settings, start=start)
    code, identity = Code(given.grammar, table.schema), fingerprint(table)
    table = replace(seen_as(table, code.schema), schema=code.schema)
    if is_first:
        notify(*grammar_notices(code))
    if settings.objective == "consistent":
        _refuse_disagreement(table)
    class_weights = None if class_weight is None else true_class_weights(class_weight, table)
    searched = rounded(table, class_weights)
    settings = replace(settings, class_weight=searched.class_weights)
    auditor = Auditor(table, class_weights, searched, code, settings, identity)
    autosave = None if output is None else Autosave(auditor, settings.objective, output)

    def watch(outcome: Outcome) -> None:
        if progress:
            progress(outcome.progress(settings.objective))
        if autosave and not outcome.stopped:
            autosave(outcome)

    # A time limit also covers the work before the search and the audit after it.
    is_weighted = settings.class_weight or table.weights is not None
    audit = table.rows.count * _AUDIT_SECONDS_PER_ROW * (2 if is_weighted else 1)
    deadline = None if settings.time_limit is None else began + settings.time_limit - audit
    outcome = families.search(searched.table, code, settings, watch, deadline)
    watch(outcome)
    if settings.objective not in outcome.picks:
        raise _none_without_errors(outcome, settings)
    return replace(auditor.model(outcome), seconds=monotonic() - began)


def _refuse_disagreement(table: Table) -> None:
    if pair := disagreement(table):
        one, other = (table.row_numbers[row] for row in pair)
        labels = " and ".join(spell(table.labels.values[table.labels.codes[row]]) for row in pair)
        clock = "hour" if table.schema.plain else "day"
        is_cut = any(column.times for column in table.schema.columns)
        raise NoConsistentProgram(
            f"every program makes an error: rows {one} and {other} have the same inputs"
            f"{f', with times taken to the {clock},' * is_cut} but the labels {labels}",
            stopped="proved",
        )


def _none_without_errors(outcome: Outcome, settings: Settings) -> NoConsistentProgram:
    rivals = "program" + (within_caps(settings, settings.directions) or " of the grammar")
    message = f"proved: every {rivals} makes an error"
    if outcome.stopped != "proved":
        message = (
            f"{WHY_STOPPED[outcome.stopped]} with neither a program without errors nor a proof "
            f"that there is none; every {rivals} of up to {outcome.proved_bits} bits makes an "
            "error (--time, or time_limit= in Python, searches longer)"
        )
    return NoConsistentProgram(message, outcome.stopped, outcome.proved_bits)
