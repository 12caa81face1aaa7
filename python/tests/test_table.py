import pickle
import sys

import duckdb
import pandas as pd
import polars as pl
import pyarrow as pa
import pyarrow.csv
import pyarrow.ipc
import pyarrow.parquet
import pytest
from conftest import CASES

import whichalgo

EXPECTED = pd.read_csv(CASES / "absent-runs.csv").sort_values(["problem", "algorithm", "fold"])


def assert_holds_the_runs(table):
    for column in EXPECTED:
        assert pa.table(table)[column].to_pylist() == EXPECTED[column].tolist()


@pytest.mark.parametrize(
    ("ending", "readers"),
    [
        ("parquet", [pyarrow.parquet.read_table, pd.read_parquet, pl.read_parquet]),
        ("arrow", [lambda path: pyarrow.ipc.open_file(path).read_all(), pd.read_feather, pl.read_ipc]),
        ("csv", [pyarrow.csv.read_csv, pd.read_csv, pl.read_csv]),
    ],
)
def test_pyarrow_pandas_and_polars_each_read_an_export(ending, readers, lab, tmp_path):
    lab.export("runs", out=tmp_path / f"runs.{ending}")
    for read in readers:
        assert_holds_the_runs(read(tmp_path / f"runs.{ending}"))


def test_results_cross_to_other_libraries(lab):
    runs = lab.export("runs")
    others = [pl.DataFrame(runs), duckdb.sql("select * from runs"), runs.to_pandas(), runs.to_polars()]
    for table in [runs, *others, pickle.loads(pickle.dumps(runs))]:
        assert_holds_the_runs(table)


def test_crossing_makes_no_copy(lab):
    def address(table):
        return table["accuracy"].chunk(0).buffers()[1].address

    allocated = pa.total_allocated_bytes()
    runs = lab.export("runs")
    assert address(pa.table(runs)) == address(pl.DataFrame(runs).to_arrow()) == address(runs.to_arrow())
    assert pa.total_allocated_bytes() - allocated < runs.to_arrow().nbytes / 2


def test_names_stay_text_in_a_notebook_and_on_a_terminal():
    table = whichalgo.Table({"<i>": ["<script>\x1b[2J"] * 31, "score": [0.123456] * 31}, ["<b>mind</b>"])
    page = table._repr_html_()
    assert page.count("<td>&lt;script&gt;") == 30 and "<td>0.1235</td>" in page and "of 31 rows" in page
    assert not any(tag in page for tag in ("<i>", "<script>", "<b>"))
    assert "\x1b" not in repr(table) and repr(table).endswith("note: <b>mind</b>")


def test_a_pick_needs_one_problem(lab):
    with pytest.raises(whichalgo.InputError, match="filter its rows"):
        _ = lab.rank(features=CASES / "k-exceeds-problems.csv", method="knn").pick


def test_a_missing_pandas_is_named(lab, monkeypatch):
    runs = lab.export("runs")
    monkeypatch.setitem(sys.modules, "pandas", None)
    with pytest.raises(whichalgo.MissingPackageError, match="pip install pandas"):
        runs.to_pandas()


def test_a_table_is_text_for_a_document():
    table = whichalgo.Table(pa.table({"name": ["a|b_"], "value": [0.123456]}))
    assert table.to_markdown().splitlines()[2] == r"| a\|b\_ | 0.123 |"
    assert table.to_latex().splitlines()[4] == r"a\textbar{}b\_ & 0.123 \\"
