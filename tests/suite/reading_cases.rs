//! Results tables of many layouts give the right best algorithm, or an error that names the remedy.

use std::collections::BTreeSet;
use std::path::Path;

use whichalgo::{Database, Options, StoreTable, Table};

use crate::inputs::{Scratch, assert_refused, assert_says};
use crate::support::{local, run, shared};

struct Expected<'a> {
    problems: usize,
    algorithms: Option<usize>,
    /// A part of the name that is alone in first place on every problem.
    best: &'a str,
    /// Its value on the first problem.
    value: Option<f64>,
}

/// Ingests a file with the command's flags, and gives the summary.
fn summary(file: &Path, flags: &[String]) -> whichalgo::Result<Table> {
    let folder = tempfile::tempdir().unwrap();
    let store = folder.path().join("store");
    let ingest = ["ingest", "--store", store.to_str().unwrap(), "--results", file.to_str().unwrap()];
    let ingested = run(ingest.into_iter().chain(flags.iter().map(String::as_str)));
    assert_eq!(store.exists(), ingested.is_ok(), "a refusal stores nothing");
    ingested?;
    Database::open(store)?.snapshot()?.export(StoreTable::Summary, &Options::new())?.to_table()
}

/// The words of a line as a shell splits them.
fn words(line: &str) -> Vec<String> {
    let parts = line.split('\'').enumerate();
    let split = |(position, part): (usize, &str)| match position % 2 {
        0 => part.split_whitespace().map(String::from).collect(),
        _ => vec![part.to_owned()],
    };
    parts.flat_map(split).collect()
}

/// A reading that a refusal offers.
struct Offer {
    condition: String,
    flags: Vec<String>,
}

fn offers(error: &whichalgo::Error) -> Vec<Offer> {
    let text = error.to_string();
    let lines: Vec<&str> = text.lines().collect();
    let offered = lines.windows(2).filter(|pair| pair[0].starts_with("  if "));
    offered.map(|pair| Offer { condition: pair[0].trim().into(), flags: words(pair[1]) }).collect()
}

/// A table of `readings.txt`, with the flags that it names and those of the offers that it follows.
struct Case<'a> {
    title: &'a str,
    file: std::path::PathBuf,
    flags: Vec<String>,
    outcome: &'a str,
}

