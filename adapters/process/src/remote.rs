//! Writes a command in the form that a transport takes to another machine.

use std::ffi::OsStr;
use std::process::Command;

/// The command as a line for a POSIX shell, which runs it in `folder` with the variables that it
/// sets, and takes each word of it as plain text.
pub fn remote_line(command: &Command, folder: &str) -> String {
    let quote = |word: &OsStr| format!("'{}'", word.to_string_lossy().replace('\'', r"'\''"));
    let set = |(name, value)| Some(format!("{}={}", quote(name), quote(value?)));
    let variables = command.get_envs().filter_map(set);
    let words = [command.get_program()].into_iter().chain(command.get_args()).map(quote);
    let words: Vec<_> = variables.chain(words).collect();
    format!("cd {} && exec env {}", quote(folder.as_ref()), words.join(" "))
}
