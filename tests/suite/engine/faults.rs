//! Failing writes, a full disk and power cuts, on a simulated disk.

use std::io;
use std::ops::Bound;
use std::sync::{Arc, Mutex};

use rand::RngExt;
use rand::seq::SliceRandom;
use redb::{BackendError, StorageBackend};
use whichalgo::internals::on_disk;
use whichalgo::{CheckOptions, Database, ErrorKind, Result, WriteOptions};

use super::lab::*;

const SECTOR: usize = 512;

#[derive(Clone, Debug)]
enum Change {
    Write(usize, Vec<u8>),
    Resize(usize),
    Sync,
}

#[derive(Debug, Default)]
struct State {
    bytes: Vec<u8>,
    log: Vec<Change>,
    fail_at: Option<usize>,
    capacity: Option<usize>,
}

#[derive(Debug, Default)]
struct Disk(Mutex<State>);

fn apply(bytes: &mut Vec<u8>, change: &Change) {
    match change {
        Change::Write(offset, data) => {
            bytes.resize(bytes.len().max(offset + data.len()), 0);
            bytes[*offset..][..data.len()].copy_from_slice(data);
        }
        Change::Resize(length) => bytes.resize(*length, 0),
        Change::Sync => {}
    }
}

impl Disk {
    fn holding(bytes: Vec<u8>) -> Arc<Self> {
        Arc::new(Self(Mutex::new(State { bytes, ..State::default() })))
    }

    fn change(&self, change: Change) -> Result<(), BackendError> {
        let state = &mut *self.0.lock().unwrap();
        state.log.push(change.clone());
        if state.fail_at == Some(state.log.len()) {
            return Err(BackendError::Io(io::Error::other("the disk failed")));
        }
        if matches!(&change, Change::Write(offset, data) if state.capacity.is_some_and(|capacity| offset + data.len() > capacity))
        {
            return Err(BackendError::Io(io::ErrorKind::StorageFull.into()));
        }
        apply(&mut state.bytes, &change);
        Ok(())
    }

    fn bytes(&self) -> Vec<u8> {
        self.0.lock().unwrap().bytes.clone()
    }

    fn changes(&self) -> usize {
        self.0.lock().unwrap().log.len()
    }
}

macro_rules! locks {
    ($($method:ident -> $result:ty = $value:expr;)+) => {$(
        fn $method(&self, _: Bound<u64>, _: Bound<u64>) -> Result<$result, BackendError> {
            Ok($value)
        }
    )+};
}

impl StorageBackend for Disk {
    fn len(&self) -> Result<u64, BackendError> {
        Ok(self.0.lock().unwrap().bytes.len() as u64)
    }

    fn read(&self, offset: u64, out: &mut [u8]) -> Result<(), BackendError> {
        let state = self.0.lock().unwrap();
        let found = state.bytes.get(offset as usize..offset as usize + out.len());
        out.copy_from_slice(found.ok_or(BackendError::Io(io::ErrorKind::UnexpectedEof.into()))?);
        Ok(())
    }

    fn set_len(&self, length: u64) -> Result<(), BackendError> {
        self.change(Change::Resize(length as usize))
    }

    fn sync_data(&self) -> Result<(), BackendError> {
        self.change(Change::Sync)
    }

    fn write(&self, offset: u64, data: &[u8]) -> Result<(), BackendError> {
        self.change(Change::Write(offset as usize, data.to_vec()))
    }

    locks! {
        try_lock_range -> bool = true;
        try_lock_shared_range -> bool = true;
        lock_range -> () = ();
        lock_shared_range -> () = ();
        unlock_range -> () = ();
        query_lock_range -> bool = false;
    }
}

const STEPS: usize = 4;

fn step(database: &Database, number: usize) -> Result<()> {
    match number {
        0 => fill(database, 20..300),
        1 => database.write(|tx| tx.remove_ingest(1)).map(drop),
        2 => database.compact(&WriteOptions::new()).map(drop),
        _ => fill(database, 300..320),
    }
}

