//! Settings of the operations that train no method. Each has setters for only what it reads.

use whichalgo_core::control::Control;
use whichalgo_core::settings::settings;
use whichalgo_learn::Method;
use whichalgo_learn::neighbors::Scaling;
use whichalgo_learn::rules::MetaRules;

use super::{NeighborCount, Options, Scope};

/// Gives a type `new`, `scope` and `control`, and the named setters of its `options`.
macro_rules! shared_setters {
    ($type:ident: $($setter:ident: $argument:ty),*) => {
        impl $type {
            /// The defaults.
            pub fn new() -> Self {
                Self::default()
            }

            /// The problems and algorithms to use, and what counts as best.
            #[must_use]
            pub fn scope(mut self, scope: Scope) -> Self {
                let Scope { families, scaling, embedders, empty_selection, .. } = self.options.scope;
                let empty_selection = scope.empty_selection.or(empty_selection.filter(|&name| name == "families"));
                self.options.scope = Scope { families, scaling, embedders, empty_selection, ..scope };
                self
            }

            /// Progress and cancellation.
            #[must_use]
            pub fn control(mut self, control: Control) -> Self {
                self.options.control = control;
                self
            }
            $(
                #[doc = concat!("See [`Options::", stringify!($setter), "`].")]
                #[must_use]
                pub fn $setter(mut self, value: $argument) -> Self {
                    self.options = self.options.$setter(value);
                    self
                }
            )*
        }
    };
}
pub(crate) use shared_setters;

/// Settings of [`Snapshot::neighbors`](crate::Snapshot::neighbors).
#[derive(Clone, Debug, Default)]
pub struct NeighborOptions {
    pub(crate) voters_of: Option<Method>,
    pub(crate) options: Options,
}

shared_setters!(NeighborOptions: embedder: &str, families: impl IntoIterator<Item = impl Into<String>>, scaling: Scaling);

settings! {
    impl NeighborOptions, "The neighbours", includes options: Options {
        /// How many: a number, or a share such as `10%`. The default is 5.
        "k": one<NeighborCount> "K"
        fn k(self, count: impl Into<NeighborCount>) { self.options.k = Some(count.into()) }

        /// List the neighbours that this method votes with: its usual k, and only problems with results.
        "method": one<Method> "METHOD"
        fn method(self, method: Method) { self.voters_of = Some(method) }
    }
}

/// Settings of [`Snapshot::rules`](crate::Snapshot::rules) and [`algorithm_tree`](crate::Snapshot::algorithm_tree).
#[derive(Clone, Debug, Default)]
pub struct RuleOptions {
    pub(crate) about: Vec<String>,
    pub(crate) options: Options,
}

shared_setters!(RuleOptions: families: impl IntoIterator<Item = impl Into<String>>, seed: u64);

settings! {
    impl RuleOptions, "The rules", includes options: Options {
        /// Only the rules about this algorithm, or about this pair.
        "algorithm": repeated<String> "NAME"
        fn about(self, names: impl IntoIterator<Item = impl Into<String>>) {
            self.about = names.into_iter().map(Into::into).collect()
        }

        /// Which pairs get rules. The default is `pmr`, or `hmr-hc` where that would be over 400 pairs.
        "meta_rules": one<MetaRules> "KIND"
        fn meta_rules(self, kind: MetaRules) { self.options.meta_rules = kind }
    }
}

/// Settings of [`Snapshot::portfolio`](crate::Snapshot::portfolio).
#[derive(Clone, Debug, Default)]
pub struct PortfolioOptions {
    pub(crate) size: Option<usize>,
    pub(crate) options: Options,
}

shared_setters!(PortfolioOptions: );

settings! {
    impl PortfolioOptions, "The portfolio", includes options: Options {
        /// Only the best subset of this many algorithms.
        "n": one<usize> "N"
        fn size(self, count: usize) { self.size = Some(count) }
    }
}

/// Settings of [`Snapshot::study`](crate::Snapshot::study).
#[cfg(feature = "report")]
#[derive(Clone, Debug, Default)]
pub struct StudyOptions {
    pub(crate) options: Options,
}

#[cfg(feature = "report")]
shared_setters!(StudyOptions: families: impl IntoIterator<Item = impl Into<String>>, scaling: Scaling, seed: u64);

#[cfg(feature = "report")]
impl whichalgo_core::settings::Settings for StudyOptions {
    fn declared() -> Vec<whichalgo_core::settings::Setting> {
        Options::declared()
    }

    fn set(self, name: &str, words: &[String]) -> whichalgo_core::error::Result<Self> {
        Ok(Self { options: self.options.set(name, words)? })
    }
}
