"""The model file: versioned JSON that holds data and text, and never code."""

import hashlib
import json
import math
from collections.abc import Mapping
from dataclasses import replace
from functools import cache
from pathlib import Path
from typing import Any

import numpy as np

from mdl.coding.certificate import Charge
from mdl.coding.code import Code
from mdl.data.notices import notify
from mdl.data.schema import Schema
from mdl.data.schema_file import schema_from_dict, schema_to_dict
from mdl.errors import ModelError
from mdl.language.grammar import Grammar
from mdl.language.primitives_file import Functions
from mdl.model.chances import Fit, Level
from mdl.model.files.redaction import redacted
from mdl.model.measure import Score
from mdl.model.record import Counted, Grouping, Tally, Weighing
from mdl.model.result import Folds, FrontierPoint, Pick, Result

FORMAT = "mdl-model"
VERSION = 3
_TABLE_SUFFIXES = (".csv", ".tsv", ".jsonl", ".parquet", ".xls", ".xlsx")
_PLAIN_FIELDS = (
    *("objective", "proved_bits", "stopped", "rate", "max_bits", "max_depth"),
    *("class_weights", "fingerprint"),
)


def to_json(result: Result) -> str:
    grammar = result.grammar
    values = {
        text: value.item() if isinstance(value, np.number | np.bool_) else value
        for text, value in result.label_values.items()
    }
    content = {
        "format": FORMAT,
        "version": VERSION,
        "program": result.program,
        "delta": result.delta,
        **{name: getattr(result, name) for name in _PLAIN_FIELDS},
        "positive": result.positive,
        "max_tests": result.max_tests,
        "directions": result.directions,
        "unsearched": result.unsearched,
        "true_class_weights": result.training.weights,
        "p_value": result.p_value,
        "keep": result.keep,
        "refit": result.refit,
        "ties_reach_cutoff": result.training.ties_reach_cutoff,
        "label_values": {text: value for text, value in values.items() if _fits_json(value)},
        "picks": {name: _pick_entry(pick) for name, pick in result.picks.items()},
        "frontier": [_stated(point._asdict()) for point in result.frontier],
        "schema": schema_to_dict(result.schema if result.is_from_file else _redacted(result)),
        "grammar": {
            "name": grammar.name,
            "primitives": sorted(grammar.user_functions),
            "source": grammar.source,
        },
    }
    entries = content | {"checksum": _checksum(content)}
    lines = (f" {json.dumps(key)}: {json.dumps(value)}" for key, value in entries.items())
    return "{\n" + ",\n".join(lines) + "\n}\n"


def _redacted(result: Result) -> Schema:
    picks = {pick.program: pick.tree for pick in result.picks.values()}
    others = (point.program for point in result.frontier if point.program not in picks)
    return redacted(
        result.schema, result.grammar, [*picks.values(), *map(result.grammar.parse, others)]
    )


def _fits_json(value: object) -> bool:
    return type(value) in (str, int, bool) or (type(value) is float and math.isfinite(value))


def _pick_entry(pick: Pick) -> dict[str, Any]:
    score = pick.score
    return {
        "program": score.program,
        "code": score.code,
        "value": pick.value,
        "optimal": pick.optimal,
        "lower_bound": pick.lower_bound,
        **_counts_entry(score),
        **({"test": _counts_entry(pick.test)} if pick.test else {}),
        **({"test_is_new": False} if pick.test and pick.test.holdout_bits is None else {}),
        **({"folds": pick.folds._asdict()} if pick.folds else {}),
    }


def _counts_entry(score: Score) -> dict[str, Any]:
    weighing, grouping = score.weighing, score.grouping
    return _stated(
        {
            "tallies": score.tallies,
            "charge": score.charge._asdict(),
            "fit": _fit_entry(score.score_fit),
            "count_column": score.count_column,
            "weighing": weighing
            and weighing._asdict() | {"score_fit": _fit_entry(weighing.score_fit)},
            "grouping": grouping
            and grouping._asdict()
            | {"shares": _counted_entry(grouping.shares), "drawn": _counted_entry(grouping.drawn)},
        }
    )


def _counted_entry(counted: Counted) -> dict[str, Any]:
    return {"tallies": counted.tallies, "fit": _fit_entry(counted.score_fit)}


def _fit_entry(fit: Fit | None) -> dict[str, Any] | None:
    return fit._asdict() if fit else None


def _stated(entry: Mapping[str, Any]) -> dict[str, Any]:
    return {key: value for key, value in entry.items() if value is not None}


def _checksum(content: Mapping[str, Any]) -> str:
    # A tool that only reformats JSON may reorder keys and write 1.0 as 1.
    canonical = json.dumps(json.loads(json.dumps(content), parse_int=float), sort_keys=True)
    return hashlib.sha256(canonical.encode()).hexdigest()


def refuse_table(path: str | Path) -> None:
    if str(path).lower().removesuffix(".gz").endswith(_TABLE_SUFFIXES):
        raise ModelError(f"{str(path)!r} is a table; the model or the program comes before it")


