//! Configurations as points, and how alike two of them are.

use std::collections::BTreeMap;

use whichalgo_core::algorithm::{Configuration, ParameterValue};
use whichalgo_core::stats::summary::{quantile, share_below, sorted_known};

/// The covariance that any two members of a family have.
const FAMILY_VARIANCE: f64 = 0.5;
/// What only an algorithm's own runs can tell. It also keeps covariance matrices positive definite.
const NAME_VARIANCE: f64 = 0.05;
/// How fast the kernel falls with the mean squared distance over a family's parameters.
const STEEPNESS: f64 = 5.0;
/// Among more parameters than this, the mean distance blurs the few that matter. The covariance is then partly a
/// sum over single parameters.
const RESOLVED_PARAMETERS: f64 = 5.0;
/// How fast the kernel falls with the squared distance in a single parameter.
const SINGLE_STEEPNESS: f32 = 10.0;
/// The squared distance between two categories, where a parameter's numbers span 1.
const CATEGORY_DISTANCE: f32 = 0.5;
const MOST_QUANTILES: usize = 65;

/// What kind of value a parameter has.
#[derive(Clone, Copy, Debug, PartialEq)]
enum Kind {
    Absent,
    Number,
    Category(u32),
    UnseenCategory,
}

#[derive(Clone, Copy, Debug)]
struct Coordinate {
    kind: Kind,
    /// A number's place among the stored ones, from 0 to 1, whatever their scale. Anything else is at 0.5.
    place: f32,
}

/// A configuration among those of its family.
#[derive(Clone, Debug)]
pub struct Point {
    /// The column of a stored algorithm. Other points have higher numbers.
    pub(super) id: usize,
    /// Nothing for an algorithm that is like no other.
    pub(super) family: Option<usize>,
    coordinates: Vec<Coordinate>,
}

impl Point {
    pub(super) const VARIANCE: f64 = FAMILY_VARIANCE + 1.0 + NAME_VARIANCE;

    pub(super) fn covariance(&self, other: &Self) -> f64 {
        if self.id == other.id {
            return Self::VARIANCE;
        }
        if self.family.is_none() || self.family != other.family {
            return 0.0;
        }
        let mut total_distance = 0.0;
        let mut kernel_sum = 0.0;
        for (own, other) in self.coordinates.iter().zip(&other.coordinates) {
            let apart = own.place - other.place;
            let distance = apart * apart + if own.kind == other.kind { 0.0 } else { CATEGORY_DISTANCE };
            total_distance += distance;
            kernel_sum += 1.0 / (1.0 + SINGLE_STEEPNESS * distance);
        }
        let parameters = self.coordinates.len().max(1) as f64;
        let joint = libm::exp(-STEEPNESS * f64::from(total_distance) / parameters);
        let single = f64::from(kernel_sum) / parameters;
        let joint_share = (RESOLVED_PARAMETERS / parameters).min(1.0);
        FAMILY_VARIANCE + joint_share * joint + (1.0 - joint_share) * single
    }
}

/// The values that one parameter takes in one family.
#[derive(Debug, Default)]
struct Domain {
    /// The distinct numbers in order, or quantiles of them.
    numbers: Vec<f64>,
    categories: BTreeMap<String, u32>,
    /// How many configurations have the parameter.
    uses: usize,
}

impl Domain {
    fn add(&mut self, value: &ParameterValue) {
        self.uses += 1;
        match value.as_number() {
            Some(number) => self.numbers.push(number),
            None => {
                let next = self.categories.len() as u32;
                self.categories.entry(value.to_string()).or_insert(next);
            }
        }
    }

    fn finish(&mut self) {
        let mut distinct = sorted_known(self.numbers.iter().copied());
        distinct.dedup();
        if distinct.len() > MOST_QUANTILES {
            let at = |step: usize| quantile(&distinct, step as f64 / (MOST_QUANTILES - 1) as f64);
            distinct = (0..MOST_QUANTILES).map(at).collect();
        }
        self.numbers = distinct;
    }

    fn varies_among(&self, members: usize) -> bool {
        self.numbers.len() + self.categories.len() > 1 || self.uses < members
    }

