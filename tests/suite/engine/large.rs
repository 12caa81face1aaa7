//! Stores large enough to keep an index.

use std::collections::BTreeMap;

use rand::RngExt;
use whichalgo::{
    CheckOptions, Database, Method, Options, Problem, Queries, Removal, Result, Run, Scaling,
    SelectorOptions, Transaction, WriteOptions,
};

use super::lab::*;

const FEATURES: [&str; 12] = ["a", "b", "c", "d", "e", "f", "g", "h", "i", "j", "k", "l"];

/// Near one of 100 centres. Every tenth lies exactly on its centre, and the first two span the scale.
fn features(number: usize) -> Vec<f64> {
    let mut centre = random(number as u64 % 100);
    let mut noise = random(1000 + number as u64);
    let spread = if (number / 100).is_multiple_of(10) { 0.0 } else { 0.05 };
    FEATURES
        .iter()
        .map(|_| {
            if number < 2 {
                number as f64
            } else {
                0.9 * centre.random::<f64>() + spread * noise.random::<f64>()
            }
        })
        .collect()
}

fn add(tx: &mut Transaction<'_>, number: usize) -> Result<()> {
    let name = format!("p{number}");
    let mut random = random(number as u64);
    tx.add_problem(&Problem::new(&name).features(FEATURES.into_iter().zip(features(number))))?;
    let ran = if number % 7 == 3 { 1 } else { 3 + usize::from(number.is_multiple_of(50)) };
    ALGORITHMS
        .iter()
        .take(ran)
        .try_for_each(|algorithm| tx.add_run(&Run::new(&name, algorithm).metric("accuracy", random.random())))
}

fn scale(database: &Database) -> String {
    let info = database.snapshot().unwrap().info().unwrap().to_table();
    BTreeMap::from_iter(info.texts("item").unwrap().into_iter().zip(info.texts("value").unwrap()))
        .remove("scale")
        .unwrap()
}

fn assert_exact(database: &Database, stored: &[usize], queries: &Queries) {
    let snapshot = database.snapshot().unwrap();
    let points: Vec<(String, Vec<f64>)> =
        stored.iter().map(|&number| (format!("p{number}"), features(number))).collect();
    for (answer, (_, query)) in snapshot
        .neighbors(queries, &whichalgo::NeighborOptions::new().k(15))
        .unwrap()
        .answers
        .iter()
        .zip(queries.rows())
        .take(8)
    {
        let distance =
            |point: &[f64]| point.iter().zip(query).map(|(a, b)| (a - b) * (a - b)).sum::<f64>().sqrt();
        let mut all: Vec<(f64, &str)> =
            points.iter().map(|(name, point)| (distance(point), name.as_str())).collect();
        all.sort_by(|a, b| a.partial_cmp(b).unwrap());
        assert_eq!(
            answer
                .neighbors
                .iter()
                .map(|neighbor| (neighbor.distance, neighbor.problem.as_str()))
                .collect::<Vec<_>>(),
            all[..15]
        );
    }
    // A filter that passes everything makes the query build an index and train from nothing.
    for method in [Method::MlKnn, Method::Knn] {
        let answers = |options: Options| {
            snapshot
                .recommend(queries, &options)
                .unwrap()
                .answers
                .into_iter()
                .map(|answer| (answer.candidates, answer.neighbors))
                .collect::<Vec<_>>()
        };
        assert_eq!(answers(with(method)), answers(with(method).filter("problem!=none")), "{method}");
    }
}

#[test]
fn the_index_is_exact_and_follows_writes_without_a_rebuild() {
    let folder = tempfile::tempdir().unwrap();
    let database = Database::create(folder.path().join("store")).unwrap();
    let mut stored = Vec::from_iter(0..50_000);
    database.write(|tx| stored.iter().try_for_each(|&number| add(tx, number))).unwrap();
    database.fit(&with(Method::MlKnn)).unwrap();
    let mut queries = Queries::new(FEATURES).unwrap();
    (50_095..50_300).step_by(5).for_each(|number| queries.push("new", &features(number)).unwrap());

    for round in 0..3 {
        let added = 50_090 + 10 * round..50_100 + 10 * round;
        let removed = [10_095 + round, 31_100 + round];
        database.write(|tx| added.clone().try_for_each(|number| add(tx, number))).unwrap();
        database
            .write(|tx| {
                removed
                    .iter()
                    .try_for_each(|number| tx.remove(&Removal::new().problems([format!("p{number}")])))
            })
            .unwrap();
        database
            .write(|tx| {
                tx.add_run(&Run::new(&format!("p{}", 95 + 100 * round), "tree").metric("accuracy", 1.0))
            })
            .unwrap();
        stored.extend(added);
        stored.retain(|number| !removed.contains(number));
        database.snapshot().unwrap().recommend(&queries, &with(Method::MlKnn)).unwrap();
    }
    assert!(
        scale(&database).starts_with("kept since revision 1, with 39 problems written"),
        "{}",
        scale(&database)
    );
    assert_exact(&database, &stored, &queries);
    let answers = |database: &Database| {
        database.snapshot().unwrap().recommend(&queries, &with(Method::MlKnn)).unwrap().answers
    };
    assert_eq!(answers(&Database::open(folder.path().join("store")).unwrap()), answers(&database));
    assert!(database.check(&CheckOptions::new()).unwrap().is_sound());
}

