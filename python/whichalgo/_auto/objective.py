"""What a fit optimises: one of our metrics, or a scikit-learn scorer."""

import inspect
import math
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
from sklearn.metrics import get_scorer, get_scorer_names

from .._errors import InputError
from .._metrics import METRICS, POISSON_DEVIANCE, Metric, metrics_of
from .._models.learner import Array, Sample
from .scorers import Scorer

# Scorers that are best served by one of our metrics, which is far quicker to compute.
_EQUIVALENTS = {
    "neg_log_loss": METRICS["log_loss"],
    "d2_log_loss_score": METRICS["log_loss"],
    "roc_auc_ovo": METRICS["roc_auc"],
    "roc_auc_ovo_weighted": METRICS["roc_auc"],
    "roc_auc_ovr": METRICS["roc_auc"],
    "roc_auc_ovr_weighted": METRICS["roc_auc"],
    "explained_variance": METRICS["rmse"],
    "neg_mean_squared_error": METRICS["rmse"],
    "neg_root_mean_squared_error": METRICS["rmse"],
    "d2_absolute_error_score": METRICS["mae"],
    "neg_mean_absolute_error": METRICS["mae"],
    "neg_mean_poisson_deviance": POISSON_DEVIANCE,
}
_ROWS_TO_PROBE = 200


@dataclass(frozen=True)
class Objective:
    name: str
    guide: Metric
    """The metric itself, or the one that plans and blends for a scorer."""
    scorer: Scorer | None = None
    judges_classes: bool = False
    """Whether the scorer judges predicted classes, so that a threshold can be tuned for it."""
    departs_from_guide: bool = False
    """Whether the scorer may prefer other probabilities or numbers than the guide does."""

    @property
    def is_maximized(self) -> bool:
        return self.scorer is not None or self.guide.is_maximized

    def value(self, predictions: Array, truth: Sample, costs: Array | None = None) -> float:
        """NaN where it is not defined. `costs` weigh the probabilities where a class is decided."""
        if self.scorer is None:
            weighed = predictions if costs is None else predictions * costs
            return self.guide.value(truth.target, weighed, truth.weights)
        try:
            return self.scorer.score(predictions, truth, costs)
        except ValueError:
            return math.nan

    def loss(self, predictions: Array, truth: Sample, costs: Array | None = None) -> float:
        """Lower is better, and what is not defined is worst."""
        value = self.value(predictions, truth, costs)
        if math.isnan(value):
            return math.inf
        return -value if self.is_maximized else value


def objective_of(metric: Any, sample: Sample, classes: Array) -> Objective:
    """It is tried on a few rows, so that one that cannot judge this target costs no search."""
    task = "classification" if sample.classes else "regression"
    ours = {own.name: own for own in metrics_of(task) + ([] if sample.classes else [POISSON_DEVIANCE])}
    if getattr(metric, "__module__", "").startswith("sklearn.metrics") and inspect.isfunction(metric):
        raise InputError(f"{metric.__name__} is no scorer; pass make_scorer({metric.__name__})")
    if callable(metric):
        return _probed(_name_of(metric), Scorer(metric, _plain(classes)), sample)
    if not isinstance(metric, str) or metric not in {*ours, *(set(get_scorer_names()) - set(METRICS))}:
        raise InputError(
            f"{metric!r} is no metric for {task}; choose one of {', '.join(ours)}, "
            "or a scikit-learn scorer, by name or from make_scorer"
        )
    if metric in ours:
        if ours[metric] is POISSON_DEVIANCE and (sample.target.min() < 0 or not sample.target.any()):
            raise InputError("poisson_deviance needs targets of 0 or more, not all 0; choose rmse or mae")
        return Objective(metric, ours[metric])
    # A named scorer takes 1 for the positive class. Where there is none it is the later, as for our metrics.
    lacks_positive = len(classes) == 2 and 1 not in classes.tolist()
    scorer = Scorer(get_scorer(metric), np.arange(2) if lacks_positive else _plain(classes))
    objective = _probed(metric, scorer, sample)
    if metric in _EQUIVALENTS and _EQUIVALENTS[metric].task == task:
        return replace(objective, guide=_EQUIVALENTS[metric], departs_from_guide=False)
    return objective


def _name_of(scorer: Any) -> str:
    """As in scikit-learn, a loss that was made a score begins with `neg_`."""
    name = getattr(getattr(scorer, "_score_func", scorer), "__name__", "")
    sign = "neg_" if getattr(scorer, "_sign", 1) < 0 else ""
    return sign + (name if name.isidentifier() else "score")


def _plain(classes: Array) -> Array:
    """Scorers are slow on text that is held as objects, and refuse numbers that are."""
    is_plain = all(isinstance(name, str) for name in classes) or all(
        isinstance(name, int | float) for name in classes
    )
    return np.array(classes.tolist()) if is_plain else classes


def _probed(name: str, scorer: Scorer, sample: Sample) -> Objective:
    target = sample.target
    telling = np.unique(target, return_index=True)[1] if sample.classes else [target.argmin()]
    rows = sample.take(np.union1d(telling, np.arange(0, len(sample), len(sample) // _ROWS_TO_PROBE + 1)))
    indicators = rows.indicators()
    predictions = 0.7 * indicators + 0.3 * indicators.mean(axis=0)
    try:
        scorer.score(predictions, rows)
    except Exception as cause:
        raise InputError(
            f"the scorer {name!r} cannot judge this target ({type(cause).__name__}: {cause}); "
            "pass one that suits it and needs only targets, predictions and weights, as make_scorer gives"
        ) from cause
    if sample.classes:
        judges_classes = scorer.judges_classes(predictions, rows)
        return Objective(name, METRICS["log_loss"], scorer, judges_classes, not judges_classes)
    objective = Objective(name, METRICS["rmse"], scorer, departs_from_guide=True)
    # Such a scorer is a deviance, which is infinite at a prediction of zero.
    refuses_zero = target.min() >= 0 and math.isinf(objective.loss(0 * predictions, rows))
    return replace(objective, guide=POISSON_DEVIANCE) if refuses_zero else objective
