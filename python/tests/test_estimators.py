import sys

import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa
import pytest
from sklearn.datasets import load_wine
from sklearn.ensemble import RandomForestClassifier

import whichalgo

pytestmark = pytest.mark.filterwarnings("ignore::sklearn.exceptions.ConvergenceWarning")


@pytest.mark.parametrize(
    "convert",
    [
        lambda X, y: (pl.from_pandas(X), pl.from_pandas(y).cast(pl.Categorical)),
        lambda X, y: (pa.table(X), pa.array(y)),
        lambda X, y: (X.to_numpy(), y.to_numpy()),
        lambda X, y: (X.to_numpy().tolist(), list(y)),
        lambda X, y: (X.convert_dtypes(), y.to_frame()),
    ],
    ids=["polars", "arrow", "numpy", "lists", "nullable"],
)
def test_every_kind_of_table_gives_the_same_model(convert, messy):
    expected = whichalgo.estimator("lda").fit(*messy).predict_proba(messy[0])
    X, y = convert(*messy)
    np.testing.assert_allclose(whichalgo.estimator("lda").fit(X, y).predict_proba(X), expected)


def test_an_untuned_classifier_gives_what_scikit_learns_own_gives():
    X, y = load_wine(return_X_y=True)
    expected = RandomForestClassifier(random_state=3).fit(X, y).predict_proba(X + 0.1)
    found = whichalgo.estimator("random_forest", seed=3).fit(X, y).predict_proba(X + 0.1)
    np.testing.assert_allclose(found, expected, atol=1e-6)


def test_columns_go_by_name_and_new_categories_are_taken(messy):
    X, y = messy
    model = whichalgo.estimator("lda").fit(X, y)
    assert (model.predict(X[X.columns[::-1]]) == model.predict(X)).all()
    assert model.score(X.assign(soil="peat"), y) > 0.9
    with pytest.raises(whichalgo.InputError, match=r"lacks the columns.*age"):
        model.predict(X.rename(columns={"age": "years"}))


def test_dates_count_alike_in_any_unit_and_intervals_are_categories():
    days = pd.Series(pd.date_range("2020-01-01", periods=40, unit="s"))
    X = pd.DataFrame({"day": days, "band": pd.cut(np.arange(40) % 4, 2)})
    y = np.arange(40) < 20
    model = whichalgo.estimator("decision_tree").fit(X, y)
    assert (model.predict(X.assign(day=days.dt.as_unit("ns"))) == y).all()


def test_a_removed_name_says_what_to_use():
    with pytest.raises(whichalgo.InputError, match="'logistic_regression' was removed; use 'linear'"):
        whichalgo.estimator("logistic_regression")


def test_bad_input_says_what_to_do(messy):
    X, y = messy
    model = whichalgo.estimator("lda")
    with pytest.raises(whichalgo.InputError, match="choose one of catboost"):
        whichalgo.estimator("J48")
    with pytest.raises(whichalgo.InputError, match="150 rows but y has 149"):
        model.fit(X, y[1:])
    with pytest.raises(whichalgo.InputError, match="fewer than two classes"):
        model.fit(X, ["oak"] * len(X))
    with pytest.raises(whichalgo.InputError, match=r"'pairs'.*drop it"):
        model.fit(X.assign(pairs=[[1, 2]] * len(X)), y)


@pytest.mark.parametrize("name", ["lda", "qda", "naive_bayes", "lightgbm"])
def test_weights_count_although_the_librarys_classifier_takes_none(name):
    X = np.random.RandomState(0).normal(size=(400, 2))
    y = np.arange(400) % 2
    model = whichalgo.estimator(name).fit(X, y, model__sample_weight=np.where(y, 9.0, 1.0))
    assert model.predict_proba(X)[:, 1].mean() > 0.7


@pytest.mark.parametrize("name", ["random_forest", "linear"])
@pytest.mark.parametrize("decimals", [0, 2])
def test_a_classifier_refuses_prices(name, decimals):
    random = np.random.RandomState(0)
    with pytest.raises(whichalgo.InputError, match=r"continuous.*use a regressor"):
        whichalgo.estimator(name).fit(random.rand(500, 2), np.round(1e5 * random.rand(500), decimals))


def test_a_missing_package_is_named(monkeypatch):
    monkeypatch.setitem(sys.modules, "lightgbm", None)
    with pytest.raises(whichalgo.MissingPackageError, match="pip install lightgbm"):
        whichalgo.estimator("lightgbm")
