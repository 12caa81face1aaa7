"""The weights of a blend, against solvers that share no code with ours."""

import numpy as np
import pytest
from scipy.optimize import minimize_scalar
from sklearn import metrics

from whichalgo._auto.weights import select_weights
from whichalgo._metrics import METRICS, POISSON_DEVIANCE
from whichalgo._models.learner import Sample

ROWS = 20_000


def truth_of(target, classes=0, weights=None):
    return Sample(np.empty((len(target), 0)), np.empty(0, int), target, classes, weights)


@pytest.mark.parametrize(
    ("metric", "loss"),
    [
        (METRICS["rmse"], metrics.mean_squared_error),
        (METRICS["mae"], metrics.mean_absolute_error),
        (POISSON_DEVIANCE, metrics.mean_poisson_deviance),
    ],
)
def test_two_trials_of_numbers_get_the_best_weights_and_a_wild_one_none(metric, loss):
    random = np.random.RandomState(0)
    means = random.uniform(2, 9, ROWS)
    target = random.poisson(means).astype(float)
    weights = random.uniform(size=ROWS)
    first, second = (means * np.exp(random.normal(0, spread, ROWS)) for spread in (0.2, 0.35))
    best = minimize_scalar(
        lambda share: loss(target, share * first + (1 - share) * second, sample_weight=weights), bounds=(0, 1)
    ).x
    held_out = [first[:, None], second[:, None], 1e9 * means[:, None]]
    found = select_weights(held_out, truth_of(target, weights=weights), metric)
    assert found == pytest.approx([best, 1 - best, 0], abs=0.02)


def test_two_trials_of_classes_get_the_best_weights():
    random = np.random.RandomState(0)
    logits = random.normal(0, 2, ROWS)
    target = (logits + random.logistic(size=ROWS) > 0).astype(int)
    first, second = (1 / (1 + np.exp(-logits - random.normal(0, spread, ROWS))) for spread in (0.8, 1.4))
    best = minimize_scalar(
        lambda share: metrics.log_loss(target, share * first + (1 - share) * second), bounds=(0, 1)
    ).x
    held_out = [np.column_stack([1 - positive, positive]) for positive in (first, second)]
    found = select_weights(held_out, truth_of(target, classes=2), METRICS["roc_auc"])
    assert found == pytest.approx([best, 1 - best], abs=0.01)


def test_equal_trials_share_their_weight_and_a_perfect_one_takes_all():
    target = np.random.RandomState(0).normal(size=200)
    rough = 0.5 * target[:, None]
    assert select_weights([rough, rough], truth_of(target), METRICS["rmse"]).tolist() == [0.5, 0.5]
    assert select_weights([rough, target[:, None]], truth_of(target), METRICS["rmse"]).tolist() == [0, 1]
    assert select_weights([target[:, None]], truth_of(target), METRICS["mae"]).tolist() == [1]
