import signal

import fakes
import joblib
import numpy as np
import pandas as pd
import polars as pl
import pytest
from conftest import CASES, CHURN, posix, run_script
from distributed import Client, LocalCluster
from sklearn.datasets import load_diabetes, load_iris, load_wine
from sklearn.linear_model import Ridge
from sklearn.model_selection import KFold, PredefinedSplit, StratifiedKFold, cross_validate
from sklearn.naive_bayes import GaussianNB
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import FunctionTransformer
from sklearn.tree import DecisionTreeClassifier

import whichalgo
from whichalgo import _splits

IRIS, WINE = load_iris(return_X_y=True), load_wine(return_X_y=True)


@pytest.fixture
def store():
    return whichalgo.open(":memory:")


def pairs(runs):
    return set(zip(runs["problem"], runs["algorithm"], strict=True))


def test_a_terminal_gets_a_bar(store, capsys, monkeypatch):
    monkeypatch.setattr("sys.stderr.isatty", lambda: True)
    whichalgo.benchmark({"wine": WINE}, [GaussianNB()], store=store, folds=2, features=False)
    assert "2/2" in capsys.readouterr().err


def test_scores_are_those_of_scikit_learns_cross_validation(store, capsys):
    whichalgo.benchmark({"wine": WINE}, [GaussianNB()], store=store, folds=5, repetitions=2)
    assert capsys.readouterr().err == ""
    runs = store.export("runs").to_pandas()
    assert set(runs.algorithm) == {"GaussianNB"} and set(runs.status) == {"ok"} and (runs.runtime >= 0).all()
    for repetition, found in runs.groupby("repetition"):
        split = PredefinedSplit(_splits.deal(WINE[1], 5, 0, repetition))
        expected = cross_validate(GaussianNB(), *WINE, cv=split, scoring=["accuracy", "balanced_accuracy"])
        np.testing.assert_allclose(found.accuracy, expected["test_accuracy"])
        np.testing.assert_allclose(found.balanced_accuracy, expected["test_balanced_accuracy"])


def test_a_regressor_gets_the_metrics_of_regression(store):
    X, y = load_diabetes(return_X_y=True)
    whichalgo.benchmark({"diabetes": (X, y)}, [Ridge()], store=store, cv=KFold(3), quiet=True)
    runs = store.export("runs").to_pandas()
    scoring = ["neg_root_mean_squared_error", "neg_mean_absolute_error", "r2"]
    expected = cross_validate(Ridge(), X, y, cv=KFold(3), scoring=scoring)
    assert "accuracy" not in runs
    np.testing.assert_allclose(runs.rmse, -expected["test_neg_root_mean_squared_error"])
    np.testing.assert_allclose(runs.mae, -expected["test_neg_mean_absolute_error"])
    np.testing.assert_allclose(runs.r2, expected["test_r2"])


def test_predictions_that_are_no_classes_are_a_failure(store):
    runs = whichalgo.benchmark({"iris": IRIS}, [fakes.Halves()], store=store, folds=2, quiet=True)
    assert runs["status"] == ["crash"] * 2 and "task='regression'" in runs["reason"][0]


@pytest.mark.parametrize("classes", [2, 3])
def test_scoring_agrees_with_scikit_learn(store, classes):
    X, y = WINE[0][:, 2:4].round(), WINE[1] % classes
    theirs = {"log_loss": "neg_log_loss", "roc_auc": "roc_auc_ovr", "f1_macro": "f1_macro"}
    if classes == 2:
        theirs["average_precision"] = "average_precision"
    cv = StratifiedKFold(3)
    runs = whichalgo.benchmark({"wine": (X, y)}, GaussianNB(), store=store, cv=cv, scoring=list(theirs))
    expected = cross_validate(GaussianNB(), X, y, cv=cv, scoring=theirs)
    for name in theirs:
        np.testing.assert_allclose(runs[name], np.abs(expected[f"test_{name}"]))
    with pytest.raises(whichalgo.ConflictError, match="without 'accuracy'"):
        whichalgo.benchmark({"wine": (X, y)}, GaussianNB(), store=store, cv=cv, scoring="accuracy")


