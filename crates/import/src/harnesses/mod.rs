//! Reads what benchmark harnesses write.
//!
//! A file in `formats` turns one harness's output into `Benchmark`s. All those of an ingest are then read together:
//! `roles` and `cases` find what their names mean, `evidence` says whether that is sure, `doubts` asks where it is not,
//! `problems` names the problems, and `store` adds the runs.

mod answers;
mod benchmark;
mod cases;
mod crossing;
mod doubts;
mod evidence;
mod folder;
mod formats;
mod notices;
mod pattern;
mod problems;
mod roles;
mod sizes;
mod store;
mod summary;
mod words;

use std::collections::BTreeMap;

use whichalgo_core::error::{Error, Result, counted};
use whichalgo_core::facts::Run;
use whichalgo_core::message::{Field, Message, Notice, notice, setting};
use whichalgo_tables::{ReadOptions, Rows, Source};

use self::benchmark::{Argument, Benchmark};
pub(crate) use self::folder::{File, files};
use self::formats::{Contents, Format};
use self::pattern::Pattern;
use crate::Inputs;
use crate::doubt::Doubt;
use crate::reading::ColumnRole;

/// The benchmarks in the files of one ingest.
pub(crate) struct Suite<'a> {
    inputs: &'a Inputs,
    options: &'a ReadOptions,
    /// The first file or folder that was given, whoever wrote it.
    given: Option<String>,
    reports: Vec<Report>,
    benchmarks: Vec<Benchmark>,
    /// For each benchmark, its position in `reports`.
    report_of: Vec<usize>,
    notices: Vec<Notice>,
}

/// One file that a harness wrote.
struct Report {
    format: &'static Format,
    name: String,
    /// The file itself, or the folder that Criterion keeps it in.
    source: Source,
    /// What the user gave, which may be a folder.
    given: String,
}

impl<'a> Suite<'a> {
    pub fn new(inputs: &'a Inputs, options: &'a ReadOptions) -> Self {
        Self {
            inputs,
            options,
            given: None,
            reports: Vec::new(),
            benchmarks: Vec::new(),
            report_of: Vec::new(),
            notices: Vec::new(),
        }
    }

    /// Takes the file's benchmarks if a harness wrote it, and otherwise gives it back as a table.
    pub fn read(&mut self, file: &File) -> Result<Option<Rows>> {
        let name = file.source.to_string();
        self.given.get_or_insert_with(|| file.given.to_string());
        let (format, benchmarks) = match formats::read(file, self.options, self.inputs, &mut self.notices)? {
            Contents::Benchmarks(format, benchmarks) => (format, benchmarks),
            Contents::Table(rows) => return Ok(Some(*rows)),
            Contents::Other => {
                self.notices.push(notice!(LeftOut, "left out, as no harness wrote it").in_file(&name));
                return Ok(None);
            }
        };
        if benchmarks.is_empty() {
            let message = format!("it is {}, but holds no timing; run the benchmarks again", format.name);
            return Err(Error::input(message).in_file(&name));
        }
        self.report_of.extend(benchmarks.iter().map(|_| self.reports.len()));
        self.benchmarks.extend(benchmarks);
        let source = if file.is_criterion_sample { &file.given } else { &file.source };
        self.reports.push(Report { format, name, source: source.clone(), given: file.given.to_string() });
        Ok(None)
    }

    /// Calls `check` with the name of each file's format.
    pub fn check_harnesses(&self, check: impl Fn(&str) -> Result<()>) -> Result<()> {
        self.reports
            .iter()
            .try_for_each(|report| check(report.format.name).map_err(|error| error.in_file(&report.name)))
    }

    fn is_empty(&self) -> bool {
        self.benchmarks.is_empty()
    }

