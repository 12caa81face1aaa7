"""Candidates, and Optuna studies that start from a store and save to it."""

import math
import pickle

import optuna
import pytest

import whichalgo

pytestmark = [
    pytest.mark.filterwarnings("ignore::optuna.exceptions.ExperimentalWarning"),
    pytest.mark.filterwarnings("ignore:.*constraints_func"),
]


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


GRID = {"rate": [1e-4, 1e-3, 1e-2, 1.0], "depth": [None, 4, "auto"], "batch": [8]}


def points(study):
    return [tuple(trial.params.values()) for trial in study.trials]


@pytest.mark.parametrize("n", [3, 20])
def test_a_grid_is_visited_whole_and_its_best_point_early(tuned, n):
    study = optuna.create_study(sampler=optuna.samplers.GridSampler(GRID))
    whichalgo.warm_start(study, tuned, n=n)
    study.optimize(objective, 30)
    assert len(study.trials) == 12
    assert set(points(study)) == {(rate, depth, 8) for rate in GRID["rate"] for depth in GRID["depth"]}
    assert (0.01, None, 8) in points(study)[:3]


def test_a_brute_force_search_visits_each_point_once(tuned):
    study = optuna.create_study(sampler=optuna.samplers.BruteForceSampler(0))
    whichalgo.warm_start(study, tuned, n=6)
    study.optimize(lambda trial: trial.suggest_float("rate", 0.1, 0.8, step=0.1), 30)
    assert sorted(points(study)) == [(tenths / 10,) for tenths in range(1, 9)]


@pytest.mark.parametrize("base", [optuna.samplers.RandomSampler(0), optuna.samplers.GridSampler(GRID)])
def test_fixed_parameters_stay_fixed(tuned, base):
    study = optuna.create_study(sampler=optuna.samplers.PartialFixedSampler({"depth": "auto"}, base))
    whichalgo.warm_start(study, tuned, n=3)
    study.optimize(objective, 4)
    assert [trial.params["depth"] for trial in study.trials] == ["auto"] * 4


def test_a_pickled_study_goes_on_as_the_original_does(tuned):
    study = new_study(0)
    whichalgo.warm_start(study, tuned, n=4)
    study.optimize(objective, 2)
    loaded = pickle.loads(pickle.dumps(study))
    for each in (study, loaded):
        each.optimize(objective, 3)
    assert points(loaded) == points(study)
    assert b"PAR1" not in pickle.dumps(study), "the store is no longer needed"


def test_running_trials_are_not_repeated(tuned):
    study = new_study(0)
    whichalgo.warm_start(study, tuned, n=8)

    def small(trial):
        return trial.suggest_float("rate", 0.01, 0.04, step=0.01) + trial.suggest_int("batch", 8, 16, step=8)

    study.optimize(small, 1)
    for trial in [study.ask() for _ in range(7)]:
        small(trial)
    assert len(set(points(study))) == 8


@pytest.mark.parametrize("sampler", [optuna.samplers.GridSampler(GRID), optuna.samplers.RandomSampler(0)])
def test_threads_share_a_warm_study_in_a_database(tuned, sampler, tmp_path):
    storage = f"sqlite:///{tmp_path / 'study.db'}"
    study = optuna.create_study(storage=storage, sampler=sampler, pruner=optuna.pruners.HyperbandPruner())
    whichalgo.warm_start(study, tuned, n=8)
    study.optimize(objective, 12, n_jobs=3)
    assert len(set(points(study))) == 12


@pytest.mark.parametrize("ending", ["pruned", "infeasible"])
def test_a_warm_study_leaves_a_region_where_its_trials_fail(tuned, ending):
    def picky(trial):
        value = objective(trial)
        if ending == "pruned" and trial.params["depth"] is None:
            raise optuna.TrialPruned
        return value

    study = optuna.create_study(sampler=constrained(lambda trial: trial.params["depth"] is None))
    whichalgo.warm_start(study, tuned, n=8)
    study.optimize(picky, 8)
    assert [trial.params["depth"] for trial in study.trials].count(None) <= 5


def constrained(is_broken):
    return optuna.samplers.TPESampler(seed=0, constraints_func=lambda trial: [is_broken(trial) - 0.5])


def history(study, way, folder, database):
    """Stores a study that has run."""
    keywords = {"problem": study.study_name, "family": "net"}
    if way == "study":
        database.ingest(results=study, **keywords)
    elif way == "frame":
        database.ingest(results=study.trials_dataframe(), minimize=True, **keywords)
    elif way == "csv":
        study.trials_dataframe().to_csv(folder / "trials.csv")
        database.ingest(results=folder / "trials.csv", minimize=True, **keywords)
    else:
        for trial in study.trials:
            whichalgo.save_trials(database, **keywords)(study, trial)


@pytest.mark.parametrize("way", ["study", "frame", "csv", "callback"])
def test_infeasible_trials_are_stored_as_failures(way, tmp_path):
    study = optuna.create_study(sampler=constrained(lambda trial: trial.params["x"] < 0.6))
    study.optimize(lambda trial: trial.suggest_float("x", 0, 1), 8)
    database = whichalgo.open(":memory:")
    history(study, way, tmp_path, database)
    successes = [run["value"] for run in database.export("runs") if run["status"] == "ok"]
    assert len(database.export("runs")) == 8
    assert sorted(successes) == pytest.approx(sorted(t.value for t in study.trials if t.value >= 0.6))


@pytest.mark.parametrize("way", ["study", "csv"])
@pytest.mark.parametrize(
    ("choices", "best"),
    [
        (["sqrt", 0.5, None, "log2"], None),
        ([2, 4, 8, None], None),
        (["1", "2", "3", "4"], "3"),
        (["001", "002", "1e3", "auto"], "002"),
        (["true", "false", "auto", "None"], "false"),
        (["l1", "l2", "null", "both"], "null"),
    ],
)
def test_a_choice_keeps_its_type_through_the_store(choices, best, way, tmp_path):
    def choosy(trial):
        return (trial.suggest_categorical("c", choices) != best) + (trial.suggest_float("x", 0, 1) - 0.5) ** 2

    database = whichalgo.open(":memory:")
    for seed in range(4):
        study = new_study(seed)
        study.optimize(choosy, 20)
        history(study, way, tmp_path, database)
    study = new_study(9)
    whichalgo.warm_start(study, database, n=4, family="net")
    study.optimize(choosy, 4)
    assert [trial.params["c"] for trial in study.trials].count(best) >= 3
