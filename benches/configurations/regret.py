"""Regret of `next` among configurations of which half never ran, beside three peers.

    python benches/configurations/regret.py [--data ../shared/data] [--seeds 5] [--first-seed 100]

Each training problem keeps eight of its runs, drawn from a random half of the configurations. All
configurations are candidates, the folds are those of the data, and `next` sees each trial's result.
"""

import argparse
import tempfile
from dataclasses import dataclass
from pathlib import Path

import numpy as np
import pandas as pd
from sklearn.ensemble import RandomForestRegressor

import whichalgo

METRICS = {"tabrepo": "scaled_error", "oboe": "balanced_error"}
KEPT_RUNS = 8
TRIALS = 5


@dataclass
class Benchmark:
    folder: Path
    metric: str
    errors: pd.DataFrame
    """By problem and configuration."""
    features: pd.DataFrame
    folds: dict[str, int]

    @classmethod
    def read(cls, folder: Path) -> "Benchmark":
        metric = METRICS[folder.name]
        results = pd.read_parquet(folder / "results.parquet")
        errors = results.pivot_table(index="problem", columns="algorithm", values=metric)
        problems = pd.read_csv(folder / "problems.csv")
        folds = dict(zip(problems["problem"], problems["fold"], strict=True))
        return cls(folder, metric, errors, pd.read_csv(folder / "features.csv"), folds)

    def kept_runs(self, random: np.random.Generator) -> pd.DataFrame:
        half = random.permutation(np.array(self.errors.columns))[: self.errors.shape[1] // 2]
        runs = []
        for problem, errors in self.errors[half].iterrows():
            known = errors.dropna()
            kept = known.sample(min(KEPT_RUNS, len(known)), random_state=random)
            runs += [(problem, algorithm, error) for algorithm, error in kept.items()]
        return pd.DataFrame(runs, columns=["problem", "algorithm", self.metric])

    def regrets(self, problem: str, order: list[str]) -> list[float]:
        """After one trial and after all. A configuration without a result counts as the worst."""
        errors = self.errors.loc[[problem]].iloc[0]
        tried = errors.fillna(errors.max())[order[:TRIALS]]
        return [tried.iloc[0] - errors.min(), tried.min() - errors.min()]


def fixed_orders(data: Benchmark, runs: pd.DataFrame, seed: int) -> dict[str, list[str]]:
    """Both peers learn from errors less their problem's mean."""
    centred = runs[data.metric] - runs.groupby("problem")[data.metric].transform("mean")
    parameters = pd.read_csv(data.folder / "algorithms.csv").set_index("algorithm")
    inputs = pd.get_dummies(parameters).astype(float).fillna(-1)
    forest = RandomForestRegressor(100, min_samples_leaf=5, random_state=seed)
    forest.fit(inputs.loc[runs["algorithm"]], centred)
    predicted = pd.Series(forest.predict(inputs), inputs.index)
    return {
        "Best mean by name": list(centred.groupby(runs["algorithm"]).mean().sort_values().index),
        "Forest on parameters, fixed order": list(predicted.sort_values(kind="stable").index),
    }


def adaptive_orders(
    data: Benchmark, runs: pd.DataFrame, held_out: list[str], seed: int
) -> dict[str, list[str]]:
    parameters = data.folder / "algorithms.csv"
    is_new = data.features["problem"].isin(held_out)
    orders: dict[str, list[str]] = {problem: [] for problem in held_out}
    trials: list[dict[str, object]] = []
    with tempfile.TemporaryDirectory() as folder, whichalgo.open(Path(folder, "runs.whichalgo")) as database:
        database.ingest(results=runs, features=data.features[~is_new], parameters=parameters, quiet=True)
        for _ in range(TRIALS):
            plan = database.next(
                features=data.features[is_new],
                candidates=parameters,
                known=trials,
                n=1,
                seed=seed,
                quiet=True,
            )
            for step in plan:
                problem, algorithm = step["problem"], step["algorithm"]
                orders[problem].append(algorithm)
                error = data.errors.at[problem, algorithm]
                status = "crash" if pd.isna(error) else "ok"
                trials.append(
                    {"problem": problem, "algorithm": algorithm, data.metric: error, "status": status}
                )
    return orders


def mean_regrets(data: Benchmark, seed: int) -> pd.DataFrame:
    random = np.random.default_rng(seed)
    runs = data.kept_runs(random)
    regrets: dict[str, list[list[float]]] = {}
    for fold in sorted(set(data.folds.values())):
        held_out = [problem for problem in data.errors.index if data.folds[problem] == fold]
        training = runs[~runs["problem"].isin(held_out)]
        fixed = fixed_orders(data, training, seed)
        for problem, adaptive in adaptive_orders(data, training, held_out, seed).items():
            shuffled = list(random.permutation(np.array(data.errors.columns)))
            for name, order in {"Random": shuffled, **fixed, "next": adaptive}.items():
                regrets.setdefault(name, []).append(data.regrets(problem, order))
    means = {name: np.mean(rows, axis=0) for name, rows in regrets.items()}
    return pd.DataFrame(means, index=["1 trial", f"{TRIALS} trials"])


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--data", type=Path, default=Path(__file__).resolve().parents[3] / "shared/data")
    parser.add_argument("--only", choices=list(METRICS))
    parser.add_argument("--seeds", type=int, default=5)
    parser.add_argument(
        "--first-seed", type=int, default=100, help="seeds below 100 served to choose the model"
    )
    arguments = parser.parse_args()
    print("| Data | Regret after | Random | Best mean by name | Forest on parameters, fixed order | `next` |")
    print("|---|---|---|---|---|---|")
    for name in [arguments.only] if arguments.only else METRICS:
        data = Benchmark.read(arguments.data / name)
        seeds = range(arguments.first_seed, arguments.first_seed + arguments.seeds)
        means = pd.concat([mean_regrets(data, seed) for seed in seeds]).groupby(level=0).mean()
        for trials, row in means.iterrows():
            cells = " | ".join(f"{regret:.4f}" for regret in row)
            print(f"| `{name}`, `{data.metric}` | {trials} | {cells} |", flush=True)


if __name__ == "__main__":
    main()
