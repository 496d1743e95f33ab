"""A search that lacks a kernel. Small kernels and idle processes stand in for the large ones."""

import json
import subprocess
import sys
import time
from pathlib import Path
from unittest.mock import Mock

import numba
import pytest

from mdl.kernels import first_run, jit, kernel_cache
from mdl.search.budget import Budget
from mdl.search.settings import Settings

PENGUINS = Path(__file__).parents[2] / "corpora/penguins.csv"
IDLE = [sys.executable, "-c", "import time; time.sleep(600)"]


def small():
    return 1


def large():
    return 2


@pytest.fixture
def start_helper(monkeypatch, tmp_path):
    """An empty cache on two cores, in which `large` is the only annealer."""
    monkeypatch.setattr(numba.config, "CACHE_DIR", str(tmp_path))
    monkeypatch.setattr(jit, "KERNELS", [])
    monkeypatch.setattr(first_run, "KERNELS", jit.KERNELS)
    monkeypatch.setattr(first_run, "ANNEALERS", [jit.cache_of(jit.kernel(large)).name])
    monkeypatch.setattr(first_run, "cores", lambda: 2)
    helper = subprocess.Popen(IDLE)
    monkeypatch.setattr(first_run, "_start_helper", start := Mock(return_value=helper))
    yield start
    helper.kill()
    helper.wait()


def test_the_user_is_told_once_and_the_helper_ends_with_the_search(start_helper, caplog):
    with first_run.first_run():
        assert jit.kernel(small)() + jit.kernel(lambda: 3)() == 4
    assert caplog.messages == [first_run._COMPILING]
    start_helper.assert_called_once()
    assert start_helper.return_value.returncode is not None


def test_the_search_takes_an_annealer_from_the_helper(start_helper, monkeypatch, tmp_path):
    jit.kernel(large)()
    (file,) = tmp_path.rglob("*.kernel")
    aside = file.rename(tmp_path / "aside")
    monkeypatch.setattr(first_run, "sleep", lambda _: aside.rename(file))
    with first_run.first_run():
        assert (jit.kernel(small)(), (annealer := jit.kernel(large))()) == (1, 2)
    assert (len(annealer.stats.cache_hits), len(annealer.stats.cache_misses)) == (1, 0)


def test_the_search_compiles_an_annealer_itself_if_the_helper_dies(start_helper, monkeypatch):
    monkeypatch.setattr(first_run, "sleep", lambda _: start_helper.return_value.kill())
    with first_run.first_run():
        assert (jit.kernel(small)(), (annealer := jit.kernel(large))()) == (1, 2)
    assert len(annealer.stats.cache_misses) == 1


@pytest.mark.parametrize("cause", ["one core", "no folder", "annealers stored"])
def test_no_helper_starts_where_it_cannot_help(start_helper, monkeypatch, caplog, cause):
    if cause == "one core":
        monkeypatch.setattr(first_run, "cores", lambda: 1)
    elif cause == "no folder":
        monkeypatch.setattr(kernel_cache, "_is_writable", lambda _: False)
    else:
        jit.kernel(large)()
    with first_run.first_run():
        assert jit.kernel(small)() == 1
    start_helper.assert_not_called()
    assert ("NUMBA_CACHE_DIR" in caplog.text) == (cause == "no folder")


@pytest.mark.usefixtures("start_helper")
def test_the_clock_stands_still_while_a_kernel_is_awaited_or_compiled(monkeypatch):
    now = [0.0]
    monkeypatch.setattr(time, "monotonic", lambda: now[0])

    def an_hour_passes(*_):
        now[0] += 3600

    budget = Budget(Settings(time_limit=5), 0)
    with budget.running(), first_run.first_run(an_hour_passes):
        compiled = jit.kernel(small)
        compiled._compiler.compile = Mock(
            side_effect=lambda *args, inner=compiled._compiler.compile: (
                an_hour_passes() or inner(*args)
            )
        )
        compiled()
        now[0] += 1
    assert (now[0], budget.seconds) == (7201, 1)


def kernels_after(script):
    """The names of the kernels that a new process calls, in order."""
    listening = f"""
import json, runpy, mdl
from numba.core import event
with event.install_recorder("{kernel_cache.LOADING}") as recorder:
    {script}
print(json.dumps([each.data.name for _, each in recorder.buffer if each.is_start]))
"""
    return json.loads(subprocess.check_output([sys.executable, "-c", listening]))


def test_the_helper_begins_with_the_annealers_and_leaves_the_solver_to_the_search():
    called = kernels_after("runpy.run_module('mdl.precompile', run_name='__main__')")
    assert called[:2] == [*first_run.ANNEALERS]
    assert not [name for name in called if name.startswith("rules.exact")]


def test_a_score_needs_no_kernel_of_the_solver():
    called = kernels_after(
        "mdl.risk([[n] for n in range(99)], [n > 60 for n in range(99)], effort=0.1)"
    )
    assert first_run.ANNEALERS[0] in called
    assert not [name for name in called if name.startswith("rules.exact")]


def test_a_rule_comes_to_the_solver_first_and_needs_no_kernel_of_a_score():
    called = kernels_after(f"mdl.learn({str(PENGUINS)!r}, effort=0.1)")
    assert called.index("rules.exact.solver.solve") < called.index(first_run.ANNEALERS[0])
    assert not [name for name in called if name.startswith("scores")]
