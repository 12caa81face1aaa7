//! Holds the commands and flags against their listing in `schema`.

/// Every command with its flags and their values, one per line, for the listing that guards the interface.
fn listing() -> String {
    let mut root = super::definition();
    root.build();
    let mut lines = Vec::new();
    for command in root.get_subcommands().filter(|command| command.get_name() != "help").chain([&root]) {
        let is_root = command.has_subcommands();
        lines.push(command.get_name().to_owned());
        for argument in command
            .get_arguments()
            .filter(|argument| is_root || !argument.is_global_set() && argument.get_id() != "help")
        {
            let short = argument.get_short().map(|letter| format!(" -{letter}")).unwrap_or_default();
            let values: Vec<String> =
                argument.get_possible_values().iter().map(|value| value.get_name().into()).collect();
            let values = if argument.get_action().takes_values() && !values.is_empty() {
                format!(" [{}]", values.join(" "))
            } else {
                String::new()
            };
            lines.push(format!("{}{short} {argument}{values}", command.get_name()));
        }
    }
    lines.sort();
    lines.join("\n") + "\n"
}

#[test]
fn the_command_line_is_as_listed() {
    let path = concat!(env!("CARGO_MANIFEST_DIR"), "/schema/command-line.txt");
    if std::env::var_os("WHICHALGO_BLESS").is_some() {
        std::fs::write(path, listing()).unwrap();
    }
    assert_eq!(std::fs::read_to_string(path).unwrap(), listing(), "if this is meant, set WHICHALGO_BLESS=1");
}
