"""A column of vectors is one feature."""

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.parquet as pq
import pytest
from sklearn.metrics.pairwise import cosine_distances

import whichalgo

NAMES = [f"p{row:02}" for row in range(60)]
# Columns of very different sizes, and rows of any length.
VECTORS = (np.random.RandomState(0).normal(size=(60, 6)) * [1, 9, 1, 0.1, 3, 1]).astype(np.float32)
RESULTS = {
    "problem": NAMES * 2,
    "algorithm": ["a"] * 60 + ["b"] * 60,
    "accuracy": np.r_[VECTORS[:, 1] > 0, VECTORS[:, 1] <= 0].astype(float),
}


@pytest.fixture
def store(tmp_path):
    database = whichalgo.open(tmp_path / "store")
    database.ingest(results=RESULTS, features={"problem": NAMES, "embedding": VECTORS}, embedder="mini")
    return database


def stored(database):
    return np.stack(database.export("features").to_pandas()["embedding"])


def test_neighbours_go_by_cosine(store):
    query = np.random.RandomState(1).normal(size=(1, 6))
    found = store.neighbors(features={"embedding": 50 * query}, k=8).to_pandas()
    distances = cosine_distances(query, VECTORS)[0]
    assert list(found["neighbor"]) == [NAMES[row] for row in np.argsort(distances)[:8]]
    assert np.allclose(found["distance"] ** 2, np.sort(distances)[:8], atol=1e-6)
    assert store.snapshot().feature_names == ["embedding"]


def test_a_vector_counts_as_one_feature_beside_others(store):
    sizes = np.arange(60.0)
    store.ingest(features={"problem": NAMES, "size": sizes})
    found = store.neighbors(features=[{"size": 20.0, "embedding": VECTORS[3]}], k=4).to_pandas()
    squares = cosine_distances(VECTORS[3:4], VECTORS)[0] + ((sizes - 20) / 59) ** 2
    assert np.allclose(found["distance"] ** 2, np.sort(squares)[:4], atol=1e-6)


@pytest.mark.parametrize(
    "column",
    [
        pa.array(VECTORS.tolist(), pa.list_(pa.float64())),
        pa.array(VECTORS.tolist(), pa.large_list(pa.float32())),
        pa.array(VECTORS.tolist(), pa.list_(pa.float32(), 6)),
        pd.Series(list(VECTORS)),
        VECTORS.astype(np.float64),
    ],
)
def test_every_kind_of_list_is_read(tmp_path, column):
    database = whichalgo.open(tmp_path / "store")
    database.ingest(features={"problem": NAMES, "embedding": column})
    assert stored(database).tobytes() == VECTORS.tobytes()


@pytest.mark.parametrize("ending", ["parquet", "arrow", "csv", "tsv", "json"])
def test_an_export_reads_back_bit_for_bit(store, tmp_path, ending):
    store.export("features", out=tmp_path / f"features.{ending}")
    copy = whichalgo.open(tmp_path / "copy")
    copy.ingest(features=tmp_path / f"features.{ending}")
    assert stored(copy).tobytes() == VECTORS.tobytes()
    assert ("by mini" in str(copy.info().to_pandas().values)) == (ending in ("parquet", "arrow"))


@pytest.mark.parametrize("way", ["dump", "merge"])
def test_a_copy_keeps_the_history_and_the_embedder(store, tmp_path, way):
    store.ingest(features={"problem": NAMES[:1], "embedding": VECTORS[1:2] + 1}, on_conflict="replace")
    store.ingest(features={"problem": ["blank"], "embedding": [None]})
    copy = whichalgo.open(tmp_path / "copy")
    if way == "dump":
        store.dump(tmp_path / "dump")
        copy.ingest(dump=tmp_path / "dump")
    else:
        copy.merge(store)
    copy.remove(ingest=3)
    assert (stored(copy)[0] == VECTORS[1] + 1).all()
    copy.remove(ingest=2)
    assert stored(copy).tobytes() == VECTORS.tobytes()
    with pytest.raises(whichalgo.InputError, match='from the embedder "mini"'):
        copy.rank(features={"embedding": VECTORS[:1]}, embedder="other")


def test_another_vector_for_a_problem_is_a_conflict(store):
    with pytest.raises(whichalgo.Error, match=r'"embedding".*\[.*\.\.\.\]'):
        store.ingest(features={"problem": NAMES[:1], "embedding": VECTORS[1:2]})


