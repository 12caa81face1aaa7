//! Tables of results and facts: their shapes, mapped columns, and bad input.

use std::sync::Arc;

use whichalgo::arrow_array::{ArrayRef, Int64Array};
use whichalgo::reading::ColumnRole;
use whichalgo::{Direction, Inputs, Source, StoreTable, WriteOptions};

use crate::datasets::{numbers, table, texts};
use crate::inputs::{Scratch, assert_refused, assert_says, csv_text, ingest, ingest_with};
use crate::support::local;

#[test]
fn mapped_columns_replace_the_usual_ones() {
    let scratch = Scratch::new();
    let log = "Case,Solver,depth,seed,Outcome,load,solve,F1,host\nc1,bfs,3,1,SUCCESS,1,2,0.5,x\nc1,bfs,,2,killed,1,0.5,,y\n";
    let columns = [
        (ColumnRole::Problem, "case"),
        (ColumnRole::Algorithm, "solver"),
        (ColumnRole::Algorithm, "depth"),
        (ColumnRole::Repetition, "seed"),
        (ColumnRole::Status, "outcome"),
        (ColumnRole::Runtime, "load"),
        (ColumnRole::Runtime, "solve"),
        (ColumnRole::Metric, "F1"),
    ];
    let inputs = Inputs::new()
        .results(scratch.file("log.csv", log))
        .features(scratch.file("f.csv", "problem,size\nc1,4\n"));
    let store =
        ingest(&columns.into_iter().fold(inputs, |inputs, (role, name)| inputs.column(role, name))).unwrap();
    let runs =
        store.lines(StoreTable::Runs, &["problem", "algorithm", "repetition", "status", "runtime", "F1"]);
    assert_eq!(runs, ["c1|bfs|2|killed|1.5|", "c1|bfs depth=3|1|ok|3.0|0.5"]);
}

#[test]
fn a_wide_table_needs_a_direction_and_leaves_gaps_unknown() {
    let scratch = Scratch::new();
    let inputs = Inputs::new()
        .results(scratch.file("wide.csv", "Dataset,svm,tree,knn\niris,0.1,0.2,\nwine,0.3,0.2,0.1\n"));
    assert_refused(ingest(&inputs), &["wide.csv", "`maximize", "`minimize", "`metric("]);
    let store = ingest_with(&inputs, &WriteOptions::new().direction(Direction::Minimize)).unwrap();
    assert_says(&store.notices, &["wide table", "3 algorithms"]);
    assert_eq!(
        store.lines(StoreTable::Ranks, &["problem", "svm", "tree", "knn"]),
        ["iris|1.0|2.0|", "wine|3.0|2.0|1.0"]
    );
    let named = ingest(&inputs.metric_name("accuracy")).unwrap();
    assert_eq!(named.lines(StoreTable::Ranks, &["svm"]), ["2.0", "1.0"]);
    let by_id = Inputs::new().results(scratch.file("ids.csv", ",svm,tree\n3,0.1,0.2\n31,0.3,0.2\n"));
    assert_eq!(
        ingest(&by_id.metric_name("auc")).unwrap().lines(StoreTable::Problems, &["problem"]),
        ["3", "31"]
    );
}

#[test]
fn one_row_per_metric_makes_one_run() {
    let scratch = Scratch::new();
    let melted =
        "problem,algorithm,metric,value\np,a,accuracy,0.9\np,b,accuracy,0.8\np,a,loss,0.2\np,a,runtime,3\n";
    let store = ingest(&Inputs::new().results(scratch.file("m.csv", melted))).unwrap();
    assert_eq!(
        store.lines(StoreTable::Runs, &["algorithm", "accuracy", "loss", "runtime"]),
        ["a|0.9|0.2|3.0", "b|0.8||"]
    );
    let twice = scratch.file("m.csv", format!("{melted}p,a,loss,0.3\n"));
    assert_refused(ingest(&Inputs::new().results(twice)), &["m.csv, line 6", "twice"]);
}

