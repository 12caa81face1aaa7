"""Fits one contestant on one table, on one core, and saves its predictions. `contest.py` starts it.

Imports are not timed, for any contestant.
"""

import argparse
import json
import os
import tempfile
import time
import warnings
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd


@dataclass(frozen=True)
class Table:
    X: pd.DataFrame
    y: pd.Series
    metric: str
    store: Path
    """The knowledge base without the groups of the benchmark's tables."""

    @property
    def is_regression(self) -> bool:
        return self.metric == "rmse"

    def predictor(self, model: Any) -> "Predictor":
        return model.predict if self.is_regression else model.predict_proba  # type: ignore[no-any-return]


Predictor = Callable[[pd.DataFrame], Any]
Fit = Callable[[Table], Predictor]


def default_lightgbm() -> Fit:
    import lightgbm

    def fit(table: Table) -> Predictor:
        kind = lightgbm.LGBMRegressor if table.is_regression else lightgbm.LGBMClassifier
        return table.predictor(kind(n_jobs=1, verbose=-1).fit(table.X, table.y))

    return fit


def flaml_default() -> Fit:
    from flaml import default

    def fit(table: Table) -> Predictor:
        model = (default.LGBMRegressor if table.is_regression else default.LGBMClassifier)(
            n_jobs=1, verbose=-1
        )
        model.fit(table.X, table.y)
        return table.predictor(model)

    return fit


def default_catboost() -> Fit:
    import catboost

    def fit(table: Table) -> Predictor:
        categorical = list(map(str, table.X.select_dtypes("category")))
        kind = catboost.CatBoostRegressor if table.is_regression else catboost.CatBoostClassifier
        model = kind(thread_count=1, verbose=False, allow_writing_files=False, cat_features=categorical)

        def prepared(X: pd.DataFrame) -> pd.DataFrame:
            return X.assign(**{column: X[column].cat.codes for column in categorical})

        predict = table.predictor(model.fit(prepared(table.X), table.y))
        return lambda X: predict(prepared(X))

    return fit


def flaml(seconds: float) -> Fit:
    from flaml import AutoML

    def fit(table: Table) -> Predictor:
        model = AutoML()
        task = "regression" if table.is_regression else "classification"
        model.fit(table.X, table.y, task=task, metric=table.metric, time_budget=seconds, n_jobs=1, verbose=0)
        return table.predictor(model)

    return fit


def autogluon(seconds: float) -> Fit:
    from autogluon.tabular import TabularPredictor

    def fit(table: Table) -> Predictor:
        kind = {"rmse": "regression", "roc_auc": "binary", "log_loss": "multiclass"}[table.metric]
        model = TabularPredictor("target", kind, table.metric, path=tempfile.mkdtemp(), verbosity=0)
        model.fit(table.X.assign(target=table.y), time_limit=seconds, num_cpus=1)
        return table.predictor(model)

    return fit


def single_pick() -> Fit:
    import whichalgo

    whichalgo.configurations("regression")

    def fit(table: Table) -> Predictor:
        task = "regression" if table.is_regression else "classification"
        pick = whichalgo.recommend(table.X, table.y, store=table.store, metric=table.metric, task=task).pick
        return table.predictor(whichalgo.estimator(pick).fit(table.X, table.y))

    return fit


def auto(seconds: float, in_fixed_order: bool = False) -> Fit:
    import whichalgo

    kinds: dict[bool, Any] = {True: whichalgo.AutoRegressor, False: whichalgo.AutoClassifier}

    def fit(table: Table) -> Predictor:
        kind = kinds[table.is_regression]
        if in_fixed_order:
            from fixed_order import with_fixed_order

            kind = with_fixed_order(kind)
        store = whichalgo.open(table.store, read_only=True)
        return table.predictor(kind(table.metric, seconds, store=store).fit(table.X, table.y))

    return fit


CONTESTANTS: dict[str, Callable[[], Fit]] = {
    "default LightGBM": default_lightgbm,
    "flaml.default": flaml_default,
    "default CatBoost": default_catboost,
    "FLAML": lambda: flaml(30),
    "AutoGluon": lambda: autogluon(30),
    "the single pick": single_pick,
    "Auto": lambda: auto(30),
    "Auto with 10 s": lambda: auto(10),
    "Auto in a fixed order": lambda: auto(30, in_fixed_order=True),
}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("contestant", choices=CONTESTANTS)
    parser.add_argument("folder", type=Path, help="holds train.parquet and test.parquet")
    parser.add_argument("metric")
    parser.add_argument("store", type=Path)
    arguments = parser.parse_args()
    warnings.simplefilter("ignore")
    # AutoGluon leaves its models in a temporary folder, which `contest.py` then removes with this one.
    tempfile.tempdir = os.fspath(arguments.folder)
    train = pd.read_parquet(arguments.folder / "train.parquet")
    test = pd.read_parquet(arguments.folder / "test.parquet").astype(train.dtypes.to_dict())
    fit = CONTESTANTS[arguments.contestant]()
    start = time.monotonic()
    predict = fit(Table(train.drop(columns="target"), train.target, arguments.metric, arguments.store))
    seconds = time.monotonic() - start
    predictions = np.asarray(predict(test.drop(columns="target")), dtype=float)
    (arguments.folder / "answer.json").write_text(json.dumps([seconds, predictions.tolist()]))


if __name__ == "__main__":
    main()
