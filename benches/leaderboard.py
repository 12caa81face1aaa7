"""A leaderboard of 200 algorithms on 1,000 problems, with its intervals, beside pandas and SciPy.

    python benches/leaderboard.py

It needs a release build of the package. Each side starts from its file. The peer gives win rates and
skill with their intervals, and the tests against the first. It fits no Elo, and does not allow
for missing runs.
"""

import statistics
import tempfile
import time
from collections.abc import Callable
from pathlib import Path

import numpy as np
import pandas as pd
from scipy import stats

import whichalgo

ALGORITHMS = 200
PROBLEMS = 1000
RESAMPLES = 1000
REFERENCE = "a0"
ROUNDS = 3


def generated(missing: float) -> pd.DataFrame:
    """Errors that are an algorithm's effect times a problem's, with noise. The reference ran everywhere."""
    random = np.random.default_rng(0)
    shape = (PROBLEMS, ALGORITHMS)
    logs = (
        random.normal(0, 1, (PROBLEMS, 1)) + random.normal(0, 0.2, ALGORITHMS) + random.normal(0, 0.3, shape)
    )
    problem, algorithm = np.indices(shape).reshape(2, -1)
    runs = pd.DataFrame(
        {
            "problem": [f"p{number}" for number in problem],
            "algorithm": [f"a{number}" for number in algorithm],
            "rmse": np.exp(logs).ravel(),
            "runtime": random.lognormal(size=logs.size),
        }
    )
    return pd.DataFrame(runs[(algorithm == 0) | (random.random(len(runs)) >= missing)])


def ours(store: Path) -> pd.DataFrame:
    with whichalgo.open(store) as database:
        board: pd.DataFrame = database.leaderboard(relative_to=REFERENCE).to_pandas()
    return board.set_index("algorithm")


def peer(file: Path) -> pd.DataFrame:
    errors = pd.read_parquet(file).pivot(index="problem", columns="algorithm", values="rmse")
    wins = 1 - (errors.rank(axis=1) - 1).div(errors.count(axis=1) - 1, axis=0)
    ratios = errors.div(errors[REFERENCE], axis=0).clip(0.01, 100).apply(np.log)
    board = pd.DataFrame({"win_rate": wins.mean(), "skill": 1 - np.exp(ratios.mean())})
    for name, table in {"win_rate": wins, "log_ratio": ratios}.items():
        resampled = stats.bootstrap(
            (table.to_numpy(),), np.nanmean, n_resamples=RESAMPLES, batch=20, method="percentile", rng=0
        )
        board[f"{name}_low"], board[f"{name}_high"] = resampled.confidence_interval
    first = str(board["win_rate"].idxmax())
    leads = ratios.drop(columns=first).sub(ratios[first], axis=0)
    board.loc[leads.columns, "p_value"] = stats.wilcoxon(leads, nan_policy="omit").pvalue
    return board


def timed(work: Callable[[Path], pd.DataFrame], file: Path) -> tuple[float, pd.DataFrame]:
    seconds = []
    for _ in range(ROUNDS):
        start = time.perf_counter()
        board = work(file)
        seconds.append(time.perf_counter() - start)
    return statistics.median(seconds), board


def main() -> None:
    print("missing  ours (s)  peer (s)  ratio")
    for missing in [0.0, 0.3]:
        with tempfile.TemporaryDirectory() as folder:
            file = Path(folder, "runs.parquet")
            store = Path(folder, "runs.whichalgo")
            generated(missing).to_parquet(file)
            with whichalgo.open(store) as database:
                database.ingest(results=file, metric="rmse")
            own_seconds, own = timed(ours, store)
            peer_seconds, other = timed(peer, file)
        for column in ["win_rate", "win_rate_low", "win_rate_high"]:
            assert (own[column] - other[column]).abs().max() < 0.01, column
        assert missing or (own["skill"] - other["skill"]).abs().max() < 1e-9
        print(f"{missing:7.0%}  {own_seconds:8.2f}  {peer_seconds:8.2f}  {peer_seconds / own_seconds:5.1f}")


if __name__ == "__main__":
    main()
