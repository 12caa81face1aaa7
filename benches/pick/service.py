"""The Python side of `cargo bench --bench pick`: prints its picks and their median time as JSON."""

import json
import statistics
import sys
import time
from typing import Any

import numpy as np

import whichalgo


def timing(selector: whichalgo.Selector, requests: list[Any], rounds: int) -> dict[str, Any]:
    times = []
    for request in requests * rounds:
        start = time.perf_counter()
        selector.pick(request)
        times.append(time.perf_counter() - start)
    return {
        "given_as": type(requests[0]).__name__,
        "picks": [selector.pick(request).algorithm for request in requests],
        "microseconds": statistics.median(times) * 1e6,
    }


def main(store: str, method: str, rounds: str) -> None:
    database = whichalgo.open(f"builtin:{store}")
    selector = database.selector(method=method)
    named = database.export("features").to_arrow().select(selector.feature_names).to_pylist()
    lists = [list(request.values()) for request in named]
    arrays = list(np.array(lists, dtype=float))
    print(json.dumps([timing(selector, requests, int(rounds)) for requests in (lists, arrays, named)]))


if __name__ == "__main__":
    main(*sys.argv[1:])
