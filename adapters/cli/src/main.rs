//! The `lastword` command.

fn main() -> std::process::ExitCode {
    lastword_cli::main()
}
