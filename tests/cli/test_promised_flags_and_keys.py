"""Scripts written against a release keep working. These lists may only gain."""

import json

import pytest
import typer

from mdl.cli import app

TABLE = "--target --ignore --schema --encoding --sheet --header-row"
CODE = f"{TABLE} --grammar --primitives --json"
SEARCH = (
    f"{CODE} --delta --max-bits --max-depth --time --effort --memory --threads --class-weight "
    "--max-tests --positive --increasing --decreasing --start --cluster --output --test --folds "
    "--count --weight --group --independent --test-where --test-output --verbose"
)
TRADE_OFF = "--objective --rate --keep --refit --refit-start --scale --top"
USE = "--objective --primitives --output"
COMMANDS = {
    "learn": ("data", f"{SEARCH} {TRADE_OFF}"),
    "risk": ("data", f"{SEARCH} {TRADE_OFF}"),
    "shortest": ("data", f"{SEARCH} --all"),
    "predict": (
        "model_file data",
        f"{USE} --explain --probabilities --unweighted --cutoff --encoding --sheet --header-row "
        "--points --reasons --copy --json",
    ),
    "score": (
        "program data",
        f"{CODE} --objective --delta --holdout --output --cutoff --count --weight "
        "--group --independent --by --against",
    ),
    "export": ("model_file", f"{USE} --to --dialect --probability --unweighted --cutoff --points"),
    "report": (
        "model_file data",
        f"{USE} --holdout --cutoff --encoding --sheet --header-row --count --weight --group "
        "--independent --by --against",
    ),
    "drift": (
        "model_file data",
        "--objective --primitives --encoding --sheet --header-row --count --json",
    ),
    "encode": ("program data", CODE),
    "decode": ("bits data", CODE),
    "enumerate": ("data", f"{CODE} --max-bits"),
    "kraft": ("data", f"{CODE} --max-bits --codewords"),
    "schema": ("data", f"{TABLE} --output"),
    "srm": ("data", f"{TABLE} --group --independent --family --delta --plot --json"),
    "compile": ("", ""),
}

RULE = 'if x > 19 then "high" else "low"'
DOUBLE_ODDS = (
    "program bits code rows errors tests confusion certificate class_certificates delta declared "
    "positive log_loss auc saved_bits brier precision recall weighted_error baseline cutoffs "
    "count_column weight_column row_weights effective_rows group_column groups "
    "calibration_slope calibration_intercept bands"
)
MODEL = (
    f"{DOUBLE_ODDS} objective value optimal lower_bound proved_bits stopped class_weights seconds "
    "unsearched max_tests increasing decreasing p_value test_where notices "
    "grammar alternatives tied all_counted "
    "test folds frontier.log_loss frontier.test_error frontier.test_log_loss "
    "frontier.bits frontier.errors frontier.program frontier.weighted_error picks.program "
    "picks.bits picks.errors picks.value picks.optimal picks.lower_bound picks.certificate"
)
KEYS = [
    (["learn", "steps.csv", "--effort", "0.01"], MODEL),
    (["risk", "steps.csv", "--effort", "0.01"], MODEL),
    (["shortest", "steps.csv", "--effort", "0.01"], MODEL),
    (
        ["shortest", "steps.csv", "--max-bits", "3"],
        "program bits code errors objective optimal reason stopped proved_bits",
    ),
    (
        ["score", RULE, "steps.csv"],
        f"{DOUBLE_ODDS} holdout_bound class_holdout_bounds chances_from cutoff intervals "
        "by_column by against",
    ),
    (["encode", RULE, "steps.csv"], "program bits code tests pieces.code pieces.role pieces.text"),
    (["decode", "00", "steps.csv"], "program bits code tests"),
    (["enumerate", "steps.csv", "--max-bits", "2"], "program bits code"),
    (["kraft", "steps.csv", "--max-bits", "9"], "sum counts costs prefix_free clash compared_bits"),
    (
        ["srm", "steps.csv", "--family", "histogram"],
        "family chosen bound exact rows delta loss_name stopped assumed notices trials.name "
        "trials.loss trials.penalty trials.bound trials.exact trials.excess",
    ),
]


def test_the_commands_take_the_promised_arguments_and_flags():
    found = {
        name: (
            [each.name for each in command.params if each.param_type_name == "argument"],
            {flag for each in command.params for flag in each.opts if flag.startswith("-")},
        )
        for name, command in typer.main.get_command(app).commands.items()
    }
    assert found == {
        name: (arguments.split(), set(flags.split()))
        for name, (arguments, flags) in COMMANDS.items()
    }


@pytest.mark.parametrize(("arguments", "keys"), KEYS, ids=[case[0][0] for case in KEYS])
def test_json_has_the_promised_keys(mdl, arguments, keys):
    record = json.loads(mdl(*arguments, "--json").out.splitlines()[0])
    found = set(record)
    for key in found & {"frontier", "picks", "pieces", "trials"}:
        entries = record[key].values() if key == "picks" else record[key]
        found = found - {key} | {f"{key}.{inner}" for entry in entries for inner in entry}
    assert found == set(keys.split())


@pytest.mark.parametrize("command", ["learn", "risk"])
def test_the_evidence_has_the_promised_keys(mdl, command):
    asked = ("steps.csv", "--effort", "0.01", "--test", "25%", "--folds", "2", "--json")
    record = mdl(command, *asked).json
    assert record["test"].keys() == mdl("score", RULE, "steps.csv", "--json").json.keys()
    assert record["test"]["rows"] == 10
    folds = "folds error weighted_error auc log_loss columns agreement programs"
    assert [*record["folds"]] == folds.split()
    cutoffs = "chance points flagged precision recall least_recall specificity net_benefit"
    assert [*record["test"]["cutoffs"][0]] == cutoffs.split()


def test_a_cutoff_has_the_promised_keys(mdl):
    record = mdl("score", RULE, "steps.csv", "--cutoff", "high=0.25", "--json").json
    assert record["cutoff"] == {"label": "high", "chance": 0.25, "other": "low"}


def test_predictions_have_the_promised_columns(mdl, model):
    assert mdl("predict", model, "steps.csv").out.startswith("prediction\n")
    assert mdl("predict", model, "steps.csv", "--explain").out.startswith(
        "prediction,branch,rule\n"
    )
    assert mdl("predict", model, "steps.csv", "--explain", "--probabilities").out.startswith(
        "prediction,branch,rule,p_high,p_low\n"
    )
