"""Free text and sparse matrices."""

import pickle

import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa
import pytest
from scipy import sparse
from sklearn.feature_extraction.text import TfidfVectorizer
from sklearn.linear_model import LogisticRegression, Ridge
from sklearn.metrics import roc_auc_score

import whichalgo
from whichalgo._models.encoder import TableEncoder
from whichalgo._models.learner import Sample
from whichalgo._models.sparse_linear import Loss, Regression
from whichalgo._models.terms import Terms

SCRIPTS = {
    "Latin": ("abcdefghiklmnoprstu", 6, " "),
    "Cyrillic": ("абвгдежзиклмнопрсту", 6, " "),
    "Devanagari": ("कखगचजटडतदनािीुूे", 5, " "),
    "Chinese": ("".join(map(chr, range(0x4E00, 0x4F00))), 2, ""),
}


def topical(rows, topics, script="Latin", length=8, seed=0):
    """Texts in which one word is among the five of the row's topic, and the others say nothing."""
    letters, size, space = SCRIPTS[script]
    words = np.array(["".join(word) for word in np.random.RandomState(0).choice(list(letters), (500, size))])
    random = np.random.RandomState(seed)
    topic = random.randint(topics, size=rows)
    chosen = random.randint(5 * topics, len(words), (rows, length))
    chosen[np.arange(rows), random.randint(length, size=rows)] = 5 * topic + random.randint(5, size=rows)
    return pd.Series([space.join(row) for row in words[chosen]]), topic


@pytest.mark.parametrize(("script", "length"), [*((script, 8) for script in SCRIPTS), ("Latin", 2)])
def test_topics_are_learned_in_any_script(script, length):
    texts, topic = topical(900, 3, script, length)
    X = pd.DataFrame({"note": texts})
    model = whichalgo.estimator("lightgbm_shallow").fit(X[:700], topic[:700])
    assert model.score(X[700:], topic[700:]) > 0.93


def test_many_classes_are_learned_as_well_as_by_logistic_regression():
    texts, topic = topical(1600, 30)
    matrix = TfidfVectorizer().fit(texts[:1200]).transform(texts)
    peer = LogisticRegression(C=30).fit(matrix[:1200], topic[:1200]).score(matrix[1200:], topic[1200:])
    X = pd.DataFrame({"note": texts})
    assert whichalgo.estimator("linear").fit(X[:1200], topic[:1200]).score(X[1200:], topic[1200:]) >= peer


def test_a_quantity_is_learned_from_two_texts_with_gaps_and_a_number():
    title, first = topical(1500, 2, length=3, seed=1)
    body, second = topical(1500, 2, "Cyrillic", seed=2)
    size = np.random.RandomState(3).normal(size=1500)
    is_gap = np.arange(1500) % 5 == 0
    X = pd.DataFrame({"title": title, "body": body.mask(is_gap), "size": size})
    y = 2 * first + 3 * np.where(is_gap, 0.5, second) + np.abs(size)
    model = whichalgo.AutoRegressor(time_budget=8).fit(X[:1200], y[:1200])
    assert model.ignored_columns_ == []
    assert model.score(X[1200:], y[1200:]) > 0.9
    restored = pickle.loads(pickle.dumps(model))
    alone = restored.predict(pl.from_pandas(X[1201:1202]))
    np.testing.assert_allclose(alone, model.predict(X[1200:])[1:2], atol=1e-4)
    assert np.isfinite(restored.predict(X[:3].assign(title="", body=np.nan))).all()


def test_text_that_says_nothing_gets_no_credit_from_its_own_rows_or_their_group():
    texts, _ = topical(100, 2)
    author = np.repeat(np.arange(100), 4)
    X = pd.DataFrame({"note": texts[author].to_numpy() + " " + topical(400, 2, length=2, seed=1)[0]})
    y = np.random.RandomState(5).randint(2, size=100)[author]
    assert whichalgo.AutoClassifier("roc_auc", 6).fit(X, y, groups=author).best_score_ < 0.72


