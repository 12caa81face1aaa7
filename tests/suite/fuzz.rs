//! Seeded mutations of good files: each is read, or refused with its name, and none panics.

use rand::{RngExt, SeedableRng};
use rand_xoshiro::Xoshiro256PlusPlus as Random;
use whichalgo::{Database, Dataset, DatasetOptions, Format, Inputs, Queries, ReadOptions, Table};

use crate::inputs::{Scratch, csv_text, written, xlsx};
use crate::support::local;

const PIECES: [&str; 34] = [
    ",",
    ";",
    "\t",
    "\n",
    "\r",
    "\"",
    "'",
    "\\",
    "{",
    "}",
    "%",
    "?",
    "@data\n",
    "@attribute ",
    " date ",
    " ",
    "é",
    "\u{feff}",
    "\0",
    "-",
    ".",
    "1,234",
    "1e999",
    "99999999999",
    "[",
    "]",
    "NA",
    "Total",
    "# ",
    "sep=;\n",
    "=",
    "yyyy",
    "\u{2212}",
    " days ",
];

fn samples() -> Vec<Vec<u8>> {
    let mut files: Vec<_> =
        local("tests/fixtures/cases").read_dir().unwrap().map(|item| item.unwrap().path()).collect();
    files.retain(|file| file.is_file());
    files.sort();
    let made = [
        "@relation r\n@attribute x real\n@attribute k {a,'b c'}\n@data\n{0 1,1 'b c'}\n{},{2}\n",
        "Title;;\n\nproblem;algorithm;accuracy\np;a;93,5%\np;b;1.234,5\nTotal;;1.235,435\n",
        "data_name,flow_name,setup_id,function,value,values\nd,f,1,auc,,\"[0.5, 1]\"\nd,f,1,f1,0.5,\n",
        "value,duration,params_x,state\n1,0 days 00:00:01.5,2,COMPLETE\n,1 days 01:00:00,,FAIL\n",
    ];
    let made = made.into_iter().map(Vec::from).chain([xlsx(&[("S", "x,k\n1.5,a\n2,b")])]);
    files.iter().map(|file| std::fs::read(file).unwrap()).chain(made).collect()
}

fn mutate(bytes: &mut Vec<u8>, random: &mut Random) {
    // Half the changes fall near the top, where the layout is decided.
    let reach = if random.random() { bytes.len().min(120) } else { bytes.len() };
    let at = random.random_range(0..=reach);
    let end = bytes.len().min(at + random.random_range(0..12));
    match random.random_range(0..8) {
        0 => bytes.truncate(at),
        1 => drop(bytes.drain(at..end)),
        2 => drop(bytes.splice(at..at, bytes[at..end].to_vec())),
        3 => drop(bytes.splice(at..end.min(at + 1), [random.random()])),
        4 => drop(bytes.splice(at..end, PIECES[random.random_range(0..PIECES.len())].bytes())),
        _ => drop(bytes.splice(at..at, PIECES[random.random_range(0..PIECES.len())].bytes())),
    }
}

#[test]
fn mutated_files_are_read_or_refused_by_name() {
    let rounds = if std::env::var_os("WHICHALGO_FULL").is_some() { 100_000 } else { 3_000 };
    let samples = samples();
    let scratch = Scratch::new();
    let options = ReadOptions::new();
    let dry = whichalgo::WriteOptions::new().dry_run(true).direction(whichalgo::Direction::Maximize);
    let database = Database::in_memory().unwrap();
    let mut read = 0;
    for seed in 0..rounds {
        let mut random = Random::seed_from_u64(seed);
        let mut bytes = samples[random.random_range(0..samples.len())].clone();
        (0..random.random_range(1..5)).for_each(|_| mutate(&mut bytes, &mut random));
        let path = scratch.file("mutant", &bytes);
        let table = Table::read(&path, &options);
        let errors = [
            table.clone().err(),
            Queries::read(&path, &options).err(),
            Dataset::read(&path, &options, &DatasetOptions::new()).err(),
            database
                .write_with(&dry, |transaction| transaction.add_inputs(&Inputs::new().results(&path)))
                .err(),
        ];
        for error in errors.into_iter().flatten() {
            assert!(error.to_string().contains("mutant"), "seed {seed}: {error}");
        }
        if let Ok(table) = table {
            let copy = Table::read(scratch.file("copy", written(&table, Format::Arrow)), &options).unwrap();
            assert_eq!(csv_text(&copy), csv_text(&table), "seed {seed}");
            read += 1;
        }
    }
    assert!(
        (rounds / 10..rounds * 9 / 10).contains(&read),
        "{read} of {rounds} were read, so one side is barely tried"
    );
}
