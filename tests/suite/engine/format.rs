//! The file format and the interfaces, held against what is checked in.
//!
//! After an intended change, `WHICHALGO_BLESS=1` rewrites the listings. It never rewrites the stores of
//! earlier formats, nor their answers.

use std::collections::BTreeMap;
use std::fmt::Write;

use whichalgo::internals::raw_records;
use whichalgo::{
    CheckOptions, Control, Database, Method, OnConflict, Options, Problem, Run, StoreTable, Transaction,
    WriteOptions,
};

use super::lab::*;
use crate::support::local;

const FORMAT_1: &str = "tests/fixtures/format-1";
const FORMAT_2: &str = "tests/fixtures/format-2";

#[track_caller]
fn assert_listed(path: &str, found: &str) {
    if std::env::var_os("WHICHALGO_BLESS").is_some() {
        std::fs::write(local(path), found).unwrap();
    }
    let listed = std::fs::read_to_string(local(path)).unwrap().replace("\r\n", "\n");
    let difference = listed.lines().zip(found.lines()).find(|(listed, found)| listed != found);
    assert!(listed == found, "{path} differs from the code: {difference:?}");
}

fn copy_of(fixture: &str) -> tempfile::TempDir {
    let folder = tempfile::tempdir().unwrap();
    for file in ["store.whichalgo", "new.csv"] {
        std::fs::copy(local(fixture).join(file), folder.path().join(file)).unwrap();
    }
    folder
}

#[test]
fn a_store_of_format_1_answers_as_it_did() {
    assert_answers_as_it_did(FORMAT_1);
}

#[test]
fn a_store_of_format_2_answers_as_it_did() {
    assert_answers_as_it_did(FORMAT_2);
}

/// Later releases may add columns, so each row need only start as it did.
fn assert_answers_as_it_did(fixture: &str) {
    let folder = copy_of(fixture);
    let transcript = std::fs::read_to_string(local(fixture).join("answers.txt")).unwrap();
    let exchanges: Vec<&str> = transcript.split("$ whichalgo ").skip(1).collect();
    assert!(exchanges.len() > 10);
    for exchange in exchanges {
        let (arguments, expected) = exchange.split_once('\n').unwrap();
        let found = succeed(folder.path(), &format!("{arguments} --store store.whichalgo --format csv"));
        let agree = found.lines().count() == expected.lines().count()
            && found.lines().zip(expected.lines()).all(|(found, expected)| found.starts_with(expected));
        assert!(agree, "{arguments}:\n{found}");
    }
    assert!(
        Database::open(folder.path().join("store.whichalgo"))
            .unwrap()
            .check(&CheckOptions::new())
            .unwrap()
            .is_sound()
    );
}

#[test]
fn a_store_of_format_1_changes_only_with_a_write() {
    let folder = copy_of(FORMAT_1);
    let folder = folder.path();
    let store = folder.join("store.whichalgo");
    let bytes = std::fs::read(&store).unwrap();
    let run = |arguments: &str| succeed(folder, &format!("{arguments} --store store.whichalgo --format csv"));
    for arguments in
        ["check", "export --table parameters", "rank --features new.csv --method knn", "dump --out dump"]
    {
        run(arguments);
    }
    assert!(std::fs::read(&store).unwrap() == bytes);
    run("remove --ingest 3 --dry-run");
    fail(folder, "remove --store store.whichalgo --problem nobody", 1, "nobody");
    assert_eq!(std::fs::read(&store).unwrap()[12], 1);
    let before = stored_values(&Database::open(&store).unwrap());
    run("compact");
    assert_eq!(std::fs::read(&store).unwrap()[12], 2);
    assert_eq!(stored_values(&Database::open(&store).unwrap()), before);
}

#[test]
fn a_dump_of_format_1_restores_with_its_history() {
    let folder = copy_of(FORMAT_1);
    let original = Database::open(folder.path().join("store.whichalgo")).unwrap();
    let restored = Database::in_memory().unwrap();
    restored.write(|tx| tx.restore(local(FORMAT_1).join("dump"))).unwrap();
    assert_eq!(contents(&restored).unwrap(), contents(&original).unwrap());
    for database in [&original, &restored] {
        database.write(|tx| tx.remove_ingest(2)).unwrap();
    }
    assert_eq!(contents(&restored).unwrap(), contents(&original).unwrap());
}

/// Its CSV files are what the release that wrote the store exported from it.
#[test]
fn a_store_with_a_history_opens_whole_and_its_dump_restores() {
    let fixture = local(FORMAT_1).join("lab");
    let folder = tempfile::tempdir().unwrap();
    let folder = folder.path();
    let packed = std::fs::File::open(fixture.join("store.whichalgo.gz")).unwrap();
    let mut unpacked = std::fs::File::create(folder.join("opened")).unwrap();
    std::io::copy(&mut flate2::read::GzDecoder::new(packed), &mut unpacked).unwrap();
    drop(unpacked);
    let restored = Database::create(folder.join("restored")).unwrap();
    restored.write(|tx| tx.restore(fixture.join("dump"))).unwrap();
    for store in ["opened", "restored"] {
        succeed(folder, &format!("check --store {store}"));
        for table in ["runs", "problems", "features", "ingests"] {
            let released = std::fs::read_to_string(fixture.join(format!("{table}.csv"))).unwrap();
            let found = succeed(folder, &format!("export --table {table} --store {store} --format csv"));
            let found = columns_of(&found);
            for (name, cells) in columns_of(&released) {
                assert_eq!(found[&name], cells, "{name} of the {store} {table}");
            }
        }
    }
}

