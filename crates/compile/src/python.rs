//! A Python module without imports.

use whichalgo_learn::small::Leaf;

use crate::branches::{Statements, Syntax};
use crate::names::{self, python_literal};
use crate::template::{fill, indented};
use crate::{Kind, NamedTree};

struct Python<'a> {
    named: &'a NamedTree,
    variables: Vec<String>,
}

pub fn source(named: &NamedTree) -> String {
    let python = Python {
        named,
        variables: names::fields(named.features.iter().map(|feature| feature.name.as_str())),
    };
    let columns = || 0..named.features.len();
    let read = columns().filter(|&at| named.tree.reads(at)).map(|at| python.assignment(at));
    let slots = [
        ("all", python.tuple(&named.tree.overall_order)),
        ("kept", python.tuple(&named.tree.kept())),
        ("features", tuple(named.features.iter().map(|feature| feature.name.as_str()))),
        ("branches", indented(1, read.chain(python.branches(&named.tree.nodes, 0)))),
        ("assignments", indented(1, columns().map(|at| python.assignment(at)))),
        ("ranges", indented(2, python.range_tests(named).into_iter().map(|test| test + ","))),
    ];
    fill(include_str!("templates/python.txt"), &slots)
}

fn tuple<'a>(texts: impl Iterator<Item = &'a str>) -> String {
    let literals: Vec<String> = texts.map(python_literal).collect();
    format!("({}{})", literals.join(", "), if literals.len() == 1 { "," } else { "" })
}

impl Python<'_> {
    fn assignment(&self, at: usize) -> String {
        let feature = &self.named.features[at];
        let reader = match feature.kind() {
            Kind::Number => "_number",
            Kind::Text => "_category",
            Kind::Flag => "_boolean",
        };
        format!("{} = {reader}(features, {})", self.variables[at], python_literal(&feature.name))
    }

    fn tuple(&self, algorithms: &[usize]) -> String {
        tuple(algorithms.iter().map(|&at| self.named.algorithms[at].as_str()))
    }
}

impl Syntax for Python<'_> {
    const OR: &'static str = "or";
    const AND: &'static str = "and";
    const FALSE: &'static str = "False";

    fn value(&self, feature: usize) -> String {
        self.variables[feature].clone()
    }

    fn is_missing(&self, feature: usize) -> String {
        let value = self.value(feature);
        match self.named.features[feature].kind() {
            Kind::Number => format!("{value} != {value}"),
            Kind::Text | Kind::Flag => format!("{value} is None"),
        }
    }

    fn is_multiple(&self, feature: usize, divisor: u32) -> String {
        format!("_is_multiple({}, {divisor})", self.value(feature))
    }

    fn is_one_of(&self, feature: usize, categories: &[usize]) -> String {
        format!(
            "{} in {}",
            self.value(feature),
            tuple(self.named.features[feature].categories_of(categories))
        )
    }
}

impl Statements for Python<'_> {
    const ELSE: &'static str = "else:";
    const END: Option<&'static str> = None;

    fn open_if(&self, condition: &str) -> String {
        format!("if {condition}:")
    }

    fn open_else_if(&self, condition: &str) -> String {
        format!("elif {condition}:")
    }

    fn leaf(&self, leaf: &Leaf) -> Vec<String> {
        vec![format!("return {}", self.tuple(&leaf.order))]
    }
}
