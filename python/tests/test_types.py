"""Every Arrow and pandas type is read as what it means, or refused by the name of its column."""

import datetime as dt
from decimal import Decimal

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc
import pytest

import whichalgo

NUMBERS = [1, 2, 4, None, 8, 2, 1, 4] * 3
WORDS = [None if number is None else f"w{number}" for number in NUMBERS]
FLAGS = [None if number is None else number > 2 for number in NUMBERS]
CLASSES = ["a", "b", "b"] * 8


def each(convert, values=NUMBERS):
    return [None if value is None else convert(value) for value in values]


def series(values, dtype):
    return pd.Series(values, dtype=object).astype(dtype)


WHOLE = [f"{sign}int{bits}" for sign in ("", "u") for bits in (8, 16, 32, 64)]
DECIMALS = [pa.decimal32(5, 1), pa.decimal64(5, 1), pa.decimal128(5, 1), pa.decimal256(5, 1)]
AS_NUMBERS = {
    **{name: pa.array(NUMBERS, name) for name in [*WHOLE, "float32", "float64"]},
    **{str(kind): pa.array(each(Decimal), kind) for kind in DECIMALS},
    "float16": pa.array(NUMBERS, pa.float32()).cast(pa.float16()),
    "run ends": pc.run_end_encode(pa.array(NUMBERS)),
    "chunks": pa.chunked_array([NUMBERS[:5], [], NUMBERS[5:]], pa.int64()),
    "slice": pa.array([99, *NUMBERS])[1:],
    **{f"pandas {name}": series(NUMBERS, name) for name in ("Int8", "UInt64", "Float32", "float16")},
    "pandas arrow": series(NUMBERS, "int32[pyarrow]"),
    "pandas objects": series(NUMBERS, object),
    "pandas NA": pd.Series([pd.NA if number is None else number for number in NUMBERS], dtype=object),
    "pandas decimals": pd.Series(each(Decimal)),
    "pandas sparse": pd.Series(NUMBERS).astype(pd.SparseDtype(float)),
    "pandas sparse, twos left out": pd.Series(NUMBERS).astype(pd.SparseDtype(float, 2)),
    "big-endian": np.array(NUMBERS, dtype=">f8"),
    "long double": np.array(NUMBERS, dtype=np.longdouble),
    "masked": np.ma.masked_equal([number or 0 for number in NUMBERS], 0),
}
AS_SECONDS = {
    **{
        f"duration {unit}": pa.array(NUMBERS, pa.duration("s")).cast(pa.duration(unit))
        for unit in ("s", "ns")
    },
    "timestamp": pa.array(NUMBERS, pa.timestamp("s", "Asia/Tokyo")),
    "time32": pa.array(NUMBERS, pa.time32("s")),
    "time64": pa.array(each(lambda second: dt.time(second=second))),
    "pandas datetime": pd.to_datetime(pd.Series(NUMBERS), unit="s", utc=True),
    "pandas timedelta": pd.to_timedelta(pd.Series(NUMBERS), unit="s"),
    "pandas period": pd.to_datetime(pd.Series(NUMBERS), unit="s").dt.to_period("s"),
}
AS_DAYS = {
    "date32": pa.array(NUMBERS, pa.date32()),
    "date64": pa.array(NUMBERS, pa.date32()).cast(pa.date64()),
    "pandas period of days": pd.to_datetime(pd.Series(NUMBERS), unit="D").dt.to_period("D"),
}
AS_WORDS = {
    **{str(kind): pa.array(WORDS, kind) for kind in (pa.string(), pa.large_string(), pa.string_view())},
    **{f"keys {name}": pa.array(WORDS).cast(pa.dictionary(name, pa.string())) for name in WHOLE},
    "null in the dictionary": pa.array(WORDS).dictionary_encode(null_encoding="encode"),
    "run ends of words": pc.run_end_encode(pa.array(WORDS)),
    **{f"pandas {name}": series(WORDS, name) for name in ("string[python]", "str", "category", "object")},
    "categories of numbers": pd.Series(NUMBERS).astype("category"),
    "categories of intervals": pd.cut(pd.Series(NUMBERS), [0, 1, 2, 4, 8]),
    "categories of dates": pd.to_datetime(pd.Series(NUMBERS), unit="D", utc=True).astype("category"),
    "categories of months": AS_DAYS["pandas period of days"].astype("category"),
    "intervals": pd.Series(pd.arrays.IntervalArray.from_tuples(each(lambda end: (0, end)))),
}
AS_FLAGS = {
    "bool": pa.array(FLAGS),
    "dictionary of bool": pa.array(FLAGS).dictionary_encode(),
    "run ends of bool": pc.run_end_encode(pa.array(FLAGS)),
    "bool8": pa.ExtensionArray.from_storage(pa.bool8(), pa.array(each(int, FLAGS), pa.int8())),
    **{f"pandas {name} of bool": series(FLAGS, name) for name in ("boolean", "category", "object")},
}
NESTED = {
    **{
        str(kind): pa.array(each(lambda number: [number]), kind)
        for kind in (pa.list_(pa.int8()), pa.large_list_view(pa.int8()), pa.list_(pa.int8(), 1))
    },
    "struct": pa.array(each(lambda number: {"x": number})),
    "map": pa.array(each(lambda number: [("x", number)]), pa.map_(pa.string(), pa.int8())),
    "union": pa.UnionArray.from_sparse(pa.array([0] * 24, pa.int8()), [pa.array(NUMBERS)]),
    "complex": pd.Series(NUMBERS) * 1j,
    "objects": pd.Series([object()] * 24),
}
BYTES = {
    str(kind): pa.array(each(lambda number: bytes([255, number])), kind)
    for kind in (pa.binary(), pa.large_binary(), pa.binary_view())
}
MEANINGS = [
    *((name, column, NUMBERS) for name, column in {**AS_NUMBERS, **AS_SECONDS}.items()),
    *((name, column, each(lambda days: days * 86_400)) for name, column in AS_DAYS.items()),
    *((name, column, WORDS) for name, column in AS_WORDS.items()),
    *((name, column, FLAGS) for name, column in AS_FLAGS.items()),
]
OTHERS = {
    "null": pa.nulls(24),
    "ids": pa.array(each(lambda number: bytes([255, number])), pa.binary(2)),
    "calendar interval": pa.array(each(lambda days: (0, days, 0)), pa.month_day_nano_interval()),
}
EVERY_TYPE = {name: column for name, column, _ in MEANINGS} | NESTED | BYTES | OTHERS


