"""A Gaussian process that learns how much each column matters (Rasmussen and Williams 2006).

scikit-learn's holds a rows x rows x columns gradient, which makes it too slow for this, and has no
approximation for many rows. Classes are regressed on as 0/1 columns.
"""

from dataclasses import dataclass, replace
from typing import ClassVar, Literal

import numpy as np
from scipy import linalg
from scipy.optimize import minimize
from scipy.special import softmax

from .calibration import best_sharpness
from .design import Design, Scaling
from .kernels import at_most
from .learner import Array, Learner, Model, Resources, Sample

Shape = Literal["rough", "smooth"]

_MOST_EXACT_ROWS = 3000
_INDUCING_ROWS = 1500
_MOST_ROWS = 60_000
_ROWS_PER_BLOCK = 2000
_LEAST_NOISE = 1e-5


@dataclass(frozen=True)
class _Kernel:
    """Matern 3/2 if rough and Gaussian if smooth, plus a linear term."""

    shape: Shape
    relevance: Array
    signal: float
    linear: float
    noise: float

    @classmethod
    def from_logs(cls, shape: Shape, logs: Array) -> "_Kernel":
        signal, linear, noise = np.exp(logs[:3])
        return cls(shape, np.exp(logs[3:]), signal, linear / len(logs[3:]), noise + _LEAST_NOISE)

    def __call__(self, left: Array, right: Array) -> Array:
        covariance, _ = self.local_part(left, right)
        covariance += self.linear * (left @ right.T)
        return covariance

    def local_part(self, left: Array, right: Array) -> tuple[Array, Array]:
        """The covariances without the linear term, and their slopes in the squared distance."""
        left = left * self.relevance
        right = right * self.relevance
        squared = (-2 * left) @ right.T
        squared += (left**2).sum(axis=1)[:, None]
        squared += (right**2).sum(axis=1)
        # Beyond the upper end the covariance is nil, and subnormal numbers would be slow.
        squared.clip(0, 200, out=squared)
        if self.shape == "smooth":
            covariance = self.signal * np.exp(-0.5 * squared)
            return covariance, -0.5 * covariance
        distance = np.sqrt(3 * squared)
        decay = self.signal * np.exp(-distance)
        return (1 + distance) * decay, -1.5 * decay


@dataclass(frozen=True)
class GaussianProcess(Learner):
    is_smooth: ClassVar[bool] = True

    shape: Shape
    freedom: float
    """How far the columns' relevances may differ: the prior's standard deviation of their logarithms."""
    scaling: Scaling = "standard"

    def fit(self, train: Sample, validation: Sample, resources: Resources) -> Model:
        train = at_most(train, _MOST_ROWS, resources.seed)
        train = train.take(np.random.RandomState(resources.seed).permutation(len(train)))
        design = Design(train, self.scaling)
        matrix = design.training_matrix(train)
        prior = train.indicators().mean(axis=0)
        spread = max(float((train.indicators() - prior).std()), 1e-9)
        targets = (train.indicators() - prior) / spread
        tuning_rows = 500 if len(train) < 4000 else 900
        # The second of two classes mirrors the first, and would count its evidence twice.
        outputs = 1 if train.classes == 2 else targets.shape[1]
        weights = np.ones(len(train)) if train.weights is None else train.weights
        tuning = slice(tuning_rows)
        kernel = self._tune(matrix[tuning], targets[tuning, :outputs], weights[tuning], resources)
        solve = _solve_exactly if len(train) <= _MOST_EXACT_ROWS else _solve_through_inducing_rows
        solution = solve(kernel, matrix, targets, weights)
        model = _Posterior(design, kernel, solution.rows, solution.coefficients * spread, prior, None)
        if not train.classes:
            return model
        return replace(model, sharpness=best_sharpness(solution.fitted * spread + prior, train))

    def _tune(self, matrix: Array, targets: Array, weights: Array, resources: Resources) -> _Kernel:
        """The kernel of the highest posterior density."""
        relevance = -0.5 * np.log(max(matrix.var(axis=0).sum(), 1.0))
        start = np.concatenate([np.log([1.0, 0.1, 0.2]), np.full(matrix.shape[1], relevance - 0.5)])

        def objective(logs: Array) -> tuple[float, Array]:
            kernel = _Kernel.from_logs(self.shape, logs)
            value, gradient = _negative_log_likelihood(kernel, matrix, targets, weights)
            deviations = (logs[3:] - logs[3:].mean()) / self.freedom
            gradient[3:] += deviations / self.freedom
            return (value + 0.5 * deviations @ deviations) / targets.size, gradient / targets.size

        def stop_in_time(_: Array) -> None:
            if resources.is_time_up():
                raise StopIteration

        bounds = [(-5.0, 5.0), (-10.0, 4.0), (-12.0, 1.0)] + [(-9.0, 3.0)] * matrix.shape[1]
        options = {"maxfun": 35, "ftol": 1e-4}
        found = minimize(
            objective,
            start,
            jac=True,
            method="L-BFGS-B",
            bounds=bounds,
            options=options,
            callback=stop_in_time,
        )
        return _Kernel.from_logs(self.shape, found.x)


