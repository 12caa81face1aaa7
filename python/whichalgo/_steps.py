"""The steps of the pipelines that `estimator` builds."""

from collections import Counter
from typing import Any, Self

import numpy as np
import pyarrow as pa
from numpy.typing import NDArray
from sklearn.base import BaseEstimator, ClassifierMixin, TransformerMixin, clone
from sklearn.decomposition import PCA
from sklearn.discriminant_analysis import QuadraticDiscriminantAnalysis
from sklearn.utils.metaestimators import available_if
from sklearn.utils.validation import check_is_fitted

from ._errors import InputError
from ._frames import as_table, as_target, check_lengths, decoded

Matrix = NDArray[np.float64]


class Encoder(TransformerMixin, BaseEstimator):
    """Turns a table with categories and gaps into a matrix of numbers.

    With `one_hot`, each of a column's `max_categories` commonest categories gets a 0/1 column;
    without, categories are numbered by name. A gap is a category of its own. With `impute`, a gap
    among numbers takes the median. With `scale`, numbers are standardised.
    """

    def __init__(
        self, one_hot: bool = True, impute: bool = True, scale: bool = True, max_categories: int = 32
    ) -> None:
        self.one_hot = one_hot
        self.impute = impute
        self.scale = scale
        self.max_categories = max_categories

    def fit(self, X: Any, y: Any = None) -> Self:
        table = as_table(X)
        self.columns_: list[str] = table.column_names
        self.n_features_in_ = table.num_columns
        self.categories_ = {
            position: self._categories(table.column(position))
            for position, field in enumerate(table.schema)
            if _is_nominal(field)
        }
        self.empty_: set[int] = set()
        numbers = self._numbers(table)
        empty = np.isnan(numbers).all(axis=0)
        self.empty_.update(np.flatnonzero(empty).tolist())
        numbers[:, empty] = 0.0
        self.medians_ = np.nanmedian(numbers, axis=0)
        filled = np.where(np.isnan(numbers), self.medians_, numbers)
        self.means_ = filled.mean(axis=0)
        self.spreads_ = np.where(np.ptp(filled, axis=0) > 0, filled.std(axis=0), 1.0)
        return self

    def transform(self, X: Any) -> Matrix:
        check_is_fitted(self)
        table = self._aligned(as_table(X))
        numbers = self._numbers(table)
        if self.impute:
            numbers = np.where(np.isnan(numbers), self.medians_, numbers)
        if self.scale:
            numbers = (numbers - self.means_) / self.spreads_
        coded = [self._coded(table.column(position), known) for position, known in self.categories_.items()]
        return np.column_stack([numbers, *coded])

    def _aligned(self, table: pa.Table) -> pa.Table:
        """The columns in the order of training: by name where the names are there, else by position."""
        if table.column_names == self.columns_:
            return table
        if set(self.columns_) <= set(table.column_names):
            return table.select(self.columns_)
        unnamed = [f"x{position}" for position in range(table.num_columns)]
        if table.num_columns == len(self.columns_) and unnamed in (table.column_names, self.columns_):
            return table
        absent = [name for name in self.columns_ if name not in table.column_names]
        raise InputError(f"X lacks the columns {absent[:8]}; pass the columns that the model was fitted on")

    def _numbers(self, table: pa.Table) -> Matrix:
        positions = [position for position in range(table.num_columns) if position not in self.categories_]
        numbers = np.zeros((table.num_rows, len(positions)), order="F")
        for slot, position in enumerate(positions):
            if slot not in self.empty_:
                numbers[:, slot] = _as_numbers(self.columns_[position], table.column(position))
        numbers[np.isinf(numbers)] = np.nan
        return numbers

    def _categories(self, column: pa.ChunkedArray) -> dict[Any, int]:
        counts = Counter(decoded(column).to_pylist())
        names = sorted(counts, key=lambda name: (name is None, name))
        if self.one_hot:
            names = sorted(names, key=lambda name: -counts[name])[: self.max_categories]
        return {name: code for code, name in enumerate(names)}

    def _coded(self, column: pa.ChunkedArray, known: dict[Any, int]) -> NDArray[Any]:
        codes = np.array([known.get(name, -1) for name in decoded(column).to_pylist()])
        if not self.one_hot:
            return codes
        # Of two categories, one column says it all.
        columns: NDArray[np.bool_] = codes[:, None] == np.arange(1 if len(known) == 2 else len(known))
        return columns


