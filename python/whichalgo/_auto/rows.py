"""From what `fit` is given to the rows that learners get."""

from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from .._errors import InputError
from .._frames import take
from .._models.encoder import TableEncoder
from .._models.learner import Array, Sample
from .._models.stacking import Stacker, stack, stacked_values
from .._targets import as_weights

# Learners count rows as well as weights, in the least size of a leaf for one, which matters on a tiny table.
_MOST_ROWS_TO_REPEAT = 300
_SHARE_FOR_TERMS = 0.5


@dataclass(frozen=True)
class TrainingRows:
    encoder: TableEncoder
    sample: Sample
    origins: Array
    """For each row of the sample, its number in the user's table."""
    stacker: Stacker | None = None

    @property
    def has_repeats(self) -> bool:
        return len(np.unique(self.origins)) < len(self.origins)

    def stacked(self, groups: Array | None, seed: int, budget: float) -> "TrainingRows":
        """With columns in place of any words or sparse columns. `groups` are for the user's rows."""
        if groups is None:
            together = self.origins if self.sample.terms is not None and self.has_repeats else None
        else:
            together = groups[self.origins]
        stacked = stack(self.sample, seed, together, _SHARE_FOR_TERMS * budget)
        return replace(self, sample=stacked.sample, stacker=stacked.stacker)

    def values(self, X: Any) -> Array:
        """New rows, as the learners take them."""
        return stacked_values(self.encoder.transform(X), self.stacker)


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
    sample = Sample.of(columns, target[origins], classes, weights)
    if len(sample) > _MOST_ROWS_TO_REPEAT:
        return TrainingRows(encoder, sample, origins)
    # Repeated rows and weighted ones give one model only if the order of the rows does not matter.
    order = np.lexsort([sample.target, *sample.values.T])
    return TrainingRows(encoder, sample.take(order), origins[order])
