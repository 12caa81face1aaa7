//! A write that returns is stored, once; and a command that fails has changed nothing.

use std::path::Path;

use whichalgo::{
    CheckOptions, Control, Database, ErrorKind, OnConflict, Problem, Removal, Run, WriteOptions,
};

use super::lab::*;

fn problem_count(store: &Path) -> usize {
    Database::open(store).unwrap().snapshot().unwrap().problem_count()
}

#[test]
#[cfg(unix)]
fn a_write_to_a_deleted_or_replaced_file_fails() {
    let folder = tempfile::tempdir().unwrap();
    let store = folder.path().join("store");
    let moved = folder.path().join("moved");
    let has_written = Database::create(&store).unwrap();
    let has_not = Database::open(&store).unwrap();
    fill(&has_written, 0..2).unwrap();
    let move_midway = has_written.write(|tx| {
        std::fs::rename(&store, &moved).unwrap();
        add_planted(tx, 2, false)
    });
    refused(move_midway, "deleted, moved or replaced");
    refused(fill(&has_written, [3]), "deleted, moved or replaced");
    fill(&Database::create(&store).unwrap(), [9]).unwrap();
    for handle in [has_written, has_not] {
        refused(fill(&handle, [4]), "deleted, moved or replaced");
    }
    assert_eq!([problem_count(&moved), problem_count(&store)], [2, 1]);
}

/// A child shares its parent's open file, and so passed for the holder of its locks.
#[test]
#[cfg(feature = "internals")]
fn a_forked_child_writes_through_handles_of_its_own() {
    use whichalgo::internals::pretend_fork;
    let folder = tempfile::tempdir().unwrap();
    let store = folder.path().join("store");
    let database = Database::create(&store).unwrap();
    fill(&database, 0..300).unwrap();
    let inherited = database.snapshot().unwrap();
    let options = whichalgo::Options::new();
    pretend_fork(&database);
    assert_eq!(export(&inherited, whichalgo::StoreTable::Problems, &options).row_count(), 300);
    fill(&database, [300]).unwrap();
    assert_eq!([database.snapshot().unwrap().problem_count(), problem_count(&store)], [301, 301]);
    let runs = inherited.export(whichalgo::StoreTable::Runs, &options).and_then(|export| export.to_table());
    refused(runs, "before the process was forked");
    let forked_midway = database.write(|tx| {
        pretend_fork(&database);
        add_planted(tx, 301, false)
    });
    refused(forked_midway, "before the process was forked");
    assert_eq!(problem_count(&store), 301);
}

#[test]
fn appending_never_doubles_an_ingest() {
    let folder = tempfile::tempdir().unwrap();
    let folder = folder.path();
    succeed(folder, &format!("ingest --store store {}", write_inputs(folder, "first", 0..3)));
    succeed(folder, &format!("ingest --store other {}", write_inputs(folder, "second", 0..3)));
    std::fs::copy(folder.join("store"), folder.join("copy")).unwrap();
    std::fs::copy(crate::support::local("tests/fixtures/format-1/store.whichalgo"), folder.join("old"))
        .unwrap();
    succeed(folder, "dump --store store --out dump");
    let runs = |store: &str| Database::open(folder.join(store)).unwrap().snapshot().unwrap().run_count();
    for (job, expected) in [
        ("merge ./store", 12),
        ("merge copy", 12),
        ("ingest --dump dump", 12),
        ("merge other", 24),
        ("merge other", 24),
    ] {
        succeed(folder, &format!("{job} --store store --on-conflict append"));
        assert_eq!(runs("store"), expected, "{job}");
    }
    let before = runs("old");
    succeed(folder, "merge ./old --store old --on-conflict append");
    assert_eq!(runs("old"), before);
}

