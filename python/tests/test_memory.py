"""Work that cannot fit in memory is refused before it starts."""

import subprocess
import sys

import pytest

ASKS_TOO_MUCH = """
import resource
import whichalgo

store = whichalgo.open(":memory:")
runs = [{"problem": "p", "algorithm": f"a{n}", "accuracy": 1 / (1 + n)} for n in range(20_000)]
store.ingest(results=runs, features=[{"problem": "p", "size": 1.0}], quiet=True)
queries = [{"problem": f"q{n}", "size": 2.0} for n in range(20_000)]
resource.setrlimit(resource.RLIMIT_DATA, (4 * 10**9, 4 * 10**9))
try:
    store.rank(features=queries, method="baseline", quiet=True)
except whichalgo.Error as error:
    print(error)
"""


@pytest.mark.skipif(sys.platform != "linux", reason="it caps memory as Linux does")
def test_advice_that_cannot_fit_is_refused_with_its_size():
    done = subprocess.run([sys.executable, "-c", ASKS_TOO_MUCH], capture_output=True, text=True, check=True)
    assert "20000 algorithms for 20000 problems" in done.stdout
    assert "GB of memory" in done.stdout
