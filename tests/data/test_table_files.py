import gzip
import io
import subprocess
import sys
import zipfile
from dataclasses import replace
from datetime import date, datetime
from pathlib import Path

import openpyxl
import pytest
from table_views import cells, content, told

from mdl.data.schema import Column
from mdl.errors import DataError
from mdl.reading.sources import Source, read_rows, read_table

PLAIN = "size,town,label\n1.5,Málaga,a\n,Bern,b\n30,,a\n"
EXPECTED = content(
    read_table({"size": [1.5, None, 30], "town": ["Málaga", "Bern", None]}, ["a", "b", "a"])
)
SAME_TABLE = {
    "plain": PLAIN,
    "semicolons": PLAIN.replace(",", ";"),
    "tabs": PLAIN.replace(",", "\t"),
    "bars": PLAIN.replace(",", "|"),
    "spaces": 'size town label\n1.5  Málaga a\n"" Bern b\n30 "" a\n',
    "stated separator": "sep=:\n" + PLAIN.replace(",", ":"),
    "crlf": PLAIN.replace("\n", "\r\n"),
    "cr": PLAIN.replace("\n", "\r"),
    "no last line end": PLAIN.rstrip(),
    "padding": PLAIN.replace(",", " , "),
    "space before a quote": PLAIN.replace("Bern", ' "Bern"'),
    "separate accent": PLAIN.replace("á", "a\u0301"),
    "title": "Report,,\n,,\n" + PLAIN,
    "comments": "# made 2024-01-01\n# by Ann, Bob\n" + PLAIN,
    "details": "Exported,2024-01-01\n\n" + PLAIN,
    "group names": "Measures,,Outcome\n" + PLAIN,
    "fence": f"```csv\n{PLAIN}```\n",
    "blank rows": PLAIN.replace("b\n", "b\n\n  \n,,\n") + ",,\n\n",
    "trailing separator in the rows": PLAIN.replace("\n", ",\n").replace("label,", "label"),
    "byte order mark": PLAIN.encode("utf-8-sig"),
    "utf-16": PLAIN.encode("utf-16"),
    "cp1252": PLAIN.encode("cp1252"),
    "gzip": gzip.compress(PLAIN.encode(), mtime=0),
    "json lines": '{"size": 1.5, "town": "Málaga", "label": "a"}\n'
    '{"town": "Bern", "label": "b"}\n\n{"size": 30, "town": null, "label": "a"}\n',
}


@pytest.mark.parametrize("form", SAME_TABLE)
def test_every_form_gives_the_same_table(write, form):
    assert content(read_table(write(SAME_TABLE[form]))) == EXPECTED


@pytest.mark.parametrize("row_end", ["\n", ",\n", ",,\n"])
def test_a_blank_column_at_the_end_is_no_column(write, row_end):
    rows = PLAIN.partition("\n")[2].replace("\n", row_end)
    table = read_table(write(f"size,town,label,\n{rows},,,\n"))
    schema, *rest = content(table)
    assert schema.ignored == ()
    assert (replace(schema, ignored=()), *rest) == EXPECTED
    assert not table.notices


@pytest.mark.parametrize("cell", ["", "7"])
def test_the_width_of_the_header_does_not_depend_on_the_rows(write, cell):
    schema = read_table(write(f"a,,b,label\n1,{cell},2,x\n3,,4,y\n")).schema
    assert len(schema.columns) + len(schema.ignored) == 3


def test_a_late_cell_beyond_the_header_makes_no_column(write):
    with pytest.raises(DataError, match="'7' in cell 3, but the header has 2"):
        read_table(write("a,label\n" + "1,x,\n" * 200 + "2,y,7\n"))


