//! A run in the background. It is this program again, with its plan on standard input.

use std::io::{self, BufRead, BufReader, Write};
use std::process::{Command, ExitCode, Stdio};

use anyhow::{Context, Result, bail};
use lastword_process::spawn_detached;

use super::{Audience, Plan};
use crate::exits::AlreadySaid;

pub const SUBCOMMAND: &str = "run-detached";
/// The line after which it says no more. No warning has a control character.
const READY: &str = "\u{6}";
const GAVE_WAY: u8 = 75;

/// Returns once the run's message is durable and its socket answers, or it had nothing to do. Until
/// then its warnings show. False if it gave way to another run.
pub fn detach(plan: &Plan) -> Result<bool> {
    let this = std::env::current_exe().context("cannot find this program's own file")?;
    let mut command = Command::new(this);
    command.arg(SUBCOMMAND);
    let (said, saying) = io::pipe()?;
    let streams = [Stdio::piped(), saying.try_clone()?.into(), saying.into()];
    let mut run = spawn_detached(command, streams).context("cannot start the run")?;
    if let Some(mut input) = run.stdin.take() {
        input.write_all(&serde_json::to_vec(plan)?).context("cannot give the run its plan")?;
    }
    if await_ready(said) {
        // `wait` and `attach` can outlast it, and must not leave a zombie that looks like a live host.
        let _ = crate::threads::spawn(move || run.wait());
        return Ok(true);
    }
    match run.wait()? {
        status if status.success() => Ok(true),
        status if status.code() == Some(GAVE_WAY.into()) => Ok(false),
        status if status.code() == Some(1) => Err(AlreadySaid.into()),
        status => {
            bail!("the run ended as it started ({status}); `lastword status` shows what is stored")
        }
    }
}

/// False if it has exited first. It has no terminal, so its warnings are passed on.
fn await_ready(said: io::PipeReader) -> bool {
    for line in BufReader::new(said).lines().map_while(Result::ok) {
        if line == READY {
            return true;
        }
        let _ = writeln!(io::stderr(), "{line}");
    }
    false
}

pub fn main() -> Result<ExitCode> {
    lastword_process::close_inherited_pipes();
    let plan: Plan =
        serde_json::from_reader(io::stdin().lock()).context("cannot read the run's plan")?;
    super::carry_out(&plan, Audience::Detached).or_else(|error| match error.downcast_ref() {
        Some(lastword::Error::Locked { .. }) if plan.gives_way => Ok(GAVE_WAY.into()),
        _ => Err(error),
    })
}

/// Lets [`detach`] return.
pub(super) fn report_ready() -> io::Result<()> {
    // If whoever started it has gone, the message is stored all the same.
    let _ = writeln!(io::stdout(), "{READY}");
    crate::system::leave_streams()
}
