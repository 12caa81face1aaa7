"""Classifiers that misbehave. They live apart so that a worker imports little to load them."""

import os
import signal
import sys
import threading
import time
from pathlib import Path

import numpy as np


class Constant:
    def fit(self, X, y):
        self.answer = y[0]
        return self

    def predict(self, X):
        return np.full(len(X), self.answer)


class Halves(Constant):
    def predict(self, X):
        return np.full(len(X), 0.5)


class Raises(Constant):
    def fit(self, X, y):
        print("noise on standard output", flush=True)
        raise RuntimeError("no luck")


class Dies(Constant):
    def fit(self, X, y):
        os._exit(7)


class Hangs(Constant):
    def fit(self, X, y):
        time.sleep(600)


class Dawdles(Constant):
    def fit(self, X, y):
        time.sleep(1)
        return super().fit(X, y)


class Signals(Constant):
    """At its nth fit, sends a signal to the process that runs it, if that is one of `pids`."""

    def __init__(self, log, nth, pids, number=signal.SIGINT):
        self.log, self.nth, self.pids, self.number = Path(log), nth, pids, number

    def fit(self, X, y):
        with self.log.open("ab", buffering=0) as log:
            log.write(b".")
            is_due = log.tell() == self.nth
        if is_due and os.getppid() in self.pids:
            os.kill(os.getppid(), self.number)
            time.sleep(600)
        return super().fit(X, y)


def standard_input(kept):
    """A job for a worker: whether its standard input is the null device, and whether a thread unpickles."""
    others = [frame for thread, frame in sys._current_frames().items() if thread != threading.get_ident()]
    is_reading = any("load" in frame.f_code.co_names for frame in others)
    return os.path.samestat(os.fstat(0), os.stat(os.devnull)), is_reading


def sleep(kept):
    print("asleep", flush=True)
    time.sleep(600)
