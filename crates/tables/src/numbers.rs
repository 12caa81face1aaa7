//! Numbers and missing values as people write them.

use super::options::DecimalMark;

/// Missing in a column of any kind.
const MISSING_ANYWHERE: [&str; 9] = ["?", "na", "n/a", "nan", "null", "#n/a", "<na>", "n.a.", "\\n"];
/// Those of them that people also give as names.
const NAMES: [&str; 4] = ["na", "n/a", "n.a.", "null"];
/// Missing among numbers, though each could name a category.
const MISSING_AMONG_NUMBERS: [&str; 18] = [
    "none", "nil", "missing", "unknown", "nat", "-nan", "-", "--", "\u{2013}", "\u{2014}", ".", "#div/0!",
    "#value!", "#num!", "#ref!", "#name?", "#null!", "#na",
];
pub const CURRENCIES: [char; 5] = ['$', '€', '£', '¥', '₹'];

/// The words that stand for a missing value: the user's, or else the usual ones.
#[derive(Clone, Debug, Default)]
pub struct MissingWords(pub Option<Vec<String>>);

impl MissingWords {
    /// Whether the user named the words.
    #[inline]
    pub fn is_given(&self) -> bool {
        self.0.is_some()
    }

    /// Makes NaN of the stored numbers that the user named as missing, such as -999.
    pub(super) fn blank_out(&self, numbers: &mut [f64]) {
        for code in self.0.iter().flatten().filter_map(|word| word.parse::<f64>().ok()) {
            numbers.iter_mut().filter(|number| **number == code).for_each(|number| *number = f64::NAN);
        }
    }

    pub fn among_categories(&self, cell: &str) -> bool {
        match &self.0 {
            _ if cell.is_empty() => true,
            Some(words) => words.iter().any(|word| word == cell),
            None => MISSING_ANYWHERE.iter().any(|word| word.eq_ignore_ascii_case(cell)),
        }
    }

    /// In a feature of text, `NA` may be North America and `null` a codec. Only marks that name nothing are gaps.
    pub fn in_text_feature(&self, cell: &str) -> bool {
        self.among_categories(cell)
            && (self.is_given() || !NAMES.iter().any(|word| word.eq_ignore_ascii_case(cell)))
    }

    pub fn among_numbers(&self, cell: &str) -> bool {
        self.among_categories(cell)
            || (self.0.is_none() && MISSING_AMONG_NUMBERS.iter().any(|word| word.eq_ignore_ascii_case(cell)))
    }
}

/// Reads `-1234.5`, and also `1,234.5`, `1 234.5`, `93%`, `$5` and `(5)`.
#[inline]
pub fn parse(cell: &str, mark: DecimalMark) -> Option<f64> {
    if (mark == DecimalMark::Point || !cell.contains('.'))
        && let Ok(number) = cell.parse()
    {
        return Some(number);
    }
    parse_dressed(cell, mark)
}

fn parse_dressed(cell: &str, mark: DecimalMark) -> Option<f64> {
    let cell = cell.trim();
    let bracketed = cell.strip_prefix('(').and_then(|cell| cell.strip_suffix(')'));
    let negated =
        bracketed.or_else(|| cell.strip_prefix(['-', '\u{2212}'])).or_else(|| cell.strip_suffix('-'));
    let unsigned = negated.or_else(|| cell.strip_prefix('+')).unwrap_or(cell);
    let percent = unsigned.strip_suffix(['%', '\u{ff05}']);
    let bare = percent.unwrap_or_else(|| unsigned.trim_matches(CURRENCIES)).trim();
    let (point, other) = if mark == DecimalMark::Point { ('.', ',') } else { (',', '.') };
    if !bare.starts_with(|first: char| first.is_ascii_digit() || first == point) {
        return None;
    }
    let (digits, exponent) = bare.split_once(['e', 'E']).unwrap_or((bare, "0"));
    let (whole, fraction) = digits.split_once(point).unwrap_or((digits, ""));
    // Shifting the exponent gives exactly the number that `0.931` would, which dividing does not.
    let exponent = exponent.parse::<i32>().ok()?.checked_sub(if percent.is_some() { 2 } else { 0 })?;
    let number: f64 = format!("{}.{fraction}e{exponent}", ungrouped(whole, other)?).parse().ok()?;
    Some(if negated.is_some() { -number } else { number })
}

