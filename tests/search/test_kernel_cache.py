import shutil
import sys
from importlib import import_module
from unittest.mock import Mock

from mdl.search import jit, warm

STEP = "from copied_jit import step\n@step\ndef inner(): return {}"
KERNEL = """
from copied_jit import kernel
from inner_step import inner
@kernel
def outer(): return inner()
"""


def test_a_cached_kernel_is_dropped_when_a_step_in_another_file_changes(tmp_path, monkeypatch):
    shutil.copy(jit.__file__, tmp_path / "copied_jit.py")
    (tmp_path / "outer_kernel.py").write_text(KERNEL)
    (tmp_path / "inner_step.py").touch()
    monkeypatch.syspath_prepend(tmp_path)
    monkeypatch.setattr(sys, "dont_write_bytecode", True)

    def answer_and_hits(number):
        (tmp_path / "inner_step.py").write_text(STEP.format(number))
        outer = import_module("outer_kernel").outer
        answer = outer()
        for name in ("copied_jit", "inner_step", "outer_kernel"):
            del sys.modules[name]
        return answer, len(outer.stats.cache_hits)

    assert [answer_and_hits(number) for number in (1, 1, 2)] == [(1, 0), (1, 1), (2, 0)]


def test_without_a_cache_the_user_is_told_and_no_second_process_compiles(monkeypatch, caplog):
    assert jit.is_cached(warm.cheapest_on_top)
    # Numba finds no folder for a function without a file, as for one in a read-only install.
    monkeypatch.setattr(warm, "cheapest_on_top", jit.kernel(eval("lambda: 0")))
    monkeypatch.setattr(warm, "_is_warm", False)
    monkeypatch.setattr(warm, "_rehearse", lambda compiling, prove: compiling())
    monkeypatch.setattr(warm, "_solver_compiler", compiler := Mock())
    warm.warm_up(lambda: None)
    assert "NUMBA_CACHE_DIR" in caplog.text
    compiler.assert_not_called()
