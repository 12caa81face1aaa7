//! What is stored counts as it was given: who owns a value, what a removal takes, and which runs count.

use std::path::Path;

use super::lab::*;

const ARM: &str = "problem,algorithm,accuracy\np,a,0.9\np,b,0.95\nq,a,0.5\nq,b,0.4\n";
/// Only `b` on `p` differs.
const X86: &str = "problem,algorithm,accuracy\np,a,0.9\np,b,0.8\nq,a,0.5\nq,b,0.4\n";

/// A folder in which the command works on the file `store`.
struct Lab(tempfile::TempDir);

impl Lab {
    fn new() -> Self {
        Self(tempfile::tempdir().unwrap())
    }

    /// A store of the last release. `x86` repeated the run of `a` on `p`. On `v`, version 1.0 of `a` came
    /// after 2.0, and `c` has no accuracy. The step `probe` requires `parse`, which was removed.
    fn of_last_release() -> Self {
        let lab = Self::new();
        let packed =
            std::fs::File::open(crate::support::local("tests/fixtures/format-2/old-rules.whichalgo.gz"));
        let mut store = std::fs::File::create(lab.path().join("store")).unwrap();
        std::io::copy(&mut flate2::read::GzDecoder::new(packed.unwrap()), &mut store).unwrap();
        lab
    }

    fn path(&self) -> &Path {
        self.0.path()
    }

    fn file(&self, name: &str, text: &str) {
        std::fs::write(self.path().join(name), text).unwrap();
    }

    #[track_caller]
    fn run(&self, arguments: &str) -> String {
        succeed(self.path(), &format!("{arguments} --store store --format csv"))
    }

    #[track_caller]
    fn refuse(&self, arguments: &str, part: &str) {
        fail(self.path(), &format!("{arguments} --store store"), 1, part);
    }

    #[track_caller]
    fn ingest(&self, results: &str, flags: &str) {
        self.file("results.csv", results);
        self.run(&format!("ingest --results results.csv {flags}"));
    }

    /// Some columns of an exported table, a row to a string.
    #[track_caller]
    fn rows(&self, table: &str, columns: &[&str]) -> Vec<String> {
        let text = self.run(&format!("export --table {table}"));
        let mut reader = csv::Reader::from_reader(text.as_bytes());
        let header = reader.headers().unwrap().clone();
        let position = |name: &&str| header.iter().position(|own| own == *name).unwrap();
        let positions: Vec<usize> = columns.iter().map(position).collect();
        let line =
            |row: csv::StringRecord| positions.iter().map(|&at| &row[at]).collect::<Vec<_>>().join(" ");
        reader.records().map(|row| line(row.unwrap())).collect()
    }

    #[track_caller]
    fn runs(&self, flags: &str) -> Vec<String> {
        self.rows(&format!("runs {flags}"), &["problem", "algorithm", "accuracy"])
    }

    /// Puts a restored dump in the store's place.
    fn restore(&self) {
        self.run("dump --out dump");
        std::fs::remove_file(self.path().join("store")).unwrap();
        self.run("ingest --dump dump");
    }
}

fn rows_of(results: &str) -> Vec<String> {
    results.lines().skip(1).map(|line| line.replace(',', " ")).collect()
}

#[test]
fn every_ingest_owns_the_runs_that_it_gave() {
    for (second, rule) in [(X86, "replace"), (X86, "keep"), (ARM, "error")] {
        let lab = Lab::new();
        lab.ingest(ARM, "--tag machine=arm");
        lab.ingest(second, &format!("--tag machine=x86 --on-conflict {rule}"));
        assert_eq!(lab.runs(""), rows_of(if rule == "keep" { ARM } else { second }));
        lab.restore();
        assert_eq!(lab.runs("--where machine=arm"), rows_of(ARM), "{rule}");
        assert_eq!(lab.runs("--where machine=x86"), rows_of(second), "{rule}");
        lab.run("remove --ingest 1");
        assert_eq!(lab.runs(""), rows_of(second), "{rule}");
        lab.run("check");
    }
}

#[test]
fn an_old_night_goes_without_the_facts_that_later_ones_repeated() {
    let lab = Lab::new();
    lab.file("features.csv", "problem,size\np,3\nq,4\n");
    lab.file("parameters.csv", "algorithm,depth\na,2\n");
    lab.file("steps.csv", "step,features\nparse,size\n");
    let facts = "--features features.csv --parameters parameters.csv --steps steps.csv --on-conflict replace";
    for (night, results) in [ARM, X86, X86].into_iter().enumerate() {
        lab.ingest(results, &format!("{facts} --batch night-{night}"));
    }
    lab.run("remove --ingest 2");
    assert_eq!(lab.runs(""), rows_of(X86));
    lab.run("remove --ingest 1");
    assert_eq!(lab.runs(""), rows_of(X86));
    assert_eq!(lab.rows("features", &["size"]), ["3.0", "4.0"]);
    assert_eq!([lab.rows("parameters", &["depth"]), lab.rows("steps", &["step"])], [["2.0"], ["parse"]]);
}

