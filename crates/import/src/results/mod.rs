//! Reads results tables: plans each from its names and values, streams its runs, and says how it was read.

mod algorithms;
mod alike;
mod background;
mod cells;
mod checks;
mod configurations;
mod content;
mod descriptions;
mod directions;
mod edits;
mod families;
mod gather;
mod grid;
mod headings;
mod keys;
mod layout;
mod literals;
mod log;
mod matrix;
mod measures;
mod objective;
mod plan;
mod problem_facts;
mod ranking;
mod repeats;
mod repetitions;
mod sample;
mod saved;
mod shares;
mod spelling;
mod statuses;
mod store;
mod stream;
mod subsets;
mod summaries;
mod table;
mod tally;
mod tools;
mod units;
mod unlike;

pub(super) use content::Profile;
pub(super) use edits::{Change, Edit};
pub(super) use saved::{SavedTable, save_readings};
pub(super) use spelling::loose_key;
pub(super) use store::add_all;

use whichalgo_core::control::Control;
use whichalgo_core::error::Result;
use whichalgo_core::facts::Run;
use whichalgo_core::message::Notice;
use whichalgo_tables::{Place, ReadOptions, Source};

use super::Inputs;
use crate::harnesses::{File, Suite};
use background::Background;
use table::ResultsTable;

/// Calls `each` with every run of a results table, and returns the notices.
pub fn read_results(
    source: impl Into<Source>,
    options: &ReadOptions,
    each: &mut dyn FnMut(&Run<'_>) -> Result<()>,
) -> Result<Vec<Notice>> {
    let source = source.into();
    let inputs = Inputs::new();
    let options = options.for_one_of_several();
    let background = Background { read_options: &options, ..Background::new(&inputs, &source) };
    let mut suite = Suite::new(&inputs, &options);
    let Some(mut rows) = suite.read(&File::new(&source))? else { return suite.each_run(each) };
    let file = rows.name.clone();
    let unit = rows.unit;
    if let Some(mut table) = ResultsTable::plan(&mut rows, &background)? {
        let mut pass_on = |number, run: &Run<'_>| {
            each(run).map_err(|error| Place { file: &file, unit, number }.locate(error))
        };
        table.stream(&mut rows, &Control::new(), &mut pass_on)?;
        rows.notices.extend(table.left_out(&foldhash::HashSet::default()));
    }
    Ok(rows.notices)
}
