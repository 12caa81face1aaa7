"""Readings, sparse matrices, studies and searches."""

import numpy as np
import optuna
import pandas as pd
import pytest
import scipy.sparse
from conftest import posix, run_script
from sklearn.datasets import load_iris
from sklearn.model_selection import GridSearchCV
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler
from sklearn.tree import DecisionTreeClassifier

import whichalgo


@pytest.fixture
def store():
    return whichalgo.open(":memory:")


def test_an_ingest_says_how_it_read_a_table_and_takes_corrections(store):
    runs = {
        "instance": ["a", "a"],
        "solver": ["x", "y"],
        "runtime": [2000, 500],
        "status": ["FOUND", "GAVE UP"],
    }
    corrections = {"status": {"FOUND": "ok", "GAVE UP": "failed"}, "unit": {"runtime": "ms"}, "cutoff": 10}
    changes = store.ingest(results=runs, **corrections)
    (reading,) = changes.readings
    assert reading.roles == {
        "instance": "problem",
        "solver": "algorithm",
        "runtime": "runtime",
        "status": "status",
    }
    assert (reading.objective, reading.statuses) == ("runtime", {"FOUND": True, "GAVE UP": False})
    assert next(iter(reading.ranking)) == "x" and store.export("runs")["runtime"] == [2, 0.5]
    assert str(reading).splitlines()[0] in repr(changes)
    assert "reason" in store.ingest(results=runs, **corrections, explain=True, dry_run=True).column_names


def test_tables_of_parameters_and_steps_come_back_as_they_went_in(store):
    tables = {
        "parameters": [{"algorithm": "deep", "family": "tree", "depth": 9, "prune": True}],
        "steps": [{"step": "parse", "requires": None, "features": "size", "default": True}],
        "step_costs": [{"problem": "p", "step": "parse", "cost": 0.5, "status": "presolved"}],
    }
    store.ingest(features={"problem": ["p"], "size": [1]}, task="regression", **tables)
    for name, rows in tables.items():
        assert list(store.export(name.replace("_", "-"))) == rows
    assert store.export("problems")["task"] == ["regression"]


@pytest.mark.parametrize("layout", ["csr", "csc", "coo", "lil"])
def test_a_sparse_matrix_is_described_as_its_dense_form(layout, store):
    X = scipy.sparse.random_array((60, 5), density=0.4, format=layout, rng=0)
    y = np.array(["oak", "ash", None] * 20)
    for arguments in [(y,), (), ("x2",)]:
        (expected,) = whichalgo.features(X.toarray(), *arguments, families="statistical")
        assert list(whichalgo.features(X, *arguments, families="statistical")) == [pytest.approx(expected)]
    store.ingest(dataset={"sparse": (X, y), "dense": (X.toarray(), y)})
    dense, sparse = store.export("features").to_arrow().drop_columns("problem").to_pylist()
    assert sparse == pytest.approx(dense)


@posix
def test_a_sparse_matrix_stays_sparse():
    script = """
        import resource, sys, numpy as np, scipy.sparse, whichalgo
        X = scipy.sparse.random_array((20_000, 20_000), density=1e-5, rng=0)
        unit = 1 if sys.platform == "darwin" else 1024
        # On Linux a process starts with its parent's peak, so only the growth is its own.
        before = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss
        features = whichalgo.features(X, np.arange(20_000) % 2, families="structural")
        growth = unit * (resource.getrusage(resource.RUSAGE_SELF).ru_maxrss - before)
        print(len(features), growth < 8 * 20_000**2 / 8)
    """
    done = run_script(script)
    assert done.stdout == "1 True\n", done.stderr


def study_of(name, configurations, direction="minimize"):
    def loss(trial):
        trial.suggest_categorical("max_features", ["sqrt", 0.5, None, "1"])
        return trial.suggest_int("depth", 1, 9) if trial.suggest_categorical("prune", [True, False]) else 20

    study = optuna.create_study(study_name=name, direction=direction)
    for configuration in configurations:
        study.enqueue_trial(configuration)
    study.optimize(loss, n_trials=len(configurations))
    return study


CONFIGURATIONS = [
    {"max_features": "sqrt", "prune": True, "depth": 3},
    {"max_features": 0.5, "prune": True, "depth": 7},
    {"max_features": None, "prune": False},
    {"max_features": "1", "prune": False},
]


def test_studies_are_stored_with_their_names_direction_and_parameters(store):
    studies = [study_of("iris", CONFIGURATIONS), study_of("wine", CONFIGURATIONS[:2])]
    studies[0].ask()
    store.ingest(results=studies, family="tree")
    assert store.export("runs")["problem"] == ["iris"] * 4 + ["wine"] * 2
    best = [row for row in store.export("summary") if row["rank"] == 1]
    assert [row["value"] for row in best] == [study.best_value for study in studies]
    parameters = store.export("parameters")
    assert set(parameters["family"]) == {"tree"} and len(parameters) == 4
    assert set(zip(parameters["max_features"], parameters["prune"], parameters["depth"], strict=True)) == {
        ("sqrt", True, 3),
        ("0.5", True, 7),
        ("None", False, None),
        ('"1"', False, None),
    }


def test_a_study_keeps_its_direction_whatever_its_metric_is_called(store):
    study = study_of("iris", CONFIGURATIONS, "maximize")
    (reading,) = store.ingest(results=study, metric="loss", problem="mine").readings
    assert reading.directions["loss"] == "maximize" and store.export("problems")["problem"] == ["mine"]
    with pytest.raises(whichalgo.InputError, match="contradict"):
        store.ingest(results=study, minimize=True)
    with pytest.raises(whichalgo.InputError, match="no finished trial"):
        store.ingest(results=optuna.create_study())


def test_a_search_is_stored_as_its_export_is_with_its_family_and_metric(store, tmp_path):
    pipeline = make_pipeline(StandardScaler(), DecisionTreeClassifier(random_state=0))
    grid = {"decisiontreeclassifier__max_depth": [1, 3, None]}
    search = GridSearchCV(pipeline, grid, cv=3, scoring="neg_log_loss")
    with pytest.raises(whichalgo.InputError, match="fit"):
        store.ingest(results=search, problem="iris")
    search.fit(*load_iris(return_X_y=True))
    with pytest.raises(whichalgo.InputError, match="problem="):
        store.ingest(results=search)
    store.ingest(results=search, problem="iris")
    assert sorted(store.export("summary")["value"]) == pytest.approx(
        sorted(search.cv_results_["mean_test_score"])
    )
    assert "neg_log_loss" in store.export("runs").column_names
    assert set(store.export("parameters")["family"]) == {"DecisionTreeClassifier"}
    pd.DataFrame(search.cv_results_).to_csv(tmp_path / "iris.csv")
    from_file = whichalgo.open(":memory:")
    from_file.ingest(results=tmp_path / "iris.csv")
    assert store.export("algorithms")["algorithm"] == from_file.export("algorithms")["algorithm"]
