"""Child processes that run jobs, since only a process can be stopped at a time limit or crash alone.

They are plain subprocesses because Dask's workers are daemons, which `multiprocessing` refuses children.
"""

import atexit
import contextlib
import importlib
import math
import os
import pickle
import queue
import subprocess
import sys
import threading
import time
import warnings
from collections.abc import Callable
from typing import Any

import psutil

_ONE_THREAD = {
    "OMP_NUM_THREADS": "1",
    "OPENBLAS_NUM_THREADS": "1",
    "MKL_NUM_THREADS": "1",
    "LOKY_MAX_CPU_COUNT": "1",
}
# Ctrl-C is for the parent to handle: in the child it would pass for a crash.
_START = """
import signal, sys
signal.signal(signal.SIGINT, signal.SIG_IGN)
sys.path[:] = sys.argv[2:]
from whichalgo._worker import serve
serve(int(sys.argv[1]))
"""
_SECONDS_PER_LOOK = 0.05
_SECONDS_PER_LOOK_AT_PARENT = 0.5
_IDLE_SECONDS = 30.0
_GONE = (EOFError, OSError, pickle.UnpicklingError)


class JobFailed(Exception):
    """A job raised an exception, took its process down, or ran out of time."""

    def __init__(self, status: str, reason: str, seconds: float) -> None:
        super().__init__(status, reason, seconds)
        self.status = status
        self.reason = reason
        self.seconds = seconds


class _Watchdog(threading.Thread):
    """Kills a process whose job takes too long or too much memory."""

    def __init__(
        self, process: subprocess.Popen[bytes], time_limit: float | None, most_bytes: int | None
    ) -> None:
        super().__init__(daemon=True)
        self._process = process
        self._time_limit = math.inf if time_limit is None else max(time_limit, 0.0)
        self._most_bytes = most_bytes
        self._start_time = time.monotonic()
        self._dismissed = threading.Event()
        self._verdict: JobFailed | None = None

    def run(self) -> None:
        while not self._verdict and not self._dismissed.wait(_SECONDS_PER_LOOK):
            self._verdict = self._breach()
        if self._verdict:
            self._process.kill()

    def _breach(self) -> JobFailed | None:
        seconds = time.monotonic() - self._start_time
        if seconds >= self._time_limit:
            return JobFailed("timeout", f"stopped at {self._time_limit:.3g} s", self._time_limit)
        with contextlib.suppress(psutil.Error):
            if self._most_bytes and psutil.Process(self._process.pid).memory_info().rss > self._most_bytes:
                return JobFailed("memout", f"stopped at {self._most_bytes / 1e9:.2g} GB of memory", seconds)
        return None

    def dismiss(self) -> None:
        self._dismissed.set()
        self.join()

    def failure(self) -> JobFailed:
        """Why the process has ended."""
        reason = f"the process ended with status {self._process.returncode}"
        return self._verdict or JobFailed("crash", reason, time.monotonic() - self._start_time)


class Worker:
    """Runs one job at a time. What a job puts in `kept` stays there for the next ones."""

    def __init__(self) -> None:
        command = [sys.executable, "-c", _START, str(os.getpid()), *sys.path]
        environment = os.environ | _ONE_THREAD
        self.process = subprocess.Popen(
            command, stdin=subprocess.PIPE, stdout=subprocess.PIPE, env=environment
        )
        assert self.process.stdin and self.process.stdout
        self._requests = self.process.stdin
        self._answers = self.process.stdout
        self._parent = os.getpid()

    def run(
        self,
        job: Callable[..., Any],
        *arguments: Any,
        time_limit: float | None = None,
        most_bytes: int | None = None,
    ) -> Any:
        """Calls `job(kept, *arguments)` in the child. Any failure but an exception ends the child."""
        watchdog = _Watchdog(self.process, time_limit, most_bytes)
        watchdog.start()
        try:
            self._send(pickle.dumps((job, arguments), pickle.HIGHEST_PROTOCOL))
            answer = pickle.load(self._answers)
        except _GONE:
            self.stop()
            raise watchdog.failure() from None
        except BaseException:
            self.stop()
            raise
        finally:
            watchdog.dismiss()
        if isinstance(answer, JobFailed):
            raise answer
        return answer

    def preload(self, module: str) -> None:
        """Has the child import a module, without waiting for it."""
        with contextlib.suppress(OSError):
            self._send(module)

    def _send(self, request: bytes | str) -> None:
        pickle.dump((sys.path, os.getcwd(), request), self._requests, pickle.HIGHEST_PROTOCOL)
        self._requests.flush()

    def kill(self) -> None:
        """Ends the job that another thread waits for."""
        self.process.kill()

    def is_usable(self) -> bool:
        # After a fork, the pipes are still the parent's to use.
        return self._parent == os.getpid() and self.process.poll() is None

    def stop(self) -> None:
        if self._parent == os.getpid():
            self.process.kill()
            self.process.wait()
        self._answers.close()
        with contextlib.suppress(OSError):
            self._requests.close()


_idle: queue.SimpleQueue[Worker] = queue.SimpleQueue()
_reaper: threading.Timer | None = None


def borrow() -> Worker:
    """An idle worker, which has its imports behind it, or else a new one."""
    return _idle_worker() or Worker()


def give_back(worker: Worker) -> None:
    """Keeps it for a while, since starting another takes a second or two."""
    _idle.put(worker)
    global _reaper
    if _reaper is not None:
        _reaper.cancel()
    _reaper = threading.Timer(_IDLE_SECONDS, _stop_idle_workers)
    _reaper.daemon = True
    _reaper.start()


@atexit.register
def _stop_idle_workers() -> None:
    while worker := _idle_worker():
        worker.stop()


def _idle_worker() -> Worker | None:
    with contextlib.suppress(queue.Empty):
        while not (worker := _idle.get_nowait()).is_usable():
            worker.stop()
        return worker
    return None


def serve(parent: int) -> None:
    """The child's side: answers each request with the job's result, or with a `JobFailed`.

    It reads only between jobs. On Windows, loading NumPy hangs while a thread waits on standard input.
    """
    requests = os.fdopen(os.dup(0), "rb")
    answers = os.fdopen(os.dup(1), "wb")
    # What an estimator reads or prints must not mix with the requests and answers.
    os.dup2(os.open(os.devnull, os.O_RDONLY), 0)
    os.dup2(2, 1)
    warnings.simplefilter("ignore")
    threading.Thread(target=_end_with, args=(parent,), daemon=True).start()
    kept: dict[str, Any] = {}
    while True:
        try:
            sys.path[:], folder, request = pickle.load(requests)
        except _GONE:
            os._exit(0)
        os.chdir(folder)
        if isinstance(request, str):
            importlib.import_module(request)
        else:
            answers.write(_answer(request, kept))
            answers.flush()


def _end_with(parent: int) -> None:
    """Once the parent has gone, perhaps killed, there is nobody to fit for."""
    with contextlib.suppress(psutil.NoSuchProcess):
        process = psutil.Process(parent)
        while process.is_running() and process.status() != psutil.STATUS_ZOMBIE:
            time.sleep(_SECONDS_PER_LOOK_AT_PARENT)
    os._exit(0)


def _answer(request: bytes, kept: dict[str, Any]) -> bytes:
    start = time.process_time()
    try:
        job, arguments = pickle.loads(request)
        return pickle.dumps(job(kept, *arguments), pickle.HIGHEST_PROTOCOL)
    except Exception as error:
        status = "memout" if isinstance(error, MemoryError) else "crash"
        return pickle.dumps(
            JobFailed(status, f"{type(error).__name__}: {error}", time.process_time() - start)
        )
