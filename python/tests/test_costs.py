"""Score against cost: the dial at the pick, prices, and the frontier."""

import re
import xml.etree.ElementTree as ElementTree

import numpy as np
import pandas as pd
import pytest
from conftest import run_command

import whichalgo

MODELS = ["large", "medium", "small"]
PRICES = np.array([10.0, 4.0, 1.0])
# By topic and model. The small model is as good as any on the first topic, and the medium one on the second.
CHANCES = np.array([[0.85, 0.85, 0.9], [0.85, 0.9, 0.3], [0.85, 0.3, 0.2]])
LENGTHS = np.array([1.0, 1.0, 3.0])


def prompts(count, seed):
    random = np.random.RandomState(seed)
    topics = np.arange(count) % 3
    return topics, np.eye(8)[topics] + random.normal(scale=0.15, size=(count, 8))


def results(right):
    count = len(right)
    return pd.DataFrame(
        {
            "problem": np.repeat([f"q{row:04}" for row in range(count)], 3),
            "algorithm": MODELS * count,
            "accuracy": right.ravel().astype(float),
            "price": np.tile(PRICES, count),
        }
    )


TOPICS, VECTORS = prompts(900, 0)
RIGHT = np.random.RandomState(1).random_sample((900, 3)) < CHANCES[TOPICS]
RESULTS = results(RIGHT).assign(tokens=np.repeat(LENGTHS[TOPICS], 3) * np.tile([100, 200, 100], 900))
NAMES = RESULTS["problem"].unique()
CENTRES = {"problem": ["t0", "t1", "t2"], "embedding": np.eye(8)[:3]}


def filled(database, results=RESULTS, **features):
    database.ingest(
        results=results,
        features={"problem": NAMES, **(features or {"embedding": VECTORS})},
        minimize=list({"tokens"} & set(results)),
    )
    return database


@pytest.fixture(scope="module")
def store():
    return filled(whichalgo.open(":memory:"))


def picks(table):
    return list(table.to_pandas().query("pick")["algorithm"])


@pytest.mark.parametrize("method", [{}, {"method": "knn", "k": 200}])
def test_the_weight_moves_the_picks(store, method):
    selector = store.selector(cost="price", **method)
    for weight, wanted in [(0.02, MODELS[::-1]), (0.11, ["small", "medium", "small"]), (1, ["small"] * 3)]:
        assert picks(store.recommend(features=CENTRES, cost="price", cost_weight=weight, **method)) == wanted
        assert [selector.pick(one, cost_weight=weight).algorithm for one in CENTRES["embedding"]] == wanted
    assert selector.pick(np.eye(8)[0], among=["large", "medium"], cost_weight=1).algorithm == "medium"


def test_the_ranking_follows_the_expected_score_and_cost(store):
    table = store.rank(features=CENTRES, cost="price", cost_weight=0.05).to_pandas()
    assert np.allclose(table["score"], table["expected"] - 0.05 * table["expected_cost"])
    assert table.groupby("problem")["score"].is_monotonic_decreasing.all()
    assert np.allclose(
        table.pivot(index="problem", columns="algorithm", values="expected"), CHANCES, atol=0.08
    )
    prospects = store.selector(cost="price").prospects(np.eye(8)[2])
    last = table.query("problem == 't2'").set_index("algorithm")
    assert prospects == [
        (name, last["expected"][name], price) for name, price in zip(MODELS, PRICES, strict=True)
    ]


def test_a_cost_that_differs_from_run_to_run_is_learned(store):
    def costs(**prices):
        table = store.rank(features=CENTRES, cost="tokens", **prices).to_pandas()
        return table.pivot(index="problem", columns="algorithm", values="expected_cost").to_numpy()

    tokens = np.outer(LENGTHS, [100, 200, 100])
    assert np.allclose(costs(), tokens, rtol=0.1)
    assert np.allclose(
        costs(unit_price={"large": 3, "medium": 2, "small": 0.5}), tokens * [3, 2, 0.5], rtol=0.1
    )
    assert np.allclose(costs(price={"large": 5})[:, 0], 5 * LENGTHS / LENGTHS.mean(), rtol=0.1)


def test_a_failed_run_costs_what_it_cost():
    database = whichalgo.open(":memory:")
    runs = {"problem": ["a", "a", "b", "b"], "algorithm": ["x", "y"] * 2, "accuracy": [1, 1, None, 1]}
    database.ingest(results={**runs, "price": [1, 9, 3, 9], "status": ["ok", "ok", "crash", "ok"]})
    assert [own.cost for own in database.selector(method="baseline", cost="price").prospects([])] == [2, 9]


