//! Leaderboards of awkward stores, and the command. `python/tests/test_leaderboard.py` holds the figures against SciPy.

use whichalgo::{Database, Leaderboard, LeaderboardOptions, Objective, Problem, Run, Scope, Snapshot};

use crate::support::{all_text, run};

/// A row for each problem, with an error for each of the algorithms `a`, `b` and so on. NaN is no run.
fn store<const N: usize>(errors: impl IntoIterator<Item = [f64; N]>) -> Snapshot {
    let database = Database::in_memory().unwrap();
    let fill = |tx: &mut whichalgo::Transaction<'_>| {
        for (row, errors) in errors.into_iter().enumerate() {
            let problem = format!("p{row}");
            tx.add_problem(&Problem::new(&problem).tag("parity", ["even", "odd"][row % 2]))?;
            for (algorithm, error) in ('a'..).zip(errors).filter(|(_, error)| !error.is_nan()) {
                tx.add_run(&Run::new(&problem, &algorithm.to_string()).metric("rmse", error))?;
            }
        }
        Ok(())
    };
    database.write(fill).unwrap();
    database.snapshot().unwrap()
}

fn plain(snapshot: &Snapshot) -> Leaderboard {
    snapshot.leaderboard(&LeaderboardOptions::new()).unwrap()
}

fn order(board: &Leaderboard) -> String {
    board.placings.iter().map(|placing| placing.algorithm.as_str()).collect()
}

const NONE: f64 = f64::NAN;

#[test]
fn algorithms_that_never_met_are_compared_through_a_third() {
    let rows = (0..20).map(|row| if row % 2 == 0 { [NONE, 3.0, 2.0] } else { [1.0, NONE, 2.0] });
    let snapshot = store(rows);
    let scope = Scope::new().objective(Objective::new().relative_to(["c"]));
    let board = snapshot.leaderboard(&LeaderboardOptions::new().scope(scope)).unwrap();
    assert_eq!(order(&board), "acb");
    for (placing, expected) in board.placings.iter().zip([0.5, 0.0, -0.5]) {
        assert!((placing.skill.unwrap().value - expected).abs() < 1e-6, "{placing:?}");
    }
}

#[test]
fn algorithms_that_nothing_links_are_not_ranked_together() {
    let board = plain(&store([[1.0, 2.0, 3.0, NONE, NONE], [NONE, NONE, NONE, 1.0, 2.0]]));
    assert_eq!(order(&board), "abc");
    assert!(
        all_text(&board.notices).contains(r#"share no problem with the others, and are left out: "d", "e""#)
    );
}

#[test]
fn one_lucky_run_does_not_come_first() {
    let board = plain(&store((0..12).map(|row| [if row == 0 { 0.5 } else { NONE }, 1.0, 2.0])));
    assert_eq!(order(&board), "bca");
    assert!(board.placings[2].win_rate.low.is_nan() && !board.placings[0].win_rate.low.is_nan());
}

#[test]
fn failing_is_worse_than_the_worst_success() {
    let database = Database::in_memory().unwrap();
    let add = |tx: &mut whichalgo::Transaction<'_>, problem: String| {
        tx.add_run(&Run::new(&problem, "sound").metric("accuracy", 0.8))?;
        tx.add_run(&Run::new(&problem, "broken").status("crash"))
    };
    database.write(|tx| (0..8).try_for_each(|row| add(tx, row.to_string()))).unwrap();
    let broken = &plain(&database.snapshot().unwrap()).placings[1];
    assert_eq!((broken.algorithm.as_str(), broken.failures, broken.is_tied_with_best), ("broken", 8, false));
    assert!(broken.skill.is_none());
    // Eight tosses of a coin that all fall alike.
    assert_eq!(broken.p_value, Some(2.0 / 256.0));
}

#[test]
fn a_failure_without_a_cutoff_is_not_given_a_rivals_time() {
    let database = Database::in_memory().unwrap();
    let add = |tx: &mut whichalgo::Transaction<'_>, row: usize| {
        let problem = row.to_string();
        let flaky = Run::new(&problem, "flaky");
        tx.add_run(&Run::new(&problem, "sound").runtime(1.0))?;
        tx.add_run(&if row < 6 { flaky.status("crash") } else { flaky.runtime(2.0) })
    };
    database.write(|tx| (0..8).try_for_each(|row| add(tx, row))).unwrap();
    let board = plain(&database.snapshot().unwrap());
    assert_eq!(board.placings[0].slowdown.map(|slowdown| slowdown.value), Some(1.0));
    assert!(board.placings[1].slowdown.is_none());
}

