//! `evaluate` and `compare`.

mod figures;

use std::path::PathBuf;

use clap::Args;
use whichalgo::{Evaluation, Experiment, Format, Measure, Method, Result};

use super::flags::one_of;
use super::session::{Output, Session, usage};

#[derive(Args)]
struct ExperimentFlags {
    /// Also write every held-out answer to this file
    #[arg(long, value_name = "FILE")]
    predictions: Option<PathBuf>,
}

impl ExperimentFlags {
    /// Evaluates, makes the command's output, and only then writes the predictions.
    fn run(
        &self,
        session: &Session<'_>,
        output: impl FnOnce(&Evaluation) -> Result<Output>,
    ) -> Result<Output> {
        if let Some(path) = &self.predictions {
            session.will_write(path)?;
            Format::from_path(path)?;
        }
        let snapshot = session.database()?.snapshot()?;
        let experiment = Experiment::new()
            .methods([Method::MlKnn, Method::Knn])
            .keep_predictions(self.predictions.is_some());
        let evaluation = snapshot.evaluate(&session.apply(experiment)?, &session.options()?)?;
        let output = output(&evaluation)?;
        if let Some(path) = &self.predictions {
            evaluation.predictions().save(path)?;
        }
        Ok(output)
    }
}

/// Measure how good the advice is on stored problems that it was not trained on
#[derive(Args)]
#[command(
    after_help = "Examples:\n  whichalgo evaluate --method auto\n  whichalgo evaluate --store lab.whichalgo --method mlknn,knn -k 5,15,10% --protocol loo\n\nThis judges the advice. To judge the algorithms themselves, use `leaderboard`."
)]
pub(super) struct Evaluate {
    /// Estimate what other choices would have cost, from the lone runs that an autotuner or a selector logged
    #[arg(long, conflicts_with = "predictions")]
    log: bool,
    #[command(flatten)]
    flags: ExperimentFlags,
}

impl Evaluate {
    pub fn run(&self, session: &Session<'_>) -> Result<Output> {
        if self.log {
            if let Some(name) = session.given::<Experiment>().0.into_keys().find(|&name| name != "seed") {
                return Err(usage(format!(
                    "--{} has no effect with --log; leave it out",
                    name.replace('_', "-")
                )));
            }
            let log = session.database()?.snapshot()?.log(&session.options()?)?;
            return Ok(log.evaluate().to_table().into());
        }
        self.flags.run(session, |evaluation| {
            let summary = session.prints_for_person().then(|| figures::summary(evaluation));
            Ok(Output { summary, ..evaluation.to_table().into() })
        })
    }
}

/// Test whether methods of advice differ, by Wilcoxon's signed-rank test with Holm's correction
#[derive(Args)]
#[command(
    after_help = "Example:\n  whichalgo compare --method knn,art --measure spearman --protocol group-kfold\n\nTo compare algorithms, use `leaderboard --against NAME`. To see where their order changes with size, use\n`crossovers`, and to compare two nights or versions, `changes`."
)]
pub(super) struct Compare {
    /// The measures to test [default: hamming_loss,f_measure,spearman,kendall,regret]
    #[arg(long, value_name = "M,M", value_delimiter = ',', value_parser = one_of(Measure::ALL, Measure::name))]
    measure: Vec<Measure>,
    #[command(flatten)]
    flags: ExperimentFlags,
}

impl Compare {
    pub fn run(&self, session: &Session<'_>) -> Result<Output> {
        self.flags.run(session, |evaluation| evaluation.compare(&self.measure).map(Output::from))
    }
}
