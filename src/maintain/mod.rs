//! Looking after a store: saving models, compacting, describing, checking and salvaging.

mod check;
mod info;

pub use check::Checkup;

use crate::database::Database;
use crate::error::Result;
use crate::learn::{Method, Recipe};
use crate::message::notice;
use crate::options::Options;
use crate::snapshot::SavedModel;
use crate::store::{Catalog, TableId};
use crate::table::{Columns, Table};
use crate::write::{WriteOptions, upkeep};

impl Database {
    /// Trains a model and saves it, so that queries with the same options need not train.
    ///
    /// No writer waits while it trains. A later write makes the model stale, except for MLkNN's, which follows.
    pub fn fit(&self, options: &Options) -> Result<Table> {
        self.require_writable()?;
        let snapshot = self.snapshot()?;
        let frame = snapshot.frame(&options.scope, None)?;
        frame.require_choice(snapshot.catalog())?;
        if options.method != Method::Baseline {
            frame.require_features(snapshot.catalog())?;
        }
        let mut recipes = vec![snapshot.recipe(&frame, options)?];
        recipes.extend(options.method.only_ranks().then(Recipe::sizer));
        let train = |recipe: &Recipe| snapshot.trained(&frame, recipe, &options.control, &mut Vec::new());
        let models = recipes.iter().map(train).collect::<Result<Vec<_>>>()?;
        let sizes: Vec<usize> =
            self.transact(&WriteOptions::new().control(options.control.clone()).patience(), |mut writer| {
                let save = |(recipe, model): (&Recipe, &std::sync::Arc<_>)| {
                    SavedModel::save(&mut writer, &snapshot, recipe, &frame, model)
                };
                Ok((recipes.iter().zip(&models).map(save).collect::<Result<_>>()?, true))
            })?;
        let mut notices = models[0].notices();
        if self.snapshot()?.revision() != snapshot.revision() {
            notices.push(notice!(
                StaleModel,
                "the store changed during training, so the saved model is stale already"
            ));
        }
        let columns = Columns::new()
            .text("model", recipes.iter().map(Recipe::key))
            .text("objective", recipes.iter().map(|_| &frame.request));
        Ok(columns.count("bytes", sizes).table(notices))
    }

    /// Removes every saved model.
    pub fn remove_models(&self, options: &WriteOptions) -> Result<usize> {
        self.transact(&options.patience(), |mut writer| {
            let count = writer.tables().count(TableId::Models)?;
            writer
                .clear(TableId::Models)
                .and_then(|()| writer.clear(TableId::ModelBytes))
                .map(|()| (count, count > 0 && !options.dry_run))
        })
    }

    /// Brings a large store's scale and index up to date, and gives free space back to the file system.
    ///
    /// It waits until no snapshot is alive in any process, and readers wait for it.
    pub fn compact(&self, options: &WriteOptions) -> Result<()> {
        self.transact(&options.patience(), |mut writer| {
            let mut catalog = Catalog::load(writer.tables())?;
            let is_due = writer.tables().count(TableId::Touched)? > 0;
            if is_due {
                catalog.revision += 1;
                upkeep::update_index(&mut writer, &mut catalog, &[], true, &options.control)?;
                catalog.save(&mut writer)?;
            }
            Ok(((), is_due))
        })?;
        options.control.stage("compacting", 0).advance(0)?;
        self.file.shrink(&options.patience()).map_err(|error| self.name_in(error))
    }
}
