//! Dates as spreadsheets and people write them, in seconds since 1970.

use jiff::civil::{Date, ISOWeekDate, Time, Weekday};
use jiff::tz::Offset;
use serde::{Deserialize, Serialize};
use whichalgo_tables::{excerpt, iso_seconds};

use super::figures::Figures;
use super::{Conversion, Notation};

const MONTHS: [&str; 12] = [
    "january",
    "february",
    "march",
    "april",
    "may",
    "june",
    "july",
    "august",
    "september",
    "october",
    "november",
    "december",
];
/// No date with its time is longer.
const LONGEST: usize = 40;

/// Which comes first in a date of three numbers that ends with the year.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
enum Order {
    MonthFirst,
    DayFirst,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub(in crate::dataset) struct Dates {
    /// None where no date has shown it.
    order: Option<Order>,
    has_zoned: bool,
    has_unzoned: bool,
}

impl Dates {
    /// The notation of a column that was stored as dates.
    pub fn stored(is_zoned: bool) -> Self {
        Self { order: None, has_zoned: is_zoned, has_unzoned: !is_zoned }
    }

    /// A clock time without a zone and a moment with one cannot be converted into each other.
    pub fn takes(&self, is_zoned: bool) -> bool {
        if is_zoned { self.has_zoned } else { self.has_unzoned }
    }

    pub(super) fn read(&self, text: &str) -> Option<f64> {
        Written::parse(text).filter(|written| self.takes(written.is_zoned))?.seconds(self.order)
    }
}

/// A date, as either order reads it.
struct Written {
    month_first: Option<f64>,
    day_first: Option<f64>,
    is_zoned: bool,
}

impl Written {
    fn parse(text: &str) -> Option<Self> {
        let text = Some(text.trim()).filter(|text| text.len() <= LONGEST)?;
        if let Some(seconds) = iso_seconds(text) {
            return Some(Self {
                month_first: Some(seconds),
                day_first: Some(seconds),
                is_zoned: has_zone(text),
            });
        }
        let month_first = seconds(text, Order::MonthFirst);
        let day_first = seconds(text, Order::DayFirst);
        month_first.or(day_first).map(|_| Self { month_first, day_first, is_zoned: false })
    }

    fn seconds(&self, order: Option<Order>) -> Option<f64> {
        match (order, self.month_first, self.day_first) {
            (Some(Order::MonthFirst), seconds, _) | (Some(Order::DayFirst), _, seconds) => seconds,
            (None, Some(_), Some(_)) if self.depends_on_order() => None,
            (None, month_first, day_first) => month_first.or(day_first),
        }
    }

