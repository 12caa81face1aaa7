import pickle
import sys

import numpy as np
import pandas as pd
import polars as pl
import pytest
from conftest import CHURN, messy_dataset, posix, run_command, run_script
from sklearn.datasets import load_breast_cancer, make_friedman1
from sklearn.ensemble import RandomForestRegressor
from sklearn.metrics import (
    accuracy_score,
    balanced_accuracy_score,
    r2_score,
    roc_auc_score,
    root_mean_squared_error,
)
from sklearn.model_selection import TimeSeriesSplit, train_test_split
from sklearn.utils.estimator_checks import check_estimator

import whichalgo
from whichalgo import AutoClassifier, AutoRegressor
from whichalgo._auto import estimators, pool
from whichalgo._auto.search import Candidate
from whichalgo._models.linear import Linear


@pytest.mark.parametrize("kind", [AutoClassifier, AutoRegressor])
def test_scikit_learns_own_checks_pass(kind, monkeypatch):
    # One trial in a long budget: the checks fit some hundred times, and compare fits with each other.
    monkeypatch.setattr("whichalgo._auto.search._SECONDS_PER_TINY_TRIAL", 19.0)
    check_estimator(kind(time_budget=19))


def test_a_smooth_function_is_learned_better_than_by_a_forest():
    X, X_test, y, y_test = train_test_split(*make_friedman1(600, noise=0.5, random_state=0), random_state=0)
    model = AutoRegressor(time_budget=12).fit(X, y)
    forest = RandomForestRegressor(random_state=0).fit(X, y)
    error = root_mean_squared_error(y_test, model.predict(X_test))
    assert error < 0.6 * root_mean_squared_error(y_test, forest.predict(X_test))
    assert model.best_score_ == pytest.approx(error, rel=0.5)
    first = next(row["algorithm"] for row in model.leaderboard_ if row["step"] == 1)
    assert first.startswith(("lightgbm", "xgboost", "catboost", "random_forest", "extra_trees"))
    board = model.leaderboard_.to_pandas().dropna(subset="rmse")
    assert board.rmse.is_monotonic_increasing and board.weight.sum() == pytest.approx(1)


def test_a_raw_frame_with_dates_identifiers_and_rare_classes(capsys):
    def raw(seed):
        X, y = messy_dataset(240, seed)
        X["visit"] = pd.date_range("2024-01-01", periods=240, tz="Europe/Oslo")
        X["sample_id"] = np.arange(240) + 1000 * seed
        return X, y

    X, y = raw(0)
    y[0], y[1] = "orchid", None
    model = AutoClassifier(metric="accuracy", time_budget=8, n_jobs=2, verbose=True).fit(X, y)
    assert "tried, best accuracy" in capsys.readouterr().err
    assert list(model.classes_) == ["moss", "oak", "orchid", "poppy"]
    assert model.ignored_columns_ == ["sample_id"]
    X_new, y_new = raw(1)
    X_new["soil"] = "peat"
    restored = pickle.loads(pickle.dumps(model))
    assert restored.score(X_new, y_new) > 0.9
    np.testing.assert_allclose(
        restored.predict_proba(pl.from_pandas(X_new[X.columns[::-1]])), model.predict_proba(X_new)
    )


def test_balanced_accuracy_does_not_neglect_the_rare_class():
    random = np.random.RandomState(0)
    y = random.rand(2400) < 0.06
    X = random.normal(size=(2400, 2)) + y[:, None]
    model = AutoClassifier(metric="balanced_accuracy", time_budget=8).fit(X[:800], y[:800])
    # The best that can be done is 0.76, and the likeliest class gets about 0.54.
    assert balanced_accuracy_score(y[800:], model.predict(X[800:])) > 0.68


def test_groups_keep_the_score_honest():
    random = np.random.RandomState(0)
    patient = np.repeat(np.arange(60), 5)
    X = random.normal(size=(60, 4))[patient] + 0.01 * random.normal(size=(300, 4))
    y = random.randint(2, size=60)[patient]
    settings = {"metric": "roc_auc", "time_budget": 8}
    assert AutoClassifier(**settings).fit(X, y).best_score_ > 0.85
    assert AutoClassifier(**settings).fit(X, y, groups=patient.astype(str)).best_score_ < 0.75


