//! Refuses results that can be read in several ways, and lists those with the settings that choose each.

use whichalgo_core::message::{Message, Remedy, message};

pub(crate) struct Doubt {
    finding: Message,
    readings: Vec<Message>,
}

impl Doubt {
    /// `finding` says what the values show, or what they leave open.
    pub fn new(finding: impl Into<Message>) -> Self {
        Self { finding: finding.into(), readings: Vec::new() }
    }

    /// The settings stand on a line of their own, so that they can be pasted. They add to those that were given.
    pub fn reading(
        mut self,
        condition: impl std::fmt::Display,
        settings: impl IntoIterator<Item = Remedy>,
    ) -> Self {
        let settings: Vec<Message> = settings.into_iter().map(|setting| message![setting]).collect();
        if !settings.is_empty() {
            self.readings.push(message!["\n  if {condition}:\n    ", Message::join(&settings, " ")]);
        }
        self
    }
}

impl From<Doubt> for Message {
    fn from(Doubt { finding, readings }: Doubt) -> Self {
        if readings.is_empty() {
            return finding;
        }
        message![finding, ". Nothing was stored; add the line that fits:", Self::join(&readings, "")]
    }
}
