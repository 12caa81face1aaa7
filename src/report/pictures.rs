//! The pictures of the stored results. Each has a limit, so that the page stays small for any store.

use super::Subject;
use super::answers::Asked;
use super::charts::{self, MapAlgorithm, MapPoint, MapQuery};
use super::markup::Markup;
use super::page::{note, section};
use super::plane::Plane;
use crate::error::counted;
use crate::stats::nemenyi;
use crate::stats::ranks::position_of_lowest;
use crate::stats::summary::{column_means, mean};

const MAP_POINTS: usize = 3_000;
const MAP_ALGORITHMS: usize = 1_000;
/// Points times algorithms; each is one byte of the page.
const MAP_LABELS: usize = 1_000_000;
const HEAT_PROBLEMS: usize = 400;
const HEAT_ALGORITHMS: usize = 250;
const DIAGRAM_ALGORITHMS: usize = 20;

/// At most `most` of the rows, evenly spread.
fn sample(rows: Vec<usize>, most: usize) -> Vec<usize> {
    if rows.len() <= most { rows } else { (0..most).map(|at| rows[at * rows.len() / most]).collect() }
}

/// The algorithms that have a mean rank, best first.
fn best_first(mean_ranks: &[f64]) -> Vec<usize> {
    let mut order: Vec<usize> = (0..mean_ranks.len()).filter(|&at| !mean_ranks[at].is_nan()).collect();
    order.sort_by(|&a, &b| mean_ranks[a].total_cmp(&mean_ranks[b]));
    order
}

impl Subject<'_> {
    fn best_algorithms(&self, most: usize) -> Vec<usize> {
        let ranks = &self.view.training.ranks;
        best_first(&ranks.column_means()).into_iter().take(most).collect()
    }

    /// A sentence to add where some algorithms are left out.
    fn left_out(&self, shown: usize) -> String {
        match self.frame.algorithms.len() {
            all if shown < all => {
                format!(" Of the {all} algorithms, the {shown} of best mean rank are shown.")
            }
            _ => String::new(),
        }
    }
}

pub(super) fn map(subject: &Subject, asked: Option<&Asked>) -> Markup {
    const HEADING: &str = "Where each algorithm is appropriate";
    let training = &subject.view.training;
    let problems = &subject.view.problems;
    if training.scale.ignores_all() {
        return section("map", HEADING, [note("Not shown: no feature tells the stored problems apart.")]);
    }
    let shown = subject.best_algorithms(MAP_ALGORITHMS);
    let mut rows = sample((0..problems.len()).collect(), MAP_POINTS.min(MAP_LABELS / shown.len().max(1)));
    let plane = Plane::fit(&training.features.select_rows(&rows));
    let mut queries = Vec::new();
    for (answer, features) in asked.iter().flat_map(|asked| asked.advice.answers.iter().zip(&asked.features))
    {
        let stored = answer.neighbors.iter().take(super::answers::ROWS_SHOWN).filter_map(|neighbor| {
            problems.binary_search_by(|problem| problem.name.cmp(&neighbor.problem)).ok()
        });
        let position = |row| {
            rows.iter().position(|&drawn| drawn == row).unwrap_or_else(|| {
                rows.push(row);
                rows.len() - 1
            })
        };
        let point = MapPoint { name: &answer.problem, place: plane.place(features) };
        queries.push(MapQuery { point, neighbors: stored.map(position).collect() });
    }
    let point =
        |&row: &usize| MapPoint { name: &problems[row].name, place: plane.place(training.features.row(row)) };
    let algorithm = |&at: &usize| MapAlgorithm {
        name: &subject.frame.algorithms.names[at],
        share: mean(training.labels.column(at).flatten().map(f64::from)),
        labels: rows.iter().map(|&row| training.labels.row(row)[at]).collect(),
    };
    let (points, algorithms): (Vec<_>, Vec<_>) =
        (rows.iter().map(point).collect(), shown.iter().map(algorithm).collect());
    let explanation = format!(
        "The map places {} by the first two principal components of their features' quantiles. An algorithm is \
         appropriate where it is tied for best. Regions of one colour mean that the features say something about it.{}",
        subject.share_of_problems(rows.len()),
        subject.left_out(shown.len())
    );
    section("map", HEADING, [note(explanation), charts::map(&points, &algorithms, &queries, plane.variances)])
}

pub(super) fn heat_map(subject: &Subject) -> Markup {
    let ranks = &subject.view.training.ranks;
    let shown = subject.best_algorithms(HEAT_ALGORITHMS);
    let mut rows = sample(subject.view.training.ranked_rows(), HEAT_PROBLEMS);
    rows.sort_by_cached_key(|&row| {
        let own = shown.iter().map(|&algorithm| ranks.row(row)[algorithm]);
        (position_of_lowest(own.clone()), own.map(f64::to_bits).collect::<Vec<_>>())
    });
    let worst = ranks.column_count() as f64;
    let line = |&algorithm: &usize| {
        let cells = rows.iter().map(|&row| (ranks.row(row)[algorithm] - 1.0) / (worst - 1.0));
        (subject.frame.algorithms.names[algorithm].as_str(), cells.collect())
    };
    let explanation = format!(
        "Each column is a problem, and each row an algorithm, from the best mean rank down. Dark cells in the lower \
         rows are what a recommender can win.{}",
        subject.left_out(shown.len())
    );
    let axis = format!("{}, ordered by their best algorithm", subject.share_of_problems(rows.len()));
    let chart = charts::heat_map(&shown.iter().map(line).collect::<Vec<_>>(), &axis);
    section("heat", "Ranks on every problem", [note(explanation), charts::heat_legend(), chart])
}

pub(super) fn critical_difference(subject: &Subject) -> Markup {
    let training = &subject.view.training;
    let level = subject.frame.goal.level;
    let width = training.algorithm_count();
    // Problems of one group are not independent evidence, so each group counts once.
    let mut rows = training.ranked_rows();
    rows.sort_by_key(|&row| training.groups[row]);
    let group_means = |rows: &[usize]| training.ranks.select_rows(rows).column_means();
    let groups: Vec<Vec<f64>> =
        rows.chunk_by(|&a, &b| training.groups[a] == training.groups[b]).map(group_means).collect();
    let means = column_means(width, groups.iter().map(Vec::as_slice));
    let shown: Vec<usize> = best_first(&means).into_iter().take(DIAGRAM_ALGORITHMS).collect();
    let known_in = |&algorithm: &usize| groups.iter().filter(|ranks| !ranks[algorithm].is_nan()).count();
    let units = shown.iter().map(known_in).min().unwrap_or(1);
    let unit = if subject.view.has_groups { "group" } else { "problem" };
    let fewest = if units < groups.len() { ", the fewest that any of them ran on" } else { "" };
    let explanation = format!(
        "Mean ranks over {unit}s; 1 is best. A band joins algorithms that Nemenyi's test cannot tell apart at \
         level {level} on {}{fewest}.{}",
        counted(units, unit),
        subject.left_out(shown.len())
    );
    let named: Vec<(&str, f64)> =
        shown.iter().map(|&at| (subject.frame.algorithms.names[at].as_str(), means[at])).collect();
    let chart = charts::critical_difference(&named, nemenyi::critical_difference(width, units, level));
    section("critical", "Which algorithms differ on average", [note(explanation), chart])
}
