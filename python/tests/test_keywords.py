"""Every keyword takes effect or is refused, and an empty selection selects nothing."""

import inspect
import pickle
import re

import numpy as np
import pandas as pd
import pytest
from conftest import CASES, CHURN

import whichalgo

NEW = {"problem": ["new"], "f_rows": [130], "f_entropy": [0.9]}
TABLES = ("problems", "runs", "features", "labels", "ranks", "algorithms")
EMPTY = [[], (), set(), np.array([]), pd.Series([], dtype=str)]

# What each method needs before it can look at the rest.
NEEDS = {
    **{name: {"X": CHURN} for name in ("recommend", "rank", "neighbors", "features", "datasetoids")},
    "export": {"table": "runs"},
    "compile": {"out": "pick.py"},
    "dump": {"out": "backup"},
    "merge": {"other": "builtin:weka13"},
    "rename": {"problem": "p1", "to": "p9"},
    "remove": {"problem": "p1"},
    "retire": {"algorithm": "tree"},
    "record": {"problem": "p1", "algorithm": "tree"},
    "ingest": {"results": CASES / "absent-runs.csv"},
}


def contents(database):
    return {table: list(database.export(table)) for table in TABLES}


@pytest.mark.parametrize(
    "name", sorted({name for name in dir(whichalgo.Database) if name[0] != "_"} - {"transaction"})
)
def test_no_keyword_is_dropped(name, lab, tmp_path, monkeypatch):
    """A value that no keyword can take must be noticed, whichever keyword it is given to."""
    monkeypatch.chdir(tmp_path)
    method = getattr(lab, name)
    for keyword, parameter in inspect.signature(method).parameters.items():
        if parameter.kind == parameter.KEYWORD_ONLY:
            with pytest.raises(whichalgo.InputError, match=rf"\b{keyword}="):
                method(**{**NEEDS.get(name, {}), keyword: [[1, 2], [3]]})


@pytest.mark.parametrize(
    ("call", "keyword"),
    [
        (lambda lab: lab.rank(features=NEW, target="f_rows"), "target"),
        (lambda lab: lab.rank(features=NEW, drop="f_rows"), "drop"),
        (lambda lab: lab.rank(features=NEW, name="mine"), "name"),
        (lambda lab: lab.features(CHURN, name="mine"), "name"),
        (lambda lab: lab.features(CHURN, "plan", target="churn"), "target"),
        (lambda lab: lab.features(pd.read_csv(CHURN), np.arange(600) % 2, no_target=True), "no_target"),
        (lambda lab: lab.ingest(features=NEW, families="tree"), "families"),
        (lambda lab: lab.rank(features=NEW, metric="accuracy", minimize="runtime"), "one metric"),
    ],
)
def test_a_keyword_that_cannot_take_effect_is_refused(call, keyword, lab):
    with pytest.raises(whichalgo.InputError, match=keyword):
        call(lab)


def test_a_list_is_taken_as_it_is():
    frame = pd.read_csv(CHURN).rename(columns={"plan": "plan, monthly"})
    expected = list(whichalgo.features(frame.drop(columns="plan, monthly"), families="statistical"))
    assert list(whichalgo.features(frame, drop=["plan, monthly"], families="statistical")) == expected


def test_no_words_for_missing_means_that_none_is(tmp_path):
    path = tmp_path / "regions.csv"
    path.write_text("region,y\nNA,a\nEU,b\nNA,a\nEU,b\n")
    assert whichalgo.features(path, missing=[])["statistical.pro_miss_ins"] == [0]


@pytest.mark.parametrize("empty", EMPTY, ids=lambda empty: type(empty).__name__)
def test_an_empty_selection_changes_nothing(empty, lab):
    lab.ingest(labels={"problem": ["p1"], "knn": [1]}, ranks={"problem": ["p1"], "knn": [1], "tree": [2]})
    before = contents(lab)
    lab.remove(problem=empty, labels=True, ranks=True)
    lab.remove(problem=empty)
    lab.remove(algorithm=empty, ingest=empty)
    lab.retire(empty)
    for ambiguous in ({"algorithm": empty, "labels": True}, {"ingest": empty, "ranks": True}, {}):
        with pytest.raises(whichalgo.InputError):
            lab.remove(**ambiguous)
    assert contents(lab) == before


