//! The rows of an ARFF file, dense or sparse.

use super::arff_header::{Attribute, Tokens, Type, Word, read_attributes};
use super::block::{TextColumns, excerpt};
use super::limits;
use super::lines::{Lines, Text};
use super::options::DecimalMark;
use super::rows::{Chunk, Kind, Rows};
use crate::error::{Result, bail, counted, list_names};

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
    let mut sizes = Sizes::default();
    let chunks = std::iter::from_fn(move || read_chunk(&mut lines, &attributes, &mut sizes).transpose());
    let mut rows = Rows::new(&name, "line", header, Box::new(chunks));
    (rows.kinds, rows.typed) = (kinds, true);
    rows.marks.fill(Some(DecimalMark::Point));
    Ok(rows)
}

/// The bytes of the rows so far, and their cells, each of which would take a byte or more if none were sparse.
#[derive(Default)]
struct Sizes {
    written: u64,
    dense: u64,
}

fn read_chunk(lines: &mut Lines, attributes: &[Attribute], sizes: &mut Sizes) -> Result<Option<Chunk>> {
    let mut columns = TextColumns::new(attributes.len());
    while !columns.is_full() && lines.advance()? {
        let mut tokens = Tokens(lines.line());
        if tokens.at_end() {
            continue;
        }
        sizes.written += lines.line().len() as u64;
        sizes.dense += attributes.len() as u64;
        limits::check_unpacked(sizes.written, sizes.dense).map_err(|error| lines.locate(error))?;
        let read = if tokens.eat(b'{') { read_sparse } else { read_dense };
        read(tokens, attributes, &mut columns).map_err(|error| lines.locate(error))?;
        columns.end_row(lines.number());
    }
    Ok(columns.finish())
}

fn read_dense(mut tokens: Tokens<'_>, attributes: &[Attribute], columns: &mut TextColumns) -> Result<()> {
    let stops: &[u8] = if tokens.0.contains(',') { b"," } else { b" \t" };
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
    words.iter().enumerate().try_for_each(|(column, word)| push(word, column, attributes, columns))
}

fn read_sparse(mut tokens: Tokens<'_>, attributes: &[Attribute], columns: &mut TextColumns) -> Result<()> {
    let mut entries = Vec::new();
    while !tokens.eat(b'}') {
        if tokens.at_end() || entries.len() >= attributes.len() {
            bail!("the sparse row is not closed after its last value; end it with }}");
        }
        let index = tokens.word(b" \t,}")?.text;
        let Some(column) = index.parse().ok().filter(|&column: &usize| column < attributes.len()) else {
            bail!(
                "{} is no attribute's index; count them from 0 to {}",
                excerpt(&index),
                attributes.len() - 1
            );
        };
        entries.push((column, tokens.word(b",}")?));
        tokens.eat(b',');
    }
    entries.sort_by_key(|entry| entry.0);
    if let Some(pair) = entries.windows(2).find(|pair| pair[0].0 == pair[1].0) {
        bail!("the index {} comes twice; give each attribute once", pair[0].0);
    }
    let mut entries = entries.into_iter().peekable();
    for (column, attribute) in attributes.iter().enumerate() {
        match (entries.next_if(|entry| entry.0 == column), &attribute.values) {
            (Some((_, word)), _) => push(&word, column, attributes, columns)?,
            (None, Type::Nominal(_, first)) => columns.push(column, first.as_deref()),
            (None, Type::String) => columns.push(column, Some("")),
            (None, Type::Numeric | Type::Date(_)) => columns.push(column, Some("0")),
        }
    }
    Ok(())
}

fn push(word: &Word<'_>, column: usize, attributes: &[Attribute], columns: &mut TextColumns) -> Result<()> {
    let text = &*word.text;
    let Attribute { name, values } = &attributes[column];
    match values {
        _ if !word.quoted && matches!(text, "?" | "") => columns.push(column, None),
        Type::Nominal(declared, _) if !declared.contains(text) && !declared.contains(text.trim()) => {
            let mut declared: Vec<&String> = declared.iter().collect();
            declared.sort();
            bail!(
                "{} is not a value of {name:?}, which has {}; declare it",
                excerpt(text),
                list_names(declared)
            );
        }
        Type::Date(format) => match format.seconds(text) {
            Some(seconds) => columns.push(column, Some(&seconds.to_string())),
            None => bail!("{} is not a date in the format of {name:?}; mend it, or write ?", excerpt(text)),
        },
        _ => columns.push(column, Some(text)),
    }
    Ok(())
}
