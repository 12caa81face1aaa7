"""Fits one configuration on all the rows, as `estimator` does, with no other model to make up for it."""

from dataclasses import replace

import numpy as np

from .. import _splits
from .calibration import best_sharpness, logits
from .fitting import Average, fit_as_coded, fold_numbers, rounds_of
from .learner import Array, Learner, Model, Resources, Sample
from .recoding import Recoded, Recoding
from .residuals import corrected, leaves_residuals

_MOST_SMALL_ROWS = 3000
_SMALL_FOLDS = 4
_LARGE_FOLDS = 10
# A booster's folds together see no more than this many rows, each counted once for each tree of a round.
_MOST_ROWS_IN_ALL_FITS = 80_000
_MOST_FITS = 4


def fits_when_alone(learner: Learner, rows: int) -> int:
    """How many fits a stored runtime stands for."""
    return _SMALL_FOLDS if learner.uses_validation and rows <= _MOST_SMALL_ROWS else 1


def fit_alone(learner: Learner, sample: Sample, resources: Resources) -> Model:
    """A booster's folds share one recoding, so that their trees can be merged."""
    if learner.is_booster and (recoding := Recoding.of(sample)):
        return Recoded(_bagged(learner, recoding.training_rows(sample), resources), recoding)
    model = _bagged(learner, sample, resources)
    return corrected(model, sample, resources) if leaves_residuals(learner, sample) else model


def _bagged(learner: Learner, sample: Sample, resources: Resources) -> Model:
    """A learner that needs validation rows is fitted on several folds, and a booster then on all rows."""
    if not learner.uses_validation or len(sample) < _SMALL_FOLDS:
        return fit_as_coded(learner, sample, sample, resources)
    folds = _SMALL_FOLDS if len(sample) <= _MOST_SMALL_ROWS else _LARGE_FOLDS
    fold_of = fold_numbers(sample, folds, resources)
    held_out = [np.flatnonzero(fold_of == fold) for fold in range(_fold_fits(learner, sample))]
    models = []
    for fold, rows in enumerate(held_out):
        own_seed = replace(resources, seed=resources.seed + fold)
        models.append(fit_as_coded(learner, sample.take(fold_of != fold), sample.take(rows), own_seed))
    sharpness = _sharpness(learner, sample, models, held_out, resources) if sample.classes else None
    if learner.is_booster and (rounds := np.mean([rounds_of(model) for model in models])):
        # More rows bear more rounds.
        settled = replace(resources, seed=resources.seed + folds, rounds=round(rounds * folds / (folds - 1)))
        models.append(fit_as_coded(learner, sample, sample.take(held_out[0]), settled))
    return Average(models, sharpness)


def _fold_fits(learner: Learner, sample: Sample) -> int:
    if len(sample) <= _MOST_SMALL_ROWS:
        return _SMALL_FOLDS
    if not learner.is_booster:
        # Without a fit on all rows, it takes two folds for every row to train.
        return 2
    trees = sample.classes if sample.classes > 2 else 1
    return int(np.clip(_MOST_ROWS_IN_ALL_FITS // (len(sample) * trees), 1, _MOST_FITS))


def _sharpness(
    learner: Learner, sample: Sample, models: list[Model], held_out: list[Array], resources: Resources
) -> float:
    """Rows between the training rows are easier than later ones, and would make a model too sure of those."""
    if sample.times is not None and (splits := _splits.forward(sample.times, sample.target, sample.classes)):
        later = splits[-1]
        models = [fit_as_coded(learner, sample.take(later.train), sample.take(later.test), resources)]
        held_out = [later.test]
    predictions = [model.predict(sample.values[rows]) for model, rows in zip(models, held_out, strict=True)]
    return best_sharpness(logits(np.concatenate(predictions)), sample.take(np.concatenate(held_out)))
