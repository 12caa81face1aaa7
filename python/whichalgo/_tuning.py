"""Optuna studies that start where stored ones ended, and that save their own trials."""

from collections.abc import Callable
from typing import Any

from ._database import Database, readable
from ._errors import InputError, require
from ._options import Data, Path
from ._reader import Snapshot
from ._searches import from_trials, refuse_reversal
from ._shortcuts import features as extract_features


def warm_start(
    study: Any,
    store: Path | Database | Snapshot,
    X: Data = None,
    y: Data = None,
    *,
    features: Data = None,
    n: int = 10,
    family: str | None = None,
    metric: str | None = None,
    task: str | None = None,
    seed: int = 0,
) -> None:
    """Lets the store choose an Optuna study's next `n` trials; after those, its own sampler carries on.

    The trials keep to the study's search space, grid and fixed parameters, and each is chosen knowing the
    trials before it. The study's value stands for `metric`, by default the store's own. Give the dataset as
    `X` and `y`, or its meta-features as `features`, if the store has features. `family` names the stored
    family to learn from.
    """
    require("optuna", "warm_start")
    from ._advisor import Advisor
    from ._sampler import WarmSampler

    if len(study.directions) != 1:
        raise InputError("a warm start needs a study with one objective")
    if n < 1:
        raise InputError(f"a warm start needs at least one trial, but n is {n}")
    if X is not None and features is not None:
        raise InputError("give either a dataset as X, or its meta-features as features=")
    of_task: dict[str, Any] = {} if task is None else {"task": task}
    if X is not None:
        features = extract_features(X, y, seed=seed, **of_task).to_arrow()
    source = readable(store)
    # The study may write to the store meanwhile, and must not meet its own trials there.
    snapshot = source.snapshot() if isinstance(source, Database) else source
    keywords = {"features": features, "metric": metric, "seed": seed, "quiet": True, **of_task}
    advisor = Advisor(
        snapshot, family, {name: value for name, value in keywords.items() if value is not None}
    )
    if advisor.direction != study.direction.name.lower():
        raise InputError(
            f"the study is to {study.direction.name.lower()} its value, but the store is to "
            f"{advisor.direction} {advisor.metric!r}; name the study's metric with metric="
        )
    first = len([trial for trial in study.get_trials(deepcopy=False) if trial.state.name != "WAITING"])
    study.sampler = WarmSampler(advisor, study.sampler, range(first, first + n), seed)


def save_trials(
    database: Database,
    problem: str | None = None,
    *,
    family: str | None = None,
    metric: str | None = None,
) -> Callable[..., None]:
    """A callback for Optuna's `Study.optimize` that stores each trial as it ends.

    `problem` is the study's name by default, and `metric` names its value. A configuration that is tried
    again is stored as a repetition.
    """
    given = {"problem": problem, "family": family, "metric": metric}

    def save(study: Any, trial: Any) -> None:
        if trial.params:
            keywords: dict[str, Any] = {name: value for name, value in given.items() if value is not None}
            refuse_reversal(study, keywords, database)
            results = from_trials(study, [trial], keywords)
            database.ingest(results=results, on_conflict="append", quiet=True, **keywords)

    return save
