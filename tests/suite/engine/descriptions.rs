//! Parameters, tasks and feature steps, through every way in and out of a store.

use whichalgo::arrow_array::RecordBatchReader;
use whichalgo::arrow_schema::DataType;
use whichalgo::{
    Algorithm, CheckOptions, Database, ErrorKind, FeatureStep, OnConflict, Options, ParameterValue, Problem,
    Removal, Result, Run, StoreTable, Transaction, WriteOptions,
};

use super::lab::*;

fn describe(tx: &mut Transaction<'_>) -> Result<()> {
    let forest = |name| Algorithm::new(name).family("forest");
    tx.add_algorithm(&forest("deep").parameter("depth", None::<i32>).parameter("features", "sqrt"))?;
    tx.add_algorithm(
        &forest("flat").parameter("depth", 3).parameter("features", 0.5).parameter("oob", true),
    )?;
    tx.add_algorithm(&Algorithm::new("svm").parameter("C", 10.0).parameter("features", "1"))?;
    tx.add_feature_step(
        &FeatureStep::new("probe").requires(["parse"]).provides(["y", "x"]).is_default(false),
    )?;
    tx.add_feature_step(&FeatureStep::new("parse").provides(["size"]))?;
    tx.add_problem(&Problem::new("p").task("sat").step_cost("parse", 0.5).step_status("probe", "Presolved"))?;
    tx.add_problem(&Problem::new("q").task("mip").step_cost("probe", 2.0))?;
    tx.add_run(&Run::new("p", "deep").metric("accuracy", 0.9))
}

fn described() -> Database {
    let database = Database::in_memory().unwrap();
    database.write(describe).unwrap();
    database
}

fn exported(database: &Database, table: StoreTable) -> String {
    csv(&export(&database.snapshot().unwrap(), table, &Options::new()))
}

#[track_caller]
fn assert_sound(database: &Database) {
    let checkup = database.check(&CheckOptions::new()).unwrap();
    assert!(checkup.is_sound(), "{}", csv(&checkup.to_table()));
}

#[test]
fn exports_keep_none_apart_from_a_parameter_that_does_not_apply() {
    let database = described();
    let parameters = export(&database.snapshot().unwrap(), StoreTable::Parameters, &Options::new());
    assert_eq!(parameters.column_names(), ["algorithm", "family", "C", "depth", "features", "oob"]);
    let schema = parameters.to_arrow().schema();
    let types = Vec::from_iter(schema.fields().iter().skip(2).map(|field| field.data_type().clone()));
    assert_eq!(types, [DataType::Float64, DataType::Utf8, DataType::Utf8, DataType::Boolean]);
    assert_eq!(parameters.texts("depth").unwrap(), ["None", "3", ""]);
    let features = parameters.texts("features").unwrap();
    let read_back = Vec::from_iter(features.iter().map(|text| ParameterValue::from_text(text)));
    assert_eq!(read_back, ["sqrt".into(), 0.5.into(), "1".into()]);
    let steps = export(&database.snapshot().unwrap(), StoreTable::Steps, &Options::new());
    assert_eq!(
        ["step", "requires", "features", "default"].map(|column| steps.texts(column).unwrap()),
        [["parse", "probe"], ["", "parse"], ["size", "x;y"], ["true", "false"]]
    );
    let costs = export(&database.snapshot().unwrap(), StoreTable::StepCosts, &Options::new());
    assert_eq!(costs.texts("status").unwrap(), ["", "presolved", ""]);
    assert_close(&costs.numbers("cost").unwrap(), &[0.5, f64::NAN, 2.0], 0.0);
    let info = csv(&database.snapshot().unwrap().info().unwrap().to_table());
    assert!(
        ["mip (1), sat (1)", "forest (2)", "parse, probe"].iter().all(|part| info.contains(part)),
        "{info}"
    );
    assert_eq!(database.snapshot().unwrap().algorithms(), ["deep"]);
}

#[test]
fn dumps_merges_and_salvages_carry_them() {
    let database = described();
    let expected = stored_values(&database);
    assert_eq!(stored_values(&through_a_dump(&database)), expected);
    let folder = tempfile::tempdir().unwrap();
    let path = folder.path().join("salvaged");
    database.check(&CheckOptions::new().salvage(&path)).unwrap();
    let salvaged = Database::open(path).unwrap();
    assert_eq!(stored_values(&salvaged), expected);
    let other = Database::in_memory().unwrap();
    other.write(|tx| tx.add_algorithm(&Algorithm::new("flat").parameter("depth", 4))).unwrap();
    let merge =
        |rule| other.write_with(&WriteOptions::new().on_conflict(rule), |tx| tx.merge(&database.snapshot()?));
    refused(merge(OnConflict::Error), "the parameter \"depth\" of \"flat\"");
    assert_eq!(merge(OnConflict::Replace).unwrap().parameters.replaced, 1);
    assert_eq!(stored_values(&other), expected);
    assert_sound(&other);
    assert_eq!(database.write(describe).unwrap().ingest, None);
}

#[test]
fn renaming_removing_and_undoing_follow_them() {
    let database = described();
    database.write(|tx| tx.rename_algorithm("svm", "kernel")).unwrap();
    database.write(|tx| tx.add_algorithm(&Algorithm::new("svm").family("margin"))).unwrap();
    assert!(exported(&database, StoreTable::Parameters).contains("\nkernel,margin,10"));
    refused(database.write(|tx| tx.rename_algorithm("flat", "kernel")), "in use");
    database.write(|tx| tx.remove(&Removal::new().algorithms(["flat"]))).unwrap();
    assert!(!exported(&database, StoreTable::Parameters).contains("oob"));
    refused(database.write(|tx| tx.remove(&Removal::new().steps(["parse"]))), "requires \"parse\"");
    database.write(|tx| tx.remove(&Removal::new().steps(["probe"]))).unwrap();
    assert!(!exported(&database, StoreTable::StepCosts).contains("probe"));
    assert_sound(&database);
    database.write(|tx| tx.remove_ingest(1)).unwrap();
    assert_eq!(stored_values(&database), ["parameters algorithm=kernel family=margin"]);
    database.check(&CheckOptions::new().rebuild(true)).unwrap();
    assert_sound(&database);
}

#[test]
fn bad_descriptions_are_refused() {
    let database = described();
    let add = |algorithm: Algorithm<'_>| database.write(|tx| tx.add_algorithm(&algorithm));
    refused(add(Algorithm::new("a").parameter("k", 1).parameter("k", 2)), "given twice");
    refused(add(Algorithm::new("a").parameter("family", "poisson")), "cannot name a parameter");
    assert_eq!(add(Algorithm::new("deep").family("boost")).unwrap_err().kind(), ErrorKind::Conflict);
    let replacing = WriteOptions::new().on_conflict(OnConflict::Replace);
    let define = |step: FeatureStep<'_>| database.write_with(&replacing, |tx| tx.add_feature_step(&step));
    refused(define(FeatureStep::new("parse").requires(["probe"])), "circle");
    refused(define(FeatureStep::new("late").requires(["nowhere"])), "\"nowhere\"");
    refused(database.write(|tx| tx.add_problem(&Problem::new("p").step_cost("probe", -1.0))), "0 or more");
}
