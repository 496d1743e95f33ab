import numpy as np
import pytest

from mdl.errors import MdlError
from mdl.srm import Mixture


def test_two_coins_by_hand():
    coins = np.array([[[0.5, 0.5]] * 2, [[0, 1]] * 2])
    mixture = Mixture([1, 2])
    # The prior is (2/3, 1/3). Heads has probability 2/3, and a second one then 3/4.
    assert mixture.update(coins, [1, 1]) == pytest.approx(-np.log2([2 / 3, 3 / 4]))
    assert mixture.weights == pytest.approx([1 / 3, 2 / 3])
    assert mixture.predict_proba(coins)[0] == pytest.approx([1 / 6, 5 / 6])
    assert mixture.loss == pytest.approx(1)
    assert mixture.regret == pytest.approx([-1, 1])
    mixture.update(coins, [False, True])
    assert mixture.weights.tolist() == [1, 0]


def test_codes_stand_for_noisy_probabilities():
    said = Mixture([1, 1], labels=3, noise=[0.2, 0]).predict_proba([[0], [2]])
    assert said[0] == pytest.approx([0.4, 0.05, 0.55])


def test_regret_stays_within_the_bits_where_the_weights_would_underflow():
    random = np.random.default_rng(0)
    predictions = random.integers(2, size=(300, 5000), dtype=np.uint8)
    y = predictions[7] ^ (random.random(5000) < 0.1)
    bits = 9.0 + np.arange(300)
    bits[7] = 5000
    whole, halves = Mixture(bits), Mixture(bits)
    losses = whole.update(predictions, y)
    first = halves.update(predictions[:, :2500], y[:2500])
    next_said = halves.predict_proba(predictions[:, 2500:2501])[0, y[2500]]
    second = halves.update(predictions[:, 2500:], y[2500:])
    assert losses == pytest.approx(np.r_[first, second], abs=1e-7)
    assert losses[2500] == pytest.approx(-np.log2(next_said))
    assert losses.sum() == pytest.approx(whole.loss)
    assert whole.weights.argmax() == 7
    assert (whole.regret <= bits).all()


def test_a_label_that_no_member_allows_changes_nothing():
    mixture = Mixture([1, 1], noise=0)
    with pytest.raises(MdlError, match="probability 0"):
        mixture.update([[0, 0], [1, 1]], [0, 1])
    assert mixture.weights.tolist() == [0.5, 0.5]


@pytest.mark.parametrize(
    ("bits", "predictions", "y", "cause"),
    [
        ([1, 1, 1], [[0]] * 3, [0], "Kraft sum is 1.5"),
        ([1, 1], [[0]], [0], "must have shape"),
        ([1], [[0]], [0, 1], "1 predicted rows"),
        ([1], [[0]], [2], "y must hold"),
        ([1], [[0.5]], [0], "integer label codes"),
        ([1], [[[0.9, 0.9]]], [0], "sum to 1"),
    ],
)
def test_bad_input_is_named(bits, predictions, y, cause):
    with pytest.raises(MdlError, match=cause):
        Mixture(bits).update(predictions, y)
