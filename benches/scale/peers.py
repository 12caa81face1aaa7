"""The peers. Each gives its seconds and its answers, which the caller checks."""

import sqlite3
import time
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import Any, TypeVar

import faiss
import numpy as np
import pyarrow.parquet as pq
import sqlite_vec
from generated import Floats
from numpy.typing import NDArray
from sklearn.neighbors import NearestNeighbors

T = TypeVar("T")
Rows = NDArray[np.int64]
Search = Callable[[Floats], Any]

K = 15


def timed(work: Callable[[], T]) -> tuple[float, T]:
    started = time.perf_counter()
    result = work()
    return time.perf_counter() - started, result


def flat_index(points: Floats) -> Any:
    index = faiss.IndexFlatL2(points.shape[1])
    index.add(points.astype(np.float32))
    return index


def sqlite_search(points: Floats) -> Search:
    connection = sqlite3.connect(":memory:")
    connection.enable_load_extension(True)
    sqlite_vec.load(connection)
    connection.execute(f"create virtual table points using vec0(point float[{points.shape[1]}])")
    rows = enumerate(point.tobytes() for point in points.astype(np.float32))
    connection.executemany("insert into points(rowid, point) values (?, ?)", rows)
    statement = f"select rowid from points where point match ? and k = {K}"
    return lambda query: [
        row for (row,) in connection.execute(statement, [query.astype(np.float32).tobytes()])
    ]


def searches(points: Floats, index: Any) -> Iterator[tuple[str, Search]]:
    """One query at a time, with each peer's index built beforehand."""
    yield "faiss", lambda query: index.search(query[None].astype(np.float32), K)[1][0]
    for algorithm in ("brute", "kd_tree", "ball_tree"):
        model = NearestNeighbors(n_neighbors=K, algorithm=algorithm).fit(points)

        def search(query: Floats, model: Any = model) -> Any:
            return model.kneighbors(query[None], return_distance=False)[0]

        yield f"scikit-learn {algorithm}", search
    if hasattr(sqlite3.Connection, "enable_load_extension"):
        yield "sqlite-vec", sqlite_search(points)
    else:
        print("  sqlite-vec is left out: this Python's sqlite3 cannot load extensions")


def one_by_one(search: Search, queries: Floats) -> tuple[float, Rows]:
    search(queries[-1])
    seconds, found = [], []
    for query in queries:
        started = time.perf_counter()
        found.append(search(query))
        seconds.append(time.perf_counter() - started)
    return float(np.median(seconds)), np.array(found)


def faiss_from_disk(index: Any, path: Path, query: Floats) -> tuple[float, Rows]:
    faiss.write_index(index, str(path))
    runs = [
        timed(lambda: faiss.read_index(str(path)).search(query.astype(np.float32), K)[1]) for _ in range(3)
    ]
    return float(np.median([seconds for seconds, _ in runs])), runs[0][1]


def mlknn(labels: Floats, seen: Rows, own: Rows, k: int) -> Floats:
    """Posteriors for the counts `own`, from the training labels and each training row's counts `seen`."""
    weights = []
    for holds in (labels == 0, labels == 1):
        counts = np.stack([(holds & (seen == count)).sum(0) for count in range(k + 1)])
        likelihood = (1 + counts[own, np.arange(labels.shape[1])]) / (k + 1 + counts.sum(0))
        weights.append((1 + holds.sum(0)) * likelihood)
    posteriors: Floats = weights[1] / (weights[0] + weights[1])
    return posteriors


def numpy_leave_one_out(points: Floats, labels: Floats, k: int = 5) -> float:
    """The Hamming loss of a vectorised refit per problem."""
    losses = []
    for held in range(len(points)):
        rest, known = np.delete(points, held, 0), np.delete(labels, held, 0)
        norms = (rest * rest).sum(1)
        distances = norms[:, None] + norms - 2 * rest @ rest.T
        np.fill_diagonal(distances, np.inf)
        seen = known[np.argpartition(distances, k, axis=1)[:, :k]].sum(1).astype(np.int64)
        nearest = np.argsort(((rest - points[held]) ** 2).sum(1), kind="stable")[:k]
        posteriors = mlknn(known, seen, known[nearest].sum(0).astype(np.int64), k)
        chosen = (posteriors > 0.5) | (np.arange(len(posteriors)) == posteriors.argmax())
        losses.append((chosen != labels[held]).mean())
    return float(np.mean(losses))


def multilearn_leave_one_out(points: Floats, labels: Floats, sample: int = 5) -> float:
    """Seconds for all problems, from refits of a few. Its posteriors must be near NumPy's."""
    from skmultilearn.adapt import MLkNN

    seconds = 0.0
    for held in np.linspace(0, len(points) - 1, sample).astype(int):
        rest, known = np.delete(points, held, 0), np.delete(labels, held, 0)
        started = time.perf_counter()
        # It counts a row as its own neighbour unless told to skip the first.
        model = MLkNN(k=5, ignore_first_neighbours=1).fit(rest, known.astype(int))
        model.ignore_first_neighbours = 0
        theirs = model.predict_proba(points[[held]]).toarray()[0]
        seconds += time.perf_counter() - started
        search = NearestNeighbors(n_neighbors=5).fit(rest)
        seen, own = (
            known[search.kneighbors(rows, return_distance=False)].sum(1).astype(np.int64)
            for rows in (None, points[[held]])
        )
        if np.abs(theirs - mlknn(known, seen, own[0], 5)).max() > 0.05:
            raise SystemExit("scikit-multilearn-ng disagrees with NumPy")
    return seconds / sample * len(points)


def all_neighbours(points: Floats) -> float:
    return timed(lambda: NearestNeighbors(n_neighbors=6).fit(points).kneighbors(points))[0]


def sqlite_ingest(results: Path, database: Path) -> tuple[float, int]:
    """Only the time inside executemany and commit counts: reading Parquet into Python is left out."""
    connection = sqlite3.connect(database)
    connection.execute(
        "create table runs(problem, algorithm, fold, accuracy, "
        "primary key (problem, algorithm, fold)) without rowid"
    )
    seconds = 0.0
    for batch in pq.ParquetFile(results).iter_batches(1 << 18):
        rows = list(
            zip(*(column.to_numpy(zero_copy_only=False).tolist() for column in batch.columns), strict=True)
        )
        started = time.perf_counter()
        connection.executemany("insert into runs values (?, ?, ?, ?)", rows)
        seconds += time.perf_counter() - started
    seconds += timed(connection.commit)[0]
    return seconds, connection.execute("select count(*) from runs").fetchone()[0]
