import os
import runpy
import shutil
import subprocess
import sys
from importlib import import_module

import numba
import pytest

from mdl.kernels import jit, kernel_cache

STEP = "from copied_jit import step\n@step\ndef inner(): return {}"
KERNEL = """
from copied_jit import kernel
from inner_step import inner
@kernel
def outer(): return inner()
"""


@pytest.fixture
def answer_and_hits(tmp_path, monkeypatch):
    """Imports a small kernel afresh, with a step that gives `number`, and calls it."""
    (shared := tmp_path / "kernels").mkdir()
    shutil.copy(jit.__file__, shared / "copied_jit.py")
    (shared / "outer_kernel.py").write_text(KERNEL)
    (shared / "inner_step.py").touch()
    monkeypatch.syspath_prepend(shared)
    monkeypatch.setattr(sys, "dont_write_bytecode", True)
    monkeypatch.setattr(numba.config, "CACHE_DIR", str(tmp_path / "asked"))

    def run(number):
        (shared / "inner_step.py").write_text(STEP.format(number))
        outer = import_module("outer_kernel").outer
        answer = outer()
        for name in ("copied_jit", "inner_step", "outer_kernel"):
            del sys.modules[name]
        return answer, len(outer.stats.cache_hits)

    return run


@pytest.mark.parametrize(
    "damage",
    [
        pytest.param(lambda data: b"", id="empty"),
        pytest.param(lambda data: data[: len(data) // 2], id="cut short"),
        pytest.param(lambda data: data[:200] + bytes(64) + data[264:], id="zeroed inside"),
    ],
)
def test_a_damaged_cache_is_compiled_again(answer_and_hits, tmp_path, damage):
    answer_and_hits(1)
    (file,) = tmp_path.rglob("*.kernel")
    file.write_bytes(damage(file.read_bytes()))
    assert [answer_and_hits(1), answer_and_hits(1)] == [(1, 0), (1, 1)]


def test_a_search_without_the_compiler_is_refused_by_name(tmp_path):
    (tmp_path / "t.csv").write_text("x,y\n0,a\n1,b\n")
    command = [sys.executable, "-m", "mdl", "shortest", tmp_path / "t.csv"]
    environment = os.environ | {"NUMBA_DISABLE_JIT": "1"}
    ended = subprocess.run(command, env=environment, capture_output=True, text=True)
    assert ended.returncode == 2
    assert ended.stderr.endswith("so unset NUMBA_DISABLE_JIT\n")


def test_a_cached_kernel_is_dropped_when_a_step_in_another_file_changes(answer_and_hits):
    assert [answer_and_hits(number) for number in (1, 1, 2)] == [(1, 0), (1, 1), (2, 0)]


def test_an_edit_to_one_family_drops_only_its_own_kernels(answer_and_hits, tmp_path):
    answer_and_hits(1)
    for family in ("rules", "scorecards"):
        (tmp_path / family).mkdir()
        (tmp_path / family / "own.py").write_text(KERNEL)

    def hits(family):
        path = str(tmp_path / family / "own.py")
        outer = runpy.run_path(path, run_name=f"mdl.{family}.own")["outer"]
        outer()
        del sys.modules["copied_jit"], sys.modules["inner_step"]
        return len(outer.stats.cache_hits)

    def hits_after(edit):
        (tmp_path / "scorecards" / "other.py").write_text(edit)
        return hits("rules"), hits("scorecards")

    assert [*map(hits_after, ["a = 1", "a = 1", "a = 2"])] == [(0, 0), (1, 1), (1, 0)]


def test_kernels_are_read_from_a_folder_that_cannot_be_written(answer_and_hits, monkeypatch):
    answer_and_hits(1)
    monkeypatch.setattr(kernel_cache, "_is_writable", lambda _: False)
    assert [answer_and_hits(number) for number in (1, 2, 2)] == [(1, 1), (2, 0), (2, 0)]


def test_new_kernels_go_to_the_first_folder_that_can_be_written(
    answer_and_hits, tmp_path, monkeypatch
):
    (tmp_path / "file").touch()
    places = [tmp_path / "file" / "below", tmp_path / "second", tmp_path / "third"]
    monkeypatch.setattr(kernel_cache, "_places", lambda: places)
    assert [answer_and_hits(1), answer_and_hits(1)] == [(1, 0), (1, 1)]
    assert [file.parent.name for file in tmp_path.rglob("*.kernel")] == ["second"]


def test_another_user_may_read_the_kernels_of_an_image(answer_and_hits, tmp_path):
    answer_and_hits(1)
    (file,) = tmp_path.rglob("*.kernel")
    assert file.stat().st_mode == (tmp_path / "kernels/outer_kernel.py").stat().st_mode


def test_each_processor_gets_kernels_of_its_own(answer_and_hits, monkeypatch):
    system, name, features = kernel_cache._target()

    def hits_on(*processor):
        monkeypatch.setattr(kernel_cache, "_target", lambda: (system, *processor))
        return answer_and_hits(1)[1]

    processors = (name, features), ("other", features), (name, "+other"), (name, features)
    assert [hits_on(*processor) for processor in processors] == [0, 0, 0, 1]
