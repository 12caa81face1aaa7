//! The first paper's study.

use whichalgo::{Database, StudyTable, Table};

use crate::rules::{plain, planted};

/// The number in `column` of the one row whose first cells read as `key`.
fn cell(table: &Table, key: &[&str], column: &str) -> f64 {
    let keys: Vec<Vec<String>> =
        table.column_names()[..key.len()].iter().map(|name| table.texts(name).unwrap()).collect();
    let matches = |&row: &usize| keys.iter().zip(key).all(|(texts, wanted)| texts[row] == *wanted);
    let rows: Vec<usize> = (0..table.row_count()).filter(matches).collect();
    assert_eq!(rows.len(), 1, "{key:?}");
    table.numbers(column).unwrap()[rows[0]]
}

#[test]
fn the_study_on_weka13_keeps_the_papers_conventions() {
    let snapshot = Database::builtin("weka13").unwrap().snapshot().unwrap();
    let study = snapshot.study(&whichalgo::StudyOptions::new().families(["structural"])).unwrap();
    let tests = study.table(StudyTable::Tests);
    // Each protocol: at four time weights knn and baseline on four measures and single-label twice; cluster once.
    assert_eq!(tests.row_count(), 2 * (4 * (4 + 4 + 2) + 4));
    let single = |reading: &str| cell(&tests, &["loo", "0.0", reading, "hit_ratio"], "other");
    assert!(single("single-label (very best)") < single("single-label"));
    let sweep = cell(&study.table(StudyTable::Sweep), &["groups", "0.1", "5"], "f_measure");
    assert_eq!(sweep, cell(&tests, &["groups", "0.1", "knn", "f_measure"], "mlknn"));
    // From a NumPy implementation that refits without each group, and scipy.stats.wilcoxon.
    let against_baseline = |column| cell(&tests, &["groups", "0.1", "baseline", "hamming_loss"], column);
    assert!((against_baseline("mlknn") - 0.21335).abs() < 0.003);
    assert!((against_baseline("other") - 0.20356).abs() < 1e-5);
    assert!((against_baseline("p_value") - 0.5203).abs() < 0.05);
    assert_eq!(cell(&study.table(StudyTable::Appropriate), &["0.1", "1"], "problems"), 74.0);
}

#[test]
fn a_store_without_families_runtimes_or_groups_gets_what_it_can() {
    let study = planted(120, 4, plain).study(&whichalgo::StudyOptions::new()).unwrap();
    let summary = study.table(StudyTable::Summary);
    assert_eq!(summary.row_count(), 14);
    assert!(cell(&summary, &["loo", "0.0", "baseline", "hit_ratio"], "p_all") < 0.05);
    assert!(study.notices.iter().any(|notice| notice.contains("time weight are left out")));
}
