"""Fits a learner on any rows: it settles rare classes and the target's unit, and finds validation rows."""

import warnings
from dataclasses import dataclass, replace

import numpy as np

from .. import _splits
from .calibration import best_sharpness, logits, sharpened
from .learner import Array, Learner, Model, Resources, Sample

_MOST_ROWS_TO_BAG = 3000
_BAG_FOLDS = 4
_VALIDATION_SHARE = 0.1
# A prediction may leave the range of the training targets by this share of that range.
_EXTRAPOLATION = 0.25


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
class _InTargetUnits:
    model: Model
    mean: float
    spread: float
    lowest: float
    highest: float

    def predict(self, values: Array) -> Array:
        return (self.model.predict(values) * self.spread + self.mean).clip(self.lowest, self.highest)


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


def average_of(train: Sample) -> Constant:
    """The best prediction that ignores the columns."""
    return Constant(np.average(train.indicators(), axis=0, weights=train.weights))


def fit_split(learner: Learner, train: Sample, validation: Sample, resources: Resources) -> Model:
    """One model, which may stop early on the validation rows."""
    if np.ptp(train.target) == 0 or (train.values == train.values[0]).all():
        return average_of(train)
    with warnings.catch_warnings():
        # A capped number of iterations is part of a configuration, so not converging is no news.
        warnings.simplefilter("ignore")
        fit = _fit_classes if train.classes else _fit_numbers
        return fit(learner, train, validation, resources)


def _fit_numbers(learner: Learner, train: Sample, validation: Sample, resources: Resources) -> Model:
    mean = float(train.target.mean())
    span = float(np.ptp(train.target))
    spread = float((train.target / span).std()) * span
    standardised = [replace(part, target=(part.target - mean) / spread) for part in (train, validation)]
    model = learner.fit(standardised[0], standardised[1], resources)
    lowest = train.target.min() - _EXTRAPOLATION * span
    highest = train.target.max() + _EXTRAPOLATION * span
    return _InTargetUnits(model, mean, spread, lowest, highest)


def _fit_classes(learner: Learner, train: Sample, validation: Sample, resources: Resources) -> Model:
    present = np.unique(train.target)
    unseen = np.where(np.isin(np.arange(train.classes), present), 0.0, 1 / len(train))
    validation = validation.take(np.isin(validation.target, present))
    if learner.uses_validation and not len(validation):
        validation = train
    recoded = [
        replace(part, target=np.searchsorted(present, part.target), classes=len(present))
        for part in (train, validation)
    ]
    return _AmongAllClasses(learner.fit(recoded[0], recoded[1], resources), present, unseen)


def fits_when_alone(learner: Learner, rows: int) -> int:
    """How many models `fit_alone` fits."""
    return _BAG_FOLDS if learner.uses_validation and rows <= _MOST_ROWS_TO_BAG else 1


def fit_alone(learner: Learner, sample: Sample, resources: Resources) -> Model:
    """A model from all the rows.

    A learner that needs validation rows is bagged over folds of a small table, so that every row both
    trains and validates. A large table can spare a tenth.
    """
    if not learner.uses_validation or len(sample) < _BAG_FOLDS:
        return fit_split(learner, sample, sample, resources)
    fits = fits_when_alone(learner, len(sample))
    folds = fits if fits > 1 else round(1 / _VALIDATION_SHARE)
    fold_of = _splits.deal(_splits.strata(sample.target, not sample.classes), folds, resources.seed, 0)
    models = []
    held_out = []
    predictions = []
    for fold in range(fits):
        rows = np.flatnonzero(fold_of == fold)
        own_seed = replace(resources, seed=resources.seed + fold)
        models.append(fit_split(learner, sample.take(fold_of != fold), sample.take(rows), own_seed))
        if sample.classes:
            held_out.append(rows)
            predictions.append(models[-1].predict(sample.values[rows]))
    if not sample.classes:
        return Average(models)
    scores = logits(np.concatenate(predictions))
    return Average(models, best_sharpness(scores, sample.take(np.concatenate(held_out))))
