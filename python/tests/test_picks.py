"""The pick follows the expected loss, ignores negligible changes, and respects what was measured."""

import numpy as np
import pandas as pd
import pytest
from conftest import CASES, ROOT

import whichalgo

PRICES = {"big": 70.0, "mid": 12.0, "small": 3.0, "tiny": 1.0}


def store(values, features, metric="cost", **options):
    """Both tables have a row per problem; `values` has a column per algorithm."""
    runs = (
        values.rename_axis("problem").reset_index().melt("problem", var_name="algorithm", value_name=metric)
    )
    database = whichalgo.open(":memory:")
    if "maximize" not in options and metric != "runtime":
        options["minimize"] = True
    database.ingest(results=runs.dropna(), features=named(features), metric=metric, **options)
    return database


def named(features):
    return features.rename_axis("problem").reset_index()


def table(columns):
    frame = pd.DataFrame(columns)
    return frame.set_axis([f"p{row:04}" for row in range(len(frame))])


def picks(database, features):
    advice = database.recommend(features=named(features)).to_pandas()
    return advice[advice["pick"]]["algorithm"].tolist()


def router(problems=400):
    """A larger model answers more often, and by far on the hard questions."""
    random = np.random.RandomState(0)
    features = table({"hardness": random.rand(problems), "length": random.rand(problems)})
    skills = {"big": 0.25, "mid": 0.45, "small": 0.6, "tiny": 0.7}
    right = {name: random.rand(problems) > 0.1 + miss * features["hardness"] for name, miss in skills.items()}
    return pd.DataFrame(right).astype(float), features


@pytest.mark.parametrize("change", ["price", "price of each run", "price of an error"])
def test_a_negligible_change_of_values_leaves_the_advice(change):
    right, features = router()
    prices = 1e-6 * pd.Series(PRICES)
    if change == "price of each run":
        prices = prices * pd.DataFrame(
            np.random.RandomState(1).rand(*right.shape), right.index, right.columns
        )
    if change == "price of an error":
        before, after = store(1 - right, features), store(1 - right + prices, features)
    else:
        before, after = (
            store(values, features, "reward", maximize=True) for values in (right, right - prices)
        )
    new = table({"hardness": np.linspace(0.01, 0.99, 50), "length": 0.5})
    assert picks(after, new) == picks(before, new)
    assert set(picks(after, new)[25:]) == {"big"}
    scores = [
        one.rank(features=named(new)).to_pandas().groupby(["problem", "algorithm"])["score"].sum()
        for one in (before, after)
    ]
    assert np.allclose(*scores, atol=0.05)


def test_winning_often_by_a_little_does_not_outweigh_the_mean():
    right, features = router(1000)
    # The cheapest model wins wherever it answers, and yet has the worst mean.
    database = store(right - 2e-4 * pd.Series(PRICES), features, "reward", maximize=True)
    assert set(picks(database, table({"hardness": np.linspace(0.55, 0.95, 20), "length": 0.5}))) == {"big"}


def test_a_run_that_fails_is_worse_than_the_worst_success():
    x = np.linspace(0, 1, 60)
    features = table({"x": x})
    runs = pd.concat(
        [
            named(features).assign(algorithm="bold", accuracy=np.where(x < 0.5, 0.9, np.nan)),
            named(features).assign(algorithm="safe", accuracy=0.8),
        ]
    )
    runs["status"] = np.where(runs["accuracy"].isna(), "crash", "ok")
    database = whichalgo.open(":memory:")
    database.ingest(results=runs.drop(columns="x"), features=named(features))
    assert picks(database, table({"x": [0.2, 0.8, x[50]]})) == ["bold", "safe", "safe"]


def test_each_of_four_sizes_gets_its_own_winner():
    database = whichalgo.open(":memory:")
    folder = CASES / "picks/few-sizes"
    database.ingest(results=folder / "runs.csv", features=folder / "features.csv")
    for size, winner in {
        1: "linear",
        2: "linear",
        3: "linear",
        14: "bisect",
        16: "bisect",
        10**6: "bisect",
    }.items():
        new = named(table({"n": [size]}))
        for advice in (database.recommend(features=new), database.rank(features=new)):
            first = advice.to_pandas().iloc[0]
            assert first["pick"] and winner in first["algorithm"], size
        assert winner in database.selector().pick([size]).algorithm


