//! What a pick costs from Python, beside the same pick from Rust.
//!
//! It needs a release build of the Python package in `.venv`, or in the interpreter that PYTHON names.

use std::hint::black_box;
use std::process::Command;
use std::time::Instant;

use whichalgo::{Database, Method, Options, SelectorOptions, StoreTable};

const STORE: &str = "weka13";
const ROUNDS: usize = 20;

type Outcome<T> = Result<T, Box<dyn std::error::Error>>;

/// The picks for every stored problem, and the median time of one.
#[derive(serde::Deserialize)]
struct Timing {
    given_as: String,
    picks: Vec<String>,
    microseconds: f64,
}

fn in_rust(method: Method) -> Outcome<Timing> {
    let snapshot = Database::builtin(STORE)?.snapshot()?;
    let selector = snapshot.selector(&SelectorOptions::new(), &Options::new().method(method))?;
    let table = snapshot.export(StoreTable::Features, &Options::new())?.to_table()?;
    let mut requests = vec![Vec::new(); table.row_count()];
    for name in selector.feature_names() {
        requests.iter_mut().zip(table.numbers(name)?).for_each(|(request, value)| request.push(value));
    }
    let mut times = Vec::new();
    for request in requests.iter().cycle().take(ROUNDS * requests.len()) {
        let start = Instant::now();
        black_box(selector.pick(black_box(request))?);
        times.push(start.elapsed());
    }
    times.sort();
    let picks = requests.iter().map(|request| Ok(selector.pick(request)?.algorithm.to_owned()));
    Ok(Timing {
        given_as: "slice".into(),
        picks: picks.collect::<Outcome<_>>()?,
        microseconds: times[times.len() / 2].as_secs_f64() * 1e6,
    })
}

fn in_python(method: Method) -> Outcome<Vec<Timing>> {
    let python = std::env::var("PYTHON").unwrap_or(".venv/bin/python".into());
    let arguments = ["benches/pick/service.py", STORE, method.name(), &ROUNDS.to_string()];
    let output =
        Command::new(&python).args(arguments).output().map_err(|cause| format!("{python}: {cause}"))?;
    if !output.status.success() {
        return Err(String::from_utf8_lossy(&output.stderr).into());
    }
    Ok(serde_json::from_slice(&output.stdout)?)
}

fn main() -> Outcome<()> {
    println!("Median microseconds per pick on builtin:{STORE}\n");
    println!("| Method | Features given as | Rust | Python | More |\n|---|---|--:|--:|--:|");
    for method in [Method::Baseline, Method::Knn, Method::Auto] {
        let rust = in_rust(method)?;
        for python in in_python(method)? {
            assert_eq!(python.picks, rust.picks, "Python and Rust pick differently");
            let more = python.microseconds - rust.microseconds;
            let times = format!("{:.1} | {:.1} | {more:.1}", rust.microseconds, python.microseconds);
            println!("| {method} | {} | {times} |", python.given_as);
        }
    }
    Ok(())
}
