"""Measures the classifiers of `builtin:sklearn` on a folder of datasets, into a store.

    python tools/build_sklearn.py ../shared/data/datasets sklearn.whichalgo

The folder holds `problems.csv` (problem, group, file, target). After an interruption, the same command goes
on where it stopped. `tools/build-builtin` turns the store into the file that the crate bundles.
"""

import argparse
import csv
import json
import platform
import tempfile
from pathlib import Path
from typing import Any

import lightgbm
import numpy
import scipy
import sklearn
import xgboost

import whichalgo

# The time limit is on the clock. It is generous so that a busy machine causes no failures.
SETTINGS: dict[str, Any] = {"folds": 10, "repetitions": 1, "time_limit": 3600.0, "seed": 0}
MAX_ROWS = 1000
# At the full cap, the five datasets of 100 classes or over 1,000 attributes would take much of the time.
MAX_ROWS_IF_COSTLY = 300


def provenance() -> dict[str, str]:
    """The versions, the benchmark's settings, and every setting of every classifier."""
    packages = (lightgbm, numpy, scipy, sklearn, whichalgo, xgboost)
    tags = {f"version.{package.__name__}": package.__version__ for package in packages}
    tags |= {"version.python": platform.python_version(), "machine": platform.machine()}
    tags |= {name: str(value) for name, value in SETTINGS.items()}
    tags |= {"max_rows": str(MAX_ROWS), "max_rows_if_costly": str(MAX_ROWS_IF_COSTLY)}
    for name in whichalgo.ESTIMATORS:
        encoder, model = whichalgo.estimator(name, seed=SETTINGS["seed"])
        settings = {type(step).__name__: step.get_params() for step in (encoder, model.classifier)}
        tags[f"settings.{name}"] = json.dumps(settings)
    return tags


def row_cap(X: Any, y: Any) -> int:
    return MAX_ROWS_IF_COSTLY if len(y.unique()) >= 100 or X.num_columns > 1000 else MAX_ROWS


def measure(folder: Path, store: Path, jobs: int) -> None:
    with (folder / "problems.csv").open(encoding="utf-8", newline="") as file:
        problems = list(csv.DictReader(file))
    datasets = {row["problem"]: whichalgo.load(folder / row["file"], row["target"]) for row in problems}
    groups = {row["problem"]: row["group"] for row in problems}
    for cap in sorted({row_cap(*data) for data in datasets.values()}):
        part = {name: data for name, data in datasets.items() if row_cap(*data) == cap}
        runs = whichalgo.benchmark(part, store=store, groups=groups, max_rows=cap, n_jobs=jobs, **SETTINGS)
        print(f"{len(runs)} runs made on at most {cap} rows", *runs.notices, sep="\n")


def gather(journal: Path, store: Path) -> None:
    """Makes the benchmark's many commits one ingest, tagged with how the runs were made."""
    measured = whichalgo.open(journal, read_only=True)
    with tempfile.TemporaryDirectory(dir=store.parent) as folder:
        draft = Path(folder) / store.name
        with whichalgo.open(draft) as database:
            database.ingest(
                results=measured.export("runs").to_arrow().drop_columns("ingest"),
                features=measured.export("features"),
                problems=measured.export("problems"),
                source="tools/build_sklearn.py",
                tag=provenance(),
            )
        draft.replace(store)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("datasets", type=Path, help="the folder of datasets")
    parser.add_argument(
        "store", type=Path, help="the store to make; runs collect beside it, in STORE.journal"
    )
    parser.add_argument("--jobs", type=int, default=1, help="runs at once")
    arguments = parser.parse_args()
    if arguments.store.exists():
        parser.error(f"{arguments.store} exists already; name a new file")
    journal = Path(f"{arguments.store}.journal")
    measure(arguments.datasets, journal, arguments.jobs)
    gather(journal, arguments.store)


if __name__ == "__main__":
    main()
