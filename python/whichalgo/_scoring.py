"""Scores a fitted estimator on held-out rows, for `benchmark`."""

from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass
from typing import Any

import numpy as np

from ._errors import InputError
from ._metrics import METRICS, Array, Metric, metric_named, metrics_of

Scorer = Callable[[Any, Any, Any], float]

_DEFAULTS = {"classification": ["accuracy", "balanced_accuracy"], "regression": ["rmse", "mae", "r2"]}


@dataclass(frozen=True)
class Scoring:
    """Our own metrics, which share one prediction, and scorers in scikit-learn's manner."""

    task: str
    scorers: dict[str, Metric | Scorer]

    @classmethod
    def of(cls, scoring: Any, task: str) -> "Scoring":
        wanted = _DEFAULTS[task] if scoring is None else [scoring] if isinstance(scoring, str) else scoring
        if not isinstance(wanted, Iterable):
            raise InputError('a scorer needs a name; pass scoring={"name": scorer}')
        named = wanted if isinstance(wanted, Mapping) else {name: name for name in wanted}
        if not named:
            raise InputError("scoring is empty; name at least one metric")
        return cls(task, {str(name): _scorer(scorer, task) for name, scorer in named.items()})

    def names(self, maximized: bool) -> list[str]:
        """By scikit-learn's convention, a scorer's higher values are better."""
        return [
            name
            for name, scorer in self.scorers.items()
            if (scorer.is_maximized if isinstance(scorer, Metric) else True) == maximized
        ]

    def own_scorers(self) -> dict[str, Metric | Scorer]:
        """Those that are known by more than their names, and so may change under them."""
        from sklearn.metrics import get_scorer, get_scorer_names

        standard = {name: repr(get_scorer(name)) for name in self.scorers.keys() & set(get_scorer_names())}
        others = {name: scorer for name, scorer in self.scorers.items() if scorer != METRICS.get(name)}
        return {name: scorer for name, scorer in others.items() if repr(scorer) != standard.get(name)}

    def score(self, model: Any, X: Any, y: Array, classes: Array) -> dict[str, float | None]:
        """`classes` are those of the whole dataset, in order. A score that is not defined is None."""
        metrics = [scorer for scorer in self.scorers.values() if isinstance(scorer, Metric)]
        predictions = {
            needs: self._predict(model, X, classes, needs)
            for needs in {metric.needs_probabilities for metric in metrics}
        }
        target = y if self.task == "regression" else np.searchsorted(classes, y)
        scores = {
            name: scorer.value(target, predictions[scorer.needs_probabilities])
            if isinstance(scorer, Metric)
            else float(scorer(model, X, y))
            for name, scorer in self.scorers.items()
        }
        return {name: score if np.isfinite(score) else None for name, score in scores.items()}

    def _predict(self, model: Any, X: Any, classes: Array, needs_probabilities: bool) -> Array:
        if needs_probabilities:
            return class_probabilities(model, X, classes)
        predicted = np.asarray(model.predict(X)).reshape(-1, 1)
        if self.task == "regression":
            if not np.isfinite(predicted).all():
                raise ValueError("it predicts NaN or infinity")
            return predicted
        indicators: Array = predicted == classes
        if not indicators.any(axis=1).all():
            raise ValueError(
                "it predicts values that are no classes; for a regressor, pass task='regression'"
            )
        return indicators


def _scorer(scorer: Any, task: str) -> Metric | Scorer:
    from sklearn.metrics import get_scorer, get_scorer_names

    if callable(scorer):
        return scorer  # type: ignore[no-any-return]
    if scorer in METRICS:
        return metric_named(scorer, task)
    if scorer not in get_scorer_names():
        ours = ", ".join(metric.name for metric in metrics_of(task))
        raise InputError(f"there is no metric {scorer!r}; choose among {ours} and scikit-learn's scorers")
    return get_scorer(scorer)  # type: ignore[no-any-return]


def class_probabilities(model: Any, X: Any, classes: Array) -> Array:
    """A column for each of `classes`. A model without probabilities gives the softmax of its margins."""
    from scipy.special import softmax

    from ._models.kernels import class_margins

    own = (
        model.predict_proba(X)
        if hasattr(model, "predict_proba")
        else softmax(class_margins(model, X), axis=1)
    )
    probabilities = np.zeros((len(own), len(classes)))
    probabilities[:, np.searchsorted(classes, model.classes_)] = own
    return probabilities
