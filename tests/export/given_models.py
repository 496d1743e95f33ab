"""Models made from programs that a test writes, with no search."""

from awkward import GRAMMAR, POINTS

from mdl.coding.certificate import Charge
from mdl.evaluation.frontier import FrontierPoint, Pick
from mdl.evaluation.metrics import Tally
from mdl.evaluation.sample import Counted, Sample
from mdl.families import family_of
from mdl.language.grammar import Grammar
from mdl.model.model import Model
from mdl.model.scoring import score


def model_on(program, schema, random):
    """A model of any tree, with or without a codeword, whose training rows are made up."""
    grammar = POINTS if program.has_heading else GRAMMAR
    tallies = tuple(
        Tally(branch, answer, label, random.randrange(9))
        for branch, answer in enumerate(program.branch_labels)
        for label in schema.labels
    )
    sample = Sample(Counted(tallies, None), Charge(0, []))
    record = family_of(program).evaluation(program, grammar, schema, "", "", sample, 0.05)
    return Model(grammar, schema, "given", {"given": Pick(record, 0, False, 0)}, (), 0, None)


def model_of(table, picks, grammar="classifier", proved=(), **fields):
    """`picks` maps objectives to programs, shortest first. The last is the model's own."""
    grammar = Grammar.load(grammar)
    scores = {name: score(text, table, grammar=grammar) for name, text in picks.items()}
    points = (
        FrontierPoint(s.bits, s.errors, s.program, s.errors / s.rows, s.log_loss)
        for s in scores.values()
    )
    return Model(
        grammar=grammar,
        schema=table.schema,
        objective=[*picks][-1],
        picks={name: Pick(found, 0.0, name in proved, 0.0) for name, found in scores.items()},
        frontier=tuple(dict.fromkeys(points)),
        **{"proved_bits": 0, "stopped": "effort", **fields},
    )
