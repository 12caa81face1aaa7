"""Cross-validates estimators on datasets, and stores the runs."""

import contextlib
import itertools
import math
import sys
import time
from collections import Counter
from collections.abc import Iterable, Iterator, Mapping
from typing import Any

import cloudpickle
import joblib
import pyarrow as pa
import pyarrow.compute as pc
from sklearn.pipeline import Pipeline
from tqdm import tqdm

from . import _problems, _runner
from ._database import Database
from ._errors import ConflictError, InputError
from ._estimators import ESTIMATORS, estimator
from ._options import Data, Path
from ._steps import NamedClasses
from ._table import Table

_COMMIT_SECONDS = 5.0
_SUMMARY_TAG = "tag.benchmark"
_RUNS = pa.schema(
    {
        "problem": pa.string(),
        "algorithm": pa.string(),
        "repetition": pa.int64(),
        "fold": pa.int64(),
        "accuracy": pa.float64(),
        "balanced_accuracy": pa.float64(),
        "runtime": pa.float64(),
        "cutoff": pa.float64(),
        "status": pa.string(),
        "version": pa.string(),
        "reason": pa.string(),
    }
)
_KEY = ["problem", "algorithm", "repetition", "fold", "version"]

Row = dict[str, Any]


def benchmark(
    datasets: Mapping[str, Data] | Iterable[Path] | Path,
    estimators: Mapping[str, Any] | Iterable[Any] | str = ESTIMATORS,
    *,
    store: Path | Database,
    groups: Mapping[str, str] | None = None,
    folds: int = 10,
    repetitions: int = 1,
    max_rows: int | None = None,
    time_limit: float | None = 600.0,
    n_jobs: int | None = None,
    seed: int = 0,
    quiet: bool = False,
) -> Table:
    """Cross-validates classifiers, and stores the runs and the datasets' meta-features.

    Only the runs that the store lacks are made, so calling it again resumes or extends a benchmark.
    It returns those runs, with the `reason` of each failure.

    datasets: paths, or a dictionary from name to `(X, y)`, `(table or path, "target")`, a table or a path.
    estimators: names from `ESTIMATORS` and scikit-learn classifiers, in a list or by name in a dictionary.
    groups: the group of each dataset that shares its source with another.
    max_rows: larger datasets are cut to a stratified sample, which the meta-features describe too.
    time_limit: seconds on the clock for one fit and its predictions; a longer run is stored as a timeout.
    n_jobs: runs at once, on one thread each. `joblib.parallel_config` chooses the backend.
    """
    if time_limit is not None and not 0 < time_limit < math.inf:
        raise InputError(f"time_limit is {time_limit!r}; give a positive number of seconds, or None")
    design = _problems.Design(folds, repetitions, max_rows, seed)
    sources, models = _problems.by_name(datasets), _models(estimators, seed)
    if not sources or not models:
        raise InputError("there is nothing to run; pass at least one dataset and one estimator")
    with contextlib.nullcontext(store) if isinstance(store, Database) else Database(store) as database:
        _describe(database, sources, groups or {}, design, quiet)
        missing = _missing(database, sources, models, design)
        trials = _trials(missing, sources, models, design, time_limit)
        parallel = joblib.Parallel(n_jobs, return_as="generator_unordered", batch_size=1)
        results = parallel(joblib.delayed(_runner.run)(trial) for trial in trials)
        try:
            with tqdm(results, "runs", len(missing), disable=quiet or not missing, smoothing=0) as progress:
                rows = _store(database, progress)
        finally:
            results.close()
            _runner.stop_idle_children()
    runs = pa.Table.from_pylist(rows, _RUNS).sort_by([(column, "ascending") for column in _KEY])
    return Table(runs, _about_failures(rows))


def _models(estimators: Any, seed: int) -> dict[str, Any]:
    if not isinstance(estimators, Mapping):
        single = isinstance(estimators, str) or hasattr(estimators, "fit")
        given = [estimators] if single else list(estimators)
        names = [model if isinstance(model, str) else type(_classifier(model)).__name__ for model in given]
        estimators = _problems.named(names, given, "estimators")
    models = {}
    for name, model in estimators.items():
        models[str(name)] = model = estimator(model, seed=seed) if isinstance(model, str) else model
        if isinstance(model, type) or not (hasattr(model, "fit") and hasattr(model, "predict")):
            raise InputError(f"{name!r} is no classifier; pass an object that has fit() and predict()")
    return models


