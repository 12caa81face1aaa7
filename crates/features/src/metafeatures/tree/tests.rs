//! The tree against Weka's J48, on the same folds.

use std::path::{Path, PathBuf};
use std::process::Command;

use whichalgo_core::stats::summary::{quantile, sorted_known};
use whichalgo_tables::ReadOptions;
use whichalgo_tables::table::Table;

use super::*;
use crate::dataset::{Dataset, DatasetOptions};
use crate::metafeatures::FeatureOptions;
use crate::metafeatures::sampling::Selection;

/// Numeric, nominal and mixed; with and without missing values; 2 to 24 classes.
const DATASETS: &str = "anneal.ORIG audiology autos balance-scale breast-cancer breast-w car colic credit-a credit-g \
    diabetes glass heart-c hepatitis ionosphere iris labor lymph primary-tumor sonar soybean vehicle vote zoo";

/// Accuracy and nodes.
fn ours(file: &Path) -> [f64; 2] {
    let table = Table::read(file, &ReadOptions::new()).unwrap();
    let dataset = Dataset::from_table("", &table, &DatasetOptions::new()).unwrap();
    let options = FeatureOptions::new();
    let data = Extraction::new(&dataset, &options);
    let in_file_order =
        Selection { rows: (0..data.rows).collect(), attributes: (0..data.attributes.len()).collect() };
    let sample = data.sample(data.classes().unwrap(), in_file_order);
    let hits = |fold: usize| {
        let tree = fit(&sample, (0..data.rows).filter(|row| row % 10 != fold), data.control).unwrap();
        (fold..data.rows).step_by(10).filter(|&row| tree.predict(&sample, row) == sample.classes[row]).count()
    };
    let nodes = Shape::of(&fit(&sample, 0..data.rows, data.control).unwrap(), &sample).nodes.iter().sum();
    [(0..10).map(hits).sum::<usize>() as f64 / data.rows as f64, nodes]
}

/// `WEKA_JAR` says where Weka is, if not where Debian puts it.
fn weka(repository: &Path, files: &[PathBuf]) -> Vec<[f64; 2]> {
    let mut java = Command::new("java");
    java.args(["-XX:TieredStopAtLevel=1", "-cp"]);
    java.arg(std::env::var_os("WEKA_JAR").unwrap_or_else(|| "/usr/share/java/weka.jar".into()));
    let output =
        java.arg(repository.join("tests/peers/J48Peer.java")).args(files).output().expect("java is on PATH");
    assert!(output.status.success(), "{}", String::from_utf8_lossy(&output.stderr));
    let numbers: Vec<f64> = String::from_utf8(output.stdout)
        .unwrap()
        .split_whitespace()
        .map(|word| word.parse().unwrap())
        .collect();
    numbers.as_chunks().0.to_vec()
}

#[test]
#[ignore = "needs ../shared, a JDK and Weka"]
fn the_tree_is_as_accurate_and_as_large_as_j48() {
    let repository = Path::new(concat!(env!("CARGO_MANIFEST_DIR"), "/../.."));
    let file = |name: &str| repository.join(format!("../shared/data/datasets/{name}.arff"));
    let files: Vec<PathBuf> = DATASETS.split_whitespace().map(file).collect();
    let (ours, theirs): (Vec<[f64; 2]>, _) =
        (files.iter().map(|file| ours(file)).collect(), weka(repository, &files));
    assert_eq!(theirs.len(), 24);
    for (name, (ours, theirs)) in DATASETS.split_whitespace().zip(ours.iter().zip(&theirs)) {
        println!(
            "{name:16} accuracy {:.4} against {:.4}, nodes {} against {}",
            ours[0], theirs[0], ours[1], theirs[1]
        );
    }
    let accuracy = [&ours, &theirs].map(|side| mean(side.iter().map(|outcome| outcome[0])));
    let size_gaps =
        sorted_known(ours.iter().zip(&theirs).map(|(ours, theirs)| (ours[1] / theirs[1] - 1.0).abs()));
    println!("mean accuracy {:.4} against {:.4}", accuracy[0], accuracy[1]);
    assert!((accuracy[0] - accuracy[1]).abs() < 0.01, "{accuracy:?}");
    assert!(quantile(&size_gaps, 0.75) < 0.15, "{size_gaps:?}");
}