def test_a_note_beside_an_excel_table_makes_no_column(tmp_path):
    book = openpyxl.Workbook()
    for row in (["a", "label"], [1.5, "x"], ["1,1", "y", None, "check"], [2, "x"]):
        book.active.append(row)
    book.save(tmp_path / "table.xlsx")
    table = read_table(tmp_path / "table.xlsx")
    assert (table.schema.target, table.schema.ignored) == ("label", ())
    assert table.rows.cells["a"].tolist() == [1.5, 1.1, 2]
    assert "right of the header" in table.notices[0]


def test_a_json_number_keeps_its_value_among_decimal_commas(write):
    table = read_table(write('{"a": 1.234, "y": "p"}\n{"a": "1,1", "y": "q"}\n'))
    assert table.rows.cells["a"].tolist() == [1.234, 1.1]


def test_a_plain_file_has_the_right_values_and_no_notice(write):
    table = read_table(write(PLAIN))
    assert table.schema.columns == (
        Column("size", "number", missing=True, low=1.5, high=30, decimals=1),
        Column("town", "category", missing=True, categories=("Bern", "Málaga")),
    )
    assert cells(table.rows, "town") == ["Málaga", "Bern", None]
    assert (table.schema.target, table.schema.labels, table.notices) == ("label", ("a", "b"), ())


def test_standard_input(monkeypatch):
    monkeypatch.setattr(sys, "stdin", io.TextIOWrapper(io.BytesIO(PLAIN.encode())))
    assert content(read_table("-")) == EXPECTED


@pytest.mark.parametrize("name", ["BMI", "MZ", "ID3", "GIF", "RIFF", "OggS", "PAR1", "PK"])
def test_a_first_name_may_look_like_the_mark_of_a_format(write, name):
    assert cells(read_table(write(f"{name},y\n1,a\n")).rows, name) == [1]


@pytest.mark.parametrize("end", ["\n", "\r\n", "\r"])
@pytest.mark.parametrize(("before", "after"), [(0, 0), (0, 40_000), (40_000, 0)])
def test_stray_quotes_lose_no_row_in_silence(write, before, after, end):
    def read(*lines):
        rows = ["a,b,y", *['7,"ok",p'] * before, *lines, *["8,ok,q"] * after, ""]
        return read_table(write(end.join(rows)))

    for last in ('4,"qux,q', "4,qux,q"):
        with pytest.raises(DataError, match=f"line {before + 2} has a quote that is never closed"):
            read('1,"foo,q', "2,bar,p", "3,baz,p", last)
    with pytest.raises(DataError, match=f"line {before + 2} has a quote that is never closed"):
        read('1,foo,"q')
    with pytest.raises(DataError, match=f"line {before + 4} has 2 cells"):
        read('1,"x', 'y",p', "2,q")
    assert f"one row of lines {before + 2} to {before + 3}" in told(read('1,",p', '2,",q'))
    table = read('1,5" nail,p', '2,"a" b,p', '3, "c,d",p', '4,"e', 'f",p')
    assert [text[0] for text in cells(table.rows, "b")[before : before + 4]] == [*"5ace"]
    assert (table.rows.count, table.notices) == (before + 4 + after, ())


def test_a_workbook_s_first_visible_sheet_or_the_named_one_is_read(tmp_path):
    book, path = openpyxl.Workbook(), tmp_path / "book.xlsx"
    book.active.sheet_state = "hidden"
    for sheet in (book.active, book.create_sheet("shown"), book.create_sheet("last")):
        sheet.append(["x", "y"])
        sheet.append([1, sheet.title])
    book.active = 1
    book.save(path)
    assert read_table(path).schema.labels == ("shown",)
    assert "--sheet" in told(read_table(path))
    table = read_table(path, sheet="last")
    assert (table.schema.labels, table.notices) == (("last",), ())
    with pytest.raises(DataError, match="no sheet 'lost', only 'Sheet', 'shown', 'last'"):
        read_table(path, sheet="lost")


