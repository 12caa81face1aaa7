"""Shows what a store saves on successive slices of one table.

    python benches/automl/slices.py ../shared/data

A table's rows are shuffled. A quarter is held out, and the rest is cut in three slices. The first slice is
fitted with the whole budget, into a store. Each later one is fitted three times: with the whole budget and
with a third of it, both without that store, and with a third of it and the store. The tables' groups are
removed from the knowledge base first. Every fit has one core; only the first must start its worker.
"""

import argparse
import sys
import tempfile
from pathlib import Path

import numpy as np
import pandas as pd
from contest import knowledge_without
from sklearn import metrics

import whichalgo

sys.path.append(str(Path(__file__).parents[2] / "tools" / "tabular"))
from problems import Problem, whole_tables

TABLES = ["kin8nm", "telephone-churn", "bike", "adult", "cal-housing", "pol"]
SLICES = 3


def loss_of(
    model: whichalgo.AutoClassifier | whichalgo.AutoRegressor, X: pd.DataFrame, y: np.ndarray
) -> float:
    if isinstance(model, whichalgo.AutoRegressor):
        return float(metrics.root_mean_squared_error(y, model.predict(X)))
    return float(metrics.log_loss(y, model.predict_proba(X), labels=model.classes_))


def measure(table: Problem, knowledge: Path, seconds: float) -> list[dict[str, object]]:
    data = table.load()
    y = np.asarray(data.y)
    test, *slices = np.array_split(np.random.RandomState(0).permutation(len(y)), SLICES + 1)
    kind = whichalgo.AutoRegressor if table.task == "regression" else whichalgo.AutoClassifier
    without = whichalgo.open(knowledge, read_only=True)
    store = whichalgo.open(":memory:")
    store.merge(without, quiet=True)

    def loss(rows: np.ndarray, budget: float, own: whichalgo.Database) -> float:
        model = kind(time_budget=budget, store=own).fit(data.X.iloc[rows], y[rows])
        members = [row["algorithm"] for row in model.leaderboard_ if row["weight"]]
        print(f"{table.name}, {budget:g} s, {len(model.leaderboard_)} trials:", *members, file=sys.stderr)
        return loss_of(model, data.X.iloc[test], y[test])

    loss(slices[0], seconds, store)
    return [
        {
            "table": table.name,
            "slice": number,
            "whole": loss(rows, seconds, without),
            "third": loss(rows, seconds / 3, without),
            "third with the store": loss(rows, seconds / 3, store),
        }
        for number, rows in enumerate(slices[1:], 2)
    ]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("data", type=Path, help="the folder that holds tables/")
    parser.add_argument("--tables", nargs="+", default=TABLES)
    parser.add_argument("--seconds", type=float, default=18.0, help="the whole budget")
    arguments = parser.parse_args()
    tables = [table for table in whole_tables(arguments.data) if table.name in arguments.tables]
    with tempfile.TemporaryDirectory() as folder:
        knowledge = Path(folder) / "knowledge.whichalgo"
        knowledge_without(tables, knowledge)
        rows = [row for table in tables for row in measure(table, knowledge, arguments.seconds)]
    losses = pd.DataFrame(rows).set_index(["table", "slice"])
    ratios = losses.drop(columns="whole").div(losses["whole"], axis=0)
    print(f"Losses:\n{losses.to_string()}\n\nOver that of the whole budget:\n{ratios.round(3).to_string()}")
    print(f"\nGeometric means:\n{np.exp(np.log(ratios).mean()).round(3).to_string()}")


if __name__ == "__main__":
    main()
