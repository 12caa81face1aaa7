//! Files as people save them give what the clean file gives, for every kind of table.

use std::path::PathBuf;

use whichalgo::{
    Dataset, DatasetOptions, DecimalMark, Inputs, Objective, Queries, ReadOptions, StoreTable, Table,
};

use crate::inputs::{Scratch, assert_refused, assert_says, csv_text, gzip, ingest, xlsx};

const RESULTS: &str = "problem,algorithm,fold,accuracy,runtime\n007,tree,0,0.931,1234.5\n007,NA,0,,2.5\n\
    1e5,tree,1,0.5,20000.25\nZoë,NA,1,0.125,0.75\n";
const FEATURES: &str =
    "problem,row_count,class_entropy\n007,1234.5,0.931\n1e5,,0.5\nNA,20000.25,0.125\nZoë,2.5,0.75\n";
const PROBLEMS: &str = "problem,group,fold,feature_cost\n007,NA,1,1234.5\n1e5,007,2,\nNA,Zoë,3,0.931\n";
const DATASET: &str =
    "body_mass,share,site,kind\n1234.5,0.931,Zoë,a\n,0.5,hill,b\n20000.25,0.125,,a\n2.5,0.75,hill,b\n";

/// Changes each cell below the header that is a fraction.
fn numbers(text: &str, separator: &str, change: impl Fn(&str) -> String) -> String {
    let cell = |cell: &str| if cell.contains('.') { change(cell) } else { cell.into() };
    text.lines().map(|line| line.split(',').map(cell).collect::<Vec<_>>().join(separator) + "\n").collect()
}

fn grouped(number: &str, thousands: &str, mark: &str) -> String {
    let (whole, fraction) = number.split_once('.').unwrap();
    let (high, low) = whole.split_at(whole.len().saturating_sub(3));
    format!("{high}{}{low}{mark}{fraction}", if high.is_empty() { "" } else { thousands })
}

fn percent(number: &str) -> String {
    let Some(digits) = number.strip_prefix("0.") else { return number.into() };
    let digits = format!("{digits:0<3}");
    format!("{}.{}%", &digits[..2], &digits[2..])
}

fn utf16(text: &str, bytes: fn(u16) -> [u8; 2]) -> Vec<u8> {
    format!("\u{feff}{text}").encode_utf16().flat_map(bytes).collect()
}

fn variants(clean: &str) -> Vec<(&'static str, Vec<u8>)> {
    let (header, body) = clean.split_once('\n').unwrap();
    let bare = ",".repeat(header.matches(',').count());
    let each_line =
        |change: &dyn Fn(&str) -> String| clean.lines().map(|line| change(line) + "\n").collect::<String>();
    let gaps = |word: &str| clean.replace(",,", &format!(",{word},")).replace("\n,", &format!("\n{word},"));
    let texts = [
        ("semicolons", clean.replace(',', ";")),
        ("tabs", clean.replace(',', "\t")),
        ("sep line", format!("sep=|\n{}", clean.replace(',', "|"))),
        ("decimal commas", numbers(clean, ";", |number| number.replace('.', ","))),
        ("quoted decimal commas", numbers(clean, ",", |number| format!("\"{}\"", number.replace('.', ",")))),
        ("thousands commas", numbers(clean, ",", |number| format!("\"{}\"", grouped(number, ",", ".")))),
        ("thousands points", numbers(clean, ";", |number| grouped(number, ".", ","))),
        ("thousands spaces", numbers(clean, ";", |number| grouped(number, "\u{a0}", ","))),
        ("percent signs", numbers(clean, ",", percent)),
        ("utf-8 mark", format!("\u{feff}{clean}")),
        ("crlf", clean.replace('\n', "\r\n")),
        ("cr", clean.replace('\n', "\r")),
        ("no last line end", clean.trim_end().into()),
        ("title", format!("Spring report, final\n\n{clean}")),
        ("padded title", format!("Spring report{bare}\n{bare}\n{clean}")),
        ("comments", format!("# Exported: today, at noon\n# Source: lab\n{clean}")),
        ("empty rows", format!("{header}\n\n{bare}\n{body}{bare}\n\n")),
        ("empty columns", each_line(&|line| format!(",{},,", line.replacen(',', ",,", 1)))),
        ("header case", format!("{}\n{body}", header.to_uppercase())),
        ("header spaces", format!(" {} \n{body}", header.replace(',', " , ").replace('_', " "))),
        ("quote all", each_line(&|line| format!("\"{}\"", line.replace(',', "\", \"")))),
        ("NA", gaps("NA")),
        ("n/a", gaps("n/a")),
        ("?", gaps("?")),
        ("#N/A", gaps("#N/A")),
        ("NULL", gaps("NULL")),
    ];
    let sheet = clean.replace("007", "'007").replace("1e5", "'1e5");
    let offset: String = sheet.lines().map(|line| format!(",{line}\n")).collect();
    let others = [
        ("utf-16le", utf16(&clean.replace(',', "\t"), u16::to_le_bytes)),
        ("utf-16be", utf16(clean, u16::to_be_bytes)),
        ("gzip", gzip(clean.as_bytes())),
        ("xlsx", xlsx(&[("Data", &sheet)])),
        ("xlsx after notes", xlsx(&[("Notes", "Read me\nFirst"), ("Data", &format!("Title\n\n{offset}"))])),
    ];
    texts.into_iter().map(|(name, text)| (name, text.into_bytes())).chain(others).collect()
}

