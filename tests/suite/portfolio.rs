//! Contributions and best subsets, against their definitions.

use rand::{RngExt, SeedableRng};
use whichalgo::{Database, PortfolioOptions, Run, Snapshot, Transaction};

const ALGORITHMS: usize = 7;
type Scores = Vec<[f64; ALGORITHMS]>;

fn store(scores: &Scores, metric: &str) -> Snapshot {
    let database = Database::in_memory().unwrap();
    let write = |tx: &mut Transaction<'_>| {
        for (problem, row) in scores.iter().enumerate() {
            for (algorithm, &score) in row.iter().enumerate() {
                tx.add_run(&Run::new(&problem.to_string(), &algorithm.to_string()).metric(metric, score))?;
            }
        }
        Ok(())
    };
    database.write(write).unwrap();
    database.snapshot().unwrap()
}

/// The mean of the best score among the algorithms whose bits are set, or of the worst where none is.
fn value(scores: &Scores, members: u32, sign: f64) -> f64 {
    let best = |row: &[f64; ALGORITHMS]| {
        let worst = row.iter().map(|score| sign * score).fold(f64::MAX, f64::min);
        (0..ALGORITHMS).filter(|at| members >> at & 1 == 1).map(|at| sign * row[at]).fold(worst, f64::max)
    };
    sign * scores.iter().map(best).sum::<f64>() / scores.len() as f64
}

#[test]
fn contributions_and_subsets_equal_those_of_every_coalition() {
    let factorial = |count: u32| (1..=count).map(f64::from).product::<f64>();
    let everyone = (1u32 << ALGORITHMS) - 1;
    for (seed, (metric, sign)) in (0..6).zip([("accuracy", 1.0), ("error", -1.0)].into_iter().cycle()) {
        let mut random = rand_xoshiro::Xoshiro256PlusPlus::seed_from_u64(seed);
        let mut draw = |_| std::array::from_fn(|_| f64::from(random.random_range(0..10)) / 10.0);
        let scores: Scores = (0..15).map(&mut draw).collect();
        let snapshot = store(&scores, metric);
        let worth = |members: u32| value(&scores, members, sign);
        for found in snapshot.portfolio(&PortfolioOptions::new()).unwrap().contributions {
            let own = 1 << found.algorithm.parse::<u32>().unwrap();
            let weighted_gain = |others: u32| {
                let orders =
                    factorial(others.count_ones()) * factorial(ALGORITHMS as u32 - 1 - others.count_ones());
                orders / factorial(ALGORITHMS as u32) * sign * (worth(others | own) - worth(others))
            };
            let shapley: f64 = (0..=everyone).filter(|others| others & own == 0).map(weighted_gain).sum();
            assert!((found.shapley - shapley).abs() < 1e-12);
            assert!((found.alone - worth(own)).abs() < 1e-12);
            assert!((found.marginal - sign * (worth(everyone) - worth(everyone - own))).abs() < 1e-12);
        }
        for size in 1..=ALGORITHMS {
            let subsets = (0..=everyone).filter(|members| members.count_ones() as usize == size);
            let best = sign * subsets.map(|members| sign * worth(members)).fold(f64::MIN, f64::max);
            let found = snapshot.portfolio(&PortfolioOptions::new().size(size)).unwrap();
            let members =
                found.contributions.iter().map(|own| 1 << own.algorithm.parse::<u32>().unwrap()).sum();
            assert_eq!(found.contributions.len(), size);
            assert!((worth(members) - best).abs() < 1e-12 && (found.value - best).abs() < 1e-12);
        }
    }
}

#[test]
fn the_largest_scores_do_not_overflow() {
    let scores: Scores =
        (0..14).map(|row| std::array::from_fn(|at| if at == row % 7 { 1.7e308 } else { -1.7e308 })).collect();
    let table = store(&scores, "score").portfolio(&PortfolioOptions::new()).unwrap().to_table();
    assert!(table.numbers("shapley").unwrap().iter().all(|own| (own / 1.7e308 - 2.0 / 7.0).abs() < 1e-12));
    assert!(table.numbers("shapley_share").unwrap().iter().all(|share| (share - 1.0 / 7.0).abs() < 1e-12));
}

#[test]
fn timeouts_without_a_cutoff_are_pointed_out() {
    let database = Database::in_memory().unwrap();
    let write = |tx: &mut Transaction<'_>| {
        tx.add_run(&Run::new("p", "quick").runtime(1.0))?;
        tx.add_run(&Run::new("p", "stuck").runtime(60.0).status("timeout"))
    };
    database.write(write).unwrap();
    let notices = database.snapshot().unwrap().portfolio(&PortfolioOptions::new()).unwrap().notices;
    assert!(notices.iter().any(|notice| notice.kind() == whichalgo::NoticeKind::FailedRuns));
}
