//! What benchmark harnesses write becomes tasks, algorithms, features and repetitions.

use std::collections::BTreeMap;
use std::io::Write;
use std::path::PathBuf;
use std::process::{Command, Stdio};

use whichalgo::reading::{ColumnRole, Reading};
use whichalgo::{CompileOptions, Database, Inputs, OnConflict, StoreTable, WriteOptions};

use crate::inputs::{Ingested, Scratch, assert_refused, assert_says, ingest, ingest_with};
use crate::support::{local, run};

fn fixture(name: &str) -> PathBuf {
    local("tests/fixtures/harnesses").join(name)
}

fn read(name: &str) -> Ingested {
    ingest(&Inputs::new().results(fixture(name))).unwrap()
}

fn case(name: &str) -> Ingested {
    ingest(&Inputs::new().results(local("tests/fixtures/cases/harnesses").join(name))).unwrap()
}

/// A line for each problem: `TASK | PROBLEM | ALGORITHMS`, from best to worst.
fn standings(store: &Ingested) -> Vec<String> {
    let mut by_problem = BTreeMap::<String, Vec<(String, String)>>::new();
    for line in store.lines(StoreTable::Summary, &["problem", "rank", "algorithm"]) {
        let [problem, rank, algorithm] = line.splitn(3, '|').collect::<Vec<_>>()[..] else {
            panic!("{line}")
        };
        by_problem.entry(problem.into()).or_default().push((rank.into(), algorithm.into()));
    }
    let problems = store.table(StoreTable::Problems);
    let tasks = problems.texts("task").unwrap_or(vec![String::new(); problems.row_count()]);
    let line = |(problem, task): (String, String)| {
        let mut ranked = by_problem[&problem].clone();
        ranked.sort();
        format!(
            "{task} | {problem} | {}",
            Vec::from_iter(ranked.into_iter().map(|(_, name)| name)).join(", ")
        )
    };
    let mut lines: Vec<String> =
        problems.texts("problem").unwrap().into_iter().zip(tasks).map(line).collect();
    lines.sort();
    lines
}

fn times(store: &Ingested, problem: &str, algorithm: &str) -> Vec<f64> {
    let lines = store.lines(StoreTable::Runs, &["problem", "algorithm", "runtime"]);
    lines
        .iter()
        .filter_map(|line| line.strip_prefix(&format!("{problem}|{algorithm}|"))?.parse().ok())
        .collect()
}

fn failures(store: &Ingested) -> Vec<String> {
    let mut lines = store.lines(StoreTable::Runs, &["problem", "algorithm", "status"]);
    lines.retain(|line| !line.ends_with("|ok"));
    lines.dedup();
    lines
}

#[track_caller]
fn assert_near(found: f64, expected: f64) {
    assert!((found / expected - 1.0).abs() < 1e-9, "{found} is not {expected}");
}

#[test]
fn each_kind_of_name_is_read_rightly_or_refused() {
    let text = std::fs::read_to_string(fixture("names.txt")).unwrap();
    for case in text.split("\n== ").skip(1) {
        let scratch = Scratch::new();
        let (title, rest) = case.split_once('\n').unwrap();
        let mut words = title.split(' ');
        let (expected, content): (Vec<&str>, Vec<&str>) =
            rest.lines().partition(|line| line.starts_with("-> "));
        let file = scratch.file(words.next().unwrap(), content.join("\n"));
        let store = scratch.path().join("store");
        let command = ["ingest", "--store", store.to_str().unwrap(), "--results", file.to_str().unwrap()];
        let result = run(command.into_iter().chain(words));
        if let Some(words) = expected[0].strip_prefix("-> refused ") {
            assert_refused(result, &words.split(' ').collect::<Vec<_>>());
            continue;
        }
        let notices = result.unwrap_or_else(|error| panic!("{title}: {error}")).notices;
        let mut expected: Vec<&str> = expected.iter().map(|line| &line[3..]).collect();
        expected.sort_unstable();
        assert_eq!(
            standings(&Ingested { database: Database::open(store).unwrap(), notices }),
            expected,
            "{title}"
        );
    }
}

