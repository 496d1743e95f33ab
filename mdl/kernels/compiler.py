"""Three changes to how numba compiles our kernels, each of which saves a tenth of a first run.

They use numba's internals, which `tests/search/test_compiler.py` guards.
"""

from collections.abc import Callable, ItemsView
from contextlib import ExitStack
from types import SimpleNamespace
from typing import Any

from numba import types
from numba.core.codegen import JITCodeLibrary
from numba.core.compiler import Compiler
from numba.core.datamodel import default_manager, models
from numba.core.types.functions import BaseFunction
from numba.core.typing.context import BaseContext


class _WholeTuple(models.TupleModel):  # type: ignore[misc]
    """Passed as one value. Numba would take it apart at each call, seven values to an array."""

    def get_argument_type(self) -> Any:
        return self.get_value_type()

    def as_argument(self, _builder: Any, value: Any) -> Any:
        return value

    from_argument = as_argument


def _tuple_model(manager: Any, kind: Any) -> Any:
    is_ours = kind.instance_class.__module__.startswith("mdl.")
    return (_WholeTuple if is_ours else models.TupleModel)(manager, kind)


def _memoised(method: Callable[..., Any]) -> Callable[..., Any]:
    known: dict[tuple[Any, ...], Any] = {}

    def call(*args: Any) -> Any:
        parts = (arg.items() if isinstance(arg, dict) else arg for arg in args)
        key = tuple(tuple(part) if isinstance(part, list | ItemsView) else part for part in parts)
        if key not in known:
            known[key] = method(*args)
        return known[key]

    return call


_OVERRIDES = {
    # Numba would try every overload anew for each `+` and each index.
    (BaseFunction, "get_call_type"): _memoised(BaseFunction.get_call_type),
    (BaseContext, "resolve_getattr"): _memoised(BaseContext.resolve_getattr),
}


class KernelCompiler(Compiler):  # type: ignore[misc]
    def compile_extra(self, function: Any) -> Any:
        """Numba's lock keeps every other compile from seeing the changes, which end with this."""
        with ExitStack() as undo:
            for (owner, name), method in _OVERRIDES.items():
                undo.callback(setattr, owner, name, getattr(owner, name))
                setattr(owner, name, method)
            usual = default_manager._handlers[types.NamedTuple]
            undo.callback(default_manager.register, types.NamedTuple, usual)
            default_manager.register(types.NamedTuple, _tuple_model)
            return super().compile_extra(function)


class _StepLibrary(JITCodeLibrary):  # type: ignore[misc]
    """Never becomes machine code of its own. Each kernel optimises its steps as part of itself."""

    codegen = SimpleNamespace(set_env=lambda *_: None)

    def _optimize_final_module(self) -> None:
        pass

    def _finalize_final_module(self) -> None:
        self._finalized = True


class StepCompiler(KernelCompiler):
    def compile_extra(self, function: Any) -> Any:
        self.state.library = _StepLibrary(self.state.targetctx.codegen(), function.__qualname__)
        return super().compile_extra(function)
