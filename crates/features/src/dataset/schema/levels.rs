//! A fitted column of categories, which knows its values again after a file or a cast has respelled them.

use std::cmp::Reverse;
use std::collections::BTreeSet;
use std::sync::OnceLock;

use foldhash::HashMap;
use serde::{Deserialize, Serialize};
use whichalgo_core::error::Result;
use whichalgo_tables::numbers::{self, MissingWords};
use whichalgo_tables::{excerpt, iso_seconds};

use super::changed;
use super::stored::{Storage, StoredColumn};
use crate::dataset::column::Nominal;
use crate::dataset::notation::has_zone;

/// A value of one row teaches nothing, and those rows together show what an unseen one is like.
const FEWEST_ROWS: usize = 2;
/// The words for false and for true.
const TRUTH_WORDS: [[&str; 2]; 5] = [["false", "true"], ["0", "1"], ["no", "yes"], ["f", "t"], ["n", "y"]];

#[derive(Clone, Debug, Serialize, Deserialize)]
pub(super) struct Levels {
    /// The commonest first. None is a gap.
    names: Vec<Option<String>>,
    /// Of all the fitted values, the rare ones too.
    forms: BTreeSet<Form>,
    /// Kept, so that reading one row does not cost as much as there are levels.
    #[serde(skip)]
    index: OnceLock<Index>,
}

/// What a value looks like.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
enum Form {
    Gap,
    Truth,
    Number,
    Date,
    ZonedTime,
    Word,
}

/// What the spellings of one value have in common: `002` and `2.0`, `True` and `true`, `nan` and a gap.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
struct Meaning {
    form: Form,
    text: String,
}

impl Meaning {
    fn of(text: Option<&str>) -> Self {
        let text = text.unwrap_or_default().trim();
        let lowered = text.to_lowercase();
        let meaning = |form, text| Self { form, text };
        if MissingWords::default().among_categories(text) || lowered == "none" || lowered == "nat" {
            meaning(Form::Gap, String::new())
        } else if numbers::truth(text).is_some() {
            meaning(Form::Truth, lowered)
        } else if text.bytes().all(|byte| byte.is_ascii_digit()) {
            // Long codes differ in digits that a float would lose.
            let digits = Some(text.trim_start_matches('0')).filter(|digits| !digits.is_empty());
            meaning(Form::Number, digits.unwrap_or("0").into())
        } else if let Some(number) = text.parse::<f64>().ok().filter(|number| number.is_finite()) {
            meaning(Form::Number, (number + 0.0).to_string())
        } else if let Some(seconds) = iso_seconds(text) {
            let is_zoned = has_zone(text);
            meaning(if is_zoned { Form::ZonedTime } else { Form::Date }, seconds.to_string())
        } else {
            // Single letters of either case are often different codes.
            meaning(Form::Word, if text.chars().count() > 1 { lowered } else { text.into() })
        }
    }

    fn truth(&self) -> Option<bool> {
        let is_among =
            |side: usize| TRUTH_WORDS.iter().any(|pair| pair[side].eq_ignore_ascii_case(&self.text));
        [false, true].into_iter().find(|&truth| is_among(usize::from(truth)))
    }
}

impl Levels {
    /// None if no value repeats.
    pub fn fit(nominal: &Nominal) -> Option<Self> {
        let counts = nominal.counts();
        let missing = nominal.codes.len() - counts.iter().sum::<usize>();
        let named = nominal.names.iter().map(Some).zip(counts);
        let mut frequent: Vec<_> =
            named.chain([(None, missing)]).filter(|&(_, rows)| rows >= FEWEST_ROWS).collect();
        frequent.sort_by_key(|&(_, rows)| Reverse(rows));
        let names: Vec<_> = frequent.into_iter().map(|(name, _)| name.cloned()).collect();
        if names.is_empty() {
            return None;
        }
        let forms = nominal.names.iter().map(|name| Meaning::of(Some(name)).form).collect();
        Some(Self { names, forms, index: OnceLock::new() })
    }

