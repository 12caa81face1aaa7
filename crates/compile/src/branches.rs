//! The tree as nested `if`s, and the test of its ranges, in any language.

use whichalgo_learn::small::{Condition, Leaf, Node, Quantity, Range};

use crate::template::joined;
use crate::{Kind, NamedTree};

/// How one language spells the parts. A feature is given by its column.
pub trait Syntax {
    const OR: &str;
    const AND: &str;
    const FALSE: &str;

    fn value(&self, feature: usize) -> String;
    fn is_missing(&self, feature: usize) -> String;
    fn is_multiple(&self, feature: usize, divisor: u32) -> String;
    /// There is at least one category. The result needs no brackets beside `OR`.
    fn is_one_of(&self, feature: usize, categories: &[usize]) -> String;

    fn condition(&self, condition: &Condition) -> String {
        match condition {
            Condition::AtMost { quantity, threshold } => self.comparison(quantity, "<=", *threshold),
            Condition::Above { quantity, threshold } => self.comparison(quantity, ">", *threshold),
            Condition::MultipleOf { feature, divisor } => self.is_multiple(*feature, *divisor),
            Condition::OneOf { feature, categories } => self.is_one_of(*feature, categories),
            Condition::Missing { feature } => self.is_missing(*feature),
        }
    }

    /// The shortest digits that give the same float.
    fn number(&self, value: f64) -> String {
        format!("{value:?}")
    }

    fn comparison(&self, quantity: &Quantity, operator: &str, threshold: f64) -> String {
        let product = joined(quantity.factors.iter().map(|&factor| self.value(factor)), " * ");
        let per = quantity.per.map(|per| format!(" * {}", self.value(per))).unwrap_or_default();
        format!("{product} {operator} {}{per}", self.number(threshold))
    }

    /// For each feature, whether its value is like those measured.
    fn range_tests(&self, named: &NamedTree) -> Vec<String> {
        named.tree.ranges.iter().enumerate().map(|(at, range)| self.is_within(at, range, named)).collect()
    }

    fn is_within(&self, feature: usize, range: &Range, named: &NamedTree) -> String {
        let mut options = Vec::new();
        if named.features[feature].kind() != Kind::Number && !range.categories.is_empty() {
            options.push(self.is_one_of(feature, &range.categories));
        }
        if let Some([low, high]) = range.bounds.map(|bounds| bounds.map(|bound| self.number(bound))) {
            let value = self.value(feature);
            let between = format!("{low} <= {value} {} {value} <= {high}", Self::AND);
            options.push(if range.has_missing { format!("({between})") } else { between });
        }
        options.extend(range.has_missing.then(|| self.is_missing(feature)));
        if options.is_empty() { Self::FALSE.into() } else { options.join(&format!(" {} ", Self::OR)) }
    }
}

/// The statements of a language.
pub trait Statements: Syntax {
    const ELSE: &str;
    const END: Option<&str>;

    fn open_if(&self, condition: &str) -> String;
    fn open_else_if(&self, condition: &str) -> String;
    fn leaf(&self, leaf: &Leaf) -> Vec<String>;

    /// The lines of the subtree at `position`. Forks that follow each other on the side of no form one chain.
    fn branches(&self, nodes: &[Node], mut position: usize) -> Vec<String> {
        let block = |position| self.branches(nodes, position).into_iter().map(|line| format!("    {line}"));
        let mut lines = Vec::new();
        while let Node::Fork { condition, otherwise } = &nodes[position] {
            let condition = self.condition(condition);
            lines.push(if lines.is_empty() {
                self.open_if(&condition)
            } else {
                self.open_else_if(&condition)
            });
            lines.extend(block(position + 1));
            position = *otherwise;
        }
        if let Node::Leaf(leaf) = &nodes[position]
            && lines.is_empty()
        {
            return self.leaf(leaf);
        }
        lines.push(Self::ELSE.into());
        lines.extend(block(position));
        lines.extend(Self::END.map(String::from));
        lines
    }
}
