//! A fork's condition for people, with the features' own names.

use whichalgo_learn::small::Condition;

use crate::NamedTree;
use crate::branches::Syntax;
use crate::template::joined;

struct Words<'a>(&'a NamedTree);

impl Syntax for Words<'_> {
    const OR: &'static str = "or";
    const AND: &'static str = "and";
    const FALSE: &'static str = "never";

    fn value(&self, feature: usize) -> String {
        self.0.features[feature].name.clone()
    }

    fn number(&self, value: f64) -> String {
        format!("{value:?}").trim_end_matches(".0").into()
    }

    fn is_missing(&self, feature: usize) -> String {
        format!("{} is missing", self.value(feature))
    }

    fn is_multiple(&self, feature: usize, divisor: u32) -> String {
        format!("{} is a multiple of {divisor}", self.value(feature))
    }

    fn is_one_of(&self, feature: usize, categories: &[usize]) -> String {
        format!(
            "{} is {}",
            self.value(feature),
            joined(self.0.features[feature].categories_of(categories), " or ")
        )
    }
}

impl NamedTree {
    /// Such as `m * n <= 4096`. It is not escaped.
    pub fn in_words(&self, condition: &Condition) -> String {
        Words(self).condition(condition)
    }
}
