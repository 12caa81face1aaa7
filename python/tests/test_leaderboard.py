"""Leaderboards, against NumPy, SciPy and the fev package."""

import importlib.util
import sys
import types
from xml.etree import ElementTree

import numpy as np
import pandas as pd
import pytest
from conftest import ROOT, run_command
from scipy import optimize, special, stats

import whichalgo

SVG = "{http://www.w3.org/2000/svg}"


def errors(problems=40, effects=(0, 0.02, 0.15, 0.3, 0.6), noise=0.2, seed=0):
    """A problem in each row, from easy to hard, and an algorithm in each column."""
    random = np.random.default_rng(seed)
    logs = np.linspace(-2, 2, problems)[:, None] + effects + random.normal(0, noise, (problems, len(effects)))
    names = [f"p{row:04}" for row in range(problems)]
    return pd.DataFrame(np.exp(logs), index=names, columns=list("abcdefgh"[: len(effects)]))


def runs(table, metric="rmse"):
    long = table.rename_axis("problem").reset_index().melt("problem", var_name="algorithm", value_name=metric)
    return long.dropna()


def store(table, metric="rmse", **inputs):
    database = whichalgo.open(":memory:")
    database.ingest(results=runs(table, metric), **inputs)
    return database


def board(database, **options):
    return database.leaderboard(**options).to_pandas().set_index("algorithm")


def holm(p_values):
    order = np.argsort(p_values)
    adjusted = np.empty(len(order))
    adjusted[order] = np.maximum.accumulate(np.sort(p_values) * np.arange(len(order), 0, -1))
    return np.minimum(adjusted, 1)


def bradley_terry(table):
    """The Elo of greatest likelihood."""
    own, other = table.to_numpy()[:, :, None], table.to_numpy()[:, None, :]
    wins = (own < other).sum(axis=0) + (own == other).sum(axis=0) / 2

    def loss(strengths):
        return -(wins * special.log_expit(strengths[:, None] - strengths)).sum()

    strengths = optimize.minimize(loss, np.zeros(len(wins))).x
    return pd.Series(1000 + 400 / np.log(10) * (strengths - strengths.mean()), table.columns)


def test_the_figures_follow_their_definitions():
    table = errors()
    table.iloc[:5, 1] = table.iloc[:5, 0]
    table.iloc[7, 2] *= 1e4
    found = board(store(table), relative_to="e").loc[table.columns]
    ranks = table.rank(axis=1).mean()
    assert list(found["mean_rank"]) == pytest.approx(list(ranks))
    assert list(found["win_rate"]) == pytest.approx(list((5 - ranks) / 4))
    assert list(found["skill"]) == pytest.approx(
        1 - stats.gmean(table.div(table["e"], axis=0).clip(0.01, 100))
    )
    assert list(found["elo"]) == pytest.approx(list(bradley_terry(table)), abs=1)


def test_the_marks_are_wilcoxons_with_holms_correction_and_a_group_counts_once():
    table = errors(60)
    groups = np.arange(60) // 3
    found = board(store(table, problems={"problem": table.index, "group": groups.astype(str)}))
    first, *others = found.index
    leads = np.log(table[others]).sub(np.log(table[first]), axis=0).groupby(groups).mean()
    expected = holm(stats.wilcoxon(leads).pvalue)
    assert list(found["p_value"][others]) == pytest.approx(expected)
    assert list(found["tied_with_best"]) == [True, *(expected >= 0.05)] == [True, True, False, False, False]


@pytest.mark.parametrize("missing", [0, 0.25])
def test_the_intervals_are_those_of_refitting_on_resampled_groups(missing):
    random = np.random.default_rng(1)
    groups = np.repeat(np.arange(60), np.arange(60) % 3 + 1)
    table = errors(len(groups)) * np.exp(random.normal(0, 0.3, (60, 5)))[groups]
    table.iloc[:, :3] = table.iloc[:, :3].mask(random.random((len(groups), 3)) < missing)
    found = board(
        store(table, problems={"problem": table.index, "group": groups.astype(str)}), relative_to="e"
    )
    resampled = {"elo": [], "win_rate": [], "skill": []}
    for _ in range(300):
        rows = table.iloc[
            np.concatenate([np.flatnonzero(groups == at) for at in random.integers(60, size=60)])
        ]
        elo = bradley_terry(rows).to_numpy()
        resampled["elo"].append(elo)
        resampled["win_rate"].append(((1 / (1 + 10 ** ((elo - elo[:, None]) / 400))).sum(axis=1) - 0.5) / 4)
        resampled["skill"].append(1 - np.exp(np.log(rows.div(rows["e"], axis=0)).mean()))
    for figure, values in resampled.items():
        widths = (found[f"{figure}_high"] - found[f"{figure}_low"])[table.columns]
        assert list(widths) == pytest.approx(
            np.ptp(np.quantile(values, [0.025, 0.975], axis=0), axis=0), rel=0.2
        )


