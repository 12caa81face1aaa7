"""Features that are text or booleans stay categories, from the ingest to the pick."""

import itertools
import math

import pandas as pd
import pytest

import whichalgo

# The winners alternate along the sorted names, so no threshold on their order tells them apart.
WINNERS = {"bf16": "wide", "fp16": "narrow", "fp32": "wide", "int4": "narrow", "int8": "wide"}


def log(sizes=range(1, 13)):
    """Each input's winner takes half the time. On a transposed one it is `strided`."""
    rows = []
    for size, dtype, transposed in itertools.product(sizes, WINNERS, [False, True]):
        for algorithm in ["narrow", "strided", "wide"]:
            wins = algorithm == ("strided" if transposed else WINNERS[dtype])
            rows.append(
                [f"{size}-{dtype}-{transposed}", size, dtype, transposed, algorithm, size * (2 - wins)]
            )
    return pd.DataFrame(rows, columns=["problem", "size", "dtype", "transposed", "algorithm", "runtime"])


def features_of(runs):
    features = runs.drop(columns=["algorithm", "runtime"]).drop_duplicates()
    return features[["problem", "dtype", "size", "transposed"]].sort_values("problem", ignore_index=True)


def stored_features(database, **options):
    return database.export(table="features", **options).to_pandas()


def assert_holds(database, runs):
    pd.testing.assert_frame_equal(stored_features(database), features_of(runs).astype({"size": float}))


@pytest.fixture
def kernels(tmp_path):
    runs = log()
    features_of(runs).to_csv(tmp_path / "features.csv", index=False)
    with whichalgo.open(tmp_path / "kernels.whichalgo") as database:
        database.ingest(results=runs[["problem", "algorithm", "runtime"]], features=tmp_path / "features.csv")
        yield database


def test_categories_survive_exports_dumps_and_merges(kernels, tmp_path):
    assert_holds(kernels, log())
    kernels.dump(tmp_path / "dump")
    restored = whichalgo.open(":memory:")
    restored.ingest(dump=tmp_path / "dump")
    assert_holds(restored, log())

    # This store numbers the categories in another order.
    merged = whichalgo.open(":memory:")
    merged.ingest(results=log([20, 21]).iloc[::-1])
    merged.merge(tmp_path / "kernels.whichalgo")
    assert_holds(merged, log([20, 21, *range(1, 13)]))


def test_undo_uncovers_a_replaced_category_and_frees_the_type():
    database = whichalgo.open(":memory:")
    database.ingest(features=pd.DataFrame({"problem": ["a"], "dtype": ["int8"]}))
    other = pd.DataFrame({"problem": ["a"], "dtype": ["fp16"]})
    with pytest.raises(whichalgo.ConflictError, match=r'"int8".*"fp16"|"fp16".*"int8"'):
        database.ingest(features=other)
    database.ingest(features=other, on_conflict="replace")
    database.remove(ingest=2)
    assert stored_features(database)["dtype"].tolist() == ["int8"]
    database.remove(ingest=1)
    database.ingest(features=pd.DataFrame({"problem": ["a"], "dtype": [8]}))
    assert stored_features(database)["dtype"].tolist() == [8]


@pytest.mark.parametrize(
    ("where", "count"),
    [("dtype=int8", 24), ("dtype!=int8,fp16", 72), ("transposed=True", 60), ("transposed=0", 60)],
)
def test_where_compares_categories(kernels, where, count):
    assert len(stored_features(kernels, where=where)) == count


def test_where_refuses_an_order_of_categories(kernels):
    with pytest.raises(whichalgo.InputError, match="no order"):
        stored_features(kernels, where="dtype>fp16")


@pytest.mark.parametrize("method", ["auto", "knn", "art", "pairwise"])
def test_methods_pick_by_category(kernels, method):
    selector = kernels.selector(method=method)
    for dtype, winner in WINNERS.items():
        assert selector.pick({"size": 6.5, "dtype": dtype, "transposed": False}).algorithm == winner
    assert selector.pick(["unseen", 6.5, True]).algorithm == "strided"


