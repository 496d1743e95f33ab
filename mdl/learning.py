"""The main job: from rows to a checked model."""

from collections.abc import Callable, Mapping, Sequence
from contextlib import suppress
from dataclasses import replace
from functools import partial
from numbers import Real
from pathlib import Path
from time import monotonic
from typing import Any, Literal

from mdl.coding.code import Code
from mdl.data.amounts import Amounts
from mdl.data.hashes import disagreement, fingerprint
from mdl.data.notices import notify
from mdl.data.schema import Schema
from mdl.data.splits import check_folds
from mdl.data.table import Table
from mdl.errors import MdlError, NoConsistentProgram, UnsavedModel
from mdl.language.grammar import Grammar
from mdl.language.primitives_file import Primitives
from mdl.language.tokens import spell
from mdl.model.asked import directions_of, names_in, positive_label, with_card_options
from mdl.model.audit import Auditor
from mdl.model.conversion import as_score
from mdl.model.files.atomic import check_writable
from mdl.model.files.autosave import Autosave
from mdl.model.folds import with_folds
from mdl.model.holdout import are_new, read_apart, start_cautions, with_test
from mdl.model.identifiers import group_notices, without_identifiers
from mdl.model.model import Model
from mdl.model.scoring import score
from mdl.model.sources import Given, ProgramSource, resolve
from mdl.model.text.cautions import cautions
from mdl.model.text.summary import WHY_STOPPED, within_caps
from mdl.model.widening import respelled, widen
from mdl.search.outcome import Outcome, Progress
from mdl.search.settings import Settings
from mdl.search.weights import rounded, true_class_weights

_AUDIT_SECONDS_PER_ROW = 1e-6


def learn(
    X: Any,
    y: Any = None,
    *,
    target: str | None = None,
    ignore: Sequence[str] = (),
    schema: Schema | str | Path | None = None,
    encoding: str | None = None,
    sheet: str | None = None,
    grammar: Grammar | str | Path | None = None,
    primitives: Primitives = None,
    objective: str | None = None,
    rate: float | None = None,
    delta: float = Settings.delta,
    max_bits: int | None = None,
    max_depth: int | None = None,
    max_tests: int | None = None,
    positive: Any = None,
    increasing: Sequence[str] = (),
    decreasing: Sequence[str] = (),
    time_limit: float | None = None,
    effort: float = Settings.effort,
    memory: float = Settings.memory,
    threads: int | None = None,
    class_weight: Literal["balanced"] | Mapping[Any, float] | None = None,
    count: str | None = None,
    weight: Any = None,
    group: Any = None,
    independent: bool = False,
    start: ProgramSource | None = None,
    keep: Sequence[str] = (),
    refit: bool | Literal["start"] = False,
    scale: Sequence[float] | None = None,
    cluster: Any = None,
    test: Any = None,
    folds: int | None = None,
    output: str | Path | None = None,
    progress: Callable[[Progress], None] | None = None,
) -> Model:
    """The program that best trades its errors on the rows against its length.

    X is an array, a list, a data frame, a `Table` or a file's path. The labels are `y`, or the
    column `target`. The keywords are the options of `mdl learn`. `weight` and `group` are each a
    column's name or an array. `test` is a share, other rows in the form of X, or a pair of X and y.
    `progress` is called with a `Progress` a few times a second, and at its end. Notices go to the
    logger "mdl".
    """
    given = resolve(start, grammar, primitives)
    settings = Settings(
        objective=_objective(objective, rate, given.grammar),
        rate=rate,
        delta=delta,
        max_bits=max_bits,
        max_depth=max_depth,
        max_tests=max_tests,
        time_limit=time_limit,
        effort=effort,
        threads=threads,
        memory=memory,
        cluster=cluster,
    )
    if time_limit is not None and effort != Settings.effort:
        notify("With a time limit, the effort is not used.")
    if output is not None:
        # A saved model may be carried on in its own file.
        inputs = [X, test, schema, grammar, primitives, None if given.model else start]
        check_writable(output, inputs)
    reading = given.schema_for(X, target, schema)
    amounts = Amounts(count, weight, group, independent)
    if given.model:
        amounts = amounts.or_else(given.model.count_column, None, given.model.named_group_column)
    table, held_out = read_apart(
        X, y, test, target, ignore, reading, amounts, encoding=encoding, sheet=sheet
    )
    if not independent:
        table = without_identifiers(
            table,
            [*names_in(keep, increasing, decreasing), *(given.tree.columns if given.tree else ())],
        )
    notify(*group_notices(table))
    if folds is not None:
        check_folds(folds, table)
    notify(*start_cautions(given, table, held_out is not None, folds is not None))
    settings = replace(
        settings,
        positive=positive_label(table, positive, given.positive(bool(refit))),
        directions=directions_of(table, increasing, decreasing),
    )
    settings = with_card_options(settings, table, given, keep, refit, scale)
    model = _fit(table, given, settings, class_weight, output, progress)
    notify(*cautions(model, table))
    if held_out is not None:
        model = with_test(
            model, held_out, isinstance(test, Real) or independent or are_new(held_out, table)
        )
    if folds is not None:
        if output is not None:
            # The folds may take long. A failure to save is reported after them.
            with suppress(MdlError):
                model.save(output)
        again = given._replace(model=None)
        fit = partial(_fit, given=again, class_weight=class_weight, output=None)
        model = with_folds(model, table, folds, fit, settings, progress)
    if output is not None:
        try:
            model.save(output)
        except MdlError as error:
            raise UnsavedModel(str(error), model) from None
    return model


