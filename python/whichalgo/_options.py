"""The command line's flags as typed keywords. `whichalgo COMMAND --help` describes each."""

from collections.abc import Mapping, Sequence
from os import PathLike
from typing import Any, Literal, TypeAlias, TypedDict

Path: TypeAlias = str | PathLike[str]
Data: TypeAlias = Any
"""A file's path, or pandas, polars, pyarrow or NumPy data."""
Names: TypeAlias = str | Sequence[str]
Count: TypeAlias = int | str
"""A number of neighbours, or a share such as "10%"."""


class Running(TypedDict, total=False):
    seed: int
    threads: int
    wait: float
    quiet: bool


class Common(Running, total=False):
    out: Path


class Reading(Common, total=False):
    encoding: str
    separator: str
    decimal: str
    sheet: str
    header_row: int
    missing: Names
    target: str
    no_target: bool
    task: Literal["classification", "regression"]
    classification: bool
    regression: bool
    drop: Names
    nominal: Names
    numeric: Names


class Objective(Common, total=False):
    metric: str
    maximize: bool | Names
    minimize: bool | Names
    time_weight: float
    failure_score: float | Literal["par10", "worst"]
    test: str
    level: float
    tolerance: float


class Scope(Objective, total=False):
    algorithms: Names
    families: Names
    where: Names
    scale: Literal["minmax", "quantile", "standard", "none"]


class Fit(Scope, total=False):
    method: str
    k: Count
    meta_rules: str
    trees: int


class Query(Scope, Reading, total=False):
    features: Data
    name: str


class Advise(Query, Fit, total=False):
    evidence: bool
    allow_stale: bool


class Neighbors(Query, total=False):
    method: str
    k: Count


class Next(Query, total=False):
    known: Data
    n: int
    steps: int
    budget: float


class Datasets(Reading, total=False):
    name: str
    problems: Data
    datasets: Path
    skip_bad_files: bool


class Features(Datasets, total=False):
    families: Names
    explain: bool


class Datasetoids(Datasets, total=False):
    write: Path
    write_as: str


class Write(Common, total=False):
    on_conflict: Literal["error", "keep", "replace", "append"]
    tag: Mapping[str, str] | Names
    dry_run: bool


class Ingest(Write, Objective, Reading, total=False):
    results: Data
    features: Data
    labels: Data
    ranks: Data
    problems: Data
    disagreement: Data
    datasets: Path
    dataset: Path | Sequence[Path] | Mapping[str, Data]
    aslib: Path | Sequence[Path]
    dump: Path
    column: Mapping[str, str] | Names
    problem: str
    families: Names
    skip_bad_files: bool
    cutoff: float
    batch: str
    source: str


class Evaluate(Scope, total=False):
    method: Names
    k: Count | Sequence[Count]
    meta_rules: Names
    protocol: Literal["loo", "groups", "kfold", "group-kfold", "folds", "holdout"]
    splits: int
    trees: int
    predictions: Path
    charge_feature_costs: bool


class Compare(Evaluate, total=False):
    measure: Names


class Rules(Scope, total=False):
    meta_rules: str
    algorithm: Names
    tree: bool


class Report(Query, Fit, total=False):
    pass


class Study(Scope, total=False):
    table: str


class Export(Scope, total=False):
    skip_damaged: bool


class Dump(Running, total=False):
    skip_damaged: bool


class Rename(Common, total=False):
    problem: str
    algorithm: str


class Retire(Common, total=False):
    undo: bool


class Remove(Common, total=False):
    problem: Names
    algorithm: Names
    ingest: int | Sequence[int]
    labels: bool
    ranks: bool
    models: bool
    dry_run: bool


class Check(Common, total=False):
    rebuild: bool
    salvage: Path
