"""Ten warm trials of tuning LightGBM, against ten and forty cold ones of Optuna's default sampler.

    python benches/configurations/warm_lightgbm.py WORK_FOLDER [--data ../shared/data/tables]

It tunes on 30 small tables, 20 trials each, stores that, and tests on 10 tables of other groups. Finished
studies are kept in the folder, so a run that was stopped carries on.
"""

import argparse
import json
from collections.abc import Callable
from pathlib import Path
from typing import Any

import lightgbm
import numpy as np
import optuna
import pandas as pd

import whichalgo

MOST_ROWS = 3000
MOST_ATTRIBUTES = 50
WARM_TRIALS = 10


def objective_on(file: Path, target: str, task: str) -> Callable[[optuna.Trial], float]:
    """Three-fold log loss, or root mean squared error."""
    table = pd.read_parquet(file).dropna(subset=[target])
    y = table.pop(target)
    X = table.astype(dict.fromkeys(table.select_dtypes(exclude="number"), "category"))
    X.columns = pd.Index([f"x{position}" for position in range(X.shape[1])])
    fixed: dict[str, Any] = {"objective": "regression", "metric": "rmse"}
    if task == "classification":
        y = y.astype("category").cat.codes
        fixed = {"objective": "multiclass", "num_class": y.nunique()}

    def objective(trial: optuna.Trial) -> float:
        parameters = {
            "learning_rate": trial.suggest_float("learning_rate", 0.005, 0.5, log=True),
            "num_leaves": trial.suggest_int("num_leaves", 2, 128, log=True),
            "min_data_in_leaf": trial.suggest_int("min_data_in_leaf", 1, 100, log=True),
            "feature_fraction": trial.suggest_float("feature_fraction", 0.3, 1.0),
            "lambda_l2": trial.suggest_float("lambda_l2", 1e-3, 100, log=True),
            "extra_trees": trial.suggest_categorical("extra_trees", [False, True]),
        }
        settings = {**fixed, **parameters, "num_threads": 1, "verbosity": -1}
        curves: dict[str, Any] = lightgbm.cv(settings, lightgbm.Dataset(X, y), 100, nfold=3, stratified=False)
        return float(next(curve for name, curve in curves.items() if name.endswith("-mean"))[-1])

    return objective


def new_study(seed: int) -> optuna.Study:
    return optuna.create_study(sampler=optuna.samplers.TPESampler(seed=seed))


def small_tables(folder: Path) -> list[dict[Any, Any]]:
    """One of each group, in a fixed random order."""
    tables = pd.read_csv(folder / "problems.csv")
    tables = tables[(tables["rows"] <= MOST_ROWS) & (tables["attributes"] <= MOST_ATTRIBUTES)]
    return tables.sample(frac=1, random_state=0).drop_duplicates("group").to_dict("records")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("work", type=Path)
    parser.add_argument(
        "--data", type=Path, default=Path(__file__).resolve().parents[3] / "shared/data/tables"
    )
    parser.add_argument("--stored", type=int, default=30, help="tables to tune on and store")
    parser.add_argument("--tested", type=int, default=10, help="tables to test on")
    arguments = parser.parse_args()
    optuna.logging.set_verbosity(optuna.logging.WARNING)
    arguments.work.mkdir(parents=True, exist_ok=True)
    database = whichalgo.open(arguments.work / "tuning.whichalgo")
    tables = small_tables(arguments.data)[: arguments.stored + arguments.tested]

    losses = {}
    for seed, table in enumerate(tables):
        record = arguments.work / f"{table['problem']}.json"
        if not record.exists():
            objective = objective_on(arguments.data / table["file"], table["target"], table["task"])
            cold = new_study(seed)
            best = {}
            if seed < arguments.stored:
                cold.optimize(objective, 20)
                name = table["problem"]
                database.ingest(results=cold, problem=name, family="lightgbm", metric="loss", batch=name)
            else:
                cold.optimize(objective, 40)
                warm = new_study(seed)
                whichalgo.warm_start(warm, database, n=WARM_TRIALS, seed=seed)
                warm.optimize(objective, WARM_TRIALS)
                early = min(trial.values[0] for trial in cold.trials[:WARM_TRIALS])
                best = {"10 warm": warm.best_value, "10 cold": early, "40 cold": cold.best_value}
            record.write_text(json.dumps(best))
        if seed >= arguments.stored:
            losses[table["problem"]] = json.loads(record.read_text())

    results = pd.DataFrame.from_dict(losses, orient="index")
    print(results.to_string())
    for peer in ["10 cold", "40 cold"]:
        ratios = (results["10 warm"] / results[peer]).to_numpy()
        print(
            f"10 warm against {peer}: better on {np.sum(ratios < 1)} of {len(ratios)} tables, "
            f"geometric mean ratio of losses {np.exp(np.mean(np.log(ratios))):.3f}"
        )


if __name__ == "__main__":
    main()