def test_folds_and_samples_are_stratified():
    classes = np.repeat(["a", "b", "c"], [600, 300, 100])
    assert np.unique(classes[_splits.sample(classes, 50, 1)], return_counts=True)[1].tolist() == [30, 15, 5]
    folds = _splits.deal(classes, 10, 1, 0)
    assert all((classes[folds == fold] == "c").sum() == 10 for fold in range(10))
    assert (folds != _splits.deal(classes, 10, 1, 1)).any()


def test_only_what_is_missing_runs(store):
    settings = {"store": store, "folds": 2, "quiet": True}
    assert len(whichalgo.benchmark({"iris": IRIS}, ["lda"], **settings)) == 2
    more = whichalgo.benchmark({"iris": IRIS, "wine": WINE}, ["lda", "qda"], **settings)
    assert pairs(more) == {("iris", "qda"), ("wine", "lda"), ("wine", "qda")}
    before = list(store.export("ingests"))
    assert len(whichalgo.benchmark({"iris": IRIS, "wine": WINE}, ["lda", "qda"], **settings)) == 0
    assert list(store.export("ingests")) == before
    with pytest.raises(whichalgo.ConflictError, match=r"folds=2.*folds=3"):
        whichalgo.benchmark({"iris": IRIS}, ["lda"], store=store, folds=3)


QUICK = {"folds": 2, "quiet": True, "features": False}


@pytest.mark.parametrize("changed", [(IRIS[0] + np.eye(150, 4), IRIS[1]), (IRIS[0], IRIS[1][::-1])])
def test_changed_data_of_the_same_size_are_refused(store, changed):
    whichalgo.benchmark({"iris": IRIS}, [fakes.Constant()], store=store, **QUICK)
    with pytest.raises(whichalgo.ConflictError, match=r"remove\(problem='iris'\)"):
        whichalgo.benchmark({"iris": changed}, [fakes.Constant()], store=store, **QUICK)
    store.remove(problem="iris")
    assert len(whichalgo.benchmark({"iris": changed}, [fakes.Constant()], store=store, **QUICK)) == 2


def test_the_latest_settings_of_an_estimator_count(store):
    for depth, runs in [(1, 2), (1, 0), (4, 2), (1, 2), (1, 0)]:
        tree = DecisionTreeClassifier(max_depth=depth, random_state=0)
        assert len(whichalgo.benchmark({"iris": IRIS}, {"tree": tree}, store=store, **QUICK)) == runs
        (summary,) = store.export("summary")
        # One split tells only two of the three classes apart.
        assert (summary["value"] < 0.7) == (depth == 1)


def test_changed_code_and_scorers_run_again(store):
    def runs(function, scorer):
        model = make_pipeline(FunctionTransformer(function), GaussianNB())
        return len(
            whichalgo.benchmark({"iris": IRIS}, [model], store=store, scoring={"own": scorer}, **QUICK)
        )

    def first(columns):
        return lambda X: X[:, :columns]

    assert runs(first(1), "accuracy") == 2
    assert runs(first(1), "accuracy") == 0
    assert runs(first(2), "accuracy") == 2
    assert runs(lambda X: X[:, 2:], "accuracy") == 2
    assert runs(lambda X: X[:, 2:], "f1_macro") == 2


def test_another_process_resumes_whatever_the_estimator_holds(tmp_path):
    script = """
        import sys, numpy as np, whichalgo
        from sklearn.compose import make_column_selector, make_column_transformer
        from sklearn.datasets import load_iris
        from sklearn.metrics import f1_score, make_scorer
        from sklearn.pipeline import make_pipeline
        from sklearn.preprocessing import FunctionTransformer
        from sklearn.tree import DecisionTreeClassifier

        class Mine(DecisionTreeClassifier):
            def fit(self, X, y):
                assert "a" in {"a", "b", "c", "d"}
                return super().fit(X, y)

        steps = [(FunctionTransformer(f), make_column_selector()) for f in (np.log1p, lambda X: 2 * X)]
        model = make_pipeline(make_column_transformer(*steps), Mine(random_state=np.random.RandomState(0)))
        data = {"iris": load_iris(return_X_y=True, as_frame=True)}
        scoring = {"f1": make_scorer(f1_score, average="macro")}
        for _ in range(2):
            runs = whichalgo.benchmark(data, [model, "lda"], store=sys.argv[1], folds=2, scoring=scoring)
            print(runs["status"].count("ok"))
    """
    for expected in (["4", "0"], ["0", "0"]):
        done = run_script(script, tmp_path / "lab.whichalgo")
        assert done.stdout.split() == expected, done.stderr


