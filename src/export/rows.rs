//! The columns of each exported table, for a batch of problems.

use std::collections::BTreeSet;
use std::sync::Arc;

use arrow_array::Int8Array;

use crate::snapshot::{Frame, Known};
use crate::store::{Catalog, Facts, IngestRecord, ProblemRecord, RunLog, Stored};
use crate::table::Columns;
use crate::targets::Roster;

/// The columns that describe a problem, after its name.
pub(super) fn details(columns: Columns, facts: &[&Facts]) -> Columns {
    columns
        .optional_text("group", facts.iter().map(|facts| facts.group.as_ref()))
        .optional_count("fold", facts.iter().map(|facts| facts.fold.map(|fold| fold as usize)))
        .optional_text("file", facts.iter().map(|facts| facts.file.as_ref()))
        .optional_text("target", facts.iter().map(|facts| facts.target.as_ref()))
        .number("feature_cost", facts.iter().map(|facts| facts.feature_cost))
        .optional_count(
            "extractor_version",
            facts.iter().map(|facts| facts.extractor_version.map(|version| version as usize)),
        )
}

pub(super) fn problems(records: &[ProblemRecord], catalog: &Catalog) -> Columns {
    let facts: Vec<_> = records.iter().map(ProblemRecord::facts).collect();
    let columns = details(
        Columns::new().text("problem", records.iter().map(|record| &record.name)),
        &facts.iter().map(AsRef::as_ref).collect::<Vec<_>>(),
    );
    catalog.problem_tags.in_use().iter().fold(columns, |columns, key| {
        columns.optional_text(
            &format!("tag.{}", catalog.problem_tags.name(*key)),
            facts.iter().map(|facts| facts.tags.get(key)),
        )
    })
}

pub(super) fn features(records: &[ProblemRecord], features: &Roster) -> Columns {
    let rows: Vec<Vec<f64>> = records.iter().map(|record| features.feature_row(&record.facts())).collect();
    let columns = Columns::new().text("problem", records.iter().map(|record| &record.name));
    features
        .names
        .iter()
        .enumerate()
        .fold(columns, |columns, (at, name)| columns.number(name, rows.iter().map(|row| row[at])))
}

pub(super) fn disagreements(
    records: &[ProblemRecord],
    catalog: &Catalog,
    wanted: impl Fn(u32) -> bool,
) -> Columns {
    let name = |id: u32| catalog.algorithms.name(id);
    let mut rows = Vec::new();
    for record in records {
        let start = rows.len();
        let facts = record.facts();
        let pairs =
            facts.disagreements.iter().filter(|((first, second), _)| wanted(*first) && wanted(*second));
        rows.extend(pairs.map(|(&(first, second), &share)| {
            (&record.name, name(first).min(name(second)), name(first).max(name(second)), share)
        }));
        rows[start..].sort_by_key(|row| (row.1, row.2));
    }
    Columns::new()
        .text("problem", rows.iter().map(|row| row.0))
        .text("algorithm_a", rows.iter().map(|row| row.1))
        .text("algorithm_b", rows.iter().map(|row| row.2))
        .number("disagreement", rows.iter().map(|row| row.3))
}

/// The version that counts comes last, so that it counts again when the export is ingested.
pub(super) fn in_export_order(log: &RunLog, catalog: &Catalog, wanted: impl Fn(u32) -> bool) -> RunLog {
    let log = log.effective();
    let (is_current, mut order): (_, Vec<usize>) =
        (log.is_current(), (0..log.rows.len()).filter(|&at| wanted(log.rows[at].algorithm)).collect());
    order.sort_by_key(|&at| {
        let row = &log.rows[at];
        (
            catalog.algorithms.name(row.algorithm),
            is_current[at],
            row.notes().version.map(|word| catalog.words.name(word)),
            row.repetition,
            row.fold,
        )
    });
    log.select(order)
}

/// Metrics keep the order in which they came, since the first is the default.
pub(super) fn runs(problems: &[Stored], catalog: &Catalog, metric_prefix: &str) -> Columns {
    let rows: Vec<(&Stored, usize)> =
        problems.iter().flat_map(|stored| (0..stored.runs.rows.len()).map(move |at| (stored, at))).collect();
    let runs = || rows.iter().map(|&(stored, at)| &stored.runs.rows[at]);
    let mut columns = Columns::new()
        .text("problem", rows.iter().map(|row| &row.0.record.name))
        .text("algorithm", runs().map(|run| catalog.algorithms.name(run.algorithm)))
        .count("repetition", runs().map(|run| run.repetition as usize))
        .count("fold", runs().map(|run| run.fold as usize));
    for metric in BTreeSet::from_iter(catalog.metrics.in_use()) {
        columns = columns.number(
            &format!("{metric_prefix}{}", catalog.metrics.name(metric)),
            rows.iter().map(|&(stored, at)| stored.runs.score(at, metric)),
        );
    }
    columns
        .number("runtime", runs().map(|run| run.runtime))
        .number("cutoff", runs().map(|run| run.notes().cutoff))
        .text("status", runs().map(|run| run.notes().failure.map_or("ok", |word| catalog.words.name(word))))
        .optional_text("version", runs().map(|run| run.notes().version.map(|word| catalog.words.name(word))))
        .number("choice_probability", runs().map(|run| run.notes().choice_probability))
        .count("ingest", runs().map(|run| run.ingest as usize))
}

