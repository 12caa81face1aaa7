//! New winners, saved selectors, and the history as a table and a plot.

use whichalgo::{Change, ChangeOptions, CompileOptions, Method, Options, Problem, Run, StoreTable};

use super::{Job, names, scaled, suite};

const SIZES: usize = 24;

/// `small` takes half the time of `large` on the lower half of the sizes, and twice on the upper. On the last they tie.
fn sorting_night(job: &mut Job, slowdown_on_first: f64) {
    let names = names(SIZES);
    let mut runs = Vec::new();
    for (size, name) in names.iter().enumerate() {
        let time = match size {
            0 => 0.5 * slowdown_on_first,
            _ if size == SIZES - 1 => 1.0,
            _ if size < SIZES / 2 => 0.5,
            _ => 2.0,
        };
        runs.push(Run::new(name, "small").runtime(time * job.noise(0.005)));
        runs.push(Run::new(name, "large").runtime(job.noise(0.005)));
    }
    job.write(&runs, &[]);
}

#[test]
fn a_change_makes_a_new_winner_and_a_saved_selector_dearer() {
    let mut job = Job::new();
    let names = names(SIZES);
    let sized = |size: usize| Problem::new(&names[size]).feature("size", size as f64);
    job.database.write(|tx| (0..SIZES).try_for_each(|size| tx.add_problem(&sized(size)))).unwrap();
    (0..12).for_each(|_| sorting_night(&mut job, 1.0));
    let folder = tempfile::tempdir().unwrap();
    let file = folder.path().join("pick.rs");
    job.database.snapshot().unwrap().compile(&CompileOptions::new()).unwrap().save(&file).unwrap();
    job.database.fit(&Options::new().method(Method::Tree)).unwrap();
    let settings = ChangeOptions::new().selector(&file);

    for _ in 0..4 {
        sorting_night(&mut job, 1.0);
        let report = job.ask(&settings).unwrap();
        assert_eq!(report.winners, []);
        assert_eq!(
            Vec::from_iter(report.selectors.iter().map(|selector| selector.change)),
            [Change::None; 2]
        );
    }
    sorting_night(&mut job, 6.0);
    let report = job.ask(&settings).unwrap();
    assert_eq!(report.sentences()[1], "New winner on p00: large, in place of small.");
    assert_eq!(report.selectors[1].selector, "the saved tree model");
    for selector in &report.selectors {
        assert_eq!((selector.change, &selector.problems[..]), (Change::Worse, &names[..1]));
        // One pick of 24 takes three times the best.
        assert!((selector.after / selector.before - 3_f64.powf(1.0 / 24.0)).abs() < 0.002, "{selector:?}");
    }
    sorting_night(&mut job, 6.0);
    assert_eq!(job.report().winners, []);
}

#[test]
fn the_history_is_exported_with_replaced_and_repeated_values() {
    let mut job = Job::new();
    job.exact_night(&[1.0]);
    job.exact_night(&[1.0]);
    let samples = [(0, 2.0), (1, 3.0), (2, 10.0)];
    job.write(
        &samples.map(|(repetition, time)| Run::new("p00", "ours").repetition(repetition).runtime(time)),
        &[],
    );
    job.write(&[Run::new("p00", "ours").status("timeout")], &[]);
    let options = Options::new();
    let snapshot = job.database.snapshot().unwrap();
    let table = snapshot.export(StoreTable::History, &options).unwrap().to_table().unwrap();
    assert_eq!(table.texts("value").unwrap(), ["1.0", "1.0", "3.0", ""]);
    assert_eq!(table.numbers("samples").unwrap(), [1.0, 1.0, 3.0, 0.0]);
    assert_eq!(table.numbers("failures").unwrap(), [0.0, 0.0, 0.0, 1.0]);
    assert_eq!(table.texts("tag.commit").unwrap(), ["c1", "c2", "c3", "c4"]);
}

#[test]
fn the_report_on_one_algorithm_shows_its_steps_but_no_spike() {
    let mut job = Job::new();
    job.nights(20, &suite(6));
    job.night(&scaled(&suite(6), 2.0, |at| at == 0));
    job.nights(5, &suite(6));
    job.nights(10, &scaled(&suite(6), 1.5, |at| at == 3));
    let page = job.database.snapshot().unwrap().report(None, &Options::new()).unwrap();
    assert_eq!(
        page.verdict,
        "Over the latest 36 ingests, 6 results took 1 step: 1 for the worse and 0 for the better."
    );
    assert!(page.html.contains("<td>ingest 27 (commit=c27)</td><td>p03</td>"));
}

#[test]
fn a_shift_of_everything_is_drawn_on_its_night_and_stays_in_the_report() {
    let mut job = Job::new();
    job.nights(20, &[100.0; 6]);
    job.night(&[300.0; 6]);
    // The axis still reaches down to the earlier level.
    assert!(job.report().chart().unwrap().svg.contains(">100<"));

    job.nights(3, &[300.0; 6]);
    let verdict = job.database.snapshot().unwrap().report(None, &Options::new()).unwrap().verdict;
    assert!(
        verdict.contains("shifted together by ×") && verdict.ends_with("at ingest 21 (commit=c21)."),
        "{verdict}"
    );
}

#[test]
fn an_autotuner_in_the_same_store_does_not_hide_the_last_night() {
    let mut job = Job::new();
    job.nights(12, &suite(6));
    job.night(&scaled(&suite(6), 1.5, |at| at == 2));
    job.write(&[Run::new("request-1", "ours").runtime(1.0).choice_probability(0.9)], &[]);
    assert_eq!(job.changed(), ["p02 worse"]);
}
