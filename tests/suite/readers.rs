//! Dataset files: ARFF's dialects, the types of undeclared columns, and what is refused.

use whichalgo::{Dataset, DatasetOptions, ReadOptions, Result, Table};

use crate::inputs::{Scratch, assert_refused, assert_says, csv_text, gzip, workbook};
use crate::support::local;

fn read_with(content: impl AsRef<[u8]>, options: &ReadOptions) -> Result<Dataset> {
    Dataset::read(Scratch::new().file("data.txt", content), options, &DatasetOptions::new())
}

fn read(content: impl AsRef<[u8]>) -> Result<Dataset> {
    read_with(content, &ReadOptions::new())
}

fn is_numeric(dataset: &Dataset, column: &str) -> bool {
    use whichalgo::arrow_array::RecordBatchReader;
    dataset.to_table().to_arrow().schema().field_with_name(column).unwrap().data_type().is_numeric()
}

#[test]
fn arff_dialects_give_the_same_rows() {
    let header = "@relation r\n@attribute 'body mass' numeric\n@attribute code {0,7,'it\\'s, so'}\n@attribute kind {a,b}\n";
    let dialects = [
        format!("{header}@data\n0,0,a\n1.5,'it\\'s, so',b\n?,7,a\n"),
        format!("{header}@data\n{{}}\n{{0 1.5, 1 \"it's, so\", 2 b}}\n{{1 7,0 ?}}, {{2}}\n"),
        format!("% note\r\n\r\n{header}@DATA,\r\n% note\r\n 0 , 0 , a % note\r\n1.5,\"it's, so\",b,{{0.5}}\r\nNaN,7,a,\r\n"),
        format!("{header}@data\n0\t0\ta\n1.5, 'it\\'s, so', b\n? 7 a\n"),
        "@RELATION r\n@Attribute \"body mass\"\tREAL [0,9]\n@ATTRIBUTE code{ 0 ,\n 7, \"it's, so\" } % note\n\
         @attribute kind STRING\n@Data\n0,0,a\n1.5,'it''s, so',b\n?,7,a"
            .into(),
    ];
    for text in dialects {
        let dataset = read(&text).unwrap_or_else(|error| panic!("{error} in {text}"));
        let rows = csv_text(&dataset.to_table()).replace('"', "");
        assert_eq!(rows, "body mass,code,kind\n0.0,0,a\n1.5,it's, so,b\n,7,a\n", "{text}");
        assert!(!is_numeric(&dataset, "code"));
    }
}

#[test]
fn dates_are_seconds_since_1970() {
    // `date -u -d '2021-03-01 19:30' +%s`
    for (format, date) in [
        ("", "2021-03-01T19:30:00"),
        ("\"yyyy-MM-dd HH:mm\"", "'2021-03-01 19:30'"),
        ("\"dd MMM yy, hh:mm a\"", "'01 Mar 21, 07:30 PM'"),
        ("\"yyyy-MM-dd'T'HH:mm:ss.SSSZ\"", "2021-03-01T20:30:00.000+0100"),
    ] {
        let text =
            format!("@relation r\n@attribute at date {format}\n@attribute k {{a,b}}\n@data\n{date},a\n?,b\n");
        assert_eq!(read(text).unwrap().to_table().numbers("at").unwrap()[0], 1_614_627_000.0, "{format}");
    }
    assert_eq!(
        read("at,k\n2021-03-01 19:30,a\n2021-03-02,b\n").unwrap().to_table().numbers("at").unwrap()[0],
        1_614_627_000.0
    );
}

#[test]
fn the_awkward_cases_have_their_documented_shape() {
    let case = |name: &str, options| {
        Dataset::read(local("tests/fixtures/cases").join(name), &ReadOptions::new(), &options)
    };
    for (name, shape) in [
        ("quoted-question-mark.arff", [12, 2, 2]),
        ("padded-braces-integer-range.arff", [12, 2, 3]),
        ("date-attribute.arff", [12, 2, 2]),
        ("bom-target-first.csv", [12, 2, 2]),
        ("boolean-target.csv", [12, 2, 2]),
        ("integer-target.csv", [12, 2, 3]),
        ("all-missing-column.csv", [24, 3, 2]),
    ] {
        let options = if name.starts_with("bom") {
            DatasetOptions::new().target("grade")
        } else {
            DatasetOptions::new()
        };
        let dataset = case(name, options).unwrap();
        assert_eq!(
            [dataset.row_count(), dataset.attribute_names().len(), dataset.classes().len()],
            shape,
            "{name}"
        );
    }
    let kiln = case("quoted-question-mark.arff", DatasetOptions::new().target("glaze")).unwrap();
    assert_eq!(kiln.classes(), ["?", "gloss", "matt"]);
    let truncated = case("truncated-last-row.arff", DatasetOptions::new());
    assert_refused(truncated, &["truncated-last-row.arff, line 18", "4 values expected, 2 found"]);
}

