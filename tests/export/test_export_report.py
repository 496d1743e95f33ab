from xml.etree import ElementTree

import numpy as np
import pytest
from given_models import model_of

from mdl.evaluation.text.wording import percent_up
from mdl.export import report
from mdl.language.program import ColumnRef, Label
from mdl.language.tokens import spell
from mdl.reading.sources import read_table

TABLE = read_table({"size": range(100)}, ["small"] * 38 + ["large"] * 62)
PICKS = {"linear": '"large"', "two-part": 'if size < 40 then "small" else "large"'}


def parsed(page):
    return ElementTree.fromstring(page[page.index("<body>") : page.index("</html>")])


def text(element):
    return "".join(element.itertext())


def section(page, title):
    return next(found for found in parsed(page).iter("section") if found[0].text == title)


def cells(page, title):
    return [[*map(text, row)] for row in section(page, title).findall(".//tbody/tr")]


@pytest.fixture(scope="module")
def model():
    return model_of(TABLE, PICKS, proved=["linear"], proved_bits=9)


def test_branches_and_confusion_count_the_rows(model):
    page = report(model, TABLE)
    assert [row[:3] for row in cells(page, "Program")] == [
        ['if size < 40 then "small"', "40", "2"],
        ['else "large"', "60", "0"],
    ]
    assert cells(page, "Confusion matrix") == [['"large"', "60", "2"], ['"small"', "0", "38"]]
    assert f"at most {percent_up(model.certificate)}" in text(section(page, "Certificate"))


def test_the_pieces_make_up_the_codeword(model):
    pieces = section(report(model, TABLE), "What each bit pays for").iter("li")
    bits, meanings = zip(*([*map(text, piece)] for piece in pieces), strict=True)
    assert "".join(bits).replace("free", "") == model.code
    assert {"size", "40", '"small"', '"large"'} <= set(meanings)


def test_the_frontier_marks_every_pick_and_claims_only_what_is_proved(model):
    page = report(model, TABLE)
    assert cells(page, "Frontier") == [
        ["linear", str(model.frontier[0].bits), "38", "proved"],
        ["two-part", str(model.bits), "2", "unproved"],
    ]
    marks = {g.find("text").text: g.find("circle") for g in parsed(page).iter("g")}
    for axis in ("cx", "cy"):
        assert float(marks["linear"].get(axis)) < float(marks["two-part"].get(axis))
    assert "exact up to 9 bits" in page


def test_new_rows_are_scored_and_the_frontier_stays(model):
    fresh = read_table({"size": [1, 2, 99]}, ["small", "tiny", "large"], schema=model.schema)
    page = report(model, fresh)
    assert [row[1:3] for row in cells(page, "Program")] == [["2", "1"], ["1", "0"]]
    assert ['"tiny"', "0", "1", "0"] in cells(page, "Confusion matrix")
    assert "100 training rows" in page
    assert "does not list the label" in text(section(page, "Notices"))


def test_users_text_stays_text():
    evil = "</title></style><script>alert('é')</script>\"><img src=x>&lt;"
    table = read_table({evil: [evil, "b"]}, [evil, "b"], target=evil + "!")
    program = f'if {spell(ColumnRef(evil))} == {spell(evil)} then {spell(Label(evil))} else "b"'
    page = report(model_of(table, {"two-part": program}), table)
    assert page.isascii()
    assert " ".join(map(text, section(page, "Program").iter("code"))) == program
    assert not {"script", "img"} & {element.tag for element in parsed(page).iter()}
    assert page.count("</title></style>") == 0


def test_the_page_opens_with_the_decision_and_ends_with_the_codeword(model):
    new = read_table({"size": range(100)}, ["small"] * 37 + ["large"] * 63)
    page = report(model, new, holdout=True, cutoff={"small": 0.01})
    titles = [found[0].text for found in parsed(page).iter("section")]
    assert titles[:4] == ["Notices", "Program", "ROC curve", "Calibration"]
    assert titles[-1] == "What each bit pays for"
    assert [*map(text, parsed(page).iter("strong"))][:2] == ["100.0% recall", "37.0% precision"]
    assert cells(page, "Program")[1][:3] == ['else "small"', "60", "60"]
    assert [row[:2] for row in cells(page, "Cut-offs")] == [["0.92", "40"], ["0.016", "100"]]


def test_the_roc_curve_encloses_the_auc(model):
    curve = section(report(model, TABLE), "ROC curve").find(".//path[@class='curve']").get("d")
    x, y = np.array([spot.split() for spot in curve[1:].split("L")], float).T
    area = np.trapezoid((y - y[0]) / (y[-1] - y[0]), (x - x[0]) / (x[-1] - x[0]))
    assert area == pytest.approx(model.auc, abs=1e-3)


def test_the_page_loads_nothing(model):
    page = report(model, TABLE)
    assert not [mark for mark in ("http:", "https:", "src=", "href=", "url(") if mark in page]


def test_one_label_makes_a_page():
    table = read_table([[1], [2]], ["only", "only"])
    page = report(model_of(table, {"two-part": '"only"'}), table)
    assert cells(page, "Confusion matrix") == [['"only"', "2"]]


def test_many_labels_are_listed_in_pairs():
    table = read_table(np.arange(30).reshape(-1, 1), [f"k{n:02}" for n in range(30)])
    page = report(model_of(table, {"two-part": '"k00"'}), table)
    assert cells(page, "Confusion matrix") == [[f'"k{n:02}"', '"k00"', "1"] for n in range(30)]
