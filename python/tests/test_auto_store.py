"""A table like one in the store starts from that table's winners."""

import numpy as np
import pandas as pd
import pytest

import whichalgo
from whichalgo import AutoRegressor
from whichalgo._auto import estimators
from whichalgo._auto.precedent import Precedent, Record
from whichalgo._auto.search import Candidate
from whichalgo._auto.trials import Trial
from whichalgo._models.learner import Sample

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


def test_stored_weights_stand_in_for_folds_that_there_is_no_time_for(store, monkeypatch):
    monkeypatch.setattr("whichalgo._auto.precedent._FEWEST_VALIDATION_ROWS", {"regression": 50})
    monkeypatch.setattr("whichalgo._auto.precedent._SHARE_FOR_WINNERS", 0.0)
    order_of_trials(store, 0)
    order_of_trials(store, 1)
    runs = store.export("runs").to_pandas().pivot_table("blend_weight", "problem", "algorithm")
    (hurried,) = [problem for problem in runs.index if problem.endswith("-1")]
    assert len(runs) == len(store.export("features")) == 2
    assert runs.loc[hurried].sum() == pytest.approx(1) and runs.loc[hurried].idxmax() == PLAN[2]


def test_weights_of_one_fold_are_drawn_to_those_of_five():
    truth = Sample(np.zeros((2, 1)), np.zeros(1), np.array([1.0, -1.0]), 0)
    trials = [Trial(name, None, status="ok", held_out=np.zeros((2, 1))) for name in ("old", "new")]
    for stored_loss, expected in [(1.1, [5 / 6, 1 / 6]), (9.0, [0, 1])]:
        precedent = Precedent({"old": Record(1.0, stored_loss, 1.0)}, growth=1.0, trust=5 / 6)
        assert precedent.steadied(np.array([0.0, 1.0]), trials, truth) == pytest.approx(expected)


def test_an_unrelated_table_is_planned_as_without_the_store(store):
    order_of_trials(store, 0)
    assert order_of_trials(store, 1, [f"measure {number}" for number in range(25)], noise=3.0) == PLAN[:3]
