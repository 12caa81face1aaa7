//! Numbers with a unit in each cell, such as `72 kg`.

use std::collections::BTreeMap;

use serde::{Deserialize, Serialize};
use whichalgo_tables::{DecimalMark, excerpt};

use super::amounts::{finite_number, without_comparison};
use super::figures::Figures;
use super::{Conversion, Notation, mark_of};

/// With fewer different values, `36 months` and `60 months` serve as well as names.
const FEWEST_VALUES: usize = 3;
/// A word that is not listed below is a unit only after this many different numbers.
const FEWEST_VALUES_OF_UNKNOWN_UNIT: usize = 10;
const LONGEST_UNIT: usize = 16;

/// Units that convert into each other: their spellings, and their size in a common unit.
type Dimension = &'static [(&'static str, f64)];

const DIMENSIONS: [Dimension; 7] = [
    &[
        ("µg μg ug mcg", 1e-6),
        ("mg", 1e-3),
        ("g gram grams", 1.0),
        ("kg kgs", 1e3),
        ("oz", 28.349_523_125),
        ("lb lbs", 453.592_37),
    ],
    &[
        ("nm", 1e-9),
        ("µm μm um", 1e-6),
        ("mm", 1e-3),
        ("cm", 1e-2),
        ("m", 1.0),
        ("km kms", 1e3),
        ("in inch inches", 0.0254),
        ("ft feet", 0.3048),
        ("mi mile miles", 1_609.344),
    ],
    &[
        ("ns", 1e-9),
        ("µs μs us", 1e-6),
        ("ms", 1e-3),
        ("s sec secs second seconds", 1.0),
        ("m min mins minute minutes", 60.0),
        ("h hr hrs hour hours", 3_600.0),
        ("d day days", 86_400.0),
        ("week weeks", 604_800.0),
        ("month months", 2_629_800.0),
        ("y yr yrs year years", 31_557_600.0),
    ],
    &[("ml cc", 1e-3), ("cl", 1e-2), ("dl", 0.1), ("l litre litres liter liters", 1.0)],
    &[
        ("byte bytes", 1.0),
        ("kb", 1e3),
        ("mb", 1e6),
        ("gb", 1e9),
        ("tb", 1e12),
        ("kib", 1_024.0),
        ("mib", 1_048_576.0),
        ("gib", 1_073_741_824.0),
    ],
    &[("hz", 1.0), ("khz", 1e3), ("mhz", 1e6), ("ghz", 1e9)],
    &[("", 1.0), ("k", 1e3), ("m", 1e6), ("b bn", 1e9)],
];
/// Units that are recognised but not converted.
const OTHER_UNITS: &str = "°c °f ° km/h kmh mph m/s kw kwh hp bhp rpm mpg kmpl mah m2 m² sqft bpm mmhg hpa kpa \
    psi ppm mg/l mg/dl mmol/l db kcal px usd eur gbp chf jpy cny inr cad aud";
const CURRENCY_CODES: [&str; 9] = ["USD", "EUR", "GBP", "CHF", "JPY", "CNY", "INR", "CAD", "AUD"];

struct Quantity {
    number: f64,
    /// In lower case; empty for a bare number.
    unit: String,
    /// Whether a space parts the number from the unit.
    spaced: bool,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub(in crate::dataset) struct Units {
    has_decimal_comma: bool,
    /// The unit that all are converted into.
    base: String,
    /// The units that the column had. They tell minutes from metres where the base is `m`.
    seen: Vec<String>,
}

impl Units {
    pub(super) fn read(&self, text: &str) -> Option<f64> {
        self.in_base(&parse(text, mark_of(self.has_decimal_comma))?)
    }

    /// Beside `1.2k` alone, 900 could be 0.9k or 900k.
    pub(super) fn takes_plain_numbers(&self) -> bool {
        !["k", "b", "bn"].contains(&self.base.as_str()) || self.seen.iter().any(String::is_empty)
    }

