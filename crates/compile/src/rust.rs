//! A Rust module that needs only `core`.

use whichalgo_learn::small::Leaf;

use crate::branches::{Statements, Syntax};
use crate::names::{self, rust_literal};
use crate::template::{fill, indented, joined};
use crate::{Kind, NamedTree};

struct Rust<'a> {
    named: &'a NamedTree,
    fields: Vec<String>,
    variants: Vec<String>,
}

pub fn source(named: &NamedTree) -> String {
    let fields = names::fields(named.features.iter().map(|feature| feature.name.as_str()));
    let rust = Rust { named, fields, variants: names::variants(&named.algorithms) };
    let has_text = named.features.iter().any(|feature| feature.kind() == Kind::Text);
    let of_self = |algorithms: &[usize]| {
        joined(algorithms.iter().map(|&at| format!("Self::{}", rust.variants[at])), ", ")
    };
    let name_arm =
        |(variant, name): (&String, &String)| format!("Self::{variant} => {},", rust_literal(name));
    let slots = [
        ("variants", indented(1, rust.variants.iter().map(|variant| format!("{variant},")))),
        ("all", of_self(&named.tree.overall_order)),
        ("kept", of_self(&named.tree.kept())),
        ("names", indented(3, rust.variants.iter().zip(&named.algorithms).map(name_arm))),
        ("lifetime", if has_text { "<'a>" } else { "" }.into()),
        ("elided", if has_text { "<'_>" } else { "" }.into()),
        ("fields", indented(1, (0..named.features.len()).map(|at| rust.field(at)))),
        ("unknown", indented(2, (0..named.features.len()).map(|at| rust.unknown(at)))),
        ("branches", indented(1, rust.branches(&named.tree.nodes, 0))),
        ("ranges", indented(2, rust.range_tests(named).into_iter().map(|test| test + ","))),
    ];
    fill(include_str!("templates/rust.txt"), &slots)
}

impl Rust<'_> {
    fn field(&self, at: usize) -> String {
        let feature = &self.named.features[at];
        let of_type = match feature.kind() {
            Kind::Number => "f64",
            Kind::Text => "Option<&'a str>",
            Kind::Flag => "Option<bool>",
        };
        let field = &self.fields[at];
        let name = if *field == feature.name {
            String::new()
        } else {
            format!(" // {}", rust_literal(&feature.name))
        };
        format!("pub {field}: {of_type},{name}")
    }

    fn unknown(&self, at: usize) -> String {
        let value = if self.named.features[at].kind() == Kind::Number { "f64::NAN" } else { "None" };
        format!("{}: {value},", self.fields[at])
    }
}

impl Syntax for Rust<'_> {
    const OR: &'static str = "||";
    const AND: &'static str = "&&";
    const FALSE: &'static str = "false";

    fn value(&self, feature: usize) -> String {
        format!("features.{}", self.fields[feature])
    }

    fn is_missing(&self, feature: usize) -> String {
        let value = self.value(feature);
        match self.named.features[feature].kind() {
            Kind::Number => format!("{value}.is_nan()"),
            Kind::Text => format!("matches!({value}, None | Some(\"\"))"),
            Kind::Flag => format!("{value}.is_none()"),
        }
    }

    fn is_multiple(&self, feature: usize, divisor: u32) -> String {
        format!("is_multiple({}, {divisor})", self.value(feature))
    }

    fn is_one_of(&self, at: usize, categories: &[usize]) -> String {
        let feature = &self.named.features[at];
        let pattern =
            |text: &str| if feature.kind() == Kind::Flag { text.into() } else { rust_literal(text) };
        format!(
            "matches!({}, Some({}))",
            self.value(at),
            joined(feature.categories_of(categories).map(pattern), " | ")
        )
    }
}

impl Statements for Rust<'_> {
    const ELSE: &'static str = "} else {";
    const END: Option<&'static str> = Some("}");

    fn open_if(&self, condition: &str) -> String {
        format!("if {condition} {{")
    }

    fn open_else_if(&self, condition: &str) -> String {
        format!("}} else if {condition} {{")
    }

    fn leaf(&self, leaf: &Leaf) -> Vec<String> {
        vec![format!("&[{}]", joined(leaf.order.iter().map(|&at| &self.variants[at]), ", "))]
    }
}