@pytest.mark.parametrize("error", openpyxl.cell.cell.ERROR_CODES)
def test_an_excel_error_is_read_as_in_its_csv(write, tmp_path, error):
    book = openpyxl.Workbook()
    for row in [[], [None, "x", "y"], [None, 1, "a"], [None, error, "b"], [None, None, "b"]]:
        book.active.append(row)
    book.save(tmp_path / "book.xlsx")
    table = read_table(tmp_path / "book.xlsx")
    assert content(table) == content(read_table(write(f"x,y\n1,a\n{error},b\n,b\n")))
    assert table.notices == (f"Column 'x': '{error}' read as missing.",)


def test_a_password_is_named():
    with pytest.raises(DataError, match="has a password"):
        read_table(Path(__file__).with_name("password.xlsx.gz"))


def test_excel(tmp_path):
    book = openpyxl.Workbook()
    for row in [["Report"], [], ["day", "code", "n", "label"]]:
        book.active.append(row)
    book.active.append([datetime(2024, 1, 31), "007", 2.5, 1])
    book.active.append([None, "010", 3, 0])
    book.create_sheet("notes")
    book.save(tmp_path / "book.xlsx")
    table = read_table(tmp_path / "book.xlsx")
    assert cells(table.rows, "day") == [date(2024, 1, 31).toordinal(), None]
    assert cells(table.rows, "code") == ["007", "010"]
    assert cells(table.rows, "n") == [2.5, 3]
    assert table.labels.tolist() == ["1", "0"]
    assert "Of 2 sheets" in told(table)


def test_excel_without_its_extra(write, monkeypatch):
    monkeypatch.setitem(sys.modules, "python_calamine", None)
    with pytest.raises(DataError, match="extra `excel`"):
        read_table(write(b"\xd0\xcf\x11\xe0"))


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("", "empty"),
        ("a,b\n", "header but no rows"),
        ("a,b\n1,\n", "no row has a label"),
        ("a\n1\n2\n", "only 'a'"),
        ("a,b,c\n1,2,x\n3,y\n4,5,z\n", "line 3 has 2 cells, but the header has 3"),
        ("Title\n\na,b\n1,x\n2,y,9\n3,z\n", "line 5 has 3 cells"),
        ("a,b\n1,2,x\n3,4,y\n", "line 2 has 3 cells"),
        ('a,b\n1,"x\n2,y\n', "line 2 has a quote that is never closed"),
        ("a,a,b\n1,2,x\n", "2 columns are named 'a'"),
        ("a,b\n" + "x" * 100_001 + ",y\n", "column 'a'.*limit"),
        ("a,b\n" + "x" * 200_000 + ",y\n", "limit"),
        ("a,b\n" + "".join(f"1,{n}.5\n" for n in range(1001)), "1,001 different labels"),
        ("," * 100_000 + "a\n" + "," * 100_000 + "b\n", "100,001 columns"),
        ('{"a": 1, "b": 2}\n{"a": \n', "line 2 is not valid JSON"),
        ('{"a": [1], "b": 2}\n{"a": 1, "b": 2}\n', "column 'a'.*list"),
        (gzip.compress(PLAIN.encode(), mtime=0)[:-9], "cannot read"),
        (b"PAR1\x15\x00", "Parquet"),
        (b"PK\x03\x04broken", "Excel"),
        (b"\x89PNG\r\n\x1a\n" + bytes(range(256)), "no text in"),
    ],
    ids=lambda value: ascii(value[:20]),
)
def test_refusals_name_the_cause(write, text, cause):
    with pytest.raises(DataError, match=cause):
        read_table(write(text))


def test_unknown_file_and_columns(write, tmp_path):
    with pytest.raises(DataError, match="No such file"):
        read_table(tmp_path / "absent.csv")
    with pytest.raises(DataError, match="did you mean 'town'"):
        read_table(write(PLAIN), target="twon")
    with pytest.raises(DataError, match="did you mean 'size'"):
        read_table(write(PLAIN), ignore=["sise"])
    with pytest.raises(DataError, match="cannot be ignored"):
        read_table(write(PLAIN), target="label", ignore=["label"])


