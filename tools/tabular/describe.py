"""Writes what `builtin:tabular` holds beside the runs: problems, meta-features and settings.

    python tools/tabular/describe.py ../shared/data

Features that data/tabular already has are kept; remove its features.csv after the extractor has changed.
`tools/build-builtin tabular` then makes the store from that folder alone.
"""

import argparse
import dataclasses
from pathlib import Path
from typing import Any

import pandas as pd
from measure import RUNS, TASKS, read_runs
from problems import Problem, all_problems
from tqdm import tqdm

import whichalgo
from whichalgo._models.configurations import CLASSIFICATION, REGRESSION


def features_of(problem: Problem) -> dict[str, Any]:
    data = problem.load()
    (row,) = whichalgo.features(data.X, data.y, name=problem.name, task=problem.task, quiet=True)
    return row


def settings() -> list[dict[str, Any]]:
    rows = []
    for name, learner in (CLASSIFICATION | REGRESSION).items():
        fields = dataclasses.asdict(learner)  # type: ignore[call-overload]
        own = fields.pop("settings", {})
        family = fields.pop("classifier", type(learner).__name__).rpartition(".")[2]
        rows.append({"algorithm": name, "family": family, **fields, **own})
    return rows


def write(table: pd.DataFrame, name: str) -> None:
    table.to_csv(RUNS / name, index=False, float_format="%.6g", lineterminator="\n")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("data", type=Path, help="the folder that holds tables/ and datasets/")
    arguments = parser.parse_args()
    measured = {name for task in TASKS for name in read_runs(task).problem}
    problems = [problem for problem in all_problems(arguments.data) if problem.name in measured]
    path = RUNS / "features.csv"
    known = {row["problem"]: row for row in pd.read_csv(path).to_dict("records")} if path.exists() else {}
    rows = [known.get(problem.name) or features_of(problem) for problem in tqdm(problems, "datasets")]
    write(pd.DataFrame(rows), "features.csv")
    facts = [{"problem": problem.name, "group": problem.group, "task": problem.task} for problem in problems]
    write(pd.DataFrame(facts), "problems.csv")
    write(pd.DataFrame(settings(), dtype=object), "parameters.csv")


if __name__ == "__main__":
    main()
