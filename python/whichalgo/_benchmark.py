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
import pyarrow as pa
import pyarrow.compute as pc
from tqdm import tqdm

from . import _problems, _trial
from ._contestants import named_models, task_of, version_of
from ._database import Database
from ._errors import ConflictError, InputError
from ._estimators import ESTIMATORS
from ._options import Data, Path
from ._scoring import Scoring
from ._table import Table

_COMMIT_SECONDS = 5.0
_SUMMARY_TAG = "tag.benchmark"
_KEY = ["problem", "algorithm", "repetition", "fold", "version"]
_FOLDS = 10

Row = dict[str, Any]


def benchmark(
    datasets: Mapping[str, Data] | Iterable[Path] | Path,
    estimators: Mapping[str, Any] | Iterable[Any] | str = ESTIMATORS,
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
    It returns those runs, with the `reason` of each failure.

    datasets: paths, or a dictionary from name to `(X, y)`, `(table or path, "target")`, a table or a path.
    estimators: names that `estimator` takes and scikit-learn estimators, in a list or a dictionary.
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
    if groups is not None and not hasattr(groups, "get"):
        raise InputError(
            "groups is a dictionary from dataset to group; "
            "to hold out groups of rows, pass cv=list(splitter.split(X, y, groups))"
        )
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
        blocks = _describe(database, sources, groups or {}, design, features, quiet)
        missing = _missing(database, blocks, models, scores)
        trials = _trials(missing, sources, models, design, scores, time_limit)
        parallel = joblib.Parallel(n_jobs, return_as="generator_unordered", batch_size=1)
        results = parallel(joblib.delayed(_trial.run)(trial) for trial in trials)
        try:
            with tqdm(results, "runs", len(missing), disable=quiet or not missing, smoothing=0) as progress:
                rows = _store(database, progress, scores)
        finally:
            results.close()
    runs = _as_runs(rows, scores).sort_by([(column, "ascending") for column in _KEY])
    return Table(runs, _about_failures(rows))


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
    blocks = {}
    for name, source in tqdm(sources.items(), "datasets", disable=quiet, leave=False, delay=1):
        problem = _problems.prepare(name, source, design)
        if stored.get(name) not in (None, problem.summary):
            raise ConflictError(
                f"{name!r} was benchmarked with {stored[name]}, and now has {problem.summary}; "
                "use the same data and settings, another name or another store"
            )
        facts = {"problem": name, "group": groups.get(name), _SUMMARY_TAG: problem.summary}
        dataset: dict[str, Any] = {}
        if features and not stored.get(name):
            dataset = {"dataset": {name: (problem.X, problem.y)}, "task": design.task}
        database.ingest(problems=[facts], source="benchmark()", quiet=True, **dataset)
        blocks[name] = list(problem.splits)
    return blocks


def _missing(
    database: Database, blocks: dict[str, list[_problems.Block]], models: dict[str, Any], scoring: Scoring
) -> list[Row]:
    runs = database.export("runs", quiet=True).to_arrow()
    runs = runs.filter(pc.field("problem").isin(list(blocks)))
    _check_scored(runs.filter(pc.field("algorithm").isin(list(models))), scoring)
    done = set(zip(*runs.select(_KEY).to_pydict().values(), strict=True))
    keys = [
        (problem, algorithm, block.repetition, block.fold, version_of(model))
        for problem, own_blocks in blocks.items()
        for algorithm, model in models.items()
        for block in own_blocks
    ]
    return [dict(zip(_KEY, key, strict=True)) for key in keys if not done & {key, (*key[:-1], None)}]


def _check_scored(stored: pa.Table, scoring: Scoring) -> None:
    """Stored runs are not made again, so a new metric would make them count as failures."""
    finished = stored.filter(pc.field("status") == "ok")
    for name in scoring.scorers:
        is_absent = name not in finished.column_names or finished[name].null_count == len(finished)
        if len(finished) and is_absent:
            raise ConflictError(
                f"these datasets were benchmarked without {name!r}; use the same scoring, or another store"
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
        # Another benchmark on this store may have made the same run meanwhile.
        on_conflict="keep",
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
