//! Results tables of many layouts give the right best algorithm, or an error that names the remedy.

use std::collections::BTreeSet;
use std::path::Path;

use whichalgo::reading::{ColumnRole, Layout};
use whichalgo::{Database, Direction, Field, Inputs, Options, ReadOptions, StoreTable, Table, Unit};

use crate::inputs::{Scratch, assert_refused, assert_says, ingest, workbook, xlsx};
use crate::support::{local, run, shared};

struct Expected<'a> {
    problems: usize,
    algorithms: Option<usize>,
    /// A part of the name that is alone in first place on every problem.
    best: &'a str,
    /// Its value on the first problem.
    value: Option<f64>,
}

/// Ingests a file with the command's flags, and gives the summary.
fn summary(file: &Path, flags: &str) -> whichalgo::Result<Table> {
    let folder = tempfile::tempdir().unwrap();
    let store = folder.path().join("store");
    let ingest = ["ingest", "--store", store.to_str().unwrap(), "--results", file.to_str().unwrap()];
    run(ingest.into_iter().chain(flags.split_whitespace()))?;
    Database::open(store)?.snapshot()?.export(StoreTable::Summary, &Options::new())?.to_table()
}

fn assert_summary(summary: &Table, expected: &Expected<'_>, case: &str) {
    let distinct = |column| summary.texts(column).unwrap().into_iter().collect::<BTreeSet<_>>().len();
    assert_eq!(distinct("problem"), expected.problems, "{case}: problems");
    assert_eq!(
        distinct("algorithm"),
        expected.algorithms.unwrap_or(distinct("algorithm")),
        "{case}: algorithms"
    );
    let ranks = summary.numbers("rank").unwrap();
    let firsts: Vec<usize> = (0..ranks.len()).filter(|&row| ranks[row] == 1.0).collect();
    assert_eq!(firsts.len(), expected.problems, "{case}: first places");
    let algorithms = summary.texts("algorithm").unwrap();
    firsts
        .iter()
        .for_each(|&row| assert!(algorithms[row].contains(expected.best), "{case}: {}", algorithms[row]));
    let value = summary.numbers("value").unwrap()[firsts[0]];
    let is_near = |expected: f64| value == expected || (value / expected - 1.0).abs() < 1e-9;
    assert!(expected.value.is_none_or(is_near), "{case}: {value}");
}

#[test]
fn each_kind_of_table_is_read_rightly_or_refused() {
    let scratch = Scratch::new();
    let text = std::fs::read_to_string(local("tests/fixtures/readings.txt")).unwrap();
    for case in text.split("\n== ").skip(1) {
        let [title, outcome, table] = case.splitn(3, '\n').collect::<Vec<_>>()[..] else { panic!("{case}") };
        let (name, flags) = title.split_once(' ').unwrap_or((title, ""));
        let result = summary(&scratch.file(name, table), flags);
        if let Some(words) = outcome.strip_prefix("-> refused ") {
            assert_refused(result, &words.split(' ').collect::<Vec<_>>());
            continue;
        }
        let (outcome, value) = outcome.split_once(" = ").unwrap_or((outcome, ""));
        let [_, problems, algorithms, best] = outcome.splitn(4, ' ').collect::<Vec<_>>()[..] else {
            panic!("{case}")
        };
        let expected = Expected {
            problems: problems.parse().unwrap(),
            algorithms: algorithms.parse().ok(),
            best,
            value: value.parse().ok(),
        };
        assert_summary(&result.unwrap_or_else(|error| panic!("{title}: {error}")), &expected, title);
    }
}

#[test]
#[ignore = "reads ../shared"]
fn the_shared_cases_are_read_rightly() {
    let list = std::fs::read_to_string(shared("cases/readings.tsv")).unwrap();
    for line in list.lines().skip(1) {
        let [file, flags, problems, algorithms, best, value, error_names] =
            line.split('\t').collect::<Vec<_>>()[..]
        else {
            panic!("{line}")
        };
        let expected = Expected {
            problems: problems.parse().unwrap(),
            algorithms: algorithms.parse().ok(),
            best,
            value: value.parse().ok(),
        };
        match summary(&shared("cases/readings").join(file), flags) {
            Ok(summary) => assert_summary(&summary, &expected, file),
            Err(error) if error_names.is_empty() => panic!("{error}"),
            Err(error) => assert_says(&error.to_string(), &[error_names, "--"]),
        }
    }
}

#[test]
fn the_reading_gives_every_part_with_its_reason() {
    let scratch = Scratch::new();
    let text = "instance,solver,time_ms,result,host\np,a,900,SAT,x\np,b,250,SAT,y\nq,a,5000,TIMEOUT,x\nq,b,750,UNSAT,x\n";
    let file = scratch.file("runs.csv", text);
    let inputs = Inputs::new().results(&file);
    let changes =
        Database::in_memory().unwrap().write(|transaction| transaction.add_inputs(&inputs)).unwrap();
    let reading = &changes.readings[0];
    assert_eq!(reading.layout, Layout::Long);
    let role_of = |name: &str| reading.columns.iter().find(|column| column.name == name).unwrap().role;
    let roles = ["instance", "solver", "time_ms", "result", "host"].map(role_of);
    use ColumnRole::*;
    assert_eq!(roles, [Problem, Algorithm, Runtime, Status, Ignore]);
    let runtime = reading.metrics.iter().find(|metric| metric.name == "runtime").unwrap();
    assert_eq!((runtime.direction, runtime.unit), (Direction::Minimize, Some(Unit::Milliseconds)));
    let statuses: Vec<_> =
        reading.statuses.iter().map(|status| (&*status.word, status.succeeded, status.runs)).collect();
    assert_eq!(statuses, [("SAT", true, 2), ("TIMEOUT", false, 1), ("UNSAT", true, 1)]);
    assert_eq!((&*reading.ranking[0].algorithm, reading.ranking[0].mean), ("b", 0.5));
    assert!(reading.to_table().texts("reason").unwrap().iter().all(|reason| !reason.is_empty()));

    let store = file.with_file_name("store");
    let [store, file] = [&store, &file].map(|path| path.to_str().unwrap());
    let dry_run =
        run(["ingest", "--store", store, "--results", file, "--dry-run", "--format", "csv"]).unwrap();
    assert!(dry_run.out.starts_with("kind,added,"));
    assert!(dry_run.notices.starts_with(&format!("note: {reading}")));
    assert_says(&dry_run.notices, &["lower is better", "leading    \"b\" 0.5"]);
}