    fn depends_on_order(&self) -> bool {
        self.month_first != self.day_first
    }
}

/// Whether a time in ISO 8601 has an offset from UTC.
pub(in crate::dataset) fn has_zone(text: &str) -> bool {
    text.get("2021-03-25".len()..).is_some_and(|time| time.contains(['Z', 'z', '+', '-']))
}

/// One order must fit every date.
pub(super) fn convert(figures: &Figures<'_>) -> Option<Conversion> {
    let parsed = figures.parse(Written::parse)?;
    let dates: Vec<&Written> = parsed.iter().map(|figure| &figure.value).collect();
    let example = parsed.iter().map(|figure| figure.text).min()?;
    let mut remark = format!("has dates such as {}, which are read as seconds", excerpt(example));
    let fits = |order| dates.iter().all(|date| date.seconds(Some(order)).is_some());
    let order = match (fits(Order::MonthFirst), fits(Order::DayFirst)) {
        (true, true) if dates.iter().any(|date| date.depends_on_order()) => {
            let order = likelier_order(&dates, example);
            let first = if order == Order::MonthFirst { "month" } else { "day" };
            remark = format!("{remark}, taking the {first} to come first, though no date shows it");
            Some(order)
        }
        (true, true) => None,
        (true, false) => Some(Order::MonthFirst),
        (false, true) => Some(Order::DayFirst),
        (false, false) => return None,
    };
    let has_zoned = dates.iter().any(|date| date.is_zoned);
    let has_unzoned = dates.iter().any(|date| !date.is_zoned);
    let notation = Notation::Dates(Dates { order, has_zoned, has_unzoned });
    figures.conversion(&parsed, |date| date.seconds(order), notation, remark)
}

/// The order that spaces the dates evenly, as those of a monthly series are. Failing that, slashes put the
/// month first, and dots and dashes the day.
fn likelier_order(dates: &[&Written], example: &str) -> Order {
    let is_regular = |order| is_regular(dates.iter().filter_map(|date| date.seconds(Some(order))).collect());
    match (is_regular(Order::MonthFirst), is_regular(Order::DayFirst)) {
        (true, false) => Order::MonthFirst,
        (false, true) => Order::DayFirst,
        _ if example.contains('/') => Order::MonthFirst,
        _ => Order::DayFirst,
    }
}

/// Whether no step from one date to the next is much longer than another.
fn is_regular(mut seconds: Vec<f64>) -> bool {
    seconds.sort_unstable_by(f64::total_cmp);
    let steps = || seconds.windows(2).map(|pair| pair[1] - pair[0]);
    steps().fold(0.0, f64::max) <= 2.0 * steps().fold(f64::MAX, f64::min)
}

fn seconds(text: &str, order: Order) -> Option<f64> {
    let (date, time) = match text.find(':') {
        Some(colon) => text.split_at(text[..colon].rfind(' ')?),
        None => (text, "0:00"),
    };
    let date = parse_date(date, order).or_else(|| parse_period(date))?;
    let moment = date.to_datetime(parse_time(time.trim())?);
    Some(Offset::UTC.to_timestamp(moment).ok()?.as_duration().as_secs_f64())
}

fn parse_date(text: &str, order: Order) -> Option<Date> {
    let parts: Vec<&str> = text.split(['/', '-', '.', ' ', ',']).filter(|part| !part.is_empty()).collect();
    let [first, second, third] = match parts[..] {
        [first, second] => return parse_month(text, first, second),
        [first, second, third] => [first, second, third],
        _ => return None,
    };
    let names_the_month = month_named(first).or(month_named(second)).is_some();
    // Without a month's name, only these are dates: `1.2.10` is a version, and `10-20-30` a code.
    let has_full_year = first.len() == 4 || third.len() == 4;
    let separated_by = |separator: char| text.matches(separator).count() == 2;
    if !(names_the_month || separated_by('/') || (has_full_year && (separated_by('-') || separated_by('.'))))
    {
        return None;
    }
    let [year, month, day] = if first.len() == 4 && month_named(first).is_none() {
        [first, second, third]
    } else if month_named(first).is_some() || (order == Order::MonthFirst && !names_the_month) {
        [third, first, second]
    } else {
        [third, second, first]
    };
    Date::new(parse_year(year)?, month_named(month).or_else(|| month.parse().ok())?, day.parse().ok()?).ok()
}

/// The first day of `2021-03`, `03/2021` or `March 2021`.
fn parse_month(text: &str, first: &str, second: &str) -> Option<Date> {
    let is_year = |part: &str| part.len() == 4 && (part.starts_with("19") || part.starts_with("20"));
    let [year, month] = if is_year(first) { [first, second] } else { [second, first] };
    let numbered = || month.parse().ok().filter(|_| month.len() == 2 && text.contains(['-', '/']));
    Date::new(year.parse().ok().filter(|_| is_year(year))?, month_named(month).or_else(numbered)?, 1).ok()
}

/// The first day of `1960Q1`, `Q1 1960`, `2021-H2`, `2021M03`, `2021-W05` or `2021-02-01/2021-02-07`.
fn parse_period(text: &str) -> Option<Date> {
    const SEPARATORS: [char; 4] = [' ', '-', '/', '_'];
    if let Some((first, last)) = text.split_once('/')
        && last.parse::<Date>().is_ok()
    {
        return first.parse().ok();
    }
    let (year, period) = if text.starts_with(char::is_alphabetic) {
        text.split_once(SEPARATORS).map(|(period, year)| (year, period))?
    } else {
        text.split_at_checked(4)?
    };
    let year =
        parse_year(year).filter(|year_number| year.len() == 4 && (1800..2200).contains(year_number))?;
    let (letter, number) = period.trim_start_matches(SEPARATORS).split_at_checked(1)?;
    let number: i8 = number.parse().ok()?;
    let month = match (letter, number) {
        ("H", 1..=2) => 6 * number - 5,
        ("Q" | "q", 1..=4) => 3 * number - 2,
        ("M" | "m", _) => number,
        ("W" | "w", _) => return Some(ISOWeekDate::new(year, number, Weekday::Monday).ok()?.date()),
        _ => return None,
    };
    Date::new(year, month, 1).ok()
}

/// An English name, or its first three letters or more.
fn month_named(word: &str) -> Option<i8> {
    let word = Some(word).filter(|word| word.len() >= 3)?.to_ascii_lowercase();
    MONTHS.iter().position(|month| month.starts_with(&word)).map(|index| index as i8 + 1)
}

/// Two digits mean 1969 to 2068, as in POSIX.
fn parse_year(digits: &str) -> Option<i16> {
    match (digits.len(), digits.parse().ok()?) {
        (4, year @ 1000..=2999) => Some(year),
        (2, year @ 69..) => Some(1900 + year),
        (2, year) => Some(2000 + year),
        _ => None,
    }
}

pub(super) fn parse_time(text: &str) -> Option<Time> {
    const FORMATS: [&str; 6] = ["%H:%M", "%H:%M:%S%.f", "%I:%M %p", "%I:%M:%S %p", "%I:%M%p", "%I:%M:%S%p"];
    FORMATS.iter().find_map(|format| Time::strptime(format, text).ok())
}
