"""The commands that need only a table: `schema` and `srm`."""

from typing import Annotated, Any

import mdl
from mdl.cli import options
from mdl.cli.options import option
from mdl.cli.records import selection_record
from mdl.cli.terminal import deliver, emit, emit_json
from mdl.errors import check_name
from mdl.model.files.atomic import check_writable

_FAMILIES = ("histogram", "polynomial", "logistic", "depth", "length")


@options.takes(*options.TABLE)
def schema(data: options.Data, output: options.Output = None, **keywords: Any) -> None:
    """Write the inferred schema as TOML, to edit and pass back."""
    from mdl.data.schema_file import schema_to_toml

    if output is not None:
        check_writable(output, [data, keywords.get("schema")])
    deliver(schema_to_toml(mdl.read_table(data, **keywords).schema), output)


@options.takes(*options.TABLE, *options.GROUPS, "delta")
def srm(
    data: options.Data,
    family: Annotated[str, option("--family", "NAME", f"{', '.join(_FAMILIES)}.")],
    plot: Annotated[
        str | None, option("--plot", "FILE", "Draw error, penalty and bound (.png, .svg or .pdf).")
    ] = None,
    as_json: options.Json = False,
    **keywords: Any,
) -> None:
    """Run structural risk minimisation over a family of classes."""
    check_name("family", family, _FAMILIES)
    if plot is not None:
        check_writable(plot, [data, keywords.get("schema")])
    reading = {name: keywords.pop(name) for name in [*keywords] if name != "delta"}
    selection = getattr(mdl.srm, family)(mdl.read_table(data, **reading), **keywords)
    if as_json:
        emit_json(selection_record(family, selection))
    else:
        emit([str(selection)])
    if plot is not None:
        mdl.srm.plot(selection, plot)
