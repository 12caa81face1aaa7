//! Crossovers of curves whose true crossing is known.

use rand::{RngExt, SeedableRng};
use rand_xoshiro::Xoshiro256PlusPlus;
use whichalgo::comparison::Certainty;
use whichalgo::{CrossoverOptions, Crossovers, Database, Problem, Run, Snapshot, Transaction};

use crate::support::all_text;

/// Nanoseconds at a size. NaN is no run, and infinity a failure.
type Curve = (&'static str, fn(f64) -> f64);

/// They cross at 400.
const LINEAR: Curve = ("linear", |n| n);
const CONSTANT: Curve = ("constant", |_| 400.0);

struct Sweep {
    sizes: Vec<f64>,
    curves: Vec<Curve>,
    repetitions: u32,
    /// A run is off by up to this share.
    noise: f64,
    kind: &'static str,
}

impl Sweep {
    fn new(sizes: impl IntoIterator<Item = u32>, curves: &[Curve]) -> Self {
        let sizes = sizes.into_iter().map(f64::from).collect();
        Self { sizes, curves: curves.into(), repetitions: 1, noise: 0.0, kind: "plain" }
    }

    fn write(&self, tx: &mut Transaction<'_>, random: &mut Xoshiro256PlusPlus) -> whichalgo::Result<()> {
        for &size in &self.sizes {
            let name = format!("{}-{size}", self.kind);
            tx.add_problem(
                &Problem::new(&name).feature("n", size).feature("bits", 8.0 * size).tag("kind", self.kind),
            )?;
            for (algorithm, curve) in self.curves.iter().filter(|(_, curve)| !curve(size).is_nan()) {
                for repetition in 0..self.repetitions {
                    let seconds = 1e-9 * curve(size) * (1.0 + self.noise * random.random_range(-1.0..1.0));
                    let run = Run::new(&name, algorithm).repetition(repetition);
                    tx.add_run(&if seconds.is_finite() {
                        run.runtime(seconds)
                    } else {
                        run.status("crash")
                    })?;
                }
            }
        }
        Ok(())
    }
}

fn store(sweeps: &[Sweep], seed: u64) -> Snapshot {
    let database = Database::in_memory().unwrap();
    let mut random = Xoshiro256PlusPlus::seed_from_u64(seed);
    database.write(|tx| sweeps.iter().try_for_each(|sweep| sweep.write(tx, &mut random))).unwrap();
    database.snapshot().unwrap()
}

fn found(sweep: Sweep) -> Crossovers {
    store(&[sweep], 0).crossovers(&CrossoverOptions::new()).unwrap()
}

fn brackets(found: &Crossovers) -> Vec<(&str, f64, f64, Certainty)> {
    found
        .crossovers
        .iter()
        .map(|own| (own.winner.as_str(), own.low.size, own.high.size, own.certainty))
        .collect()
}

#[test]
fn four_sizes_give_the_sides_and_the_size_to_measure_next() {
    let found = found(Sweep::new([16, 64, 256, 1024], &[LINEAR, CONSTANT]));
    let expected = [
        "constant overtakes linear between n = 256 and n = 1,024.",
        "At n = 256, linear takes 256 ns and constant takes 400 ns.",
        "At n = 1,024, linear takes 1.02 µs and constant takes 400 ns.",
        "Measure n = 400 next.",
    ];
    assert_eq!(found.paragraphs(), [expected]);
    assert!((found.crossovers[0].estimate.unwrap() - 400.0).abs() < 1e-6);
    assert_eq!(found.to_table().texts("problem_high").unwrap(), ["plain-1024"]);
}

#[test]
fn a_size_of_zero_does_not_move_a_crossover_far_above_it() {
    let found = found(Sweep::new([0, 10, 100, 1000], &[("linear", |n| n.max(1.0)), CONSTANT]));
    assert!((found.crossovers[0].estimate.unwrap() - 400.0).abs() < 1e-6);
}

#[test]
fn each_winner_in_turn_is_found_and_an_also_ran_is_not() {
    let curves: [Curve; 4] = [LINEAR, CONSTANT, ("square", |n| n * n / 10.5), ("slow", |n| 2.0 * n)];
    let found = found(Sweep::new([2, 10, 11, 100, 1000], &curves));
    let expected = [("linear", 10.0, 11.0, Certainty::Clear), ("constant", 100.0, 1000.0, Certainty::Clear)];
    assert_eq!(brackets(&found), expected);
    assert_eq!(found.crossovers[0].next, None);
}

#[test]
fn noise_that_hides_the_point_is_named() {
    let noisy = |sizes| found(Sweep { repetitions: 5, noise: 0.2, ..Sweep::new(sizes, &[LINEAR, CONSTANT]) });
    let hidden = noisy([100, 200, 400, 800]);
    assert_eq!(brackets(&hidden), [("constant", 200.0, 800.0, Certainty::Noisy)]);
    assert_eq!(hidden.crossovers[0].next, Some(400.0));

    let at_the_end = found(Sweep::new([50, 101, 202, 404], &[LINEAR, CONSTANT]));
    assert_eq!(brackets(&at_the_end), [("constant", 202.0, 404.0, Certainty::Doubtful)]);
    assert_eq!(at_the_end.crossovers[0].next, Some(808.0));
}

#[test]
fn many_noisy_sizes_give_one_crossover_and_equal_algorithms_none() {
    let sure = |curves: &[Curve], seed| {
        let sweep = Sweep { noise: 0.3, ..Sweep::new((1..=100).map(|step| 10 * step), curves) };
        let mut found = store(&[sweep], seed).crossovers(&CrossoverOptions::new()).unwrap().crossovers;
        found.retain(|own| own.certainty != Certainty::Doubtful);
        found
    };
    let mut covered = 0;
    let mut invented = 0;
    for seed in 0..20 {
        let found = sure(&[LINEAR, CONSTANT], seed);
        covered += usize::from(found.len() == 1 && (found[0].low.size..=found[0].high.size).contains(&400.0));
        invented += usize::from(!sure(&[LINEAR, ("twin", |n| n)], seed).is_empty());
    }
    assert!(covered >= 18 && invented <= 2, "{covered} covered, {invented} invented");
}

#[test]
fn a_failure_is_overtaken_but_an_absence_is_not() {
    let sizes = [1, 10, 100, 1000];
    let failing =
        found(Sweep::new(sizes, &[("linear", |n| if n > 10.0 { f64::INFINITY } else { n }), CONSTANT]));
    assert_eq!(brackets(&failing), [("constant", 10.0, 100.0, Certainty::Clear)]);
    assert_eq!(failing.paragraphs()[0][2], "At n = 100, linear fails and constant takes 400 ns.");
    let absent = found(Sweep::new(sizes, &[("linear", |n| if n > 10.0 { f64::NAN } else { n }), CONSTANT]));
    assert_eq!(brackets(&absent), [("constant", 10.0, 100.0, Certainty::Unmeasured)]);
    let with_a_gap =
        found(Sweep::new(sizes, &[("linear", |n| if n == 10.0 { f64::NAN } else { n }), CONSTANT]));
    assert_eq!(brackets(&with_a_gap), [("constant", 100.0, 1000.0, Certainty::Clear)]);
}

#[test]
fn sweeps_of_different_kinds_are_kept_apart() {
    let sizes = [1, 10, 100, 1000];
    let other = Sweep { kind: "other", ..Sweep::new(sizes, &[LINEAR, ("constant", |_| 5000.0)]) };
    let snapshot = store(&[Sweep::new(sizes, &[LINEAR, CONSTANT]), other], 0);
    let found = snapshot.crossovers(&CrossoverOptions::new()).unwrap();
    assert_eq!(Vec::from_iter(found.crossovers.iter().map(|own| own.series.as_str())), ["kind = plain"]);
    let notices = all_text(found.to_table().notices());
    assert!(
        notices.contains("With kind = other: nothing overtakes linear between n = 1 and n = 1,000"),
        "{notices}"
    );
    assert!(snapshot.crossovers(&CrossoverOptions::new().by(["none"])).unwrap().crossovers.is_empty());
}

#[test]
fn what_cannot_be_answered_gets_a_clear_message() {
    let new = CrossoverOptions::new;
    let both = [LINEAR, CONSTANT];
    for (sweep, settings, expected) in [
        (Sweep::new(1..4, &both), new(), "four values of a feature"),
        (Sweep::new(1..5, &[LINEAR]), new(), "only one algorithm"),
        (Sweep::new(1..5, &both), new().feature("size"), r#"one of "bits", "n""#),
        (Sweep::new(1..5, &both), new().by(["colour"]), r#"no tag or feature "colour""#),
        (Sweep::new(1..5, &both), new().by(["bits"]), "no series has four values"),
        (
            Sweep::new(1..5, &both),
            new().scope(whichalgo::Scope::new().filter("n>9")),
            "no stored problem passes",
        ),
    ] {
        let message = store(&[sweep], 0).crossovers(&settings).unwrap_err().to_string();
        assert!(message.contains(expected), "{message}");
    }
}

#[test]
fn no_meta_feature_is_taken_for_the_size() {
    let snapshot = Database::builtin("weka13").unwrap().snapshot().unwrap();
    let message = snapshot.crossovers(&CrossoverOptions::new()).unwrap_err().to_string();
    assert!(message.contains("several features could be the size"), "{message}");
}
