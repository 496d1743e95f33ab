"""A table in pieces, each of which can be read by itself, on any machine that sees its file."""

import glob
import re
from collections.abc import Collection, Iterator, Sequence
from dataclasses import replace
from itertools import accumulate, islice
from pathlib import Path
from typing import Any, BinaryIO, NamedTuple, Protocol

import pyarrow as pa

from mdl.data.files import FileOptions, content_sheet, file_sheet
from mdl.data.memory import memory_sheet
from mdl.data.parquet import arrow_sheet, is_parquet
from mdl.data.raw import RawColumn, Sheet
from mdl.data.readings import tidy
from mdl.data.schema import PartialSchema
from mdl.errors import DataError

BATCH_CELLS, BLOCK_BYTES = 8_000_000, 32_000_000
_BYTES_PER_CELL = 6
_PROBED_LINES = 200
_SMALL_BYTES = 100_000
"""A file of this size is read whole, whatever it holds."""
_TEXT = (".csv", ".tsv", ".txt", ".jsonl", ".ndjson")


class Piece(Protocol):
    @property
    def name(self) -> str: ...

    def sheets(self, columns: Collection[str] | None = None) -> Iterator[Sheet]:
        """Its rows in batches. Columns other than those asked for may be left out."""


class Pieces(NamedTuple):
    pieces: Sequence[Piece]
    cells: float
    """About how many they hold together."""

    @property
    def uncut_cells(self) -> float:
        """About how many the largest file holds that can only be read whole."""
        sizes = (piece.path.stat().st_size for piece in self.pieces if isinstance(piece, _File))
        return max(sizes, default=0) / _BYTES_PER_CELL


def pieces_of(X: Any, file: FileOptions) -> Pieces | None:
    """Of a file, a folder, a pattern, an Arrow dataset or a Dask frame; else None."""
    package = type(X).__module__
    if package.startswith("pyarrow._dataset") and hasattr(X, "get_fragments"):
        return _of_dataset(X)
    if package.startswith("dask") and hasattr(X, "npartitions") and hasattr(X, "columns"):
        return Pieces([_Partition(X, at) for at in range(X.npartitions)], len(X) * len(X.columns))
    if not isinstance(X, str | Path) or X == "-" or not (paths := files_of(X)):
        return None
    if (is_one_file := Path(X).is_file()) and Path(X).stat().st_size < _SMALL_BYTES:
        return None
    try:
        if all(map(_is_parquet, paths)):
            found = _of_parquet(paths, X if Path(X).is_dir() else None)
        else:
            pieces = [piece for path in paths for piece in _of_file(path, file)]
            found = Pieces(pieces, sum(path.stat().st_size for path in paths) / _BYTES_PER_CELL)
    except (OSError, pa.ArrowException) as error:
        if is_one_file:
            return None
        raise DataError(f"cannot read {str(X)!r}: {error}") from None
    return found


def files_of(place: str | Path) -> list[Path]:
    """In the order of their names. Those that begin with . or _ are a writer's own notes."""
    if (path := Path(place)).is_file():
        return [path]
    if path.is_dir():
        found = [each for each in path.rglob("*") if not _is_note(each.relative_to(path).parts)]
    elif re.search(r"[*?[]", str(place)):
        found = [*map(Path, glob.glob(str(place), recursive=True))]
    else:
        return []
    if files := sorted(each for each in found if each.is_file()):
        return files
    raise DataError(f"there is no file in {str(place)!r}")


def _is_note(names: Sequence[str]) -> bool:
    return any(name.startswith((".", "_")) for name in names)


def _is_parquet(path: Path) -> bool:
    with path.open("rb") as file:
        return is_parquet(file.read(5))


def _of_parquet(paths: Sequence[Path], folder: str | Path | None) -> Pieces:
    from pyarrow import dataset

    options = dataset.ParquetReadOptions(coerce_int96_timestamp_unit="us")
    where: dict[str, Any] = {"format": dataset.ParquetFileFormat(options)}
    if folder is not None:
        where |= {"partitioning": "hive", "partition_base_dir": str(Path(folder).resolve())}
    files = [str(path.resolve()) for path in paths]
    found = dataset.dataset(files, **where)
    own = [fragment.physical_schema for fragment in found.get_fragments()]
    for path, schema in zip(paths, own, strict=True):
        _check_names(str(path), schema.names, own[0].names)
    # A column may be whole in one file and not in the next, or hold only blanks there.
    schema = pa.unify_schemas([found.schema, *own], promote_options="permissive")
    return _of_dataset(dataset.dataset(files, schema.with_metadata(own[0].metadata), **where))


def _of_dataset(dataset: Any) -> Pieces:
    fragments = (
        part
        for fragment in dataset.get_fragments()
        for part in getattr(fragment, "split_by_row_group", lambda own=fragment: [own])()
    )
    pieces = [_Fragment(fragment, dataset.schema) for fragment in fragments]
    return Pieces(pieces, dataset.count_rows() * len(dataset.schema))


def _of_file(path: Path, file: FileOptions) -> Iterator[Piece]:
    """Plain text is cut at the ends of lines that lie outside quotes."""
    if path.suffix.lower() not in _TEXT or path.stat().st_size <= BLOCK_BYTES or file.header_row:
        yield _File(path.resolve(), file)
        return
    with path.open("rb") as stream:
        if b"\0" in (first := stream.readline(BLOCK_BYTES)) or not first.endswith(b"\n"):
            yield _File(path.resolve(), file)
            return
        is_json = first.lstrip().startswith(b"{")
        header = b"" if is_json or file.header_row == 0 else first
        if header and not _is_header(header, stream, file):
            yield _File(path.resolve(), file)
            return
        # Each block would otherwise guess anew whether its first line is a header.
        file = file._replace(header_row=1) if header else file
        start = stream.seek(len(header))
        while block := stream.read(BLOCK_BYTES) + stream.readline():
            is_open = not is_json and block.count(b'"') % 2
            while is_open and (line := stream.readline()):
                is_open ^= line.count(b'"') % 2
            yield _Block(path.resolve(), file, header, start, start := stream.tell())


