"""The commands that need only a table: `schema` and `srm`."""

from typing import Annotated

from mdl.cli import options
from mdl.cli.options import option
from mdl.cli.terminal import deliver, emit, emit_json
from mdl.errors import MdlError, suggestion


def schema(
    data: options.Data,
    target: options.Target = None,
    ignore: options.Ignore = None,
    schema: options.Schema = None,
    output: options.Output = None,
) -> None:
    """Write the inferred schema as TOML, to edit and pass back."""
    from mdl.data.schema_file import schema_to_toml
    from mdl.model.atomic import check_writable
    from mdl.model.sources import table_in

    if output is not None:
        check_writable(output, [data, schema])
    deliver(schema_to_toml(table_in(data, target, ignore, schema).schema), output)


def srm(
    data: options.Data,
    family: Annotated[
        str, option("--family", "NAME", "histogram, polynomial, logistic, depth or length.")
    ],
    target: options.Target = None,
    ignore: options.Ignore = None,
    schema: options.Schema = None,
    delta: options.Delta = None,
    plot: Annotated[
        str | None, option("--plot", "FILE", "Draw error, penalty and bound (.png, .svg or .pdf).")
    ] = None,
    as_json: options.Json = False,
) -> None:
    """Run structural risk minimisation over a family of classes."""
    import mdl.srm
    from mdl.model.atomic import check_writable
    from mdl.model.sources import table_in
    from mdl.search.settings import Settings

    families = mdl.srm.FAMILIES
    if family not in families:
        hint = suggestion(family, families) or f"; choose {', '.join(families)}"
        raise MdlError(f"there is no family {family!r}{hint}")
    if plot is not None:
        check_writable(plot, [data, schema])
    table = table_in(data, target, ignore, schema)
    result = families[family](table, Settings.delta if delta is None else delta)
    if as_json:
        keys = ("bound", "exact", "rows", "delta", "loss_name", "stopped", "assumed", "notices")
        trial_keys = ("name", "loss", "penalty", "bound", "exact", "excess")
        emit_json(
            {"family": family, "chosen": result.chosen.name}
            | {key: getattr(result, key) for key in keys}
            | {"classes": [{key: getattr(t, key) for key in trial_keys} for t in result.trials]}
        )
    else:
        emit([str(result)])
    if plot is not None:
        mdl.srm.plot(result, plot)
