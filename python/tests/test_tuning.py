"""Candidates, and Optuna studies that start from a store and save to it."""

import math

import optuna
import pytest

import whichalgo


def objective(trial, scale=1.0, highest=1.0):
    """Least at a rate of 0.01, without a limit on the depth."""
    rate = trial.suggest_float("rate", 1e-4, highest, log=True)
    depth = trial.suggest_categorical("depth", [None, 4, "auto"])
    trial.suggest_int("batch", 8, 64, step=8)
    return scale * ((math.log10(rate) + 2) ** 2 + (depth is not None))


def new_study(seed, direction="minimize"):
    return optuna.create_study(direction=direction, sampler=optuna.samplers.RandomSampler(seed))


@pytest.fixture(scope="module")
def tuned(tmp_path_factory):
    database = whichalgo.open(tmp_path_factory.mktemp("tuned") / "tuned.whichalgo")
    for number in range(8):
        save = whichalgo.save_trials(database, f"table {number}", family="net", metric="loss")
        new_study(number).optimize(lambda trial, n=number: objective(trial, 10.0**n), 8, callbacks=[save])
    return database


def test_the_callback_stores_every_trial_with_its_parameters(tuned):
    assert len(tuned.export("runs")) == 64
    parameters = tuned.export("parameters")
    assert set(parameters["family"]) == {"net"}
    assert set(parameters["depth"]) == {"None", "4", "auto"}


def test_candidates_that_never_ran_come_back_with_typed_parameters(tuned):
    candidates = {"algorithm": ["far", "near"], "rate": [0.9, 0.01], "depth": ["None"] * 2, "batch": [8, 8]}
    plan = tuned.next(candidates=candidates, show_parameters=True)
    assert (plan["algorithm"], plan["rate"]) == (["near", "far"], [0.01, 0.9])


def test_a_warm_study_starts_near_the_optimum_and_then_goes_on_by_itself(tuned):
    study = new_study(99)
    whichalgo.warm_start(study, tuned, n=4, family="net")
    study.optimize(objective, 6)
    # One random trial in ten is as good.
    assert min(trial.value for trial in study.trials[:2]) < 0.36
    cold = new_study(99)
    cold.optimize(objective, 2)
    assert [trial.params for trial in study.trials[4:]] == [trial.params for trial in cold.trials]


def test_a_warm_study_keeps_to_its_own_space(tuned):
    study = new_study(0)
    whichalgo.warm_start(study, tuned, n=3)
    study.optimize(lambda trial: objective(trial, highest=1e-3), 3)
    assert all(1e-4 <= trial.params["rate"] <= 1e-3 for trial in study.trials)
    assert all(trial.params["batch"] % 8 == 0 for trial in study.trials)


def test_a_study_that_does_not_fit_the_store_is_refused(tuned):
    with pytest.raises(whichalgo.InputError, match="minimize 'loss'"):
        whichalgo.warm_start(new_study(0, "maximize"), tuned)
    with pytest.raises(whichalgo.InputError, match="'tree'"):
        whichalgo.warm_start(new_study(0), tuned, family="tree")


def test_a_study_cannot_turn_the_stored_ones_round():
    database = whichalgo.open(":memory:")
    save = whichalgo.save_trials(database)
    new_study(0).optimize(objective, 3, callbacks=[save])
    opposite = new_study(1, "maximize")
    with pytest.raises(whichalgo.InputError, match="metric="):
        opposite.optimize(objective, 3, callbacks=[save])
    with pytest.raises(whichalgo.InputError, match="metric="):
        database.ingest(results=opposite)
    database.ingest(results=opposite, metric="reward")
    assert len(database.export("runs")) == 4
