"""Gradient boosting with early stopping and native categories."""

import math
from collections.abc import Callable
from dataclasses import dataclass, field
from typing import Any, ClassVar

import numpy as np
from sklearn.ensemble import HistGradientBoostingClassifier, HistGradientBoostingRegressor

from .._machine import allowed_threads
from .learner import Array, Learner, Model, Resources, Sample, both_classes, predictions_of

_MOST_ROUNDS = 2500
_ROUNDS_PER_CHECK = 5
# Fewer rounds give little more than a constant, so these are grown even when the time is up.
_FEWEST_ROUNDS = 20
_SMALL_TABLE = 2000
_ROWS_PER_LEAF_FOR_PACKS = 128


@dataclass(frozen=True)
class _Booster(Learner):
    uses_validation: ClassVar[bool] = True
    ends_in_time: ClassVar[bool] = True
    is_safe_start: ClassVar[bool] = True
    is_booster: ClassVar[bool] = True

    rate: float
    """The learning rate on a small table."""
    settings: dict[str, Any] = field(default_factory=dict)

    def learning_rate(self, train: Sample) -> float:
        """Many rows need many rounds, and many classes make each one dear, so both take longer steps."""
        for_rows = min(max(len(train) / _SMALL_TABLE, 1.0) ** 0.2, 2.0)
        for_classes = min(max(train.classes / 4, 1.0) ** 0.5, 2.0)
        return self.rate * for_rows * for_classes

    @staticmethod
    def bins(train: Sample) -> int:
        return 63 if len(train) < _SMALL_TABLE else 254


def _best_round(add_round: Callable[[int], Any], loss: Callable[[], float], resources: Resources) -> int:
    """Adds rounds until the validation loss has stopped falling, and gives the best number of them."""
    if resources.rounds is not None:
        for done in range(resources.rounds):
            if done >= _FEWEST_ROUNDS and resources.is_time_up():
                return done
            add_round(done)
        return resources.rounds
    best_loss = math.inf
    best_round = 1
    for done in range(1, _MOST_ROUNDS + 1):
        add_round(done - 1)
        is_time_up = done >= _FEWEST_ROUNDS and resources.is_time_up()
        if done % _ROUNDS_PER_CHECK and not is_time_up:
            continue
        current = loss()
        # On separable classes the loss creeps towards 0 for ever.
        if current < best_loss * (1 - 1e-4) - 1e-6:
            best_loss = current
            best_round = done
        if is_time_up or done - best_round > 30 + best_round // 10:
            break
    return best_round


