"""Measures the configurations of `builtin:tabular` with `benchmark()`, into data/tabular.

    nice python tools/tabular/measure.py ../shared/data --hours 8 --jobs 2

It goes on from what data/tabular holds, until all the runs there have cost that many CPU-hours. Every problem
gets one fold before any gets a second, so that at any point the runs cover as many groups as they can.
"""

import argparse
import multiprocessing
import sys
import zlib
from collections import Counter
from concurrent.futures import FIRST_COMPLETED, Future, ProcessPoolExecutor, wait
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
from problems import FOLDS, Problem, all_problems

import whichalgo
from whichalgo._metrics import metrics_of

RUNS = Path(__file__).parents[2] / "data" / "tabular"
TASKS = ("classification", "regression")


@dataclass(frozen=True)
class Tier:
    """Problems of one size."""

    most_rows: int
    folds: int
    """Larger test sets are less noisy, and need fewer folds."""
    configurations: int | None
    """How many go on from the smaller tiers, or None for all."""


TIERS = (
    Tier(most_rows=1500, folds=FOLDS, configurations=None),
    Tier(most_rows=7500, folds=2, configurations=22),
    Tier(most_rows=100_000, folds=1, configurations=17),
)
# The yardsticks, and those that are there for large tables and so cannot earn their place on small ones.
ALWAYS = (
    "lightgbm_default",
    "lightgbm_medium",
    "lightgbm_deep",
    "lightgbm_extra_deep",
    "xgboost_deep",
    "catboost_medium",
    "catboost_deep",
    "extra_trees_wide",
    "mlp_wide",
    "mlp_periodic",
)
LEAST_PROBLEMS_TO_PRUNE_BY = 8
# Every booster grows a tree for each class and looks at every column, so such tables cost the most.
MOST_CLASSES = 30
MOST_ATTRIBUTES = 320
MANY_CLASSES = 12
MANY_ATTRIBUTES = 130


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
        best_so_far = regrets[chosen].to_numpy().min(axis=1, keepdims=True)
        others = regrets.drop(columns=chosen)
        together = np.minimum(others.to_numpy(), best_so_far).mean(axis=0)
        # A little of the mean regret breaks the ties once every problem has its winner.
        chosen.append(str((together + 0.02 * others.mean()).idxmin()))
    return chosen


@dataclass(frozen=True)
class Job:
    problem: Problem
    fold: int
    configurations: list[str]


def waiting_jobs(problems: list[Problem], task: str, tier: Tier, runs: pd.DataFrame) -> list[Job]:
    """For each problem of this task and tier, the first fold that lacks some of its runs."""
    wanted = list(whichalgo.configurations(task))
    if tier.configurations:
        smaller = [each.name for each in problems if tier_of(each.rows).most_rows < tier.most_rows]
        evidence = runs[runs.problem.isin(smaller)]
        if evidence.problem.nunique() < LEAST_PROBLEMS_TO_PRUNE_BY:
            return []
        wanted = shortlist(task, evidence, tier.configurations)
    measured = runs.groupby("problem").algorithm.unique()
    done = set(zip(runs.problem, runs.fold, runs.algorithm, strict=True))
    jobs = []
    for problem in problems:
        if problem.task != task or tier_of(problem.rows) is not tier:
            continue
        # The shortlist shifts as the evidence grows, and a problem keeps those that it began with.
        names = list(dict.fromkeys([*measured.get(problem.name, []), *wanted]))[: len(wanted)]
        for fold in range(tier.folds):
            if lacking := [name for name in names if (problem.name, fold, name) not in done]:
                jobs.append(Job(problem, fold, lacking))
                break
    return jobs


def next_job(problems: list[Problem], hours: float, running: list[Job]) -> Job | None:
    runs = {task: read_runs(task) for task in TASKS}
    if sum(table.runtime.sum() for table in runs.values()) >= hours * 3600:
        return None
    jobs = [job for task in TASKS for tier in TIERS for job in waiting_jobs(problems, task, tier, runs[task])]
    begun = {name for table in runs.values() for name in table.problem}
    relatives = Counter((each.group, tier_of(each.rows)) for each in problems if each.name in begun)

    def turn(job: Job) -> tuple[int, ...]:
        problem = job.problem
        is_dear = problem.classes > MANY_CLASSES or problem.attributes > MANY_ATTRIBUTES
        # A checksum deals the rest, so that tasks and sizes take turns.
        return (
            job.fold,
            is_dear,
            relatives[problem.group, tier_of(problem.rows)],
            zlib.crc32(problem.name.encode()),
        )

    busy = {job.problem for job in running}
    return min((job for job in jobs if job.problem not in busy), key=turn, default=None)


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


def record(job: Job, rows: list[dict[str, Any]]) -> None:
    append_runs(job.problem.task, rows)
    print(f"{job.problem.name}, fold {job.fold}: {sum(row['runtime'] for row in rows):.0f} s", flush=True)


def is_affordable(problem: Problem) -> bool:
    return problem.classes <= MOST_CLASSES and problem.attributes <= MOST_ATTRIBUTES and problem.rows >= 100


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("data", type=Path, help="the folder that holds tables/ and datasets/")
    parser.add_argument("--hours", type=float, default=8.0, help="CPU-hours, with those already spent")
    parser.add_argument("--jobs", type=int, default=1, help="problems measured at once, on one core each")
    arguments = parser.parse_args()
    problems = list(filter(is_affordable, all_problems(arguments.data)))
    running: dict[Future[list[dict[str, Any]]], Job] = {}
    with ProcessPoolExecutor(arguments.jobs, multiprocessing.get_context("spawn")) as pool:
        while True:
            has_room = len(running) < arguments.jobs
            if has_room and (job := next_job(problems, arguments.hours, list(running.values()))):
                running[pool.submit(measure, job)] = job
            elif running:
                for future in wait(running, return_when=FIRST_COMPLETED).done:
                    record(running.pop(future), future.result())
            else:
                return


if __name__ == "__main__":
    main()
