"""Which algorithms can serve a request: the caller's `among`, and runs with the status `inapplicable`."""

from collections import Counter

import pandas as pd
import pytest

import whichalgo

SECONDS = {"fast": 1.0, "medium": 2.0, "slow": 3.0}


def store(sizes, status=lambda size, algorithm: "ok"):
    rows = [
        [f"p{size}", size, name, time, status(size, name)] for size in sizes for name, time in SECONDS.items()
    ]
    runs = pd.DataFrame(rows, columns=["problem", "size", "algorithm", "runtime", "status"])
    runs.loc[runs["status"] != "ok", "runtime"] = None
    database = whichalgo.open(":memory:")
    database.ingest(results=runs)
    return database


def test_the_pick_is_the_best_on_offer():
    selector = store(range(20)).selector(candidates=["new"])
    assert selector.pick([5]).algorithm == "fast"
    assert selector.pick([5], among=["slow", "medium", "unheard of"]).algorithm == "medium"
    assert selector.pick([5], among=["new"])[:2] == ("new", 1.0)


def test_exploration_keeps_to_the_offer():
    selector = store(range(20)).selector(explore=0.5)
    choices = Counter(selector.pick([5], among=["slow", "medium"])[:2] for _ in range(2000))
    assert set(choices) == {("medium", 0.75), ("slow", 0.25)}
    assert choices["slow", 0.25] == pytest.approx(500, abs=70)


@pytest.mark.parametrize(("among", "message"), [([], "among is empty"), (["fsat"], 'lacks .*"fsat"')])
def test_an_offer_of_nothing_is_refused(among, message):
    with pytest.raises(whichalgo.InputError, match=message):
        store(range(3)).selector().pick([1], among=among)


@pytest.mark.parametrize("method", ["auto", "baseline", "knn"])
def test_an_algorithm_is_not_picked_where_it_is_inapplicable(method):
    """So few gaps could be chance, and as failures they would make it the worst."""
    database = store(range(6), lambda size, name: "inapplicable" if name == "fast" and size >= 4 else "ok")
    selector = database.selector(method=method)
    assert [selector.pick([size]).algorithm for size in [0, 2.5, 4, 9]] == [
        "fast",
        "fast",
        "medium",
        "medium",
    ]
    assert database.export(table="runs").to_pandas()["status"].tolist().count("inapplicable") == 2


def test_lone_runs_tell_where_an_algorithm_is_inapplicable():
    database = whichalgo.open(":memory:")
    with database.transaction() as write:
        for request in range(60):
            name = list(SECONDS)[request % 3]
            dtype = ["fp16", "int8"][request % 2]
            write.add_problem(f"r{request}", features={"dtype": dtype})
            if (name, dtype) == ("fast", "int8"):
                write.add_run(f"r{request}", name, status="inapplicable")
            else:
                write.add_run(f"r{request}", name, runtime=SECONDS[name])
    assert database.selector().pick(["fp16"]).algorithm == "fast"
    exploring = database.selector(explore=1)
    assert {exploring.pick(["int8"]).algorithm for _ in range(100)} == {"medium", "slow"}