def test_another_embedder_is_refused(store, tmp_path):
    with pytest.raises(whichalgo.InputError, match=r'"mini".*"other"'):
        store.ingest(features={"problem": ["new"], "embedding": VECTORS[:1] + 1}, embedder="other")
    with pytest.raises(whichalgo.InputError, match=r'"mini".*"other"'):
        store.selector(embedder="other")
    field = pa.field("embedding", pa.list_(pa.float32()), metadata={"embedder": "other"})
    pq.write_table(pa.table([VECTORS[:1].tolist()], schema=pa.schema([field])), tmp_path / "query.parquet")
    with pytest.raises(whichalgo.InputError, match=r'"mini".*"other"'):
        store.recommend(features=tmp_path / "query.parquet")
    assert store.selector(embedder="mini", method="knn", k=1).pick([VECTORS[0]]).algorithm == "a"


@pytest.mark.parametrize(
    ("bad", "words"),
    [([1.0] * 5, "5 dimensions"), ([0.0] * 6, "all zeros"), ([1.0] * 5 + [np.nan], "NaN at index 5")],
)
@pytest.mark.parametrize("row", [0, 2])
def test_a_bad_vector_is_refused_by_its_row(store, bad, words, row):
    vectors = (VECTORS[:4] + 1).tolist()
    vectors[row] = bad
    table = {"problem": list("wxyz"), "embedding": vectors}
    for call in (store.ingest, store.recommend):
        with pytest.raises(whichalgo.InputError, match=f"row {row + 1}.*{words}"):
            call(features=table)
    with pytest.raises(whichalgo.InputError, match=words):
        store.selector(method="knn").pick([bad])
    assert store.snapshot().problem_count == 60


def test_a_feature_keeps_its_type(store):
    with pytest.raises(whichalgo.InputError, match="holds vectors"):
        store.ingest(features={"problem": ["new"], "embedding": [1.5]})
    store.ingest(features={"problem": NAMES[:2], "size": [1.0, 2.0], "shape": ["[3, 4]", "[5, 6]"]})
    with pytest.raises(whichalgo.InputError, match="holds single values"):
        store.ingest(features={"problem": ["new"], "size": VECTORS[:1]})
    assert store.export("features").to_pandas()["shape"][0] == "[3, 4]"
    with pytest.raises(whichalgo.InputError, match="4097 dimensions"):
        store.ingest(features={"problem": ["new"], "long": np.ones((1, 4097))})


def test_results_may_carry_their_embeddings(tmp_path):
    database = whichalgo.open(tmp_path / "store")
    database.ingest(results={**RESULTS, "embedding": np.r_[VECTORS, VECTORS]})
    assert stored(database).tobytes() == VECTORS.tobytes()


def test_other_features_stand_beside_the_embeddings_of_results():
    database = whichalgo.open(":memory:")
    database.ingest(results={**RESULTS, "embedding": np.r_[VECTORS, VECTORS], "length": [*range(60)] * 2})
    assert list(database.export("features").to_pandas()["length"]) == [*range(60)]
    assert stored(database).tobytes() == VECTORS.tobytes()


def test_the_embedded_text_names_the_problem():
    database = whichalgo.open(":memory:")
    results = pd.DataFrame(RESULTS).rename(columns={"problem": "prompt"})
    database.ingest(results=results.assign(embedding=[*VECTORS] * 2))
    assert list(database.export("features").to_pandas()["problem"]) == NAMES


def test_a_list_that_differs_between_runs_is_no_feature():
    database = whichalgo.open(":memory:")
    lists = [[0.1, 0.2]] * 60 + [[0.3, 0.1]] * 60
    with pytest.raises(whichalgo.InputError, match="has both"):
        database.ingest(results={**RESULTS, "embedding": lists})
    database.ingest(results={**RESULTS, "embedding_dropout": lists})
    assert database.snapshot().feature_names == []


def test_what_asks_about_single_features_leaves_vectors_out(store, tmp_path):
    with pytest.raises(whichalgo.InputError, match="only vectors"):
        store.compile(tmp_path / "tree.py")
    with pytest.raises(whichalgo.InputError, match="only vectors"):
        store.rules()
    store.ingest(features={"problem": NAMES, "second": VECTORS[:, 1]})
    assert all("second" in rule for rule in store.rules().to_pandas()["rule"])
    store.report(features={"embedding": VECTORS[:2]}, out=tmp_path / "report.html")
    assert "2 features" in (tmp_path / "report.html").read_text(encoding="utf-8")


def test_a_large_store_searches_its_index(tmp_path):
    vectors = np.random.RandomState(2).normal(size=(10_050, 8)).astype(np.float32)
    names = np.char.add("p", np.arange(len(vectors)).astype(str))
    database = whichalgo.open(tmp_path / "store")
    for part in (slice(10_020), slice(10_020, None)):
        database.ingest(features={"problem": names[part], "embedding": vectors[part]})
    query = vectors[-1:] + 0.1
    found = database.neighbors(features={"embedding": query}, k=5).to_pandas()
    assert list(found["neighbor"]) == list(names[np.argsort(cosine_distances(query, vectors)[0])[:5]])
    database.check()