#[test]
fn a_merge_keeps_the_owners_and_a_second_one_adds_nothing() {
    let other = Lab::new();
    other.ingest(ARM, "--tag machine=arm");
    other.ingest(X86, "--tag machine=x86 --on-conflict replace");
    let lab = Lab::new();
    std::fs::copy(other.path().join("store"), lab.path().join("other")).unwrap();
    lab.ingest(X86, "--tag machine=mine");
    for _ in 0..2 {
        lab.run("merge other");
        assert_eq!(lab.rows("ingests", &["tag.machine"]), ["mine", "arm", "x86"]);
    }
    assert_eq!(lab.runs(""), rows_of(X86));
    assert_eq!(lab.runs("--where machine=arm"), rows_of(ARM));
    assert_eq!(lab.runs("--where machine=x86"), rows_of(X86));
}

#[test]
fn merged_runs_of_a_further_algorithm_keep_their_history() {
    let other = Lab::new();
    other.ingest("problem,algorithm,accuracy\np,c,0.25\n", "");
    other.ingest("problem,algorithm,auc\np,c,0.75\n", "");
    let lab = Lab::new();
    std::fs::copy(other.path().join("store"), lab.path().join("other")).unwrap();
    lab.ingest(ARM, "");
    lab.run("merge other");
    lab.run("remove --ingest 2");
    assert_eq!(lab.rows("runs --algorithms c", &["accuracy", "auc"]), [" 0.75"]);
}

#[test]
fn a_merge_keeps_another_labs_batch_of_the_same_name() {
    let other = Lab::new();
    other.ingest("problem,algorithm,accuracy\nr,a,0.25\n", "--batch night-1");
    let lab = Lab::new();
    std::fs::copy(other.path().join("store"), lab.path().join("other")).unwrap();
    lab.ingest(ARM, "--batch night-1");
    for rule in ["error", "error", "append"] {
        lab.run(&format!("merge other --on-conflict {rule}"));
        assert_eq!(lab.runs("--where problem=r"), ["r a 0.25"]);
    }
}

#[test]
fn a_store_of_the_last_release_answers_by_the_present_rules() {
    let lab = Lab::of_last_release();
    for job in ["check", "compact", "check"] {
        assert_eq!(lab.runs("--where machine=x86"), ["p a 0.9", "p b 0.8", "p c 0.6"]);
        assert_eq!(lab.rows("ranks", &["problem", "a", "b", "c"])[1], "v 1.0 2.0 ");
        lab.run(job);
    }
    fail(lab.path(), "export --store store --table runs --where machine=x86", 0, "ingest 2 repeated");
    lab.refuse("remove --ingest 1", "ingest 2 relies");
}

#[test]
fn the_flags_of_a_removal_narrow_each_other() {
    let lab = Lab::new();
    lab.file("labels.csv", "problem,a,b\nr,1,0\n");
    lab.file("costs.csv", "problem,parse\np,1\nq,2\n");
    lab.ingest(ARM, "--labels labels.csv --step-costs costs.csv");
    lab.refuse("remove --ingest 1 --problem p", "cannot narrow");
    lab.run("remove --problem p --algorithm a");
    lab.run("remove --problem q --step parse");
    lab.run("remove --algorithm b --labels");
    assert_eq!(lab.runs(""), ["p b 0.95", "q a 0.5", "q b 0.4"]);
    assert_eq!(lab.rows("step-costs", &["problem", "step"]), ["p parse"]);
    assert_eq!(lab.rows("labels", &["problem", "b"]).last().unwrap(), "r ");
}

#[test]
fn a_stored_direction_changes_only_in_a_write_of_its_own() {
    let lab = Lab::new();
    lab.ingest("problem,algorithm,zork\np,a,1\np,b,2\n", "--maximize");
    lab.file("more.csv", "problem,algorithm,zork\nq,a,1\nq,b,2\n");
    for flags in ["--minimize", "--minimize=zork", "--metric zork --minimize"] {
        lab.refuse(&format!("ingest --results more.csv {flags}"), "would reverse the ranks");
    }
    assert_eq!(lab.rows("ranks", &["a", "b"]), ["2.0 1.0"]);
    lab.run("ingest --minimize=zork");
    lab.run("ingest --results more.csv --minimize");
    assert_eq!(lab.rows("ranks", &["a", "b"]), ["1.0 2.0"; 2]);
}

#[test]
fn a_store_with_an_open_requirement_is_restored_merged_and_salvaged() {
    let emptied = Lab::new();
    emptied.file("steps.csv", "step,requires\nprobe,parse\n");
    emptied.file("costs.csv", "problem,parse\np,1\n");
    emptied.ingest(ARM, "--steps steps.csv --step-costs costs.csv");
    emptied.run("remove --problem p --step parse --dry-run");
    emptied.run("remove --problem p");
    for lab in [emptied, Lab::of_last_release()] {
        let runs = lab.runs("");
        lab.run("check --salvage salvaged");
        lab.file("own.csv", "problem,algorithm,accuracy\nown,a,0.5\n");
        succeed(lab.path(), "ingest --store used --results own.csv");
        succeed(lab.path(), "merge store --store used");
        lab.restore();
        assert_eq!(lab.runs(""), runs);
        assert_eq!(lab.rows("steps", &["step", "requires"]), ["probe parse"]);
    }
}