    /// Calls `each` with every run, and returns the notices.
    pub fn each_run(mut self, each: &mut dyn FnMut(&Run<'_>) -> Result<()>) -> Result<Vec<Notice>> {
        let layout = self.layout(false)?;
        self.pass_runs(&layout, &mut |_, run| each(run))?;
        Ok(self.notices)
    }

    /// With `appends`, a benchmark that several files hold has the samples of all.
    fn layout(&mut self, appends: bool) -> Result<problems::Layout> {
        self.tell_machines_apart();
        self.apply_settings()?;
        self.keep_latest_commits();
        self.merge_repeats(appends)?;
        let cases = roles::settle(&mut self.benchmarks, self.inputs)
            .and_then(|()| cases::of(&self.benchmarks, self.inputs))
            .map_err(|error| error.in_file(&self.reports[0].given))?;
        problems::Layout::new(self, cases)
    }

    fn report(&self, benchmark: usize) -> &Report {
        &self.reports[self.report_of[benchmark]]
    }

    /// Times from two machines are no repetitions of each other.
    fn tell_machines_apart(&mut self) {
        let mut machines = self.benchmarks.iter().filter_map(|benchmark| benchmark.origin.machine.as_ref());
        let first = machines.next();
        if machines.all(|machine| Some(machine) == first) {
            return;
        }
        for benchmark in &mut self.benchmarks {
            let machine = benchmark.origin.machine.as_deref();
            benchmark.arguments.extend(machine.map(|machine| Argument::setting("machine", machine, false)));
        }
    }

    fn apply_settings(&mut self) -> Result<()> {
        let patterns = self.inputs.names.iter().map(|text| Pattern::new(text)).collect::<Result<Vec<_>>>()?;
        let labels = self.labels();
        for (benchmark, &report) in self.benchmarks.iter_mut().zip(&self.report_of) {
            if !patterns.is_empty() {
                self.inputs.usage.record("names");
                let name = &self.reports[report].name;
                roles::apply_patterns(benchmark, &patterns).map_err(|error| error.in_file(name))?;
            }
            roles::name_arguments(benchmark);
            roles::apply_mappings(benchmark, &labels[report], self.inputs);
        }
        Ok(())
    }

    /// What each report is called as an algorithm: by its stem, or in full where two share one.
    fn labels(&self) -> Vec<String> {
        let mut by_stem = BTreeMap::new();
        let has_own_stem = |report: &Report| {
            let name = report.source.to_string();
            *by_stem.entry(report.source.stem()).or_insert_with(|| name.clone()) == name
        };
        let are_distinct = self.reports.iter().all(has_own_stem);
        let label =
            |report: &Report| if are_distinct { report.source.stem() } else { report.source.to_string() };
        self.reports.iter().map(label).collect()
    }

    /// Of a benchmark's history only the end describes the code as it is.
    fn keep_latest_commits(&mut self) {
        let moment = |benchmark: &Benchmark| benchmark.origin.time.unwrap_or(f64::MIN);
        let mut latest = BTreeMap::<String, &Benchmark>::new();
        for benchmark in self.benchmarks.iter().filter(|benchmark| benchmark.origin.commit.is_some()) {
            let known = latest.entry(benchmark.identity()).or_insert(benchmark);
            if moment(benchmark) >= moment(known) {
                *known = benchmark;
            }
        }
        let is_current = |benchmark: &Benchmark| {
            let commit = &benchmark.origin.commit;
            commit.is_none() || latest[&benchmark.identity()].origin.commit == *commit
        };
        let keep: Vec<bool> = self.benchmarks.iter().map(is_current).collect();
        if let count @ 1.. = keep.iter().filter(|is_kept| !**is_kept).count() {
            let results = counted(count, "result");
            let notice =
                notice!(LeftOut, "left out {results} of earlier commits, as each benchmark's latest counts");
            self.notices.push(notice.about(Field::Count, count));
            self.retain(&keep);
        }
    }

    /// Leaves one entry for each benchmark, with all its samples.
    fn merge_repeats(&mut self, appends: bool) -> Result<()> {
        self.merge_neighbours();
        let mut firsts = BTreeMap::new();
        let mut keep = vec![false; self.benchmarks.len()];
        for (position, is_kept) in keep.iter_mut().enumerate() {
            let first = *firsts.entry(self.benchmarks[position].identity()).or_insert(position);
            *is_kept = first == position;
            if appends && first != position {
                self.move_samples(position, first);
            } else if self.benchmarks[first].samples != self.benchmarks[position].samples {
                return Err(self.in_two_runs(first, position));
            }
        }
        self.retain(&keep);
        Ok(())
    }

    /// A harness writes the repetitions of a benchmark together, so one that comes back later is of another run.
    fn merge_neighbours(&mut self) {
        let mut keep = vec![true; self.benchmarks.len()];
        let mut first = 0;
        for (position, is_kept) in keep.iter_mut().enumerate().skip(1) {
            let key = |at: usize| (self.report_of[at], self.benchmarks[at].identity());
            *is_kept = key(first) != key(position);
            if *is_kept {
                first = position;
            } else {
                self.move_samples(position, first);
            }
        }
        self.retain(&keep);
    }

    fn move_samples(&mut self, from: usize, to: usize) {
        let samples = std::mem::take(&mut self.benchmarks[from].samples);
        self.benchmarks[to].samples.extend(samples);
    }

    fn in_two_runs(&self, first: usize, again: usize) -> Error {
        let name = &self.benchmarks[first].full_name;
        let (finding, once_apart) = if self.report_of[first] == self.report_of[again] {
            ("comes twice, as in two runs".into(), ", once you have put each run in a file of its own")
        } else {
            (format!("is also in {}", self.report(first).name), "")
        };
        let by_source = |role: ColumnRole| [setting("column").to(format_args!("{role}={}", roles::SOURCE))];
        let message =
            Doubt::new(format!("{name:?} {finding}; if one is of a later commit, give only that one"))
                .reading(
                    format_args!("they are of different implementations{once_apart}"),
                    by_source(ColumnRole::Algorithm),
                )
                .reading(
                    format_args!("they are of different machines or inputs{once_apart}"),
                    by_source(ColumnRole::Problem),
                )
                .reading(
                    "they repeat the same code on the same machine and input",
                    [setting("on_conflict").to("append")],
                );
        Error::input(Message::from(message)).in_file(&self.report(again).name)
    }

    fn retain(&mut self, keep: &[bool]) {
        let all = std::mem::take(&mut self.benchmarks).into_iter().zip(std::mem::take(&mut self.report_of));
        (self.benchmarks, self.report_of) =
            all.zip(keep).filter_map(|(entry, is_kept)| is_kept.then_some(entry)).unzip();
    }
}