def _inverse(factor: Array) -> Array:
    """The inverse of a matrix, from its lower Cholesky factor."""
    lower = linalg.lapack.dpotri(factor, lower=True)[0]
    inverse: Array = lower + lower.T
    np.fill_diagonal(inverse, lower.diagonal())
    return inverse


def _negative_log_likelihood(
    kernel: _Kernel, matrix: Array, targets: Array, weights: Array
) -> tuple[float, Array]:
    """With its gradient in the logarithms of signal, linear, noise and each relevance."""
    local, slopes = kernel.local_part(matrix, matrix)
    linear = kernel.linear * (matrix @ matrix.T)
    covariance = local + linear
    covariance[np.diag_indices(len(matrix))] += kernel.noise / weights
    factor = linalg.cholesky(covariance, lower=True, check_finite=False)
    inverse = _inverse(factor)
    coefficients = inverse @ targets
    outputs = targets.shape[1]
    value = 0.5 * np.vdot(targets, coefficients) + outputs * np.log(factor.diagonal()).sum()
    by_covariance = 0.5 * (outputs * inverse - coefficients @ coefficients.T)
    by_variances = [
        np.vdot(by_covariance, local),
        np.vdot(by_covariance, linear),
        (by_covariance.diagonal() / weights).sum() * (kernel.noise - _LEAST_NOISE),
    ]
    by_distance = by_covariance * slopes
    points = matrix * kernel.relevance
    by_relevance = 4 * (by_distance.sum(axis=1) @ points**2 - (points * (by_distance @ points)).sum(axis=0))
    return float(value), np.concatenate([by_variances, by_relevance])


@dataclass(frozen=True)
class _Solution:
    rows: Array
    coefficients: Array
    fitted: Array
    """Predictions for the training rows, each made without that row where the solution is exact."""


def _solve_exactly(kernel: _Kernel, matrix: Array, targets: Array, weights: Array) -> _Solution:
    covariance = kernel(matrix, matrix)
    covariance[np.diag_indices(len(matrix))] += kernel.noise / weights
    factor = linalg.cholesky(covariance, lower=True, check_finite=False)
    coefficients = linalg.cho_solve((factor, True), targets)
    if targets.shape[1] == 1:
        # Only classes are calibrated, so the inverse can be spared.
        return _Solution(matrix, coefficients, targets)
    return _Solution(matrix, coefficients, targets - coefficients / _inverse(factor).diagonal()[:, None])


def _solve_through_inducing_rows(kernel: _Kernel, matrix: Array, targets: Array, weights: Array) -> _Solution:
    """The subset of regressors: every row counts, but only some carry a kernel."""
    inducing = matrix[:_INDUCING_ROWS]
    normal = kernel.noise * kernel(inducing, inducing)
    moments = np.zeros((len(inducing), targets.shape[1]))
    for start in range(0, len(matrix), _ROWS_PER_BLOCK):
        block = slice(start, start + _ROWS_PER_BLOCK)
        roots = np.sqrt(weights[block, None])
        covariance = kernel(matrix[block], inducing) * roots
        normal += covariance.T @ covariance
        moments += covariance.T @ (targets[block] * roots)
    normal[np.diag_indices(len(inducing))] += 1e-14 * normal.trace()
    coefficients = linalg.cho_solve(linalg.cho_factor(normal, check_finite=False), moments)
    fitted = targets if targets.shape[1] == 1 else _combine(kernel, matrix, inducing, coefficients)
    return _Solution(inducing, coefficients, fitted)


def _combine(kernel: _Kernel, matrix: Array, rows: Array, coefficients: Array) -> Array:
    blocks = np.array_split(matrix, len(matrix) // _ROWS_PER_BLOCK + 1)
    return np.concatenate([kernel(block, rows) @ coefficients for block in blocks])


@dataclass(frozen=True)
class _Posterior:
    design: Design
    kernel: _Kernel
    rows: Array
    coefficients: Array
    prior: Array
    sharpness: float | None

    def predict(self, values: Array) -> Array:
        means = _combine(self.kernel, self.design.matrix(values), self.rows, self.coefficients) + self.prior
        return np.asarray(means if self.sharpness is None else softmax(self.sharpness * means, axis=1))
