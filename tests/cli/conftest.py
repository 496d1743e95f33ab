import json
import shutil
from pathlib import Path
from typing import NamedTuple

import pytest

from mdl import shortest
from mdl.cli import main

CORPORA = Path(__file__).parents[2] / "corpora"
STEPS = "x,size\n" + 2 * "".join(f"{x},{'high' if x >= 20 else 'low'}\n" for x in range(0, 40, 2))


class Run(NamedTuple):
    status: int
    out: str
    err: str

    @property
    def json(self):
        return json.loads(self.out)


@pytest.fixture
def mdl(capsys, tmp_path, monkeypatch):
    """Runs a command in a folder that holds penguins.csv and steps.csv."""
    monkeypatch.chdir(tmp_path)
    shutil.copy(CORPORA / "penguins.csv", tmp_path)
    Path("steps.csv").write_text(STEPS)

    def run(*arguments):
        with pytest.raises(SystemExit) as caught:
            main(arguments)
        return Run(caught.value.code, *capsys.readouterr())

    return run


@pytest.fixture(scope="session")
def steps_model(tmp_path_factory):
    data = tmp_path_factory.mktemp("steps") / "steps.csv"
    data.write_text(STEPS)
    return shortest(data, grammar="trees")


@pytest.fixture
def model(mdl, steps_model):
    """The file of a model that makes no error on steps.csv."""
    steps_model.save("model.json")
    return "model.json"
