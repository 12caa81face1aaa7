"""Asks a store's `next` what to try."""

import warnings
from typing import Any

from .._database import Database
from .._estimators import about_unusable, can_load
from .._models.alone import fits_when_alone
from .._models.configurations import CLASSIFICATION, REGRESSION
from .._models.learner import Learner
from .knowledge import Description, as_run
from .search import Candidate, Search
from .sifting import DEEP_TREES, gains_from_rows
from .trials import Trial

# `next` shares the time that is left among this many trials, so that no one trial takes it all.
_TRIALS_AHEAD = 5
# `next` charges a trial about twice its expected time, to be safe. Here a trial can be cut short instead.
_MARGIN = 2.0


def installed_candidates(task: str) -> dict[str, Learner]:
    """The configurations whose packages load. It says so if some do not."""
    learners = CLASSIFICATION if task == "classification" else REGRESSION
    packages = {learner.package for learner in learners.values()}
    absent = sorted(package for package in packages if not can_load(package))
    if absent:
        alone = ", which leaves scikit-learn alone" if len(absent) == len(packages) - 1 else ""
        warnings.warn(
            f"{' and '.join(absent)} cannot be tried{alone}; {about_unusable(absent)}", stacklevel=5
        )
    return {name: learner for name, learner in learners.items() if learner.package not in absent}


class StorePlanner:
    def __init__(
        self, store: Database, problem: Description, search: Search, learners: dict[str, Learner]
    ) -> None:
        self._store = store
        self._problem = problem
        self._search = search
        scalable = {name: learner for name, learner in learners.items() if gains_from_rows(learner)}
        self._learners = scalable if search.sieve and scalable else learners
        self._least_worth_cutting = 0.2 * search.budget.seconds
        self._runs: dict[str, dict[str, Any]] = {}

    def choose(self, trials: list[Trial], seconds: float | None) -> Candidate | None:
        for trial in trials:
            if trial.status != "running" and trial.name not in self._runs:
                self._runs[trial.name] = self._run(trial)
        tried = {trial.name for trial in trials}
        for name in self._opening():
            if name in self._learners and name not in tried:
                return Candidate(name, self._learners[name])
        if not trials:
            return self._first(seconds)
        steps = _TRIALS_AHEAD + len(tried - set(self._runs))
        untried = [step for step in self._plan(seconds, steps) if step["algorithm"] not in tried]
        names = [step["algorithm"] for step in untried if seconds is None or self._fits(step, seconds)]
        if not names and seconds is not None and seconds > self._least_worth_cutting:
            # The table is too large for any whole trial, and part of a good one is the next best thing.
            planned = self._plan(None, len(self._learners))["algorithm"]
            names = [name for name in planned if name not in tried and self._learners[name].ends_in_time]
        return Candidate(names[0], self._learners[names[0]]) if names else None

    def _run(self, trial: Trial) -> dict[str, Any]:
        run = as_run(self._problem.name, trial, self._search.truth, self._search.rows)
        if trial.is_on_sample and self._search.sieve:
            run["runtime"] /= self._search.sieve.share
        return run

    def _opening(self) -> list[str]:
        """The built-in store knows neither text nor very large tables."""
        for_terms = ["linear", "linear_regressor"] if self._search.truth.linear_outputs else []
        return [*for_terms, *(DEEP_TREES if self._search.sieve else [])]

    def _first(self, seconds: float | None) -> Candidate:
        """Trees come first: they are seldom far from the best, and give a model at any deadline."""
        trees = [name for name, learner in self._learners.items() if learner.is_safe_start]
        steps = [step for step in self._plan(None, len(self._learners)) if step["algorithm"] in trees]
        quick = [step for step in steps if seconds is None or self._fits(step, seconds / 4)]
        name = (quick or steps)[0]["algorithm"] if steps else trees[0]
        return Candidate(name, self._learners[name])

    def _plan(self, seconds: float | None, steps: int) -> Any:
        limit: dict[str, Any] = {}
        if seconds is not None:
            limit["budget"] = _MARGIN * max(seconds, 1e-3) / min(self._cost_factors().values())
        return self._store.next(
            features=self._problem.features,
            task=self._problem.task,
            metric=self._search.metric.planned_by or self._search.metric.name,
            algorithms=list(self._learners),
            known=[run for name, run in self._runs.items() if name in self._learners] or None,
            n=steps,
            quiet=True,
            **limit,
        )

    def _cost_factors(self) -> dict[str, float]:
        """From a stored runtime, which is that of `estimator(name)`, to a trial's time on the clock."""
        fits = self._search.fits_in_turn
        rows = self._search.rows
        return {name: fits / fits_when_alone(learner, rows) for name, learner in self._learners.items()}

    def _fits(self, step: dict[str, Any], seconds: float) -> bool:
        name = step["algorithm"]
        expected = float(step["expected_seconds"] or 0.0) * self._cost_factors()[name]
        return expected <= seconds * (1.3 if self._learners[name].ends_in_time else 0.7)
