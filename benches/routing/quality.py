"""Routes each question of a dataset to a language model, and sets whichalgo's frontier beside its peers'.

    python benches/routing/quality.py [FOLDER]

The folder has `features.parquet` with an `embedding`, `runs.parquet` with `accuracy` and `price`, and
`problems.csv` with a `fold`. Every router is trained without the fold that it answers. Its weight is swept,
the points (mean price, accuracy) are joined, and the accuracy is averaged over 50 budgets from the cheapest
model's price to that of the most accurate. It needs pandas, PyArrow and scikit-learn.
"""

import argparse
import time
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path
from typing import TypeAlias

import numpy as np
import pandas as pd
from numpy.typing import NDArray
from sklearn.cluster import KMeans
from sklearn.linear_model import RidgeCV
from sklearn.neighbors import KNeighborsRegressor

import whichalgo

Floats: TypeAlias = NDArray[np.float64]
Peer: TypeAlias = Callable[[Floats, Floats, Floats], Floats]
"""From the training vectors and their scores, each model's expected score for new vectors."""

ROUTING = Path(__file__).resolve().parents[3] / "shared/data/routing"
BUDGETS = 50


@dataclass(frozen=True)
class Questions:
    vectors: Floats
    scores: Floats
    prices: Floats
    folds: NDArray[np.int64]

    @classmethod
    def read(cls, folder: Path) -> "Questions":
        features = pd.read_parquet(folder / "features.parquet").set_index("problem")
        runs = pd.read_parquet(folder / "runs.parquet")
        folds = pd.read_csv(folder / "problems.csv").set_index("problem")["fold"]
        vectors = np.stack(features["embedding"].tolist())
        scores = runs.pivot(index="problem", columns="algorithm", values="accuracy").loc[features.index]
        return cls(
            vectors / np.linalg.norm(vectors, axis=1, keepdims=True),
            scores.to_numpy(),
            runs.groupby("algorithm")["price"].mean()[scores.columns].to_numpy(),
            folds[features.index].to_numpy(),
        )

    def mean_accuracy(self, points: Floats) -> float:
        """Of the line through points of price and accuracy."""
        price, accuracy = points[np.argsort(points[:, 0])].T
        budgets = np.linspace(self.prices.min(), self.prices[self.scores.mean(axis=0).argmax()], BUDGETS)
        return float(np.interp(budgets, price, accuracy).mean())

    def points(self, peer: Peer) -> Floats:
        expected = np.empty_like(self.scores)
        for fold in np.unique(self.folds):
            is_new = self.folds == fold
            expected[is_new] = peer(self.vectors[~is_new], self.scores[~is_new], self.vectors[is_new])
        points = []
        for weight in np.r_[0, np.geomspace(1e-3, 1e2, 150)] / self.prices.max():
            picks = (expected - weight * self.prices).argmax(axis=1)
            points.append([self.prices[picks].mean(), self.scores[np.arange(len(picks)), picks].mean()])
        return np.array(points)


def no_features(_: Floats, scores: Floats, new: Floats) -> Floats:
    return np.tile(scores.mean(axis=0), (len(new), 1))


def ridge(vectors: Floats, scores: Floats, new: Floats) -> Floats:
    return np.asarray(RidgeCV(np.geomspace(1, 1000, 13)).fit(vectors, scores).predict(new))


def neighbours(vectors: Floats, scores: Floats, new: Floats) -> Floats:
    return np.asarray(KNeighborsRegressor(100).fit(vectors, scores).predict(new))


def clusters(vectors: Floats, scores: Floats, new: Floats) -> Floats:
    model = KMeans(60, random_state=0).fit(vectors)
    means = np.stack([scores[model.labels_ == cluster].mean(axis=0) for cluster in range(60)])
    return np.asarray(means[model.transform(new).argsort(axis=1)[:, :4]].mean(axis=1))


PEERS: dict[str, Peer] = {
    "No features": no_features,
    "Ridge": ridge,
    "100 neighbours": neighbours,
    "60 clusters, the nearest four averaged": clusters,
}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("folder", type=Path, nargs="?", default=ROUTING)
    parser.add_argument("--seed", type=int, default=0, help="whichalgo's seed")
    arguments = parser.parse_args()
    folder = arguments.folder
    questions = Questions.read(folder)
    figures = {name: questions.mean_accuracy(questions.points(peer)) for name, peer in PEERS.items()}

    database = whichalgo.open(":memory:")
    database.ingest(
        results=folder / "runs.parquet",
        features=folder / "features.parquet",
        problems=folder / "problems.csv",
    )
    started = time.perf_counter()
    frontier = database.frontier(metric="accuracy", cost="price", protocol="folds", seed=arguments.seed)
    seconds = time.perf_counter() - started
    routed = frontier.to_pandas().query("kind == 'routed'")
    figures["whichalgo"] = questions.mean_accuracy(routed[["cost", "score"]].to_numpy())

    for cells in (figures, ["---"] * len(figures), [f"{figure:.4f}" for figure in figures.values()]):
        print("|", " | ".join(cells), "|")
    print(f"\n{frontier.notices[-1]}\nThe frontier took {seconds:.0f} s.")


if __name__ == "__main__":
    main()
