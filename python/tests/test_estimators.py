import pickle
import sys

import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa
import pytest
from conftest import messy_dataset
from sklearn.datasets import load_wine
from sklearn.linear_model import LogisticRegression
from sklearn.model_selection import GridSearchCV
from sklearn.pipeline import Pipeline, make_pipeline
from sklearn.preprocessing import StandardScaler

import whichalgo

pytestmark = pytest.mark.filterwarnings("ignore::sklearn.exceptions.ConvergenceWarning")


@pytest.mark.parametrize("name", whichalgo.ESTIMATORS)
def test_each_estimator_learns_from_categories_gaps_and_named_classes(name, messy):
    model = whichalgo.estimator(name)
    assert isinstance(model, Pipeline)
    restored = pickle.loads(pickle.dumps(model.fit(*messy)))
    assert list(restored.classes_) == ["moss", "oak", "poppy"]
    assert restored.score(*messy_dataset(seed=1)) > 0.75


@pytest.mark.parametrize("name", whichalgo.ESTIMATORS)
def test_each_estimator_takes_a_class_of_one_row_and_an_empty_column(name, messy):
    X, y = messy
    X["unmeasured"], y[0], y[1] = np.nan, "orchid", None
    model = whichalgo.estimator(name).fit(X, y)
    assert list(model.classes_) == ["moss", "oak", "orchid", "poppy"]
    assert (model.predict(X.assign(unmeasured=3.0)) == model.predict(X)).all()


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


def test_plain_numbers_give_what_scikit_learns_own_scaler_gives():
    X, y = load_wine(return_X_y=True)
    expected = make_pipeline(StandardScaler(), LogisticRegression()).fit(X, y).predict_proba(X)
    found = whichalgo.estimator("logistic_regression").fit(X, y).predict_proba(X)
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


def test_a_pipeline_can_be_tuned(messy):
    grid = {"model__classifier__max_depth": [1, 3]}
    search = GridSearchCV(whichalgo.estimator("decision_tree"), grid, cv=3).fit(*messy)
    assert search.best_params_ == {"model__classifier__max_depth": 3}


def test_bad_input_says_what_to_do(messy):
    X, y = messy
    model = whichalgo.estimator("lda")
    with pytest.raises(whichalgo.InputError, match="choose one of adaboost"):
        whichalgo.estimator("J48")
    with pytest.raises(whichalgo.InputError, match="150 rows but y has 149"):
        model.fit(X, y[1:])
    with pytest.raises(whichalgo.InputError, match="fewer than two classes"):
        model.fit(X, ["oak"] * len(X))
    with pytest.raises(whichalgo.InputError, match=r"'pairs'.*drop it"):
        model.fit(X.assign(pairs=[[1, 2]] * len(X)), y)


def test_class_weight_goes_by_the_users_own_classes():
    random = np.random.RandomState(0)
    X, y = random.normal(size=(300, 2)), random.choice([1, 2, 5], 300)
    weights = {1: 30.0, 5: 2.0}
    ours = whichalgo.estimator("logistic_regression").set_params(model__classifier__class_weight=weights)
    expected = make_pipeline(StandardScaler(), LogisticRegression(class_weight=weights)).fit(X, y)
    np.testing.assert_allclose(ours.fit(X, y).predict_proba(X), expected.predict_proba(X), atol=1e-5)
    with pytest.raises(whichalgo.InputError, match="class_weight names 0"):
        ours.set_params(model__classifier__class_weight={0: 3.0}).fit(X, y)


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
