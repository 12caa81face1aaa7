//! Flags for the settings that the library declares.

use clap::builder::{PossibleValuesParser, TypedValueParser};
use clap::{Arg, ArgAction, ArgMatches, Command};
use whichalgo::frontend::{Arity, Setting, ValueType, offered};

/// Gives a command the flags of its settings.
pub(super) fn add_settings(command: Command) -> Command {
    let settings = offered(command.get_name());
    command.args(settings.iter().map(flag))
}

fn flag(setting: &Setting) -> Arg {
    let mut flag = Arg::new(setting.name)
        .long(setting.name.replace('_', "-"))
        .help(setting.help.trim_end_matches('.').to_owned())
        .help_heading(setting.heading);
    if let Ok(letter) = setting.name.parse::<char>() {
        flag = flag.short(letter);
    }
    if setting.value == ValueType::Flag {
        return flag.action(ArgAction::SetTrue);
    }
    let flag = flag.value_name(setting.placeholder).allow_negative_numbers(true);
    let flag = match setting.arity {
        Arity::One => flag,
        Arity::List => flag.action(ArgAction::Append).value_delimiter(','),
        Arity::Repeated => flag.action(ArgAction::Append),
    };
    let check = setting.check;
    let checked = move |word: &str| check(word).map(|()| word.to_owned());
    match &setting.value {
        ValueType::Choice(names) => flag.value_parser(PossibleValuesParser::new(names)),
        ValueType::FlagOrText => flag.num_args(0..=1).require_equals(true).default_missing_value(""),
        // A status may be `-1`.
        ValueType::Pair => flag.allow_hyphen_values(true).value_parser(checked),
        _ => flag.value_parser(checked),
    }
}

/// The words given for a setting, if its flag was.
pub(super) fn words(matches: &ArgMatches, setting: &Setting) -> Option<Vec<String>> {
    if setting.value == ValueType::Flag {
        return matches.get_flag(setting.name).then(|| vec!["true".into()]);
    }
    Some(matches.get_many::<String>(setting.name)?.cloned().collect())
}

/// Parses one of a choice's names, and lists them in the help.
pub(super) fn one_of<T: Copy + Send + Sync + 'static>(
    all: &'static [T],
    name: fn(T) -> &'static str,
) -> impl TypedValueParser<Value = T> {
    let chosen =
        move |text: String| all.iter().copied().find(|&choice| name(choice) == text).ok_or("no such choice");
    PossibleValuesParser::new(all.iter().map(|&choice| name(choice))).try_map(chosen)
}

/// Applies a setter if its flag was given.
pub(super) fn set_if_given<B, T>(builder: B, value: Option<T>, set: impl FnOnce(B, T) -> B) -> B {
    match value {
        Some(value) => set(builder, value),
        None => builder,
    }
}
