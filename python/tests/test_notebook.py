import nbformat
from conftest import ROOT
from nbclient import NotebookClient


def test_the_example_notebook_runs_to_its_plot(tmp_path):
    notebook = nbformat.read(ROOT / "examples/results-to-plot.ipynb", as_version=4)
    NotebookClient(notebook, timeout=600, resources={"metadata": {"path": tmp_path}}).execute()
    shown = [output.get("data", {}) for cell in notebook.cells for output in cell.get("outputs", [])]
    assert any("image/png" in data for data in shown)
    assert any("<th>recommended</th>" in data.get("text/html", "") for data in shown)
