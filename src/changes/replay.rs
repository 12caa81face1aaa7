//! Runs the detector over the latest nights of some series.

use whichalgo_core::control::Control;
use whichalgo_core::error::Result;

use super::detector::{Detector, Observation, Verdict};
use super::history::{Series, ingests_of};
use super::scale::Scale;

pub(super) struct Replay<'a> {
    pub series: Vec<&'a Series>,
    /// One for each series.
    pub scales: Vec<Scale>,
    /// The ingests that measured any of them, oldest first.
    pub nights: Vec<u32>,
    /// One for each night.
    pub verdicts: Vec<Verdict>,
    /// As it is after the last night.
    pub detector: Detector,
}

impl<'a> Replay<'a> {
    /// Replays at most `most_nights`, which end with the ingest `through`.
    pub fn new(series: Vec<&'a Series>, through: u32, most_nights: usize, control: &Control) -> Result<Self> {
        let mut nights = ingests_of(series.iter().copied());
        nights.retain(|&ingest| ingest <= through);
        nights.drain(..nights.len().saturating_sub(most_nights));

        let scales: Vec<Scale> = series.iter().map(|series| Scale::of(series)).collect();
        let mut detector = Detector::new(scales.iter().map(|&scale| scale == Scale::Logarithmic));
        let stage = control.stage("judging the nights", nights.len());
        let mut verdicts = Vec::new();
        for &ingest in &nights {
            let observation = |(series, scale): (&&Series, &Scale)| scale.observation(series.at(ingest));
            let observations: Vec<Observation> = series.iter().zip(&scales).map(observation).collect();
            verdicts.push(detector.observe(&observations));
            stage.advance(1)?;
        }
        Ok(Self { series, scales, nights, verdicts, detector })
    }
}
