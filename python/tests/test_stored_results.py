"""What is stored counts as it was given."""

import pytest

import whichalgo


@pytest.fixture
def database():
    database = whichalgo.open(":memory:")
    database.ingest(results=runs(0.95), tag={"machine": "arm"})
    return database


def runs(score_of_b):
    return {"problem": ["p", "p", "q"], "algorithm": ["a", "b", "a"], "accuracy": [0.9, score_of_b, 0.5]}


def test_an_ingest_owns_what_it_repeated(database):
    database.ingest(results=runs(0.8), tag={"machine": "x86"}, on_conflict="replace")
    assert database.export("runs", where="machine=x86")["accuracy"] == [0.9, 0.8, 0.5]
    database.remove(ingest=1)
    assert database.export("runs")["accuracy"] == [0.9, 0.8, 0.5]


def test_an_algorithm_narrows_the_removal_of_a_problem(database):
    database.remove(problem="p", algorithm=[])
    database.remove(problem="p", algorithm="a")
    assert database.export("runs")["accuracy"] == [0.95, 0.5]


def test_a_direction_is_reversed_only_by_itself(database):
    with pytest.raises(whichalgo.ConflictError, match="reverse"), database.transaction() as tx:
        tx.set_direction("accuracy", "minimize")
        tx.add_run("r", "a", {"accuracy": 0.1})
    assert database.export("ranks")["a"][0] == 2
    database.ingest(minimize="accuracy")
    assert database.export("ranks")["a"][0] == 1


def test_an_integer_and_a_float_are_two_values(database):
    with database.transaction() as tx:
        tx.add_algorithm("a", {"max_features": 1, "C": 1.0})
        tx.add_algorithm("b", {"max_features": 1.0, "C": 2})
    parameters = database.export("parameters")
    assert (parameters["max_features"], parameters["C"]) == (["1", "1.0"], [1, 2])


def test_old_ingests_expire_by_age_count_and_tag():
    database = whichalgo.open(":memory:")
    for night, machine in enumerate(["arm", "arm", "x86", "arm"]):
        with database.transaction(on_conflict="append", tag={"machine": machine}) as tx:
            tx.add_run("p", "a", runtime=night)
    with pytest.raises(whichalgo.InputError, match=r"older_than=.*unit"):
        database.remove(older_than=90)
    database.remove(older_than="1h")
    database.remove(keep_last=0, dry_run=True)
    database.remove(keep_last=1, tag={"machine": "arm"})
    assert [run["runtime"] for run in database.export("runs")] == [2, 3]
