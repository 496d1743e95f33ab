"""A frontier as a table."""

from mdl.evaluation.frontier import Columns, FrontierPoint
from mdl.evaluation.text.program import terminal_width
from mdl.evaluation.text.wording import aligned, tabled
from mdl.model.result import GIVEN, Result
from mdl.search.objectives import OBJECTIVES

_LINES = 14
SPENT = "Choosing a program by its test figure spends the held-out rows, and voids their bounds."


def thinned(result: Result) -> list[FrontierPoint]:
    """Both ends and every pick, and others evenly spaced among them."""
    points = result.frontier
    kept = {points[0], points[-1], *map(result.point_of, result.searched_picks.values())}
    others = [point for point in points if point not in kept]
    room = min(_LINES - len(kept), len(others))
    return sorted(kept | {others[at * len(others) // room] for at in range(room)})


def frontier_table(result: Result) -> list[list[str]]:
    if result.objective == GIVEN:
        return []
    places = {name: result.point_of(pick) for name, pick in result.searched_picks.items()}
    own, total = (result.point_of(result.pick), {*result.frontier, *places.values()})
    shown = thinned(result)
    thinning = f"  ({len(shown)} of {len(total)} programs)"
    names = [name for name in (*OBJECTIVES, "predictive") if name in places]
    errors: Columns = {
        "wrong": lambda point: str(point.errors),
        "weighted": (lambda point: f"{point.weighted_error:.1%}") if result.is_weighted else None,
    }
    columns: Columns = {
        "bits": lambda point: str(point.bits),
        **result.loss.columns(errors, bool(result.test)),
        "chosen by" + thinning * (len(shown) < len(total)): lambda point: (
            ", ".join(name for name in names if places[name] == point)
            + "  < shown above" * (point == own)
        ),
    }
    return tabled(columns, shown)


def frontier_paragraphs(result: Result) -> list[list[str]]:
    """The table, and then the other programs in it that fit on a line."""
    if not (table := frontier_table(result)):
        return []
    own = result.point_of(result.pick)
    others = (point for point in thinned(result) if point != own)
    programs = [
        [str(p.bits), result.loss.brief(p.program, result.tree, result.grammar)] for p in others
    ]
    programs = [pair for pair in programs if len(f"bits  {pair[1]}") <= terminal_width()]
    return [
        aligned(table, ">" * (len(table[0]) - 1)) + [SPENT] * bool(result.test),
        aligned([["bits", "program"], *programs], ">") if programs else [],
    ]
