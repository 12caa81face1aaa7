//! How hard the classes are to separate (Ho and Basu 2002), for any number of classes and nominal attributes.

use rand::RngExt;
use rayon::prelude::*;
use whichalgo_core::error::Result;
use whichalgo_core::matrix::Matrix;
use whichalgo_core::random::Random;
use whichalgo_core::stats::summary::mean;

use super::distances::{Neighborhood, nearest, nearest_points};
use super::sample::{Attribute, Sample};
use super::sampling::Stream;
use super::{Extraction, Named, Value, linear, named};
use crate::dataset::count_codes;

const NAMES: [&str; 6] = [
    "bound_len",
    "adherence_prop",
    "intra_inter_ratio",
    "nn_nonlinearity",
    "linear_nonlinearity",
    "fisher_ratio",
];

pub(super) fn extract(data: &Extraction) -> Result<Named> {
    let values = match data.neighborhood() {
        Ok(neighborhood) => Ok(measure(data, neighborhood)?),
        Err(reason) => Err(reason),
    };
    let mut features = named(NAMES, values);
    features.push(("ins_attr", Ok(data.rows as f64 / data.attributes.len() as f64)));
    Ok(features)
}

fn measure(data: &Extraction, neighborhood: &Neighborhood) -> Result<[Value; 6]> {
    let Neighborhood { sample, points, squared_distances } = neighborhood;
    let classes = &sample.classes;
    let enemy = |row: usize| nearest(squared_distances.row(row), |other| classes[other] != classes[row]);
    let enemies: Vec<usize> =
        (0..classes.len()).map(|row| enemy(row).expect("a sample has two classes")).collect();
    data.control.check()?;
    let between = interpolate(neighborhood, data.sampler.random(Stream::Interpolation));
    let neighbors = nearest_points(points, &between);
    let mistakes =
        neighbors.iter().zip(classes).filter(|(neighbor, class)| classes[**neighbor] != **class).count();
    Ok([
        Ok(boundary_share(neighborhood)),
        Ok(retained_balls(neighborhood, &enemies)),
        intra_to_inter(neighborhood, &enemies),
        Ok(mistakes as f64 / classes.len() as f64),
        Ok(linear::nonlinearity(data, neighborhood, &between)?),
        fisher_ratio(sample),
    ])
}

impl Neighborhood {
    fn distance(&self, first: usize, second: usize) -> f64 {
        f64::from(self.squared_distances.row(first)[second]).sqrt()
    }
}

/// N1: the share of rows that the minimum spanning tree, grown by Prim's method, joins to another class.
fn boundary_share(Neighborhood { sample, squared_distances, .. }: &Neighborhood) -> f64 {
    let rows = sample.row_count();
    let mut on_boundary = vec![false; rows];
    // Each row's distance to the tree, NaN once it has joined, and the row of the tree at that distance.
    let mut gaps = vec![f32::INFINITY; rows];
    let mut links = vec![0_u32; rows];
    let mut latest = 0;
    loop {
        gaps[latest] = f32::NAN;
        for ((&distance, gap), link) in squared_distances.row(latest).iter().zip(&mut gaps).zip(&mut links) {
            // Without a branch, so that it vectorises.
            let is_nearer = distance < *gap;
            *gap = if is_nearer { distance } else { *gap };
            *link = if is_nearer { latest as u32 } else { *link };
        }
        let Some(next) = nearest(&gaps, |_| true) else { break };
        latest = next;
        let link = links[latest] as usize;
        if sample.classes[latest] != sample.classes[link] {
            on_boundary[latest] = true;
            on_boundary[link] = true;
        }
    }
    on_boundary.iter().filter(|&&on| on).count() as f64 / rows as f64
}

/// T1: the share of rows whose ball lies within no other of its class. Of equal balls the first stays.
fn retained_balls(neighborhood: &Neighborhood, enemies: &[usize]) -> f64 {
    /// Covers the rounding of single-precision distances.
    const SLACK: f64 = 1e-6;
    let radii = radii(neighborhood, enemies);
    let mut retained = 0;
    for mut rows in neighborhood.sample.members() {
        rows.sort_by(|&a, &b| radii[b].total_cmp(&radii[a]));
        for (place, &row) in rows.iter().enumerate() {
            let squares = neighborhood.squared_distances.row(row);
            let holds = |&larger: &usize| {
                let room = radii[larger] * (1.0 + SLACK) - radii[row];
                f64::from(squares[larger]) <= room * room
            };
            retained += usize::from(!rows[..place].iter().any(holds));
        }
    }
    retained as f64 / radii.len() as f64
}

