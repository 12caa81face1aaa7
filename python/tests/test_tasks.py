"""A task is any name, so one store holds many decisions."""

import pandas as pd
import pytest
from conftest import CHURN, run_command

import whichalgo


def log(slow, fast, **features):
    rows = [
        [size, "flat", name, size * cost] for size in [1, 2, 3] for name, cost in [(slow, 2.0), (fast, 1.0)]
    ]
    return pd.DataFrame(rows, columns=["items", "layout", "algorithm", "runtime"]).assign(**features)


@pytest.fixture
def store(tmp_path):
    path = tmp_path / "decisions.whichalgo"
    log("merge", "radix").to_csv(tmp_path / "sort.csv", index=False)
    done = run_command("ingest", "--store", path, "--results", tmp_path / "sort.csv", "--task", "sort")
    assert done.returncode == 0, done.stderr
    with whichalgo.open(path) as database:
        database.ingest(results=log("linear", "binary"), task="search")
        database.ingest(results=log("nested", "hashed", task="join", matches=5), column="task=task")
    return path


@pytest.mark.parametrize(("task", "winner"), [("sort", "radix"), ("search", "binary"), ("join", "hashed")])
def test_each_task_has_its_own_answer(store, tmp_path, task, winner):
    with whichalgo.open(store) as database:
        selector = database.selector(task=task)
        assert selector.pick({"items": 2}).algorithm == winner
        assert ("matches" in selector.feature_names) == (task == "join")
        query = pd.DataFrame({"problem": ["new"], "task": [task], "items": [2]})
        assert database.recommend(features=query).to_pandas()["algorithm"][0] == winner
    query.drop(columns="task").to_csv(tmp_path / "new.csv", index=False)
    done = run_command(
        "recommend", "--store", store, "--features", tmp_path / "new.csv", "--task", task, "--format", "csv"
    )
    assert winner in done.stdout.splitlines()[1], done.stderr


def test_a_dataset_may_have_a_task_of_any_name():
    database = whichalgo.open(":memory:")
    database.ingest(dataset=CHURN, task="retention", families=["statistical"])
    assert database.export(table="problems").to_pandas()["task"].tolist() == ["retention"]
    assert database.neighbors(CHURN, task="retention").to_pandas()["distance"].tolist() == [0]