def test_a_timeout_is_tried_again_under_a_longer_limit(store):
    for limit, statuses in [(0.05, ["timeout"] * 2), (0.05, []), (None, ["ok"] * 2)]:
        runs = whichalgo.benchmark({"iris": IRIS}, [fakes.Dawdles()], store=store, time_limit=limit, **QUICK)
        assert runs["status"] == statuses
    assert store.export("runs")["status"] == ["ok"] * 2


def test_runs_without_a_fingerprint_are_made_again(store):
    old = {"problem": "iris", "algorithm": "Constant", "accuracy": 1.0, "balanced_accuracy": 1.0}
    problems = [{"problem": "iris", "tag.benchmark": "rows=150 folds=2 seed=0"}]
    store.ingest(results=[old | {"fold": fold} for fold in range(2)], problems=problems)
    assert len(whichalgo.benchmark({"iris": IRIS}, [fakes.Constant()], store=store, folds=2)) == 2
    assert store.export("summary")["value"] == pytest.approx([1 / 3])
    assert store.export("features")["statistical.ins_num"] == [150]
    with pytest.raises(whichalgo.ConflictError):
        whichalgo.benchmark({"iris": (-IRIS[0], IRIS[1])}, [fakes.Constant()], store=store, **QUICK)


def test_files_and_frames_end_in_advice_from_the_capped_rows(store, messy):
    X, y = messy
    datasets = {
        "churn": (CHURN, "churn"),
        "arff": CASES / "quoted-question-mark.arff",
        "pandas": (X, y.mask(y.index < 60)),
        "polars": (pl.from_pandas(X), pl.from_pandas(y)),
        "whole": X.assign(plant=y),
    }
    groups = {"pandas": "plants", "polars": "plants"}
    runs = whichalgo.benchmark(datasets, ["lda", "qda"], store=store, groups=groups, folds=2, max_rows=100)
    assert runs["status"] == ["ok"] * 20
    features, problems = (
        store.export(name).to_pandas().set_index("problem") for name in ("features", "problems")
    )
    rows = {"arff": 12, "churn": 100, "pandas": 90, "polars": 100, "whole": 100}
    assert features["statistical.ins_num"].to_dict() == rows
    assert problems.group.dropna().to_dict() == groups
    assert store.recommend(X, y, method="knn").pick in {"lda", "qda"}


def test_failures_are_stored_as_failures_and_not_tried_again(store):
    estimators = [fakes.Raises(), fakes.Dies(), fakes.Hangs(), fakes.Constant()]
    settings = {"store": store, "folds": 2, "time_limit": 2.0, "n_jobs": 2}
    runs = whichalgo.benchmark({"iris": IRIS}, estimators, **settings)
    stored = {row["algorithm"]: row for row in store.export("runs")}
    statuses = {name: row["status"] for name, row in stored.items()}
    assert statuses == {"Raises": "crash", "Dies": "crash", "Hangs": "timeout", "Constant": "ok"}
    assert (stored["Hangs"]["accuracy"], stored["Hangs"]["runtime"], stored["Hangs"]["cutoff"]) == (
        None,
        2,
        2,
    )
    assert "RuntimeError: no luck" in runs["reason"] and "status 7" in runs.notices[0]
    assert len(whichalgo.benchmark({"iris": IRIS}, estimators, **settings)) == 0


