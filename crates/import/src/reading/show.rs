//! A reading as a few lines, and as a table.

use std::fmt;

use whichalgo_core::error::{counted, list_names};
use whichalgo_core::facts::{Direction, INAPPLICABLE, STOPPED};
use whichalgo_core::objective::RUNTIME;
use whichalgo_core::vocabulary::Unit;
use whichalgo_tables::table::{Columns, Table};

use super::{AlgorithmMean, ColumnRole, MetricReading, Reading};
use crate::columns::BY_NAME;

/// More metrics and statuses than these would bury the ranking.
const MOST_LISTED: usize = 6;
const LEADERS: usize = 3;

/// The columns of a reading's table.
const COLUMNS: [&str; 5] = ["source", "part", "name", "meaning", "reason"];

impl Reading {
    /// Every part of the readings, a row each: `source`, `part`, `name`, `meaning` and `reason`.
    ///
    /// The parts are `layout`, `problem`, `column`, `direction`, `unit`, `objective`, `status` and `ranking`.
    pub fn table(readings: &[Self]) -> Table {
        let rows: Vec<_> = readings.iter().flat_map(Self::rows).collect();
        let add = |table: Columns, (column, name): (usize, &str)| {
            table.text(name, rows.iter().map(|row| &row[column]))
        };
        COLUMNS.into_iter().enumerate().fold(Columns::new(), add).table(Vec::new())
    }

    /// This reading alone, in the shape of [`table`](Self::table).
    pub fn to_table(&self) -> Table {
        Self::table(std::slice::from_ref(self))
    }

    fn rows(&self) -> Vec<[String; COLUMNS.len()]> {
        let mut rows = Vec::new();
        let mut add = |part: &str, name: &str, meaning: &dyn fmt::Display, reason: &str| {
            rows.push([&self.source, part, name, &meaning.to_string(), reason].map(String::from));
        };
        add("layout", self.tool.as_deref().unwrap_or_default(), &self.layout, &self.description);
        if let Some(problem) = &self.problem {
            add("problem", problem, &"problem", "no column names it");
        }
        for column in &self.columns {
            add("column", &column.name, &column.role, &column.reason);
        }
        for metric in &self.metrics {
            add("direction", &metric.name, &metric.direction, &metric.reason);
            if let Some(unit) = metric.unit {
                add("unit", &metric.name, &unit, &metric.unit_reason);
            }
        }
        if let Some(objective) = &self.objective {
            add("objective", &objective.metric, &objective.direction, &objective.reason);
        }
        for status in &self.statuses {
            add("status", &status.word, &status.outcome(), &status.reason);
        }
        for entry in &self.ranking {
            let reason = format!("{} of {} runs failed", entry.failures, entry.runs);
            add("ranking", &entry.algorithm, &entry.mean, &reason);
        }
        rows
    }

    fn roles(&self) -> Vec<String> {
        let mut parts = Vec::new();
        for &role in ColumnRole::ALL.iter().filter(|&&role| role != ColumnRole::Metric) {
            let columns = self.columns.iter().filter(|column| column.role == role);
            let names: Vec<&str> = columns.map(|column| column.name.as_str()).collect();
            match role {
                _ if names.is_empty() => {}
                ColumnRole::Ignore => parts.push(format!("left out {}", list_names(names))),
                _ if names == [""] => parts.push(format!("{role} in the column without a name")),
                _ => parts.push(format!("{role} in {}", list_names(names))),
            }
        }
        parts
    }

    fn leaders(&self) -> Vec<String> {
        let shown = |entry: &AlgorithmMean| match entry.failures {
            0 => format!("{:?} {}", entry.algorithm, rounded(entry.mean)),
            failures => format!("{:?} {} ({failures} failed)", entry.algorithm, rounded(entry.mean)),
        };
        let mut parts: Vec<String> = self.ranking.iter().take(LEADERS).map(shown).collect();
        if let Some(last) = self.ranking.get(LEADERS..).and_then(<[_]>::last) {
            parts.push(format!("last of {} is {}", self.ranking.len(), shown(last)));
        }
        if let Some(shared) = self.shared_problems.filter(|_| self.ranking.len() > 1) {
            let of_task =
                self.ranked_task.as_ref().map_or(String::new(), |task| format!(" of the task {task:?}"));
            parts.push(format!(
                "on {} {}{of_task} that {} algorithms share",
                if self.is_ranked_on_sample { "a sample of" } else { "the" },
                counted(shared, "problem"),
                self.ranking.len()
            ));
        }
        parts
    }

    fn outcomes(&self) -> Vec<String> {
        let words = |outcome: &str| {
            let statuses = self.statuses.iter().filter(move |status| status.outcome() == outcome);
            statuses.map(|status| format!("{:?} ({})", status.word, status.runs)).collect::<Vec<_>>()
        };
        let outcomes = [
            ("succeeded", words("ok")),
            ("failed", words("failed")),
            ("gave a lower bound", words(STOPPED)),
            ("could not run", words(INAPPLICABLE)),
        ];
        let occurring = outcomes.into_iter().filter(|(_, words)| !words.is_empty());
        occurring.map(|(outcome, words)| format!("{outcome} with {}", shortened(words).join(", "))).collect()
    }
}

impl super::StatusReading {
    fn outcome(&self) -> &'static str {
        match self.succeeded {
            true => "ok",
            false if self.word.eq_ignore_ascii_case(STOPPED) => STOPPED,
            false if self.word.eq_ignore_ascii_case(INAPPLICABLE) => INAPPLICABLE,
            false => "failed",
        }
    }
}

impl fmt::Display for Reading {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}: {}", self.source, self.description)?;
        let objective =
            self.objective.iter().map(|objective| format!("{:?} ({})", objective.metric, objective.reason));
        let lines = [
            ("columns", self.roles()),
            ("metrics", shortened(self.metrics.iter().map(describe).collect())),
            ("objective", objective.collect()),
            ("runs", self.outcomes()),
            ("leading", self.leaders()),
        ];
        for (label, parts) in lines.iter().filter(|(_, parts)| !parts.is_empty()) {
            write!(f, "\n  {label:<10} {}", parts.join("; "))?;
        }
        Ok(())
    }
}

fn describe(metric: &MetricReading) -> String {
    let better = if metric.direction == Direction::Maximize { "higher" } else { "lower" };
    let mut text = format!("{:?}, {better} is better ({})", metric.name, metric.reason);
    if let Some(unit) = metric.unit {
        // A metric such as `time_ms` keeps the unit in its name.
        let is_kept = unit == Unit::Seconds || metric.name != RUNTIME && metric.unit_reason == BY_NAME;
        let stored = if unit.is_time() && !is_kept { "seconds, converted from " } else { "" };
        text += &format!(", in {stored}{}", unit.in_words());
    }
    text
}

fn shortened(mut parts: Vec<String>) -> Vec<String> {
    if parts.len() > MOST_LISTED + 1 {
        let rest = parts.split_off(MOST_LISTED).len();
        parts.push(format!("and {rest} more"));
    }
    parts
}

/// Four significant digits.
fn rounded(number: f64) -> String {
    let short: f64 = format!("{number:.3e}").parse().unwrap_or(number);
    if short == 0.0 || (1e-4..1e9).contains(&short.abs()) { short.to_string() } else { format!("{short:e}") }
}
