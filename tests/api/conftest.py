from pathlib import Path

import pytest

import mdl


@pytest.fixture(scope="session")
def corpora():
    return Path(__file__).parents[2] / "corpora"


@pytest.fixture(scope="session")
def penguins(corpora):
    return mdl.read_table(corpora / "penguins.csv")


@pytest.fixture(scope="session")
def penguin_model(penguins):
    return mdl.learn(penguins, effort=0.02)


@pytest.fixture
def steps():
    """Forty rows whose label is 1 from x = 20 on."""
    return {"x": list(range(40))}, [int(x >= 20) for x in range(40)]


@pytest.fixture
def own_grammar():
    return """
        ?start: program
        ?program: leaf | "if" test "then" leaf "else" leaf -> if_
        leaf: LABEL -> label
        test: "odd" NUMBER_COLUMN -> odd
    """