def _is_nominal(field: pa.Field) -> bool:
    kinds = pa.types
    tests = (
        kinds.is_dictionary,
        kinds.is_string,
        kinds.is_large_string,
        kinds.is_string_view,
        kinds.is_boolean,
    )
    return any(test(field.type) for test in tests)


def _as_numbers(name: str, column: pa.ChunkedArray) -> Any:
    try:
        if pa.types.is_temporal(column.type):
            return _seconds(column)
        if column.type != pa.float64():
            column = column.cast(pa.float64(), safe=False)
    except pa.ArrowException as cause:
        raise InputError(
            f"column {name!r} has the unsupported type {column.type} where numbers are expected; "
            "convert it to numbers or to text, or drop it"
        ) from cause
    return column.to_numpy()


def _seconds(column: pa.ChunkedArray) -> Any:
    ticks = column.cast(pa.int32() if column.type.bit_width == 32 else pa.int64())
    unit: Any = getattr(column.type, "unit", "D" if column.type == pa.date32() else "ms")
    return ticks.to_numpy() * (np.timedelta64(1, unit) / np.timedelta64(1, "s"))


def _classifier_has(method: str) -> Any:
    return available_if(lambda self: hasattr(self.classifier, method))


class NamedClasses(ClassifierMixin, BaseEstimator):
    """Lets any classifier learn classes of any type. Rows without a class are left out."""

    def __init__(self, classifier: Any) -> None:
        self.classifier = classifier

    def fit(self, X: Matrix, y: Any) -> Self:
        target = as_target(y)
        check_lengths(len(X), len(target))
        self.classes_, codes = np.unique(target.drop_null().to_numpy(), return_inverse=True)
        if len(self.classes_) < 2:
            raise InputError("y has fewer than two classes; pass rows of at least two")
        self.classifier_ = clone(self.classifier).fit(X[target.is_valid().to_numpy()], codes)
        return self

    def predict(self, X: Matrix) -> Any:
        check_is_fitted(self)
        return self.classes_[self.classifier_.predict(X)]

    @_classifier_has("predict_proba")
    def predict_proba(self, X: Matrix) -> Any:
        check_is_fitted(self)
        return self.classifier_.predict_proba(X)

    @_classifier_has("decision_function")
    def decision_function(self, X: Matrix) -> Any:
        check_is_fitted(self)
        return self.classifier_.decision_function(X)


class ShrunkQDA(ClassifierMixin, BaseEstimator):
    """QDA with shrunk covariances on the leading principal components, so that small classes fit."""

    def __init__(self, shrinkage: float = 0.1, max_components: int = 40) -> None:
        self.shrinkage = shrinkage
        self.max_components = max_components

    def fit(self, X: Matrix, y: Any) -> Self:
        self.pca_ = PCA(min(self.max_components, *X.shape), random_state=0)
        points = self.pca_.fit_transform(X)
        self.classes_ = np.unique(y)
        # A class of one row, or of equal rows, has no covariance: a twin for every row, and a
        # little noise, give it a narrow one.
        points, y = np.tile(points, (2, 1)), np.tile(y, 2)
        points += np.random.RandomState(0).normal(scale=0.01, size=points.shape)
        model = QuadraticDiscriminantAnalysis(solver="eigen", shrinkage=self.shrinkage, tol=0.0)
        self.model_ = model.fit(points, y)
        return self

    def predict(self, X: Matrix) -> Any:
        return self.model_.predict(self.pca_.transform(X))

    def predict_proba(self, X: Matrix) -> Any:
        return self.model_.predict_proba(self.pca_.transform(X))
