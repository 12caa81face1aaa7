//! Numbers that are written as text: amounts, dates, durations, numbers with a unit, and limits such as `<1.0`.
//!
//! A column's notation is fitted once. It then reads that column in any later table.

mod amounts;
mod dates;
mod durations;
mod figures;
mod units;

use serde::{Deserialize, Serialize};
use whichalgo_core::message::{Field, Notice, message, notice, setting};
use whichalgo_tables::numbers::MissingWords;
use whichalgo_tables::{DecimalMark, Rows, excerpt};

use self::figures::Figures;
use self::units::Units;
use super::column::{Cells, Column};

pub(super) use amounts::{Amounts, about_limits, limit, number_or_limit};
pub(super) use dates::{Dates, has_zone};
pub(super) use durations::Durations;

/// How a column writes its numbers.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub(super) enum Notation {
    Amounts(Amounts),
    Units(Units),
    Dates(Dates),
    Durations(Durations),
}

impl Notation {
    /// The number that a text stands for, if it is in this notation and has one meaning there.
    pub fn read(&self, text: &str) -> Option<f64> {
        match self {
            Self::Amounts(amounts) => amounts.read(text),
            Self::Units(units) => units.read(text),
            Self::Dates(dates) => dates.read(text),
            Self::Durations(durations) => durations.read(text),
        }
    }

    /// Whether a plain number has one meaning. Beside `12%`, 12 could be 12% or 1200%.
    pub fn takes_plain_numbers(&self) -> bool {
        match self {
            Self::Amounts(amounts) => amounts.takes_plain_numbers(),
            Self::Units(units) => units.takes_plain_numbers(),
            Self::Dates(_) => false,
            Self::Durations(durations) => durations.takes_plain_numbers(),
        }
    }
}

/// What a column is read for. A target's words never pass for missing values, which would lose their rows.
#[derive(Clone, Copy, PartialEq)]
pub(super) enum Purpose {
    Attribute,
    Target,
}

/// What is known of a column before its texts are looked at.
pub(super) struct Context<'a> {
    pub purpose: Purpose,
    pub missing: &'a MissingWords,
    /// The decimal mark that the file suggests.
    pub mark: DecimalMark,
    /// Whether the column's plain numbers have been read with that mark already.
    pub is_mark_settled: bool,
}

/// The numbers that the different texts of a column stand for.
pub(super) struct Conversion {
    pub notation: Notation,
    /// One for each text; NaN for a gap.
    pub numbers: Vec<f64>,
    /// The texts that count as missing values, besides the usual words for one. They are sorted.
    pub strays: Vec<String>,
    /// What was done, to follow the column's name in a notice.
    remark: String,
}

impl Conversion {
    pub fn notice(&self, column: &str) -> Notice {
        let remark = &self.remark;
        let strays = match self.strays.first() {
            Some(first) => format!(", with other text such as {} as missing", excerpt(first)),
            None => String::new(),
        };
        let remedy = setting("nominal").to(column);
        notice!(
            Reading,
            message!["the column {column:?} {remark}{strays}; ", remedy, " reads its values as names"]
        )
        .about(Field::Column, column)
    }
}

/// Reads a column's different texts as numbers, in the notation that leaves the fewest unread.
/// `counts` has their rows.
pub(super) fn convert(texts: &[&str], counts: &[usize], context: &Context<'_>) -> Option<Conversion> {
    let figures = Figures::new(texts, counts, context)?;
    let mark = context.mark;
    let other_mark = if mark == DecimalMark::Point { DecimalMark::Comma } else { DecimalMark::Point };
    let attempts: [&dyn Fn() -> Option<Conversion>; 6] = [
        &|| dates::convert(&figures),
        &|| units::convert(&figures, mark),
        &|| units::convert(&figures, other_mark),
        &|| amounts::convert(&figures, mark),
        &|| amounts::convert(&figures, other_mark).filter(|_| !context.is_mark_settled),
        &|| durations::convert(&figures),
    ];
    let conversions = attempts.iter().filter_map(|attempt| attempt());
    conversions.min_by_key(|conversion| conversion.strays.len())
}

/// Makes a column numeric if its file stores it as text and that text is in one of the notations.
pub(super) fn convert_text_column(column: &mut Column, rows: &Rows, purpose: Purpose) -> Option<Conversion> {
    let nominal = column.nominal().filter(|_| !column.declared_nominal)?;
    let texts: Vec<&str> = nominal.names.iter().map(String::as_str).collect();
    let mark = if rows.writes_decimal_commas() { DecimalMark::Comma } else { DecimalMark::Point };
    let context = Context { purpose, missing: &rows.missing, mark, is_mark_settled: false };
    let conversion = convert(&texts, &nominal.counts(), &context)?;
    column.cells = Cells::from_numbers(nominal.to_numbers(&conversion.numbers));
    Some(conversion)
}

/// A decimal mark in the form that a schema stores.
fn mark_of(has_decimal_comma: bool) -> DecimalMark {
    if has_decimal_comma { DecimalMark::Comma } else { DecimalMark::Point }
}
