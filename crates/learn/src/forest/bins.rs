//! Features as small ordered codes, so that growing a tree compares integers and never sorts.

use rayon::prelude::*;
use serde::{Deserialize, Serialize};
use whichalgo_core::matrix::Matrix;
use whichalgo_core::stats::summary::sorted_known;

use crate::{Categories, Input};

/// Up to this many known values, each distinct one has a code of its own.
const MOST_BINS: usize = 2048;

#[derive(Clone, Debug, Serialize, Deserialize)]
enum Coding {
    /// The number of edges below the value. A missing value takes the median's code.
    Ordered { edges: Vec<f64>, median: u16 },
    /// 1 where the value is missing: a probe that gave up says much about a problem.
    Missing,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
struct Column {
    input: Input,
    coding: Coding,
}

/// Turns features into columns of codes. A feature that tells no problems apart has no column.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Bins {
    columns: Vec<Column>,
}

impl Bins {
    /// The bins, and the codes of these problems with one row per column.
    pub fn fit(features: &Matrix, categories: &Categories) -> (Self, Matrix<u16>) {
        let coded: Vec<(Column, Vec<u16>)> = Input::all(features, categories)
            .into_par_iter()
            .flat_map_iter(|input| code_input(input, input.column(features).collect()))
            .collect();
        let mut columns = Vec::new();
        let mut codes = Vec::<Vec<u16>>::new();
        for (column, coded) in coded {
            // Features of one probe are missing together, and one column says so.
            if !(matches!(column.coding, Coding::Missing) && codes.contains(&coded)) {
                columns.push(column);
                codes.push(coded);
            }
        }
        (Self { columns }, Matrix::from_rows(features.row_count(), codes))
    }

    pub fn encode(&self, features: &[f64]) -> Vec<u16> {
        self.columns.iter().map(|column| column.coding.code(column.input.of(features))).collect()
    }

    /// Each feature's share in the columns' gains, or nothing where no tree split.
    pub fn shares(&self, gains: &[f64], feature_count: usize) -> Option<Vec<f64>> {
        let total: f64 = gains.iter().sum();
        (total > 0.0).then(|| {
            let mut shares = vec![0.0; feature_count];
            self.columns
                .iter()
                .zip(gains)
                .for_each(|(column, gain)| shares[column.input.feature] += gain / total);
            shares
        })
    }
}

fn code_input(input: Input, values: Vec<f64>) -> impl Iterator<Item = (Column, Vec<u16>)> {
    [Coding::ordered(&sorted_known(values.iter().copied())), Coding::Missing].into_iter().filter_map(
        move |coding| {
            let codes: Vec<u16> = values.iter().map(|&value| coding.code(value)).collect();
            codes.iter().any(|&code| code != codes[0]).then_some((Column { input, coding }, codes))
        },
    )
}

impl Coding {
    fn ordered(sorted: &[f64]) -> Self {
        let least_per_bin = sorted.len().div_ceil(MOST_BINS);
        let mut edges = Vec::new();
        let mut start = 0;
        for end in 1..sorted.len() {
            let below = sorted[end - 1];
            let above = sorted[end];
            // A rare value beside a common one still gets its edge.
            let next_is_common = sorted.get(end + least_per_bin - 1) == Some(&above);
            if below < above && (end - start >= least_per_bin || next_is_common) {
                let middle = below.midpoint(above);
                edges.push(if middle < above { middle } else { below });
                start = end;
            }
        }
        let median = sorted.get(sorted.len() / 2).map_or(0, |&median| edges_below(&edges, median));
        Self::Ordered { edges, median }
    }

    fn code(&self, value: f64) -> u16 {
        match self {
            Self::Ordered { median, .. } if value.is_nan() => *median,
            Self::Ordered { edges, .. } => edges_below(edges, value),
            Self::Missing => u16::from(value.is_nan()),
        }
    }
}

fn edges_below(edges: &[f64], value: f64) -> u16 {
    edges.partition_point(|&edge| edge < value) as u16
}
