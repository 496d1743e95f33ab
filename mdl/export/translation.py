"""What the translations into SQL and into Python share."""

from decimal import Decimal

from mdl.data.limits import EXACT_WHOLE_LIMIT
from mdl.errors import ProgramError
from mdl.language.grammar import Grammar
from mdl.language.program import Argument, Label, Program

ORDERINGS = {
    "above": ">",
    "greater": ">",
    "at_least": ">=",
    "greater_equal": ">=",
    "below": "<",
    "less": "<",
    "at_most": "<=",
    "less_equal": "<=",
}
ARITHMETIC = {"add": "+", "subtract": "-", "multiply": "*", "scale": "*", "divide": "/"}

_READABLE_DEPTH = 6


def require_built_in(program: Program, grammar: Grammar, language: str) -> None:
    for node in program.walk():
        if not grammar.is_built_in(node.op):
            raise ProgramError(
                f"cannot export to {language}: the program uses your own primitive {node.op!r}, "
                "and only the built-in ones have a translation"
            )


def cascade(answer: Argument) -> tuple[list[tuple[Argument, Argument]], Label]:
    """An answer as cases to try in turn, each a condition and an answer, and then a last label."""
    cases: list[tuple[Argument, Argument]] = []
    while isinstance(answer, Program):
        if answer.op == "label":
            answer = answer.args[0]
            continue
        condition, then, answer = answer.args
        # Parsers limit nesting, but not the number of cases, so a deep branch goes last.
        if _depth(then) > max(_depth(answer), _READABLE_DEPTH):
            condition, then, answer = Program("not_", (condition,)), answer, then
        cases.append((condition, then))
    assert isinstance(answer, Label)
    return cases, answer


def _depth(answer: Argument) -> int:
    return answer.depth if isinstance(answer, Program) else 0


def number_literal(number: Decimal) -> str:
    """The shortest text of the float that the evaluator takes the number for."""
    value = float(number)
    return str(int(value)) if value.is_integer() and abs(value) < EXACT_WHOLE_LIMIT else repr(value)
