"""The frontier as a chart, with each objective's pick."""

from collections.abc import Iterable, Iterator
from math import isfinite

from mdl.evaluation.frontier import FrontierPoint
from mdl.evaluation.text.wording import counted
from mdl.export.page.axes import Axis, frame
from mdl.export.page.markup import Markup, element, grid
from mdl.model.model import Model
from mdl.model.text.frontier import SPENT
from mdl.model.text.summary import linear_terms

_WIDTH, _HEIGHT = 560, 290
_LEFT, _RIGHT, _TOP, _BOTTOM = 56, 544, 22, 248
_LINE_HEIGHT = 15
_ROOM_FOR_NAMES = 1.17


def frontier(model: Model) -> Iterator[Markup]:
    rows = (
        element(
            "tr.chosen" if name == model.objective else "tr",
            element("th", name, scope="row"),
            element("td", str(pick.bits)),
            element("td", f"{pick.errors:,}"),
            element("td", "proved" if pick.optimal else "unproved"),
            title=pick.program,
        )
        for name, pick in sorted(model.searched_picks.items(), key=lambda named: named[1].bits)
    )
    asked = model.options
    caps = {"bits": asked.max_bits, "depth": asked.max_depth, "tests": asked.max_tests}
    capped = " and ".join(f"{name} up to {cap}" for name, cap in caps.items() if cap is not None)
    note = element(
        "p.note",
        f"The {model.loss.least} found at each length, ",
        f"on the {counted(model.rows, 'training row')}. ",
        f"The curve is proved exact up to {counted(model.proved_bits, 'bit')} (shaded). ",
        f"Proofs cover only programs with {capped}. " if capped else "",
        "They cover only programs that visibly keep the directions. " if model.directions else "",
        "At rate 0 the proof for linear covers its errors only. " if asked.rate == 0 else "",
        f"The dashed line is for the held-out rows. {SPENT} " if model.test else "",
        f"The program above is the pick of {model.objective}. ",
        linear_terms(model),
    )
    picks = grid("table", ["objective", "bits", "wrong", "optimality"], rows)
    yield element("div.frontier", _chart(model), element("div", picks, note))


def _chart(model: Model) -> Markup:
    points, measure = model.frontier, model.loss.name
    losses, tested = zip(*map(model.loss.of, points), strict=True)
    tested = tested if model.test and all(map(isfinite, tested)) else ()
    places = {name: model.point_of(pick) for name, pick in model.searched_picks.items()}
    longest = max(point.bits for point in (*points, *places.values()))
    x = Axis.up_to("bits", max(longest * _ROOM_FOR_NAMES, 5), _LEFT, _RIGHT)
    y = Axis.up_to(measure, max(*losses, *tested, 0.1), _BOTTOM, _TOP, model.loss.unit)
    spots = {p: (x.at(p.bits), y.at(loss)) for p, loss in zip(points, losses, strict=True)}
    test_spots = [(x.at(p.bits), y.at(loss)) for p, loss in zip(points, tested, strict=False)]
    proved = x.at(min(max(model.proved_bits, 0), x.ticks[-1])) - _LEFT
    picked = {p: spots.get(p) or (x.at(p.bits), y.at(p.log_loss or 0)) for p in places.values()}
    callouts, top = _callouts(model.objective, places, picked)
    return element(
        "svg",
        element("rect.proved", x=_LEFT, y=_TOP, width=proved, height=_BOTTOM - _TOP),
        frame(x, y),
        element("path.steps", d=_steps(spots.values())),
        element("path.tested", d=_steps(test_spots)) if tested else "",
        (element("circle", _tooltip(p), cx=px, cy=py, r=2.5) for p, (px, py) in spots.items()),
        callouts,
        viewBox=f"0 {top} {_WIDTH} {_HEIGHT - top}",
        role="img",
        aria_label=f"The least {measure} found at each length of program",
    )


def _steps(spots: Iterable[tuple[float, float]]) -> str:
    first, *others = spots
    return f"M{first[0]} {first[1]}" + "".join(f"H{px}V{py}" for px, py in others)


def _callouts(
    objective: str,
    places: dict[str, FrontierPoint],
    spots: dict[FrontierPoint, tuple[float, float]],
) -> tuple[list[Markup], int]:
    """The picks' names, and the top of the chart that has room for them.

    The frontier falls, so the space to its upper right is free. Each name goes above the next.
    """
    marks, height = [], float(_BOTTOM)
    for point in sorted(spots, reverse=True):
        names = [name for name, place in places.items() if place == point]
        px, py = spots[point]
        base = min(py - 12, height - 4)
        height = base - _LINE_HEIGHT * len(names)
        lines = [
            element("text", name, x=px + 14, y=height + _LINE_HEIGHT * at)
            for at, name in enumerate(names, 1)
        ]
        marks.append(
            element(
                "g.pick.chosen" if objective in names else "g.pick",
                element("path", d=f"M{px} {py}L{px + 11:.1f} {base:.1f}"),
                element("circle", _tooltip(point), cx=px, cy=py, r=5),
                lines,
            )
        )
    return marks, min(int(height), 0)


def _tooltip(point: FrontierPoint) -> Markup:
    evaluation = f"{counted(point.bits, 'bit')}, {point.errors:,} wrong"
    evaluation += "" if point.log_loss is None else f", log loss {point.log_loss:.3f}"
    return element("title", f"{evaluation}: {point.program}")
