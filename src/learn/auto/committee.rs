//! Three forests and a regression, blended as far as held-out groups bear them out.

use rayon::prelude::*;
use serde::{Deserialize, Serialize};

use super::evidence::{Costs, Evidence, LABEL, LOSS, Marks, RANK, Scope, standardised};
use super::linear::{Fitted, Linear};
use super::spread::{Range, Spread, overall_ranges};
use super::validation::{Exam, FEWEST_GROUPS, Split, blended};
use crate::control::Control;
use crate::error::Result;
use crate::learn::forest::{Bins, Planted, Planting, Weigher, Weights, pooled};
use crate::learn::{Settings, TrainingSet};
use crate::matrix::Matrix;

/// The forests on ranks, on costs and on labels, then the regression.
const START: [f64; 4] = [0.3, 0.3, 0.15, 0.25];
/// The features help when the blend beats the baseline by this many standard errors on two of the marks.
const LEAST_SCORE: f64 = 2.3;
/// Averages are timid, so calibration may move a probability a little beyond the blend.
const LONGEST_STEP: Marks<f64> = [1.0, 1.0, 1.25];

/// What a committee expects of one algorithm; NaN where it knows nothing of it.
#[derive(Clone, Copy, Debug)]
pub(super) struct Outlook {
    pub marks: Marks<f64>,
    pub costs: Range,
}

#[derive(Debug, Serialize, Deserialize)]
pub(super) struct Committee {
    priors: Vec<Marks<f64>>,
    overall: Vec<Range>,
    /// `None` where the features do not help.
    learners: Option<Learners>,
}

#[derive(Debug, Serialize, Deserialize)]
struct Learners {
    bins: Bins,
    evidence: Evidence,
    spread: Spread,
    forests: Vec<Weigher>,
    linear: Linear,
    /// One per learner. What they lack of 1 goes to the baseline.
    weights: Vec<Marks>,
    importances: Option<Vec<f64>>,
}

/// The problems that a committee learns from.
pub(super) struct Lesson {
    pub problems: Vec<usize>,
    pub split: Split,
    pub evidence: Evidence,
    scope: Scope,
    costs: Costs,
}

impl Lesson {
    pub fn new(training: &TrainingSet, problems: Vec<usize>, scope: Scope, seed: u64) -> Self {
        let costs = Costs::new(training, &problems, scope);
        let evidence = Evidence::new(training, &problems, &costs, scope);
        Self { split: Split::new(training, &problems, seed), problems, scope, costs, evidence }
    }

    /// Enough rows to settle a handful of weights.
    pub fn exam_rows(&self) -> Vec<usize> {
        let cells_per_row = self.evidence.marks.cell_count() / self.problems.len().max(1);
        self.split.sample((40_000 / cells_per_row.max(1)).clamp(500, 10_000))
    }

    /// Fewer trees where each is large, so that time and memory level off.
    fn trees(&self, settings: &Settings) -> usize {
        settings.trees.unwrap_or((1_000_000 / self.problems.len().max(1)).clamp(40, 200))
    }

    pub fn exam(&self, rows: &[usize]) -> Exam {
        let cells =
            |&row: &usize| self.evidence.marks.row(row).map(move |cell| (self.split.groups[row], cell.1));
        let (groups, truths) = rows.iter().flat_map(cells).unzip();
        Exam { groups, truths }
    }

    /// The committee, and its held-out marks for the known cells of `exam_rows`, as distances from the priors.
    pub fn teach(
        &self,
        training: &TrainingSet,
        exam_rows: &[usize],
        settings: &Settings,
        control: &Control,
    ) -> Result<(Committee, Vec<Marks>)> {
        let exam = self.exam(exam_rows);
        let baseline = Committee {
            priors: self.evidence.priors.clone(),
            overall: overall_ranges(&self.costs),
            learners: None,
        };
        let (bins, codes) = Bins::fit(&training.features.select_rows(&self.problems));
        if codes.row_count() == 0 || self.split.group_count < FEWEST_GROUPS {
            return Ok((baseline, vec![[0.0; 3]; exam.truths.len()]));
        }
        let forests = self.plant(&codes, settings, control)?;
        let linear = Fitted::new(&codes, &self.evidence, &self.split, &forests[0].gains);
        control.check()?;
        let mut answers = self.answer(exam_rows, &codes, &forests, &linear);
        let without_features = answers.pop().unwrap_or_default();
        let Some(weights) = weigh(&exam, &answers, &without_features) else {
            return Ok((baseline, without_features));
        };
        let importances =
            bins.shares(&blended_gains(&forests, &linear.whole, &weights), training.features.column_count());
        let learners = Learners {
            bins,
            evidence: self.evidence.clone(),
            spread: Spread::new(&self.costs),
            forests: forests.into_iter().map(|forest| forest.weigher).collect(),
            linear: linear.whole,
            importances,
            weights,
        };
        let held_out = blended(&answers, &learners.weights);
        Ok((Committee { learners: Some(learners), ..baseline }, held_out))
    }

