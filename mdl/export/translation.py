"""What the translations into SQL, Python and Excel share."""

from collections.abc import Mapping
from decimal import Decimal
from typing import NamedTuple

from mdl.data.features import sources_of
from mdl.data.limits import EXACT_WHOLE_LIMIT
from mdl.data.schema import Column, Schema
from mdl.errors import ProgramError
from mdl.evaluation.cutoffs import Cutoff
from mdl.language.cards import terms_of
from mdl.language.grammar import Grammar
from mdl.language.program import Argument, ColumnRef, Label, Program, column_of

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


class Wanted(NamedTuple):
    """What an export gives in place of the prediction. A rule comes with it in its branches."""

    probability: str | None = None
    cutoff: Cutoff | None = None
    undone: Mapping[str, int] | None = None
    """Class weights by which a scorecard's odds are to be divided."""
    is_shifted: bool = False
    """Whether weights shift the chance, which the export then says."""
    points: bool = False


PREDICTION = Wanted()


def require_built_in(program: Program, grammar: Grammar, language: str) -> None:
    for node in program.walk():
        if not grammar.is_built_in(node.op):
            raise ProgramError(
                f"cannot export to {language}: the program uses your own primitive {node.op!r}, "
                "and only the built-in ones have a translation"
            )


def as_quantifier(test: Program, schema: Schema) -> Program:
    """`codes has "E11"` as `some codes have (value == "E11")`."""
    owner = schema.column(str(column_of(test.args[0])))
    assert owner.plain_field
    item = Program("column", (ColumnRef(owner.plain_field.name),))
    return Program("some_have", (ColumnRef(owner.name), Program("equals", (item, test.args[1]))))


def source_columns(program: Program, schema: Schema) -> list[Column]:
    """The table's own columns that the program needs."""
    return [*map(schema.column, sources_of(schema, program.columns))]


def refuse_lists(program: Program, schema: Schema, language: str) -> None:
    for column in source_columns(program, schema):
        if column.kind == "list":
            raise ProgramError(
                f"cannot export to {language}: {column.name!r} holds lists, which only Python and "
                "the SQL dialect duckdb can take"
            )


def cascade(answer: Argument) -> tuple[list[tuple[Argument, Argument]], Argument]:
    """An answer as cases to try in turn, each a condition and an answer, and then a last branch."""
    cases: list[tuple[Argument, Argument]] = []
    while isinstance(answer, Program) and answer.is_if:
        condition, then, answer = answer.args
        # Parsers limit nesting, but not the number of cases, so a deep branch goes last.
        if _depth(then) > max(_depth(answer), _READABLE_DEPTH):
            condition, then, answer = Program("not_", (condition,)), answer, then
        cases.append((condition, then))
    return cases, answer


def end_of(branch: Argument) -> str | Decimal:
    """The label of a rule's branch, or the chance that was put in its place."""
    match branch:
        case Program("label", (Label(text),)):
            return text
        case Program("chance", (Decimal() as chance,)):
            return chance
    raise ProgramError("cannot export a rule that has a score for one of its branches")


def named_labels(scorecard: Program) -> list[str]:
    """Those that a scorecard can answer, in the order in which they win a tie."""
    label, against = scorecard.heading.label, scorecard.heading.against
    terms = (term for branch in scorecard.branches for term in terms_of(branch, label))
    return [*dict.fromkeys([against, label, *(term.label for term in terms)])]


def _depth(answer: Argument) -> int:
    return answer.depth if isinstance(answer, Program) else 0


def number_literal(number: Decimal) -> str:
    """The shortest text of the float that the evaluator takes the number for."""
    value = float(number)
    return str(int(value)) if value.is_integer() and abs(value) < EXACT_WHOLE_LIMIT else repr(value)
