//! All that a [`Snapshot`] can be asked. Each method calls the function of the folder that does the work.

use whichalgo_core::error::Result;
#[cfg(feature = "datasets")]
use whichalgo_features::dataset::Dataset;
#[cfg(feature = "formats")]
use whichalgo_tables::table::Table;

use crate::advice::{self, Advice, AlgorithmTree, Plan, Question, Rules, Selector, SelectorOptions, Trials};
use crate::compile::{self, CompileOptions, Compiled};
use crate::evaluate::{self, Evaluation, Experiment, Frontier, FrontierOptions};
#[cfg(feature = "tables")]
use crate::export::{self, Export, StoreTable};
use crate::maintain::{self, Info};
use crate::options::{NeighborOptions, Options, PortfolioOptions, RuleOptions};
use crate::portfolio::{self, Portfolio};
use crate::queries::Queries;
use crate::schedule::{self, ScheduleOptions, Scheduler};
use crate::snapshot::Snapshot;

impl Snapshot {
    /// Which algorithms to try on each problem, with the evidence.
    ///
    /// ```
    /// use whichalgo::{Database, Method, Options, Problem, Queries, Run};
    ///
    /// let database = Database::in_memory()?;
    /// database.write(|tx| {
    ///     for (name, rows, tree, bayes) in [("small", 100.0, 0.7, 0.8), ("large", 9000.0, 0.9, 0.8)] {
    ///         tx.add_problem(&Problem::new(name).feature("rows", rows))?;
    ///         tx.add_run(&Run::new(name, "tree").metric("accuracy", tree))?;
    ///         tx.add_run(&Run::new(name, "bayes").metric("accuracy", bayes))?;
    ///     }
    ///     Ok(())
    /// })?;
    /// let new = Queries::one("new", [("rows", 8000.0)])?;
    /// let advice = database.snapshot()?.recommend(&new, &Options::new().method(Method::Knn).k(1))?;
    /// assert_eq!(advice.answers[0].candidates[0].algorithm, "tree");
    /// assert_eq!(advice.answers[0].neighbors[0].problem, "large");
    /// # Ok::<(), whichalgo::Error>(())
    /// ```
    pub fn recommend(&self, queries: &Queries, options: &Options) -> Result<Advice> {
        advice::advise(self, queries, options, Question::Recommend)
    }

    /// The algorithms in order for each problem. For a method that only ranks it is cheaper than
    /// [`recommend`](Self::recommend), which needs MLkNN to decide how many to recommend.
    pub fn rank(&self, queries: &Queries, options: &Options) -> Result<Advice> {
        advice::advise(self, queries, options, Question::Rank)
    }

    /// The stored problems most like each new one: 5 unless `k` is set, with or without results.
    ///
    /// Where the scope has an objective or algorithms, each neighbour also says which did best there.
    pub fn neighbors(&self, queries: &Queries, settings: &NeighborOptions) -> Result<Advice> {
        advice::neighbors(self, queries, settings)
    }

    /// The query for a dataset: its task, and those families of its meta-features that the store has too.
    ///
    /// A task that the store knows nothing of is refused before any feature is extracted.
    #[cfg(feature = "datasets")]
    pub fn queries(&self, dataset: &Dataset, options: &Options) -> Result<Queries> {
        advice::queries_for(self, dataset, options)
    }

    /// Plans trials that complement each other and those made so far. Features help, but are not needed.
    pub fn next(&self, queries: Option<&Queries>, trials: &Trials, options: &Options) -> Result<Plan> {
        advice::next(self, queries, trials, options)
    }

    /// Trains a selector, or loads the model that `fit` saved.
    ///
    /// With candidates it works on a store that knows nothing yet, by choosing among them at random.
    pub fn selector(&self, settings: &SelectorOptions, options: &Options) -> Result<Selector> {
        Selector::new(self, settings, options)
    }

    /// Trains a small decision tree, to be written as source with no dependency. A build script can call it.
    ///
    /// ```
    /// use whichalgo::{CompileOptions, Database, Language, Problem, Run};
    ///
    /// let database = Database::in_memory()?;
    /// database.write(|tx| {
    ///     (1..=100).map(f64::from).try_for_each(|len| {
    ///         let name = len.to_string();
    ///         tx.add_problem(&Problem::new(&name).feature("len", len))?;
    ///         tx.add_run(&Run::new(&name, "insertion").runtime(1e-9 * len * len))?;
    ///         tx.add_run(&Run::new(&name, "merge").runtime(20.5e-9 * len))
    ///     })
    /// })?;
    /// let compiled = database.snapshot()?.compile(&CompileOptions::new())?;
    /// assert!(compiled.source(Language::Rust).contains("if features.len <= 20.0 {"));
    /// # Ok::<(), whichalgo::Error>(())
    /// ```
    pub fn compile(&self, settings: &CompileOptions) -> Result<Compiled> {
        compile::compile(self, settings)
    }

