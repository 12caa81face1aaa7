//! What errors and notices are made of: a text, fields to match on, and remedies that a front end words.

mod notice;
mod parts;
mod remedy;

pub use notice::{Notice, NoticeKind, notice};
pub use parts::{Message, Piece, message};
pub use remedy::{Remedy, Wording, command, setting};

use serde::{Deserialize, Serialize};

use crate::choice::choice;

choice! {
    /// What an error or a notice can be about.
    #[derive(Serialize, Deserialize)]
    #[non_exhaustive]
    Field, "field" {
        /// The file, or the name given to a table in memory.
        File = "file",
        /// The line or row in that file, from 1.
        Line = "line",
        /// The column's name.
        Column = "column",
        /// The problem's name.
        Problem = "problem",
        /// The algorithm's name.
        Algorithm = "algorithm",
        /// The metric's name.
        Metric = "metric",
        /// The feature's name.
        Feature = "feature",
        /// The feature step's name.
        Step = "step",
        /// The parameter's name.
        Parameter = "parameter",
        /// The task's name.
        Task = "task",
        /// The method's name.
        Method = "method",
        /// The ingest's number.
        Ingest = "ingest",
        /// The value at fault, as it was given.
        Value = "value",
        /// How many things are concerned.
        Count = "count",
    }
}

/// What errors and notices share.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub(crate) struct Details {
    pub message: Message,
    /// The message as it was last worded.
    pub text: String,
    fields: Vec<(Field, String)>,
}

impl Details {
    pub fn new(message: Message) -> Self {
        Self { text: message.worded(remedy::in_library_terms), message, fields: Vec::new() }
    }

    pub fn fields(&self) -> impl Iterator<Item = (Field, &str)> {
        self.fields.iter().map(|(field, value)| (*field, value.as_str()))
    }

    pub fn field(&self, wanted: Field) -> Option<&str> {
        self.fields().find_map(|(field, value)| (field == wanted).then_some(value))
    }

    pub fn remedies(&self) -> Vec<Remedy> {
        self.message.remedies().cloned().collect()
    }

    pub fn add_field(&mut self, field: Field, value: impl std::fmt::Display) {
        self.fields.push((field, value.to_string()));
    }

    /// Puts the place in front, as in `runs.csv, line 7: ...`.
    pub fn add_place(&mut self, place: impl std::fmt::Display) {
        self.message = message!["{place}: ", self.message];
        self.reword(remedy::in_library_terms);
    }

    pub fn remove_place(&mut self, place: &str) {
        self.message.remove_prefix(&format!("{place}: "));
        self.reword(remedy::in_library_terms);
    }

    pub fn reword(&mut self, wording: Wording) {
        self.text = self.message.worded(wording);
    }
}
