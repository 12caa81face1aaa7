//! Whether a column of times orders the rows, so that a model of them will be asked about later ones.

use super::column::Column;
use super::task::words_of;

/// The whole name of a column that counts time. As part of a name, these are often lengths of time.
const COUNTERS: [&str; 12] =
    ["time", "t", "ts", "day", "week", "month", "quarter", "period", "step", "timestep", "epoch", "yr"];
/// A word in the name of a column of years, or of dates that are stored as numbers.
const CALENDAR_WORDS: [&str; 6] = ["date", "datetime", "timestamp", "unixtime", "year", "yyyymm"];
/// Lower numbers are no years or dates, and may go round, as months do.
const EARLIEST_YEAR: f64 = 1000.0;
const FEWEST_ROWS: usize = 20;
const FEWEST_STEPS: usize = 3;

/// The rows are in order of time, either way, or nearly so, or within each of several series.
pub(super) fn dates_order_rows(column: &Column) -> bool {
    let steps = Steps::of(column);
    steps.all_go_one_way() || steps.most_go_one_way()
}

/// The same for numbers whose name says that they are times.
pub(super) fn numbers_order_rows(column: &Column) -> bool {
    let words = words_of(&column.name);
    let is_counter = match &words[..] {
        [word] => COUNTERS.contains(&word.as_str()),
        [word, kind] => COUNTERS.contains(&word.as_str()) && is_counting_word(kind),
        _ => false,
    };
    if !is_counter && !words.iter().any(|word| CALENDAR_WORDS.contains(&word.as_str())) {
        return false;
    }
    let Some(numbers) = column.numbers() else { return false };
    let is_calendar = !numbers.stored().iter().any(|&number| number < EARLIEST_YEAR);
    let steps = Steps::of(column);
    steps.all_go_one_way() || (is_calendar && steps.most_go_one_way())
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
