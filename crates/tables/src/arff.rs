//! The rows of an ARFF file, dense or sparse.

use std::borrow::Cow;
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};

use whichalgo_core::error::{Result, bail, counted, list_names};

use super::arff_header::{Attribute, Tokens, Type, Word, read_attributes};
use super::block::{TextColumns, excerpt};
use super::limits;
use super::lines::{Lines, Text};
use super::options::DecimalMark;
use super::rows::{Chunk, Kind, Rows};

pub(super) fn open(text: Text) -> Result<Rows> {
    let mut lines = text.lines();
    let attributes = read_attributes(&mut lines)?;
    let header = attributes.iter().map(|attribute| attribute.name.clone()).collect();
    let kinds = attributes.iter().map(|attribute| match attribute.values {
        Type::Numeric | Type::Date(_) => Kind::Number,
        Type::Nominal(..) => Kind::Nominal,
        Type::String => Kind::Text,
    });
    let kinds = kinds.collect();
    let name = lines.name.clone();
    let mut reader = Reader { lines, attributes, is_ahead: false, written_bytes: 0, dense_cells: 0 };
    let is_sparse = reader.starts_sparse()?;
    let shared = SparseRows { reader: Arc::new(Mutex::new(reader)) };
    let sparse = is_sparse.then(|| shared.clone());
    let chunks = std::iter::from_fn(move || shared.lock().read_chunk().transpose());
    let mut rows = Rows::new(&name, "line", header, Box::new(chunks));
    rows.kinds = kinds;
    rows.typed = true;
    rows.sparse = sparse;
    rows.marks.fill(Some(DecimalMark::Point));
    Ok(rows)
}

/// The rows of a sparse file as it lists them. Read either these or the blocks, which spell out every cell.
#[derive(Clone)]
pub struct SparseRows {
    reader: Arc<Mutex<Reader>>,
}

pub struct SparseRow {
    /// The line.
    pub place: u64,
    pub cells: Vec<SparseValue<'static>>,
}

pub struct SparseValue<'a> {
    pub column: usize,
    /// None for a missing value.
    pub text: Option<Cow<'a, str>>,
}

impl SparseRows {
    pub fn next_row(&self) -> Result<Option<SparseRow>> {
        let mut reader = self.lock();
        if !reader.advance()? {
            return Ok(None);
        }
        // A dense row may stand among sparse ones.
        let is_listed =
            |cell: &SparseValue| cell.text.as_deref() != unlisted(&reader.attributes[cell.column]);
        let owned = |cell: SparseValue| SparseValue {
            column: cell.column,
            text: cell.text.map(|text| text.into_owned().into()),
        };
        let cells = reader.cells()?.into_iter().filter(is_listed).map(owned).collect();
        Ok(Some(SparseRow { place: reader.lines.number(), cells }))
    }

    /// What the column holds where a row does not list it.
    pub fn unlisted(&self, column: usize) -> Option<String> {
        unlisted(&self.lock().attributes[column]).map(Into::into)
    }

    fn lock(&self) -> MutexGuard<'_, Reader> {
        self.reader.lock().unwrap_or_else(PoisonError::into_inner)
    }
}

struct Reader {
    lines: Lines,
    attributes: Vec<Attribute>,
    /// Whether the current line is a row that has not been read yet.
    is_ahead: bool,
    written_bytes: u64,
    /// Each would take a byte or more if no row were sparse.
    dense_cells: u64,
}

impl Reader {
    fn starts_sparse(&mut self) -> Result<bool> {
        self.is_ahead = self.advance()?;
        Ok(self.is_ahead && Tokens::new(self.lines.line()).eat(b'{'))
    }

    /// Moves to the next row, if there is one.
    fn advance(&mut self) -> Result<bool> {
        if std::mem::take(&mut self.is_ahead) {
            return Ok(true);
        }
        while self.lines.advance()? {
            if !Tokens::new(self.lines.line()).at_end() {
                return Ok(true);
            }
        }
        Ok(false)
    }

