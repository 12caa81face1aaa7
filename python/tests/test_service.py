"""Transactions, snapshots and selectors."""

import numpy as np
import pandas as pd
import pytest
from conftest import CASES

import whichalgo


def test_a_transaction_stores_what_the_same_tables_do(lab):
    database = whichalgo.open(":memory:")
    with database.transaction(tag={"cpu": "arm"}, source="by hand") as tx:
        for run in pd.read_csv(CASES / "absent-runs.csv").itertuples():
            tx.add_run(
                run.problem, run.algorithm, {"accuracy": run.accuracy}, fold=run.fold, runtime=run.runtime
            )
        for problem, features in pd.read_csv(CASES / "k-exceeds-problems.csv", index_col=0).iterrows():
            tx.add_problem(problem, features)
    for table in ("runs", "features", "labels"):
        assert list(database.export(table)) == list(lab.export(table))
    added = dict(zip(tx.changes["kind"], tx.changes["added"], strict=True))
    assert added["runs"] == len(lab.export("runs"))
    (ingest,) = database.export("ingests")
    assert (ingest["source"], ingest["tag.cpu"]) == ("by hand", "arm")


def test_every_detail_of_a_run_and_a_problem_is_stored():
    database = whichalgo.open(":memory:")
    run = {"repetition": 2, "fold": 3, "runtime": 4.0, "cutoff": 4.0, "status": "timeout", "version": "1.2"}
    with database.transaction() as tx:
        tx.set_direction("height", "minimize")
        tx.add_run("p", "a", {"height": 7}, choice_probability=0.25, **run)
        tx.add_problem("p", {"rows": 5, "gap": None}, group="g", fold=1, feature_cost=0.5, tags={"os": "bsd"})
        tx.add_problem("p", labels={"a": True, "b": False}, ranks={"a": 1, "b": 2})
    (stored,) = database.export("runs")
    assert stored.items() >= {**run, "height": 7, "choice_probability": 0.25}.items()
    (problem,) = database.export("problems")
    assert problem.items() >= {"group": "g", "fold": 1, "feature_cost": 0.5, "tag.os": "bsd"}.items()
    assert list(database.export("labels")) == [{"problem": "p", "a": 1, "b": 0}]
    assert list(database.export("ranks")) == [{"problem": "p", "a": 1, "b": 2}]


def test_parameters_tasks_and_feature_steps_keep_their_meaning():
    database = whichalgo.open(":memory:")
    with database.transaction() as tx:
        tx.add_algorithm("deep", {"depth": np.int64(9), "prune": np.True_, "split": "1"}, family="tree")
        tx.add_algorithm("flat", {"depth": 1, "prune": False}, family="tree")
        tx.add_feature_step("parse", ["size"])
        tx.add_feature_step("probe", "depth", requires="parse", default=False)
        tx.add_problem("p", task="sat", step_costs={"probe": 2.5}, step_statuses={"probe": "presolved"})
    deep, flat = database.export("parameters")
    assert (deep["family"], deep["depth"], deep["prune"], flat["prune"]) == ("tree", 9, True, False)
    assert isinstance(deep["split"], str) and flat["split"] is None
    probe = {"step": "probe", "requires": "parse", "features": "depth", "default": False}
    assert list(database.export("steps"))[1] == probe
    cost = {"problem": "p", "step": "probe", "cost": 2.5, "status": "presolved"}
    assert list(database.export("step-costs")) == [cost]
    assert database.export("problems")["task"] == ["sat"]


def test_a_transaction_is_all_or_nothing(lab):
    before = list(lab.export("runs"))
    with pytest.raises(KeyboardInterrupt), lab.transaction() as tx:
        tx.remove(problem="p1")
        raise KeyboardInterrupt
    with pytest.raises(whichalgo.ConflictError), lab.transaction() as tx:
        tx.add_run("new", "tree", {"accuracy": 0.1})
        tx.add_run("p1", "tree", {"accuracy": 0.1}, fold=before[0]["fold"])
    assert list(lab.export("runs")) == before
    with pytest.raises(whichalgo.InputError, match="not committed"):
        _ = tx.changes
    with pytest.raises(whichalgo.InputError, match="not open"):
        tx.add_run("late", "tree", {"accuracy": 0.1})


