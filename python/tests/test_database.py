import pandas as pd
import polars as pl
import pytest
from conftest import CASES, CHURN, run_command

import whichalgo

NEW = {"problem": ["new"], "f_rows": [130], "f_entropy": [0.9]}


def test_tables_in_memory_are_stored_as_their_files_are(lab):
    database = whichalgo.open(":memory:")
    results = pd.read_csv(CASES / "absent-runs.csv")
    features = pd.read_csv(CASES / "k-exceeds-problems.csv", index_col="problem")
    database.ingest(
        results=[results[:30], pl.from_pandas(results[30:])], features=features, tag={"cpu": "arm"}
    )
    assert database.export("ingests")["tag.cpu"] == ["arm"]
    for table in ("runs", "features", "labels"):
        assert list(database.export(table)) == list(lab.export(table))
    assert database.recommend(features=NEW, method="mlknn", k=1).recommended == ["tree"]


def test_queries_and_evaluations(lab):
    assert lab.neighbors(features=NEW, k=1)["neighbor"] == ["p1"]
    assert lab.rank(features=NEW, method="knn", algorithms=["knn", "bayes"]).pick != "tree"
    tried = [{"problem": "new", "algorithm": "tree", "accuracy": 0.5}]
    assert sorted(lab.next(features=NEW, known=tried, n=2)["algorithm"]) == ["bayes", "knn"]
    assert lab.evaluate(method=["knn"], k=[1, 2], protocol="loo")["k"] == [None, 1, 2]
    assert "p_value" in whichalgo.open("builtin:weka13").compare(method=["knn", "mlknn"]).column_names
    assert "churn@2" in lab.datasetoids(CHURN)["problem"]


def test_rules_and_pages(messy, tmp_path):
    database = whichalgo.open("builtin:weka13")
    rules = database.rules(algorithm=["C4.5", "SMO"])
    assert {*rules["better"], *rules["worse"]} == {"C4.5", "SMO"}
    database.report(*messy, name="my plants", method="knn", out=tmp_path / "report.html")
    assert "my plants" in (tmp_path / "report.html").read_text(encoding="utf-8")
    assert "baseline" in database.study(algorithms=["C4.5", "SMO", "PART"], families="landmark")["against"]


def test_a_store_is_maintained(lab, tmp_path):
    def algorithms(database):
        return set(database.rank(features=NEW, method="knn")["algorithm"])

    lab.rename(algorithm="tree", to="--help, or not")
    lab.retire("knn")
    assert algorithms(lab) == {"--help, or not", "bayes"}
    lab.retire("knn", undo=True)
    lab.remove(algorithm="bayes")
    assert len(lab.fit(method="mlknn", k=1)) and len(lab.compact()) and len(lab.check()) and len(lab.info())
    lab.dump(tmp_path / "backup")
    restored, merged = whichalgo.open(":memory:"), whichalgo.open(":memory:")
    restored.ingest(dump=tmp_path / "backup")
    merged.merge(lab)
    assert algorithms(restored) == algorithms(merged) == {"--help, or not", "knn"}


@pytest.mark.parametrize(("name", "problems"), [("builtin:tabular", 475), ("builtin:weka13", 393)])
def test_a_built_in_store_can_be_copied_and_added_to(name, problems, messy, tmp_path):
    run = [{"problem": "mine", "algorithm": "mine", "accuracy": 0.9}]
    with pytest.raises(whichalgo.StoreError):
        whichalgo.open(name).ingest(results=run)
    copy = whichalgo.open(tmp_path / "copy.whichalgo")
    copy.merge(name)
    copy.ingest(results=run, dataset={"mine": messy})
    assert len(copy.export("features")) == problems + 1
    assert copy.neighbors(*messy, k=1)["neighbor"] == ["mine"]


def test_an_open_store_sees_what_another_process_writes(lab, tmp_path):
    run_command("remove", "--store", tmp_path / "lab.whichalgo", "--problem", "p1", check=True)
    assert "p1" not in lab.export("problems")["problem"]


def test_each_failure_has_its_exception(lab, tmp_path):
    path, changed = tmp_path / "lab.whichalgo", pd.read_csv(CASES / "absent-runs.csv").assign(accuracy=0.1)
    with pytest.raises(whichalgo.ConflictError):
        lab.ingest(results=changed)
    with pytest.raises(whichalgo.StoreError):
        whichalgo.open(path, read_only=True).ingest(results=changed, on_conflict="replace")
    with pytest.raises(whichalgo.StoreError):
        whichalgo.open(CHURN, read_only=True)
    with pytest.raises(whichalgo.FileError):
        lab.export("runs", out=tmp_path / "absent" / "runs.csv")
    assert 0.1 not in lab.export("runs")["accuracy"]
    lab.close()
    with pytest.raises(whichalgo.StoreError, match="closed"):
        lab.info()
    path.write_bytes(path.read_bytes()[:6000])
    with pytest.raises(whichalgo.DamagedError):
        whichalgo.open(path).export("runs")
