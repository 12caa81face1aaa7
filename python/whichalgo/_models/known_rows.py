"""scikit-learn's `score`, for estimators whose `fit` leaves out the rows that have no target."""

from typing import Any

import numpy as np
from sklearn.base import is_classifier
from sklearn.metrics import r2_score

from .._errors import InputError
from .._frames import check_lengths
from .._labels import Labels
from .._targets import as_quantities, checked_weights


class ScoresKnownRows:
    def predict(self, X: Any) -> Any:
        raise NotImplementedError

    def score(self, X: Any, y: Any, sample_weight: Any = None) -> float:
        """A classifier's accuracy or a regressor's R², on the rows that have a target."""
        predictions = self.predict(X)
        labels = Labels.of(y)
        is_known = labels.is_known
        check_lengths(len(predictions), len(is_known))
        if not is_known.any():
            raise InputError("every target is missing; pass at least one row whose target is known")
        weights = None if sample_weight is None else checked_weights(sample_weight, len(is_known))[is_known]
        if is_classifier(self):
            return float(np.average(labels.equal(predictions), weights=weights))
        return float(r2_score(as_quantities(y)[is_known], predictions[is_known], sample_weight=weights))
