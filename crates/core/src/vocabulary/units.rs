//! Units of time and of shares.

use super::{Words, is_listed};
use crate::choice::choice;

choice! {
    /// What the numbers of a column count. Times are stored in seconds.
    Unit, "unit" {
        /// Nanoseconds.
        Nanoseconds = "ns",
        /// Microseconds.
        Microseconds = "us",
        /// Milliseconds.
        Milliseconds = "ms",
        /// Seconds.
        Seconds = "s",
        /// Minutes.
        Minutes = "min",
        /// Hours.
        Hours = "h",
        /// Days, as spreadsheets keep durations.
        Days = "days",
        /// Shares from 0 to 100. They are stored as fractions, unless the store holds percentages.
        Percent = "percent",
        /// Shares from 0 to 1. They are stored as percentages if the store holds those.
        Fraction = "fraction",
        /// Shares, of which those above 1 are percentages and the others fractions.
        Mixed = "mixed",
        /// The numbers are stored as they are written, whatever they look like.
        AsWritten = "as-written",
    }
}

const TIME_UNITS: [(Unit, &str); 7] = [
    (Unit::Nanoseconds, "ns nsec nanos nanosecond nanoseconds"),
    (Unit::Microseconds, "us \u{b5}s \u{3bc}s usec micros microsecond microseconds"),
    (Unit::Milliseconds, "ms msec msecs milli millis millisec millisecs millisecond milliseconds"),
    (Unit::Seconds, "s sec secs second seconds"),
    (Unit::Minutes, "m min mins minute minutes"),
    (Unit::Hours, "h hr hrs hour hours"),
    (Unit::Days, "d day days"),
];

impl Unit {
    /// The unit of time that a word stands for, such as `msec`.
    #[doc(hidden)]
    pub fn of_time(word: &str) -> Option<Self> {
        let word = word.trim().to_lowercase();
        TIME_UNITS.iter().find_map(|(unit, spellings)| is_listed(&word, spellings).then_some(*unit))
    }

    /// The unit of time in a column's name, as in `time (ms)`, `time_ms` and `ms_per_query`.
    #[doc(hidden)]
    pub fn in_name(name: &str) -> Option<Self> {
        let words = Words::of(name);
        let is_bracketed = name.trim_end().ends_with([')', ']']);
        let unit_at = |(position, word): (usize, &String)| {
            let is_last = position + 1 == words.all().len();
            // `min_time` is a minimum, and a lone letter may be anything.
            let needs_last_place = word == "min" || word.len() == 1;
            let is_variable = word.len() == 1 && word != "s" && word != "h" && !is_bracketed;
            Self::of_time(word).filter(|_| !is_variable && (!needs_last_place || is_last && position > 0))
        };
        let units: Vec<Self> = words.all().iter().enumerate().filter_map(unit_at).collect();
        // In `time_ms_min`, the minutes are a minimum too.
        units.iter().find(|&&unit| unit != Self::Minutes).or(units.first()).copied()
    }

    #[doc(hidden)]
    pub fn is_time(self) -> bool {
        TIME_UNITS.iter().any(|(unit, _)| *unit == self)
    }

    /// A time in this unit, in seconds.
    #[doc(hidden)]
    pub fn to_seconds(self, time: f64) -> f64 {
        match self {
            Self::Nanoseconds => shifted(time, -9),
            Self::Microseconds => shifted(time, -6),
            Self::Milliseconds => shifted(time, -3),
            Self::Minutes => time * 60.0,
            Self::Hours => time * 3600.0,
            // A spreadsheet's days are a rounded quotient.
            Self::Days => (time * 86_400e6).round() / 1e6,
            _ => time,
        }
    }

    /// The name in a sentence.
    #[doc(hidden)]
    pub fn in_words(self) -> &'static str {
        match self {
            Self::Nanoseconds => "nanoseconds",
            Self::Microseconds => "microseconds",
            Self::Milliseconds => "milliseconds",
            Self::Seconds => "seconds",
            Self::Minutes => "minutes",
            Self::Hours => "hours",
            Self::Days => "days",
            Self::Percent => "percentages",
            Self::Fraction => "fractions",
            Self::Mixed => "percentages and fractions",
            Self::AsWritten => "numbers as written",
        }
    }
}

/// Moves the decimal point. That gives exactly the number that `0.931` would, which dividing 93.1 does not.
pub fn shifted(number: f64, places: i32) -> f64 {
    format!("{number}e{places}").parse().unwrap_or(number)
}

/// The seconds in `3.2s`, `450 ms`, `1h 30m`, `PT1M30S`, `1:30.5` or `2 days 01:02:03.5`.
///
/// `number` reads the numbers in front of the units.
pub fn duration_seconds(text: &str, number: impl Fn(&str) -> Option<f64>) -> Option<f64> {
    let text = text.trim();
    let is_iso = text.starts_with('P');
    let spaced = if is_iso { text[1..].replace('T', " ") } else { text.to_owned() };
    let mut rest = spaced.trim_start();
    let mut seconds = None;
    while let Some(digits) = rest.find(char::is_alphabetic) {
        let (amount, after) = rest.split_at(digits);
        let letters = after.find(|letter: char| !letter.is_alphabetic()).unwrap_or(after.len());
        // `25M` is millions.
        if &after[..letters] == "M" && !is_iso {
            return None;
        }
        let part = Unit::of_time(&after[..letters])?.to_seconds(number(amount.trim())?);
        seconds = Some(seconds.unwrap_or(0.0) + part);
        rest = after[letters..].trim_start_matches([' ', ',']);
    }
    let total = if rest.is_empty() { seconds? } else { seconds.unwrap_or(0.0) + clock_seconds(rest)? };
    total.is_finite().then_some(total)
}

/// `01:02:03.5`, or minutes and seconds as `time` prints them.
fn clock_seconds(clock: &str) -> Option<f64> {
    let (hours, minutes, seconds) = match clock.split(':').collect::<Vec<_>>()[..] {
        [hours, minutes, seconds] => (hours, minutes, seconds),
        [minutes, seconds] => ("0", minutes, seconds),
        _ => return None,
    };
    let whole = |part: &str| part.parse::<u32>().ok().map(f64::from);
    Some((whole(hours)? * 60.0 + whole(minutes)?) * 60.0 + seconds.replace(',', ".").parse::<f64>().ok()?)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn durations_are_seconds() {
        for (text, seconds) in [
            ("3.2s", Some(3.2)),
            ("450 ms", Some(0.45)),
            ("1h 30m", Some(5400.0)),
            ("1m2.5s", Some(62.5)),
            ("PT1M30S", Some(90.0)),
            ("1:30.5", Some(90.5)),
            ("2 days 01:02:03.5", Some(176_523.5)),
            ("1 day, 0:00:01", Some(86_401.0)),
            ("5 kg", None),
            ("25M", None),
            ("ms", None),
            ("12", None),
        ] {
            assert_eq!(duration_seconds(text, |number| number.parse().ok()), seconds, "{text}");
        }
    }
}
