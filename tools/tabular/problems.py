"""The problems of `builtin:tabular`: every table at its own size, and the large ones at smaller sizes too."""

import csv
from collections.abc import Iterator
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

import whichalgo
from whichalgo import _splits
from whichalgo._targets import as_quantities

SAMPLE_SIZES = (1000, 5000, 20_000)
FOLDS = 4
# Groups of one origin that the two folders, or two donors, name differently.
SAME_ORIGIN = {
    "breasttumor": "breast-cancer",
    "kin8nm": "kin40k",
    "pwlinear": "2dplanes",
    "thyroid-newthyroid": "thyroid",
    "wpbc": "wisconsin-imaging",
}


@dataclass(frozen=True)
class Data:
    X: pd.DataFrame
    y: Any


@dataclass(frozen=True)
class Problem:
    name: str
    table: str
    group: str
    task: str
    rows: int
    attributes: int
    classes: int
    """0 where the folder's list does not give them."""
    path: Path
    target: str

    def load(self) -> Data:
        X, y = whichalgo.load(self.path, self.target)
        # A quantity of few values may have been read as classes.
        target = y.to_numpy() if self.task == "classification" else as_quantities(y)
        rows = _splits.sample(self._strata(target), self.rows, seed=0)
        return Data(X.take(rows).to_pandas(), target[rows])

    def split(self, data: Data, fold: int, seed: int = 0) -> _splits.Split:
        return _splits.Split.holding_out(_splits.deal(self._strata(data.y), FOLDS, seed, 0) == fold)

    def _strata(self, target: Any) -> Any:
        return _splits.strata(np.asarray(target), self.task == "regression")


def whole_tables(data: Path) -> Iterator[Problem]:
    """`data` holds the folders `tables` and `datasets`, each with its `problems.csv`."""
    for folder in (data / "tables", data / "datasets"):
        with (folder / "problems.csv").open(encoding="utf-8", newline="") as file:
            for row in csv.DictReader(file):
                yield Problem(
                    name=row["problem"],
                    table=row["problem"],
                    group=SAME_ORIGIN.get(row["group"], row["group"]),
                    task=row.get("task", "classification"),
                    rows=int(row["rows"]),
                    attributes=int(row["attributes"]),
                    classes=int(row.get("classes", 0)),
                    path=folder / row["file"],
                    target=row["target"],
                )


def all_problems(data: Path) -> Iterator[Problem]:
    for table in whole_tables(data):
        for size in SAMPLE_SIZES:
            if 1.5 * size < table.rows:
                yield replace(table, name=f"{table.name}-{size}-rows", rows=size)
        yield table
