"""Writes a night's 1,000 runs again and again, and prints what a night costs as the history grows.

    cargo build --release && python benches/growth/history.py

Each cell is the CPU time and the peak memory of `ingest`, as the mean and the most of the 65 nights that end
there. That is one whole turn from sealing to sealing. `changes` is asked five times after the last night. It
needs Linux and GNU time.
"""

import argparse
import random
import statistics
import subprocess
import sys
import tempfile
from dataclasses import dataclass
from pathlib import Path

TURN = 65
RULES = {"replace": "replace", "append": "append", "version": "error"}


@dataclass(frozen=True)
class Cost:
    seconds: float
    megabytes: float


@dataclass(frozen=True)
class Job:
    program: Path
    folder: Path
    kind: str
    problems: int
    algorithms: int

    def run(self, *arguments: str) -> tuple[Cost, str]:
        timer = ["time", "--format", "%U %S %M", "--output", "cost"]
        command = [
            *timer,
            str(self.program),
            *arguments,
            "--store",
            "store",
            "--format",
            "csv",
            "--threads",
            "1",
        ]
        done = subprocess.run(command, cwd=self.folder, capture_output=True, text=True, check=False)
        if done.returncode:
            sys.exit(done.stderr)
        user, system, kilobytes = map(float, (self.folder / "cost").read_text().split())
        return Cost(user + system, kilobytes / 1000), done.stdout

    def night(self, number: int) -> Cost:
        """Ingests the night's runs, and every problem's features again."""
        noise = random.Random(number)
        version = f"1.{number}" if self.kind == "version" else "1"
        runs = [
            f"p{problem},a{algorithm},{version},{1 + noise.random():.6f}"
            for problem in range(self.problems)
            for algorithm in range(self.algorithms)
        ]
        features = [f"p{problem},{problem + 1}" for problem in range(self.problems)]
        (self.folder / "runs.csv").write_text("\n".join(["problem,algorithm,version,runtime", *runs]))
        (self.folder / "features.csv").write_text("\n".join(["problem,size", *features]))
        inputs = ["--results", "runs.csv", "--features", "features.csv"]
        cost, changes = self.run(
            "ingest", *inputs, "--on-conflict", RULES[self.kind], "--tag", f"commit={number}"
        )
        counts = next(line for line in changes.splitlines() if line.startswith("runs,"))
        if sum(map(int, counts.split(",")[1:4])) != len(runs):
            sys.exit(f"night {number} stored other runs than it gave:\n{changes}")
        return cost


def in_words(costs: list[Cost]) -> str:
    seconds = statistics.mean(cost.seconds for cost in costs)
    return f"{seconds:.3f} s, {max(cost.megabytes for cost in costs):.0f} MB"


def measure(job: Job, marks: list[int]) -> list[str]:
    costs = [job.night(number) for number in range(marks[-1])]
    job.run("check")
    size = (job.folder / "store").stat().st_size
    writes = [in_words(costs[:mark][-TURN:]) for mark in marks]
    changes = in_words([job.run("changes")[0] for _ in range(5)])
    return [*writes, changes, f"{size / 1e6:.0f} MB"]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--program", type=Path, default=Path("target/release/whichalgo"))
    parser.add_argument("--nights", type=int, nargs="+", default=[200, 2000])
    parser.add_argument("--jobs", nargs="+", choices=RULES, default=list(RULES))
    parser.add_argument("--problems", type=int, default=100)
    parser.add_argument("--algorithms", type=int, default=10)
    arguments = parser.parse_args()
    marks = sorted(arguments.nights)
    print("| Job | " + " | ".join(f"Night {mark:,}" for mark in marks) + " | `changes` | File |")
    print("|---|" + "--:|" * (len(marks) + 2))
    for kind in arguments.jobs:
        with tempfile.TemporaryDirectory() as folder:
            job = Job(
                arguments.program.resolve(), Path(folder), kind, arguments.problems, arguments.algorithms
            )
            print(f"| {kind} | " + " | ".join(measure(job, marks)) + " |", flush=True)


if __name__ == "__main__":
    main()
