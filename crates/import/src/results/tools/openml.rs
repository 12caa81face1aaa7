//! Prepares OpenML's evaluations, where several datasets may have one name.

use std::collections::{BTreeMap, BTreeSet};

use arrow_array::StringArray;
use whichalgo_core::error::{Result, list_names};
use whichalgo_core::facts::Problem;
use whichalgo_core::message::{Field, notice};
use whichalgo_tables::{Block, Rows};

use super::{cells, recognise, required_cells};
use crate::Destination;
use crate::Inputs;
use crate::naming::without_zero_fraction;
use crate::reading::ColumnRole;

pub(super) const NAME: &str = "OpenML's evaluations";
/// OpenML's column, and the tag that keeps it with a problem.
const ID: &str = "data_id";
/// The column of the ids that join their dataset's name.
const SUFFIX: &str = "(shared_name)";

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
struct Dataset<'a> {
    name: &'a str,
    id: &'a str,
}

impl Dataset<'_> {
    fn long_name(self) -> String {
        format!("{} {ID}={}", self.name, self.id)
    }
}

/// The dataset of each row.
struct Datasets {
    names: StringArray,
    ids: StringArray,
}

impl Datasets {
    fn read(rows: &Rows, whole: &Block) -> Result<Option<Self>> {
        let Some(ids) = cells(rows, whole, ID)? else { return Ok(None) };
        Ok(Some(Self { names: required_cells(rows, whole, "data_name")?, ids }))
    }

    fn by_row(&self) -> impl Iterator<Item = Option<Dataset<'_>>> {
        let pairs = self.names.iter().zip(&self.ids);
        pairs.map(|(name, id)| Some(Dataset { name: name?, id: without_zero_fraction(id?) }))
    }

    fn distinct(&self) -> BTreeSet<Dataset<'_>> {
        self.by_row().flatten().collect()
    }

    /// Those that share their name with another of the table.
    fn namesakes(&self) -> BTreeSet<Dataset<'_>> {
        let mut distinct = self.distinct();
        let mut counts = BTreeMap::<&str, usize>::new();
        distinct.iter().for_each(|dataset| *counts.entry(dataset.name).or_default() += 1);
        distinct.retain(|dataset| counts[dataset.name] > 1);
        distinct
    }

    fn add_suffixes(&self, rows: &mut Rows, whole: &mut Block, suffixed: &BTreeSet<Dataset<'_>>) {
        let suffix = |dataset| suffixed.contains(&dataset).then_some(dataset.id);
        rows.set_column(whole, SUFFIX, self.by_row().map(|dataset| suffix(dataset?)).collect());
        if !suffixed.is_empty() {
            let names: BTreeSet<&str> = suffixed.iter().map(|dataset| dataset.name).collect();
            let notice = notice!(
                Reading,
                "several datasets are named {}, so their {ID:?} joins the name",
                list_names(&names)
            );
            rows.notice(notice.about_each(Field::Problem, names));
        }
    }
}

pub(super) fn prepare(rows: &mut Rows, mut whole: Block, _: &Inputs) -> Result<Block> {
    // Parameters in columns of their own are named as in `sklearn.svm.SVC(4)_gamma`.
    for name in rows.header.iter_mut().filter(|name| name.contains(")_")) {
        name.insert_str(0, "(parameter)");
    }
    if let (Some(datasets), None) = (Datasets::read(rows, &whole)?, rows.find(SUFFIX)) {
        let namesakes = datasets.namesakes();
        if !namesakes.is_empty() {
            datasets.add_suffixes(rows, &mut whole, &namesakes);
        }
    }
    Ok(whole)
}

/// Names an export's datasets as the store does, and tags them with their ids for later exports to go by.
pub(in crate::results) fn tell_datasets_apart(
    destination: &mut dyn Destination,
    rows: &mut Rows,
    inputs: &Inputs,
) -> Result<()> {
    let names_problems = inputs.maps_role(ColumnRole::Problem) || inputs.problem_name.is_some();
    if names_problems || recognise(rows).is_none_or(|tool| tool.name != NAME) {
        return Ok(());
    }
    let Some(mut whole) = rows.whole()? else { return Ok(()) };
    if let Some(datasets) = Datasets::read(rows, &whole)? {
        let suffixed = datasets_to_suffix(destination, &datasets)?;
        for dataset in datasets.distinct() {
            let name = if suffixed.contains(&dataset) { dataset.long_name() } else { dataset.name.into() };
            destination.add_problem(&Problem::new(&name).tag(ID, dataset.id))?;
        }
        if !suffixed.is_empty() || !datasets.namesakes().is_empty() {
            datasets.add_suffixes(rows, &mut whole, &suffixed);
        }
    }
    rows.put_back(whole);
    Ok(())
}

/// A bare name belongs to the dataset that had it first.
fn datasets_to_suffix<'a>(
    destination: &mut dyn Destination,
    datasets: &'a Datasets,
) -> Result<BTreeSet<Dataset<'a>>> {
    let namesakes = datasets.namesakes();
    let mut suffixed = BTreeSet::new();
    for dataset in datasets.distinct() {
        let has_long_name = destination.problem_tag(&dataset.long_name(), ID)?.is_some();
        let is_name_taken = match destination.problem_tag(dataset.name, ID)?.filter(|id| !id.is_empty()) {
            Some(owner) => owner != dataset.id,
            None => namesakes.contains(&dataset),
        };
        if has_long_name || is_name_taken {
            suffixed.insert(dataset);
        }
    }
    Ok(suffixed)
}
