"""A table that is read in batches gives the counts of one that is held whole."""

from dataclasses import replace
from unittest.mock import patch

import dask.dataframe as dd
import numpy as np
import pyarrow as pa
import pytest
from local_cluster import local_cluster
from pyarrow import csv, dataset, parquet

import mdl
from mdl.cli import main
from mdl.errors import DataError

ROWS = 24_000
QUICK = {"effort": 0.04, "target": "y"}


def planted(noise=0.05):
    random = np.random.default_rng(0)
    a, b = random.integers(100, size=ROWS), random.normal(size=ROWS).round(2)
    c = random.choice([*"pqr"], ROWS).astype(object)
    y = (a > 60) & (c == "p") ^ (random.random(ROWS) < noise)
    a[20_000], b[21_000], c[22_000] = 140, np.nan, "rare"
    return pa.table({"a": a, "b": b, "c": c, "y": np.where(y, "yes", "no")})


def written(table, folder, ending="parquet"):
    (folder := folder / ending).mkdir()
    (folder / "_SUCCESS").touch()
    write = parquet.write_table if ending == "parquet" else csv.write_csv
    for at in range(4):
        write(table.slice(at * ROWS // 4, ROWS // 4), folder / f"{at}.{ending}")
    return folder


@pytest.fixture
def small_memory(monkeypatch):
    monkeypatch.setattr("mdl.model.large.passes.CELLS_PER_GIGABYTE", 20_000)
    monkeypatch.setattr("mdl.model.large.sampling.SAMPLED_CELLS_PER_GIGABYTE", 6000)
    monkeypatch.setattr("mdl.data.pieces.BATCH_CELLS", 50_000)
    monkeypatch.setattr("mdl.data.pieces.BLOCK_BYTES", 60_000)


def run(*words):
    with pytest.raises(SystemExit) as caught:
        main([*map(str, words)])
    return caught.value.code


def test_a_small_folder_pattern_or_dataset_is_one_table(tmp_path):
    folder, whole = written(planted(), tmp_path), mdl.read_table(planted(), target="y")
    sources = [
        folder,
        folder / "*.parquet",
        dataset.dataset(folder),
        written(planted(), tmp_path, "csv"),
    ]
    for source in sources:
        table = mdl.read_table(source, target="y")
        assert (table.schema, table.labels.tolist()) == (whole.schema, whole.labels.tolist())
    (sources[-1] / "9.csv").write_text("a,b,d,y\n1,2,p,no\n")
    with pytest.raises(
        DataError, match=r"9\.csv and the first file differ in having the column 'c'"
    ):
        mdl.read_table(sources[-1])
    assert run("learn", folder, "--output", folder / "0.parquet") == 2


@pytest.mark.parametrize("search", [mdl.learn, mdl.risk])
@pytest.mark.parametrize("form", ["parquet", "csv", "dask"])
def test_counts_and_schema_are_those_of_all_rows(search, form, tmp_path, small_memory, caplog):
    table = planted()
    X = dd.from_pandas(table.to_pandas(), 3) if form == "dask" else written(table, tmp_path, form)
    search(X, **QUICK, output=tmp_path / "m.json", progress=(shown := []).append)
    assert {progress.proved_bits for progress in shown} == {0}
    model, whole = mdl.load(tmp_path / "m.json"), mdl.read_table(table, target="y")
    assert "runs on a sample" in caplog.text
    assert "outside the schema" not in caplog.text
    plain = mdl.score(model, whole)
    assert (model.rows, model.confusion, model.optimal) == (ROWS, plain.confusion, False)
    assert (model.log_loss, model.auc) == pytest.approx((plain.log_loss, plain.auc))
    assert plain.certificate <= model.certificate < 0.08
    assert (model.schema.column("a").high, "rare" in model.schema.column("c").categories) == (
        140,
        True,
    )
    for point in model.frontier:
        assert point.errors == mdl.score(point.program, whole).errors


@pytest.mark.parametrize("title", [b"", b"Sales\n\n"])
def test_only_a_large_file_that_cannot_be_cut_gets_a_notice(title, tmp_path, small_memory, caplog):
    csv.write_csv(planted(), path := tmp_path / "t.csv")
    path.write_bytes(title + path.read_bytes())
    assert mdl.score('"no"', path).rows == ROWS
    assert ("A large file is loaded whole" in caplog.text) == bool(title)


def test_a_rare_label_and_a_rare_exception_are_learned(tmp_path, small_memory):
    a = np.random.default_rng(0).permutation(ROWS)
    b = np.random.default_rng(1).integers(3000, size=ROWS)
    y = np.where(a < 20, "rare", np.where((a > 12_000) & (b > 2), "high", "low"))
    model = mdl.shortest(written(pa.table({"a": a, "b": b, "y": y}), tmp_path), **QUICK)
    assert (model.rows, model.errors, model.optimal) == (ROWS, 0, False)


def test_a_test_share_and_whole_groups(tmp_path, small_memory):
    table = planted().append_column("person", pa.array(np.arange(ROWS) % 4000))
    model = mdl.learn(written(table, tmp_path), group="person", test=0.25, **QUICK)
    assert model.rows + model.test.rows == ROWS
    assert model.test.rows % 6 == 0
    assert 0.2 < model.test.rows / ROWS < 0.3
    assert model.test.errors / model.test.rows < model.test.holdout_bound < 0.2
    assert 100 < model.groups < 1000


def test_predict_score_and_drift_stream(tmp_path, request):
    table, path = planted(), tmp_path / "t.csv"
    csv.write_csv(table.set_column(2, "c", [[f'{c}\n"' for c in table["c"].to_pylist()]]), path)
    model = mdl.risk(path, **QUICK, output=tmp_path / "m.json")

    def results(name):
        for ending in ("csv", "parquet"):
            words = "--probabilities", "--copy", "a", "--output", tmp_path / f"{name}.{ending}"
            assert run("predict", tmp_path / "m.json", path, *words) == 0
        scores = [mdl.score(each, path) for each in (model, model.program)]
        return (
            (tmp_path / f"{name}.csv").read_bytes(),
            parquet.read_table(tmp_path / f"{name}.parquet").to_pydict(),
            [(each.confusion, round(each.log_loss, 9)) for each in scores],
            str(mdl.drift(model, path)),
        )

    whole = results("whole")
    request.getfixturevalue("small_memory")
    assert len(mdl.data.pieces.pieces_of(path, mdl.data.files.FileOptions()).pieces) > 3
    assert results("batches") == whole
    with path.open("a") as file:
        file.write("1,2\n")
    assert run("predict", tmp_path / "m.json", path, "--output", tmp_path / "failed.csv") == 2
    assert not [*tmp_path.glob("failed*"), *tmp_path.glob(".mdl*")]


def test_a_cluster_gives_the_same_model_though_a_worker_dies(tmp_path, small_memory):
    folder, shares = written(planted(), tmp_path), []
    alone = mdl.learn(folder, test=0.2, **QUICK)
    with local_cluster(2) as (client, processes):

        def kill(progress):
            shares.append(progress.share_done)
            if len(shares) == 1:
                processes[-1].kill()

        model = mdl.learn(folder, test=0.2, cluster=client, progress=kill, **QUICK)
    assert shares[:4] == [0.25, 0.5, 0.75, 1]
    assert (model.program, model.frontier) == (alone.program, alone.frontier)


def test_groups_too_large_to_sample_are_refused(tmp_path, small_memory):
    with pytest.raises(DataError, match="too few and too large"):
        mdl.learn(written(planted(), tmp_path), group="c", memory=0.1, **QUICK)


def test_a_pick_that_only_all_the_rows_justify_has_its_columns_profiled(tmp_path, small_memory):
    folder, recounted = written(planted(), tmp_path), mdl.model.large.recount.recounted

    def forgetful(model, *rest):
        return recounted(replace(model, profiles={}), *rest)

    with patch("mdl.learning.recounted", forgetful):
        model = mdl.learn(folder, **QUICK)
    assert model.profiles.keys() >= {"a", "c"}


@pytest.mark.parametrize("above", ["", "A title\na,b,y\n"])
def test_a_large_file_whose_first_line_is_no_header_gains_no_rows(above, tmp_path, small_memory):
    path = tmp_path / "t.csv"
    path.write_text(above + "".join(f"{n % 97},{n % 89}.5,{n % 2}\n" for n in range(ROWS)))
    assert mdl.learn(path, effort=0.01, independent=True).rows == ROWS


@pytest.mark.parametrize("pattern", ["parquet/?.parquet", "parquet/[0-3].parquet", "**/*.parquet"])
def test_no_output_replaces_a_file_that_a_pattern_reads(pattern, tmp_path):
    own = written(planted(), tmp_path) / "0.parquet"
    with pytest.raises(mdl.MdlError, match="it is an input of this run"):
        mdl.learn(tmp_path / pattern, output=own)


def test_what_was_proved_of_the_sample_is_not_claimed_of_all_rows(tmp_path, small_memory):
    model = mdl.learn(written(planted(), tmp_path), **QUICK, grammar="trees", max_bits=16)
    assert (model.proved_bits, model.optimal, model.stopped) == (0, False, "effort")


def test_no_block_of_text_ends_inside_a_quoted_cell(tmp_path, small_memory):
    path, note = tmp_path / "t.csv", '"' + "a line,\n" * 50 + '"'
    path.write_text("x,note,y\n" + "".join(f"{n},{note},{n % 2}\n" for n in range(1000)))
    pieces = mdl.data.pieces.pieces_of(path.parent, mdl.data.files.FileOptions()).pieces
    assert len(pieces) > 5
    assert mdl.read_table(path.parent).rows.cells["x"].tolist() == [*range(1000)]
