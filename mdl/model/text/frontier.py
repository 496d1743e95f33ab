"""A frontier as a table."""

from collections.abc import Callable

from mdl.language.lines import body_rule
from mdl.model.result import GIVEN, FrontierPoint, Result
from mdl.model.text.program import terminal_width
from mdl.model.text.wording import aligned, tabled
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
    own, total = (
        result.point_of(result.picks[result.objective]),
        {*result.frontier, *places.values()},
    )
    shown, is_score = thinned(result), result.tree.is_score
    thinning = f"  ({len(shown)} of {len(total)} programs)"
    names = [name for name in (*OBJECTIVES, "predictive") if name in places]
    columns: dict[str, Callable[[FrontierPoint], str] | None] = {
        "bits": lambda point: str(point.bits),
        "weighted " * result.is_weighted + "log loss": (lambda point: f"{point.log_loss:.4f}")
        if is_score
        else None,
        "test loss": (lambda p: _loss(p.test_log_loss)) if is_score and result.test else None,
        "wrong": lambda point: str(point.errors),
        "weighted": (lambda point: f"{point.weighted_error:.1%}") if result.is_weighted else None,
        "test error": (lambda p: f"{p.test_error:.1%}") if result.test and not is_score else None,
        "chosen by" + thinning * (len(shown) < len(total)): lambda point: (
            ", ".join(name for name in names if places[name] == point)
            + "  < shown above" * (point == own)
        ),
    }
    return tabled(columns, shown)


def _loss(loss: float | None) -> str:
    return "-" if loss is None else f"{loss:.4f}"


def frontier_paragraphs(result: Result) -> list[list[str]]:
    """The table, and then the other programs in it that fit on a line."""
    if not (table := frontier_table(result)):
        return []
    own = result.point_of(result.picks[result.objective])
    others = (point for point in thinned(result) if point != own)
    programs = [[str(point.bits), _short_text(point, result)] for point in others]
    programs = [pair for pair in programs if len(f"bits  {pair[1]}") <= terminal_width()]
    return [
        aligned(table, ">" * (len(table[0]) - 1)) + [SPENT] * bool(result.test),
        aligned([["bits", "program"], *programs], ">") if programs else [],
    ]


def _short_text(point: FrontierPoint, result: Result) -> str:
    """A score's heading would fill the line, so it is cut down to what differs."""
    if not result.tree.is_score:
        return point.program
    score = result.grammar.parse(point.program)
    if score.heading._replace(doubling=0) != result.tree.heading._replace(doubling=0):
        return point.program
    body = result.grammar.format(score.body, body_rule(score, result.grammar))
    return f"{body}  (doubling at {score.heading.doubling})"
