"""The estimators that the built-in knowledge bases measured, by name."""

import importlib.util
import sys
from dataclasses import dataclass, field
from typing import TYPE_CHECKING, Any

from ._errors import InputError, require

if TYPE_CHECKING:
    from sklearn.pipeline import Pipeline

_SCALED: dict[str, bool] = {}
_TREE = {"one_hot": False, "scale": False}
_BOOSTED = {"one_hot": False, "scale": False, "impute": False}


@dataclass(frozen=True)
class _Recipe:
    classifier: str
    encoding: dict[str, bool]
    settings: dict[str, Any] = field(default_factory=dict)


_RECIPES = {
    "adaboost": _Recipe("sklearn.ensemble.AdaBoostClassifier", _TREE),
    "decision_tree": _Recipe("sklearn.tree.DecisionTreeClassifier", _TREE),
    "extra_trees": _Recipe("sklearn.ensemble.ExtraTreesClassifier", _TREE),
    "hist_gradient_boosting": _Recipe(
        "sklearn.ensemble.HistGradientBoostingClassifier",
        _BOOSTED,
        {
            "max_iter": 40,
            "learning_rate": 0.2,
            "min_samples_leaf": 10,
            "l2_regularization": 1.0,
            "max_bins": 63,
        },
    ),
    "knn": _Recipe("sklearn.neighbors.KNeighborsClassifier", _SCALED, {"weights": "distance"}),
    # Without shrinkage, LDA ignores a column that separates the classes perfectly.
    "lda": _Recipe(
        "sklearn.discriminant_analysis.LinearDiscriminantAnalysis",
        _SCALED,
        {"solver": "lsqr", "shrinkage": 0.02},
    ),
    "lightgbm": _Recipe(
        "lightgbm.LGBMClassifier",
        _BOOSTED,
        {"n_estimators": 50, "min_child_samples": 10, "max_bin": 63, "colsample_bytree": 0.8, "verbose": -1},
    ),
    "linear_svm": _Recipe("sklearn.svm.LinearSVC", _SCALED, {"C": 0.5, "tol": 1e-3}),
    "logistic_regression": _Recipe("sklearn.linear_model.LogisticRegression", _SCALED, {"max_iter": 300}),
    "mlp": _Recipe(
        "sklearn.neural_network.MLPClassifier",
        _SCALED,
        {
            "hidden_layer_sizes": (64,),
            "learning_rate_init": 0.01,
            "alpha": 0.01,
            "max_iter": 100,
            "tol": 1e-3,
        },
    ),
    "naive_bayes": _Recipe("sklearn.naive_bayes.GaussianNB", _SCALED, {"var_smoothing": 0.01}),
    "qda": _Recipe("whichalgo._steps.ShrunkQDA", _SCALED),
    "random_forest": _Recipe("sklearn.ensemble.RandomForestClassifier", _TREE),
    "rbf_svm": _Recipe("sklearn.svm.SVC", _SCALED, {"C": 3.0}),
    "xgboost": _Recipe("xgboost.XGBClassifier", _BOOSTED, {"n_estimators": 40, "max_bin": 64}),
}

ESTIMATORS: tuple[str, ...] = tuple(_RECIPES)
"""The names of the 15 untuned classifiers of `builtin:sklearn`."""


def configurations(task: str) -> tuple[str, ...]:
    """The names that `estimator` takes for "classification" or for "regression"."""
    from ._models.configurations import CLASSIFICATION, REGRESSION

    return (*CLASSIFICATION, *ESTIMATORS) if check_task(task) == "classification" else tuple(REGRESSION)


def check_task(task: str) -> str:
    if task not in ("classification", "regression"):
        raise InputError(f"there is no task {task!r}; choose classification or regression")
    return task


def estimator(name: str, *, seed: int = 0) -> "Pipeline":
    """An unfitted scikit-learn pipeline, the one that a built-in knowledge base measured under this name.

    It takes pandas, polars, Arrow or NumPy data with categories and gaps, and classes of any type.
    A regressor's name ends in `_regressor`. For a name in `ESTIMATORS`, the classifier's own settings
    are under `model__classifier__`.
    """
    # scikit-learn takes a second to import, which a plain recommendation should not pay.
    from sklearn.pipeline import Pipeline

    from ._models.configurations import CLASSIFICATION, REGRESSION
    from ._models.encoder import TableEncoder
    from ._models.steps import ConfiguredClassifier, ConfiguredRegressor

    names = sorted([*_RECIPES, *CLASSIFICATION, *REGRESSION])
    if not isinstance(name, str) or name not in names:
        raise InputError(f"no estimator is named {name!r}; choose one of {', '.join(names)}")
    require(package_of(name), f"the estimator {name!r}")
    if name in _RECIPES:
        return Pipeline(_untuned_steps(_RECIPES[name], seed))
    if name in CLASSIFICATION:
        return Pipeline(
            [("encoder", TableEncoder()), ("model", ConfiguredClassifier(CLASSIFICATION[name], seed))]
        )
    return Pipeline([("encoder", TableEncoder()), ("model", ConfiguredRegressor(REGRESSION[name], seed))])


def package_of(name: str) -> str:
    """The package that the estimator of this name needs."""
    prefix = name.partition("_")[0]
    return prefix if prefix in ("catboost", "lightgbm", "xgboost") else "sklearn"


def is_installed(package: str) -> bool:
    """Tells without the cost of importing it."""
    if package in sys.modules:
        return sys.modules[package] is not None
    try:
        return importlib.util.find_spec(package) is not None
    except ImportError:
        return False


def _untuned_steps(recipe: _Recipe, seed: int) -> list[tuple[str, Any]]:
    from ._steps import Encoder, NamedClasses

    module, _, kind = recipe.classifier.rpartition(".")
    classifier = getattr(importlib.import_module(module), kind)(**recipe.settings)
    if "random_state" in classifier.get_params():
        classifier.set_params(random_state=seed)
    return [("encoder", Encoder(**recipe.encoding)), ("model", NamedClasses(classifier))]
