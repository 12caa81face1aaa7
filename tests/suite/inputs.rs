//! What the tests of reading and ingesting share: files in a scratch folder, and stores made from them.

use std::io::Write;
use std::path::{Path, PathBuf};

use whichalgo::{Database, Format, Inputs, Options, Result, Snapshot, StoreTable, Table, WriteOptions};

pub struct Scratch(tempfile::TempDir);

impl Scratch {
    pub fn new() -> Self {
        Self(tempfile::tempdir().unwrap())
    }

    pub fn path(&self) -> &Path {
        self.0.path()
    }

    pub fn file(&self, name: &str, content: impl AsRef<[u8]>) -> PathBuf {
        let path = self.path().join(name);
        std::fs::create_dir_all(path.parent().unwrap()).unwrap();
        std::fs::write(&path, content).unwrap();
        path
    }
}

pub struct Ingested {
    pub database: Database,
    pub notices: String,
}

pub fn ingest(inputs: &Inputs) -> Result<Ingested> {
    ingest_with(inputs, &WriteOptions::new())
}

pub fn ingest_with(inputs: &Inputs, options: &WriteOptions) -> Result<Ingested> {
    let database = Database::in_memory()?;
    let changes = database.write_with(options, |transaction| transaction.add_inputs(inputs))?;
    Ok(Ingested { database, notices: crate::support::all_text(&changes.notices) })
}

pub fn ingested(inputs: &Inputs) -> Snapshot {
    ingest(inputs).unwrap().database.snapshot().unwrap()
}

impl Ingested {
    pub fn table(&self, table: StoreTable) -> Table {
        self.database.snapshot().unwrap().export(table, &Options::new()).unwrap().to_table().unwrap()
    }

    /// The named columns of an export, one line per row, with `|` between the cells.
    pub fn lines(&self, table: StoreTable, columns: &[&str]) -> Vec<String> {
        lines(&self.table(table), columns)
    }
}

pub fn lines(table: &Table, columns: &[&str]) -> Vec<String> {
    let cells: Vec<Vec<String>> = columns.iter().map(|column| table.texts(column).unwrap()).collect();
    (0..table.row_count())
        .map(|row| cells.iter().map(|cells| &*cells[row]).collect::<Vec<_>>().join("|"))
        .collect()
}

pub fn written(table: &Table, format: Format) -> Vec<u8> {
    let mut bytes = Vec::new();
    table.write(&mut bytes, format).unwrap();
    bytes
}

pub fn csv_text(table: &Table) -> String {
    String::from_utf8(written(table, Format::Csv)).unwrap()
}

#[track_caller]
pub fn assert_says(text: &str, parts: &[&str]) {
    for part in parts {
        assert!(text.contains(part), "{part:?} is not in {text:?}");
    }
}

#[track_caller]
pub fn assert_refused<T>(result: Result<T>, parts: &[&str]) {
    match result {
        Ok(_) => panic!("accepted, but should have said {parts:?}"),
        Err(error) => assert_says(&error.to_string(), parts),
    }
}

pub fn gzip(bytes: &[u8]) -> Vec<u8> {
    let mut encoder = flate2::write::GzEncoder::new(Vec::new(), flate2::Compression::default());
    encoder.write_all(bytes).unwrap();
    encoder.finish().unwrap()
}

/// A workbook of named sheets, each given as lines of cells between commas. A cell that starts with `'` is text.
pub fn xlsx(sheets: &[(&str, &str)]) -> Vec<u8> {
    let cell = |cell: &str| match cell.parse::<f64>() {
        _ if cell.is_empty() => "<c/>".into(),
        Ok(number) if number.is_finite() => format!("<c><v>{cell}</v></c>"),
        _ => format!(r#"<c t="inlineStr"><is><t>{}</t></is></c>"#, cell.trim_start_matches('\'')),
    };
    let row = |line: &str| format!("<row>{}</row>", line.split(',').map(cell).collect::<String>());
    workbook(&sheets.iter().map(|(name, text)| (*name, text.lines().map(row).collect())).collect::<Vec<_>>())
}

/// A workbook of named sheets, each given as the XML of its rows.
pub fn workbook(sheets: &[(&str, String)]) -> Vec<u8> {
    const KINDS: &str = "http://schemas.openxmlformats.org/officeDocument/2006/relationships";
    let link = |id, kind, target: &str| {
        format!(r#"<Relationship Id="r{id}" Type="{KINDS}/{kind}" Target="{target}"/>"#)
    };
    let mut list = String::new();
    let mut links = String::new();
    let mut parts = Vec::new();
    for (id, (name, rows)) in sheets.iter().enumerate() {
        list += &format!(r#"<sheet name="{name}" sheetId="{id}" r:id="r{id}"/>"#);
        links += &link(id, "worksheet", &format!("worksheets/{id}.xml"));
        parts.push((
            format!("xl/worksheets/{id}.xml"),
            format!("<worksheet><sheetData>{rows}</sheetData></worksheet>"),
        ));
    }
    let root = link(0, "officeDocument", "xl/workbook.xml");
    parts.extend([
        ("[Content_Types].xml".into(), "<Types/>".into()),
        ("_rels/.rels".into(), format!("<Relationships>{root}</Relationships>")),
        (
            "xl/workbook.xml".into(),
            format!(r#"<workbook xmlns:r="{KINDS}"><sheets>{list}</sheets></workbook>"#),
        ),
        ("xl/_rels/workbook.xml.rels".into(), format!("<Relationships>{links}</Relationships>")),
    ]);
    let mut archive = zip::ZipWriter::new(std::io::Cursor::new(Vec::new()));
    for (name, text) in parts {
        archive.start_file(name, zip::write::SimpleFileOptions::default()).unwrap();
        archive.write_all(text.as_bytes()).unwrap();
    }
    archive.finish().unwrap().into_inner()
}
