"""What is different about a model that an earlier release wrote."""

from typing import Any

from mdl.data.notices import notify
from mdl.evaluation.cutoffs import Cutoff
from mdl.model.result import Result


class InclusiveCutoff(Cutoff):
    """Up to version 2, a row at even odds reaches the cut-off 0.5 whatever its own answer."""

    keeps_ties = False


def from_version_1(fields: dict[str, Any], where: str) -> dict[str, Any]:
    result = Result(**fields)
    if result.declared and result.schema.ignored:
        notify(
            f"The certificate of {where} holds only if its ignored columns were chosen before "
            "the rows were seen; if they were not, learn it again."
        )
    unsearched = result.family.unsearched(result.objective, result.picks, result.objectives)
    return fields | {"unsearched": unsearched}


def comparable_fingerprint(result: Result) -> str | None:
    """Version 1 holds another hash, with a colon in it, which no table can be compared with."""
    return None if ":" in result.fingerprint else result.fingerprint
