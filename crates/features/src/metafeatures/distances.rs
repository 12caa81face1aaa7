//! Distances between rows: Euclidean, over numbers scaled to a range of 1 and nominal values 1 apart.

use pulp::{Arch, Simd, WithSimd};
use rayon::prelude::*;
use whichalgo_core::matrix::Matrix;
use whichalgo_core::stats::summary::mean;

use super::sample::{Attribute, Sample};

/// Rows that are measured against a query at once, one per SIMD lane.
const LANES: usize = 64;
/// Queries that share one pass over the rows.
const BAND: usize = 16;

/// A sample with the distances between its rows.
pub(super) struct Neighborhood {
    pub sample: Sample,
    /// The sample's rows. A number is centred, and 0 for a gap; a nominal value is its level, a gap one more.
    pub points: Matrix<f32>,
    pub squared_distances: Matrix<f32>,
}

impl Neighborhood {
    pub fn new(sample: Sample) -> Self {
        let points = points_of(&sample.attributes, sample.row_count());
        Self { sample, squared_distances: squared_distances(&points), points }
    }
}

/// The rows of the attributes, as in [`Neighborhood::points`].
pub(super) fn points_of(attributes: &[Attribute], rows: usize) -> Matrix<f32> {
    let columns: Vec<Vec<f32>> = attributes.par_iter().map(coordinates).collect();
    let cells = (0..rows).flat_map(|row| columns.iter().map(move |column| column[row]));
    Matrix::new(rows, columns.len(), cells.collect())
}

/// Between every two points.
pub(super) fn squared_distances(points: &Matrix<f32>) -> Matrix<f32> {
    let mut squares = Matrix::filled(points.row_count(), points.row_count(), 0.0);
    let blocks = Blocks::new(points);
    let bands = squares.cells_mut().par_chunks_mut(BAND * points.row_count());
    let queries = points.cells().par_chunks(BAND * points.column_count());
    bands.zip(queries).for_each(|(band, queries)| blocks.measure(queries, band));
    squares
}

fn coordinates(attribute: &Attribute) -> Vec<f32> {
    match (&attribute.numbers, attribute.scaled()) {
        (None, _) => attribute.codes.iter().map(|&code| code.min(attribute.levels as u32) as f32).collect(),
        (_, None) => vec![0.0; attribute.codes.len()],
        (_, Some(scaled)) => {
            let centre = mean(scaled.iter().copied());
            scaled.iter().map(|number| if number.is_nan() { 0.0 } else { (number - centre) as f32 }).collect()
        }
    }
}

/// For each query, the nearest of the points; the earlier among equals.
pub(super) fn nearest_points(points: &Matrix<f32>, queries: &Matrix<f32>) -> Vec<usize> {
    let blocks = Blocks::new(points);
    let search = |queries: &[f32]| -> Vec<usize> {
        let mut squares = vec![0.0; queries.len() / blocks.width * blocks.rows];
        blocks.measure(queries, &mut squares);
        squares.chunks(blocks.rows).filter_map(|squares| nearest(squares, |_| true)).collect()
    };
    queries.cells().par_chunks(BAND * blocks.width).flat_map_iter(search).collect()
}

/// The place of the lowest distance that is `allowed`; the earlier among equals.
pub(super) fn nearest(distances: &[f32], allowed: impl Fn(usize) -> bool) -> Option<usize> {
    let mut best = None;
    let mut lowest = f32::INFINITY;
    for (start, chunk) in (0..).step_by(LANES).zip(distances.chunks(LANES)) {
        // This test vectorises, and few chunks pass it.
        if chunk.iter().fold(false, |any, &distance| any | (distance < lowest)) {
            for (place, &distance) in (start..).zip(chunk) {
                if distance < lowest && allowed(place) {
                    best = Some(place);
                    lowest = distance;
                }
            }
        }
    }
    best
}

/// Points in blocks of `LANES`, attribute by attribute. Each lane sums in the order of the attributes, so the
/// width of the CPU's vectors cannot change a distance.
struct Blocks {
    rows: usize,
    width: usize,
    cells: Vec<[f32; LANES]>,
}

impl Blocks {
    fn new(points: &Matrix<f32>) -> Self {
        let rows = points.row_count();
        let width = points.column_count();
        let mut cells = vec![[0.0; LANES]; rows.div_ceil(LANES) * width];
        for (row, point) in points.rows().enumerate() {
            for (lanes, &cell) in cells[row / LANES * width..].iter_mut().zip(point) {
                lanes[row % LANES] = cell;
            }
        }
        Self { rows, width, cells }
    }

    /// Writes a row of squared distances for each query.
    fn measure(&self, queries: &[f32], squares: &mut [f32]) {
        Arch::new().dispatch(Measure { blocks: self, queries, squares });
    }
}

struct Measure<'a> {
    blocks: &'a Blocks,
    queries: &'a [f32],
    squares: &'a mut [f32],
}

impl WithSimd for Measure<'_> {
    type Output = ();

    #[inline(always)]
    fn with_simd<S: Simd>(self, simd: S) {
        let Blocks { rows, width, cells } = self.blocks;
        let one = simd.splat_f32s(1.0);
        for (start, block) in (0..*rows).step_by(LANES).zip(cells.chunks(*width)) {
            for (query, squares) in self.queries.chunks(*width).zip(self.squares.chunks_mut(*rows)) {
                let mut totals = [0.0; LANES];
                for (lanes, &cell) in block.iter().zip(query) {
                    let cell = simd.splat_f32s(cell);
                    for (total, &lanes) in
                        S::as_mut_simd_f32s(&mut totals).0.iter_mut().zip(S::as_simd_f32s(lanes).0)
                    {
                        // Only nominal levels can be more than 1 apart.
                        let gap = simd.sub_f32s(lanes, cell);
                        *total = simd.add_f32s(*total, simd.min_f32s(simd.mul_f32s(gap, gap), one));
                    }
                }
                let count = LANES.min(rows - start);
                squares[start..start + count].copy_from_slice(&totals[..count]);
            }
        }
    }
}
