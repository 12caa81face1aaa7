"""Cross-validates estimators on datasets, and stores the runs."""

import contextlib
import itertools
import math
import time
from collections import Counter
from collections.abc import Iterable, Iterator, Mapping
from typing import Any

import cloudpickle
import joblib
import numpy as np
import pyarrow as pa
from tqdm import tqdm

from . import _problems, _trial
from ._contestants import named_models, task_of
from ._database import Database
from ._errors import ConflictError, InputError
from ._options import Data, Path
from ._progress import is_watched
from ._resuming import Row, missing_runs
from ._scoring import Scoring
from ._table import Table

_COMMIT_SECONDS = 5.0
_SUMMARY_TAG = "tag.benchmark"
_KEY = ["problem", "algorithm", "repetition", "fold", "version"]
_FOLDS = 10


def benchmark(
    datasets: Mapping[str, Data] | Iterable[Path] | Path,
    estimators: Mapping[str, Any] | Iterable[Any] | str | None = None,
    *,
    store: Path | Database,
    groups: Mapping[str, str] | None = None,
    folds: int = _FOLDS,
    repetitions: int = 1,
    max_rows: int | None = None,
    time_limit: float | None = 600.0,
    n_jobs: int | None = None,
    seed: int = 0,
    quiet: bool = False,
    scoring: str | Iterable[str] | Mapping[str, Any] | None = None,
    cv: Any = None,
    task: str | None = None,
    features: bool = True,
) -> Table:
    """Cross-validates classifiers or regressors, and stores the runs and the datasets' meta-features.

    Only the runs that the store lacks are made, so calling it again resumes or extends a benchmark.
    An estimator whose settings have changed runs again, as a new version; changed data are refused.
    It returns the runs that it made, with the `reason` of each failure.

    datasets: paths, or a dictionary from name to `(X, y)`, `(table or path, "target")`, a table or a path.
    estimators: names that `estimator` takes and scikit-learn estimators, in a list or a dictionary.
        The default is the untuned classifiers.
    groups: the group of each dataset that shares its source with another.
    max_rows: larger datasets are cut to a stratified sample, which the meta-features describe too.
    time_limit: seconds on the clock for one fit and its predictions; a longer run is stored as a timeout.
    n_jobs: runs at once, on one thread each. `joblib.parallel_config` chooses the backend.
    scoring: metrics by name (log_loss, roc_auc, average_precision, accuracy, balanced_accuracy; rmse, mae,
        r2; any of scikit-learn's scorers), or a dictionary from name to scorer. The default is accuracy and
        balanced_accuracy, or rmse, mae and r2.
    cv: in place of `folds` and `repetitions`, a number of folds, a scikit-learn splitter, a list of
        (train, test) rows, or a dictionary of those by dataset.
    task: "classification" or "regression", for estimators that do not say which they are for.
    features: whether to extract and store the meta-features.
    """
    if time_limit is not None and not 0 < time_limit < math.inf:
        raise InputError(f"time_limit is {time_limit!r}; give a positive number of seconds, or None")
    if cv is not None and (folds, repetitions) != (_FOLDS, 1):
        raise InputError("cv takes the place of folds and repetitions; give one or the other")
    group_of = _groups_by_dataset(groups)
    if isinstance(cv, int):
        folds = cv
        cv = None
    sources = _problems.by_name(datasets)
    models = named_models(estimators, seed)
    if not sources or not models:
        raise InputError("there is nothing to run; pass at least one dataset and one estimator")
    splits = list(cv) if isinstance(cv, Iterator) else cv
    design = _problems.Design(task_of(models, task), folds, repetitions, max_rows, seed, splits)
    scores = Scoring.of(scoring, design.task)
    with contextlib.nullcontext(store) if isinstance(store, Database) else Database(store) as database:
        blocks = _describe(database, sources, group_of, design, features, quiet)
        missing = missing_runs(database, blocks, models, scores, time_limit)
        trials = _trials(missing, sources, models, design, scores, time_limit)
        parallel = joblib.Parallel(n_jobs, return_as="generator_unordered", batch_size=1)
        results = parallel(joblib.delayed(_trial.run)(trial) for trial in trials)
        try:
            is_hidden = quiet or not missing or not is_watched()
            with tqdm(results, "runs", len(missing), disable=is_hidden, smoothing=0) as progress:
                rows = _store(database, progress, scores)
        finally:
            results.close()
    runs = _as_runs(rows, scores).sort_by([(column, "ascending") for column in _KEY])
    return Table(runs, _about_failures(rows))


