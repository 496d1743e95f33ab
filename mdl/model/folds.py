"""Cross-validation: how the same search does on other samples of the rows."""

from collections import Counter
from collections.abc import Callable, Sequence
from dataclasses import replace
from functools import partial
from itertools import combinations
from statistics import fmean

from mdl.data.features import rows_seen_as
from mdl.data.notices import notify
from mdl.data.splits import fold_parts
from mdl.data.table import Table, total
from mdl.errors import MdlError
from mdl.evaluation.evaluation import Evaluation
from mdl.evaluation.frontier import Folds
from mdl.language.evaluate import answer
from mdl.model.holdout import evaluate_held_out
from mdl.model.model import Model
from mdl.model.processes import shared_out
from mdl.options import cores
from mdl.search.outcome import Progress
from mdl.search.settings import Settings

_WORTH_A_PROCESS = 2.0
"""Seconds of search. A new process takes about that long to load the kernels."""


def with_folds(
    model: Model,
    table: Table,
    count: int,
    fit: Callable[..., Model],
    settings: Settings,
    progress: Callable[[Progress], None] | None = None,
) -> Model:
    """`fit` takes a table, `settings` and `progress`. The folds run side by side on the cores, or
    in turn on the cluster. If they cannot all be finished, the model is returned as it is.
    """
    threads = int(settings.threads or cores())
    is_shared = settings.cluster is None and model.seconds >= _WORTH_A_PROCESS
    processes = min(count, threads) if is_shared else 1
    fit = partial(fit, settings=replace(settings, threads=threads // processes))
    fold = partial(_fold, table, count, fit)
    try:
        if model.stopped == "interrupt":
            raise KeyboardInterrupt
        found = shared_out(count, processes, partial(fold, progress), partial(fold, None))
    except (KeyboardInterrupt, MdlError) as error:
        notify(f"There are no figures from the folds: {str(error) or 'the run was interrupted'}.")
        return model
    picks = {
        name: replace(pick, folds=_summed([evaluations[name] for evaluations in found], table))
        for name, pick in model.picks.items()
        if all(name in evaluations for evaluations in found)
    }
    return replace(model, picks={**model.picks, **picks})


def _fold(
    table: Table,
    count: int,
    fit: Callable[..., Model],
    progress: Callable[[Progress], None] | None,
    number: int,
) -> dict[str, Evaluation]:
    """By objective, how the program that the other rows give does on the fold."""
    training, held_out = fold_parts(table, count, number)
    model = fit(training, progress=progress)
    if model.stopped == "interrupt":
        raise KeyboardInterrupt
    return {name: evaluate_held_out(model, pick, held_out) for name, pick in model.picks.items()}


def _summed(evaluations: Sequence[Evaluation], table: Table) -> Folds:
    sizes, labels = [evaluation.rows for evaluation in evaluations], table.schema.labels
    answers = [
        answer(each.tree, rows_seen_as(table.rows, each.schema), each.grammar)[1].indices_in(labels)
        for each in evaluations
    ]
    aucs = [evaluation.auc for evaluation in evaluations if evaluation.auc is not None]
    uses = Counter(name for each in evaluations for name in sorted({*each.tree.columns}))
    pairs = combinations(answers, 2)
    return Folds(
        folds=len(evaluations),
        error=sum(evaluation.errors for evaluation in evaluations) / sum(sizes),
        weighted_error=fmean([evaluation.weighted_error for evaluation in evaluations], sizes),
        # Each fold's chances have a scale of their own, so ranks are compared only within one.
        auc=fmean(aucs) if aucs else None,
        log_loss=fmean([evaluation.log_loss for evaluation in evaluations], sizes),
        columns=dict(uses.most_common()),
        agreement=fmean(total(a == b, table.counts) / table.size for a, b in pairs),
        programs=[evaluation.program for evaluation in evaluations],
    )
