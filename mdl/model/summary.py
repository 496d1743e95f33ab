"""A result in words, for the terminal and for notebooks."""

from collections.abc import Sequence
from decimal import ROUND_CEILING, ROUND_FLOOR, Context, Decimal
from html import escape

from mdl.language.grammar import Grammar
from mdl.language.lines import branch_lines
from mdl.language.tokens import spell
from mdl.model.result import FrontierPoint, Result
from mdl.model.scoring import Score

_FRONTIER_LINES = 14
_ALIGNED_WIDTH = 90
WHY_STOPPED = {
    "proved": "the search ended",
    "effort": "the search spent its effort",
    "time": "the search ran out of time",
    "memory": "the search ran out of memory",
    "interrupt": "the search was interrupted",
    None: "the search was still running",
}


def percent_up(bound: float) -> str:
    """A bound as a percentage, rounded up so that it stays a bound."""
    return f"{Decimal(repr(float(bound))).quantize(Decimal('0.001'), ROUND_CEILING):.1%}"


def counted(number: int, noun: str) -> str:
    return f"{number:,} {noun}{'s' * (number != 1)}"


def as_text(result: Result) -> str:
    parts = [
        program_lines(result.training, result.grammar),
        _statements(result),
        aligned(_frontier_table(result), ">" * (3 if result.class_weights else 2)),
    ]
    return "\n\n".join("\n".join(lines) for lines in parts)


def as_html(result: Result) -> str:
    program = escape("\n".join(program_lines(result.training, result.grammar)))
    statements = "<br>".join(map(escape, _statements(result)))
    table = "".join(
        "<tr>" + "".join(f"<{tag}>{escape(cell)}</{tag}>" for cell in row) + "</tr>"
        for at, row in enumerate(_frontier_table(result))
        for tag in ["td" if at else "th"]
    )
    return f"<div><pre>{program}</pre><p>{statements}</p><table>{table}</table></div>"


def aligned(rows: Sequence[Sequence[str]], sides: str) -> list[str]:
    """Rows as columns. `sides` has < or > for each column; those beyond it go to the left."""
    widths = [max(map(len, column)) for column in zip(*rows, strict=True)]
    specs = [f"{side}{n}" for side, n in zip(sides.ljust(len(widths), "<"), widths, strict=False)]
    return ["  ".join(map(format, row, specs)).rstrip() for row in rows]


def program_lines(score: Score, grammar: Grammar) -> list[str]:
    """The program, with the rows of each branch beside it."""
    lines = branch_lines(score.tree, grammar)
    width = max((len(text) for text, _ in lines if len(text) <= _ALIGNED_WIDTH), default=0)
    reached = [counts.total() for counts in score.branch_counts]
    digits = len(counted(max(reached), "row"))
    return [
        text
        if at is None
        else f"{text:{width}}    {counted(reached[at], 'row'):>{digits}}, "
        f"{score.branch_errors[at]:,} wrong"
        for text, at in lines
    ]


def score_lines(score: Score, by_class: bool) -> list[str]:
    confidence = f"with {100 * (1 - score.delta):.12g}% confidence"
    lines = [
        f"{counted(score.bits, 'bit')}, {score.errors:,} of {counted(score.rows, 'row')} wrong "
        f"({score.errors / score.rows:.1%})",
        f"Error on new rows: at most {percent_up(score.certificate)}, {confidence} "
        f"({'declared' if score.declared else 'inferred'} schema)",
    ]
    if by_class:
        certificates = score.class_certificates
        lines.append(f"Error within each label, all {confidence}:")
        lines += [f"  {spell(k)}: at most {percent_up(v)}" for k, v in certificates.items()]
        mean = sum(certificates.values()) / len(certificates)
        lines.append(f"  balanced: at most {percent_up(mean)}")
    return lines


def _statements(result: Result) -> list[str]:
    by_class = result.class_weights is not None
    return [*score_lines(result.training, by_class), _proof(result), _frontier_proof(result)]


def _rivals(result: Result) -> str:
    capped = result.max_bits is not None or result.max_depth is not None
    return "program within the caps" if capped else "program"


def _errors(result: Result) -> str:
    return "weighted errors" if result.class_weights else "errors"


def _proof(result: Result) -> str:
    rivals, name = _rivals(result), result.objective
    if result.optimal:
        if name == "consistent":
            return f"Proved shortest: every shorter {rivals} makes an error"
        if name == "linear" and result.rate == 0:
            return f"Proved optimal in errors: no {rivals} makes fewer {_errors(result)}"
        return f"Proved optimal: no {rivals} has a lower {name} value than {result.value:.5g}"
    why = WHY_STOPPED[result.stopped]
    floor = Context(prec=5, rounding=ROUND_FLOOR).create_decimal(repr(result.lower_bound))
    least = f"{floor.normalize():f}"
    if name == "consistent":
        return f"No proof that none is shorter: {why}; it takes at least {least} bits"
    return f"No proof that this is best: {why} at a {name} value of {result.value:.5g}" + (
        f"; none is below {least}" if floor > 0 else ""
    )


def _frontier_proof(result: Result) -> str:
    proved, last = result.proved_bits, result.frontier[-1]
    hidden = set(result.frontier) - set(_thinned(result))
    source = "the full frontier" if any(point.bits <= proved for point in hidden) else "the table"
    complete = (not last.errors and last.bits <= proved) or (
        result.max_bits is not None and result.max_bits <= proved
    )
    reach = "" if complete else f" of up to {counted(proved, 'bit')}"
    return f"No {_rivals(result)}{reach} makes fewer {_errors(result)} than {source} shows" + (
        "" if complete else "; longer ones were not all tried"
    )


def _thinned(result: Result) -> list[FrontierPoint]:
    """Both ends and every pick, and others evenly spaced among them."""
    points = result.frontier
    kept = {points[0], points[-1], *result.picks.values()}
    others = [point for point in points if point not in kept]
    room = min(_FRONTIER_LINES - len(kept), len(others))
    return sorted(kept | {others[at * len(others) // room] for at in range(room)})


def _frontier_table(result: Result) -> list[list[str]]:
    picks, shown = result.picks, _thinned(result)
    thinning = f"  ({len(shown)} of {len(result.frontier)} points)"
    table = [["bits", "wrong", "weighted", "chosen by" + thinning * (shown != [*result.frontier])]]
    for point in shown:
        names = ", ".join(name for name, pick in picks.items() if pick == point)
        mark = "  <" * (point == picks[result.objective])
        table.append([str(point.bits), str(point.errors), f"{point.weighted_error:.1%}"])
        table[-1].append(names + mark)
    return table if result.class_weights else [[*row[:2], row[3]] for row in table]
