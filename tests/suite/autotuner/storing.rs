//! What it takes from the store and leaves in it.

use std::process::{Command, Stdio};
use std::time::Duration;

use whichalgo::{CheckOptions, Problem, Run, WriteOptions};

use super::*;

fn benchmark(database: &Database, machine: &str, time: impl Fn(&str, f64) -> f64) {
    let written = database.write_with(&WriteOptions::new().tag("machine", machine), |tx| {
        for request in 0..150 {
            let (name, size) = (format!("{machine}-{request}"), size(request));
            tx.add_problem(&Problem::new(&name).task("job").feature("size", size))?;
            CANDIDATES.iter().try_for_each(|it| tx.add_run(&Run::new(&name, it).runtime(time(it, size))))?;
        }
        Ok(())
    });
    written.unwrap();
}

#[test]
fn a_restart_goes_on_from_its_own_runs_and_not_from_another_tasks() {
    let database = Database::in_memory().unwrap();
    serve(&database.autotuner("job", &settings()).unwrap(), 800, seconds);
    let restarted = database.autotuner("job", &settings().budget(0.0)).unwrap();
    assert_eq!(restarted.status().evidence, 800);
    assert!(slowdown(&serve(&restarted, 8, seconds)) < 1.05);
    assert_eq!(database.autotuner("other", &settings()).unwrap().status().evidence, 0);
}

#[test]
fn it_starts_from_a_benchmark_of_a_much_slower_machine() {
    let database = Database::in_memory().unwrap();
    benchmark(&database, "old", |algorithm, size| 50.0 * seconds(algorithm, size));
    let tuner = database.autotuner("job", &settings()).unwrap();
    assert!(slowdown(&serve(&tuner, 100, seconds)) < 1.15);
    assert_eq!(tuner.status().changes, 0);
}

#[test]
fn this_machine_counts_for_more_than_another() {
    let database = Database::in_memory().unwrap();
    benchmark(&database, "a", |algorithm, size| if algorithm == "linear" { size } else { 2.0 * size });
    benchmark(&database, "b", |algorithm, size| if algorithm == "useless" { size } else { 2.0 * size });
    for (machine, best) in [("a", "linear"), ("b", "useless")] {
        let tuner = database.autotuner("job", &settings().machine(machine).budget(0.0)).unwrap();
        assert!((0..20).all(|request| tuner.pick(&[size(request)]).unwrap().algorithm == best));
    }
}

#[test]
fn a_new_candidate_and_a_new_version_get_tried() {
    let database = Database::in_memory().unwrap();
    serve(&database.autotuner("job", &settings().version("useless", "1")).unwrap(), 1000, seconds);
    for (best, settings) in [
        ("useless", settings().version("useless", "2")),
        ("new", settings().candidates(["linear", "quadratic", "new"])),
    ] {
        let improved =
            |algorithm: &str, size| if algorithm == best { 5e-8 * size } else { seconds(algorithm, size) };
        let served = serve(&database.autotuner("job", &settings).unwrap(), 300, improved);
        assert!(share(&served[200..], best) > 0.7, "{best}: {}", share(&served[200..], best));
    }
}

#[test]
fn a_store_that_takes_no_writes_costs_only_evidence() {
    let folder = tempfile::tempdir().unwrap();
    let path = folder.path().join("store");
    Database::create(&path).unwrap();
    let tuner = Database::open_read_only(&path).unwrap().autotuner("job", &settings()).unwrap();
    assert!(slowdown(&serve(&tuner, 600, seconds)[400..]) < 1.1);
    _ = tuner.flush();
    let status = tuner.status();
    assert_eq!((status.stored, status.dropped), (0, 600));
    assert!(status.store_error.unwrap().contains("reading alone"));
}

#[test]
fn requests_go_on_while_another_writer_holds_the_store() {
    let folder = tempfile::tempdir().unwrap();
    let database = Database::create(folder.path().join("store")).unwrap();
    let tuner = database.autotuner("job", &settings()).unwrap();
    let while_held = database.write(|_| {
        serve(&tuner, 200, seconds);
        assert_eq!(tuner.status().waiting, 200);
        Ok(())
    });
    while_held.unwrap();
    tuner.flush().unwrap();
    assert_eq!(database.snapshot().unwrap().run_count(), 200);
}

#[test]
fn old_requests_expire_and_benchmarks_stay() {
    let database = Database::in_memory().unwrap();
    benchmark(&database, "here", seconds);
    let tuner = database.autotuner("job", &settings().machine("here").keep(100)).unwrap();
    for _ in 0..12 {
        serve(&tuner, 50, seconds);
        tuner.flush().unwrap();
    }
    let snapshot = database.snapshot().unwrap();
    let requests = snapshot.problem_count() - 150;
    assert!((100..=175).contains(&requests), "{requests}");
    assert_eq!(snapshot.run_count(), 450 + requests);
}

/// Serves until it is killed, where the next test starts it.
#[test]
#[ignore = "a part of the next test"]
fn victim() {
    let Some(path) = std::env::var_os("WHICHALGO_TEST_VICTIM") else { return };
    let tuner =
        Database::open(path).unwrap().autotuner("job", &settings().background(true).keep(300)).unwrap();
    for _ in 0..10_000 {
        serve(&tuner, 20, seconds);
        tuner.flush().unwrap();
    }
}

#[test]
fn processes_share_a_store_and_may_be_killed_at_any_moment() {
    let folder = tempfile::tempdir().unwrap();
    let path = folder.path().join("store");
    let revision = || Database::create(&path).unwrap().snapshot().unwrap().revision();
    for round in 0..8 {
        let before = revision();
        let mut command = Command::new(std::env::current_exe().unwrap());
        command
            .args(["--ignored", "--exact", "autotuner::storing::victim"])
            .env("WHICHALGO_TEST_VICTIM", &path);
        let mut victims = [(); 2].map(|()| command.stdout(Stdio::null()).spawn().unwrap());
        while revision() < before + 3 {
            assert!(victims.iter_mut().all(|victim| victim.try_wait().unwrap().is_none()));
            std::thread::sleep(Duration::from_millis(10));
        }
        for victim in &mut victims {
            std::thread::sleep(Duration::from_micros(round * 7919 % 30_000));
            victim.kill().unwrap();
            victim.wait().unwrap();
        }
    }
    let database = Database::open(&path).unwrap();
    assert!(database.check(&CheckOptions::new()).unwrap().is_sound());
    let tuner = database.autotuner("job", &settings()).unwrap();
    assert!(tuner.status().evidence >= 200);
    assert!(slowdown(&serve(&tuner, 600, seconds)[400..]) < 1.1);
}
