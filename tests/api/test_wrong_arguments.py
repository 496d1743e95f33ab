import pandas as pd
import pytest

import mdl

X, Y = {"x": [1, 2, 3, 4]}, [0, 0, 1, 1]


@pytest.mark.parametrize(
    ("name", "value"),
    [
        ("schema", {"x": 1}),
        ("primitives", [len]),
        ("grammar", 3),
        ("effort", None),
        *((name, "3") for name in ("rate", "delta", "max_bits", "time_limit", "memory", "threads")),
    ],
)
def test_an_option_of_the_wrong_type_is_named(name, value):
    with pytest.raises(mdl.MdlError, match=f"{name} must be a .*, not a {type(value).__name__}"):
        mdl.learn(X, Y, **{name: value})


@pytest.mark.parametrize(
    ("call", "cure"),
    [
        (lambda: mdl.export.export("model.json", "sql"), "`learn` or `load`"),
        (lambda: mdl.export.report("model.json", X, Y), "`learn` or `load`"),
        (lambda: mdl.encode('"0"', mdl.read_table(X, Y)), "a Schema"),
        (lambda: mdl.srm.validate([1, 2], float, 100), "a mapping of names"),
        (lambda: mdl.srm.histogram(pd.DataFrame({"x": [*"abab"]}), Y), "mdl.read_table"),
        (lambda: mdl.read_table({"x": 1, "day": pd.Timestamp(0), "z": None}, [0]), r"\[row\]"),
    ],
)
def test_a_plausible_mistake_gets_its_cure(call, cure):
    with pytest.raises(mdl.MdlError, match=cure):
        call()


def test_a_model_outside_the_grammar_is_named_as_the_cause():
    model = mdl.shortest({"x": [*range(12)]}, [0, 1] * 6, effort=0.05)
    with pytest.raises(mdl.errors.ProgramError, match="model's program is not in this grammar"):
        mdl.learn(X, Y, start=model, grammar="trees")
