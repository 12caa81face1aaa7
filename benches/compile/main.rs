//! How good a compiled selector is, and what its picks cost. `docs/reference/compile.md` has the figures.
//!
//! `cargo bench --bench compile` prints both tables; `-- kernels` or `-- jobs` prints one. The kernels need the data
//! in `../shared`, and the jobs need `rustc`. `-- timings` prints the sorting job's training data as CSV, and
//! `-- nights` a short history of two sorts.

mod jobs;
mod kernels;
mod nights;
#[path = "../workloads/mod.rs"]
mod workloads;

type Outcome<T = ()> = Result<T, Box<dyn std::error::Error>>;

fn main() -> Outcome {
    match std::env::args().skip(1).find(|word| word != "--bench").as_deref() {
        None => kernels::run().and_then(|()| jobs::run()),
        Some("kernels") => kernels::run(),
        Some("jobs") => jobs::run(),
        Some("timings") => {
            print!("{}", jobs::timings::<workloads::jobs::Sorting>());
            Ok(())
        }
        Some("nights") => {
            print!("{}", nights::nights());
            Ok(())
        }
        Some(_) => Err("give kernels, jobs, timings, nights or nothing".into()),
    }
}
