"""Replays a history of nightly benchmarks through `changes` and two simple rules, and prints how each does.

    python benches/changes/replay.py ../shared/data/history/django.parquet

The file has the columns `night`, `problem` and `runtime`. From night 60 on, each night is asked as it was
recorded, and again with one random benchmark made 10% slower. Every alarm on a recorded night counts as
false, also where the code did change. For `changes`, a shift of everything for the worse is one alarm.
"""

import argparse
import tempfile
from collections.abc import Callable
from dataclasses import dataclass, field
from pathlib import Path

import numpy as np
import pandas as pd

import whichalgo

FIRST_NIGHT = 60
SLOWDOWN = 1.1


def above_last_night(earlier: pd.DataFrame, tonight: pd.Series) -> pd.Series:
    return tonight > 1.05 * earlier.ffill().iloc[-1]


def z_score(earlier: pd.DataFrame, tonight: pd.Series) -> pd.Series:
    window = earlier.tail(60)
    return tonight > window.mean() + 2.33 * window.std()


PEERS: dict[str, Callable[[pd.DataFrame, pd.Series], pd.Series]] = {
    "Over 5% above last night": above_last_night,
    "z above 2.33, on 60 nights": z_score,
}


@dataclass
class Tally:
    alarms: list[int] = field(default_factory=list)
    """For each recorded night."""
    found: list[bool] = field(default_factory=list)
    """For each slowdown."""


@dataclass(frozen=True)
class Job:
    database: whichalgo.Database

    def ingest(self, night: pd.Series) -> int:
        runs = night.dropna().rename("runtime").reset_index().assign(algorithm="main")
        return int(self.database.ingest(results=runs, on_conflict="replace", quiet=True)["ingest"][0])

    def problems_with(self, change: str) -> list[str]:
        return [row["problem"] for row in self.database.changes() if row["change"] == change]

    def has_worse_shift(self) -> bool:
        findings = self.database.changes(findings=True)
        return any(row["finding"] == "shift" and row["change"] == "worse" for row in findings)

    def finds(self, night: pd.Series, problem: str) -> bool:
        """Asks about a night, and takes it back."""
        ingest = self.ingest(night)
        is_found = problem in self.problems_with("worse")
        self.database.remove(ingest=ingest, quiet=True)
        return is_found


def replay(nights: pd.DataFrame, job: Job, tries: int, seed: int) -> dict[str, Tally]:
    tallies = {name: Tally() for name in [*PEERS, "`changes`"]}
    ours = tallies["`changes`"]
    random = np.random.default_rng(seed)
    for number in range(FIRST_NIGHT):
        job.ingest(nights.iloc[number])
    for number in range(FIRST_NIGHT, len(nights)):
        earlier, tonight = nights.iloc[:number], nights.iloc[number]
        for problem in random.choice(tonight.dropna().index, tries):
            slowed = tonight.copy()
            slowed[problem] *= SLOWDOWN
            ours.found.append(job.finds(slowed, problem))
            for name, peer in PEERS.items():
                tallies[name].found.append(bool(peer(earlier, slowed)[problem]))
        job.ingest(tonight)
        ours.alarms.append(len(job.problems_with("worse")) + job.has_worse_shift())
        for name, peer in PEERS.items():
            tallies[name].alarms.append(int(peer(earlier, tonight).sum()))
    return tallies


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("file", type=Path, nargs="?", default=Path("../shared/data/history/django.parquet"))
    parser.add_argument("--tries", type=int, default=1, help="slowdowns per night, each by itself")
    parser.add_argument("--seed", type=int, default=0)
    arguments = parser.parse_args()
    nights = pd.read_parquet(arguments.file).pivot_table(index="night", columns="problem", values="runtime")
    if len(nights) <= FIRST_NIGHT:
        parser.error(f"the replay begins after {FIRST_NIGHT} nights, and the file has {len(nights)}")
    with tempfile.TemporaryDirectory() as folder, whichalgo.open(Path(folder) / "store") as database:
        tallies = replay(nights, Job(database), arguments.tries, arguments.seed)

    results = int(nights.iloc[FIRST_NIGHT:].count().sum())
    rows = {
        "False alarms, per result": [f"{sum(own.alarms) / results:.2%}" for own in tallies.values()],
        "Slowdowns found": [f"{np.mean(own.found):.1%}" for own in tallies.values()],
        "Nights with some alarm": [f"{np.mean(np.array(own.alarms) > 0):.1%}" for own in tallies.values()],
    }
    print(f"{len(nights)} nights of {nights.shape[1]} benchmarks\n")
    print("| | " + " | ".join(tallies) + " |")
    print("|---|" + "--:|" * len(tallies))
    for name, cells in rows.items():
        print(f"| {name} | " + " | ".join(cells) + " |")


if __name__ == "__main__":
    main()
