"""MariaDB, Spark and LibreOffice for the tests, each only where it is installed."""

import io
import os
import shutil
import subprocess
import time
from contextlib import contextmanager
from pathlib import Path

import openpyxl
import pyarrow as pa
import pytest
from pyarrow import parquet

_MYSQL_TYPES = {"bool": "BOOLEAN", "int64": "BIGINT", "double": "DOUBLE", "date32[day]": "DATE"}
_MYSQL_TYPES["timestamp[us]"] = "DATETIME"


def _program(name):
    path = os.pathsep.join([*os.get_exec_path(), "/usr/sbin"])
    return shutil.which(name, path=path) or pytest.skip(f"{name} is not installed")


@contextmanager
def mysql(folder):
    """Loads records, for a function from an expression to its values. The server has no network."""
    pymysql, server = pytest.importorskip("pymysql"), _program("mariadbd")
    socket = folder / "socket"
    settings = ["--skip-grant-tables", "--skip-networking", "--skip-innodb", "--user=root"]
    settings += ["--default-storage-engine=MyISAM", f"--datadir={folder}", f"--socket={socket}"]
    with subprocess.Popen([server, "--no-defaults", *settings]) as process:
        try:
            while not socket.exists():
                assert process.poll() is None
                time.sleep(0.05)
            cursor = pymysql.connect(unix_socket=str(socket), read_timeout=60).cursor()
            # This collation is the usual one, and ignores case, accents and trailing spaces.
            cursor.execute("CREATE DATABASE d COLLATE utf8mb4_general_ci")
            cursor.execute("USE d")

            def load(records):
                held = pa.Table.from_pylist(records).schema
                names = ("`" + name.replace("`", "``") + "`" for name in held.names)
                types = (_MYSQL_TYPES.get(str(each), "TEXT") for each in held.types)
                columns = ", ".join(map(" ".join, zip(names, types, strict=True)))
                cursor.execute(f"CREATE OR REPLACE TABLE t (rowid INTEGER, {columns})")
                rows = [[at, *record.values()] for at, record in enumerate(records)]
                cursor.executemany(
                    f"INSERT INTO t VALUES ({', '.join(['%s'] * len(rows[0]))})", rows
                )
                return select

            def select(expression):
                cursor.execute(f"SELECT {expression} FROM t ORDER BY rowid")
                return [value for (value,) in cursor.fetchall()]

            yield load
        finally:
            process.kill()


@contextmanager
def spark(folder):
    """Likewise, on one local thread."""
    sql, _ = pytest.importorskip("pyspark.sql"), _program("java")
    settings = {"spark.ui.enabled": "false", "spark.sql.codegen.wholeStage": "false"}
    settings |= dict.fromkeys(("spark.driver.host", "spark.driver.bindAddress"), "127.0.0.1")
    settings |= {"spark.sql.warehouse.dir": str(folder)}
    session = sql.SparkSession.builder.master("local[1]").config(map=settings).getOrCreate()

    def load(records):
        path = folder / f"{time.monotonic_ns()}.parquet"
        table = pa.Table.from_pylist(records)
        parquet.write_table(table.rename_columns([*map(str, range(table.num_columns))]), path)
        frame = session.read.parquet(str(path)).toDF(*table.column_names).cache()
        return lambda expression: [value for (value,) in frame.selectExpr(expression).collect()]

    try:
        yield load
    finally:
        session.stop()


def recalculated(folder, cases):
    """For each workbook and record, the first two columns of its sheet as a mapping."""
    program, book = _program("soffice"), openpyxl.Workbook()
    for workbook, record in cases:
        sheet, copy = openpyxl.load_workbook(io.BytesIO(workbook)).active, book.create_sheet()
        for cell in (cell for row in sheet for cell in row if cell.value is not None):
            copy[cell.coordinate] = cell.value
            copy[cell.coordinate].data_type = cell.data_type
        for name, typed in (row[:2] for row in copy.iter_rows(min_row=4, max_col=2)):
            if name.value is None:
                break
            if isinstance(cell := record[name.value], bool | str):
                typed.value, typed.data_type = str(cell).replace("\x1b", "_x001B_"), "s"
            else:
                typed.value = cell
    book.save(folder / "cases.xlsx")
    return [
        _two_columns(sheet) for sheet in converted(program, folder / "cases.xlsx").worksheets[1:]
    ]


def converted(program, path):
    profile = f"-env:UserInstallation={(path.parent / 'profile').as_uri()}"
    command = [_program(program), profile, "--headless", "--convert-to", "xlsx", "--outdir", "out"]
    subprocess.run([*command, path], cwd=path.parent, check=True, capture_output=True, timeout=300)
    return openpyxl.load_workbook(Path(path.parent, "out", path.name), data_only=True)


def _two_columns(sheet):
    found = {}
    for name, value in sheet.iter_rows(max_col=2, values_only=True):
        found.setdefault(name, value)
    return found
