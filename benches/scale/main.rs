//! whichalgo's side of the scale benchmark: one job per process, so that each has its own peak memory.
//!
//! `run.py` beside this file makes the data, runs the peers and checks the answers. Alone, with
//! `cargo bench --bench scale`, this times the built-in weka13.

mod writing;

use std::time::Instant;

use serde_json::{Value, json};
use whichalgo::{
    Database, Experiment, Inputs, Measure, Method, Options, Protocol, Queries, ReadOptions, Result, Scaling,
    SelectorOptions, StoreTable, WriteOptions,
};

const K: usize = 15;

fn timed<T>(work: impl FnOnce() -> Result<T>) -> Result<(f64, T)> {
    let started = Instant::now();
    work().map(|result| (started.elapsed().as_secs_f64(), result))
}

fn quantile(seconds: &mut [f64], share: f64) -> f64 {
    seconds.sort_by(f64::total_cmp);
    seconds
        .get((seconds.len().saturating_sub(1) as f64 * share).round() as usize)
        .copied()
        .unwrap_or(f64::NAN)
}

fn median_of<T>(times: usize, mut work: impl FnMut(usize) -> Result<T>) -> Result<f64> {
    let mut seconds = (0..times).map(|number| Ok(timed(|| work(number))?.0)).collect::<Result<Vec<f64>>>()?;
    Ok(quantile(&mut seconds, 0.5))
}

fn singles(queries: &Queries) -> Result<Vec<Queries>> {
    queries
        .rows()
        .map(|(name, row)| Queries::one(name, queries.feature_names().iter().zip(row.iter().copied())))
        .collect()
}

fn leave_one_out(database: &Database) -> Result<f64> {
    let evaluation = database
        .snapshot()?
        .evaluate(&Experiment::new().protocol(Protocol::Loo), &Options::new().method(Method::MlKnn))?;
    Ok(evaluation.scores[1].get(Measure::HammingLoss).map_or(f64::NAN, |loss| loss.value))
}

fn query(store: &str, queries: &Queries) -> Result<Value> {
    let snapshot = Database::open_read_only(store)?.snapshot()?;
    let options = whichalgo::NeighborOptions::new().k(K);
    let singles = singles(queries)?;
    let names = |queries: &Queries| snapshot.neighbors(queries, &options)?.to_table().texts("neighbor");
    let one_by_one = singles.iter().take(50).map(names).collect::<Result<Vec<_>>>()?.concat();
    let ask = |number: usize| snapshot.neighbors(&singles[number], &options).map(drop);
    let single = median_of(200, |number| ask(50 + number))?;
    let batch = median_of(9, |_| snapshot.neighbors(queries, &options))?;
    let in_threads = |threads: usize| {
        let work =
            |thread: usize| (0..200).try_for_each(|number| ask((thread * 200 + number) % singles.len()));
        let all = || {
            std::thread::scope(|scope| {
                (0..threads)
                    .map(|thread| scope.spawn(move || work(thread)))
                    .collect::<Vec<_>>()
                    .into_iter()
                    .try_for_each(|thread| thread.join().expect("no panic"))
            })
        };
        median_of(3, |_| all()).map(|seconds| (200 * threads) as f64 / seconds)
    };
    let speed_up = in_threads(rayon::current_num_threads())? / in_threads(1)?;
    Ok(
        json!({"single": single, "batch": batch, "speed_up": speed_up, "single_answers": one_by_one, "batch_answers": names(queries)?}),
    )
}

/// Answers the queries one by one in some way that needs more than the stored index. What counts is the memory.
fn ask(store: &str, queries: &Queries, way: &str) -> Result<Value> {
    let snapshot = Database::open_read_only(store)?.snapshot()?;
    let singles = singles(queries)?;
    let knn = Options::new().method(Method::Knn);
    let options = match way {
        "filter" => knn.filter("problem!=p0000000"),
        "algorithms" => knn.algorithms(snapshot.algorithms().into_iter().skip(1)),
        "quantile" => knn.scaling(Scaling::Quantile),
        "filtered-auto" => Options::new().filter("problem!=p0000000"),
        "selector" => {
            let (first, selector) = timed(|| snapshot.selector(&SelectorOptions::new(), &knn))?;
            let rows: Vec<_> = queries.rows().collect();
            let later = median_of(rows.len(), |number| selector.pick(rows[number].1).map(drop))?;
            return Ok(json!({"first": first, "later": later}));
        }
        method => Options::new().method(method.parse()?),
    };
    let rank = |number: usize| snapshot.rank(&singles[number], &options).map(drop);
    Ok(json!({"first": timed(|| rank(0))?.0, "later": median_of(singles.len(), rank)?}))
}

