//! The cross-validated accuracies of six simple learners.

use std::borrow::Cow;

use rand::RngExt;
use rayon::prelude::*;
use whichalgo_core::error::Result;
use whichalgo_core::matrix::Matrix;

use super::distances::{Neighborhood, nearest, nearest_points};
use super::naive_bayes::NaiveBayes;
use super::sample::Sample;
use super::sampling::Stream;
use super::tree::{Case, CaseTable, Node, SortedCases, Split, Splitter, TOLERANCE};
use super::{Extraction, Named, named};

const NAMES: [&str; 6] = ["naive_bayes", "one_nn", "elite_nn", "decision_node", "random_node", "worst_node"];
const FOLDS: usize = 10;
/// An attribute is elite when its gain ratio is this close to the best.
const ELITE_MARGIN: f64 = 0.1;

pub(super) fn extract(data: &Extraction) -> Result<Named> {
    let neighborhood = match data.neighborhood() {
        Ok(neighborhood) => neighborhood,
        Err(reason) => return Ok(named(NAMES, Err(reason))),
    };
    let sample = &neighborhood.sample;
    let learners = Learners::new(neighborhood);
    let mut random = data.sampler.random(Stream::RandomNode);
    let folds = stratified_folds(sample);
    let draws: Vec<f64> = folds.iter().map(|_| random.random()).collect();
    let hits = |(fold, draw)| data.control.check().map(|()| learners.hits(fold, draw));
    let hits: Vec<[usize; 6]> = folds.par_iter().zip(draws).map(hits).collect::<Result<_>>()?;
    let accuracy = |learner: usize| {
        hits.iter().map(|fold| fold[learner]).sum::<usize>() as f64 / sample.row_count() as f64
    };
    Ok(named(NAMES, Ok(std::array::from_fn(|learner| Ok(accuracy(learner))))))
}

/// Rows, in rising order.
pub(super) struct Fold {
    pub train: Vec<usize>,
    pub test: Vec<usize>,
}

/// Deals the rows out class by class. The sample is shuffled already.
pub(super) fn stratified_folds(sample: &Sample) -> Vec<Fold> {
    let mut fold_of = vec![0; sample.row_count()];
    for (turn, row) in sample.members().into_iter().flatten().enumerate() {
        fold_of[row] = turn % FOLDS;
    }
    let fold = |fold: usize| {
        let (test, train) = (0..fold_of.len()).partition(|&row| fold_of[row] == fold);
        Fold { train, test }
    };
    (0..FOLDS.min(fold_of.len())).map(fold).collect()
}

struct Learners<'a> {
    neighborhood: &'a Neighborhood,
    bayes: NaiveBayes<'a>,
    splitter: Splitter<'a>,
    sorted: SortedCases,
}

impl<'a> Learners<'a> {
    fn new(neighborhood: &'a Neighborhood) -> Self {
        let sample = &neighborhood.sample;
        let cases: Vec<Case> = (0..sample.row_count()).map(|row| Case::whole(sample, row)).collect();
        let sorted = SortedCases::of(sample, &cases, None);
        Self { neighborhood, bayes: NaiveBayes::new(sample), splitter: Splitter::new(sample), sorted }
    }

    /// Each attribute's best test, where it has one.
    fn splits(&self, cases: &[Case]) -> Vec<Split> {
        let sample = &self.neighborhood.sample;
        let sorted = SortedCases::of(sample, cases, Some(Cow::Borrowed(&self.sorted)));
        let table = CaseTable::new(cases, sample.class_count);
        let split = |attribute| self.splitter.split(attribute, sorted.of_attribute(attribute), &table);
        (0..sample.attributes.len()).filter_map(split).collect()
    }

    /// What a tree of this one test, or of none, predicts for the test rows.
    fn node(&self, split: Option<&Split>, cases: &[Case], fold: &Fold) -> Vec<u32> {
        let sample = &self.neighborhood.sample;
        let node = match split {
            Some(split) => Node::stump(sample, cases, split.test),
            None => Node::leaf(sample, cases),
        };
        fold.test.iter().map(|&row| node.predict(sample, row)).collect()
    }

    /// How many test rows each learner gets right. `draw`, in 0..1, picks the random node.
    fn hits(&self, fold: &Fold, draw: f64) -> [usize; 6] {
        let sample = &self.neighborhood.sample;
        let cases: Vec<Case> = fold.train.iter().map(|&row| Case::whole(sample, row)).collect();
        let splits = self.splits(&cases);
        let best = splits.iter().map(Split::gain_ratio).fold(0.0, f64::max);
        let worst = splits.iter().map(Split::gain_ratio).fold(best, f64::min);
        let with_ratio =
            |ratio: f64| splits.iter().find(|split| (split.gain_ratio() - ratio).abs() < TOLERANCE);
        let node = |split: Option<&Split>| self.node(split, &cases, fold);
        let one_nn = self.one_nn(fold);
        let elite_nn = if best <= ELITE_MARGIN {
            one_nn.clone()
        } else {
            let elite = splits.iter().filter(|split| split.gain_ratio() >= best - ELITE_MARGIN);
            self.one_nn_on(fold, &elite.map(|split| split.test.attribute).collect::<Vec<_>>())
        };
        let random = splits.get((draw * splits.len() as f64) as usize);
        [
            self.bayes.predict(fold),
            one_nn,
            elite_nn,
            node(with_ratio(best)),
            node(random),
            node(with_ratio(worst)),
        ]
        .map(|classes: Vec<u32>| {
            fold.test.iter().zip(classes).filter(|(row, class)| sample.classes[**row] == *class).count()
        })
    }

    fn one_nn(&self, fold: &Fold) -> Vec<u32> {
        let Neighborhood { sample, squared_distances, .. } = self.neighborhood;
        let in_training = |row: usize| fold.test.binary_search(&row).is_err();
        let neighbors = fold.test.iter().filter_map(|&row| nearest(squared_distances.row(row), in_training));
        neighbors.map(|row| sample.classes[row]).collect()
    }

    fn one_nn_on(&self, fold: &Fold, attributes: &[usize]) -> Vec<u32> {
        let Neighborhood { sample, points, .. } = self.neighborhood;
        let select = |rows: &[usize]| {
            let cells = rows
                .iter()
                .flat_map(|&row| attributes.iter().map(move |&attribute| points.row(row)[attribute]));
            Matrix::new(rows.len(), attributes.len(), cells.collect())
        };
        let neighbors = nearest_points(&select(&fold.train), &select(&fold.test));
        neighbors.into_iter().map(|place| sample.classes[fold.train[place]]).collect()
    }
}
