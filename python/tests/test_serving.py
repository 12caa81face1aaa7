"""What a fitted model costs, and how it leaves the process that fitted it."""

import copy
import pickle

import numpy as np
import pytest
from fake_learners import Noisy
from test_auto import in_order

import whichalgo
from whichalgo import AutoClassifier, AutoRegressor, _pickles
from whichalgo._models.linear import Linear


def board_of(model):
    random = np.random.RandomState(0)
    X = random.normal(size=(4000, 3))
    model.fit(X, X[:, 0] + random.normal(size=4000))
    return {row["algorithm"]: row for row in model.leaderboard_}


@pytest.mark.parametrize(("error", "is_kept"), [(0.02, False), (0.5, True)])
def test_a_large_member_stays_only_if_it_lowers_the_loss(monkeypatch, error, is_kept):
    monkeypatch.setattr("whichalgo._auto.serving._LEAST_BYTES", 1_000_000)
    # The two errors cancel, so selection gives each learner about half.
    in_order(monkeypatch, {"small": Noisy(1, error), "large": Noisy(1, -error, ballast=6_000_000)})
    model = AutoRegressor()
    board = board_of(model)
    assert board["large"]["bytes"] == pytest.approx(6_000_000, rel=0.01)
    assert (board["large"]["weight"] > 0) == (len(pickle.dumps(model)) > 6_000_000) == is_kept
    assert sum(model.leaderboard_["weight"]) == pytest.approx(1)


def test_a_limit_on_the_time_per_row_leaves_out_the_better_but_slower_trial(monkeypatch):
    monkeypatch.setattr("whichalgo._auto.validation._ENOUGH_VALIDATION_ROWS", 1)
    in_order(monkeypatch, {"quick": Noisy(1, 0.5), "slow": Noisy(1, 0.0, seconds_per_row=5e-4)})
    board = board_of(AutoRegressor(max_seconds_per_row=4e-4))
    assert list(board) == ["slow", "quick"] and board["quick"]["weight"] == 1
    assert board["slow"]["seconds_per_row"] >= 5e-4


def test_a_limit_is_shared_by_members_and_then_by_their_models():
    from whichalgo._auto.serving import Member, within_limit
    from whichalgo._auto.trials import Fit

    def member(name, seconds, weight):
        return Member(name, [Fit(b"", 1, np.empty(0), 1.0, seconds)] * 5, weight)

    members = [member("quick", 1.0, 0.4), member("slow", 9.0, 0.2), member("middling", 3.0, 0.4)]
    kept = within_limit(members, 6.0, lambda whole, part: 0.01)
    assert [(own.trial, len(own.fits), own.weight) for own in kept] == [
        ("quick", 3, 0.5),
        ("middling", 1, 0.5),
    ]


@pytest.mark.parametrize(("limit", "message"), [(1e-12, "the quickest, linear, takes"), (0, "positive")])
def test_a_limit_that_cannot_be_kept_is_an_error(monkeypatch, messy, limit, message):
    in_order(monkeypatch, {"linear": Linear()})
    with pytest.raises(whichalgo.Error, match=message):
        AutoClassifier(max_seconds_per_row=limit).fit(*messy)


def test_a_fitted_model_of_another_release_is_refused_before_its_classes_are_sought(monkeypatch, messy):
    in_order(monkeypatch, {"linear": Linear()})
    models = [AutoClassifier().fit(*messy), whichalgo.estimator("linear").fit(*messy)]
    assert all(copy.deepcopy(model).score(*messy) == model.score(*messy) for model in models)
    with monkeypatch.context() as other:
        other.setattr(_pickles, "release", lambda: f"{whichalgo.__version__}+other")
        saved = [pickle.dumps(model).replace(b"TableEncoder", b"TableRemoved") for model in models]
        unfitted = pickle.dumps(AutoClassifier(time_budget=5))
    for model in saved:
        with pytest.raises(whichalgo.Error, match=r"saved by release .*\+other .* fit it again"):
            pickle.loads(model)
    assert pickle.loads(unfitted).time_budget == 5


@pytest.mark.parametrize("name", [b"_steps\nEncoder", b"_models.encoder\n_Numbers"])
def test_the_classes_in_pickles_without_a_check_say_so_too(name):
    with pytest.raises(whichalgo.Error, match="saved by an earlier release"):
        pickle.loads(b"cwhichalgo." + name + b"\n.")
