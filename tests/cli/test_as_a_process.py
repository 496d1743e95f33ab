import json
import os
import random
import subprocess
import sys
import time
import zipfile
from pathlib import Path

import pytest
from hatchling.builders import wheel

ROOT = Path(__file__).parents[2]
MDL = [sys.executable, "-m", "mdl"]


def modules_after(*commands):
    script = f"""
import sys
from mdl.cli import main
for command in {commands!r}:
    try:
        main(command.split())
    except SystemExit as exit:
        assert exit.code == 0, command
print(*sys.modules)
"""
    output = subprocess.check_output([sys.executable, "-c", script], text=True)
    return set(output.splitlines()[-1].split())


def test_help_imports_nothing_heavy():
    assert not modules_after("--help", "--version") & {"numpy", "lark", "rich", "numba"}


def test_only_a_search_imports_numba(model):
    commands = [f"{name} {model} steps.csv" for name in ("predict", "score", "encode", "report")]
    commands += ["kraft steps.csv --max-bits 9", "schema steps.csv", f"export {model} --to sql"]
    assert "numba" not in modules_after(*commands, "srm steps.csv --family histogram")


@pytest.mark.usefixtures("model")
def test_learning_a_rule_imports_neither_dask_nor_the_search_for_a_score():
    modules = modules_after("learn steps.csv --effort 0.01")
    assert "mdl.rules.search" in modules
    assert not modules & {"dask", "distributed", "sklearn", "mdl.scorecards.search"}


@pytest.mark.usefixtures("mdl")
def test_a_closed_pipe_is_quiet():
    command = [*MDL, "enumerate", "penguins.csv", "--max-bits", "60"]
    with subprocess.Popen(command, stdout=subprocess.PIPE, stderr=subprocess.PIPE) as process:
        process.stdout.readline()
        process.stdout.close()
        assert (process.stderr.read(), process.wait()) == (b"", 0)


@pytest.mark.parametrize("command", ["learn", "shortest", "risk"])
def test_a_terminated_search_is_saved_and_carries_on(mdl, command):
    draw = random.Random(0).randrange
    rows = "".join(f"{x},{draw(50)},{draw(50)},{'ab'[draw(2)]}\n" for x in range(60))
    Path("noise.csv").write_text("x,u,v,label\n" + rows)
    search = [command, "noise.csv", "--threads", "1", "--output", "saved.json", "--json"]
    with subprocess.Popen([*MDL, *search, "--time", "60"], stdout=subprocess.PIPE) as process:
        while process.poll() is None and not Path("saved.json").exists():
            time.sleep(0.02)
        process.terminate()
        first = json.loads(process.stdout.read())
    assert (process.returncode, first["stopped"]) == (0, "interrupt")
    assert json.loads(Path("saved.json").read_text())["program"] == first["program"]
    again = mdl(*search, "--start", "saved.json", "--effort", "0.01")
    assert again.json["value"] <= first["value"]
    assert "changed" not in again.err


def test_pipes_carry_utf8_in_any_locale():
    output = subprocess.check_output(
        [*MDL, "score", '"é"', "-"],
        input="x,y\n1,é\n".encode(),
        env=os.environ | {"PYTHONIOENCODING": "ascii"},
    )
    assert output.decode().startswith('"é"')


@pytest.mark.usefixtures("mdl")
def test_a_wheel_runs_from_another_folder(tmp_path):
    """It runs no search, because kernels at a new path would be compiled anew."""
    (built,) = wheel.WheelBuilder(str(ROOT)).build(directory="dist", versions=["standard"])
    with zipfile.ZipFile(built) as archive:
        archive.extractall("site")
    script = "import mdl.cli; print(mdl.__file__); mdl.cli.main(['kraft', 'steps.csv'])"
    environment = os.environ | {"PYTHONPATH": "site"}
    output = subprocess.check_output([sys.executable, "-c", script], env=environment, text=True)
    assert output.startswith(str(tmp_path / "site"))
    assert "Prefix-free" in output
    assert Path("site/mdl/py.typed").exists()
