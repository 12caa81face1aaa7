"""Runs whichalgo beside its peers on generated stores, checks every answer, and prints the ratios.

Needs the packages of benches/requirements.txt, GNU or BSD `time`, and some 5 GB of temporary space.
"""

import argparse
import json
import os
import re
import shutil
import subprocess
import sys
import tempfile
from pathlib import Path
from typing import Any

import numpy as np
import peers
import pyarrow.parquet as pq
from generated import ALGORITHMS, FEATURES, Data, Floats, generate, scaled, wide, write_results
from peers import K, Rows, timed

ROOT = Path(__file__).resolve().parents[2]
CHECKED = 20


class Ours:
    """The benchmark program and the command, built once."""

    def __init__(self, cargo_flags: list[str]) -> None:
        command = ["cargo", "bench", "--bench", "scale", "--no-run", "--message-format", "json", *cargo_flags]
        lines = subprocess.run(
            command, cwd=ROOT, check=True, stdout=subprocess.PIPE, text=True
        ).stdout.splitlines()
        self.programs = {
            item["target"]["name"]: item["executable"]
            for item in map(json.loads, lines)
            if item.get("executable")
        }

    def job(self, *arguments: object) -> dict[str, Any]:
        """A job's report, with its peak memory in MB."""
        flag, pattern, unit = (
            ("-l", r"(\d+) +maximum resident", 1e6)
            if sys.platform == "darwin"
            else ("-v", r"Maximum resident.*: (\d+)", 1e3)
        )
        done = subprocess.run(
            ["time", flag, self.programs["scale"], *map(str, arguments)],
            capture_output=True,
            text=True,
            check=False,
        )
        if done.returncode:
            raise SystemExit(done.stderr)
        return {**json.loads(done.stdout), "memory": int(re.findall(pattern, done.stderr)[0]) / unit}

    def export(self, table: str, path: Path) -> Path:
        subprocess.run(
            [
                self.programs["whichalgo"],
                "export",
                "--store",
                "builtin:weka13",
                "--table",
                table,
                "--out",
                path,
            ],
            check=True,
        )
        return path


def compare(work: str, ours: float, peer: str, theirs: float) -> None:
    print(
        f"  {work:<34} {ours * 1e3:>11.3f} ms   {peer:<24} {theirs * 1e3:>11.3f} ms   {theirs / ours:>7.2f}x",
        flush=True,
    )


class Truth:
    """The true distances of the first queries' neighbours, by NumPy in double precision."""

    def __init__(self, data: Data) -> None:
        self.data = data
        queries = data.query_points[:CHECKED]
        rough = (data.points**2).sum(1) - 2 * queries @ data.points.T
        self.nearest = self.distances(np.argpartition(rough, 20 * K, axis=1)[:, : 20 * K])[:, :K]

    def distances(self, rows: Rows) -> Floats:
        return np.sort(
            np.linalg.norm(self.data.points[rows] - self.data.query_points[: len(rows), None], axis=2)
        )

    def check(self, who: str, rows: Any, tolerance: float = 1e-4) -> None:
        """Peers that compute in single precision may swap neighbours that are almost equally far."""
        found = self.distances(np.asarray(rows).reshape(-1, K)[:CHECKED])
        if not np.allclose(found, self.nearest[: len(found)], rtol=tolerance, atol=tolerance):
            raise SystemExit(f"{who} gave wrong neighbours")

    def check_ours(self, names: list[str]) -> None:
        self.check("whichalgo", [int(name[1:]) for name in names], 1e-12)


def searching(ours: Ours, data: Data, store: Path) -> None:
    truth, index = Truth(data), peers.flat_index(data.points)
    # The peers hold their vectors in memory, so our file is brought into the system's cache.
    with store.open("rb") as file:
        while file.read(1 << 24):
            pass
    report = ours.job("query", store, data.queries)
    truth.check_ours(report["single_answers"])
    truth.check_ours(report["batch_answers"])
    for name, search in peers.searches(data.points, index):
        seconds, rows = peers.one_by_one(search, data.query_points[:CHECKED])
        truth.check(name, rows)
        compare("one query", report["single"], name, seconds)
    batches = [timed(lambda: index.search(data.query_points.astype(np.float32), K)[1]) for _ in range(9)]
    truth.check("faiss", batches[0][1])
    compare("1,000 queries", report["batch"], "faiss", float(np.median([seconds for seconds, _ in batches])))
    opened = sorted(
        (ours.job("open", store, data.queries) for _ in range(3)), key=lambda job: job["seconds"]
    )[1]
    truth.check_ours(opened["answers"])
    seconds, rows = peers.faiss_from_disk(index, store.with_name("faiss"), data.query_points[:1])
    truth.check("faiss", rows)
    compare("open and rank by knn", opened["seconds"], "faiss", seconds)
    vectors = data.points.astype(np.float32)
    reading = min(timed(lambda: vectors @ vectors[0])[0] for _ in range(5))
    print(
        f"  reading every vector once takes BLAS "
        f"{reading * 1e3:.3f} ms ({vectors.nbytes / reading / 1e9:.0f} GB/s)"
    )
    print(f"  peak memory: {report['memory']:.0f} MB querying, {opened['memory']:.0f} MB opening")
    print(f"  {os.cpu_count()} threads answer {report['speed_up']:.2f} times as many queries as one")