    /// The levels, and one more code for all other values.
    pub fn code_count(&self) -> usize {
        self.names.len() + 1
    }

    pub fn read(&self, StoredColumn { column, storage }: &StoredColumn) -> Result<Vec<u32>> {
        let nominal = column.nominal().expect("a category is read as names");
        let index = self.index.get_or_init(|| Index::new(&self.names));
        let other = self.names.len() as u32;
        let mut by_value = Vec::with_capacity(nominal.names.len());
        for text in &nominal.names {
            // A stored 2 has lost its spelling, and may have been `2` or `02`.
            let spelled = index.spelled(Some(text)).filter(|_| *storage == Storage::Text);
            let codes = spelled.map_or_else(|| index.meant_by(Some(text)), |code| vec![code]);
            by_value.push(match codes[..] {
                [code] => code,
                [first, second, ..] if *storage != Storage::Text => {
                    let held = format!("both {} and {}", self.shown(first), self.shown(second));
                    return Err(changed(
                        column,
                        &held,
                        format!("{text}, which could be either"),
                        "pass it as text",
                    ));
                }
                _ => other,
            });
        }
        let is_foreign = |text: &&String| !self.has_form_of(text);
        if by_value.iter().all(|&code| code == other)
            && let Some(text) = nominal.names.iter().find(is_foreign)
        {
            let held = format!("categories such as {}", self.shown(self.first_named()));
            return Err(changed(column, &held, excerpt(text), "write them as they were in training"));
        }
        let gap = index.spelled(None).or_else(|| index.meant_by(None).first().copied()).unwrap_or(other);
        Ok(nominal
            .codes
            .dense()
            .iter()
            .map(|&code| by_value.get(code as usize).copied().unwrap_or(gap))
            .collect())
    }

    fn has_form_of(&self, text: &str) -> bool {
        let form = Meaning::of(Some(text)).form;
        form == Form::Gap || self.forms.contains(&form)
    }

    fn first_named(&self) -> u32 {
        self.names.iter().position(Option::is_some).unwrap_or_default() as u32
    }

    fn shown(&self, code: u32) -> String {
        excerpt(self.names[code as usize].as_deref().unwrap_or_default())
    }
}

/// Finds levels by their spelling, or else by their meaning.
#[derive(Clone, Debug)]
struct Index {
    by_spelling: HashMap<Option<String>, u32>,
    by_meaning: HashMap<Meaning, Vec<u32>>,
    /// For false and for true. Empty unless every level is a truth value or a gap.
    by_truth: [Vec<u32>; 2],
}

impl Index {
    fn new(names: &[Option<String>]) -> Self {
        let by_spelling = names.iter().cloned().zip(0..).collect();
        let mut by_meaning: HashMap<Meaning, Vec<u32>> = HashMap::default();
        let mut by_truth = [Vec::new(), Vec::new()];
        let mut are_truths = true;
        for (name, code) in names.iter().zip(0..) {
            let meaning = Meaning::of(name.as_deref());
            match meaning.truth() {
                Some(truth) => by_truth[usize::from(truth)].push(code),
                None => are_truths &= meaning.form == Form::Gap,
            }
            by_meaning.entry(meaning).or_default().push(code);
        }
        Self { by_spelling, by_meaning, by_truth: if are_truths { by_truth } else { Default::default() } }
    }

    fn spelled(&self, text: Option<&str>) -> Option<u32> {
        self.by_spelling.get(&text.map(String::from)).copied()
    }

    fn meant_by(&self, text: Option<&str>) -> Vec<u32> {
        let meaning = Meaning::of(text);
        let as_truth = || meaning.truth().map(|truth| &self.by_truth[usize::from(truth)]);
        self.by_meaning.get(&meaning).or_else(as_truth).cloned().unwrap_or_default()
    }
}
