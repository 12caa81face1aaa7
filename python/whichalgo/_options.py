"""The keywords of each function, with their types and the lines that `help()` shows.

Those that are settings of the library come from `_settings`. The rest name data, files and threads.
"""

from collections.abc import Callable, Mapping, Sequence
from os import PathLike
from typing import Annotated, Any, TypeAlias, TypedDict

from . import _settings
from ._settings import Names

Path: TypeAlias = str | PathLike[str]
Data: TypeAlias = Any
"""A file's path, or pandas, polars, pyarrow or NumPy data."""


class Seeded(TypedDict, total=False):
    seed: Annotated[int, "The seed of all that is random; 0 by default."]


class Threaded(TypedDict, total=False):
    threads: Annotated[int, "Threads to use; one per core by default."]
    quiet: Annotated[bool, "Show no progress."]


class Waiting(Threaded, total=False):
    wait: Annotated[float, "Seconds that a write waits for other writers; 60 by default."]


class Running(Seeded, Waiting, total=False):
    pass


class Common(Running, total=False):
    out: Annotated[Path, "A file to write the answer to, in the format of its ending."]


class Load(_settings.Load, total=False):
    pass


class Objective(_settings.OfObjective, total=False):
    pass


class Named(TypedDict, total=False):
    name: Annotated[str, "The problem's name in the answer, where X is data in memory."]


class Fit(Common, _settings.Fit, total=False):
    pass


class Query(Common, Named, total=False):
    features: Annotated[Data, "In place of X, a table: problem, then a column per meta-feature."]


class Candidates(TypedDict, total=False):
    candidates: Annotated[Data, "What to choose from, run or not: algorithm, family, a column per parameter."]


class Advise(Query, Candidates, _settings.Recommend, total=False):
    evidence: Annotated[bool, "Give the evidence instead: how each algorithm did on each neighbour."]


class Recommend(Advise, total=False):
    gains: Annotated[bool, "Give each algorithm's gain over the default one, with its time and evidence."]


class Neighbors(Query, _settings.Neighbors, total=False):
    pass


class Next(Query, Candidates, _settings.Next, total=False):
    known: Annotated[Data, "A results table of the trials made so far."]
    n: Annotated[int, "The same as steps."]


class Autotuner(Seeded, _settings.Autotuner, total=False):
    pass


class Selector(Seeded, Threaded, _settings.Selector, total=False):
    pass


class Scheduler(Seeded, Threaded, _settings.Scheduler, total=False):
    pass


class Schedule(Common, _settings.Schedule, total=False):
    features: Annotated[Data, "A table of new problems: problem, then a column per feature."]


class Compile(Running, _settings.Compile, total=False):
    check: Annotated[bool, "Leave the file as it is, and raise if it now costs more than the margin allows."]


class Changes(Common, _settings.Changes, total=False):
    selector: Annotated[Path, "A file that compile() wrote. Also says whether its picks now cost more."]
    findings: Annotated[bool, "Give the shift of everything, the new winners and the selectors instead."]
    plot: Annotated[Path, "An .svg file for the course of the results that moved most."]


class Portfolio(Common, _settings.Portfolio, total=False):
    pass


class Leaderboard(Common, _settings.Leaderboard, total=False):
    diagram: Annotated[Path, "An SVG file to draw the critical-difference diagram in."]
    pareto: Annotated[Path, "An SVG file to draw the Pareto front of win rate against time in."]


class Crossovers(Common, _settings.Crossovers, total=False):
    plot: Annotated[Path, "An SVG file to draw the metric against the feature in."]


class Frontier(Common, _settings.Frontier, total=False):
    plot: Annotated[Path, "An SVG file to draw the curve in."]


class Folder(_settings.Features, total=False):
    problems: Annotated[Data, "A table: problem, and any of group, fold, file, target and tag.KEY."]
    datasets: Annotated[Path, "The folder that holds the problems' files."]


class Extraction(Folder, total=False):
    families: Annotated[Names, 'Extract only these families, such as ["statistical", "tree"].']


class Features(Common, Extraction, Named, total=False):
    explain: Annotated[bool, "One row per feature, with the reason for each missing value."]


class Datasetoids(Common, Folder, Named, total=False):
    write: Annotated[Path, "A folder to write each of them to."]
    write_as: Annotated[str, 'The format of those files; "arff" by default.']


class Merge(Common, _settings.Merge, total=False):
    pass


class Write(Waiting, _settings.OfWriteOptions, total=False):
    pass


