"""Runs trials in a child process, since only a process can be stopped at a time limit or crash alone.

It is a plain subprocess because Dask's workers are daemons, which `multiprocessing` refuses children.
"""

import contextlib
import os
import pickle
import queue
import subprocess
import sys
import threading
import time
from dataclasses import dataclass
from typing import Any

from ._errors import InputError

_ONE_THREAD = {f"{pool}_NUM_THREADS": "1" for pool in ("OMP", "OPENBLAS", "MKL")} | {
    "LOKY_MAX_CPU_COUNT": "1"
}
# Ctrl-C is for the parent to handle: in the child it would pass for a crash.
_START = """
import signal, sys
signal.signal(signal.SIGINT, signal.SIG_IGN)
sys.path[:] = sys.argv[1:]
from whichalgo._trial import serve
serve()
"""
_GONE = (EOFError, OSError, pickle.UnpicklingError)


@dataclass(frozen=True)
class Trial:
    """One estimator on one block. `data` and `estimator` are pickled once for all their trials."""

    key: dict[str, Any]
    data: bytes
    estimator: bytes
    held_out: Any
    time_limit: float | None


class _Child:
    def __init__(self) -> None:
        command = [sys.executable, "-c", _START, *sys.path]
        self.process = subprocess.Popen(
            command,
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            env=os.environ | _ONE_THREAD,
        )
        assert self.process.stdin and self.process.stdout
        self.requests, self.answers = self.process.stdin, self.process.stdout

    def run(self, trial: Trial) -> dict[str, Any]:
        try:
            pickle.dump((sys.path, trial.data, trial.estimator, trial.held_out), self.requests)
            self.requests.flush()
            refusal = pickle.load(self.answers)
        except _GONE:
            refusal = "the process ended"
        if refusal is not None:
            raise InputError(
                f"a worker cannot load {trial.key['algorithm']!r} and {trial.key['problem']!r} ({refusal}); "
                "install the same packages on every worker"
            )
        return self._result(trial.time_limit)

    def _result(self, time_limit: float | None) -> dict[str, Any]:
        start = time.monotonic()
        alarm = threading.Timer(time_limit or threading.TIMEOUT_MAX, self.process.kill)
        alarm.daemon = True
        alarm.start()
        try:
            result: dict[str, Any] = pickle.load(self.answers)
            return result
        except _GONE:
            elapsed = time.monotonic() - start
            self.stop()
            if time_limit and elapsed >= time_limit:
                return {"status": "timeout", "runtime": time_limit, "reason": f"stopped at {time_limit:g} s"}
            reason = f"the process ended with status {self.process.returncode}"
            return {"status": "crash", "runtime": elapsed, "reason": reason}
        finally:
            alarm.cancel()
            alarm.join()

    def stop(self) -> None:
        self.process.kill()
        self.process.wait()
        self.answers.close()
        with contextlib.suppress(OSError):
            self.requests.close()


_idle: queue.SimpleQueue[_Child] = queue.SimpleQueue()


def run(trial: Trial) -> dict[str, Any]:
    """The trial's row of results. A failure is a result too."""
    child = _living_child() or _Child()
    try:
        result = child.run(trial)
    except BaseException:
        child.stop()
        raise
    _idle.put(child)
    return {**trial.key, "cutoff": trial.time_limit, **result}


def stop_idle_children() -> None:
    while child := _living_child():
        child.stop()


def _living_child() -> _Child | None:
    with contextlib.suppress(queue.Empty):
        while (child := _idle.get_nowait()).process.poll() is not None:
            child.stop()
        return child
    return None
