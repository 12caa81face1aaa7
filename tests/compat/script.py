"""A script written against the release. It prints its answers as named CSV tables; see README.md."""

import contextlib
import csv
import gzip
import shlex
import shutil
import subprocess
import sys
import tempfile
from pathlib import Path

import pandas as pd
import polars as pl

import whichalgo

HERE = Path(__file__).resolve().parent
ROOT = HERE.parents[1]
STORED = ("problems", "features", "labels", "ranks", "disagreement", "algorithms")
SOME_PROBLEMS = "problem=first,p01,p02"

COMMANDS = """
ingest --results runs.csv --features features.csv --problems problems.csv --tag machine=arm
ingest --results rerun.csv
ingest --results rerun.csv --on-conflict replace --dry-run
export --table summary --where problem=p01,p02
export --table summary --where problem=p01,p02 --time-weight 0.1 --failure-score 0.5
export --table summary --where problem=p01,p02 --metric runtime --test anova
export --table labels --algorithms bayes,tree
recommend --features new.csv
recommend --features new.csv --method baseline
recommend --features new.csv --method mlknn -k 3
recommend --features new.csv --method single-label
recommend --features new.csv --method br
recommend --features new.csv --method lp
recommend --features new.csv --method cluster
rank --features new.csv --method knn -k 20% --scale quantile
rank --features new.csv --method knn --meta-rules pmr
rank --features new.csv --method art --trees 20 --seed 3
rank --features new.csv --method pairwise --trees 20
neighbors --features new.csv -k 3 --where size>=300
next -n 3
next --features new.csv --budget 3
evaluate --method mlknn,knn -k 3,5 --protocol loo
evaluate --method knn --protocol folds
evaluate --method knn,art --trees 10 --protocol group-kfold --splits 3
evaluate --method br --protocol holdout --splits 4
evaluate --method next --protocol folds
compare --method mlknn,knn --protocol loo --measure hamming_loss,spearman
rules --meta-rules hmr-hc
remove --algorithm bayes --dry-run
features churn.csv --families statistical,structural --target plan --drop churn
datasetoids churn.csv
rank churn.csv --store builtin:weka13 --method knn
recommend churn.csv --store builtin:sklearn --method mlknn
evaluate --store builtin:weka13 --method mlknn --protocol loo
ingest --store search.whichalgo --results sklearn-cv-results.csv --problem iris
export --store search.whichalgo --table summary
ingest --store weka.whichalgo --results weka-experimenter.arff
export --store weka.whichalgo --table summary
recommend absent.csv
recommend --no-such-flag
"""


def show(name, rows):
    """Prints a table, a list of rows, or a single value."""
    rows = list(rows) if isinstance(rows, whichalgo.Table | list) else [{"value": rows}]
    print("==", name)
    writer = csv.DictWriter(sys.stdout, rows[0] if rows else ["value"], lineterminator="\n")
    writer.writeheader()
    writer.writerows(rows)


def show_failure(name, call, *arguments, **keywords):
    """Prints which of the release's exception classes catch the failure."""
    names = ["Error", "InputError", "ConflictError", "StoreError", "DamagedError", "BusyError", "FileError"]
    classes = [*(getattr(whichalgo, name) for name in names), ValueError, OSError]
    try:
        call(*arguments, **keywords)
    except Exception as error:
        show(name, " ".join(kind.__name__ for kind in classes if isinstance(error, kind)))
    else:
        show(name, "no failure")


def command():
    for line in COMMANDS.strip().splitlines():
        store = [] if "--store" in line or "churn.csv" in line else ["--store", "lab.whichalgo"]
        arguments = [sys.executable, "-m", "whichalgo", *shlex.split(line), *store, "--format", "csv"]
        done = subprocess.run(arguments, capture_output=True, text=True, check=False)
        print("==", line)
        print(f"status\n{done.returncode}" if done.returncode else done.stdout.strip())


def python():
    lab = whichalgo.open("lab.whichalgo")
    runs = pd.read_csv("runs.csv").rename(columns={"algorithm": "learner"})
    features = pd.read_csv("features.csv", index_col="problem")
    results = [runs[:100], pl.from_pandas(runs[100:])]
    facts = {"features": features, "problems": "problems.csv", "tag": {"machine": "arm"}}
    show("ingest", lab.ingest(results=results, column={"algorithm": "learner"}, **facts))
    show("replace", lab.ingest(results=Path("rerun.csv"), on_conflict="replace", tag="machine=x86", wait=5))
    show("default objective", lab.ingest(metric="accuracy", maximize=True, level=0.1))
    ask(lab)
    change(lab)
    describe()
    show_failure("a conflict", lab.ingest, results="runs.csv")
    show_failure("an unknown keyword", lab.info, colour="red")
    show_failure("an unknown method", lab.rank, features="new.csv", method="magic")
    show_failure("a negative count", lab.next, n=-1)
    show_failure("no query", lab.recommend)
    show_failure("no store", whichalgo.open, "absent.whichalgo", read_only=True)
    show_failure("not a store", whichalgo.open, "runs.csv")
    show_failure("read-only", whichalgo.open("builtin:weka13").ingest, results="runs.csv")
    lab.close()
    show_failure("closed", lab.info)


