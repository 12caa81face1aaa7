import json

import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa
import pytest
import scipy.sparse
from conftest import CHURN, run_command
from sklearn.datasets import load_wine

import whichalgo


def test_three_lines_end_in_a_fitted_model(messy):
    X, y = messy
    advice = whichalgo.recommend(X, y)
    assert whichalgo.estimator(advice.pick).fit(X, y).score(X, y) > 0.9
    assert advice.pick in advice.recommended
    assert set(advice["algorithm"]) == set(whichalgo.configurations("classification"))


@pytest.mark.parametrize(
    ("command", "flags", "keywords"),
    [
        ("recommend", [], {}),
        ("rank", ["--method=knn", "-k7", "--time-weight=0.1"], {"method": "knn", "k": 7, "time_weight": 0.1}),
        ("rank", ["--store=builtin:weka13"], {"store": "builtin:weka13"}),
        ("features", ["--families=tree,landmark"], {"families": ["tree", "landmark"]}),
    ],
)
def test_answers_are_those_of_the_command_line(command, flags, keywords):
    expected = json.loads(run_command(command, CHURN, *flags, "--format=json", check=True).stdout)
    function, frame = getattr(whichalgo, command), pd.read_csv(CHURN)
    assert list(function(CHURN, **keywords)) == expected
    assert list(function(frame.drop(columns="churn"), frame["churn"], name="churn", **keywords)) == expected


@pytest.mark.parametrize(
    "convert",
    [
        lambda X, y: (pl.from_pandas(X), pl.from_pandas(y)),
        lambda X, y: (pa.table(X), pa.array(y).dictionary_encode()),
        lambda X, y: (pa.table(X).to_reader(), list(y)),
        lambda X, y: (X.to_numpy(), y.to_numpy()),
        lambda X, y: (X.convert_dtypes().set_axis(range(900, 1050)), y.astype("category")),
        lambda X, y: (X.rename(columns={"size": "y"}), y.to_frame()),
        lambda X, y: (pd.concat([y, X], axis=1), "plant"),
        lambda X, y: (X.assign(plant=y), None),
    ],
    ids=["polars", "arrow", "stream", "numpy", "nullable", "y taken", "named", "last"],
)
def test_every_kind_of_table_gives_the_features_of_its_file(convert, messy, tmp_path):
    X, y = messy
    X.assign(plant=y).to_csv(tmp_path / "dataset.csv", index=False)
    (expected,) = whichalgo.features(tmp_path / "dataset.csv")
    assert len(expected) == 78 and expected["statistical.pro_miss_ins"] == X.isna().any(axis=1).mean()
    assert list(whichalgo.features(*convert(X, y))) == [expected]


def test_matrices_of_any_layout_agree():
    X, y = load_wine(return_X_y=True)
    expected = list(whichalgo.features(X, y))
    for same in (np.asfortranarray(X), scipy.sparse.csr_matrix(X), X.tolist()):
        assert list(whichalgo.features(same, y)) == expected


def test_load_gives_what_an_estimator_takes():
    X, y = whichalgo.load(CHURN, "plan")
    assert "churn" in X.column_names and "plan" not in X.column_names
    assert set(whichalgo.estimator("lda").fit(X, y).predict(X)) == set(pd.read_csv(CHURN)["plan"])


@pytest.mark.parametrize(
    ("spoil", "message"),
    [
        (lambda X, y: (X, y[1:]), "150 rows but y has 149; pass one class"),
        (lambda X, y: (X, ["oak"] * 150), "one class"),
        (lambda X, y: (X.assign(pairs=[[1, 2]] * 150), y), "pairs.*drop"),
        (lambda X, y: (X.assign(mixed=[1, "a"] * 75), y), "'mixed'.*convert it"),
        (lambda X, y: (X.assign(wave=1j), y), "'wave'.*convert it"),
        (lambda X, y: (X["size"], y), "pass a data frame"),
        (lambda X, y: (X, X), "pass one column"),
        (lambda X, y: (X, "flower"), "flower"),
        (lambda X, y: (X[:0], y[:0]), "no rows"),
        (lambda X, y: (CHURN, y), "target="),
    ],
)
def test_bad_data_says_what_to_do(spoil, message, messy):
    with pytest.raises(whichalgo.InputError, match=message):
        whichalgo.recommend(*spoil(*messy))


def test_bad_keywords_and_paths_are_errors(tmp_path):
    with pytest.raises(whichalgo.InputError, match="mlknn"):
        whichalgo.recommend(CHURN, method="magic")
    with pytest.raises(whichalgo.InputError, match="no keyword metod=; did you mean method="):
        whichalgo.recommend(CHURN, metod="knn")
    with pytest.raises(whichalgo.Error, match=r"absent\.csv"):
        whichalgo.recommend(tmp_path / "absent.csv")
    with pytest.raises(whichalgo.Error, match="typo"):
        whichalgo.recommend(CHURN, store=tmp_path / "typo")
    assert not list(tmp_path.iterdir())
