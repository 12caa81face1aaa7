//! What a reading reports, and the cases that need more than one table and its winner.

use whichalgo::reading::{ColumnRole, Layout, Reading};
use whichalgo::{Database, Direction, Field, Inputs, ReadOptions, StoreTable, Table, Unit};

use crate::inputs::{Scratch, assert_refused, assert_says, ingest, workbook, xlsx};
use crate::support::{run, shared};

#[test]
fn the_reading_gives_every_part_with_its_reason() {
    let scratch = Scratch::new();
    let text = "instance,solver,time_ms,result,host\np,a,900,SAT,x\np,b,250,SAT,y\nq,a,5000,TIMEOUT,x\nq,b,750,UNSAT,x\n";
    let file = scratch.file("runs.csv", text);
    let inputs = Inputs::new().results(&file);
    let changes =
        Database::in_memory().unwrap().write(|transaction| transaction.add_inputs(&inputs)).unwrap();
    let reading = &changes.readings[0];
    assert_eq!(reading.layout, Layout::Long);
    let role_of = |name: &str| reading.columns.iter().find(|column| column.name == name).unwrap().role;
    let roles = ["instance", "solver", "time_ms", "result", "host"].map(role_of);
    use ColumnRole::*;
    assert_eq!(roles, [Problem, Algorithm, Runtime, Status, Ignore]);
    let runtime = reading.metrics.iter().find(|metric| metric.name == "runtime").unwrap();
    assert_eq!((runtime.direction, runtime.unit), (Direction::Minimize, Some(Unit::Milliseconds)));
    let statuses: Vec<_> =
        reading.statuses.iter().map(|status| (&*status.word, status.succeeded, status.runs)).collect();
    assert_eq!(statuses, [("SAT", true, 2), ("TIMEOUT", false, 1), ("UNSAT", true, 1)]);
    assert_eq!((&*reading.ranking[0].algorithm, reading.ranking[0].mean), ("b", 0.5));
    assert!(reading.to_table().texts("reason").unwrap().iter().all(|reason| !reason.is_empty()));

    let store = file.with_file_name("store");
    let [store, file] = [&store, &file].map(|path| path.to_str().unwrap());
    let dry_run =
        run(["ingest", "--store", store, "--results", file, "--dry-run", "--format", "csv"]).unwrap();
    assert!(dry_run.out.starts_with("kind,added,"));
    assert!(dry_run.notices.starts_with(&format!("note: {reading}")));
    assert_says(&dry_run.notices, &["lower is better", "leading    \"b\" 0.5"]);
    assert_says(
        &dry_run.notices,
        &["name), in milliseconds;", "(a time), in seconds, converted from milliseconds"],
    );
}

