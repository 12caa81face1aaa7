"""The store that plans the trials, and that they are saved to."""

import contextlib
import hashlib
import re
from collections.abc import Iterator
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
import pyarrow as pa

from .._database import Database
from .._metrics import metrics_of
from .._models.alone import fits_when_alone
from .._models.learner import Sample
from .._options import Path
from .._shortcuts import features
from .._splits import Split
from .._table import Table
from .trials import Trial

BUILTIN = "builtin:tabular"
FAMILIES = ["statistical", "landmark", "complexity"]
"""The meta-features that plans draw on. The other two families would double their cost on a large table."""
WEIGHT = "blend_weight"
COLUMNS_TAG = "tag.columns"
ROWS_TAG = "tag.table_rows"


@dataclass(frozen=True)
class Names:
    """What a table and its parts are called, where they have names."""

    table: str | None
    target: str | None
    columns: list[str]

    @property
    def digest(self) -> str | None:
        """It is the same for every slice of a table, and tells nothing of the names."""
        if all(re.fullmatch(r"(x|column_)?\d+", column) for column in self.columns):
            return None
        return hashlib.blake2b(repr((self.target, sorted(self.columns))).encode(), digest_size=6).hexdigest()


@dataclass(frozen=True)
class Description:
    """A table as a problem of a store."""

    name: str
    task: str
    features: Table
    rows: int
    table_name: str | None
    columns: str | None
    """A digest of the names of the target and the columns."""

    @classmethod
    def of(cls, sample: Sample, splits: list[Split], names: Names) -> "Description":
        """It is named as in `churn-7043x20-5be0c1d97a34`: the digest covers all that decides a score."""
        digest = hashlib.blake2b(sample.values.tobytes(), digest_size=6)
        digest.update(sample.target.tobytes())
        digest.update(b"" if sample.weights is None else sample.weights.tobytes())
        for split in splits:
            digest.update(split.train.tobytes() + split.test.tobytes())
        rows, width = sample.values.shape
        name = f"{names.table or names.target or 'table'}-{rows}x{width}-{digest.hexdigest()}"
        task = "classification" if sample.classes else "regression"
        columns = [
            _column(cells, levels) for cells, levels in zip(sample.values.T, sample.levels, strict=True)
        ]
        table = pa.table(columns, names=[f"x{position}" for position in range(len(columns))])
        target = _column(sample.target, sample.classes)
        described = features(table, target, name=name, task=task, families=FAMILIES, quiet=True)
        return cls(name, task, described, rows, names.table, names.digest)

    def validated_on(self, folds: int) -> "Description":
        """Scores on only the first folds are those of another problem."""
        name = f"{self.name}-{folds}"
        described = self.features.to_arrow()
        position = described.column_names.index("problem")
        return replace(self, name=name, features=Table(described.set_column(position, "problem", [[name]])))


def _column(cells: Any, levels: int) -> pa.Array:
    if not levels:
        return pa.array(cells, from_pandas=True)
    return pa.DictionaryArray.from_arrays(cells.astype(np.int32), [str(level) for level in range(levels)])


def name_of(y: Any) -> str | None:
    """The name of a target that came as a series or as a table of one column."""
    names = getattr(y, "column_names", getattr(y, "columns", [getattr(y, "name", None)]))
    return names[0].strip() if len(names) == 1 and isinstance(names[0], str) else None


@contextlib.contextmanager
def opened(store: Path | Database | None) -> Iterator[Database | None]:
    if store is None or isinstance(store, Database):
        yield store
    else:
        with Database(store) as database:
            yield database


def evidence(own: Database | None) -> Database:
    """The user's store, with the built-in knowledge beside it unless it began as a copy of that."""
    if own is None or not len(own.export("problems", quiet=True)):
        return Database(BUILTIN)
    if any(ingest.get("tag.knowledge_base") == "tabular" for ingest in own.export("ingests", quiet=True)):
        return own
    both = Database(":memory:")
    both.merge(BUILTIN, quiet=True)
    both.merge(own, on_conflict="keep", quiet=True)
    return both


def as_run(problem: str, trial: Trial, truth: Sample, rows: int) -> dict[str, Any]:
    """A trial as a stored run: its runtime is what `estimator(name)` would take on these rows."""
    runtime = trial.seconds_per_fit * fits_when_alone(trial.learner, rows)
    run: dict[str, Any] = {
        "problem": problem,
        "algorithm": trial.name,
        "status": trial.status,
        "runtime": runtime,
    }
    for metric in metrics_of("classification" if truth.classes else "regression"):
        value = metric.value(truth.target, trial.held_out, truth.weights) if trial.status == "ok" else np.nan
        run[metric.name] = value if np.isfinite(value) else None
    return run


def save(store: Database, problem: Description, runs: list[dict[str, Any]]) -> None:
    """Fitting the same table again adds only the configurations that are new to it."""
    metrics = metrics_of(problem.task)
    details = {"group": problem.table_name, COLUMNS_TAG: problem.columns, ROWS_TAG: str(problem.rows)}
    store.ingest(
        results=runs,
        features=problem.features,
        problems=[{"problem": problem.name, "task": problem.task} | details],
        maximize=[metric.name for metric in metrics if metric.is_maximized] + [WEIGHT],
        minimize=[metric.name for metric in metrics if not metric.is_maximized],
        on_conflict="keep",
        source="AutoClassifier" if problem.task == "classification" else "AutoRegressor",
        quiet=True,
    )
