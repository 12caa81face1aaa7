"""Prints what the advice of `builtin:sklearn`, or of the store named, is worth on unseen groups."""

import sys
from collections import defaultdict
from statistics import mean

import whichalgo

SEEDS = (0, 1, 2)
ADVICE = {
    "the single best of the training part": ("baseline", "regret"),
    "the pick of `auto`": ("auto", "regret"),
    "the best of the first three in average rank": ("baseline", "regret_at_3"),
    "the best of the first three of `auto`": ("auto", "regret_at_3"),
    "the best of three trials of `next`": ("next", "regret_at_3"),
}


def forest_regret(database: whichalgo.Database) -> float:
    values: dict[str, dict[str, float]] = defaultdict(dict)
    for row in database.export("summary"):
        values[row["problem"]][row["algorithm"]] = row["value"]
    return mean(max(scores.values()) - scores["random_forest"] for scores in values.values())


def main() -> None:
    database = whichalgo.open(sys.argv[1] if sys.argv[1:] else "builtin:sklearn", read_only=True)
    tables = [database.evaluate(method=["auto", "next"], protocol="group-kfold", seed=seed) for seed in SEEDS]
    print("| Strategy | Regret | 95% interval |\n|---|---|---|")
    print(f"| a default random forest | {100 * forest_regret(database):.2f} | |")
    for strategy, (method, measure) in ADVICE.items():
        rows = [row for table in tables for row in table if row["method"] == method]
        regret, low, high = (100 * mean(row[measure + end] for row in rows) for end in ("", "_low", "_high"))
        print(f"| {strategy} | {regret:.2f} | {low:.2f} to {high:.2f} |")
    print("", *tables[0].notices, sep="\n")


if __name__ == "__main__":
    main()
