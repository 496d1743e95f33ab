"""Results as the objects that `--json` prints."""

from typing import Any

from mdl.model.model import Model
from mdl.model.scoring import Score


def score_record(score: Score) -> dict[str, Any]:
    keys = ("program", "bits", "code", "rows", "errors", "tests", "certificate", "delta")
    return {key: getattr(score, key) for key in keys} | {
        "schema": "declared" if score.declared else "inferred",
        "confusion": score.confusion,
    }


def model_record(model: Model) -> dict[str, Any]:
    keys = ("objective", "value", "optimal", "lower_bound", "proved_bits", "stopped")
    record = score_record(model.training) | {key: getattr(model, key) for key in keys}
    if model.class_weights is not None:
        record["class_weights"] = model.class_weights
        record["class_certificates"] = model.class_certificates
    point_keys = ["bits", "errors", "program"] + ["weighted_error"] * bool(model.class_weights)
    return record | {
        "seconds": round(model.seconds, 3),
        "picks": {
            name: {
                "bits": score.bits,
                "errors": score.errors,
                "program": score.program,
                "value": value,
                "optimal": optimal,
                "lower_bound": lower_bound,
                "certificate": score.certificate,
            }
            for name, (score, value, optimal, lower_bound) in model.choices.items()
        },
        "frontier": [{key: getattr(point, key) for key in point_keys} for point in model.frontier],
    }
