"""A signal ends the search that it arrives in, at whatever stage."""

import os
import select
import signal
import subprocess
import sys
import threading
import time
from pathlib import Path

import numpy as np
import pytest

import mdl
from mdl.kernels import first_run
from mdl.rules import search
from mdl.search.budget import Clock
from mdl.search.layout import Layout
from mdl.signals import terminations_as_interrupts

CELLS = np.random.default_rng(0).integers(9, size=(300, 6))
NOISE = np.random.default_rng(1).integers(2, size=300)


@pytest.fixture(autouse=True)
def default_handlers():
    """A shell starts a background job with these signals ignored."""
    defaults = {signal.SIGINT: signal.default_int_handler, signal.SIGHUP: signal.SIG_DFL}
    earlier = {number: signal.signal(number, handler) for number, handler in defaults.items()}
    yield
    for number, handler in earlier.items():
        signal.signal(number, handler)


def signalling(function, number=signal.SIGINT):
    def wrapped(*args, **keywords):
        signal.raise_signal(number)
        return function(*args, **keywords)

    return wrapped


@pytest.mark.parametrize("number", [signal.SIGINT, signal.SIGTERM, signal.SIGHUP])
def test_a_signal_before_the_first_turn_ends_the_commands_search(monkeypatch, number):
    monkeypatch.setattr(Layout, "of", signalling(Layout.of, number))
    with terminations_as_interrupts():
        model = mdl.learn(CELLS, NOISE, time_limit=5)
    assert (model.stopped, model.tests) == ("interrupt", 0)


def test_a_signal_after_the_last_turn_still_ends_a_series_of_searches(monkeypatch):
    monkeypatch.setattr(search, "flatten", signalling(search.flatten))
    assert mdl.learn(CELLS, NOISE, effort=0.001).stopped == "interrupt"


@pytest.mark.parametrize("kind", [mdl.OccamClassifier, mdl.RiskClassifier])
def test_an_estimator_lets_an_interrupt_through(monkeypatch, kind):
    monkeypatch.setattr(Layout, "of", signalling(Layout.of))
    with pytest.raises(KeyboardInterrupt):
        kind(time_limit=5).fit(CELLS, NOISE)


@pytest.mark.parametrize("number", [signal.SIGINT, signal.SIGTERM])
def test_an_applications_own_handler_gets_its_signal(monkeypatch, number):
    monkeypatch.setattr(Layout, "of", signalling(Layout.of, number))
    caught = []
    earlier = signal.signal(number, lambda *_: caught.append(number))
    try:
        assert mdl.learn(CELLS, NOISE, effort=0.001).stopped != "interrupt"
    finally:
        signal.signal(number, earlier)
    assert caught == [number]


def test_a_worker_ends_with_the_process_that_started_it(tmp_path):
    (tmp_path / "napping.py").write_text(
        "import os, time\n"
        "def nap(_):\n"
        "    with open('alive', 'w') as pipe:\n"
        "        print('up', file=pipe, flush=True)\n"
        "        time.sleep(600)\n"
    )
    script = (
        "import napping, time\n"
        "from mdl.model.processes import shared_out\n"
        "shared_out(2, 2, lambda _: time.sleep(600), napping.nap)\n"
    )
    os.mkfifo(tmp_path / "alive")
    with subprocess.Popen([sys.executable, "-c", script], cwd=tmp_path) as parent:
        with (tmp_path / "alive").open() as alive:
            assert alive.readline() == "up\n"
            parent.kill()
            # The pipe ends only when the worker does.
            assert select.select([alive], [], [], 60)[0]
        assert sorted(path.name for path in tmp_path.glob("[a-z]*")) == ["alive", "napping.py"]


@pytest.mark.parametrize("event", ["on_start", "on_end"])
def test_another_threads_compiling_does_not_stop_the_clock(event):
    clock = Clock()
    thread = threading.Thread(target=getattr(clock, event))
    thread.start()
    thread.join()
    before = clock.seconds()
    time.sleep(0.02)
    assert clock.seconds() > before


def test_a_path_object_on_the_module_path_starts_the_helper(monkeypatch):
    monkeypatch.setattr(sys, "path", [*sys.path, Path("elsewhere")])
    monkeypatch.setattr(subprocess, "Popen", lambda *_, env, **__: env["PYTHONPATH"])
    assert first_run._start_helper().endswith("elsewhere")
