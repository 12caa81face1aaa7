"""Fits a learner on any rows: it settles rare classes and the target's unit, and finds validation rows."""

import warnings
from dataclasses import dataclass, replace

import numpy as np

from .. import _splits
from .._errors import InputError
from .calibration import sharpened
from .learner import Array, Learner, Model, Resources, Sample
from .recoding import Recoded, Recoding
from .trend import Extended, Line, Trend

_STOPPING_FOLDS = 5
# In standard deviations of the target: an error that is only rounding.
_ROUNDING = 1e-6
# In standard deviations about a line: how far it must pass zero for a prediction to follow.
_CLEARLY_PAST = 3.0


@dataclass(frozen=True)
class Constant:
    row: Array

    def predict(self, values: Array) -> Array:
        return np.tile(self.row, (len(values), 1))


@dataclass(frozen=True)
class Average:
    models: list[Model]
    sharpness: float | None = None

    def predict(self, values: Array) -> Array:
        mean: Array = np.mean([model.predict(values) for model in self.models], axis=0)
        return mean if self.sharpness is None else sharpened(mean, self.sharpness)


@dataclass(frozen=True)
class Bounds:
    """A target of one sign gets predictions of that sign, unless it is a line that crosses zero."""

    lowest: float
    highest: float

    @classmethod
    def of(cls, target: Array) -> "Bounds":
        return cls(0.0 if target.min() >= 0 else -np.inf, 0.0 if target.max() <= 0 else np.inf)

    def applied_to(self, predictions: Array) -> Array:
        return predictions.clip(self.lowest, self.highest)

    def shifted(self, predictions: Array, shift: Array | float) -> Array:
        """The shift takes no prediction out of bounds. One that followed a line out stays there."""
        is_within = self.applied_to(predictions) == predictions
        return np.where(is_within, self.applied_to(predictions + shift), predictions + shift)


@dataclass(frozen=True)
class _InTargetUnits:
    model: Model
    mean: float
    spread: float
    bounds: Bounds
    line: Line | None
    """The bounds do not hold where this is clearly beyond them."""

    def predict(self, values: Array) -> Array:
        predictions = self.model.predict(values) * self.spread + self.mean
        bounded = self.bounds.applied_to(predictions)
        if self.line is None:
            return bounded
        on_line = self.line.predict(values) * self.spread + self.mean
        overshoot = np.abs(on_line - self.bounds.applied_to(on_line)) / self.spread
        return np.where(overshoot > _CLEARLY_PAST * self.line.error + _ROUNDING, predictions, bounded)


@dataclass(frozen=True)
class _AmongAllClasses:
    model: Model
    present: Array
    unseen: Array
    """For each class, the probability that it gets if the training rows lacked it, and 0 otherwise."""

    def predict(self, values: Array) -> Array:
        probabilities = np.tile(self.unseen, (len(values), 1))
        probabilities[:, self.present] = self.model.predict(values)
        return np.asarray(probabilities / probabilities.sum(axis=1, keepdims=True))


def check_learnable(sample: Sample) -> None:
    """A table can lose all that varies in it with the rows that have no target or no weight."""
    if sample.terms is not None and len(sample) > 1:
        return
    first = sample.values[0]
    if ((sample.values == first) | (np.isnan(sample.values) & np.isnan(first))).all():
        raise InputError(
            "X has no usable column: each is constant in the rows that have a target and a weight; "
            "pass rows that differ"
        )


def fit_split(learner: Learner, train: Sample, validation: Sample, resources: Resources) -> Model:
    """One model, which may stop early on the validation rows, unless they are later in time.

    Later rows judge a model that was fitted as the final one will be, so it stops on shuffled rows.
    """
    recoding = Recoding.of(train) if learner.is_booster else None
    if recoding is None:
        return fit_as_coded(learner, train, validation, resources)
    model = fit_as_coded(learner, recoding.training_rows(train), recoding.new_rows(validation), resources)
    return Recoded(model, recoding)


def fit_as_coded(learner: Learner, train: Sample, validation: Sample, resources: Resources) -> Model:
    if learner.uses_validation and _is_later(validation, train) and len(train) >= _STOPPING_FOLDS - 1:
        is_held_out = fold_numbers(train, _STOPPING_FOLDS, resources) == 0
        train, validation = train.take(~is_held_out), train.take(is_held_out)
    if np.ptp(train.target) == 0 or (train.values == train.values[0]).all():
        return Constant(np.average(train.indicators(), axis=0, weights=train.weights))
    with warnings.catch_warnings():
        # A capped number of iterations is part of a configuration, so not converging is no news.
        warnings.simplefilter("ignore")
        fit = _fit_classes if train.classes else _fit_numbers
        return fit(learner, train, validation, resources)


def _is_later(validation: Sample, train: Sample) -> bool:
    if validation.times is None or train.times is None or not len(validation):
        return False
    return not (train.times >= validation.times.min()).any() and not np.isnan(validation.times).any()


def fold_numbers(sample: Sample, folds: int, resources: Resources) -> Array:
    return _splits.deal(_splits.strata(sample.target, not sample.classes), folds, resources.seed, 0)


def _fit_numbers(learner: Learner, train: Sample, validation: Sample, resources: Resources) -> Model:
    mean = float(train.target.mean())
    span = float(np.ptp(train.target))
    spread = float((train.target / span).std()) * span
    standard_train, standard_validation = (
        replace(part, target=(part.target - mean) / spread) for part in (train, validation)
    )
    trend = Trend.of(standard_train)
    model = learner.fit(standard_train, trend.removed_from(standard_validation), resources)
    line = None if trend.line is None or _stops_at_zero(train.target, trend.line) else trend.line
    return _InTargetUnits(Extended(model, trend), mean, spread, Bounds.of(train.target), line)


def _stops_at_zero(target: Array, line: Line) -> bool:
    """Rows that pile up at zero show a floor, unless the line puts them exactly there."""
    return bool(np.count_nonzero(target == 0) > 1) and line.error > _ROUNDING


def _fit_classes(learner: Learner, train: Sample, validation: Sample, resources: Resources) -> Model:
    present = np.unique(train.target)
    unseen = np.where(np.isin(np.arange(train.classes), present), 0.0, 1 / len(train))
    validation = validation.take(np.isin(validation.target, present))
    if learner.uses_validation and not len(validation):
        validation = train
    # The linear model's columns are for all the classes.
    outputs = train.linear_outputs if len(present) == train.classes else 0
    recoded = [
        replace(
            part, target=np.searchsorted(present, part.target), classes=len(present), linear_outputs=outputs
        )
        for part in (train, validation)
    ]
    return _AmongAllClasses(learner.fit(recoded[0], recoded[1], resources), present, unseen)


def rounds_of(model: Model) -> int:
    """How many a booster kept, or 0 if the model is a constant."""
    if isinstance(model, _AmongAllClasses | _InTargetUnits | Extended | Recoded):
        return rounds_of(model.model)
    return getattr(model, "rounds", 0)
