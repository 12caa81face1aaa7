//! Settings of `compile`.

use whichalgo_core::control::Control;
use whichalgo_core::error::{Error, Result, bail};
use whichalgo_core::message::{message, setting};
use whichalgo_core::settings::{Value, ValueType, settings};
use whichalgo_learn::small::USUAL_LEAVES;

use crate::options::{Options, Scope, shared_setters};

const MOST_LEAVES: usize = 1024;
const USUAL_MARGIN: f64 = 0.01;
const USUAL_PREFIX: &str = "whichalgo";

/// Settings of [`Snapshot::compile`](crate::Snapshot::compile).
#[derive(Clone, Debug, Default)]
pub struct CompileOptions {
    leaves: Option<usize>,
    prefix: Option<String>,
    margin: Option<f64>,
    pub(crate) options: Options,
}

shared_setters!(CompileOptions: families: impl IntoIterator<Item = impl Into<String>>, seed: u64);

settings! {
    impl CompileOptions, "The tree", includes options: Options {
        /// The most leaves that the tree may have; 64 by default. Validation may choose fewer.
        "leaves": one<usize> "N"
        fn leaves(self, count: usize) { self.leaves = Some(count) }

        /// What every name in a C header begins with; `whichalgo` by default.
        "prefix": text<String> "NAME"
        fn prefix(self, prefix: &str) { self.prefix = Some(prefix.into()) }

        /// How much more than a new tree a checked file may cost, such as 0.05 or 5%. The default is 1%.
        "margin": one<Share> "SHARE"
        fn margin(self, share: impl Into<f64>) { self.margin = Some(share.into()) }
    }
}

impl CompileOptions {
    pub(super) fn most_leaves(&self) -> usize {
        self.leaves.unwrap_or(USUAL_LEAVES)
    }

    pub(super) fn c_prefix(&self) -> &str {
        self.prefix.as_deref().unwrap_or(USUAL_PREFIX)
    }

    pub(super) fn allowed_excess(&self) -> f64 {
        self.margin.unwrap_or(USUAL_MARGIN)
    }

    pub(super) fn check(&self) -> Result<()> {
        let leaves = self.most_leaves();
        if !(1..=MOST_LEAVES).contains(&leaves) {
            bail!([Value: leaves], message!["no tree has {leaves} leaves here; give ", setting("leaves"), " from 1 to {MOST_LEAVES}"]);
        }
        let margin = self.allowed_excess();
        if !(0.0..f64::INFINITY).contains(&margin) {
            bail!([Value: margin], message!["the margin is {margin}; give ", setting("margin"), " of 0 or more, such as 0.05"]);
        }
        whichalgo_compile::check_prefix(self.c_prefix())
    }
}

/// `0.05` or `5%`.
struct Share(f64);

impl From<Share> for f64 {
    fn from(share: Share) -> Self {
        share.0
    }
}

impl Value for Share {
    fn value_type() -> ValueType {
        ValueType::NumberOrText
    }

    fn from_word(word: &str) -> Result<Self> {
        let (number, whole) = word.strip_suffix('%').map_or((word, 1.0), |percent| (percent, 100.0));
        let share = number.trim().parse().map(|number: f64| Self(number / whole));
        share.map_err(|_| Error::input(format!("{word:?} is no share; give one such as 0.05 or 5%")))
    }
}
