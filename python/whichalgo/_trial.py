"""One run of `benchmark`: an estimator fitted and scored on one block, in a worker."""

import pickle
import time
from dataclasses import dataclass
from typing import Any

import numpy as np

from . import _worker
from ._errors import InputError
from ._frames import take
from ._splits import Split


@dataclass(frozen=True)
class Trial:
    """`data`, `estimator` and `scoring` are pickled once for all their trials."""

    key: dict[str, Any]
    data: bytes
    estimator: bytes
    scoring: bytes
    split: Split
    time_limit: float | None


def run(trial: Trial) -> dict[str, Any]:
    """The trial's row of results. A failure is a result too."""
    worker = _worker.borrow()
    try:
        _load_in(worker, trial)
        result = worker.run(_fit_and_score, time_limit=trial.time_limit)
    except _worker.JobFailed as failure:
        result = {"status": failure.status, "runtime": failure.seconds, "reason": failure.reason}
    finally:
        _worker.give_back(worker)
    return {**trial.key, "cutoff": trial.time_limit, **result}


def _load_in(worker: _worker.Worker, trial: Trial) -> None:
    """A job of its own, so that imports count towards neither the time limit nor the runtime."""
    try:
        worker.run(_load, trial)
    except _worker.JobFailed as failure:
        raise InputError(
            f"a worker cannot load {trial.key['algorithm']!r} and {trial.key['problem']!r} "
            f"({failure.reason}); install the same packages on every worker"
        ) from None


def _load(kept: dict[str, Any], trial: Trial) -> None:
    X, y = pickle.loads(trial.data)
    kept["model"] = pickle.loads(trial.estimator)
    kept["scoring"] = pickle.loads(trial.scoring)
    kept["classes"] = np.unique(y)
    kept["train"] = (take(X, trial.split.train), y[trial.split.train])
    kept["test"] = (take(X, trial.split.test), y[trial.split.test])


def _fit_and_score(kept: dict[str, Any]) -> dict[str, Any]:
    start = time.process_time()
    kept["model"].fit(*kept["train"])
    scores = kept["scoring"].score(kept["model"], *kept["test"], kept["classes"])
    runtime = time.process_time() - start
    kept.clear()
    return {"status": "ok", "runtime": runtime, **scores}