def test_runs_missing_by_chance_or_on_easy_problems_leave_the_figures_as_they_were():
    table = errors(300, effects=(0, 0.15, 0.3, 0.45, 0.6), noise=0.1)
    whole = board(store(table), relative_to="e")
    table.iloc[:150, 0] = np.nan
    table.iloc[:, 1:4] = table.iloc[:, 1:4].mask(np.random.default_rng(0).random((300, 3)) < 0.4)
    found = board(store(table), relative_to="e")
    assert list(found.index) == list("abcde") and found["problems"]["a"] == 150
    for figure in ["win_rate", "skill"]:
        assert list(found[figure]) == pytest.approx(list(whole[figure]), abs=0.03)


def test_an_algorithm_that_ran_only_where_it_is_easy_gains_nothing():
    sizes = 2.0 ** np.arange(2, 14)
    times = pd.DataFrame({"insertion": sizes**2, "merge": 40 * sizes * np.log2(sizes)}, sizes.astype(str))
    times["heap"] = 1.5 * times["merge"]
    whole = board(store(times, "runtime"))
    times.loc[sizes > 256, "insertion"] = np.nan
    answer = store(times, "runtime").leaderboard()
    found = answer.to_pandas().set_index("algorithm")
    assert found.index[0] == "merge" and found["problems"]["insertion"] == 7
    assert found["win_rate"]["insertion"] <= whole["win_rate"]["insertion"]
    assert any("only on easier problems" in notice for notice in answer.notices)


def test_the_median_time_allows_for_the_problems_that_were_run():
    table = errors(41)
    results = runs(table).assign(runtime=lambda rows: rows["problem"].str[1:].astype(int) + 1.0)
    results.loc[results["algorithm"] == "a", "runtime"] *= 3
    database = whichalgo.open(":memory:")
    database.ingest(results=results[(results["algorithm"] != "a") | (results["problem"] > "p0029")])
    found = board(database)
    assert found["median_seconds"][["a", "b"]].tolist() == pytest.approx([63, 21])
    assert found["pareto"][["b", "c", "e"]].tolist() == [True, False, False]


def test_times_get_the_slowdown_and_failures_are_counted():
    table = errors()
    results = runs(table, "runtime").assign(status="ok", cutoff=50.0)
    results.loc[:2, ["status", "runtime"]] = "timeout", 50.0
    database = whichalgo.open(":memory:")
    database.ingest(results=results)
    table.iloc[:3, 0] = 500
    found = board(database, relative_to="c").loc[table.columns]
    assert list(found["slowdown"]) == pytest.approx(stats.gmean(table.div(table.min(axis=1), axis=0)))
    assert list(found["failures"]) == [3, 0, 0, 0, 0] and found["skill"]["c"] == 0


def test_skill_can_be_relative_to_an_algorithm_that_is_not_listed():
    table = errors()
    found = board(store(table), algorithms=["a", "d"], relative_to="c")
    assert list(found["skill"]) == pytest.approx(1 - stats.gmean(table[["a", "d"]].div(table["c"], axis=0)))
    assert found["win_rate"]["a"] == pytest.approx((table["a"] < table["d"]).mean())


def test_by_gives_the_leaderboard_of_each_part():
    table = errors()
    kinds = np.where(np.arange(40) % 2, "odd", "even")
    database = store(table, problems={"problem": table.index, "tag.kind": kinds}, tag={"machine": "x86"})
    database.ingest(results=runs(1 / table), tag={"machine": "arm"}, on_conflict="append")
    for key, values in {"kind": ["even", "odd"], "machine": ["arm", "x86"]}.items():
        found = board(database, by=key, relative_to="e")
        assert list(found[key].unique()) == values
        for value in values:
            part = found[found[key] == value].drop(columns=key)
            pd.testing.assert_frame_equal(part, board(database, where=f"{key}={value}", relative_to="e"))


