"""Users' primitives, from a mapping or from the Python file that the user names."""

import runpy
from collections.abc import Callable, Mapping
from pathlib import Path
from typing import Any, TypeAlias

from mdl.errors import GrammarError, check_type

Functions: TypeAlias = Mapping[str, Callable[..., Any]]
Primitives: TypeAlias = Functions | str | Path | None


def functions_of(primitives: Primitives) -> Functions:
    """The mapping itself, or the public functions of the file, which is run to find them."""
    wanted = "a mapping of names to functions, or a file's path"
    check_type("primitives", primitives, Mapping | str | Path | None, wanted)
    if not isinstance(primitives, str | Path):
        return primitives or {}
    if not Path(primitives).is_file():
        raise GrammarError(f"cannot read the primitives {str(primitives)!r}: there is no such file")
    try:
        names = runpy.run_path(str(primitives), run_name="mdl_primitives")
    except (Exception, SystemExit) as error:
        raise GrammarError(
            f"the primitives {str(primitives)!r} fail to load: {type(error).__name__}: {error}"
        ) from None
    return {name: value for name, value in names.items() if callable(value) and name[0] != "_"}
