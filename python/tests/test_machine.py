"""Memory, cores, libraries and worker processes, on machines that are short of them."""

import math
import sys
from types import SimpleNamespace

import fakes
import joblib
import numpy as np
import pytest
from conftest import posix, run_script
from distributed import Client, LocalCluster
from sklearn.datasets import make_friedman1
from test_auto import in_order
from threadpoolctl import threadpool_limits

import whichalgo
from whichalgo import _worker
from whichalgo._auto import pool
from whichalgo._auto.planner import installed_candidates
from whichalgo._models.linear import Linear

GB = 10**9
VERSION_2 = {"proc/self/cgroup": "0::/pod/job"}


@pytest.mark.parametrize(
    ("files", "expected"),
    [
        ({}, math.inf),
        (VERSION_2 | {"sys/fs/cgroup/pod/job/memory.max": "max"}, math.inf),
        (
            VERSION_2
            | {
                "sys/fs/cgroup/pod/job/memory.max": 8 * GB,
                "sys/fs/cgroup/pod/memory.max": 4 * GB,
                "sys/fs/cgroup/pod/memory.current": 3 * GB,
                "sys/fs/cgroup/pod/memory.stat": f"anon {GB}\ninactive_file {2 * GB}",
            },
            3 * GB,
        ),
        (
            {
                "proc/self/cgroup": "5:cpu:/other\n4:memory:/docker/abc",
                "sys/fs/cgroup/memory/memory.limit_in_bytes": 2 * GB,
                "sys/fs/cgroup/memory/memory.usage_in_bytes": GB,
            },
            GB,
        ),
    ],
)
def test_a_containers_limit_is_found(tmp_path, files, expected):
    from whichalgo._machine import free_in_container

    for name, content in files.items():
        (tmp_path / name).parent.mkdir(parents=True, exist_ok=True)
        (tmp_path / name).write_text(f"{content}\n")
    assert free_in_container(tmp_path) == expected


def test_little_free_memory_means_fewer_workers_and_not_no_model(monkeypatch):
    from fake_learners import Dawdles

    monkeypatch.setattr(pool.psutil, "virtual_memory", lambda: SimpleNamespace(available=GB // 10))
    in_order(monkeypatch, {"slow": Dawdles()})
    model = whichalgo.AutoRegressor(n_jobs=2, time_budget=300).fit(*make_friedman1(400, random_state=0))
    assert model.leaderboard_["status"] == ["ok"]


def test_a_containers_limit_bounds_the_workers(monkeypatch):
    monkeypatch.setattr(pool, "free_in_container", lambda: GB)
    workers = pool.Pool(3)
    workers.close()
    assert workers.size == 1


def test_a_dask_cluster_does_not_multiply_the_local_workers(monkeypatch, tmp_path):
    sizes = []
    close = pool.Pool.close
    monkeypatch.setattr(pool.Pool, "close", lambda self: sizes.append(self.size) or close(self))
    in_order(monkeypatch, {"linear": Linear()})
    local = {
        "host": "127.0.0.1",
        "protocol": "tcp",
        "dashboard_address": None,
        "local_directory": str(tmp_path),
    }
    with (
        LocalCluster(n_workers=1, threads_per_worker=3, processes=False, **local) as cluster,
        Client(cluster),
        joblib.parallel_config(backend="dask"),
    ):
        whichalgo.AutoRegressor(time_budget=300).fit(*make_friedman1(100, random_state=0))
    assert set(sizes) == {1}


def test_an_estimator_keeps_to_the_threads_that_it_is_allowed(monkeypatch):
    threads = []
    fit = Linear.fit
    monkeypatch.setattr(Linear, "fit", lambda *given: threads.append(given[3].threads) or fit(*given))
    monkeypatch.setattr(joblib, "cpu_count", lambda *_, **__: 16)
    monkeypatch.delenv("OMP_NUM_THREADS", raising=False)
    X = np.random.RandomState(0).rand(10_000, 10)
    with threadpool_limits(3):
        whichalgo.estimator("linear_regressor").fit(X, X[:, 0])
        monkeypatch.setenv("OMP_NUM_THREADS", "2")
        whichalgo.estimator("linear_regressor").fit(X, X[:, 0])
    # Each of the two estimators fits two folds.
    assert threads == [3, 3, 2, 2]


@pytest.fixture
def broken_boosters(monkeypatch, tmp_path):
    errors = {"lightgbm": "OSError", "xgboost": "ValueError", "catboost": "ImportError"}
    for package, error in errors.items():
        (tmp_path / f"{package}.py").write_text(f"raise {error}('no libomp')")
        monkeypatch.delitem(sys.modules, package, raising=False)
    monkeypatch.syspath_prepend(tmp_path)


def test_a_booster_that_cannot_load_is_not_picked(broken_boosters, monkeypatch, lab):
    with pytest.raises(whichalgo.MissingPackageError, match="no libomp"):
        whichalgo.estimator("lightgbm_medium")
    with pytest.warns(UserWarning, match="scikit-learn alone.*no libomp"):
        learners = installed_candidates("regression")
    assert {learner.package for learner in learners.values()} == {"sklearn"}
    lab.rename(algorithm="tree", to="lightgbm_medium")
    monkeypatch.setattr("whichalgo._shortcuts.readable", lambda _: lab)
    advice = whichalgo.recommend(features=lab.export("features").to_arrow()[:1], method="knn")
    assert advice.pick in ("bayes", "knn") and "no libomp" in advice.notices[-1]


def test_nothing_in_a_worker_waits_on_standard_input():
    worker = _worker.Worker()
    try:
        assert worker.run(fakes.standard_input) == (True, False)
    finally:
        worker.stop()


@posix
def test_a_busy_worker_ends_with_its_parent():
    script = """
        import os, threading, fakes
        from whichalgo._worker import Worker
        worker = Worker()
        worker.run(fakes.standard_input)
        threading.Timer(1, os._exit, [0]).start()
        worker.run(fakes.sleep)
    """
    # This returns once the worker too has closed standard error.
    assert "asleep" in run_script(script).stderr
