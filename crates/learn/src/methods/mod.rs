//! The list of methods.
//!
//! To add one, write a file in this folder whose type implements [`Learner`], or [`VotingRule`] if the nearest
//! neighbours vote. Declare the file here and add an entry at the end of the list; that of a voting rule must
//! give a `default_k`. The command line, Python, `fit`, `evaluate` and the `Selector` all read this list.

pub(super) mod art;
mod auto;
pub(super) mod baseline;
mod binary_relevance;
mod cluster;
mod knn;
mod label_powerset;
mod mlknn;
pub(super) mod pairwise;
mod registry;
mod single_label;
mod tree;

pub(crate) use self::auto::{VectorAuto, tree_count as auto_tree_count};
use self::registry::methods;
use super::voting::{VoteSource, VotingRule};
use super::{Capabilities, FeatureUse, Learner, Output, Settings, TrainingSet};

// A saved model names its method by position, so a new entry goes last.
methods! {
    /// A blend of forests, validated against the baseline. Nothing to tune.
    #[default]
    Auto = "auto" {
        learner: auto::Auto,
        capabilities: Capabilities::gives(Output::Set).grows_trees().learns_from_lone_runs(),
    }
    /// What usually wins; it uses no features.
    Baseline = "baseline" {
        learner: baseline::Baseline,
        capabilities: Capabilities::gives(Output::Set).features(FeatureUse::Ignored).learns_from_lone_runs(),
    }
    /// Multilabel k nearest neighbours, k = 5.
    MlKnn = "mlknn" {
        voting_rule: mlknn::MlKnn,
        capabilities: Capabilities::gives(Output::Set).default_k(5).trains_on_neighbors(),
    }
    /// The mean ranks of the nearest neighbours, k = 15.
    Knn = "knn" {
        voting_rule: knn::Knn,
        capabilities: Capabilities::gives(Output::Ranking).default_k(15),
    }
    /// The neighbours' vote on the one best algorithm, k = 5.
    SingleLabel = "single-label" {
        voting_rule: single_label::SingleLabel,
        capabilities: Capabilities::gives(Output::Set).default_k(5),
    }
    /// The neighbours' vote on each algorithm apart, k = 5.
    BinaryRelevance = "br" {
        voting_rule: binary_relevance::BinaryRelevance,
        capabilities: Capabilities::gives(Output::Set).default_k(5),
    }
    /// The neighbours' vote on the whole set of appropriate algorithms, k = 5.
    LabelPowerset = "lp" {
        voting_rule: label_powerset::LabelPowerset,
        capabilities: Capabilities::gives(Output::Set).default_k(5),
    }
    /// The neighbours' vote on the cluster of the best algorithm, k = 5.
    Cluster = "cluster" {
        voting_rule: cluster::Cluster,
        capabilities: Capabilities::gives(Output::Set).default_k(5).compares_algorithms(),
    }
    /// A forest of approximate ranking trees.
    Art = "art" {
        learner: art::Art,
        capabilities: Capabilities::gives(Output::Ranking).grows_trees(),
    }
    /// One forest per pair of algorithms, ranked by votes.
    Pairwise = "pairwise" {
        learner: pairwise::Pairwise,
        capabilities: Capabilities::gives(Output::Ranking).grows_trees(),
    }
    /// One small decision tree, trained on what wrong picks cost. `compile` writes it as source.
    Tree = "tree" {
        learner: crate::small::SmallTree,
        capabilities: Capabilities::gives(Output::Ranking).learns_from_lone_runs(),
    }
}