#[test]
fn the_scale_is_renewed_by_a_tenth_a_new_feature_or_compact() {
    let database = planted(10_100);
    let distance = || {
        database
            .snapshot()
            .unwrap()
            .neighbors(&at(-1.0, 0.5), &whichalgo::NeighborOptions::new().k(1))
            .unwrap()
            .answers[0]
            .neighbors[0]
            .distance
    };
    let add_one = |problem: Problem<'_>| database.write(|tx| tx.add_problem(&problem)).unwrap();
    add_one(Problem::new("far").feature("x", 10.0));
    assert_close(&[distance()], &[1.0], 0.01);
    database.compact(&WriteOptions::new()).unwrap();
    assert_close(&[distance()], &[0.1], 0.01);
    add_one(Problem::new("far").feature("z", 1.0));
    assert!(scale(&database).starts_with("kept since revision 4, with 0 "));
    fill(&database, 10_100..11_100).unwrap();
    assert!(scale(&database).starts_with("kept since revision 4, with 1000 "));
    fill(&database, 11_100..11_300).unwrap();
    assert!(scale(&database).starts_with("kept since revision 6, with 0 "));
}

/// These planted problems, and two that span the scale.
fn spanned(numbers: impl IntoIterator<Item = usize>) -> Database {
    let database = Database::in_memory().unwrap();
    let corner = |name, at| Problem::new(name).feature("x", at).feature("y", at);
    database.write(|tx| tx.add_problem(&corner("a", 0.0)).and(tx.add_problem(&corner("b", 1.0)))).unwrap();
    fill(&database, numbers).unwrap();
    database
}

fn grid() -> Queries {
    let mut queries = Queries::new(["x", "y"]).unwrap();
    (0..12).for_each(|step| queries.push("new", &[step as f64 / 11.0, (step % 5) as f64 / 4.0]).unwrap());
    queries
}

#[test]
fn part_of_a_large_store_advises_as_a_small_store_of_that_part() {
    let large = spanned(0..10_100).snapshot().unwrap();
    let small = spanned(0..150).snapshot().unwrap();
    for method in advising_methods() {
        for options in [with(method), with(method).algorithms(["bayes", "knn", "tree"]).families(["x"])] {
            let evidence = |advice: Result<whichalgo::Advice>| {
                Vec::from_iter(advice.unwrap().answers.into_iter().map(|one| (one.candidates, one.neighbors)))
            };
            assert_eq!(
                evidence(large.recommend(&grid(), &options.clone().filter("problem<p00150"))),
                evidence(small.recommend(&grid(), &options)),
                "{method}"
            );
        }
    }
    refused(large.rank(&grid(), &with(Method::Knn).filter("x>2")), "no stored problem passes");
}

#[test]
fn a_selector_of_a_large_store_picks_what_a_query_does() {
    let snapshot = spanned(0..10_100).snapshot().unwrap();
    let queries = grid();
    for method in ["mlknn", "knn", "br", "lp", "single-label", "cluster", "baseline"] {
        for scaling in [Scaling::MinMax, Scaling::Quantile] {
            let options = with(method.parse().unwrap()).scaling(scaling);
            let selector = snapshot.selector(&SelectorOptions::new(), &options).unwrap();
            for (answer, (_, row)) in
                snapshot.rank(&queries, &options).unwrap().answers.iter().zip(queries.rows())
            {
                let pick = answer.candidates.iter().find(|candidate| candidate.pick).unwrap();
                assert_eq!(selector.pick(row).unwrap().algorithm, pick.algorithm, "{method}, {scaling}");
            }
        }
    }
}

#[test]
fn a_problem_whose_other_run_was_stopped_does_not_vote() {
    let add = |tx: &mut Transaction<'_>, number: usize| {
        let name = number.to_string();
        let status = if number < 10 { "stopped" } else { "ok" };
        tx.add_problem(&Problem::new(&name).feature("x", number as f64))?;
        tx.add_run(&Run::new(&name, "solves").runtime(5.0).cutoff(100.0))?;
        tx.add_run(&Run::new(&name, "other").runtime(2.0).cutoff(100.0).status(status))
    };
    for size in [100, 10_100] {
        let database = Database::in_memory().unwrap();
        database.write(|tx| (0..size).try_for_each(|number| add(tx, number))).unwrap();
        let query = Queries::one("new", [("x", 0.0)]).unwrap();
        let advice = database.snapshot().unwrap().rank(&query, &with(Method::Knn).k(2)).unwrap();
        let voters = Vec::from_iter(advice.answers[0].neighbors.iter().map(|neighbor| &neighbor.problem));
        assert_eq!(voters, ["10", "11"], "{size}");
    }
}
