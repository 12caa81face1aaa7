//! ASlib scenarios.

use whichalgo::{Experiment, Inputs, Method, Options, Protocol, ReadOptions, StoreTable, Table};

use crate::inputs::{Scratch, assert_refused, ingest};
use crate::support::shared;

const DESCRIPTION: &str = "performance_measures: PAR10\nperformance_type: runtime\nmaximize: no\n\
    algorithm_cutoff_time: 1.0e+02\nsteps: &steps [a]\ndefault_steps: *steps\n";
const RUNS: &str = "@relation r\r\n@attribute instance_id string\r\n@attribute repetition numeric\r\n\
    @attribute algorithm string\r\n@attribute PAR10 numeric\r\n@attribute runstatus {ok , timeout}\r\n@DATA,\r\n\
    % note\r\n007,1,a,0,ok\r\n007,1,b,1000,timeout\r\nq,1,a,99.5,timeout\r\nq,1,b,101,ok\r\n";

fn keyed(columns: &[&str], rows: &str) -> String {
    let columns: String = columns.iter().map(|name| format!("@attribute {name} numeric\n")).collect();
    format!(
        "@relation r\n@attribute instance_id string\n@attribute repetition numeric\n{columns}@data\n{rows}"
    )
}

fn scenario() -> Scratch {
    let folder = Scratch::new();
    folder.file("description.txt", DESCRIPTION);
    folder.file("algorithm_runs.arff", RUNS);
    folder.file("feature_values.arff", keyed(&["size", "depth"], "q,1,?,NaN\n007,1,2,5\n007,2,4,?\n"));
    folder.file("feature_costs.arff", keyed(&["first", "second"], "007,1,1.5,2\nq,1,0.5,?\n"));
    folder.file("cv.arff", keyed(&["fold"], "q,2,1\n007,2,2\nq,1,2\n007,1,1\n"));
    folder
}

#[test]
fn a_scenario_with_every_quirk_is_read() {
    let store = ingest(&Inputs::new().aslib(scenario().path())).unwrap();
    let runs = store.lines(StoreTable::Runs, &["problem", "runtime", "cutoff", "status"]);
    assert_eq!(
        runs,
        ["007|0.0|100.0|ok", "007|100.0|100.0|timeout", "q|99.5|100.0|timeout", "q|100.0|100.0|timeout"]
    );
    assert_eq!(store.lines(StoreTable::Summary, &["value"]), ["0.0", "1000.0", "1000.0", "1000.0"]);
    assert_eq!(store.lines(StoreTable::Features, &["size", "depth"]), ["3.0|5.0", "|"]);
    assert_eq!(store.lines(StoreTable::Problems, &["fold", "feature_cost"]), ["1|3.5", "2|0.5"]);
}

#[test]
fn steps_statuses_categories_and_algorithm_features_are_read() {
    let folder = scenario();
    let steps =
        "feature_steps:\n  first: {provides: [size]}\n  second: {requires: first, provides: [kind]}\n";
    folder.file("description.txt", format!("{}{steps}", DESCRIPTION.replace("[a]", "[first]")));
    let with_words = |columns: &[&str], rows: &str, words: &str| {
        let last = columns[columns.len() - 1];
        keyed(columns, rows).replace(&format!("{last} numeric"), &format!("{last} {{{words}}}"))
    };
    let features = with_words(&["size", "kind"], "q,1,1,?\n007,1,2,sat\n007,2,4,unsat\n", "sat,unsat");
    folder.file("feature_values.arff", features);
    let statuses = with_words(&["first", "second"], "007,1,ok,presolved\nq,1,ok,ok\n", "ok,presolved");
    folder.file("feature_runstatus.arff", statuses.replace("first numeric", "first {ok}"));
    let algorithms = with_words(&["lines", "style"], "a,1,100,cdcl\nb,1,?,walk\n", "cdcl,walk");
    folder.file("algorithm_feature_values.arff", algorithms.replace("instance_id", "algorithm"));
    let store = ingest(&Inputs::new().aslib(folder.path())).unwrap();
    assert_eq!(store.lines(StoreTable::Features, &["size", "kind=sat"]), ["3.0|0.5", "1.0|"]);
    assert_eq!(
        store.lines(StoreTable::Steps, &["step", "requires", "features", "default"]),
        ["first||size|true", "second|first|kind=sat;kind=unsat|false"]
    );
    assert_eq!(
        store.lines(StoreTable::StepCosts, &["step", "cost", "status"]),
        ["first|1.5|ok", "second|2.0|presolved", "first|0.5|ok", "second||ok"]
    );
    assert_eq!(store.lines(StoreTable::Parameters, &["algorithm", "style"]), ["a|cdcl", "b|walk"]);
}

