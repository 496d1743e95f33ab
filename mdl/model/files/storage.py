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
from mdl.data.schema import Schema
from mdl.data.schema_file import schema_from_dict, schema_to_dict
from mdl.errors import ModelError
from mdl.evaluation.cutoffs import Cutoff
from mdl.evaluation.frontier import Folds, FrontierPoint, Pick
from mdl.evaluation.guarantees import Holdout
from mdl.evaluation.metrics import Fit, Level, Tally
from mdl.evaluation.profile import Profile
from mdl.evaluation.sample import Counted, Grouping, Sample, Weighing
from mdl.families import family_of
from mdl.language.grammar import Grammar
from mdl.language.primitives_file import Functions
from mdl.model.files.migrations import InclusiveCutoff, from_version_1
from mdl.model.files.redaction import redacted
from mdl.model.result import Result
from mdl.options import STORED, SearchOptions

FORMAT = "mdl-model"
VERSION = 3
_TABLE_SUFFIXES = (".csv", ".tsv", ".jsonl", ".parquet", ".xls", ".xlsx")
_PICK_FIELDS = ("program", "code", "value", "optimal", "lower_bound")
_PLAIN_FIELDS = ("objective", "proved_bits", "stopped", "class_weights", "fingerprint")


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
        **{name: getattr(result.options, name) for name in STORED},
        "directions": result.directions,
        "unsearched": result.unsearched,
        "true_class_weights": result.training.weights,
        "p_value": result.p_value,
        "profiles": {name: profile._asdict() for name, profile in result.profiles.items()},
        "test_where": result.test_where,
        "notices": result.notices,
        "ties_reach_cutoff": result.training.cutoff_type is InclusiveCutoff,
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
    programs = [*picks.values(), *map(result.grammar.parse, others)]
    return redacted(result.schema, result.grammar, programs)


def _fits_json(value: object) -> bool:
    return type(value) in (str, int, bool) or (type(value) is float and math.isfinite(value))


def _pick_entry(pick: Pick) -> dict[str, Any]:
    return {
        **{key: getattr(pick, key) for key in _PICK_FIELDS},
        **_sample_entry(pick.training.sample),
        **({"test": _sample_entry(pick.test.sample)} if pick.test else {}),
        **({"test_is_new": False} if pick.test and not pick.test.holdout else {}),
        **({"intervals": pick.test.intervals} if pick.test and pick.test.intervals else {}),
        **({"folds": pick.folds._asdict()} if pick.folds else {}),
    }


def _sample_entry(sample: Sample) -> dict[str, Any]:
    entry = _counted_entry(sample.counted)
    entry |= {"charge": sample.charge._asdict(), "count_column": sample.count_column}
    if sample.weighing:
        entry["weighing"] = weighing = sample.weighing._asdict()
        weighing |= _counted_entry(weighing.pop("counted"), "score_fit")
    if sample.grouping:
        entry["grouping"] = grouping = sample.grouping._asdict()
        grouping |= {key: _counted_entry(grouping[key]) for key in ("shares", "drawn")}
    return _stated(entry)


def _counted_entry(counted: Counted, key: str = "fit") -> dict[str, Any]:
    return {"tallies": counted.tallies, key: counted.fit and counted.fit._asdict()}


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
        return from_version_1(fields, where) if version == 1 else fields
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
        training = family_of(grammar).evaluation(
            *(tree, grammar, code.schema, text, codeword, _sample(entry), content["delta"]),
            weights=content.get("true_class_weights", content["class_weights"]),
            named_positive=content.get("positive"),
            cutoff_type=InclusiveCutoff if content.get("ties_reach_cutoff", True) else Cutoff,
        )
        test = replace(training, sample=_sample(entry["test"])) if "test" in entry else None
        intervals = {
            name: ends and tuple(ends) for name, ends in entry.get("intervals", {}).items()
        }
        holdout = Holdout(intervals=intervals or None) if entry.get("test_is_new", True) else None
        folds = Folds(**entry["folds"]) if "folds" in entry else None
        claims = float(entry["value"]), entry["optimal"], float(entry["lower_bound"])
        return Pick(training, *claims, test and test.trained_on(training, holdout), folds)

    picks = {name: pick(entry) for name, entry in content["picks"].items()}
    if picks[content["objective"]].program != content["program"]:
        raise ValueError("its program is not the one that its objective chose")
    return {
        "grammar": grammar,
        "schema": code.schema.as_read,
        "picks": picks,
        "frontier": tuple(FrontierPoint(**entry) for entry in content["frontier"]),
        "options": SearchOptions(**{name: content[name] for name in STORED if name in content}),
        "directions": dict(content.get("directions", {})),
        "unsearched": tuple(content.get("unsearched", ())),
        "is_from_file": True,
        "p_value": content.get("p_value"),
        "profiles": {name: Profile(**each) for name, each in content.get("profiles", {}).items()},
        "test_where": content.get("test_where"),
        "notices": tuple(content.get("notices", ())),
        "label_values": dict(content["label_values"]),
        **{name: content[name] for name in _PLAIN_FIELDS},
    }


def _sample(entry: Mapping[str, Any]) -> Sample:
    def counted(entry: Mapping[str, Any], key: str = "fit") -> Counted:
        fit = entry.get(key)
        fit = fit and Fit(**fit | {"levels": tuple(Level(*level) for level in fit["levels"])})
        return Counted(tuple(Tally(*tally) for tally in entry["tallies"]), fit)

    weighing, grouping = entry.get("weighing"), entry.get("grouping")
    if weighing:
        weighed = counted(weighing, "score_fit")
        weighing = Weighing(weighing["kind"], weighing["column"], weighed, weighing["squares"])
    if grouping:
        parts = {key: counted(grouping[key]) for key in ("shares", "drawn")}
        charge = Charge(*grouping["drawn_charge"])
        grouping = Grouping(**grouping | parts | {"drawn_charge": charge})
    charge = Charge(**entry["charge"])
    return Sample(counted(entry), charge, entry.get("count_column"), weighing, grouping)
