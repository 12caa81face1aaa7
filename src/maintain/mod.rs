//! Looking after a store: saving models, compacting, describing, checking and salvaging.

mod check;
mod checkup;
mod compact;
mod fit;
mod info;
mod rebuild;
mod salvage;

pub(crate) use check::check;
pub use checkup::{CheckOptions, Checkup};
pub use compact::Compaction;
pub(crate) use compact::compact;
pub(crate) use fit::fit;
pub use fit::{Fit, SavedModel};
pub(crate) use info::info;
pub use info::{Info, VectorFeature};
pub(crate) use rebuild::rebuild;
pub(crate) use salvage::{Salvage, notice_of_lost};
