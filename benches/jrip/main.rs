//! RIPPER against Weka's warmed-up JRip: accuracy, rules and CPU time, each on one thread.
//!
//! Needs a JDK, Weka and `../shared`.

mod peer;

use std::fmt::Write;
use std::path::{Path, PathBuf};

use peer::Outcome;

const WARM_UP_SECONDS: u32 = 10;
/// Datasets of thousands of rows; the ten have at most a thousand.
const LARGER: [&str; 3] = ["bank-marketing", "kr-vs-kp", "spambase"];

fn main() {
    rayon::ThreadPoolBuilder::new().num_threads(1).use_current_thread().build_global().unwrap();
    let folder = tempfile::tempdir().unwrap();
    let files =
        [&peer::DATASETS.map(peer::dataset)[..], &LARGER.map(peer::dataset), &weka13_pairs(folder.path())]
            .concat();
    let outcomes = peer::contest(&files, WARM_UP_SECONDS);
    let (datasets, rest) = outcomes.split_at(peer::DATASETS.len());
    let (larger, pairs) = rest.split_at(LARGER.len());
    println!("| Data | Accuracy | JRip's | Rules | JRip's | ms | JRip's | Times faster |");
    println!("|---|--:|--:|--:|--:|--:|--:|--:|");
    peer::DATASETS.iter().zip(datasets).for_each(|(name, both)| print_row(name, both));
    print_row("mean of the ten", &peer::means(datasets));
    LARGER.iter().zip(larger).for_each(|(name, both)| print_row(name, both));
    print_row(&format!("mean of {} pairs of weka13", pairs.len()), &peer::means(pairs));
}

fn print_row(name: &str, both: &[Outcome; 2]) {
    let cells = |of: fn(&Outcome) -> f64| format!("{:.1} | {:.1}", of(&both[0]), of(&both[1]));
    let accuracy = cells(|o| 100.0 * o.accuracy);
    let rules = cells(|o| o.rules);
    let time = cells(|o| 1e3 * o.seconds);
    println!("| {name} | {accuracy} | {rules} | {time} | {:.0} |", both[1].seconds / both[0].seconds);
}

/// What meta-rules are learned from: the meta-features, and whether one algorithm beats another.
fn weka13_pairs(folder: &Path) -> Vec<PathBuf> {
    let read = |file: &str| -> Vec<Vec<f64>> {
        let reader = csv::Reader::from_path(peer::repository().join("../shared/data/weka13").join(file));
        let numbers = |row: csv::StringRecord| {
            row.iter().skip(1).map(|cell| cell.parse().unwrap_or(f64::NAN)).collect()
        };
        reader.unwrap().into_records().map(|row| numbers(row.unwrap())).collect()
    };
    let features = read("features.csv");
    let ranks = read("expected/ranks-0.csv");
    let write = |(first, second): (usize, usize)| {
        let attributes: String =
            (0..features[0].len()).map(|at| format!("@attribute f{at} numeric\n")).collect();
        let mut text = format!("@relation pair\n{attributes}@attribute wins {{false,true}}\n@data\n");
        for (row, ranks) in features.iter().zip(&ranks) {
            text.extend(row.iter().map(|cell| if cell.is_nan() { "?,".into() } else { format!("{cell},") }));
            writeln!(text, "{}", ranks[first] < ranks[second]).unwrap();
        }
        let path = folder.join(format!("{first}-{second}.arff"));
        std::fs::write(&path, text).unwrap();
        path
    };
    (1..ranks[0].len()).flat_map(|second| (0..second).map(move |first| (first, second))).map(write).collect()
}
