import warnings

import numpy as np
import pandas as pd
import polars as pl
import pytest

import whichalgo
from whichalgo._models.encoder import TableEncoder

AMOUNTS = np.random.RandomState(0).lognormal(7, 1, 200).round(2)
DAYS = pd.Series(pd.date_range("2021-01-04 06:00", periods=200))
IS_GAP = np.arange(200) % 40 == 7


def encoded(cells):
    X = pd.DataFrame({"column": cells})
    with warnings.catch_warnings(action="error"):
        return TableEncoder().fit(X).transform(X).values


@pytest.mark.parametrize("word", ["?", "unknown", "", " - "])
@pytest.mark.parametrize("clean", [pd.Series(AMOUNTS), DAYS], ids=["numbers", "dates"])
def test_words_among_numbers_or_dates_are_gaps(clean, word):
    np.testing.assert_array_equal(encoded(clean.astype(str).mask(IS_GAP, word)), encoded(clean.mask(IS_GAP)))


def test_a_model_fitted_on_numbers_as_text_takes_numbers_later():
    text = pl.DataFrame({"amount": np.where(IS_GAP, "?", AMOUNTS.astype(str))})
    model = whichalgo.estimator("extra_trees_wide_regressor").fit(text, np.log(AMOUNTS))
    assert model.score(pd.DataFrame({"amount": AMOUNTS}), np.log(AMOUNTS)) > 0.95
    with pytest.raises(whichalgo.InputError, match=r"'amount' held numbers.*1\.234,50"):
        model.predict(pd.DataFrame({"amount": ["1.234,50"]}))


@pytest.mark.parametrize(
    "codes",
    [
        [f"{row % 50:05}" for row in range(200)],
        [f"c{row % 50}" for row in range(200)],
        pd.Categorical([str(row % 50) for row in range(200)]),
    ],
    ids=["leading zeros", "letters", "categorical"],
)
def test_codes_stay_categories(codes):
    X = pd.DataFrame({"code": codes})
    with warnings.catch_warnings(action="error"):
        assert list(TableEncoder().fit(X).transform(X).levels) == [51]


def test_dates_in_another_form_are_refused_in_new_rows():
    encoder = TableEncoder().fit(pd.DataFrame({"signup": DAYS}))
    with pytest.raises(whichalgo.InputError, match=r"'signup' held dates .*01/04/2021"):
        encoder.transform(pd.DataFrame({"signup": DAYS.dt.strftime("%m/%d/%Y")}))


def test_booleans_may_come_back_as_zeros_and_ones():
    X = pd.DataFrame({"member": IS_GAP})
    encoder = TableEncoder().fit(X)
    np.testing.assert_array_equal(encoder.transform(X.astype(int)).values, encoder.transform(X).values)


def test_identifiers_are_left_out_and_dates_are_split():
    days = pd.date_range("2021-01-04", periods=70)
    X = pd.DataFrame(
        {
            "customer_id": np.arange(70),
            "email": [f"{row}@example.org" for row in range(70)],
            "step": np.arange(70),
            "day": days.strftime("%Y-%m-%d"),
            "same": "x",
        }
    )
    encoder = TableEncoder().fit(X)
    assert encoder.ignored_ == ["customer_id", "email", "same"]
    values = encoder.transform(X).values
    assert (values[:, -1] == days.day_of_week).all()
    np.testing.assert_array_equal(encoder.transform(X.assign(day=days)).values, values)
    assert np.isnan(encoder.transform(X.assign(day="unknown")).values[:, 1:]).all()
