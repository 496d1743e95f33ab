"""Sixteen whole numbers of 32 bits that kernels compute with at once.

They have the arithmetic and bitwise operators, where a plain number stands for sixteen of itself
and `>>` brings in zeros. LLVM fits them to whatever vectors the processor has. Nothing here checks
an index.
"""

import operator
from collections.abc import Callable
from typing import Annotated, Any, TypeAlias, cast

import numpy as np
from llvmlite import ir
from numba import types
from numba.core.cgutils import get_or_insert_function
from numba.core.registry import cpu_target
from numba.extending import intrinsic, lower_builtin, models, register_model, type_callable
from numpy.typing import NDArray

LANES = 16
Narrow: TypeAlias = NDArray[np.int32]

_LANE = ir.IntType(32)
_VECTOR = ir.VectorType(_LANE, LANES)


class _LanesType(types.Type):  # type: ignore[misc]
    pass


_TYPE = _LanesType("lanes")
Lanes: TypeAlias = Annotated[Any, _TYPE]
register_model(_LanesType)(lambda manager, kind: models.PrimitiveModel(manager, kind, _VECTOR))


def aligned(*shape: int) -> Narrow:
    """An array that starts on a cache line, so that no load of lanes straddles two."""
    size = int(np.prod(shape))
    spare = np.empty(size + LANES, dtype=np.int32)
    start = -spare.ctypes.data // spare.itemsize % LANES
    return spare[start : start + size].reshape(shape)


def _as_lanes(builder: Any, value: Any) -> Any:
    if value.type == _VECTOR:
        return value
    lane = builder.trunc(value, _LANE) if value.type.width >= 32 else builder.zext(value, _LANE)
    first = builder.insert_element(_VECTOR(ir.Undefined), lane, _LANE(0))
    return builder.shuffle_vector(first, first, _VECTOR(None))


def _define(function: Any, method: str) -> None:
    @type_callable(function)  # type: ignore[untyped-decorator]
    def result(_context: Any) -> Any:
        return lambda left, right: _TYPE if left == _TYPE else None

    def lower(_context: Any, builder: Any, _signature: Any, args: Any) -> Any:
        return getattr(builder, method)(args[0], _as_lanes(builder, args[1]))

    for right in (_LanesType, types.Integer):
        lower_builtin(function, _LanesType, right)(lower)


for _name, _method in [
    *[(name, name) for name in ("add", "sub", "mul", "xor", "and_", "or_")],
    ("lshift", "shl"),
    ("rshift", "lshr"),
]:
    _define(getattr(operator, _name), _method)
    _define(getattr(operator, f"i{_name.rstrip('_')}"), _method)


def _instruction(result: Any) -> Callable[[Callable[..., Any]], Callable[..., Any]]:
    """Each argument arrives as lanes, but an array and the index after it as one address."""

    def define(generate: Callable[..., Any]) -> Callable[..., Any]:
        def lower(context: Any, builder: Any, signature: Any, packed: Any) -> Any:
            kinds = signature.args[0]
            args = [builder.extract_value(packed[0], place) for place in range(len(kinds))]
            address = []
            if isinstance(kinds[0], types.Array):
                data = context.make_array(kinds[0])(context, builder, args[0]).data
                address = [
                    builder.gep(data, [context.cast(builder, args[1], kinds[1], types.intp)])
                ]
                args = args[2:]
            return generate(builder, *address, *(_as_lanes(builder, arg) for arg in args))

        def typed(_context: Any, *args: Any) -> Any:
            return result(types.StarArgTuple(tuple(map(types.unliteral, args)))), lower

        return cast(Callable[..., Any], intrinsic(typed))

    return define


def _llvm(builder: Any, name: str, result: Any, *args: Any) -> Any:
    shape = ir.FunctionType(result, [arg.type for arg in args])
    return builder.call(get_or_insert_function(builder.module, shape, f"llvm.{name}"), args)


@_instruction(_TYPE)
def load(builder: Any, address: Any) -> Any:
    """`load(array, at)`: the numbers from there on, counting through all of the array's rows."""
    return builder.load(builder.bitcast(address, _VECTOR.as_pointer()), align=4)


@_instruction(types.none)
def store(builder: Any, address: Any, lanes: Any) -> None:
    builder.store(lanes, builder.bitcast(address, _VECTOR.as_pointer()), align=4)


@_instruction(types.int64)
def peek(builder: Any, address: Any) -> Any:
    """`peek(array, at)`: one number, with no time spent on the chance of a negative index."""
    return builder.sext(builder.load(address), ir.IntType(64))


@_instruction(_TYPE)
def spread(_builder: Any, lanes: Any) -> Any:
    return lanes


@_instruction(_TYPE)
def larger(builder: Any, first: Any, second: Any) -> Any:
    return _llvm(builder, "smax.v16i32", _VECTOR, first, second)


@_instruction(types.int64)
def largest(builder: Any, lanes: Any) -> Any:
    return builder.sext(_llvm(builder, "vector.reduce.smax.v16i32", _LANE, lanes), ir.IntType(64))


@_instruction(_TYPE)
def ones(builder: Any, lanes: Any) -> Any:
    """The number of bits that are set in each lane."""
    return _llvm(builder, "ctpop.v16i32", _VECTOR, lanes)


@_instruction(_TYPE)
def pick(builder: Any, lanes: Any, places: Any) -> Any:
    """For each place, the lane at its last four bits."""
    if "+avx512f" in cpu_target.target_context.codegen().magic_tuple()[2]:
        return _llvm(builder, "x86.avx512.permvar.si.512", _VECTOR, lanes, places)
    places, picked = builder.and_(places, _VECTOR([LANES - 1] * LANES)), _VECTOR(ir.Undefined)
    for lane in map(_LANE, range(LANES)):
        value = builder.extract_element(lanes, builder.extract_element(places, lane))
        picked = builder.insert_element(picked, value, lane)
    return picked


@_instruction(_TYPE)
def where(builder: Any, test: Any, then: Any, otherwise: Any) -> Any:
    return builder.select(builder.icmp_signed("!=", test, _VECTOR(None)), then, otherwise)


@_instruction(types.uint64)
def below(builder: Any, lanes: Any, limit: Any) -> Any:
    """A word whose low bits say which lanes are less than the limit."""
    flags = builder.bitcast(builder.icmp_signed("<", lanes, limit), ir.IntType(LANES))
    return builder.zext(flags, ir.IntType(64))


def _after(_context: Any, number: Any) -> Any:
    def lower(_context: Any, builder: Any, _signature: Any, args: Any) -> Any:
        shape = ir.FunctionType(args[0].type, [args[0].type])
        return builder.asm(shape, "", "=r,0", [builder.add(args[0], args[0].type(1))], False)

    return types.int64(types.int64), lower


after = cast(Callable[[int], int], intrinsic(_after))
"""The next number, hidden from LLVM. It would unroll a loop that is too short to pay for that."""
