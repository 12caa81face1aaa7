"""Refusals that can be pasted, and saved readings."""

import pytest

import whichalgo

GRID = {"problem": ["p"] * 4, "algorithm": list("aabb"), "depth": [1, 2, 1, 2], "auc": [0.6, 0.7, 0.8, 0.9]}


def test_the_keywords_of_a_refusal_can_be_pasted():
    store = whichalgo.open(":memory:")
    with pytest.raises(whichalgo.InputError) as refusal:
        store.ingest(results=GRID)
    lines = str(refusal.value).splitlines()
    keywords = lines[lines.index("  if it is a setting of the algorithm:") + 1]
    changes = store.ingest(results=GRID, **eval(f"dict({keywords})"))
    assert next(iter(dict(changes.readings[0].ranking))) == "b depth=2"


def test_a_saved_reading_is_given_again_and_refuses_other_columns(tmp_path):
    store, file = whichalgo.open(":memory:"), tmp_path / "reading.json"
    monday = {"case": ["p", "p"], "kind": ["a", "b"], "wobble": [3.0, 2.0]}
    columns = {"problem": "case", "algorithm": "kind"}
    store.ingest(results=monday, column=columns, minimize="wobble", save_reading=file, dry_run=True)
    store.ingest(results={**monday, "case": ["q", "q"]}, reading=file)
    assert [row["algorithm"] for row in store.export("summary") if row["rank"] == 1] == ["b"]
    with pytest.raises(whichalgo.InputError, match='new: "host"'):
        store.ingest(results={**monday, "host": ["x", "y"]}, reading=file)
