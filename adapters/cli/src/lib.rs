//! The inside of the `lastword` command. It is a library only so that it can be fuzzed, and may
//! change in any release.

mod amounts;
mod lines;
mod maintain;
mod serve;
mod terminal;
mod trace;

#[cfg(unix)]
mod control;
#[cfg(unix)]
mod run;
#[cfg(unix)]
mod scripted;
#[cfg(unix)]
mod status;
#[cfg(unix)]
mod stop;
#[cfg(unix)]
mod stores;
#[cfg(unix)]
mod tour;
#[cfg(unix)]
mod transport;

use std::io;
use std::process::ExitCode;

use clap::Parser;

pub use serve::converse;

#[cfg(unix)]
const TOOL_RELAY: &str = "tool-relay";

/// Runs coding agents, and always says what became of each turn.
#[derive(Parser)]
#[command(name = "lastword", version)]
enum Cli {
    /// Show what lastword does, with real crashes. Needs no account or network
    #[cfg(unix)]
    Tour,
    /// Run one turn of an agent, one task of a worker, or a team
    #[cfg(unix)]
    Run(Box<run::Arguments>),
    /// Settle what dead hosts left, and list the sessions
    #[cfg(unix)]
    Status(status::Arguments),
    /// Stop a session that runs in another terminal
    #[cfg(unix)]
    Stop(stop::Arguments),
    /// Speak JSON-RPC on standard input and output, for hosts in any language
    Serve(serve::Arguments),
    /// Say what became of each turn in a recording of an agent's traffic
    Trace(trace::Arguments),
    /// Check every record of a store, and compare its snapshots with replay
    Verify(maintain::Verify),
    /// Make a consistent copy of a store, even while a host writes to it
    Backup(maintain::Copy),
    /// Erase forgotten sessions from the disk, and drop old history if asked to
    Compact(maintain::Compact),
    /// Write what can be saved of a damaged store to a new one, and list what cannot
    Salvage(maintain::Copy),
    /// Serve a worker's or an orchestrator's tools. Agents start this by themselves
    #[cfg(unix)]
    #[command(name = TOOL_RELAY, hide = true)]
    ToolRelay { socket: std::path::PathBuf },
    #[cfg(unix)]
    #[command(name = scripted::SUBCOMMAND, hide = true)]
    Scripted(scripted::Arguments),
}

/// Runs the command that the arguments name.
pub fn main() -> ExitCode {
    let succeeded = |()| ExitCode::SUCCESS;
    let result = match Cli::parse() {
        #[cfg(unix)]
        Cli::Tour => tour::main().map(succeeded),
        #[cfg(unix)]
        Cli::Run(arguments) => run::main(*arguments),
        #[cfg(unix)]
        Cli::Status(arguments) => status::main(arguments),
        #[cfg(unix)]
        Cli::Stop(arguments) => stop::main(arguments).map(succeeded),
        Cli::Serve(arguments) => serve::main(arguments).map(succeeded),
        Cli::Trace(arguments) => trace::main(arguments).map(succeeded),
        Cli::Verify(arguments) => maintain::verify(arguments).map(succeeded),
        Cli::Backup(arguments) => maintain::backup(arguments).map(succeeded),
        Cli::Compact(arguments) => maintain::compact(arguments).map(succeeded),
        Cli::Salvage(arguments) => maintain::salvage(arguments).map(succeeded),
        #[cfg(unix)]
        Cli::ToolRelay { socket } => {
            let relayed = lastword::supervisor::relay_tools(&socket, io::stdin(), io::stdout());
            anyhow::Context::with_context(relayed, || format!("cannot relay to {socket:?}"))
                .map(succeeded)
        }
        #[cfg(unix)]
        Cli::Scripted(_) => scripted::main().map(succeeded),
    };
    result.unwrap_or_else(|error| {
        // Whoever closed the pipe has read all that they wanted.
        if error.downcast_ref().is_none_or(|it: &io::Error| it.kind() != io::ErrorKind::BrokenPipe)
        {
            terminal::warn(format_args!("{error:#}"));
        }
        ExitCode::FAILURE
    })
}