/// A closed store, the contents before each step and after the last, and the disk's log with each step's end.
fn rehearse() -> (Vec<u8>, Vec<String>, Vec<Change>, Vec<usize>) {
    let disk = Disk::holding(Vec::new());
    fill(&on_disk(disk.clone()).unwrap(), 0..20).unwrap();
    let start = disk.bytes();
    let disk = Disk::holding(disk.bytes());
    let database = on_disk(disk.clone()).unwrap();
    let mut states = vec![contents(&database).unwrap()];
    let mut ends = Vec::new();
    for number in 0..STEPS {
        step(&database, number).unwrap();
        states.push(contents(&database).unwrap());
        ends.push(disk.changes());
    }
    drop(database);
    let log = disk.0.lock().unwrap().log.clone();
    (start, states, log, ends)
}

/// Every acknowledged step is there, the next wholly or not at all, and the store takes writes.
#[track_caller]
fn assert_recovers(bytes: Vec<u8>, states: &[String], acknowledged: usize, when: &str) {
    let database = on_disk(Disk::holding(bytes)).unwrap_or_else(|error| panic!("{when}: {error}"));
    let found = contents(&database).unwrap_or_else(|error| panic!("{when}: {error}"));
    assert!(states.iter().skip(acknowledged).take(2).any(|state| *state == found), "{when}");
    fill(&database, [999]).unwrap();
    assert!(database.check(&CheckOptions::new()).unwrap().is_sound(), "{when}");
}

fn assert_fails_cleanly(
    start: &[u8],
    states: &[String],
    fail_at: Option<usize>,
    capacity: Option<usize>,
) -> usize {
    let disk =
        Arc::new(Disk(Mutex::new(State { bytes: start.to_vec(), log: Vec::new(), fail_at, capacity })));
    let when = format!("{fail_at:?} {capacity:?}");
    let mut done = 0;
    let result = on_disk(disk.clone())
        .and_then(|database| (0..STEPS).try_for_each(|number| step(&database, number).map(|()| done += 1)));
    match result {
        Err(error) if error.kind() != ErrorKind::Uncertain => {
            assert!(
                error.kind() == ErrorKind::Io && error.to_string().contains("cannot use the store"),
                "{when}: {error}"
            );
            assert_recovers(disk.bytes(), &states[..=done], done, &when);
        }
        _ => assert_recovers(disk.bytes(), states, done, &when),
    }
    done
}

#[test]
fn each_write_and_sync_may_fail() {
    let (start, states, log, _) = rehearse();
    let done: Vec<usize> = (1..=log.len())
        .step_by(short_or_full(3, 1))
        .map(|at| assert_fails_cleanly(&start, &states, Some(at), None))
        .collect();
    assert!((0..STEPS).all(|number| done.contains(&number)), "some step never failed");
}

/// The last sync of a commit follows the write that makes it count.
#[test]
fn a_failed_sync_has_stored_nothing_or_says_that_it_may_have() {
    let (start, states, log, ends) = rehearse();
    let syncs = (1..=ends[0]).filter(|&at| matches!(log[at - 1], Change::Sync));
    let mut uncertain = 0;
    for fail_at in syncs.map(Some) {
        let disk = Arc::new(Disk(Mutex::new(State { bytes: start.clone(), fail_at, ..State::default() })));
        let error = on_disk(disk.clone()).and_then(|database| step(&database, 0)).unwrap_err();
        let is_stored = contents(&on_disk(Disk::holding(disk.bytes())).unwrap()).unwrap() == states[1];
        assert_eq!(error.kind(), if is_stored { ErrorKind::Uncertain } else { ErrorKind::Io }, "{fail_at:?}");
        uncertain += usize::from(is_stored);
    }
    assert!(uncertain > 0);
}

#[test]
fn the_disk_may_fill() {
    let (start, states, log, _) = rehearse();
    let ends = log.iter().filter_map(|change| {
        if let Change::Write(offset, data) = change { Some(offset + data.len()) } else { None }
    });
    let needed = ends.max().unwrap();
    (1..10).for_each(|tenths| {
        assert!(assert_fails_cleanly(&start, &states, None, Some(needed * tenths / 10)) < STEPS)
    });
}

