"""scikit-learn's forests on a store's exports. Usage: peers.py TASK FOLDER SEED; prints figures as JSON."""

import json
import sys
import time
from collections.abc import Callable
from pathlib import Path
from typing import TypeAlias

import numpy as np
import pandas as pd
from numpy.typing import NDArray
from scipy.stats import rankdata
from sklearn.ensemble import ExtraTreesRegressor, RandomForestRegressor

Array = NDArray[np.float64]
Mask = NDArray[np.bool_]
Figures = dict[str, float]
Forest: TypeAlias = RandomForestRegressor | ExtraTreesRegressor


def read(file: Path) -> pd.DataFrame:
    return pd.read_csv(file, dtype={"problem": str, "algorithm": str})


class Store:
    """Problems by row and algorithms by column. Every result must be known."""

    def __init__(self, folder: Path) -> None:
        self.folder = folder
        summary = read(folder / "summary.csv").pivot(index="problem", columns="algorithm")
        self.problems = summary.index
        self.ranks: Array = summary["rank"].to_numpy(float)
        self.labels: Array = summary["appropriate"].to_numpy(float)
        values = summary["value"].to_numpy(float)
        minimised = (values * (self.ranks - self.ranks.mean())).sum() > 0
        self.costs: Array = values if minimised else -values
        self.regrets: Array = self.costs - self.costs.min(axis=1, keepdims=True)
        features = read(folder / "features.csv").set_index("problem").reindex(self.problems)
        self.features: Array = features.fillna(features.median()).fillna(0).clip(-1e30, 1e30).to_numpy(float)

    def splits(self) -> list[Mask]:
        """The problems held out in each split."""
        by_split = read(self.folder / "splits.csv").groupby("split")["problem"]
        return [self.problems.isin(problems) for _, problems in by_split]

    def held_out(self, table: Array) -> Array:
        return np.vstack([table[test] for test in self.splits()])

    def predict(self, forest: Forest, targets: Array) -> Array:
        """Predictions in the order of `held_out`."""
        x = self.features
        return np.vstack([forest.fit(x[~test], targets[~test]).predict(x[test]) for test in self.splits()])

    def regret(self, costs: Array) -> float:
        return float(self.held_out(self.regrets)[np.arange(len(costs)), costs.argmin(axis=1)].mean())

    def spearman(self, ranks: Array) -> float:
        truth, guess = self.held_out(self.ranks), rankdata(ranks.round(9), axis=1)
        truth, guess = (each - each.mean(axis=1, keepdims=True) for each in (truth, guess))
        sizes = np.linalg.norm(truth, axis=1) * np.linalg.norm(guess, axis=1).clip(1e-12)
        return float(((truth * guess).sum(axis=1)[sizes > 0] / sizes[sizes > 0]).mean())


def selectors(store: Store, seed: int) -> Figures:
    costs = store.predict(RandomForestRegressor(max_features=0.33, random_state=seed), store.costs)
    ranks = store.predict(ExtraTreesRegressor(max_features=0.33, random_state=seed), store.ranks)
    means = np.vstack([np.tile(store.costs[~test].mean(axis=0), (test.sum(), 1)) for test in store.splits()])
    return {"gap_closed": 1 - store.regret(costs) / store.regret(means), "spearman": store.spearman(ranks)}


def labels(store: Store, seed: int) -> Figures:
    forest = ExtraTreesRegressor(max_features=0.33, min_samples_leaf=2, random_state=seed)
    chances, truth = store.predict(forest, store.labels), store.held_out(store.labels)
    bins = np.minimum(10 * chances, 9).astype(int).ravel()
    return {
        "hamming_loss": float(((chances > 0.5) != truth).mean()),
        "calibration_error": float(np.abs(np.bincount(bins, (chances - truth).ravel())).sum() / truth.size),
        "spearman": store.spearman(store.predict(forest, store.ranks)),
        "regret": store.regret(store.predict(forest, store.regrets)),
    }


def portfolio(store: Store, _seed: int) -> Figures:
    """Keeps adding the algorithm that most lowers the mean training regret of the best so far."""
    reached = []
    for test in store.splits():
        regrets = store.regrets[~test]
        order: list[int] = []
        for _ in range(10):
            order.append(int(regrets.mean(axis=0).argmin()))
            regrets = np.minimum(regrets, regrets[:, order[-1:]])
        reached.append(np.minimum.accumulate(store.regrets[test][:, order], axis=1))
    means = np.vstack(reached).mean(axis=0)
    return {"regret_at_5": float(means[4]), "regret_at_10": float(means[9])}


def like_art(store: Store, seed: int) -> Forest:
    """As many trees, as many features per split, and the same least size of a node that splits."""
    tries = store.features.shape[1].bit_length()
    return RandomForestRegressor(100, max_features=tries, min_samples_split=6, random_state=seed)


def ranker(store: Store, seed: int) -> Figures:
    return {"spearman": store.spearman(store.predict(like_art(store, seed), store.ranks))}


def fit_time(store: Store, seed: int) -> Figures:
    seconds = []
    for _ in range(3):
        start = time.process_time()
        like_art(store, seed).fit(store.features, store.ranks)
        seconds.append(time.process_time() - start)
    return {"seconds": min(seconds)}


TASKS: dict[str, Callable[[Store, int], Figures]] = {
    "selectors": selectors,
    "labels": labels,
    "portfolio": portfolio,
    "ranker": ranker,
    "time": fit_time,
}

if __name__ == "__main__":
    print(json.dumps(TASKS[sys.argv[1]](Store(Path(sys.argv[2])), int(sys.argv[3]))))
