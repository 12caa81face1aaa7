//! The section on results that were measured again and again: their courses and their steps.

use whichalgo_core::error::{Result, counted};
use whichalgo_report::markup::{Markup, clip, text};
use whichalgo_report::page::{self, NAME_ROOM, Page, note, section, table};

use crate::changes::drawing::{Ingests, Traces, draw, in_percent, traces};
use crate::options::Options;
use crate::snapshot::Snapshot;

const MOST_DRAWN: usize = 12;
const MOST_LISTED: usize = 15;
const MOST_SHIFTS: usize = 3;

pub(super) struct History {
    pub section: Markup,
    headline: String,
    summary: String,
}

impl History {
    /// Nothing where no result has a few nights.
    pub fn read(snapshot: &Snapshot, options: &Options) -> Result<Option<Self>> {
        let scope = snapshot.resolve(&options.scope, None)?;
        let Traces { results: traces, shifts } = traces(snapshot, &scope, &options.control)?;
        let Some(nights) = traces.iter().map(|trace| trace.values.len()).max() else { return Ok(None) };
        let mut steps: Vec<_> =
            traces.iter().flat_map(|trace| trace.steps.iter().map(move |step| (trace, step))).collect();
        steps.sort_by_key(|(trace, step)| std::cmp::Reverse(trace.ingests[step.position]));
        let worse = steps.iter().filter(|(_, step)| step.is_worse).count();
        let mut headline = format!(
            "Over the latest {}, {} took {}: {worse} for the worse and {} for the better.",
            counted(nights, "ingest"),
            counted(traces.len(), "result"),
            counted(steps.len(), "step"),
            steps.len() - worse
        );
        let ingests = Ingests::of(snapshot)?;
        for (&ingest, &ratio) in shifts.iter().skip(shifts.len().saturating_sub(MOST_SHIFTS)) {
            let ingest = clip(&ingests.describe(ingest), NAME_ROOM);
            headline += &format!(" Everything shifted together by {} at {ingest}.", in_percent(ratio));
        }

        let drawn = &traces[..traces.len().min(MOST_DRAWN)];
        let which = if drawn.len() < traces.len() {
            format!("The {MOST_DRAWN} results with the largest steps. ")
        } else {
            String::new()
        };
        let mut blocks = vec![
            maud::html! { p { (headline) } },
            note(format!(
                "{which}Each dot is an ingest, drawn as if run on the latest machine. A solid upright line is a \
                 step for the worse, and a dashed one for the better. A change of one night is no step."
            )),
            draw(drawn, &scope.goal.name),
        ];
        let mut rows = Vec::new();
        for (trace, step) in steps.iter().take(MOST_LISTED) {
            let names = [&ingests.describe(trace.ingests[step.position]), &trace.problem, &trace.algorithm];
            let verdict = [if step.is_worse { "worse" } else { "better" }.into(), in_percent(step.ratio)];
            rows.push(names.map(|name| clip(name, NAME_ROOM)).into_iter().chain(verdict).map(text).collect());
        }
        if !rows.is_empty() {
            blocks.push(table(4, ["Latest steps", "Problem", "Algorithm", "Change", "Size"], rows));
        }
        let summary = format!("{} · {}", counted(traces.len(), "result"), clip(&scope.goal.name, NAME_ROOM));
        Ok(Some(Self { section: section("history", "What changed", blocks), headline, summary }))
    }

    /// The page on a store that has nothing to choose between.
    pub fn page(self) -> Page {
        let html = page::document("Benchmark history", &self.summary, [self.section]);
        Page { html, verdict: self.headline, notices: Vec::new() }
    }
}
