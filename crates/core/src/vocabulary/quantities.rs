//! Units as they are written beside a number: times, amounts of data, and rates.

use super::{Unit, duration_seconds, is_listed};

/// What people count per second, as in `Melem/s`.
const COUNTED: &str = "\
    op ops operations flop flops elem elems elements it iter iters item items req reqs requests row rows tok \
    token tokens key keys msg msgs messages txn transactions hash hashes pixel pixels sample samples";

/// Rates that are written as one word.
const RATES: &str = "hz flops ops iops fps qps rps tps";

/// What a unit measures. Each has a base unit, in which its numbers are stored.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Dimension {
    /// In seconds.
    Time,
    Bytes,
    BytesPerSecond,
    /// Anything else that is counted per second.
    PerSecond,
}

/// A unit such as `ms`, `ns/op`, `MiB/s` or `GFLOPS`.
#[derive(Clone, Copy, Debug)]
pub struct WrittenUnit {
    pub dimension: Dimension,
    /// What its prefix multiplies by.
    factor: f64,
    /// The unit of a time, or the time that a rate is per.
    time: Unit,
}

impl WrittenUnit {
    pub fn parse(text: &str) -> Option<Self> {
        let text = text.trim();
        let unit = |dimension, factor, time| Self { dimension, factor, time };
        let (amount, per) = text.split_once('/').or_else(|| text.split_once(" per ")).unwrap_or((text, ""));
        let amount = amount.trim();
        if let Some(time) = Unit::of_time(per) {
            let of_bytes = bytes(amount).map(|factor| unit(Dimension::BytesPerSecond, factor, time));
            return of_bytes.or_else(|| Some(unit(Dimension::PerSecond, count(amount)?, time)));
        }
        if !per.trim().chars().all(char::is_alphabetic) {
            return None;
        }
        if let Some(time) = Unit::of_time(amount).filter(|_| amount != "M") {
            return Some(unit(Dimension::Time, 1.0, time));
        }
        let (dimension, factor) = if let Some(factor) = bytes(amount) {
            (Dimension::Bytes, factor)
        } else if let Some(factor) = amount.strip_suffix("ps").and_then(bytes) {
            (Dimension::BytesPerSecond, factor)
        } else {
            (Dimension::PerSecond, prefixed(amount, RATES)?)
        };
        Some(unit(dimension, factor, Unit::Seconds))
    }

    /// A number of this unit, in the base unit of its dimension.
    pub fn to_base(self, number: f64) -> f64 {
        match self.dimension {
            Dimension::Time => self.time.to_seconds(number),
            _ => number * self.factor / self.time.to_seconds(1.0),
        }
    }
}

/// The power of 1,000 or 1,024 that a word's first letter stands for, and the rest of the word.
fn split_prefix(word: &str) -> Option<(i32, &str)> {
    let mut prefixes = ['k', 'm', 'g', 't'].into_iter().zip(1..);
    prefixes
        .find_map(|(letter, power)| Some((power, word.strip_prefix([letter, letter.to_ascii_uppercase()])?)))
}

/// The bytes in one `kB`, `MiB` or `Gbit`.
fn bytes(word: &str) -> Option<f64> {
    let (power, rest) = split_prefix(word).unwrap_or((0, word));
    let binary = rest.strip_prefix('i').filter(|_| power > 0);
    let factor = if binary.is_some() { 1024_f64 } else { 1000_f64 }.powi(power);
    match binary.unwrap_or(rest) {
        "B" | "byte" | "bytes" | "Byte" | "Bytes" => Some(factor),
        // Whoever writes `mb` means bytes, and whoever writes `Mb` bits.
        "b" if power > 0 && word.starts_with(char::is_lowercase) => Some(factor),
        "b" if power > 0 => Some(factor / 8.0),
        "bit" | "bits" => Some(factor / 8.0),
        _ => None,
    }
}

/// What a word of the list multiplies by, with or without a prefix.
fn prefixed(word: &str, list: &str) -> Option<f64> {
    let is_known = |word: &str| is_listed(&word.trim().to_lowercase(), list);
    if is_known(word) {
        return Some(1.0);
    }
    split_prefix(word).filter(|(_, rest)| is_known(rest)).map(|(power, _)| 1000_f64.powi(power))
}

/// What `ops`, `Melem` or `k` multiplies by. An unknown word that may have a prefix has no factor.
fn count(word: &str) -> Option<f64> {
    match split_prefix(word) {
        Some((power, "")) => Some(1000_f64.powi(power)),
        Some(_) => prefixed(word, COUNTED),
        None => word.chars().all(char::is_alphabetic).then_some(1.0),
    }
}

/// The value of `950 MiB/s` or `1m 30s` in its base unit. `number` reads the number in front of a unit.
pub fn quantity(text: &str, number: impl Fn(&str) -> Option<f64>) -> Option<(f64, Dimension)> {
    let is_exponent = |rest: &str| matches!(rest.as_bytes(), [b'e' | b'E', b'0'..=b'9' | b'+' | b'-', ..]);
    let starts_unit = |&(at, letter): &(usize, char)| letter.is_alphabetic() && !is_exponent(&text[at..]);
    let with_one_unit = text.char_indices().find(starts_unit).and_then(|(at, _)| {
        let amount = number(text[..at].trim())?;
        let unit = WrittenUnit::parse(&text[at..])?;
        Some((unit.to_base(amount), unit.dimension))
    });
    with_one_unit.or_else(|| Some((duration_seconds(text, number)?, Dimension::Time)))
}

#[cfg(test)]
mod tests {
    use super::Dimension::*;
    use super::*;

    #[test]
    fn quantities_come_in_their_base_units() {
        for (text, expected) in [
            ("950 us/iter", Some((950e-6, Time))),
            ("1.5e3 ms", Some((1.5, Time))),
            ("1m 30s", Some((90.0, Time))),
            ("2 KiB", Some((2048.0, Bytes))),
            ("48 B/op", Some((48.0, Bytes))),
            ("1.5 GB/s", Some((1.5e9, BytesPerSecond))),
            ("1 MiB/s", Some((1_048_576.0, BytesPerSecond))),
            ("80 Mbps", Some((1e7, BytesPerSecond))),
            ("2 ops/ms", Some((2000.0, PerSecond))),
            ("3 Melem/s", Some((3e6, PerSecond))),
            ("40 tokens/s", Some((40.0, PerSecond))),
            ("2 TFLOPS", Some((2e12, PerSecond))),
            ("3 Mnodes/s", None),
            ("25M", None),
            ("5 kg", None),
            ("12", None),
        ] {
            assert_eq!(quantity(text, |number| number.parse().ok()), expected, "{text}");
        }
    }
}