    /// The conditions under which one algorithm beats another, strongest first.
    ///
    /// ```
    /// use whichalgo::{Database, Problem, RuleOptions};
    ///
    /// let database = Database::in_memory()?;
    /// database.write(|tx| {
    ///     (1..=60).try_for_each(|size| {
    ///         let (name, [smo, tree]) = (size.to_string(), if size > 40 { [1.0, 2.0] } else { [2.0, 1.0] });
    ///         tx.add_problem(&Problem::new(&name).feature("size", size.into()).rank("smo", smo).rank("tree", tree))
    ///     })
    /// })?;
    /// let rules = database.snapshot()?.rules(&RuleOptions::new().about(["smo"]))?.rules;
    /// assert!(rules[0].better == "smo" && rules[0].condition.starts_with("size > 4"));
    /// # Ok::<(), whichalgo::Error>(())
    /// ```
    pub fn rules(&self, settings: &RuleOptions) -> Result<Rules> {
        advice::rules(self, settings)
    }

    /// The tree of algorithms that rank alike.
    ///
    /// It is built by complete linkage, or by bisecting k-means under [`HmrBkm`](crate::MetaRules::HmrBkm).
    pub fn algorithm_tree(&self, settings: &RuleOptions) -> Result<AlgorithmTree> {
        advice::algorithm_tree(self, settings)
    }

    /// What got worse or better: the last ingest against the history before it, or two ingests, tags or versions.
    ///
    /// Each result is judged by its own noise, and what moved all of them together is taken out. A step that lasts
    /// is reported once, and is then the new level.
    ///
    /// ```
    /// use whichalgo::{Change, ChangeOptions, Database, OnConflict, Run, WriteOptions};
    ///
    /// let database = Database::in_memory()?;
    /// let night = WriteOptions::new().on_conflict(OnConflict::Replace);
    /// for seconds in [1.01, 0.99, 1.00, 1.02, 0.98, 1.00, 1.01, 1.30] {
    ///     database.write_with(&night, |tx| tx.add_run(&Run::new("parse", "ours").runtime(seconds)))?;
    /// }
    /// let report = database.snapshot()?.changes(&ChangeOptions::new())?;
    /// assert_eq!(report.results[0].change, Change::Worse);
    /// # Ok::<(), whichalgo::Error>(())
    /// ```
    #[cfg(feature = "tables")]
    pub fn changes(&self, settings: &crate::ChangeOptions) -> Result<crate::ChangeReport> {
        crate::changes::changes(self, settings)
    }

    /// What the store holds.
    pub fn info(&self) -> Result<Info> {
        maintain::info(self)
    }

    /// One of the store's tables, in the order of the names, in the shape that `ingest` reads.
    ///
    /// The task, objective, algorithms, families and filters of `options` apply. The method's settings are
    /// not looked at, so the options of advice may be passed.
    ///
    /// ```
    /// use whichalgo::{Database, Options, StoreTable};
    ///
    /// let snapshot = Database::builtin("weka13")?.snapshot()?;
    /// let labels = snapshot.export(StoreTable::Labels, &Options::new())?.to_table()?;
    /// assert_eq!(labels.row_count(), snapshot.problem_count());
    /// # Ok::<(), whichalgo::Error>(())
    /// ```
    #[cfg(feature = "tables")]
    pub fn export<'a>(&'a self, table: StoreTable, options: &'a Options) -> Result<Export<'a>> {
        export::table(self, table, options)
    }

    /// Writes all that the user stored into a folder, as Parquet, and lists the files.
    /// [`Transaction::restore`](crate::Transaction::restore) reads it back.
    ///
    /// An earlier dump in the folder is replaced only once the new one is whole.
    #[cfg(feature = "formats")]
    pub fn dump(&self, folder: impl AsRef<std::path::Path>, control: &crate::Control) -> Result<Table> {
        export::dump(self, folder.as_ref(), control)
    }
    /// Learns a schedule of solvers from the stored runtimes, feature steps and their costs.
    pub fn scheduler(&self, settings: &ScheduleOptions, options: &Options) -> Result<Scheduler> {
        schedule::scheduler(self, settings, options)
    }

    /// What each algorithm is worth: alone, and to a perfect choice among all. With a `size`, it gives the best
    /// subset of that many, and their worth within it.
    ///
    /// ```
    /// use whichalgo::{Database, PortfolioOptions};
    ///
    /// let best_three = Database::builtin("weka13")?.snapshot()?.portfolio(&PortfolioOptions::new().size(3))?;
    /// assert!(best_three.contributions.iter().all(|member| member.alone < best_three.value));
    /// # Ok::<(), whichalgo::Error>(())
    /// ```
    pub fn portfolio(&self, settings: &PortfolioOptions) -> Result<Portfolio> {
        portfolio::portfolio(self, settings.size, &settings.options)
    }

