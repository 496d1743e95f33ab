import math
from itertools import count

import numpy as np
import pytest
from sklearn import tree

from mdl import bounds, srm
from mdl.errors import MdlError


def stub(loss, exact=True, **size):
    return srm.ModelClass(f"loss {loss}", lambda: srm.Fit(loss, loss, exact), **size)


def priced(loss, penalty):
    return stub(loss, gap=lambda m, delta: penalty)


def test_an_endless_sequence_stops_once_the_penalty_alone_loses():
    result = srm.select((priced(1 / k, k / 10) for k in count(1)), 100)
    assert (result.model, len(result.trials), result.stopped) == (1 / 3, 6, "penalty")
    assert result.bound == pytest.approx(1 / 3 + 0.3)
    assert result.exact


def test_a_list_is_searched_past_a_dear_class_but_an_iterator_must_rise():
    classes = [priced(0.5, 0.2), priced(0, 0.9), priced(0.1, 0.1), priced(0, 0.3)]
    result = srm.select(classes, 100)
    assert (result.model, len(result.trials)) == (0.1, 3)
    with pytest.raises(MdlError, match="penalty falls"):
        srm.select(iter([priced(0.5, 0.2), priced(0.1, 0.1)]), 100)


def test_lowest_loss_enters_the_stopping_rule():
    classes = [priced(0, 0.1), priced(-1, 0.5)]
    assert srm.select(classes, 100, lowest_loss=-1).model == -1


def test_the_limit_ends_penalties_that_never_grow():
    result = srm.select((priced(0.5, 0.1) for _ in count()), 100, max_classes=7)
    assert (len(result.trials), result.stopped, result.exact) == (7, "limit", False)
    assert result.chosen is result.trials[0]


@pytest.mark.parametrize(
    ("weights", "second"),
    [(bounds.weight_quadratic, 1.5 / math.pi**2), ([0.7, 0.3], 0.3), (lambda k: 2**-k, 0.25)],
)
def test_each_class_spends_its_share_of_delta(weights, second):
    result = srm.select([stub(0.4, bits=2), stub(0.1, vc=4)], 2000, 0.1, weights=weights)
    penalty = bounds.vc_gap(2000, 0.1 * second, 4)
    assert (result.chosen.penalty, result.bound) == pytest.approx((penalty, 0.1 + penalty))
    assert result.chosen.excess == pytest.approx(bounds.srm_excess(2000, 0.2, penalty))


def test_the_variant_without_delta():
    classes = [stub(0.9, rad=0.01, span=2), stub(0.1, rad=0.03, span=2)]
    chosen = srm.select(classes, 900, 0.1, variant="free").chosen
    assert chosen.penalty == pytest.approx(bounds.free_penalty(900, 2, 0.03, 2))
    assert chosen.excess == pytest.approx(bounds.free_excess(900, 0.1, 2, 0.03, 2))
    assert chosen.bound <= 0.1 + bounds.free_gap(900, 0.1, 2, 0.03, 2)


def test_the_variant_in_expectation_with_a_weight_too_small_for_a_float():
    classes = [stub(0.1, bits=1000, weight_bits=4000)]
    chosen = srm.select(classes, 10**6, variant="expectation").chosen
    assert chosen.penalty == pytest.approx(bounds.mean_penalty(10**6, 5000))
    assert chosen.excess == pytest.approx(bounds.mean_excess(10**6, 5000))
    assert chosen.bound == pytest.approx(0.1 + bounds.occam_gap(10**6, 0.05, 5000))


def test_erm_and_validation_are_special_cases():
    assert srm.erm(stub(0.2, vc=3), 500).bound == pytest.approx(0.2 + bounds.vc_gap(500, 0.05, 3))
    result = srm.validate({"a": 0.3, "b": 0.0, "c": 0.2}, lambda model: model, 400)
    assert (result.chosen.name, len(result.trials)) == ("b", 3)
    assert result.bound == pytest.approx(bounds.finite_gap(400, 0.05, 3))


def test_an_inexact_oracle_is_reported_and_the_bound_printed_upward():
    result = srm.erm(stub(0.1, exact=False, gap=lambda m, delta: 0.02341), 100)
    assert not result.exact
    assert result.chosen.excess is None
    assert "0.1235  inexact  <" in str(result)
    assert result.guarantee == "Loss on new rows: at most 0.1235, with 95% confidence"


def test_an_estimator_is_copied_and_exact_only_without_errors():
    X = np.arange(400)[:, None]
    y = (X[:, 0] >= 100) & (X[:, 0] < 250)
    trees = [tree.DecisionTreeClassifier(max_leaf_nodes=leaves) for leaves in (2, 3)]
    result = srm.select([srm.estimator_class(t, X, y, t.max_leaf_nodes) for t in trees], 400)
    assert [(trial.loss, trial.exact) for trial in result.trials] == [(0.25, False), (0, True)]
    assert result.model.get_n_leaves() == 3
    assert not hasattr(trees[1], "tree_")
    with pytest.raises(MdlError, match="two labels"):
        srm.estimator_class(trees[0], X, X[:, 0], 2)


@pytest.mark.parametrize(
    ("classes", "options", "cause"),
    [
        ([], {}, "no classes"),
        ([stub(0, bits=1)] * 2, {"weights": [0.6, 0.6]}, "sum to 1.2"),
        ([stub(0, bits=1)] * 2, {"weights": [0.6]}, "more classes"),
        ([stub(0, bits=1)], {"weights": [-1]}, "weight of class"),
        ([stub(0, bits=1)], {"variant": "best"}, "no variant"),
        ([stub(0, bits=1)], {"variant": "free", "weights": [1]}, "default weights"),
        ([stub(0, rad=1), stub(0, rad=1, span=2)], {"variant": "free"}, "common span"),
        ([priced(0, 1)], {"variant": "free"}, "needs bits, vc or rad"),
        ([stub(0, rad=1, span=2)], {"variant": "expectation"}, "span of 1"),
        ([stub(math.nan, bits=1)], {}, "loss nan"),
        ([priced(0, -1)], {}, "gap of class"),
        ([srm.ModelClass("pair", lambda: (None, 0), bits=1)], {}, "must return a Fit"),
    ],
)
def test_what_would_void_the_guarantee_is_refused(classes, options, cause):
    with pytest.raises(MdlError, match=cause):
        srm.select(classes, 100, **options)


def test_a_class_needs_exactly_one_measure():
    with pytest.raises(MdlError, match="exactly one"):
        stub(0, bits=1, vc=1)


def test_the_range_of_a_users_losses_is_listed_as_assumed():
    assert "span" in srm.select([stub(1.5, bits=1)], 100).assumed[-1]
    assert len(srm.select([stub(0.5, vc=1)], 100).assumed) == 1