def test_against_counts_wins_and_losses_and_names_the_widest():
    table = errors()
    found = store(table).leaderboard(against="c").to_pandas().set_index("rival").sort_index()
    ratios = table.drop(columns="c").rdiv(table["c"], axis=0)
    assert list(found["wins"]) == list((ratios < 1).sum()) and list(found["losses"]) == list(
        (ratios > 1).sum()
    )
    assert list(found["ratio"]) == pytest.approx(stats.gmean(ratios))
    assert list(found["p_value"]) == pytest.approx(holm(stats.wilcoxon(np.log(ratios)).pvalue))
    assert (
        list(found["widest_win"]) == list(ratios.idxmin())
        and found["widest_loss"]["a"] == ratios["a"].idxmax()
    )
    assert found["outcome"][["a", "e"]].tolist() == ["worse", "better"]


def test_a_notebook_and_the_files_get_the_same_charts_and_names_stay_text(tmp_path):
    hostile = "<b>&\x01</svg>"
    results = runs(errors().rename(columns={"a": hostile})).assign(runtime=np.arange(200.0) + 1)
    database = whichalgo.open(":memory:")
    database.ingest(results=results, exact_names=True)
    files = {"diagram": tmp_path / "ranks.svg", "pareto": tmp_path / "front.svg"}
    answer = database.leaderboard(**files, out=tmp_path / "board.md")
    shown = answer._repr_html_()
    assert len(ElementTree.fromstring(shown).findall(f"{SVG}svg")) == 2
    for file in files.values():
        assert "<b>& </svg>" in [text.text for text in ElementTree.parse(file).iter(f"{SVG}text")]
        assert file.read_text(encoding="utf-8") in shown
    assert (tmp_path / "board.md").read_text() == answer.to_markdown()
    assert "| win_rate_95 |" in answer.to_markdown() and "win_rate_low" in answer.column_names
    assert "Win rate against each rival" in database.leaderboard(against="b")._repr_html_()


def test_crossovers_draw_themselves(tmp_path):
    sizes = np.array([16, 64, 256, 1024])
    times = pd.DataFrame({"linear": 1e-10 * sizes, "binary": 5e-9 * np.log2(sizes)}, [f"n{n}" for n in sizes])
    found = store(times, "runtime", features={"problem": times.index, "n": sizes}).crossovers(
        plot=tmp_path / "times.svg"
    )
    assert [found[column] for column in ["winner", "low", "high"]] == [["binary"], [256], [1024]]
    assert "binary overtakes linear between n = 256 and n = 1,024." in repr(found)
    assert (tmp_path / "times.svg").read_text(encoding="utf-8") in found._repr_html_()


@pytest.fixture
def fev(monkeypatch):
    """The package's analysis alone. The rest would need large dependencies, which are not installed."""
    package = types.ModuleType("fev")
    package.__path__ = importlib.util.find_spec("fev").submodule_search_locations
    monkeypatch.setitem(sys.modules, "fev", package)
    return importlib.import_module("fev.analysis")


@pytest.mark.shared
def test_the_leaderboard_of_fev_bench_agrees_with_fevs_own(fev, tmp_path):
    files = sorted((ROOT.parent / "shared/data/fev").glob("*.csv"))
    path = tmp_path / "fev.whichalgo"
    roles = ["algorithm=model_name", "problem=task_name", "runtime=inference_time_s"]
    flags = [*(f"--column={role}" for role in roles), "--metric=test_error", "--minimize"]
    run_command("ingest", "--store", path, *flags, "--results", *files, check=True)
    with whichalgo.open(path) as database:
        everyone = board(database, relative_to="Seasonal Naive")
        complete = list(everyone.index[everyone["problems"] == 100])
        ours = board(database, relative_to="Seasonal Naive", algorithms=complete)
    theirs = fev.leaderboard(
        files, baseline_model="Seasonal Naive", included_models=complete, n_resamples=1000
    )
    assert len(ours) == len(theirs) == 25
    theirs = theirs.loc[ours.index]
    for own, other in {"win_rate": "win_rate", "skill": "skill_score"}.items():
        assert list(ours[own]) == pytest.approx(list(theirs[other]), abs=1e-9)
        width = theirs[f"{other}_upper"] - theirs[f"{other}_lower"]
        for end, their_end in {"low": "lower", "high": "upper"}.items():
            assert ((ours[f"{own}_{end}"] - theirs[f"{other}_{their_end}"]).abs() <= 0.15 * width).all()
    assert list(ours["median_seconds"]) == pytest.approx(list(theirs["median_inference_time_s"]))

    # Where a run is missing, fev puts the baseline's result in its place, and we estimate it.
    imputed = fev.leaderboard(files, baseline_model="Seasonal Naive", missing_strategy="impute")
    assert list(everyone["skill"][complete]) == pytest.approx(
        list(imputed["skill_score"][complete]), abs=1e-9
    )
    assert (everyone["win_rate"] - imputed["win_rate"]).abs().max() < 0.015
