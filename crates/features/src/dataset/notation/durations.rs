//! Durations and times of day, in seconds: `00:42:32`, `42:32`, `1h 5m`, `0 days 00:42:32` and `1:30 PM`.

use std::collections::BTreeSet;

use jiff::civil::Time;
use serde::{Deserialize, Serialize};
use whichalgo_core::vocabulary::duration_seconds;
use whichalgo_tables::{DecimalMark, excerpt};

use super::amounts::finite_number;
use super::dates::parse_time;
use super::figures::{Figure, Figures};
use super::{Conversion, Notation};

/// Fewer different values serve as well as names.
const FEWEST_VALUES: usize = 3;
const LONGEST: usize = 64;

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
enum Form {
    /// `58.3`, which is seconds only beside `1:02.5`.
    Bare,
    /// `12:30`, which starts with minutes or with hours.
    ShortClock,
    /// Any that shows its own units.
    Explicit,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub(in crate::dataset) struct Durations {
    /// Those that the column had. No other is read, since it could be off by a factor of 60.
    forms: BTreeSet<Form>,
    short_clock_has_hours: bool,
}

impl Durations {
    /// The notation of a column that was stored as durations or times of day.
    pub fn stored() -> Self {
        Self { forms: BTreeSet::from([Form::Explicit]), short_clock_has_hours: false }
    }

    pub fn takes_stored(&self) -> bool {
        self.forms.contains(&Form::Explicit)
    }

    pub(super) fn takes_plain_numbers(&self) -> bool {
        self.forms.contains(&Form::Bare)
    }

    pub(super) fn read(&self, text: &str) -> Option<f64> {
        self.seconds(&Written::parse(text)?)
    }

    fn seconds(&self, written: &Written) -> Option<f64> {
        let has_hours = written.form == Form::ShortClock && self.short_clock_has_hours;
        let seconds = if has_hours { 60.0 * written.seconds } else { written.seconds };
        (seconds == 0.0 || self.forms.contains(&written.form)).then_some(seconds)
    }
}

struct Written {
    /// With a short clock taken for minutes and seconds.
    seconds: f64,
    form: Form,
}

impl Written {
    fn parse(text: &str) -> Option<Self> {
        let text = Some(text.trim()).filter(|text| text.len() <= LONGEST)?;
        if let Some(seconds) = number(text) {
            return Some(Self { seconds, form: Form::Bare });
        }
        if !text.split(':').skip(1).all(is_sexagesimal) || has_iso_months(text) {
            return None;
        }
        let has_letters = text.contains(char::is_alphabetic);
        let is_short_clock = !has_letters && text.matches(':').count() == 1;
        let form = if is_short_clock { Form::ShortClock } else { Form::Explicit };
        let seconds = match text.strip_prefix('-') {
            // In `-1 days +23:55:00`, the sign belongs to the days alone.
            Some(length) if !(has_letters && text.contains(':')) => 0.0 - duration_seconds(length, number)?,
            _ => duration_seconds(text, number).or_else(|| since_midnight(text))?,
        };
        Some(Self { seconds, form })
    }

    /// Zero is the same in every form.
    fn is_bare(&self) -> bool {
        self.form == Form::Bare && self.seconds != 0.0
    }
}

pub(super) fn convert(figures: &Figures<'_>) -> Option<Conversion> {
    let mut parsed = figures.parse(Written::parse)?;
    if !parsed.iter().any(|figure| figure.value.form == Form::ShortClock) {
        parsed = figures.parse(|text| Written::parse(text).filter(|written| !written.is_bare()))?;
    }
    let spelled: Vec<&Figure<'_, Written>> =
        parsed.iter().filter(|figure| figure.value.form != Form::Bare).collect();
    if spelled.len() < FEWEST_VALUES {
        return None;
    }
    let example = spelled.iter().map(|figure| figure.text).filter(|text| can_only_be_time(text)).min()?;
    let remark = format!("has durations or times such as {}, which are read as seconds", excerpt(example));
    let with_form = parsed.iter().filter(|figure| figure.value.seconds != 0.0);
    let durations = Durations {
        forms: with_form.map(|figure| figure.value.form).collect(),
        short_clock_has_hours: parsed.iter().all(|figure| is_on_24_hour_clock(figure.text.trim())),
    };
    let notation = Notation::Durations(durations.clone());
    figures.conversion(&parsed, |written| durations.seconds(written), notation, remark)
}

fn number(text: &str) -> Option<f64> {
    finite_number(text, DecimalMark::Point).or_else(|| finite_number(text, DecimalMark::Comma))
}

/// Starts with two digits below 60, as the ends of the ratios `16:9` and `1:100` do not.
fn is_sexagesimal(part: &str) -> bool {
    part.bytes().take_while(u8::is_ascii_digit).count() == 2 && part < "6"
}

/// `P1M` is a month, whose length varies; a minute is `PT1M`.
fn has_iso_months(text: &str) -> bool {
    text.starts_with('P') && text.split('T').next().is_some_and(|date| date.contains('M'))
}

fn since_midnight(text: &str) -> Option<f64> {
    Some(parse_time(text)?.duration_since(Time::midnight()).as_secs_f64())
}

/// `08:30` or `08:30:15`.
fn is_on_24_hour_clock(text: &str) -> bool {
    text.find(':') == Some(2) && parse_time(text).is_some()
}

/// `5m` may be a length, and `3D` or `2H3S` a name.
fn can_only_be_time(text: &str) -> bool {
    let after_first_number = text.trim_start_matches(|letter: char| !letter.is_alphabetic());
    let has_second_number = after_first_number.contains(|letter: char| letter.is_ascii_digit());
    let is_iso = text.starts_with('P') && text.contains('T');
    text.contains(':') || is_iso || (has_second_number && text.contains(char::is_lowercase))
}