def ask(lab):
    new = {"problem": ["new"], "size": [420], "noise": [None]}
    advice = lab.recommend(features=new, method="mlknn", k="20%", threads=1, quiet=True, seed=2)
    show("recommend", advice)
    show("pick and recommended", " ".join([advice.pick, *advice.recommended]))
    show("evidence", lab.rank(features=new, method="knn", k=2, evidence=True, algorithms="bayes,tree"))
    scope = {"where": ["size>=200", "group!=g3"], "families": "size,noise", "scale": "none"}
    show("rank", whichalgo.rank(features="new.csv", store=lab, method="knn", minimize="runtime", **scope))
    show("neighbors", lab.neighbors(features=new, k=3, method="knn"))
    show(
        "next", lab.next(features=new, known=[{"problem": "new", "algorithm": "tree", "accuracy": 0.5}], n=2)
    )
    show("evaluate", lab.evaluate(method="knn,br", k=[3], protocol="folds", predictions="answers.csv"))
    show("predictions", pd.read_csv("answers.csv", keep_default_na=False)[::16].to_dict("records"))
    show("compare", lab.compare(method=["knn", "mlknn"], protocol="loo", measure="regret"))
    show("rules", lab.rules(algorithm=["tree", "svm"], meta_rules="pmr"))
    show("tree", lab.rules(tree=True))
    show("report", lab.report(features=new, method="knn", out="report.html")["file"][0])
    show("study", lab.study(table="appropriate"))
    show("export to a file", len(lab.export("ranks", out="ranks.parquet", where="machine=arm")))
    show("that file", pd.read_parquet("ranks.parquet")[:4].to_dict("records"))


def change(lab):
    show("fit", len(lab.fit(method="mlknn")) > 0)
    show("rename", lab.rename(problem="p00", to="first"))
    show("retire", lab.retire("bayes"))
    show("remove", lab.remove(problem=["p22", "p23"], models=True))
    show("compact", " ".join(lab.compact().column_names))
    lab.dump("backup")
    copy = whichalgo.open(":memory:")
    show("merge", copy.merge(lab))
    show("merged", copy.export("algorithms"))
    show("restore", whichalgo.open(":memory:").ingest(dump="backup"))


def describe():
    frame = pd.read_csv("churn.csv")
    X = frame.drop(columns="churn")
    show("features", whichalgo.features(X, frame["churn"], name="mine", families="tree,landmark", seed=1))
    show("a file", whichalgo.features(["churn.csv"], "plan", drop="churn", families=["structural"]))
    show("recommend for a frame", whichalgo.recommend(frame, store="builtin:sklearn", method="mlknn"))
    X, y = whichalgo.load("churn.csv", "churn")
    show("load", " ".join(X.column_names))
    show("estimator", whichalgo.estimator("lda").fit(X, y).score(X, y))
    datasets = {"churn": (X, y)}
    runs = whichalgo.benchmark(datasets, ["lda"], store="measured.whichalgo", folds=2, n_jobs=1)
    show(
        "benchmark",
        runs.to_arrow().select(["problem", "algorithm", "fold", "accuracy", "status"]).to_pylist(),
    )


def stores():
    written = gzip.decompress((HERE / "release/lab.whichalgo.gz").read_bytes())
    path = Path("lab.whichalgo")
    path.write_bytes(written)
    with whichalgo.open(path, read_only=True) as lab:
        show("every run", lab.export("runs"))
        show("ingests", lab.export("ingests"))
        contents("stored", lab)
        for method in ("mlknn", "auto"):
            show(f"saved {method}", lab.recommend(features="new.csv", method=method))
        show("saved art", lab.rank(features="new.csv", method="art", trees=10))
    show("reading changed the file", path.read_bytes() != written)

    with whichalgo.open(path) as lab:
        show("a batch again", lab.ingest(results="runs.csv", batch="first"))
        show(
            "a run under an alias",
            lab.ingest(results=[{"problem": "p00", "algorithm": "late", "accuracy": 1}]),
        )
        show("undo", lab.remove(ingest=[2, 3]))
        contents("written", lab)
    with whichalgo.open(":memory:") as copy:
        copy.ingest(dump=HERE / "release/dump")
        contents("restored", copy)


def contents(name, database):
    for table in STORED:
        show(f"{name} {table}", database.export(table))
    show(f"{name} runs", database.export("runs", where=SOME_PROBLEMS, algorithms="tree"))
    show(f"{name} summary", database.export("summary", where=SOME_PROBLEMS))
    counts = ("problems", "algorithms", "retired algorithms", "features", "runs", "ingests", "objective")
    show(f"{name} info", [row for row in database.info() if row["item"] in counts])


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as folder, contextlib.chdir(folder):
        shutil.copytree(HERE / "data", ".", dirs_exist_ok=True)
        shutil.copytree(ROOT / "tests/fixtures/cases", ".", dirs_exist_ok=True)
        shutil.copy(ROOT / "examples/churn.csv", ".")
        {"python": python, "command": command, "stores": stores}[sys.argv[1]]()