def test_rows_without_a_label_are_named_and_leave_no_trace(write):
    table = read_table(write("n,id,label\nkg,p,\n1,q,a\n,,\n9,r,\n2,s,b\n"))
    assert table.schema.column("n") == Column("n", "number", low=1, high=2)
    assert table.row_numbers.tolist() == [2, 5]
    assert table.notices == ("Left out for having no label: rows 1, 4.",)


@pytest.mark.parametrize(
    ("text", "notice"),
    [
        ("Report\n" + PLAIN, "Skipped 1 line above the header"),
        ("1,2,3\n4,5,6\n", "--header-row 0"),
        (",a,b\n0,1,x\n1,1,y\n", "'column_1': the header gives no name"),
        ("a,b\nx,1\ny,1\nTotal,2\n", "Row 3 looks like a row of totals"),
        ("a,b\n1,NA\n2,x\n", "'NA' counts as a label"),
        ("a,b\nRed,x\nred,y\n", "'Red' and 'red' look alike"),
        ("a,b\n" + "".join(f"1,{n}.5\n" for n in range(20)), "looks continuous"),
        ("a,b\n" + "".join(f"{n},x\n" for n in range(20)), "identifier"),
        ("date,b\n45000,x\n45100,y\n", "day numbers"),
    ],
    ids=lambda value: ascii(value[:20]),
)
def test_notices(write, text, notice):
    assert notice in told(read_table(write(text)))


def test_quoted_cells_hold_separators_and_line_ends(write):
    table = read_table(write('a,b\n"x,\r\n""y""",1\nz,2\n'))
    assert cells(table.rows, "a") == ['x,\n"y"', "z"]


def test_new_rows_are_read_by_name_and_none_is_lost(write, caplog):
    schema = read_table(write(PLAIN)).schema
    rows = read_rows(write("TOWN,x,size\nOslo,,big\n,,\nBern,,2\n"), schema, {"town", "size"})
    assert cells(rows, "town") == ["Oslo", None, "Bern"]
    assert cells(rows, "size") == [None, None, 2]
    assert "'big' is not a number" in caplog.text
    assert read_rows(write("other,x\n1,2\n3,4\n"), schema, []).count == 2
    assert read_rows(write("size,town\n"), schema, ["size"]).count == 0
    with pytest.raises(DataError, match="no column 'size'"):
        read_rows(write("town,x\nBern,1\n"), schema, ["size"])


def test_a_blank_line_in_a_lone_column_is_a_row(write):
    schema = read_table(write(PLAIN)).schema
    rows = read_rows(write("town\nNew York\n\na;b\n"), schema, ["town"])
    assert cells(rows, "town") == ["New York", None, "a;b"]


def test_a_model_s_schema_is_kept_whatever_the_rows(write):
    schema = read_table(write(PLAIN)).schema
    table = Source(write("label,size\nc,99\n"), schema=schema).table(["size"])
    assert (table.schema, list(table.rows.cells)) == (schema, ["size"])
    assert "does not list the label 'c' of row 1" in told(table)


def test_a_small_file_imports_no_heavy_library(tmp_path):
    (tmp_path / "t.csv").write_bytes(PLAIN.encode())
    script = (
        "import sys, mdl; mdl.read_table('t.csv');"
        "import numpy; mdl.read_table(numpy.eye(2), numpy.arange(2) > 0);"
        "assert not {'pandas', 'numba'} & set(sys.modules)"
    )
    subprocess.run([sys.executable, "-c", script], cwd=tmp_path, check=True)


def test_a_zipped_table_may_be_about_licenses(tmp_path):
    with zipfile.ZipFile(tmp_path / "t.zip", "w") as archive:
        archive.writestr("licenses.csv", "a,y\n1,no\n2,yes\n")
        archive.writestr("LICENSE", "Free to use.")
        archive.writestr("README.txt", "About licenses.")
    assert read_table(tmp_path / "t.zip").rows.count == 2
