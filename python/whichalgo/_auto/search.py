"""Spends a time budget: first on trying configurations, then on more models for those in the blend."""

import time
from collections import deque
from collections.abc import Callable
from concurrent.futures import FIRST_COMPLETED, Future, wait
from dataclasses import dataclass, replace
from typing import Protocol

import numpy as np

from .._metrics import Metric
from .._models.learner import Array, Learner, Sample, training_loss
from .._worker import JobFailed
from .pool import Pool, Task
from .sifting import Sieve, leaders
from .strengthening import Strengthening
from .trials import Fit, Job, Trial
from .validation import Validation

# Where trials see only some of the folds, the rest of the time goes to bagging the blend over the others.
_SHARE_FOR_TRIALS = 0.7
_SHARE_FOR_BAGGED_TRIALS = 0.88
_SHARE_FOR_LATE_TRIALS = 0.95
_SHARE_FOR_SIFTING = 0.25
# A fit on all rows ends here, since it must still predict the validation rows.
_SHARE_FOR_LEADERS = 0.9
# A booster that gets two thirds of its rounds is nearly as good as with all.
_OVERDRAFT = 1.5
# One trial may take this share of the budget. A fit that takes twice as long counts as hanging.
_MOST_SHARE_PER_TRIAL = 0.3
_SECONDS_PER_LOOK = 0.2
_MOST_SHARE_FOR_SECOND_MODELS = 0.5
# On a tiny table the number of trials follows from the budget alone, so that a fit can be repeated exactly.
_MOST_TINY_ROWS = 300
_SECONDS_PER_TINY_TRIAL = 1.0
_SECONDS_TO_BAG_A_TINY_TABLE = 20.0


@dataclass(frozen=True)
class Candidate:
    name: str
    learner: Learner


class Planner(Protocol):
    def choose(self, trials: list[Trial], seconds: float | None) -> Candidate | None:
        """What to try after these trials, if anything fits in the seconds that are left."""


@dataclass(frozen=True)
class Budget:
    start: float
    seconds: float

    def time_at(self, share: float) -> float:
        return self.start + share * self.seconds

    @property
    def kill_time(self) -> float:
        """Leaves time to blend within 1.1 times the budget plus 2 s."""
        return self.time_at(1.04) + 0.8


