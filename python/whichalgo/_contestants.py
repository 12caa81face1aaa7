"""The estimators of a benchmark: their names, their task and their versions."""

import sys
from collections.abc import Mapping
from typing import Any

from sklearn.base import is_classifier, is_regressor
from sklearn.pipeline import Pipeline

from ._errors import InputError
from ._estimators import can_load, check_task, estimator
from ._models.configurations import UNTUNED
from ._models.steps import ConfiguredClassifier, ConfiguredRegressor
from ._problems import named


def named_models(estimators: Any, seed: int) -> dict[str, Any]:
    if estimators is None:
        estimators = [name for name, learner in UNTUNED.items() if can_load(learner.package)]
    if not isinstance(estimators, Mapping):
        single = isinstance(estimators, str) or hasattr(estimators, "fit")
        given = [estimators] if single else list(estimators)
        names = [model if isinstance(model, str) else type(_predictor(model)).__name__ for model in given]
        estimators = named(names, given, "estimators")
    models = {}
    for name, given_model in estimators.items():
        model = estimator(given_model, seed=seed) if isinstance(given_model, str) else given_model
        if isinstance(model, type) or not (hasattr(model, "fit") and hasattr(model, "predict")):
            raise InputError(
                f"{name!r} is no classifier or regressor; pass an object that has fit() and predict()"
            )
        models[str(name)] = model
    return models


def task_of(models: dict[str, Any], given: str | None) -> str:
    """The one task of all the models. Those that name none are taken for classifiers."""
    declared = {name: task for name, model in models.items() if (task := _declared_task(model))}
    task = check_task(given or next(iter(declared.values()), "classification"))
    for name, own in declared.items():
        if own != task:
            raise InputError(f"{name!r} is for {own}, and this benchmark for {task}; run one for each task")
    return task


def _declared_task(model: Any) -> str | None:
    if not hasattr(_predictor(model), "__sklearn_tags__"):
        return None
    return "regression" if is_regressor(model) else "classification" if is_classifier(model) else None


def package_version(model: Any) -> str:
    predictor = _predictor(model)
    if isinstance(predictor, ConfiguredClassifier | ConfiguredRegressor):
        package = predictor.learner.package
    else:
        package = type(predictor).__module__.partition(".")[0]
        package = "sklearn" if package == "whichalgo" else package
    version = getattr(sys.modules.get(package), "__version__", None)
    return f"{package} {version}" if version else "0"


def _predictor(model: Any) -> Any:
    """The model itself, without the steps around it."""
    return _predictor(model[-1]) if isinstance(model, Pipeline) else model
