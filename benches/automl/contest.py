"""Sets the single pick and the Auto estimators against LightGBM, CatBoost, FLAML and AutoGluon.

    python -m venv peers && peers/bin/pip install -r benches/automl/requirements.txt
    python benches/automl/contest.py ../shared/data --peers peers/bin/python

Each contestant gets one core, and trains on three quarters of a table's rows. The tables' groups are removed
from the knowledge base first. Results collect in benches/automl/results.csv, and a run goes on from them;
remove that file to measure afresh. It needs Linux, to pin processes to a core.
"""

import argparse
import json
import os
import subprocess
import sys
import tempfile
import zlib
from pathlib import Path

import numpy as np
import pandas as pd
from sklearn import metrics

import whichalgo

HERE = Path(__file__).parent
sys.path.append(str(HERE.parents[1] / "tools" / "tabular"))
from problems import Problem, whole_tables  # noqa: E402

RESULTS = HERE / "results.csv"
PEERS = ["default LightGBM", "flaml.default", "default CatBoost", "FLAML", "AutoGluon"]
OURS = ["the single pick", "Auto", "Auto with 10 s", "Auto in a fixed order"]
BUDGETS = {"Auto": 30, "Auto with 10 s": 10}
COMPARISONS = {
    "the single pick": ["default LightGBM", "flaml.default", "default CatBoost"],
    "Auto": ["default LightGBM", "FLAML", "AutoGluon", "Auto in a fixed order"],
    "Auto with 10 s": ["FLAML"],
}
# The configurations were developed on these groups, so they judge nothing.
DEVELOPMENT_GROUPS = {
    "autompg",
    "computer-activity",
    "connect-4",
    "eucalyptus",
    "gas",
    "kin40k",
    "pol",
    "profb",
    "puma",
    "vietnami",
}
LARGE = 10_000
LARGE_PER_TASK = 4
OTHERS_PER_TASK = 8


def chosen_tables(data: Path) -> list[Problem]:
    """One table per group, in the order of a checksum of their names, which knows nothing of any result."""
    tables = [table for table in whole_tables(data) if table.path.parent.name == "tables"]
    groups = set(DEVELOPMENT_GROUPS)
    chosen: list[Problem] = []
    for table in sorted(tables, key=lambda table: zlib.crc32(table.name.encode()[::-1])):
        is_large = table.rows > LARGE
        alike = [other for other in chosen if other.task == table.task and (other.rows > LARGE) == is_large]
        if table.group not in groups and len(alike) < (LARGE_PER_TASK if is_large else OTHERS_PER_TASK):
            chosen.append(table)
            groups.add(table.group)
    return chosen


def knowledge_without(tables: list[Problem], path: Path) -> None:
    groups = {table.group for table in tables}
    with whichalgo.open(path) as store:
        store.merge("builtin:tabular", quiet=True)
        store.remove(problem=[row["problem"] for row in store.export("problems") if row["group"] in groups])


def write_split(table: Problem, folder: Path) -> pd.DataFrame:
    """Writes the two parts with plain column names and coded classes, which every contestant takes."""
    data = table.load()
    frame = data.X.set_axis([f"x{position}" for position in range(data.X.shape[1])], axis=1)
    frame["target"] = data.y if table.task == "regression" else np.unique(data.y, return_inverse=True)[1]
    split = table.split(data, fold=0, seed=1)
    train = frame.iloc[split.train]
    test = frame.iloc[split.test]
    if table.task == "classification":
        # AutoGluon drops classes of fewer than ten rows, and would then have no probability for them.
        counts = train.target.value_counts()
        kept = np.sort(counts.index[counts >= 10])
        train, test = (part[part.target.isin(kept)] for part in (train, test))
        train, test = (part.assign(target=np.searchsorted(kept, part.target)) for part in (train, test))
    train.to_parquet(folder / "train.parquet", index=False)
    test.to_parquet(folder / "test.parquet", index=False)
    return test