#[test]
fn a_table_in_memory_may_name_problems_by_numbers() {
    let ids: ArrayRef = Arc::new(Int64Array::from(vec![31, 31]));
    let runs = |score| {
        table([("problem", ids.clone()), ("algorithm", texts(["a", "b"])), ("auc", numbers([0.5, score]))])
    };
    let features = table([("problem", numbers([31.0])), ("size", numbers([4.0]))]);
    let store = ingest(&Inputs::new().results(runs(0.75)).features(features)).unwrap();
    assert_eq!(store.lines(StoreTable::Problems, &["problem"]), ["31"]);
    let infinite = Source::table("frame", runs(f64::INFINITY));
    assert_refused(ingest(&Inputs::new().results(infinite)), &["frame, row 2, column \"auc\"", "infinite"]);
}

#[test]
fn the_result_cases_give_their_documented_labels() {
    for (case, columns, expected) in [
        ("all-tied", &["bayes", "knn", "tree"][..], &["1|1|1"][..]),
        ("same-order-every-fold", &["bayes", "knn", "tree"], &["0|0|1"]),
        ("one-score-per-algorithm", &["bayes", "knn", "tree"], &["0|0|1"]),
        ("absent-runs", &["problem", "knn", "tree"], &["p1|0|1", "p2||1", "p3|0|1"]),
    ] {
        let store =
            ingest(&Inputs::new().results(local(&format!("tests/fixtures/cases/{case}.csv")))).unwrap();
        assert_eq!(store.lines(StoreTable::Labels, columns), expected, "{case}");
    }
}

#[test]
fn bad_tables_say_where_and_what_to_do_and_change_nothing() {
    type Add = fn(Inputs, std::path::PathBuf) -> Inputs;
    let (results, features, labels): (Add, Add, Add) = (Inputs::results, Inputs::features, Inputs::labels);
    let cases: [(Add, &str, &[&str]); 15] = [
        (results, "problem,host,accuracy\np,a,1\n", &["no column \"algorithm\"", "column(algorithm="]),
        (results, "problem,accuracy,runtime\np,1,2\n", &["no column \"algorithm\""]),
        (results, "problem,algorithm,gain\np,a,1\n", &["\"gain\"", "maximize(gain)"]),
        (results, "problem,algorithm\np,a\n", &["neither a metric nor a runtime"]),
        (results, "problem,algorithm,auc,auc\np,a,1,1\n", &["two columns", "\"auc\""]),
        (results, "problem,algorithm,auc\np,a,1\np,b,high\n", &["line 3, column \"auc\"", "\"high\""]),
        (results, "problem,algorithm,auc\np,a,1\np,b,inf\n", &["line 3, column \"auc\"", "infinite"]),
        (results, "problem,algorithm,auc\np,a,1\np,b,1\np,a,1\n", &["line 4", "twice"]),
        (results, "problem,algorithm,fold,auc\np,a,1.5,1\n", &["line 2, column \"fold\"", "whole number"]),
        (results, "problem,algorithm,auc\np,a,1\n,b,1\n", &["line 3, column \"problem\"", "empty"]),
        (features, "problem,size\np,1\np,1\n", &["line 3", "twice"]),
        (features, "problem,size\no,1\np,big\n", &["line 3, column \"size\"", "not a number"]),
        (labels, "problem,a\np,1\nq,2\n", &["line 3, column \"a\"", "0 or 1"]),
        (
            Inputs::disagreement,
            "problem,algorithm_a,algorithm_b,disagreement\np,a,b,7\n",
            &["line 2", "0 to 1"],
        ),
        (Inputs::problems, "problem,fold\np,-1\n", &["line 2, column \"fold\""]),
    ];
    let scratch = Scratch::new();
    let store = ingest(&Inputs::new().results(local("tests/fixtures/cases/all-tied.csv"))).unwrap();
    let before = csv_text(&store.table(StoreTable::Runs));
    for (add, text, parts) in cases {
        let good =
            Inputs::new().results(scratch.file("good.csv", "problem,algorithm,accuracy\nnew,tree,1\n"));
        let inputs = add(good, scratch.file("bad.csv", text));
        assert_refused(
            store.database.write(|transaction| transaction.add_inputs(&inputs)),
            &[&["bad.csv"], parts].concat(),
        );
        // Nor may half a file be stored by a caller who ignores the error.
        assert!(store.database.write(|transaction| transaction.add_inputs(&inputs).or(Ok(()))).is_err());
        assert_eq!(csv_text(&store.table(StoreTable::Runs)), before);
    }
}
