//! `compile`.

use clap::Args;
use whichalgo::frontend::check_writable;
use whichalgo::{CompileOptions, Language, Result};

use super::session::{Output, Session, usage};

/// Write a small decision tree as source with no dependency: --out FILE.rs, .h, .py or .json
#[derive(Args)]
#[command(
    after_help = "Examples:\n  whichalgo compile --store sort.whichalgo --out pick.rs\n  whichalgo compile --store sort.whichalgo --out pick.rs --check --margin 2%"
)]
pub(super) struct Compile {
    /// Leave the file as it is, and fail if its picks now cost more than the margin allows
    #[arg(long)]
    check: bool,
}

impl Compile {
    pub fn run(&self, session: &Session<'_>) -> Result<Output> {
        let Some(file) = session.global_flags.out.as_deref() else {
            return Err(usage(
                "compile writes source code; name its file with --out pick.rs, .h, .py or .json",
            ));
        };
        Language::from_path(file)?;
        if !self.check {
            if session.word("margin").is_some() {
                return Err(usage("--margin has no effect without --check; add that, or leave it out"));
            }
            check_writable(file)?;
        }
        let settings = session.apply(CompileOptions::new().control(session.control()))?;
        let compiled = session.database()?.snapshot()?.compile(&settings)?;
        if self.check {
            return Ok(compiled.check(file)?.to_table().into());
        }
        compiled.save(file)?;
        Ok(Output::written(compiled.to_table()))
    }
}
