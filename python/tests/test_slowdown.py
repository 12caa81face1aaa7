"""Times that span orders of magnitude are judged by the slowdown, unless the user asks for their sum."""

import numpy as np
import pandas as pd
import pytest

import whichalgo


def store(times, **options):
    """`times` has a column per algorithm. The feature says nothing, and the problems are in five folds."""
    problems = pd.DataFrame({"problem": [f"p{row}" for row in range(len(times))]})
    runs = pd.concat([problems, times], axis=1).melt("problem", var_name="algorithm", value_name="runtime")
    database = whichalgo.open(":memory:")
    database.ingest(
        results=runs.dropna(),
        features=problems.assign(size=1.0),
        problems=problems.assign(fold=problems.index % 5 + 1),
        **options,
    )
    return database


# `light` is twice as fast on many short calls, and `heavy` saves a tenth on a few long ones.
TIMES = pd.DataFrame({"light": [1e-6] * 40 + [100.0] * 10, "heavy": [2e-6] * 40 + [90.0] * 10})


@pytest.mark.parametrize("method", ["auto", "baseline"])
@pytest.mark.parametrize(
    ("stored", "asked", "winner"),
    [
        ({}, {}, "light"),
        ({}, {"time_objective": "total"}, "heavy"),
        ({"time_objective": "total"}, {}, "heavy"),
        ({"cutoff": 500}, {}, "heavy"),
        ({"cutoff": 500}, {"time_objective": "slowdown"}, "light"),
    ],
)
def test_the_time_objective_decides_the_pick(method, stored, asked, winner):
    assert store(TIMES, **stored).selector(method=method, **asked).pick([1.0]).algorithm == winner


def baseline_figures(times):
    return store(times).evaluate(method="baseline", protocol="folds").to_pandas().iloc[0]


def test_evaluate_gives_the_slowdowns_among_the_algorithms_that_ran():
    random = np.random.RandomState(0)
    times = pd.DataFrame(np.exp(random.normal([0, 1.5, 4], 1, (200, 3))), columns=["a", "b", "c"])
    times.loc[random.rand(200) < 0.1, "a"] = np.nan
    picked = times["a"].fillna(times["b"])
    slowdowns = picked / times.min(axis=1)

    figures = baseline_figures(times)
    assert figures["slowdown"] == pytest.approx(np.exp(np.log(slowdowns).mean()))
    assert 1 < figures["slowdown_low"] < figures["slowdown"] < figures["slowdown_high"]
    assert figures["slowdown_p99"] == pytest.approx(np.quantile(slowdowns, 0.99))
    assert figures["worst_slowdown"] == pytest.approx(slowdowns.max())
    assert figures["total_time"] == pytest.approx(picked.sum())


def test_a_time_of_zero_counts_as_half_the_shortest():
    figures = baseline_figures(pd.DataFrame({"a": [1.0] * 10, "b": [0.0] + [8.0] * 9}))
    assert figures["worst_slowdown"] == pytest.approx(2)


def test_a_time_objective_needs_a_time(lab):
    with pytest.raises(whichalgo.InputError, match="needs a time"):
        lab.selector(time_objective="total")
