"""The main job: from rows to a checked model."""

import inspect
from collections.abc import Callable
from contextlib import suppress
from dataclasses import replace
from functools import partial, wraps
from numbers import Real
from pathlib import Path
from time import monotonic
from typing import Any, ParamSpec

from mdl import families
from mdl.coding.code import Code, seen_by
from mdl.coding.notices import grammar_notices
from mdl.coding.widening import respelled, widen
from mdl.data.amounts import Amounts
from mdl.data.features import seen_as
from mdl.data.files import FileOptions
from mdl.data.hashes import disagreement, fingerprint
from mdl.data.identifiers import group_notices, without_identifiers
from mdl.data.notices import notify, recorded_notices
from mdl.data.splits import check_folds
from mdl.data.table import Table
from mdl.errors import MdlError, NoConsistentProgram, UnsavedModel
from mdl.language.program import Program
from mdl.language.tokens import spell
from mdl.model.alternatives import MOST_LISTED, check_request, with_runners_up, with_ties
from mdl.model.arguments import names_in, settings_of
from mdl.model.audit import Auditor
from mdl.model.files.atomic import check_writable
from mdl.model.files.autosave import Autosave
from mdl.model.folds import with_folds
from mdl.model.holdout import are_new, read_with_holdout, start_cautions, with_test
from mdl.model.large.batches import Reader
from mdl.model.large.passes import LOADED_WHOLE, Passes, large_pieces
from mdl.model.large.recount import recounted, with_wrong_rows
from mdl.model.large.sampling import Sampled, draw_sample
from mdl.model.model import Model
from mdl.model.scoring import has_changed
from mdl.model.sources import Given, resolve
from mdl.model.text.cautions import cautions
from mdl.model.text.summary import WHY_STOPPED, within_caps
from mdl.options import Request, check_whole
from mdl.reading.sources import Source
from mdl.search.outcome import Outcome, Progress
from mdl.search.settings import Settings
from mdl.search.weights import rounded, true_class_weights

_P = ParamSpec("_P")
_AUDIT_SECONDS_PER_ROW = 1e-6


def _with_signature(
    request: Callable[_P, Request],
) -> Callable[[Callable[[Request], Model]], Callable[_P, Model]]:
    """Lets users, `help` and editors see each option as a keyword of the function."""

    def decorate(function: Callable[[Request], Model]) -> Callable[_P, Model]:
        signature = inspect.signature(request).replace(return_annotation=Model)

        @wraps(function)
        def call(*args: _P.args, **keywords: _P.kwargs) -> Model:
            signature.bind(*args, **keywords)
            return function(request(*args, **keywords))

        call.__signature__ = signature  # type: ignore[attr-defined]
        return call

    return decorate


@_with_signature(Request)
def learn(asked: Request) -> Model:
    """The program that best trades its errors on the rows against its length.

    X is an array, a list, a data frame, a `Table` or a file's path. The labels are `y`, or the
    column `target`. The keywords are the options of `mdl learn`. `weight` and `group` are each a
    column's name or an array. `test` is a share, other rows in the form of X, or a pair of X and y.
    `progress` is called with a `Progress` a few times a second, and at its end. Notices go to the
    logger "mdl".
    """
    output = asked.output
    asked.check_each()
    if asked.top is not None:
        check_whole("top", asked.top, 1, MOST_LISTED)
    given = resolve(asked.start, asked.grammar, asked.primitives)
    if asked.time_limit is not None and asked.effort != Request.effort:
        notify("With a time limit, the effort is not used.")
    # A saved model may be carried on in its own file.
    inputs = [asked.X, asked.test, asked.schema, asked.grammar, asked.primitives]
    if output is not None:
        check_writable(output, [*inputs, None if given.model else asked.start])
    if asked.test_output is not None:
        check_writable(asked.test_output, [*inputs, asked.start])
        if output is not None and Path(output).resolve() == Path(asked.test_output).resolve():
            raise MdlError("the model and the test rows need a file each")
    source = _source(asked, given)
    if passes := _passes(asked, source, given):
        reader = Reader.of(source, passes.table, float(asked.test or 0))
        sampled = draw_sample(reader, passes, asked.memory)
        fit = partial(_fit_and_recount, asked, given, sampled, reader, passes)
    else:
        fit = partial(_fit_and_validate, asked, given, *read_with_holdout(source, asked))
    with recorded_notices() as notices:
        model = fit()
    model = replace(model, notices=tuple(dict.fromkeys(notices)))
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
    options["grammar"] = families.scorecard_grammar(start.grammar, options.get("grammar"))
    return learn(X, y, **options)


def shortest(X: Any, y: Any = None, **options: Any) -> Model:
    """The shortest program found that makes no error; `optimal` tells whether that is proved.

    Takes the other keywords of `learn`. Raises `NoConsistentProgram` if it finds none.
    """
    if options.keys() & {"objective", "rate"}:
        raise MdlError("shortest has its own objective, so it takes no objective and no rate")
    return learn(X, y, objective="consistent", **options)


