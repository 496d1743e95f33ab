"""A result's ties or runners-up, in words."""

from collections.abc import Hashable

from mdl.evaluation.text.wording import aligned, counted, percent_up
from mdl.language.orderings import unordered
from mdl.model.result import Result

_MOST_SHOWN = 20


def alternative_lines(result: Result) -> list[str]:
    if result.tied is not None:
        return _ties(result, result.tied)
    if not result.alternatives:
        return []
    rows = [
        [
            f"{each.value:.5g}",
            str(each.bits),
            str(each.errors),
            percent_up(each.certificate),
            each.program,
        ]
        for each in result.alternatives
    ]
    table = aligned([["value", "bits", "wrong", "bound", "program"], *rows], ">>>>")
    return ["The best programs found that answer differently on the rows:", *table]


def _ties(result: Result, tied: int) -> list[str]:
    sets: dict[Hashable, str] = {}
    for each in result.alternatives:
        sets.setdefault(unordered(each.tree, result.grammar), each.program)
    programs = f"{counted(tied, 'program')} of {counted(result.bits, 'bit')} without errors"
    title = f"Proved: exactly {programs}" if result.all_counted else f"Found {programs}"
    if tied > len(result.alternatives):
        title += f", of which {len(result.alternatives):,} are listed"
    if len(sets) < len(result.alternatives):
        title += f"; {len(sets):,} apart from the order of operands"
    more = [f"  and {len(sets) - _MOST_SHOWN:,} more, which --json has"] * (len(sets) > _MOST_SHOWN)
    return [title + ":", *(f"  {text}" for text in [*sets.values()][:_MOST_SHOWN]), *more]