#[test]
fn a_damaged_scenario_names_the_file_and_line() {
    let laughs: String =
        (1..30).map(|level| format!("l{level}: &l{level} [*l{0}, *l{0}, *l{0}]\n", level - 1)).collect();
    let cases: [(&str, String, &[&str]); 9] = [
        ("algorithm_runs.arff", format!("{RUNS}q,1,c"), &["line 13", "5 values expected, 3 found"]),
        ("algorithm_runs.arff", RUNS.replace("99.5", "soon"), &["line 11", "not a number"]),
        ("algorithm_runs.arff", format!("{RUNS}q,1,b,5,ok"), &["line 13", "twice"]),
        ("feature_values.arff", keyed(&["size"], ""), &["no rows"]),
        ("cv.arff", keyed(&["fold"], "q,1,0.5\n"), &["line 6", "whole number"]),
        ("description.txt", DESCRIPTION.replace("no\n", "perhaps\n"), &["line 3", "maximize"]),
        ("description.txt", DESCRIPTION.replace("[a]", "[a"), &["line ", "YAML"]),
        ("description.txt", format!("{DESCRIPTION}deep: {}", "[".repeat(100_000)), &["YAML"]),
        ("description.txt", format!("l0: &l0 [x]\n{laughs}{DESCRIPTION}"), &["YAML"]),
    ];
    for (file, text, parts) in cases {
        let folder = scenario();
        folder.file(file, text);
        assert_refused(ingest(&Inputs::new().aslib(folder.path())), &[&[file], parts].concat());
    }
    assert_refused(ingest(&Inputs::new().aslib(Scratch::new().path())), &["description.txt", "aslib"]);
}

/// The expected values come from scikit-learn's selectors on the same folds.
#[test]
#[ignore = "needs ../shared"]
fn the_library_loads_with_the_published_single_and_virtual_best() {
    let expected = Table::read(shared("data/aslib/scikit-learn-selectors.csv"), &ReadOptions::new()).unwrap();
    let mut loaded = 0;
    let mut compared = 0;
    for folder in
        shared("data/aslib").read_dir().unwrap().map(|item| item.unwrap().path()).filter(|path| path.is_dir())
    {
        let store = ingest(&Inputs::new().aslib(&folder)).unwrap();
        let snapshot = store.database.snapshot().unwrap();
        loaded += 1;
        let Some(row) = expected.texts("scenario").unwrap().iter().position(|name| folder.ends_with(name))
        else {
            continue;
        };
        let want = |column| expected.numbers(column).unwrap()[row];
        let counts = [snapshot.problem_count(), snapshot.feature_names().len(), snapshot.algorithms().len()];
        assert_eq!(
            counts.map(|count| count as f64),
            ["instances", "features", "algorithms"].map(want),
            "{folder:?}"
        );
        let experiment = Experiment::new().methods([Method::Baseline]).protocol(Protocol::Folds);
        let measured = snapshot.evaluate(&experiment, &Options::new()).unwrap().to_table();
        for (ours, theirs) in [("single_best", "sbs"), ("virtual_best", "vbs")] {
            let value = measured.numbers(ours).unwrap()[0];
            assert!(
                (value - want(theirs)).abs() < 1e-4,
                "{folder:?}: {ours} is {value}, not {}",
                want(theirs)
            );
        }
        compared += 1;
    }
    assert_eq!((loaded, compared), (15, 12));
}
