"""Files as statisticians and the public collections keep them."""

import bz2
import io
import lzma
import zipfile
from datetime import date

import numpy as np
import pandas as pd
import pyarrow as pa
import pyreadstat
import pytest
import xlsxwriter

import mdl

ROWS = [(20 + 3 * n, n % 4, "no" if n % 3 else "yes") for n in range(15)]
BODY = "".join(f"{age},{debt},{late}\n" for age, debt, late in ROWS)
CSV = "age,debt,late\n" + BODY


@pytest.fixture
def read(tmp_path):
    def table(content, **options):
        (path := tmp_path / "file").write_bytes(
            content.encode() if isinstance(content, str) else content
        )
        return mdl.read_table(path, **options)

    return table


def rows_of(table):
    cells = (table.rows.cells[column.name].tolist() for column in table.schema.columns)
    return [*zip(*cells, table.labels.tolist(), strict=True)]


def names_of(table):
    return [*(column.name for column in table.schema.columns), table.schema.target]


@pytest.mark.parametrize(
    "text",
    [
        BODY,
        "big,red,yes\nsmall,blue,no\nbig,blue,no\nsmall,red,yes\n",
        "big,red,yes\nsmall,blue,no\n" * 10,
        "1,1,5,0\n2,1,3,1\n1,2,4,0\n",
        "aardvark,1,0,4\nbass,0,1,2\nbear,1,0,4\ncarp,0,1,2\n",
        "2024-01-05,3.5,a\n2024-01-09,?,b\n2024-02-01,2.5,a\n",
    ],
)
def test_a_file_without_a_header_keeps_every_row(read, text):
    table = read(text)
    assert (table.rows.count, names_of(table)[0]) == (text.count("\n"), "column_1")
    assert "--header-row 1" in table.notices[0]


@pytest.mark.parametrize("header", ["0,1,2", "1,2,late", "2019,2020,late", "age,2,late"])
def test_numbers_can_be_names(read, header):
    assert rows_of(read(f"{header}\n{BODY}")) == ROWS


def test_the_header_row_can_be_stated(read, tmp_path):
    assert read(BODY, header_row=1).rows.count == len(ROWS) - 1
    assert read(CSV, header_row=0).rows.count == len(ROWS) + 1
    assert names_of(read("X1,X2,Y\n" + CSV, header_row=2)) == ["age", "debt", "late"]
    with pytest.raises(mdl.MdlError, match="ends before"):
        read(CSV, header_row=50)
    mdl.score('if column_1 > 30 then "no" else "yes"', read(BODY), output=tmp_path / "m.json")
    (tmp_path / "one.data").write_text("99,1\n")
    assert mdl.load(tmp_path / "m.json").predict(tmp_path / "one.data").tolist() == ["no"]


def test_a_second_header_is_named(read):
    with pytest.raises(mdl.MdlError, match=r"row 2, .*second header.*--header-row 2"):
        read("X1,X2,Y\n" + CSV)


def test_oranges_types_and_roles_are_read(read):
    body = "".join(f"{late}\t{age}\t{debt}\tn{age}\n" for age, debt, late in ROWS)
    table = read("late\tage\tdebt\tname\nd\tc\td\ts\nclass\t\t\tmeta\n" + body)
    assert rows_of(table) == [(age, str(debt), late) for age, debt, late in ROWS]


@pytest.mark.parametrize("separator", [" ", "\t", ","])
def test_rs_header_lacks_the_row_names(read, separator):
    body = "".join(
        f'"{at}",{age},{debt},"{late}"\n' for at, (age, debt, late) in enumerate(ROWS, 1)
    )
    table = read(('"age","debt","late"\n' + body).replace(",", separator), ignore=["rownames"])
    assert (names_of(table), rows_of(table)) == (["age", "debt", "late"], ROWS)


def test_arff_has_kinds_dates_gaps_and_sparse_rows(read):
    head = (
        "% A note\n@RELATION t\n@attribute 'a b' numeric\n@attribute grade {1,2,é}\n"
        '@attribute day date "yyyy-MM-dd"\n@attribute class {no,yes}\n@data\n'
    )
    table = read(head + "1.5,2,2024-01-31,yes\n?,?,?,no\n{2 2024-02-01}\n")
    assert [column.kind for column in table.schema.columns] == ["number", "category", "date"]
    assert rows_of(table)[::2] == [(1.5, "2", 738916, "yes"), (0, "1", 738917, "no")]
    assert rows_of(table)[1][1] is None
    with pytest.raises(mdl.MdlError, match=r"ARFF file .* line 8"):
        read(head + "1.5,7,2024-01-31,yes\n")


