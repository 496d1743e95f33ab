"""From a model of a sample to one whose figures are those of all the rows."""

from collections.abc import Callable, Sequence
from dataclasses import replace
from functools import partial
from itertools import chain
from math import inf, log

import numpy as np

from mdl.coding.code import Code
from mdl.data.features import seen_as, sources_of
from mdl.data.pieces import Piece
from mdl.data.table import Table
from mdl.errors import MdlError, NoConsistentProgram
from mdl.evaluation.evaluation import Evaluation
from mdl.evaluation.frontier import FrontierPoint, Pick
from mdl.evaluation.guarantees import Holdout
from mdl.evaluation.profile import profiles_of
from mdl.language.evaluate import mistakes
from mdl.language.program import Program
from mdl.model.large.batches import Reader
from mdl.model.large.counting import count_programs
from mdl.model.large.passes import Passes
from mdl.model.large.sampling import Picked, Sampled
from mdl.model.model import Model

_MOST_OTHERS = 3
"""Of the frontier's programs, besides the picks and its two ends. Each takes time on every row."""
_ROUNDS = 6


def with_groups_of(whole: Evaluation, sample: Table | None, code: Code) -> Evaluation:
    """Bounds count groups, and a uniform sample of them gives bounds that hold as well."""
    if not sample or not sample.groups:
        return whole
    own = whole.of(whole.tree, seen_as(sample, code.schema), code, whole.delta)
    assert own.sample.grouping
    drawn, every = own.sample.grouping.squares, whole.label_counts
    squares = {k: drawn.get(k, 1) * n / own.label_counts.get(k, 1) for k, n in every.items()}
    grouping = own.sample.grouping._replace(squares=squares, is_sample=True)
    return replace(whole, sample=whole.sample._replace(grouping=grouping))


def recounted(
    model: Model, sampled: Sampled, reader: Reader, passes: Passes, more: Sequence[Program] = ()
) -> Model:
    """Each objective picks again. What was proved of the sample says nothing of these rows."""
    code, own, points = Code(model.grammar, model.schema), model.training, model.frontier
    spread = np.linspace(0, len(points) - 1, _MOST_OTHERS + 2).round().astype(int)
    others = (model.grammar.parse(points[at].program) for at in spread.tolist())
    trees = [*dict.fromkeys([*(pick.tree for pick in model.picks.values()), *others, *more])]
    totals = count_programs(trees, code, reader, passes)
    if reader.test_share and not (totals.training[0] and totals.test[0]):
        raise MdlError("the test share leaves one side without rows")

    def evaluated(tree: Program, table: Table | None, sample: Table | None) -> Evaluation | None:
        if table is None:
            return None
        found = own.of(tree, table, code, model.delta, own.weights, model.positive)
        return with_groups_of(found, sample, code)

    found = {}
    for tree, rows, held_out in zip(trees, totals.training, totals.test, strict=True):
        training, test = (
            evaluated(tree, rows, sampled.uniform),
            evaluated(tree, held_out, sampled.test),
        )
        assert training
        if test and held_out:
            test = test.trained_on(training, Holdout())
            test = test.with_intervals(seen_as(sampled.test or held_out, code.schema))
        found[tree] = Pick(training, inf, False, 0.0, test)
    objectives = found[model.tree].training.objectives(model.options.rate)

    def valued(name: str, pick: Pick) -> Pick:
        if name in model.family.log_loss_objectives:
            return replace(pick, value=pick.bits + pick.log_loss * objectives.rows / log(2))
        return replace(pick, value=objectives.value(name, pick.training.wrong_weight, pick.bits))

    frontier = _frontier([*found.values()])
    kept = [each for each in found.values() if any(each.program == p.program for p in frontier)]
    picks: dict[str, Pick] = {}
    for name, earlier in model.picks.items():
        rivals = [found[earlier.tree]] if name == "predictive" else kept
        best = min((valued(name, pick) for pick in rivals), key=lambda p: (p.value, p.bits))
        picks |= {name: best} if best.value < inf else {}
    stopped = "effort" if model.stopped == "proved" else model.stopped
    # Until its errors are mended, a program that had none on the sample has no value.
    picks = {model.objective: found[model.tree]} | picks
    seen, picked = seen_as(sampled.uniform, code.schema), {pick.tree for pick in picks.values()}
    return replace(
        model,
        picks=picks,
        profiles=profiles_of(seen, code.schema, code.grammar, picked),
        frontier=frontier,
        proved_bits=0,
        stopped=stopped,
    )


def _frontier(picks: Sequence[Pick]) -> tuple[FrontierPoint, ...]:
    points: list[FrontierPoint] = []
    for pick in sorted(picks, key=lambda pick: pick.bits):
        point = FrontierPoint.of(pick.training)
        if pick.test:
            test = FrontierPoint.of(pick.test)
            point = point._replace(test_error=test.weighted_error, test_log_loss=test.log_loss)
        loss = (point.log_loss or 0, point.weighted_error)
        if not points or loss < (points[-1].log_loss or 0, points[-1].weighted_error):
            points = [*(each for each in points if each.bits < point.bits), point]
    return tuple(points)


def with_wrong_rows(
    model: Model,
    sampled: Sampled,
    reader: Reader,
    passes: Passes,
    fit: Callable[[Table, Program], Model],
) -> Model:
    """While a rule's errors are few enough to hold, search again with every one of them."""
    wrong: list[Picked] = []
    for _ in range(_ROUNDS):
        if model.tree.has_heading or reader.group or model.stopped == "interrupt":
            break
        if not 0 < model.errors <= sampled.uniform.rows.count // 4:
            break
        code, own = Code(model.grammar, model.schema), reader._replace(schema=model.schema)
        wrong += chain.from_iterable(passes.map(partial(_wrong_rows, model.tree, code, own)))
        table = _with_all_wrong(model, sampled, own, wrong)
        try:
            again = fit(table, model.tree)
        except NoConsistentProgram:
            break
        if again.tree == model.tree:
            break
        again = recounted(again, sampled, reader, passes, [model.tree])
        if again.value >= model.value < inf:
            break
        model = again
    if model.value == inf and model.objective == "consistent":
        raise NoConsistentProgram(
            f"the best program found is wrong on {model.errors:,} of the {model.rows:,} rows",
            stopped="effort",
        )
    return model


def _with_all_wrong(model: Model, sampled: Sampled, reader: Reader, wrong: list[Picked]) -> Table:
    """Each right row of the uniform sample gets a count, and stands for those not drawn."""
    seen = seen_as(sampled.search, model.training.schema)
    right = sampled.picked.where(~mistakes(model.tree, seen, model.grammar))
    sheet = Picked.joined([right, *wrong]).sheet(reader.names)
    amounts = replace(reader.source.amounts, independent=True)
    table = reader.source._replace(X=sheet, schema=model.schema, amounts=amounts).opened().table()
    counts = np.ones(table.rows.count, dtype=np.int64)
    counts[np.flatnonzero(right.draws < sampled.share)] = round(1 / sampled.share)
    return replace(table, counts=counts)


def _wrong_rows(
    tree: Program, code: Code, reader: Reader, number: int, piece: Piece
) -> list[Picked]:
    found = []
    for batch in reader.batches(number, piece, sources_of(code.schema, tree.columns), whole=True):
        is_wrong = mistakes(tree, seen_as(batch.table, code.schema), code.grammar) & ~batch.is_test
        found.append(
            Picked.of(batch, reader.names, np.flatnonzero(is_wrong), batch.draws[is_wrong])
        )
    return found
