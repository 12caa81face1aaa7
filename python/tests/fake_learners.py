"""Learners that misbehave."""

import os
import time
from dataclasses import dataclass

import numpy as np

from whichalgo._models.learner import Learner
from whichalgo._models.linear import Linear


class Raises(Learner):
    def fit(self, train, validation, resources):
        raise RuntimeError("no luck")


class Dies(Learner):
    def fit(self, train, validation, resources):
        os._exit(7)


class Hangs(Learner):
    def fit(self, train, validation, resources):
        time.sleep(600)


class Gobbles(Learner):
    def fit(self, train, validation, resources):
        self.hoard = np.ones(100_000_000)
        time.sleep(600)


class Dawdles(Linear):
    """Takes long enough for its memory to be looked at."""

    def fit(self, train, validation, resources):
        time.sleep(0.2)
        return super().fit(train, validation, resources)


@dataclass(frozen=True)
class Noisy(Learner):
    """It knows that the target is the first column, but for an error that another column gives."""

    column: int
    error: float
    ballast: int = 0
    seconds_per_row: float = 0.0

    def fit(self, train, validation, resources):
        line = np.polyfit(train.values[:, 0], train.target, 1)
        return _NoisyModel(self, line, bytes(self.ballast))


@dataclass(frozen=True)
class _NoisyModel:
    learner: Noisy
    line: np.ndarray
    ballast: bytes

    def predict(self, values):
        time.sleep(self.learner.seconds_per_row * len(values))
        return np.polyval(self.line, values[:, :1]) + self.learner.error * values[:, [self.learner.column]]