class Search:
    def __init__(
        self, sample: Sample, validation: Validation, metric: Metric, budget: Budget, pool: Pool, seed: int
    ) -> None:
        self.trials: list[Trial] = []
        self.truth = sample.take(validation.rows)
        self.on_progress: Callable[[], None] = lambda: None
        self.weigh: Callable[[list[Trial]], Array] = lambda trials: np.ones(len(trials)) / len(trials)
        """Gives each finished trial its weight in the blend."""
        # The user's own splits are taken as they are, whatever the times say.
        self._sample = sample if validation.trials_lack_latest_rows else replace(sample, times=None)
        self._validation = validation
        self.metric = metric
        self.rows = len(sample)
        self.workers = pool.size
        self.sieve = Sieve.of(self._sample, validation, budget.seconds, seed)
        share = self.sieve.share if self.sieve else 1.0
        self.fits_in_turn = share * len(validation.trial_splits) / pool.size
        """How many whole fits' time a trial takes on the clock."""
        self.budget = budget
        self._pool = pool
        self.seed = seed
        self._running: dict[Future[Fit], Job] = {}
        self._weights: dict[str, float] = {}
        self._promoted: set[str] = set()
        self._is_tiny = len(sample) <= _MOST_TINY_ROWS
        is_brief = self._is_tiny and budget.seconds < _SECONDS_TO_BAG_A_TINY_TABLE
        self._strengthening = Strengthening(validation, len(sample), self.sieve is not None, is_brief)

    def run(self, planner: Planner) -> None:
        if self.sieve:
            self._sift(planner, self.sieve)
            return
        sees_every_row = len(self.truth) >= len(self._sample)
        self._try_configurations(planner, _SHARE_FOR_BAGGED_TRIALS if sees_every_row else _SHARE_FOR_TRIALS)
        self._strengthen_members()
        # Where the members are too slow for the time that is left, a quicker configuration may still help.
        if not self._validation.trials_lack_latest_rows:
            self._try_configurations(planner, _SHARE_FOR_LATE_TRIALS)

    def stop(self) -> None:
        """Ends the fits that still run."""
        self._pool.close()
        for trial in self.trials:
            if trial.status == "running":
                trial.status = "stopped"
                trial.reason = "the search ended"

    def finished(self) -> list[Trial]:
        """By name, so that the blend does not depend on the order in which they ended."""
        return sorted((trial for trial in self.trials if trial.status == "ok"), key=lambda trial: trial.name)

    def weights(self) -> dict[str, float]:
        """Each finished trial's weight in the blend."""
        finished = self.finished()
        if len(self._weights) != len(finished):
            weights = self.weigh(finished)
            self._weights = {
                trial.name: float(weight) for trial, weight in zip(finished, weights, strict=True)
            }
        return self._weights

    def members(self) -> list[Trial]:
        return [trial for trial in self.finished() if self.weights()[trial.name] > 0]

    @property
    def first_final_split(self) -> int:
        """The models from this split on are those that should predict."""
        validation = self._validation
        return len(validation.trial_splits) if validation.trials_lack_latest_rows else 0

    def _sift(self, planner: Planner, sieve: Sieve) -> None:
        # A slow start, as with much text, still leaves the sieve its share of the rest.
        spent = min((time.monotonic() - self.budget.start) / self.budget.seconds, 1.0)
        self._try_configurations(planner, spent + _SHARE_FOR_SIFTING * (1 - spent))
        self._promote(sieve, max(self._pool.size, 2))
        self._strengthen_members()
        if not self._validation.trials_lack_latest_rows:
            self._promote(sieve, len(self.trials))

    def _promote(self, sieve: Sieve, count: int) -> None:
        """Fits the leaders on all the training rows. The first gets as many as there is time for."""
        end = self.budget.time_at(_SHARE_FOR_LEADERS)
        if self._validation.trials_lack_latest_rows:
            # As much time again goes to the models that know the latest rows.
            end = (time.monotonic() + end) / 2
        waiting = [trial for trial in self.finished() if trial.name not in self._promoted]
        for trial in leaders(waiting, self.truth)[:count]:
            while len(self._running) >= self._pool.size:
                self._collect()
            left = end - time.monotonic()
            is_first = len(self._promoted) < self._pool.size
            split = sieve.split_within(trial, _OVERDRAFT * left if is_first else left, is_first)
            if split:
                self._promoted.add(trial.name)
                self._start(Job(trial, 0, split, is_promotion=True), left, self.budget.kill_time)
        while self._running:
            self._collect()

    def _try_configurations(self, planner: Planner, share: float) -> None:
        splits = [self.sieve.split(self.sieve.rows)] if self.sieve else self._validation.trial_splits
        end = self.budget.time_at(share)
        waiting: deque[Job] = deque()
        while True:
            if not waiting and len(self._running) < self._pool.size and (trial := self._next(planner, end)):
                trial.is_on_sample = self.sieve is not None
                self.trials.append(trial)
                waiting.extend(Job(trial, number, split) for number, split in enumerate(splits))
            if waiting and len(self._running) < self._pool.size:
                self._start_trial_job(waiting.popleft())
            elif self._running:
                self._collect()
            else:
                return

    def _next(self, planner: Planner, end: float) -> Trial | None:
        now = time.monotonic()
        # Any model is better than none, so until there is one the whole budget is for trials.
        is_empty_handed = not any(trial.status in ("ok", "running") for trial in self.trials)
        if is_empty_handed:
            left = max(self.budget.time_at(1.0) - now, 0.0)
            candidate = planner.choose(self.trials, None if self._is_tiny else left)
            return (
                Trial(candidate.name, candidate.learner)
                if candidate and now < self.budget.kill_time
                else None
            )
        if self._is_tiny:
            has_room = len(self.trials) < self.budget.seconds / _SECONDS_PER_TINY_TRIAL
            candidate = (
                planner.choose(self.trials, None) if has_room and now < self.budget.time_at(1.0) else None
            )
        else:
            end = min(end, self._last_time_for_second_models(now))
            candidate = planner.choose(self.trials, end - now) if now < end else None
        return Trial(candidate.name, candidate.learner) if candidate else None

    def _last_time_for_second_models(self, now: float) -> float:
        deadline = self.budget.time_at(1.0)
        if not self._strengthening.lacks_second_models:
            return deadline
        kept = self._strengthening.seconds_for_second_models(self.members(), self.weights()) / self._pool.size
        is_worth_it = kept <= min(_MOST_SHARE_FOR_SECOND_MODELS * self.budget.seconds, deadline - now)
        return deadline - kept if is_worth_it else deadline

    def _start_trial_job(self, job: Job) -> None:
        if job.trial.status != "running":
            return
        is_first = not self.finished()
        allowance = self.budget.seconds * (0.45 if is_first else _MOST_SHARE_PER_TRIAL)
        if self.sieve:
            allowance *= _SHARE_FOR_SIFTING
        kill_time = self.budget.kill_time
        if not is_first:
            kill_time = min(kill_time, time.monotonic() + 2 * allowance + 2.0)
        self._start(job, np.inf if self._is_tiny else allowance / max(self.fits_in_turn, 1), kill_time)

    def _start(self, job: Job, seconds: float, kill_time: float) -> None:
        deadline = np.inf if self._is_tiny else self.budget.time_at(1.0)
        task = Task(
            job.trial.learner, job.split, self.seed + job.number, seconds, deadline, kill_time, job.rounds
        )
        self._running[self._pool.submit(self._sample, task)] = job

    def _collect(self) -> None:
        done, _ = wait(self._running, _SECONDS_PER_LOOK, FIRST_COMPLETED)
        for future in done:
            self._record(self._running.pop(future), future)
        self.on_progress()

    def _record(self, job: Job, future: Future[Fit]) -> None:
        trial = job.trial
        try:
            fit = future.result()
        except JobFailed as failure:
            # A member keeps its place if one of its further models fails.
            if trial.status == "running":
                is_out_of_time = failure.status == "timeout" and time.monotonic() >= self.budget.kill_time
                # That the budget ran out says nothing about a configuration.
                trial.status = "stopped" if is_out_of_time else failure.status
                trial.reason = "the budget ran out" if is_out_of_time else failure.reason
                trial.seconds += failure.seconds
            return
        trial.seconds += fit.seconds
        if job.is_promotion:
            self._keep_if_better(trial, fit)
            return
        trial.fits[job.number] = fit
        if trial.status == "running" and len(trial.fits) == len(self._validation.trial_splits):
            trial.finish(self.truth)

    def _keep_if_better(self, trial: Trial, fit: Fit) -> None:
        """A fit on all rows that was cut short can be worse than that on the sample."""
        promoted = Trial(trial.name, trial.learner, {0: fit})
        promoted.finish(self.truth)
        if training_loss(promoted.held_out, self.truth) < training_loss(trial.held_out, self.truth):
            trial.fits = promoted.fits
            trial.finish(self.truth)
            trial.is_on_sample = False
            self._weights = {}

    def _strengthen_members(self) -> None:
        members = [trial for trial in self.members() if not trial.is_on_sample]
        waiting = {trial.name: self._strengthening.jobs(trial) for trial in members}
        while True:
            job = self._most_worthwhile(waiting) if len(self._running) < self._pool.size else None
            if job:
                self._start(waiting[job.trial.name].popleft(), np.inf, self.budget.kill_time)
            elif self._running:
                self._collect()
            else:
                return

    def _most_worthwhile(self, waiting: dict[str, deque[Job]]) -> Job | None:
        jobs = [queue[0] for queue in waiting.values() if queue]
        left = self.budget.time_at(1.0) - time.monotonic()
        return self._strengthening.most_worthwhile(jobs, self.weights(), left)
