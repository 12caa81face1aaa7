"""What `estimator()` and the Auto estimators predict, and what they claim for it."""

import enum
import unicodedata

import numpy as np
import pandas as pd
import pytest
from fake_learners import Hangs, Raises
from sklearn.metrics import log_loss, root_mean_squared_error
from sklearn.model_selection import KFold
from test_auto import in_order

import whichalgo
from whichalgo import AutoClassifier, AutoRegressor
from whichalgo._models.configurations import CLASSIFICATION
from whichalgo._models.encoder import TableEncoder


@pytest.fixture
def trying(monkeypatch):
    """Makes the Auto estimators try the named configurations, and no others."""
    return lambda *names: in_order(monkeypatch, {name: CLASSIFICATION[name] for name in names})


@pytest.mark.parametrize("name", ["linear", "splines", "lightgbm_medium", "svm_hard", "auto"])
def test_a_line_goes_on_beyond_the_training_rows(name, trying):
    trying("lightgbm_medium", "linear")
    random = np.random.RandomState(0)
    X = random.uniform(0, 10, (400, 2))
    y = 3 * X[:, 0] + np.sin(X[:, 1]) + random.normal(0, 0.3, 400)
    model = AutoRegressor() if name == "auto" else whichalgo.estimator(f"{name}_regressor")
    predicted = model.fit(X, y).predict([[20, np.pi], [100, np.pi], [1000, np.pi]])
    np.testing.assert_allclose(predicted, [60, 300, 3000], rtol=0.03)


@pytest.mark.parametrize(
    ("slope", "intercept", "noise"), [(-10, 200, 0), (5, 7, 0), (10, -200, 0), (2, 0, 0), (-10, 200, 1)]
)
@pytest.mark.parametrize("name", ["linear_regressor", "lightgbm_medium_regressor", "rmse", "mae"])
def test_a_line_crosses_zero(name, slope, intercept, noise, trying):
    trying("linear")
    random = np.random.RandomState(0)
    X = np.column_stack([random.randint(0, 11, 240), random.normal(size=240)])
    y = slope * X[:, 0] + intercept + random.normal(0, noise, 240)
    model = AutoRegressor(metric=name) if name in ("rmse", "mae") else whichalgo.estimator(name)
    predicted = model.fit(X, y).predict([[30, 0], [-20, 0]])
    np.testing.assert_allclose(predicted, slope * np.array([30, -20]) + intercept, rtol=0.03)
    assert (np.sign(y.mean()) * model.predict(X)).min() >= 0


@pytest.mark.parametrize("name", ["piles up at zero", "counts"])
def test_a_falling_target_that_is_no_exact_line_stops_at_zero(name):
    random = np.random.RandomState(0)
    x = random.uniform(0, 10, 400)
    y = random.poisson(30 - 2 * x) if name == "counts" else np.maximum(9.5 - x, 0)
    assert whichalgo.estimator("linear_regressor").fit(x[:, None], y).predict([[30]]) == [0]


def test_a_line_holds_in_a_long_tail():
    x = np.random.RandomState(0).lognormal(0, 1.5, (500, 1))
    predicted = whichalgo.estimator("linear_regressor").fit(x, 2 * x[:, 0] + 5).predict(x)
    np.testing.assert_allclose(predicted, 2 * x[:, 0] + 5, rtol=0.01)


def test_a_curve_that_levels_off_is_not_extended():
    x = np.random.RandomState(0).uniform(0, 10, (400, 1))
    model = whichalgo.estimator("lightgbm_medium_regressor").fit(x, np.minimum(x[:, 0], 7))
    assert model.predict([[100]])[0] == pytest.approx(7, abs=0.1)


@pytest.mark.parametrize("sign", [1, -1])
@pytest.mark.parametrize("name", ["linear_regressor", "lightgbm_default_regressor", "rmse", "mae"])
def test_predictions_keep_the_sign_that_the_target_always_has(name, sign, trying):
    trying("linear")
    X = np.random.RandomState(0).normal(size=(600, 3))
    y = sign * np.maximum(X[:, 0] + X[:, 1] - 0.5, 0) ** 2
    model = AutoRegressor(metric=name) if name in ("rmse", "mae") else whichalgo.estimator(name)
    predicted = sign * model.fit(X[:400], y[:400]).predict(X[400:])
    assert predicted.min() >= 0 and predicted.max() > 1


@pytest.mark.parametrize(
    ("learners", "budget", "cause"),
    [
        ({"hangs": Hangs()}, 0.1, "0.1 s ran out.*time_budget"),
        ({"raises": Raises()}, 60, "raises ended in crash"),
    ],
)
def test_without_a_finished_trial_there_is_no_model(learners, budget, cause, messy, monkeypatch):
    in_order(monkeypatch, learners)
    model = AutoClassifier(time_budget=budget)
    with pytest.raises(whichalgo.Error, match=cause):
        model.fit(*messy)
    assert not hasattr(model, "model_")


