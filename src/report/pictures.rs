//! The pictures of the stored results. Each has a limit, so that the page stays small for any store.

use whichalgo_core::stats::ranks::position_of_lowest;
use whichalgo_core::stats::summary::mean;
use whichalgo_report::charts::{self, MapAlgorithm, MapPoint, MapQuery};
use whichalgo_report::markup::Markup;
use whichalgo_report::page::{note, section};

use super::answers::{NewProblems, ROWS_SHOWN};
use super::contents::StoreContents;
use super::plane::Plane;

const MAP_POINTS: usize = 3_000;
const MAP_ALGORITHMS: usize = 1_000;
/// Points times algorithms; each is one byte of the page.
const MAP_LABELS: usize = 1_000_000;
const HEAT_PROBLEMS: usize = 400;
const HEAT_ALGORITHMS: usize = 250;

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

impl StoreContents<'_> {
    pub(super) fn best_algorithms(&self, most: usize) -> Vec<usize> {
        let ranks = &self.set.training.ranks;
        best_first(&ranks.column_means()).into_iter().take(most).collect()
    }

    /// A sentence to add where some algorithms are left out.
    fn left_out(&self, shown: usize) -> String {
        match self.scope.algorithms.len() {
            all if shown < all => {
                format!(" Of the {all} algorithms, the {shown} of best mean rank are shown.")
            }
            _ => String::new(),
        }
    }
}

pub(super) fn map(store: &StoreContents, new_problems: Option<&NewProblems>) -> Markup {
    const HEADING: &str = "Where each algorithm is appropriate";
    let training = &store.set.training;
    let problems = &store.set.problems;
    if training.scale.ignores_all() {
        return section("map", HEADING, [note("Not shown: no feature tells the stored problems apart.")]);
    }
    let shown = store.best_algorithms(MAP_ALGORITHMS);
    let most_points = MAP_POINTS.min(MAP_LABELS / shown.len().max(1));
    let mut rows = sample((0..problems.len()).collect(), most_points);
    let plane = Plane::fit(&training.features.select_rows(&rows), &training.categories);
    let queries = new_problems.map(|new| place_queries(store, new, &plane, &mut rows)).unwrap_or_default();
    let point =
        |&row: &usize| MapPoint { name: &problems[row].name, place: plane.place(training.features.row(row)) };
    let points: Vec<MapPoint> = rows.iter().map(point).collect();
    let algorithm = |&at: &usize| MapAlgorithm {
        name: &store.scope.algorithms.names[at],
        share: mean(training.labels.column(at).flatten().map(f64::from)),
        labels: rows.iter().map(|&row| training.labels.row(row)[at]).collect(),
    };
    let algorithms: Vec<MapAlgorithm> = shown.iter().map(algorithm).collect();
    let explanation = format!(
        "The map places {} by the first two principal components of their features' quantiles. \
         An algorithm is appropriate where it is tied for best. \
         Regions of one colour mean that the features say something about it.{}",
        store.share_of_problems(rows.len()),
        store.left_out(shown.len())
    );
    section(
        "map",
        HEADING,
        [note(explanation), charts::map(&points, &algorithms, &queries, plane.variances())],
    )
}

/// Places the new problems, and adds their neighbours to the `rows` that are drawn.
fn place_queries<'a>(
    store: &StoreContents,
    new_problems: &'a NewProblems,
    plane: &Plane,
    rows: &mut Vec<usize>,
) -> Vec<MapQuery<'a>> {
    let mut queries = Vec::new();
    for (answer, features) in new_problems.advice.answers.iter().zip(&new_problems.features) {
        let mut neighbors = Vec::new();
        for neighbor in answer.neighbors.iter().take(ROWS_SHOWN) {
            let found = store.set.problems.binary_search_by(|problem| problem.name.cmp(&neighbor.problem));
            let Ok(row) = found else { continue };
            if !rows.contains(&row) {
                rows.push(row);
            }
            neighbors.extend(rows.iter().position(|&drawn| drawn == row));
        }
        let point = MapPoint { name: &answer.problem, place: plane.place(features) };
        queries.push(MapQuery { point, neighbors });
    }
    queries
}

pub(super) fn heat_map(store: &StoreContents) -> Markup {
    let ranks = &store.set.training.ranks;
    let shown = store.best_algorithms(HEAT_ALGORITHMS);
    let mut rows = sample(store.set.training.ranked_rows(), HEAT_PROBLEMS);
    rows.sort_by_cached_key(|&row| {
        let own = shown.iter().map(|&algorithm| ranks.row(row)[algorithm]);
        (position_of_lowest(own.clone()), own.map(f64::to_bits).collect::<Vec<_>>())
    });
    let worst = ranks.column_count() as f64;
    let line = |&algorithm: &usize| {
        let cells = rows.iter().map(|&row| (ranks.row(row)[algorithm] - 1.0) / (worst - 1.0));
        (store.scope.algorithms.names[algorithm].as_str(), cells.collect())
    };
    let explanation = format!(
        "Each column is a problem, and each row an algorithm, from the best mean rank down. Dark cells in the lower \
         rows are what a recommender can win.{}",
        store.left_out(shown.len())
    );
    let axis = format!("{}, ordered by their best algorithm", store.share_of_problems(rows.len()));
    let chart = charts::heat_map(&shown.iter().map(line).collect::<Vec<_>>(), &axis);
    section("heat", "Ranks on every problem", [note(explanation), charts::heat_legend(), chart])
}
