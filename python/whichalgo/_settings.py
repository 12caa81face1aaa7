"""The keywords of the settings that the library declares. `tests/test_settings.py` writes this file."""

from collections.abc import Mapping, Sequence
from typing import Annotated, Literal, TypeAlias, TypedDict

Names: TypeAlias = str | Sequence[str]


class OfAutotunerOptions(TypedDict, total=False):
    features: Annotated[Names, "The features of each request, in order. At most 32."]
    candidates: Annotated[Names, "The algorithms to choose among. At most 512."]
    default: Annotated[
        str,
        "The candidate that runs while nothing is known, and that gains are measured against. "
        "Otherwise the first.",
    ]
    budget: Annotated[
        float,
        "The share of the total time that exploration may lose; 0.1 by default. At 0 nothing is explored.",
    ]
    metric: Annotated[
        str, "The name of the score that is reported and tuned for, if that is not the runtime."
    ]
    maximize: Annotated[bool | Names, "Higher is better; given a name, for that metric."]
    minimize: Annotated[bool | Names, "Lower is better; given a name, for that metric."]
    cost: Annotated[
        str, "A metric that each run pays, such as price, tokens or runtime. Reports then give it."
    ]
    cost_weight: Annotated[
        float,
        "Tune for the score less this many times the cost. Runs that were stored under another "
        "weight still count.",
    ]
    price: Annotated[
        Mapping[str, float] | Names,
        "What each run of a candidate costs today, in place of what was reported.",
    ]
    unit_price: Annotated[
        Mapping[str, float] | Names,
        "What one unit of the cost's metric, such as a token, costs with a candidate. Give one for each.",
    ]
    versions: Annotated[
        Mapping[str, str] | Names,
        "Each candidate's version. Stored runs of another version are not learned from, so a new "
        "one gets tried.",
    ]
    machine: Annotated[
        str,
        "What this machine is called, by default its host name. Runs from machines of other names "
        "count for less.",
    ]
    keep: Annotated[
        int,
        "About how many of this machine's requests the store keeps; 50,000 by default. Older ones expire.",
    ]
    background: Annotated[
        bool,
        "Whether it learns on a thread of its own, as by default. Otherwise it learns inside a "
        "report, at fixed points, so that a replay is repeatable.",
    ]


class Autotuner(OfAutotunerOptions, total=False):
    pass


class OfChangeOptions(TypedDict, total=False):
    before: Annotated[
        float | str,
        "Compare with this, and not with the history: an ingest's number, a tag such as "
        "commit=3f2a, or version=1.2.",
    ]
    after: Annotated[float | str, "Judge this, and not the last ingest. It is named in the same way."]


class OfScope(TypedDict, total=False):
    task: Annotated[
        str,
        "Only the problems of this task, under any name. classification and regression also say how"
        " to read a target.",
    ]
    algorithms: Annotated[Names, "Only these algorithms. Labels and ranks are derived again among them."]
    where: Annotated[
        Names | Mapping[str, Names],
        "Only the problems that meet a condition on a tag, group or feature, such as "
        "machine=arm,x86 or rows>=1000. Double quotes make a value exact.",
    ]


class OfObjectiveForChanges(TypedDict, total=False):
    metric: Annotated[str, "The metric to judge by, or runtime. The default is the store's."]
    maximize: Annotated[bool | Names, "Higher is better; given a name, for that metric."]
    minimize: Annotated[bool | Names, "Lower is better; given a name, for that metric."]


class Changes(OfChangeOptions, OfScope, OfObjectiveForChanges, total=False):
    pass


class OfCheckOptions(TypedDict, total=False):
    rebuild: Annotated[bool, "First builds all derived data again, and drops saved models."]


class Check(OfCheckOptions, total=False):
    pass


class OfCompileOptions(TypedDict, total=False):
    leaves: Annotated[
        int, "The most leaves that the tree may have; 64 by default. Validation may choose fewer."
    ]
    prefix: Annotated[str, "What every name in a C header begins with; whichalgo by default."]
    margin: Annotated[
        float | str,
        "How much more than a new tree a checked file may cost, such as 0.05 or 5%. The default is 1%.",
    ]


class OfOptionsForCompile(TypedDict, total=False):
    families: Annotated[Names, "Only the features of these families, such as statistical,tree."]


