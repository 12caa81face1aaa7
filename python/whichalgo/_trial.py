"""The child process that fits and scores, one trial after another, for `_runner`."""

import os
import pickle
import queue
import sys
import threading
import time
import warnings
from typing import Any, BinaryIO

import numpy as np

from ._frames import take


def serve() -> None:
    """Answers each request twice: once when it is loaded and the clock may start, then with the result."""
    requests = os.fdopen(os.dup(0), "rb")
    answers = os.fdopen(os.dup(1), "wb")
    # What an estimator prints must not mix with the answers.
    os.dup2(2, 1)
    warnings.simplefilter("ignore")
    waiting: queue.SimpleQueue[Any] = queue.SimpleQueue()
    threading.Thread(target=_listen, args=(requests, waiting), daemon=True).start()
    while True:
        sys.path[:], data, estimator, held_out = waiting.get()
        try:
            loaded = (*pickle.loads(data), pickle.loads(estimator))
        except Exception as error:
            _send(answers, _describe(error))
            continue
        _send(answers, None)
        _send(answers, _attempt(*loaded, held_out=held_out))


def _listen(requests: BinaryIO, waiting: queue.SimpleQueue[Any]) -> None:
    try:
        while True:
            waiting.put(pickle.load(requests))
    finally:
        # The parent has gone, perhaps killed: do not fit on for nobody.
        os._exit(0)


def _send(answers: BinaryIO, answer: object) -> None:
    pickle.dump(answer, answers)
    answers.flush()


def _describe(error: BaseException) -> str:
    return f"{type(error).__name__}: {error}"


def _attempt(X: Any, y: Any, model: Any, *, held_out: Any) -> dict[str, Any]:
    train, test = np.flatnonzero(~held_out), np.flatnonzero(held_out)
    X_train, X_test = take(X, train), take(X, test)
    start = time.process_time()
    try:
        model.fit(X_train, y[train])
        right = np.asarray(model.predict(X_test)).reshape(len(test)) == y[test]
    except Exception as error:
        status = "memout" if isinstance(error, MemoryError) else "crash"
        return {"status": status, "runtime": time.process_time() - start, "reason": _describe(error)}
    runtime = time.process_time() - start
    recalls = [right[y[test] == name].mean() for name in np.unique(y[test])]
    scores = {"accuracy": float(right.mean()), "balanced_accuracy": float(np.mean(recalls))}
    return {"status": "ok", "runtime": runtime, **scores}
