//! The jobs that write while they are timed.

use std::sync::atomic::{AtomicBool, Ordering};

use serde_json::{Value, json};
use whichalgo::{Database, Method, Options, Problem, Queries, Result, Run, SelectorOptions};

use crate::{median_of, quantile, timed};

/// Durably adds one problem with a run of each algorithm. Its features are those of a query, nudged.
fn add(database: &Database, queries: &Queries, number: usize, algorithms: &[String]) -> Result<()> {
    let (name, row) = queries.rows().nth(number % queries.rows().len()).unwrap_or_default();
    let name = format!("{name}-{number}");
    let nudge = 1.0 + number as f64 * 1e-7;
    let features =
        queries.feature_names().iter().map(String::as_str).zip(row.iter().map(|value| value * nudge));
    let score = |at: usize| ((number * 31 + at * 17) % 100) as f64 / 100.0;
    database.write(|tx| {
        tx.add_problem(&Problem::new(&name).features(features))?;
        algorithms.iter().enumerate().try_for_each(|(at, algorithm)| {
            tx.add_run(&Run::new(&name, algorithm).metric("accuracy", score(at)))
        })
    })?;
    Ok(())
}

fn open(store: &str) -> Result<(Database, Vec<String>)> {
    let database = Database::open(store)?;
    let algorithms = database.snapshot()?.algorithms().into_iter().map(Into::into).collect();
    Ok((database, algorithms))
}

pub fn add_and_recommend(store: &str, singles: &[Queries]) -> Result<Value> {
    let (database, algorithms) = open(store)?;
    let options = Options::new().method(Method::MlKnn);
    let (fit, _) = timed(|| database.fit(&options))?;
    let recommend = |database: &Database| {
        Ok(database.snapshot()?.recommend(&singles[0], &options)?.answers.remove(0).candidates)
    };
    let seconds = median_of(21, |number| {
        add(&database, &singles[number], number, &algorithms).and_then(|()| recommend(&database).map(drop))
    })?;
    database.write(|tx| tx.remove(&whichalgo::Removal::new().models(true)))?;
    Ok(
        json!({"fit": fit, "seconds": seconds, "equals_a_refit": recommend(&database)? == recommend(&Database::open(store)?)?}),
    )
}

/// Inserts until the scale is renewed, which the last insert pays for.
pub fn insert_singly(store: &str, queries: &Queries) -> Result<Value> {
    let (database, algorithms) = open(store)?;
    let problems = database.snapshot()?.problem_count();
    let mut seconds = Vec::new();
    while seconds.len() <= (problems + seconds.len()) / 10 {
        seconds.push(timed(|| add(&database, queries, seconds.len(), &algorithms))?.0);
    }
    let rescale = seconds.pop();
    seconds.truncate(10_000);
    Ok(
        json!({"inserts": seconds.len(), "median": quantile(&mut seconds, 0.5), "worst": quantile(&mut seconds, 1.0), "rescale": rescale}),
    )
}

/// Requests arrive a millisecond apart, while another thread writes and makes the next selector.
pub fn pick_during_writes(store: &str, queries: &Queries, method: Method) -> Result<Value> {
    let (database, algorithms) = open(store)?;
    let make = || {
        database.snapshot()?.selector(
            &SelectorOptions::new().features(queries.feature_names()),
            &Options::new().method(method),
        )
    };
    let (fit, selector) = timed(make)?;
    let done = AtomicBool::new(false);
    let mut seconds = Vec::new();
    std::thread::scope(|scope| {
        let background = scope.spawn(|| {
            let result = (0..200)
                .try_for_each(|number| add(&database, queries, 50_000 + number, &algorithms))
                .and_then(|()| make().map(drop));
            done.store(true, Ordering::Relaxed);
            result
        });
        for (_, row) in queries
            .rows()
            .collect::<Vec<_>>()
            .into_iter()
            .cycle()
            .take_while(|_| !done.load(Ordering::Relaxed))
        {
            seconds.push(timed(|| selector.pick(row))?.0);
            std::thread::sleep(std::time::Duration::from_millis(1));
        }
        background.join().expect("no panic")
    })?;
    Ok(json!({"fit": fit, "median": quantile(&mut seconds, 0.5), "p99": quantile(&mut seconds, 0.99)}))
}
