//! The `whichalgo` command: a thin layer on the library's public API.

mod cli;

fn main() -> std::process::ExitCode {
    cli::run(std::env::args_os()).into()
}
