"""A column means the same in `fit` and in `predict`, however it is stored."""

import io
import pickle

import numpy as np
import pandas as pd
import pytest

import whichalgo
from whichalgo._models.encoder import TableEncoder

ROWS = 240
RANDOM = np.random.RandomState(0)
AMOUNTS = pd.Series(RANDOM.uniform(40, 4000, ROWS).round(2))
NOISE = RANDOM.normal(size=ROWS)
CODES = pd.Series(RANDOM.randint(1, 6, ROWS))
FLAGS = pd.Series(RANDOM.rand(ROWS) < 0.4)
SHUFFLED = pd.Series(RANDOM.permutation(ROWS))
CLOCK = pd.Timestamp("2023-01-01") + pd.to_timedelta(SHUFFLED * 31, "h")
ZONED = CLOCK.dt.tz_localize("Asia/Tokyo")
DAYS = CLOCK.dt.normalize()
NAMES = CODES.map({1: "café", 2: "tea", 3: "NA", 4: "juice", 5: "milk"})
SECONDS = AMOUNTS.astype(int)
LAPS = pd.to_timedelta(SECONDS, "s")
SHORT_LAPS = SECONDS.map(lambda seconds: f"{seconds // 60}:{seconds % 60:02}")


def written(form, numbers=AMOUNTS):
    return numbers.map(form.format)


def through_csv(cells):
    return pd.read_csv(io.StringIO(pd.DataFrame({"c": cells, "row": 1}).to_csv(index=False)))["c"]


QUANTITIES = {
    "kilograms": written("{} kg"),
    "two units": written("{} kg").where(FLAGS, written("{:.0f} g", AMOUNTS * 1000)),
    "dollars": written("${:,.2f}"),
    "euros": written("{:,.2f} €").str.translate(str.maketrans(",.", ".,")),
    "percent": written("{}%"),
    "units among words": written("{} kg").mask(SHUFFLED < 4, "not weighed"),
    "dollars among slips": written("${:,.2f}").mask(SHUFFLED < 2, "$1O0"),
    "minutes and seconds": SHORT_LAPS,
    "durations with units": SECONDS.map(lambda seconds: f"{seconds // 60}m {seconds % 60}s"),
    "durations from pandas": LAPS.astype(str).mask(SHUFFLED < 2, "NaT"),
    "dates": (pd.Timestamp("2001-01-01") + pd.to_timedelta(AMOUNTS, "D")).dt.strftime("%d/%m/%Y"),
}


@pytest.mark.parametrize("name", QUANTITIES)
def test_a_quantity_written_as_text_is_learned_and_described_as_one(name):
    X = pd.DataFrame({"c": QUANTITIES[name], "noise": NOISE})
    model = whichalgo.estimator("linear_regressor").fit(X[:180], AMOUNTS[:180])
    assert pickle.loads(pickle.dumps(model)).score(X[180:], AMOUNTS[180:]) > 0.9
    assert whichalgo.features(X, AMOUNTS, families=["statistical"])["statistical.pro_num"] == [1]


@pytest.mark.parametrize("name", ["price_index", "store_id", "index"])
@pytest.mark.parametrize("shape", [lambda x: x, lambda x: (x - 120) ** 2, lambda x: np.sin(x / 15)])
def test_a_column_named_like_an_identifier_is_kept_if_it_bears_on_the_target(name, shape):
    X, y = pd.DataFrame({name: SHUFFLED, "noise": NOISE, "customer_id": np.arange(ROWS)}), shape(SHUFFLED)
    model = whichalgo.estimator("lightgbm_default_regressor").fit(X[:200], y[:200])
    assert model["encoder"].ignored_ == ["customer_id"]
    assert model.score(X[200:], y[200:]) > 0.8
    assert whichalgo.features(X, y, families=["statistical"])["statistical.attr_num"] == [2]


def test_the_numbering_of_rows_that_were_sorted_by_class_is_left_out():
    y = np.arange(ROWS) // 80
    X = pd.DataFrame({"Id": np.arange(ROWS), "length": y + NOISE / 2})
    assert TableEncoder().fit(X, y).ignored_ == ["Id"]


