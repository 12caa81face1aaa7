//! Many datasets at once, and datasetoids as files.

use std::sync::Arc;
use std::sync::atomic::{AtomicU64, Ordering};

use whichalgo::{Control, ErrorKind, Family, FeatureOptions, Inputs, StoreTable, WriteOptions};

use crate::inputs::{Scratch, assert_refused, assert_says, csv_text, ingest, ingest_with, lines};

const BIRDS: &str = "@relation r\n@attribute wing numeric\n@attribute ring {1,2}\n@attribute bird {wren,robin}\n@data\n\
    4.5,1,wren\n7.5,2,robin\n4.25,2,wren\n7.25,1,robin\n5,1,wren\n";

fn listed(scratch: &Scratch, rows: &str) -> Inputs {
    scratch.file("data/birds.arff", BIRDS);
    let problems = scratch.file("problems.csv", format!("problem,group,file,target\n{rows}"));
    let quick = FeatureOptions::new().families(&[Family::Statistical]);
    Inputs::new().problems(problems).datasets(scratch.path().join("data")).feature_options(quick)
}

#[test]
fn each_problem_gets_the_features_of_its_target() {
    let scratch = Scratch::new();
    let inputs = listed(&scratch, "birds,g,birds.arff,\nrings,g,birds.arff,ring\nunseen,h,,\n");
    let described = Arc::new(AtomicU64::new(0));
    let counter = described.clone();
    let control = Control::new().on_progress(move |progress| {
        if progress.stage == "describing datasets" {
            counter.fetch_max(progress.done, Ordering::Relaxed);
        }
    });
    let store = ingest_with(&inputs, &WriteOptions::new().control(control)).unwrap();
    assert_eq!(described.load(Ordering::Relaxed), 2);
    let columns = ["problem", "statistical.ins_num", "statistical.target_max"];
    assert_eq!(store.lines(StoreTable::Features, &columns), ["birds|5.0|0.6", "rings|5.0|0.6", "unseen||"]);
    assert_eq!(
        store.lines(StoreTable::Problems, &["group", "target", "extractor_version"]),
        ["g||1", "g|ring|1", "h||"]
    );
    assert_eq!(lines(&inputs.extract_features().unwrap(), &columns), ["birds|5.0|0.6", "rings|5.0|0.6"]);
}

#[test]
fn every_bad_file_is_named_and_nothing_is_stored_unless_they_are_skipped() {
    let scratch = Scratch::new();
    scratch.file("data/ragged.csv", "x,k\n1,a\n2\n");
    let inputs = listed(&scratch, "a,,birds.arff,\nb,,ragged.csv,\nc,,absent.csv,\nd,,birds.arff,beak\n");
    let named = ["ragged.csv, line 3", "absent.csv", "birds.arff: there is no column \"beak\""];
    assert_refused(ingest(&inputs), &[&named[..], &["3 datasets", "skip_bad_files"]].concat());
    let store = ingest(&inputs.skip_bad_files(true)).unwrap();
    assert_says(&store.notices, &named);
    assert_eq!(store.lines(StoreTable::Problems, &["problem"]), ["a"]);
}

#[test]
fn no_path_leads_out_of_the_folder() {
    let scratch = Scratch::new();
    let outside = scratch.file("outside.arff", BIRDS);
    let mut files = vec!["../outside.arff".into(), "..\\outside.arff".into(), outside.display().to_string()];
    #[cfg(unix)]
    {
        std::os::unix::fs::symlink(
            &outside,
            scratch.file("data/birds.arff", BIRDS).with_file_name("link.arff"),
        )
        .unwrap();
        files.push("link.arff".into());
    }
    for file in files {
        assert_refused(ingest(&listed(&scratch, &format!("a,,{file},\n"))), &["is outside"]);
    }
    let out = scratch.path().join("out");
    let table = listed(&scratch, "../../up,,birds.arff,\n").save_datasetoids(&out, "csv").unwrap();
    assert_eq!(table.texts("file").unwrap(), ["%2E.%2F..%2Fup@2.csv"]);
    assert_eq!(out.read_dir().unwrap().count(), 1);
}

#[test]
fn datasetoids_listed_or_written_give_the_same_features() {
    let scratch = Scratch::new();
    let inputs = listed(&scratch, "birds,aves,birds.arff,bird\n");
    let table = inputs.datasetoids().unwrap();
    assert_eq!(csv_text(&table), "problem,group,file,target\nbirds@2,aves,birds.arff,ring\n");
    let features = |problems, folder: &str| {
        csv_text(
            &Inputs::new()
                .problems(problems)
                .datasets(scratch.path().join(folder))
                .extract_features()
                .unwrap(),
        )
    };
    let expected = features(table, "data");
    for ending in ["arff", "parquet"] {
        let written = inputs.save_datasetoids(scratch.path().join(ending), ending).unwrap();
        assert_eq!(features(written, ending), expected, "{ending}");
    }
}

#[test]
fn a_folder_alone_lists_its_tables_and_can_be_cancelled() {
    let scratch = Scratch::new();
    for name in ["b.ARFF", "a.arff", "README.md"] {
        scratch.file(name, BIRDS);
    }
    let inputs = Inputs::new().datasets(scratch.path());
    assert_eq!(inputs.extract_features().unwrap().texts("problem").unwrap(), ["a", "b"]);
    let control = Control::new();
    control.cancel();
    let cancelled = inputs.skip_bad_files(true).feature_options(FeatureOptions::new().control(control));
    assert_eq!(cancelled.extract_features().unwrap_err().kind(), ErrorKind::Cancelled);
}
