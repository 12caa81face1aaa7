//! Which algorithms win on the stored problems, by how much, and how surely.
//!
//! `read` gives the `results` of each part. `placings` orders them by two models, `strengths` for the wins and
//! `effects` for the ratios, with intervals from `resample` and tests from `duels`.

mod caveats;
mod duels;
mod effects;
mod matchups;
mod options;
mod pairs;
mod pictures;
mod placings;
mod ratios;
mod read;
mod resample;
mod results;
mod skipped;
mod strengths;
mod tables;
mod words;

use whichalgo_core::error::{Result, bail, list_names};
use whichalgo_core::message::{Notice, command, message, setting};

use self::caveats::Caveats;
use self::placings::Diagram;
use self::read::{Part, Reader};
use crate::options::Options;
use crate::snapshot::Snapshot;
use crate::targets::Goal;

pub use matchups::Matchup;
pub use options::LeaderboardOptions;
pub use placings::Placing;

/// The algorithms in the order of their results; see [`Snapshot::leaderboard`].
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Leaderboard {
    /// The highest win rate first, part after part. It is empty with `against`.
    pub placings: Vec<Placing>,
    /// With `against`: the toughest rival first, part after part.
    pub matchups: Vec<Matchup>,
    /// The metric that it judges by.
    pub metric: String,
    /// Whether that is a time, so that the placings have slowdowns.
    pub is_time: bool,
    /// The algorithm that skill is measured against.
    pub relative_to: Option<String>,
    /// What the reader should know.
    pub notices: Vec<Notice>,
    by: Option<String>,
    against: Option<String>,
    diagram: Diagram,
}

/// It takes about one problem in `sampling_step`.
pub(crate) fn leaderboard(
    snapshot: &Snapshot,
    settings: &LeaderboardOptions,
    sampling_step: u32,
) -> Result<Leaderboard> {
    let options = &settings.options;
    options.refuse(&["test", "tolerance", "time_objective"], "a leaderboard")?;
    if settings.against.is_some() {
        options.refuse(&["relative_to"], "one algorithm's wins and losses")?;
    }
    let reader = Reader::new(snapshot, settings, sampling_step)?;
    let goal = &reader.asked.goal;
    let mut board = Leaderboard {
        placings: Vec::new(),
        matchups: Vec::new(),
        metric: goal.name.clone(),
        is_time: goal.is_time(),
        relative_to: None,
        notices: reader.asked.notices.clone(),
        by: settings.by.clone(),
        against: settings.against.clone(),
        diagram: Diagram::default(),
    };
    let parts = reader.parts(settings.by.as_deref(), &mut board.notices)?;
    let (mut parts, empty): (Vec<Part>, _) = parts.into_iter().partition(|part| part.results.compares_any());
    if parts.is_empty() {
        let metric = &goal.name;
        bail!([Metric: metric], message![
            "none of these problems has {metric:?} for two algorithms, so none can be compared; add their results, \
             or judge an autotuner's runs with ",
            command("evaluate").with("log")
        ]);
    }
    let mut caveats = Caveats {
        empty_parts: empty.into_iter().filter_map(|part| part.label).collect(),
        ..Caveats::default()
    };
    if let Some(algorithm) = &settings.against {
        board.matchups = all_matchups(&parts, algorithm, goal)?;
    } else {
        let is_named = options.scope.objective.relative_to.is_some();
        let given = reader.reference.clone();
        board.relative_to = ratios::choose_reference(&mut parts, given, is_named, goal, &mut board.notices)?;
        board.rank(parts, goal, options, &mut caveats)?;
    }
    board.notices.extend(caveats.notices());
    Ok(board)
}

impl Leaderboard {
    fn rank(
        &mut self,
        parts: Vec<Part>,
        goal: &Goal,
        options: &Options,
        caveats: &mut Caveats,
    ) -> Result<()> {
        let stage = options.control.stage("ranking", parts.len());
        // Of several parts, each is too brief for a bar of its own.
        let control =
            if parts.len() > 1 { options.control.without_progress() } else { options.control.clone() };
        let options = options.clone().control(control);
        for part in parts {
            let ranking = placings::rank(part, self.relative_to.as_deref(), goal, &options, caveats)?;
            self.placings.extend(ranking.placings);
            self.diagram = ranking.diagram;
            stage.advance(1)?;
        }
        Ok(())
    }
}

fn all_matchups(parts: &[Part], name: &str, goal: &Goal) -> Result<Vec<Matchup>> {
    let Some(algorithm) = parts[0].results.position(name) else {
        let known = list_names(&parts[0].results.algorithms);
        bail!([Algorithm: name], message!["there is no algorithm {name:?} here; give ", setting("against"), " one of {known}"]);
    };
    let matchups: Vec<Matchup> =
        parts.iter().flat_map(|part| matchups::matchups(part, algorithm, goal)).collect();
    if matchups.is_empty() {
        bail!([Algorithm: name], "{name:?} shares none of these problems with another algorithm; add its results");
    }
    Ok(matchups)
}
