//! `evaluate` and `compare`.

mod figures;

use std::path::PathBuf;

use clap::Args;
use whichalgo::{
    Evaluation, Experiment, Format, Measure, MetaRules, Method, NeighborCount, Options, Protocol, Result,
};

use super::flags::{ScopeFlags, one_of, set_if_given};
use super::session::{Output, Session};

#[derive(Args)]
struct ExperimentFlags {
    /// The methods; baseline is always a row
    #[arg(long, value_name = "M,M", value_delimiter = ',', default_value = "mlknn,knn", value_parser = one_of(Method::ALL, Method::name))]
    method: Vec<Method>,
    /// Numbers of neighbours, or shares such as 10%
    #[arg(short, long = "k", value_name = "K,K", value_delimiter = ',')]
    k: Vec<NeighborCount>,
    /// Kinds of meta-rules, each tried with every method
    #[arg(long, value_name = "R,R", value_delimiter = ',', value_parser = one_of(MetaRules::ALL, MetaRules::name))]
    meta_rules: Vec<MetaRules>,
    /// How problems are held out [default: whole groups, where the store has them]
    #[arg(long, value_parser = one_of(Protocol::ALL, Protocol::name))]
    protocol: Option<Protocol>,
    /// Folds of kfold and group-kfold [default: 10], or splits of holdout [default: 30]
    #[arg(long, value_name = "N")]
    splits: Option<usize>,
    /// Trees per forest
    #[arg(long, value_name = "N")]
    trees: Option<usize>,
    /// Cores for the method schedule
    #[arg(long, value_name = "N")]
    cores: Option<usize>,
    /// Also write every held-out answer to this file
    #[arg(long, value_name = "FILE")]
    predictions: Option<PathBuf>,
    /// Add the time that a problem's features cost to the runtime of each pick
    #[arg(long)]
    charge_feature_costs: bool,
    #[command(flatten)]
    scope: ScopeFlags,
}

impl ExperimentFlags {
    fn experiment(&self) -> Experiment {
        let mut experiment = Experiment::new()
            .methods(self.method.clone())
            .ks(self.k.clone())
            .meta_rules(self.meta_rules.clone())
            .keep_predictions(self.predictions.is_some())
            .charge_feature_costs(self.charge_feature_costs);
        experiment = set_if_given(experiment, self.protocol, Experiment::protocol);
        experiment = set_if_given(experiment, self.cores, Experiment::cores);
        set_if_given(experiment, self.splits, Experiment::splits)
    }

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
        let options =
            set_if_given(self.scope.options(session, &snapshot.algorithms())?, self.trees, Options::trees);
        let evaluation = snapshot.evaluate(&self.experiment(), &options)?;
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
    after_help = "Examples:\n  whichalgo evaluate --method auto\n  whichalgo evaluate --store lab.whichalgo --method mlknn,knn -k 5,15,10% --protocol loo"
)]
pub(super) struct Evaluate {
    #[command(flatten)]
    flags: ExperimentFlags,
}

impl Evaluate {
    pub fn run(&self, session: &Session<'_>) -> Result<Output> {
        self.flags.run(session, |evaluation| {
            let summary = session.prints_for_person().then(|| figures::summary(evaluation));
            Ok(Output { summary, ..evaluation.to_table().into() })
        })
    }
}

/// Test whether methods differ, by Wilcoxon's signed-rank test with Holm's correction
#[derive(Args)]
#[command(
    after_help = "Example:\n  whichalgo compare --method knn,art --measure spearman --protocol group-kfold"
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