def risk(X: Any, y: Any = None, **options: Any) -> Model:
    """A short card of points that gives each row a chance of each label.

    It is `learn` with the grammar `scorecard`, or with another grammar of scores. A rule to `start`
    from becomes a tree of chances.
    """
    start = resolve(options.get("start"), options.get("grammar"), options.get("primitives"))
    if options.get("grammar") is None:
        options["grammar"] = start.grammar if start.grammar.has_scores else "scorecard"
    elif not start.grammar.has_scores:
        raise MdlError("the programs of this grammar are rules; use learn, or leave it out")
    return learn(X, y, **options)


def shortest(X: Any, y: Any = None, **options: Any) -> Model:
    """The shortest program found that makes no error; `optimal` tells whether that is proved.

    Takes the other keywords of `learn`. Raises `NoConsistentProgram` if it finds none.
    """
    if options.keys() & {"objective", "rate"}:
        raise MdlError("shortest has its own objective, so it takes no objective and no rate")
    return learn(X, y, objective="consistent", **options)


def _objective(asked: str | None, rate: float | None, grammar: Grammar) -> str:
    if asked == "consistent" and grammar.has_scores:
        raise MdlError("shortest and the objective consistent find rules, and not scores")
    if asked == "predictive" and not grammar.has_scores:
        raise MdlError("the objective predictive needs chances, so use it with risk")
    default = "predictive" if grammar.has_scores else Settings.objective
    return (default if rate is None else "linear") if asked is None else asked


def _fit(
    table: Table,
    given: Given,
    settings: Settings,
    class_weight: object,
    output: str | Path | None,
    progress: Callable[[Progress], None] | None,
) -> Model:
    began = monotonic()
    from mdl.search import run  # Only a search needs numba, which is slow to import.

    rows_hash = fingerprint(table)
    if given.model and _has_changed(given.model, table, rows_hash):
        notify("The data has changed since the starting model was learned; it is scored anew.")
    if settings.objective == "consistent":
        _refuse_disagreement(table)
    if given.tree:
        start = respelled(given.tree, table.schema.labels)
        if given.grammar.has_scores:
            start = as_score(start, table, given.grammar, settings.positive)
        table = replace(table, schema=widen(table.schema, start, given.grammar))
        settings = replace(settings, start=start)
    class_weights = None if class_weight is None else true_class_weights(class_weight, table)
    searched = rounded(table, class_weights)
    settings = replace(settings, class_weight=searched.class_weights)
    code = Code(given.grammar, table.schema)
    auditor = Auditor(table, code, settings, rows_hash, class_weights, searched)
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
    outcome = run.search(searched.table, code, settings, watch, deadline)
    watch(outcome)
    if settings.objective not in outcome.picks:
        raise _none_without_errors(outcome, settings)
    return replace(auditor.model(outcome), seconds=monotonic() - began)


def _has_changed(model: Model, table: Table, rows_hash: str) -> bool:
    if ":" not in model.fingerprint:
        return model.fingerprint != rows_hash
    # Files of version 1 hold another hash, so the program's counts stand in for it.
    with suppress(MdlError):
        return {*score(model, table).tallies} != {*model.training.tallies}
    return True


def _refuse_disagreement(table: Table) -> None:
    if pair := disagreement(table):
        one, other = (table.row_numbers[row] for row in pair)
        labels = " and ".join(spell(table.labels.values[table.labels.codes[row]]) for row in pair)
        raise NoConsistentProgram(
            f"every program makes an error: rows {one} and {other} have the same inputs but the "
            f"labels {labels}",
            stopped="proved",
        )


def _none_without_errors(outcome: Outcome, settings: Settings) -> NoConsistentProgram:
    rivals = "program" + (within_caps(settings) or " of the grammar")
    message = f"proved: every {rivals} makes an error"
    if outcome.stopped != "proved":
        message = (
            f"{WHY_STOPPED[outcome.stopped]} with neither a program without errors nor a proof "
            f"that there is none; every {rivals} of up to {outcome.proved_bits} bits makes an "
            "error (--time, or time_limit= in Python, searches longer)"
        )
    return NoConsistentProgram(message, outcome.stopped, outcome.proved_bits)