#[test]
fn the_shared_cases_are_right() {
    let store = case("criterion");
    assert_eq!(store.lines(StoreTable::Features, &["size"]), ["1024.0", "4.0", "64.0"]);
    assert_eq!(store.lines(StoreTable::Problems, &["task"]), ["find"; 3]);
    assert_near(times(&store, "find size=4", "binary")[0], 357_539e-9 / 8283.0);
    assert_eq!(times(&store, "find size=64", "linear").len(), 10);

    let store = case("hyperfine-export.json");
    assert_eq!(standings(&store), [" | hyperfine-export | rg x big.txt, grep x big.txt"]);
    assert_eq!(times(&store, "hyperfine-export", "rg x big.txt"), [0.04, 0.05, 0.06]);

    let store = case("go-bench.txt");
    assert_eq!(standings(&store), ["sorts | sorts n=100 | Quick, Heap"]);
    assert_eq!(times(&store, "sorts n=100", "Quick"), [2100e-9]);
    assert_eq!(store.lines(StoreTable::Features, &["n"]), ["100.0"]);
    assert_says(&store.notices, &["\"Heap\" and \"Quick\" are compared", "task=function"]);

    let store = case("jmh-mixed-modes.csv");
    assert_eq!(standings(&store), ["Codec | Codec | fast, slow", "Hash | Hash | fast, slow"]);
    assert_eq!((failures(&store), times(&store, "Codec", "slow")), (vec![], vec![0.002]));

    let store = case("mean-said-left-out.md");
    assert_eq!(standings(&store), [" | N=100 | Loop, Linq", " | N=10000 | Loop, Linq"]);
    assert_eq!(times(&store, "N=10000", "Linq"), [91_260.6e-9]);
    assert!(!store.notices.contains("left out"), "{}", store.notices);

    let store = case("benchexec-wrong-verdict.csv");
    assert_eq!(
        standings(&store)[..2],
        [" | loop1.yml | Alpha 1.0, Beta 2.1", " | loop2.yml | Alpha 1.0, Beta 2.1"]
    );
    let failed = ["loop1.yml|Beta 2.1|wrong", "loop3.yml|Alpha 1.0|TIMEOUT", "loop4.yml|Beta 2.1|ERROR (1)"];
    assert_eq!(failures(&store), failed);
}

#[test]
fn criterions_folder_and_output_name_the_same_problems() {
    let [folder, output] = ["criterion", "criterion.txt"].map(read);
    assert_eq!(standings(&output)[0], "fib 20 | fib 20 | fib 20");
    assert_eq!(standings(&output)[1], "find | find size=1024 | binary search, branchless, linear");
    assert_eq!(times(&output, "find size=1024", "linear"), [6.8241e-6]);
    for table in [StoreTable::Problems, StoreTable::Features] {
        assert_eq!(folder.lines(table, &["problem"]), output.lines(table, &["problem"]));
    }
    let text = std::fs::read_to_string(fixture("criterion/find/linear/4/new/sample.json")).unwrap();
    let sample: serde_json::Value = serde_json::from_str(&text).unwrap();
    let [total, iterations] = ["times", "iters"].map(|key| sample[key][9].as_f64().unwrap());
    let stored = times(&folder, "find size=4", "linear");
    assert_eq!(stored.len(), 10, "the copy in `base` is no further run");
    assert_near(stored[9], total / iterations * 1e-9);
}

