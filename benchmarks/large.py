"""Tables larger than memory: a planted rule and a planted score in folders of Parquet files.

Each figure is that of one `mdl` command with default settings. FOLDER gets about 2 GB of files.
"""

import argparse
import json
import os
import subprocess
import sys
import time
from pathlib import Path

import duckdb
import numpy as np
import pyarrow as pa
from pyarrow import parquet

import mdl
from mdl.coding.code import Code
from mdl.model.large.batches import Reader
from mdl.model.large.counting import count_programs
from mdl.model.large.passes import Passes, large_pieces
from mdl.precompile import compile_all
from mdl.reading.sources import Source

sys.path.append(str(Path(__file__).parent.parent / "tests"))
from local_cluster import local_cluster

ROWS_PER_FILE = 1_000_000


def write(path, seed):
    random, rows = np.random.default_rng(seed), ROWS_PER_FILE
    x = {f"x{at}": random.integers(1000, size=rows) / 10 for at in range(20)}
    x |= {f"n{at}": random.integers(10, size=rows) for at in range(6)}
    codes = random.integers(5, size=(4, rows))
    x |= {f"c{at}": pa.array([*"abcde"]).take(own) for at, own in enumerate(codes)}
    law = (x["x1"] > 60) & (codes[0] == 1) | (x["x7"] <= 15) & (x["n2"] > 4) & (x["x12"] > 30)
    points = 2 * (x["x3"] > 50) + 3 * (codes[1] == 2) - 2 * (x["x9"] <= 20) + x["n4"] // 2 - 5
    labels = {"rule": law ^ (random.random(rows) < 0.05)}
    labels["risk"] = random.random(rows) < 1 / (1 + 2 ** (-points / 2))
    parquet.write_table(pa.table(x | labels), path, compression="zstd")


def timed(*words):
    """The seconds, the gigabytes at their peak, and the output."""
    began = time.perf_counter()
    command = [sys.executable, "-m", "mdl", *map(str, words)]
    with subprocess.Popen(command, stdout=subprocess.PIPE, stderr=subprocess.DEVNULL) as process:
        output, (_, status, usage) = process.stdout.read(), os.wait4(process.pid, 0)
    if status:
        sys.exit(f"failed: {words}")
    return time.perf_counter() - began, usage.ru_maxrss * 1024 / 1e9, output


def main(folder, sizes):
    compile_all()
    for millions in sizes:
        (own := folder / str(millions)).mkdir(parents=True, exist_ok=True)
        for at in range(millions):
            if not (path := own / f"{at:03}.parquet").exists():
                write(path, at)
        for command, target, other in (("learn", "rule", "risk"), ("risk", "risk", "rule")):
            model = folder / f"{target}.json"
            options = "--target", target, "--ignore", other, "--output", model, "--json"
            seconds, peak, output = timed(command, own, *options)
            found = json.loads(output)
            print(f"{command}, {found['rows']:,} rows: {seconds:.1f} s, {peak:.2f} GB")
            print(f"    {found['program']}", flush=True)
            seconds, peak, _ = timed("predict", model, own, "--output", folder / "answers.csv")
            sql, began = mdl.export.export(mdl.load(model), "sql", "duckdb"), time.perf_counter()
            duckdb.sql(f"COPY (SELECT {sql} FROM '{own}/*.parquet') TO '{folder}/duckdb.csv'")
            theirs = time.perf_counter() - began
            print(f"    predict: {seconds:.1f} s, {peak:.2f} GB; DuckDB {theirs:.1f} s", flush=True)
    counting(own, mdl.load(folder / "rule.json"))


def counting(folder, model):
    source = Source(folder, schema=model.schema)
    table, code = large_pieces(source), Code(model.grammar, model.schema)
    reader = Reader.of(source, table, only=model.tree.columns)
    for workers in (1, 2):
        with local_cluster(workers) as (client, _):
            warm = Passes(table._replace(pieces=table.pieces[:4]), cluster=client)
            count_programs([model.tree], code, reader, warm)
            began = time.perf_counter()
            count_programs([model.tree], code, reader, Passes(table, cluster=client))
            print(f"counting on {workers} worker(s): {time.perf_counter() - began:.1f} s")


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path)
    parser.add_argument("--millions", type=int, nargs="+", default=[5, 50])
    arguments = parser.parse_args()
    main(arguments.folder, arguments.millions)
