//! Whether a column of times orders the rows, so that a model of them will be asked about later ones.

use std::ops::Range;

use super::column::Column;
use super::task::words_of;

/// The whole name of a column that counts time. As part of a name, these are often lengths of time.
const COUNTERS: [&str; 12] =
    ["time", "t", "ts", "day", "week", "month", "quarter", "period", "step", "timestep", "epoch", "yr"];
/// A word in the name of a column of years, or of dates that are stored as numbers.
const CALENDAR_WORDS: [&str; 6] = ["date", "datetime", "timestamp", "unixtime", "year", "yyyymm"];
/// Lower numbers are no years or dates, and may go round, as months do.
const EARLIEST_YEAR: f64 = 1000.0;
/// A word in the name of a column of moments, as in `created_at`, or of other things, as in `run_time`.
const MOMENT_WORDS: [&str; 12] =
    ["at", "on", "time", "ts", "epoch", "unix", "utc", "when", "start", "end", "created", "updated"];
/// The last word in the name of a column of serial numbers.
const SERIAL_WORDS: [&str; 5] = ["id", "no", "number", "code", "key"];
/// Unix time from 1973 to 2100.
const UNIX_SECONDS: Range<f64> = 1e8..4.1e9;
/// From 2000 to 2040. Few other quantities keep within so narrow a range.
const RECENT_UNIX_SECONDS: Range<f64> = 9.46e8..2.21e9;
const TICKS_PER_SECOND: [f64; 4] = [1.0, 1e3, 1e6, 1e9];
const FEWEST_ROWS: usize = 20;
const FEWEST_STEPS: usize = 3;

/// The rows are in order of time, either way, or nearly so, or within each of several series.
pub(super) fn dates_order_rows(column: &Column) -> bool {
    let steps = Steps::of(column);
    steps.all_go_one_way() || steps.most_go_one_way()
}

/// The same for numbers whose name or size says that they are times.
pub(super) fn numbers_order_rows(column: &Column) -> bool {
    let words = words_of(&column.name);
    let is_counter = match &words[..] {
        [word] => COUNTERS.contains(&word.as_str()),
        [word, kind] => COUNTERS.contains(&word.as_str()) && is_counting_word(kind),
        _ => false,
    };
    let is_named_as_time = is_counter || words.iter().any(|word| CALENDAR_WORDS.contains(&word.as_str()));
    let Some(numbers) = column.numbers() else { return false };
    if !is_named_as_time && !is_unix_time(&words, numbers.stored()) {
        return false;
    }
    let is_calendar = !numbers.stored().iter().any(|&number| number < EARLIEST_YEAR);
    let steps = Steps::of(column);
    steps.all_go_one_way() || (is_calendar && steps.most_go_one_way())
}

/// In seconds or a finer tick. The less the name says, the more the numbers must.
fn is_unix_time(words: &[String], numbers: &[f64]) -> bool {
    if words.last().is_some_and(|word| SERIAL_WORDS.contains(&word.as_str())) {
        return false;
    }
    let names_a_moment = words.iter().any(|word| MOMENT_WORDS.contains(&word.as_str()));
    let seconds = if names_a_moment { UNIX_SECONDS } else { RECENT_UNIX_SECONDS };
    let known = || numbers.iter().filter(|number| !number.is_nan());
    TICKS_PER_SECOND.iter().any(|ticks| known().all(|number| seconds.contains(&(number / ticks))))
}

/// As in `time_step` and `week_number`.
fn is_counting_word(word: &str) -> bool {
    ["id", "idx", "index", "no", "num", "number", "stamp", "step"].contains(&word)
}

/// How a column changes from each known cell to the next.
#[derive(Default)]
struct Steps {
    rows: usize,
    rises: usize,
    falls: usize,
}

impl Steps {
    fn of(column: &Column) -> Self {
        let Some(numbers) = column.numbers() else { return Self::default() };
        let known: Vec<f64> = numbers.dense().iter().copied().filter(|number| !number.is_nan()).collect();
        // Rows without a time cannot be placed, so they must be the exception.
        if 2 * known.len() < numbers.len() {
            return Self::default();
        }
        let rises = known.windows(2).filter(|pair| pair[0] < pair[1]).count();
        let falls = known.windows(2).filter(|pair| pair[0] > pair[1]).count();
        Self { rows: known.len(), rises, falls }
    }

    fn all_go_one_way(&self) -> bool {
        self.rows >= FEWEST_ROWS && self.rises.min(self.falls) == 0 && self.rises + self.falls >= FEWEST_STEPS
    }

    /// Three in four do, and more than chance would give.
    fn most_go_one_way(&self) -> bool {
        let steps = self.rises + self.falls;
        let lead = self.rises.abs_diff(self.falls);
        self.rows >= FEWEST_ROWS && 2 * lead >= steps && lead * lead > 12 * steps
    }
}
