"""Checks of targets and weights that every estimator shares."""

from typing import Any

import numpy as np
import pyarrow as pa
from numpy.typing import NDArray

from ._errors import InputError
from ._frames import as_target, check_lengths
from ._labels import Classes, Labels

# This many whole numbers may be classes, however few rows each has.
_MOST_PLAUSIBLE_CLASSES = 200


def as_quantities(y: Any) -> NDArray[np.float64]:
    """A regression target, with NaN where it is missing."""
    try:
        numbers: NDArray[np.float64] = as_target(y).cast(pa.float64(), safe=False).to_numpy()
    except pa.ArrowException as cause:
        raise InputError(
            f"y must hold numbers for regression ({cause}); for classes, use a classifier"
        ) from cause
    if np.isinf(numbers).any():
        raise InputError("y contains infinity; make such targets missing, or leave their rows out")
    if np.isnan(numbers).all():
        raise InputError("y contains NaN alone; pass at least one row whose target is known")
    return numbers


def as_classes(y: Any, rows: int) -> Classes:
    labels = Labels.of(y)
    check_lengths(rows, len(labels.is_known))
    classes = labels.classes()
    _check_distinct(classes.names, len(labels.known))
    return classes


def check_classes(labels: NDArray[Any]) -> None:
    _check_distinct(np.unique(labels), len(labels))


def _check_distinct(distinct: NDArray[Any], rows: int) -> None:
    """Refuses a quantity, for which a classifier would learn a class per value and run out of memory."""
    if len(distinct) < 2:
        raise InputError(
            "y has fewer than two classes; pass rows of at least two, as one class teaches nothing"
        )
    is_mostly_distinct = len(distinct) > max(_MOST_PLAUSIBLE_CLASSES, rows / 5)
    has_fractions = distinct.dtype.kind == "f" and (distinct != np.round(distinct)).any()
    has_many_fractions = has_fractions and len(distinct) > max(20, rows / 5)
    if distinct.dtype.kind in "iuf" and (is_mostly_distinct or has_many_fractions):
        raise InputError(
            f"y is continuous, with {len(distinct)} different numbers in {rows} rows; "
            "use a regressor, or pass the classes as text"
        )


def as_weights(sample_weight: Any, rows: int) -> NDArray[np.float64] | None:
    """Weights whose mean is 1, so that their unit does not change how strong a penalty is."""
    if sample_weight is None:
        return None
    weights = checked_weights(sample_weight, rows)
    return np.asarray(weights / weights[weights > 0].mean())


def checked_weights(sample_weight: Any, rows: int) -> NDArray[np.float64]:
    weights = np.asarray(sample_weight, dtype=float)
    if weights.ndim == 0:
        weights = np.full(rows, weights)
    if weights.shape != (rows,):
        raise InputError(
            f"sample_weight has the shape {weights.shape}; pass one weight for each of {rows} rows"
        )
    if not np.isfinite(weights).all() or (weights < 0).any():
        raise InputError("sample_weight holds a negative or missing weight; pass numbers of 0 or more")
    if not weights.any():
        raise InputError("every sample weight is zero; give at least one row a weight")
    return weights
