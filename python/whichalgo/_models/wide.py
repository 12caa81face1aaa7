"""A sparse matrix of too many columns to be made dense."""

from dataclasses import replace
from typing import Any

import numpy as np
from scipy import sparse

from .._errors import InputError
from .._frames import is_sparse
from .learner import Columns
from .terms import Terms

_MOST_COLUMNS_OF_A_TABLE = 500
_MOST_DENSE_CELLS = 30_000_000
_DENSE_COLUMNS = 100


def is_wide(X: Any) -> bool:
    return is_sparse(X) and X.shape[1] > min(_MOST_COLUMNS_OF_A_TABLE, _MOST_DENSE_CELLS / max(X.shape[0], 1))


class WideMatrix:
    """Every column is a term, and the fullest are ordinary columns too, so that trees can combine them."""

    def __init__(self, X: Any) -> None:
        matrix = _finite(X)
        self._width = matrix.shape[1]
        filled = np.bincount(matrix.indices, minlength=self._width)
        if not filled.any():
            raise InputError("X has no usable column: it holds only zeros; pass rows that differ")
        self._used = np.flatnonzero(filled)
        fullest = np.argsort(-filled[self._used], kind="stable")
        self._fullest = fullest[: min(_DENSE_COLUMNS, _MOST_DENSE_CELLS // matrix.shape[0] + 1)]
        # Large columns would escape the penalty. Small ones stay so, as in TF-IDF they are meant to be.
        largest = abs(matrix[:, self._used]).max(axis=0).toarray().ravel()
        scales = 1 / np.maximum(largest, np.median(largest))
        squares = (matrix[:, self._used].multiply(scales) ** 2).sum()
        self._scales = scales / np.sqrt(squares / matrix.shape[0])

    def columns(self, X: Any) -> Columns:
        matrix = _finite(X)
        if matrix.ndim != 2 or matrix.shape[1] != self._width:
            raise InputError(f"X has the shape {matrix.shape}; pass the {self._width} columns of training")
        matrix = matrix[:, self._used]
        terms = replace(Terms.plain(matrix.multiply(self._scales)), hold_every_column=True)
        values = matrix[:, self._fullest].toarray()
        return Columns(values, np.zeros(values.shape[1], int), terms=terms)


def _finite(X: Any) -> sparse.csr_array:
    """A copy in which a missing or infinite cell is 0."""
    matrix = sparse.csr_array(X if is_sparse(X) else np.asarray(X, dtype=float), dtype=float, copy=True)
    matrix.sum_duplicates()
    matrix.data[~np.isfinite(matrix.data)] = 0.0
    matrix.eliminate_zeros()
    return matrix
