//! The autotuner, on a simulated job whose best choices are known.

mod learning;
mod log;
mod requests;
mod storing;

use whichalgo::{Autotuner, AutotunerOptions, Database, Feedback};

const CANDIDATES: [&str; 3] = ["linear", "quadratic", "useless"];

/// `quadratic` is best below a size of 100, and `linear` above.
fn seconds(algorithm: &str, size: f64) -> f64 {
    1e-6 * match algorithm {
        "quadratic" => size * size / 100.0,
        "useless" => 3.0 * size,
        _ => size,
    }
}

/// Evenly spread in their logarithms, from 10 to 1,000.
fn size(request: usize) -> f64 {
    10.0 * 100_f64.powf((request as f64 * 0.618_033_988).fract())
}

fn settings() -> AutotunerOptions {
    AutotunerOptions::new().features(["size"]).candidates(CANDIDATES).background(false)
}

fn in_memory(settings: &AutotunerOptions) -> Autotuner {
    Database::in_memory().unwrap().autotuner("job", settings).unwrap()
}

struct Served {
    size: f64,
    algorithm: String,
    explored: bool,
}

/// `time` gives NaN for a failure.
fn serve(tuner: &Autotuner, requests: usize, time: impl Fn(&str, f64) -> f64) -> Vec<Served> {
    let one = |request: usize| {
        let size = size(request);
        let pick = tuner.pick(&[size]).unwrap();
        let served = Served { size, algorithm: pick.algorithm.into(), explored: pick.explored };
        let taken = time(pick.algorithm, size) * (1.0 + 0.1 * (request as f64 * 1.7).sin());
        let feedback =
            if taken.is_nan() { Feedback::new().failed(true) } else { Feedback::new().runtime(taken) };
        tuner.report(pick, feedback).unwrap();
        served
    };
    (0..requests).map(one).collect()
}

fn share(served: &[Served], algorithm: &str) -> f64 {
    served.iter().filter(|it| it.algorithm == algorithm).count() as f64 / served.len() as f64
}

/// The geometric mean of each time over the best.
fn slowdown(served: &[Served]) -> f64 {
    let best = |size: f64| seconds("linear", size).min(seconds("quadratic", size));
    let logs = served.iter().map(|it| (seconds(&it.algorithm, it.size) / best(it.size)).ln());
    (logs.sum::<f64>() / served.len() as f64).exp()
}
