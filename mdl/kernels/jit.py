"""How kernels are compiled, and the few machine instructions that they share."""

import hashlib
from collections.abc import Callable
from pathlib import Path
from typing import Any, TypeAlias, TypeVar, cast

import numba
import numpy as np
from llvmlite import ir
from numba import types
from numba.extending import intrinsic
from numpy.typing import NDArray

from mdl.errors import MdlError
from mdl.kernels.compiler import KernelCompiler, StepCompiler
from mdl.kernels.kernel_cache import KernelCache

if numba.config.DISABLE_JIT:
    raise MdlError("a search runs only as compiled code, so unset NUMBA_DISABLE_JIT")

Bits: TypeAlias = NDArray[np.uint64]
"""A set of rows, packed 64 to a word; or a matrix with one such set to a row."""
Ints: TypeAlias = NDArray[np.int64]
Floats: TypeAlias = NDArray[np.float64]
Records: TypeAlias = NDArray[Any]
Record: TypeAlias = Any

NEVER = 1 << 20
"""More bits than any program has."""

ZERO, ONE, FULL = np.uint64(0), np.uint64(1), ~np.uint64(0)
_CACHE_LINE_PAIR = 128
_OPTIONS = {"error_model": "numpy", "_nrt": False, "no_cfunc_wrapper": True}

_Function = TypeVar("_Function", bound=Callable[..., Any])

_PACKAGE = Path(__file__).parent.parent


def _digest(*folders: str) -> str:
    paths = sorted(path for folder in folders for path in (_PACKAGE / folder).rglob("[a-z]*.py"))
    return hashlib.sha256(b"".join(path.read_bytes() for path in paths)).hexdigest()[:12]


_EDITIONS = {
    folder: _digest("kernels", "search", folder) for folder in ("search", "rules", "scorecards")
}
"""A kernel's steps and constants come from its own folder and from those that all share."""
EDITION = "".join(_EDITIONS.values())
"""Changes with any change to a search."""

KERNELS: list[Any] = []
"""Those of the modules imported so far."""


def kernel(function: _Function, **options: bool) -> _Function:
    """Compile on first use and cache on disk. A search of `precompile.py` must call it.

    Kernels allocate nothing, so reference counting is off; it would cost more than the work of
    the small ones.
    """
    compiled = numba.njit(nogil=True, pipeline_class=KernelCompiler, **_OPTIONS | options)(function)
    own = function.__module__.removeprefix("mdl.").partition(".")[0]
    compiled._cache = KernelCache(function, _EDITIONS.get(own, EDITION))
    KERNELS.append(compiled)
    return cast(_Function, compiled)


def record(**fields: str) -> np.dtype[Any]:
    """A record of whole numbers. The texts say what each field holds."""
    return np.dtype([(name, np.int64) for name in fields])


def unshared(size: int, dtype: Any) -> NDArray[Any]:
    """A small array of zeros on cache lines of its own, so that writing it stalls no other core."""
    margin = -(-_CACHE_LINE_PAIR // np.dtype(dtype).itemsize)
    return np.zeros(size + 2 * margin, dtype=dtype)[margin:-margin]


def cache_of(compiled: Any) -> KernelCache:
    return cast(KernelCache, compiled._cache)


def step(function: _Function) -> _Function:
    """A part of a kernel. Python cannot call it, so it needs no machine code of its own."""
    options = {"no_cpython_wrapper": True, "forceinline": True, **_OPTIONS}
    compiled = numba.njit(pipeline_class=StepCompiler, **options)(function)
    # Left alone, numba compiles a step again for each literal number that it is called with.
    resolve = compiled.get_call_template
    compiled.get_call_template = lambda args, kws: resolve(tuple(map(types.unliteral, args)), kws)
    return cast(_Function, compiled)


def spliced(function: _Function) -> _Function:
    """A step that returns part of an array or recurses, and so must be part of its caller."""
    return cast(_Function, numba.njit(inline="always")(function))


def _instruction(result: Any, generate: Callable[..., Any]) -> Callable[..., Any]:
    def typed(_context: Any, word: Any, mask: Any) -> Any:
        signature = result(numba.uint64, numba.uint64)
        return signature, lambda context, builder, _, args: generate(context, builder, *args)

    return cast(Callable[..., Any], intrinsic(typed))


def _has_pext(context: Any) -> bool:
    return "+bmi2" in context.codegen().magic_tuple()[2]


def _pext(context: Any, builder: Any, word: Any, mask: Any) -> Any:
    if not _has_pext(context):
        return builder.and_(word, mask)
    shape = ir.FunctionType(word.type, [word.type] * 2)
    return builder.call(
        builder.module.declare_intrinsic("llvm.x86.bmi.pext.64", (), shape), [word, mask]
    )


common = _instruction(numba.int64, lambda _, builder, a, b: builder.ctpop(builder.and_(a, b)))
"""The number of bits that two words share. Loops over it vectorise."""

squeeze = _instruction(numba.uint64, _pext)
"""The bits of a word under a mask, moved to the low end where the processor can do that."""

squeezed_width = _instruction(
    numba.int64,
    lambda context, builder, _, mask: builder.ctpop(mask) if _has_pext(context) else mask.type(64),
)
"""How many low bits the result of `squeeze` takes."""


@step
def apply_table(table: int, a: Any, b: Any) -> Any:
    """A connective on two words. Bit 2a + b of `table` holds its result for (a, b)."""
    if_a = (b & (FULL if table & 8 else ZERO)) | (~b & (FULL if table & 4 else ZERO))
    if_not_a = (b & (FULL if table & 2 else ZERO)) | (~b & (FULL if table & 1 else ZERO))
    return (a & if_a) | (~a & if_not_a)


@step
def weigh(first: Bits, second: Bits, weight: Ints) -> int:
    """The weight of the rows that two sets share."""
    total = 0
    for word in range(len(weight)):
        # Factors of 32 bits multiply in one vector instruction.
        total += common(first[word], second[word]) * (weight[word] & 0xFFFFFFFF)
    return total


@step
def mix(word: Any) -> Any:
    """A bijection of words in which each output bit depends on every input bit (SplitMix64)."""
    word = (word ^ (word >> np.uint64(30))) * np.uint64(0xBF58476D1CE4E5B9)
    word = (word ^ (word >> np.uint64(27))) * np.uint64(0x94D049BB133111EB)
    return word ^ (word >> np.uint64(31))


@step
def draw(state: Bits, below: int) -> Any:
    """A random whole number from 0 up to, and not including, `below`."""
    state[0] += np.uint64(0x9E3779B97F4A7C15)
    return (np.int64(mix(state[0]) >> np.uint64(33)) * below) >> 31