fn weka13() -> Result<()> {
    let bundled = Database::builtin("weka13")?.snapshot()?;
    let options = Options::new();
    let folder = tempfile::tempdir().expect("a temporary folder");
    let file = |table: StoreTable| folder.path().join(format!("{table}.parquet"));
    for table in [StoreTable::Runs, StoreTable::Features, StoreTable::Problems] {
        bundled.export(table, &options)?.save(file(table))?;
    }
    let inputs = Inputs::new()
        .results(file(StoreTable::Runs))
        .features(file(StoreTable::Features))
        .problems(file(StoreTable::Problems));
    let store = |number: usize| folder.path().join(number.to_string());
    let ingest =
        median_of(5, |number| Database::create(store(number))?.write(|tx| tx.add_inputs(&inputs)).map(drop))?;
    println!("ingest of {} runs: {ingest:.3} s", bundled.run_count());
    let queries = singles(&Queries::read(file(StoreTable::Features), &ReadOptions::new())?)?;
    for method in [Method::MlKnn, Method::Knn, Method::Auto] {
        let options = Options::new().method(method);
        let seconds =
            median_of(queries.len(), |number| bundled.recommend(&queries[number], &options).map(drop))?;
        println!("one recommendation by {method}: {:.0} microseconds", seconds * 1e6);
    }
    println!(
        "leave-one-out of mlknn, from opening the file: {:.1} ms",
        1e3 * median_of(21, |_| leave_one_out(&Database::open(store(0))?).map(drop))?
    );
    Ok(())
}

fn main() -> Result<()> {
    let arguments: Vec<String> = std::env::args().skip(1).filter(|argument| argument != "--bench").collect();
    let read = |path: &str| Queries::read(path, &ReadOptions::new());
    let seconds =
        |work: &dyn Fn() -> Result<()>| timed(work).map(|(seconds, ())| json!({"seconds": seconds}));
    let report = match arguments.iter().map(String::as_str).collect::<Vec<_>>().as_slice() {
        ["ingest", store, results, features @ ..] => {
            let inputs = features
                .iter()
                .fold(Inputs::new().results(*results), |inputs, features| inputs.features(*features));
            seconds(&|| Database::create(store)?.write(|tx| tx.add_inputs(&inputs)).map(drop))?
        }
        ["compact", store] => seconds(&|| Database::open(store)?.compact(&WriteOptions::new()).map(drop))?,
        ["export", store, out] => seconds(&|| {
            Database::open(store)?.snapshot()?.export(StoreTable::Runs, &Options::new())?.save(out).map(drop)
        })?,
        ["query", store, queries] => query(store, &read(queries)?)?,
        ["ask", store, queries, way] => ask(store, &read(queries)?, way)?,
        ["open", store, queries] => {
            let first = singles(&read(queries)?)?.swap_remove(0);
            let (seconds, advice) = timed(|| {
                Database::open_read_only(store)?.snapshot()?.rank(&first, &Options::new().method(Method::Knn))
            })?;
            json!({"seconds": seconds, "answers": advice.neighbor_table().texts("neighbor")?})
        }
        ["loo", store, times] => {
            let mut loss = f64::NAN;
            let seconds = median_of(times.parse().unwrap_or(1), |_| {
                leave_one_out(&Database::open(store)?).map(|found| loss = found)
            })?;
            let open = Database::open(store)?;
            let in_memory = median_of(times.parse().unwrap_or(1) - 1, |_| leave_one_out(&open).map(drop))?;
            json!({"seconds": seconds, "in_memory": in_memory, "hamming_loss": loss})
        }
        ["add", store, queries] => writing::add_and_recommend(store, &singles(&read(queries)?)?)?,
        ["insert", store, queries] => writing::insert_singly(store, &read(queries)?)?,
        ["pick", store, queries, method] => {
            writing::pick_during_writes(store, &read(queries)?, method.parse()?)?
        }
        _ => return weka13(),
    };
    println!("{report}");
    Ok(())
}
