//! Every setting of an ingest takes effect, or is refused.

use whichalgo::reading::ColumnRole;
use whichalgo::{DatasetOptions, Inputs, Queries, ReadOptions, StoreTable, Table, Task};

use crate::datasets::{numbers, table, texts};
use crate::inputs::{Scratch, assert_refused, ingest};
use crate::support::run;

const RESULTS: &str =
    "problem,algorithm,origin,kind,accuracy\np,a,uci,tree,0.7\np,b,uci,net,0.8\nq,a,own,tree,0.6\n";

#[test]
fn a_results_table_gives_groups_tasks_and_families() {
    let scratch = Scratch::new();
    let inputs = Inputs::new().results(scratch.file("runs.csv", RESULTS));
    let mapped = inputs.clone().column(ColumnRole::Group, "origin").column(ColumnRole::Family, "kind");
    let store = ingest(&mapped.dataset_options(DatasetOptions::new().task(Task::Regression))).unwrap();
    assert_eq!(
        store.lines(StoreTable::Problems, &["problem", "group", "task"]),
        ["p|uci|regression", "q|own|regression"]
    );
    assert_eq!(store.lines(StoreTable::Parameters, &["algorithm", "family"]), ["a|tree", "b|net"]);
    assert_refused(ingest(&inputs.clone().column(ColumnRole::Group, "kind")), &["line 3", "\"p\" has both"]);
    assert_refused(ingest(&inputs.column(ColumnRole::Parameter, "origin")), &["line 4", "\"a\" names two"]);
}

#[test]
fn a_flag_without_effect_is_refused() {
    let scratch = Scratch::new();
    let results = scratch.file("runs.csv", RESULTS);
    let features = scratch.file("features.csv", "problem,size\np,4\n");
    let on_results = [
        "--column group=nowhere",
        "--column ignore=nowhere",
        "--problem r",
        "--sheet Data",
        "--nominal origin",
        "--numeric origin",
        "--target origin",
        "--no-target",
        "--drop origin",
        "--families tree",
        "--skip-bad-files",
        "--unit runtime=ms",
        "--tag a=1 --tag a=2",
    ];
    let on_features =
        ["--column algorithm=size", "--cutoff 5", "--status SAT=ok", "--family tree", "--exact-names"];
    for (input, file, all_flags) in
        [("--results", &results, &on_results[..]), ("--features", &features, &on_features)]
    {
        for flags in all_flags {
            let store = file.with_file_name("store");
            let arguments = ["ingest", "--store", store.to_str().unwrap(), input, file.to_str().unwrap()]
                .into_iter()
                .chain(flags.split(' '));
            assert_refused(run(arguments), &[flags.split(' ').next().unwrap()]);
        }
    }
    let two_folds =
        Inputs::new().results(results).column(ColumnRole::Fold, "origin").column(ColumnRole::Fold, "kind");
    assert_refused(ingest(&two_folds), &["cannot both be the fold"]);
}

#[test]
fn a_direction_without_results_is_for_the_default_metric() {
    let scratch = Scratch::new();
    let results = scratch.file("runs.csv", RESULTS);
    let features = scratch.file("features.csv", "problem,size\np,4\n");
    let store = results.with_file_name("store");
    let [store, results, features] = [&store, &results, &features].map(|path| path.to_str().unwrap());
    run(["ingest", "--store", store, "--results", results]).unwrap();
    run(["ingest", "--store", store, "--features", features, "--minimize"]).unwrap();
    let ranks = run(["export", "--store", store, "--table", "ranks", "--format", "csv"]).unwrap();
    assert!(ranks.out.starts_with("problem,a,b\np,1"), "{}", ranks.out);
}

#[test]
fn a_reading_setting_must_apply_to_some_file() {
    let scratch = Scratch::new();
    let frame = table([("problem", texts(["p", "q"])), ("size", numbers([4.0, -999.0]))]);
    let semicolons = ReadOptions::new().separator(';');
    assert_refused(Table::read(frame.clone(), &semicolons), &["separator", "CSV"]);
    assert_refused(Queries::read(frame.clone(), &ReadOptions::new().header_row(2)), &["header_row"]);
    let results = scratch.file("runs.csv", RESULTS.replace(',', ";"));
    let both = Inputs::new().features(frame).results(results).read_options(semicolons.missing(["-999"]));
    assert_eq!(ingest(&both).unwrap().lines(StoreTable::Features, &["size"]), ["4.0", ""]);
}
