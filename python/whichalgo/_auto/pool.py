"""Fits models in workers, where a crash, a hang or a lack of memory ends that one fit and no more."""

import pickle
import queue
import time
from concurrent.futures import Future, ThreadPoolExecutor
from contextlib import suppress
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
import psutil

from .. import _worker
from .._machine import free_in_container
from .._models.fitting import fit_split, rounds_of
from .._models.learner import Array, Learner, Model, Resources, Sample
from .._models.residuals import corrected, leaves_residuals
from .._splits import Split
from .trials import Fit

# The workers together may take this share of the memory that is free when the search starts.
_SHARE_OF_MEMORY = 0.8
# A worker's libraries take half of this before it fits anything.
_LEAST_BYTES_PER_WORKER = 700_000_000
# On fewer rows, the time to predict would be mostly that of the call.
_FEWEST_ROWS_TO_TIME = 200
_SHARE_BEFORE_CORRECTION = 0.8


@dataclass(frozen=True)
class Task:
    learner: Learner
    split: Split
    seed: int
    seconds: float
    """After this long, a learner that works in rounds ends with its best one."""
    deadline: float
    """It ends by this time of `time.monotonic` too, however late it starts."""
    kill_time: float
    rounds: int | None = None
    """A booster grows this many, and then needs no rows to stop on."""


class Pool:
    """Each of its threads drives one worker, which holds the rows. Where memory is short there are fewer."""

    def __init__(self, most_workers: int) -> None:
        memory = _SHARE_OF_MEMORY * min(psutil.virtual_memory().available, free_in_container())
        self.size = size = max(min(most_workers, int(memory // _LEAST_BYTES_PER_WORKER)), 1)
        self._threads = ThreadPoolExecutor(size)
        self._workers = [_worker.borrow() for _ in range(size)]
        self._loaded: set[_worker.Worker] = set()
        self._free: queue.SimpleQueue[int] = queue.SimpleQueue()
        self._busy: set[int] = set()
        self._is_closing = False
        self._most_bytes = max(int(memory / size), _LEAST_BYTES_PER_WORKER)
        for slot, worker in enumerate(self._workers):
            self._free.put(slot)
            # The imports run while the parent describes the table.
            worker.preload(__name__)

    def submit(self, sample: Sample, task: Task) -> Future[Fit]:
        return self._threads.submit(self._run, sample, task)

    def _run(self, sample: Sample, task: Task) -> Fit:
        slot = self._free.get()
        self._busy.add(slot)
        try:
            if self._is_closing:
                raise _worker.JobFailed("stopped", "the search ended", 0.0)
            if not self._workers[slot].is_usable():
                self._workers[slot] = _worker.borrow()
            worker = self._workers[slot]
            if worker not in self._loaded:
                worker.run(_keep, sample, time_limit=task.kill_time - time.monotonic())
                self._loaded.add(worker)
            limit = task.kill_time - time.monotonic()
            fit: Fit = worker.run(_fit, task, time_limit=limit, most_bytes=self._most_bytes)
            return fit
        finally:
            self._busy.discard(slot)
            self._free.put(slot)

    def close(self) -> None:
        """Ends the fits that still run, and keeps the other workers for the next search."""
        if self._is_closing:
            return
        self._is_closing = True
        for slot in list(self._busy):
            self._workers[slot].kill()
        self._threads.shutdown(cancel_futures=True)
        for worker in self._workers:
            if worker in self._loaded and worker.is_usable():
                with suppress(_worker.JobFailed):
                    worker.run(_keep, None)
            _worker.give_back(worker)


def _keep(kept: dict[str, Any], sample: Sample | None) -> None:
    kept["sample"] = sample


def _fit(kept: dict[str, Any], task: Task) -> Fit:
    # The monotonic clock is the machine's, so the parent's times hold here too.
    start = time.monotonic()
    resources = Resources(task.seed, deadline=min(start + task.seconds, task.deadline), rounds=task.rounds)
    train = kept["sample"].take(task.split.train)
    validation = kept["sample"].take(task.split.test)
    model = _model(task.learner, train, validation, resources)
    fitted = time.perf_counter()
    held_out = model.predict(validation.values) if len(validation) else np.empty(0)
    if len(validation) >= _FEWEST_ROWS_TO_TIME:
        per_row = (time.perf_counter() - fitted) / len(validation)
    else:
        per_row = _seconds_per_row(model, train.values[np.arange(_FEWEST_ROWS_TO_TIME) % len(train)])
    if not np.isfinite(held_out).all():
        raise ValueError("it predicts NaN or infinity")
    pickled = pickle.dumps(model, pickle.HIGHEST_PROTOCOL)
    return Fit(pickled, len(train), held_out, time.monotonic() - start, per_row, rounds_of(model))


def _model(learner: Learner, train: Sample, validation: Sample, resources: Resources) -> Model:
    if resources.rounds is not None:
        # The libraries want some rows to report on.
        return fit_split(learner, train, train.take(np.arange(1)), resources)
    if not leaves_residuals(learner, train):
        return fit_split(learner, train, validation, resources)
    now = time.monotonic()
    sooner = replace(resources, deadline=now + _SHARE_BEFORE_CORRECTION * (resources.deadline - now))
    model = fit_split(learner, train, validation, sooner)
    return model if resources.is_time_up() else corrected(model, train, resources)


def _seconds_per_row(model: Model, values: Array) -> float:
    start = time.perf_counter()
    model.predict(values)
    return (time.perf_counter() - start) / len(values)
