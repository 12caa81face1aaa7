"""A fitted `estimator()` as its booster's own model, for the tools that take only those."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
from sklearn.pipeline import Pipeline

from .._errors import InputError
from . import merging
from .boosting import LightGBMModel, _catboost_rows, _CatBoostModel, _xgboost_rows, _XGBoostModel
from .fitting import Average, Constant, _AmongAllClasses, _InTargetUnits
from .learner import Array, Model
from .recoding import Recoded, Recoding
from .stacking import Stacker, stacked_values
from .steps import _Step
from .trend import Extended
from .untuned import _UntunedModel

_MERGERS: dict[str, Callable[[list[merging.Term], float], Any]] = {
    "catboost": merging.merged_catboost,
    "lightgbm": merging.merged_lightgbm,
    "xgboost": merging.merged_xgboost,
}


@dataclass(frozen=True)
class NativeEncoder:
    """Reads a table as the pipeline did."""

    _steps: Pipeline
    _stacker: Stacker | None
    _recoding: Recoding | None
    _package: str
    _categorical: tuple[int, ...]

    def transform(self, X: Any) -> Any:
        """A matrix for LightGBM, a `DMatrix` for XGBoost, or a `Pool` for CatBoost."""
        values = stacked_values(self._steps.transform(X), self._stacker)
        if self._recoding is not None:
            values = self._recoding.values(values)
        if self._package == "xgboost":
            return _xgboost_rows(values, np.isin(np.arange(values.shape[1]), self._categorical))
        if self._package == "catboost":
            return _catboost_rows(values, list(self._categorical))
        return values


@dataclass(frozen=True)
class NativeModel:
    """What `native_model` gives: `model.predict(encoder.transform(X))` predicts."""

    model: Any
    """A LightGBM or XGBoost `Booster`, a `CatBoostClassifier` or a `CatBoostRegressor`."""
    encoder: NativeEncoder
    classes: Array | None
    """The classes that the model numbers from 0."""


@dataclass(frozen=True)
class _Fold:
    """One booster, with what the pipeline does to its raw score."""

    booster: Any
    categorical: tuple[int, ...] = ()
    classes: tuple[int, ...] = ()
    spread: float = 1.0
    mean: float = 0.0


def native_model(pipeline: Pipeline) -> NativeModel:
    """The LightGBM, XGBoost or CatBoost model of a fitted `estimator()`, with its encoder.

    It is one booster that holds the trees of all folds, and gives calibrated probabilities or the target's
    own units. It neither follows a line beyond the training rows nor keeps to the target's sign.
    """
    step = pipeline[-1] if isinstance(pipeline, Pipeline) else None
    if not isinstance(step, _Step) or not hasattr(step, "model_"):
        raise InputError(
            "native_model takes a fitted pipeline from estimator(); "
            "for an Auto estimator, fit estimator(name) with a booster's name from its leaderboard_"
        )
    package = step.learner.package
    if package not in _MERGERS:
        raise InputError(
            "this is no booster; fit an estimator whose name begins with lightgbm, xgboost or catboost"
        )
    recoding = step.model_.recoding if isinstance(step.model_, Recoded) else None
    fitted = step.model_.model if isinstance(step.model_, Recoded) else step.model_
    average = fitted if isinstance(fitted, Average) else Average([fitted])
    folds = _mergeable([_unwrapped(model) for model in average.models if not isinstance(model, Constant)])
    factor = (average.sharpness or 1.0) / len(folds)
    terms = [merging.Term(fold.booster, factor * fold.spread) for fold in folds]
    model = _MERGERS[package](terms, float(np.mean([fold.mean for fold in folds])))
    first = folds[0]
    classes = step.classes_[list(first.classes)] if first.classes else None
    encoder = NativeEncoder(pipeline[:-1], step.stacker_, recoding, package, first.categorical)
    return NativeModel(model, encoder, classes)


def _mergeable(folds: list[_Fold]) -> list[_Fold]:
    """A fold can lack a rare class, or take a column for something else than the others do."""
    if not folds:
        raise InputError("this model is a constant, so it has no trees; fit it on rows that differ")
    best = max(folds, key=lambda fold: len(fold.classes))
    return [fold for fold in folds if (fold.classes, fold.categorical) == (best.classes, best.categorical)]


def _unwrapped(model: Model) -> _Fold:
    if isinstance(model, _AmongAllClasses):
        return replace(_unwrapped(model.model), classes=tuple(model.present))
    if isinstance(model, _InTargetUnits):
        return replace(_unwrapped(model.model), spread=model.spread, mean=model.mean)
    if isinstance(model, Extended):
        return _unwrapped(model.model)
    if isinstance(model, LightGBMModel):
        return _Fold(model.booster)
    if isinstance(model, _XGBoostModel):
        return _Fold(model.booster, tuple(np.flatnonzero(model.levels)))
    if isinstance(model, _CatBoostModel):
        return _Fold(model.model, tuple(model.categorical))
    assert isinstance(model, _UntunedModel)
    wrapper = model.classifier
    return _Fold(wrapper.get_booster() if hasattr(wrapper, "get_booster") else wrapper.booster_)