    fn in_base(&self, Quantity { number, unit, .. }: &Quantity) -> Option<f64> {
        if unit.is_empty() {
            return self.takes_plain_numbers().then_some(*number);
        }
        if singular(unit) == singular(&self.base) {
            return Some(*number);
        }
        let named_units = || self.seen.iter().filter(|seen| !seen.is_empty());
        let has_all = |&dimension: &Dimension| named_units().all(|seen| size_in(dimension, seen).is_some());
        let factor = |dimension| Some(size_in(dimension, unit)? / size_in(dimension, &self.base)?);
        Some(number * DIMENSIONS.into_iter().filter(has_all).find_map(factor)?)
    }
}

/// Several units of one dimension are converted into the commonest. A bare number is in the one unit there is.
pub(super) fn convert(figures: &Figures<'_>, mark: DecimalMark) -> Option<Conversion> {
    let parsed = figures.parse(|text| parse(text, mark))?;
    let quantities: Vec<&Quantity> = parsed.iter().map(|figure| &figure.value).collect();
    let mut rows_by_unit = BTreeMap::<&str, usize>::new();
    for figure in &parsed {
        *rows_by_unit.entry(&figure.value.unit).or_default() += figure.rows;
    }
    let seen: Vec<&str> = rows_by_unit.keys().copied().collect();
    let named_units = seen.iter().copied().filter(|unit| !unit.is_empty());
    let commonest = named_units.max_by_key(|unit| rows_by_unit[unit])?;
    let with_unit = parsed.iter().filter(|figure| !figure.value.unit.is_empty());
    let example = excerpt(with_unit.map(|figure| figure.text).min()?);
    let mut remark = format!("has numbers with a unit, such as {example}, and is read as numeric");
    if parsed.len() < FEWEST_VALUES {
        return None;
    }
    let is_one_unit = seen.iter().all(|unit| unit.is_empty() || singular(unit) == singular(commonest));
    let base = if !share_a_dimension(&seen, parsed.len()) {
        (is_one_unit && is_unit(commonest, &quantities)).then_some(commonest)?
    } else if seen.contains(&"") {
        // Bare numbers, as beside `1.2k`, keep their value.
        ""
    } else {
        remark = format!("{remark}, all in {commonest}");
        commonest
    };
    let seen = seen.into_iter().map(Into::into).collect();
    let units = Units { has_decimal_comma: mark == DecimalMark::Comma, base: base.into(), seen };
    figures.conversion(&parsed, |quantity| units.in_base(quantity), Notation::Units(units.clone()), remark)
}

fn parse(text: &str, mark: DecimalMark) -> Option<Quantity> {
    let text = without_comparison(text).unwrap_or(text).trim();
    if let Some(code) = CURRENCY_CODES.iter().find(|code| text.starts_with(*code)) {
        let number = finite_number(text[code.len()..].trim_start(), mark)?;
        return Some(Quantity { number, unit: code.to_lowercase(), spaced: true });
    }
    if let Some(number) = finite_number(text, mark) {
        return Some(Quantity { number, unit: String::new(), spaced: true });
    }
    let (digits, unit) = text.split_at(text.find(|letter: char| letter.is_alphabetic() || letter == '°')?);
    // A second number makes it something else, such as `5 ft 10 in` or `2 to 4`; a last digit is a power.
    let inner_digits = unit.trim_end_matches(['2', '3']).contains(|letter: char| letter.is_ascii_digit());
    if inner_digits || unit.len() > LONGEST_UNIT {
        return None;
    }
    let number = finite_number(digits.trim_end(), mark)?;
    let unit = unit.trim_end_matches('.').to_lowercase();
    Some(Quantity { number, unit, spaced: digits.ends_with(char::is_whitespace) })
}

fn size_in(dimension: Dimension, unit: &str) -> Option<f64> {
    dimension
        .iter()
        .find_map(|&(spellings, size)| spellings.split(' ').any(|own| own == unit).then_some(size))
}

/// Whether there are two units or more, and one dimension has them all.
fn share_a_dimension(units: &[&str], values: usize) -> bool {
    let only_letters = units.iter().all(|unit| unit.len() <= 1);
    if units.len() < 2 || (only_letters && values < FEWEST_VALUES_OF_UNKNOWN_UNIT) {
        return false;
    }
    DIMENSIONS.into_iter().any(|dimension| units.iter().all(|unit| size_in(dimension, unit).is_some()))
}

fn singular(unit: &str) -> &str {
    unit.strip_suffix('s').filter(|stem| stem.len() > 2).unwrap_or(unit)
}

/// Tells a unit from the rest of a name, as in `4th`, `3G` and `12B`.
fn is_unit(word: &str, quantities: &[&Quantity]) -> bool {
    let is_listed = DIMENSIONS.into_iter().any(|dimension| size_in(dimension, word).is_some())
        || OTHER_UNITS.split_whitespace().any(|unit| unit == word);
    let many_values = quantities.len() >= FEWEST_VALUES_OF_UNKNOWN_UNIT;
    let spaced = quantities.iter().all(|quantity| quantity.spaced);
    let has_fractions = quantities.iter().any(|quantity| quantity.number.fract() != 0.0);
    if is_listed { word.len() > 1 || spaced || many_values } else { many_values && (spaced || has_fractions) }
}
