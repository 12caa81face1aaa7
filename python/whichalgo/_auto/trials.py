"""A trial: one configuration, with the models that were fitted for it and how they did."""

import pickle
from dataclasses import dataclass, field

import numpy as np

from .._models.calibration import best_sharpness, logits, sharpened
from .._models.fitting import Average
from .._models.learner import Array, Learner, Model, Sample
from .._splits import Split

# A model that saw fewer rows than this share of another's would only drag their average down.
_LEAST_SHARE_OF_ROWS = 0.75


@dataclass(frozen=True)
class Fit:
    """One model. It stays pickled unless its trial joins the blend."""

    model: bytes
    training_rows: int
    held_out: Array
    seconds: float
    seconds_per_row: float
    """To predict."""
    rounds: int = 0
    """Of a booster."""


@dataclass
class Trial:
    name: str
    learner: Learner
    fits: dict[int, Fit] = field(default_factory=dict)
    """By the number of the split."""
    status: str = "running"
    reason: str | None = None
    seconds: float = 0.0
    held_out: Array = field(default_factory=lambda: np.empty(0))
    """The predictions for all the validation rows, once the trial has ended well."""
    sharpness: float | None = None
    is_on_sample: bool = False
    """Whether it has seen only a sample of a large table."""

    @property
    def seconds_per_fit(self) -> float:
        return float(np.mean([fit.seconds for fit in self.fits.values()] or [self.seconds]))

    def finish(self, truth: Sample) -> None:
        self.status = "ok"
        self.held_out = np.concatenate([fit.held_out for _, fit in sorted(self.fits.items())])
        if truth.classes:
            self.sharpness = best_sharpness(logits(self.held_out), truth)
            self.held_out = sharpened(self.held_out, self.sharpness)

    def final_fits(self, first_split: int) -> list[Fit]:
        """The models from that split on, or of the earlier ones where there are none."""
        numbers = [number for number in sorted(self.fits) if number >= first_split] or sorted(self.fits)
        fits = [self.fits[number] for number in numbers]
        most = max(fit.training_rows for fit in fits)
        # Without early stopping, the one model of all the rows is as good as it and the folds' together.
        least = most * (_LEAST_SHARE_OF_ROWS if self.learner.uses_validation else 0.97)
        return [fit for fit in fits if fit.training_rows >= least]

    def model(self, fits: list[Fit]) -> Model:
        return Average([pickle.loads(fit.model) for fit in fits], self.sharpness)


@dataclass(frozen=True)
class Job:
    """One model that a trial is to get."""

    trial: Trial
    number: int
    """Of the split: first those of the trials, then the further ones."""
    split: Split
    is_promotion: bool = False
    """Whether it takes the place of the trial's fit on a sample."""
    rounds: int | None = None
    """For a booster on all rows."""
