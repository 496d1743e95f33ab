"""The program with the rows of its branches, and its codeword."""

import re
from collections import Counter
from collections.abc import Iterator

from mdl.coding.code import Code
from mdl.evaluation.evaluation import Evaluation
from mdl.evaluation.text.program import Shown, laid_out
from mdl.evaluation.text.wording import counted, percent
from mdl.export.page.markup import Markup, element, grid
from mdl.language.program import ColumnRef
from mdl.language.tokens import spell
from mdl.model.model import Model

_TOKEN = re.compile(r'("(?:[^"\\]|\\.)*"|`(?:[^`\\]|\\.)*`|[-+]?\d[\d.e+-]*|\w+)')
_HUES = 8
_WIDTH = 72


def program_table(evaluation: Evaluation) -> Iterator[Markup]:
    sizes = Counter({label: row.total() for label, row in evaluation.confusion.items()})
    hues = {label: f"hue{at}" for at, (label, _) in enumerate(sizes.most_common(_HUES))}
    widest = max(counts.total() for counts in evaluation.branch_counts)
    roles = {spell(label): "label" for label in evaluation.schema.labels}
    roles |= {spell(ColumnRef(name)): "column" for name in evaluation.tree.columns}

    wrong, positive = evaluation.branch_errors(), evaluation.positive
    titles = ["rows", *["wrong"] * (not evaluation.band_table())]
    titles += [spell(positive)] if positive else []

    def cells(branch: int | None) -> list[Markup]:
        if branch is None:
            return [element("td", colspan=len(titles) + 1)]
        counts = evaluation.branch_counts[branch]
        shares = (
            element(
                f"i.{hues.get(label, '')}",
                style=f"width:{rows / widest:.2%}",
                title=f"{spell(label)}: {counted(rows, 'row')}",
            )
            for label, rows in counts.most_common()
        )
        figures = {"rows": f"{counts.total():,}", "wrong": f"{wrong[branch]:,}"}
        share = percent(counts[str(positive)] / counts.total() if counts.total() else None)
        numbers = (element("td", figures.get(name, share), data_name=name) for name in titles)
        return [*numbers, element("td", element("div.bar", shares))]

    def text(part: Shown) -> Markup:
        notes = (element("code.meaning", line) for line in part.meanings)
        return element("td", (_highlighted(line, roles) for line in part.lines), notes)

    parts = [part for part in laid_out(evaluation, _WIDTH) if part.lines != [""]]
    if all(part.branch is None for part in parts):
        yield element("table.program.card", (element("tr", text(part)) for part in parts))
    else:
        rows = (element("tr", text(part), cells(part.branch)) for part in parts)
        yield grid("table.program", ["", *titles, "true labels"], rows)
        keys = [_key(hue, spell(label)) for label, hue in hues.items()]
        yield element("p.legend", keys, _key("", "others") if len(sizes) > _HUES else "")


def _highlighted(line: str, roles: dict[str, str]) -> Markup:
    def styled(token: str) -> str:
        role = "operator" if token[0].isalpha() else "column" if token[0] == "`" else "constant"
        return element(f"span.{roles.get(token, role)}", token)

    text = line.lstrip()
    parts = (styled(part) if at % 2 else part for at, part in enumerate(_TOKEN.split(text)))
    return element("code", parts, style=f"margin-left:{len(line) - len(text)}ch")


def _key(colour: str, text: str) -> Markup:
    return element("span", element(f"i.{colour}"), text)


def codeword(model: Model) -> Iterator[Markup]:
    spent: Counter[str] = Counter()
    chips = []
    for bits, role, text in Code(model.grammar, model.schema).explain(model.tree):
        kind = role if role in ("operator", "column", "label") else "constant"
        spent[kind] += len(bits)
        if bits or kind != "operator":
            meaning = element("span", text)
            chips.append(element(f"li.{kind}", element("b", bits.to01() or "free"), meaning))
    yield element("ol.codeword", chips)
    keys = (_key(kind, f"{kind}s: {counted(bits, 'bit')}") for kind, bits in spent.most_common())
    yield element("p.legend", keys)
