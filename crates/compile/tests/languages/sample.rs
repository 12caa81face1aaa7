//! A tree with every kind of fork and hostile names, and inputs that sit on its thresholds.

use rand::RngExt;
use rand::seq::{IndexedRandom, SliceRandom};
use whichalgo_compile::{Feature, NamedTree, Origin};
use whichalgo_core::feature::FeatureValue;
use whichalgo_core::random::{Random, seeded};
use whichalgo_learn::small::{Condition, HeldOut, Leaf, Loss, Node, Quantity, Range, SmallTree};

const ALGORITHMS: [&str; 14] = [
    "\"); panic!(\"",
    "$names ??/",
    "*/ #error \\",
    "1-2",
    "12",
    "None",
    "Self",
    "a\nimport sys\r'''",
    "merge sort",
    "merge-sort",
    "merge_sort_2",
    "pick.h",
    "\u{202e}日本語\u{2028}",
    "😀",
];
const NUMBERS: [&str; 4] = ["type", "features", "m\n# coding: rot13 \\", "M"];
const CATEGORIES: [&str; 5] = ["!", "\"\\", "fp16", "fp16??/\n", "é\u{202e}"];
const TEXT: usize = NUMBERS.len();
const FLAG: usize = TEXT + 1;
const THRESHOLDS: [f64; 7] = [-2.5, 0.0, 1e-7, 0.1, 16.0, 48.0, 1e21];

pub struct Probe {
    pub numbers: [f64; 4],
    pub text: Option<&'static str>,
    pub flag: Option<bool>,
    pub among: Vec<usize>,
}

pub fn tree() -> NamedTree {
    let texts = |texts: &[&str]| Vec::from_iter(texts.iter().map(|&text| text.to_owned()));
    let mut features = Vec::from(NUMBERS.map(|name| Feature { name: name.into(), categories: None }));
    features.push(Feature { name: "型".into(), categories: Some(texts(&CATEGORIES)) });
    features.push(Feature { name: "int".into(), categories: Some(texts(&["false", "true"])) });
    let number = |has_missing| Range { bounds: Some([-2.5, 1e21]), categories: Vec::new(), has_missing };
    let category = |categories, has_missing| Range { bounds: None, categories, has_missing };
    let mut ranges = Vec::from([true, false, true, true].map(number));
    ranges.extend([category(vec![0, 1, 3, 4], false), category(vec![1], true)]);

    let mut nodes = Vec::new();
    add_subtree(&mut nodes, 7, &mut seeded(1, 0));
    let origin = Origin {
        task: Some("\n*/ \"\"\" \\".into()),
        metric: "run\rtime".into(),
        filters: vec!["cpu=??/".into()],
        problems: 9,
        results: 99,
        checksum: 1,
        held_out: Some(HeldOut { loss: Loss::Slowdown, tree: 1.0123, fixed_choice: 1.5 }),
    };
    let tree = SmallTree { nodes, overall_order: (0..ALGORITHMS.len()).rev().collect(), ranges };
    NamedTree { origin, features, algorithms: texts(&ALGORITHMS), tree }
}

fn some_algorithms(random: &mut Random) -> Vec<usize> {
    let mut algorithms: Vec<usize> = (0..ALGORITHMS.len()).collect();
    algorithms.shuffle(random);
    algorithms.truncate(random.random_range(1..6));
    algorithms
}

fn add_subtree(nodes: &mut Vec<Node>, depth: usize, random: &mut Random) {
    let position = nodes.len();
    nodes.push(Node::Leaf(Leaf { order: some_algorithms(random), problems: 5 }));
    if depth > 0 {
        add_subtree(nodes, depth - 1, random);
        nodes[position] = Node::Fork { condition: condition(random), otherwise: nodes.len() };
        add_subtree(nodes, depth - 1, random);
    }
}

fn condition(random: &mut Random) -> Condition {
    let feature = random.random_range(0..TEXT);
    let factors = (0..*[1, 1, 2, 3].choose(random).unwrap()).map(|_| random.random_range(0..TEXT)).collect();
    let quantity = Quantity { factors, per: random.random_bool(0.3).then_some(feature) };
    let threshold = *THRESHOLDS.choose(random).unwrap();
    match random.random_range(0..9) {
        0 => Condition::MultipleOf { feature, divisor: 16 },
        1 => Condition::Missing { feature: random.random_range(0..=FLAG) },
        2 => Condition::OneOf {
            feature: TEXT,
            categories: vec![random.random_range(0..2), random.random_range(2..5)],
        },
        3 => Condition::OneOf { feature: FLAG, categories: vec![random.random_range(0..2)] },
        4..7 => Condition::AtMost { quantity, threshold },
        _ => Condition::Above { quantity, threshold },
    }
}

pub fn probes() -> Vec<Probe> {
    let mut values = vec![f64::NAN, f64::NAN, 1.0, 1.0, 3.0, -32.0, 1e300];
    values.extend(
        THRESHOLDS.iter().flat_map(|&threshold| [threshold.next_down(), threshold, threshold.next_up()]),
    );
    let texts: Vec<Option<&str>> =
        CATEGORIES.into_iter().chain(["", "fp1", "unseen"]).map(Some).chain([None]).collect();
    let random = &mut seeded(2, 0);
    let probe = |_| Probe {
        numbers: [(); 4].map(|()| *values.choose(random).unwrap()),
        text: *texts.choose(random).unwrap(),
        flag: *[None, Some(false), Some(true)].choose(random).unwrap(),
        among: some_algorithms(random),
    };
    (0..1500).map(probe).collect()
}

impl Probe {
    /// As the library takes it.
    pub fn values(&self, named: &NamedTree) -> Vec<f64> {
        let text = FeatureValue::Category(self.text.unwrap_or(""))
            .code("", named.features[TEXT].categories.as_deref())
            .unwrap();
        self.numbers.into_iter().chain([text, self.flag.map_or(f64::NAN, f64::from)]).collect()
    }
}
