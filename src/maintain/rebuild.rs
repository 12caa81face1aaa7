//! Makes all derived data again from what the user stored.

use whichalgo_core::control::Control;
use whichalgo_core::error::Result;

use crate::store::{
    Catalog, Decision, Fingerprint, ProblemName, ProblemRecord, StoreFile, StoredProblem, Writer,
};
use crate::write::{Usage, WriteOptions, derived, recount_configurations};

pub(crate) fn rebuild(file: &StoreFile, options: &WriteOptions) -> Result<()> {
    file.write(&options.waiting(), |mut writer| {
        let stored = Catalog::load(writer.tables())?;
        let mut catalog = recount_and_relist(&mut writer, &stored, &options.control)?;
        recount_configurations(&mut catalog, writer.tables())?;
        catalog.revision += 1;
        writer.clear_models()?;
        // The next write to each problem makes its summary again.
        writer.clear_summaries()?;
        derived::rederive_targets(&mut writer, &mut catalog, &options.control)?;
        derived::renew_index(&mut writer, &mut catalog, &options.control)?;
        writer.put_catalog(&catalog)?;
        Ok(Decision::Commit(()))
    })
}

struct Listing {
    id: u32,
    usage: Usage,
    name: String,
    aliases: Vec<String>,
}

/// Lists every problem's names and fingerprint anew, and gives the catalog with fresh counts.
fn recount_and_relist(writer: &mut Writer<'_>, stored: &Catalog, control: &Control) -> Result<Catalog> {
    let tables = writer.tables();
    let stage = control.stage("reading the store", stored.problem_count as usize);
    let mut catalog = stored.uncounted();
    let mut names = Vec::new();
    let mut fingerprints = Vec::new();
    let read = |id, record| {
        let problem = StoredProblem::with_runs(tables, id, record)?;
        Ok(Listing {
            id,
            usage: Usage::of(&problem, stored),
            name: problem.record.name,
            aliases: problem.record.aliases,
        })
    };
    ProblemRecord::map_all(tables, stored, read, |batch| {
        stage.advance(batch.len())?;
        for Listing { id: problem, usage, name, aliases } in batch {
            usage.count(&mut catalog, 1);
            names.push(ProblemName { name, problem, is_alias: false });
            names.extend(aliases.into_iter().map(|name| ProblemName { name, problem, is_alias: true }));
            fingerprints.extend(usage.fingerprint.map(|value| Fingerprint { value, problem }));
        }
        Ok(())
    })?;
    writer.clear_names()?;
    writer.put_names(names)?;
    writer.clear_fingerprints()?;
    writer.put_fingerprints(fingerprints)?;
    Ok(catalog)
}
