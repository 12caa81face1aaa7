"""Takes each command to ten times its usual size along each axis, and prints how time and memory grow.

    cargo build --release && python benches/growth/growth.py

Each cell is the growth of CPU time, then that of peak memory. A command that gives a wrong answer, or needs
more memory than the cap, fails the run. It needs NumPy, PyArrow and Linux.
"""

import argparse
import csv
import dataclasses
import io
import resource
import shutil
import subprocess
import sys
import tempfile
from dataclasses import dataclass
from pathlib import Path

from commands import FACTS, ON_DATASETS, ON_STORES, Command
from inputs import Shape, write_dataset, write_store_inputs

STORE_AXES = ["problems", "algorithms", "features", "blocks", "metrics", "groups", "tags", "ingests"]
DATASET_AXES = ["rows", "columns", "classes"]
# A quicker command is mostly the start of a process, and its ratios would be noise.
LEAST_SECONDS = 0.02


@dataclass(frozen=True)
class Cost:
    seconds: float
    megabytes: float


@dataclass(frozen=True)
class Runner:
    program: Path
    most_bytes: int

    def prepare(self, shape: Shape, commands: list[Command], folder: Path) -> None:
        if commands[0] in ON_DATASETS:
            write_dataset(shape, folder)
            return
        write_store_inputs(shape, folder)
        parts = [f"--results runs-{part}.parquet" for part in range(shape.ingests)]
        for flags in [FACTS, *parts]:
            arguments = [str(self.program), "ingest", "--store", "store", *flags.split()]
            subprocess.run(arguments, cwd=folder, check=True, capture_output=True)

    def measure(self, command: Command, shape: Shape, folder: Path) -> Cost:
        with tempfile.TemporaryDirectory(dir=folder) as scratch:
            if "STORE" in command.arguments:
                shutil.copy(folder / "store", Path(scratch, "STORE"))
            words = command.arguments.split()
            words = [f"{scratch}/{word}" if word.startswith(("STORE", "NEW")) else word for word in words]
            table = [] if "--out" in words else ["--format", "csv"]
            # A child of this large process would count its memory too, so a small one starts the command.
            timer = ["time", "--format", "%U %S %M", "--output", f"{scratch}/cost"]
            done = subprocess.run(
                [*timer, str(self.program), *words, *table],
                cwd=folder,
                capture_output=True,
                text=True,
                check=False,
                preexec_fn=lambda: resource.setrlimit(resource.RLIMIT_DATA, (self.most_bytes,) * 2),
            )
            if done.returncode:
                sys.exit(f"{command.name} failed on {shape}:\n{done.stderr}")
            user, system, kilobytes = map(float, Path(scratch, "cost").read_text().split())
        if not command.is_right(list(csv.DictReader(io.StringIO(done.stdout))), shape):
            sys.exit(f"{command.name} gave a wrong answer on {shape}:\n{done.stdout[:2000]}")
        return Cost(max(user + system, LEAST_SECONDS), kilobytes / 1000)

    def measure_all(self, commands: list[Command], shape: Shape) -> list[Cost]:
        with tempfile.TemporaryDirectory() as folder:
            self.prepare(shape, commands, Path(folder))
            return [self.measure(command, shape, Path(folder)) for command in commands]


def print_table(runner: Runner, commands: list[Command], axes: list[str], usual: Shape) -> None:
    costs = runner.measure_all(commands, usual)
    lines = [
        [each.name, f"{cost.seconds:.2f} s, {cost.megabytes:.0f} MB"]
        for each, cost in zip(commands, costs, strict=True)
    ]
    for axis in axes:
        print(f"ten times the {axis}", file=sys.stderr)
        larger = dataclasses.replace(usual, **{axis: 10 * getattr(usual, axis)})
        for line, before, after in zip(lines, costs, runner.measure_all(commands, larger), strict=True):
            line.append(f"{after.seconds / before.seconds:.1f}; {after.megabytes / before.megabytes:.1f}")
    for line in [["Command", "Usual", *axes], ["---", *["--:"] * (len(axes) + 1)], *lines]:
        print(f"| {' | '.join(line)} |")
    print(flush=True)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument(
        "--program", type=Path, default=Path(__file__).parents[2] / "target/release/whichalgo"
    )
    parser.add_argument("--cap", type=float, default=2.0, help="GB of memory that a command may take")
    parser.add_argument("--axes", nargs="+", default=STORE_AXES + DATASET_AXES)
    parser.add_argument("--only", nargs="+", metavar="COMMAND", help="names of rows")
    parser.add_argument(
        "--usual", nargs="+", default=[], metavar="AXIS=SIZE", help="another size to start from"
    )
    arguments = parser.parse_args()
    runner = Runner(arguments.program.resolve(), int(arguments.cap * 1e9))
    usual = Shape(**{axis: int(size) for axis, size in (pair.split("=") for pair in arguments.usual)})
    for commands, own_axes in [(ON_STORES, STORE_AXES), (ON_DATASETS, DATASET_AXES)]:
        chosen = [each for each in commands if not arguments.only or each.name in arguments.only]
        axes = [axis for axis in own_axes if axis in arguments.axes]
        if chosen and axes:
            print_table(runner, chosen, axes, usual)


if __name__ == "__main__":
    main()
