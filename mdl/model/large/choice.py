"""Whether a request to learn can be met in batches."""

from numbers import Real

from mdl import families
from mdl.data.notices import notify
from mdl.model.large.passes import LOADED_WHOLE, Passes, large_pieces
from mdl.model.sources import Given
from mdl.options import Request
from mdl.reading.sources import Source


def passes_for(asked: Request, source: Source, given: Given) -> Passes | None:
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