def writing(ours: Ours, data: Data, store: Path, ingest_seconds: float) -> None:
    def on_a_copy(job: str, *rest: object) -> dict[str, Any]:
        copy = shutil.copy(store, store.with_name("copy"))
        # Otherwise the first insert's sync would pay for writing the whole copy to the disk.
        with open(copy, "r+b") as file:
            os.fsync(file.fileno())
        return ours.job(job, copy, data.queries, *rest)

    compare(
        "mlknn leave-one-out",
        ours.job("loo", store, 1)["seconds"],
        "scikit-learn search",
        peers.all_neighbours(data.points),
    )
    added = on_a_copy("add")
    if not added["equals_a_refit"]:
        raise SystemExit("MLkNN after inserts differs from a refit")
    compare("add one, then recommend", added["seconds"], "our build and fit", ingest_seconds + added["fit"])
    inserts = on_a_copy("insert")
    print(
        f"  {inserts['inserts']} single inserts: median {inserts['median'] * 1e3:.2f} ms, "
        f"worst {inserts['worst'] * 1e3:.1f} ms; a rescale {inserts['rescale']:.2f} s"
    )
    for method in ("knn", "auto"):
        picks = on_a_copy("pick", method)
        print(
            f"  pick by {method} during writes and a refit: median {picks['median'] * 1e6:.0f} us, "
            f"99th percentile {picks['p99'] * 1e6:.0f} us; made in {picks['fit']:.1f} s"
        )


def asking(ours: Ours, data: Data, store: Path) -> None:
    for way in (
        "auto",
        "br",
        "mlknn",
        "art",
        "filter",
        "filtered-auto",
        "algorithms",
        "quantile",
        "selector",
    ):
        report = ours.job("ask", store, data.queries, way)
        print(
            f"  {way:<14} first answer {report['first']:.1f} s, "
            f"later ones {report['later'] * 1e3:.2f} ms, {report['memory']:.0f} MB",
            flush=True,
        )


def one_store(ours: Ours, folder: Path, kind: str, rows: int, real: Floats) -> None:
    print(f"{rows:,} problems, {kind}")
    data, store = generate(folder, kind, rows, real), folder / "store"
    ingest = ours.job("ingest", store, data.results, data.features)
    ours.job("compact", store)
    export = ours.job("export", store, folder / "runs.parquet")
    size = store.stat().st_size / (rows * (FEATURES + ALGORITHMS) * 8)
    print(
        f"  ingest {ingest['seconds']:.2f} s, {ingest['memory']:.0f} MB; "
        f"export {export['seconds']:.2f} s, {export['memory']:.0f} MB; "
        f"file {size:.2f} times its raw numbers"
    )
    searching(ours, data, store)
    if (kind, rows) == ("realistic", 100_000):
        writing(ours, data, store, ingest["seconds"])
    if (kind, rows) == ("realistic", 1_000_000):
        asking(ours, data, store)


def weka13(ours: Ours, folder: Path) -> None:
    print("weka13", flush=True)
    subprocess.run([ours.programs["scale"]], check=True)
    files = {
        table: ours.export(table, folder / f"{table}.parquet") for table in ("runs", "features", "labels")
    }
    ours.job("ingest", folder / "store", files["runs"], files["features"])
    features, labels = wide(pq.read_table(files["features"])), wide(pq.read_table(files["labels"]))
    points, report = scaled(features, features[:0])[0], ours.job("loo", folder / "store", 21)
    seconds, loss = timed(lambda: peers.numpy_leave_one_out(points, labels))
    if abs(loss - report["hamming_loss"]) > 0.003:
        raise SystemExit(f"Hamming loss {report['hamming_loss']}, but NumPy has {loss}")
    compare("mlknn leave-one-out", report["in_memory"], "NumPy refits", seconds)
    compare("the same, from opening the file", report["seconds"], "NumPy refits", seconds)
    compare(
        "mlknn leave-one-out",
        report["in_memory"],
        "scikit-multilearn-ng",
        peers.multilearn_leave_one_out(points, labels),
    )


def ingesting(ours: Ours, folder: Path) -> None:
    print("10,000,000 runs in 5 folds, so that every label comes from a test")
    random, results = np.random.default_rng(0), folder / "results.parquet"
    write_results(results, random.random((100_000, ALGORITHMS)), 5, random)
    report, (seconds, count) = (
        ours.job("ingest", folder / "store", results),
        peers.sqlite_ingest(results, folder / "sqlite"),
    )
    ours.job("export", folder / "store", folder / "runs.parquet")
    if not count == pq.read_metadata(folder / "runs.parquet").num_rows == 10_000_000:
        raise SystemExit("some runs were lost")
    compare("ingest from Parquet", report["seconds"], "SQLite", seconds)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, epilog="Other flags go to cargo.")
    parser.add_argument("--sizes", default="1e3,1e4,1e5,1e6", help="numbers of problems")
    parser.add_argument("--parts", default="weka13,ingest,realistic,uniform")
    arguments, cargo_flags = parser.parse_known_args()
    ours = Ours(cargo_flags)
    for part in arguments.parts.split(","):
        for size in arguments.sizes.split(",") if part in ("realistic", "uniform") else [""]:
            with tempfile.TemporaryDirectory() as name:
                if size:
                    real = wide(pq.read_table(ours.export("features", Path(name) / "real.parquet")))
                    one_store(ours, Path(name), part, int(float(size)), real)
                else:
                    {"weka13": weka13, "ingest": ingesting}[part](ours, Path(name))


if __name__ == "__main__":
    main()
