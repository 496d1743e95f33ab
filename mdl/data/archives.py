"""A file's bytes without their compression."""

import bz2
import gzip
import io
import lzma
import re
import zipfile
import zlib
from collections.abc import Callable

import pyarrow as pa

from mdl.data.notices import some
from mdl.data.parts import arrow_file
from mdl.errors import DataError

FAULTS = (
    OSError,
    EOFError,
    zlib.error,
    lzma.LZMAError,
    zipfile.BadZipFile,
    RuntimeError,
    ValueError,
)
"""What a damaged or an encrypted archive raises."""

_ASIDE = re.compile(
    r"(?i)(^|/)(__MACOSX/|\.|readme|licen[sc]e(\.txt)?$|index$)"
    r"|\.(names|md|pdf|html?)$|/$"
)
"""What comes in a zip file beside its table."""


def _unzipped(content: bytes) -> bytes:
    if not zipfile.is_zipfile(io.BytesIO(content)):
        raise DataError("it is a damaged zip file or Excel workbook")
    archive = zipfile.ZipFile(io.BytesIO(content))
    if {"[Content_Types].xml", "mimetype"} & {*archive.namelist()}:
        return content  # A workbook is a zip file too.
    names = [name for name in archive.namelist() if not _ASIDE.search(name)]
    if len(names) != 1:
        raise DataError(f"the zip file must hold one table, but holds {some(names) or 'none'}")
    return archive.read(names[0])


_BY_START: dict[bytes, Callable[[bytes], bytes]] = {
    rb"\x1f\x8b": gzip.decompress,
    rb"BZh\d1AY&SY": bz2.decompress,
    rb"\xfd7zXZ\x00": lzma.decompress,
    rb"\(\xb5/\xfd": lambda content: pa.CompressedInputStream(arrow_file(content), "zstd").read(),
    rb"PK(\x03\x04|\x05\x06)": _unzipped,
}


def unpacked(content: bytes) -> bytes:
    for start, unpack in _BY_START.items():
        content = unpack(content) if re.match(start, content) else content
    return content