#[test]
fn criterions_early_samples_are_read() {
    let scratch = Scratch::new();
    scratch.file("g/f/new/benchmark.json", r#"{"group_id": "g", "function_id": "f", "value_str": null}"#);
    scratch.file("g/f/new/sample.json", "[[1.0, 2.0], [5.0, 12.0]]");
    assert_eq!(times(&ingest(&Inputs::new().results(scratch.path())).unwrap(), "g", "f"), [5e-9, 6e-9]);
}

#[test]
fn criterions_custom_measurement_is_no_time() {
    let scratch = Scratch::new();
    scratch.file("g/f/new/benchmark.json", r#"{"group_id": "g", "function_id": "f", "value_str": null}"#);
    scratch.file("g/f/new/sample.json", r#"{"iters": [2.0], "times": [10.0]}"#);
    let header =
        "group,function,value,throughput_num,throughput_type,sample_measured_value,unit,iteration_count";
    let measured_in = |unit: &str| {
        scratch.file("g/f/new/raw.csv", format!("{header}\ng,f,,,,10.0,{unit},2\n"));
        ingest(&Inputs::new().results(scratch.path()))
    };
    let reported_in = |unit: &str| {
        let row = format!("<td>Mean</td>\n<td class=\"ci-bound\">4.9 {unit}</td>\n<td>5.0 {unit}</td>");
        scratch.file("g/f/report/index.html", row);
        ingest(&Inputs::new().results(scratch.path()))
    };
    assert_refused(reported_in("cycles"), &["g/f", "cycles", "no time"]);
    assert_eq!(times(&reported_in("µs").unwrap(), "g", "f"), [5e-9]);
    assert_refused(measured_in("cycles"), &["g/f", "cycles", "no time"]);
    assert_eq!(times(&measured_in("s").unwrap(), "g", "f"), [5.0]);
}

#[test]
fn compile_takes_the_only_task_with_a_choice_and_never_guesses() {
    let store = read("criterion");
    let compile = |options: CompileOptions| store.database.snapshot().unwrap().compile(&options);
    assert_eq!(compile(CompileOptions::new()).unwrap().feature_names(), ["size"]);
    store
        .database
        .write(|transaction| transaction.add_inputs(&Inputs::new().results(fixture("go.txt"))))
        .unwrap();
    assert_refused(compile(CompileOptions::new()), &["\"Sort\"", "\"find\"", "task"]);
}

#[test]
fn libtest_keeps_sizes_and_panics() {
    let store = read("libtest.txt");
    assert_eq!(
        standings(&store),
        ["find | find size=4096 | binary, linear", "find | find size=64 | binary, linear, broken"]
    );
    assert_eq!(times(&store, "find size=4096", "linear"), [2095.73e-9]);
    assert_eq!(failures(&store), ["find size=64|broken|panic"]);
}

#[test]
fn go_keeps_counts_failures_and_the_machine() {
    let store = read("go.txt");
    assert_eq!(
        standings(&store),
        ["Sort | Sort n=100 | ints, stable, noisy, broken", "Sort | Sort n=1000 | ints, stable"]
    );
    assert_eq!(times(&store, "Sort n=100", "noisy"), [7409e-9, 7209e-9]);
    assert_eq!(failures(&store), ["Sort n=100|broken|failed"]);
    assert_eq!(store.lines(StoreTable::Ingests, &["tag.machine"]), ["AMD EPYC"]);
    assert!(store.lines(StoreTable::Runs, &["algorithm", "bytes_per_op"]).contains(&"ints|920.0".into()));
}

#[test]
fn google_benchmarks_fixtures_and_templates_are_algorithms() {
    let fill = "BM_fill | BM_fill len=256 | std::vector<int>, std::set<int>";
    let find = ["Find | Find size=4096 | Binary, Linear", "Find | Find size=512 | Binary, Linear, Broken"];
    for name in ["google.json", "google.txt", "google.csv"] {
        let store = read(name);
        let expected = [fill].into_iter().filter(|_| name != "google.csv").chain(find);
        assert_eq!(standings(&store), Vec::from_iter(expected), "{name}");
        assert_eq!(times(&store, "Find size=512", "Linear").len(), 2, "{name}");
        assert_eq!(failures(&store), ["Find size=512|Broken|error"], "{name}");
    }
    assert_near(times(&read("google.json"), "Find size=512", "Linear")[0], 0.166_700_385_924e-6);
}

#[test]
fn hyperfines_failed_command_comes_last() {
    let store = read("hyperfine.json");
    let expected = " | lines=20000 | sort -n -S2000 n{lines}.txt, sort n{lines}.txt, sort --bad n{lines}.txt";
    assert_eq!(standings(&store)[1], expected);
    assert_eq!(failures(&store)[0], "lines=2000|sort --bad n{lines}.txt|failed (2)");
    assert_eq!(standings(&store).len(), 2);
    assert_says(&read("hyperfine.csv").notices, &["cannot show failures", "--export-json"]);
}

#[test]
fn pytests_groups_and_parameters_say_what_competes() {
    let totals = ["test_total | test_total n=100 | sum, loop", "test_total | test_total n=1000 | sum, loop"];
    let store = read("pytest.json");
    assert_eq!(standings(&store), [&["join | join | test_join, test_plus"], &totals[..]].concat());
    assert_eq!(times(&store, "test_total n=100", "sum")[0], 8.465_999_599_138_74e-7);
    assert_eq!(standings(&read("pytest.csv"))[2..], totals);
}

#[test]
fn asv_tells_a_failure_from_a_skip_and_keeps_the_last_commit() {
    let store = read("asv");
    let expected = [
        "time_last | time_last n=10 | binary, linear, broken",
        "time_last | time_last n=1000 | binary, linear",
    ];
    assert_eq!(standings(&store)[1..], expected);
    assert_eq!(times(&store, "time_last n=1000", "linear").len(), 3);
    let commit = "7c4ecea7a34b2cb5b2dae9cc82830cd952cf4a15";
    assert_eq!(store.lines(StoreTable::Ingests, &["tag.commit", "tag.machine"]), [format!("{commit}|box")]);

    let scratch = Scratch::new();
    for (commit, date, time) in [("aa", 2, 5), ("bb", 1, 7)] {
        let text = format!(
            r#"{{"commit_hash": "{commit}", "date": {date}, "params": {{}}, "results": {{"m.time_f": {time}}}}}"#
        );
        scratch.file(&format!("{commit}.json"), text);
    }
    let store = ingest(&Inputs::new().results(scratch.path())).unwrap();
    assert_eq!(store.lines(StoreTable::Runs, &["version", "runtime"]), ["aa|5.0"]);
}

#[test]
fn benchexec_fails_the_verdicts_that_it_counted_as_incorrect() {
    let failed = [
        "a.yml|DummyTool no.Reach|wrong",
        "b.yml|DummyTool yes.Reach|wrong",
        "c.yml|DummyTool no.Reach|wrong",
    ];
    assert_eq!(failures(&read("benchexec.csv")), failed);

    let text = std::fs::read_to_string(fixture("benchexec.csv")).unwrap();
    let from_a_spreadsheet = format!("Results\n\n{}", text.replace('\t', ",").replace("true", "TRUE"));
    let scratch = Scratch::new();
    let store = ingest(&Inputs::new().results(scratch.file("table.csv", from_a_spreadsheet))).unwrap();
    assert_eq!(failures(&store), failed);
}

#[test]
fn benchexec_with_its_tasks_in_another_column_is_refused() {
    let scratch = Scratch::new();
    let text = "A\tA\ttool\nr\tr\trun set\nstatus\tcputime (s)\tc/\ntrue\t1\tx.c\n";
    assert_refused(ingest(&Inputs::new().results(scratch.file("table.csv", text))), &["the tasks first"]);
}

#[test]
fn benchexec_keeps_memory_in_any_unit() {
    let scratch = Scratch::new();
    let text = "tool\tA\tA\tB\tB\nrun set\tr\tr\tr\tr\nc/\tcputime (s)\tmemory\tcputime (s)\tmemUsage (GB)\n\
                x.c\t1\t4000000\t2\t0.5\n";
    let store = ingest(&Inputs::new().results(scratch.file("table.csv", text))).unwrap();
    assert_eq!(store.lines(StoreTable::Runs, &["algorithm", "memory_mb"]), ["A|4.0", "B|500.0"]);
}

#[test]
fn one_benchmark_in_two_files_needs_a_word() {
    let scratch = Scratch::new();
    scratch.file("old.txt", "BenchmarkScan/8-2 10 9 ns/op\n");
    scratch.file("new.txt", "BenchmarkScan/8-2 10 5 ns/op\n");
    scratch.file("README.md", "Run them on a quiet machine.\n");
    let inputs = Inputs::new().results(scratch.path());
    assert_refused(ingest(&inputs), &["old.txt", "new.txt", "algorithm=source", "append"]);
    let store = ingest_with(&inputs, &WriteOptions::new().on_conflict(OnConflict::Append)).unwrap();
    assert_eq!(times(&store, "size=8", "Scan"), [5e-9, 9e-9]);
    assert_says(&store.notices, &["README.md", "left out"]);
    let store = ingest(&inputs.column(ColumnRole::Algorithm, "source")).unwrap();
    assert_eq!(standings(&store), ["Scan | Scan size=8 | new, old"]);
}

#[test]
fn equal_times_of_appended_runs_all_count() {
    let run = |time: u32| {
        format!("test a ... bench: {time} ns/iter (+/- 1)\ntest b ... bench: 9 ns/iter (+/- 1)\n")
    };
    let scratch = Scratch::new();
    let inputs = Inputs::new().results(scratch.file("out", [4, 4, 7].map(run).concat()));
    let store = ingest_with(&inputs, &WriteOptions::new().on_conflict(OnConflict::Append)).unwrap();
    assert_eq!(times(&store, "a", "a"), [4e-9, 4e-9, 7e-9]);
}

#[test]
fn benchmarkdotnets_table_may_hold_only_failures() {
    let scratch = Scratch::new();
    let file = scratch.file("report.csv", "Method,Job,Mean,Error\nOpen,DefaultJob,NA,NA\n");
    assert_eq!(failures(&ingest(&Inputs::new().results(file)).unwrap()).len(), 1);
}

#[test]
fn files_as_problems_make_no_rivals() {
    let scratch = Scratch::new();
    scratch.file("arm.txt", "pkg: a/lib\nBenchmarkSortKeys-2 10 9 ns/op\nBenchmarkSortRows-2 10 8 ns/op\n");
    scratch.file("x86.txt", "pkg: a/lib\nBenchmarkSortKeys-2 10 5 ns/op\nBenchmarkSortRows-2 10 6 ns/op\n");
    let inputs = Inputs::new().results(scratch.path()).column(ColumnRole::Problem, "source");
    assert_eq!(standings(&ingest(&inputs).unwrap()).len(), 4);
    let store = ingest(&inputs.column(ColumnRole::Algorithm, "function")).unwrap();
    assert_eq!(
        standings(&store),
        ["lib | lib source=arm | SortRows, SortKeys", "lib | lib source=x86 | SortKeys, SortRows"]
    );
}

#[test]
fn functions_that_are_not_compared_get_the_flags_that_fit_their_names() {
    let notices = |names: &[&str]| {
        let lines: Vec<String> = names.iter().map(|name| format!("Benchmark{name}-2 10 9 ns/op\n")).collect();
        ingest(&Inputs::new().results(Scratch::new().file("out", lines.concat()))).unwrap().notices
    };
    let grid = notices(&["Ring_Burst", "Ring_Steady", "Chan_Burst", "Chan_Steady"]);
    let place = |flag: &str| grid.find(flag).unwrap_or_else(|| panic!("{grid}"));
    assert!(place("algorithm=name_start:Chan") < place("algorithm=function"));
    assert!(place("algorithm=name_end:Burst") < place("algorithm=function"));
    let jobs = notices(&["Encode", "Decode"]);
    assert!(jobs.contains("no rival") && !jobs.contains("algorithm=function"), "{jobs}");
}

#[test]
fn words_of_an_unknown_job_are_compared_with_a_notice() {
    let notices = |function: &str| {
        let text = format!("Benchmark{function}/near/8-2 1 9 ns/op\nBenchmark{function}/far/8-2 1 5 ns/op\n");
        ingest(&Inputs::new().results(Scratch::new().file("out", text))).unwrap().notices
    };
    assert_says(&notices("Route"), &["\"far\" and \"near\" are compared", "problem=word:far"]);
    assert!(!notices("Sort").contains("are compared"));
}

#[test]
fn the_console_of_google_benchmark_has_rates() {
    let scratch = Scratch::new();
    let text = "Benchmark Time CPU Iterations UserCounters...\n\
                BM_a 5 ns 5 ns 100 bytes_per_second=2Ki/s items_per_second=1.5M/s\n\
                BM_b 5 ns 5 ns 100 bytes_per_second=1M/s items_per_second=12/s\n";
    let store = ingest(&Inputs::new().results(scratch.file("out", text))).unwrap();
    let rates = store.lines(StoreTable::Runs, &["bytes_per_second", "items_per_second"]);
    assert_eq!(rates, ["2048.0|1500000.0", "1048576.0|12.0"]);
}

#[test]
fn a_saved_reading_keeps_the_pattern_and_the_harness() {
    let scratch = Scratch::new();
    let file = scratch.file("out", "test 8/heap ... bench: 5 ns/iter (+/- 1)\n");
    let inputs = Inputs::new().results(&file);
    let named = inputs.clone().names("{n}/{algorithm}");
    let changes = Database::in_memory().unwrap().write(|transaction| transaction.add_inputs(&named)).unwrap();
    let saved = scratch.path().join("reading.json");
    Reading::save(&changes.readings, &saved).unwrap();
    assert_eq!(standings(&ingest(&inputs.reading(&saved)).unwrap()), [" | n=8 | heap"]);
    let other = Inputs::new().results(fixture("go.txt")).reading(&saved);
    assert_refused(ingest(&other), &["go.txt", "saved reading"]);
}

#[test]
fn machines_and_types_of_features_stay_apart() {
    let scratch = Scratch::new();
    let text = "cpu: x\nBenchmarkA/size=8-2 1 9 ns/op\ncpu: y\nBenchmarkA/size=8-2 1 5 ns/op\nBenchmarkB/size=big-2 1 5 ns/op\n";
    let store = ingest(&Inputs::new().results(scratch.file("out", text))).unwrap();
    assert_eq!(
        store.lines(StoreTable::Features, &["machine", "size", "size_name"]),
        ["x|8.0|", "y|8.0|", "y||big"]
    );
}

#[test]
fn problems_that_differ_only_in_spelling_are_pointed_out() {
    let scratch = Scratch::new();
    let text = "BenchmarkSort/heap/8-2 1 9 ns/op\nBenchmarkSORT/radix/8-2 1 5 ns/op\n";
    let store = ingest(&Inputs::new().results(scratch.file("out", text))).unwrap();
    assert_says(&store.notices, &["\"SORT size=8\"", "\"Sort size=8\"", "only in spelling"]);
}

#[test]
fn very_many_samples_become_a_thousand_means() {
    let data: Vec<u32> = (0..3000).collect();
    let text = format!(r#"{{"benchmarks": [{{"name": "f", "stats": {{"mean": 0, "data": {data:?}}}}}]}}"#);
    let scratch = Scratch::new();
    let store = ingest(&Inputs::new().results(scratch.file("out.json", text))).unwrap();
    assert_eq!(times(&store, "f", "f"), Vec::from_iter((0..1000).map(|batch| f64::from(3 * batch + 1))));
}

#[test]
fn coloured_output_is_read_from_a_pipe() {
    let scratch = Scratch::new();
    let store = scratch.path().join("store");
    let mut command = Command::new(env!("CARGO_BIN_EXE_whichalgo"));
    command.args(["ingest", "--quiet", "--results", "-", "--store"]).arg(&store);
    let mut child = command.stdin(Stdio::piped()).stdout(Stdio::null()).spawn().unwrap();
    let text = "Benchmarking\r\x1b[2K\x1b[32msort/heap/8\x1b[0m   time:   [1 ns \x1b[1m2 ns\x1b[0m 3 ns]\r\n";
    child.stdin.take().unwrap().write_all(text.as_bytes()).unwrap();
    assert!(child.wait().unwrap().success());
    let store = Ingested { database: Database::open(store).unwrap(), notices: String::new() };
    assert_eq!(times(&store, "sort size=8", "heap"), [2e-9]);
}

#[test]
fn no_output_that_is_cut_short_panics() {
    let scratch = Scratch::new();
    for name in
        ["go.txt", "libtest.txt", "criterion.txt", "google.txt", "google.csv", "benchexec.csv", "pytest.json"]
    {
        let bytes = std::fs::read(fixture(name)).unwrap();
        for length in (0..bytes.len()).step_by(bytes.len() / 12) {
            let result = ingest(&Inputs::new().results(scratch.file(name, &bytes[..length])));
            assert!(result.err().is_none_or(|error| error.to_string().contains(name)), "{name}, {length}");
        }
    }
    assert_refused(ingest(&Inputs::new().results(Scratch::new().path())), &["holds no results"]);
}
