//! Finds names that differ only as typing does, such as `TREE` beside `tree`.

use std::cmp::Reverse;
use std::collections::{BTreeMap, BTreeSet};

use arrow_array::StringArray;
use foldhash::HashMap;
use unicode_normalization::UnicodeNormalization;
use whichalgo_core::error::{Error, Result, list_names};
use whichalgo_core::message::{Field, message, notice, setting};

use super::edits::{Change, composed};
use super::keys::key_columns;
use super::plan::Plan;
use super::stream::Keys;
use crate::columns::TableColumns;
use crate::doubt::Doubt;
use crate::reading::ColumnRole::{self, Algorithm, Problem};

/// A name without its letter case, its Unicode form, a full stop at its end, and what joins its words. A dash
/// before a digit may be a sign.
pub(crate) fn loose_key(name: &str) -> String {
    let letters: Vec<char> = name.trim_end_matches('.').to_lowercase().nfkc().collect();
    let is_joint = |at: usize| {
        let is_in_word = at > 0
            && letters[at - 1].is_alphabetic()
            && letters.get(at + 1).is_some_and(|next| next.is_alphabetic());
        letters[at].is_whitespace() || letters[at] == '_' || letters[at] == '-' && is_in_word
    };
    let spaced: String = (0..letters.len()).map(|at| if is_joint(at) { ' ' } else { letters[at] }).collect();
    spaced.split_whitespace().collect::<Vec<_>>().join(" ")
}

/// Composes the accents of each column in which a label comes both with and without them composed.
pub(super) fn merge_unicode_forms(columns: &mut TableColumns<'_>) -> Result<()> {
    for column in 0..columns.rows.header.len() {
        let Some(cells) = columns.sample.strings(column).filter(|cells| !cells.value_data().is_ascii())
        else {
            continue;
        };
        let labels: foldhash::HashSet<&str> = cells.iter().flatten().collect();
        if labels.iter().map(|label| composed(label)).collect::<BTreeSet<_>>().len() < labels.len() {
            columns.edit(column, Change::ComposeAccents)?;
        }
    }
    Ok(())
}

/// The spellings that have one loose key.
struct Lookalikes<'a> {
    /// The commonest comes last, and of those the shortest, which has no wide letters or final stop.
    names: Vec<&'a str>,
    /// Whether two of them have the same run, and so cannot be one. Otherwise they fill each other's gaps.
    do_meet: bool,
}

/// By loose key. `others` has a number for each name, which stands for the other keys of its run.
fn lookalikes<'a>(names: &'a StringArray, others: &[u64]) -> BTreeMap<String, Lookalikes<'a>> {
    let mut runs = HashMap::<&str, foldhash::HashSet<u64>>::default();
    for (name, &other) in names.iter().zip(others) {
        name.into_iter().for_each(|name| _ = runs.entry(name).or_default().insert(other));
    }
    let mut by_key = BTreeMap::<String, Vec<&str>>::new();
    runs.keys().for_each(|&name| by_key.entry(loose_key(name)).or_default().push(name));
    let group = |mut names: Vec<&'a str>| {
        names.sort_by_key(|&name| (runs[name].len(), Reverse(name.len()), name));
        let mut seen = foldhash::HashSet::default();
        let do_meet =
            names.len() > 1 && names.iter().flat_map(|name| &runs[name]).any(|run| !seen.insert(run));
        Lookalikes { names, do_meet }
    };
    by_key.into_iter().map(|(key, names)| (key, group(names))).collect()
}

fn other_keys(columns: &TableColumns<'_>, role: ColumnRole) -> Vec<u64> {
    let mut keys = key_columns(columns);
    keys.retain(|&column| columns.lacks_role(role, column));
    columns.combinations(&keys).collect()
}

/// Gives each algorithm the store's spelling or else its commonest, and checks those of the problems.
pub(super) fn settle(plan: &mut Plan, columns: &mut TableColumns<'_>, stored: &[String]) -> Result<()> {
    let Keys { problems, algorithms } = Keys::read(plan, columns.rows, &columns.sample)?;
    problems.map_or(Ok(()), |problems| check_problems(&problems, columns))?;
    let (algorithms, others) = match algorithms {
        Some(algorithms) => (algorithms, other_keys(columns, Algorithm)),
        None => {
            (plan.series.iter().map(|series| series.algorithm.as_ref()).collect(), vec![0; plan.series.len()])
        }
    };
    let mut stored_by_key = HashMap::<String, Vec<&str>>::default();
    stored.iter().for_each(|name| stored_by_key.entry(loose_key(name)).or_default().push(name));
    let mut kept_apart = Vec::new();
    for (key, Lookalikes { names, do_meet }) in lookalikes(&algorithms, &others) {
        let known = stored_by_key.remove(&key).unwrap_or_default();
        let new = names.iter().copied().filter(|name| !known.contains(name));
        match known.first().or(names.last()) {
            _ if do_meet => kept_apart.extend(new),
            Some(&chosen) if known.len() < 2 => {
                plan.spellings
                    .extend(new.filter(|&name| name != chosen).map(|name| (name.into(), chosen.into())));
            }
            _ => {}
        }
    }
    for name in plan.series.iter_mut().flat_map(|series| &mut series.algorithm) {
        plan.spellings.get(name).into_iter().for_each(|chosen| name.clone_from(chosen));
    }
    if !plan.spellings.is_empty() {
        let pairs = plan.spellings.iter().take(8).map(|(name, chosen)| format!("{name:?} as {chosen:?}"));
        let pairs = pairs.collect::<Vec<_>>().join(", ");
        let text = message![
            "read {pairs}, since only the spelling differs; ",
            setting("exact_names"),
            " keeps them apart"
        ];
        columns.rows.notice(notice!(Reading, text).about_each(Field::Algorithm, plan.spellings.keys()));
    }
    if !kept_apart.is_empty() {
        let names = list_names(&kept_apart);
        let notice = notice!(
            Suspicious,
            "{names} differ from other algorithms only in spelling, but meet them on a problem, so they are kept apart"
        );
        columns.rows.notice(notice.about_each(Field::Algorithm, kept_apart));
    }
    Ok(())
}

/// Other tables name the problems too, so only the user knows the right spelling.
fn check_problems(problems: &StringArray, columns: &mut TableColumns<'_>) -> Result<()> {
    let groups = lookalikes(problems, &other_keys(columns, Problem));
    let alike = groups.into_values().filter(|group| group.names.len() > 1).min_by_key(|group| group.do_meet);
    let Some(Lookalikes { names, do_meet }) = alike else { return Ok(()) };
    let finding = format!("the problems {} differ only in spelling", list_names(&names));
    // In a log of one run per problem, every problem has gaps.
    if do_meet || !columns.repeats(&columns.with_role(Problem)) {
        let notice = notice!(Suspicious, "{finding}, and are kept apart");
        columns.rows.notice(notice.about_each(Field::Problem, names));
        return Ok(());
    }
    let doubt = Doubt::new(format!("{finding}, and each lacks the runs of the other; write them alike"))
        .reading("they are different problems", [setting("exact_names")]);
    let row = problems.iter().position(|name| name == Some(names[0])).unwrap_or(0);
    let error = columns.rows.place(columns.sample.places[row]).locate(Error::input(doubt));
    Err(error.about(Field::Problem, names[0]))
}
