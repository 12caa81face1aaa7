//! Written tables: exact numbers, names that stay text, and files that are replaced whole.

use std::sync::Arc;

use whichalgo::arrow_array::{ArrayRef, BooleanArray, ListArray, StringArray, types::Int32Type};
use whichalgo::{ErrorKind, Format, Inputs, Problem, ReadOptions, Run, StoreTable, Table};

use crate::datasets::{numbers, table};
use crate::inputs::{Ingested, Scratch, assert_refused, csv_text, ingest, written};

const NAMES: [&str; 19] = [
    "007",
    "1e5",
    "NA",
    "?",
    "=1+1",
    "+x",
    "-x",
    "-1",
    "@sum",
    "\t=x",
    "'=x",
    "'quoted'",
    " padded ",
    "a;b",
    "a,\"b\"",
    "two\r\nlines",
    "\u{1b}[31m",
    "# note",
    "Total",
];

#[test]
fn exports_ingest_to_the_same_names_and_numbers() {
    let database = whichalgo::Database::in_memory().unwrap();
    let fill = |transaction: &mut whichalgo::Transaction<'_>| {
        for (name, score) in NAMES.into_iter().zip(1..) {
            let value = 0.1 + 1e-300 / f64::from(score) + f64::from(score) / 3.0;
            transaction
                .add_problem(&Problem::new(name).group(name).tag("site", name).feature(name, value))?;
            transaction.add_run(
                &Run::new(name, name).metric("=accuracy", value).version(name).choice_probability(0.5),
            )?;
            transaction.add_run(&Run::new(name, "other").status("timeout").runtime(9.0).cutoff(9.0))?;
        }
        Ok(())
    };
    database.write(fill).unwrap();
    let original = Ingested { database, notices: String::new() };
    let scratch = Scratch::new();
    for format in [Format::Csv, Format::Tsv, Format::Parquet, Format::Arrow] {
        let file = |table: StoreTable| scratch.file(table.name(), written(&original.table(table), format));
        let tables = [
            StoreTable::Runs,
            StoreTable::Features,
            StoreTable::Problems,
            StoreTable::Labels,
            StoreTable::Ranks,
        ];
        let [runs, features, problems, labels, ranks] = tables.map(file);
        let copy = ingest(
            &Inputs::new().results(runs).features(features).problems(problems).labels(labels).ranks(ranks),
        );
        let copy = copy.unwrap_or_else(|error| panic!("{format}: {error}"));
        for table in tables {
            assert_eq!(csv_text(&copy.table(table)), csv_text(&original.table(table)), "{format} {table}");
        }
    }
}

#[test]
fn csv_holds_no_formula() {
    let names: ArrayRef = Arc::new(StringArray::from_iter_values(NAMES));
    let bytes = written(&table([("=name", names), ("value", numbers([-1.5; NAMES.len()]))]), Format::Csv);
    let mut reader = csv::ReaderBuilder::new().has_headers(false).from_reader(&bytes[..]);
    let cells: Vec<String> =
        reader.records().flat_map(|row| row.unwrap().iter().map(String::from).collect::<Vec<_>>()).collect();
    assert_eq!(cells.len(), 2 * NAMES.len() + 2);
    for cell in cells {
        assert!(
            !cell.starts_with(['=', '+', '-', '@', '\t', '\r']) || cell.parse::<f64>().is_ok(),
            "{cell:?}"
        );
    }
}

#[test]
fn json_is_an_array_of_rows_with_null_for_missing() {
    let rows = table([
        ("name", Arc::new(StringArray::from(vec![Some("a\"\n"), None])) as ArrayRef),
        ("value", numbers([0.1 + 0.2, f64::NAN])),
        ("pick", Arc::new(BooleanArray::from(vec![true, false]))),
    ]);
    let parsed: serde_json::Value = serde_json::from_slice(&written(&rows, Format::Json)).unwrap();
    let expected = serde_json::json!([
        {"name": "a\"\n", "value": 0.1 + 0.2, "pick": true},
        {"name": null, "value": null, "pick": false},
    ]);
    assert_eq!(parsed, expected);
    assert_eq!(written(&table([("value", numbers([]))]), Format::Json), b"[]\n");
}