    /// Which algorithms win on the stored problems, by how much, and how surely. It needs no features.
    ///
    /// ```
    /// use whichalgo::{Database, LeaderboardOptions};
    ///
    /// let board = Database::builtin("weka13")?.snapshot()?.leaderboard(&LeaderboardOptions::new())?;
    /// let first = &board.placings[0];
    /// assert!(first.win_rate.low > 0.5 && first.is_tied_with_best);
    /// assert!(board.critical_difference()?.svg.contains(&first.algorithm));
    /// # Ok::<(), whichalgo::Error>(())
    /// ```
    #[cfg(feature = "report")]
    pub fn leaderboard(&self, settings: &crate::LeaderboardOptions) -> Result<crate::Leaderboard> {
        crate::leaderboard::leaderboard(self, settings, 1)
    }

    /// Where the winner changes along a numeric feature, and which size to measure next. It needs four sizes.
    ///
    /// ```
    /// use whichalgo::{CrossoverOptions, Database, Problem, Run};
    ///
    /// let database = Database::in_memory()?;
    /// database.write(|tx| {
    ///     [16.0, 64.0, 256.0, 1024.0].into_iter().try_for_each(|n: f64| {
    ///         let name = n.to_string();
    ///         tx.add_problem(&Problem::new(&name).feature("n", n))?;
    ///         tx.add_run(&Run::new(&name, "linear").runtime(1e-10 * n))?;
    ///         tx.add_run(&Run::new(&name, "binary").runtime(5e-9 * n.log2()))
    ///     })
    /// })?;
    /// let found = database.snapshot()?.crossovers(&CrossoverOptions::new())?;
    /// assert_eq!(found.paragraphs()[0][0], "binary overtakes linear between n = 256 and n = 1,024.");
    /// # Ok::<(), whichalgo::Error>(())
    /// ```
    #[cfg(feature = "report")]
    pub fn crossovers(&self, settings: &crate::CrossoverOptions) -> Result<crate::Crossovers> {
        crate::crossovers::crossovers(self, settings)
    }

    /// Measures advice on stored problems that it was not trained on.
    pub fn evaluate(&self, experiment: &Experiment, options: &Options) -> Result<Evaluation> {
        evaluate::evaluate(self, experiment, options)
    }

    /// The score of picks against their [cost](Options::cost) on held-out problems, at every weight of the cost.
    ///
    /// Where the settings name no cost, it is the metric `price` or `cost`.
    pub fn frontier(&self, settings: &FrontierOptions) -> Result<Frontier> {
        evaluate::frontier(self, settings)
    }

    /// A page on this store: its leaderboard, whether its advice beats the baseline, a map of the problems, a heat
    /// map, the curve over k and the strongest rules.
    ///
    /// With `queries` it also shows the advice for the first ten, their neighbours and their places on the map.
    /// Large stores are sampled, and the page says where.
    ///
    /// ```
    /// use whichalgo::{Database, Method, Options};
    ///
    /// let snapshot = Database::builtin("weka13")?.snapshot()?;
    /// let page = snapshot.report(None, &Options::new().method(Method::Knn))?;
    /// println!("{}", page.verdict);
    /// # let folder = tempfile::tempdir().unwrap();
    /// # let path = folder.path().join("report.html");
    /// page.save(path)?;
    /// # Ok::<(), whichalgo::Error>(())
    /// ```
    #[cfg(feature = "report")]
    pub fn report(&self, queries: Option<&Queries>, options: &Options) -> Result<crate::Page> {
        crate::report::report(self, queries, options)
    }

    /// The experiment of Wang et al. (2014): `mlknn` against `knn`, `single-label` and `cluster` at k = 5, for each
    /// family of features and four time weights, with the sweep of k. It adds `baseline`, and repeats all
    /// with whole groups held out.
    ///
    /// The study sets the methods, k and the time weight itself. Without
    /// `families` it takes those of the paper that the store has, or else all features as one.
    ///
    /// ```
    /// use whichalgo::{Database, Scope, StudyOptions, StudyTable};
    ///
    /// let snapshot = Database::builtin("weka13")?.snapshot()?;
    /// let small = Scope::new().filter("statistical.ins_num<150");
    /// let study = snapshot.study(&StudyOptions::new().families(["landmark"]).scope(small))?;
    /// println!("{:?}", study.table(StudyTable::Summary).texts("win_draw_loss")?);
    /// assert!(study.page().html.contains("Win/Draw/Loss"));
    /// # Ok::<(), whichalgo::Error>(())
    /// ```
    #[cfg(feature = "report")]
    pub fn study(&self, settings: &crate::StudyOptions) -> Result<crate::Study> {
        crate::study::study(self, &settings.options)
    }
}
