"""Serves the requests that replay.rs wrote with Vowpal Wabbit's SquareCB, and prints its picks."""

import json
import math
import random
import sys
from pathlib import Path

import vowpalwabbit

SETTINGS = "--cb_explore_adf --squarecb --gamma_scale 1000 -q sa --quiet"
SIZES = {"b", "h", "m", "k", "n", "kv_seq_length"}
# A bucket's usual time follows about this many of its latest requests.
MEMORY = 20


def binned(value: float | str) -> str:
    return value if isinstance(value, str) else str(int(math.log2(1 + value)))


def main() -> None:
    task = json.loads(Path(sys.argv[1]).read_text())
    workspace = vowpalwabbit.Workspace(SETTINGS)
    draws = random.Random(task["seed"])
    usual: dict[tuple[str, ...], tuple[int, float]] = {}
    picks = []
    for row, noise in task["requests"]:
        problem = task["problems"][row]
        bins = {name: binned(value) for name, value in zip(task["names"], problem["features"], strict=True)}
        kernels = list(problem["seconds"])
        lines = ["shared |s " + " ".join(f"{name}={value}" for name, value in bins.items())]
        lines += [f"|a {kernel}" for kernel in kernels]
        probabilities = workspace.predict(lines)
        [chosen] = draws.choices(range(len(kernels)), probabilities)
        picks.append(kernels[chosen])

        # The cost is relative to what requests of about these sizes have taken.
        level = math.log(problem["seconds"][kernels[chosen]] * noise)
        bucket = tuple(value for name, value in bins.items() if name in SIZES)
        count, mean = usual.get(bucket, (0, level))
        usual[bucket] = (count + 1, mean + (level - mean) / min(count + 1, MEMORY))
        # SquareCB regresses on the costs as they are. Weighting them by their probability made it worse.
        lines[chosen + 1] = f"0:{level - mean}:1 {lines[chosen + 1]}"
        workspace.learn(lines)
    print(json.dumps(picks))


main()