def test_steps_happen_in_order_and_keep_the_values_they_were_given(lab):
    database = whichalgo.open(":memory:")
    metrics = {"accuracy": 0.25}
    with database.transaction() as tx:
        tx.merge(lab)
        tx.rename(algorithm="tree", to="oak")
        tx.remove(algorithm=["knn"])
        tx.retire("bayes")
        tx.add_run("new", "oak", metrics)
        metrics["accuracy"] = 0.75
        tx.add_inputs(features={"problem": ["new"], "f_rows": [1]})
        tx.set_default_objective(minimize="accuracy")
    assert database.export("runs", where="problem=new")["accuracy"] == [0.25]
    assert set(database.export("runs")["algorithm"]) == {"oak", "bayes"}
    assert "new" in database.export("features")["problem"]


def test_a_transaction_keeps_the_values_of_an_array_that_is_filled_again():
    database = whichalgo.open(":memory:")
    scores = np.zeros(1)
    with database.transaction() as tx:
        for problem, score in [("p", 0.25), ("q", 0.75)]:
            scores[0] = score
            tx.add_inputs(results={"problem": [problem], "algorithm": ["a"], "accuracy": scores})
    assert database.export("runs")["accuracy"] == [0.25, 0.75]


def test_a_batch_is_stored_once_and_a_record_every_time():
    database = whichalgo.open(":memory:")
    for _ in range(2):
        with database.transaction(batch="night-1", on_conflict="append") as tx:
            tx.add_run("batch", "a", runtime=1)
        database.record("record", "a", runtime=1)
    assert database.export("runs")["problem"] == ["batch", "record", "record"]
    assert [notice.kind for notice in tx.changes.notices] == ["nothing_stored"]


def test_a_snapshot_keeps_its_moment(lab):
    runs = list(lab.export("runs"))
    with lab.snapshot() as snapshot:
        lab.remove(algorithm="tree")
        assert list(snapshot.export("runs")) == runs and snapshot.run_count == len(runs)
        assert snapshot.algorithms == ["bayes", "knn", "tree"]
        assert snapshot.feature_names == ["f_entropy", "f_rows"]
        assert snapshot.problem_count == len(lab.export("problems"))
        assert snapshot.revision < lab.snapshot().revision
    with pytest.raises(whichalgo.StoreError, match="closed"):
        snapshot.info()
    lab.compact(wait=0)


def test_an_exception_that_is_kept_does_not_hold_up_compact(lab):
    with pytest.raises(whichalgo.InputError) as kept:
        lab.evaluate(metric="no such metric")
    assert len(lab.compact(wait=0)) == 1 and kept.value.__traceback__


def test_a_selector_picks_what_rank_does():
    database = whichalgo.open("builtin:weka13")
    problems = database.export("features").to_pandas().set_index("problem")[::20]
    ranked = database.rank(features=problems, method="knn", k=3)
    expected = [row["algorithm"] for row in ranked if row["pick"]]
    selector = database.selector(method="knn", k=3)
    assert selector.feature_names == list(problems) and len(set(expected)) > 2
    for convert in (list, np.asarray, dict, lambda row: row[::-1], lambda row: row.dropna().to_dict()):
        assert [selector.pick(convert(row)).algorithm for _, row in problems.iterrows()] == expected


def test_a_selector_explores_and_says_how_likely_its_choice_was(lab):
    selector = lab.selector(features=["f_rows"], candidates="new", explore=0.4, method="baseline", seed=1)
    choices = [selector.pick([100]) for _ in range(2000)]
    assert {choice.algorithm: choice.probability for choice in choices} == pytest.approx(
        {"tree": 0.7, "knn": 0.1, "bayes": 0.1, "new": 0.1}
    )
    assert np.mean([choice.explored for choice in choices]) == pytest.approx(0.4, abs=0.05)


@pytest.mark.parametrize(
    ("features", "message"),
    [
        ([1], "1 values for 2 features"),
        ([1, np.inf], "f_rows.*infinite"),
        ([1, "many"], '"many" is not a number'),
        ("12", "one number, string, boolean or vector per feature"),
        ({1, 2}, "one number, string, boolean or vector per feature"),
        (np.ones((2, 1)), "holds single values"),
        ({"f_rose": 1}, "no feature 'f_rose'"),
        (None, "one number, string, boolean or vector per feature"),
    ],
)
def test_a_selector_refuses_what_is_no_row_of_features(features, message, lab):
    with pytest.raises(whichalgo.InputError, match=message):
        lab.selector(method="knn").pick(features)