def measure(contestant: str, table: Problem, python: str, store: Path) -> dict[str, object]:
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        truth = write_split(table, folder).target
        metric = "rmse" if table.task == "regression" else "roc_auc" if truth.max() == 1 else "log_loss"
        one_thread = dict.fromkeys(["OMP_NUM_THREADS", "OPENBLAS_NUM_THREADS", "MKL_NUM_THREADS"], "1")
        command = [python, str(HERE / "contestants.py"), contestant, name, metric, str(store)]
        subprocess.run(command, env=os.environ | one_thread, check=True, stdout=subprocess.DEVNULL)
        seconds, answer = json.loads((folder / "answer.json").read_text())
    predictions = np.array(answer)
    if metric == "rmse":
        loss = metrics.root_mean_squared_error(truth, predictions)
    elif metric == "roc_auc":
        loss = 1 - metrics.roc_auc_score(truth, predictions[:, 1])
    else:
        normalised = predictions / predictions.sum(axis=1, keepdims=True)
        loss = metrics.log_loss(truth, normalised, labels=range(predictions.shape[1]))
    return {"table": table.name, "contestant": contestant, "metric": metric, "loss": loss, "seconds": seconds}


def report(results: pd.DataFrame) -> None:
    losses = results.pivot_table("loss", "table", "contestant").reindex(columns=PEERS + OURS)
    print("| Ours | Peer | Loss, ours over the peer's | Without the two extreme tables | Median | Wins |")
    print("|---|---|--:|--:|--:|--:|")
    for ours, peers in COMPARISONS.items():
        for peer in peers:
            # A perfect score would make a ratio of 0 or infinity.
            ratios = (losses[ours].clip(lower=1e-6) / losses[peer].clip(lower=1e-6)).dropna()
            mean = np.exp(np.log(ratios).mean())
            # One table on which a contestant diverges can decide a geometric mean.
            trimmed = np.exp(np.log(ratios.sort_values().iloc[1:-1]).mean())
            wins = f"{(ratios < 1).sum()} of {len(ratios)}"
            print(f"| {ours} | {peer} | {mean:.3f} | {trimmed:.3f} | {ratios.median():.3f} | {wins} |")
    print("\n| Contestant | Median seconds | Longest |\n|---|--:|--:|")
    for contestant, seconds in results.groupby("contestant").seconds:
        print(f"| {contestant} | {seconds.median():.1f} | {seconds.max():.1f} |")
    overruns = results[results.seconds > 1.1 * results.contestant.map(BUDGETS) + 2]
    print(f"\nFits that took more than 1.1 times their budget plus 2 s: {len(overruns)}")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("data", type=Path, help="the folder that holds tables/ and datasets/")
    parser.add_argument("--peers", default=sys.executable, help="a Python that has the peers installed")
    parser.add_argument(
        "--only", nargs="*", choices=PEERS + OURS, default=PEERS + OURS, help="these contestants"
    )
    parser.add_argument("--core", type=int, default=0, help="the core to run on")
    arguments = parser.parse_args()
    os.sched_setaffinity(0, {arguments.core})
    tables = chosen_tables(arguments.data)
    done = (
        {(row.table, row.contestant) for row in pd.read_csv(RESULTS).itertuples()}
        if RESULTS.exists()
        else set()
    )
    waiting = [(table, name) for table in tables for name in arguments.only if (table.name, name) not in done]
    with tempfile.TemporaryDirectory() as folder:
        store = Path(folder) / "knowledge.whichalgo"
        if any(contestant in OURS for _, contestant in waiting):
            knowledge_without(tables, store)
        for table, contestant in waiting:
            row = measure(
                contestant, table, arguments.peers if contestant in PEERS else sys.executable, store
            )
            print(*row.values(), sep=", ", file=sys.stderr)
            pd.DataFrame([row]).to_csv(
                RESULTS, mode="a", header=not RESULTS.exists(), index=False, float_format="%.6g"
            )
    report(pd.read_csv(RESULTS))


if __name__ == "__main__":
    main()
