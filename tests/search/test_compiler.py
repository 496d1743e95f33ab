"""Each saving of the trimmed compiler takes effect, and none changes what a kernel computes."""

from typing import NamedTuple
from unittest.mock import patch

import numba
import numpy as np
import pytest
from numba.core.caching import NullCache
from numba.core.datamodel import default_manager, models
from numba.core.registry import cpu_target
from numba.core.typing.templates import ConcreteTemplate

from mdl.kernels import jit
from mdl.rules.improve.anneal import Schedule
from mdl.search.atoms.scan import Place

PLACE = Place(*np.arange(12, dtype=np.uint64).reshape(3, 4))


def uncached(function):
    with patch.multiple(jit, KernelCache=lambda *_: NullCache(), KERNELS=[]):
        return jit.kernel(function)


@jit.step
def last_wanted(place):
    return place.wanted[-1]


def test_a_step_becomes_machine_code_only_inside_its_kernel():
    outer = uncached(lambda place: last_wanted(place))
    assert outer(PLACE) == 7
    (inner,) = last_wanted.overloads.values()
    assert not cpu_target.target_context.codegen()._engine.is_symbol_defined(
        inner.fndesc.mangled_name
    )
    (text,) = outer.inspect_llvm().values()
    assert f"@{inner.fndesc.mangled_name}(" not in text


def test_only_the_tuples_of_this_package_are_passed_whole():
    class Foreign(NamedTuple):
        count: int
        share: float

    def arguments(value):
        uncached(lambda own: own[0])(value)
        return len(cpu_target.target_context.get_arg_packer([numba.typeof(value)]).argument_types)

    assert (arguments(Schedule(1.0, 1.0, 1.0, 1.0, 1, 1)), arguments(Foreign(1, 0.5))) == (1, 2)
    assert default_manager._handlers[numba.types.NamedTuple] is models.TupleModel
    assert numba.njit(lambda pair: pair.count + pair.share)(Foreign(1, 0.5)) == 1.5


def test_an_operator_is_typed_once_for_all_kernels_and_as_ever_for_other_code():
    assert uncached(lambda a, b: a * b)(2, 3) == 6
    apply = ConcreteTemplate.apply
    with patch.object(ConcreteTemplate, "apply", autospec=True, side_effect=apply) as typing:
        assert (uncached(lambda a, b: b * a * b)(2, 3), typing.called) == (18, False)
        assert (numba.njit(lambda a, b: a * b)(2, 3), typing.called) == (6, True)


def test_a_fault_in_a_kernel_is_named():
    with pytest.raises(numba.TypingError, match="no_such_field"):
        uncached(lambda place: place.no_such_field)(PLACE)
