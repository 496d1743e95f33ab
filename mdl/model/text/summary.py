"""A result in words, for the terminal and for notebooks."""

from collections.abc import Mapping
from decimal import ROUND_CEILING, ROUND_FLOOR, ROUND_HALF_EVEN, Context
from html import escape

from mdl.data.features import code_text
from mdl.evaluation.text.chances import cutoff_lines
from mdl.evaluation.text.program import program_lines
from mdl.evaluation.text.summary import figure_lines, held_out_paragraphs, paragraphs
from mdl.evaluation.text.wording import counted
from mdl.language.grammar import STRUCTURED
from mdl.language.program import ColumnRef
from mdl.language.tokens import spell
from mdl.model.result import GIVEN, Result
from mdl.model.text.alternatives import alternative_lines
from mdl.model.text.frontier import SPENT, frontier_paragraphs, frontier_table, thinned
from mdl.options import SearchOptions

WHY_STOPPED = {
    "proved": "the search ended",
    "effort": "the search did its set amount of work",
    "time": "the search ran out of time",
    "memory": "the search ran out of memory",
    "interrupt": "the search was interrupted",
    None: "the search was still running",
}


def brief_text(result: Result) -> str:
    """What a decision needs: the program, how it does, one bound, and what is proved."""
    training, test = result.training, result.test
    figures = [_split_caveat(result)] * bool(result.test_where) + training.brief_lines(test)
    claims = [*guard_lines(result), *asked_lines(result), *_grammar_lines(result)]
    if result.objective != GIVEN:
        claims += [_proof(result), *linear_terms(result)]
    evidence = fold_lines(result), alternative_lines(result)
    return paragraphs([program_lines(training, test), figures, claims, *evidence])


def full_text(result: Result) -> str:
    parts = [program_lines(result.training), _statements(result), *_evidence(result)]
    return paragraphs([*parts, *frontier_paragraphs(result)])


def as_html(result: Result) -> str:
    program = escape("\n".join(program_lines(result.training)))
    statements = "<br>".join(map(escape, _statements(result)))
    evidence = escape(paragraphs(_evidence(result)))
    table = "".join(
        "<tr>" + "".join(f"<{tag}>{escape(cell)}</{tag}>" for cell in row) + "</tr>"
        for at, row in enumerate(frontier_table(result))
        for tag in ["td" if at else "th"]
    )
    table = f"<table>{table}</table>" + f"<p>{SPENT}</p>" * bool(result.test)
    return f"<div><pre>{program}</pre><p>{statements}</p><pre>{evidence}</pre>{table}</div>"


def _statements(result: Result) -> list[str]:
    lines = [*figure_lines(result.training), *guard_lines(result), *asked_lines(result)]
    lines += _grammar_lines(result)
    if result.objective == GIVEN:
        return lines
    return [*lines, _proof(result), *_frontier_proof(result), *linear_terms(result)]


def _grammar_lines(result: Result) -> list[str]:
    line = f"The grammar is {STRUCTURED}, which sees dates, stand-in codes and lists"
    return [line] * (result.grammar.name == STRUCTURED)


def _split_caveat(result: Result) -> str:
    return f"{split_line(result)}, and the bounds below are about rows like those"


def _evidence(result: Result) -> list[list[str]]:
    rows = held_out_paragraphs(result.test) if result.test else [cutoff_lines(result.training)]
    if result.test_where:
        rows[0].insert(0, _split_caveat(result))
    return [*rows, fold_lines(result), alternative_lines(result)]


def split_line(result: Result) -> str:
    return f"The held-out rows are those where {result.test_where}"


def fold_lines(result: Result) -> list[str]:
    if not (folds := result.folds):
        return []
    figures = [f"{folds.weighted_error:.1%} weighted error"] * result.is_weighted
    figures.append(f"{folds.error:.1%} wrong")
    figures += [] if folds.auc is None else [f"AUC {folds.auc:.3f}"]
    uses = (f"{spell(ColumnRef(name))} {count}" for name, count in folds.columns.items())
    return [
        f"Estimates from {folds.folds} folds: {', '.join(figures)}, log loss {folds.log_loss:.3f}",
        f"Two folds' programs answer alike on {folds.agreement:.1%} of the rows",
        f"Folds that use each column: {', '.join(uses) or 'none'}",
    ]