#[test]
fn a_failed_save_leaves_the_old_file() {
    use whichalgo::arrow_array::{IntervalMonthDayNanoArray, types::IntervalMonthDayNano};
    let scratch = Scratch::new();
    let path = scratch.file("out.parquet", "old");
    let unwritable: ArrayRef =
        Arc::new(IntervalMonthDayNanoArray::from(vec![IntervalMonthDayNano::new(1, 2, 3)]));
    assert_refused(table([("span", unwritable)]).save(&path), &["does not fit this format"]);
    assert_eq!(std::fs::read(&path).unwrap(), b"old");
    assert_eq!(scratch.path().read_dir().unwrap().count(), 1);

    let lists: ArrayRef = Arc::new(ListArray::from_iter_primitive::<Int32Type, _, _>([Some([Some(1)])]));
    table([("list", lists)]).save(&path).unwrap();
    assert_eq!(Table::read(&path, &ReadOptions::new()).unwrap().row_count(), 1);
    assert_refused(
        table([("x", numbers([1.0]))]).save(scratch.path().join("out.docx")),
        &["out.docx", ".csv"],
    );
}

#[test]
fn a_closed_pipe_is_recognisable() {
    for &format in Format::ALL {
        let (reader, writer) = std::io::pipe().unwrap();
        drop(reader);
        let many = table([("value", numbers((0..100_000).map(f64::from)))]);
        assert_eq!(many.write(writer, format).unwrap_err().kind(), ErrorKind::BrokenPipe, "{format}");
    }
}

fn table_for_a_document() -> Table {
    let names = ["mean_rank", "[a](http://b) <i>", "*x*|_y_ `z` $1", "@all\n50% --k\\{~^}"];
    let names: ArrayRef = Arc::new(StringArray::from_iter_values(names));
    table([("name", names), ("a&b", numbers([2.0, -0.123456, f64::NAN, 1.5e-7]))])
}

#[test]
fn markdown_rounds_numbers_and_keeps_names_as_text() {
    let expected = r"| name | a\&b |
| :-- | --: |
| mean_rank | 2.000 |
| \[a\](http\://b) \<i\> | -0.123 |
| \*x\*\|\_y\_ \`z\` \$1 |  |
| @&#8203;all\\n50% --k\\{\~^} | 1.50e-7 |
";
    assert_eq!(String::from_utf8(written(&table_for_a_document(), Format::Markdown)).unwrap(), expected);
}

#[test]
fn latex_rounds_numbers_and_keeps_names_as_text() {
    let expected = r"\begin{tabular}{lr}
\toprule
name & a\&b \\
\midrule
mean\_rank & 2.000 \\
{[}a](http://b) \textless{}i\textgreater{} & $-$0.123 \\
{*}x{*}\textbar{}\_y\_ \textasciigrave{}z\textasciigrave{} \$1 &  \\
@all\textbackslash{}n50\% -{}-k\textbackslash{}\{\textasciitilde{}\textasciicircum{}\} & $1.50\times10^{-7}$ \\
\bottomrule
\end{tabular}
";
    assert_eq!(String::from_utf8(written(&table_for_a_document(), Format::Latex)).unwrap(), expected);
}

#[test]
fn names_in_markdown_read_back() {
    let names = ["vec<u8>", "a[0]|b", "_private", "x*y"];
    let column: ArrayRef = Arc::new(StringArray::from_iter_values(names));
    let scratch = Scratch::new();
    let path = scratch.path().join("table.md");
    table([("name", column), ("value", numbers([1.0; 4]))]).save(&path).unwrap();
    assert_eq!(Table::read(&path, &ReadOptions::new()).unwrap().texts("name").unwrap(), names);
}