def _groups_by_dataset(groups: Any) -> dict[str, str]:
    if groups is None:
        return {}
    if not isinstance(groups, Mapping) or any(map(np.ndim, groups.values())):
        raise InputError(
            "groups is a dictionary from dataset to group; "
            "to hold out groups of rows, pass cv=list(splitter.split(X, y, groups))"
        )
    return {str(name): group for name, group in groups.items()}


def _as_runs(rows: list[Row], scoring: Scoring) -> pa.Table:
    columns = {
        "problem": pa.string(),
        "algorithm": pa.string(),
        "repetition": pa.int64(),
        "fold": pa.int64(),
        **dict.fromkeys([*scoring.scorers, "runtime", "cutoff"], pa.float64()),
        **dict.fromkeys(["status", "version", "reason"], pa.string()),
    }
    return pa.Table.from_pylist(rows, pa.schema(columns))


def _describe(
    database: Database,
    sources: dict[str, Any],
    groups: Mapping[str, str],
    design: _problems.Design,
    features: bool,
    quiet: bool,
) -> dict[str, list[_problems.Block]]:
    """Stores each new dataset's features, and gives its blocks. It finds a bad one before hours are spent."""
    stored = {row["problem"]: row.get(_SUMMARY_TAG) for row in database.export("problems", quiet=True)}
    described = {row["problem"] for row in database.export("features", quiet=True) if _has_features(row)}
    blocks = {}
    for name, source in tqdm(
        sources.items(), "datasets", disable=quiet or not is_watched(), leave=False, delay=1
    ):
        problem = _problems.prepare(name, source, design)
        _check_unchanged(name, stored.get(name), problem.summary)
        facts = {"problem": name, "group": groups.get(name)}
        dataset: dict[str, Any] = {}
        if features and not (stored.get(name) and name in described):
            dataset = {"dataset": {name: (problem.X, problem.y)}, "task": design.task}
        summary = {"problem": name, _SUMMARY_TAG: problem.summary}
        if stored.get(name) in (None, problem.summary):
            database.ingest(problems=[facts | summary], source="benchmark()", quiet=True, **dataset)
        else:
            database.ingest(problems=[facts], source="benchmark()", quiet=True, **dataset)
            database.ingest(problems=[summary], on_conflict="replace", source="benchmark()", quiet=True)
        blocks[name] = list(problem.splits)
    return blocks


def _has_features(row: Row) -> bool:
    return any(value is not None for name, value in row.items() if name != "problem")


def _check_unchanged(name: str, stored: str | None, summary: str) -> None:
    """All the estimators' runs on a dataset must be of the same rows. A stored summary may say less."""
    if stored is not None and not set(stored.split()) <= set(summary.split()):
        raise ConflictError(
            f"{name!r} was benchmarked with {stored}, and now has {summary}; use the same data and folds, "
            f"give it another name, or first call remove(problem={name!r}) on the store"
        )


def _trials(
    missing: list[Row],
    sources: dict[str, Any],
    models: dict[str, Any],
    design: _problems.Design,
    scoring: Scoring,
    time_limit: float | None,
) -> Iterator[_trial.Trial]:
    """Holds one dataset at a time."""
    pickled = {name: cloudpickle.dumps(model) for name, model in models.items()}
    pickled_scoring = cloudpickle.dumps(scoring)
    for name, keys in itertools.groupby(missing, lambda key: key["problem"]):
        problem = _problems.prepare(name, sources[name], design)
        data = cloudpickle.dumps((problem.X, problem.y))
        for key in keys:
            split = problem.splits[_problems.Block(key["repetition"], key["fold"])]
            yield _trial.Trial(key, data, pickled[key["algorithm"]], pickled_scoring, split, time_limit)


def _store(database: Database, results: Iterable[Row], scoring: Scoring) -> list[Row]:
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
                _commit(database, pending, scoring)
                pending = []
                committed_at = time.monotonic()
    finally:
        _commit(database, pending, scoring)
    return rows


def _commit(database: Database, rows: list[Row], scoring: Scoring) -> None:
    if not rows:
        return
    directions: dict[str, Any] = {"maximize": scoring.names(True), "minimize": scoring.names(False)}
    database.ingest(
        results=_as_runs(rows, scoring).drop_columns("reason"),
        # The run may have timed out under a shorter limit, or another benchmark made it meanwhile.
        on_conflict="replace",
        source="benchmark()",
        quiet=True,
        **{direction: names for direction, names in directions.items() if names},
    )


def _about_failures(rows: list[Row]) -> list[str]:
    failed = [row for row in rows if row["status"] != "ok"]
    reasons = {row["algorithm"]: f"on {row['problem']!r}, {row['reason']}" for row in failed}
    counts = Counter(row["algorithm"] for row in failed)
    return [
        f"runs of {name!r} that failed: {count} ({reasons[name]})" for name, count in sorted(counts.items())
    ]
