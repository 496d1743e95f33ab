"""Programs written against a release keep working. `interface.txt` may only gain."""

import inspect
import pkgutil
from functools import cache
from pathlib import Path

import numpy as np
import pytest

import mdl

LINES = Path(__file__).with_name("interface.txt").read_text().splitlines()
PROMISES = [line.partition("(") for line in LINES if line and not line.startswith("#")]
PUBLIC = [mdl, mdl.bounds, mdl.errors, mdl.export, mdl.srm]
INTERNAL = {
    "mdl.Grammar.format": {"rule"},
    "mdl.Schema": {"withheld", "plain"},
    "mdl.Column": {
        "stored",
        "keys",
        "is_hidden",
        "origin",
        "times",
        "first_year",
        "stand_ins",
        "quantity",
        "fields",
    },
}


@cache
def returned():
    """An object of each kind that has no public name, got as a user gets it."""
    X, y, watched = np.arange(200)[:, None] / 200, np.arange(200) > 90, []
    model = mdl.learn(X, y, effort=0.01, folds=2, progress=watched.append)
    families = ("histogram", "polynomial", "logistic")
    return {
        "pick": model.picks["two-part"],
        "frontier_point": model.frontier[0],
        "folds": model.folds,
        "cutoff": mdl.score(model, X, y, cutoff={True: 0.3}).cutoff,
        "cutoff_row": model.cutoffs[0],
        "progress": watched[0],
        "rademacher_estimate": mdl.bounds.rademacher_estimate(np.mean, 9, 0.05),
        "trial": mdl.srm.histogram(X, y).chosen,
        "classifier": mdl.srm.length(X, y, effort=0.01).model,
        **{family: getattr(mdl.srm, family)(X, y).model for family in families},
    }


def resolve(name):
    """The object, or None for a field, which only an instance holds."""
    owner, _, member = name.rpartition(".")
    if not owner.startswith("mdl"):
        found = getattr(returned()[owner], member)
        return getattr(found, "__func__", found)
    owner = getattr(mdl, owner[4:]) if owner[4:] in mdl.__all__ else pkgutil.resolve_name(owner)
    fields = {
        field for base in getattr(owner, "__mro__", ()) for field in inspect.get_annotations(base)
    }
    return None if member in fields else getattr(owner, member)


@pytest.mark.parametrize(("name", "bracket", "rest"), PROMISES, ids=[name for name, *_ in PROMISES])
def test_a_promised_name_takes_what_it_took(name, bracket, rest):
    found = resolve(name)
    if not bracket:
        return
    promised = inspect.signature(eval(f"lambda {rest[:-1]}: None")).parameters
    now = inspect.signature(found).parameters
    positional = [p.name for p in promised.values() if p.kind == p.POSITIONAL_OR_KEYWORD]
    assert list(now)[: len(positional)] == positional
    for parameter in promised.values():
        assert now[parameter.name].kind == parameter.kind
        if parameter.default is ...:
            assert now[parameter.name].default is not parameter.empty
        elif parameter.default is not parameter.empty:
            assert now[parameter.name].default == parameter.default
    assert all(now[added].default is not inspect.Parameter.empty for added in now - promised.keys())
    assert now - promised.keys() == INTERNAL.get(name, set()), "add each new parameter to the list"


@pytest.mark.parametrize("module", PUBLIC, ids=lambda module: module.__name__)
def test_the_public_names_are_the_promised_ones(module):
    owners = (name.rpartition(".") for name, *_ in PROMISES)
    own = (name for name, value in vars(module).items() if callable(value))
    assert {*getattr(module, "__all__", own)} == {
        name for owner, _, name in owners if owner == module.__name__
    }


def test_an_unknown_name_is_an_attribute_error():
    assert not hasattr(mdl, "lern")