def test_a_new_price_list_needs_no_results_and_no_training(tmp_path):
    filled(whichalgo.open(tmp_path / "store")).fit(cost="tokens")
    database = whichalgo.open(tmp_path / "store")
    assert len(database.info().to_pandas().query("item == 'saved model'")) == 2
    swapped = {"large": 1, "medium": 4, "small": 10}
    assert picks(database.rank(features=CENTRES, price=swapped, cost_weight=0.1)) == ["large"] * 3
    assert (
        picks(database.rank(features=CENTRES, cost="price", price={"large": 0}, cost_weight=1))
        == ["large"] * 3
    )


@pytest.mark.parametrize("as_vector", [True, False])
def test_max_cost_bounds_the_mean_on_new_problems(store, as_vector):
    _, new = prompts(600, 5)
    if not as_vector:
        store = filled(whichalgo.open(":memory:"), **{f"x{axis}": VECTORS[:, axis] for axis in range(8)})
    selector = store.selector(cost="price", trees=30)
    price_of = dict(zip(MODELS, PRICES, strict=True))
    for bound in (1, 2.5, 4):
        spent = np.mean([price_of[selector.pick(one, max_cost=bound).algorithm] for one in new])
        assert 0.7 * bound <= spent <= bound
    with pytest.raises(whichalgo.InputError, match="cheapest picks cost 1 "):
        selector.pick(new[0], max_cost=0.5)


def test_a_bound_gives_the_same_picks_in_a_batch_and_one_by_one(store):
    _, new = prompts(30, 6)
    selector = store.selector(cost="price", max_cost=3)
    batch = picks(store.recommend(features={"embedding": new}, cost="price", max_cost=3))
    assert batch == [selector.pick(one).algorithm for one in new]


@pytest.mark.parametrize(
    ("settings", "words"),
    [
        ({"cost_weight": 1}, "needs a cost"),
        ({"cost": "price", "cost_weight": -1}, "0 or more"),
        ({"cost": "price", "cost_weight": 1, "max_cost": 2}, "give one of them"),
        ({"cost": "euros"}, "no metric"),
        ({"cost": "accuracy"}, "both the score and the cost"),
        ({"cost": "price", "price": {"larg": 1}}, 'no algorithm "larg"'),
        ({"price": {"large": 1}}, 'what "medium" costs'),
        ({"cost": "tokens", "unit_price": {"large": 1}}, '"medium" has no'),
        ({"cost": "price", "method": "art"}, "expects no scores"),
    ],
)
def test_a_cost_that_cannot_be_used_is_refused(store, settings, words):
    with pytest.raises(whichalgo.InputError, match=words):
        store.recommend(features=CENTRES, **settings)


def test_the_frontier_is_that_of_refits_on_the_folds(tmp_path):
    folds = np.arange(900) // 300
    database = filled(whichalgo.open(":memory:"))
    database.ingest(problems={"problem": NAMES, "fold": folds})
    frontier = database.frontier(protocol="folds", method="knn", k=50, plot=tmp_path / "plot.svg").to_pandas()

    directions = VECTORS / np.linalg.norm(VECTORS, axis=1, keepdims=True)
    cosines = np.where(folds[:, None] == folds, -2, directions @ directions.T)
    expected = RIGHT[np.argsort(-cosines)[:, :50]].mean(axis=1)
    routed = frontier.query("kind == 'routed'")
    for point in routed.itertuples():
        chosen = np.argmax(expected - (point.weight + 1e-13) * PRICES, axis=1)
        assert point.cost == pytest.approx(PRICES[chosen].mean(), abs=0.05)
        assert point.score == pytest.approx(RIGHT[np.arange(900), chosen].mean(), abs=0.005)
    assert routed["cost"].iloc[-1] == 1
    assert np.allclose(frontier.query("kind == 'algorithm'")["score"], RIGHT.mean(axis=0))
    assert ElementTree.parse(tmp_path / "plot.svg").getroot().tag.endswith("svg")


