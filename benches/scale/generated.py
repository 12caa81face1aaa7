"""Generated problems, and the scaled vectors that every contestant searches."""

from dataclasses import dataclass
from pathlib import Path

import numpy as np
import pyarrow as pa
import pyarrow.parquet as pq
from numpy.typing import NDArray

Floats = NDArray[np.float64]

FEATURES = 80
ALGORITHMS = 20
QUERIES = 1000


@dataclass
class Data:
    """The files that whichalgo reads, and the same numbers for the peers."""

    features: Path
    results: Path
    queries: Path
    points: Floats
    query_points: Floats


def wide(table: pa.Table) -> Floats:
    """A table's columns after `problem`, with NaN for unknown."""
    return np.column_stack([column.to_numpy().astype(np.float64) for column in table.columns[1:]])


def scaled(stored: Floats, queries: Floats) -> tuple[Floats, Floats]:
    """Fills gaps with the median and maps the stored range to 0..1, in place."""
    for column in range(stored.shape[1]):
        known = stored[:, column][~np.isnan(stored[:, column])]
        low, span = (known.min(), np.ptp(known)) if known.size else (0.0, 0.0)
        median = np.median(known) if known.size else 0.0
        for values in (stored, queries):
            values[:, column] = (np.nan_to_num(values[:, column], nan=median) - low) / span if span else 0.0
    return stored, queries


def realistic(rows: int, real: Floats, random: np.random.Generator) -> Floats:
    """Rows of weka13 times 5% noise, with constant columns up to 80, and one row in fifty a duplicate."""
    values = np.ones((rows, FEATURES))
    values[:, : real.shape[1]] = real[random.integers(len(real), size=rows)]
    values[:, : real.shape[1]] *= 1 + 0.05 * random.standard_normal((rows, real.shape[1]))
    values[random.integers(rows, size=rows // 50)] = values[random.integers(rows, size=rows // 50)]
    return values


def names(prefix: str, count: int) -> pa.Array:
    return pa.array([f"{prefix}{number:07}" for number in range(count)])


def write_features(path: Path, prefix: str, values: Floats) -> None:
    columns = {f"f{column:02}": values[:, column] for column in range(FEATURES)}
    pq.write_table(
        pa.table({"problem": names(prefix, len(values)), **columns}),
        path,
        use_dictionary=False,
        row_group_size=1 << 16,
    )


def write_results(path: Path, signal: Floats, folds: int, random: np.random.Generator) -> None:
    """Scores follow the first columns of `signal`, so that there is something to learn."""
    problems = len(signal)
    skill = np.tanh(signal[:, :ALGORITHMS] * 3 - 1)[:, :, None]
    scores = 0.7 + 0.1 * skill + 0.02 * random.standard_normal((problems, ALGORITHMS, folds))
    rows = np.arange(scores.size)
    table = {
        "problem": names("p", problems).take(rows // (ALGORITHMS * folds)),
        "algorithm": names("a", ALGORITHMS).take(rows // folds % ALGORITHMS),
        "fold": rows % folds,
        "accuracy": scores.ravel(),
    }
    pq.write_table(pa.table(table), path)


def generate(folder: Path, kind: str, rows: int, real: Floats) -> Data:
    random = np.random.default_rng(rows)
    values = (
        realistic(rows + QUERIES, real, random)
        if kind == "realistic"
        else random.random((rows + QUERIES, FEATURES))
    )
    features, results, queries = (folder / f"{name}.parquet" for name in ("features", "results", "queries"))
    data = Data(features, results, queries, values[:rows], values[rows:])
    write_features(data.features, "p", data.points)
    write_features(data.queries, "q", data.query_points)
    scaled(data.points, data.query_points)
    write_results(data.results, data.points, 1, random)
    return data