/// The facts of all a problem's ingests were once skipped with the last one.
#[test]
fn a_merge_skips_only_the_batches_that_are_stored() {
    let night = WriteOptions::new().batch("night");
    let grouped = Problem::new("p").group("g");
    let [database, other] = [(); 2].map(|()| Database::in_memory().unwrap());
    database.write_with(&night, |tx| tx.add_problem(&grouped)).unwrap();
    other.write(|tx| tx.add_problem(&Problem::new("p").feature("x", 1.0))).unwrap();
    other.write_with(&night, |tx| tx.add_problem(&grouped)).unwrap();
    database.write(|tx| tx.merge(&other.snapshot()?)).unwrap();
    assert_eq!(stored_values(&database), stored_values(&other));
}

#[test]
fn a_failing_status_means_that_nothing_changed() {
    let folder = tempfile::tempdir().unwrap();
    let folder = folder.path();
    succeed(folder, &format!("ingest --store store {}", write_inputs(folder, "first", 0..9)));
    let more = write_inputs(folder, "more", 9..12);
    succeed(folder, &format!("ingest --store other {more}"));
    std::fs::create_dir(folder.join("folder.csv")).unwrap();
    let info = || succeed(folder, "info --store store");
    let before = info();
    for job in [
        &format!("ingest {more}"),
        "merge other",
        "rename --algorithm tree --to c45",
        "retire --algorithm tree",
        "remove --problem p00001",
        "fit --method baseline",
        "check --rebuild",
    ] {
        for out in ["nowhere/report.csv", "folder.csv"] {
            fail(folder, &format!("{job} --store store --out {out}"), 1, "cannot write");
        }
    }
    fail(folder, "check --store store --rebuild --salvage nowhere/new", 1, "cannot create");
    fail(folder, "info --store store --out info.csv --format json", 2, "--format");
    assert_eq!(info(), before);
    // A full disk shows only once the write is made, which must then count as done.
    if let Ok(full) = std::fs::File::options().write(true).open("/dev/full") {
        let output = command(folder, "merge other --store store").stdout(full).output().unwrap();
        assert!(
            output.status.success() && String::from_utf8_lossy(&output.stderr).contains("write was made")
        );
        assert_eq!(problem_count(&folder.join("store")), 12);
    }
}

#[test]
fn a_first_write_or_a_salvage_that_fails_leaves_no_store() {
    let folder = tempfile::tempdir().unwrap();
    let folder = folder.path();
    let from_pipe =
        command(folder, "ingest --store new --results -").stdin(std::process::Stdio::null()).output();
    assert_eq!(from_pipe.unwrap().status.code(), Some(1));
    let database = Database::create(folder.join("store")).unwrap();
    fill(&database, 0..200).unwrap();
    let cancelled = Control::new();
    cancelled.cancel();
    let salvage = CheckOptions::new().salvage(&folder.join("new"));
    let error = database.check(&salvage.control(cancelled)).unwrap_err();
    assert_eq!(error.kind(), ErrorKind::Cancelled);
    drop(database);
    let file = std::fs::File::options().write(true).open(folder.join("store")).unwrap();
    file.set_len(file.metadata().unwrap().len() / 2).unwrap();
    let output = command(folder, "check --store store --salvage new").output().unwrap();
    let message = String::from_utf8_lossy(&output.stderr);
    assert!(message.contains("nothing in it can be read") && !message.contains("--salvage"), "{message}");
    assert_eq!(std::fs::read_dir(folder).unwrap().count(), 1);
}

#[test]
fn an_empty_selection_removes_nothing() {
    let database = Database::in_memory().unwrap();
    database.write(|tx| tx.add_problem(&Problem::new("p").label("a", true).rank("a", 1.0))).unwrap();
    let given = Removal::new().labels(true).ranks(true);
    let revision = || database.snapshot().unwrap().revision();
    let before = revision();
    database.write(|tx| tx.remove(&given.clone().problems(Vec::<String>::new()))).unwrap();
    assert_eq!(revision(), before);
    assert_eq!(database.write(|tx| tx.remove(&given)).unwrap().labels.removed, 1);
}

