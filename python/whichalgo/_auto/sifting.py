"""On a table that is too large for many trials, they run on a sample, and only the leaders on all rows."""

from dataclasses import dataclass

from .. import _splits
from .._models.learner import Learner, Sample, training_loss
from .._models.linear import Linear
from .._splits import Split
from .trials import Trial
from .validation import Validation

_FEWEST_ROWS = 50_000
_FEWEST_SAMPLED_ROWS = 10_000
# About what a booster takes for one row, one tree a round and a few columns.
_SECONDS_PER_ROW = 20e-6
_COLUMNS_THAT_DOUBLE_IT = 20
_MOST_SHARE_PER_FIT = 0.1
_SHARE_PER_SAMPLED_FIT = 0.015
_LEAST_GROWTH = 2.0
# Deep trees gain most from further rows, so they lead if a sample puts them within this factor of the best.
_HANDICAP = 1.1

DEEP_TREES = ("lightgbm_deep", "lightgbm_deep_regressor")


def gains_from_rows(learner: Learner) -> bool:
    """The others take only so many rows, or could not be stopped in time on all."""
    return learner.ends_in_time or learner == Linear()


@dataclass(frozen=True)
class Sieve:
    sample: Sample
    whole: Split
    rows: int
    """How many of its training rows the trials get."""
    seed: int

    @classmethod
    def of(cls, sample: Sample, validation: Validation, seconds: float, seed: int) -> "Sieve | None":
        """None where there is time to try configurations on all rows."""
        whole, *others = validation.trial_splits
        trees = sample.classes if sample.classes > 2 else 1
        per_row = _SECONDS_PER_ROW * trees * (1 + len(sample.levels) / _COLUMNS_THAT_DOUBLE_IT)
        rows = len(whole.train)
        if others or rows < _FEWEST_ROWS or rows * per_row < _MOST_SHARE_PER_FIT * seconds:
            return None
        sampled = max(int(_SHARE_PER_SAMPLED_FIT * seconds / per_row), _FEWEST_SAMPLED_ROWS)
        return cls(sample, whole, sampled, seed)

    @property
    def share(self) -> float:
        return self.rows / len(self.whole.train)

    def split(self, rows: int) -> Split:
        """It validates on the same rows whatever its size, so that all trials can be compared and blended."""
        strata = _splits.strata(self.sample.target[self.whole.train], not self.sample.classes)
        return Split(self.whole.train[_splits.sample(strata, rows, self.seed)], self.whole.test)

    def split_within(self, trial: Trial, seconds: float, may_be_partial: bool) -> Split | None:
        """The most rows that this trial can be expected to learn in that time, if that is worth it."""
        rows = int(self.rows * seconds / max(trial.seconds_per_fit, 1e-3))
        if rows >= len(self.whole.train):
            return self.whole
        return self.split(rows) if may_be_partial and rows >= _LEAST_GROWTH * self.rows else None


def leaders(trials: list[Trial], truth: Sample) -> list[Trial]:
    """The likeliest to be best on all rows come first."""

    def prospect(trial: Trial) -> float:
        return training_loss(trial.held_out, truth) / (_HANDICAP if trial.name in DEEP_TREES else 1.0)

    return sorted(trials, key=prospect)