def _is_header(line: bytes, rest: BinaryIO, file: FileOptions) -> bool:
    """Whether a reader of the whole file would take its first line, and that alone, as header."""
    lines = [line, *islice(rest, _PROBED_LINES)]
    quotes = accumulate(each.count(b'"') for each in lines)
    start = b"".join(
        lines[: max((n for n, count in enumerate(quotes, 1) if not count % 2), default=1)]
    )
    try:
        guessed, told = (
            content_sheet(start, "", (), file._replace(header_row=row)) for row in (None, 1)
        )
        return guessed.names == told.names and len(guessed.load([0])[0]) == len(told.load([0])[0])
    except DataError:
        return False


class _File(NamedTuple):
    path: Path
    file: FileOptions

    @property
    def name(self) -> str:
        return self.path.name

    def sheets(self, columns: Collection[str] | None = None) -> Iterator[Sheet]:
        yield file_sheet(self.path, columns or (), self.file)


class _Block(NamedTuple):
    path: Path
    file: FileOptions
    header: bytes
    start: int
    stop: int

    @property
    def name(self) -> str:
        return f"{self.path.name} from byte {self.start:,}"

    def sheets(self, columns: Collection[str] | None = None) -> Iterator[Sheet]:
        with self.path.open("rb") as stream:
            stream.seek(self.start)
            content = self.header + stream.read(self.stop - self.start)
        yield content_sheet(content, self.name, columns or (), self.file)


class _Fragment(NamedTuple):
    fragment: Any
    schema: Any

    @property
    def name(self) -> str:
        return Path(getattr(self.fragment, "path", "the dataset")).name

    def sheets(self, columns: Collection[str] | None = None) -> Iterator[Sheet]:
        names = _among(self.schema.names, columns)
        size = max(1, BATCH_CELLS // max(len(names), 16))
        try:
            for batch in self.fragment.to_batches(
                self.schema, columns=names, batch_size=size, batch_readahead=0, use_threads=False
            ):
                if batch.num_rows:
                    yield arrow_sheet(pa.table(batch), self.schema.pandas_metadata or {})
        except (OSError, pa.ArrowException) as error:
            raise DataError(f"the file is damaged: {error}") from None


class _Partition(NamedTuple):
    frame: Any
    number: int

    @property
    def name(self) -> str:
        return f"partition {self.number}"

    def sheets(self, columns: Collection[str] | None = None) -> Iterator[Sheet]:
        part = self.frame[_among([*self.frame.columns], columns)].partitions[self.number]
        if len(rows := part.compute(scheduler="synchronous")):
            yield memory_sheet(rows, PartialSchema())


def _among(names: Sequence[Any], wanted: Collection[str] | None) -> list[Any]:
    """A record's name begins those of its columns. One column at least tells the number of rows."""
    if wanted is None:
        return [*names]
    folded = {name.casefold() for name in wanted}
    starts = {name[:at] for name in folded for at, mark in enumerate(name) if mark == "."}
    return [n for n in names if tidy(str(n)).casefold() in folded | starts] or [*names[:1]]


def _check_names(place: str, names: Sequence[str], first: Sequence[str]) -> None:
    if odd := sorted({*names} ^ {*first}):
        raise DataError(f"{place} and the first file differ in having the column {odd[0]!r}")


def sheets_of(piece: Piece, columns: Collection[str] | None = None) -> Iterator[Sheet]:
    """An error is made to name the piece."""
    try:
        for sheet in piece.sheets(columns):
            yield replace(sheet, hint=f"in {piece.name}")
    except DataError as error:
        raise DataError(f"{error} (in {piece.name})") from None


def stacked(columns: Sequence[Any]) -> Any:
    """Arrow arrays one after the other, as text if their types have nothing in common."""
    try:
        tables = [pa.table({"": column}) for column in columns]
        return pa.concat_tables(tables, promote_options="permissive").column(0)
    except pa.ArrowException:
        return pa.chunked_array([RawColumn(c).words.tolist() for c in columns], pa.string())


def first_sheet(found: Pieces) -> Sheet:
    first = next((sheet for piece in found.pieces for sheet in sheets_of(piece)), None)
    if first is None:
        raise DataError("the table is empty: it has a header but no rows")
    return first


def whole_sheet(found: Pieces) -> Sheet:
    """All the rows at once. Only the columns that are asked for get loaded."""
    first = first_sheet(found)
    is_text = isinstance(found.pieces[0], _File | _Block)

    def load(positions: Sequence[int]) -> list[RawColumn]:
        names, parts = [first.names[at] for at in positions], []
        for sheet in (s for piece in found.pieces for s in sheets_of(piece, [*map(tidy, names)])):
            if is_text:
                _check_names(sheet.hint.removeprefix("in "), sheet.names, first.names)
            places = positions if sheet.names == first.names else [*map(sheet.names.index, names)]
            parts.append([raw.as_arrow() for raw in sheet.load(places)])
            first.notices.extend(text for text in sheet.notices if text not in first.notices)
        return [RawColumn(stacked(column)) for column in zip(*parts, strict=True)]

    return replace(first, load=load, hint="")