@posix
def test_after_ctrl_c_it_goes_on_where_it_stopped(tmp_path):
    script = """
        import os, signal, sys, fakes, whichalgo
        signal.signal(signal.SIGINT, signal.default_int_handler)
        model = fakes.Signals(sys.argv[2], 4, [os.getpid()])
        data = {"tiny": ([[row] for row in range(20)], [0, 1] * 10)}
        try:
            whichalgo.benchmark(data, [model], store=sys.argv[1])
        except KeyboardInterrupt:
            print(whichalgo.open(sys.argv[1]).export("runs")["fold"])
        print(whichalgo.benchmark(data, [model], store=sys.argv[1])["fold"])
    """
    done = run_script(script, tmp_path / "lab.whichalgo", tmp_path / "fits")
    assert done.stdout.splitlines() == ["[0, 1, 2]", "[3, 4, 5, 6, 7, 8, 9]"], done.stderr


@posix
def test_a_dask_cluster_finishes_although_a_worker_is_killed(tmp_path):
    local = {"host": "127.0.0.1", "dashboard_address": None, "local_directory": str(tmp_path)}
    with LocalCluster(n_workers=2, threads_per_worker=1, **local) as cluster, Client(cluster) as client:
        before = {nanny.pid for nanny in cluster.workers.values()}
        killer = fakes.Signals(tmp_path / "fits", 7, before, signal.SIGKILL)
        with joblib.parallel_config(backend="dask"):
            whichalgo.benchmark({"iris": IRIS, "wine": WINE}, [killer], store=tmp_path / "lab.whichalgo")
        client.wait_for_workers(2, timeout=120)
        assert len(before - {nanny.pid for nanny in cluster.workers.values()}) == 1
    assert whichalgo.open(tmp_path / "lab.whichalgo").export("runs")["status"] == ["ok"] * 20
    assert (tmp_path / "fits").stat().st_size > 20, "the killed run was made again"


@pytest.mark.parametrize(
    ("datasets", "estimators", "settings", "message"),
    [
        ({"iris": IRIS, "short": (IRIS[0], IRIS[1][1:])}, ["lda"], {}, "short: X has 150 rows but y has 149"),
        ({"one": (IRIS[0], np.ones(150))}, ["lda"], {}, "one: .*fewer than two classes"),
        ({"real": (IRIS[0], IRIS[0][:, 0])}, ["lda"], {}, "scores classifiers"),
        ({"few": (IRIS[0][::30], IRIS[1][::30])}, ["lda"], {}, "lower folds="),
        (IRIS, ["lda"], {}, "needs a name"),
        ({"iris": IRIS}, [GaussianNB(), GaussianNB()], {}, "dictionary that names each"),
        ({"iris": IRIS}, {"class": GaussianNB}, {}, "is no classifier"),
        ({"iris": IRIS}, ["lda"], {"folds": 1}, "at least 2"),
        ({"iris": IRIS}, ["lda"], {"time_limit": 0}, "positive number of seconds"),
        ({"iris": IRIS}, ["lda", Ridge()], {}, "run one for each task"),
        ({"iris": IRIS}, ["lda"], {"scoring": "rmse"}, "no metric for classification"),
        ({"iris": IRIS}, ["lda"], {"cv": KFold(3), "folds": 4}, "one or the other"),
        ({"iris": IRIS}, ["lda"], {"cv": [([0, 1], [999])]}, "does not fit these 150 rows"),
        ({"iris": IRIS}, ["lda"], {"groups": np.arange(150)}, "to hold out groups of rows"),
        ({"iris": IRIS}, ["lda"], {"groups": pd.Series(np.arange(150))}, "to hold out groups of rows"),
        ({"iris": IRIS}, ["lda"], {"groups": {"iris": np.arange(150)}}, "to hold out groups of rows"),
        ({}, ["lda"], {}, "nothing to run"),
    ],
)
def test_bad_input_is_refused_before_any_run(store, datasets, estimators, settings, message):
    with pytest.raises(whichalgo.InputError, match=message):
        whichalgo.benchmark(datasets, estimators, store=store, **settings)
    assert len(store.export("runs")) == 0