/// The digits without their separators, if those stand between thousands (or lakhs).
fn ungrouped(whole: &str, separator: char) -> Option<String> {
    let separators = [separator, ' ', '\u{a0}', '\u{202f}', '\u{2009}', '\'', '\u{2019}'];
    let groups: Vec<&str> = whole.split(separators).collect();
    let regular = match &groups[..] {
        [first, middle @ .., last] => {
            let all = |length| middle.iter().all(|group| group.len() == length);
            (1..=3).contains(&first.len())
                && !first.starts_with('0')
                && last.len() == 3
                && (all(3) || (separator == ',' && all(2)))
        }
        _ => true,
    };
    regular.then(|| groups.concat())
}

/// How many cells of a column can be read only with a decimal point, and how many only with a comma.
#[derive(Clone, Copy, Debug, Default)]
pub(super) struct MarkCounts {
    pub point: usize,
    pub comma: usize,
    /// Whether a cell such as `1.234` reads either way.
    pub doubtful_point: bool,
    /// Whether a cell such as `1,234` reads either way.
    pub doubtful_comma: bool,
}

impl MarkCounts {
    pub fn of<'a>(cells: impl Iterator<Item = &'a str>) -> Self {
        const ENOUGH: usize = 16;
        let mut counts = Self::default();
        for cell in cells.filter(|cell| cell.bytes().any(|byte| matches!(byte, b'.' | b','))) {
            let cell = estimate(cell);
            match (parse(cell, DecimalMark::Point), parse(cell, DecimalMark::Comma)) {
                (Some(_), None) => counts.point += 1,
                (None, Some(_)) => counts.comma += 1,
                (Some(_), Some(_)) if cell.contains('.') => counts.doubtful_point = true,
                (Some(_), Some(_)) => counts.doubtful_comma = true,
                (None, None) => {}
            }
            if counts.point + counts.comma >= ENOUGH {
                break;
            }
        }
        counts
    }

    pub fn mark(self) -> Option<DecimalMark> {
        let likelier = if self.comma > self.point { DecimalMark::Comma } else { DecimalMark::Point };
        (self.point + self.comma > 0).then_some(likelier)
    }
}

/// A cell without what papers print after a number: `± 0.02`, `+0.02`, `(0.02)`, `[0.89, 0.93]`, a star or a dagger.
pub fn estimate(cell: &str) -> &str {
    const AFTER: [&str; 8] = ["±", "+/-", "+-", "$\\pm", "\\pm", "(", "[", "^"];
    // The plus of `1.5e+3` and of `1+2` starts no spread.
    let ends_estimate =
        |before: &str| before == "nan" || before.contains(['.', ',']) && !before.ends_with(['e', 'E']);
    let plus = cell.match_indices('+').map(|(at, _)| at).find(|&at| ends_estimate(&cell[..at]));
    let cut = AFTER.iter().filter_map(|sign| cell.find(sign)).chain(plus).filter(|&start| start > 0).min();
    let bare = cell[..cut.unwrap_or(cell.len())].trim_matches(['*', '†', '‡', '•', '◦', '∘', '↑', '↓', ' ']);
    // Weka marks a significant win with `v`.
    bare.strip_suffix(" v").unwrap_or(bare)
}

/// Whether a cell is a number with either mark.
pub fn is_number(cell: &str) -> bool {
    DecimalMark::ALL.iter().any(|&mark| parse(cell, mark).is_some_and(f64::is_finite))
}

/// `true` and `false` in any letter case.
pub fn truth(cell: &str) -> Option<bool> {
    [("true", true), ("false", false)]
        .into_iter()
        .find_map(|(word, value)| word.eq_ignore_ascii_case(cell).then_some(value))
}

#[cfg(test)]
mod tests {
    use super::DecimalMark::{Comma, Point};
    use super::*;

    #[test]
    fn dressed_numbers_equal_plain_ones() {
        for (cell, mark, number) in [
            ("1,234.5", Point, 1234.5),
            ("12,34,567", Point, 1_234_567.0),
            ("1.234,5", Comma, 1234.5),
            ("1\u{a0}234,5", Comma, 1234.5),
            ("1'234.5", Point, 1234.5),
            ("93.1 %", Point, 0.931),
            ("\u{2212}1,5E-03", Comma, -0.0015),
            ("($1,200)", Point, -1200.0),
            (",5", Comma, 0.5),
            ("0.98-", Point, -0.98),
        ] {
            assert_eq!(parse(cell, mark), Some(number), "{cell}");
        }
    }

    #[test]
    fn look_alikes_are_not_numbers() {
        for cell in
            ["1,5", "0,123", "1,2,3", "1.2.3", "12 34", "2021-03-01", "5 kg", "%", "-", ".", "1e", "--1"]
        {
            assert_eq!(parse(cell, Point), None, "{cell}");
        }
        assert_eq!(parse("1.5", Comma), None);
        assert_eq!(parse("1.12.123", Comma), None);
    }
}
