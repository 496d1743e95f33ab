"""The commands between programs and codewords: `encode`, `decode` and `enumerate`."""

import json
from typing import TYPE_CHECKING, Annotated, Any

import mdl
from mdl.cli import options
from mdl.cli.options import argument, option
from mdl.cli.terminal import emit, emit_json
from mdl.evaluation.text.wording import aligned

if TYPE_CHECKING:
    from mdl.coding.code import Code
    from mdl.language.program import Program


@options.takes(*options.TABLE, *options.LANGUAGE)
def encode(
    program: options.Program, data: options.Data, as_json: options.Json = False, **keywords: Any
) -> None:
    """Show a program's codeword, and what each bit pays for."""
    from mdl.coding.code import Code
    from mdl.coding.widening import widen
    from mdl.data.notices import notify
    from mdl.language.grammar import STRUCTURED
    from mdl.model.sources import resolve_unchanged

    language, primitives = keywords.pop("grammar", None), keywords.pop("primitives", None)
    given = resolve_unchanged(program, language, keywords.get("schema"), primitives)
    keywords["schema"] = given.schema_for(data, keywords.get("target"), keywords.get("schema"))
    schema = mdl.read_table(data, **keywords).schema
    grammar, tree, model, _ = given.for_table(schema, will_search=False)
    assert tree
    if grammar.name == STRUCTURED and language is None:
        notify(f"The grammar is {STRUCTURED}, so decoding needs --grammar {STRUCTURED}.")
    code = Code(grammar, model.schema if model else widen(schema, tree, grammar))
    if code.schema.as_read != schema:
        whose = "is the model's" if model else "was widened"
        notify(f"The schema {whose}, so decoding needs a --schema that says the same.")
    pieces = [(bits.to01(), role, text) for bits, role, text in code.explain(tree)]
    if as_json:
        listed = [dict(zip(("code", "role", "text"), piece, strict=True)) for piece in pieces]
        emit_json(_record(tree, code) | {"tests": len(tree.columns), "pieces": listed})
        return
    codeword = code.encode(tree).to01()
    rows = [[str(len(piece[0])), *piece] for piece in pieces]
    rows = [["bits", "code", "pays for", ""], *rows, [str(len(codeword)), "in all", "", ""]]
    emit([codeword, "", *aligned(rows, ">")])


@options.takes(*options.TABLE, *options.LANGUAGE)
def decode(
    bits: Annotated[str, argument("BITS", "A codeword, in the digits 0 and 1.")],
    data: options.Data,
    as_json: options.Json = False,
    **keywords: Any,
) -> None:
    """Show the program that a codeword stands for."""
    code = code_for(data, **keywords)
    tree = code.decode(bits)
    if as_json:
        emit_json(_record(tree, code) | {"tests": len(tree.columns)})
    else:
        emit([code.grammar.format(tree)])


@options.takes(*options.TABLE, *options.LANGUAGE)
def enumerate_(
    data: options.Data,
    max_bits: Annotated[int, option("--max-bits", "N", "The greatest length to list.", min=0)],
    as_json: options.Json = False,
    **keywords: Any,
) -> None:
    """List every program up to a length, shortest first."""
    from mdl.coding.census import enumerate_programs

    code = code_for(data, **keywords)
    records = (_record(tree, code) for tree in enumerate_programs(code, max_bits))
    emit(map(json.dumps if as_json else "{bits}  {code}  {program}".format_map, records))


def code_for(
    data: str, grammar: str | None = None, primitives: str | None = None, **reading: Any
) -> "Code":
    from mdl.coding.code import Code
    from mdl.model.sources import resolve

    return Code(resolve(None, grammar, primitives).grammar, mdl.read_table(data, **reading).schema)


def _record(tree: "Program", code: "Code") -> dict[str, object]:
    codeword = code.encode(tree).to01()
    return {"program": code.grammar.format(tree), "bits": len(codeword), "code": codeword}
