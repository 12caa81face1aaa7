//! A frame's problems in memory, in the order of their names.

use std::sync::Arc;

use foldhash::HashMap;

use super::memo::Memo;
use super::reading::require_some;
use super::{Frame, Known, Remarks, Snapshot};
use crate::control::Control;
use crate::error::Result;
use crate::learn::TrainingSet;
use crate::learn::voting::Electorate;
use crate::matrix::Matrix;
use crate::message::{Notice, notice};
use crate::neighbors::Searcher;
use crate::store::ProblemRecord;

/// What evaluation needs to know of a problem, and a learner must not.
#[derive(Clone, Debug)]
pub(crate) struct Entry {
    pub name: String,
    pub fold: Option<u32>,
    pub feature_cost: Option<f64>,
    pub cutoff: Option<f64>,
}

pub(crate) struct View {
    pub training: TrainingSet,
    pub problems: Vec<Entry>,
    /// The share of runs that failed, by problem and algorithm.
    pub failures: Matrix<f32>,
    /// Whether some problems share a group.
    pub has_groups: bool,
    pub notices: Vec<Notice>,
    electorate: Memo<(), Electorate>,
    everyone: Memo<(), Searcher>,
    usual_distance: Memo<(), f64>,
}

struct Row {
    entry: Entry,
    group: String,
    known: Known,
    disagreements: Vec<(u32, u32, f64)>,
}

fn read(snapshot: &Snapshot, frame: &Frame, id: u32, record: &ProblemRecord) -> Result<Option<Row>> {
    let facts = record.facts();
    let column = |id| frame.algorithms.column(id).map(|column| column as u32);
    Ok(frame.known(snapshot, id, record)?.map(|known| Row {
        entry: Entry {
            name: record.name.clone(),
            fold: facts.fold,
            feature_cost: facts.feature_cost,
            cutoff: known.derived.cutoff,
        },
        group: facts.group_of(record).into(),
        disagreements: facts
            .disagreements
            .iter()
            .filter_map(|(&(a, b), &share)| Some((column(a)?, column(b)?, share)))
            .collect(),
        known,
    }))
}

pub(super) fn sampling_notice(step: usize) -> Option<Notice> {
    (step > 1).then(|| notice!(Sampled, "training reads one problem in {step}, to bound its memory"))
}

impl View {
    pub(super) fn load(snapshot: &Snapshot, frame: &Frame, most: usize, control: &Control) -> Result<Self> {
        let (ids, step) = snapshot.sample(frame, most, control)?;
        let width = frame.algorithms.len();
        let [mut values, mut ranks, mut runtimes] = [(); 3].map(|()| Vec::with_capacity(ids.len() * width));
        let mut labels = Vec::new();
        let mut failures = Vec::new();
        let mut problems = Vec::new();
        let mut groups = Vec::new();
        let mut disagreements = Vec::new();
        let mut numbers = HashMap::<String, u32>::default();
        let mut remarks = Remarks::default();
        let take = |row: Row| {
            let Known { targets, stretched, .. } = row.known;
            let next = numbers.len() as u32;
            remarks.note(&targets);
            groups.push(*numbers.entry(row.group).or_insert(next));
            values.extend(targets.values);
            ranks.extend(stretched);
            labels.extend(targets.labels);
            runtimes.extend(targets.runtimes);
            failures.extend(targets.failures.iter().map(|&share| share as f32));
            disagreements.push(row.disagreements);
            problems.push(row.entry);
        };
        let features =
            snapshot.gather(frame, ids, control, |id, record| read(snapshot, frame, id, record), take)?;
        let count = problems.len();
        require_some(count)?;
        let training = TrainingSet {
            scale: Arc::new(snapshot.scale(frame, Some(&features), control)?),
            features,
            groups,
            values: Matrix::new(count, width, values),
            maximize: frame.goal.maximize,
            ranks: Matrix::new(count, width, ranks),
            labels: Matrix::new(count, width, labels),
            runtimes: Matrix::new(count, width, runtimes),
            disagreements,
        };
        let mut notices = remarks.notices(&frame.goal);
        notices.extend(sampling_notice(step));
        let failures = Matrix::new(count, width, failures);
        let has_groups = numbers.len() < count;
        let (electorate, everyone, usual_distance) = Default::default();
        Ok(Self { training, problems, failures, has_groups, notices, electorate, everyone, usual_distance })
    }

    /// The problems that have labels, ready to be searched.
    pub fn electorate(&self) -> Result<Arc<Electorate>> {
        self.electorate.get_or_make((), || Ok(Electorate::new(&self.training)))
    }

    /// All problems, ready to be searched.
    pub fn everyone(&self) -> Result<Arc<Searcher>> {
        self.everyone.get_or_make((), || {
            Ok(Searcher::new(self.training.scale.apply_all(self.training.features.clone())))
        })
    }

    pub fn usual_distance(&self) -> Result<f64> {
        let measure = || {
            let electorate = self.electorate()?;
            Ok(electorate
                .searcher
                .usual_distance(|member| self.training.groups[electorate.rows[member]].into()))
        };
        self.usual_distance.get_or_make((), measure).map(|distance| *distance)
    }
}
