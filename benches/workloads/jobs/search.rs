//! Finding the first place of a pattern in a text.

use super::{Job, Random};

const SAMPLES: usize = 32;

pub struct Search;

/// Both are ASCII, and the pattern is in the text.
#[derive(Clone)]
pub struct Query {
    text: String,
    pattern: String,
}

impl Job for Search {
    const NAME: &'static str = "search";
    const ALGORITHMS: &'static [&'static str] = &["first-byte", "horspool", "pairs", "shift-or", "two-way"];
    const FEATURES: [&'static str; 3] = ["letters", "pattern", "text"];
    const RULE: &'static str = "first-byte below 4 letters of pattern or 256 of text, else horspool";

    type Input = Query;

    /// The alphabets are those of bits, DNA, digits, proteins, Base64 and printable ASCII.
    fn generate(random: &mut Random) -> Query {
        let letters = [2, 4, 10, 20, 64, 95][random.below(6)];
        let text_len = random.size(64, 65_536);
        let pattern_len = random.size(3, 64);
        let mut letter = |_| char::from(b' ' + random.below(letters) as u8);
        let mut text: String = (0..text_len).map(&mut letter).collect();
        // It ends in a letter of its own, so that the search goes through the whole text.
        let pattern = (1..pattern_len).map(&mut letter).collect::<String>() + "\n";
        text += &pattern;
        Query { text, pattern }
    }

    /// The letters are the distinct ones at the start of the text.
    fn features(Query { text, pattern }: &Query) -> [f64; 3] {
        let seen = text.bytes().take(SAMPLES).fold(0_u64, |seen, letter| seen | 1 << (letter % 64));
        [f64::from(seen.count_ones()), pattern.len() as f64, text.len() as f64]
    }

    #[inline(never)]
    fn run(algorithm: usize, Query { text, pattern }: &mut Query) -> usize {
        let found = match algorithm {
            0 => by_first_byte(text, pattern),
            1 => by_horspool(text.as_bytes(), pattern.as_bytes()),
            2 => by_pairs(text.as_bytes(), pattern.as_bytes()),
            3 => by_shift_or(text.as_bytes(), pattern.as_bytes()),
            _ => text.find(pattern.as_str()),
        };
        found.unwrap_or(usize::MAX)
    }

    fn by_hand(query: &Query) -> usize {
        if query.pattern.len() < 4 || query.text.len() < 256 { 0 } else { 1 }
    }

    fn is_right(before: &Query, _: &Query, answer: usize) -> bool {
        answer == before.text.len() - before.pattern.len()
    }
}

fn by_first_byte(text: &str, pattern: &str) -> Option<usize> {
    let starts = text.match_indices(pattern.chars().next()?);
    starts.map(|(start, _)| start).find(|&start| text[start..].starts_with(pattern))
}

fn by_horspool(text: &[u8], pattern: &[u8]) -> Option<usize> {
    let last = pattern.len() - 1;
    let mut skips = [pattern.len() as u8; 256];
    for (at, &letter) in pattern[..last].iter().enumerate() {
        skips[usize::from(letter)] = (last - at) as u8;
    }
    let mut start = 0;
    while let Some(window) = text.get(start..=start + last) {
        if window[last] == pattern[last] && window == pattern {
            return Some(start);
        }
        start += usize::from(skips[usize::from(window[last])]);
    }
    None
}

/// Horspool's method on pairs of letters, which are rare even in a small alphabet.
fn by_pairs(text: &[u8], pattern: &[u8]) -> Option<usize> {
    let last = pattern.len() - 1;
    let slot = |pair: &[u8]| (usize::from(pair[0]) << 5 ^ usize::from(pair[1])) % 4096;
    let mut skips = [last as u8; 4096];
    for (at, pair) in pattern[..last].windows(2).enumerate() {
        skips[slot(pair)] = (last - 1 - at) as u8;
    }
    let mut start = 0;
    while let Some(window) = text.get(start..=start + last) {
        if window[last] == pattern[last] && window == pattern {
            return Some(start);
        }
        start += usize::from(skips[slot(&window[last - 1..])]);
    }
    None
}

/// The pattern has at most 64 letters.
fn by_shift_or(text: &[u8], pattern: &[u8]) -> Option<usize> {
    let mut masks = [u64::MAX; 256];
    for (at, &letter) in pattern.iter().enumerate() {
        masks[usize::from(letter)] &= !(1 << at);
    }
    let mut state = u64::MAX;
    let end = text.iter().position(|&letter| {
        state = state << 1 | masks[usize::from(letter)];
        state & 1 << (pattern.len() - 1) == 0
    })?;
    Some(end + 1 - pattern.len())
}