def _classifier(model: Any) -> Any:
    if isinstance(model, Pipeline):
        return _classifier(model[-1])
    return model.classifier if isinstance(model, NamedClasses) else model


def _version(model: Any) -> str | None:
    package = type(_classifier(model)).__module__.partition(".")[0]
    package = "sklearn" if package == "whichalgo" else package
    version = getattr(sys.modules.get(package), "__version__", None)
    return f"{package} {version}" if version else None


def _describe(
    database: Database,
    sources: dict[str, Any],
    groups: Mapping[str, str],
    design: _problems.Design,
    quiet: bool,
) -> None:
    """Stores the features of each new dataset. Coming first, it finds a bad one before hours are spent."""
    stored = {row["problem"]: row.get(_SUMMARY_TAG) for row in database.export("problems", quiet=True)}
    for name, source in tqdm(sources.items(), "datasets", disable=quiet, leave=False, delay=1):
        problem = _problems.prepare(name, source, design)
        if stored.get(name) not in (None, problem.summary()):
            raise ConflictError(
                f"{name!r} was benchmarked with {stored[name]}, and now has {problem.summary()}; "
                "use the same data and settings, another name or another store"
            )
        database.ingest(
            problems=[{"problem": name, "group": groups.get(name), _SUMMARY_TAG: problem.summary()}],
            dataset={} if stored.get(name) else {name: (problem.X, problem.y)},
            task="classification",
            source="benchmark()",
            quiet=True,
        )


def _missing(
    database: Database, sources: dict[str, Any], models: dict[str, Any], design: _problems.Design
) -> list[Row]:
    runs = database.export("runs", quiet=True).to_arrow().select(_KEY)
    runs = runs.filter(pc.field("problem").isin(list(sources)))
    done = set(zip(*runs.to_pydict().values(), strict=True))
    versions = {name: _version(model) for name, model in models.items()}
    wanted = itertools.product(sources, models, range(design.repetitions), range(design.folds))
    keys = [(*key, versions[key[1]]) for key in wanted]
    return [dict(zip(_KEY, key, strict=True)) for key in keys if not done & {key, (*key[:-1], None)}]


def _trials(
    missing: list[Row],
    sources: dict[str, Any],
    models: dict[str, Any],
    design: _problems.Design,
    time_limit: float | None,
) -> Iterator[_runner.Trial]:
    """Holds one dataset at a time."""
    pickled = {name: cloudpickle.dumps(model) for name, model in models.items()}
    for name, keys in itertools.groupby(missing, lambda key: key["problem"]):
        problem = _problems.prepare(name, sources[name], design)
        data = cloudpickle.dumps((problem.X, problem.y))
        for key in keys:
            held_out = problem.held_out(key["repetition"], key["fold"])
            yield _runner.Trial(key, data, pickled[key["algorithm"]], held_out, time_limit)


def _store(database: Database, results: Iterable[Row]) -> list[Row]:
    """Commits as results arrive, and what is left when anything interrupts."""
    rows: list[Row] = []
    pending: list[Row] = []
    committed_at = time.monotonic()
    try:
        for row in results:
            rows.append(row)
            pending.append(row)
            at_stake = max(time.monotonic() - committed_at, row["runtime"])
            if at_stake >= _COMMIT_SECONDS:
                _commit(database, pending)
                pending, committed_at = [], time.monotonic()
    finally:
        _commit(database, pending)
    return rows


def _commit(database: Database, rows: list[Row]) -> None:
    if rows:
        runs = pa.Table.from_pylist(rows, _RUNS).drop_columns("reason")
        # Another benchmark on this store may have made the same run meanwhile.
        database.ingest(results=runs, on_conflict="keep", source="benchmark()", quiet=True)


def _about_failures(rows: list[Row]) -> list[str]:
    failed = [row for row in rows if row["status"] != "ok"]
    reasons = {row["algorithm"]: f"on {row['problem']!r}, {row['reason']}" for row in failed}
    counts = Counter(row["algorithm"] for row in failed)
    return [
        f"runs of {name!r} that failed: {count} ({reasons[name]})" for name, count in sorted(counts.items())
    ]