#[test]
fn settings_take_effect_or_are_refused() {
    let folder = tempfile::tempdir().unwrap();
    let folder = folder.path();
    succeed(folder, &format!("ingest --store store {}", write_inputs(folder, "first", 0..9)));
    succeed(folder, "merge store --store copy --tag from=lab");
    assert!(succeed(folder, "export --store copy --table ingests").contains("tag.from"));
    fail(folder, "merge store --store other --tag from=lab --tag from=home", 2, "two values");
    let algorithms =
        succeed(folder, "export --store store --table algorithms --algorithms knn,tree --format csv");
    assert_eq!(algorithms.lines().count(), 3);
    for flags in ["ingests --where fold=1", "features --metric runtime"] {
        fail(folder, &format!("export --store store --table {flags}"), 1, "has no effect");
    }
    fail(folder, "export --store store --table runs --scale none", 2, "unexpected argument '--scale'");
    let database = Database::open(folder.join("store")).unwrap();
    database
        .write(|_| {
            fail(folder, "fit --store store --method baseline --wait 0.3", 1, "0.3 s");
            Ok(())
        })
        .unwrap();
}

#[test]
fn a_store_in_memory_can_be_checked_while_a_snapshot_lives() {
    let database = planted(3);
    let _snapshot = database.snapshot().unwrap();
    assert!(database.check(&CheckOptions::new()).unwrap().is_sound());
}

#[test]
fn many_appended_runs_are_numbered_in_order() {
    let database = Database::in_memory().unwrap();
    let appending = WriteOptions::new().on_conflict(OnConflict::Append);
    let run = |number: u32| Run::new("p", "a").runtime(number.into());
    database
        .write_with(&appending, |tx| (0..40_000).try_for_each(|number| tx.add_run(&run(number))))
        .unwrap();
    let runs = export(&database.snapshot().unwrap(), whichalgo::StoreTable::Runs, &whichalgo::Options::new());
    assert_eq!(runs.row_count(), 40_000);
    assert_eq!(runs.numbers("repetition").unwrap(), runs.numbers("runtime").unwrap());
}

/// Copying keeps the file and swaps its contents, under a handle that has cached the old ones.
#[test]
#[cfg(unix)]
fn a_write_to_a_file_that_was_copied_over_lands_or_fails() {
    for other_writes in 1..7 {
        let folder = tempfile::tempdir().unwrap();
        let store = folder.path().join("store");
        let other = folder.path().join("other");
        let source = Database::create(&other).unwrap();
        (0..other_writes).for_each(|number| fill(&source, [100 + number]).unwrap());
        drop(source);
        let database = Database::create(&store).unwrap();
        (0..5).for_each(|number| fill(&database, [number]).unwrap());
        contents(&database).unwrap();
        std::fs::copy(&other, &store).unwrap();
        let expected = Database::open(&other).unwrap();
        if fill(&database, [7]).is_ok() {
            fill(&expected, [7]).unwrap();
            assert_eq!(stored_values(&database), stored_values(&expected), "{other_writes}");
        }
        drop(database);
        let reopened = Database::open(&store).unwrap();
        assert_eq!(stored_values(&reopened), stored_values(&expected), "{other_writes}");
        assert!(reopened.check(&CheckOptions::new()).unwrap().is_sound(), "{other_writes}");
    }
}

#[test]
fn runs_that_do_not_suit_the_default_objective_stop_no_restore_or_salvage() {
    let database = planted(2);
    database.write(|tx| tx.set_default_objective(&whichalgo::Objective::new().time_weight(0.1))).unwrap();
    database.record(&Run::new("untimed", "tree").metric("accuracy", 0.5)).unwrap();
    let folder = tempfile::tempdir().unwrap();
    let path = folder.path().join("salvaged");
    database.check(&CheckOptions::new().salvage(&path)).unwrap();
    let salvaged = Database::open(path).unwrap();
    for copy in [through_a_dump(&database), salvaged] {
        assert_eq!(stored_values(&copy), stored_values(&database));
        assert!(csv(&copy.snapshot().unwrap().info().unwrap().to_table()).contains("time weight 0.1"));
    }
}

#[test]
fn a_name_that_is_listed_twice_is_removed_once() {
    let removal = Removal::new().problems(["p00001"; 2]).algorithms(["tree"; 2]);
    let changes = planted(3).write(|tx| tx.remove(&removal)).unwrap();
    assert_eq!(changes.runs.removed, 1);
}
