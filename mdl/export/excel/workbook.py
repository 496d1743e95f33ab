"""The sheet: a cell for each input, the result, and each line of the program with its formula."""

import io
from collections.abc import Iterator
from decimal import Decimal
from typing import Any, NamedTuple

from mdl.data.schema import Column, Hidden
from mdl.errors import MdlError, ProgramError
from mdl.evaluation.evaluation import Evaluation
from mdl.evaluation.text.chances import cutoff_line
from mdl.export.excel.formulas import Formulas, text
from mdl.export.translation import (
    end_of,
    named_labels,
    refuse_lists,
    require_built_in,
    source_columns,
)
from mdl.families import RULES, SCORECARDS, family_of
from mdl.language.cards import card_lines, term_text, terms_of
from mdl.language.lines import text_of
from mdl.language.program import Program
from mdl.language.tokens import spell

_LONGEST_FORMULA = 8192
_MOST_LABELS = 254
_FIRST_INPUT = 4
_WIDTH, _LINE_HEIGHT = 72, 15.5
_HINTS = {
    "number": "a number",
    "date": "a date",
    "time": "a date and a time",
    "category": "one of the list",
    "text": "any text",
}
_STYLES: dict[str, dict[str, Any]] = {
    "title": {"bold": True, "font_size": 14},
    "head": {"bold": True, "bottom": 1},
    "line": {"text_wrap": True, "valign": "top"},
    "note": {"font_color": "#626b75"},
    "result": {"bold": True, "align": "right"},
    "chance": {"bold": True, "num_format": "0.0%"},
    "points": {"num_format": "+0;-0;0", "valign": "top"},
    "number": {},
    "date": {"num_format": "yyyy-mm-dd"},
    "time": {"num_format": "yyyy-mm-dd hh:mm"},
    "category": {"num_format": "@"},
    "text": {"num_format": "@"},
}
_INPUT = {"bg_color": "#fff6d6", "border": 1, "border_color": "#c9c9c9", "align": "right"}


class _Line(NamedTuple):
    text: str
    depth: int = 0
    value: str | None = None
    """The formula of its points, or of a branch's chance."""
    applies: str | None = None
    label: int | None = None
    """The place among the schema's labels of the one that it counts for."""


def to_excel(evaluation: Evaluation) -> bytes:
    try:
        from xlsxwriter import Workbook
    except ImportError:
        raise MdlError("writing a workbook needs mdl's extra `excel`") from None
    require_built_in(evaluation.tree, evaluation.grammar, "Excel")
    refuse_lists(evaluation.tree, evaluation.schema, "Excel")
    book = Workbook(file := io.BytesIO(), {"in_memory": True})
    _Sheet(book, evaluation).write()
    book.close()
    return file.getvalue()


