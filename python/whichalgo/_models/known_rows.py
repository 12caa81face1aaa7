"""scikit-learn's `score`, for estimators whose `fit` leaves out the rows that have no target."""

from typing import Any

from sklearn.base import is_classifier
from sklearn.metrics import accuracy_score, r2_score

from .._errors import InputError
from .._frames import as_target, check_lengths
from .._targets import as_quantities, checked_weights


class ScoresKnownRows:
    def predict(self, X: Any) -> Any:
        raise NotImplementedError

    def score(self, X: Any, y: Any, sample_weight: Any = None) -> float:
        """A classifier's accuracy or a regressor's R², on the rows that have a target."""
        predictions = self.predict(X)
        target = as_target(y)
        check_lengths(len(predictions), len(target))
        is_known = target.is_valid().to_numpy()
        if not is_known.any():
            raise InputError("every target is missing; pass at least one row whose target is known")
        weights = None if sample_weight is None else checked_weights(sample_weight, len(target))[is_known]
        known = target.drop_null()
        if is_classifier(self):
            return float(accuracy_score(known.to_numpy(), predictions[is_known], sample_weight=weights))
        return float(r2_score(as_quantities(known), predictions[is_known], sample_weight=weights))