def random_walk(rows=900):
    random = np.random.RandomState(1)
    X = pd.DataFrame({"day": pd.date_range("2020-01-01", periods=rows), "x": random.normal(size=rows)})
    return X, 10 * np.sin(np.arange(rows) / 23) + random.normal(size=rows).cumsum() + X.x


def test_rows_in_time_order_are_scored_on_later_rows(trying):
    trying("extra_trees_wide", "lightgbm_medium")
    X, y = random_walk()
    model = AutoRegressor().fit(X[:750], y[:750])
    later_error = root_mean_squared_error(y[750:], model.predict(X[750:]))
    assert model.time_column_ == "day"
    assert later_error / 2 < model.best_score_ < later_error * 2
    # The final models know the latest rows all the same.
    assert root_mean_squared_error(y[720:750], model.predict(X[720:750])) < later_error / 4
    assert AutoRegressor(cv=KFold(3, shuffle=True, random_state=0)).fit(X, y).best_score_ < later_error / 3


def test_a_classifier_of_rows_in_time_order_is_no_surer_than_later_rows_allow():
    X, _ = random_walk()
    y = np.random.RandomState(0).randint(2, size=90).repeat(10)
    model = whichalgo.estimator("lightgbm_shallow").fit(X[:700], y[:700])
    assert log_loss(y[700:], model.predict_proba(X[700:])) < 1.3 * np.log(2)


DAYS = pd.date_range("2020-01-01", periods=120)


@pytest.mark.parametrize(
    ("name", "cells", "orders_rows"),
    [
        ("latest first", DAYS[::-1], True),
        ("text", DAYS.strftime("%d.%m.%Y"), True),
        ("several series", np.tile(DAYS[:12], 10), True),
        ("year", np.arange(120) // 20 + 2000, True),
        ("time_step", np.arange(120), True),
        ("created_at", 1.6e9 + np.arange(120) * 86_400, True),
        ("postedAt", 5e11 + np.arange(120) * 1000, True),
        ("zeitpunkt", DAYS.as_unit("ns").astype("int64"), True),
        ("quarter", pd.period_range("1960-01", periods=120, freq="Q").astype(str), True),
        ("week", pd.period_range("2020-01", periods=120, freq="W").astype(str), True),
        ("updated_at", 1.6e9 + np.random.RandomState(0).permutation(120), False),
        ("account_number", 1.6e9 + np.arange(120), False),
        ("revenue", np.linspace(2e8, 3e9, 120), False),
        ("born", np.random.RandomState(0).permutation(DAYS), False),
        ("month", np.arange(120) % 12, False),
        ("reaction_time", np.arange(120), False),
    ],
)
def test_which_columns_order_the_rows(name, cells, orders_rows):
    assert TableEncoder().fit({name: cells}).time_column_ == (name if orders_rows else None)


Size = enum.Enum("Size", ["SMALL", "MEDIUM", "LARGE"])
X = pd.DataFrame({"x": np.random.RandomState(0).uniform(0, 15, 150)})
THIRD = (X.x // 5).astype(int)
TARGETS = {
    "cut": pd.cut(X.x, [0, 5, 10, 15]),
    "cut, as an array": np.asarray(pd.cut(X.x, [0, 5, 10, 15])),
    "periods": pd.Series(pd.period_range("2020-01", periods=3, freq="M")[THIRD]),
    "zoned times": pd.Series(pd.date_range("2020-01-01", periods=3, tz="Asia/Tokyo")[THIRD]),
    "mixed categories": pd.Categorical.from_codes(THIRD, [1, 2, "many"]),
    "enums": [Size(third + 1) for third in THIRD],
}


@pytest.mark.parametrize("kind", ["estimator", "auto"])
@pytest.mark.parametrize("name", TARGETS)
def test_predicted_classes_are_the_targets_own_values(name, kind, trying):
    trying("linear")
    y = TARGETS[name]
    model = (AutoClassifier() if kind == "auto" else whichalgo.estimator("linear")).fit(X, y)
    agreement = np.mean([own == predicted for own, predicted in zip(y, model.predict(X), strict=True)])
    assert agreement > 0.9 and model.score(X, y) == pytest.approx(agreement)
    if name == "cut":
        assert list(model.classes_) == list(y.cat.categories)


@pytest.mark.parametrize("kind", ["estimator", "auto"])
def test_a_label_in_two_unicode_forms_is_one_class(kind, trying):
    trying("linear")
    forms = [unicodedata.normalize(form, "café") for form in ("NFC", "NFD")]
    y = [forms[row % 2] if x < 8 else "tea" for row, x in enumerate(X.x)]
    model = (AutoClassifier() if kind == "auto" else whichalgo.estimator("linear")).fit(X, y)
    assert list(model.classes_) == [forms[0], "tea"] and model.score(X, y) > 0.95
    assert whichalgo.features(X, y, families=["statistical"])["statistical.target_num"] == [2]