    fn plant(&self, codes: &Matrix<u16>, settings: &Settings, control: &Control) -> Result<Vec<Planted>> {
        let marks = |mark: usize| self.evidence.marks.map(|_, _, marks| marks[mark]);
        let coarse = if self.scope == Scope::Compared { LABEL } else { LOSS };
        // With the problem's difficulty left in, this forest finds where the timeouts are.
        let costs = standardised(&self.costs.cells).centred();
        let designs = [(marks(RANK), 0.33, 2), (costs, 0.33, 2), (marks(coarse), 0.2, 8)];
        let trees = self.trees(settings);
        let stage = control.stage("growing trees", designs.len() * trees);
        let plant = |(number, &(ref targets, column_share, leaf_rows))| {
            let seed = settings.seed.wrapping_mul(3).wrapping_add(number as u64);
            Planting { codes, targets, groups: &self.split.groups, trees, column_share, leaf_rows, seed }
                .grow(&stage)
        };
        designs.iter().enumerate().map(plant).collect()
    }

    /// Each learner's held-out marks for the known cells of `rows`, and last the baseline's.
    fn answer(
        &self,
        rows: &[usize],
        codes: &Matrix<u16>,
        forests: &[Planted],
        linear: &Fitted,
    ) -> Vec<Vec<Marks>> {
        let answer_row = |&row: &usize| -> Vec<Vec<Marks>> {
            let codes = codes.column(row).collect::<Vec<u16>>();
            let group = self.split.groups[row];
            let linear = linear.without(group);
            let local = forests
                .iter()
                .map(|forest| self.evidence.local_means(&forest.held_out_weights(&codes, group)));
            let known =
                |all: Vec<Marks>| self.evidence.marks.row(row).map(|(algorithm, _)| all[algorithm]).collect();
            local.chain([linear.predict(&codes), linear.baseline()]).map(known).collect()
        };
        let by_row: Vec<Vec<Vec<Marks>>> = rows.par_iter().map(answer_row).collect();
        (0..forests.len() + 2)
            .map(|learner| by_row.iter().flat_map(|row| &row[learner]).copied().collect())
            .collect()
    }
}

/// Each learner's weight for each mark, or nothing where the blend does not clearly beat the baseline.
fn weigh(exam: &Exam, answers: &[Vec<Marks>], baseline: &[Marks]) -> Option<Vec<Marks>> {
    let blends = [LOSS, RANK, LABEL].map(|mark| exam.blend(answers, mark, &START));
    let scaled = |steps: Marks<f64>| -> Vec<Marks> {
        (0..answers.len())
            .map(|learner| std::array::from_fn(|mark| (steps[mark] * blends[mark][learner]) as f32))
            .collect()
    };
    let blend = blended(answers, &scaled([1.0; 3]));
    let verdicts = [LOSS, RANK, LABEL].map(|mark| exam.judge(&blend, baseline, mark));
    let helps = verdicts.iter().filter(|verdict| verdict.step > LEAST_SCORE * verdict.error).count() >= 2;
    helps.then(|| scaled(std::array::from_fn(|mark| verdicts[mark].step.clamp(0.0, LONGEST_STEP[mark]))))
}

fn blended_gains(forests: &[Planted], linear: &Linear, weights: &[Marks]) -> Vec<f64> {
    let mut totals = vec![0.0; forests[0].gains.len()];
    let linear = linear.gains(RANK, totals.len());
    for (gains, weights) in forests.iter().map(|forest| &forest.gains).chain([&linear]).zip(weights) {
        let share = f64::from(weights.iter().sum::<f32>()) / gains.iter().sum::<f64>().max(1e-30);
        totals.iter_mut().zip(gains).for_each(|(total, gain)| *total += share * gain);
    }
    totals
}

impl Committee {
    pub fn uses_features(&self) -> bool {
        self.learners.is_some()
    }

    pub fn importances(&self) -> Option<&[f64]> {
        self.learners.as_ref()?.importances.as_deref()
    }

    /// Local ranges take a third of the time; without them the overall ones stand in.
    pub fn outlooks(&self, features: &[f64], local_ranges: bool) -> Vec<Outlook> {
        let (shifts, ranges) = match &self.learners {
            Some(learners) => learners.consult(features, &self.overall, local_ranges),
            None => (vec![[0.0; 3]; self.priors.len()], self.overall.clone()),
        };
        let outlook = |((prior, shift), costs): ((&Marks<f64>, Marks), Range)| Outlook {
            marks: std::array::from_fn(|mark| prior[mark] + f64::from(shift[mark])),
            costs,
        };
        self.priors.iter().zip(shifts).zip(ranges).map(outlook).collect()
    }
}

impl Learners {
    fn consult(&self, features: &[f64], overall: &[Range], local_ranges: bool) -> (Vec<Marks>, Vec<Range>) {
        let codes = self.bins.encode(features);
        let weights: Vec<Weights> = self.forests.iter().map(|forest| forest.weights(&codes)).collect();
        let mut answers: Vec<Vec<Marks>> =
            weights.iter().map(|weights| self.evidence.local_means(weights)).collect();
        answers.push(self.linear.predict(&codes));
        // The coarse forest would blur the costs.
        let ranges = if local_ranges {
            self.spread.ranges(&pooled(weights[..2].concat()), overall)
        } else {
            overall.to_vec()
        };
        (blended(&answers, &self.weights), ranges)
    }
}