fn columns_of(table: &str) -> BTreeMap<String, Vec<String>> {
    let mut reader = csv::Reader::from_reader(table.as_bytes());
    let names = reader.headers().unwrap().clone();
    let rows: Vec<csv::StringRecord> = reader.records().map(Result::unwrap).collect();
    let cells = |column: usize| rows.iter().map(|row| row[column].to_owned()).collect();
    names.iter().enumerate().map(|(column, name)| (name.to_owned(), cells(column))).collect()
}

fn hex(bytes: &[u8]) -> String {
    let shown: String = bytes.iter().take(400).map(|byte| format!("{byte:02x}")).collect();
    if bytes.len() > 400 {
        format!("{shown} and {} more, CRC-32 {:08x}", bytes.len() - 400, crc32fast::hash(bytes))
    } else {
        shown
    }
}

#[test]
fn records_have_their_golden_bytes() {
    let folder = copy_of(FORMAT_2);
    let small = Database::in_memory().unwrap();
    let large = Database::in_memory().unwrap();
    let mut listing = String::new();
    small.write(|tx| tx.merge(&Database::open(folder.path().join("store.whichalgo"))?.snapshot()?)).unwrap();
    small.fit(&with(Method::MlKnn).k(2)).unwrap();
    for numbers in [0..10_001, 10_001..10_002] {
        large
            .write(|tx| {
                numbers.into_iter().try_for_each(|number: u32| {
                    tx.add_problem(&Problem::new(&number.to_string()).feature("x", f64::from(number % 3)))
                })
            })
            .unwrap();
    }
    let mut list = |database: &Database, wanted: fn(&str) -> bool| {
        raw_records(&database.snapshot().unwrap(), |table, key, value| {
            if wanted(table) {
                writeln!(listing, "{table} {} {}", hex(key), hex(value)).unwrap();
            }
        })
        .unwrap();
    };
    // The targets hold p-values, whose last bits depend on the system's maths library.
    list(&small, |table| table != "targets" || cfg!(target_os = "linux"));
    list(&large, |table| matches!(table, "index" | "touched"));
    if cfg!(target_os = "linux") {
        assert_listed("schema/golden-records.txt", &listing);
    } else {
        let listed = std::fs::read_to_string(local("schema/golden-records.txt")).unwrap();
        assert!(listing.lines().all(|line| listed.contains(line)));
    }
}

#[test]
fn sealed_history_has_its_golden_bytes() {
    let database = Database::in_memory().unwrap();
    for night in 0..66 {
        let options = WriteOptions::new().on_conflict(OnConflict::Replace);
        let write = |tx: &mut Transaction<'_>| {
            tx.add_problem(&Problem::new("p").feature("size", f64::from(night)))?;
            tx.add_run(&Run::new("p", "a").runtime(f64::from(night)))
        };
        database.write_with(&options, write).unwrap();
    }
    let mut listing = String::new();
    raw_records(&database.snapshot().unwrap(), |table, key, value| {
        if matches!(table, "problems" | "runs" | "sealed_runs" | "sealed_facts" | "summaries") {
            writeln!(listing, "{table} {} {}", hex(key), hex(value)).unwrap();
        }
    })
    .unwrap();
    assert_listed("schema/golden-history.txt", &listing);
}

/// Postcard writes fields in the order of their declaration, so the declarations are the layout.
#[test]
fn record_layouts_are_as_the_schema_says() {
    let files = [
        "crates/core/src/names",
        "src/store/catalog",
        "src/store/ingest",
        "src/store/cells",
        "src/store/facts",
        "src/store/problem",
        "src/store/configuration",
        "crates/core/src/algorithm",
        "src/store/read",
        "src/store/runs",
        "src/store/sealed",
        "src/store/summary",
        "src/store/index",
        "src/targets/derive",
        "crates/learn/src/neighbors/scale",
        "crates/learn/src/neighbors/layout",
        "crates/learn/src/neighbors/projection",
        "src/snapshot/saved",
    ];
    let mut listing = String::new();
    for file in files {
        let source = std::fs::read_to_string(local(&format!("{file}.rs"))).unwrap().replace("\r\n", "\n");
        for item in source.split("Deserialize)]\n").skip(1) {
            let lines = item
                .split("\n\n")
                .next()
                .unwrap()
                .lines()
                .filter(|line| !line.trim_start().starts_with("//") && line.trim() != "#[doc(hidden)]");
            lines.for_each(|line| {
                writeln!(listing, "{}", line.replace("pub(crate) ", "").replace("pub ", "")).unwrap()
            });
        }
    }
    assert_listed("schema/records.txt", &listing);
}

#[test]
fn exports_and_dumps_have_the_schemas_listed() {
    use whichalgo::arrow_array::RecordBatchReader;
    let folder = copy_of(FORMAT_2);
    let mut listing = String::new();
    let snapshot = Database::open(folder.path().join("store.whichalgo")).unwrap().snapshot().unwrap();
    let mut list = |name: String, schema: &whichalgo::arrow_schema::Schema| {
        writeln!(listing, "{name}").unwrap();
        schema
            .fields()
            .iter()
            .for_each(|field| writeln!(listing, "  {}: {}", field.name(), field.data_type()).unwrap());
    };
    StoreTable::ALL.iter().for_each(|&table| {
        list(
            format!("export --table {table}"),
            &export(&snapshot, table, &Options::new()).to_arrow().schema(),
        )
    });
    for file in snapshot.dump(folder.path(), &Control::new()).unwrap().texts("file").unwrap() {
        let opened = std::fs::File::open(folder.path().join(&file)).unwrap();
        list(
            format!("dump: {file}"),
            parquet::arrow::arrow_reader::ParquetRecordBatchReaderBuilder::try_new(opened).unwrap().schema(),
        );
    }
    assert_listed("schema/arrow.txt", &listing);
}
