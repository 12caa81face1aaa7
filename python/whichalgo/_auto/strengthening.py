"""Which further models the members of the blend get, and in what order."""

import math
from collections import deque
from dataclasses import dataclass

import numpy as np

from .._splits import Split
from .trials import Job, Trial
from .validation import Validation

# A booster gains more from its first models on all rows than from further folds.
_REFITS = 2
# More rows bear more rounds, up to this factor.
_MOST_GROWTH_OF_ROUNDS = 1.25
_MARGIN = 1.15
# A refit that the deadline cuts a little short is nearly as good.
_MARGIN_FOR_REFITS = 0.8
_LEAST_WEIGHT_FOR_A_SECOND_MODEL = 0.3
_MARGIN_FOR_SECOND_MODELS = 1.5


@dataclass(frozen=True)
class Strengthening:
    validation: Validation
    rows: int
    is_sifted: bool
    """Whether the trials began on a sample."""
    is_brief: bool
    """Whether members get only the models that they cannot do without."""

    @property
    def lacks_second_models(self) -> bool:
        """Whether a trial is one model, which predicts together with any further ones."""
        validation = self.validation
        return len(validation.trial_splits) == 1 and not (
            self.is_sifted or validation.trials_lack_latest_rows
        )

    def jobs(self, trial: Trial) -> deque[Job]:
        first = len(self.validation.trial_splits)
        every_row = Split.holding_out(np.zeros(self.rows, dtype=bool))
        if not trial.learner.uses_validation:
            return deque([Job(trial, first, every_row)])
        splits = self.validation.further_splits
        if self.is_brief:
            splits = splits[:first] if self.validation.trials_lack_latest_rows else []
        rounds = None if self.is_brief else self._rounds_for_every_row(trial)
        refits = [Job(trial, first + at, every_row, rounds=rounds) for at in range(_REFITS) if rounds]
        folds = [Job(trial, number, split) for number, split in enumerate(splits, first + len(refits))]
        return deque(refits + folds)

    def most_worthwhile(self, jobs: list[Job], weights: dict[str, float], seconds: float) -> Job | None:
        """None if no job fits in these seconds."""
        affordable = [job for job in jobs if self._seconds_needed(job) < seconds]
        return max(affordable, key=lambda job: self._gain_per_second(job, weights), default=None)

    def seconds_for_second_models(self, members: list[Trial], weights: dict[str, float]) -> float:
        """A weighty member of one model gains more from a second than the blend does from a late trial."""
        weighty = [trial for trial in members if weights[trial.name] >= _LEAST_WEIGHT_FOR_A_SECOND_MODEL]
        return _MARGIN_FOR_SECOND_MODELS * sum(own.seconds_per_fit for own in weighty if len(own.fits) == 1)

    def _rounds_for_every_row(self, trial: Trial) -> int | None:
        """None unless the trial is a booster whose folds show how many it needs."""
        if not trial.learner.is_booster or self.validation.trials_lack_latest_rows:
            return None
        rounds = [
            fit.rounds * min(self.rows / fit.training_rows, _MOST_GROWTH_OF_ROUNDS)
            for fit in trial.fits.values()
        ]
        return round(float(np.mean(rounds))) or None

    def _seconds_needed(self, job: Job) -> float:
        margin = _MARGIN_FOR_REFITS if job.rounds and job.trial.learner.ends_in_time else _MARGIN
        if not self.is_sifted and job.rounds is None:
            return margin * job.trial.seconds_per_fit
        # The trial had only a part of the rows.
        first = job.trial.fits[0]
        return margin * first.seconds * len(job.split.train) / first.training_rows

    def _gain_per_second(self, job: Job, weights: dict[str, float]) -> float:
        models: float = job.number if job.trial.learner.uses_validation else 1
        if self.validation.trials_lack_latest_rows:
            # The trials' own models count for little, so each member first gets one that knows those rows.
            models = job.number - len(self.validation.trial_splits) + 0.01
        # The variance of a mean of n models falls by 1 / (n (n + 1)) with one more.
        return weights[job.trial.name] / (models * (models + 1)) / math.sqrt(job.trial.seconds_per_fit)
