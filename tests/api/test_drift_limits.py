"""The words for a shift."""

import numpy as np
import pytest

import mdl


@pytest.mark.parametrize(("ones", "shift"), [(55, "small"), (70, "moderate"), (76, "large")])
def test_a_shift_is_named_by_the_usual_limits_on_its_index(ones, shift):
    model = mdl.learn([[0], [1]] * 1000, ["a", "b"] * 1000, effort=0.01, independent=True)
    found = mdl.drift(model, [[1]] * 100 * ones + [[0]] * 100 * (100 - ones))
    assert found.psi == pytest.approx((ones / 100 - 0.5) * np.log(ones / (100 - ones)))
    assert found.shift == shift
