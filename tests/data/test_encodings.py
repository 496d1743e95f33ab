"""Files in the encodings that spreadsheets save."""

import pytest
from table_views import cells, told

from mdl.errors import DataError
from mdl.reading.sources import read_table

# An encoding, a column's name, and its cells.
GUESSED = [
    ("cp1252", "item", "Tea £3|Coffee £4|Jam"),
    ("cp1252", "Temp °C", "warm|cold|mild"),
    ("cp1252", "Price (€)", "low|high|fair"),
    ("cp1252", "area m²", "5 µg|±2|½ cup"),
    ("cp1252", "Größe", "München|Köln|Gießen"),
    ("cp1252", "durée", "Orléans|Besançon|Nîmes"),
    ("cp1252", "año", "Málaga|Córdoba|A Coruña"),
    ("cp1252", "beløb", "København|Århus|Næstved"),
    ("cp1251", "город", "Москва|Пермь|Казань"),
    ("cp1251", "answer", "да|нет|не знаю"),
    ("cp1251", "місто", "Київ|Львів|Харків"),
    ("cp1253", "πόλη", "Αθήνα|Θεσσαλονίκη|Πάτρα"),
    ("cp1254", "şehir", "İstanbul|Eskişehir|Muğla|Diyarbakır|Şanlıurfa"),  # noqa: RUF001
    ("cp1255", "עיר", "ירושלים|תל אביב|חיפה"),
    ("cp1256", "المدينة", "القاهرة|الرياض|دبي"),
    ("cp932", "都市", "東京|大阪|さいたま"),
    ("cp949", "도시", "서울|부산|인천"),
    ("gb18030", "城市", "北京|上海|广州"),
    ("big5", "城市", "臺北|高雄|花蓮"),
]


def saved(name, words, encoding):
    rows = "".join(f"{word},{at},yes\r\n" for at, word in enumerate(words))
    return f"{name},count,label\r\n{rows}".encode(encoding)


@pytest.mark.parametrize("repeats", [1, 50])
@pytest.mark.parametrize(("own", "name", "listed"), GUESSED)
def test_a_language_is_read_in_its_code_page_and_in_unicode(write, own, name, listed, repeats):
    words = listed.split("|") * repeats
    marked = ("utf-8", "utf-8-sig", "utf-16", "utf-32")
    for encoding in (own, "utf-16-le", "utf-16-be", *marked):
        table = read_table(write(saved(name, words, encoding)))
        assert cells(table.rows, name) == words, encoding
        assert ("encoding was guessed" in told(table)) == (encoding not in marked)


@pytest.mark.parametrize("encoding", ["cp1252", "utf-8", "utf-16"])
@pytest.mark.parametrize("rows", [0, 60_000])
@pytest.mark.parametrize("word", ["£x", "x €", "20°C", "ü", "£ € ° ü", "José Núñez", "São Paulo"])
def test_western_letters_are_read_wherever_they_stand(write, word, rows, encoding):
    table = read_table(write(("name,label\n" + "k,a\n" * rows + f"{word},yes\n").encode(encoding)))
    assert cells(table.rows, "name")[-1] == word
    assert ("guessed to be cp1252" in told(table)) == (encoding == "cp1252")


@pytest.mark.parametrize(
    ("encoding", "word"),
    [
        ("cp1252", "ü"),
        ("cp1252", "£ € ° ü"),
        ("cp1252", "José Núñez"),
        ("cp1250", "Michał Wąsik"),
        ("cp1250", "Šťastný"),
    ],
)
def test_where_the_guess_fails_the_notice_names_the_option_that_mends_it(write, encoding, word):
    path = write(f"x,y\n{word},b\n".encode(encoding))
    assert "name the encoding with --encoding" in told(read_table(path))
    assert cells(read_table(path, encoding=encoding).rows, "x") == [word]


@pytest.mark.parametrize("rows", [1, 60_000])
@pytest.mark.parametrize("text", ["x,y\n{}é,é", '{}{{"x": 1, "y": "é"}}é'], ids=["csv", "json"])
def test_a_file_that_ends_inside_a_character_is_refused(write, text, rows):
    row = "k,a\n" if text.startswith("x") else '{"x": 1, "y": 2}\n'
    with pytest.raises(DataError, match="no text in utf-8"):
        read_table(write(text.format(row * rows).encode()[:-1]))


@pytest.mark.parametrize("offset", [99_999, 100_000, 199_999, 200_000])
def test_the_end_of_the_sample_may_cut_a_letter(write, offset):
    top = ("x,y\n" + "k,a\n" * (offset // 4 - 2)).ljust(offset)
    table = read_table(write(f"{top}é,b\n"))
    assert (cells(table.rows, "x")[-1], table.notices) == ("é", ())


def test_a_late_byte_of_another_encoding_is_refused(write):
    with pytest.raises(DataError, match="no text in utf-8"):
        read_table(write(("x,y\n" + "é,a\n" * 60_000).encode() + "é,b\n".encode("cp1252")))


@pytest.mark.parametrize("rows", [100, 60_000])
def test_a_control_character_is_no_reason_for_a_guess(write, rows):
    table = read_table(write("x,y\n" + "k,a\n" * rows + "\x1a"))
    assert (table.rows.count, table.notices) == (rows, ())


@pytest.mark.parametrize("cell", ["\x1b[1m", "~{ab~}", "+AGE-", "<meta charset=windows-1252>é"])
def test_utf_8_is_never_taken_for_something_else(write, cell):
    table = read_table(write(f"x,y\n{cell},a\n"))
    assert (cells(table.rows, "x"), table.notices) == ([cell], ())


def test_an_encoding_may_be_named(write):
    path = write("y, город\n1, Пермь\n".encode("cp1251"))
    table = read_table(path, target="y", encoding="cp1251")
    assert (cells(table.rows, "город"), table.notices) == (["Пермь"], ())
    for wrong, cause in [
        ("utf-8", "no text in utf-8"),
        ("klingon", "no text encoding"),
    ]:
        with pytest.raises(DataError, match=cause):
            read_table(path, encoding=wrong)
    with pytest.raises(DataError, match="no Excel workbook"):
        read_table(path, sheet="a")
    with pytest.raises(DataError, match="are for files"):
        read_table([[1]], [0], encoding="cp1251")
