"""Optuna studies and scikit-learn searches, as the tables that those tools export.

The library reads such exports. An object also knows what its export does not say: the problem, the
metric's name and direction, and the family.
"""

import math
import sys
from collections.abc import Mapping
from typing import Any

import pyarrow as pa

from ._errors import InputError

MISSING_WORDS = ("", "?", "na", "n/a", "nan", "null", "#n/a", "<na>", "n.a.", "\\n")
"""What the library reads as no value, in any case, unless it stands in quotes."""


def is_search(results: Any) -> bool:
    return _is_study(results) or _is_scikit_search(results)


def as_export(search: Any, keywords: dict[str, Any]) -> pa.Table:
    """Adds to `keywords` what the search knows and they do not say."""
    if _is_study(search):
        return from_trials(search, search.get_trials(deepcopy=False), keywords)
    return _from_scikit_search(search, keywords)


def _is_study(results: Any) -> bool:
    return "optuna" in sys.modules and isinstance(results, sys.modules["optuna"].Study)


def _is_scikit_search(results: Any) -> bool:
    kind = type(results)
    return hasattr(kind, "get_params") and (hasattr(results, "cv_results_") or "Search" in kind.__name__)


def from_trials(study: Any, trials: list[Any], keywords: dict[str, Any]) -> pa.Table:
    """The same for some of a study's trials."""
    trials = [trial for trial in trials if trial.state.is_finished()]
    parameters = sorted({name for trial in trials for name in trial.params})
    if not parameters:
        raise InputError(f"the study {study.study_name!r} has no finished trial with parameters; optimize it")
    columns: dict[str, list[Any]] = {}
    if "problem" not in keywords:
        columns["problem"] = [study.study_name] * len(trials)
    for position, metric in enumerate(_metrics(study, keywords)):
        columns[f"values_{metric}"] = [_score(trial, position) for trial in trials]
        _state_direction(keywords, metric, study.directions[position].name.lower())
    for name in parameters:
        columns[f"params_{name}"] = [parameter_cell(trial.params, name) for trial in trials]
    columns["duration"] = [
        None if trial.duration is None else trial.duration.total_seconds() for trial in trials
    ]
    columns["system_attrs_constraints"] = [repr(_constraints(trial)) for trial in trials]
    columns["state"] = ["diverged" if _has_diverged(trial) else trial.state.name for trial in trials]
    return pa.table(columns)


def is_success(trial: Any) -> bool:
    """Whether a trial is complete, with finite values, and within its constraints."""
    is_feasible = all(value <= 0 for value in _constraints(trial))
    return trial.state.name == "COMPLETE" and is_feasible and not _has_diverged(trial)


def _has_diverged(trial: Any) -> bool:
    return trial.state.name == "COMPLETE" and not all(map(math.isfinite, trial.values))


def _constraints(trial: Any) -> list[float]:
    """A sampler's `constraints_func` gives them all at once, and `Trial.set_constraint` one by one."""
    named = [value for key, value in trial.system_attrs.items() if key.startswith("constraints:")]
    return [float(value) for value in (*(trial.system_attrs.get("constraints") or ()), *named)]


def refuse_reversal(results: Any, keywords: Mapping[str, Any], database: Any) -> None:
    """A study states its direction unasked, so it must not turn round the studies that are stored."""
    studies = list(filter(_is_study, results if isinstance(results, list | tuple) else [results]))
    if not studies:
        return
    stored = [row["value"] for row in database.info(quiet=True) if row["item"] == "metrics"]
    for study in studies:
        for metric, direction in zip(_metrics(study, keywords), study.directions, strict=True):
            opposite = "minimize" if direction.name == "MAXIMIZE" else "maximize"
            if any(f"{metric} ({opposite})" in metrics.split(", ") for metrics in stored):
                raise InputError(
                    f"the study is to {direction.name.lower()} {metric!r}, but the store is to {opposite} "
                    "it; give the study's value a name of its own with metric="
                )


def _metrics(study: Any, keywords: Mapping[str, Any]) -> list[str]:
    if study.metric_names:
        return list(study.metric_names)
    if len(study.directions) == 1:
        return [keywords.get("metric", "value")]
    return [f"values_{position}" for position in range(len(study.directions))]


def _score(trial: Any, position: int) -> float | None:
    return trial.values[position] if trial.values and math.isfinite(trial.values[position]) else None


def _state_direction(keywords: dict[str, Any], metric: str, direction: str) -> None:
    opposite = "minimize" if direction == "maximize" else "maximize"
    if keywords.get(opposite) is True:
        raise InputError(f"{opposite}=True contradicts the study's own direction; leave it out")
    if keywords.get(direction) is not True:
        _append(keywords, direction, metric)


def _append(keywords: dict[str, Any], name: str, item: str) -> None:
    """Joins an item to what the caller gave for a keyword that takes several."""
    given = keywords.get(name) or []
    if isinstance(given, Mapping):
        given = [f"{key}={value}" for key, value in given.items()]
    items = [given] if isinstance(given, str) else list(given)
    keywords[name] = items if item in items else [*items, item]


def parameter_cell(parameters: dict[str, Any], name: str) -> str | None:
    """Text that keeps the value's type: a string that looks like another type stands in quotes."""
    if name not in parameters:
        return None
    value = parameters[name]
    return f'"{value}"' if isinstance(value, str) and _looks_typed(value) else str(value)


def _looks_typed(text: str) -> bool:
    if text == "None" or text.lower() in ("true", "false", *MISSING_WORDS):
        return True
    try:
        return math.isfinite(float(text))
    except ValueError:
        return False


def _from_scikit_search(search: Any, keywords: dict[str, Any]) -> pa.Table:
    name = type(search).__name__
    if not hasattr(search, "cv_results_"):
        raise InputError(f"this {name} has no results yet; call its fit() first")
    if "problem" not in keywords:
        raise InputError(f"a {name} does not say what it was fitted on; name that with problem=")
    scoring = search.scoring if isinstance(search.scoring, str) else keywords.get("metric", "score")
    columns: dict[str, Any] = {}
    for column, cells in search.cv_results_.items():
        if column == "params":
            columns[column] = list(map(str, cells))
        elif column.endswith(("_test_score", "_train_score")):
            columns[column.removesuffix("score") + scoring] = cells
        elif not column.startswith("param_"):
            columns[column] = cells
    if "family" not in keywords:
        _append(keywords, "column", "family=family")
        columns["family"] = [
            _family(search.estimator, candidate) for candidate in search.cv_results_["params"]
        ]
    return pa.table({column: pa.array(cells, from_pandas=True) for column, cells in columns.items()})


def _family(estimator: Any, candidate: dict[str, Any]) -> str:
    """The class of the estimator, or of a pipeline's last step, which a candidate may replace."""
    if hasattr(estimator, "steps"):
        step, last = estimator.steps[-1]
        estimator = candidate.get(step, last)
    return type(estimator).__name__
