//! Advice from tuning histories, in which no configuration ran twice.

use rand::RngExt;
use whichalgo::{
    Algorithm, Database, Experiment, Method, Options, Problem, Protocol, Queries, Run, Snapshot, Trials,
};

use super::lab::{at, fail, noticed, random, refused, succeed};

const PROBLEMS: usize = 20;
const TRIALS: usize = 6;

/// The best rate is 0.25 where the feature `x` is 0, and 0.75 where it is 1.
fn loss(x: f64, rate: f64) -> f64 {
    (rate - 0.25 - 0.5 * x).powi(2)
}

/// Each problem's losses are multiplied by its `scale`. The parameter `dummy` and the feature `y` are noise.
fn fill(database: &Database, scale: fn(usize) -> f64) {
    let mut random = random(1);
    let written = database.write(|tx| {
        for number in 0..PROBLEMS {
            let problem = format!("p{number:02}");
            let x = (number % 2) as f64;
            tx.add_problem(&Problem::new(&problem).feature("x", x).feature("y", random.random()))?;
            for trial in 0..TRIALS {
                let name = format!("{problem}-{trial}");
                let rate: f64 = random.random();
                let algorithm = Algorithm::new(&name).family("net").parameter("rate", rate);
                tx.add_algorithm(&algorithm.parameter("dummy", random.random_bool(0.5)))?;
                let run = Run::new(&problem, &name).metric("loss", scale(number) * loss(x, rate));
                tx.add_run(&run.runtime(2.0))?;
            }
        }
        Ok(())
    });
    written.unwrap();
}

fn histories(scale: fn(usize) -> f64) -> Snapshot {
    let database = Database::in_memory().unwrap();
    fill(&database, scale);
    database.snapshot().unwrap()
}

/// Rates from 0 to 1 that never ran, each named by itself.
fn grid() -> Options {
    let names: Vec<String> = (0..=20).map(|step| (f64::from(step) / 20.0).to_string()).collect();
    let candidates = names.iter().map(|name| {
        Algorithm::new(name).parameter("rate", name.parse::<f64>().unwrap()).parameter("dummy", true)
    });
    Options::new().candidates(candidates)
}

fn picked_rate(snapshot: &Snapshot, queries: &Queries, options: &Options) -> f64 {
    let table = snapshot.rank(queries, &options.clone().show_parameters(true)).unwrap().to_table();
    table.numbers("rate").unwrap()[0]
}

#[test]
fn the_pick_follows_the_feature_whether_or_not_it_ever_ran() {
    let snapshot = histories(|_| 1.0);
    for options in [grid(), Options::new()] {
        for (x, best) in [(0.0, 0.25), (1.0, 0.75)] {
            let rate = picked_rate(&snapshot, &at(x, 0.5), &options);
            assert!((rate - best).abs() < 0.16, "{rate} at {x}");
        }
    }
    noticed(&snapshot.recommend(&at(0.0, 0.5), &grid()).unwrap().notices, "parameters and the features");

    let rescaled = histories(|number| 10f64.powi(number as i32 - 10));
    let order =
        |snapshot: &Snapshot| snapshot.rank(&at(0.0, 0.5), &grid()).unwrap().to_table().texts("algorithm");
    assert_eq!(order(&rescaled).unwrap(), order(&snapshot).unwrap());
}

#[test]
fn trials_steer_the_plan_without_features() {
    let snapshot = histories(|_| 1.0);
    let options = grid();
    for x in [0.0, 1.0] {
        let mut trials = Trials::new().steps(1);
        let mut losses = Vec::new();
        for _ in 0..6 {
            let name = snapshot.next(None, &trials, &options).unwrap().steps.remove(0).algorithm;
            let result = loss(x, name.parse().unwrap());
            trials = trials.known(&Run::new("new", &name).metric("loss", 500.0 + 1000.0 * result));
            losses.push(result);
        }
        assert!(losses.iter().any(|&result| result < 0.003), "{losses:?} at {x}");
    }
    assert_eq!(snapshot.next(None, &Trials::new().budget(7.0), &options).unwrap().steps.len(), 3);

    let of_stored = Trials::new().known(&Run::new("new", "p00-0").metric("loss", 1.0)).steps(99);
    let plan = snapshot.next(None, &of_stored, &options).unwrap();
    assert_eq!(plan.steps.len(), 21);
    assert!(!crate::support::all_text(&plan.notices).contains("count for nothing"));
}

