"""Schedules and portfolios."""

import pytest

import whichalgo


@pytest.fixture(scope="module")
def solvers():
    """`walk` solves the small problems and `cdcl` the large ones, each in most of the cutoff."""
    database = whichalgo.open(":memory:")
    with database.transaction(cutoff=100) as tx:
        tx.add_feature_step("parse", ["size"])
        for size in range(1, 61):
            finishes, times_out = ("cdcl", "walk") if size > 30 else ("walk", "cdcl")
            tx.add_problem(f"p{size}", {"size": size}, step_costs={"parse": 1})
            tx.add_run(f"p{size}", finishes, runtime=70)
            tx.add_run(f"p{size}", times_out, runtime=100, status="timeout")
    return database


def test_the_two_phases_are_the_rows_of_the_schedule(solvers):
    scheduler = solvers.scheduler()
    assert scheduler.opening() == [whichalgo.ScheduleStep("features", "parse", None, 1)]
    assert (scheduler.feature_names, scheduler.cutoff, scheduler.is_static) == (["size"], 100, False)
    assert scheduler.rest([5])[0].name == "walk"
    steps = scheduler.opening() + scheduler.rest({"size": 55, "unused": 0})
    rows = solvers.schedule(features={"problem": ["new"], "size": [55]})
    assert [(row["action"], row["name"], row["seconds"]) for row in rows] == [step[:3] for step in steps]
    assert steps[1].name == "cdcl"
    with pytest.raises(whichalgo.InputError, match="'size' is not given"):
        scheduler.rest({"seize": 55})


def test_two_cores_run_both_solvers(solvers):
    scheduler = solvers.scheduler(cores=2, cutoff=90)
    steps = scheduler.opening() + scheduler.rest([5] * len(scheduler.feature_names))
    runs = [step for step in steps if step.action == "run"]
    assert {step.name for step in runs} == {"cdcl", "walk"} and {step.core for step in runs} == {1, 2}


def test_a_portfolio_gives_each_solver_its_worth(solvers):
    worth = solvers.portfolio()
    assert worth["alone"] == pytest.approx([(70 + 1000) / 2] * 2) and worth["portfolio"] == [70, 70]
    assert len(solvers.portfolio(n=1)) == 1 and "Shapley value" in worth._repr_html_()
