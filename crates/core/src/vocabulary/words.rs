//! A name as lower-case words.

/// The words of a name, however they were joined: `val_loss`, `Val. Loss` and `valLoss` are the same.
#[derive(Clone, Debug, PartialEq)]
pub struct Words(Vec<String>);

impl Words {
    pub fn of(name: &str) -> Self {
        let name = name.replace("^2", "2").replace('²', "2").replace('%', " percent ");
        let mut spaced = String::new();
        let mut lower_case_run = 0;
        for letter in name.chars() {
            // One small letter before a capital is a spelling, as in mAP and IoU, and not a word.
            if letter.is_uppercase() && lower_case_run > 1 {
                spaced.push(' ');
            }
            lower_case_run = if letter.is_lowercase() { lower_case_run + 1 } else { 0 };
            spaced.extend(letter.to_lowercase());
        }
        let words = spaced.split(|letter: char| !letter.is_alphanumeric());
        Self(words.filter(|word| !word.is_empty()).map(Into::into).collect())
    }

    pub fn all(&self) -> &[String] {
        &self.0
    }

    /// The words joined by `_`, as the lists spell a phrase.
    pub fn phrase(&self) -> String {
        self.0.join("_")
    }

    /// Whether the whole name is an entry of the list.
    pub fn is_in(&self, list: &str) -> bool {
        is_listed(&self.phrase(), list)
    }

    /// The place of the whole name in the list.
    pub fn position_in(&self, list: &str) -> Option<usize> {
        let phrase = self.phrase();
        list.split_whitespace().position(|entry| entry == phrase)
    }

    /// Whether an entry of the list is among the words.
    pub fn has_any(&self, list: &str) -> bool {
        let padded = format!("_{}_", self.phrase());
        list.split_whitespace().any(|entry| padded.contains(&format!("_{entry}_")))
    }
}

pub fn is_listed(phrase: &str, list: &str) -> bool {
    list.split_whitespace().any(|entry| entry == phrase)
}