#[test]
fn codes_stay_names_and_flags_overrule() {
    let text = "zip,rooms,region,kind\n007,1,EU,007\n7,2,NA,1e5\n12,3,AS,7\n";
    let dataset = read(text).unwrap();
    assert_eq!(dataset.classes(), ["007", "1e5", "7"]);
    assert_eq!(dataset.to_table().texts("region").unwrap(), ["EU", "NA", "AS"]);
    assert_eq!([is_numeric(&dataset, "zip"), is_numeric(&dataset, "rooms")], [false, true]);
    let forced =
        read_with(text, &ReadOptions::new().numeric(["zip"]).nominal(["rooms"]).missing(["NA"])).unwrap();
    assert_eq!([is_numeric(&forced, "zip"), is_numeric(&forced, "rooms")], [true, false]);
    assert_eq!(forced.to_table().texts("region").unwrap(), ["EU", "", "AS"]);
}

#[test]
fn a_columns_type_does_not_depend_on_where_its_words_are() {
    for (numbers, words, numeric) in [(30, 1, true), (9000, 5, true), (30, 10, false), (9000, 3000, false)] {
        let mut rows: Vec<String> = (0..numbers).map(|row| format!("{row}.5,a")).collect();
        rows.extend((0..words).map(|row| format!("about{row},b")));
        let sorted = |rows: &[String]| {
            let dataset = read(format!("size,kind\n{}", rows.join("\n"))).unwrap();
            assert_eq!(is_numeric(&dataset, "size"), numeric);
            assert_eq!(dataset.notices().iter().any(|notice| notice.contains("`nominal(")), numeric);
            let mut cells = dataset.to_table().texts("size").unwrap();
            cells.sort();
            cells
        };
        let forwards = sorted(&rows);
        rows.reverse();
        assert_eq!(forwards, sorted(&rows));
    }
}

#[test]
fn likely_slips_are_pointed_out() {
    let dataset = read("size,kind\n1,Oak\n2,oak\nabout 3,elm\n4,elm\n5,elm\n").unwrap();
    assert_says(
        &crate::support::all_text(dataset.notices()),
        &["\"about 3\" in line 4", "both \"Oak\" and \"oak\""],
    );
}

#[test]
fn a_missing_header_and_row_labels_are_pointed_out() {
    let headless = read("5.1,3.5,setosa\n4.9,3.0,setosa\n6.3,3.3,virginica\n").unwrap();
    assert_eq!((headless.row_count(), headless.target()), (3, Some("3")));
    assert_says(&headless.notices()[0], &["header_row(1)"]);
    assert_eq!(read("0,1,2\n4.9,3.0,0\n6.3,3.3,1\n").unwrap().row_count(), 2);
    assert_eq!(read("2020,2021,kind\n4.9,3.0,a\n6.3,3.3,b\n").unwrap().row_count(), 2);
    let indexed = read(",size,kind\n0,4.9,a\n1,6.3,b\n").unwrap();
    assert_eq!(indexed.attribute_names(), ["size"]);
}

#[test]
fn a_saved_dataset_reads_back_with_its_types() {
    let scratch = Scratch::new();
    let text = "size,code,kind\n1e-300,1,\"it's\n\\ %\"\n,2,=b\n2.5,,=b\n";
    let dataset = read_with(text, &ReadOptions::new().nominal(["code"])).unwrap();
    for name in ["copy.arff", "copy.parquet", "copy.arrow"] {
        dataset.save(scratch.path().join(name)).unwrap();
        let packed = gzip(&std::fs::read(scratch.path().join(name)).unwrap());
        let copy = read(packed).unwrap();
        assert_eq!(csv_text(&copy.to_table()), csv_text(&dataset.to_table()), "{name}");
        assert!(!is_numeric(&copy, "code"), "{name}");
    }
}

#[test]
fn bad_files_are_refused_with_their_place() {
    let arff = |rows: &str| {
        format!("@relation r\n@attribute x numeric\n@attribute k {{a,b}}\n@data\n1,a\n{rows}\n").into_bytes()
    };
    let cases: [(Vec<u8>, &[&str]); 17] = [
        (b"".into(), &["empty"]),
        (b"x,k\n".into(), &["no rows"]),
        (b"x,k\n1,a\n2,a\n".into(), &["one class"]),
        (b"x,y,k\r1,2,a\r\r3,b\r5,6,a\r".into(), &["line 4", "3 values expected, 2 found"]),
        (b"x,k\n1,a\n2,b,c\n3,a\n".into(), &["line 3", "2 values expected, 3 found"]),
        (b"x,k\n1,a,c\n2,b,c\n3,a,c\n".into(), &["line 2", "2 values expected, 3 found"]),
        (b"x,y,z,k\n1,a\n2,b\n3,a\n".into(), &["line 2", "4 values expected, 2 found"]),
        (b"x,k\n1,a\n2,\"b\n3,a\n".into(), &["line 3", "quote"]),
        (b"x,k\n1,\"a\n2,\"b\"\n3,a\n".into(), &["line 2", "quote"]),
        (b"\x89PNG\r\n\x1a\n\0\0\0\rIHDR".into(), &["binary"]),
        (b"PAR1\x15\0\0\0 cut short".into(), &["damaged"]),
        (gzip(b"x,k\n1,a\n2,b\n")[..20].into(), &["cut short"]),
        (arff("2,c"), &["line 6", "\"c\" is not a value of \"k\""]),
        (arff("two,b"), &["line 6", "\"x\"", "not a number"]),
        (arff("2,'b"), &["line 6", "quote"]),
        (arff("{7 b}"), &["line 6", "index"]),
        (b"@relation r\n@attribute bag relational\n".into(), &["line 2", "nests"]),
    ];
    for (content, parts) in cases {
        assert_refused(read(content), &[&["data.txt"], parts].concat());
    }
}

