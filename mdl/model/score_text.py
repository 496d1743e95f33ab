"""A program's record in words."""

from collections.abc import Iterator
from typing import TYPE_CHECKING

from mdl.language.lines import branch_lines
from mdl.language.program import ColumnRef
from mdl.language.tokens import spell
from mdl.model.wording import aligned, confidence, counted, percent_up

if TYPE_CHECKING:
    from mdl.model.record import Score

WIDEST_MATRIX = 20
_ALIGNED_WIDTH = 90


def score_text(score: "Score") -> str:
    matrix = aligned([*_confusion(score)], "<" + ">" * WIDEST_MATRIX)
    return "\n".join([*program_lines(score), "", *score_lines(score), "", *matrix])


def program_lines(score: "Score") -> list[str]:
    """The program, with the rows of each branch beside it."""
    lines = branch_lines(score.tree, score.grammar)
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


def score_lines(score: "Score") -> list[str]:
    sure = f"with {confidence(score.delta)}"
    commonest = max(row.total() for row in score.confusion.values())
    lines = [
        f"Target {spell(ColumnRef(score.schema.target))}: its commonest label alone gets "
        f"{1 - commonest / score.rows:.1%} wrong",
        f"{counted(score.bits, 'bit')}, {score.errors:,} of {counted(score.rows, 'row')} wrong "
        f"({score.errors / score.rows:.1%})",
        f"Error on new rows: at most {percent_up(score.certificate)}, {sure} "
        f"({'declared' if score.declared else 'inferred'} schema)",
    ]
    if score.holdout_bound is not None:
        bound = percent_up(score.holdout_bound)
        lines.append(f"If the program was fixed without these rows: at most {bound}, {sure}")
    if score.by_class:
        certificates = score.class_certificates
        lines.append(f"Error within each label, all {sure}:")
        lines += [f"  {spell(k)}: at most {percent_up(v)}" for k, v in certificates.items()]
        mean = sum(certificates.values()) / len(certificates)
        lines.append(f"  balanced: at most {percent_up(mean)}")
    return lines


def _confusion(score: "Score") -> Iterator[list[str]]:
    """The matrix; with too many labels for that, its cells that are not zero."""
    matrix = score.confusion
    answers = sorted(set(matrix).union(*matrix.values()))
    if len(answers) <= WIDEST_MATRIX:
        yield ["label \\ predicted", *map(spell, answers)]
        for label, row in matrix.items():
            yield [spell(label), *(str(row[answer]) for answer in answers)]
        return
    yield ["label", "predicted", "rows"]
    for label, row in matrix.items():
        yield from ([spell(label), spell(answer), str(row[answer])] for answer in sorted(row))