def linear_terms(result: Result) -> list[str]:
    """The formula of `linear` at its pick, term by term."""
    if not (pick := result.picks.get("linear")):
        return []
    objectives = result.objectives
    loss, price = pick.training.wrong_weight / objectives.total, objectives.rate
    return [
        f"The objective linear picks {counted(pick.bits, 'bit')}: "
        f"{'weighted ' * result.is_weighted}error + price of a bit x bits = "
        f"{loss:.4g} + {price:.4g} x {pick.bits} = {pick.value:.4g}"
    ]


def within_caps(options: SearchOptions, directions: Mapping[str, int]) -> str:
    """What narrows the programs of which a proof speaks."""
    caps = " within the caps" * options.is_capped
    return caps + " that visibly keeps the directions" * bool(directions)


def guard_lines(result: Result) -> list[str]:
    if (p := result.p_value) is None:
        return []
    shown = "below 0.0001" if p < 1e-4 else f"= {_figure(p, ROUND_CEILING, 2)}"
    return [f"Test of whether the labels depend on the inputs: p {shown}"]


def asked_lines(result: Result) -> list[str]:
    """What the user said that the program must do, and which values it sets apart."""
    lines = [
        f"The chance of {spell(str(result.positive))} never {verb} as {names} rises"
        for verb, columns in (("falls", result.increasing), ("rises", result.decreasing))
        if (names := " or ".join(spell(ColumnRef(name)) for name in columns))
    ]
    if result.options.keep and result.objective == "predictive":
        names = " and ".join(spell(ColumnRef(name)) for name in result.options.keep)
        lines.append(f"The card was asked to keep {names}, whatever the evidence")
    refs = (arg for node in result.tree.walk() for arg in node.args if isinstance(arg, ColumnRef))
    lines += [
        f"No comparison of {spell(ref)} holds for its stand-in code "
        + " or ".join(map(code_text, codes))
        for ref in dict.fromkeys(refs)
        if result.grammar.has_features
        and (codes := result.training.schema.column(ref.name).stand_ins)
    ]
    if result.max_tests is not None:
        lines.append(f"{counted(result.tests, 'test')}, of the {result.max_tests:,} allowed")
    return lines


def _figure(value: float, rounding: str, digits: int = 5) -> str:
    return f"{Context(prec=digits, rounding=rounding).create_decimal(repr(value)).normalize():,f}"


def _proof(result: Result) -> str:
    rivals, name = "program" + within_caps(result.options, result.directions), result.objective
    if name in result.unsearched:
        return f"No proof that this is best: the search was for another objective than {name}"
    if result.options.refit:
        fitted = "start was" if result.options.refit == "start" else "points were"
        return f"No search: only the given card's {fitted} fitted"
    if name == "predictive" and not result.optimal:
        return "No proof that this is best: it is chosen to predict well, and not to be shortest"
    if name not in (result.family.log_loss_objectives or [name]):
        return f"No proof that this is best: it has the lowest {name} value of the scores found"
    if result.optimal:
        if name == "consistent":
            return f"Proved shortest: every shorter {rivals} makes an error"
        if name == "linear" and result.options.rate == 0:
            return f"Proved optimal in errors: no {rivals} {result.loss.beats}"
        value = _figure(result.value, ROUND_FLOOR)
        return f"Proved optimal: no {rivals} has a lower {name} value than {value}"
    why, least = WHY_STOPPED[result.stopped], _figure(result.lower_bound, ROUND_FLOOR)
    if name == "consistent":
        return f"No proof that none is shorter: {why}" + f"; it takes at least {least} bits" * (
            result.lower_bound > 0
        )
    value = _figure(result.value, ROUND_HALF_EVEN)
    # A bound far below the value tells a reader nothing.
    gap = f" (its {name} value is {value}; the best is at least {least})"
    return f"No proof that this is best: {why}" + gap * (2 * result.lower_bound >= result.value > 0)


def _frontier_proof(result: Result) -> list[str]:
    proved, last = result.proved_bits, result.frontier[-1]
    hidden = set(result.frontier) - set(thinned(result))
    source = "the full frontier" if any(p.bits <= proved for p in hidden) else "the frontier below"
    complete = (result.loss.is_zero(last) and last.bits <= proved) or (
        result.options.max_bits is not None and result.options.max_bits <= proved
    )
    is_shortest = result.objective == "consistent" and result.optimal
    if not complete and (is_shortest or 4 * proved < result.bits):
        # A proof about shorter programs then adds nothing on this one.
        return []
    rivals = "program" if complete else f"program of up to {counted(proved, 'bit')}"
    rivals += within_caps(result.options, result.directions)
    rest = "" if complete else "; longer ones were not all tried"
    return [f"No {rivals} {result.loss.beats} than {source} shows{rest}"]
