//! Cross-validates our RIPPER and Weka's JRip on the same folds.

use std::path::{Path, PathBuf};
use std::process::Command;

use cpu_time::ProcessTime;
use whichalgo::internals::RipperClassifier;

/// Well-known datasets of two classes: numeric, nominal and mixed, with and without missing values.
pub const DATASETS: [&str; 10] = [
    "breast-w",
    "colic",
    "credit-a",
    "credit-g",
    "diabetes",
    "heart-statlog",
    "ionosphere",
    "sonar",
    "vote",
    "wdbc",
];

const FOLDS: usize = 10;

/// The accuracy, and the means over the folds' rule sets.
#[derive(Clone, Copy, Debug, Default)]
pub struct Outcome {
    pub accuracy: f64,
    pub rules: f64,
    pub seconds: f64,
}

pub fn repository() -> &'static Path {
    Path::new(env!("CARGO_MANIFEST_DIR"))
}

pub fn dataset(name: &str) -> PathBuf {
    repository().join(format!("../shared/data/datasets/{name}.arff"))
}

/// Ours and JRip's for each ARFF file. `WEKA_JAR` says where Weka is, if not where Debian puts it.
pub fn contest(files: &[PathBuf], warm_up_seconds: u32) -> Vec<[Outcome; 2]> {
    let jar = std::env::var_os("WEKA_JAR").unwrap_or_else(|| "/usr/share/java/weka.jar".into());
    let mut java = Command::new("java");
    java.arg("-cp").arg(jar).arg(repository().join("benches/jrip/JRipPeer.java"));
    let output = java.arg(warm_up_seconds.to_string()).args(files).output().expect("java is on PATH");
    assert!(output.status.success(), "{}", String::from_utf8_lossy(&output.stderr));
    let numbers =
        |line: &str| line.split_whitespace().map(|word| word.parse().unwrap()).collect::<Vec<f64>>();
    let both = |block: &str| {
        let mut lines = block.lines().map(numbers);
        let jrip = lines.next().unwrap();
        [
            cross_validate(&lines.collect::<Vec<_>>()),
            Outcome { accuracy: jrip[0], rules: jrip[1], seconds: jrip[2] },
        ]
    };
    String::from_utf8(output.stdout).unwrap().split_terminator("\n\n").map(both).collect()
}

/// The mean of each side.
pub fn means(outcomes: &[[Outcome; 2]]) -> [Outcome; 2] {
    [0, 1].map(|side| {
        let mean = |of: fn(&Outcome) -> f64| {
            outcomes.iter().map(|both| of(&both[side])).sum::<f64>() / outcomes.len() as f64
        };
        Outcome { accuracy: mean(|o| o.accuracy), rules: mean(|o| o.rules), seconds: mean(|o| o.seconds) }
    })
}

fn cross_validate(rows: &[Vec<f64>]) -> Outcome {
    let part = |fold: usize, held_out: bool| -> (Vec<&[f64]>, Vec<bool>) {
        let chosen = rows.iter().enumerate().filter(|(row, _)| (row % FOLDS == fold) == held_out);
        chosen.map(|(_, row)| (&row[..row.len() - 1], row[row.len() - 1] == 1.0)).unzip()
    };
    let mut outcome = Outcome::default();
    for fold in 0..FOLDS {
        let (features, labels) = part(fold, false);
        let start = ProcessTime::now();
        let rules = RipperClassifier::fit(&features, &labels, fold as u64).unwrap();
        outcome.seconds += start.elapsed().as_secs_f64() / FOLDS as f64;
        outcome.rules += rules.rule_count() as f64 / FOLDS as f64;
        let (features, labels) = part(fold, true);
        let right = features.iter().zip(labels).filter(|(row, label)| rules.predict(row) == *label).count();
        outcome.accuracy += right as f64 / rows.len() as f64;
    }
    outcome
}
