//! Any sequence of writes must answer as a store built in one go from a plain list of what was written.

use std::collections::{BTreeMap, BTreeSet};

use rand::RngExt;
use rand::seq::IndexedRandom;
use whichalgo::{
    CheckOptions, Control, Database, ErrorKind, Method, OnConflict, Options, Problem, Queries, Removal,
    Result, Run, StoreTable, Transaction, WriteOptions,
};

use super::lab::*;

/// Problem, algorithm, version, fold and repetition.
type Key = (String, String, &'static str, u32, u32);

#[derive(Clone, Default)]
struct Model {
    runs: Vec<(u64, Key, f64)>,
    features: Vec<(u64, (String, String), f64)>,
    aliases: BTreeMap<String, String>,
    retired: BTreeSet<String>,
    ingests: Vec<u64>,
    /// The ingests that keep stored values.
    yielding: BTreeSet<u64>,
    last_ingest: u64,
}

#[derive(Default)]
struct Batch {
    runs: BTreeMap<Key, f64>,
    features: BTreeMap<(String, String), f64>,
}

fn latest<K: Ord + Clone>(log: &[(u64, K, f64)]) -> BTreeMap<K, f64> {
    log.iter().map(|(_, key, value)| (key.clone(), *value)).collect()
}

impl Batch {
    /// Names go through the aliases, so that no two of a batch mean the same.
    fn random(random: &mut Random, model: &Model) -> Self {
        let mut batch = Self::default();
        for _ in 0..random.random_range(1..5) {
            let problem = model.some_name(random, "p", 9);
            batch.features.insert(
                (problem.clone(), ["x", "y", "z"].choose(random).unwrap().to_string()),
                f64::from(random.random_range(0..4)),
            );
            for _ in 0..random.random_range(0..4) {
                let algorithm = model.some_name(random, "a", 4);
                let version = *["", "", "", "2"].choose(random).unwrap();
                (0..*[1, 6].choose(random).unwrap()).for_each(|fold| {
                    _ = batch.runs.insert(
                        (problem.clone(), algorithm.clone(), version, fold, 0),
                        f64::from(random.random_range(1..4)) / 4.0,
                    )
                });
            }
        }
        batch
    }

    fn add_to(&self, tx: &mut Transaction<'_>, spelling: impl Fn(&String) -> String) -> Result<()> {
        self.features.iter().try_for_each(|((problem, feature), &value)| {
            tx.add_problem(&Problem::new(&spelling(problem)).feature(feature, value))
        })?;
        self.runs.iter().try_for_each(|((problem, algorithm, version, fold, repetition), &score)| {
            tx.add_run(
                &Run::new(&spelling(problem), &spelling(algorithm))
                    .version(version)
                    .fold(*fold)
                    .repetition(*repetition)
                    .metric("accuracy", score),
            )
        })
    }
}

impl Model {
    fn some_name(&self, random: &mut Random, kind: &str, count: u32) -> String {
        let name = format!("{kind}{}", random.random_range(0..count));
        self.aliases.get(&name).cloned().unwrap_or(name)
    }

    fn names(&self) -> BTreeSet<String> {
        self.runs
            .iter()
            .flat_map(|(_, key, _)| [key.0.clone(), key.1.clone()])
            .chain(self.features.iter().map(|cell| cell.1.0.clone()))
            .collect()
    }

    /// Whether the batch is accepted. Each comes from a source of its own, so it owns what it repeats.
    fn add(&mut self, batch: &Batch, rule: OnConflict) -> bool {
        let ingest = self.last_ingest + 1;
        let size = self.runs.len() + self.features.len();
        let refuses = matches!(rule, OnConflict::Error | OnConflict::Append);
        let mut conflict = false;
        for (key, &value) in &batch.features {
            let differs = latest(&self.features).get(key).is_some_and(|&old| old != value);
            conflict |= differs && refuses;
            if !differs || rule == OnConflict::Replace {
                self.features.push((ingest, key.clone(), value));
            }
        }
        if rule == OnConflict::Keep {
            self.yielding.insert(ingest);
        }
        for (key, &score) in &batch.runs {
            let stored = latest(&self.counting_runs());
            let mut key = key.clone();
            if rule == OnConflict::Append && stored.contains_key(&key) {
                key.4 = stored
                    .keys()
                    .filter(|old| (&old.0, &old.1, old.2, old.3) == (&key.0, &key.1, key.2, key.3))
                    .map(|old| old.4 + 1)
                    .max()
                    .unwrap();
            }
            conflict |= refuses && stored.get(&key).is_some_and(|&old| old != score);
            self.runs.push((ingest, key, score));
        }
        if self.runs.len() + self.features.len() > size {
            self.last_ingest = ingest;
            self.ingests.push(ingest);
        } else {
            self.yielding.remove(&ingest);
        }
        !conflict
    }

    /// Those that changed something when they came.
    fn counting_runs(&self) -> Vec<(u64, Key, f64)> {
        let mut scores = BTreeMap::new();
        let mut counting = self.runs.clone();
        counting.retain(|(ingest, key, score)| {
            let counts = scores.get(key).is_none_or(|old| old != score && !self.yielding.contains(ingest));
            if counts {
                scores.insert(key.clone(), *score);
            }
            counts
        });
        counting
    }

    /// Every run is given as repetition 0, so those of a higher one were appended.
    fn move_appended_runs_up(&mut self) {
        let mut next_free = BTreeMap::<Key, u32>::new();
        for (_, key, _) in &mut self.runs {
            let (problem, algorithm, version, fold, repetition) = key;
            let free = next_free.entry((problem.clone(), algorithm.clone(), version, *fold, 0)).or_default();
            if *repetition > 0 {
                *repetition = *free;
            }
            *free = (*repetition + 1).max(*free);
        }
    }

    fn rename(&mut self, old: &str, new: &str) {
        let rename = |name: &mut String| *name = if name == old { new.into() } else { name.clone() };
        self.runs.iter_mut().for_each(|(_, key, _)| [&mut key.0, &mut key.1].into_iter().for_each(rename));
        self.features.iter_mut().for_each(|cell| rename(&mut cell.1.0));
        self.aliases.values_mut().for_each(rename);
        self.aliases.insert(old.into(), new.into());
        if self.retired.remove(old) {
            self.retired.insert(new.into());
        }
    }

    fn forget_what_is_gone(&mut self) {
        let names = self.names();
        self.aliases.retain(|_, name| names.contains(name));
        self.retired.retain(|name| names.contains(name));
    }

    /// Only what counts: the last version, and no retired algorithm.
    fn build_in_one_go(&self) -> Database {
        let counting = self.counting_runs();
        let versions: BTreeMap<(&String, &String), &str> =
            counting.iter().map(|(_, key, _)| ((&key.0, &key.1), key.2)).collect();
        let mut runs = latest(&counting);
        runs.retain(|key, _| versions[&(&key.0, &key.1)] == key.2 && !self.retired.contains(&key.1));
        let database = Database::in_memory().unwrap();
        let batch = Batch { runs, features: latest(&self.features) };
        database
            .write(|tx| {
                self.names()
                    .iter()
                    .filter(|name| name.contains('p'))
                    .rev()
                    .try_for_each(|name| tx.add_problem(&Problem::new(name)))?;
                batch.add_to(tx, String::clone)
            })
            .unwrap();
        database
    }
}

/// Makes one random write to both, and checks that they agree on whether it is accepted.
fn step(database: &Database, model: &mut Model, random: &mut Random, number: usize) {
    let mut next = model.clone();
    let rule = *OnConflict::ALL.choose(random).unwrap();
    let problem = model.some_name(random, "p", 9);
    let algorithm = model.some_name(random, "a", 4);
    let options = WriteOptions::new().on_conflict(rule).source(&number.to_string());
    let name = if random.random_bool(0.6) { problem } else { algorithm.clone() };
    let is_problem = name.contains('p');
    let exists = model.names().contains(&name);
    let (accepted, result) = match random.random_range(0..12) {
        0 => {
            next.runs.retain(|(_, key, _)| key.0 != name && key.1 != name);
            next.features.retain(|cell| cell.1.0 != name);
            (
                exists,
                database.write(|tx| {
                    if is_problem {
                        tx.remove(&Removal::new().problems([&name]))
                    } else {
                        tx.remove(&Removal::new().algorithms([&name]))
                    }
                }),
            )
        }
        1 => {
            let new = format!("{}{}-{number}", random.random_range(0..9), if is_problem { 'p' } else { 'a' });
            next.rename(&name, &new);
            (
                exists,
                database.write(|tx| {
                    if is_problem { tx.rename_problem(&name, &new) } else { tx.rename_algorithm(&name, &new) }
                }),
            )
        }
        2 if next.retired.remove(&algorithm) => (true, database.write(|tx| tx.unretire(&algorithm))),
        2 => {
            next.retired.insert(algorithm.clone());
            let leaves_one = next.runs.iter().any(|(_, key, _)| !next.retired.contains(&key.1));
            (model.names().contains(&algorithm) && leaves_one, database.write(|tx| tx.retire(&algorithm)))
        }
        3 => {
            let ingest = random.random_range(1..model.last_ingest + 2);
            next.runs.retain(|row| row.0 != ingest);
            next.features.retain(|cell| cell.0 != ingest);
            next.ingests.retain(|&id| id != ingest);
            next.move_appended_runs_up();
            let result = database.write(|tx| tx.remove_ingest(ingest));
            // The tests of undo cover when it is refused. Here a refusal must only change nothing.
            let is_refused = result.as_ref().is_err_and(|error| error.kind() == ErrorKind::Conflict);
            (model.ingests.contains(&ingest) && !is_refused, result)
        }
        4 => {
            let batch = Batch::random(random, model);
            let other = Database::in_memory().unwrap();
            other.write(|tx| batch.add_to(tx, String::clone)).unwrap();
            (next.add(&batch, rule), database.write_with(&options, |tx| tx.merge(&other.snapshot()?)))
        }
        _ => {
            let batch = Batch::random(random, model);
            let old_spelling = |name: &String| {
                model.aliases.iter().find(|alias| alias.1 == name).map_or(name, |alias| alias.0).clone()
            };
            (next.add(&batch, rule), database.write_with(&options, |tx| batch.add_to(tx, old_spelling)))
        }
    };
    assert_eq!(result.is_ok(), accepted, "{result:?}");
    if accepted {
        next.forget_what_is_gone();
        *model = next;
    }
}

fn answers(database: &Database) -> Vec<Option<String>> {
    let snapshot = database.snapshot().unwrap();
    let new = Queries::one("new", [("x", 1.2), ("y", 0.7), ("z", 2.1)]).unwrap();
    let tables = [StoreTable::Features, StoreTable::Summary]
        .map(|table| Some(csv(&export(&snapshot, table, &Options::new()))));
    let advice = [Method::Baseline, Method::MlKnn, Method::Knn].map(|method| {
        snapshot.recommend(&new, &with(method).k(2)).ok().map(|advice| format!("{:?}", advice.answers))
    });
    tables.into_iter().chain(advice).collect()
}

fn assert_same_runs(database: &Database, model: &Model) {
    let runs = export(&database.snapshot().unwrap(), StoreTable::Runs, &Options::new());
    let columns = ["problem", "algorithm", "version", "fold", "repetition", "accuracy", "ingest"]
        .map(|name| runs.texts(name).unwrap_or_default());
    let stored: BTreeSet<String> = (0..runs.row_count())
        .map(|row| columns.each_ref().map(|column| column[row].as_str()).join(" "))
        .collect();
    let counting = model.counting_runs();
    let last: BTreeMap<&Key, (f64, u64)> =
        counting.iter().map(|(ingest, key, score)| (key, (*score, *ingest))).collect();
    let expected = last.iter().map(|((problem, algorithm, version, fold, repetition), (score, ingest))| {
        format!("{problem} {algorithm} {version} {fold} {repetition} {score} {ingest}")
    });
    assert_eq!(stored, expected.collect());
}

#[test]
fn any_sequence_of_writes_equals_a_store_built_in_one_go() {
    for seed in 0..short_or_full(12, 150) as u64 {
        let mut database = Database::in_memory().unwrap();
        let mut model = Model::default();
        let mut random = random(seed);
        for number in 0..50 {
            step(&database, &mut model, &mut random, number);
            assert_same_runs(&database, &model);
            assert_eq!(answers(&database), answers(&model.build_in_one_go()), "seed {seed}, step {number}");
            if number % 17 == 16 {
                // From here on the restored store must stand in for the first, undo and aliases included.
                assert!(database.check(&CheckOptions::new()).unwrap().is_sound());
                let folder = tempfile::tempdir().unwrap();
                database.snapshot().unwrap().dump(folder.path(), &Control::new()).unwrap();
                database = Database::in_memory().unwrap();
                database.write(|tx| tx.restore(folder.path())).unwrap();
            }
        }
    }
}