def distances(database, dtype, k):
    query = pd.DataFrame({"problem": ["new"], "dtype": [dtype], "size": [1]})
    return database.neighbors(features=query, k=k).to_pandas()["distance"].tolist()


@pytest.mark.parametrize("others", [0, 10_001])
def test_all_other_categories_are_equally_far(others):
    """With the far problems the store has an index, which a new first category must renew."""
    database = whichalgo.open(":memory:")
    far = pd.DataFrame({"problem": map(str, range(others)), "dtype": "z", "size": 100})
    database.ingest(
        features=pd.concat([pd.DataFrame({"problem": [*"bcd"], "dtype": [*"bcd"], "size": 1}), far])
    )
    assert distances(database, "b", 3) == pytest.approx([0, 1, 1])
    database.ingest(features=pd.DataFrame({"problem": ["a"], "dtype": ["a"], "size": [1]}))
    database.ingest(features=pd.DataFrame({"problem": ["d2"], "dtype": ["d"], "size": [1]}))
    assert distances(database, "d", 5) == pytest.approx([0, 0, 1, 1, 1])
    assert distances(database, "unseen", 5) == pytest.approx([math.sqrt(0.5)] * 5)
    database.check()


def test_rules_name_categories(kernels):
    rules = " ".join(kernels.rules().to_pandas()["rule"])
    assert "transposed = " in rules
    assert "dtype = " in rules
    assert "dtype <" not in rules
    assert "dtype >" not in rules


def test_a_stale_model_is_not_read_with_shifted_codes(kernels):
    kernels.fit()
    kernels.ingest(features=pd.DataFrame({"problem": ["x"], "dtype": ["a-first"]}))
    assert kernels.selector(allow_stale=True).pick(["fp16", 6.5, False]).algorithm == "narrow"


@pytest.mark.parametrize(("name", "value"), [("size", "large"), ("dtype", 8), ("transposed", 2.5)])
def test_a_value_of_the_wrong_type_is_refused(kernels, name, value):
    with pytest.raises(whichalgo.InputError, match=f'feature "{name}" holds'):
        kernels.selector().pick({name: value})
    with pytest.raises(whichalgo.InputError, match=f'feature "{name}" holds'):
        kernels.recommend(features=pd.DataFrame({name: [value]}))
    with pytest.raises(whichalgo.InputError, match=f'feature "{name}" holds'), kernels.transaction() as write:
        write.add_problem("new", features={name: value})


def test_the_first_known_value_settles_the_type():
    database = whichalgo.open(":memory:")
    for name, features in {"a": {"kind": None, "flag": 1}, "b": {"kind": "x", "flag": False}}.items():
        with database.transaction() as write:
            write.add_problem(name, features=features)
    stored = stored_features(database)
    assert stored["kind"].tolist()[1] == "x"
    assert stored["flag"].tolist() == [1.0, 0.0]


def test_a_log_in_one_table_needs_no_splitting():
    runs = log()
    database = whichalgo.open(":memory:")
    winners = runs.loc[runs.groupby("problem")["runtime"].transform("idxmin"), "algorithm"]
    database.ingest(results=runs.assign(fastest=winners.to_numpy(), host=runs["problem"]))
    assert_holds(database, runs)


@pytest.mark.parametrize("options", [{}, {"column": ["feature=size", "feature=dtype", "feature=transposed"]}])
def test_equal_features_are_one_problem_where_a_log_names_none(options):
    runs = pd.concat([log(), log([1])]).drop(columns="problem")
    database = whichalgo.open(":memory:")
    database.ingest(results=runs, **options)
    stored = stored_features(database)
    assert len(stored) == 120
    assert "size=3 dtype=int8 transposed=false" in stored["problem"].tolist()
    assert len(database.export(table="runs").to_pandas()) == len(runs)
    assert database.selector().pick({"size": 6.5, "dtype": "int4", "transposed": False}).algorithm == "narrow"


def test_a_problem_with_two_values_of_a_feature_is_refused():
    runs = log()
    runs.loc[4, "dtype"] = "fp8"
    with pytest.raises(whichalgo.InputError, match=r'row 5.*both "bf16" and "fp8"'):
        whichalgo.open(":memory:").ingest(results=runs, column="feature=dtype")
