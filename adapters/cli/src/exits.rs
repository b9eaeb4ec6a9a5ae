//! How a command's errors become words and an exit code.

use std::io;
use std::process::ExitCode;

use anyhow::Result;

use crate::terminal;

/// Arguments that do not go together, where the parser cannot tell. It exits with 2, as the parser does.
#[derive(Debug, thiserror::Error)]
#[error("{0}")]
pub struct Misuse(pub String);

/// A failure that another process has reported already.
#[derive(Debug, thiserror::Error)]
#[error("the run could not start")]
pub struct AlreadySaid;

pub fn exit_code(result: Result<ExitCode>) -> ExitCode {
    result.unwrap_or_else(|error| {
        // Whoever closed the pipe has read all that they wanted.
        let is_closed_pipe = |it: &io::Error| it.kind() == io::ErrorKind::BrokenPipe;
        if !error.downcast_ref().is_some_and(is_closed_pipe) && !error.is::<AlreadySaid>() {
            terminal::warn(format_args!("{error:#}"));
        }
        if error.is::<Misuse>() { 2.into() } else { ExitCode::FAILURE }
    })
}

/// One that fails is reported, and does not keep the others from their turn.
pub fn each<T>(
    items: impl IntoIterator<Item = Result<T>>,
    mut act: impl FnMut(T) -> Result<()>,
) -> ExitCode {
    let errors = items.into_iter().filter_map(|item| item.and_then(&mut act).err());
    errors.fold(ExitCode::SUCCESS, |_, error| exit_code(Err(error)))
}
