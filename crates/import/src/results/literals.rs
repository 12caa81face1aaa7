//! Parameters as other tools write them: Python's and JSON's literals, and Weka's options.

use whichalgo_core::algorithm::ParameterValue;

/// A configuration's parameters, by name.
pub(super) type Parameters = std::collections::BTreeMap<String, ParameterValue>;

/// The entries of `{'C': 1.0, 'kernel': 'rbf'}`, each read by `value`. Arrow prints a record much the same way.
pub(super) fn dictionary(text: &str, value: fn(&str) -> ParameterValue) -> Parameters {
    let inner = text.trim().strip_prefix('{').and_then(|rest| rest.strip_suffix('}')).unwrap_or_default();
    let entry = |entry: &str| {
        let name = *split_outside_brackets(entry, ':').first()?;
        let written = entry.get(name.len() + 1..)?.trim();
        (!written.is_empty()).then(|| (unquoted(name.trim()).unwrap_or(name.trim().into()), value(written)))
    };
    split_outside_brackets(inner, ',').into_iter().filter_map(entry).collect()
}

/// The items of `[1, 2]` or `(1, 2)`, if the text is a list or a tuple.
pub(super) fn sequence(text: &str) -> Option<Vec<ParameterValue>> {
    let inner = text.trim().strip_prefix(['[', '('])?.strip_suffix([']', ')'])?;
    let items = split_outside_brackets(inner, ',').into_iter().map(str::trim);
    Some(items.filter(|item| !item.is_empty()).map(python_value).collect())
}

/// A value as `repr` prints it. Text in quotes is a category whatever it looks like, and so is any object.
pub(super) fn python_value(written: &str) -> ParameterValue {
    // NumPy 2 prints `np.float64(0.1)` and `np.True_`.
    let scalar = written.strip_prefix("np.").map(|scalar| match scalar.split_once('(') {
        Some((_, inner)) => inner.strip_suffix(')').unwrap_or(inner),
        None => scalar.trim_end_matches('_'),
    });
    let written = scalar.unwrap_or(written);
    unquoted(written).map_or_else(|| ParameterValue::from_text(written), ParameterValue::Category)
}

/// A value as OpenML keeps it: JSON for Python's flows, and plain text for others.
pub(super) fn json_value(written: &str) -> ParameterValue {
    match written {
        "null" => ParameterValue::None,
        _ => unquoted(written).map_or_else(|| ParameterValue::from_text(written), ParameterValue::Category),
    }
}

pub(super) fn json_in_python_value(written: &str) -> ParameterValue {
    json_value(unquoted(written).as_deref().unwrap_or(written))
}

fn unquoted(written: &str) -> Option<String> {
    let inner = ['\'', '"'].into_iter().find_map(|quote| written.strip_prefix(quote)?.strip_suffix(quote))?;
    Some(inner.replace("\\'", "'").replace("\\\"", "\"").replace("\\\\", "\\"))
}

fn split_outside_brackets(text: &str, separator: char) -> Vec<&str> {
    let mut parts = Vec::new();
    let mut start = 0;
    let mut depth = 0usize;
    let mut quote = None;
    let mut symbols = text.char_indices();
    while let Some((at, symbol)) = symbols.next() {
        match (quote, symbol) {
            (Some(_), '\\') => _ = symbols.next(),
            (Some(open), _) => quote = (symbol != open).then_some(open),
            (None, '\'' | '"') => quote = Some(symbol),
            (None, '(' | '[' | '{' | '<') => depth += 1,
            (None, ')' | ']' | '}' | '>') => depth = depth.saturating_sub(1),
            (None, _) if symbol == separator && depth == 0 => {
                parts.push(&text[start..at]);
                start = at + 1;
            }
            _ => {}
        }
    }
    parts.push(&text[start..]);
    parts
}

/// Weka's `-C 0.25 -M 2 -U`. A flag without a value is true, and those after `--` are the base scheme's.
pub(super) fn options(text: &str) -> Parameters {
    let is_flag = |word: &&str| word.starts_with('-') && word.parse::<f64>().is_err();
    let mut parameters = Parameters::new();
    let mut prefix = String::new();
    let mut words = split_outside_brackets(text, ' ').into_iter().filter(|word| !word.is_empty()).peekable();
    while let Some(word) = words.next() {
        if word == "--" {
            prefix += "base.";
        } else if is_flag(&word) {
            let value =
                words.next_if(|next| !is_flag(next)).map_or(ParameterValue::Boolean(true), json_value);
            // A flag may come several times, as for each member of an ensemble.
            let name = format!("{prefix}{}", word.trim_start_matches('-'));
            let mut numbered = (2..).map(|number| format!("{name}.{number}"));
            let free = Some(name.clone()).filter(|name| !parameters.contains_key(name));
            let free = free.or_else(|| numbered.find(|name| !parameters.contains_key(name)));
            parameters.extend(free.map(|name| (name, value)));
        }
    }
    parameters
}
