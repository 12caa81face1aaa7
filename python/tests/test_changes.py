import numpy as np
import pyarrow as pa
import pytest

import whichalgo


@pytest.fixture
def nightly(tmp_path):
    """Twelve nights of eight benchmarks. On the last all are 30% slower, and p3 takes twice that."""
    random = np.random.default_rng(0)
    with whichalgo.open(tmp_path / "store") as database:
        for night in range(1, 13):
            times = random.uniform(0.99, 1.01, 8)
            if night == 12:
                times *= np.where(np.arange(8) == 3, 2.6, 1.3)
            runs = {
                "problem": [f"p{number}" for number in range(8)],
                "algorithm": ["a"] * 8,
                "runtime": times,
            }
            database.ingest(results=pa.table(runs), on_conflict="replace", tag={"commit": f"c{night}"})
        yield database


def test_a_slowdown_and_a_shift_are_told_apart_and_drawn(nightly, tmp_path):
    changes = nightly.changes(out=tmp_path / "comment.md", plot=tmp_path / "plot.svg")
    assert changes.column_names[:6] == ["problem", "algorithm", "before", "after", "ratio", "change"]
    assert changes["change"] == ["worse"] + ["none"] * 7
    assert changes["problem"][0] == "p3"
    assert changes["net_ratio"][0] == pytest.approx(2, rel=0.02)
    assert (tmp_path / "plot.svg").read_text() in changes._repr_html_()
    assert "Everything shifted together" in (tmp_path / "comment.md").read_text()

    (shift,) = nightly.changes(findings=True)
    assert (shift["finding"], shift["change"]) == ("shift", "worse")
    assert shift["ratio"] == pytest.approx(1.3, rel=0.02)


def test_sides_and_scopes_are_keywords(nightly):
    assert set(nightly.changes(before=8, after="commit=c11")["change"]) == {"none"}
    assert nightly.changes(where={"problem": "p3"}, algorithms=["a"])["change"] == ["worse"]
    assert nightly.changes(where={"problem": "p3"}, maximize=True)["change"] == ["better"]
    assert len(nightly.export("history", metric="runtime")) == 12 * 8
    with pytest.raises(whichalgo.InputError, match="no ingest has the tag commit=nope"):
        nightly.changes(before="commit=nope")
