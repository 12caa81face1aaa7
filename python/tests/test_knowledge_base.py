import sys

import pandas as pd
import pytest
from conftest import ROOT
from sklearn.datasets import make_friedman1

import whichalgo


def test_the_default_store_holds_the_measurements_of_every_configuration():
    store = whichalgo.open()
    runs = store.export("runs").to_pandas().merge(store.export("problems").to_pandas()[["problem", "task"]])
    for task, metric in [("classification", "log_loss"), ("regression", "rmse")]:
        measured = pd.read_csv(ROOT / f"data/tabular/{task}.csv")
        own = runs[(runs.task == task) & runs.algorithm.isin(whichalgo.configurations(task))]
        stored = own.merge(measured, on=["problem", "algorithm", "fold"])
        assert set(stored.algorithm) == set(whichalgo.configurations(task))
        assert len(stored) == len(own) == len(measured) and stored[f"{metric}_x"].equals(
            stored[f"{metric}_y"]
        )


def test_the_readmes_two_lines_fit_a_regressor_to_prices():
    X, y = make_friedman1(400, random_state=0)
    advice = whichalgo.recommend(X[:300], 1e4 * y[:300])
    assert whichalgo.estimator(advice.pick).fit(X[:300], y[:300]).score(X[300:], y[300:]) > 0.8
    assert all(0 < expected <= 1e4 * y[:300].std() * (1 + 1e-9) for expected in advice["expected"])
    assert whichalgo.recommend(X[:300], y[:300])["algorithm"] == advice["algorithm"]


def test_the_default_store_knows_only_what_can_be_built():
    names = [*whichalgo.configurations("classification"), *whichalgo.configurations("regression")]
    assert sorted(whichalgo.open().export("algorithms")["algorithm"]) == sorted(names)


def test_the_pick_is_one_that_can_be_built(monkeypatch, messy):
    for package in ("catboost", "lightgbm", "xgboost"):
        monkeypatch.setitem(sys.modules, package, None)
    whichalgo.estimator(whichalgo.recommend(*messy).pick).fit(*messy)


@pytest.mark.parametrize(("task", "metric"), [("classification", "log_loss"), ("regression", "rmse")])
def test_the_first_screen_says_so_just_where_the_pick_is_no_better_than_a_constant_choice(task, metric):
    measures = whichalgo.open().evaluate(
        task=task, metric=metric, method="auto", protocol="group-kfold", quiet=True
    )
    regret = {row["method"]: row["regret"] for row in measures}
    X, y = make_friedman1(200, random_state=0)
    screen = repr(whichalgo.recommend(X, y > 14 if task == "classification" else y))
    assert ("no better than always choosing" in screen) == (regret["auto"] >= regret["baseline"])
