"""A table like one in the store starts from that table's winners."""

import numpy as np
import pandas as pd
import pytest

import whichalgo
from whichalgo import AutoRegressor
from whichalgo._auto import estimators
from whichalgo._auto.search import Candidate

# The plan's own order, in which the configuration that suits these tables comes late.
PLAN = ["knn_narrow_regressor", "knn_wide_regressor", "quadratic_regressor", "svm_soft_regressor"]


@pytest.fixture
def store(monkeypatch):
    def in_the_order_of_the_plan(self, trials, seconds):
        tried = {trial.name for trial in trials}
        untried = [name for name in PLAN if name in self._learners and name not in tried]
        return Candidate(untried[0], self._learners[untried[0]]) if untried else None

    monkeypatch.setattr(estimators.StorePlanner, "choose", in_the_order_of_the_plan)
    # Three trials, whatever the machine's speed.
    monkeypatch.setattr("whichalgo._auto.search._SECONDS_PER_TINY_TRIAL", 6.0)
    return whichalgo.open(":memory:")


def order_of_trials(store, seed, columns=("price", "amount"), noise=0.1, **settings):
    random = np.random.RandomState(seed)
    X = random.normal(size=(250, len(columns)))
    y = X[:, 0] * X[:, 1] + noise * random.normal(size=250)
    table = X if None in columns else pd.DataFrame(X, columns=list(columns))
    model = AutoRegressor(time_budget=18, store=store, **settings).fit(table, y)
    return [row["algorithm"] for row in sorted(model.leaderboard_, key=lambda row: row["step"])]


@pytest.mark.parametrize("columns", [("price", "amount"), (None, None)])
def test_the_next_slice_starts_from_the_winner_and_puts_off_the_losers(store, columns):
    assert order_of_trials(store, 0, columns) == PLAN[:3]
    assert order_of_trials(store, 1, columns) == [PLAN[2], PLAN[3], PLAN[0]]


def test_a_name_finds_a_table_whose_columns_have_changed(store):
    order_of_trials(store, 0, table_name="sales")
    (table,) = store.export("problems")
    assert table["problem"].startswith("sales-250x2-") and table["group"] == "sales"
    assert "price" not in str(table)
    wider = [f"measure {number}" for number in range(12)]
    assert order_of_trials(store, 1, wider, table_name="sales")[0] == PLAN[2]


def test_a_table_that_behaves_otherwise_gives_the_losers_another_chance(store):
    order_of_trials(store, 0)
    assert order_of_trials(store, 1, noise=3.0) == [PLAN[2], PLAN[0], PLAN[1]]


def test_an_unrelated_table_is_planned_as_without_the_store(store):
    order_of_trials(store, 0)
    assert order_of_trials(store, 1, [f"measure {number}" for number in range(25)], noise=3.0) == PLAN[:3]
