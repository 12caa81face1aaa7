import pickle
from xml.etree import ElementTree

import nbformat
import numpy as np
import pytest
from conftest import ROOT
from nbclient import NotebookClient

import whichalgo
from whichalgo._plots import Mark, range_plot


def test_the_example_notebook_runs_to_its_plot(tmp_path):
    notebook = nbformat.read(ROOT / "examples/results-to-plot.ipynb", as_version=4)
    NotebookClient(notebook, timeout=600, resources={"metadata": {"path": tmp_path}}).execute()
    shown = [output.get("data", {}) for cell in notebook.cells for output in cell.get("outputs", [])]
    assert any("image/png" in data for data in shown)
    assert any("<th>gain</th>" in data.get("text/html", "") for data in shown)


def shapes(table):
    return ElementTree.fromstring(table._repr_html_())


def test_advice_is_drawn_with_its_ranges_and_names_stay_text(lab):
    hostile = '<img src=x onerror="alert(1)">'
    lab.rename(algorithm="tree", to=hostile)
    advice = lab.recommend(features={"problem": ["new"], "f_rows": [130]}, method="knn")
    drawn = shapes(advice)
    assert drawn.find(".//img") is None
    rows = drawn.findall("svg/g")
    assert [row.findtext("text") for row in rows] == advice["algorithm"]
    assert [row.findtext("text") for row in rows if row.find("text").get("font-weight") == "bold"] == [
        hostile
    ]
    dots = [float(row.find("circle").get("cx")) for row in rows]
    assert np.corrcoef(dots, advice["expected"])[0, 1] == pytest.approx(1, abs=1e-4)


def test_an_evaluation_is_drawn_and_other_tables_are_not(lab):
    scores = whichalgo.open("builtin:weka13").evaluate(method="knn", k=[5, 15])
    assert [row.findtext("text") for row in shapes(scores).findall("svg/g")] == [
        "baseline",
        "knn k=5",
        "knn k=15",
    ]
    assert shapes(lab.export("runs")).find("svg") is None


@pytest.mark.parametrize("values", [[1, 1], [0, 0], [-1.7e308, 1.7e308], [0, 5e-324], [1e15, 1e15 + 1]])
def test_any_finite_numbers_can_be_drawn(values):
    svg = ElementTree.fromstring(
        range_plot("title", [Mark("name", value, None, None, False) for value in values])
    )
    assert all(0 < float(dot.get("cx")) < float(svg.get("width")) for dot in svg.iter("circle"))


def test_a_report_shows_as_the_page_that_it_would_save(lab, tmp_path):
    frame = shapes(lab.report(method="knn")).find("iframe")
    lab.report(method="knn", out=tmp_path / "report.html")
    assert frame.get("srcdoc").split() == (tmp_path / "report.html").read_text(encoding="utf-8").split()
    assert "allow-same-origin" not in frame.get("sandbox")


def test_advice_against_a_default_shows_three_candidates_and_draws_their_gains():
    database = whichalgo.open("builtin:weka13")
    query = {"features": database.export("features").to_arrow()[:1], "relative_to": "C4.5", "method": "knn"}
    advice = pickle.loads(pickle.dumps(database.recommend(**query)))
    gains = database.recommend(**query, gains=True)
    drawn = shapes(advice)
    shown = {row[0].text: row[1].text for row in drawn.findall("table/tbody/tr")}
    assert shown == {row["algorithm"]: f"{row['gain']:+.1%}" for row in list(gains)[:3]}
    assert [row.findtext("text") for row in drawn.findall("svg/g")] == advice["algorithm"]
    assert len(advice) == 13 and "gains=True lists all 13" in repr(advice)


def test_a_leaderboard_is_drawn_with_its_blend_in_bold():
    rows = {"algorithm": list("abc"), "rmse": [1.0, 2.0, None], "weight": [0.0, 1.0, 0.0], "seconds": [1] * 3}
    labels = shapes(whichalgo.Table(rows)).findall("svg/g/text")
    assert {label.text: label.get("font-weight") for label in labels} == {"a": "normal", "b": "bold"}
