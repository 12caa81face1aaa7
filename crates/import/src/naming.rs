//! The names of problems and algorithms, from one column or several.

use std::borrow::Cow;

use arrow_array::StringArray;
use whichalgo_core::error::Result;
use whichalgo_tables::{Block, Rows};

use super::columns::{TableColumns, text};

/// Where the name of a row's problem or algorithm comes from.
pub(super) enum Naming {
    Fixed(String),
    /// The parts, joined by spaces. One whose cell is empty is left out.
    Columns(Vec<NamePart>),
    /// A name after some text that all rows share.
    Prefixed(String, Box<Naming>),
}

pub(super) struct NamePart {
    /// With a label, the part is `label=value`.
    label: Option<String>,
    pub column: usize,
    fractions: ZeroFractions,
    /// Whether a whole number has one name, whether it is written `1024`, `1,024` or `1.024e3`.
    is_by_value: bool,
}

impl NamePart {
    pub fn value(column: usize) -> Self {
        Self { label: None, column, fractions: ZeroFractions::Meant, is_by_value: false }
    }

    pub fn setting(label: &str, column: usize, columns: &TableColumns<'_>) -> Self {
        Self {
            label: Some(label.into()),
            column,
            fractions: ZeroFractions::among(&columns.texts(column)),
            is_by_value: false,
        }
    }

    pub fn feature(name: &str, column: usize) -> Self {
        Self { label: Some(name.into()), column, fractions: ZeroFractions::Padding, is_by_value: true }
    }

    fn spell(&self, cell: &str, rows: &Rows) -> String {
        let Some(label) = &self.label else { return cell.into() };
        let is_dressed = self.is_by_value && cell.contains(['.', ',', ' ', '\u{a0}', '\u{202f}']);
        match is_dressed.then(|| rows.number(cell, self.column)).flatten() {
            Some(number) if number.fract() == 0.0 && number.abs() < 1e15 => format!("{label}={number}"),
            _ => format!("{label}={}", self.fractions.name(cell)),
        }
    }
}

impl Naming {
    pub fn read(&self, rows: &Rows, block: &Block) -> Result<StringArray> {
        match self {
            Self::Fixed(name) => Ok(StringArray::from_iter_values(std::iter::repeat_n(name, block.len()))),
            Self::Prefixed(prefix, naming) => {
                Ok(naming.read(rows, block)?.iter().map(|name| Some(format!("{prefix} {}", name?))).collect())
            }
            Self::Columns(parts) => match &parts[..] {
                [NamePart { label: None, column, .. }] => rows.names(block, *column),
                _ => joined(parts, rows, block),
            },
        }
    }
}

fn joined(parts: &[NamePart], rows: &Rows, block: &Block) -> Result<StringArray> {
    let cells = parts.iter().map(|part| rows.texts(block, part.column)).collect::<Result<Vec<_>>>()?;
    let name = |row: usize| {
        let known =
            parts.iter().zip(&cells).filter_map(|(part, cells)| Some(part.spell(text(cells, row)?, rows)));
        let name = known.collect::<Vec<_>>().join(" ");
        // A trial that failed before it chose any setting still needs a name.
        if name.is_empty() && parts[0].label.is_some() { "(no settings)".into() } else { name }
    };
    Ok(StringArray::from_iter_values((0..block.len()).map(name)))
}

/// What the `.0` of a setting such as `3.0` means in its column.
#[derive(Clone, Copy, PartialEq)]
pub(super) enum ZeroFractions {
    /// The column has no gap, and also numbers without one.
    Meant,
    /// Nothing: pandas writes `3` as `3.0` once a column of whole numbers has a gap.
    Padding,
    /// Either may hold.
    Doubtful,
}

impl ZeroFractions {
    pub fn among(cells: &StringArray) -> Self {
        let is_number = |cell: &&str| cell.parse::<f64>().is_ok_and(f64::is_finite);
        let numbers: Vec<&str> = cells.iter().flatten().filter(is_number).collect();
        let has_empty_cell = cells
            .iter()
            .any(|cell| cell.is_none_or(|cell| cell.is_empty() || cell.eq_ignore_ascii_case("nan")));
        let has_bare_number = numbers.iter().any(|number| number.parse::<i64>().is_ok());
        if has_bare_number && !has_empty_cell {
            Self::Meant
        } else if has_empty_cell && numbers.iter().all(|number| without_zero_fraction(number) != *number) {
            Self::Padding
        } else {
            Self::Doubtful
        }
    }

    /// A setting as part of a name. `1.0` is often the whole where `1` is one, as in `max_features`.
    fn name(self, setting: &str) -> &str {
        match self {
            Self::Meant => setting,
            Self::Doubtful if setting == "1.0" => setting,
            Self::Doubtful | Self::Padding => without_zero_fraction(setting),
        }
    }
}

pub(super) fn without_zero_fraction(setting: &str) -> &str {
    setting.strip_suffix(".0").filter(|whole| whole.parse::<i64>().is_ok()).unwrap_or(setting)
}

/// The text without the ` at 0x7f3a…` that Python prints for an object, which differs from run to run.
pub(super) fn without_addresses(text: &str) -> Cow<'_, str> {
    const MARK: &str = " at 0x";
    let mut pieces = text.split(MARK);
    let mut bare = Cow::Borrowed(pieces.next().unwrap_or_default());
    for piece in pieces {
        bare.to_mut().push_str(piece.trim_start_matches(|digit: char| digit.is_ascii_hexdigit()));
    }
    bare
}