fn for_each_case(mut check: impl FnMut(&Case<'_>)) {
    let scratch = Scratch::new();
    let text = std::fs::read_to_string(local("tests/fixtures/readings.txt")).unwrap();
    for case in text.split("\n== ").skip(1) {
        let [title, outcome, table] = case.splitn(3, '\n').collect::<Vec<_>>()[..] else { panic!("{case}") };
        let (name, flags) = title.split_once(' ').unwrap_or((title, ""));
        let (conditions, outcome) = outcome.rsplit_once("-> ").unwrap();
        let mut case = Case { title, file: scratch.file(name, table), flags: words(flags), outcome };
        for condition in
            conditions.trim_start_matches("-> ").split(';').map(str::trim).filter(|own| !own.is_empty())
        {
            let Err(error) = summary(&case.file, &case.flags) else { panic!("{title} is not refused") };
            let offer = offers(&error).into_iter().find(|offer| offer.condition.starts_with(condition));
            case.flags.extend(offer.unwrap_or_else(|| panic!("{title}: {error}")).flags);
        }
        check(&case);
    }
}

fn assert_summary(summary: &Table, expected: &Expected<'_>, case: &str) {
    let distinct = |column| summary.texts(column).unwrap().into_iter().collect::<BTreeSet<_>>().len();
    assert_eq!(distinct("problem"), expected.problems, "{case}: problems");
    assert_eq!(
        distinct("algorithm"),
        expected.algorithms.unwrap_or(distinct("algorithm")),
        "{case}: algorithms"
    );
    // An algorithm without a rival has no rank.
    if expected.algorithms == Some(1) {
        return assert_eq!(summary.texts("algorithm").unwrap()[0], expected.best, "{case}");
    }
    let ranks = summary.numbers("rank").unwrap();
    let firsts: Vec<usize> = (0..ranks.len()).filter(|&row| ranks[row] == 1.0).collect();
    assert_eq!(firsts.len(), expected.problems, "{case}: first places");
    let algorithms = summary.texts("algorithm").unwrap();
    firsts
        .iter()
        .for_each(|&row| assert!(algorithms[row].contains(expected.best), "{case}: {}", algorithms[row]));
    let value = summary.numbers("value").unwrap()[firsts[0]];
    let is_near = |expected: f64| value == expected || (value / expected - 1.0).abs() < 1e-9;
    assert!(expected.value.is_none_or(is_near), "{case}: {value}");
}

#[test]
fn each_kind_of_table_is_read_rightly_or_refused() {
    for_each_case(|Case { title, file, flags, outcome }| {
        if let Some(words) = outcome.strip_prefix("refused ") {
            return assert_refused(summary(file, flags), &words.split(' ').collect::<Vec<_>>());
        }
        let (outcome, value) = outcome.split_once(" = ").unwrap_or((outcome, ""));
        let [problems, algorithms, best] = outcome.splitn(3, ' ').collect::<Vec<_>>()[..] else {
            panic!("{title}")
        };
        let expected = Expected {
            problems: problems.parse().unwrap(),
            algorithms: algorithms.parse().ok(),
            best,
            value: value.parse().ok(),
        };
        let saved = file.with_extension("json").display().to_string();
        let first = [&flags[..], &["--save-reading".into(), saved.clone()]].concat();
        // These belong to the write and to the files, and not to the reading.
        let given = |name: &'static str| flags.iter().skip_while(move |flag| *flag != name).take(2);
        let of_write = ["--cutoff", "--on-conflict"].into_iter().flat_map(given);
        let kept = of_write.chain(flags.iter().filter(|flag| flag.starts_with("--missing="))).cloned();
        let again: Vec<String> = kept.chain(["--reading".into(), saved]).collect();
        for flags in [first, again] {
            let case = format!("{title} with {flags:?}");
            assert_summary(
                &summary(file, &flags).unwrap_or_else(|error| panic!("{case}: {error}")),
                &expected,
                &case,
            );
        }
    });
}

#[test]
#[ignore = "reads ../shared"]
fn the_shared_cases_are_read_rightly() {
    let list = std::fs::read_to_string(shared("cases/readings.tsv")).unwrap();
    for line in list.lines().skip(1) {
        let [file, flags, problems, algorithms, best, value, error_names] =
            line.split('\t').collect::<Vec<_>>()[..]
        else {
            panic!("{line}")
        };
        let expected = Expected {
            problems: problems.parse().unwrap(),
            algorithms: algorithms.parse().ok(),
            best,
            value: value.parse().ok(),
        };
        match summary(&shared("cases/readings").join(file), &words(flags)) {
            Ok(summary) => assert_summary(&summary, &expected, file),
            Err(error) if error_names.is_empty() => panic!("{error}"),
            Err(error) => assert_says(&error.to_string(), &[error_names, "--"]),
        }
    }
}

#[test]
fn an_offer_leaves_out_a_count_that_follows_from_the_other_columns() {
    let scratch = Scratch::new();
    let mut text = String::from("target,model,scheme,r2,n\n");
    for (scheme, count) in [("near", 90), ("far", 90), ("late", 20)] {
        for (target, model) in [("x", "a"), ("x", "b"), ("y", "a"), ("y", "b")] {
            text += &format!("{target},{model},{scheme},0.5,{count}\n");
        }
    }
    let error = summary(&scratch.file("a.csv", text), &[]).unwrap_err();
    assert_eq!(offers(&error)[1].flags, words("--column problem=target --column problem=scheme"));
}
