import json
import subprocess
import sys

import pandas as pd
import pytest
from conftest import ROOT
from sklearn.datasets import make_friedman1

import whichalgo

DATASETS = ROOT / "../shared/data/datasets"


@pytest.fixture
def bundled():
    return whichalgo.open("builtin:sklearn")


def test_every_classifier_ran_on_every_block(bundled):
    runs = bundled.export("runs").to_pandas()
    assert runs.groupby(["problem", "algorithm"]).size().to_list() == [10] * 167 * 15
    assert runs[runs.status == "ok"][["accuracy", "balanced_accuracy", "runtime"]].notna().all(axis=None)
    assert len(set(bundled.export("problems")["group"])) == 110
    assert max(bundled.export("features")["statistical.ins_num"]) == 1000


def test_the_estimators_are_those_that_were_measured(bundled):
    (ingest,) = bundled.export("ingests")
    for name in whichalgo.ESTIMATORS:
        recorded = json.loads(ingest[f"tag.settings.{name}"])
        encoder, model = whichalgo.estimator(name)
        assert recorded["Encoder"] == encoder.get_params()
        ours = json.loads(json.dumps(whichalgo._estimators._RECIPES[name].settings))
        assert ours.items() <= recorded[type(model.classifier).__name__].items()


@pytest.mark.shared
def test_the_program_measures_what_is_bundled(bundled, tmp_path):
    problems = pd.read_csv(DATASETS / "problems.csv").query("problem == 'hypothyroid'")
    problems.assign(file=[DATASETS / file for file in problems.file]).to_csv(tmp_path / "problems.csv")
    subprocess.run([sys.executable, ROOT / "tools/build_sklearn.py", tmp_path, tmp_path / "new"], check=True)

    def table(database, name):
        return database.export(name).to_pandas().query("problem == 'hypothyroid'").dropna(axis=1, how="all")

    built = whichalgo.open(tmp_path / "new")
    assert table(built, "features").iloc[0].to_dict() == pytest.approx(
        table(bundled, "features").iloc[0].to_dict()
    )
    # Other releases and CPUs may move a prediction or two of a fold's hundred.
    found, expected = (
        table(store, "runs").groupby("algorithm").accuracy.mean() for store in (built, bundled)
    )
    assert found.to_dict() == pytest.approx(expected.to_dict(), abs=0.01)


def test_the_default_store_holds_the_measurements_of_every_configuration():
    store = whichalgo.open()
    runs = store.export("runs").to_pandas().merge(store.export("problems").to_pandas()[["problem", "task"]])
    for task, metric in [("classification", "log_loss"), ("regression", "rmse")]:
        measured = pd.read_csv(ROOT / f"data/tabular/{task}.csv")
        stored = runs[runs.task == task].merge(measured, on=["problem", "algorithm", "fold"])
        assert set(stored.algorithm) == set(whichalgo.configurations(task))
        assert len(stored) == sum(runs.task == task) and stored[f"{metric}_x"].equals(stored[f"{metric}_y"])


def test_the_readmes_two_lines_fit_a_regressor_to_prices():
    X, y = make_friedman1(400, random_state=0)
    advice = whichalgo.recommend(X[:300], 1e4 * y[:300])
    assert whichalgo.estimator(advice.pick).fit(X[:300], y[:300]).score(X[300:], y[300:]) > 0.8
    assert all(0 < expected <= 1e4 * y[:300].std() * (1 + 1e-9) for expected in advice["expected"])
    assert whichalgo.recommend(X[:300], y[:300])["algorithm"] == advice["algorithm"]


def test_the_old_names_and_metrics_are_valid_in_the_default_store(messy):
    advice = whichalgo.recommend(*messy, algorithms=list(whichalgo.ESTIMATORS), metric="balanced_accuracy")
    assert sorted(advice["algorithm"]) == sorted(whichalgo.ESTIMATORS)
    assert all(1 / 3 <= expected <= 1 for expected in advice["expected"])


def test_the_pick_is_one_that_can_be_built(monkeypatch, messy):
    for package in ("catboost", "lightgbm", "xgboost"):
        monkeypatch.setitem(sys.modules, package, None)
    whichalgo.estimator(whichalgo.recommend(*messy).pick).fit(*messy)
