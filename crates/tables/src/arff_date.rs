//! ARFF's dates, whose formats are Java's.

use jiff::fmt::strtime::BrokenDownTime;
use jiff::tz::Offset;
use jiff::{Timestamp, civil};
use whichalgo_core::error::{Result, bail};

pub(super) enum DateFormat {
    Iso,
    Strftime(String),
}

impl DateFormat {
    pub fn from_java(pattern: &str) -> Result<Self> {
        let mut format = String::new();
        let mut literal = false;
        let symbols: Vec<char> = pattern.chars().collect();
        for run in symbols.chunk_by(|a, b| a == b) {
            let field = match (run[0], run.len()) {
                ('\'', count) => {
                    literal ^= count % 2 == 1;
                    &"'".repeat(count / 2)
                }
                (symbol, _) if literal || !symbol.is_ascii_alphabetic() => {
                    &String::from_iter(run).replace('%', "%%")
                }
                ('y', 2) => "%y",
                ('y' | 'Y', _) => "%Y",
                ('M', 1 | 2) => "%m",
                ('M', 3) => "%b",
                ('M', _) => "%B",
                ('d', _) => "%d",
                ('E', 1..=3) => "%a",
                ('E', _) => "%A",
                ('H', _) => "%H",
                ('h', _) if pattern.contains('a') => "%I",
                ('h', _) => "%H",
                ('a', _) => "%p",
                ('m', _) => "%M",
                ('s', _) => "%S",
                ('S', _) => "%f",
                ('X', 3) => "%:z",
                ('Z' | 'X', _) => "%z",
                (symbol, _) => bail!("the date format {pattern:?} has {symbol:?}; use yyyy-MM-dd HH:mm:ss"),
            };
            format.push_str(field);
        }
        Ok(Self::Strftime(format))
    }

    /// Seconds since 1970, in UTC unless the date says otherwise.
    pub fn seconds(&self, text: &str) -> Option<f64> {
        let moment = match self {
            Self::Iso => {
                text.parse::<Timestamp>().ok().or_else(|| Offset::UTC.to_timestamp(text.parse().ok()?).ok())
            }
            Self::Strftime(format) => {
                let parts = BrokenDownTime::parse(format, text).ok()?;
                let year = parts.year();
                let month = parts.month();
                let day = parts.day();
                let date =
                    civil::Date::new(year.unwrap_or(1970), month.unwrap_or(1), day.unwrap_or(1)).ok()?;
                let time = parts.to_time().ok()?;
                parts.offset().unwrap_or(Offset::UTC).to_timestamp(date.to_datetime(time)).ok()
            }
        };
        moment.map(|moment| moment.as_duration().as_secs_f64())
    }
}

/// Seconds since 1970 of a date or time in ISO 8601.
pub fn iso_seconds(text: &str) -> Option<f64> {
    (text.as_bytes().get(4) == Some(&b'-')).then(|| DateFormat::Iso.seconds(text)).flatten()
}
