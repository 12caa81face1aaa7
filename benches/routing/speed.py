"""Times picks and exact search among vectors of 384 dimensions, beside faiss's flat index.

    cargo build --release && python benches/routing/speed.py [--threads N]

The vectors are uniform on the sphere, where no tree prunes. Both searches must find the same neighbours. Our
times include the call from Python, and reading and naming the neighbours. It needs faiss, PyArrow and Linux.
"""

import argparse
import statistics
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable, Iterable
from pathlib import Path
from typing import Any

import faiss
import numpy as np
import pyarrow as pa
import pyarrow.parquet as pq
from numpy.typing import NDArray

import whichalgo

DIMENSIONS = 384
MODELS = 10
K = 15
RANDOM = np.random.default_rng(0)
# A child of this large process would start with its parent's peak.
PEAK_OF_CHILD = """\
import resource, subprocess, sys
subprocess.run(sys.argv[1:], check=True, capture_output=True)
print(resource.getrusage(resource.RUSAGE_CHILDREN).ru_maxrss)"""


def directions(count: int) -> NDArray[np.float32]:
    vectors = RANDOM.standard_normal((count, DIMENSIONS), dtype=np.float32)
    return np.asarray(vectors / np.linalg.norm(vectors, axis=1, keepdims=True))


def median_seconds(work: Callable[[Any], object], inputs: Iterable[Any]) -> float:
    def seconds(one: Any) -> float:
        started = time.perf_counter()
        work(one)
        return time.perf_counter() - started

    return statistics.median(map(seconds, inputs))


def picks() -> None:
    vectors = directions(10_000)
    names = np.arange(len(vectors)).astype(str)
    runs = {
        "problem": np.repeat(names, MODELS),
        "algorithm": np.tile([f"model-{model}" for model in range(MODELS)], len(vectors)),
        "accuracy": (RANDOM.random((len(vectors), MODELS)) < 0.5 + 3 * vectors[:, :MODELS]).ravel() * 1.0,
        "price": np.tile(np.arange(1.0, MODELS + 1), len(vectors)),
    }
    database = whichalgo.open(":memory:")
    database.ingest(results=runs, features={"problem": names, "embedding": vectors})
    selectors = {
        "auto": database.selector(),
        "auto, with a cost": database.selector(cost="price", cost_weight=0.01),
        "knn": database.selector(method="knn"),
    }
    for name, selector in selectors.items():
        print(f"a pick among 10,000 by {name}: {1e3 * median_seconds(selector.pick, directions(300)):.3f} ms")


def searches(folder: Path, threads: int, program: Path) -> None:
    vectors = directions(100_000)
    with whichalgo.open(folder / "store") as database:
        database.ingest(features={"problem": np.arange(len(vectors)).astype(str), "embedding": vectors})
    snapshot = whichalgo.open(folder / "store", read_only=True).snapshot()
    index = faiss.IndexFlatIP(DIMENSIONS)
    index.add(vectors)
    faiss.omp_set_num_threads(threads)

    def ours(queries: NDArray[np.float32]) -> whichalgo.Table:
        return snapshot.neighbors(features={"embedding": queries}, k=K, threads=threads, quiet=True)

    queries = directions(50)
    found = np.array(pa.table(ours(queries))["neighbor"].to_pylist(), dtype=int).reshape(-1, K)
    if (np.sort(found) != np.sort(index.search(queries, K)[1])).any():
        sys.exit("the two searches found different neighbours")
    for size, repeats in ((1, 60), (1000, 3)):
        batches = [directions(size) for _ in range(repeats)]
        own, peer = median_seconds(ours, batches), median_seconds(lambda one: index.search(one, K), batches)
        print(f"{size} among 100,000: {1e3 * own:.1f} ms, faiss {1e3 * peer:.1f} ms, ratio {peer / own:.2f}")

    pq.write_table(pa.table({"embedding": queries[:1].tolist()}), folder / "query.parquet")
    command = [program, "neighbors", "--store", folder / "store", "--features", folder / "query.parquet"]
    peak = 1024 * int(subprocess.check_output([sys.executable, "-c", PEAK_OF_CHILD, *map(str, command)]))
    print(
        f"opening and one query: {peak / 1e6:.0f} MB at most, {peak / vectors.nbytes:.2f} times the vectors"
    )


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("--threads", type=int, default=1, help="for both searches")
    parser.add_argument("--program", type=Path, default=Path("target/release/whichalgo"))
    arguments = parser.parse_args()
    picks()
    with tempfile.TemporaryDirectory() as folder:
        searches(Path(folder), arguments.threads, arguments.program)


if __name__ == "__main__":
    main()
