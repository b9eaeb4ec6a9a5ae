//! A run in the background. It is this program again, with its plan on standard input.

use std::fs::File;
use std::io::{self, BufRead, BufReader, Write};
use std::process::{Command, ExitCode, Stdio};

use anyhow::{Context, Result, bail};
use rustix::stdio::{dup2_stderr, dup2_stdin, dup2_stdout};

use super::{Audience, Plan};
use crate::exits::AlreadySaid;

pub const SUBCOMMAND: &str = "run-detached";
const GAVE_WAY: u8 = 75;

/// Returns once the run's message is durable and its socket answers, or it had nothing to do. Until
/// then it has this program's standard error. False if it gave way to another run.
pub fn detach(plan: &Plan) -> Result<bool> {
    let this = std::env::current_exe().context("cannot find this program's own file")?;
    let mut command = Command::new(this);
    command.arg(SUBCOMMAND).stdin(Stdio::piped()).stdout(Stdio::piped());
    let mut run = command.spawn().context("cannot start the run")?;
    if let Some(mut input) = run.stdin.take() {
        input.write_all(&serde_json::to_vec(plan)?).context("cannot give the run its plan")?;
    }
    if run.stdout.take().and_then(|output| BufReader::new(output).lines().next()).is_some() {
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

pub fn main() -> Result<ExitCode> {
    // Neither the terminal's signals nor its hang-up reach it.
    rustix::process::setsid()?;
    let plan: Plan =
        serde_json::from_reader(io::stdin().lock()).context("cannot read the run's plan")?;
    super::carry_out(&plan, Audience::Detached).or_else(|error| match error.downcast_ref() {
        Some(lastword::Error::Locked { .. }) if plan.gives_way => Ok(GAVE_WAY.into()),
        _ => Err(error),
    })
}

/// Lets [`detach`] return.
pub(super) fn report_ready() -> io::Result<()> {
    let nowhere = File::options().read(true).write(true).open("/dev/null")?;
    dup2_stdin(&nowhere)?;
    dup2_stderr(&nowhere)?;
    // If whoever started it has gone, the message is stored all the same.
    let _ = writeln!(io::stdout(), "ready");
    Ok(dup2_stdout(&nowhere)?)
}