/// A header keeps the spelling that it came with, so headers are compared without it.
fn assert_variants_agree(clean: &str, read: impl Fn(PathBuf) -> whichalgo::Result<Table>) -> String {
    let scratch = Scratch::new();
    let outcome = |name: &str, bytes: &[u8]| {
        let text =
            csv_text(&read(scratch.file("file", bytes)).unwrap_or_else(|error| panic!("{name}: {error}")));
        let (header, body) = text.split_once('\n').unwrap();
        format!("{}\n{body}", header.to_lowercase().replace(' ', "_"))
    };
    let expected = outcome("clean", clean.as_bytes());
    for (name, bytes) in variants(clean) {
        assert_eq!(outcome(name, &bytes), expected, "{name}");
    }
    expected
}

#[test]
fn results_read_alike() {
    let runs = assert_variants_agree(RESULTS, |file| {
        Ok(ingest(&Inputs::new().results(file))?.table(StoreTable::Runs))
    });
    assert_says(&runs, &["\n007,tree,0,0,", "\n007,NA,", "\n1e5,tree,0,1,", "0.931", "20000.25"]);
}

#[test]
fn features_read_alike() {
    let read = |file| Ok(ingest(&Inputs::new().features(file))?.table(StoreTable::Features));
    assert_says(
        &assert_variants_agree(FEATURES, read),
        &["\n007,0.931,1234.5\n1e5,0.5,\nNA,0.125,20000.25\n"],
    );
}

#[test]
fn problems_read_alike() {
    let read = |file| Ok(ingest(&Inputs::new().problems(file))?.table(StoreTable::Problems));
    assert_says(&assert_variants_agree(PROBLEMS, read), &["\n007,NA,1,", "\n1e5,007,2,", "\nNA,Zoë,3,"]);
}

#[test]
fn datasets_read_alike() {
    let read = |file| {
        Ok(Dataset::read(file, &ReadOptions::new(), &DatasetOptions::new().target("kind"))?.to_table())
    };
    assert_eq!(assert_variants_agree(DATASET, read), DATASET);
}

