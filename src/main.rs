//! The `whichalgo` command.

fn main() -> std::process::ExitCode {
    whichalgo::cli::run(std::env::args_os()).into()
}
