//! Sizes as the names of benchmarks write them.

use whichalgo_core::vocabulary::{Words, columns::INPUT_SIZES, is_listed};

use super::words::{INPUTS, is_data};

const MULTIPLES: [(&str, f64); 7] = [
    ("b byte bytes element elements elems item items rows keys chars", 1.0),
    ("k kb", 1e3),
    ("m mb", 1e6),
    ("g gb", 1e9),
    ("ki kib", 1024.0),
    ("mi mib", 1024.0 * 1024.0),
    ("gi gib", 1024.0 * 1024.0 * 1024.0),
];
/// In front of a number, these say what it counts.
const LABELS: &str = "n size len length count rows cols columns dim items elements keys bytes depth threads";
const SEPARATORS: [char; 3] = ['_', '-', ' '];

/// `1024`, `1_000`, `1e6`, `2^10`, `4k`, `16 KiB` and `100 items`.
pub(super) fn parse(text: &str) -> Option<f64> {
    let text = text.trim();
    if !text.trim_start_matches(['-', '.']).starts_with(|first: char| first.is_ascii_digit()) {
        return None;
    }
    let digits = text.trim_end_matches(char::is_alphabetic);
    let suffix = text[digits.len()..].to_lowercase();
    let multiple = match MULTIPLES.iter().find(|(suffixes, _)| is_listed(&suffix, suffixes)) {
        Some((_, multiple)) => *multiple,
        None if suffix.is_empty() => 1.0,
        None => return None,
    };
    let digits = digits.trim_end_matches(SEPARATORS);
    let number = match digits.split_once('^') {
        Some((base, exponent)) => base.parse::<u64>().ok()?.checked_pow(exponent.parse().ok()?)? as f64,
        None => without_grouping(digits)?.parse().ok()?,
    };
    Some(number * multiple).filter(|size| size.is_finite())
}

/// `1_000` and `1,000` are a thousand, but `3_4` is two numbers.
fn without_grouping(digits: &str) -> Option<String> {
    let groups: Vec<&str> = digits.split(['_', ',']).collect();
    groups[1..].iter().all(|group| group.len() == 3 && groups[0] != "0").then(|| groups.concat())
}

/// The sizes in `512x256` or `(3, 4)`.
pub(super) fn dimensions(text: &str) -> Option<Vec<&str>> {
    let inner = text.trim_matches(['(', ')', '[', ']']);
    let sizes: Vec<&str> = inner.split(['x', '×', ',']).map(str::trim).collect();
    (sizes.len() > 1 && sizes.iter().all(|size| parse(size).is_some())).then_some(sizes)
}

/// The two parts of `size_100`.
pub(super) fn labelled(text: &str) -> Option<(&str, &str)> {
    let label = &text[..text.find(|letter: char| !letter.is_alphabetic())?];
    let size = text[label.len()..].trim_start_matches(SEPARATORS);
    (is_listed(&label.to_lowercase(), LABELS) && parse(size).is_some()).then_some((label, size))
}

/// A name such as `radix_1024`, `quick_random_1k` or `ParseSmall`, in two.
pub(super) struct SizedName {
    pub stem: String,
    pub size: String,
    /// Where in the stem the size stood.
    gap: usize,
    /// Whether nothing stands between the two. The digits of `Sha256` are seldom a size.
    pub is_joined: bool,
}

impl SizedName {
    /// With `has_data`, the size reaches from the first word for data, such as `random`, to the last.
    pub fn of(name: &str, has_data: bool) -> Option<Self> {
        let sized = Self::separated(name, has_data).or_else(|| Self::joined(name, has_data));
        sized.filter(|sized| !sized.stem.is_empty())
    }

    fn separated(name: &str, has_data: bool) -> Option<Self> {
        let mut pieces: Vec<&str> = name.split_inclusive(SEPARATORS).collect();
        let is_input = |piece: &&str| is_size(piece.trim_end_matches(SEPARATORS), has_data);
        let last = pieces.iter().rposition(is_input)?;
        let first =
            if has_data { pieces.iter().position(is_input)? } else { last - thousands_before(&pieces, last) };
        let size: String = pieces.drain(first..=last).collect();
        Some(Self {
            gap: pieces[..first].concat().len(),
            stem: pieces.concat().trim_end_matches(SEPARATORS).into(),
            size: size.trim_end_matches(SEPARATORS).into(),
            is_joined: false,
        })
    }

    /// The words before the size and those after it, where it has both.
    pub fn sides(&self) -> Option<(&str, &str)> {
        self.stem.split_at_checked(self.gap).filter(|(front, back)| !front.is_empty() && !back.is_empty())
    }

    /// The size in its parts, which are two in `random_1k`.
    pub fn parts(&self) -> Vec<&str> {
        match self.size.split_once(|letter: char| letter.is_ascii_digit()) {
            Some((words, _)) if words.ends_with(SEPARATORS) && parse(&self.size[words.len()..]).is_some() => {
                vec![words.trim_end_matches(SEPARATORS), &self.size[words.len()..]]
            }
            _ => vec![&self.size],
        }
    }

    fn joined(name: &str, has_data: bool) -> Option<Self> {
        // The digits of `f32` belong to the type.
        if name.rsplit(SEPARATORS).next().is_some_and(is_data) {
            return None;
        }
        let starts_size = |&(at, letter): &(usize, char)| {
            (letter.is_ascii_digit() || letter.is_uppercase()) && is_size(&name[at..], has_data)
        };
        let (at, _) = name.char_indices().find(starts_size)?;
        Some(Self { stem: name[..at].into(), size: name[at..].into(), gap: at, is_joined: true })
    }
}

/// How many pieces before this one belong to its number, as in `10_000`.
fn thousands_before(pieces: &[&str], position: usize) -> usize {
    let is_padded =
        |at: &usize| pieces[*at].starts_with("000") && parse(&pieces[at - 1].replace('_', "")).is_some();
    (1..=position).rev().take_while(is_padded).count()
}

fn is_size(text: &str, has_data: bool) -> bool {
    let words = Words::of(text);
    parse(text).is_some()
        || dimensions(text).is_some()
        || words.is_in(INPUT_SIZES)
        || has_data && words.is_in(INPUTS)
}
