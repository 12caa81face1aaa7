//! One header for C99 and C++, which includes no other.

use whichalgo_core::error::{Result, bail};
use whichalgo_core::message::{message, setting};
use whichalgo_learn::small::Leaf;

use crate::branches::{Statements, Syntax};
use crate::names::{self, c_literal};
use crate::template::{fill, indented, joined};
use crate::{Kind, NamedTree};

struct C<'a> {
    named: &'a NamedTree,
    prefix: &'a str,
    fields: Vec<String>,
    constants: Vec<String>,
}

/// Refuses what cannot begin the names in a header.
pub fn check_prefix(prefix: &str) -> Result<()> {
    let is_word = prefix.chars().all(|c| c.is_ascii_lowercase() || c.is_ascii_digit() || c == '_');
    if !is_word || !prefix.starts_with(|c: char| c.is_ascii_lowercase()) {
        bail!(
            [Value: prefix],
            message!["{prefix:?} cannot begin a name in C; give ", setting("prefix"), " a small letter, then small letters, digits or underscores"]
        );
    }
    Ok(())
}

pub fn source(named: &NamedTree, prefix: &str) -> String {
    let upper = prefix.to_uppercase();
    let c = C {
        named,
        prefix,
        fields: names::fields(named.features.iter().map(|feature| feature.name.as_str())),
        constants: names::constants(&named.algorithms).iter().map(|name| format!("{upper}_{name}")).collect(),
    };
    let name_case =
        |(constant, name): (&String, &String)| format!("case {constant}: return {};", c_literal(name));
    let slots = [
        ("prefix", prefix.into()),
        ("PREFIX", upper),
        ("constants", indented(1, c.constants.iter().map(|constant| format!("{constant},")))),
        ("all", c.list(&named.tree.overall_order)),
        ("names", indented(1, c.constants.iter().zip(&named.algorithms).map(name_case))),
        ("fields", indented(1, (0..named.features.len()).map(|at| c.field(at)))),
        ("branches", indented(1, c.branches(&named.tree.nodes, 0))),
        ("ranges", indented(1, c.range_tests(named).iter().map(|test| format!("if (!({test})) return 1;")))),
    ];
    fill(include_str!("templates/c.txt"), &slots)
}

impl C<'_> {
    fn field(&self, at: usize) -> String {
        let feature = &self.named.features[at];
        let of_type = match feature.kind() {
            Kind::Number => "double ",
            Kind::Text => "const char *",
            Kind::Flag => "int ",
        };
        let field = &self.fields[at];
        let name =
            if *field == feature.name { String::new() } else { format!(" // {}", c_literal(&feature.name)) };
        format!("{of_type}{field};{name}")
    }

    fn list(&self, algorithms: &[usize]) -> String {
        let constants = joined(algorithms.iter().map(|&at| &self.constants[at]), ", ");
        format!("{{{constants}, {}_NONE}}", self.prefix.to_uppercase())
    }

    fn is_category(&self, feature: usize, text: &str) -> String {
        let value = self.value(feature);
        match self.named.features[feature].kind() {
            Kind::Flag if text == "true" => format!("{value} > 0"),
            Kind::Flag => format!("{value} == 0"),
            // No string in C can hold that category.
            _ if text.contains('\0') => Self::FALSE.into(),
            _ => format!("{}_equals({value}, {})", self.prefix, c_literal(text)),
        }
    }
}

impl Syntax for C<'_> {
    const OR: &'static str = "||";
    const AND: &'static str = "&&";
    const FALSE: &'static str = "0";

    fn value(&self, feature: usize) -> String {
        format!("features->{}", self.fields[feature])
    }

    fn is_missing(&self, feature: usize) -> String {
        let value = self.value(feature);
        match self.named.features[feature].kind() {
            Kind::Number => format!("{value} != {value}"),
            Kind::Text => format!("!{value} || !*{value}"),
            Kind::Flag => format!("{value} < 0"),
        }
    }

    fn is_multiple(&self, feature: usize, divisor: u32) -> String {
        format!("{}_is_multiple({}, {divisor})", self.prefix, self.value(feature))
    }

    fn is_one_of(&self, feature: usize, categories: &[usize]) -> String {
        let texts = self.named.features[feature].categories_of(categories);
        joined(texts.map(|text| self.is_category(feature, text)), " || ")
    }
}

impl Statements for C<'_> {
    const ELSE: &'static str = "} else {";
    const END: Option<&'static str> = Some("}");

    fn open_if(&self, condition: &str) -> String {
        format!("if ({condition}) {{")
    }

    fn open_else_if(&self, condition: &str) -> String {
        format!("}} else if ({condition}) {{")
    }

    fn leaf(&self, leaf: &Leaf) -> Vec<String> {
        let order = format!("static const {}_algorithm order[] = {};", self.prefix, self.list(&leaf.order));
        vec![order, "return order;".into()]
    }
}
