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
from mdl.coding.code import seen_by
from mdl.data.amounts import Amounts
from mdl.data.features import seen_as
from mdl.data.files import FileOptions
from mdl.data.identifiers import group_notices, without_identifiers
from mdl.data.notices import notify, recorded_notices
from mdl.data.splits import check_folds
from mdl.data.table import Table
from mdl.errors import MdlError, UnsavedModel
from mdl.language.program import Program
from mdl.model.alternatives import MOST_LISTED, check_request, with_runners_up, with_ties
from mdl.model.arguments import names_in, settings_of
from mdl.model.files.atomic import check_writable
from mdl.model.fitting import fit_model, further_search
from mdl.model.folds import with_folds
from mdl.model.holdout import are_new, read_with_holdout, start_cautions, with_test
from mdl.model.large.batches import Reader
from mdl.model.large.choice import passes_for
from mdl.model.large.passes import Passes
from mdl.model.large.recount import recounted, with_wrong_rows
from mdl.model.large.sampling import Sampled, draw_sample
from mdl.model.model import Model
from mdl.model.sources import Given, resolve
from mdl.model.text.cautions import cautions
from mdl.options import Request, check_whole
from mdl.reading.sources import Source

_P = ParamSpec("_P")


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
    if passes := passes_for(asked, source, given):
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
    # A model of the sample alone is never saved, and a proof about it says nothing of the table.
    asked, show = replace(asked, output=None, test=None), asked.progress
    if show:
        asked = replace(asked, progress=lambda now: show(replace(now, proved_bits=0)))
    given = given.for_table(table.schema, will_search=True)
    model = recounted(_fit_and_validate(asked, given, table, None), sampled, reader, passes)

    def fit(rows: Table, start: Program) -> Model:
        settings = settings_of(asked, rows, given._replace(tree=start))
        return further_search(given, asked)(
            rows, settings=replace(settings, positive=model.positive)
        )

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
    model = fit_model(
        table, given, settings, asked.class_weight, output, asked.progress, is_first=True
    )
    if asked.all:
        model = with_ties(model, table, settings)
    elif asked.top is not None:
        model = with_runners_up(
            model, table, int(asked.top), further_search(given, asked), settings
        )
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
    fit = partial(fit_model, given=again, class_weight=asked.class_weight, output=None)
    return with_folds(model, table, folds, fit, settings, asked.progress)
