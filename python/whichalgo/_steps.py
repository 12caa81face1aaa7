"""The steps of the pipelines that `estimator` builds."""

from collections import Counter
from collections.abc import Mapping
from typing import Any, Self

import numpy as np
import pyarrow as pa
from numpy.typing import NDArray
from sklearn.base import BaseEstimator, ClassifierMixin, TransformerMixin, clone
from sklearn.decomposition import PCA
from sklearn.discriminant_analysis import QuadraticDiscriminantAnalysis
from sklearn.utils.metaestimators import available_if
from sklearn.utils.validation import check_is_fitted

from ._columns import aligned, as_numbers, is_nominal
from ._errors import InputError
from ._frames import as_table, decoded
from ._targets import Classes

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
            if is_nominal(field.type)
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
        table = aligned(as_table(X), self.columns_)
        numbers = self._numbers(table)
        if self.impute:
            numbers = np.where(np.isnan(numbers), self.medians_, numbers)
        if self.scale:
            numbers = (numbers - self.means_) / self.spreads_
        coded = [self._coded(table.column(position), known) for position, known in self.categories_.items()]
        return np.column_stack([numbers, *coded])

    def _numbers(self, table: pa.Table) -> Matrix:
        positions = [position for position in range(table.num_columns) if position not in self.categories_]
        numbers = np.zeros((table.num_rows, len(positions)), order="F")
        for slot, position in enumerate(positions):
            if slot not in self.empty_:
                numbers[:, slot] = as_numbers(self.columns_[position], table.column(position))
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


def _classifier_has(method: str) -> Any:
    return available_if(lambda self: hasattr(self.classifier, method))


class NamedClasses(ClassifierMixin, BaseEstimator):
    """Lets any classifier learn classes of any type. Rows without a class are left out."""

    def __init__(self, classifier: Any) -> None:
        self.classifier = classifier

    def fit(self, X: Matrix, y: Any) -> Self:
        classes = Classes.of(y, len(X))
        self.classes_ = classes.names
        classifier = clone(self.classifier)
        weights = classifier.get_params().get("class_weight")
        if isinstance(weights, Mapping):
            classifier.set_params(class_weight=self._by_code(weights))
        self.classifier_ = classifier.fit(X[classes.is_known], classes.codes[classes.is_known])
        return self

    def _by_code(self, weights: Mapping[Any, float]) -> dict[int, float]:
        """The classifier sees codes, and the user names classes."""
        names = self.classes_.tolist()
        unknown = [name for name in weights if name not in names]
        # As in scikit-learn, a class may be absent from a fold so long as all that are there have a weight.
        if unknown and not all(name in weights for name in names):
            raise InputError(
                f"class_weight names {unknown[0]!r}, which is no class of y; use some of {names[:8]}"
            )
        return {code: weights.get(name, 1.0) for code, name in enumerate(names)}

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