def test_only_sentences_and_varied_phrases_are_text():
    rows = np.arange(600)
    texts, _ = topical(600, 2)
    X = pd.DataFrame(
        {
            "note": texts.astype("category"),
            "remark": texts.where(rows % 20 == 0, "none"),
            "tags": texts.str.replace(" ", "|"),
            "city": [f"San c{row % 30}" for row in rows],
            "email": [f"{row}@example.org" for row in rows],
            "day": pd.date_range("2021-01-01", periods=600).strftime("%b %d, %Y"),
        }
    )
    encoder = TableEncoder().fit(X)
    assert list(encoder.vocabularies_) == ["note", "remark", "tags"]
    assert encoder.ignored_ == ["email"]
    with pytest.raises(whichalgo.InputError, match="'note' held text in training"):
        encoder.transform(X.assign(note=1.5))
    with pytest.raises(whichalgo.InputError, match="'note'"):
        encoder.transform(X.drop(columns="note"))


def test_a_native_model_reads_text_as_its_pipeline_does():
    texts, topic = topical(400, 2)
    X = pa.table({"note": pa.array(list(texts), pa.string_view())})
    pipeline = whichalgo.estimator("lightgbm_shallow").fit(X, topic)
    native = whichalgo.native_model(pipeline)
    predicted = native.model.predict(native.encoder.transform(X))
    np.testing.assert_allclose(predicted, pipeline.predict_proba(X)[:, 1], atol=0.05)


def test_a_wide_sparse_matrix_is_learned_without_being_made_dense():
    texts, topic = topical(1000, 2)
    words = TfidfVectorizer().fit_transform(texts)
    X = sparse.hstack([words, sparse.csr_array((1000, 3_000_000))], format="csr")
    for model in (whichalgo.estimator("linear"), whichalgo.AutoClassifier(time_budget=6)):
        model.fit(X[:800].tocoo(), topic[:800])
        assert roc_auc_score(topic[800:], model.predict_proba(X[800:])[:, 1]) > 0.98
        with pytest.raises(ValueError, match=str(X.shape[1])):
            model.predict(words)


def test_a_narrow_sparse_matrix_is_its_dense_twin():
    X = sparse.random_array((200, 6), density=0.4, format="csc", rng=0)
    y = X @ np.arange(6.0)
    fitted = [whichalgo.estimator("linear_regressor").fit(same, y) for same in (X, X.toarray())]
    np.testing.assert_array_equal(fitted[0].predict(X), fitted[1].predict(X))


@pytest.mark.parametrize("classes", [0, 2, 4])
def test_the_sparse_solver_agrees_with_scikit_learn(classes, monkeypatch):
    monkeypatch.setattr("whichalgo._models.sparse_linear._TOLERANCE", 1e-8)
    matrix = sparse.random_array((120, 200), density=0.1, format="csr", rng=0)
    weights = np.random.RandomState(0).uniform(0.5, 2, 120)
    # With classes of one weight, the logits of their shares are 0, as without an intercept.
    weights = weights[np.arange(120) // 4]
    target = np.arange(120) % (classes or 7)
    loss = Loss.of(Sample(np.empty((120, 0)), np.empty(0), target, classes, weights))
    regression = Regression(Terms.plain(matrix), loss)
    found = regression.coefficients(regression.solve(0.5, steps=200))
    if classes:
        peer = LogisticRegression(C=2, fit_intercept=False, tol=1e-8).fit(matrix, target, weights)
    else:
        peer = Ridge(0.5, fit_intercept=False, tol=1e-8).fit(matrix, loss.targets, weights)
    np.testing.assert_allclose(found.T, np.atleast_2d(peer.coef_), atol=0.01)


def test_advice_on_text_alone_is_refused_with_the_way_to_fit_it():
    texts, y = topical(200, 2)
    with pytest.raises(whichalgo.InputError, match=r"only free text.*AutoClassifier"):
        whichalgo.recommend(pd.DataFrame({"note": texts}), y)