class Inputs(Seeded, Objective, Extraction, _settings.OfInputs, total=False):
    results: Annotated[
        Data,
        "Runs: problem, algorithm and a column per metric; a wide table; another tool's export;\n"
        "a benchmark harness's output; a folder; an Optuna study, or a fitted scikit-learn search.",
    ]
    features: Annotated[Data, "A table: problem, then a column per meta-feature."]
    labels: Annotated[Data, "A table: problem, then a column of 0 and 1 per algorithm."]
    ranks: Annotated[Data, "A table: problem, then a column of ranks per algorithm."]
    disagreement: Annotated[Data, "A table: problem, algorithm_a, algorithm_b, disagreement."]
    dataset: Annotated[
        Path | Sequence[Path] | Mapping[str, Data],
        'Datasets to store the meta-features of: files, or data by name, as in {"iris": (X, y)}.',
    ]
    aslib: Annotated[Path | Sequence[Path], "A scenario of the Algorithm Selection Library."]
    parameters: Annotated[Data, "A table: algorithm, optionally family, then a column per parameter."]
    steps: Annotated[Data, "A table of feature steps: step, and any of requires, features and default."]
    step_costs: Annotated[Data, "A table: problem, step, cost, status; or problem and a column per step."]
    dump: Annotated[Path, "A folder that dump() wrote."]
    reading: Annotated[Path, "A saved reading. Results are read as it says, and must have its columns."]


class Ingest(Common, Write, Inputs, total=False):
    explain: Annotated[bool, "Give instead how each table was read, with the reason for every part."]
    save_reading: Annotated[Path, "A file to save how the tables of results were read in, for reading=."]


class Run(TypedDict, total=False):
    repetition: Annotated[int, "The repetition; 0 by default."]
    fold: Annotated[int, "The fold; 0 by default."]
    runtime: Annotated[float, "The seconds that it took."]
    cutoff: Annotated[float, "The seconds that it was allowed."]
    status: Annotated[str, '"ok", or another word for a failure, such as "timeout" or "crash".']
    version: Annotated[str, "The algorithm's version. On each problem the one stored last counts."]
    choice_probability: Annotated[float, "The probability with which a selector chose this algorithm."]


class Problem(TypedDict, total=False):
    task: Annotated[str, 'Its task, such as "regression". Advice draws only on problems of the same one.']
    step_costs: Annotated[Mapping[str, float], "The seconds that each feature step took."]
    step_statuses: Annotated[Mapping[str, str], 'How each feature step ended, such as "ok" or "presolved".']
    group: Annotated[str, "Problems from one source share a group, and are held out together."]
    fold: Annotated[int, 'The fold that protocol="folds" holds it out in.']
    feature_cost: Annotated[float, "The seconds that computing its features took."]
    tags: Annotated[Mapping[str, str], "Tags to filter by."]
    labels: Annotated[Mapping[str, bool], "Whether each algorithm is appropriate, overriding the runs."]
    ranks: Annotated[Mapping[str, float], "Each algorithm's rank, 1 being best, overriding the runs."]


class Experiment(Common, _settings.Evaluate, total=False):
    predictions: Annotated[Path, "A file to write every held-out answer to."]


class Evaluate(Experiment, total=False):
    log: Annotated[bool, "Estimate what other choices would have cost, from a log of lone runs."]
    selectors: Annotated[
        Mapping[str, Callable[[dict[str, Any]], str]],
        "With `log`, functions from a dictionary of features to an algorithm, by name.",
    ]


class Compare(Experiment, total=False):
    measure: Annotated[Names, 'The measures to test, such as ["spearman", "regret"].']


class Rules(Common, _settings.Rules, total=False):
    tree: Annotated[bool, "Give the tree of algorithms that rank alike instead."]


class Report(Query, _settings.Report, total=False):
    pass


class Study(Common, _settings.Study, total=False):
    table: Annotated[str, '"summary", the default, "tests", "appropriate" or "sweep". A page has them all.']


class Dump(Running, total=False):
    skip_damaged: Annotated[bool, "Leave out the problems that are damaged, instead of failing."]


class Export(Common, Dump, _settings.Export, total=False):
    pass


class Renamed(TypedDict, total=False):
    problem: Annotated[str, "The problem's present name."]
    algorithm: Annotated[str, "The algorithm's present name."]


class Rename(Common, Renamed, total=False):
    pass


class Retire(Common, total=False):
    undo: Annotated[bool, "Bring it back."]


class Removed(_settings.OfRemoval, total=False):
    pass


class Remove(Common, _settings.Remove, total=False):
    pass


class Check(Common, _settings.Check, total=False):
    salvage: Annotated[Path, "A new store to copy every problem that can be read into."]
