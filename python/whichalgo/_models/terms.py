"""Sparse columns, too many for any learner but a linear one: the words of a text, or a wide matrix."""

from dataclasses import dataclass, replace
from typing import Any, Self

import numpy as np
from numpy.typing import NDArray
from scipy import sparse


@dataclass(frozen=True)
class Terms:
    """The matrix `counts @ parts`.

    It is never multiplied out: a word has some twenty runs of letters, and they are stored once for the
    word, not once for each row that holds it.
    """

    counts: sparse.csr_array
    """A row for each row of the table."""
    parts: sparse.csr_array
    """For each column of `counts`, the terms that it stands for."""
    hold_every_column: bool = False
    """Whether the table has nothing else."""

    @classmethod
    def plain(cls, matrix: Any) -> Self:
        identity = sparse.eye_array(matrix.shape[1], dtype=np.float32, format="csr")
        return cls(sparse.csr_array(matrix, dtype=np.float32), identity)

    @classmethod
    def side_by_side(cls, blocks: list[Self]) -> Self:
        counts = sparse.hstack([block.counts for block in blocks], format="csr", dtype=np.float32)
        return cls(counts, sparse.block_diag([block.parts for block in blocks], "csr", np.float32))

    @property
    def size(self) -> int:
        """The multiplications in a product with one vector."""
        return int(self.counts.nnz + self.parts.nnz)

    def take(self, rows: NDArray[Any]) -> Self:
        return replace(self, counts=self.counts[rows])

    def times(self, coefficients: NDArray[Any]) -> NDArray[Any]:
        return np.asarray(self.counts @ (self.parts @ coefficients))

    def transposed_times(self, by_row: NDArray[Any]) -> NDArray[Any]:
        return np.asarray(self.parts.T @ (self.counts.T @ by_row))
