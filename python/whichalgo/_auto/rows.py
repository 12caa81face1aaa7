"""From what `fit` is given to the rows that learners get."""

from dataclasses import dataclass
from typing import Any

import numpy as np

from .._errors import InputError
from .._frames import take
from .._models.encoder import TableEncoder
from .._models.learner import Array, Sample
from .._targets import as_weights

# Learners count rows as well as weights, in the least size of a leaf for one, which matters on a tiny table.
_MOST_ROWS_TO_REPEAT = 300


@dataclass(frozen=True)
class TrainingRows:
    encoder: TableEncoder
    sample: Sample
    origins: Array
    """For each row of the sample, its number in the user's table."""

    @property
    def has_repeats(self) -> bool:
        return len(np.unique(self.origins)) < len(self.origins)


def training_rows(
    X: Any, target: Array, is_known: Array, classes: int, weights: Array | None
) -> TrainingRows:
    """Leaves out rows without a target or a weight, and repeats those of a tiny table by whole weights."""
    origins = np.flatnonzero(is_known if weights is None else is_known & (weights > 0))
    if weights is not None:
        weights = weights[origins]
        if weights.sum() <= _MOST_ROWS_TO_REPEAT and (weights == np.round(weights)).all():
            origins = origins.repeat(weights.astype(int))
            weights = None
    table = X if np.array_equal(origins, np.arange(len(target))) else take(X, origins)
    if len(origins) < 2:
        raise InputError("there is only 1 sample to learn from; pass at least two rows")
    encoder = TableEncoder()
    columns = encoder.fit_transform(table, target[origins])
    weights = as_weights(weights, len(origins))
    sample = Sample(columns.values, columns.levels, target[origins], classes, weights, times=columns.times)
    if len(sample) > _MOST_ROWS_TO_REPEAT:
        return TrainingRows(encoder, sample, origins)
    # Repeated rows and weighted ones give one model only if the order of the rows does not matter.
    order = np.lexsort([sample.target, *sample.values.T])
    return TrainingRows(encoder, sample.take(order), origins[order])
