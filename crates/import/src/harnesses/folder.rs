//! The files of results in a folder.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};

use whichalgo_core::error::{Error, Result, bail, list_names};
use whichalgo_core::message::{Notice, notice};
use whichalgo_tables::Source;

use crate::Destination;

/// Of one result in several formats, the earlier is read, as it keeps more.
const TABLE_ENDINGS: [&str; 10] =
    ["json", "jsonl", "ndjson", "parquet", "arrow", "feather", "csv", "tsv", "arff", "xlsx"];
/// These are mostly prose, and are read only if a harness wrote them.
const TEXT_ENDINGS: [&str; 4] = ["txt", "log", "out", "md"];
/// asv describes its benchmarks and machines beside the results.
const ASV_DESCRIPTIONS: [&str; 2] = ["benchmarks.json", "machine.json"];

/// A file to read.
pub(crate) struct File {
    pub source: Source,
    /// What the user named: the file, or a folder above it.
    pub(super) given: Source,
    /// Whether it is left out unless a harness wrote it.
    pub may_be_prose: bool,
    pub(super) is_criterion_sample: bool,
}

impl File {
    pub fn new(source: &Source) -> Self {
        Self {
            source: source.clone(),
            given: source.clone(),
            may_be_prose: false,
            is_criterion_sample: false,
        }
    }
}

/// The sources, with the files of each folder in its place.
pub(crate) fn files(sources: &[Source], destination: &mut dyn Destination) -> Result<Vec<File>> {
    let mut files = Vec::new();
    let mut notices = Vec::new();
    for source in sources {
        files.extend(files_of(source, &mut notices)?);
    }
    notices.into_iter().for_each(|notice| destination.notice(notice));
    Ok(files)
}

/// The source itself, or the results below it if it is a folder, in the order of their names.
fn files_of(source: &Source, notices: &mut Vec<Notice>) -> Result<Vec<File>> {
    let Some(folder) = source.path().filter(|path| path.is_dir()) else {
        return Ok(vec![File::new(source)]);
    };
    let mut paths = Vec::new();
    walk(folder, &mut paths)?;
    paths.sort();
    let samples = criterion_samples(&paths);
    let is_criterion_sample = !samples.is_empty();
    let paths = if is_criterion_sample {
        outside_criterion(&paths, &samples, notices)
    } else {
        results(&paths, notices)
    };
    if paths.is_empty() {
        let folder = folder.display();
        bail!([File: folder], "{folder} holds no results; run the benchmarks first, or name the files");
    }
    let file = |path: PathBuf| File {
        may_be_prose: TEXT_ENDINGS.contains(&ending(&path).as_str()),
        is_criterion_sample: samples.binary_search(&path).is_ok(),
        source: path.into(),
        given: source.clone(),
    };
    Ok(paths.into_iter().map(file).collect())
}

/// Hidden files, the lock files of spreadsheets and links to folders are passed over.
fn walk(folder: &Path, paths: &mut Vec<PathBuf>) -> Result<()> {
    let unreadable = |error| Error::io("read", folder, error);
    for entry in folder.read_dir().map_err(unreadable)? {
        let entry = entry.map_err(unreadable)?;
        if entry.file_name().to_string_lossy().starts_with(['.', '~']) {
            continue;
        }
        if entry.file_type().map_err(unreadable)?.is_dir() {
            walk(&entry.path(), paths)?;
        } else if entry.path().is_file() {
            paths.push(entry.path());
        }
    }
    Ok(())
}

fn file_name(path: &Path) -> &str {
    path.file_name().and_then(|name| name.to_str()).unwrap_or_default()
}

fn ending(path: &Path) -> String {
    let name = file_name(path).to_lowercase();
    name.trim_end_matches(".gz").rsplit_once('.').map_or("", |(_, ending)| ending).into()
}

/// Criterion keeps each benchmark's last run in `new`, beside `base` and the saved baselines.
fn criterion_samples(paths: &[PathBuf]) -> Vec<PathBuf> {
    let has = |path: &Path, sibling: &str| paths.binary_search(&path.with_file_name(sibling)).is_ok();
    let is_new = |path: &Path| path.parent().is_some_and(|run| file_name(run) == "new");
    let is_sample = |path: &&PathBuf| match file_name(path) {
        "sample.json" => has(path, "benchmark.json"),
        "raw.csv" => is_new(path) && !(has(path, "sample.json") && has(path, "benchmark.json")),
        _ => false,
    };
    let mut samples: Vec<PathBuf> = paths.iter().filter(is_sample).cloned().collect();
    if samples.iter().any(|path| is_new(path)) {
        samples.retain(|path| is_new(path));
    }
    samples
}

/// Criterion's samples, and the results that lie beside its own files.
fn outside_criterion(paths: &[PathBuf], samples: &[PathBuf], notices: &mut Vec<Notice>) -> Vec<PathBuf> {
    const OWN: [&str; 5] = ["benchmark.json", "estimates.json", "raw.csv", "sample.json", "tukey.json"];
    let others: Vec<PathBuf> = paths.iter().filter(|path| !OWN.contains(&file_name(path))).cloned().collect();
    [samples.to_vec(), results(&others, notices)].concat()
}

fn results(paths: &[PathBuf], notices: &mut Vec<Notice>) -> Vec<PathBuf> {
    let is_asv = paths.iter().any(|path| file_name(path) == "machine.json");
    let mut by_result = BTreeMap::<PathBuf, Vec<(usize, &PathBuf)>>::new();
    for path in paths.iter().filter(|path| !(is_asv && ASV_DESCRIPTIONS.contains(&file_name(path)))) {
        let ending = ending(path);
        if let Some(rank) = TABLE_ENDINGS.iter().chain(&TEXT_ENDINGS).position(|known| *known == ending) {
            by_result.entry(result_of(path)).or_default().push((rank, path));
        }
    }
    let mut kept = Vec::new();
    let mut twins = Vec::new();
    for mut formats in by_result.into_values() {
        // BenchmarkDotNet's `full` comes before its `brief`.
        formats.sort_by_key(|&(rank, path)| (rank, std::cmp::Reverse(path)));
        kept.push(formats[0].1.clone());
        twins.extend(formats[1..].iter().map(|(_, path)| file_name(path)));
    }
    if !twins.is_empty() {
        notices.push(notice!(
            LeftOut,
            "left out {}, as a file of the same name in another format is read",
            list_names(twins)
        ));
    }
    kept
}

/// Equal for the formats of one result. BenchmarkDotNet writes `Sort-report.csv` beside `Sort-report-full.json`.
fn result_of(path: &Path) -> PathBuf {
    const EXPORTS: [&str; 6] =
        ["-full-compressed", "-brief-compressed", "-full", "-brief", "-github", "-default"];
    let stem = Source::from(path).stem();
    let bare =
        EXPORTS.iter().find_map(|export| stem.strip_suffix(export)).filter(|bare| bare.ends_with("-report"));
    path.with_file_name(bare.unwrap_or(&stem))
}