#[test]
fn doubtful_candidates_are_named() {
    let snapshot = histories(|_| 1.0);
    let net = |name| Algorithm::new(name).family("net").parameter("rate", 0.5);
    let rank = |options: Options| snapshot.rank(&at(0.0, 0.5), &options);
    refused(rank(Options::new().candidates([net("a"), net("a")])), "\"a\" twice");
    refused(rank(Options::new().candidates([])), "empty list");
    refused(rank(Options::new().candidates([net("a"), net("b")]).method(Method::Knn)), "that have run");

    let odd = [net("a").parameter("raet", 1), net("p00-0"), Algorithm::new("lone").family("tree")];
    let notices = rank(Options::new().candidates(odd)).unwrap().notices;
    for name in ["raet", "p00-0", "lone"] {
        noticed(&notices, name);
    }
}

#[test]
fn without_parameters_candidates_are_the_named_algorithms() {
    let snapshot = super::lab::planted(30).snapshot().unwrap();
    let names = &snapshot.algorithms()[..2];
    let answers = |options: Options| snapshot.recommend(&at(0.2, 0.5), &options).map(|advice| advice.answers);
    let by_candidates = answers(Options::new().candidates(names.iter().map(|name| Algorithm::new(name))));
    assert_eq!(by_candidates.unwrap(), answers(Options::new().algorithms(names.to_vec())).unwrap());
    refused(answers(Options::new().candidates([Algorithm::new("new")])), "never ran");
}

#[test]
fn evaluation_counts_the_picks_that_it_could_score() {
    let experiment =
        Experiment::new().methods([whichalgo::Strategy::Next]).protocol(Protocol::Kfold).splits(2);
    let evaluation = histories(|_| 1.0).evaluate(&experiment, &Options::new()).unwrap();
    noticed(evaluation.to_table().notices(), "of the 20 picks of next could be scored");
}

#[test]
fn the_command_line_takes_candidates_and_reports_on_parameters() {
    let folder = tempfile::tempdir().unwrap();
    let folder = folder.path();
    fill(&Database::create(folder.join("s.whichalgo")).unwrap(), |_| 1.0);
    let write = |name: &str, text: &str| std::fs::write(folder.join(name), text).unwrap();
    write("new.csv", "problem,x,y\nnew,1,0.5\n");
    write("some.csv", "algorithm,rate,dummy\nlow,0.2,true\nhigh,0.8,true\n");
    write("twice.csv", "algorithm,rate\nlow,0.2\nlow,0.8\n");
    let flags = "--store s.whichalgo --features new.csv --format json --show-parameters";
    for command in ["recommend", "rank", "next"] {
        let output = succeed(folder, &format!("{command} {flags} --candidates some.csv"));
        let rows: serde_json::Value = serde_json::from_str(&output).unwrap();
        assert!(
            rows[0]["algorithm"] == "high" && rows[0]["rate"] == 0.8 && rows[0]["dummy"] == true,
            "{rows}"
        );
    }
    fail(folder, &format!("rank {flags} --candidates twice.csv"), 1, "\"low\"");

    let fresh = succeed(folder, &format!("rank {flags}"));
    succeed(folder, "fit --store s.whichalgo");
    assert_eq!(succeed(folder, &format!("rank {flags}")), fresh);

    succeed(folder, "report --store s.whichalgo --method knn --out page.html");
    let page = std::fs::read_to_string(folder.join("page.html")).unwrap();
    let (_, section) = page.split_once("Which parameters matter").unwrap();
    assert!(section.find(">rate<").unwrap() < section.find(">dummy<").unwrap());
}

#[test]
fn advice_by_parameters_beats_a_baseline_that_knows_no_trial() {
    let experiment = Experiment::new().methods([Method::Auto]);
    let evaluation = histories(|_| 1.0).evaluate(&experiment, &Options::new()).unwrap();
    let verdict = evaluation.verdict(&evaluation.scores[1], whichalgo::Measure::Spearman);
    assert_eq!(verdict, Some(whichalgo::Verdict::Better));
}

#[test]
fn parameters_without_effect_do_not_hide_an_optimum_inside_the_range() {
    let database = Database::in_memory().unwrap();
    let mut random = random(2);
    let dummies: Vec<String> = (0..12).map(|number| format!("dummy{number}")).collect();
    let written = database.write(|tx| {
        for trial in 0..300 {
            let name = format!("t{trial}");
            let rate: f64 = random.random();
            let mut algorithm = Algorithm::new(&name).family("net").parameter("rate", rate);
            for dummy in &dummies {
                algorithm = algorithm.parameter(dummy, random.random::<f64>());
            }
            tx.add_algorithm(&algorithm)?;
            tx.add_run(&Run::new(&format!("p{}", trial % 12), &name).metric("loss", (rate - 0.625).powi(2)))?;
        }
        Ok(())
    });
    written.unwrap();
    let options = Options::new().show_parameters(true);
    let plan = database.snapshot().unwrap().next(None, &Trials::new().steps(1), &options).unwrap();
    let rate = plan.to_table().numbers("rate").unwrap()[0];
    assert!((rate - 0.625).abs() < 0.15, "{rate}");
}
