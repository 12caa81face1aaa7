//! A text with remedies in it.

use std::fmt::Display;

use serde::{Deserialize, Serialize};

use super::{Remedy, Wording};

/// A text whose remedies are not spelled yet. Any string is one, and `message!` makes the others.
///
/// It is not `Display`, so that `format!` cannot lose its remedies.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Message {
    parts: Vec<Part>,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
enum Part {
    Text(String),
    Remedy(Remedy),
}

impl Message {
    /// The messages one after another, with a separator between them.
    pub fn join<'a>(messages: impl IntoIterator<Item = &'a Self>, separator: &str) -> Self {
        let mut joined = Self::default();
        for (position, message) in messages.into_iter().enumerate() {
            if position > 0 {
                separator.append_to(&mut joined);
            }
            message.append_to(&mut joined);
        }
        joined
    }

    pub(super) fn remedies(&self) -> impl Iterator<Item = &Remedy> {
        self.parts.iter().filter_map(|part| if let Part::Remedy(remedy) = part { Some(remedy) } else { None })
    }

    pub(super) fn worded(&self, wording: Wording) -> String {
        let word = |part: &Part| match part {
            Part::Text(text) => text.clone(),
            Part::Remedy(remedy) => wording(remedy),
        };
        self.parts.iter().map(word).collect()
    }

    pub(super) fn remove_prefix(&mut self, prefix: &str) {
        if let Some(Part::Text(text)) = self.parts.first_mut()
            && let Some(rest) = text.strip_prefix(prefix)
        {
            *text = rest.into();
        }
    }

    /// Neighbouring texts are joined, so that messages which read alike are equal.
    fn push(&mut self, part: Part) {
        match (self.parts.last_mut(), part) {
            (Some(Part::Text(last)), Part::Text(text)) => last.push_str(&text),
            (_, part) => self.parts.push(part),
        }
    }
}

/// What a message can be made of.
pub trait Piece {
    /// Adds it at the end.
    fn append_to(&self, message: &mut Message);
}

impl<T: Display + ?Sized> Piece for T {
    fn append_to(&self, message: &mut Message) {
        message.push(Part::Text(self.to_string()));
    }
}

impl Piece for Remedy {
    fn append_to(&self, message: &mut Message) {
        message.push(Part::Remedy(self.clone()));
    }
}

impl Piece for Message {
    fn append_to(&self, message: &mut Message) {
        self.parts.iter().for_each(|part| message.push(part.clone()));
    }
}

impl<T: Into<String>> From<T> for Message {
    fn from(text: T) -> Self {
        Self { parts: vec![Part::Text(text.into())] }
    }
}

/// Joins texts, remedies and other messages: `message!["{name} is busy; raise ", setting("wait")]`.
///
/// A literal is a format string that captures its arguments.
#[macro_export]
macro_rules! _message {
    (@append $message:ident;) => {};
    (@append $message:ident; $text:literal $(, $($rest:tt)*)?) => {
        format_args!($text).append_to(&mut $message);
        $crate::_message!(@append $message; $($($rest)*)?);
    };
    (@append $message:ident; $piece:expr $(, $($rest:tt)*)?) => {
        $piece.append_to(&mut $message);
        $crate::_message!(@append $message; $($($rest)*)?);
    };
    ($($pieces:tt)+) => {{
        use $crate::message::Piece as _;
        let mut message = $crate::message::Message::default();
        $crate::_message!(@append message; $($pieces)+);
        message
    }};
}
pub use _message as message;
