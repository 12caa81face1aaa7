"""Boosted trees learn the errors that a smooth model leaves on a large table, such as at steps."""

from dataclasses import dataclass, replace

import numpy as np

from .boosting import HistogramBoosting
from .fitting import Average, Bounds, fit_as_coded, fold_numbers, rounds_of
from .learner import Array, Learner, Model, Resources, Sample, training_loss
from .recoding import Recoded, Recoding

_MOST_ROWS_LEFT_UNCORRECTED = 3000
_TREES = HistogramBoosting(0.05, {"max_leaf_nodes": 31, "min_samples_leaf": 20, "max_features": 0.5})
# The errors are those of training rows, which flatter the trees a little.
_LEAST_GAIN = 0.02


def leaves_residuals(learner: Learner, train: Sample) -> bool:
    return learner.is_smooth and not train.classes and len(train) > _MOST_ROWS_LEFT_UNCORRECTED


@dataclass(frozen=True)
class _Corrected:
    model: Model
    trees: Model
    bounds: Bounds

    def predict(self, values: Array) -> Array:
        first = self.model.predict(values)
        return self.bounds.shifted(first, self.trees.predict(np.column_stack([values, first])))


def corrected(model: Model, sample: Sample, resources: Resources) -> Model:
    """The model as it is, unless held-out rows show that trees can learn its errors."""
    first = model.predict(sample.values)
    errors = replace(
        sample,
        values=np.column_stack([sample.values, first]),
        levels=np.append(sample.levels, 0),
        target=sample.target - first[:, 0],
    )
    recoding = Recoding.of(errors)
    if recoding:
        errors = recoding.training_rows(errors)
    is_held_out = fold_numbers(errors, 5, resources) == 0
    checks = errors.take(is_held_out)
    probe = fit_as_coded(_TREES, errors.take(~is_held_out), checks, resources)
    uncorrected = training_loss(np.zeros((len(checks), 1)), checks)
    if (
        not rounds_of(probe)
        or training_loss(probe.predict(checks.values), checks) >= (1 - _LEAST_GAIN) * uncorrected
    ):
        return model
    fits = [probe]
    if not resources.is_time_up():
        fits.append(fit_as_coded(_TREES, errors, checks, replace(resources, rounds=rounds_of(probe))))
    trees = Average(fits)
    return _Corrected(model, Recoded(trees, recoding) if recoding else trees, Bounds.of(sample.target))
