import numpy as np
import pytest
from strategies import COMPUTED_LEAVES

import mdl
from mdl.errors import MdlError

CELLS = np.random.default_rng(0).integers(2, size=(3000, 24))
LABELS = (CELLS[:, 0] & CELLS[:, 1] | CELLS[:, 2] & CELLS[:, 3]) + CELLS[:, 4]


def test_weights_that_would_overflow_a_score_are_refused():
    with pytest.raises(MdlError, match="too many for these weights"):
        mdl.learn(CELLS, LABELS, class_weight={0: 1, 1: 2e7 + 0.01, 2: 2e7 + 0.02})


def test_more_memory_than_the_machine_has_is_refused():
    with pytest.raises(MdlError, match="memory must be at most"):
        mdl.learn(CELLS, LABELS, memory=1e9)


@pytest.mark.parametrize("depth", [0, 1, 2])
def test_a_depth_cap_closes_the_proof_of_a_curved_objective(depth):
    model = mdl.learn(CELLS[:, :6], LABELS, grammar="trees", max_depth=depth, effort=0.1)
    assert (model.optimal, model.stopped) == (True, "proved")


def test_the_improver_uses_computed_leaves_under_if():
    model = mdl.learn(CELLS[:, :6], LABELS, grammar=COMPUTED_LEAVES, effort=0.1)
    assert model.errors == 0
