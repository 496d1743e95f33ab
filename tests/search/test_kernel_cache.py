import shutil
import sys
from importlib import import_module

from mdl.search import jit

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