def test_time_ordered_splits_never_validate_on_the_past(monkeypatch):
    splits = []
    submit = pool.Pool.submit
    monkeypatch.setattr(pool.Pool, "submit", lambda *given: splits.append(given[2].split) or submit(*given))
    X, y = make_friedman1(400, random_state=0)
    AutoRegressor(time_budget=8, cv=TimeSeriesSplit(3)).fit(X, y)
    validated = [split for split in splits if len(split.test)]
    assert validated and all(split.train.max() < split.test.min() for split in validated)


def test_saved_trials_plan_the_next_table(tmp_path, monkeypatch):
    monkeypatch.setattr("whichalgo._auto.search._SECONDS_PER_TINY_TRIAL", 10.0)
    X, y = load_breast_cancer(return_X_y=True)
    path = tmp_path / "mine.whichalgo"
    first = AutoClassifier(metric="roc_auc", time_budget=19, store=path).fit(X[:300], y[:300])
    second = AutoClassifier(metric="roc_auc", time_budget=19, store=path).fit(X[300:], y[300:])
    runs = whichalgo.open(path).export("runs").to_pandas()
    assert runs.problem.nunique() == 2
    tried = [row for model in (first, second) for row in model.leaderboard_ if row["status"] == "ok"]
    assert sorted(runs.dropna(subset="roc_auc").roc_auc) == pytest.approx(
        sorted(row["roc_auc"] for row in tried)
    )
    known = estimators.knowledge.evidence(whichalgo.open(path)).export("problems")["problem"]
    assert set(runs.problem) < set(known)
    assert roc_auc_score(y[300:], first.predict_proba(X[300:])[:, 1]) > 0.97


def test_a_store_that_auto_began_names_its_tables_and_advises_with_the_built_in_one(
    tmp_path, monkeypatch, messy
):
    in_order(monkeypatch, {"linear": Linear()})
    path = tmp_path / "mine.whichalgo"
    AutoClassifier(store=path, time_budget=300).fit(*messy)
    (problem,) = whichalgo.open(path).export("problems")["problem"]
    assert problem.startswith("plant-150x5-")
    done = run_command("rank", CHURN, "--store", path, "--method", "knn", "--format", "csv")
    assert "lightgbm_default" in done.stdout, done.stderr
    neighbors = whichalgo.open(path).neighbors(*messy, k=100)["neighbor"]
    assert problem in neighbors and len(neighbors) == 100


