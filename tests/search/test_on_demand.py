"""A part of a kernel is compiled when a run first reaches it, and kept like any kernel."""

from concurrent.futures import ThreadPoolExecutor

import numba
import numpy as np
import pytest

from mdl.kernels import jit
from mdl.kernels.on_demand import on_demand


@pytest.fixture(autouse=True)
def empty_cache(monkeypatch, tmp_path):
    monkeypatch.setattr(numba.config, "CACHE_DIR", str(tmp_path))
    monkeypatch.setattr(jit, "KERNELS", [])


def add_up(numbers, start) -> int:
    for number in numbers:
        start += number
    return start


def faulty(numbers, start) -> int:
    return numbers.no_such_field


def kernels_with(function):
    """A new kernel and its part, as a new process would have them."""
    part = on_demand(function)
    return jit.kernel(lambda numbers, asked: part(numbers, 10) if asked else -1), jit.KERNELS[-2]


def test_a_part_is_compiled_at_its_first_call_and_loaded_by_the_next_run():
    numbers = np.arange(4)
    for hits in (0, 1):
        outer, part = kernels_with(add_up)
        assert (outer(numbers, False), part.signatures) == (-1, [])
        with ThreadPoolExecutor(2) as threads:
            assert [*threads.map(outer, [numbers, numbers[:2]] * 4, [True] * 8)] == [16, 11] * 4
        assert [len(each.stats.cache_hits) for each in (outer, part)] == [hits, hits]


def test_a_part_may_return_a_tuple():
    def ends(numbers, start) -> tuple[int, bool]:
        return numbers[-1] + start, numbers[0] < 0

    part = on_demand(ends)
    assert jit.kernel(lambda numbers: part(numbers, 10))(np.arange(-1, 4)) == (13, True)


def test_an_error_in_compiling_a_part_reaches_the_caller_each_time():
    outer, _ = kernels_with(faulty)
    for _ in range(2):
        with pytest.raises(numba.TypingError, match="no_such_field"):
            outer(np.arange(4), True)
    assert outer(np.arange(4), False) == -1
