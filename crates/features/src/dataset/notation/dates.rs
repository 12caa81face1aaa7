//! Dates as spreadsheets and people write them, in seconds since 1970.

use jiff::civil::{Date, Time};
use jiff::tz::Offset;
use whichalgo_tables::{excerpt, iso_seconds};

use super::Conversion;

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
#[derive(Clone, Copy, PartialEq)]
enum Order {
    MonthFirst,
    DayFirst,
}

/// One order must fit every text. Where both do, slashes put the month first, and dots and dashes the day.
pub(super) fn convert(texts: &[&str]) -> Option<Conversion> {
    let read = |order| texts.iter().map(|text| seconds(text, order)).collect::<Option<Vec<f64>>>();
    let example = texts.iter().min()?;
    let plain = || format!("has dates such as {}, which are read as seconds", excerpt(example));
    match (read(Order::MonthFirst), read(Order::DayFirst)) {
        (Some(month_first), Some(day_first)) if month_first != day_first => {
            let (numbers, first) =
                if example.contains('/') { (month_first, "month") } else { (day_first, "day") };
            let remark = format!("{}, taking the {first} to come first, though no date shows it", plain());
            Some(Conversion { numbers, remark })
        }
        (Some(numbers), _) | (_, Some(numbers)) => Some(Conversion { numbers, remark: plain() }),
        (None, None) => None,
    }
}

fn seconds(text: &str, order: Order) -> Option<f64> {
    let text = Some(text.trim()).filter(|text| text.len() <= LONGEST)?;
    if let Some(seconds) = iso_seconds(text) {
        return Some(seconds);
    }
    let (date, time) = match text.find(':') {
        Some(colon) => text.split_at(text[..colon].rfind(' ')?),
        None => (text, "0:00"),
    };
    let moment = parse_date(date, order)?.to_datetime(parse_time(time.trim())?);
    Some(Offset::UTC.to_timestamp(moment).ok()?.as_duration().as_secs_f64())
}

fn parse_date(text: &str, order: Order) -> Option<Date> {
    let parts: Vec<&str> = text.split(['/', '-', '.', ' ', ',']).filter(|part| !part.is_empty()).collect();
    let [first, second, third] = parts[..] else { return None };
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

fn parse_time(text: &str) -> Option<Time> {
    const FORMATS: [&str; 6] = ["%H:%M", "%H:%M:%S%.f", "%I:%M %p", "%I:%M:%S %p", "%I:%M%p", "%I:%M:%S%p"];
    FORMATS.iter().find_map(|format| Time::strptime(format, text).ok())
}