def test_an_empty_selection_gives_nothing(lab):
    assert len(lab.export("runs", algorithms=[])) == 0
    assert len(lab.rules(algorithm=[])) == 0


@pytest.mark.parametrize(
    "call",
    [
        lambda lab: lab.recommend(features=NEW, algorithms=[]),
        lambda lab: lab.rank(features=NEW, families=[], method="knn"),
        lambda lab: lab.next(algorithms=[]),
        lambda lab: lab.features(CHURN, families=[]),
        lambda lab: lab.export("runs", where={"problem": []}),
        lambda lab: lab.export("features", families=[]),
        lambda lab: lab.selector(algorithms=[]),
        lambda lab: lab.fit(algorithms=[]),
        lambda lab: lab.evaluate(method=[]),
        lambda lab: lab.evaluate(k=[]),
        lambda lab: lab.evaluate(meta_rules=[]),
        lambda lab: lab.compare(measure=[]),
    ],
)
def test_nothing_can_be_chosen_from_an_empty_selection(call, lab):
    with pytest.raises(whichalgo.InputError):
        call(lab)


def test_a_condition_can_name_a_value_with_a_comma():
    database = whichalgo.open(":memory:")
    for cpu in ("arm", "x86", "arm,x86", " arm"):
        database.ingest(results=[{"problem": cpu, "algorithm": "a", "accuracy": 1}], tag={"cpu": cpu})

    def problems(where):
        return database.export("runs", where=where)["problem"]

    assert problems({"cpu": "arm,x86"}) == ["arm,x86"]
    assert problems({"cpu": ["arm", "x86"]}) == ["arm", "x86"]
    assert problems({"cpu": ["arm,x86", "x86"], "problem": "x86"}) == ["x86"]


def test_an_output_that_cannot_be_written_leaves_the_store_alone(lab, tmp_path):
    before = contents(lab)
    with pytest.raises(whichalgo.FileError):
        lab.ingest(features=NEW, out=tmp_path / "absent" / "changes.csv")
    with pytest.raises(whichalgo.FileError):
        lab.remove(problem="p1", out=tmp_path / "absent" / "changes.csv")
    assert contents(lab) == before


def test_no_output_overwrites_an_input(lab, tmp_path):
    path = tmp_path / "runs.csv"
    lab.export("runs", out=path)
    text = path.read_text()
    with pytest.raises(whichalgo.InputError, match="overwrite"):
        lab.ingest(results=path, out=path)
    with pytest.raises(whichalgo.InputError):
        lab.evaluate(predictions=tmp_path / "twice.csv", out=tmp_path / "twice.csv")
    assert path.read_text() == text


def test_an_exception_has_a_kind_and_fields_and_a_remedy_in_python(lab, tmp_path):
    path = tmp_path / "changed.csv"
    pd.read_csv(CASES / "absent-runs.csv").assign(accuracy=0.1).to_csv(path, index=False)
    with pytest.raises(whichalgo.ConflictError, match="on_conflict=") as raised:
        lab.ingest(results=path)
    for error in (raised.value, pickle.loads(pickle.dumps(raised.value))):
        assert error.kind == "conflict" and not re.search(r"--\w", str(error))
        assert error.fields["file"] == [str(path)] and error.field("problem") == "p1"


def test_a_notice_is_a_string_with_a_kind_and_fields(lab):
    advice = lab.rank(features={**NEW, "colour": [3]}, method="knn", k=1)
    for table in (advice, pickle.loads(pickle.dumps(advice))):
        (notice,) = [notice for notice in table.notices if notice.kind == "unknown_features"]
        assert isinstance(notice, str) and "colour" in notice and notice.fields["feature"] == ["colour"]


@pytest.mark.parametrize(
    ("remedy", "spelled"),
    [
        ((None, "on_conflict", "keep"), 'on_conflict="keep"'),
        ((None, "time_weight", "0"), "time_weight=0"),
        ((None, "target", "7"), 'target="7"'),
        ((None, "skip_bad_files", None), "skip_bad_files=True"),
        ((None, "wait", None), "wait="),
        ((None, "column", 'algorithm=the "solver"'), r'column={"algorithm": "the \"solver\""}'),
        (("ingest", "results", None), "ingest(results=...)"),
        (("fit", None, None), "fit()"),
    ],
)
def test_remedies_are_spelled_as_python(remedy, spelled):
    assert whichalgo._messages.spell(*remedy) == spelled