#[test]
fn a_run_without_the_metric_is_no_failure_in_the_leading_line() {
    let table = "problem,algorithm,accuracy,time\np,a,0.7,1\np,b,0.9,2\nq,a,,3\nq,b,,4\n";
    let scratch = Scratch::new();
    let inputs = Inputs::new().results(scratch.file("runs.csv", table));
    let changes =
        Database::in_memory().unwrap().write(|transaction| transaction.add_inputs(&inputs)).unwrap();
    assert_says(&changes.readings[0].to_string(), &[r#"leading    "b" 0.9; "a" 0.7"#]);
    assert_says(&ingest(&inputs).unwrap().notices, &["\"accuracy\" is unknown for 2 runs"]);
}

#[test]
fn beside_a_score_the_runtime_is_the_whole_time_or_none() {
    let scratch = Scratch::new();
    let read = |last: &str| {
        let table = format!("model,accuracy,pre_ms,{last}\na,0.7,1,50\nb,0.9,2,10\n");
        ingest(&Inputs::new().results(scratch.file("runs.csv", table))).unwrap()
    };
    assert_eq!(read("wall_ms").lines(StoreTable::Runs, &["runtime"]), ["0.05", "0.01"]);
    let open = read("post_ms");
    assert_eq!(open.lines(StoreTable::Runs, &["pre_ms", "runtime"]), ["1.0|", "2.0|"]);
    assert_says(&open.notices, &["several times", "runtime=NAME"]);

    let wide = |time: &str| {
        let header =
            ["a", "b"].map(|name| format!("{name}~accuracy,{name}~build_time,{name}~{time}")).join(",");
        let table = format!("dataset,{header}\np,0.7,1,5,0.9,2,3\n");
        ingest(&Inputs::new().results(scratch.file("wide.csv", table))).unwrap()
    };
    let notices = wide("query_time").notices;
    assert!(notices.contains("in each heading") && !notices.contains("runtime=NAME"), "{notices}");
    assert_eq!(wide("runtime").lines(StoreTable::Runs, &["runtime"]), ["5.0", "3.0"]);
}

#[test]
fn algorithms_that_never_meet_are_pointed_out() {
    let scratch = Scratch::new();
    let notices = |problem: &str| {
        let table = format!("problem,algorithm,accuracy\np,a,0.7\n{problem},b,0.9\n");
        ingest(&Inputs::new().results(scratch.file("runs.csv", table))).unwrap().notices
    };
    assert_says(&notices("q"), &["no two of its algorithms"]);
    assert!(!notices("p").contains("no two"));
}

#[test]
fn a_shared_no_is_a_failure_where_the_name_or_the_user_says_so() {
    let scratch = Scratch::new();
    let rows = "p,a,False,3\np,b,False,2\nq,a,True,5\nq,b,True,4\n";
    let table = |name: &str| scratch.file(name, format!("problem,algorithm,{name},runtime\n{rows}"));
    let said = Inputs::new().results(table("found")).status("found=False", false);
    for inputs in [Inputs::new().results(table("solved")), said] {
        let statuses = ingest(&inputs).unwrap().lines(StoreTable::Runs, &["status"]);
        assert_eq!(
            statuses.iter().map(|status| status == "ok").collect::<Vec<_>>(),
            [false, false, true, true]
        );
    }
}

#[test]
fn a_size_is_a_feature_beside_a_speedup() {
    let scratch = Scratch::new();
    let file = scratch.file("a.csv", "size,algorithm,time,speedup\n8,a,2,1\n8,b,1,2\n9,a,6,1\n9,b,2,3\n");
    let store = ingest(&Inputs::new().results(file)).unwrap();
    assert_eq!(store.table(StoreTable::Features).numbers("size").unwrap(), [8.0, 9.0]);
}

#[test]
fn a_later_ingest_meets_the_stored_scale_and_spelling() {
    let scratch = Scratch::new();
    let first = scratch.file("a.csv", "problem,algorithm,accuracy\np,tree,0.8\np,knn,0.7\n");
    let store = ingest(&Inputs::new().results(first)).unwrap();
    let later =
        Inputs::new().results(scratch.file("b.csv", "problem,algorithm,accuracy\nq,TREE,93.1\nq,knn,61\n"));
    let error = store.database.write(|transaction| transaction.add_inputs(&later)).unwrap_err();
    assert_eq!(error.field(Field::Column), Some("accuracy"));
    assert_eq!(error.remedies()[0].value.as_deref(), Some("accuracy=percent"));
    let later = later.unit("accuracy", Unit::Percent);
    let changes = store.database.write(|transaction| transaction.add_inputs(&later)).unwrap();
    assert_says(&crate::support::all_text(&changes.notices), &["\"TREE\" as \"tree\""]);
    assert_eq!(store.lines(StoreTable::Runs, &["algorithm", "accuracy"])[2..], ["knn|0.61", "tree|0.931"]);
}

#[test]
fn a_unicode_form_or_a_full_stop_makes_no_second_algorithm() {
    let scratch = Scratch::new();
    let rows = "problem,algorithm,accuracy\np,for\u{ea}t,0.8\np,knn,0.7\nq,fore\u{302}t,0.6\nq,knn.,0.5\n";
    let store = ingest(&Inputs::new().results(scratch.file("a.csv", rows))).unwrap();
    assert_eq!(store.database.snapshot().unwrap().algorithms().len(), 2);
}

#[test]
fn a_second_export_of_mlflow_adds_only_the_new_runs() {
    let scratch = Scratch::new();
    let header = "Start Time,Duration,Run ID,Name,Source Type,Source Name,User,Status,data,depth,rmse\n";
    let old = "2025-03-04 10:15:00,1.5min,r1,tree,LOCAL,a.py,me,FINISHED,cars,3,2.5\n";
    let new = "2025-03-05 09:00:00,450ms,r2,tree,LOCAL,a.py,me,FINISHED,cars,3,2.25\n";
    let export = |rows: &[&str]| {
        let file = scratch.file("runs.csv", header.to_owned() + &rows.concat());
        Inputs::new().results(file).column(ColumnRole::Problem, "data").column(ColumnRole::Algorithm, "Name")
    };
    let store = ingest(&export(&[old])).unwrap();
    let changes =
        store.database.write(|transaction| transaction.add_inputs(&export(&[new, old, old]))).unwrap();
    assert_eq!((changes.runs.added, changes.runs.unchanged), (1, 1));
    assert_eq!(
        store.lines(StoreTable::Runs, &["repetition", "runtime", "rmse"]),
        ["0|90.0|2.5", "1|0.45|2.25"]
    );
    assert_eq!(store.lines(StoreTable::Parameters, &["algorithm", "depth"]), ["tree|3.0"]);
}

#[test]
fn merged_cells_of_a_workbook_span_their_rows() {
    let row = |cells: [&str; 3]| {
        let cell = |text: &str| format!(r#"<c t="inlineStr"><is><t>{text}</t></is></c>"#);
        format!("<row>{}</row>", cells.map(cell).concat())
    };
    let rows = [
        ["problem", "algorithm", "auc"],
        ["p", "a", "0.7"],
        ["", "b", "0.8"],
        ["q", "a", "0.6"],
        ["r", "a", "0.5"],
    ];
    let merged = r#"</sheetData><mergeCells><mergeCell ref="A2:A3"/></mergeCells><sheetData>"#;
    let scratch = Scratch::new();
    let file = scratch.file("merged.xlsx", workbook(&[("Data", rows.map(row).concat() + merged)]));
    assert_eq!(
        Table::read(&file, &ReadOptions::new()).unwrap().texts("problem").unwrap(),
        ["p", "p", "q", "r"]
    );
    let two_levels =
        scratch.file("levels.xlsx", xlsx(&[("Data", "Dataset,a,,b,\n,auc,time,auc,time\np,0.7,1,0.8,2")]));
    let store = ingest(&Inputs::new().results(two_levels)).unwrap();
    assert_eq!(store.lines(StoreTable::Runs, &["algorithm", "auc", "runtime"]), ["a|0.7|1.0", "b|0.8|2.0"]);
}

#[test]
fn reading_errors_carry_their_place() {
    let scratch = Scratch::new();
    let file = scratch.file("bad.csv", "problem,algorithm,auc\np,a,0.5\np,b,high\n");
    let error = ingest(&Inputs::new().results(&file)).err().unwrap();
    let fields =
        [Field::File, Field::Line, Field::Column, Field::Value].map(|field| error.field(field).unwrap());
    assert_eq!(fields, [file.to_str().unwrap(), "3", "auc", "high"]);
    assert!(!error.to_string().contains("--"), "{error}");
}

/// The algorithm in first place on each problem.
fn winners(inputs: &Inputs) -> Vec<String> {
    let lines = ingest(inputs).unwrap().lines(StoreTable::Summary, &["rank", "problem", "algorithm"]);
    lines.iter().filter_map(|line| line.strip_prefix("1.0|")).map(Into::into).collect()
}

#[test]
fn a_crash_counts_wherever_its_row_stands() {
    let scratch = Scratch::new();
    let mut rows: Vec<String> =
        (0..9000).map(|seed| format!("p,{},{},5,\n", ["a", "b"][seed % 2], seed / 2)).collect();
    rows.extend(["q,a,0,0.1,crash\n".into(), "q,b,0,4,\n".into()]);
    for _ in 0..2 {
        let file = scratch.file("runs.csv", "instance,solver,seed,time,result\n".to_owned() + &rows.concat());
        assert_eq!(winners(&Inputs::new().results(file)).last().unwrap(), "q|b");
        rows.reverse();
    }
}

#[test]
fn a_size_names_one_problem_however_it_is_written() {
    let scratch = Scratch::new();
    let file = scratch.file("sizes.csv", "M;N;a;b\n1.024,0;8,0;2,5;1,5\n2,048E+03;8,0;4,5;3,5\n");
    assert_eq!(
        winners(&Inputs::new().results(file).metric_name("runtime")),
        ["M=1024 N=8|b", "M=2048 N=8|b"]
    );
}

#[test]
fn a_file_per_algorithm_has_one_summary_on_the_shared_problems() {
    let scratch = Scratch::new();
    let files = [
        scratch.file("tree_auc.csv", "dataset,0,1\neasy,0.9,1\nhard,0.5,0.5\n"),
        scratch.file("knn_auc.csv", "dataset,0,1\nhard,0.6,0.6\n"),
    ];
    let store = files[0].with_file_name("store");
    let [store, tree, knn] = [&store, &files[0], &files[1]].map(|path| path.to_str().unwrap());
    let notes = run(["ingest", "--store", store, "--results", tree, knn]).unwrap().notices;
    assert_eq!(notes.matches("recognised").count(), 1, "{notes}");
    assert_says(
        &notes,
        &["and 1 more file", "6 runs", r#"leading    "knn" 0.6; "tree" 0.5; on the 1 problem"#],
    );

    let parts = [("one.csv", "p"), ("two.csv", "q")]
        .map(|(name, problem)| scratch.file(name, format!("dataset,auc\n{problem},0.7\n")));
    assert_refused(
        ingest(&parts.iter().fold(Inputs::new(), Inputs::results)),
        &["no file of another algorithm", "algorithm"],
    );
}

#[test]
fn doubtful_notes_come_first_and_once() {
    let scratch = Scratch::new();
    let table = |problem: &str| {
        scratch.file(
            &format!("{problem}.csv"),
            format!("problem,algorithm,auc,wobble\n{problem},a,0.7,1\n{problem},b,0.8,2\n"),
        )
    };
    let inputs = ["p", "q", "r"].map(table).into_iter().fold(Inputs::new(), Inputs::results);
    let changes =
        Database::in_memory().unwrap().write(|transaction| transaction.add_inputs(&inputs)).unwrap();
    let notes = whichalgo::frontend::ingest_notes(&changes.readings, &changes.notices);
    assert_says(&notes[0], &["likewise 2 more files", "wobble"]);
    assert_says(&notes[1], &["6 runs of 2 algorithms"]);
    assert_eq!(notes.iter().filter(|note| note.contains(".csv")).count(), 2);
}

#[test]
fn a_saved_reading_fails_where_its_input_changes() {
    let scratch = Scratch::new();
    let table = |rows: &str| Inputs::new().results(scratch.file("runs.csv", rows));
    let first = table("instance,solver,time,note\np,a,1,\np,b,2,\n");
    let changes = Database::in_memory().unwrap().write(|transaction| transaction.add_inputs(&first)).unwrap();
    let saved = scratch.file("reading.json", "");
    assert_refused(ingest(&first.reading(&saved)), &["reading.json", "no saved reading"]);
    Reading::save(&changes.readings, &saved).unwrap();
    assert_eq!(winners(&table("note,time,solver,instance\n,5,a,q\nrerun,2,b,q\n").reading(&saved)), ["q|b"]);
    for (rows, words) in [
        ("instance,solver,time_ms,note\np,a,1,\n", &["new: \"time_ms\"", "missing: \"time\""][..]),
        ("instance,solver,time,note\np,a,fast,\n", &["line 2", "not a number"]),
        ("instance,solver,time,note\np,a,1,crash\np,b,2,\n", &["\"crash\"", "status=note"]),
    ] {
        assert_refused(ingest(&table(rows).reading(&saved)), words);
    }
}

#[test]
fn a_label_in_two_unicode_forms_is_one() {
    let scratch = Scratch::new();
    let rows = "problem,algorithm,fold,accuracy\np,for\u{ea}t,0,0.8\np,fore\u{302}t,1,0.6\np,knn,0,0.5\np,knn,1,0.65\n";
    assert_eq!(winners(&Inputs::new().results(scratch.file("a.csv", rows))), ["p|for\u{ea}t"]);
    let rows = "problem,algorithm,accuracy\ncaf\u{e9},a,0.6\ncafe\u{301},b,0.8\n";
    assert_eq!(winners(&Inputs::new().results(scratch.file("b.csv", rows))), ["caf\u{e9}|b"]);
}

#[test]
fn na_and_none_are_categories_among_categories_and_gaps_among_numbers() {
    let scratch = Scratch::new();
    let mut log = String::from("problem,region,codec,load,cached,algorithm,time\n");
    for (problem, features, times) in
        [("p", "NA,none,NA,NA", [1, 9]), ("q", "EU,zstd,2,true", [9, 1]), ("r", ",null,none,false", [9, 1])]
    {
        log += &format!("{problem},{features},a,{}\n{problem},{features},b,{}\n", times[0], times[1]);
    }
    let store = ingest(&Inputs::new().results(scratch.file("log.csv", log))).unwrap();
    let stored = store.lines(StoreTable::Features, &["region", "codec", "load", "cached"]);
    assert_eq!(stored, ["NA|none||", "EU|zstd|2.0|true", "|null||false"]);

    // A query of one row does not show that its columns hold categories.
    for query in ["problem,region,load\nnew,NA,NA\n", "problem,codec\nnew,none\n"] {
        let queries = whichalgo::Queries::read(scratch.file("new.csv", query), &ReadOptions::new()).unwrap();
        let nearest = store
            .database
            .snapshot()
            .unwrap()
            .neighbors(&queries, &whichalgo::NeighborOptions::new().k(2))
            .unwrap()
            .to_table();
        let distances = nearest.numbers("distance").unwrap();
        assert_eq!(nearest.texts("neighbor").unwrap()[0], "p");
        assert!(distances[0] == 0.0 && distances[1] > 0.0, "{distances:?}");
    }

    let rows: String =
        (0..8200).map(|row| format!("p{row},{}\n", if row < 8199 { "None" } else { "zstd" })).collect();
    let store =
        ingest(&Inputs::new().features(scratch.file("features.csv", format!("problem,codec\n{rows}"))))
            .unwrap();
    assert_eq!(store.lines(StoreTable::Features, &["codec"])[0], "None");
}

#[test]
fn sizes_and_kinds_of_input_name_the_problems_and_are_their_features() {
    let scratch = Scratch::new();
    let file = scratch.file("gemm.csv", "gpu,M,N,a_ms,b_ms\nT4,64,8,2.5,1.5\nT4,128,8,4.5,3.5\n");
    assert_eq!(winners(&Inputs::new().results(file)), ["M=128 N=8|b_ms", "M=64 N=8|b_ms"]);

    let inputs = ["10,random", "10,sorted", "20,random", "20,sorted"];
    let rows = inputs.map(|input| format!("{input},a,2\n{input},b,1\n")).concat();
    let file = scratch.file("sorts.csv", format!("size,dataset,algorithm,time\n{rows}"));
    let stored =
        ingest(&Inputs::new().results(file)).unwrap().lines(StoreTable::Features, &["size", "dataset"]);
    assert_eq!(stored, ["10.0|random", "20.0|random", "10.0|sorted", "20.0|sorted"]);
}

#[test]
fn the_notes_name_the_task_and_the_unit_and_no_feature_as_left_out() {
    let scratch = Scratch::new();
    let notes = |tables: &[&str]| {
        let file = |(number, table): (usize, &&str)| scratch.file(&format!("{number}.csv"), table);
        let inputs = tables.iter().enumerate().map(file).fold(Inputs::new(), Inputs::results);
        let changes = Database::in_memory().unwrap().write(|tx| tx.add_inputs(&inputs)).unwrap();
        crate::support::all_text(&whichalgo::frontend::ingest_notes(&changes.readings, &changes.notices))
    };
    let tasks =
        "task,problem,algorithm,Mean [ms]\nsort,p,a,2\nsort,p,b,1\nsort,q,a,2\nsort,q,b,1\nfind,r,c,3\n";
    assert_says(&notes(&[tasks]), &["on the 2 problems of the task \"sort\" that 2", "(by its unit)"]);

    let header = "problem,algorithm,mase,horizon\n";
    let said =
        notes(&[&format!("{header}p,a,1,7\nq,a,2,28\n"), &format!("{header}p,b,3,7\np,c,4,7\nq,b,5,28\n")]);
    assert!(said.contains("feature in \"horizon\"") && !said.contains("left out"), "{said}");
}

#[test]
#[ignore = "reads ../shared"]
fn published_results_of_a_file_per_model_need_no_flag() {
    let files = std::fs::read_dir(shared("data/fev")).unwrap().map(|entry| entry.unwrap().path());
    let statuses =
        ingest(&files.fold(Inputs::new(), Inputs::results)).unwrap().lines(StoreTable::Runs, &["status"]);
    assert_eq!(statuses, vec!["ok"; 2985]);
}

#[test]
fn a_large_table_is_edited_beyond_its_sample() {
    // So many columns make a sample of 2,000 rows.
    let padding = ",".repeat(995);
    let mut text = format!("problem,algorithm,split,value,unit{padding}\n");
    for problem in 0..600 {
        for run in ["a,test,1.2,s", "b,test,950,ms", "a,train,1,ms", "b,train,2,ms"] {
            text += &format!("p{problem},{run}{padding}\n");
        }
    }
    let scratch = Scratch::new();
    let store = ingest(&Inputs::new().results(scratch.file("runs.csv", text))).unwrap();
    assert_eq!(store.lines(StoreTable::Runs, &["algorithm", "runtime"]), ["a|1.2", "b|0.95"].repeat(600));
}