class OfObjective(TypedDict, total=False):
    metric: Annotated[str, "The metric to judge by, or runtime. The default is the store's."]
    maximize: Annotated[bool | Names, "Higher is better; given a name, for that metric."]
    minimize: Annotated[bool | Names, "Lower is better; given a name, for that metric."]
    time_weight: Annotated[
        float, "The share of the score that is worth a tenfold speed-up, such as 0.1. At first it is 0."
    ]
    time_objective: Annotated[
        Literal["slowdown", "total"] | str,
        "What to keep low where the metric is a time. At first it is slowdown, or total if a run "
        "has a cutoff.",
    ]
    failure_score: Annotated[float | str, "What a failed run counts as: a number, par10 or worst."]
    test: Annotated[
        Literal["friedman", "anova"] | str, "The test that decides which algorithms are tied for best."
    ]
    level: Annotated[float, "The test's level of significance. At first it is 0.05."]
    tolerance: Annotated[
        float,
        "Where no test is possible, the share within which an algorithm ties with the best. At "
        "first it is 0.01.",
    ]
    relative_to: Annotated[
        Names, "Compare by the ratio of each loss to this default algorithm's, one for each task; or none."
    ]


class Compile(OfCompileOptions, OfOptionsForCompile, OfScope, OfObjective, total=False):
    pass


class OfCrossoverOptions(TypedDict, total=False):
    feature: Annotated[
        str,
        "The numeric feature to follow. The default is the only one, or the one that is named like a size.",
    ]
    by: Annotated[
        Names,
        "One series for each value of these features, tags of problems or group; or none. The "
        "default is whichever of them the sizes were repeated for.",
    ]


class OfObjectiveForCrossovers(TypedDict, total=False):
    metric: Annotated[str, "The metric to judge by, or runtime. The default is the store's."]
    maximize: Annotated[bool | Names, "Higher is better; given a name, for that metric."]
    minimize: Annotated[bool | Names, "Lower is better; given a name, for that metric."]
    time_weight: Annotated[
        float, "The share of the score that is worth a tenfold speed-up, such as 0.1. At first it is 0."
    ]
    failure_score: Annotated[float | str, "What a failed run counts as: a number, par10 or worst."]
    tolerance: Annotated[
        float,
        "Where no test is possible, the share within which an algorithm ties with the best. At "
        "first it is 0.01.",
    ]


class Crossovers(OfCrossoverOptions, OfScope, OfObjectiveForCrossovers, total=False):
    pass


class OfExperiment(TypedDict, total=False):
    method: Annotated[Names, "The methods, by default mlknn and knn. The baseline is always evaluated too."]
    k: Annotated[
        float | str | Sequence[float | str],
        "Numbers of neighbours, or shares such as 10%. A sweep costs one search.",
    ]
    meta_rules: Annotated[Names, "Kinds of meta-rules, each tried with every method."]
    protocol: Annotated[
        Literal["loo", "groups", "kfold", "group-kfold", "folds", "holdout"] | str,
        "How problems are held out. The default is by whole groups, where the store has them.",
    ]
    splits: Annotated[int, "The number of folds of kfold and group-kfold (10), or of splits of holdout (30)."]
    cores: Annotated[int, "The cores that the method schedule plans for."]
    charge_feature_costs: Annotated[
        bool, "Add the time that a problem's features cost to the runtime of each pick. Schedules always pay."
    ]


class OfOptionsForEvaluate(TypedDict, total=False):
    trees: Annotated[int, "Trees per forest."]
    families: Annotated[Names, "Only the features of these families, such as statistical,tree."]
    scale: Annotated[
        Literal["minmax", "quantile", "standard", "none"] | str,
        "How features are scaled before distances are taken. The default is minmax.",
    ]


class Evaluate(OfExperiment, OfOptionsForEvaluate, OfScope, OfObjective, total=False):
    pass


class Export(OfOptionsForCompile, OfScope, OfObjective, total=False):
    pass


class OfInputsForFeatures(TypedDict, total=False):
    skip_bad_files: Annotated[
        bool, "Leaves out, with a notice, the datasets that cannot be read, instead of failing."
    ]