@dataclass(frozen=True)
class LightGBM(_Booster):
    package: ClassVar[str] = "lightgbm"

    def fit(self, train: Sample, validation: Sample, resources: Resources) -> Model:
        import lightgbm

        objective = {0: "l2", 2: "binary"}.get(train.classes, "multiclass")
        parameters = {
            "objective": objective,
            "num_class": train.classes if objective == "multiclass" else 1,
            "learning_rate": self.learning_rate(train),
            "max_bin": self.bins(train),
            "min_data_in_bin": 1,
            # The default keeps a small table's categories from ever being split.
            "min_data_per_group": min(100, max(len(train) // 100, 5)),
            "lambda_l2": 0.1,
            "bagging_freq": 1,
            "feature_pre_filter": False,
            "force_col_wise": True,
            "deterministic": True,
            "seed": resources.seed,
            "num_threads": resources.threads,
            "verbose": -1,
            **self.settings,
        }
        parameters["min_data_in_leaf"] = min(parameters["min_data_in_leaf"], max(len(train) // 12, 1))
        rows = lightgbm.Dataset(
            train.values,
            train.target,
            weight=train.weights,
            categorical_feature=train.categorical,
            params=parameters,
        )
        booster = lightgbm.Booster(parameters, rows)
        booster.add_valid(rows.create_valid(validation.values, validation.target, validation.weights), "rows")
        rounds = _best_round(lambda _: booster.update(), lambda: booster.eval_valid()[0][2], resources)
        return LightGBMModel(lightgbm.Booster(model_str=booster.model_to_string(rounds)), train.classes)


@dataclass(frozen=True)
class LightGBMModel:
    booster: Any
    classes: int

    @property
    def rounds(self) -> int:
        return int(self.booster.current_iteration())

    def predict(self, values: Array) -> Array:
        predicted: Array = self.booster.predict(values)
        return both_classes(predicted) if self.classes else predicted[:, None]


@dataclass(frozen=True)
class XGBoost(_Booster):
    package: ClassVar[str] = "xgboost"

    def fit(self, train: Sample, validation: Sample, resources: Resources) -> Model:
        import xgboost

        objective = {0: "reg:squarederror", 2: "binary:logistic"}.get(train.classes, "multi:softprob")
        parameters = {
            "objective": objective,
            "num_class": train.classes if train.classes > 2 else 0,
            "eta": self.learning_rate(train),
            "max_bin": self.bins(train),
            "max_cat_to_onehot": 8,
            "seed": resources.seed,
            "nthread": resources.threads,
            "verbosity": 0,
            **self.settings,
        }
        rows = _xgboost_rows(train.values, train.levels, label=train.target, weight=train.weights)
        checks = _xgboost_rows(
            validation.values, train.levels, label=validation.target, weight=validation.weights
        )
        booster = xgboost.Booster(parameters, [rows, checks])
        rounds = _best_round(
            lambda done: booster.update(rows, done),
            lambda: float(booster.eval(checks).rpartition(":")[2]),
            resources,
        )
        return _XGBoostModel(booster[:rounds], train.levels, train.classes)


def _xgboost_rows(values: Array, levels: Array, **targets: Any) -> Any:
    import xgboost

    kinds = ["c" if count else "q" for count in levels]
    return xgboost.DMatrix(values, feature_types=kinds, enable_categorical=True, **targets)


@dataclass(frozen=True)
class _XGBoostModel:
    booster: Any
    levels: Array
    classes: int

    @property
    def rounds(self) -> int:
        return int(self.booster.num_boosted_rounds())

    def predict(self, values: Array) -> Array:
        predicted: Array = self.booster.predict(_xgboost_rows(values, self.levels)).astype(float)
        return both_classes(predicted) if self.classes else predicted[:, None]


@dataclass(frozen=True)
class CatBoost(_Booster):
    package: ClassVar[str] = "catboost"

    def fit(self, train: Sample, validation: Sample, resources: Resources) -> Model:
        import catboost

        kind = catboost.CatBoostClassifier if train.classes else catboost.CatBoostRegressor
        unpacked = self._columns_to_unpack(train)
        categorical = [column for column in train.categorical if column not in unpacked]
        parameters = {
            "iterations": 2000,
            "learning_rate": self.learning_rate(train),
            "border_count": self.bins(train),
            "boosting_type": "Plain",
            "leaf_estimation_iterations": 1,
            # Statistics of combined categories cost most of CatBoost's time on tables that have many.
            "one_hot_max_size": 16,
            "max_ctr_complexity": 1,
            "early_stopping_rounds": 40,
            "random_seed": resources.seed,
            "thread_count": resources.threads,
            "allow_writing_files": False,
            "logging_level": "Silent",
            **self.settings,
        }
        if resources.rounds is not None:
            parameters |= {
                "iterations": resources.rounds,
                "early_stopping_rounds": None,
                "use_best_model": False,
            }
        if unpacked:
            two_borders = [f"{column}:border_count=2,border_type=Uniform" for column in unpacked]
            parameters["per_float_feature_quantization"] = two_borders
        model = kind(**parameters).fit(
            _catboost_rows(train.values, categorical, label=train.target, weight=train.weights),
            eval_set=_catboost_rows(
                validation.values, categorical, label=validation.target, weight=validation.weights
            ),
            callbacks=[_StopInTime(resources)] if resources.deadline < math.inf else None,
        )
        return _CatBoostModel(model, categorical)

    def _columns_to_unpack(self, train: Sample) -> list[int]:
        """The columns of two values, where there are few rows for each leaf.

        CatBoost packs eight such columns into one of 256 bins, and scans all those bins in every leaf, which
        can take ten times as long. A second border between the two values keeps a column out of the packs.
        """
        if len(train) >= _ROWS_PER_LEAF_FOR_PACKS * 2 ** self.settings["depth"]:
            return []
        lowest = train.values.min(axis=0)
        highest = train.values.max(axis=0)
        is_extreme = (train.values == lowest) | (train.values == highest)
        return [int(column) for column in np.flatnonzero(is_extreme.all(axis=0) & (lowest < highest))]


@dataclass(frozen=True)
class _StopInTime:
    resources: Resources

    def after_iteration(self, progress: Any) -> bool:
        return progress.iteration < _FEWEST_ROUNDS or not self.resources.is_time_up()


def _catboost_rows(values: Array, categorical: list[int], **targets: Any) -> Any:
    import catboost
    import pandas

    if not categorical:
        return catboost.Pool(values, thread_count=allowed_threads(), **targets)
    frame = pandas.DataFrame(values).astype(dict.fromkeys(categorical, np.int32))
    return catboost.Pool(frame, cat_features=categorical, thread_count=allowed_threads(), **targets)


@dataclass(frozen=True)
class _CatBoostModel:
    model: Any
    categorical: list[int]

    @property
    def rounds(self) -> int:
        return int(self.model.tree_count_)

    def predict(self, values: Array) -> Array:
        rows = _catboost_rows(values, self.categorical)
        # Unless it is told otherwise, CatBoost takes every core.
        predict = getattr(self.model, "predict_proba", self.model.predict)
        return np.asarray(predict(rows, thread_count=allowed_threads())).reshape(len(values), -1)


@dataclass(frozen=True)
class HistogramBoosting(_Booster):
    """scikit-learn's own, for where the other three are not installed."""

    ends_in_time: ClassVar[bool] = False
    is_safe_start: ClassVar[bool] = False

    def fit(self, train: Sample, validation: Sample, resources: Resources) -> Model:
        kind = HistGradientBoostingClassifier if train.classes else HistGradientBoostingRegressor
        # It takes a category only if its codes fit its bins, and no column that has nothing but missing.
        is_category = (train.levels > 0) & (train.levels <= self.bins(train))
        is_known = np.asarray(~np.isnan(train.values).all(axis=0))
        model = kind(
            learning_rate=self.learning_rate(train),
            max_iter=resources.rounds or 500,
            max_bins=self.bins(train),
            categorical_features=is_category[is_known],
            early_stopping=resources.rounds is None,
            n_iter_no_change=15,
            tol=1e-5,
            random_state=resources.seed,
            **self.settings,
        )
        checks = {
            "X_val": validation.values[:, is_known],
            "y_val": validation.target,
            "sample_weight_val": validation.weights,
        }
        model.fit(
            train.values[:, is_known], train.target, train.weights, **({} if resources.rounds else checks)
        )
        return _HistogramModel(model, is_known)


@dataclass(frozen=True)
class _HistogramModel:
    model: Any
    columns: Array

    @property
    def rounds(self) -> int:
        return int(self.model.n_iter_)

    def predict(self, values: Array) -> Array:
        return predictions_of(self.model, values[:, self.columns])