@pytest.mark.parametrize("metric", ["runtime", "cost"])
@pytest.mark.parametrize("count", [2, 3, 6, 12, 60])
def test_small_sizes_keep_their_winner_beside_huge_ones(count, metric):
    def times(sizes):
        return table({"insertion": 1e-9 * sizes**2, "merge": 1e-7 * sizes})

    sizes = np.geomspace(2, 1e6, count)
    database = store(times(sizes), table({"n": sizes}), metric)
    asked = np.concatenate([sizes, 1.05 * sizes])
    asked = asked[(asked < 60) | (asked > 160)]
    assert picks(database, table({"n": asked})) == times(asked).idxmin(axis=1).tolist()


@pytest.mark.parametrize("count", [4, 20, 80])
def test_a_measured_problem_gets_its_results_where_the_features_predict_nothing(count):
    random = np.random.RandomState(2)
    values = table({name: random.rand(count) for name in "abc"})
    features = table({name: random.rand(count) for name in "xyz"})
    database = store(values, features)
    assert picks(database, features) == values.idxmin(axis=1).tolist()
    expected = database.rank(features=named(features)).to_pandas().pivot(index="problem", columns="algorithm")
    assert np.allclose(expected["expected"], values)
    assert (expected["rank"] == values.rank(axis=1)).all(axis=None)


def test_one_noisy_problem_with_the_same_features_does_not_decide():
    right, features = router(600)
    features = features[["hardness"]].round(3)
    hard = features[features["hardness"] > 0.6].drop_duplicates()
    assert picks(store(1 - right, features), hard).count("big") > 0.9 * len(hard)


def test_the_pick_is_the_first_row_even_where_another_usually_wins():
    random = np.random.RandomState(3)
    values = table({"gamble": np.where(random.rand(100) < 0.2, 100.0, 1.0), "steady": np.full(100, 2.0)})
    advice = store(values, table({"x": random.rand(100)}), "runtime").recommend(
        features=named(table({"x": [0.5]}))
    )
    assert advice["algorithm"][0] == advice.pick == "steady"


def test_neighbours_expect_no_better_of_an_algorithm_that_skipped_the_hard_problems():
    values = table({"fast": [1, 1, 101, 101], "slow": [2, 2, np.nan, np.nan], "slower": [3, 3, 103, 103]})
    database = store(values, table({"x": [0.0, 1.0, 2.0, 3.0]}))
    advice = database.rank(features=named(table({"x": [1.5]})), method="knn", k=4).to_pandas()
    assert np.allclose(
        advice.set_index("algorithm")["expected"][["fast", "slow", "slower"]], [51, 52, 53], atol=0.1
    )


def test_five_unlucky_neighbours_are_not_the_whole_evidence():
    other = np.where(np.arange(40) < 5, 1.01, 0.7)
    database = store(table({"default": np.ones(40), "other": other}), table({"x": np.arange(40.0)}))
    gains = database.recommend(
        features=named(table({"x": [1.5]})), relative_to="default", gains=True
    ).to_pandas()
    assert "better on 20 of 25 similar problems, such as p0005" in gains["evidence"].tolist()


@pytest.mark.shared
def test_a_millionth_of_a_price_leaves_a_real_router():
    folder = ROOT / "../shared/data/routing"
    questions = pd.read_parquet(folder / "features.parquet").set_index("problem").sample(1500, random_state=0)
    embeddings = np.stack(questions["embedding"])
    components = np.linalg.svd(embeddings - embeddings.mean(axis=0), full_matrices=False)[0][:, :8]
    features = pd.DataFrame(components, questions.index.astype(str)).add_prefix("component")
    runs = pd.read_parquet(folder / "runs.parquet").astype({"problem": str, "algorithm": str})
    runs = runs.pivot(index="problem", columns="algorithm").loc[features.index].astype(float)
    before, after = (
        picks(store(values[:1000], features[:1000], "reward", maximize=True), features[1000:])
        for values in (runs["accuracy"], runs["accuracy"] - 1e-6 * runs["price"])
    )
    assert np.mean(np.array(before) == np.array(after)) > 0.98