class OfDatasetOptions(TypedDict, total=False):
    target: Annotated[str, "The target column. By default it is the last."]
    no_target: Annotated[bool, "The table has no target: every column is an attribute."]
    task: Annotated[
        Literal["classification", "regression"] | str,
        "Reads the target as classes or as numbers, whatever its values suggest.",
    ]
    classification: Annotated[bool, "The same as the task classification."]
    regression: Annotated[bool, "The same as the task regression."]
    drop: Annotated[Names, "Leaves these columns out, besides any named before."]


class OfReadOptions(TypedDict, total=False):
    encoding: Annotated[
        str, "The encoding of text without a byte-order mark, such as windows-1252. The default is UTF-8."
    ]
    separator: Annotated[str, "The ASCII character between cells, or tab. It is detected by default."]
    decimal: Annotated[
        Literal["point", "comma"] | str,
        "The decimal mark of numbers that are stored as text. It is detected by default.",
    ]
    sheet: Annotated[str, "The sheet of a workbook."]
    header_row: Annotated[
        int, "The line that holds the column names, from 1, or 0 for none. It is detected by default."
    ]
    missing: Annotated[
        Names, "The words that mean a missing value, in place of the usual ones. An empty cell always does."
    ]
    nominal: Annotated[
        Names, "Columns of a dataset whose values are names, even where they look like numbers."
    ]
    numeric: Annotated[
        Names,
        "Columns of a dataset whose values are numbers, even with leading zeros. Other text there "
        "is an error.",
    ]


class Features(OfInputsForFeatures, OfDatasetOptions, OfReadOptions, total=False):
    pass


class OfOptionsForFit(TypedDict, total=False):
    method: Annotated[
        Literal[
            "auto",
            "baseline",
            "mlknn",
            "knn",
            "single-label",
            "br",
            "lp",
            "cluster",
            "art",
            "pairwise",
            "tree",
        ]
        | str,
        "The method. The default is auto.",
    ]
    k: Annotated[
        float | str,
        "How many neighbours vote, or are shown as evidence: a number, or a share such as 10%. The "
        "default is 15 for knn, else 5.",
    ]
    meta_rules: Annotated[
        Literal["none", "pmr", "hmr-hc", "hmr-bkm"] | str,
        "Learn rules about pairs of algorithms, as further features.",
    ]
    trees: Annotated[int, "Trees per forest."]
    families: Annotated[Names, "Only the features of these families, such as statistical,tree."]
    scale: Annotated[
        Literal["minmax", "quantile", "standard", "none"] | str,
        "How features are scaled before distances are taken. The default is minmax.",
    ]
    cost: Annotated[
        str, "A metric that a pick pays for, such as price, tokens or runtime. It may differ from run to run."
    ]
    price: Annotated[
        Mapping[str, float] | Names,
        "An algorithm's mean cost today, in place of the stored one. With one for each, no metric is needed.",
    ]
    unit_price: Annotated[
        Mapping[str, float] | Names,
        "What one unit of the cost's metric, such as a token, costs with an algorithm. Give one for each.",
    ]


class Fit(OfOptionsForFit, OfScope, OfObjective, total=False):
    pass


class OfFrontierOptions(TypedDict, total=False):
    protocol: Annotated[
        Literal["loo", "groups", "kfold", "group-kfold", "folds", "holdout"] | str,
        "How problems are held out. The default is in five folds, of whole groups where the store has them.",
    ]
    splits: Annotated[int, "The number of folds of kfold and group-kfold (5), or of splits of holdout (5)."]


class OfOptionsForFrontier(TypedDict, total=False):
    method: Annotated[
        Literal[
            "auto",
            "baseline",
            "mlknn",
            "knn",
            "single-label",
            "br",
            "lp",
            "cluster",
            "art",
            "pairwise",
            "tree",
        ]
        | str,
        "The method. The default is auto.",
    ]
    k: Annotated[
        float | str,
        "How many neighbours vote, or are shown as evidence: a number, or a share such as 10%. The "
        "default is 15 for knn, else 5.",
    ]
    trees: Annotated[int, "Trees per forest."]
    families: Annotated[Names, "Only the features of these families, such as statistical,tree."]
    scale: Annotated[
        Literal["minmax", "quantile", "standard", "none"] | str,
        "How features are scaled before distances are taken. The default is minmax.",
    ]
    cost: Annotated[
        str, "A metric that a pick pays for, such as price, tokens or runtime. It may differ from run to run."
    ]
    price: Annotated[
        Mapping[str, float] | Names,
        "An algorithm's mean cost today, in place of the stored one. With one for each, no metric is needed.",
    ]
    unit_price: Annotated[
        Mapping[str, float] | Names,
        "What one unit of the cost's metric, such as a token, costs with an algorithm. Give one for each.",
    ]


