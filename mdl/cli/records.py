"""Results as the objects that `--json` prints. A key is the attribute's name in Python."""

from typing import TYPE_CHECKING, Any

from mdl.errors import NoConsistentProgram

if TYPE_CHECKING:
    from mdl.evaluation.evaluation import Evaluation
    from mdl.model.model import Model
    from mdl.srm import Selection

_SCORE = (
    "program bits code rows errors tests confusion certificate class_certificates delta declared "
    "positive log_loss auc brier saved_bits precision recall weighted_error baseline cutoffs "
    "count_column weight_column row_weights effective_rows group_column groups "
    "calibration_slope calibration_intercept bands"
)
_SEARCH = (
    "objective value optimal lower_bound proved_bits stopped class_weights unsearched "
    "max_tests increasing decreasing p_value test_where notices tied all_counted"
)
_ALTERNATIVE = "program bits errors value certificate"
_SUBGROUP = (
    "rows errors confusion precision recall weighted_error baseline auc log_loss brier "
    "calibration_slope calibration_intercept intervals"
)


def _record(source: object, keys: str) -> dict[str, Any]:
    return {key: getattr(source, key) for key in keys.split()}


def evaluation_record(evaluation: "Evaluation") -> dict[str, Any]:
    own = "holdout_bound class_holdout_bounds chances_from cutoff intervals by_column against"
    by = {name: _record(each, _SUBGROUP) for name, each in (evaluation.by or {}).items()}
    return _record(evaluation, f"{_SCORE} {own}") | {"by": by or None}


def model_record(model: "Model") -> dict[str, Any]:
    pick_keys = "program bits errors value optimal lower_bound certificate"
    return _record(model, f"{_SCORE} {_SEARCH}") | {
        "grammar": model.grammar.name,
        "alternatives": [_record(each, _ALTERNATIVE) for each in model.alternatives],
        "test": model.test and evaluation_record(model.test),
        "folds": model.folds,
        "seconds": round(model.seconds, 3),
        "picks": {name: _record(pick, pick_keys) for name, pick in model.picks.items()},
        "frontier": model.frontier,
    }


def failure_record(error: NoConsistentProgram) -> dict[str, Any]:
    return (
        dict.fromkeys(["program", "bits", "code", "errors"])
        | {"objective": "consistent", "optimal": False, "reason": str(error)}
        | _record(error, "stopped proved_bits")
    )


def selection_record(family: str, selection: "Selection[Any]") -> dict[str, Any]:
    trials = [_record(trial, "name loss penalty bound exact excess") for trial in selection.trials]
    return (
        {"family": family, "chosen": selection.chosen.name}
        | _record(selection, "bound exact rows delta loss_name stopped assumed notices")
        | {"trials": trials}
    )
