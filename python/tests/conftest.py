import subprocess
import sys
import textwrap
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

import whichalgo

ROOT = Path(__file__).parents[2]
CASES = ROOT / "tests/fixtures/cases"
CHURN = ROOT / "examples/churn.csv"

posix = pytest.mark.skipif(sys.platform == "win32", reason="needs POSIX signals or pipes")


def run_command(*arguments, **options):
    line = [sys.executable, "-m", "whichalgo", *map(str, arguments)]
    return subprocess.run(line, capture_output=True, text=True, encoding="utf-8", **options)


def run_script(script, *arguments):
    """A process of its own, so that a deadlock or a signal cannot take the tests with it."""
    line = [sys.executable, "-c", textwrap.dedent(script), *map(str, arguments)]
    return subprocess.run(line, capture_output=True, text=True, timeout=300, cwd=Path(__file__).parent)


def messy_dataset(rows=150, seed=0):
    """Three classes named by strings, set by one number and one category, with gaps in both kinds."""
    random = np.random.RandomState(seed)
    size, colour = random.normal(size=rows), random.choice(["red", "green", "blue"], rows)
    y = pd.Series(np.where(colour == "red", "poppy", np.where(size > 0, "oak", "moss")), name="plant")
    X = pd.DataFrame(
        {
            "size": size,
            "colour": pd.Categorical(colour),
            "soil": random.choice(["clay", "sand"], rows),
            "age": random.randint(0, 50, rows).astype(float),
            "shaded": random.rand(rows) < 0.5,
        }
    )
    X.loc[::9, "age"] = np.nan
    X.loc[::11, "soil"] = None
    return X, y


@pytest.fixture
def messy():
    return messy_dataset()


@pytest.fixture
def lab(tmp_path):
    """A small store, in which `tree` wins everywhere and `knn` was never run on p2."""
    with whichalgo.open(tmp_path / "lab.whichalgo") as database:
        database.ingest(results=CASES / "absent-runs.csv", features=CASES / "k-exceeds-problems.csv")
        yield database