SAME = {
    "flags as text": (FLAGS, FLAGS.astype(str)),
    "text as flags": (FLAGS.astype(str).str.upper(), FLAGS),
    "answers as flags": (FLAGS.map({True: "yes", False: "no"}), FLAGS),
    "flags as floats": (FLAGS, FLAGS.astype(float)),
    "ones as words": (FLAGS.astype(int), FLAGS.astype(str)),
    "lost zeros": (written("{:03}", CODES), CODES),
    "lost zeros with gaps": (written("{:03}", CODES).mask(FLAGS), CODES.mask(FLAGS)),
    "gained zeros": (CODES.astype("category"), written("{:03}", CODES)),
    "floats as text": (CODES.astype("category"), written("{:.1f}", CODES)),
    "numbers as text": (AMOUNTS, written("${:,.2f}")),
    "text as numbers": (written("{} kg"), AMOUNTS),
    "another unit": (written("{} kg"), written("{:.0f} g", AMOUNTS * 1000)),
    "a name read as a gap": (NAMES, through_csv(NAMES)),
    "a gap written as a name": (NAMES.mask(CODES == 3), NAMES.mask(CODES == 3, "nan")),
    "case and spaces": (NAMES, " " + NAMES.str.upper()),
    "unicode": (NAMES, NAMES.str.normalize("NFD")),
    "another zone": (ZONED, ZONED.dt.tz_convert("America/Lima")),
    "zoned text": (ZONED, through_csv(ZONED)),
    "day first": (DAYS.dt.strftime("%d/%m/%Y"), DAYS),
    "durations as text": (LAPS, LAPS.astype(str)),
    "text as durations": (LAPS.astype(str), LAPS),
    "another tick": (pd.to_timedelta(CODES, "h"), pd.to_timedelta(CODES, "h").dt.as_unit("ms")),
}


@pytest.mark.parametrize("name", SAME)
def test_a_column_is_read_as_it_was_fitted(name):
    fitted, later = (pd.DataFrame({"c": cells}) for cells in SAME[name])
    encoder = pickle.loads(pickle.dumps(TableEncoder().fit(fitted)))
    expected = encoder.transform(fitted).values
    assert len(np.unique(expected[:, 0])) == fitted.c.nunique(dropna=False)
    np.testing.assert_allclose(encoder.transform(later).values, expected)
    np.testing.assert_allclose(encoder.transform(later[:1]).values, expected[:1])


def test_one_new_row_keeps_the_fitted_order_of_day_and_month():
    encoder = TableEncoder().fit({"c": DAYS.dt.strftime("%d/%m/%Y")})
    expected = encoder.transform({"c": ["2023-04-03"]}).values
    assert expected[0, 1] == pd.Timestamp("2023-04-03").day_of_year
    np.testing.assert_array_equal(encoder.transform({"c": ["03/04/2023"]}).values, expected)


@pytest.mark.parametrize("form", ["%d/%m/%Y", "%m/%d/%Y", "%Y-%m", "%b %Y"])
def test_a_monthly_series_is_read_as_months(form):
    months = pd.date_range("2020-01-01", periods=36, freq="MS")
    expected = TableEncoder().fit_transform({"c": months}).values
    np.testing.assert_array_equal(TableEncoder().fit_transform({"c": months.strftime(form)}).values, expected)


CHANGED = {
    "a lost zone": (ZONED, CLOCK),
    "a lost zone in text": (ZONED.astype(str), CLOCK.astype(str)),
    "a gained zone": (CLOCK, ZONED),
    "dates as ticks": (CLOCK, CLOCK.astype("int64")),
    "numbers as dates": (AMOUNTS, CLOCK),
    "durations as numbers": (pd.to_timedelta(CODES, "h"), CODES),
    "a clock that lost a part": (LAPS, SHORT_LAPS),
    "a clock of unknown units": (SHORT_LAPS, LAPS),
    "another dimension": (written("{} kg"), written("{} cm")),
    "another currency": (written("${}"), written("€{}")),
    "a lost percent sign": (written("{}%"), AMOUNTS),
    "a decimal comma": (AMOUNTS, written("{:.2f}").str.replace(".", ",")),
    "numbers as words": (AMOUNTS, NAMES),
    "names as codes": (NAMES, CODES),
    "one number for two codes": (written("{:03}", CODES).where(FLAGS, written("{}", CODES)), CODES),
}


@pytest.mark.parametrize("name", CHANGED)
def test_a_column_that_cannot_be_read_as_fitted_is_refused_by_name(name):
    fitted, later = CHANGED[name]
    encoder = TableEncoder().fit({"c": fitted})
    with pytest.raises(whichalgo.InputError, match="column 'c' held") as caught:
        encoder.transform({"c": later})
    assert caught.value.field("column") == "c"


@pytest.mark.parametrize("model", [whichalgo.estimator("linear"), whichalgo.AutoClassifier()])
def test_a_table_without_a_usable_column_is_refused_with_the_causes(model):
    X = pd.DataFrame({"same": 1, "void": np.nan, "email": written("u{}@x.org", SHUFFLED), "id": SHUFFLED})
    causes = "'same' is constant, 'void' has only missing.*'email' has a different.*'id' is an identifier"
    with pytest.raises(whichalgo.InputError, match=causes):
        model.fit(X, FLAGS)
    with pytest.raises(whichalgo.InputError, match=r"no usable column.*constant"):
        model.fit({"c": np.where(CODES == 1, NOISE, 0)}, FLAGS.astype("boolean").mask(CODES == 1))
