"""Prints pymfe's complexity measures and landmarkers of ARFF files with numeric attributes and no gaps.

One line per file and feature: the file's stem, whichalgo's name, the value. pymfe is set to whichalgo's
definitions where it has a setting for them; random measures are averaged over a few seeds.
"""

import sys
import warnings
from pathlib import Path
from typing import Any

import numpy as np
from pymfe.complexity import MFEComplexity  # type: ignore[import-untyped]
from pymfe.landmarking import MFELandmarking  # type: ignore[import-untyped]
from scipy.io import arff  # type: ignore[import-untyped]
from sklearn.metrics import accuracy_score  # type: ignore[import-untyped]
from sklearn.neighbors import NearestNeighbors  # type: ignore[import-untyped]
from sklearn.preprocessing import minmax_scale  # type: ignore[import-untyped]

SEEDS = range(1, 4)
EUCLIDEAN = {"metric": "minkowski", "p": 2}


def intra_to_inter(x: Any, y: Any) -> float:
    """Ho and Basu's N2, a ratio of means, from scikit-learn: pymfe has only the ratio for each row."""
    within, across = [], []
    for label in np.unique(y):
        own, others = x[y == label], x[y != label]
        within.extend(NearestNeighbors(n_neighbors=1).fit(own).kneighbors()[0])
        across.extend(NearestNeighbors(n_neighbors=1).fit(others).kneighbors(own)[0])
    return float(np.mean(within) / np.mean(across))


def along_lines(N: Any, y: Any, cls_inds: Any, random_state: int) -> tuple[Any, Any]:
    """Ho and Basu's test points. pymfe draws a step for each attribute, which fills a box, not a line."""
    rng = np.random.default_rng(random_state)
    ends = np.array([rng.choice(np.flatnonzero(y == label), 2) for label in y])
    step = rng.random((len(y), 1))
    return step * N[ends[:, 0]] + (1 - step) * N[ends[:, 1]], y


def over_seeds(measure: Any, x: Any, y: Any, **settings: Any) -> float:
    return float(np.mean([measure(x, y, random_state=seed, **settings) for seed in SEEDS]))


def measures(x: Any, y: Any) -> dict[str, float]:
    folds = {"score": accuracy_score, "shuffle_cv_folds": True}
    whole_balls = {"agglomeration_reference": "whole", "agglomeration_metric": "radius"}
    return {
        "complexity.bound_len": MFEComplexity.ft_n1(x, y, **EUCLIDEAN),
        "complexity.adherence_prop": MFEComplexity.ft_t1(x, y, **EUCLIDEAN, **whole_balls),
        "complexity.intra_inter_ratio": intra_to_inter(x, y),
        "complexity.nn_nonlinearity": over_seeds(MFEComplexity.ft_n4, x, y, **EUCLIDEAN),
        "complexity.linear_nonlinearity": over_seeds(MFEComplexity.ft_l3, x, y),
        "complexity.fisher_ratio": 1 / np.nanmin(MFEComplexity.ft_f1(x, y)) - 1,
        "complexity.ins_attr": 1 / MFEComplexity.ft_t2(x),
        "landmark.naive_bayes": over_seeds(MFELandmarking.ft_naive_bayes, x, y, **folds),
        "landmark.one_nn": over_seeds(MFELandmarking.ft_one_nn, x, y, **folds),
        "landmark.decision_node": over_seeds(MFELandmarking.ft_best_node, x, y, **folds),
    }


def main() -> None:
    warnings.simplefilter("ignore")
    MFEComplexity._interpolate = along_lines
    for path in map(Path, sys.argv[1:]):
        rows, header = arff.loadarff(path)
        *attributes, target = header.names()
        x = minmax_scale(np.column_stack([rows[name] for name in attributes]))
        y = np.unique(rows[target], return_inverse=True)[1]
        for feature, value in measures(x, y).items():
            print(path.stem, feature, float(value))


if __name__ == "__main__":
    main()
