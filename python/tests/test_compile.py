"""A tree as source code."""

import runpy

import pytest

import whichalgo


def add_timings(store, numbers, crossover):
    problems = [f"input-{number}" for number in numbers]
    lengths = [float(1 + number * 37 % 200) for number in numbers]
    small = [0.5e-6 if length <= crossover else 2e-6 for length in lengths]
    results = {
        "problem": problems * 2,
        "algorithm": ["small"] * len(problems) + ["large"] * len(problems),
        "runtime": small + [1e-6] * len(problems),
    }
    store.ingest(results=results, features={"problem": problems, "len": lengths})


def test_the_file_picks_as_the_selector_does_until_results_move(tmp_path):
    store = whichalgo.open(":memory:")
    add_timings(store, range(200), crossover=60)
    file = tmp_path / "pick.py"
    assert store.compile(file)["leaves"] == [2]

    pick = runpy.run_path(file)["pick"]
    selector = store.selector()
    assert selector.uses_small_model and not store.selector(large_model=True).uses_small_model
    assert [pick({"len": 60}), pick({"len": 61})] == ["small", "large"]
    for features in [{"len": 60}, {"len": 60.5}, {"len": 1e9}, {"len": None}, {}]:
        assert pick(features) == selector.pick(features).algorithm

    assert store.compile(file, check=True)["extra_cost"] == [0]
    add_timings(store, range(200, 1000), crossover=160)
    with pytest.raises(whichalgo.InputError, match="margin="):
        store.compile(file, check=True, margin="5%")
