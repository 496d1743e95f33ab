"""The chances that a recorded program gives to rows, and its answers under a cut-off."""

import numpy as np
from numpy.typing import NDArray

from mdl.data.table import Floats, Rows, Words
from mdl.language.evaluate import answer, score_points
from mdl.language.points import log2_chances
from mdl.language.program import Label, Program
from mdl.model.record import Record


def answers_at(record: Record, rows: Rows) -> tuple[NDArray[np.intp], Words]:
    """For each row, the branch that it reaches and the answer that it gets."""
    branches, answers = answer(record.tree, rows, record.grammar)
    if (cutoff := record.cutoff) is None:
        return branches, answers
    chances = chances_of(record, rows)[:, record.schema.labels.index(cutoff.label)]
    return branches, Words.of([cutoff.other, cutoff.label])[cutoff.admits(chances).astype(np.intp)]


def chances_of(record: Record, rows: Rows, weighted: bool = True) -> Floats:
    """By row and by label of the schema."""
    branches, answers = answer(record.tree, rows, record.grammar)
    labels, weights = record.schema.labels, record.weights or {}
    if not record.tree.is_score:
        # A branch that computes its label is split by the answer that it gave.
        width = len(answers.values)
        keys, key_of = np.unique(answers.codes + branches * width, return_inverse=True)
        ends = [(key // width, answers.values[key % width]) for key in keys.tolist()]
        return record.chances_at(ends, weighted)[key_of]
    points = score_points(record.tree, rows, record.grammar)
    chances = np.exp2(log2_chances(points, record.tree.heading, labels))
    if weights and not weighted:
        chances /= [weights.get(label, 1) for label in labels]
        return np.asarray(chances / chances.sum(axis=1, keepdims=True))
    # The last digit breaks a tie as the prediction does.
    given = np.arange(rows.count), answers.indices_in(labels)
    tied = (chances == chances[given][:, None]).sum(axis=1) > 1
    chances[given] = np.nextafter(chances[given], chances[given] + tied)
    return chances


def branch_chances(record: Record, label: str, weighted: bool = True) -> list[float]:
    """The chance of a label in each branch of a rule whose branches are plain labels."""
    chances = record.chances_at([*enumerate(map(str, record.tree.branch_labels))], weighted)
    return [*chances[:, record.schema.labels.index(label)].tolist()]


def shift_notices(record: Record, weighted: bool) -> list[str]:
    """For whoever gets chances that are not the plain ones."""
    has_row_weights = record.row_weights == "relative"
    if has_row_weights and record.tree.is_score:
        return ["These chances are weighted by the rows' weights, which a score cannot undo."]
    if weighted and (record.weights or has_row_weights):
        return [
            "These chances are weighted, and so are not the shares that new rows will have; "
            "--unweighted (weighted=False in Python) gives the plain ones."
        ]
    return []


def rule_at(record: Record) -> Program:
    """A rule with the cut-off's answers in its branches. A score stays as it is."""
    if (cutoff := record.cutoff) is None or record.tree.is_score:
        return record.tree
    admitted = map(cutoff.admits, branch_chances(record, cutoff.label))
    answers = (Label(cutoff.label if admits else cutoff.other) for admits in admitted)
    return record.tree.with_branches(Program("label", (label,)) for label in answers)