/// A ball grows until it touches that of the nearest row of another class (Lorena et al. 2019).
fn radii(neighborhood: &Neighborhood, enemies: &[usize]) -> Vec<f64> {
    let gap = |row: usize| neighborhood.distance(row, enemies[row]);
    let mutual = |row: usize| (enemies[enemies[row]] == row).then(|| gap(row) / 2.0);
    let mut radii: Vec<Option<f64>> = (0..enemies.len()).map(mutual).collect();
    for start in 0..enemies.len() {
        // Ties go to the earlier row, so every chain of nearest enemies ends in a mutual pair.
        let chain = std::iter::successors(Some(start), |&row| Some(enemies[row]));
        let unknown: Vec<usize> = chain.take_while(|&row| radii[row].is_none()).collect();
        for row in unknown.into_iter().rev() {
            radii[row] = radii[enemies[row]].map(|other| gap(row) - other);
        }
    }
    radii.into_iter().flatten().collect()
}

/// N2: the mean distance to the nearest row of the same class, over that to the nearest of another.
fn intra_to_inter(neighborhood: &Neighborhood, enemies: &[usize]) -> Value {
    let classes = &neighborhood.sample.classes;
    let to_friend = |row: usize| {
        let friend = nearest(neighborhood.squared_distances.row(row), |other| {
            other != row && classes[other] == classes[row]
        });
        friend.map(|friend| neighborhood.distance(row, friend))
    };
    let within = mean((0..classes.len()).filter_map(to_friend));
    let across = mean(enemies.iter().enumerate().map(|(row, &enemy)| neighborhood.distance(row, enemy)));
    if within.is_nan() {
        Err("no class has two rows")
    } else if across == 0.0 {
        Err("every row equals a row of another class")
    } else {
        Ok(within / across)
    }
}

/// For each row, a random point between it and a random row of its class.
fn interpolate(Neighborhood { sample, points, .. }: &Neighborhood, mut random: Random) -> Matrix<f32> {
    let members = sample.members();
    let mut between = points.clone();
    for (row, &class) in sample.classes.iter().enumerate() {
        let mates = &members[class as usize];
        let mate = points.row(mates[random.random_range(0..mates.len())]);
        let step: f32 = random.random();
        for ((cell, &other), attribute) in between.row_mut(row).iter_mut().zip(mate).zip(&sample.attributes) {
            if attribute.numbers.is_some() {
                *cell += step * (other - *cell);
            } else if random.random::<f32>() < step {
                *cell = other;
            }
        }
    }
    between
}

/// F1: the highest ratio of the sums of squares between and within classes.
fn fisher_ratio(sample: &Sample) -> Value {
    let sizes = count_codes(&sample.classes, sample.class_count);
    let shares = sample.attributes.par_iter().filter_map(|attribute| match attribute.numbers {
        Some(_) => Some(explained_of_numbers(&attribute.scaled()?, &sample.classes, &sizes)),
        None => explained_of_values(attribute, &sample.classes, &sizes),
    });
    match shares.reduce_with(f64::max) {
        None => Err("every attribute is constant"),
        Some(share) if share > 1.0 - 1e-12 => {
            Err("an attribute varies only between classes, so the ratio has no bound")
        }
        Some(share) => Ok(share / (1.0 - share)),
    }
}

/// The share of the sum of squares that lies between the classes, with missing values at the mean.
fn explained_of_numbers(numbers: &[f64], classes: &[u32], sizes: &[usize]) -> f64 {
    let centre = mean(numbers.iter().copied());
    let mut sums = vec![0.0; sizes.len()];
    let mut total = 0.0;
    for (number, &class) in numbers.iter().zip(classes).filter(|(number, _)| !number.is_nan()) {
        sums[class as usize] += number - centre;
        total += (number - centre) * (number - centre);
    }
    sums.iter().zip(sizes).map(|(sum, &size)| sum * sum / size as f64).sum::<f64>() / total
}

/// The same share for the best 0/1 indicator of a value, missing being one.
fn explained_of_values(attribute: &Attribute, classes: &[u32], sizes: &[usize]) -> Option<f64> {
    let cell = |(&value, &class)| ValueAndClass { value, class };
    let mut cells: Vec<ValueAndClass> = attribute.codes.iter().zip(classes).map(cell).collect();
    cells.sort_unstable();
    let values = cells.chunk_by(|a, b| a.value == b.value).filter(|value| value.len() < cells.len());
    values.map(|value| explained_of_value(value, cells.len(), sizes)).reduce(f64::max)
}

#[derive(PartialEq, Eq, PartialOrd, Ord)]
struct ValueAndClass {
    value: u32,
    class: u32,
}

/// `cells` are those of one value, by class.
fn explained_of_value(cells: &[ValueAndClass], rows: usize, sizes: &[usize]) -> f64 {
    let in_class =
        |run: &[ValueAndClass]| (run.len() * run.len()) as f64 / sizes[run[0].class as usize] as f64;
    let by_class: f64 = cells.chunk_by(|a, b| a == b).map(in_class).sum();
    let chance = (cells.len() * cells.len()) as f64 / rows as f64;
    (by_class - chance).max(0.0) / (cells.len() as f64 - chance)
}
