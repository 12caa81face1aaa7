//! Several processes on one store, and processes that are killed.

use std::path::Path;
use std::process::Stdio;
use std::time::Instant;

use rand::RngExt;
use whichalgo::{CheckOptions, Database};

use super::lab::*;

#[test]
fn eight_jobs_at_once_all_land_while_readers_go_on() {
    let folder = tempfile::tempdir().unwrap();
    let folder = folder.path();
    for wave in 0..2 {
        // The first wave races to make the store. The second finds it held open by an application.
        let application = (wave == 1).then(|| Database::open(folder.join("store")).unwrap());
        let flags: Vec<String> = (8 * wave..8 * wave + 8)
            .map(|job| write_inputs(folder, &format!("job{job}"), 200 * job..200 * job + 200))
            .collect();
        let mut jobs: Vec<_> = flags
            .iter()
            .map(|flags| {
                command(folder, &format!("ingest -q --store store {flags}"))
                    .stdout(Stdio::null())
                    .spawn()
                    .unwrap()
            })
            .collect();
        while let Some(application) = &application
            && jobs.iter_mut().any(|job| job.try_wait().unwrap().is_none())
        {
            let snapshot = application.snapshot().unwrap();
            assert!(
                snapshot.problem_count().is_multiple_of(200)
                    && snapshot.run_count() == 4 * snapshot.problem_count()
            );
            succeed(folder, "rank --store store --features job0-features.csv --method knn");
        }
        assert!(jobs.iter_mut().all(|job| job.wait().unwrap().success()));
        let database = application.unwrap_or_else(|| Database::open(folder.join("store")).unwrap());
        assert_eq!(database.snapshot().unwrap().problem_count(), 1600 * (wave + 1));
    }
}

#[test]
fn an_idle_handle_blocks_nobody_and_a_write_blocks_only_writers() {
    let folder = tempfile::tempdir().unwrap();
    let (folder, flags) = (folder.path(), write_inputs(folder.path(), "more", 10..20));
    let database = Database::create(folder.join("store")).unwrap();
    fill(&database, 0..10).unwrap();
    database
        .write(|tx| {
            add_planted(tx, 50, false)?;
            assert_eq!(
                succeed(folder, "export --store store --table problems --format csv").lines().count(),
                11
            );
            fail(folder, &format!("ingest --store store {flags} --wait 0.3"), 1, "busy");
            Ok(())
        })
        .unwrap();
    succeed(folder, &format!("ingest --store store {flags} --wait 0"));
    let snapshot = database.snapshot().unwrap();
    assert_eq!(snapshot.problem_count(), 21);
    fail(folder, "compact --store store --wait 0.3", 1, "busy");
    drop(snapshot);
    succeed(folder, "compact --store store");
    fill(&database, [51]).unwrap();
    assert_eq!(database.snapshot().unwrap().problem_count(), 22);
}

fn state(folder: &Path) -> Option<String> {
    folder.join("store").exists().then(|| succeed(folder, "export --store store --table runs --format csv"))
}

#[test]
fn a_killed_job_leaves_all_of_its_write_or_none() {
    let folder = tempfile::tempdir().unwrap();
    let folder = folder.path();
    let mut random = random(9);
    let first = write_inputs(folder, "first", 0..1500);
    let second = write_inputs(folder, "second", 1500..3000);
    succeed(folder, &format!("ingest --store other {}", write_inputs(folder, "third", 3000..4500)));
    let jobs = [
        format!("ingest {first}"),
        format!("ingest {second}"),
        "merge other".into(),
        "remove --ingest 1".into(),
        "compact".into(),
    ];
    let store = folder.join("store");
    let mut interrupted = 0;
    for job in jobs.map(|job| format!("{job} --store store")) {
        let bytes = std::fs::read(&store).ok();
        let before = state(folder);
        let started = Instant::now();
        succeed(folder, &job);
        let usual = started.elapsed();
        let after = state(folder);
        let finished = std::fs::read(&store).unwrap();
        for round in 0..short_or_full(4, 50) {
            _ = std::fs::remove_file(&store);
            bytes.iter().for_each(|bytes| std::fs::write(&store, bytes).unwrap());
            let bystander = (round % 2 == 1).then(|| Database::open(&store).ok()).flatten();
            let mut child =
                command(folder, &job).stdout(Stdio::null()).stderr(Stdio::null()).spawn().unwrap();
            std::thread::sleep(usual.mul_f64(random.random()));
            child.kill().unwrap();
            let acknowledged = child.wait().unwrap().success();
            interrupted += usize::from(!acknowledged);
            let seen = bystander.map(|database| database.snapshot().unwrap().run_count());
            let found = state(folder);
            assert!(found == after || !acknowledged && found == before, "{job}");
            assert!(
                seen.is_none_or(|runs| [&before, &found].iter().any(|state| state
                    .as_ref()
                    .unwrap()
                    .lines()
                    .count()
                    == runs + 1)),
                "{job}"
            );
            if found == before {
                succeed(folder, &job);
            }
            assert!(
                state(folder) == after
                    && Database::open(&store).unwrap().check(&CheckOptions::new()).unwrap().is_sound(),
                "{job}"
            );
        }
        std::fs::write(&store, finished).unwrap();
    }
    assert!(interrupted > 0);
}