class Frontier(OfFrontierOptions, OfOptionsForFrontier, OfScope, OfObjective, total=False):
    pass


class OfInputs(TypedDict, total=False):
    task: Annotated[
        str,
        "The task of the problems that name none, under any name, such as sort. Queries ask about one task.",
    ]
    column: Annotated[
        Mapping[str, str] | Names,
        "Says what a column holds, such as algorithm=solver. Several columns may together name the "
        "problem or the algorithm.",
    ]
    problem: Annotated[str, "The problem of results that name none, such as scikit-learn's and Optuna's."]
    algorithm: Annotated[
        str,
        "The algorithm of results that name none. Among several such files, each file's name is its"
        " algorithm.",
    ]
    layout: Annotated[
        Literal["long", "row-per-metric", "wide", "transposed", "facts", "repetitions"] | str,
        "What the columns of results stand for: metrics (long), algorithms (wide), problems "
        "(transposed) or repetitions.",
    ]
    names: Annotated[
        Names,
        "Says what the parts of a benchmark's name mean, as in {task}/{algorithm}/{size}. Any other"
        " placeholder is a feature, and {_} is left out. Of several patterns, the first that "
        "matches counts.",
    ]
    status: Annotated[
        Mapping[str, str] | Names,
        "Says whether a status means that the run succeeded, as in SAT=ok or GAVE UP=failed.",
    ]
    unit: Annotated[
        Mapping[str, str] | Names,
        "Says what a column's numbers count: ns, us, ms, s, min, h, days, percent, fraction, mixed "
        "or as-written.",
    ]
    family: Annotated[
        str, "The family of the algorithms whose table names none, such as the estimator of a search."
    ]
    exact_names: Annotated[
        bool,
        "Takes every name in results as it is written: none is another's spelling, a summary or a "
        "description.",
    ]
    skip_bad_files: Annotated[
        bool, "Leaves out, with a notice, the datasets that cannot be read, instead of failing."
    ]


class OfWriteOptions(TypedDict, total=False):
    on_conflict: Annotated[
        Literal["error", "keep", "replace", "append"] | str,
        "What to do with a value that differs from the stored one. By default it is an error.",
    ]
    tag: Annotated[
        Mapping[str, str] | Names,
        "A tag on the ingest, such as the machine that made its runs. Filters choose runs by it.",
    ]
    source: Annotated[
        str, "Where the data came from, for the list of ingests. By default, the names of the files read."
    ]
    batch: Annotated[
        str, "An id for this write. A write whose id is stored already does nothing, so a retry is harmless."
    ]
    cutoff: Annotated[float, "The cutoff, in seconds, of runs that state none."]
    embedder: Annotated[
        str,
        "The name of the model that made the vectors. The store records it, and refuses vectors of another.",
    ]
    dry_run: Annotated[bool, "Say what would change, and store nothing."]


class OfDatasetOptionsForIngest(TypedDict, total=False):
    target: Annotated[str, "The target column. By default it is the last."]
    no_target: Annotated[bool, "The table has no target: every column is an attribute."]
    classification: Annotated[bool, "The same as the task classification."]
    regression: Annotated[bool, "The same as the task regression."]
    drop: Annotated[Names, "Leaves these columns out, besides any named before."]


class Ingest(OfInputs, OfWriteOptions, OfObjective, OfDatasetOptionsForIngest, OfReadOptions, total=False):
    pass


class OfLeaderboardOptions(TypedDict, total=False):
    by: Annotated[
        str, "One leaderboard for each value of this tag or feature, or for each group, fold or problem."
    ]
    against: Annotated[str, "Instead, say where this algorithm wins and loses against each of the others."]


class OfObjectiveForLeaderboard(TypedDict, total=False):
    metric: Annotated[str, "The metric to judge by, or runtime. The default is the store's."]
    maximize: Annotated[bool | Names, "Higher is better; given a name, for that metric."]
    minimize: Annotated[bool | Names, "Lower is better; given a name, for that metric."]
    time_weight: Annotated[
        float, "The share of the score that is worth a tenfold speed-up, such as 0.1. At first it is 0."
    ]
    failure_score: Annotated[float | str, "What a failed run counts as: a number, par10 or worst."]
    level: Annotated[float, "The test's level of significance. At first it is 0.05."]
    relative_to: Annotated[
        Names, "Compare by the ratio of each loss to this default algorithm's, one for each task; or none."
    ]


