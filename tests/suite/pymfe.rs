//! Complexity measures and landmarkers against pymfe, where the definitions agree.

use std::collections::BTreeMap;
use std::process::Command;

use whichalgo::{DatasetOptions, Family, FeatureOptions};

use crate::datasets::read;
use crate::support::{local, shared};

const DATASETS: [&str; 8] =
    ["diabetes", "glass", "heart-statlog", "iris", "sonar", "vehicle", "wdbc", "wine"];

/// The largest difference on one dataset. Folds and interpolated points are random on both sides.
const TOLERANCES: [(&str, f64); 10] = [
    ("complexity.adherence_prop", 0.01),
    ("complexity.bound_len", 0.01),
    ("complexity.fisher_ratio", 1e-9),
    ("complexity.ins_attr", 1e-9),
    ("complexity.intra_inter_ratio", 1e-6),
    ("complexity.linear_nonlinearity", 0.02),
    ("complexity.nn_nonlinearity", 0.02),
    ("landmark.decision_node", 0.04),
    ("landmark.naive_bayes", 0.02),
    ("landmark.one_nn", 0.02),
];

#[test]
#[ignore = "needs ../shared and Python with pymfe"]
fn complexity_and_landmarkers_agree_with_pymfe() {
    let files = DATASETS.map(|name| shared(&format!("data/datasets/{name}.arff")));
    let mut python = Command::new("python");
    python.env("OMP_NUM_THREADS", "1").arg(local("tests/peers/pymfe_values.py")).args(&files);
    let output = python.output().expect("python is on PATH");
    assert!(output.status.success(), "{}", String::from_utf8_lossy(&output.stderr));
    let output = String::from_utf8(output.stdout).unwrap();
    let words: Vec<&str> = output.split_whitespace().collect();
    let theirs: BTreeMap<(&str, &str), f64> = words
        .as_chunks()
        .0
        .iter()
        .map(|&[name, feature, value]| ((name, feature), value.parse().unwrap()))
        .collect();

    let mut disagreements = Vec::new();
    for (name, file) in DATASETS.into_iter().zip(&files) {
        let dataset = read(file, &DatasetOptions::new()).unwrap();
        let options = FeatureOptions::new().families(&[Family::Complexity, Family::Landmark]);
        let seeds = [1, 2, 3].map(|seed| dataset.features(&options.clone().seed(seed)).unwrap());
        for (feature, tolerance) in TOLERANCES {
            // pymfe splits by Gini, which with more classes favours other cuts than gain ratio does.
            if feature == "landmark.decision_node" && dataset.classes().len() > 2 {
                continue;
            }
            let ours = seeds.iter().map(|features| features.get(feature).unwrap()).sum::<f64>() / 3.0;
            let theirs = theirs[&(name, feature)];
            println!(
                "{feature:32} {name:16} {ours:.4} against {theirs:.4}, off by {:.1e}",
                (ours - theirs).abs()
            );
            if (ours - theirs).abs() > tolerance || theirs.is_nan() {
                disagreements.push((name, feature, ours, theirs));
            }
        }
    }
    assert!(disagreements.is_empty(), "{disagreements:?}");
}