def _source(asked: Request, given: Given) -> Source:
    schema = given.schema_for(asked.X, asked.target, asked.schema)
    amounts = Amounts(asked.count, asked.weight, asked.group, asked.independent)
    if given.model:
        amounts = amounts.or_else(given.model.count_column, None, given.model.named_group_column)
    file = FileOptions(asked.encoding, asked.sheet, asked.header_row)
    source = asked.X, asked.y, asked.target, asked.ignore, schema, amounts
    return Source(*source, file)


def _passes(asked: Request, source: Source, given: Given) -> Passes | None:
    """For a table that is too large to hold, if all that is asked can be done in batches."""
    if not (table := large_pieces(source, asked.memory)):
        return None
    names = ("count", "weight", "test_where", "test_output", "folds", "top")
    needs = [f"the option {name}" for name in names if getattr(asked, name) is not None]
    needs += ["the option all"] * asked.all
    needs += ["count"] * bool(source.amounts.columns.get("count") and asked.count is None)
    is_card = families.family_of(given.grammar) is families.SCORECARDS
    needs += ["a card's class_weight"] * (is_card and asked.class_weight is not None)
    needs += ["an array of groups"] * (not isinstance(asked.group, str | None))
    is_share = isinstance(asked.test, Real) and 0 < float(asked.test) < 1
    if needs := needs + ["a test that is no share"] * (asked.test is not None and not is_share):
        notify(LOADED_WHOLE.format(" and ".join(needs) + " would"))
        return None
    return Passes(table, asked.threads, asked.cluster, asked.progress)


def _fit_and_recount(
    asked: Request, given: Given, sampled: Sampled, reader: Reader, passes: Passes
) -> Model:
    began, table = monotonic(), sampled.search
    notify(
        f"The search runs on a sample of {table.rows.count:,} of the {sampled.rows:,} rows, and "
        "its programs are then counted on all."
        + " The bounds rest on the sample's groups."
        * bool(reader.group)
    )
    # A model of the sample alone is never saved.
    asked = replace(asked, output=None, test=None)
    given = given.for_table(table.schema, will_search=True)
    model = recounted(_fit_and_validate(asked, given, table, None), sampled, reader, passes)

    def fit(rows: Table, start: Program) -> Model:
        settings = settings_of(asked, rows, given._replace(tree=start))
        return _again(given, asked)(rows, settings=replace(settings, positive=model.positive))

    return replace(
        with_wrong_rows(model, sampled, reader, passes, fit), seconds=monotonic() - began
    )


def _fit_and_validate(asked: Request, given: Given, table: Table, held_out: Table | None) -> Model:
    folds, output = asked.folds, asked.output
    wanted = names_in(asked.keep, asked.increasing, asked.decreasing)
    wanted += given.tree.columns if given.tree else ()
    given = given.for_table(table.schema, will_search=True)
    seen = {column.name: column.source for column in seen_by(given.grammar, table.schema).columns}
    wanted = [seen.get(name, name) for name in wanted]
    table = table if asked.independent else without_identifiers(table, wanted)
    notify(*group_notices(table))
    if folds is not None:
        check_folds(folds, table)
    notify(*start_cautions(given, table, held_out is not None, folds is not None))
    settings = settings_of(asked, table, given)
    check_request(asked, settings)
    model = _fit(table, given, settings, asked.class_weight, output, asked.progress, is_first=True)
    if asked.all:
        model = with_ties(model, table, settings)
    elif asked.top is not None:
        model = with_runners_up(model, table, int(asked.top), _again(given, asked), settings)
    notify(*cautions(model, seen_as(table, model.training.schema)))
    if held_out is not None:
        is_new = isinstance(asked.test, Real) or asked.independent or are_new(held_out, table)
        model = replace(with_test(model, held_out, is_new), test_where=asked.test_where)
        if asked.top is not None:
            tested = (with_test(each, held_out, is_new) for each in model.alternatives)
            tested = (replace(each, test_where=asked.test_where) for each in tested)
            model = replace(model, alternatives=tuple(tested))
    if folds is None:
        return model
    if output is not None:
        # The folds may take long. A failure to save is reported after them.
        with suppress(MdlError):
            model.save(output)
    again = given._replace(model=None)
    fit = partial(_fit, given=again, class_weight=asked.class_weight, output=None)
    return with_folds(model, table, folds, fit, settings, asked.progress)


def _again(given: Given, asked: Request) -> Callable[..., Model]:
    """A further search, on a table and under settings, from no start but that of the settings."""
    fresh = given._replace(tree=None, model=None)
    return partial(
        _fit, given=fresh, class_weight=asked.class_weight, output=None, progress=asked.progress
    )


def _fit(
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
