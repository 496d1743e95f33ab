"""A program as it is shown: laid out to a width, with the rows of each branch beside it."""

from shutil import get_terminal_size
from typing import NamedTuple

from mdl.evaluation.evaluation import Evaluation
from mdl.evaluation.text.wording import aligned, counted
from mdl.language.layout import broken
from mdl.language.plain import mentions, plain_meanings
from mdl.language.tokens import spell

_GAP = "    "


class Shown(NamedTuple):
    lines: list[str]
    branch: int | None
    """The branch that the last line ends in or opens, if any."""
    meanings: list[str]


def terminal_width() -> int:
    return get_terminal_size((100, 24)).columns


def laid_out(evaluation: Evaluation, width: int, beside: int = 0) -> list[Shown]:
    """`beside` is the room to leave after a branch."""
    tree, grammar = evaluation.exported(), evaluation.grammar
    meanings, shown = dict(plain_meanings(tree, evaluation.schema, grammar)), []
    for text, branch in evaluation.lines(tree, grammar):
        indent = text.removesuffix(text.lstrip()) + _GAP
        found = sorted((test for test in meanings if mentions(text, test)), key=text.index)
        notes = [
            line for test in found for line in meaning_lines(test, meanings[test], width, indent)
        ]
        shown.append(Shown(broken(text, width, 0 if branch is None else beside), branch, notes))
    return shown


def meaning_lines(test: str, meaning: str, width: int, indent: str = "") -> list[str]:
    head = f"{indent}# {test} means"
    if len(f"{head} {meaning}") <= width:
        return [f"{head} {meaning}"]
    return [head, *(f"{indent}#   {line}" for line in broken(meaning, width - len(indent) - 4))]


def branch_notes(evaluation: Evaluation) -> list[str]:
    """Each branch's rows, and its share of the label that matters. Bands replace its errors."""
    notes, positive, has_bands = [], evaluation.positive, bool(evaluation.band_table())
    for counts, wrong in zip(evaluation.branch_counts, evaluation.branch_errors(), strict=True):
        parts = [counted(counts.total(), "row")]
        if not has_bands:
            parts.append(f"{wrong:,} wrong")
        if positive and counts.total():
            parts.append(f"{counts[positive] / counts.total():.1%} {spell(positive)}")
        notes.append(", ".join(parts))
    return notes


def program_lines(evaluation: Evaluation, test: Evaluation | None = None) -> list[str]:
    """With `test`, the bands are those of its rows."""
    notes, width = branch_notes(evaluation), terminal_width()
    digits = max(note.index(" ") for note in notes)
    notes = [" " * (digits - note.index(" ")) + note for note in notes]
    beside = len(_GAP) + max(map(len, notes))
    shown = laid_out(evaluation, width, beside)
    ends = (len(lines[-1]) for lines, branch, _ in shown if branch is not None)
    column = max((end for end in ends if end + beside <= width), default=0)
    text = []
    for (*lines, last), branch, meanings in shown:
        text += [*lines, last if branch is None else f"{last:{column}}{_GAP}{notes[branch]}"]
        text += meanings
    if not (bands := band_lines(test or evaluation)):
        return text
    return [*text, "", *["On the held-out rows:"] * bool(test), *bands]


def band_lines(evaluation: Evaluation) -> list[str]:
    return [f"  {line}" for line in aligned(evaluation.band_table(), ">>>>>")]
