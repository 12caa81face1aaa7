//! A negligible price does not sway the methods that count wins.

use rand::{RngExt, SeedableRng};
use whichalgo::{Database, Method, Options, Problem, Queries, Run, SelectorOptions, Snapshot, Transaction};

type Random = rand_xoshiro::Xoshiro256PlusPlus;

const METHODS: [Method; 2] = [Method::Art, Method::Pairwise];

/// Problems along `x`, from 0 to 1, with the scores of `a`, `b` and `c`.
fn store(problems: u32, mut scores: impl FnMut(u32) -> [f64; 3]) -> Snapshot {
    let database = Database::in_memory().unwrap();
    let mut add = |tx: &mut Transaction<'_>, number: u32| {
        let name = format!("p{number}");
        tx.add_problem(&Problem::new(&name).feature("x", f64::from(number) / f64::from(problems)))?;
        let mut runs = ["a", "b", "c"].into_iter().zip(scores(number));
        runs.try_for_each(|(own, score)| tx.add_run(&Run::new(&name, own).metric("accuracy", score)))
    };
    database.write(|tx| (0..problems).try_for_each(|number| add(tx, number))).unwrap();
    database.snapshot().unwrap()
}

#[track_caller]
fn assert_always_picks(snapshot: &Snapshot, expected: &str) {
    for method in METHODS {
        let options = Options::new().method(method);
        let selector = snapshot.selector(&SelectorOptions::new(), &options).unwrap();
        for x in [0.101, 0.333, 0.507, 0.802] {
            let advice = snapshot.rank(&Queries::one("new", [("x", x)]).unwrap(), &options).unwrap();
            assert_eq!(advice.answers[0].pick().unwrap().algorithm, expected, "{method} at {x}");
            assert_eq!(selector.pick(&[x]).unwrap().algorithm, expected, "{method} at {x}");
        }
    }
}

#[test]
fn the_model_that_answers_most_is_picked_though_it_loses_every_tie() {
    let mut random = Random::seed_from_u64(0);
    let scores = |number: u32| {
        let all = f64::from(random.random_bool(0.5));
        let right = if number.is_multiple_of(4) { [0.0, 1.0, 0.0] } else { [all; 3] };
        [right[0] - 1e-7, right[1] - 5e-6, right[2] - 1e-6]
    };
    assert_always_picks(&store(200, scores), "b");
}

#[test]
fn the_price_decides_between_models_that_answer_alike() {
    let scores = |number: u32| {
        let right = f64::from(number % 2);
        [right - 5e-6, -1e-7, right - 1e-6]
    };
    assert_always_picks(&store(200, scores), "c");
}