def read_fields(path: str | Path, primitives: Functions) -> dict[str, Any]:
    """The fields of the `Result` in a file."""
    refuse_table(path)
    where = f"the model {str(path)!r}"
    try:
        content = json.loads(Path(path).read_bytes())
    except OSError as error:
        hint = "; `mdl score PROGRAM DATA --output FILE` makes a model" * ('"' in str(path))
        raise ModelError(f"cannot read {where}: {error.strerror}{hint}") from None
    except (ValueError, RecursionError):
        raise ModelError(f"{where} is damaged or is no model file: it is not valid JSON") from None
    if not isinstance(content, dict) or content.get("format") != FORMAT:
        raise ModelError(f"{str(path)!r} is no model file; `mdl learn --output FILE` writes one")
    if (version := content.get("version")) not in range(1, VERSION + 1):
        raise ModelError(f"{where} has version {version!r}, and this mdl reads 1 to {VERSION}")
    try:
        if content.pop("checksum", None) != _checksum(content):
            raise ValueError("its content does not match its checksum")
        needed = content["grammar"]["primitives"]
        if absent := [name for name in needed if name not in primitives]:
            raise ModelError(
                f"{where} needs the primitives {', '.join(map(repr, absent))}; "
                "give them with --primitives FILE, or primitives= in Python"
            )
        fields = _fields(content, {name: primitives[name] for name in needed})
        return _from_version_1(fields, where) if version == 1 else fields
    except ModelError:
        raise
    except (ValueError, LookupError, TypeError, AttributeError, RecursionError) as error:
        cause = error if isinstance(error, ValueError) else "an entry is absent or malformed"
        raise ModelError(f"{where} is damaged, or does not suit this mdl: {cause}") from None


def _fields(content: Mapping[str, Any], primitives: Functions) -> dict[str, Any]:
    grammar = Grammar(content["grammar"]["source"], primitives, content["grammar"]["name"])
    code = Code(grammar, schema_from_dict(content["schema"]))
    parse = cache(grammar.parse)

    def pick(entry: Mapping[str, Any]) -> Pick:
        text, codeword, tree = entry["program"], entry["code"], parse(entry["program"])
        if code.encode(tree).to01() != codeword:
            raise ValueError("a program does not match its codeword")
        score = Score(
            tree=tree,
            grammar=grammar,
            schema=code.schema,
            program=text,
            code=codeword,
            delta=content["delta"],
            weights=content.get("true_class_weights", content["class_weights"]),
            named_positive=content.get("positive"),
            ties_reach_cutoff=content.get("ties_reach_cutoff", True),
            **_counts(entry),
        )
        test = replace(score, **_counts(entry["test"])) if "test" in entry else None
        test = test and test.apart(score, entry.get("test_is_new", True))
        folds = Folds(**entry["folds"]) if "folds" in entry else None
        claims = float(entry["value"]), entry["optimal"], float(entry["lower_bound"])
        return Pick(score, *claims, test, folds)

    picks = {name: pick(entry) for name, entry in content["picks"].items()}
    if picks[content["objective"]].program != content["program"]:
        raise ValueError("its program is not the one that its objective chose")
    return {
        "grammar": grammar,
        "schema": code.schema,
        "picks": picks,
        "frontier": tuple(FrontierPoint(**entry) for entry in content["frontier"]),
        "max_tests": content.get("max_tests"),
        "directions": dict(content.get("directions", {})),
        "unsearched": tuple(content.get("unsearched", ())),
        "is_from_file": True,
        "p_value": content.get("p_value"),
        "keep": tuple(content.get("keep", ())),
        "refit": content.get("refit", False),
        "label_values": dict(content["label_values"]),
        **{name: content[name] for name in _PLAIN_FIELDS},
    }


def _counts(entry: Mapping[str, Any]) -> dict[str, Any]:
    def counted(entry: Mapping[str, Any], fit: Any) -> dict[str, Any]:
        return {
            "tallies": tuple(Tally(*tally) for tally in entry["tallies"]),
            "score_fit": fit and Fit(**fit | {"levels": tuple(Level(*e) for e in fit["levels"])}),
        }

    weighing, grouping = entry.get("weighing"), entry.get("grouping")
    if grouping:
        parts = {
            k: Counted(**counted(grouping[k], grouping[k]["fit"])) for k in ("shares", "drawn")
        }
        grouping = Grouping(
            **grouping | parts | {"drawn_charge": Charge(*grouping["drawn_charge"])}
        )
    return counted(entry, entry.get("fit")) | {
        "charge": Charge(**entry["charge"]),
        "count_column": entry.get("count_column"),
        "grouping": grouping,
        "weighing": weighing and Weighing(**weighing | counted(weighing, weighing["score_fit"])),
    }


def _from_version_1(fields: dict[str, Any], where: str) -> dict[str, Any]:
    result = Result(**fields)
    if result.declared and result.schema.ignored:
        notify(
            f"The certificate of {where} holds only if its ignored columns were chosen before "
            "the rows were seen; if they were not, learn it again."
        )
    return fields | {"unsearched": result.beyond_the_search()}