    fn coordinate(&self, value: Option<&ParameterValue>) -> Coordinate {
        let kind = match value {
            None => Kind::Absent,
            Some(ParameterValue::Number(_) | ParameterValue::WholeFloat(_)) => Kind::Number,
            Some(other) => {
                self.categories.get(&other.to_string()).map_or(Kind::UnseenCategory, |&id| Kind::Category(id))
            }
        };
        let count = self.numbers.len() as f64;
        let place = match value.and_then(ParameterValue::as_number) {
            Some(number) if count > 1.0 => (share_below(&self.numbers, number) * (count - 1.0) + 0.5) / count,
            _ => 0.5,
        };
        Coordinate { kind, place: place as f32 }
    }
}

#[derive(Debug, Default)]
struct Family {
    position: usize,
    members: usize,
    axes: BTreeMap<String, Domain>,
}

/// The configurations of a scope's algorithms. No result has a part in them.
#[derive(Debug)]
pub struct Configurations {
    /// Configurations that name no family share one.
    families: BTreeMap<Option<String>, Family>,
    /// By algorithm.
    pub points: Vec<Point>,
}

impl Configurations {
    /// From one configuration per algorithm, which is empty where none is stored. Nothing if all are.
    pub fn new(configurations: &[Configuration]) -> Option<Self> {
        let mut families = BTreeMap::<Option<String>, Family>::new();
        for configuration in configurations.iter().filter(|configuration| !configuration.is_empty()) {
            let family = families.entry(configuration.family.clone()).or_default();
            family.members += 1;
            for (name, value) in &configuration.parameters {
                family.axes.entry(name.clone()).or_default().add(value);
            }
        }
        for (position, family) in families.values_mut().enumerate() {
            family.position = position;
            family.axes.values_mut().for_each(Domain::finish);
        }
        let mut space = Self { families, points: Vec::new() };
        let points =
            configurations.iter().enumerate().map(|(id, configuration)| space.point(id, configuration));
        space.points = points.collect();
        (!space.families.is_empty()).then_some(space)
    }

    /// The point of a configuration that is not stored. Each of those in a query needs a `number` of its own.
    pub fn new_point(&self, number: usize, configuration: &Configuration) -> Point {
        self.point(self.points.len() + number, configuration)
    }

    /// The stored family that a configuration without one belongs to: the only one that has most of its parameters.
    pub fn family_for(&self, configuration: &Configuration) -> Option<String> {
        let shared = |family: &Family| {
            configuration.parameters.keys().filter(|&name| family.axes.contains_key(name)).count()
        };
        let most = self.families.values().map(shared).max().filter(|&most| most > 0)?;
        let mut fitting = self.families.iter().filter(|(_, family)| shared(family) == most);
        let (name, _) = fitting.next()?;
        if fitting.next().is_none() { name.clone() } else { None }
    }

    /// Those of a configuration's parameters that its family never had, or nothing if the family is unknown.
    pub fn unknown_parameters<'a>(&self, configuration: &'a Configuration) -> Option<Vec<&'a str>> {
        let family = self.family(configuration)?;
        let names = configuration.parameters.keys().map(String::as_str);
        Some(names.filter(|&name| !family.axes.contains_key(name)).collect())
    }

    /// A configuration's words that its family never had for that parameter, each as `name=value`.
    pub fn unseen_values(&self, configuration: &Configuration) -> Vec<String> {
        let Some(family) = self.family(configuration) else { return Vec::new() };
        let is_unseen = |(name, value): &(&String, &ParameterValue)| {
            family
                .axes
                .get(*name)
                .is_some_and(|axis| axis.coordinate(Some(value)).kind == Kind::UnseenCategory)
        };
        configuration
            .parameters
            .iter()
            .filter(is_unseen)
            .map(|(name, value)| format!("{name}={value}"))
            .collect()
    }

    /// About how much memory it takes.
    pub fn bytes(&self) -> usize {
        self.points.iter().map(|point| size_of_val(point) + size_of_val(&*point.coordinates)).sum()
    }

    fn family(&self, configuration: &Configuration) -> Option<&Family> {
        self.families.get(&configuration.family).filter(|_| !configuration.is_empty())
    }

    fn point(&self, id: usize, configuration: &Configuration) -> Point {
        let Some(family) = self.family(configuration) else {
            return Point { id, family: None, coordinates: Vec::new() };
        };
        let varying = family.axes.iter().filter(|(_, axis)| axis.varies_among(family.members));
        let coordinates = varying.map(|(name, axis)| axis.coordinate(configuration.parameters.get(name)));
        Point { id, family: Some(family.position), coordinates: coordinates.collect() }
    }
}