    /// The cells that the current row lists, by rising column.
    fn cells(&self) -> Result<Vec<SparseValue<'_>>> {
        let mut tokens = Tokens::new(self.lines.line());
        let read = if tokens.eat(b'{') { read_sparse } else { read_dense };
        read(tokens, &self.attributes).map_err(|error| self.lines.locate(error))
    }

    fn read_chunk(&mut self) -> Result<Option<Chunk>> {
        let mut columns = TextColumns::new(self.attributes.len());
        while !columns.is_full() && self.advance()? {
            self.written_bytes += self.lines.line().len() as u64;
            self.dense_cells += self.attributes.len() as u64;
            limits::check_unpacked(self.written_bytes, self.dense_cells)
                .map_err(|error| self.lines.locate(error))?;
            let mut listed = self.cells()?.into_iter().peekable();
            for (column, attribute) in self.attributes.iter().enumerate() {
                match listed.next_if(|cell| cell.column == column) {
                    Some(cell) => columns.push(column, cell.text.as_deref()),
                    None => columns.push(column, unlisted(attribute)),
                }
            }
            columns.end_row(self.lines.number());
        }
        Ok(columns.finish())
    }
}

fn read_dense<'a>(mut tokens: Tokens<'a>, attributes: &[Attribute]) -> Result<Vec<SparseValue<'a>>> {
    let stops: &[u8] = if tokens.rest.contains(',') { b"," } else { b" \t" };
    let mut words = Vec::with_capacity(attributes.len());
    let mut found = 0;
    while !tokens.at_end() {
        let word = tokens.word(stops)?;
        let is_weight = found == attributes.len() && !word.quoted && word.text.starts_with('{');
        found += usize::from(!is_weight);
        if words.len() < attributes.len() {
            words.push(word);
        }
        tokens.eat(b',');
    }
    if found != attributes.len() {
        bail!("{} expected, {found} found; mend or remove the row", counted(attributes.len(), "value"));
    }
    words.into_iter().enumerate().map(|(column, word)| cell(column, word, attributes)).collect()
}

fn read_sparse<'a>(mut tokens: Tokens<'a>, attributes: &[Attribute]) -> Result<Vec<SparseValue<'a>>> {
    let mut cells = Vec::new();
    while !tokens.eat(b'}') {
        if tokens.at_end() || cells.len() >= attributes.len() {
            bail!("the sparse row is not closed after its last value; end it with }}");
        }
        let index = tokens.word(b" \t,}")?.text;
        let Some(column) = index.parse().ok().filter(|&column: &usize| column < attributes.len()) else {
            let last = attributes.len() - 1;
            bail!("{} is no attribute's index; count them from 0 to {last}", excerpt(&index));
        };
        cells.push(cell(column, tokens.word(b",}")?, attributes)?);
        tokens.eat(b',');
    }
    cells.sort_by_key(|cell| cell.column);
    if let Some(pair) = cells.windows(2).find(|pair| pair[0].column == pair[1].column) {
        bail!("the index {} comes twice; give each attribute once", pair[0].column);
    }
    Ok(cells)
}

/// What an attribute holds where a sparse row leaves it out.
fn unlisted(attribute: &Attribute) -> Option<&str> {
    match &attribute.values {
        Type::Nominal(_, first) => first.as_deref(),
        Type::String => Some(""),
        Type::Numeric | Type::Date(_) => Some("0"),
    }
}

fn cell<'a>(
    column: usize,
    Word { text, quoted }: Word<'a>,
    attributes: &[Attribute],
) -> Result<SparseValue<'a>> {
    let Attribute { name, values } = &attributes[column];
    let text = match values {
        _ if !quoted && matches!(&*text, "?" | "") => None,
        Type::Nominal(declared, _) if !declared.contains(&*text) && !declared.contains(text.trim()) => {
            let mut declared: Vec<&String> = declared.iter().collect();
            declared.sort();
            bail!(
                [Column: name, Value: text],
                "{} is not a value of {name:?}, which has {}; declare it",
                excerpt(&text),
                list_names(declared)
            );
        }
        Type::Date(format) => match format.seconds(&text) {
            Some(seconds) => Some(seconds.to_string().into()),
            None => bail!(
                [Column: name, Value: text],
                "{} is not a date in the format of {name:?}; mend it, or write ?",
                excerpt(&text)
            ),
        },
        _ => Some(text),
    };
    Ok(SparseValue { column, text })
}
