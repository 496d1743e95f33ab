from collections.abc import Callable
from pathlib import Path

import pytest

from mdl.data import delimited


@pytest.fixture(params=["standard library", "pyarrow"])
def write(
    request: pytest.FixtureRequest, tmp_path: Path, monkeypatch: pytest.MonkeyPatch
) -> Callable[[str | bytes], Path]:
    """Writes a file. Each test runs once with the reader of small files, once with the other."""
    if request.param == "pyarrow":
        monkeypatch.setattr(delimited, "LARGE_BYTES", 0)

    def write_file(content: str | bytes) -> Path:
        path = tmp_path / "table.csv"
        path.write_bytes(content.encode() if isinstance(content, str) else content)
        return path

    return write_file
