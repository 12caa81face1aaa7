"""Ranges hold the truth about four times in five, and small probabilities are honest, on held-out groups."""

import numpy as np
import pandas as pd
import pytest
from conftest import ROOT

import whichalgo


def held_out_answers(database, folds=4, gains=False, **options):
    """Every answer of a cross-validation over whole groups, beside what was measured."""
    truths = database.export("summary", **options).to_pandas().dropna(subset="value")
    problems = database.export("problems").to_pandas().set_index("problem")
    problems = problems[problems.index.isin(truths["problem"])]
    if "task" in options:
        problems = problems[problems["task"] == options["task"]]
    features = database.export("features").to_pandas().set_index("problem").loc[problems.index]
    features = features.select_dtypes("number").dropna(axis=1, how="all")
    groups = problems["group"].replace("", None).fillna(problems.index.to_series())
    fold_of = pd.Series(
        np.arange(groups.nunique()) % folds, groups.drop_duplicates().sample(frac=1, random_state=0)
    )
    answers = []
    for fold in range(folds):
        is_new = groups.map(fold_of) == fold
        asked = {
            "features": features[is_new].reset_index(),
            "where": {"problem": list(groups.index[~is_new])},
        }
        answer = database.recommend(**asked, **options).to_pandas()
        if gains:
            answer = answer.merge(database.recommend(**asked, **options, gains=True).to_pandas())
        answers.append(answer)
    return pd.concat(answers).merge(truths[["problem", "algorithm", "value", "appropriate"]])


def coverage(answers, truth="value", estimate="expected"):
    """Of all answers, and of the picks."""
    holds = answers[truth].between(answers[f"{estimate}_low"] - 1e-9, answers[f"{estimate}_high"] + 1e-9)
    return holds.mean(), holds[answers["pick"]].mean()


def assert_calibrated(answers, truth="value", estimate="expected"):
    of_all, of_picks = coverage(answers, truth, estimate)
    assert 0.77 <= of_all <= 0.85
    # There are few picks, so their share gets two standard errors of room.
    assert abs(of_picks - 0.81) <= max(0.04, 0.8 / np.sqrt(answers["pick"].sum()))


def assert_honest(answers):
    unlikely = answers[answers["probability"] < 0.01]["appropriate"].astype(float)
    assert unlikely.sum() <= 0.015 * len(unlikely) + 2


def with_true_gains(answers, default, loss):
    losses = loss(answers["value"])
    defaults = answers["problem"].map(
        losses[answers["algorithm"] == default].set_axis(answers["problem"][answers["algorithm"] == default])
    )
    answers = answers.assign(true_gain=1 - losses / defaults)
    return answers[(answers["algorithm"] != default) & (defaults > 0)]


@pytest.fixture(scope="module")
def generated():
    """Groups of three problems, whose errors differ in size far more than the algorithms do."""
    random = np.random.RandomState(0)
    groups = np.repeat(np.arange(200), 3)
    x = random.rand(200, 4)[groups] + random.normal(0, 0.01, (600, 4))
    sizes = np.exp(3 * x[:, 0] + random.normal(0, 0.5, 200)[groups])
    effects = np.outer(x[:, 1] - 0.5, np.linspace(-1, 1, 6)) + random.normal(0, 0.15, (200, 6))[groups]
    errors = pd.DataFrame(
        sizes[:, None] * np.exp(effects + random.normal(0, 0.05, (600, 6))), columns=list("abcdef")
    )
    names = [f"p{row:03}" for row in range(600)]
    database = whichalgo.open(":memory:")
    database.ingest(
        results=errors.assign(problem=names).melt("problem", var_name="algorithm", value_name="error"),
        features=pd.DataFrame(x, columns=list("wxyz")).assign(problem=names),
        problems=pd.DataFrame({"problem": names, "group": [f"g{group}" for group in groups]}),
    )
    return database


def test_generated_values(generated):
    answers = held_out_answers(generated)
    assert_calibrated(answers)
    assert_honest(answers)


def test_generated_ratios(generated):
    answers = held_out_answers(generated, gains=True, relative_to="c")
    assert_calibrated(answers)
    assert_calibrated(with_true_gains(answers, "c", lambda error: error), "true_gain", "gain")


def test_builtin_tabular():
    answers = held_out_answers(whichalgo.open("builtin:tabular"), gains=True, task="classification")
    assert_honest(answers)
    assert_calibrated(answers)
    gains = with_true_gains(answers, "lightgbm_default", lambda accuracy: 1 - accuracy)
    assert_calibrated(gains, "true_gain", "gain")


def test_weka13():
    answers = held_out_answers(whichalgo.open("builtin:weka13"), folds=7)
    assert_honest(answers)
    assert_calibrated(answers)


@pytest.mark.shared
@pytest.mark.parametrize("scenario", ["OPENML-WEKA-2017", "MIP-2016"])
def test_aslib(scenario):
    database = whichalgo.open(":memory:")
    database.ingest(aslib=ROOT / "../shared/data/aslib" / scenario)
    answers = held_out_answers(database)
    assert_honest(answers)
    assert_calibrated(answers)
