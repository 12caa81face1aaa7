//! What a person is told after an ingest: the doubtful first, and nothing once per file.

use whichalgo_core::error::counted;
use whichalgo_core::message::{Field, Notice, NoticeKind};

use super::{Reading, Shown};

/// The doubtful notices, one reading for each kind of table, and then the other notices.
///
/// ```
/// assert!(whichalgo::frontend::ingest_notes(&[], &[]).is_empty());
/// ```
pub fn ingest_notes(readings: &[Reading], notices: &[Notice]) -> Vec<Notice> {
    let titles: foldhash::HashSet<String> =
        readings.iter().map(|reading| format!("{}: {}", reading.source, reading.description)).collect();
    let news = notices.iter().filter(|notice| !titles.contains(notice.text()));
    let (doubtful, others): (Vec<Notice>, Vec<Notice>) = once_each(news).into_iter().partition(is_doubtful);
    let shown = readings.iter().filter_map(|reading| match &reading.shown {
        Shown::Alone => Some(reading),
        Shown::AsSummary(summary) => Some(summary),
        Shown::InSummary => None,
    });
    let summaries = shown.map(|reading| Notice::new(NoticeKind::Reading, reading.to_string()));
    doubtful.into_iter().chain(summaries).chain(others).collect()
}

/// That a column of remarks got no role is the usual thing.
fn is_doubtful(notice: &Notice) -> bool {
    let offers_roles = notice.remedies().iter().any(|remedy| remedy.value.as_deref() == Some("ROLE=NAME"));
    let kinds = [NoticeKind::Suspicious, NoticeKind::FailedRuns, NoticeKind::Reading, NoticeKind::LeftOut];
    notice.field(Field::File).is_some() && kinds.contains(&notice.kind()) && !offers_roles
}

/// The first of the notices that several files have in the same words, with the number of the others.
fn once_each<'a>(notices: impl Iterator<Item = &'a Notice>) -> Vec<Notice> {
    let mut groups: Vec<Vec<&Notice>> = Vec::new();
    let mut positions = foldhash::HashMap::default();
    for notice in notices {
        let position =
            wording(notice).map_or(groups.len(), |words| *positions.entry(words).or_insert(groups.len()));
        match groups.get_mut(position) {
            Some(group) if group[0].field(Field::File) != notice.field(Field::File) => group.push(notice),
            _ => groups.push(vec![notice]),
        }
    }
    let summary = |group: Vec<&Notice>| match (group[0].field(Field::File), group.len() - 1) {
        (Some(file), more @ 1..) => group[0]
            .clone()
            .without_place(file)
            .at(format!("{file}, and likewise {}", counted(more, "more file"))),
        _ => group[0].clone(),
    };
    groups.into_iter().map(summary).collect()
}

/// A notice about a file, without the file, the names in quotes, the counts and the plurals.
fn wording(notice: &Notice) -> Option<String> {
    let text = notice.text().strip_prefix(notice.field(Field::File)?)?.strip_prefix(": ")?;
    let words = text
        .split('"')
        .step_by(2)
        .flat_map(|unquoted| unquoted.split(|letter: char| !letter.is_alphabetic()));
    Some(
        words.filter(|word| !["and", "more"].contains(word)).map(|word| word.trim_end_matches('s')).collect(),
    )
}
