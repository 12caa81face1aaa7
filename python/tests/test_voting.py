"""The plain voting methods against scikit-learn's k-NN."""

import numpy as np
import pandas as pd
import pytest
from sklearn.neighbors import KNeighborsClassifier
from sklearn.preprocessing import MinMaxScaler

import whichalgo

ALGORITHMS = ["a", "b", "c", "d"]


def wide(values, columns):
    return pd.DataFrame(values, columns=columns).assign(problem=[f"p{row:03}" for row in range(len(values))])


@pytest.fixture(scope="module")
def planted():
    random = np.random.default_rng(0)
    features = random.random((260, 4)) * [1, 10, 100, 1000]
    ranks = (features / [1, 10, 100, 1000] + 0.3 * random.random((260, 4))).argsort(1).argsort(1)[:200] + 1
    labels = (ranks <= random.integers(1, 4, (200, 1))).astype(int)
    store, names = whichalgo.open(":memory:"), ["w", "x", "y", "z"]
    store.ingest(
        features=wide(features[:200], names), labels=wide(labels, ALGORITHMS), ranks=wide(ranks, ALGORITHMS)
    )
    scaled = MinMaxScaler().fit(features[:200]).transform(features)

    def ours(method, column):
        advice = store.recommend(features=wide(features[200:], names), method=method).to_pandas()
        return advice.pivot(index="problem", columns="algorithm", values=column).to_numpy()

    return (
        ours,
        lambda targets: KNeighborsClassifier(5).fit(scaled[:200], targets),
        scaled[200:],
        labels,
        ranks,
    )


def test_binary_relevance(planted):
    ours, fit, new, labels, _ = planted
    shares = np.column_stack([both[:, 1] for both in fit(labels).predict_proba(new)])
    assert np.allclose(ours("br", "probability"), shares)
    some = fit(labels).predict(new).any(1)
    assert (ours("br", "recommended")[some] == fit(labels).predict(new)[some]).all()


def test_label_powerset(planted):
    ours, fit, new, labels, _ = planted
    # Both settle a tie for the first class, so the classes are numbered in the order of their names.
    sets = sorted({tuple(np.flatnonzero(row)) for row in labels})
    chosen = fit([sets.index(tuple(np.flatnonzero(row))) for row in labels]).predict(new)
    assert [tuple(np.flatnonzero(row)) for row in ours("lp", "recommended")] == [sets[at] for at in chosen]


def test_single_label(planted):
    ours, fit, new, _, ranks = planted
    model = fit(ranks.argmin(1))
    assert np.allclose(ours("single-label", "probability"), model.predict_proba(new))
    assert (ours("single-label", "recommended") == np.eye(4)[model.predict(new)]).all()
