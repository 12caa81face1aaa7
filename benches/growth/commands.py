"""The commands that are measured, and what each must answer."""

from collections.abc import Callable
from dataclasses import dataclass

from inputs import CUTOFF, WINNER, Shape

Rows = list[dict[str, str]]
Check = Callable[[Rows, Shape], bool]


@dataclass(frozen=True)
class Command:
    name: str
    arguments: str
    """`STORE` stands for a fresh copy of the store, and `NEW` for a path where nothing is."""
    is_right: Check
    """Given the table that the command prints."""


def picks_the_winner(rows: Rows, _: Shape) -> bool:
    return [row["algorithm"] for row in rows if row["pick"] == "true"] == [WINNER]


def closes_the_gap(rows: Rows, _: Shape) -> bool:
    return float(rows[-1]["gap_closed"]) > 0.5


def mentions_the_winner(rows: Rows, _: Shape) -> bool:
    return any(WINNER in row.values() for row in rows)


def has_rows(count: Callable[[Shape], int]) -> Check:
    return lambda rows, shape: len(rows) == count(shape)


def changes_runs(column: str, count: Callable[[Shape], int]) -> Check:
    return lambda rows, shape: [int(row[column]) for row in rows if row["kind"] == "runs"] == [count(shape)]


def succeeds(_rows: Rows, _shape: Shape) -> bool:
    """Only the exit status is checked."""
    return True


def asking(name: str, flags: str) -> Command:
    return Command(name, f"recommend --store STORE --features query.parquet {flags}", picks_the_winner)


FACTS = "--features features.parquet --problems problems.parquet"
ADDS_ALL_RUNS = changes_runs("added", lambda shape: shape.runs)

ON_STORES = [
    Command("ingest", f"ingest --store NEW --results runs.parquet {FACTS}", ADDS_ALL_RUNS),
    Command("append", "ingest --store STORE --results runs.parquet --on-conflict append", ADDS_ALL_RUNS),
    Command("merge", "merge STORE --store NEW", ADDS_ALL_RUNS),
    Command(
        "remove",
        f"remove --store STORE --algorithm {WINNER}",
        changes_runs("removed", lambda shape: shape.runs // shape.algorithms),
    ),
    Command("undo", "remove --store STORE --ingest 2 --force", succeeds),
    Command("rename", f"rename --store STORE --algorithm {WINNER} --to other", succeeds),
    Command("export", "export --store STORE --table runs", has_rows(lambda shape: shape.runs)),
    Command("dump", "dump --store STORE --out NEW", succeeds),
    Command("check", "check --store STORE", succeeds),
    Command("compact", "compact --store STORE", succeeds),
    Command("info", "info --store STORE", succeeds),
    Command("fit", "fit --store STORE", succeeds),
    Command("neighbors", "neighbors --store STORE --features query.parquet -k 5", has_rows(lambda _: 5)),
    asking("auto", ""),
    *(asking(method, f"--method {method}") for method in ("knn", "mlknn", "art", "pairwise", "cluster")),
    asking("--where", "--method knn --where tag.t0=v00000"),
    asking("--time-weight", "--method knn --time-weight 0.1"),
    asking("--test anova", "--method mlknn --test anova"),
    Command("next", "next --store STORE --features query.parquet -n 1", mentions_the_winner),
    Command("rules", "rules --store STORE", mentions_the_winner),
    Command("evaluate", "evaluate --store STORE", closes_the_gap),
    Command("compare", "compare --store STORE --method knn,mlknn --test anova", succeeds),
    Command("portfolio", "portfolio --store STORE", has_rows(lambda shape: shape.algorithms)),
    Command(
        "schedule",
        f"schedule --store STORE --features query.parquet --metric runtime --cutoff {CUTOFF}",
        mentions_the_winner,
    ),
    Command("report", "report --store STORE --out NEW.html", succeeds),
]

ON_DATASETS = [
    Command(
        "features",
        "features dataset.parquet",
        lambda rows, shape: float(rows[0]["statistical.ins_num"]) == shape.rows,
    ),
    Command("recommend a dataset", "recommend dataset.parquet", succeeds),
    Command("datasetoids", "datasetoids dataset.parquet", has_rows(lambda shape: shape.columns // 10)),
]