fn by_algorithm(problems: &[Known], frame: &Frame, add: impl Fn(Columns, &str, usize) -> Columns) -> Columns {
    let columns = Columns::new().text("problem", problems.iter().map(|known| &known.name));
    frame.algorithms.names.iter().enumerate().fold(columns, |columns, (at, name)| add(columns, name, at))
}

pub(super) fn labels(problems: &[Known], frame: &Frame) -> Columns {
    let cells = |at: usize| {
        problems.iter().map(|known| known.targets.labels[at].map(i8::from)).collect::<Int8Array>()
    };
    by_algorithm(problems, frame, |columns, name, at| columns.array(name, Arc::new(cells(at))))
}

pub(super) fn ranks(problems: &[Known], frame: &Frame) -> Columns {
    by_algorithm(problems, frame, |columns, name, at| {
        columns.number(name, problems.iter().map(|known| known.targets.ranks[at]))
    })
}

pub(super) fn summary(problems: &[Known], frame: &Frame) -> Columns {
    let mut rows = Vec::new();
    for known in problems {
        let standings = frame.algorithms.spread(
            known.derived.standings.iter().map(|standing| (standing.algorithm, Some(standing))),
            None,
        );
        let is_known = |(at, standing): &(usize, Option<_>)| {
            standing.is_some() || known.targets.labels[*at].is_some() || !known.targets.ranks[*at].is_nan()
        };
        rows.extend(
            standings.into_iter().enumerate().filter(is_known).map(|(at, standing)| (known, at, standing)),
        );
    }
    let tested = || rows.iter().map(|row| row.2.and_then(|standing| standing.tested));
    Columns::new()
        .text("problem", rows.iter().map(|row| &row.0.name))
        .text("algorithm", rows.iter().map(|row| &frame.algorithms.names[row.1]))
        .number("value", rows.iter().map(|row| row.0.targets.values[row.1]))
        .number("rank", rows.iter().map(|row| row.0.targets.ranks[row.1]))
        .number("mean_block_rank", tested().map(|test| test.map(|test| test.0)))
        .number("p_value", tested().map(|test| test.map(|test| test.1)))
        .flag("appropriate", rows.iter().map(|row| row.0.targets.labels[row.1] == Some(true)))
        .count("runs", rows.iter().map(|row| row.2.map_or(0, |standing| standing.runs as usize)))
        .count("failures", rows.iter().map(|row| row.2.map_or(0, |standing| standing.failures as usize)))
        .number("runtime", rows.iter().map(|row| row.0.targets.runtimes[row.1]))
        .number("friedman_statistic", rows.iter().map(|row| row.0.derived.friedman.map(|test| test.0)))
        .number("friedman_p_value", rows.iter().map(|row| row.0.derived.friedman.map(|test| test.1)))
}

pub(super) fn ingests(ingests: &[(u32, IngestRecord)]) -> Columns {
    let columns = Columns::new()
        .count("id", ingests.iter().map(|(id, _)| *id as usize))
        .text("time", ingests.iter().map(|(_, ingest)| ingest.time_in_words()))
        .text("source", ingests.iter().map(|(_, ingest)| &ingest.source))
        .optional_text("batch", ingests.iter().map(|(_, ingest)| ingest.batch.as_ref()));
    let keys: BTreeSet<&String> = ingests.iter().flat_map(|(_, ingest)| ingest.tags.keys()).collect();
    keys.into_iter().fold(columns, |columns, key| {
        columns.optional_text(&format!("tag.{key}"), ingests.iter().map(|(_, ingest)| ingest.tags.get(key)))
    })
}

pub(super) fn algorithms(catalog: &Catalog) -> Columns {
    let names = &catalog.algorithms;
    let ids = catalog.algorithms.in_use();
    let aliases = |id: u32| {
        names
            .aliases()
            .filter(|alias| alias.1 == names.name(id))
            .map(|alias| alias.0)
            .collect::<Vec<_>>()
            .join(", ")
    };
    Columns::new()
        .text("algorithm", ids.iter().map(|&id| names.name(id)))
        .count("problems", ids.iter().map(|&id| names.uses(id) as usize))
        .flag("retired", ids.iter().map(|id| catalog.retired.contains(id)))
        .optional_text(
            "aliases",
            ids.iter().map(|&id| Some(aliases(id)).filter(|aliases| !aliases.is_empty())),
        )
}
