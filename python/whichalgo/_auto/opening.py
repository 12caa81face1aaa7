"""Trials that are called for whatever the store's plan says."""

from .._estimators import can_load
from .._metrics import POISSON_DEVIANCE, Metric
from .._models.learner import Learner
from .counts import FOR_COUNTS
from .search import Candidate, Planner
from .trials import Trial

_QUICK_TO_PREDICT = ["linear", "lightgbm_shallow", "linear_regressor", "lightgbm_shallow_regressor"]


def called_for(guide: Metric, has_limit: bool, learners: dict[str, Learner]) -> list[Candidate]:
    """Stores know neither deviances nor times to predict."""
    wanted = {name: learners[name] for name in _QUICK_TO_PREDICT if has_limit and name in learners}
    if guide is POISSON_DEVIANCE:
        wanted = {name: learner for name, learner in FOR_COUNTS.items() if can_load(learner.package)} | wanted
    return [Candidate(name, learner) for name, learner in wanted.items()]


class Opening:
    """Puts some trials after a planner's first."""

    def __init__(self, planner: Planner, candidates: list[Candidate]) -> None:
        self._planner = planner
        self._candidates = candidates

    def choose(self, trials: list[Trial], seconds: float | None) -> Candidate | None:
        tried = {trial.name for trial in trials}
        untried = [candidate for candidate in self._candidates if candidate.name not in tried]
        return untried[0] if trials and untried else self._planner.choose(trials, seconds)