/// Of the changes since the last sync, any may be lost, and a write may reach only some of its sectors.
fn cut_power(bytes: &mut Vec<u8>, unsynced: &[Change], random: &mut Random) {
    let mut changes = unsynced.to_vec();
    let survival = random.random::<f64>();
    changes.shuffle(random);
    for change in &changes {
        match change {
            Change::Write(offset, data) if random.random_bool(0.3) => {
                for sector in (offset / SECTOR..(offset + data.len()).div_ceil(SECTOR))
                    .filter(|_| random.random_bool(0.5))
                {
                    let from = (sector * SECTOR).max(*offset);
                    let to = ((sector + 1) * SECTOR).min(offset + data.len());
                    apply(bytes, &Change::Write(from, data[from - offset..to - offset].to_vec()));
                }
            }
            _ if random.random_bool(survival) => apply(bytes, change),
            _ => {}
        }
    }
}

#[test]
fn the_power_may_be_cut() {
    let (mut durable, states, log, ends) = rehearse();
    let mut random = random(5);
    let mut position = 0;
    for unsynced in log.split_inclusive(|change| matches!(change, Change::Sync)) {
        position += unsynced.len();
        for attempt in 0..short_or_full(3, 25) {
            let mut bytes = durable.clone();
            cut_power(&mut bytes, unsynced, &mut random);
            assert_recovers(
                bytes,
                &states,
                ends.iter().filter(|&&end| end < position).count(),
                &format!("change {position}, attempt {attempt}"),
            );
        }
        unsynced.iter().for_each(|change| apply(&mut durable, change));
    }
}

/// The format's number in the file, what `info` makes of it, and all that the store holds.
fn format_and_contents(bytes: Vec<u8>) -> String {
    let number = bytes[12];
    let database = on_disk(Disk::holding(bytes)).unwrap();
    let snapshot = database.snapshot().unwrap();
    let ingests = export(&snapshot, whichalgo::StoreTable::Ingests, &whichalgo::Options::new()).row_count();
    let info = snapshot.info().unwrap().to_table().texts("value").unwrap();
    format!("file {number}, info {}, {ingests} ingests: {}", info[0], contents(&database).unwrap())
}

#[test]
fn a_migration_that_is_killed_at_any_write_has_happened_wholly_or_not_at_all() {
    let mut bytes = std::fs::read(crate::support::local("tests/fixtures/format-1/store.whichalgo")).unwrap();
    let disk = Disk::holding(bytes.clone());
    let database = on_disk(disk.clone()).unwrap();
    let changes = database.write(|tx| add_planted(tx, 0, false)).unwrap();
    noticed(&changes.notices, "format 2");
    let acknowledged = disk.changes();
    drop(database);
    let old = format_and_contents(bytes.clone());
    let new = format_and_contents(disk.bytes());
    assert!(old.starts_with("file 1, info 1, 3 ingests") && new.starts_with("file 2, info 2, 4 ingests"));
    let log = disk.0.lock().unwrap().log.clone();
    let mut random = random(6);
    let mut durable = bytes.clone();
    let mut synced = 0;
    for (done, change) in (1..).zip(&log) {
        apply(&mut bytes, change);
        let mut after_power_cut = durable.clone();
        cut_power(&mut after_power_cut, &log[synced..done], &mut random);
        for survivor in [&bytes, &after_power_cut] {
            let found = format_and_contents(survivor.clone());
            assert!(found == new || found == old && done <= acknowledged, "after change {done}: {found}");
        }
        let database = on_disk(Disk::holding(bytes.clone())).unwrap();
        database.write(|tx| tx.remove_ingest(2)).unwrap();
        assert!(database.check(&CheckOptions::new()).unwrap().is_sound(), "after change {done}");
        if matches!(change, Change::Sync) {
            durable.clone_from(&bytes);
            synced = done;
        }
    }
}