#[test]
fn a_step_that_another_requires_goes_only_with_that_one() {
    let lab = Lab::new();
    lab.file("steps.csv", "step,requires\nprobe,parse\n");
    lab.file("costs.csv", "problem,parse\np,1\n");
    lab.run("ingest --steps steps.csv --step-costs costs.csv");
    lab.refuse("remove --step parse", "requires \"parse\"");
    lab.run("remove --step parse --step probe");
}

#[test]
fn a_run_without_the_metric_is_unknown_under_it() {
    let lab = Lab::new();
    let results = "problem,algorithm,fold,accuracy,auc,status\n\
        p,a,0,0.9,,ok\np,a,1,0.9,,crash\np,b,0,0.8,0.75,ok\np,b,1,0.8,,ok\np,c,0,0.7,0.5,ok\np,d,0,,,crash\n";
    lab.ingest(results, "");
    assert_eq!(lab.rows("ranks --metric auc", &["a", "b", "c", "d"]), [" 1.0 2.0 3.0"]);
    assert_eq!(lab.rows("summary --metric auc", &["algorithm", "value"])[0], "b 0.75");
}

#[test]
fn the_highest_version_counts_whatever_the_order_of_ingest() {
    let ordered = [
        ["1.0", "2.0"],
        ["1.9", "1.10"],
        ["v9", "10"],
        ["2.0rc1", "2.0"],
        ["2.0.0-beta.2", "2.0.0-beta.11"],
        ["2.0", "2.0.post1"],
        ["1.4-3-g1f2e", "1.5+cu12"],
        ["2031-09-30", "2031-10-01"],
        ["cplex-12.9", "cplex-12.10"],
    ];
    let unordered = [["9f2c1ab", "1a2b3c4"], ["main", "fix"], ["12e4567", "11b4567"]];
    let pairs = || ordered.iter().chain(&unordered).enumerate();
    for order in [[0, 1], [1, 0]] {
        let lab = Lab::new();
        for which in order {
            let line =
                |(number, pair): (usize, &[&str; 2])| format!("p{number:02},a,{},{which}\n", pair[which]);
            lab.ingest(
                &format!("problem,algorithm,version,accuracy\n{}", pairs().map(line).collect::<String>()),
                "",
            );
        }
        let last = format!("{}.0", order[1]);
        let expected = [vec!["1.0"; ordered.len()], vec![&last; unordered.len()]].concat();
        assert_eq!(lab.rows("summary", &["value"]), expected);
    }
}

#[test]
fn the_default_metric_goes_with_the_first_ingest() {
    for first in ["problem,algorithm,rmse\np,a,1\n", "problem,algorithm,memory,runtime\np,a,5,1\n"] {
        let lab = Lab::new();
        lab.ingest(first, "");
        lab.ingest("problem,algorithm,accuracy,rmse,memory,runtime\nq,a,0.9,2,7,2\nq,b,0.8,1,6,1\n", "");
        lab.run("remove --ingest 1");
        assert_eq!(lab.rows("ranks", &["a", "b"]), ["1.0 2.0"], "{first}");
    }
}

#[test]
fn two_openml_datasets_of_one_name_stay_apart_across_files() {
    let export = |id: u32, setup: u32| {
        format!(
            "setup_id,flow_name,data_id,data_name,function,value\n{setup},J48,{id},iris,predictive_accuracy,0.5\n"
        )
    };
    let lab = Lab::new();
    lab.file("first.csv", &export(61, 1));
    lab.ingest(&export(969, 2), "--results first.csv");
    lab.ingest(&export(61, 3), "");
    lab.ingest(&export(969, 4), "");
    let expected = [
        "iris J48 setup=2",
        "iris J48 setup=4",
        "iris data_id=61 J48 setup=1",
        "iris data_id=61 J48 setup=3",
    ];
    assert_eq!(lab.rows("runs", &["problem", "algorithm"]), expected);
}

#[test]
fn the_parameters_1_and_1_point_0_stay_apart() {
    let trials = |shares: &[&str]| {
        let lines: String = shares.iter().map(|share| format!("0.5,{share},COMPLETE\n")).collect();
        format!("value,params_share,state\n{lines}")
    };
    for files in [vec![trials(&["1", "1.0"])], vec![trials(&["1.0"]), trials(&["1"])]] {
        let lab = Lab::new();
        files.iter().for_each(|file| lab.ingest(file, "--maximize"));
        lab.restore();
        assert_eq!(lab.rows("parameters", &["algorithm", "share"]), ["share=1 1", "share=1.0 1.0"]);
    }
    // pandas pads the whole numbers of a column that has a gap.
    let lab = Lab::new();
    lab.ingest(&trials(&["1"]), "--maximize");
    lab.ingest(&trials(&["1.0", ""]), "");
    assert_eq!(lab.rows("parameters", &["algorithm"]), ["(no settings)", "share=1"]);
}
