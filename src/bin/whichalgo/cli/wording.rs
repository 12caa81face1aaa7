//! Spells the library's remedies as flags and commands.

use whichalgo::Remedy;

pub(super) fn as_flags(remedy: &Remedy) -> String {
    let flag = remedy.setting.as_deref().map(|setting| flag(setting, remedy.value.as_deref()));
    match (&remedy.command, flag) {
        (Some(command), Some(flag)) => format!("`{command} {flag}`"),
        (Some(command), None) => format!("`{command}`"),
        (None, flag) => flag.unwrap_or_default(),
    }
}

fn flag(setting: &str, value: Option<&str>) -> String {
    let dashes = if setting.len() == 1 { "-" } else { "--" };
    let flag = format!("{dashes}{}", setting.replace('_', "-"));
    let Some(value) = value else { return flag };
    // These flags may stand alone, so a value must be joined to them. So must one that looks like a flag.
    let joint = if matches!(setting, "maximize" | "minimize") || value.len() > 1 && value.starts_with('-') {
        '='
    } else {
        ' '
    };
    format!("{flag}{joint}{}", shell_word(value))
}

/// Quotes what a shell would split or expand, so that the remedy can be pasted.
fn shell_word(value: &str) -> String {
    let is_plain = |letter: char| letter.is_alphanumeric() || "_-.=,/:@%+".contains(letter);
    if value.chars().all(is_plain) { value.into() } else { format!("'{}'", value.replace('\'', r"'\''")) }
}
