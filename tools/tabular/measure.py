"""Measures the configurations of `builtin:tabular` with `benchmark()`, into data/tabular.

    nice python tools/tabular/measure.py ../shared/data --hours 8

It goes on from what data/tabular holds, until all the runs there have cost that many CPU-hours. Stopped at
any point, the runs cover both tasks and every size, in as many groups as they can.
"""

import argparse
import csv
import sys
import zlib
from collections import Counter
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import pandas as pd
from problems import FOLDS, Problem, all_problems

import whichalgo
from whichalgo._metrics import metrics_of

RUNS = Path(__file__).parents[2] / "data" / "tabular"
TASKS = ("classification", "regression")


@dataclass(frozen=True)
class Tier:
    """Problems of one size. Each tier gets its share of the time."""

    most_rows: int
    share: float
    folds: int
    """Larger test sets are less noisy, and need fewer folds."""
    configurations: int
    """How many go on from the smaller tiers."""


TIERS = (
    Tier(most_rows=1500, share=0.5, folds=FOLDS, configurations=40),
    Tier(most_rows=7500, share=0.28, folds=2, configurations=22),
    Tier(most_rows=100_000, share=0.22, folds=1, configurations=14),
)
# The yardsticks, and those that are there for large tables and so cannot earn their place on small ones.
ALWAYS = (
    "lightgbm_default",
    "lightgbm_medium",
    "lightgbm_deep",
    "catboost_medium",
    "mlp_wide",
    "mlp_periodic",
)
LEAST_PROBLEMS_TO_PRUNE_BY = 8
# Every booster grows a tree for each class and looks at every column, so such tables cost the most.
MOST_CLASSES = 12
MOST_ATTRIBUTES = 130
WIDE = 50


def tier_of(rows: int) -> Tier:
    return next(tier for tier in TIERS if rows <= tier.most_rows)


def columns_of(task: str) -> list[str]:
    metrics = [metric.name for metric in metrics_of(task)]
    return ["problem", "algorithm", "fold", *metrics, "runtime", "status", "version"]


def read_runs(task: str) -> pd.DataFrame:
    path = RUNS / f"{task}.csv"
    return pd.read_csv(path) if path.exists() else pd.DataFrame(columns=columns_of(task))


def append_runs(task: str, rows: list[dict[str, Any]]) -> None:
    """Replaces the file whole, so that a kill cannot leave half a line."""
    runs = pd.concat([read_runs(task), pd.DataFrame(rows, columns=columns_of(task))])
    draft = RUNS / f"{task}.draft"
    runs.infer_objects().to_csv(draft, index=False, float_format="%.5g", lineterminator="\n")
    draft.replace(RUNS / f"{task}.csv")


def shortlist(task: str, runs: pd.DataFrame, count: int) -> list[str]:
    """The configurations that together come closest to the best on each of these problems."""
    losses = runs.pivot_table(metrics_of(task)[0].name, "problem", "algorithm")
    regrets = (1 - losses.rdiv(losses.min(axis=1), axis=0)).fillna(1.0)
    chosen = [name for name in whichalgo.configurations(task) if name.removesuffix("_regressor") in ALWAYS]
    while len(chosen) < count:
        best_so_far = regrets[chosen].min(axis=1)
        others = regrets.drop(columns=chosen)
        # A little of the mean regret breaks the ties once every problem has its winner.
        chosen.append(str((others.clip(upper=best_so_far, axis=0).mean() + 0.02 * others.mean()).idxmin()))
    return chosen


@dataclass(frozen=True)
class Job:
    problem: Problem
    fold: int
    configurations: list[str]


def next_job(problems: list[Problem], hours: float) -> Job | None:
    """One fold of one problem, in the task and tier that are furthest behind their share of the time."""
    runs = {task: read_runs(task) for task in TASKS}
    if sum(table.runtime.sum() for table in runs.values()) >= hours * 3600:
        return None
    jobs: dict[float, Job] = {}
    for task, table in runs.items():
        for tier in TIERS:
            members = [each for each in problems if each.task == task and tier_of(each.rows) is tier]
            spent = table[table.problem.isin([each.name for each in members])].runtime.sum()
            if job := next_in_tier(task, tier, members, table, problems):
                jobs.setdefault(spent / tier.share, job)
    return jobs[min(jobs)] if jobs else None


def next_in_tier(
    task: str, tier: Tier, members: list[Problem], runs: pd.DataFrame, problems: list[Problem]
) -> Job | None:
    folds_done = Counter(runs.drop_duplicates(["problem", "fold"]).problem)
    in_group = Counter(each.group for each in members for _ in range(folds_done[each.name]))
    waiting = [each for each in members if folds_done[each.name] < tier.folds]
    smaller = [each.name for each in problems if tier_of(each.rows).most_rows < tier.most_rows]
    evidence = runs[runs.problem.isin(smaller)]
    if not waiting or (smaller and evidence.problem.nunique() < LEAST_PROBLEMS_TO_PRUNE_BY):
        return None

    def turn(problem: Problem) -> tuple[int, ...]:
        # A wide table costs ten others, so it waits a round. The table's name deals the rest, so that the
        # same tables come up in every tier.
        return (
            in_group[problem.group] + (problem.attributes > WIDE),
            folds_done[problem.name],
            zlib.crc32(problem.table.encode()),
        )

    problem = min(waiting, key=turn)
    names = list(runs[runs.problem == problem.name].algorithm.unique())
    if not names:
        names = (
            shortlist(task, evidence, tier.configurations)
            if smaller
            else list(whichalgo.configurations(task))
        )
    return Job(problem, folds_done[problem.name], names)


def measure(job: Job) -> list[dict[str, Any]]:
    data = job.problem.load()
    split = job.problem.split(data, job.fold)
    runs = whichalgo.benchmark(
        {job.problem.name: (data.X, data.y)},
        job.configurations,
        store=whichalgo.open(":memory:"),
        scoring=[metric.name for metric in metrics_of(job.problem.task)],
        cv=[(split.train, split.test)],
        # A limit on the clock would make failures of a busy machine's delays.
        time_limit=None,
        features=False,
        quiet=True,
    )
    for notice in runs.notices:
        print(notice, file=sys.stderr)
    return [row | {"fold": job.fold} for row in runs]


def affordable(data: Path) -> list[Problem]:
    with (data / "datasets" / "problems.csv").open(encoding="utf-8", newline="") as file:
        many_classes = {row["problem"] for row in csv.DictReader(file) if int(row["classes"]) > MOST_CLASSES}
    return [
        problem
        for problem in all_problems(data)
        if problem.table not in many_classes and problem.attributes <= MOST_ATTRIBUTES and problem.rows >= 100
    ]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("data", type=Path, help="the folder that holds tables/ and datasets/")
    parser.add_argument("--hours", type=float, default=8.0, help="CPU-hours, with those already spent")
    parser.add_argument(
        "--task", choices=TASKS, help="only this one, so that two processes can share the work"
    )
    arguments = parser.parse_args()
    problems = [problem for problem in affordable(arguments.data) if arguments.task in (None, problem.task)]
    while job := next_job(problems, arguments.hours):
        rows = measure(job)
        append_runs(job.problem.task, rows)
        print(f"{job.problem.name}, fold {job.fold}: {sum(row['runtime'] for row in rows):.0f} s", flush=True)


if __name__ == "__main__":
    main()
