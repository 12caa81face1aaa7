//! A pattern such as `{task}/{algorithm}/{n}`, which says what the parts of a benchmark's name are.

use foldhash::HashSet;
use whichalgo_core::error::{Error, Result};
use whichalgo_core::message::{Field, message, setting};

pub(super) const TASK: &str = "task";
pub(super) const ALGORITHM: &str = "algorithm";
pub(super) const PROBLEM: &str = "problem";
pub(super) const IGNORED: &str = "_";

pub(super) struct Pattern<'a> {
    pub text: &'a str,
    pieces: Vec<Piece<'a>>,
}

enum Piece<'a> {
    Literal(&'a str),
    Placeholder(&'a str),
}

/// What a placeholder stood for.
pub(super) struct Capture<'a> {
    pub placeholder: &'a str,
    pub value: &'a str,
}

impl<'a> Pattern<'a> {
    pub fn new(text: &'a str) -> Result<Self> {
        let refuse = |fault: &str| {
            let example = setting("names").to("{task}/{algorithm}/{n}");
            Error::input(message!["the pattern {text:?} {fault}; write it as in ", example])
                .about(Field::Value, text)
        };
        let mut parts = text.split('{');
        let mut pieces = vec![Piece::Literal(parts.next().unwrap_or_default())];
        let mut features = HashSet::default();
        for part in parts {
            let (name, literal) =
                part.split_once('}').ok_or_else(|| refuse("has a brace that is not closed"))?;
            if name.is_empty() {
                return Err(refuse("has a placeholder without a name"));
            }
            if pieces.len() > 1 && matches!(pieces.last(), Some(Piece::Literal(""))) {
                return Err(refuse("has nothing between two placeholders"));
            }
            if ![TASK, ALGORITHM, PROBLEM, IGNORED].contains(&name) && !features.insert(name) {
                return Err(refuse("names a feature twice"));
            }
            pieces.extend([Piece::Placeholder(name), Piece::Literal(literal)]);
        }
        if pieces.len() == 1 {
            return Err(refuse("has no placeholder"));
        }
        Ok(Self { text, pieces })
    }

    /// Nothing unless the whole name matches.
    pub fn captures(&self, name: &'a str) -> Option<Vec<Capture<'a>>> {
        let mut search = Search { pattern: self, captures: Vec::new(), dead_ends: HashSet::default() };
        search.matches(0, name).then_some(search.captures)
    }
}

struct Search<'a, 'b> {
    pattern: &'b Pattern<'a>,
    captures: Vec<Capture<'a>>,
    /// Pieces and lengths of the rest that are known not to match, which keeps the search polynomial.
    dead_ends: HashSet<(usize, usize)>,
}

impl<'a> Search<'a, '_> {
    fn matches(&mut self, piece: usize, rest: &'a str) -> bool {
        match self.pattern.pieces.get(piece) {
            None => rest.is_empty(),
            Some(Piece::Literal(literal)) => {
                rest.strip_prefix(literal).is_some_and(|rest| self.matches(piece + 1, rest))
            }
            Some(&Piece::Placeholder(placeholder)) => {
                self.dead_ends.insert((piece, rest.len())) && self.fills(piece, placeholder, rest)
            }
        }
    }

    /// The algorithm takes as much as it can and the others as little, so `merge_sort_100` has the size 100.
    fn fills(&mut self, piece: usize, placeholder: &'a str, rest: &'a str) -> bool {
        let stops_at_slash = self.pattern.text.contains('/');
        let longest = rest.find('/').filter(|_| stops_at_slash).unwrap_or(rest.len());
        let mut ends: Vec<usize> = (1..=longest).filter(|&end| rest.is_char_boundary(end)).collect();
        if placeholder == ALGORITHM {
            ends.reverse();
        }
        for end in ends {
            self.captures.push(Capture { placeholder, value: &rest[..end] });
            if self.matches(piece + 1, &rest[end..]) {
                return true;
            }
            self.captures.pop();
        }
        false
    }
}
