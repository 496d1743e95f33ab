"""`mdl compile`. It compiles the real kernels only if `make test` has not done so already."""

import errno
import json
import os
import subprocess
import sys
from pathlib import Path

import numba
import pytest

from mdl import precompile
from mdl.kernels import first_run, jit, kernel_cache

ROOT = Path(__file__).parents[2]
SEARCHES = [
    "learn corpora/penguins.csv",
    "learn corpora/breast-cancer.csv --grammar trees --objective linear --max-depth 2",
    "learn corpora/car.csv --class-weight balanced --max-tests 6 --time 0.3",
    "shortest corpora/multiplexer.csv --grammar boolean",
    "shortest corpora/monks-1.csv --grammar lists",
    "risk corpora/biopsies.csv --increasing age",
    "risk corpora/iris.csv",
]
COMPILE_AND_SEARCH = """
import importlib, json, pkgutil, sys
import mdl.cli, mdl.search
from mdl.kernels.jit import KERNELS

def versions_after(*commands):
    for command in commands:
        try:
            mdl.cli.main(command.split())
        except SystemExit as exit:
            assert exit.code in (0, 3), command
    for module in pkgutil.walk_packages(mdl.__path__, "mdl."):
        if module.name.split('.')[1] in ('search', 'rules', 'scorecards'):
            importlib.import_module(module.name)
    return {kernel._cache.name: len(kernel.signatures) for kernel in KERNELS}

print(json.dumps([versions_after("compile"), versions_after(*sys.argv[1:])]))
"""


def test_every_kernel_is_compiled_and_no_search_needs_another_version_of_it():
    searches = [search + " --effort 0.05" * ("--time" not in search) for search in SEARCHES]
    command = [sys.executable, "-c", COMPILE_AND_SEARCH, *searches]
    first, *_, last = subprocess.check_output(command, cwd=ROOT, text=True).splitlines()
    compiled, searched = json.loads(last)
    assert [name for name, versions in compiled.items() if not versions] == [], "add a search"
    assert searched == compiled
    assert first.startswith(f"All {len(compiled)} kernels are compiled")


def one():
    return 1


def two():
    return 2


@pytest.fixture
def folder(monkeypatch, tmp_path):
    """An empty cache, and two small kernels in place of all. Each command loads them afresh."""

    def rehearse():
        jit.KERNELS.clear()
        for compiled in [jit.kernel(one), jit.kernel(two)]:
            compiled()

    monkeypatch.setattr(numba.config, "CACHE_DIR", str(tmp_path))
    monkeypatch.setattr(jit, "KERNELS", [])
    for module in (precompile, first_run):
        monkeypatch.setattr(module, "KERNELS", jit.KERNELS)
    monkeypatch.setattr(precompile, "_SEARCHES", [rehearse])
    return tmp_path / "mdl"


def test_it_names_each_kernel_that_it_compiles_and_then_the_folder(mdl, folder):
    done = f"All 2 kernels are compiled for the processor {kernel_cache.processor()}, in {folder}\n"
    progress = f"Compiling 1 of 2: {__name__}.one\nCompiling 2 of 2: {__name__}.two\n"
    assert [mdl("compile"), mdl("compile")] == [(0, done, progress), (0, done, "")]


@pytest.mark.usefixtures("folder")
def test_a_terminal_gets_a_bar(mdl, monkeypatch):
    monkeypatch.setattr(sys.stderr, "isatty", lambda: True)
    monkeypatch.setenv("TERM", "xterm")
    shown = mdl("compile").err
    assert "━" in shown
    assert "Compiling 2 of 2" in shown


def test_a_read_only_cache_will_do_only_if_it_is_complete(mdl, folder, monkeypatch):
    mdl("compile")
    monkeypatch.setattr(kernel_cache, "_is_writable", lambda _: False)
    assert mdl("compile").status == 0
    next(folder.iterdir()).unlink()
    refusal = (
        "Error: no folder can keep the kernels; set NUMBA_CACHE_DIR to one that you can write\n"
    )
    assert mdl("compile") == (2, "", refusal)


def test_a_full_disk_is_named_at_the_first_kernel(mdl, folder, monkeypatch):
    def fill(path, _):
        path.touch()
        raise OSError(errno.ENOSPC, os.strerror(errno.ENOSPC))

    monkeypatch.setattr(Path, "write_bytes", fill)
    status, out, err = mdl("compile")
    assert (status, out, [*folder.iterdir()]) == (2, "", [])
    assert err.splitlines()[1:] == [f"Error: cannot write to {folder}: No space left on device"]