class Leaderboard(OfLeaderboardOptions, OfScope, OfObjectiveForLeaderboard, total=False):
    pass


class OfDatasetOptionsForLoad(TypedDict, total=False):
    task: Annotated[
        Literal["classification", "regression"] | str,
        "Reads the target as classes or as numbers, whatever its values suggest.",
    ]
    drop: Annotated[Names, "Leaves these columns out, besides any named before."]


class Load(OfDatasetOptionsForLoad, OfReadOptions, total=False):
    pass


class OfWriteOptionsForMerge(TypedDict, total=False):
    on_conflict: Annotated[
        Literal["error", "keep", "replace", "append"] | str,
        "What to do with a value that differs from the stored one. By default it is an error.",
    ]
    tag: Annotated[
        Mapping[str, str] | Names,
        "A tag on the ingest, such as the machine that made its runs. Filters choose runs by it.",
    ]
    dry_run: Annotated[bool, "Say what would change, and store nothing."]


class Merge(OfWriteOptionsForMerge, total=False):
    pass


class OfNeighborOptions(TypedDict, total=False):
    k: Annotated[float | str, "How many: a number, or a share such as 10%. The default is 5."]
    method: Annotated[
        Literal[
            "auto",
            "baseline",
            "mlknn",
            "knn",
            "single-label",
            "br",
            "lp",
            "cluster",
            "art",
            "pairwise",
            "tree",
        ]
        | str,
        "List the neighbours that this method votes with: its usual k, and only problems with results.",
    ]


class OfOptionsForNeighbors(TypedDict, total=False):
    families: Annotated[Names, "Only the features of these families, such as statistical,tree."]
    scale: Annotated[
        Literal["minmax", "quantile", "standard", "none"] | str,
        "How features are scaled before distances are taken. The default is minmax.",
    ]
    embedder: Annotated[
        Names,
        "The name of the model that made the query's vectors. It is refused if another made the stored ones.",
    ]


class Neighbors(
    OfNeighborOptions,
    OfOptionsForNeighbors,
    OfScope,
    OfObjective,
    OfDatasetOptionsForIngest,
    OfReadOptions,
    total=False,
):
    pass


class OfTrials(TypedDict, total=False):
    steps: Annotated[int, "How many trials to plan: 5 by default, or as many as a budget allows."]
    budget: Annotated[float, "The seconds that the planned trials are expected to take together, at most."]


class OfOptionsForNext(TypedDict, total=False):
    families: Annotated[Names, "Only the features of these families, such as statistical,tree."]
    embedder: Annotated[
        Names,
        "The name of the model that made the query's vectors. It is refused if another made the stored ones.",
    ]
    show_parameters: Annotated[bool, "Add each algorithm's family and parameters to the table, as columns."]


class Next(
    OfTrials, OfOptionsForNext, OfScope, OfObjective, OfDatasetOptionsForIngest, OfReadOptions, total=False
):
    pass


class OfPortfolioOptions(TypedDict, total=False):
    n: Annotated[int, "Only the best subset of this many algorithms."]


class Portfolio(OfPortfolioOptions, OfScope, OfObjective, total=False):
    pass


