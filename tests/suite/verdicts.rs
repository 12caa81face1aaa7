//! No verdict is false: noise wins nothing, and figures mean what they say.

use rand::{RngExt, SeedableRng};
use whichalgo::{Database, Experiment, Measure, Method, Options, Problem, Run, Snapshot};

type Random = rand_xoshiro::Xoshiro256PlusPlus;

#[derive(Clone, Copy, Debug)]
struct Shape {
    groups: usize,
    group_size: usize,
    algorithms: usize,
}

/// Features and scores that have nothing to do with each other, though both are alike within a group.
fn noise(shape: Shape, seed: u64) -> Snapshot {
    let mut random = Random::seed_from_u64(seed);
    let mut draw = |count: usize| -> Vec<f64> { (0..count).map(|_| random.random()).collect() };
    let database = Database::in_memory().unwrap();
    let fill = |tx: &mut whichalgo::Transaction<'_>| {
        for group in 0..shape.groups {
            let shared = draw(2 + shape.algorithms);
            for member in 0..shape.group_size {
                let name = format!("p{group}-{member}");
                let own: Vec<f64> = draw(shared.len()).iter().zip(&shared).map(|(a, b)| a + b).collect();
                let problem = Problem::new(&name).feature("x", own[0]).feature("y", own[1]);
                tx.add_problem(&problem.group(&format!("g{group}")))?;
                for (algorithm, &score) in own[2..].iter().enumerate() {
                    tx.add_run(&Run::new(&name, &format!("a{algorithm}")).metric("accuracy", score / 2.0))?;
                }
            }
        }
        Ok(())
    };
    database.write(fill).unwrap();
    database.snapshot().unwrap()
}

fn knn() -> Options {
    Options::new().method(Method::Knn)
}

/// Whether the notices, `compare`, and the interval of `gap_closed` claim a win.
fn claims(snapshot: &Snapshot) -> [bool; 3] {
    let experiment = Experiment::new().methods([Method::Knn, Method::MlKnn]);
    let evaluation = snapshot.evaluate(&experiment, &Options::new()).unwrap();
    let tests = evaluation.compare(&[]).unwrap();
    let against = tests.texts("against").unwrap();
    let measures = tests.texts("measure").unwrap();
    let differences = tests.numbers("difference").unwrap();
    let p_values = tests.numbers("p_value").unwrap();
    let is_win = |row: usize| {
        let is_loss = ["regret", "hamming_loss"].contains(&measures[row].as_str());
        against[row] == "baseline" && p_values[row] < 0.05 && (differences[row] < 0.0) == is_loss
    };
    [
        evaluation.notices.iter().any(|notice| notice.contains("beats baseline")),
        (0..tests.row_count()).any(is_win),
        evaluation.scores[1].get(Measure::GapClosed).is_some_and(|gap| gap.low > 0.0),
    ]
}

#[test]
fn noise_wins_in_at_most_one_seed_of_twenty() {
    let seeds = if std::env::var_os("WHICHALGO_FULL").is_some() { 400 } else { 40 };
    for (groups, group_size) in [(1, 30), (2, 15), (5, 6), (6, 5), (30, 1), (30, 3)] {
        for algorithms in [2, 5] {
            let shape = Shape { groups, group_size, algorithms };
            let mut wins = [0; 3];
            for seed in 0..if groups < 6 { 4 } else { seeds } {
                let claimed = claims(&noise(shape, seed));
                wins.iter_mut().zip(claimed).for_each(|(count, is_win)| *count += u64::from(is_win));
            }
            println!("{shape:?}: {wins:?}");
            let allowed = if groups < 6 { 0 } else { seeds / 20 };
            assert!(wins.iter().all(|&count| count <= allowed), "{shape:?}: {wins:?} of {seeds}");
        }
    }
}

#[test]
fn too_few_groups_give_no_verdict_and_no_interval() {
    for groups in [1, 2, 5] {
        let snapshot = noise(Shape { groups, group_size: 12, algorithms: 3 }, 1);
        let evaluation = snapshot.evaluate(&Experiment::new(), &knn()).unwrap();
        assert!(evaluation.notices.iter().any(|notice| notice.contains("no verdict")));
        let table = evaluation.to_table();
        assert!(table.numbers("regret").unwrap().iter().all(|regret| regret.is_finite()));
        assert!(table.numbers("regret_low").unwrap().iter().all(|end| end.is_nan()));
        assert!(evaluation.compare(&[]).unwrap().numbers("p_value").unwrap().iter().all(|p| p.is_nan()));
        #[cfg(feature = "report")]
        assert!(snapshot.report(None, &knn()).unwrap().verdict.contains("no verdict"));
    }
}
