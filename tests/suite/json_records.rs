//! JSON and JSON Lines as tables.

use whichalgo::{Format, Inputs, ReadOptions, StoreTable, Table};

use crate::inputs::{Scratch, assert_refused, assert_says, csv_text, gzip, ingest, written};

fn read(text: impl AsRef<[u8]>) -> whichalgo::Result<Table> {
    Table::read(Scratch::new().file("records", text), &ReadOptions::new())
}

#[test]
fn a_list_and_lines_give_the_same_table() {
    let records =
        [r#"{"z": "NaN's \"-inf\"", "a": 1, "in": {"n": 2.5}}"#, r#"{"a": NaN, "late": [1, 2], "ok": true}"#];
    for text in [records.join("\n"), format!("\u{feff} [\n {} ]", records.join(","))] {
        let table = read(gzip(text.as_bytes())).unwrap();
        assert!(csv_text(&table).starts_with("z,a,in.n,late,ok\n"));
        assert_eq!(table.texts("z").unwrap(), ["NaN's \"-inf\"", ""]);
        assert_eq!(table.texts("late").unwrap(), ["", "[1,2]"]);
        assert_eq!(table.numbers("in.n").unwrap()[0], 2.5);
        assert!(table.numbers("a").unwrap()[1].is_nan());
    }
}

#[test]
fn the_texts_around_a_list_hold_for_each_record() {
    let text = r#"{"unit": "ms", "seed": 3, "runs": [{"problem": "p", "algorithm": "a", "time": 250}]}"#;
    let scratch = Scratch::new();
    let store = ingest(&Inputs::new().results(scratch.file("runs.json", text))).unwrap();
    assert_eq!(store.lines(StoreTable::Runs, &["runtime"]), ["0.25"]);
    assert_says(&store.notices, &["left out \"seed\""]);
}

#[test]
fn what_export_writes_is_read_back() {
    let scratch = Scratch::new();
    let runs = "problem,algorithm,fold,accuracy,runtime,status\n007,a,1,0.1,2,ok\n007,b,1,,3,crash\nq,a,0,0.3,1e-7,ok\n";
    let features = scratch.file("features.csv", "problem,n,kind,dense\n007,3,x,true\nq,,y,false\n");
    let first =
        ingest(&Inputs::new().results(scratch.file("runs.csv", runs)).features(features).task("sort"))
            .unwrap();
    let json = |table: StoreTable| scratch.file(table.name(), written(&first.table(table), Format::Json));
    let inputs = Inputs::new().results(json(StoreTable::Runs)).features(json(StoreTable::Features));
    let second = ingest(&inputs.problems(json(StoreTable::Problems))).unwrap();
    for table in [StoreTable::Runs, StoreTable::Features, StoreTable::Problems] {
        assert_eq!(csv_text(&second.table(table)), csv_text(&first.table(table)));
    }
}

#[test]
fn other_shapes_are_refused_with_the_remedy() {
    assert_refused(read("{\"a\": 1}\n{\"a\": 2}\n{\"a\""), &["line 3", "cut short"]);
    assert_refused(read("[[1, 2]]"), &["item 1 is no object", "list of objects"]);
    assert_refused(read(r#"{"a": {"0": 1}, "b": {"0": 2}}"#), &["no records"]);
    assert_refused(read(r#"{"a": [{"x": 1}], "b": [{"x": 2}]}"#), &["several lists", "\"b\""]);
    assert_refused(read(r#"[{"a": 1, "a": 2}]"#), &["\"a\" twice"]);
    assert_refused(read("[]"), &["empty"]);
    assert_refused(read("[".repeat(100_000)), &["line 1"]);
    assert_eq!(read("[ms],n\n1,2\n").unwrap().numbers("[ms]").unwrap(), [1.0]);
}
