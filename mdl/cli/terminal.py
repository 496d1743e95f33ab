"""Results on standard output; notices and errors on standard error."""

import io
import json
import logging
import math
import os
import sys
from collections.abc import Iterable, Iterator, Mapping
from contextlib import contextmanager, suppress
from typing import Any

from mdl.errors import MdlError
from mdl.model.files.atomic import write_file


def emit(lines: Iterable[str]) -> None:
    """Print lines as they are. A reader that has gone away ends the output quietly."""
    on_terminal = sys.stdout.isatty()
    try:
        for line in lines:
            sys.stdout.write(f"{_harmless(line) if on_terminal else line}\n")
        sys.stdout.flush()
    except OSError as error:
        # Python flushes again on exit, which must not fail too.
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
        if not isinstance(error, BrokenPipeError):
            raise MdlError(f"cannot write to standard output: {error.strerror}") from None


def emit_json(content: Mapping[str, Any]) -> None:
    emit([json.dumps(_finite(content))])


def deliver(content: str | bytes, output: str | None) -> None:
    """To the file if there is one, and else to standard output."""
    if isinstance(content, str):
        content = content.removesuffix("\n") + "\n"
    if output is not None:
        write_file(output, content)
    elif content:
        emit([(content if isinstance(content, str) else content.decode()).removesuffix("\n")])


def complain(message: str) -> None:
    with suppress(OSError):
        print(_harmless(message), file=sys.stderr, flush=True)


def _harmless(text: str) -> str:
    """With escapes for the characters that could steer a terminal."""
    return "".join(c if c.isprintable() or c == "\n" else ascii(c)[1:-1] for c in text)


def _finite(value: Any) -> Any:
    """With null for the numbers that JSON lacks, and an object for each named tuple."""
    if hasattr(value, "_asdict"):
        value = value._asdict()
    if isinstance(value, Mapping):
        return {key: _finite(item) for key, item in value.items()}
    if isinstance(value, list | tuple):
        return [*map(_finite, value)]
    return None if isinstance(value, float) and not math.isfinite(value) else value


class _Notices(logging.Handler):
    def emit(self, record: logging.LogRecord) -> None:
        complain(record.getMessage())


@contextmanager
def standard_streams() -> Iterator[None]:
    """Notices go to standard error, and output that is no terminal is UTF-8 in any locale."""
    if isinstance(sys.stdout, io.TextIOWrapper):
        encoding = None if sys.stdout.isatty() else "utf-8"
        sys.stdout.reconfigure(encoding=encoding, errors="backslashreplace")
    logger, handler = logging.getLogger("mdl"), _Notices()
    logger.addHandler(handler)
    try:
        yield
    finally:
        logger.removeHandler(handler)
