//! A message for an agent, from the command line and from standard input.

use std::io::{self, IsTerminal, Read};

use anyhow::{Context, Result, ensure};
use lastword::limits::MAX_TEXT_BYTES;

/// In place of a message: read it from standard input.
pub const FROM_STDIN: &str = "-";

pub fn message(argument: &str, adds_stdin: bool) -> Result<String> {
    let own = if argument == FROM_STDIN { "" } else { argument };
    let mut piped = Vec::new();
    if adds_stdin || argument == FROM_STDIN {
        io::stdin().take(MAX_TEXT_BYTES as u64 + 1).read_to_end(&mut piped)?;
    }
    let gap = if own.is_empty() || piped.is_empty() { "" } else { "\n\n" };
    ensure!(
        own.len() + gap.len() + piped.len() <= MAX_TEXT_BYTES,
        "the prompt is over {MAX_TEXT_BYTES} bytes; shorten it"
    );
    let piped = String::from_utf8(piped).context("the prompt must be UTF-8 text")?;
    let message = [own, gap, &piped].map(|part| part.trim_start_matches('\u{feff}')).concat();
    ensure!(!message.trim().is_empty(), "the prompt is empty; say what the agent should do");
    Ok(message)
}

/// Whether standard input has something that nobody has read. It stays there.
pub fn is_waiting() -> bool {
    !io::stdin().is_terminal() && crate::system::has_piped_input()
}
