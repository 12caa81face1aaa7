"""Learners that misbehave."""

import os
import time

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
