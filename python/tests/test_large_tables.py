"""Sifting on samples, the columns that boosters get, and the fits of a single configuration."""

import numpy as np
import pandas as pd
import pytest
from test_auto import in_order

import whichalgo
from whichalgo._models.configurations import CLASSIFICATION, REGRESSION
from whichalgo._models.learner import Sample
from whichalgo._models.recoding import Recoding


def shops(rows, effect, levels=1000):
    random = np.random.RandomState(0)
    shop = random.randint(levels, size=rows)
    X = pd.DataFrame({"shop": [f"s{code}" for code in shop], "x": random.normal(size=rows)})
    return X, np.sin(2 * X.x) + effect * random.normal(size=levels)[shop] + random.normal(0, 0.5, rows)


@pytest.mark.parametrize("name", ["lightgbm_medium_regressor", "xgboost_medium_regressor"])
def test_a_useless_category_of_many_levels_does_no_harm(name):
    X, y = shops(6000, effect=0)
    scores = [
        whichalgo.estimator(name).fit(table[:4000], y[:4000]).score(table[4000:], y[4000:])
        for table in (X, X[["x"]])
    ]
    assert scores[0] > scores[1] - 0.002


def test_a_useful_category_of_many_levels_is_learned_also_by_the_native_model():
    X, y = shops(10_000, effect=1, levels=400)
    pipeline = whichalgo.estimator("lightgbm_shallow_regressor").fit(X[:8000], y[:8000])
    # The noise is a seventh of the variance, and the shops are more than half.
    assert pipeline.score(X[8000:], y[8000:]) > 0.8
    native = whichalgo.native_model(pipeline)
    new = X[:50].assign(shop=[*X.shop[:49], "unseen"])
    np.testing.assert_allclose(native.model.predict(native.encoder.transform(new)), pipeline.predict(new))


def test_two_columns_whose_cells_differ_are_crossed():
    random = np.random.RandomState(0)
    other, month, day = (random.randint(count, size=40_000) for count in (20, 12, 28))
    weather = random.normal(size=(12, 28))[month, day]
    values = np.column_stack([other, month, day]).astype(float)
    recoding = Recoding.of(Sample(values, np.zeros(3, int), weather + random.normal(size=40_000), 0))
    assert [{cross.first, cross.second} for cross in recoding.crosses] == [{1, 2}]
    assert np.corrcoef(recoding.values(values)[:, -1], weather)[0, 1] > 0.99
    assert recoding.values(np.array([[0, 12, 3], [0, np.nan, 3]]))[:, -1].tolist() == [0, 0]
    assert Recoding.of(Sample(values, np.zeros(3, int), month + random.normal(size=40_000), 0)) is None


def test_trials_run_on_a_sample_and_the_leader_on_all_rows(monkeypatch, tmp_path):
    for name, value in {"FEWEST_ROWS": 0, "FEWEST_SAMPLED_ROWS": 400, "SECONDS_PER_ROW": 1e-3}.items():
        monkeypatch.setattr(f"whichalgo._auto.sifting._{name}", value)
    monkeypatch.setattr("whichalgo._auto.search._OVERDRAFT", 100.0)
    X = np.random.RandomState(0).uniform(size=(18_000, 2))
    # A sample has about one row for each square of this board.
    y = np.random.RandomState(1).rand(16, 16)[tuple((16 * X).astype(int).T)] > 0.5
    model = whichalgo.AutoClassifier(time_budget=15, store=tmp_path / "store").fit(X[:16_000], y[:16_000])
    assert model.score(X[16_000:], y[16_000:]) > 0.9
    whole = {row["algorithm"] for row in model.leaderboard_ if row["reason"] is None}
    with whichalgo.open(tmp_path / "store") as store:
        assert {run["algorithm"] for run in store.export("runs") if run["status"] == "ok"} == whole


@pytest.mark.parametrize("name", ["lightgbm_deep", "xgboost_deep", "catboost_medium", "hist_boosting_medium"])
def test_a_booster_is_fitted_again_on_all_rows(name, monkeypatch):
    kind = type(CLASSIFICATION[name])
    fit, fits = kind.fit, []

    def recorded(self, train, validation, resources):
        model = fit(self, train, validation, resources)
        fits.append((len(train), model.rounds))
        return model

    monkeypatch.setattr(kind, "fit", recorded)
    X, y = shops(400, effect=0)
    whichalgo.estimator(name).fit(X[["x"]], y > 0)
    rows, rounds = np.array(fits).T
    assert rows.tolist() == [300, 300, 300, 300, 400]
    assert rounds[-1] == pytest.approx(rounds[:-1].mean() * 4 / 3, abs=0.51)


def test_trees_learn_the_steps_that_a_smooth_model_misses(monkeypatch):
    monkeypatch.setattr("whichalgo._models.gaussian_process._INDUCING_ROWS", 30)
    X = np.random.RandomState(0).uniform(size=(5000, 2))
    y = np.floor(20 * X[:, 0]) % 2 + X[:, 1]
    model = whichalgo.estimator("gaussian_process_smooth_regressor").fit(X[:4000], y[:4000])
    assert model.score(X[4000:], y[4000:]) > 0.85


def test_a_search_corrects_a_smooth_model_too(monkeypatch):
    in_order(monkeypatch, {"network": REGRESSION["mlp_small_regressor"]})
    X = np.random.RandomState(0).uniform(size=(5000, 2))
    y = np.floor(60 * X[:, 0]) % 2 + X[:, 1]
    model = whichalgo.AutoRegressor(time_budget=60, cv=[(np.arange(3500), np.arange(3500, 4000))])
    assert model.fit(X[:4000], y[:4000]).score(X[4000:], y[4000:]) > 0.7


@pytest.mark.parametrize("name", ["lightgbm_shallow", "xgboost_shallow", "catboost_shallow"])
def test_a_search_fits_a_booster_again_on_all_rows(name, monkeypatch):
    in_order(monkeypatch, {name: CLASSIFICATION[name]})
    X, y = shops(400, effect=0)
    model = whichalgo.AutoClassifier(time_budget=60, cv=2).fit(X[["x"]], y > 0)
    # Models of half the rows give way to the two of all.
    assert model.leaderboard_["models"] == [2]
    assert model.score(X[["x"]], y > 0) > 0.75


@pytest.mark.parametrize("name", ["lightgbm_shallow_regressor", "linear_regressor"])
def test_the_rarer_of_thousands_of_levels_are_learned_too(name):
    X, y = shops(36_000, effect=1, levels=3000)
    # The shops are more than half of the variance, and the commonest thousand hold under half of the rows.
    assert whichalgo.estimator(name).fit(X[:30_000], y[:30_000]).score(X[30_000:], y[30_000:]) > 0.5


def test_a_booster_of_many_classes_takes_a_limited_number_of_levels():
    shop = np.random.RandomState(0).randint(3000, size=20_000)
    recoding = Recoding.of(Sample(shop[:, None].astype(float), np.array([3000]), shop % 8, 8))
    assert recoding.levels.tolist() == [1024]
    assert recoding.values(np.array([[5.0], [2999.0]])).tolist() == [[5], [1023]]