class OfOptionsForRecommend(TypedDict, total=False):
    method: Annotated[
        Literal[
            "auto",
            "baseline",
            "mlknn",
            "knn",
            "single-label",
            "br",
            "lp",
            "cluster",
            "art",
            "pairwise",
            "tree",
        ]
        | str,
        "The method. The default is auto.",
    ]
    k: Annotated[
        float | str,
        "How many neighbours vote, or are shown as evidence: a number, or a share such as 10%. The "
        "default is 15 for knn, else 5.",
    ]
    meta_rules: Annotated[
        Literal["none", "pmr", "hmr-hc", "hmr-bkm"] | str,
        "Learn rules about pairs of algorithms, as further features.",
    ]
    trees: Annotated[int, "Trees per forest."]
    families: Annotated[Names, "Only the features of these families, such as statistical,tree."]
    scale: Annotated[
        Literal["minmax", "quantile", "standard", "none"] | str,
        "How features are scaled before distances are taken. The default is minmax.",
    ]
    embedder: Annotated[
        Names,
        "The name of the model that made the query's vectors. It is refused if another made the stored ones.",
    ]
    cost: Annotated[
        str, "A metric that a pick pays for, such as price, tokens or runtime. It may differ from run to run."
    ]
    cost_weight: Annotated[
        float, "Pick the best expected score less this many times the expected cost. The default is 0."
    ]
    max_cost: Annotated[
        float,
        "Use the lowest weight that keeps the mean cost within this, over problems like the stored ones.",
    ]
    price: Annotated[
        Mapping[str, float] | Names,
        "An algorithm's mean cost today, in place of the stored one. With one for each, no metric is needed.",
    ]
    unit_price: Annotated[
        Mapping[str, float] | Names,
        "What one unit of the cost's metric, such as a token, costs with an algorithm. Give one for each.",
    ]
    allow_stale: Annotated[bool, "Use a saved model even though the store has changed since."]
    show_parameters: Annotated[bool, "Add each algorithm's family and parameters to the table, as columns."]


class Recommend(
    OfOptionsForRecommend, OfScope, OfObjective, OfDatasetOptionsForIngest, OfReadOptions, total=False
):
    pass


class OfRemoval(TypedDict, total=False):
    problem: Annotated[
        Names,
        "These problems, with all their runs. With algorithms, steps, labels or ranks, only those of them.",
    ]
    algorithm: Annotated[
        Names,
        "These algorithms, with their runs and parameters. With problems, only their runs on those;"
        " with labels or ranks, only those.",
    ]
    step: Annotated[
        Names,
        "These feature steps, with their costs. With problems, only their costs on those. The features stay.",
    ]
    ingest: Annotated[
        int | Sequence[int], "What these ingests added. The values that they replaced come back."
    ]
    older_than: Annotated[
        str, "Expires the ingests that are older than this, such as 90d. What a newer ingest also gave stays."
    ]
    keep_last: Annotated[
        int,
        "Expires all ingests but this many of the newest. With an age too, these stay however old they are.",
    ]
    source: Annotated[str, "Only the ingests of this source expire, and are counted."]
    tag: Annotated[Mapping[str, str] | Names, "Only the ingests with this tag expire, and are counted."]
    labels: Annotated[bool, "The given labels, so that those derived from runs count again."]
    ranks: Annotated[bool, "The given ranks, so that those derived from runs count again."]
    models: Annotated[bool, "The saved models."]
    force: Annotated[
        bool, "Takes ingests back even where later ones rely on their values, which then go too."
    ]


class OfWriteOptionsForRemove(TypedDict, total=False):
    dry_run: Annotated[bool, "Say what would change, and store nothing."]


class Remove(OfRemoval, OfWriteOptionsForRemove, total=False):
    pass


class OfOptionsForReport(TypedDict, total=False):
    method: Annotated[
        Literal[
            "auto",
            "baseline",
            "mlknn",
            "knn",
            "single-label",
            "br",
            "lp",
            "cluster",
            "art",
            "pairwise",
            "tree",
        ]
        | str,
        "The method. The default is auto.",
    ]
    k: Annotated[
        float | str,
        "How many neighbours vote, or are shown as evidence: a number, or a share such as 10%. The "
        "default is 15 for knn, else 5.",
    ]
    meta_rules: Annotated[
        Literal["none", "pmr", "hmr-hc", "hmr-bkm"] | str,
        "Learn rules about pairs of algorithms, as further features.",
    ]
    trees: Annotated[int, "Trees per forest."]
    families: Annotated[Names, "Only the features of these families, such as statistical,tree."]
    scale: Annotated[
        Literal["minmax", "quantile", "standard", "none"] | str,
        "How features are scaled before distances are taken. The default is minmax.",
    ]
    embedder: Annotated[
        Names,
        "The name of the model that made the query's vectors. It is refused if another made the stored ones.",
    ]
    cost: Annotated[
        str, "A metric that a pick pays for, such as price, tokens or runtime. It may differ from run to run."
    ]
    price: Annotated[
        Mapping[str, float] | Names,
        "An algorithm's mean cost today, in place of the stored one. With one for each, no metric is needed.",
    ]
    unit_price: Annotated[
        Mapping[str, float] | Names,
        "What one unit of the cost's metric, such as a token, costs with an algorithm. Give one for each.",
    ]