@pytest.mark.parametrize("form", ["dta", "sav", "xport"])
def test_stata_spss_and_sas_bring_their_labels_and_missing_codes(tmp_path, form):
    frame = pd.DataFrame({"age": [30, 77, None], "day": [date(2024, 1, 31)] * 3, "ill": [1, 2, 1]})
    options = {"variable_value_labels": {"ill": {1: "no", 2: "yes"}, "age": {77: "refused"}}}
    options = {"dta": options, "sav": options | {"missing_ranges": {"age": [77]}}, "xport": {}}
    getattr(pyreadstat, f"write_{form}")(frame, str(path := tmp_path / "file"), **options[form])
    table = mdl.read_table(path)
    np.testing.assert_equal(table.rows.cells["age"], [30, np.nan if form == "sav" else 77, np.nan])
    assert table.schema.column("day").kind == "date"
    assert table.labels.tolist() == (
        ["1.0", "2.0", "1.0"] if form == "xport" else ["no", "yes", "no"]
    )
    path.write_bytes(path.read_bytes()[:200])
    with pytest.raises(mdl.MdlError, match="file cannot be read"):
        mdl.read_table(path)


def zipped(**files):
    with zipfile.ZipFile(file := io.BytesIO(), "w") as archive:
        for name, content in files.items():
            archive.writestr(name, content)
    return file.getvalue()


@pytest.mark.parametrize(
    "pack",
    [
        bz2.compress,
        lzma.compress,
        lambda b: pa.compress(b, "zstd", True),
        lambda b: zipped(t=b, README="x"),
    ],
    ids=["bz2", "xz", "zst", "zip"],
)
def test_a_compressed_table_is_read(read, pack):
    assert rows_of(read(pack(CSV.encode()))) == ROWS
    with pytest.raises(mdl.MdlError, match="cannot read"):
        read(pack(CSV.encode())[:-12])


def test_a_zip_of_two_tables_names_them(read):
    with pytest.raises(mdl.MdlError, match="holds 'train', 'test'"):
        read(zipped(train=CSV, test=CSV))


def workbook(**sheets):
    with xlsxwriter.Workbook(file := io.BytesIO()) as book:
        for name, rows in sheets.items():
            sheet = book.add_worksheet(name)
            for at, row in enumerate(rows):
                sheet.write_row(at, 0, row)
        sheet.write_formula(1, 0, "=1/0", None, "#DIV/0!")
    archive = zipfile.ZipFile(file)
    return zipped(
        **{n: archive.read(n).replace(b"#DIV/0!", b"#SPILL!") for n in archive.namelist()}
    )


def test_a_sheet_of_notes_is_passed_over_and_a_spill_is_missing(read):
    content = workbook(About=[["Made in 2024"], ["by us"]], Data=[["age", "debt", "late"], *ROWS])
    table = read(content)
    assert (rows_of(table)[1:], np.isnan(rows_of(table)[0][0])) == (ROWS[1:], True)
    assert all(word in " ".join(table.notices) for word in ("#SPILL!", "'About'", "--sheet"))
    with pytest.raises(mdl.MdlError, match=r"no column 'x'.*--sheet .* 'About'"):
        read(content, target="x")


@pytest.mark.parametrize("rows", [2000, 40_000])
def test_late_letters_tell_the_encoding(read, rows):
    text = "city,n,late\n" + "London,1,no\n" * rows + "Москва,2,yes\nНовосибирск,3,no\n"  # noqa: RUF001
    assert "Москва" in read(text.encode("cp1251")).schema.column("city").categories


def test_an_empty_slice_among_arrows_chunks_does_no_harm():
    days = pa.array([date(2020, 1, n) for n in range(1, 9)])
    for chunks in ([days[8:], days], [days, days[4:4]], [days[:3], days[3:3], days[3:]]):
        table = mdl.read_table(pa.table({"day": pa.chunked_array(chunks)}), [1, 2] * 4)
        assert table.rows.cells["day"].tolist() == [*range(737425, 737433)]


def test_a_separator_at_each_lines_end_leaves_the_certificate(read):
    rule = 'if age > 30 then "no" else "yes"'
    plain, ended = (mdl.score(rule, read(text)) for text in (CSV, CSV.replace("\n", ",\n")))
    assert (ended.charge, ended.certificate) == (plain.charge, plain.certificate)