#[test]
fn a_later_ingest_meets_the_stored_scale_and_spelling() {
    let scratch = Scratch::new();
    let first = scratch.file("a.csv", "problem,algorithm,accuracy\np,tree,0.8\np,knn,0.7\n");
    let store = ingest(&Inputs::new().results(first)).unwrap();
    let later =
        Inputs::new().results(scratch.file("b.csv", "problem,algorithm,accuracy\nq,TREE,93.1\nq,knn,61\n"));
    let error = store.database.write(|transaction| transaction.add_inputs(&later)).unwrap_err();
    assert_eq!(error.field(Field::Column), Some("accuracy"));
    assert_eq!(error.remedies()[0].value.as_deref(), Some("accuracy=percent"));
    let later = later.unit("accuracy", Unit::Percent);
    let changes = store.database.write(|transaction| transaction.add_inputs(&later)).unwrap();
    assert_says(&crate::support::all_text(&changes.notices), &["\"TREE\" as \"tree\""]);
    assert_eq!(store.lines(StoreTable::Runs, &["algorithm", "accuracy"])[2..], ["knn|0.61", "tree|0.931"]);
}

#[test]
fn a_unicode_form_or_a_full_stop_makes_no_second_algorithm() {
    let scratch = Scratch::new();
    let rows = "problem,algorithm,accuracy\np,for\u{ea}t,0.8\np,knn,0.7\nq,fore\u{302}t,0.6\nq,knn.,0.5\n";
    let store = ingest(&Inputs::new().results(scratch.file("a.csv", rows))).unwrap();
    assert_eq!(store.database.snapshot().unwrap().algorithms().len(), 2);
}

#[test]
fn a_second_export_of_mlflow_adds_only_the_new_runs() {
    let scratch = Scratch::new();
    let header = "Start Time,Duration,Run ID,Name,Source Type,Source Name,User,Status,data,depth,rmse\n";
    let old = "2025-03-04 10:15:00,1.5min,r1,tree,LOCAL,a.py,me,FINISHED,cars,3,2.5\n";
    let new = "2025-03-05 09:00:00,450ms,r2,tree,LOCAL,a.py,me,FINISHED,cars,3,2.25\n";
    let export = |rows: &[&str]| {
        let file = scratch.file("runs.csv", header.to_owned() + &rows.concat());
        Inputs::new().results(file).column(ColumnRole::Problem, "data").column(ColumnRole::Algorithm, "Name")
    };
    let store = ingest(&export(&[old])).unwrap();
    let changes =
        store.database.write(|transaction| transaction.add_inputs(&export(&[new, old, old]))).unwrap();
    assert_eq!((changes.runs.added, changes.runs.unchanged), (1, 1));
    assert_eq!(
        store.lines(StoreTable::Runs, &["repetition", "runtime", "rmse"]),
        ["0|90.0|2.5", "1|0.45|2.25"]
    );
    assert_eq!(store.lines(StoreTable::Parameters, &["algorithm", "depth"]), ["tree|3.0"]);
}

#[test]
fn merged_cells_of_a_workbook_span_their_rows() {
    let row = |cells: [&str; 3]| {
        let cell = |text: &str| format!(r#"<c t="inlineStr"><is><t>{text}</t></is></c>"#);
        format!("<row>{}</row>", cells.map(cell).concat())
    };
    let rows = [
        ["problem", "algorithm", "auc"],
        ["p", "a", "0.7"],
        ["", "b", "0.8"],
        ["q", "a", "0.6"],
        ["r", "a", "0.5"],
    ];
    let merged = r#"</sheetData><mergeCells><mergeCell ref="A2:A3"/></mergeCells><sheetData>"#;
    let scratch = Scratch::new();
    let file = scratch.file("merged.xlsx", workbook(&[("Data", rows.map(row).concat() + merged)]));
    assert_eq!(
        Table::read(&file, &ReadOptions::new()).unwrap().texts("problem").unwrap(),
        ["p", "p", "q", "r"]
    );
    let two_levels =
        scratch.file("levels.xlsx", xlsx(&[("Data", "Dataset,a,,b,\n,auc,time,auc,time\np,0.7,1,0.8,2")]));
    let store = ingest(&Inputs::new().results(two_levels)).unwrap();
    assert_eq!(store.lines(StoreTable::Runs, &["algorithm", "auc", "runtime"]), ["a|0.7|1.0", "b|0.8|2.0"]);
}

#[test]
fn reading_errors_carry_their_place() {
    let scratch = Scratch::new();
    let file = scratch.file("bad.csv", "problem,algorithm,auc\np,a,0.5\np,b,high\n");
    let error = ingest(&Inputs::new().results(&file)).err().unwrap();
    let fields =
        [Field::File, Field::Line, Field::Column, Field::Value].map(|field| error.field(field).unwrap());
    assert_eq!(fields, [file.to_str().unwrap(), "3", "auc", "high"]);
    assert!(!error.to_string().contains("--"), "{error}");
}
