//! The quality and the speed of `auto`, `next` and the forests. `docs/reference/auto.md` has the figures.
//!
//! `cargo bench --bench advice [-- headline|replay|forest|scale] [--seeds N] [--peer-seeds N]`. All but `scale`
//! need the data in `../shared`; `headline` and `forest` need a `python` with scikit-learn and pandas.

mod data;
mod forest;
mod headline;
mod replay;
mod scale;

type Outcome<T = ()> = Result<T, Box<dyn std::error::Error>>;

const USAGE: &str = "give headline, replay, forest or scale, and optionally --seeds N and --peer-seeds N";

fn main() -> Outcome {
    let mut words = std::env::args().skip(1).filter(|word| word != "--bench");
    let mut part = "headline".to_owned();
    let mut seeds = 5;
    let mut peer_seeds = 5;
    while let Some(word) = words.next() {
        match word.as_str() {
            "--seeds" => seeds = words.next().ok_or(USAGE)?.parse()?,
            "--peer-seeds" => peer_seeds = words.next().ok_or(USAGE)?.parse()?,
            _ => part = word,
        }
    }
    match part.as_str() {
        "headline" if seeds > 0 => headline::run(seeds, peer_seeds.min(seeds)),
        "replay" => replay::run(),
        "forest" => forest::run(),
        "scale" => scale::run(),
        _ => Err(USAGE.into()),
    }
}

fn mean(values: impl IntoIterator<Item = f64>) -> f64 {
    let (sum, count) = values.into_iter().fold((0.0, 0.0), |(sum, count), value| (sum + value, count + 1.0));
    sum / count
}
