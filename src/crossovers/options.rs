//! The settings of a search for crossovers.

use whichalgo_core::control::Control;
use whichalgo_core::settings::settings;

use crate::options::{Options, Scope, shared_setters};

/// Settings of [`Snapshot::crossovers`](crate::Snapshot::crossovers).
#[derive(Clone, Debug, Default)]
pub struct CrossoverOptions {
    pub(crate) feature: Option<String>,
    pub(crate) by: Option<Vec<String>>,
    pub(crate) options: Options,
}

shared_setters!(CrossoverOptions: );

settings! {
    impl CrossoverOptions, "The crossovers", includes options: Options {
        /// The numeric feature to follow. The default is the only one, or the one that is named like a size.
        "feature": text<String> "NAME"
        fn feature(self, name: &str) { self.feature = Some(name.into()) }

        /// One series for each value of these features, tags of problems or `group`; or `none`. The default is
        /// whichever of them the sizes were repeated for.
        "by": list<String> "KEY,KEY"
        fn by(self, keys: impl IntoIterator<Item = impl Into<String>>) {
            let keys: Vec<String> = keys.into_iter().map(Into::into).collect();
            self.by = Some(if keys == ["none"] { Vec::new() } else { keys })
        }
    }
}