class Report(OfOptionsForReport, OfScope, OfObjective, OfDatasetOptionsForIngest, OfReadOptions, total=False):
    pass


class OfRuleOptions(TypedDict, total=False):
    algorithm: Annotated[Names, "Only the rules about this algorithm, or about this pair."]
    meta_rules: Annotated[
        Literal["none", "pmr", "hmr-hc", "hmr-bkm"] | str,
        "Which pairs get rules. The default is pmr, or hmr-hc where that would be over 400 pairs.",
    ]


class Rules(OfRuleOptions, OfOptionsForCompile, OfScope, OfObjective, total=False):
    pass


class OfScheduleOptions(TypedDict, total=False):
    cutoff: Annotated[
        float, "The seconds for one problem, features included. The default is the cutoff of the stored runs."
    ]
    cores: Annotated[
        int, "The cores that work on one problem at the same time. Tables then have a core column."
    ]


class Schedule(OfScheduleOptions, OfOptionsForCompile, OfScope, OfObjective, OfReadOptions, total=False):
    pass


class Scheduler(OfScheduleOptions, OfOptionsForCompile, OfScope, OfObjective, total=False):
    pass


class OfSelectorOptions(TypedDict, total=False):
    features: Annotated[
        Names, "The features that pick is given, in that order. The store need not know them yet."
    ]
    candidates: Annotated[
        Names, "Algorithms to explore beside the stored ones, such as a new solver without results."
    ]
    explore: Annotated[
        float,
        "The share of requests, from 0 to 1, that get an algorithm at random, among those that "
        "apply to them.",
    ]
    large_model: Annotated[
        bool,
        "Keep the forests of auto, even where their picks take more time than they save over the small tree.",
    ]


class OfOptionsForSelector(TypedDict, total=False):
    method: Annotated[
        Literal[
            "auto",
            "baseline",
            "mlknn",
            "knn",
            "single-label",
            "br",
            "lp",
            "cluster",
            "art",
            "pairwise",
            "tree",
        ]
        | str,
        "The method. The default is auto.",
    ]
    k: Annotated[
        float | str,
        "How many neighbours vote, or are shown as evidence: a number, or a share such as 10%. The "
        "default is 15 for knn, else 5.",
    ]
    meta_rules: Annotated[
        Literal["none", "pmr", "hmr-hc", "hmr-bkm"] | str,
        "Learn rules about pairs of algorithms, as further features.",
    ]
    trees: Annotated[int, "Trees per forest."]
    families: Annotated[Names, "Only the features of these families, such as statistical,tree."]
    scale: Annotated[
        Literal["minmax", "quantile", "standard", "none"] | str,
        "How features are scaled before distances are taken. The default is minmax.",
    ]
    embedder: Annotated[
        Names,
        "The name of the model that made the query's vectors. It is refused if another made the stored ones.",
    ]
    cost: Annotated[
        str, "A metric that a pick pays for, such as price, tokens or runtime. It may differ from run to run."
    ]
    cost_weight: Annotated[
        float, "Pick the best expected score less this many times the expected cost. The default is 0."
    ]
    max_cost: Annotated[
        float,
        "Use the lowest weight that keeps the mean cost within this, over problems like the stored ones.",
    ]
    price: Annotated[
        Mapping[str, float] | Names,
        "An algorithm's mean cost today, in place of the stored one. With one for each, no metric is needed.",
    ]
    unit_price: Annotated[
        Mapping[str, float] | Names,
        "What one unit of the cost's metric, such as a token, costs with an algorithm. Give one for each.",
    ]
    allow_stale: Annotated[bool, "Use a saved model even though the store has changed since."]


class Selector(OfSelectorOptions, OfOptionsForSelector, OfScope, OfObjective, total=False):
    pass


class OfOptionsForStudy(TypedDict, total=False):
    families: Annotated[Names, "Only the features of these families, such as statistical,tree."]
    scale: Annotated[
        Literal["minmax", "quantile", "standard", "none"] | str,
        "How features are scaled before distances are taken. The default is minmax.",
    ]


class Study(OfOptionsForStudy, OfScope, OfObjective, total=False):
    pass
