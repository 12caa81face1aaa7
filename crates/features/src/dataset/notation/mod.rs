//! Numbers that are written as text: dates, numbers with a unit, and limits such as `<1.0`.

mod dates;
mod units;

use whichalgo_core::message::{Field, Notice, message, notice, setting};
use whichalgo_tables::{DecimalMark, excerpt, numbers};

use super::column::{Cells, Column};

/// Among fewer different numbers, `<5` and `>10` are the names of bands.
const FEWEST_NUMBERS_BESIDE_LIMITS: usize = 10;

/// The numbers that the different texts of a column stand for.
pub(super) struct Conversion {
    pub numbers: Vec<f64>,
    /// What was done, to follow the column's name in a notice.
    remark: String,
}

impl Conversion {
    pub fn notice(&self, column: &str) -> Notice {
        let remark = &self.remark;
        let remedy = setting("nominal").to(column);
        notice!(Reading, message!["the column {column:?} {remark}; ", remedy, " reads its values as names"])
            .about(Field::Column, column)
    }
}

/// Reads a column's different texts as numbers, if they all share one notation. `counts` has their rows.
///
/// `mark` is the decimal mark that the file suggests; the other is taken where only that one fits.
pub(super) fn convert(texts: &[&str], counts: &[usize], mark: DecimalMark) -> Option<Conversion> {
    let other_mark = if mark == DecimalMark::Point { DecimalMark::Comma } else { DecimalMark::Point };
    dates::convert(texts)
        .or_else(|| units::convert(texts, counts, mark))
        .or_else(|| units::convert(texts, counts, other_mark))
        .or_else(|| convert_limits(texts, mark))
}

/// Makes a column numeric if its file stores it as text and that text is in one of the notations.
pub(super) fn convert_text_column(column: &mut Column) -> Option<Notice> {
    let nominal = column.nominal().filter(|_| !column.declared_nominal)?;
    let texts: Vec<&str> = nominal.names.iter().map(String::as_str).collect();
    let conversion = convert(&texts, &nominal.counts(), DecimalMark::Point)?;
    column.cells = Cells::from_numbers(nominal.to_numbers(&conversion.numbers));
    Some(conversion.notice(&column.name))
}

/// The number in `<1.0` or `>= 200`.
pub(super) fn limit(text: &str, mark: DecimalMark) -> Option<f64> {
    let number = without_comparison(text)?;
    finite_number(number, mark).or_else(|| finite_number(number, DecimalMark::Point))
}

pub(super) fn number_or_limit(text: &str) -> Option<f64> {
    finite_number(text, DecimalMark::Point).or_else(|| limit(text, DecimalMark::Point))
}

/// What is said of a column that has limits among its numbers.
pub(super) fn about_limits(example: &str) -> String {
    format!("is numeric, and a limit such as {} is read as the number in it", excerpt(example))
}

fn without_comparison(text: &str) -> Option<&str> {
    let rest = text.trim_start().strip_prefix(['<', '>', '≤', '≥'])?;
    Some(rest.strip_prefix('=').unwrap_or(rest).trim_start())
}

fn finite_number(text: &str, mark: DecimalMark) -> Option<f64> {
    numbers::parse(text, mark).filter(|number| number.is_finite()).map(|number| number + 0.0)
}

fn convert_limits(texts: &[&str], mark: DecimalMark) -> Option<Conversion> {
    let read = |text: &&str| finite_number(text, mark).or_else(|| limit(text, mark));
    let numbers: Vec<f64> = texts.iter().map(read).collect::<Option<_>>()?;
    let limits: Vec<&str> = texts.iter().copied().filter(|text| limit(text, mark).is_some()).collect();
    let example = limits.iter().min()?;
    (texts.len() - limits.len() >= FEWEST_NUMBERS_BESIDE_LIMITS)
        .then(|| Conversion { numbers, remark: about_limits(example) })
}
