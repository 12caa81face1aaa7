//! Which of a nominal column's texts are the same value, or none, where the file does not declare it.

use foldhash::HashMap;
use unicode_normalization::{UnicodeNormalization, is_nfc};
use whichalgo_core::message::{Field, Notice, message, notice, setting};
use whichalgo_core::names::name_key;
use whichalgo_tables::{Rows, numbers};

use super::column::{MISSING, Nominal};

/// Among more values than this, two that look alike are no sign of a slip in typing.
const MOST_COMPARED: usize = 256;

/// The code that each of `names` gives way to: `MISSING`, that of another spelling, or its own.
pub(super) fn merge_missing_and_truths(
    rows: &Rows,
    column: &str,
    names: &[&str],
    notices: &mut Vec<Notice>,
) -> Vec<u32> {
    // Among EU, AS and SA, NA is North America.
    let is_region = |name: &&str| name.len() == 2 && name.bytes().all(|byte| byte.is_ascii_uppercase());
    let usual_words = !rows.missing.is_given();
    let keeps_na = usual_words && names.iter().all(is_region);
    if usual_words && names.contains(&"NA") {
        let notice = notice!(
            Reading,
            message![
                "NA in the column {column:?} is read as ",
                if keeps_na { "a name" } else { "missing" },
                "; ",
                setting("missing"),
                " lists the words that mean missing"
            ]
        );
        notices.push(notice.about(Field::Column, column).about(Field::Value, "NA"));
    }
    let truths = [false, true].map(|truth| first_spelling(names, truth));
    let merged = |(code, name): (usize, &&str)| match numbers::truth(name) {
        _ if !keeps_na && rows.missing.among_categories(name) => MISSING,
        Some(truth) => truths[usize::from(truth)].unwrap_or(code) as u32,
        None => code as u32,
    };
    names.iter().enumerate().map(merged).collect()
}

/// `TRUE` and `true` are one value, under its earliest spelling by name.
fn first_spelling(names: &[&str], truth: bool) -> Option<usize> {
    (0..names.len())
        .filter(|&code| numbers::truth(names[code]) == Some(truth))
        .min_by_key(|&code| names[code])
}

/// `é` is one letter, whether or not its accent is stored apart. The names come out composed.
pub(super) fn merge_unicode_forms(nominal: Nominal) -> Nominal {
    if nominal.names.iter().all(|name| name.is_ascii() || is_nfc(name)) {
        return nominal;
    }
    let Nominal { mut codes, names } = nominal;
    let composed: Vec<String> = names.iter().map(|name| name.nfc().collect()).collect();
    let code_of: HashMap<&String, u32> = composed.iter().zip(0..).collect();
    let merged: Vec<u32> = composed.iter().map(|name| code_of[name]).collect();
    codes.map_in_place(|code| merged.get(code as usize).copied().unwrap_or(MISSING));
    Nominal::new(codes, &composed)
}

/// Points out two of a few values that differ only as typing does: in letter case, spacing or a full stop.
pub(super) fn about_look_alikes(column: &str, names: &[String]) -> Option<Notice> {
    if names.len() > MOST_COMPARED {
        return None;
    }
    let mut seen = HashMap::default();
    let is_word = |name: &&String| name.chars().filter(|letter| letter.is_alphabetic()).count() > 1;
    for second in names.iter().filter(is_word) {
        if let Some(first) = seen.insert(name_key(second.trim_end_matches('.')), second) {
            let notice = notice!(
                Suspicious,
                "the column {column:?} has both {first:?} and {second:?}, which count as two values"
            );
            return Some(notice.about(Field::Column, column).about_each(Field::Value, [first, second]));
        }
    }
    None
}
