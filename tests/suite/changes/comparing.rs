//! Two ingests, tags or versions against each other.

use whichalgo::{ChangeOptions, Run, Scope};

use super::{Job, NOTHING, changed, names, scaled, suite};

#[test]
fn ingests_are_named_by_number_or_tag() {
    let mut job = Job::new();
    job.nights(15, &suite(6));
    job.nights(5, &scaled(&suite(6), 1.3, |at| at == 1));
    let compare = |before: &str, after: &str| {
        changed(&job.ask(&ChangeOptions::new().before(before).after(after)).unwrap())
    };
    assert_eq!(compare("3", "19"), ["p01 worse"]);
    assert_eq!(compare("commit=c19", "c3"), ["p01 better"]);
    assert_eq!(compare("ingest=17", "commit=c20"), NOTHING);
    assert_eq!(changed(&job.ask(&ChangeOptions::new().before(10)).unwrap()), ["p01 worse"]);
    assert_eq!(changed(&job.ask(&ChangeOptions::new().after(16)).unwrap()), ["p01 worse"]);
    assert_eq!(job.changed(), NOTHING);
}

#[test]
fn the_nights_of_a_tag_are_its_samples() {
    let mut job = Job::new();
    for night in 0..10 {
        let (compiler, time) = if night % 2 == 0 { ("gcc", 1.0) } else { ("clang", 0.8) };
        let runs = [("a", time), ("b", 1.0)]
            .map(|(name, time)| Run::new(name, "ours").runtime(time * job.noise(0.01)));
        job.write(&runs, &[("compiler", compiler)]);
    }
    let report = job.ask(&ChangeOptions::new().before("compiler=gcc").after("compiler=clang")).unwrap();
    assert_eq!(changed(&report), ["a better"]);
    assert_eq!(report.after, "compiler=clang (5 ingests)");
}

#[test]
fn versions_of_one_ingest_are_compared_even_where_all_results_moved() {
    let mut job = Job::new();
    let names = names(7);
    let mut runs = Vec::new();
    for (version, time, problems) in [("2.0", 1.3, &names[1..]), ("1.0", 1.0, &names[..6])] {
        for name in problems {
            let sample = |repetition| {
                Run::new(name, "ours").version(version).repetition(repetition).runtime(time * job.noise(0.01))
            };
            runs.extend((0..5).map(sample));
        }
    }
    job.write(&runs, &[]);
    let report = job.ask(&ChangeOptions::new().before("version=1.0").after("2.0")).unwrap();
    let expected = ["p00 gone", "p01 worse", "p02 worse", "p03 worse", "p04 worse", "p05 worse", "p06 new"];
    assert_eq!(changed(&report), expected);
}

#[test]
fn a_rival_that_did_not_run_again_keeps_its_value() {
    let mut job = Job::new();
    let samples = |algorithm, version, time| {
        (0..3).map(move |repetition| {
            Run::new("p", algorithm).version(version).repetition(repetition).runtime(time)
        })
    };
    job.write(&Vec::from_iter(samples("ours", "1.0", 3.0).chain(samples("rival", "7.1", 2.0))), &[]);
    job.write(&Vec::from_iter(samples("ours", "2.0", 2.5)), &[]);
    assert_eq!(job.changed(), ["p better", "p gone"]);
    assert_eq!(job.report().winners, []);

    job.write(&Vec::from_iter(samples("ours", "3.0", 1.0)), &[]);
    let report = job.ask(&ChangeOptions::new().before("1.0").after("3.0")).unwrap();
    assert_eq!(changed(&report), ["p better"]);
    assert_eq!(report.sentences()[1], "New winner on p: ours, in place of rival.");
}

#[test]
fn an_algorithm_that_lacks_the_named_version_is_neither_new_nor_gone() {
    let mut job = Job::new();
    for version in ["1.0", "2.0"] {
        job.write(
            &[Run::new("p", "ours").version(version).runtime(1.0), Run::new("p", "rival").runtime(2.0)],
            &[],
        );
    }
    for settings in [ChangeOptions::new().before("1.0"), ChangeOptions::new().before(1).after("2.0")] {
        let report = job.ask(&settings).unwrap();
        assert_eq!(Vec::from_iter(report.results.iter().map(|result| &result.algorithm)), ["ours"]);
    }
}

#[test]
fn what_names_nothing_is_refused_with_the_way_out() {
    let mut job = Job::new();
    let refusal = |job: &Job, settings: ChangeOptions| job.ask(&settings).unwrap_err().to_string();
    assert!(refusal(&job, ChangeOptions::new()).starts_with("the store has no results yet"));
    job.nights(2, &suite(2));
    job.write(&[Run::new("p00", "other").version("1").runtime(1.0)], &[]);
    let cases = [
        (
            ChangeOptions::new().before("commit=c9"),
            "no ingest has the tag commit=c9; its latest values are \"c3\", \"c2\"",
        ),
        (ChangeOptions::new().before("night=1"), "no ingest has the tag \"night\"; the tags are \"commit\""),
        (ChangeOptions::new().after(9), "the store has no ingest, tag or version \"9\""),
        (ChangeOptions::new().before("version=7"), "no run has the version \"7\""),
        (ChangeOptions::new().before(1), "1 is both an ingest and a version"),
        (ChangeOptions::new().before(3), "both sides are ingest 3"),
        (
            ChangeOptions::new().before(2).scope(Scope::new().algorithms(["other"])),
            "ingest 2 (commit=c2) has no results",
        ),
        (
            ChangeOptions::new().scope(Scope::new().filter("commit=c9")),
            "no result of runtime passes the filter",
        ),
    ];
    for (settings, expected) in cases {
        let said = refusal(&job, settings);
        assert!(said.starts_with(expected), "{said}");
    }
}
