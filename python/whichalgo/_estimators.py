"""The estimators that the built-in knowledge base measured, by name."""

from collections.abc import Iterable
from typing import TYPE_CHECKING

from ._errors import InputError, MissingPackageError, is_absent, require

if TYPE_CHECKING:
    from sklearn.pipeline import Pipeline

_BOOSTERS = ("catboost", "lightgbm", "xgboost")
# Stores that were measured with these names may still recommend them.
_REPLACEMENTS = {
    "adaboost": "lightgbm_stumps",
    "knn": "knn_wide",
    "linear_svm": "linear",
    "logistic_regression": "linear",
    "mlp": "mlp_small",
    "rbf_svm": "svm_soft",
}


def configurations(task: str) -> tuple[str, ...]:
    """The names that `estimator` takes for "classification" or for "regression"."""
    from ._models.configurations import CLASSIFICATION, REGRESSION

    return tuple(CLASSIFICATION if check_task(task) == "classification" else REGRESSION)


def check_task(task: str) -> str:
    if task not in ("classification", "regression"):
        raise InputError(f"there is no task {task!r}; choose classification or regression")
    return task


def estimator(name: str, *, seed: int = 0) -> "Pipeline":
    """An unfitted scikit-learn pipeline, the one that the built-in knowledge base measured under this name.

    It takes pandas, polars, Arrow or NumPy data with categories, free text and missing values, or a sparse
    matrix, and classes of any type. A regressor's name ends in `_regressor`.
    """
    # scikit-learn takes a second to import, which a plain recommendation should not pay.
    from sklearn.pipeline import Pipeline

    from ._models.configurations import CLASSIFICATION, REGRESSION
    from ._models.encoder import TableEncoder
    from ._models.steps import ConfiguredClassifier, ConfiguredRegressor

    _check_name(name, sorted([*CLASSIFICATION, *REGRESSION]))
    require(package_of(name), f"the estimator {name!r}")
    if name in CLASSIFICATION:
        return Pipeline(
            [("encoder", TableEncoder()), ("model", ConfiguredClassifier(CLASSIFICATION[name], seed))]
        )
    return Pipeline([("encoder", TableEncoder()), ("model", ConfiguredRegressor(REGRESSION[name], seed))])


def _check_name(name: str, names: list[str]) -> None:
    if isinstance(name, str) and name in _REPLACEMENTS:
        raise InputError(
            f"the estimator {name!r} was removed; use {_REPLACEMENTS[name]!r}, "
            f"and in a store of your own that recommends it, call retire({name!r})"
        )
    if not isinstance(name, str) or name not in names:
        raise InputError(f"no estimator is named {name!r}; choose one of {', '.join(names)}")


def package_of(name: str) -> str:
    """The package that the estimator of this name needs."""
    prefix = name.partition("_")[0]
    return prefix if prefix in _BOOSTERS else "sklearn"


def can_load(package: str) -> bool:
    """Only importing a booster tells whether its library loads."""
    return _failure_to_load(package) is None


def about_unusable(packages: Iterable[str]) -> str:
    """How to get these boosters, which cannot be loaded."""
    remedies = []
    for package in sorted(packages):
        cause = _failure_to_load(package)
        if is_absent(cause, package):
            remedies.append("`pip install whichalgo[auto]` usually gives a better model")
        else:
            remedies.append(f"{package} is installed but cannot be loaded ({type(cause).__name__}: {cause})")
    return "; ".join(dict.fromkeys(remedies))


def _failure_to_load(package: str) -> BaseException | None:
    try:
        if package in _BOOSTERS:
            require(package, "a booster")
    except MissingPackageError as error:
        return error.__cause__
    return None
