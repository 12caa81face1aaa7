import pickle

import numpy as np
import pandas as pd
import pytest
from conftest import messy_dataset
from scipy.optimize import approx_fprime
from sklearn.gaussian_process import GaussianProcessRegressor
from sklearn.gaussian_process.kernels import ConstantKernel, DotProduct, Matern, WhiteKernel

import whichalgo
from whichalgo._models import gaussian_process, network
from whichalgo._models.learner import Resources, Sample


@pytest.mark.parametrize("name", whichalgo.configurations("classification"))
def test_each_classifier_learns_from_a_messy_table_with_a_class_of_one_row(name, messy):
    X, y = messy
    X["unmeasured"], y[0], y[1] = np.nan, "orchid", None
    model = pickle.loads(pickle.dumps(whichalgo.estimator(name).fit(X, y)))
    X_new, y_new = messy_dataset(seed=1)
    X_new = X_new.assign(unmeasured=1.0, soil="peat")
    assert list(model.classes_) == ["moss", "oak", "orchid", "poppy"]
    assert model.score(X_new, y_new) > 0.75
    np.testing.assert_allclose(model.predict_proba(X_new).sum(axis=1), 1)


@pytest.mark.parametrize("name", whichalgo.configurations("regression"))
def test_each_regressor_learns_in_the_targets_own_unit(name):
    def price(X):
        return 1e6 + 1e4 * (X["size"] + 2 * (X.colour == "red"))

    X, X_new = messy_dataset()[0], messy_dataset(seed=1)[0]
    assert whichalgo.estimator(name).fit(X, price(X)).score(X_new, price(X_new)) > 0.6


def test_weights_decide_between_rows_that_disagree():
    X = np.tile(np.linspace(0, 1, 100), 2)[:, None]
    y = np.concatenate([X[:100, 0], -X[:100, 0]])
    for name in (
        "linear",
        "lightgbm_medium",
        "mlp_deep",
        "gaussian_process_rough",
        "extra_trees_wide",
        "knn_wide",
    ):
        model = whichalgo.estimator(f"{name}_regressor")
        model.fit(X, y, model__sample_weight=np.repeat([50.0, 1.0], 100))
        assert model.predict([[0.8]])[0] > 0.4, name


def test_the_gaussian_process_has_scikit_learns_likelihood_and_a_true_gradient():
    random = np.random.RandomState(0)
    X, y, logs = random.normal(size=(30, 3)), random.normal(size=(30, 1)), random.normal(size=6) / 2

    def likelihood(logs):
        return gaussian_process._negative_log_likelihood(
            gaussian_process._Kernel.from_logs("rough", logs), X, y, np.ones(30)
        )

    ours = gaussian_process._Kernel.from_logs("rough", logs)
    kernel = (
        ConstantKernel(ours.signal) * Matern(1 / ours.relevance, nu=1.5)
        + ConstantKernel(ours.linear) * DotProduct(1e-9)
        + WhiteKernel(ours.noise)
    )
    peer = GaussianProcessRegressor(kernel, optimizer=None).fit(X, y)
    value, gradient = likelihood(logs)
    assert value + 15 * np.log(2 * np.pi) == pytest.approx(-peer.log_marginal_likelihood_value_)
    np.testing.assert_allclose(gradient, approx_fprime(logs, lambda at: likelihood(at)[0], 1e-6), atol=1e-3)


def test_the_networks_gradient_is_that_of_its_loss():
    random = np.random.RandomState(0)
    shape = network._Shape(inputs=4, numeric=2, waves=3, widths=(5, 4), outputs=3)
    X, targets, weights = random.normal(size=(8, 4)), np.eye(3)[random.randint(3, size=8)], random.rand(8)
    flat = random.normal(size=len(network._Parameters(shape).flat)) / 2
    gradient = network._Parameters(shape, np.zeros_like(flat))
    network._backpropagate(network._Parameters(shape, flat), gradient, X, targets, weights)

    def loss(flat):
        predicted = network._predict(network._Parameters(shape, flat), X)
        return -(weights * (targets * np.log(predicted)).sum(axis=1)).mean()

    np.testing.assert_allclose(gradient.flat, approx_fprime(flat, loss, 1e-7), atol=1e-5)


def test_catboost_keeps_columns_of_two_values_out_of_its_packs():
    random = np.random.RandomState(0)
    answers = random.choice(["no", "yes"], 200)
    X = pd.DataFrame({"answer": answers, "flag": random.randint(2, size=200), "size": random.rand(200)})
    y = (X.answer == "yes") + 2.0 * X.flag
    model = whichalgo.estimator("catboost_shallow_regressor").fit(X, y)
    assert model.score(X, y) > 0.99
    encoded = model["encoder"].transform(X)
    rows = Sample(encoded.values, encoded.levels, y.to_numpy(), 0, None)
    borders = model["model"].learner.fit(rows, rows, Resources(0, 1)).model.get_borders()
    assert {round(border, 3) for border in borders[0] + borders[1]} <= {0.333, 0.667}
    assert borders[0] and borders[1]
