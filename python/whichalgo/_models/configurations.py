"""The configurations: learners with their settings, chosen to be good on different kinds of table."""

from .boosting import CatBoost, HistogramBoosting, LightGBM, XGBoost
from .defaults import DefaultLightGBM
from .forests import Forest
from .gaussian_process import GaussianProcess
from .kernels import Neighbors, SupportVectors
from .learner import Learner
from .linear import Linear
from .network import Network
from .untuned import Untuned, UntunedLightGBM, UntunedXGBoost


def _lightgbm(
    rate: float, leaves: int, leaf_rows: int, columns: float, rows: float, **more: object
) -> Learner:
    settings = {
        "num_leaves": leaves,
        "min_data_in_leaf": leaf_rows,
        "feature_fraction_bynode": columns,
        "bagging_fraction": rows,
    }
    return LightGBM(rate, settings | more)


def _xgboost(rate: float, depth: int, leaf_weight: float, columns: float, penalty: float) -> Learner:
    settings = {
        "max_depth": depth,
        "min_child_weight": leaf_weight,
        "colsample_bylevel": columns,
        "subsample": 0.8,
        "lambda": penalty,
    }
    return XGBoost(rate, settings)


_SHARED: dict[str, Learner] = {
    "lightgbm_default": DefaultLightGBM(),
    "lightgbm_shallow": _lightgbm(0.08, 5, 10, 0.6, 0.8),
    "lightgbm_medium": _lightgbm(0.06, 24, 10, 0.5, 0.85),
    "lightgbm_deep": _lightgbm(0.05, 128, 4, 0.5, 0.9, lambda_l2=1.0),
    "lightgbm_extra": _lightgbm(0.07, 24, 4, 0.8, 0.9, extra_trees=True),
    "xgboost_shallow": _xgboost(0.09, 3, 0.5, 0.6, 1.0),
    "xgboost_deep": _xgboost(0.06, 8, 1.0, 0.5, 3.0),
    "catboost_shallow": CatBoost(0.1, {"depth": 4}),
    "catboost_medium": CatBoost(0.08, {"depth": 6, "rsm": 0.7}),
    "hist_boosting_medium": HistogramBoosting(
        0.1, {"max_leaf_nodes": 15, "min_samples_leaf": 10, "max_features": 0.5, "l2_regularization": 0.5}
    ),
    "random_forest_smooth": Forest(extra=False, max_features=0.3, min_samples_leaf=4),
    "extra_trees_wide": Forest(extra=True, max_features=0.7, min_samples_leaf=1),
    "linear": Linear(),
    "splines": Linear("splines"),
    "quadratic": Linear("products"),
    "svm_soft": SupportVectors(C=1.0, gamma=0.5, scaling="quantile"),
    "svm_hard": SupportVectors(C=15.0, gamma=0.7),
    "gaussian_process_rough": GaussianProcess("rough", freedom=1.0),
    "gaussian_process_smooth": GaussianProcess("smooth", freedom=2.0),
    "knn_wide": Neighbors(20, "quantile"),
    "mlp_small": Network((48,), steps=400, rate=0.01, weight_decay=0.3, scaling="quantile"),
    "mlp_deep": Network((96, 96, 96), steps=900, rate=0.008, weight_decay=0.05),
    "mlp_wide": Network((128, 128, 128), steps=1800, rate=0.005, weight_decay=0.05, waves=2),
    "mlp_periodic": Network((64, 64), steps=700, rate=0.008, weight_decay=0.1, waves=6, scaling="quantile"),
    "lightgbm_stumps": _lightgbm(0.2, 2, 5, 0.8, 0.8),
    "lightgbm_cautious": _lightgbm(0.05, 12, 40, 0.35, 0.7, lambda_l2=10.0, extra_trees=True),
}

UNTUNED: dict[str, Learner] = {
    "decision_tree": Untuned("sklearn.tree.DecisionTreeClassifier", "filled"),
    "extra_trees": Untuned("sklearn.ensemble.ExtraTreesClassifier", "filled"),
    "hist_gradient_boosting": Untuned(
        "sklearn.ensemble.HistGradientBoostingClassifier",
        "coded",
        {
            "max_iter": 40,
            "learning_rate": 0.2,
            "min_samples_leaf": 10,
            "l2_regularization": 1.0,
            "max_bins": 63,
        },
    ),
    # Without shrinkage, LDA ignores a column that separates the classes perfectly.
    "lda": Untuned(
        "sklearn.discriminant_analysis.LinearDiscriminantAnalysis",
        "scaled",
        {"solver": "lsqr", "shrinkage": 0.02},
    ),
    "lightgbm": UntunedLightGBM(
        "lightgbm.LGBMClassifier",
        "coded",
        {"n_estimators": 50, "min_child_samples": 10, "max_bin": 63, "colsample_bytree": 0.8, "verbose": -1},
    ),
    "naive_bayes": Untuned("sklearn.naive_bayes.GaussianNB", "scaled", {"var_smoothing": 0.01}),
    "qda": Untuned("whichalgo._models.untuned.ShrunkQDA", "scaled"),
    "random_forest": Untuned("sklearn.ensemble.RandomForestClassifier", "filled"),
    "xgboost": UntunedXGBoost("xgboost.XGBClassifier", "coded", {"n_estimators": 40, "max_bin": 64}),
}

CLASSIFICATION: dict[str, Learner] = _SHARED | UNTUNED

_REGRESSION: dict[str, Learner] = _SHARED | {
    "lightgbm_fine": _lightgbm(0.06, 12, 2, 1.0, 0.7),
    "lightgbm_extra_deep": _lightgbm(0.06, 160, 3, 0.7, 1.0, extra_trees=True),
    "xgboost_medium": _xgboost(0.07, 5, 3.0, 0.8, 1.0),
    "catboost_deep": CatBoost(0.09, {"depth": 8, "rsm": 0.5}),
    "random_forest_wide": Forest(extra=False, max_features=0.6, min_samples_leaf=1),
    "extra_trees_smooth": Forest(extra=True, max_features=0.5, min_samples_leaf=5),
    "linear_quantile": Linear(scaling="quantile"),
    "splines_quantile": Linear("splines", "quantile"),
    "svm_medium": SupportVectors(C=4.0, gamma=0.2),
    "gaussian_process_quantile": GaussianProcess("rough", freedom=2.0, scaling="quantile"),
    "knn_narrow": Neighbors(5),
    "mlp_medium": Network((64, 64), steps=600, rate=0.015, weight_decay=0.15),
}

# A name must say which task it is for, since whole numbers can be classes or counts.
REGRESSION: dict[str, Learner] = {f"{name}_regressor": learner for name, learner in _REGRESSION.items()}
