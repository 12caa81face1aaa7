"""A single pick as its booster's own model."""

import numpy as np
import pytest
from conftest import messy_dataset

import whichalgo

BOOSTERS = ["lightgbm_shallow", "xgboost_shallow", "catboost_shallow"]


def towns(rows, seed):
    """It has a category of more levels than CatBoost gives a column each."""
    X, _ = messy_dataset(rows, seed)
    random = np.random.RandomState(seed)
    town = random.randint(20, size=rows)
    X["town"] = [f"town {letter}" for letter in np.array(list("abcdefghijklmnopqrst"))[town]]
    return X, np.tanh(X["size"]) + (X["colour"] == "red") + town % 2 + random.normal(size=rows)


def reloaded(model, path):
    """Through the library's own file, which holds nothing of ours."""
    model.save_model(str(path))
    if hasattr(model, "get_scale_and_bias"):
        return type(model)().load_model(str(path))
    return type(model)(model_file=str(path))


@pytest.mark.parametrize("name", [*BOOSTERS, "lightgbm_default"])
def test_a_native_regressor_predicts_what_the_pipeline_does(name, tmp_path):
    X, y = towns(300, 0)
    pipeline = whichalgo.estimator(f"{name}_regressor").fit(X, 1000 + 50 * y)
    native = whichalgo.native_model(pipeline)
    assert type(native.model).__module__.startswith(name.partition("_")[0]) and native.classes is None
    model = reloaded(native.model, tmp_path / "model.ubj")
    # Beyond its training rows, the pipeline follows a line.
    X = X[X["size"].abs() < 1.5]
    differences = np.abs(model.predict(native.encoder.transform(X)) - pipeline.predict(X))
    # The predictions have a spread of 40, and CatBoost averages its folds' statistics of the towns.
    assert differences.mean() < (4 if "catboost" in name else 0.01)


@pytest.mark.parametrize("cuts", [[1.0], [0.3, 1.5]])
@pytest.mark.parametrize("name", [*BOOSTERS, "lightgbm", "xgboost"])
def test_a_native_classifier_gives_the_pipelines_probabilities(name, cuts):
    X, numbers = towns(300, 0)
    pipeline = whichalgo.estimator(name).fit(X, np.array(["low", "fair", "high"])[np.digitize(numbers, cuts)])
    native = whichalgo.native_model(pipeline)
    X_new, _ = towns(100, 1)
    predict = getattr(native.model, "predict_proba", native.model.predict)
    probabilities = predict(native.encoder.transform(X_new)).reshape(100, -1)
    expected = pipeline.predict_proba(X_new)[:, -probabilities.shape[1] :]
    # The pipeline averages its folds' probabilities, and one booster their raw scores.
    assert np.abs(probabilities - expected).mean() < (0.03 if "catboost" in name else 0.01)
    assert list(native.classes) == list(pipeline.classes_)


def test_what_is_no_fitted_booster_is_refused(messy):
    with pytest.raises(whichalgo.InputError, match="no booster"):
        whichalgo.native_model(whichalgo.estimator("lda").fit(*messy))
    for model in (whichalgo.estimator("lightgbm"), whichalgo.AutoClassifier()):
        with pytest.raises(whichalgo.InputError, match="fitted pipeline"):
            whichalgo.native_model(model)