class _Sheet:
    """Rows are numbered from 1, as in a formula. Text is only ever written as a string."""

    def __init__(self, book: Any, evaluation: Evaluation) -> None:
        self._sheet = book.add_worksheet("Case")
        self._styles = {
            name: book.add_format(style | (_INPUT if name in _HINTS else {}))
            for name, style in _STYLES.items()
        }
        self._evaluation, self._labels = evaluation, evaluation.schema.labels
        self._columns = source_columns(evaluation.tree, evaluation.schema)
        cells = {column.name: f"$B${row}" for row, column in enumerate(self._columns, _FIRST_INPUT)}
        self._formulas = Formulas(evaluation.schema, cells)
        self._result_row = _FIRST_INPUT + len(cells) + 1
        has_many_totals = evaluation.tree.has_heading and evaluation.positive is None
        self._first_line = self._result_row + (2 * len(self._labels) + 3 if has_many_totals else 5)
        self._lines: list[_Line] = []

    def write(self) -> None:
        sheet, evaluation = self._sheet, self._evaluation
        self._text("A1", f"A program for {evaluation.schema.target}", "title")
        self._text(
            "A2", "Type one case into the shaded cells. Leave blank what is missing.", "note"
        )
        for row, column in enumerate(self._columns, _FIRST_INPUT):
            self._input(row, column)
        results = {RULES: self._rule, SCORECARDS: self._scorecard}[family_of(evaluation.tree)]()
        for row, (title, formula, style) in enumerate([*results], self._result_row):
            self._text(f"A{row}", title, "line")
            self._formula(f"B{row}", formula, style)
        for letter, title in zip("ABC", ("The program", "", "applies"), strict=True):
            is_shown = letter != "C" or evaluation.tree.body.is_if
            self._text(f"{letter}{self._first_line - 1}", title * is_shown, "head")
        style = "points" if evaluation.tree.has_heading else "chance"
        for row, line in enumerate(self._lines, self._first_line):
            self._text(f"A{row}", "    " * line.depth + line.text, "line")
            sheet.set_row(row - 1, _LINE_HEIGHT * (1 + (4 * line.depth + len(line.text)) // _WIDTH))
            self._formula(f"B{row}", line.value, style)
            self._formula(f"C{row}", line.applies, "line")
            self._formula(f"D{row}", None if line.label is None else str(line.label), "line")
        sheet.set_column("A:A", _WIDTH)
        sheet.set_column("B:C", 18)
        sheet.set_column("D:E", None, None, {"hidden": True})
        sheet.hide_gridlines(2)
        sheet.fit_to_pages(1, 0)
        sheet.set_selection(f"B{_FIRST_INPUT}")

    def _text(self, cell: str, content: str, style: str) -> None:
        self._sheet.write_string(cell, content, self._styles[style])

    def _formula(self, cell: str, formula: str | None, style: str) -> None:
        if formula and len(formula) > _LONGEST_FORMULA:
            raise ProgramError(
                f"cannot export to Excel: a formula would pass its limit of {_LONGEST_FORMULA:,} "
                "characters; learn a shorter program with --max-tests"
            )
        if formula:
            # With no stored result, every spreadsheet computes one on opening.
            self._sheet.write_formula(cell, f"={formula}", self._styles[style], "")

    def _input(self, row: int, column: Column) -> None:
        self._text(f"A{row}", column.name, "line")
        kind = "time" if column.times else column.kind
        self._sheet.write_blank(f"B{row}", None, self._styles[kind])
        self._text(f"C{row}", f" {_HINTS[kind]}", "note")
        rule: dict[str, Any] = {"validate": "custom", "value": f"=ISNUMBER(B{row})"}
        if column.kind == "category":
            # Each column's list has rows of its own in a hidden column.
            first = 1 + sum(len(c.categories) for c in self._columns[: row - _FIRST_INPUT])
            for at, category in enumerate(column.categories, first):
                self._text(f"E{at}", "" if isinstance(category, Hidden) else category, "note")
            listed = f"=$E${first}:$E${first + max(len(column.categories), 1) - 1}"
            rule = {"validate": "list", "source": listed, "error_type": "warning"}
        if column.kind != "text":
            message = f"This cell takes {_HINTS[column.kind]}, or a blank if it is missing."
            self._sheet.data_validation(f"B{row}", rule | {"error_message": message})

    def _add(self, line: _Line) -> str:
        """Returns the cell that tells whether the line applies."""
        self._lines.append(line)
        return f"C{self._first_line + len(self._lines) - 1}"

    def _branches(self, node: Program, gate: str, depth: int) -> Iterator[tuple[Program, str, int]]:
        """Adds the lines of the forks, and yields each branch with the cell that opens it."""
        word = "if"
        while node.is_if:
            condition, then, node = node.fork
            title = f"{word} {text_of(condition, self._evaluation.grammar)}"
            holds = f"AND({gate},{self._formulas.truth(condition)})"
            taken = self._add(_Line(title, depth, applies=holds))
            yield from self._branches(then, taken, depth + 1)
            word, gate = "else if", f"{gate},NOT({taken})"
        if word != "if":
            gate, depth = self._add(_Line("else", depth, applies=f"AND({gate})")), depth + 1
        yield node, gate, depth

    def _range(self, letter: str) -> str:
        return f"{letter}{self._first_line}:{letter}{self._first_line + len(self._lines) - 1}"

    def _rule(self) -> Iterator[tuple[str, str, str]]:
        evaluation, positive = self._evaluation, self._evaluation.positive
        chances = {label: evaluation.exported(label).branches for label in self._labels}
        for at, (branch, gate, depth) in enumerate(
            self._branches(evaluation.exported(), "TRUE", 0)
        ):
            label = str(end_of(branch))
            chance = f'IF({gate},{Decimal(end_of(chances[positive or label][at]))},"")'
            self._add(_Line(spell(label), depth, chance, None, self._labels.index(label)))
        reached = f'SUMIF({self._range("B")},">=0",{self._range("D")})'
        yield "Answer", f"CHOOSE({reached}+1,{self._listed(self._labels)})", "result"
        whose = "that answer" if positive is None else spell(positive)
        yield self._chance_title(whose), f"SUM({self._range('B')})", "chance"

    def _scorecard(self) -> Iterator[tuple[str, str, str]]:
        evaluation, labels = self._evaluation, self._labels
        tree, heading = evaluation.tree, evaluation.tree.heading
        self._add(_Line(card_lines(tree, evaluation.grammar)[0].text))
        for branch, gate, depth in self._branches(tree.body, "TRUE", 0):
            label = heading.label
            for term in terms_of(branch, label):
                if label != (label := term.label):
                    self._add(_Line(f"Points for {spell(label)}", depth))
                points = self._formulas.points(term)
                points = points if gate == "TRUE" else f'IF({gate},{points},"")'
                title = term_text(term, evaluation.grammar)
                self._add(_Line(title, depth + 1, points, None, labels.index(label)))
        sums = {
            k: f"SUMIF({self._range('D')},{at},{self._range('B')})" for at, k in enumerate(labels)
        }
        if (positive := evaluation.positive) is None:
            yield from self._of_many_labels(sums)
            return
        total, other = f"B{self._result_row + 2}", heading.against
        cutoff, least = evaluation.cutoff, heading.even_points
        test = f"{total}>{least!r}"
        if cutoff and cutoff.label == heading.label:
            test = f"{total}>={cutoff.least_lead(heading)}"
        elif cutoff:
            test = f"{total}>{-cutoff.least_lead(heading)}"
        title = f"Answer ({cutoff_line(evaluation)})" if cutoff else "Answer"
        yield title, f"IF({test},{text(heading.label)},{text(other)})", "result"
        doublings = f"({total}-({least!r}))/{heading.doubling * (-1 if positive != other else 1)}"
        yield (
            self._chance_title(spell(positive)),
            f"1/(1+2^MAX(MIN({doublings},1000),-1000))",
            "chance",
        )
        yield "Points", f"{sums[heading.label]}-{sums[other]}", "result"

    def _of_many_labels(self, sums: dict[str, str]) -> Iterator[tuple[str, str, str]]:
        """The named labels come first, in the order in which they win a tie."""
        heading, named = self._evaluation.tree.heading, named_labels(self._evaluation.tree)
        order = [*dict.fromkeys([*named, *self._labels])]
        first = self._result_row + 1 + len(order)
        own, every = (f"B{first}:B{first + len(some) - 1}" for some in (named, order))
        yield "Answer", f"CHOOSE(MATCH(MAX({own}),{own},0),{self._listed(named)})", "result"
        for row, label in enumerate(order, first):
            odds = f"2^MAX((B{row}-MAX({every}))/{heading.doubling},-1000)"
            self._formula(f"D{row}", odds, "line")
            chance = f"D{row}/SUM({every.replace('B', 'D')})"
            yield self._chance_title(spell(label)), chance, "chance"
        for label in order:
            even = f"-({heading.even_points!r})" * (label == heading.label and bool(heading.odds))
            yield f"Points for {spell(label)}", sums[label] + even, "result"

    def _listed(self, labels: Any) -> str:
        if len(labels) > _MOST_LABELS:
            raise ProgramError(
                f"cannot export to Excel: it chooses among {_MOST_LABELS} labels at most"
            )
        return ",".join(map(text, labels))

    def _chance_title(self, whose: str) -> str:
        is_shifted = self._evaluation.shift_notices(weighted=True)
        return f"{'Weighted chance' if is_shifted else 'Chance'} of {whose}"
