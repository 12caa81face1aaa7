//! Runs the study's evaluations.

use super::contest::Test;
use super::{Contest, K, Labels, MEASURES, Rival, Setting, Study};
use crate::control::Stage;
use crate::error::{ErrorKind, Result};
use crate::evaluate::{Evaluation, Experiment, Protocol};
use crate::learn::Method;
use crate::learn::rules::MetaRules;
use crate::message::{Notice, Notices, notice};
use crate::metafeatures::Family;
use crate::options::Options;
use crate::report::Subject;
use crate::snapshot::{Snapshot, View};
use crate::stats::summary::mean;

const TIME_WEIGHTS: [f64; 4] = [0.0, 0.001, 0.01, 0.1];
const SWEEP: [usize; 19] = [1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 12, 15, 20, 25, 30, 40, 50, 70, 100];
/// About twice the paper's number.
const MOST_PROBLEMS: usize = 2_500;
/// The one family of a store whose features have none of the paper's.
const ALL_FEATURES: &str = "all";

impl Snapshot {
    /// The experiment of Wang et al. (2014): `mlknn` against `knn`, `single-label` and `cluster` at k = 5, for each
    /// family of features and four time weights, with the sweep of k. It adds `baseline`, and repeats all
    /// with whole groups held out.
    ///
    /// The study sets the methods, k and the time weight itself; the other options apply. Without
    /// [`Options::families`] it takes those of the paper that the store has, or else all features as one.
    ///
    /// ```
    /// use whichalgo::{Database, Options, StudyTable};
    ///
    /// let snapshot = Database::builtin("weka13")?.snapshot()?;
    /// let study = snapshot.study(&Options::new().families(["landmark"]).filter("statistical.ins_num<150"))?;
    /// println!("{:?}", study.table(StudyTable::Summary).texts("win_draw_loss")?);
    /// assert!(study.page().html.contains("Win/Draw/Loss"));
    /// # Ok::<(), whichalgo::Error>(())
    /// ```
    pub fn study(&self, options: &Options) -> Result<Study> {
        let plain = at_weight(options, 0.0);
        let subject = Subject::new(self, &plain)?;
        subject.frame.require_features(self.catalog())?;
        let families = families(&subject);
        let limit = subject.limit(MOST_PROBLEMS);
        let sample = self.sampled_view(&subject.frame, limit, &options.control)?;
        let mut notices = sample.notices.clone();
        let mut protocols = vec![Protocol::Loo];
        if sample.has_groups && subject.group_count() > 1 {
            protocols.push(Protocol::Groups);
            notices.push(notice!(Optimistic, "the figures under loo are optimistic, since it trains on problems of a held-out problem's own group"));
        }
        let objectives = self.objectives(options, limit, &mut notices)?;
        let largest_k = (sample.training.ranked_rows().len() / 3).max(K);
        let ks: Vec<usize> = SWEEP.into_iter().filter(|&k| k <= largest_k).collect();
        let stage =
            options.control.stage("running the study", protocols.len() * objectives.len() * families.len());
        let runner = Runner { snapshot: self, families: &families, ks: &ks, limit, stage };
        let mut settings = Vec::new();
        for &Labels { time_weight, .. } in &objectives {
            for &protocol in &protocols {
                settings.push(runner.run(options, protocol, time_weight)?);
            }
        }
        settings.sort_by_key(|setting| setting.protocol);
        let families = families.iter().map(|family| family.unwrap_or(ALL_FEATURES).to_owned()).collect();
        Ok(Study {
            notices: Notices::texts_of(&notices),
            notice_details: notices,
            subtitle: subject.summary(),
            families,
            ks,
            protocols,
            objectives,
            settings,
        })
    }