#[test]
fn extreme_values_give_finite_figures() {
    for errors in [[0.0, 0.0], [0.0, 1.0], [1e-300, 1e300], [-f64::MAX, f64::MAX], [-1.0, 1.0]] {
        let board = plain(&store([errors; 7]));
        assert_eq!(order(&board), "ab");
        for placing in &board.placings {
            let figures = [placing.win_rate, placing.elo].into_iter().chain(placing.skill);
            assert!(
                figures.flat_map(|own| [own.low, own.value, own.high]).all(f64::is_finite),
                "{placing:?}"
            );
            assert_eq!(placing.skill.is_some(), errors[0] >= 0.0);
        }
        assert!(!board.critical_difference().unwrap().svg.contains("NaN"));
    }
}

#[test]
fn given_ranks_make_a_leaderboard_without_skill() {
    let database = Database::in_memory().unwrap();
    database.write(|tx| tx.add_problem(&Problem::new("p").rank("a", 2.0).rank("b", 1.0))).unwrap();
    let board = plain(&database.snapshot().unwrap());
    assert_eq!((order(&board).as_str(), board.placings[0].skill), ("ba", None));
}

#[test]
fn bands_join_only_those_that_cannot_be_told_apart() {
    let swapped =
        |row: usize, low: f64| if row.is_multiple_of(2) { [low, low + 0.1] } else { [low + 0.1, low] };
    let rows = (0..20).map(|row| [swapped(row, 1.0), swapped(row, 2.0), [3.0, 4.0]].concat());
    let board = plain(&store(rows.map(|row| <[f64; 6]>::try_from(row).unwrap())));
    assert_eq!(board.critical_difference().unwrap().svg.matches(r#"class="band""#).count(), 2);
    assert_eq!(board.sentences(), ["a is first, with a win rate of 90%. It cannot be told from b."]);
}

#[test]
fn threads_change_nothing_and_the_seed_only_the_intervals() {
    let snapshot = store((0..30).map(|row| [f64::from(row % 7), f64::from(row % 5), f64::from(row % 3)]));
    let on_threads = |count| {
        let pool = rayon::ThreadPoolBuilder::new().num_threads(count).build().unwrap();
        pool.install(|| plain(&snapshot)).placings
    };
    let usual = on_threads(1);
    assert_eq!(usual, on_threads(3));
    let other = snapshot.leaderboard(&LeaderboardOptions::new().seed(1)).unwrap().placings;
    assert!(usual[0].elo.value == other[0].elo.value && usual[0].elo.low != other[0].elo.low);
}

#[test]
fn what_cannot_be_answered_gets_a_clear_message() {
    let snapshot = store([[1.0, 2.0, NONE], [NONE, NONE, 1.0]]);
    let new = LeaderboardOptions::new;
    let unknown_reference = Scope::new().objective(Objective::new().relative_to(["z"]));
    for (settings, expected) in [
        (new().scope(Scope::new().filter("parity=none")), "no stored problem passes the filter"),
        (
            new().scope(Scope::new().algorithms(["a"])),
            r#"only one algorithm, "a", and a leaderboard needs two"#,
        ),
        (new().scope(Scope::new().algorithms(["a", "c"])), "for two algorithms"),
        (new().by("colour"), r#"no tag or feature "colour""#),
        (new().by("fold"), r#"none of these problems has a value of "fold""#),
        (new().against("z"), r#"no algorithm "z""#),
        (new().against("c"), "shares none of these problems"),
        (new().scope(unknown_reference), r#"no algorithm "z""#),
    ] {
        let message = snapshot.leaderboard(&settings).unwrap_err().to_string();
        assert!(message.contains(expected), "{message}");
    }
    assert!(plain(&snapshot).pareto_front().unwrap_err().to_string().contains("runtimes"));
}

#[test]
fn the_command_gives_programs_every_column_and_documents_the_main_ones() {
    let command = "leaderboard --store builtin:weka13 --algorithms SMO,C4.5 --where statistical.ins_num<150";
    let printed =
        |flags: &[&str]| run(command.split(' ').chain(flags.iter().copied())).map(|printed| printed.out);
    let csv = printed(&["--format", "csv"]).unwrap();
    assert!(csv.starts_with("algorithm,problems,mean_rank,win_rate,skill,elo,mean_rank_low,"), "{csv}");
    assert!(printed(&["--format", "markdown"]).unwrap().contains("| win_rate | win_rate_95 |"));
    assert!(printed(&["--format", "latex"]).unwrap().contains(r"win\_rate & win\_rate\_95"));
    assert!(printed(&["--diagram", "ranks.png"]).unwrap_err().to_string().contains("does not end in .svg"));
}