def features(X, y):
    return list(whichalgo.features(X, y, families=["statistical", "structural"]))


@pytest.mark.parametrize(("name", "column", "plain"), MEANINGS, ids=[name for name, *_ in MEANINGS])
def test_a_column_of_a_dataset_means_what_plain_values_do(name, column, plain):
    assert features({"odd": column}, CLASSES) == features({"odd": plain}, CLASSES)
    # Ties between classes fall to the earlier name, and those of times are in another order.
    if name not in {*AS_SECONDS, *AS_DAYS, "categories of dates", "categories of months"}:
        X = {"x": range(24)}
        assert features(X, column) == features(X, plain)


@pytest.mark.parametrize("name", NESTED | BYTES)
def test_a_column_that_means_neither_a_number_nor_a_name_is_refused(name):
    with pytest.raises(whichalgo.InputError, match="odd"):
        features({"odd": EVERY_TYPE[name]}, CLASSES)


@pytest.mark.parametrize("name", [*AS_NUMBERS, "categories of numbers", "duration ns", "pandas timedelta"])
def test_numbers_of_any_type_are_stored_as_they_are(name):
    database = whichalgo.open(":memory:")
    names = {"problem": [f"p{row:02}" for row in range(24)]}
    runs = {**names, "algorithm": ["a"] * 24, "accuracy": [1] * 24, "runtime": EVERY_TYPE[name]}
    database.ingest(results=runs, features={**names, "odd": EVERY_TYPE[name]})
    assert database.export("runs")["runtime"] == database.export("features")["odd"] == NUMBERS


@pytest.mark.parametrize("name", EVERY_TYPE)
def test_no_type_in_any_table_does_worse_than_an_input_error(name):
    rows = [f"r{row}" for row in range(24)]
    tables = {
        "results": {"problem": rows, "algorithm": rows, "fold": [0] * 24, "status": rows, "auc": [1] * 24},
        "features": {"problem": rows, "size": [1] * 24},
        "labels": {"problem": rows, "a": [1] * 24},
        "ranks": {"problem": rows, "a": [1] * 24},
        "problems": {"problem": rows, "group": rows, "tag.os": rows},
    }
    database = whichalgo.open(":memory:")
    for keyword, table in tables.items():
        for column in table:
            try:
                changes = database.ingest(**{keyword: {**table, column: EVERY_TYPE[name]}}, dry_run=True)
            except whichalgo.InputError as error:
                assert keyword in str(error) or column in str(error)
            else:
                assert "problems" in changes["kind"]