def test_the_verdict_has_the_saving_that_the_chances_allow(store):
    # Each topic's cheapest good model costs 5 on average, and is a little better than the large one.
    found = re.search(
        r"of large .* saves (\d+)% .* (\d+)% to (\d+)%", store.frontier(cost="price").notices[-1]
    )
    saving, low, high = map(int, found.groups())
    assert low <= saving <= high and 48 <= saving <= 60 and low > 40


def test_routing_does_not_pay_without_a_signal():
    right = np.random.RandomState(2).random_sample((900, 3)) < [0.8, 0.7, 0.5]
    assert "Routing does not pay" in str(filled(whichalgo.open(":memory:"), results(right)).frontier())


def test_the_command_says_when_routing_is_behind_the_mix(tmp_path):
    right = np.random.RandomState(2).random_sample((900, 3)) < [0.8, 0.7, 0.5]
    filled(whichalgo.open(tmp_path / "store"), results(right))
    printed = run_command("frontier", "--store", tmp_path / "store", "--method", "knn", "-k", "1")
    assert re.search(r"which is 0\.\d+ behind the mix", printed.stdout)


@pytest.mark.parametrize("name", ["price", "house_price"])
@pytest.mark.parametrize("left_out", [[], ["problem"]])
def test_a_price_of_the_problem_is_a_feature(name, left_out):
    log = pd.DataFrame(
        {
            "problem": np.repeat(list("abcd"), 2),
            name: np.repeat([9.5, 20.0, 9.5, 20.0], 2),
            "volume": np.repeat([1, 1, 2, 2], 2),
            "algorithm": ["x", "y"] * 4,
            "runtime": np.arange(1, 9) / 10,
        }
    )
    database = whichalgo.open(":memory:")
    database.ingest(results=log.drop(columns=left_out))
    assert sorted(database.export("features").to_pandas()[name]) == [9.5, 9.5, 20, 20]


def test_money_is_not_always_a_cost():
    runs = RESULTS[["problem", "algorithm"]].assign(revenue_usd=np.arange(2700.0))
    with pytest.raises(whichalgo.InputError, match="which way is better"):
        whichalgo.open(":memory:").ingest(results=runs)


def test_the_frontier_leaves_out_what_ran_on_few_problems():
    few = RESULTS.query("algorithm == 'small'").head(100).assign(algorithm="new")
    database = filled(whichalgo.open(":memory:"), pd.concat([RESULTS, few]))
    assert "new" not in set(database.frontier().to_pandas()["algorithm"])
    assert "new" in set(database.frontier(algorithms=[*MODELS, "new"]).to_pandas()["algorithm"])


def test_the_command_and_the_report_give_the_verdict(tmp_path):
    filled(whichalgo.open(tmp_path / "store"))
    printed = run_command("frontier", "--store", tmp_path / "store", "--cost", "price", "--price", "large=20")
    assert (printed.stdout + printed.stderr).count("against 20.") == 1
    whichalgo.open(tmp_path / "store").report(out=tmp_path / "report.html")
    page = (tmp_path / "report.html").read_text(encoding="utf-8")
    assert "routing saves" in page and "best mix without features" in page


def tuner_of(database, **settings):
    return database.autotuner(
        features=["topic"],
        candidates=MODELS,
        metric="accuracy",
        background=False,
        **{"cost": "tokens", **settings},
    )


def favourites(tuner):
    drawn = [[tuner.pick([topic]).algorithm for _ in range(50)] for topic in "abc"]
    return [max(MODELS, key=own.count) for own in drawn]


def test_the_autotuner_tunes_the_weighed_score_and_keeps_its_runs_for_another_weight():
    database = whichalgo.open(":memory:")
    random = np.random.RandomState(3)
    with tuner_of(database, cost_weight=0.03, budget=0.5) as tuner:
        for request in range(900):
            pick = tuner.pick(["abc"[request % 3]])
            model = MODELS.index(pick.algorithm)
            tuner.report(pick, score=CHANCES[request % 3, model] + random.normal(0, 0.05), cost=PRICES[model])
        assert favourites(tuner) == MODELS[::-1]
        with pytest.raises(whichalgo.InputError, match="has no cost"):
            tuner.report(tuner.pick(["a"]), score=1)
    assert "accuracy (maximize), tokens (minimize)" in str(database.info())
    with tuner_of(database, cost_weight=1, budget=0) as tuner:
        assert favourites(tuner) == ["small"] * 3
    with tuner_of(database, cost_weight=1, budget=0, price={"large": 0}) as tuner:
        assert favourites(tuner) == ["large"] * 3
