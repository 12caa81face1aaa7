//! Numbers without a unit: `12.5`, `$1,234.50`, `93%`, and limits such as `<1.0`.

use std::collections::BTreeSet;

use serde::{Deserialize, Serialize};
use whichalgo_tables::{DecimalMark, excerpt, numbers};

use super::figures::{Figure, Figures};
use super::{Conversion, Notation, Purpose, mark_of};
use crate::dataset::column::RankedNumbers;
use crate::dataset::inspect;

/// Among fewer different numbers, `<5` and `>10` are the names of bands.
const FEWEST_BESIDE_LIMITS: usize = 10;
/// Fewer different whole numbers, stored as text, serve as well as names, and may be codes.
const FEWEST_WHOLE_NUMBERS: usize = 20;
const FEWEST_OTHER_NUMBERS: usize = 3;

/// The default is the notation of a column that was stored as numbers.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub(in crate::dataset) struct Amounts {
    /// None where no text has shown the mark.
    has_decimal_comma: Option<bool>,
    signs: BTreeSet<Sign>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
enum Sign {
    Absent,
    Percent,
    Currency(char),
}

impl Sign {
    fn of(text: &str) -> Self {
        if text.contains(['%', '\u{ff05}']) {
            return Self::Percent;
        }
        text.chars().find(|symbol| numbers::CURRENCIES.contains(symbol)).map_or(Self::Absent, Self::Currency)
    }
}

impl Amounts {
    pub(super) fn read(&self, text: &str) -> Option<f64> {
        let number = match self.has_decimal_comma {
            Some(has_decimal_comma) => amount(text, mark_of(has_decimal_comma)),
            // `1,234` reads either way.
            None if text.contains(',') && amount(text, DecimalMark::Comma).is_some() => None,
            None => amount(text, DecimalMark::Point).or_else(|| numbers::truth(text.trim()).map(f64::from)),
        };
        number.filter(|&number| number == 0.0 || self.takes(Sign::of(text)))
    }

    pub(super) fn takes_plain_numbers(&self) -> bool {
        self.takes(Sign::Absent)
    }

    fn takes(&self, sign: Sign) -> bool {
        let is_new_and_harmless = match sign {
            Sign::Absent => !self.signs.contains(&Sign::Percent),
            Sign::Percent => false,
            Sign::Currency(_) => self.signs.iter().all(|&own| own == Sign::Absent),
        };
        is_new_and_harmless || self.signs.contains(&sign)
    }
}

pub(super) fn convert(figures: &Figures<'_>, mark: DecimalMark) -> Option<Conversion> {
    let parsed = figures.parse(|text| amount(text, mark))?;
    let limits: Vec<&str> =
        parsed.iter().map(|figure| figure.text).filter(|text| without_comparison(text).is_some()).collect();
    let remark = match limits.iter().min() {
        Some(example) if parsed.len() - limits.len() >= FEWEST_BESIDE_LIMITS => about_limits(example),
        None if figures.context.purpose == Purpose::Attribute && are_quantities(&parsed) => {
            let example = excerpt(parsed.iter().map(|figure| figure.text).min()?);
            format!("has numbers written as text, such as {example}, and is read as numeric")
        }
        _ => return None,
    };
    // Zero is the same under every sign, and is often written without one.
    let signs =
        parsed.iter().filter(|figure| figure.value != 0.0).map(|figure| Sign::of(figure.text)).collect();
    let notation = Notation::Amounts(Amounts { has_decimal_comma: Some(mark == DecimalMark::Comma), signs });
    let conversion = figures.conversion(&parsed, |&number| Some(number), notation, remark)?;
    // A number with the other decimal mark must not pass for a gap.
    (!conversion.strays.iter().any(|stray| numbers::is_number(stray))).then_some(conversion)
}

/// Tells quantities from codes such as `007`, and from versions such as `1.1` and `1.10`.
fn are_quantities(parsed: &[Figure<'_, f64>]) -> bool {
    if parsed.iter().any(|figure| inspect::is_zero_padded(figure.text.trim())) {
        return false;
    }
    if parsed.len() >= FEWEST_WHOLE_NUMBERS {
        return true;
    }
    let numbers: Vec<f64> = parsed.iter().map(|figure| figure.value).collect();
    let all_differ = RankedNumbers::new(&numbers).distinct.len() == numbers.len();
    let all_whole = parsed.iter().all(|figure| figure.text.trim().parse::<i64>().is_ok());
    parsed.len() >= FEWEST_OTHER_NUMBERS && all_differ && !all_whole
}

fn amount(text: &str, mark: DecimalMark) -> Option<f64> {
    finite_number(text, mark).or_else(|| limit(text, mark))
}

/// The number in `<1.0` or `>= 200`.
pub(in crate::dataset) fn limit(text: &str, mark: DecimalMark) -> Option<f64> {
    let number = without_comparison(text)?;
    finite_number(number, mark).or_else(|| finite_number(number, DecimalMark::Point))
}

pub(in crate::dataset) fn number_or_limit(text: &str) -> Option<f64> {
    amount(text, DecimalMark::Point)
}

/// What is said of a column that has limits among its numbers.
pub(in crate::dataset) fn about_limits(example: &str) -> String {
    format!("is numeric, and a limit such as {} is read as the number in it", excerpt(example))
}

pub(super) fn without_comparison(text: &str) -> Option<&str> {
    let rest = text.trim_start().strip_prefix(['<', '>', '≤', '≥'])?;
    Some(rest.strip_prefix('=').unwrap_or(rest).trim_start())
}

pub(super) fn finite_number(text: &str, mark: DecimalMark) -> Option<f64> {
    // `$-5` is `-$5`.
    let signed_within = || text.trim().strip_prefix(numbers::CURRENCIES).filter(|rest| rest.starts_with('-'));
    let number = numbers::parse(text, mark).or_else(|| numbers::parse(signed_within()?, mark))?;
    number.is_finite().then_some(number + 0.0)
}
