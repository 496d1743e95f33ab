"""Compiled kernels on disk. One that cannot be read back whole is compiled again.

Numba's own cache ignores a folder that it cannot write, as in a read-only image, and notices a
change only in a kernel's own file. Here a file's name stands for all that its code depends on.
"""

import hashlib
import pickle
import sys
import uuid
import zlib
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path
from typing import Any

import llvmlite
import numba
from numba.core import event
from numba.core.caching import NullCache
from numba.core.compiler import CompileResult
from numba.core.registry import cpu_target
from numba.core.runtime import rtsys
from numba.core.serialize import dumps
from numba.core.sigutils import normalize_signature
from numba.misc.appdirs import user_cache_dir

LOADING, MISSING = "mdl:loading", "mdl:missing"
"""Events, whose data is the cache. A kernel that is missing is looked for once more afterwards."""

_CHECKSUM_BYTES = 4


class KernelCache(NullCache):  # type: ignore[misc]
    def __init__(self, function: Callable[..., Any], edition: str) -> None:
        self.name = f"{function.__module__.removeprefix('mdl.')}.{function.__name__}"
        self._edition = edition
        self.folder: Path | None = None
        """Where the kernel was last read or written."""
        self.failure: OSError | None = None
        """Why the kernel could not be saved. That costs a search only time."""

    def is_stored(self) -> bool:
        """Whether there is a file for this processor, whatever the arguments."""
        return any(any(folder.glob(f"{self._stem()}-*.kernel")) for folder in _folders())

    def load_overload(self, signature: Any, context: Any) -> Any:
        with event.trigger_event(LOADING, self):
            if compiled := self._read(signature, context):
                return compiled
            with event.trigger_event(MISSING, self):
                return self._read(signature, context)

    def save_overload(self, signature: Any, compiled: Any) -> None:
        if not (folder := writable_folder()):
            return
        data, draft = dumps(compiled._reduce()), folder / f"{uuid.uuid4().hex}.draft"
        try:
            draft.write_bytes(_checksum(data) + data)
            draft.replace(folder / self._file_name(signature))
            self.folder = folder
        except OSError as error:
            self.failure = error
            with suppress(OSError):
                draft.unlink()

    def _read(self, signature: Any, context: Any) -> Any:
        for folder in _folders():
            with suppress(OSError):
                content = (folder / self._file_name(signature)).read_bytes()
                # Damaged machine code may well load, and then crash or miscount.
                if (data := content[_CHECKSUM_BYTES:]) and content.startswith(_checksum(data)):
                    self.folder = folder
                    rtsys.initialize(context)
                    return CompileResult._rebuild(context, *pickle.loads(data))
        return None

    def _stem(self) -> str:
        tools = sys.implementation.cache_tag, numba.__version__, llvmlite.__version__
        return f"{self.name}-{_digest((self._edition, tools, _target()))}"

    def _file_name(self, signature: Any) -> str:
        return f"{self._stem()}-{_digest([*map(str, normalize_signature(signature)[0])])}.kernel"


def processor() -> str:
    return _target()[1]


def writable_folder() -> Path | None:
    return next(filter(_is_writable, _places()), None)


def _places() -> list[Path]:
    asked = [Path(numba.config.CACHE_DIR, "mdl")] if numba.config.CACHE_DIR else []
    return [*asked, Path(__file__).with_name("__pycache__"), Path(user_cache_dir("numba"), "mdl")]


def _folders() -> list[Path]:
    """Where kernels are looked for: the places up to the first that can be written."""
    places, last = _places(), writable_folder()
    return places[: places.index(last) + 1] if last else places


def _is_writable(folder: Path) -> bool:
    with suppress(OSError):
        folder.mkdir(parents=True, exist_ok=True)
        # On Windows, `tempfile` takes a refusal for a clash of names, and tries billions more.
        (probe := folder / f"{uuid.uuid4().hex}.draft").touch()
        probe.unlink()
        return True
    return False


def _target() -> tuple[str, ...]:
    """The system, the processor and its features."""
    return tuple(cpu_target.target_context.codegen().magic_tuple())


def _digest(value: object) -> str:
    return hashlib.sha256(repr(value).encode()).hexdigest()[:16]


def _checksum(data: bytes) -> bytes:
    return zlib.crc32(data).to_bytes(_CHECKSUM_BYTES)
