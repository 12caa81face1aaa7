//! Who wins on the stored problems, and where that changes.

use pyo3::prelude::*;
use pyo3::types::PyDict;
use whichalgo::{CrossoverOptions, LeaderboardOptions};

use crate::answer::Answer;
use crate::call::Call;
use crate::store::Store;

#[pyfunction]
pub fn leaderboard(store: &Store, keywords: Bound<'_, PyDict>) -> PyResult<Answer> {
    let mut call = Call::on(store, keywords)?;
    let settings = call.apply(LeaderboardOptions::new().control(call.control()))?;
    let diagram = call.chart_output("diagram")?;
    let pareto = call.chart_output("pareto")?;
    call.answer(|| {
        let board = store.snapshot()?.leaderboard(&settings)?;
        // This one goes first, since it may fail for want of runtimes.
        pareto.iter().try_for_each(|file| board.pareto_front()?.save(file))?;
        diagram.iter().try_for_each(|file| board.critical_difference()?.save(file))?;
        let front = board.pareto_front().ok().filter(|_| !board.is_time);
        let charts = board.critical_difference().into_iter().chain(front);
        let answer = Answer::drawn(board.to_table(), charts, board.sentences());
        Ok(Answer { brief: Some(board.to_brief_table()), ..answer })
    })
}

#[pyfunction]
pub fn crossovers(store: &Store, keywords: Bound<'_, PyDict>) -> PyResult<Answer> {
    let mut call = Call::on(store, keywords)?;
    let settings = call.apply(CrossoverOptions::new().control(call.control()))?;
    let plot = call.chart_output("plot")?;
    call.answer(|| {
        let crossovers = store.snapshot()?.crossovers(&settings)?;
        let chart = crossovers.chart();
        plot.iter().try_for_each(|file| chart.save(file))?;
        let findings = crossovers.paragraphs().iter().map(|sentences| sentences.join(" ")).collect();
        let answer = Answer::drawn(crossovers.to_table(), [chart], findings);
        Ok(Answer { notices: crossovers.notices, ..answer })
    })
}
