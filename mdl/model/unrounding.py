"""A search's outcome under the true weights, where it could only use rounded ones."""

from bisect import bisect_left
from collections.abc import Callable
from dataclasses import replace
from functools import partial
from math import inf

from mdl.language.program import Program
from mdl.search.objectives import MILLIBITS, Objectives
from mdl.search.outcome import Claim, Outcome, Point


def unrounded(
    outcome: Outcome,
    constants: list[Point],
    recount: Callable[[Program], tuple[int, int]],
    objectives: Objectives,
    log_loss_objectives: tuple[str, ...],
    least_errors: Callable[[int], int],
) -> Outcome:
    """Each objective picks again, and only what the rounding cannot change stays proved.

    `recount` gives a program's true loss and errors. `least_errors` bounds from below the true
    errors of any rule whose rounded ones are at least so many.
    """
    found = {p.program: p for p in (*constants, *outcome.frontier)}
    found |= {claim.point.program: claim.point for claim in outcome.picks.values()}
    counted = {program: recount(program) for program in found}
    points = {p: point._replace(loss=counted[p][0]) for p, point in found.items()}
    frontier: list[Point] = []
    for point in sorted(points.values(), key=lambda point: point[:2]):
        if not frontier or point.loss < frontier[-1].loss:
            frontier.append(point)

    def value(name: str, point: Point) -> float:
        if name in log_loss_objectives:
            return point.bits + point.loss / MILLIBITS
        return objectives.value(name, counted[point.program][1], point.bits)

    def floor(name: str, reached: float) -> float:
        """The search's bound leaves each length a least rounded error, and so a least true one."""
        if (rough := outcome.objectives) is None:
            return 0.0
        bound, bits = outcome.picks[name].lower_bound, 0
        while objectives.value(name, 0, bits) < reached:
            # Lengths go in ranges, each with its shortest length and its longest one's errors.
            longest = bits + bits // 32
            at_longest = partial(rough.value, name, bits=longest)
            errors = bisect_left(range(rough.constant_errors + 1), bound, key=at_longest)
            if longest <= outcome.proved_bits:
                exact = (point.loss for point in outcome.frontier if point.bits <= longest)
                errors = max(errors, min(exact, default=rough.total))
            reached = min(reached, objectives.value(name, least_errors(errors), bits))
            bits = longest + 1
        return reached

    picks = {}
    for name, claim in outcome.picks.items():
        if name == "consistent":
            picks[name] = claim
            continue
        rivals = [points[claim.point.program]] if name == "predictive" else frontier
        best = min(rivals, key=lambda point: value(name, point))
        if (reached := value(name, best)) < inf:
            least = floor(name, reached)
            picks[name] = Claim(best, reached, 0 < reached <= least or not reached, least)
    return replace(
        outcome,
        frontier=tuple(frontier),
        picks=picks,
        proved_bits=outcome.proved_bits if [*picks] == ["consistent"] else 0,
        errors={program: errors for program, (_, errors) in counted.items()},
        effective_rows=outcome.effective_rows and objectives.rows,
    )