#[test]
fn a_header_of_another_spelling_meets_the_stored_names() {
    let scratch = Scratch::new();
    let store = ingest(
        &Inputs::new().results(scratch.file("a.csv", RESULTS)).features(scratch.file("b.csv", FEATURES)),
    )
    .unwrap();
    let more = Inputs::new().features(scratch.file("c.csv", "Problem,Row Count\nnew,7\n"));
    store.database.write(|transaction| transaction.add_inputs(&more)).unwrap();
    let snapshot = store.database.snapshot().unwrap();
    assert_eq!(snapshot.feature_names(), ["class_entropy", "row_count"]);

    let ask = |header: &str, metric| {
        let queries =
            Queries::read(scratch.file("q.csv", format!("{header}\nq,9,0.2\n")), &ReadOptions::new())
                .unwrap();
        let options = whichalgo::NeighborOptions::new()
            .scope(whichalgo::Scope::new().objective(Objective::new().metric(metric)));
        csv_text(&snapshot.neighbors(&queries, &options).unwrap().to_table())
    };
    assert_eq!(
        ask("PROBLEM,Row Count,CLASS_ENTROPY", "Accuracy"),
        ask("problem,row_count,class_entropy", "accuracy")
    );
}

#[test]
fn an_ambiguous_number_names_the_flag_that_settles_it() {
    let file = Scratch::new();
    let path = file.file("sizes.csv", "problem;size\na;12\nb;1,234\n");
    assert_refused(
        Table::read(&path, &ReadOptions::new()),
        &["sizes.csv, line 3", "\"size\"", "1,234", "`decimal"],
    );
    for (mark, size) in [(DecimalMark::Point, 1234.0), (DecimalMark::Comma, 1.234)] {
        assert_eq!(
            Table::read(&path, &ReadOptions::new().decimal(mark)).unwrap().numbers("size").unwrap(),
            [12.0, size]
        );
    }
    let mixed = file.file("mixed.csv", "problem;size\na;1,5\nb;2,5\nc;3.5\n");
    assert_refused(ingest(&Inputs::new().features(mixed)), &["line 4", "3.5", "`decimal"]);
}

#[test]
fn the_decimal_mark_may_first_show_far_down() {
    let file = Scratch::new();
    let text = format!("size;kind\n{}2,5;b\n", "1;a\n".repeat(20_000));
    let table = Table::read(file.file("late.csv", text), &ReadOptions::new()).unwrap();
    assert_eq!(table.numbers("size").unwrap().last(), Some(&2.5));
}

#[test]
fn another_encoding_is_named_and_never_guessed() {
    let scratch = Scratch::new();
    let path = scratch.file("latin.csv", b"problem,size\na,1\nZo\xeb,2\n");
    assert_refused(Table::read(&path, &ReadOptions::new()), &["latin.csv, line 3", "`encoding"]);
    let read = |encoding| Table::read(&path, &ReadOptions::new().encoding(encoding));
    assert_eq!(read("windows-1252").unwrap().texts("problem").unwrap(), ["a", "Zoë"]);
    assert_refused(read("utf-8"), &["line 3", "`encoding"]);
    assert_refused(read("klingon"), &["no encoding", "`encoding"]);
}

#[test]
fn a_total_is_skipped_but_a_problem_of_that_name_is_not() {
    let scratch = Scratch::new();
    let names = |last: &str| {
        let file = scratch.file("t.csv", format!("problem,size\na,1\nb,2\n{last}\n"));
        Table::read(file, &ReadOptions::new()).unwrap().texts("problem").unwrap()
    };
    assert_eq!(names("Total,3"), ["a", "b"]);
    assert_eq!(names("Total,7"), ["a", "b", "Total"]);
}

#[test]
fn flags_choose_the_sheet_and_the_header() {
    let scratch = Scratch::new();
    let path = scratch.file("book.xlsx", xlsx(&[("Old", "a,b\n1,2"), ("New", "x,y\na,b\n3,4")]));
    assert_says(
        &Table::read(&path, &ReadOptions::new()).unwrap().notices()[0],
        &["\"Old\"", "\"New\"", "`sheet"],
    );
    let table = Table::read(&path, &ReadOptions::new().sheet("new").header_row(2)).unwrap();
    assert_eq!(table.numbers("b").unwrap(), [4.0]);
    assert_refused(Table::read(&path, &ReadOptions::new().sheet("Mid")), &["book.xlsx", "\"Old\", \"New\""]);
}
