"""Writes examples/solvers: the runtimes of four invented solvers on invented instances, for the guides.

Usage: python tools/make_solvers.py examples/solvers

Only `random.random` is used, whose sequence Python keeps the same from release to release.
"""

import math
import random
import sys
from pathlib import Path
from statistics import NormalDist

INSTANCES = 120
CUTOFF = 600
SEED = 2017
NEW = "problem,variables,density,symmetry\nmine,2500,0.15,0.3\n"
STEPS = "step,features\ncount,variables;density\nprobe,symmetry\n"


def usual_seconds(variables: int, density: float, symmetry: float) -> dict[str, float]:
    """`cdcl` suits dense instances, `walk` sparse ones and `orbit` symmetric ones; `dpll` is just slow."""
    size = variables / 1000
    return {
        "cdcl": 12 * size * math.exp(3.5 * (0.7 - density)),
        "dpll": 90 * size,
        "orbit": 12 * size * math.exp(7 * (0.8 - symmetry)),
        "walk": 12 * size * math.exp(9 * (density - 0.3)),
    }


def main(folder: Path) -> None:
    rng = random.Random(SEED)
    features = ["problem,variables,density,symmetry"]
    runs = ["problem,solver,runtime,status,cutoff"]
    costs = ["problem,count,probe"]
    for number in range(INSTANCES):
        name = f"case-{number:03}"
        variables = round(200 * 50 ** rng.random())
        density = round(rng.random(), 2)
        symmetry = round(rng.random(), 2)
        features.append(f"{name},{variables},{density},{symmetry}")
        costs.append(f"{name},0.01,{variables / 1000}")
        for solver, usual in usual_seconds(variables, density, symmetry).items():
            seconds = usual * math.exp(NormalDist(0, 1).inv_cdf(rng.random()))
            status = "ok" if seconds < CUTOFF else "timeout"
            runs.append(f"{name},{solver},{min(seconds, CUTOFF):.2f},{status},{CUTOFF}")

    folder.mkdir(exist_ok=True)
    (folder / "features.csv").write_text("\n".join(features) + "\n", newline="\n")
    (folder / "runs.csv").write_text("\n".join(runs) + "\n", newline="\n")
    (folder / "step-costs.csv").write_text("\n".join(costs) + "\n", newline="\n")
    (folder / "steps.csv").write_text(STEPS, newline="\n")
    (folder / "new.csv").write_text(NEW, newline="\n")


if __name__ == "__main__":
    main(Path(sys.argv[1]))