def test_scores_of_another_validation_are_another_problem(monkeypatch, messy):
    in_order(monkeypatch, {"linear": Linear()})
    store = whichalgo.open(":memory:")
    for groups in (None, None, np.arange(150) // 10):
        AutoClassifier(store=store, time_budget=300).fit(*messy, groups=groups)
    assert len(store.export("problems")) == len(store.export("runs")) == 2


def in_order(monkeypatch, learners):
    class Planner:
        def choose(self, trials, seconds):
            untried = list(learners.items())[len(trials) :]
            return Candidate(*untried[0]) if untried else None

    monkeypatch.setattr(estimators._Auto, "_planner", lambda *_: Planner())


def test_trials_that_crash_hang_or_exhaust_memory_are_recorded_and_skipped(monkeypatch):
    from fake_learners import Dies, Gobbles, Hangs, Raises

    in_order(
        monkeypatch,
        {"raises": Raises(), "linear": Linear(), "dies": Dies(), "gobbles": Gobbles(), "hangs": Hangs()},
    )
    monkeypatch.setattr(pool, "_SHARE_OF_MEMORY", 6e8 / pool.psutil.virtual_memory().available)
    monkeypatch.setattr("whichalgo._auto.search._MOST_SHARE_PER_TRIAL", 0.03)
    X, y = make_friedman1(400, random_state=0)
    model = AutoRegressor(time_budget=100).fit(X, y)
    statuses = {row["algorithm"]: row["status"] for row in model.leaderboard_}
    assert statuses == {
        "linear": "ok",
        "raises": "crash",
        "dies": "crash",
        "gobbles": "memout",
        "hangs": "timeout",
    }
    assert model.score(X, y) > 0.6


@posix
def test_ctrl_c_leaves_the_best_model_so_far():
    script = """
        import os, signal, warnings, whichalgo
        from sklearn.datasets import make_friedman1
        from whichalgo._auto.trials import Trial

        signal.signal(signal.SIGINT, signal.default_int_handler)
        finish = Trial.finish
        Trial.finish = lambda *given: finish(*given) or os.kill(os.getpid(), signal.SIGINT)
        X, y = make_friedman1(400, random_state=0)
        model = whichalgo.AutoRegressor(time_budget=250).fit(X, y)
        print(model.leaderboard_["status"].count("ok"), model.score(X, y) > 0.6)
    """
    done = run_script(script)
    assert done.stdout.split() == ["1", "True"] and "interrupted" in done.stderr, done.stderr


def test_without_the_boosters_it_uses_scikit_learn_and_says_so(monkeypatch, messy):
    for package in ("catboost", "lightgbm", "xgboost"):
        monkeypatch.setitem(sys.modules, package, None)
    with pytest.warns(UserWarning, match=r"scikit-learn alone.*whichalgo\[auto\]"):
        model = AutoClassifier(time_budget=8).fit(*messy)
    assert not any("boost_" in name or "lightgbm" in name for name in model.leaderboard_["algorithm"])
    assert model.score(*messy_dataset(seed=1)) > 0.85


@pytest.mark.parametrize(
    ("settings", "fit", "message"),
    [
        ({"metric": "rmse"}, {}, "no metric for classification"),
        ({"time_budget": 0}, {}, "positive number of seconds"),
        ({"cv": 1}, {}, "at least 2 folds"),
        ({}, {"groups": np.zeros(150)}, "one group"),
        ({}, {"sample_weight": -np.ones(150)}, "negative"),
    ],
)
def test_bad_input_says_what_to_do(messy, settings, fit, message):
    with pytest.raises(whichalgo.InputError, match=message):
        AutoClassifier(**settings).fit(*messy, **fit)


def test_rows_of_next_to_no_weight_do_not_shift_the_median(monkeypatch):
    in_order(monkeypatch, {"linear": Linear()})
    X = np.random.default_rng(0).normal(size=(400, 3))
    is_wrong = np.arange(400) % 3 > 0
    model = AutoRegressor(metric="mae").fit(X, X[:, 0] + 50 * is_wrong, np.where(is_wrong, 1e-4, 1))
    assert np.abs(model.predict(X) - X[:, 0]).mean() < 0.5


def test_new_rows_need_not_bring_the_identifiers(monkeypatch, messy):
    in_order(monkeypatch, {"linear": Linear()})
    X, y = messy
    with_ids = X.assign(plant_id=np.arange(len(X)))
    model = AutoClassifier().fit(with_ids, y)
    np.testing.assert_array_equal(model.predict_proba(X), model.predict_proba(with_ids))


def test_score_leaves_out_rows_without_a_target(monkeypatch, messy):
    in_order(monkeypatch, {"linear": Linear()})
    X, classes = messy
    numbers = np.random.default_rng(0).normal(size=len(X)) + (np.asarray(classes) == "oak")
    weights = np.arange(len(X)) + 1.0
    cases = [
        (AutoClassifier(), classes, accuracy_score),
        (whichalgo.estimator("linear"), classes, accuracy_score),
        (AutoRegressor(), numbers, r2_score),
        (whichalgo.estimator("linear_regressor"), numbers, r2_score),
    ]
    for model, y, measure in cases:
        predictions = model.fit(X, y).predict(X)
        expected = measure(list(y)[5:], predictions[5:], sample_weight=weights[5:])
        assert model.score(X, [None] * 5 + list(y)[5:], sample_weight=weights) == pytest.approx(expected)


def test_time_that_the_members_cannot_use_goes_to_more_trials(monkeypatch):
    class Planner:
        # It finds nothing for the share of the budget that the first trials may take.
        def choose(self, trials, seconds):
            is_wanted = not trials or (len(trials) == 1 and seconds > 900)
            return Candidate(f"linear_{len(trials)}", Linear()) if is_wanted else None

    monkeypatch.setattr(estimators._Auto, "_planner", lambda *_: Planner())
    model = AutoRegressor(time_budget=1000).fit(*make_friedman1(400, random_state=0))
    assert model.leaderboard_["status"] == ["ok", "ok"]
