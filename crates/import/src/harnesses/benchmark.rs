//! One benchmark as its harness reports it, before anything is said about tasks, algorithms and problems.

use super::sizes;

#[derive(Clone, Default)]
pub(super) struct Benchmark {
    /// Its line in the file, or 0.
    pub line: u64,
    /// The name without what the harness adds, as in `Sort/radix/1024`.
    pub name: String,
    /// The name as the harness prints it, as in `BenchmarkSort/radix/1024`.
    pub full_name: String,
    /// The class, package or group that holds it.
    pub scope: Option<String>,
    pub rivalry: Rivalry,
    /// Whether the harness sets it against another function, as BenchmarkDotNet does with a baseline.
    pub is_compared: bool,
    pub function: String,
    pub arguments: Vec<Argument>,
    /// The problem, where the harness names one itself.
    pub problem: Option<String>,
    /// How much input it was given, such as Criterion's throughput. It is a feature where no argument is a size.
    pub amount: Option<Amount>,
    pub samples: Vec<Sample>,
    pub origin: Origin,
}

/// Whether the functions of one scope do the same job.
#[derive(Clone, Copy, Default, PartialEq, Eq, PartialOrd, Ord)]
pub(super) enum Rivalry {
    /// The user put them together to compare them.
    Declared,
    /// They are commands, which the harness compares, and whose words follow no convention.
    Commands,
    /// They are members of one class.
    Likely,
    /// They share only a file or a package, so they do if they share arguments too.
    #[default]
    IfSameArguments,
    /// They do different jobs, whatever arguments they share.
    Unlikely,
    /// Each is a group of its own.
    Never,
}

#[derive(Clone)]
pub(super) struct Amount {
    pub unit: &'static str,
    pub count: f64,
}

/// Where and when a benchmark ran.
#[derive(Clone, Default)]
pub(super) struct Origin {
    pub commit: Option<String>,
    /// Seconds since 1970, by which commits are put in order.
    pub time: Option<f64>,
    pub machine: Option<String>,
}

#[derive(Clone)]
pub(super) struct Argument {
    /// Empty where the harness gives only the value.
    pub name: String,
    pub value: String,
    pub role: Role,
    pub written: Written,
}

#[derive(Clone, Copy, PartialEq)]
pub(super) enum Role {
    /// Nothing is known of it yet.
    Open,
    /// A word in a path, where the first names the algorithm by convention.
    PathWord,
    /// A word among others whose order means nothing.
    LooseWord,
    Input,
    Algorithm,
    /// How the harness ran it, such as the threads. The default value is left out of the problem's name.
    Setting {
        is_default: bool,
    },
}

/// Which of a benchmark's names shows an argument. A pattern for that name takes the argument's place.
#[derive(Clone, Copy, PartialEq, PartialOrd)]
pub(super) enum Written {
    InName,
    InFullName,
    Apart,
}

#[derive(Clone, Default, PartialEq)]
pub(super) struct Sample {
    /// For one call.
    pub seconds: Option<f64>,
    pub metrics: Vec<(String, f64)>,
    pub status: Option<Status>,
}

#[derive(Clone, PartialEq)]
pub(super) struct Status {
    pub word: String,
    pub succeeded: bool,
}

impl Benchmark {
    /// A function of this name, with no arguments yet.
    pub fn new(function: &str) -> Self {
        Self {
            name: function.into(),
            full_name: function.into(),
            function: function.into(),
            ..Self::default()
        }
    }

    /// A name such as `sort/radix/1024`: a function, and then its arguments.
    pub fn from_path(path: &str) -> Self {
        let mut segments = path.split('/');
        let function = segments.next().filter(|first| !first.is_empty()).unwrap_or(path);
        let arguments = segments.flat_map(Argument::in_segment).collect();
        Self { function: function.into(), arguments, ..Self::new(path) }
    }

    /// A method of a class, from a name such as `org.demo.Codec.fast`.
    pub fn from_dotted(full_name: &str) -> Self {
        let mut parts = full_name.rsplit('.');
        let function = parts.next().unwrap_or(full_name);
        let class = parts.next();
        Self {
            name: class.map_or(function.into(), |class| format!("{class}.{function}")),
            full_name: full_name.into(),
            scope: class.map(Into::into),
            ..Self::new(function)
        }
    }

    /// Equal for the entries of one benchmark, however often it ran.
    pub fn identity(&self) -> String {
        let arguments: Vec<_> =
            self.arguments.iter().map(|argument| (&argument.name, &argument.value)).collect();
        format!("{:?}", (&self.scope, &self.full_name, &self.problem, arguments))
    }
}

impl Argument {
    /// A parameter that the harness keeps beside the name.
    pub fn parameter(name: &str, value: &str) -> Self {
        Self { name: name.into(), value: value.into(), role: Role::Open, written: Written::Apart }
    }

    pub fn setting(name: &str, value: &str, is_default: bool) -> Self {
        Self { role: Role::Setting { is_default }, ..Self::parameter(name, value) }
    }

    pub fn threads(count: u64) -> Self {
        Self::setting("threads", &count.to_string(), count == 1)
    }

    /// What stands between two slashes: `radix`, `1024`, `512x512`, `n=100` or `rows=3,cols=4`.
    pub fn in_segment(segment: &str) -> Vec<Self> {
        let in_name = |(name, value): (&str, &str)| Self {
            name: name.into(),
            value: value.trim().into(),
            role: if name.is_empty() { Role::PathWord } else { Role::Open },
            written: Written::InName,
        };
        let parts = segment.split([',', ' ', ';', '&']).filter(|part| !part.is_empty());
        let pairs = parts.map(key_and_value).collect::<Option<Vec<_>>>();
        let pairs = pairs
            .or_else(|| Some(vec![key_and_value(segment).or_else(|| sizes::labelled(segment))?]))
            .or_else(|| Some(sizes::dimensions(segment)?.into_iter().map(|size| ("", size)).collect()))
            .unwrap_or_else(|| vec![("", segment)]);
        pairs.into_iter().map(in_name).collect()
    }

    pub fn number(&self) -> Option<f64> {
        sizes::parse(&self.value)
    }

    pub fn is_setting(&self) -> bool {
        matches!(self.role, Role::Setting { .. })
    }
}

/// `n=100` and `n:100`, but not `std::sort`.
pub(super) fn key_and_value(text: &str) -> Option<(&str, &str)> {
    let (key, value) = text.split_once(['=', ':'])?;
    let is_name = key.starts_with(char::is_alphabetic)
        && key.chars().all(|letter| letter.is_alphanumeric() || matches!(letter, '_' | '-'));
    (is_name && !value.is_empty() && !value.starts_with(':')).then_some((key, value))
}

impl Sample {
    pub fn timed(seconds: f64) -> Self {
        Self { seconds: Some(seconds), ..Self::default() }
    }

    pub fn failed(word: &str) -> Self {
        Self { status: Some(Status { word: word.into(), succeeded: false }), ..Self::default() }
    }

    /// Adds a metric, if it was measured.
    pub fn with(mut self, metric: &str, value: Option<f64>) -> Self {
        self.metrics.extend(value.filter(|value| value.is_finite()).map(|value| (metric.into(), value)));
        self
    }
}
