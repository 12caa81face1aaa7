"""Generated results and datasets of any shape, in which the right answer is known."""

from dataclasses import dataclass
from pathlib import Path

import numpy as np
import pyarrow as pa
import pyarrow.parquet as pq

CUTOFF = 100.0
WINNER = "a00001"
"""The best algorithm wherever the first feature is high, as it is for the query. Elsewhere a00000 is."""


@dataclass(frozen=True)
class Shape:
    """The usual size along each axis. The last three are those of a dataset."""

    problems: int = 1000
    algorithms: int = 10
    features: int = 20
    blocks: int = 5
    metrics: int = 2
    groups: int = 50
    tags: int = 2
    ingests: int = 2
    rows: int = 10_000
    columns: int = 20
    classes: int = 3

    @property
    def runs(self) -> int:
        return self.problems * self.algorithms * self.blocks


def names(prefix: str, numbers: np.ndarray) -> pa.Array:
    labels = pa.array([f"{prefix}{number:05}" for number in range(numbers.max() + 1)])
    return labels.take(numbers)


def write_store_inputs(shape: Shape, folder: Path) -> None:
    """`features`, `problems`, `query` and `runs`, and the runs again in one part for each ingest."""
    random = np.random.default_rng(0)
    everyone = np.arange(shape.problems)
    # A few hidden causes move all the features, as among real problems.
    causes = random.random((shape.problems, 4))
    values = causes[:, np.arange(shape.features) % 4] + random.normal(
        0, 0.02, (shape.problems, shape.features)
    )
    features = {f"f{column}": values[:, column] for column in range(shape.features)}
    pq.write_table(pa.table({"problem": names("p", everyone), **features}), folder / "features.parquet")
    query = {name: [0.9] for name in features}
    pq.write_table(pa.table({"problem": ["new"], **query}), folder / "query.parquet")
    tags = {f"tag.t{tag}": names("v", (everyone + tag) % 2) for tag in range(shape.tags)}
    facts = {"problem": names("p", everyone), "group": names("g", everyone % shape.groups), **tags}
    pq.write_table(pa.table(facts), folder / "problems.parquet")

    problem, algorithm, fold = np.indices((shape.problems, shape.algorithms, shape.blocks)).reshape(3, -1)
    is_winner = algorithm == (causes[problem, 0] > 0.5)
    skill = random.uniform(0.5, 0.6, (shape.problems, shape.algorithms))[problem, algorithm]
    accuracy = np.where(is_winner, 0.85, skill) + random.normal(0, 0.02, shape.runs)
    runs = {"problem": names("p", problem), "algorithm": names("a", algorithm), "fold": fold}
    runs["accuracy"] = accuracy
    runs |= {f"loss_{number}": random.random(shape.runs) for number in range(1, shape.metrics)}
    runs["runtime"] = np.where(is_winner, 1.0, 40.0) * random.uniform(0.5, 2.0, shape.runs)
    table = pa.table(runs)
    pq.write_table(table, folder / "runs.parquet")
    for part in range(shape.ingests):
        pq.write_table(table.filter(problem % shape.ingests == part), folder / f"runs-{part}.parquet")


def write_dataset(shape: Shape, folder: Path) -> None:
    """`dataset`, whose class follows its first two columns, with noise. Every tenth column is nominal."""
    random = np.random.default_rng(0)
    values = random.normal(size=(shape.rows, shape.columns))
    signal = values[:, 0] + values[:, 1] + random.normal(0, 0.3, shape.rows)
    columns = {f"x{column}": pa.array(values[:, column]) for column in range(shape.columns)}
    for column in range(9, shape.columns, 10):
        columns[f"x{column}"] = names("level", random.integers(5, size=shape.rows))
    columns["class"] = names("c", signal.argsort().argsort() * shape.classes // shape.rows)
    pq.write_table(pa.table(columns), folder / "dataset.parquet")
