//! A damaged file gives the right answer or says that it is damaged.

use std::path::Path;

use rand::RngExt;
use whichalgo::{CheckOptions, Database, ErrorKind, Method, Result, WriteOptions};

use super::lab::*;

fn store_bytes(path: &Path, problems: usize) -> Vec<u8> {
    let database = Database::create(path).unwrap();
    fill(&database, 0..problems).unwrap();
    database.fit(&with(Method::MlKnn)).and_then(|_| database.compact(&WriteOptions::new())).unwrap();
    drop(database);
    std::fs::read(path).unwrap()
}

fn everything(path: &Path) -> Result<String> {
    let database = Database::open_read_only(path)?;
    Ok(contents(&database)?
        + &csv(&database.snapshot()?.recommend(&at(0.3, 0.3), &with(Method::MlKnn))?.to_table()))
}

/// Whether the damage was noticed.
#[track_caller]
fn right_or_damaged(path: &Path, bytes: &[u8], right: &str) -> bool {
    std::fs::write(path, bytes).unwrap();
    let read = everything(path);
    match &read {
        Ok(found) => assert!(found == right),
        Err(error) => assert!(error.to_string().contains("damaged"), "{error}"),
    }
    read.is_err()
}

#[test]
fn flipped_bits_never_give_a_wrong_answer() {
    let folder = tempfile::tempdir().unwrap();
    let path = folder.path().join("store");
    let mut random = random(1);
    let bytes = store_bytes(&path, 200);
    let right = everything(&path).unwrap();
    let mut noticed = 0;
    for flip in 0..1000 {
        let mut flipped = bytes.clone();
        let reach = if flip % 25 == 0 { 400 } else { bytes.len() };
        flipped[random.random_range(0..reach)] ^= 1 << random.random_range(0..8);
        noticed += usize::from(right_or_damaged(&path, &flipped, &right));
    }
    assert!(noticed > 200, "only {noticed} flips hit data");
}

#[test]
fn a_truncated_file_never_gives_a_wrong_answer() {
    let folder = tempfile::tempdir().unwrap();
    let path = folder.path().join("store");
    let bytes = store_bytes(&path, 200);
    let right = everything(&path).unwrap();
    for length in [0, 5, 19, 300, bytes.len() - 1].into_iter().chain((512..bytes.len()).step_by(4100)) {
        right_or_damaged(&path, &bytes[..length], &right);
    }
}

#[test]
fn check_names_the_damaged_problems_and_the_rest_is_saved() {
    let folder = tempfile::tempdir().unwrap();
    let path = folder.path().join("store");
    let mut bytes = store_bytes(&path, 600);
    let record = b"\x06p00300";
    let place = bytes.windows(record.len()).position(|window| window == record).unwrap();
    bytes[place + 3] ^= 1;
    std::fs::write(&path, bytes).unwrap();
    let database = Database::open(&path).unwrap();
    let rescued = folder.path().join("rescued");
    let checkup = database.check(&CheckOptions::new().salvage(&rescued)).unwrap();
    assert!(
        !checkup.is_sound()
            && checkup.damaged_problems.contains(&"p00300".into())
            && checkup.damaged_problems.len() < 100
    );
    let rescued = Database::open(rescued).unwrap();
    let expected = Database::in_memory().unwrap();
    fill(&expected, (0..600).filter(|number| !checkup.damaged_problems.contains(&format!("p{number:05}"))))
        .unwrap();
    assert_eq!(contents(&rescued).unwrap(), contents(&expected).unwrap());
    fail(folder.path(), "check --store store", 1, "--salvage");
    assert_eq!(
        succeed(folder.path(), "export --store store --table problems --skip-damaged --format csv")
            .lines()
            .count(),
        601 - checkup.damaged_problems.len()
    );
}

#[test]
fn a_newer_format_and_other_files_are_refused_untouched() {
    let folder = tempfile::tempdir().unwrap();
    let path = folder.path().join("store");
    let mut newer = store_bytes(&path, 3);
    newer[12] = 7;
    let checksum = crc32fast::hash(&[&[0; 8], &newer[..16]].concat());
    newer[16..20].copy_from_slice(&checksum.to_le_bytes());
    for (bytes, kind, part) in [
        (newer, ErrorKind::NewerFormat, "format 7"),
        (b"problem,x\np,1\n".repeat(999), ErrorKind::NotAStore, "not a whichalgo store"),
    ] {
        std::fs::write(&path, &bytes).unwrap();
        assert_eq!(Database::create(&path).unwrap_err().kind(), kind);
        refused(Database::open(&path), part);
        assert!(std::fs::read(&path).unwrap() == bytes);
    }
}

#[cfg(feature = "internals")]
#[test]
fn a_missing_record_is_noticed_and_derived_data_can_be_rebuilt() {
    use whichalgo::internals::{drop_record, raw_records};
    for (table, key) in [("problems", &[0, 0, 0, 2][..]), ("runs", &[0, 0, 0, 2]), ("names", b"p00002")] {
        let database = planted(5);
        drop_record(&database, table, key, None).unwrap();
        refused(contents(&database), "damaged");
        assert!(!database.check(&CheckOptions::new()).unwrap().is_sound(), "{table}");
    }
    let database = planted(5);
    let mut targets = Vec::new();
    database
        .write(|tx| {
            ["p00000", "p00001"].iter().try_for_each(|name| {
                tx.add_run(&whichalgo::Run::new(name, "tree").fold(1).metric("accuracy", 0.5))
            })
        })
        .unwrap();
    let right = contents(&database).unwrap();
    raw_records(&database.snapshot().unwrap(), |table, key, value| {
        targets.extend((table == "targets").then(|| (key.to_vec(), value.to_vec())))
    })
    .unwrap();
    drop_record(&database, "targets", &targets[0].0, Some(&targets[1].1))
        .and_then(|()| drop_record(&database, "names", b"p00002", None))
        .unwrap();
    assert!(csv(&database.check(&CheckOptions::new()).unwrap().to_table()).contains("p00000"));
    database.check(&CheckOptions::new().rebuild(true)).unwrap();
    assert!(
        database.check(&CheckOptions::new()).unwrap().is_sound() && contents(&database).unwrap() == right
    );
}

#[cfg(feature = "internals")]
#[test]
fn a_later_release_may_add_a_table_and_its_newer_records_are_no_damage() {
    use whichalgo::internals::drop_record;
    let database = planted(5);
    drop_record(&database, "schedules", b"", None).unwrap();
    fill(&database, [5]).unwrap();
    let checkup = database.check(&CheckOptions::new()).unwrap();
    assert!(checkup.is_sound());
    noticed(checkup.to_table().notices(), "\"schedules\"");
    for (table, key) in [("runs", &[0, 0, 0, 2][..]), ("problems", &[0, 0, 0, 1]), ("catalog", b"catalog")] {
        drop_record(&database, table, key, Some(&[200, 0])).unwrap();
        let error = contents(&database).unwrap_err();
        assert!(error.kind() == ErrorKind::NewerFormat && error.to_string().contains("upgrade"), "{error}");
    }
}