    /// The labels at each time weight that the store's runs allow.
    fn objectives(&self, options: &Options, limit: usize, notices: &mut Vec<Notice>) -> Result<Vec<Labels>> {
        let mut objectives = Vec::new();
        for time_weight in TIME_WEIGHTS.into_iter().filter(|&weight| weight == 0.0 || self.run_count() > 0) {
            let frame = self.frame(&at_weight(options, time_weight).scope, None);
            match frame.and_then(|frame| self.sampled_view(&frame, limit, &options.control)) {
                Ok(view) => objectives.push(Labels::count(time_weight, &view)),
                Err(error) if error.kind() == ErrorKind::Input => {
                    notices.push(notice!(LeftOut, "the objectives with a time weight are left out: {error}"));
                    break;
                }
                Err(error) => return Err(error),
            }
        }
        Ok(objectives)
    }
}

fn at_weight(options: &Options, time_weight: f64) -> Options {
    options.clone().objective(options.scope.objective.clone().time_weight(time_weight))
}

/// `None` stands for all features.
fn families<'a>(subject: &Subject<'a>) -> Vec<Option<&'a str>> {
    let is_stored = |family: &&str| {
        subject
            .frame
            .features
            .names
            .iter()
            .any(|name| name.split_once('.').is_some_and(|(own, _)| own == *family))
    };
    let mut families: Vec<&str> = subject.options.scope.families.iter().map(String::as_str).collect();
    if families.is_empty() {
        families.extend(Family::ALL.iter().map(|family| family.name()).filter(is_stored));
    }
    if families.is_empty() { vec![None] } else { families.into_iter().map(Some).collect() }
}

impl Labels {
    fn count(time_weight: f64, view: &View) -> Self {
        let mut problems = vec![0; view.training.algorithm_count()];
        let counts = view
            .training
            .labels
            .rows()
            .map(|row| row.cells().iter().filter(|label| **label == Some(true)).count());
        counts.filter(|&count| count > 0).for_each(|count| problems[count - 1] += 1);
        Self { time_weight, problems }
    }
}

struct Runner<'a> {
    snapshot: &'a Snapshot,
    families: &'a [Option<&'a str>],
    ks: &'a [usize],
    limit: usize,
    stage: Stage<'a>,
}

impl Runner<'_> {
    fn run(&self, options: &Options, protocol: Protocol, time_weight: f64) -> Result<Setting> {
        let rivals = Rival::ALL.into_iter().filter(|rival| !rival.measures(time_weight).is_empty());
        let experiment =
            Experiment::new().protocol(protocol).meta_rules([MetaRules::None]).most_problems(self.limit);
        let at_k =
            experiment.clone().methods(rivals.clone().map(Rival::method).chain([Method::MlKnn])).ks([K]);
        let over_k = experiment.methods([Method::MlKnn]).ks(self.ks.iter().copied());
        let contests_of = |rival: Rival| {
            rival.measures(time_weight).iter().map(move |&measure| Contest {
                rival,
                measure,
                by_family: Vec::new(),
            })
        };
        let (mut contests, mut sweeps): (Vec<Contest>, _) =
            (rivals.flat_map(contests_of).collect(), Vec::new());
        for &family in self.families {
            let mut options = at_weight(options, time_weight).control(options.control.quiet());
            options.scope.families = family.into_iter().map(Into::into).collect();
            let evaluation = self.snapshot.evaluate(&at_k, &options)?;
            for contest in &mut contests {
                contest.by_family.push(Test::new(&evaluation, contest.rival, contest.measure));
            }
            sweeps.push(sweep(&self.snapshot.evaluate(&over_k, &options)?));
            self.stage.advance(1)?;
        }
        let over_families =
            |k: usize| std::array::from_fn(|measure| mean(sweeps.iter().map(|sweep| sweep[k][measure])));
        Ok(Setting {
            protocol,
            time_weight,
            contests,
            sweep: (0..self.ks.len()).map(over_families).collect(),
        })
    }
}

fn sweep(evaluation: &Evaluation) -> Vec<[f64; 4]> {
    evaluation.scores[1..].iter().map(|score| MEASURES.map(|measure| score.value(measure))).collect()
}
