"""A part of a kernel that many searches never reach, and that is compiled only when one does."""

from collections.abc import Callable
from functools import partial
from typing import Any, TypeVar, cast, get_args, get_origin

from llvmlite import ir
from numba import types
from numba.core import cgutils
from numba.extending import intrinsic

from mdl.kernels.jit import kernel

_Function = TypeVar("_Function", bound=Callable[..., Any])

_RESULTS = {None: types.none, int: types.int64, bool: types.boolean}
_PARTS: dict[str, Any] = {}


def on_demand(function: _Function) -> _Function:
    """A step that is a kernel of its own. Its callers go by the annotation of its result.

    Each call copies all the arguments, so it suits a step that does a microsecond's work or more.
    """
    name = f"{function.__module__}.{function.__qualname__}"
    result = _type_of(function.__annotations__["return"])
    _PARTS[name] = kernel(function, no_cpython_wrapper=True)

    def typed(_context: Any, *args: Any) -> Any:
        signature = result(*map(types.unliteral, args))
        return result(types.StarArgTuple(signature.args)), partial(_call, name, signature)

    return cast(_Function, intrinsic(typed))


def _type_of(annotation: Any) -> Any:
    if get_origin(annotation) is tuple:
        return types.Tuple([*map(_type_of, get_args(annotation))])
    return annotation.__metadata__[0] if get_origin(annotation) else _RESULTS[annotation]


def _call(name: str, signature: Any, context: Any, builder: Any, _: Any, packed: Any) -> Any:
    """Call the address in a slot, which the first call has Python fill."""
    shape = context.call_conv.get_function_type(signature.return_type, signature.args)
    module = builder.module
    slot = ir.GlobalVariable(module, cgutils.voidptr_t, module.get_unique_name(name))
    slot.linkage, slot.initializer = "internal", cgutils.voidptr_t(None)
    with cgutils.if_unlikely(builder, cgutils.is_null(builder, builder.load(slot))):
        python = context.get_python_api(builder)
        lock = python.gil_ensure()
        request = python.unserialize(python.serialize_object(partial(_address, name, signature)))
        address = python.call_function_objargs(request, [])
        python.decref(request)
        with cgutils.if_unlikely(builder, cgutils.is_null(builder, address)):
            python.gil_release(lock)
            context.call_conv.return_exc(builder)
        builder.store(python.long_as_voidptr(address), slot)
        python.decref(address)
        python.gil_release(lock)
    callee = builder.bitcast(builder.load(slot), shape.as_pointer())
    args = cgutils.unpack_tuple(builder, packed[0], len(signature.args))
    status, value = context.call_conv.call_function(
        builder, callee, signature.return_type, signature.args, args
    )
    with cgutils.if_unlikely(builder, status.is_error):
        context.call_conv.return_status_propagate(builder, status)
    return value


def _address(name: str, signature: Any) -> int:
    _PARTS[name].compile(signature)
    compiled = _PARTS[name].overloads[signature.args]
    return int(compiled.library.get_pointer_to_function(compiled.fndesc.llvm_func_name))