#[test]
fn input_beyond_the_limits_is_refused() {
    let read = |content: Vec<u8>| Table::read(Scratch::new().file("big", content), &ReadOptions::new());
    assert_refused(read(("a,".repeat(100_001) + "\n").into()), &["100000 columns"]);
    assert_refused(read(format!("a,b\n1,{}\n", "x".repeat(2 << 20)).into()), &["line 2", "limit of 1 MiB"]);
    assert_refused(read(format!("a,b\n1,\"{}", "x\n".repeat(1 << 20)).into()), &["line 2", "limit of 1 MiB"]);
    assert_refused(read(gzip(&[b'x'; 1 << 20]).repeat(4096)), &["limit"]);
    let padding = gzip(("\n".to_owned() + &" ".repeat(1023)).repeat(1024).as_bytes());
    assert_refused(read([gzip(b"a,b"), padding.repeat(4096)].concat()), &["unpacks to more than"]);
    let attributes: String = (0..20_000).map(|column| format!("@attribute a{column} real\n")).collect();
    let sparse = format!("@relation r\n{attributes}@data\n{}", "{}\n".repeat(50_000));
    let folder = tempfile::tempdir().unwrap();
    std::fs::write(folder.path().join("sparse.arff"), sparse).unwrap();
    let spelled_out = whichalgo::Table::read(folder.path().join("sparse.arff"), &ReadOptions::new());
    assert!(spelled_out.unwrap_err().to_string().contains("unpacks to more than"));
    assert_refused(read(gzip(&gzip(b"a,b\n1,2\n"))), &["gzip inside gzip"]);
    assert_refused(read(workbook(&[("Bomb", " ".repeat(80 << 20))])), &["unpacks to more than"]);
}

#[test]
fn compressed_arrow_is_read_up_to_the_limit() {
    use arrow_ipc::writer::{FileWriter, IpcWriteOptions, StreamWriter};
    use whichalgo::arrow_array::RecordBatch;
    for (rows, fits) in [(1_000, true), (10_000_000, false)] {
        let batch =
            RecordBatch::try_from_iter([("x", crate::datasets::numbers(std::iter::repeat_n(0.0, rows)))])
                .unwrap();
        let zstd = || {
            IpcWriteOptions::default().try_with_compression(Some(arrow_ipc::CompressionType::ZSTD)).unwrap()
        };
        let mut file = FileWriter::try_new_with_options(Vec::new(), &batch.schema(), zstd()).unwrap();
        let mut stream = StreamWriter::try_new_with_options(Vec::new(), &batch.schema(), zstd()).unwrap();
        file.write(&batch).and_then(|()| stream.write(&batch)).unwrap();
        for bytes in [file.into_inner().unwrap(), stream.into_inner().unwrap()] {
            let table = Table::read(Scratch::new().file("zeros", bytes), &ReadOptions::new());
            if fits {
                assert_eq!(table.unwrap().row_count(), rows);
            } else {
                assert_refused(table, &["zeros", "unpacks to more than"]);
            }
        }
    }
}

#[cfg(target_os = "linux")]
#[test]
fn standard_input_is_read_and_a_runaway_one_refused_within_a_gigabyte() {
    let scratch = Scratch::new();
    let features = |content: Vec<u8>| {
        let output = std::process::Command::new("sh")
            .args([
                "-c",
                "ulimit -v 1000000 && exec \"$0\" features - --threads 2 --format csv",
                env!("CARGO_BIN_EXE_whichalgo"),
            ])
            .stdin(std::fs::File::open(scratch.file("piped", content)).unwrap())
            .output()
            .unwrap();
        (output.status.code(), String::from_utf8([output.stdout, output.stderr].concat()).unwrap())
    };
    let (status, text) = features(gzip(b"x;kind\n1,5;a\n2,5;b\n"));
    assert_eq!(status, Some(0), "{text}");
    assert_says(&text, &["\nstdin,2"]);
    for piece in [&b"1,2\n"[..], b"1", b",", b"\"\n"] {
        let (status, text) = features([gzip(b"x,kind\n"), gzip(&piece.repeat(1 << 20)).repeat(512)].concat());
        assert_eq!(status, Some(1), "{text}");
        assert_says(&text, &["standard input"]);
    }
}
