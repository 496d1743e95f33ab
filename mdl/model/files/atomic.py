"""Writing a file so that a reader finds the old content or the new, never a part."""

import errno
import glob
import os
import re
import secrets
import shutil
from collections.abc import Iterable, Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

from mdl.errors import MdlError


def write_file(path: str | Path, content: str | bytes | Iterable[bytes]) -> None:
    """Replace the file in one step. If that fails, the earlier file stays whole."""
    with _temporary_beside(path) as (temporary, target):
        with temporary.open("wb") as file:
            if target.exists():
                shutil.copymode(target, temporary)
            content = content.encode() if isinstance(content, str) else content
            file.writelines([content] if isinstance(content, bytes) else content)
            file.flush()
            os.fsync(file.fileno())
        os.replace(temporary, target)


def check_writable(path: str | Path, inputs: Iterable[object] = ()) -> None:
    """Refuse a path that cannot be written, or that is one of the files among `inputs`."""
    if path == "-":
        raise MdlError("cannot write '-': name a file, or leave the option out")
    for source in inputs:
        if isinstance(source, str | Path) and (_same_file(path, source) or _covers(source, path)):
            raise MdlError(f"cannot write {str(path)!r}: it is an input of this run")
    with _temporary_beside(path):
        pass


def _covers(source: str | Path, path: str | Path) -> bool:
    """Whether the path lies in a folder, or fits a pattern, that is read as one table."""
    place, target = os.path.abspath(source), Path(os.path.abspath(path))
    if os.path.isdir(place):
        return target.is_relative_to(place) and not target.name.startswith((".", "_"))
    if '"' in place or os.path.exists(place) or not re.search(r"[*?[]", place):
        return False
    found = glob.iglob(place, recursive=True)
    return target.match(place) or any(_same_file(path, each) for each in found)


def _same_file(path: str | Path, source: str | Path) -> bool:
    try:
        return os.path.samestat(os.stat(path), os.stat(0 if source == "-" else source))
    except (OSError, ValueError):
        return False


@contextmanager
def _temporary_beside(path: str | Path) -> Iterator[tuple[Path, Path]]:
    # Following links keeps them, and puts the new one on the file system of the real file.
    target = Path(os.path.realpath(path))
    temporary = target.parent / f".mdl-{secrets.token_hex(8)}.tmp"
    try:
        if os.fspath(path).endswith(os.sep) or (target.exists() and not target.is_file()):
            raise OSError(errno.EINVAL, "it is a folder or a device, not a file")
        if target.exists() and not os.access(target, os.W_OK):
            raise OSError(errno.EACCES, "it is read-only")
        temporary.touch(exist_ok=False)
        yield temporary, target
    except OSError as error:
        raise MdlError(f"cannot write {str(path)!r}: {error.strerror}") from None
    finally:
        with suppress(OSError):
            temporary.unlink()
