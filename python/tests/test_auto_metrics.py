"""The Auto estimators under scorers, deviances and thresholds."""

import numpy as np
import pandas as pd
import pytest
from sklearn import metrics
from sklearn.datasets import make_friedman1
from test_auto import in_order

import whichalgo
from whichalgo import AutoClassifier, AutoRegressor
from whichalgo._auto import estimators
from whichalgo._auto.search import Candidate
from whichalgo._models.linear import Linear


@pytest.fixture
def linear(monkeypatch):
    in_order(monkeypatch, {"linear": Linear()})


def rare_positives(rows, seed):
    random = np.random.RandomState(seed)
    is_fraud = random.rand(rows) < 0.06
    return random.normal(size=(rows, 2)) + is_fraud[:, None], is_fraud


@pytest.mark.parametrize(
    ("metric", "names"),
    [("f1", ["no", "yes"]), (metrics.make_scorer(metrics.f1_score, pos_label="fraud"), ["sound", "fraud"])],
)
def test_the_threshold_is_tuned_for_f1(linear, metric, names):
    X, is_fraud = rare_positives(2000, 0)
    model = AutoClassifier(metric).fit(X, np.array(names)[is_fraud.astype(int)])
    X, is_fraud = rare_positives(20_000, 1)
    predicted = model.predict(X)
    probabilities = model.predict_proba(X)
    tuned = metrics.f1_score(is_fraud, predicted == names[1])
    assert tuned > metrics.f1_score(is_fraud, model.classes_[probabilities.argmax(axis=1)] == names[1]) + 0.1
    assert model.best_score_ == pytest.approx(tuned, abs=0.08)
    np.testing.assert_array_equal(predicted == model.classes_[1], probabilities[:, 1] > model.threshold_)


def test_rare_classes_are_favoured_for_macro_f1(linear):
    random = np.random.RandomState(0)
    y = random.choice(3, 12_000, p=[0.9, 0.05, 0.05])
    X = random.normal(size=(12_000, 3)) + np.eye(3)[y]
    model = AutoClassifier("f1_macro").fit(X[:2000], y[:2000])
    tuned, likeliest = model.predict(X[2000:]), model.predict_proba(X[2000:]).argmax(axis=1)
    f1 = [metrics.f1_score(y[2000:], predicted, average="macro") for predicted in (tuned, likeliest)]
    assert f1[0] > f1[1] + 0.03 and model.threshold_ is None


def test_a_scorer_of_probabilities_keeps_its_name_and_sign(linear, messy):
    weights = np.linspace(0.5, 1.5, 150)
    ours = AutoClassifier("log_loss").fit(*messy, weights)
    theirs = AutoClassifier("neg_log_loss").fit(*messy, weights)
    assert theirs.leaderboard_["neg_log_loss"] == pytest.approx([-ours.leaderboard_["log_loss"][0]])


def test_predictions_move_to_the_quantile_that_a_scorer_asks_for(monkeypatch):
    in_order(monkeypatch, {"linear": Linear(), "splines": Linear("splines")})
    X, y = make_friedman1(3000, random_state=0, noise=1)
    pinball = metrics.make_scorer(metrics.mean_pinball_loss, alpha=0.9, greater_is_better=False)
    model = AutoRegressor(pinball).fit(X[:500], y[:500])
    assert np.mean(y[500:] <= model.predict(X[500:])) == pytest.approx(0.9, abs=0.05)
    assert model.leaderboard_["algorithm"][0] == "splines"
    assert model.leaderboard_["neg_mean_pinball_loss"][0] == pytest.approx(pinball(model, X, y), rel=0.2)


def test_counts_get_a_log_link_and_positive_means(monkeypatch):
    def only_linear(self, trials, seconds):
        return None if trials else Candidate("linear_regressor", Linear())

    monkeypatch.setattr(estimators.StorePlanner, "choose", only_linear)
    monkeypatch.setattr("whichalgo._auto.validation._REPETITIONS", 1)
    random = np.random.RandomState(0)
    X = random.normal(size=(6000, 3))
    means = np.exp(X[:, 0] - 0.5 * X[:, 1] - 1)
    y = random.poisson(means)
    store = whichalgo.open(":memory:")
    model = AutoRegressor("poisson_deviance", store=store).fit(X[:1000], y[:1000])
    deviance = metrics.mean_poisson_deviance(y[1000:], model.predict(X[1000:]))
    assert deviance < 1.03 * metrics.mean_poisson_deviance(y[1000:], means[1000:])
    assert model.best_score_ == pytest.approx(deviance, rel=0.1)
    assert store.export("runs")["algorithm"] == ["linear_regressor"]


def test_a_deviance_gets_no_prediction_of_zero(linear):
    random = np.random.RandomState(0)
    X = random.normal(size=(400, 1))
    y = random.poisson(np.exp(X[:, 0]))
    scorer = metrics.make_scorer(metrics.mean_tweedie_deviance, power=1.5, greater_is_better=False)
    assert AutoRegressor(scorer).fit(X, y).predict([[-5.0]]) > 0


@pytest.mark.parametrize(
    ("model", "y", "message"),
    [
        (AutoClassifier("f1"), [0, 1, 2], "'f1' cannot judge this target.*multiclass"),
        (AutoClassifier(metrics.f1_score), [0, 1, 1], r"pass make_scorer\(f1_score\)"),
        (AutoClassifier(lambda model, X, y: X["size"].sum()), [0, 1, 1], "needs only targets"),
        (AutoClassifier("f_one"), [0, 1, 1], "no metric for classification"),
        (AutoRegressor("neg_log_loss"), [0, 1, 2], "cannot judge"),
        (AutoRegressor("poisson_deviance"), [-1, 1, 2], "0 or more"),
    ],
)
def test_a_metric_that_cannot_judge_the_target_is_refused_before_the_search(model, y, message):
    with pytest.raises(whichalgo.InputError, match=message):
        model.fit(pd.DataFrame({"size": np.linspace(0, 1, 30)}), y * 10)
