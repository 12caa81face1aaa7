//! Fills the `$slots` of a template.

/// One pass, so a value that looks like a slot stays as it is. A slot's name is letters alone.
pub fn fill(template: &str, slots: &[(&str, String)]) -> String {
    // Git may have checked the template out with other line endings.
    let template = template.replace("\r\n", "\n");
    let mut parts = template.split('$');
    let mut text = parts.next().unwrap_or_default().to_owned();
    for part in parts {
        let end = part.find(|c: char| !c.is_ascii_alphabetic()).unwrap_or(part.len());
        let (name, rest) = part.split_at(end);
        let (_, value) = slots.iter().find(|(slot, _)| *slot == name).expect("every slot has a value");
        text += value;
        text += rest;
    }
    text
}

pub fn joined(items: impl IntoIterator<Item = impl Into<String>>, separator: &str) -> String {
    items.into_iter().map(Into::into).collect::<Vec<String>>().join(separator)
}

/// One item to a line, each indented by `depth` steps.
pub fn indented(depth: usize, items: impl IntoIterator<Item = String>) -> String {
    joined(items.into_iter().map(|item| "    ".repeat(depth) + &item), "\n")
}
