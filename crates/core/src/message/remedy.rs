//! The settings and commands that a message points to.
//!
//! The same remedy is `--on-conflict keep` on the command line and `on_conflict="keep"` in Python, so the
//! library does not spell it. Formatting a [`Mention`] leaves it encoded in the text, between NUL characters,
//! which no path and no quoted name can hold. The finished message is then worded for whoever reads it.

use std::fmt;

const BOUNDARY: char = '\0';
const SEPARATOR: char = '\u{1f}';

/// A setting or a command that would mend what an error or a notice reports.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub struct Remedy {
    /// The command to run, such as `ingest`. Without one, the setting belongs to the call that was made.
    pub command: Option<String>,
    /// The setting, such as `on_conflict`.
    pub setting: Option<String>,
    /// The value to give it, where the message suggests one.
    pub value: Option<String>,
}

/// How a front end spells a remedy.
pub type Wording = fn(&Remedy) -> String;

/// A remedy on its way into a message: `bail!("...; raise {}", setting("wait"))`.
#[derive(Clone, Debug)]
pub struct Mention(Remedy);

/// Mentions a setting of the call that was made.
pub fn setting(name: &str) -> Mention {
    Mention(Remedy::default()).with(name)
}

/// Mentions another command.
pub fn command(name: &str) -> Mention {
    Mention(Remedy { command: Some(name.into()), ..Remedy::default() })
}

impl Mention {
    /// Names a setting of the command.
    pub fn with(mut self, setting: &str) -> Self {
        self.0.setting = Some(setting.into());
        self
    }

    /// Suggests a value for the setting.
    pub fn to(mut self, value: impl fmt::Display) -> Self {
        self.0.value = Some(value.to_string().replace(BOUNDARY, "\\0"));
        self
    }
}

impl fmt::Display for Mention {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let command = self.0.command.as_deref().unwrap_or_default();
        let setting = self.0.setting.as_deref().unwrap_or_default();
        let value = self.0.value.as_deref().unwrap_or_default();
        write!(f, "{BOUNDARY}{command}{SEPARATOR}{setting}{SEPARATOR}{value}{BOUNDARY}")
    }
}

fn decode(encoded: &str) -> Option<Remedy> {
    let present = |part: &str| (!part.is_empty()).then(|| part.to_owned());
    let (command, rest) = encoded.split_once(SEPARATOR)?;
    let (setting, value) = rest.split_once(SEPARATOR)?;
    Some(Remedy { command: present(command), setting: present(setting), value: present(value) })
}

pub(super) fn all_in(template: &str) -> Vec<Remedy> {
    template.split(BOUNDARY).skip(1).filter_map(decode).collect()
}

pub(super) fn word_all(template: &str, wording: Wording) -> String {
    let mut parts = template.split(BOUNDARY);
    let mut text = parts.next().unwrap_or_default().to_owned();
    for part in parts {
        match decode(part) {
            Some(remedy) => text.push_str(&wording(&remedy)),
            None => text.push_str(part),
        }
    }
    text
}

/// Settings read as the library's builder methods do.
pub(super) fn in_library_terms(remedy: &Remedy) -> String {
    let setting = remedy.setting.as_ref().map(|setting| match &remedy.value {
        Some(value) => format!("`{setting}({value})`"),
        None => format!("`{setting}`"),
    });
    match (&remedy.command, setting) {
        (Some(command), Some(setting)) => format!("`{command}` with {setting}"),
        (Some(command), None) => format!("`{command}`"),
        (None, setting) => setting.unwrap_or_default(),
    }
}
