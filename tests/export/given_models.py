"""Models made from programs that a test writes, with no search."""

from mdl.language.grammar import Grammar
from mdl.model.model import Model
from mdl.model.result import FrontierPoint, Pick
from mdl.model.scoring import score


def model_of(table, picks, grammar="classifier", proved=(), **fields):
    """`picks` maps objectives to programs, shortest first. The last is the model's own."""
    grammar = Grammar.load(grammar)
    scores = {name: score(text, table, grammar=grammar) for name, text in picks.items()}
    points = (
        FrontierPoint(s.bits, s.errors, s.program, s.errors / s.rows) for s in scores.values()
    )
    return Model(
        grammar=grammar,
        schema=table.schema,
        objective=[*picks][-1],
        picks={name: Pick(found, 0.0, name in proved, 0.0) for name, found in scores.items()},
        frontier=tuple(dict.fromkeys(points)),
        **{"proved_bits": 0, "stopped": "effort", **fields},
    )
