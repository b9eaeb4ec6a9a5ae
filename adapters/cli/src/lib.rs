//! The inside of the `lastword` command. It is a library only so that it can be fuzzed, and may
//! change in any release.

mod amounts;
mod colours;
mod explain;
mod log;
mod maintain;
mod serve;
mod stores;
mod terminal;
mod timeline;
mod trace;

#[cfg(unix)]
mod control;
#[cfg(unix)]
mod hosting;
#[cfg(unix)]
mod run;
#[cfg(unix)]
mod scripted;
#[cfg(unix)]
mod sdk;
#[cfg(unix)]
mod status;
#[cfg(unix)]
mod stop;
#[cfg(unix)]
mod tour;
#[cfg(unix)]
mod transport;

use std::io::{self, Write};
use std::process::ExitCode;

use anyhow::{Context, Result};
use clap::{CommandFactory, Parser};
use tracing_subscriber::filter::LevelFilter;
use tracing_subscriber::fmt::format::FmtSpan;

pub use serve::converse;

#[cfg(unix)]
const TOOL_RELAY: &str = "tool-relay";

const EXAMPLES: &str = r#"Examples:
  lastword tour                                   See it work
  lastword run --session fix "Fix the build."     Run Claude Code
  lastword explain fix                            Why does its turn say that?

LASTWORD_LOG=debug shows what the store does. NO_COLOR=1 turns colour off."#;

/// Runs coding agents, and always says what became of each turn.
#[derive(Parser)]
#[command(name = "lastword", version, after_help = EXAMPLES)]
enum Cli {
    /// Show what lastword does, with real crashes. Needs no account or network
    #[cfg(unix)]
    Tour,
    /// Run one turn of an agent, one task of a worker, or a team
    #[cfg(unix)]
    Run(Box<run::Arguments>),
    /// Settle what dead hosts left, and list the sessions
    #[cfg(unix)]
    #[command(
        after_help = "Examples:\n  lastword status\n  lastword status --data postgres://app@db/books --json"
    )]
    Status(status::Arguments),
    /// Stop a session that runs in another terminal
    #[cfg(unix)]
    #[command(after_help = "Examples:\n  lastword stop fix\n  lastword stop port/tests --close")]
    Stop(stop::Arguments),
    /// Say why a turn reads as it does, why a wrap-up did or did not follow, and why the queue is held
    #[command(after_help = explain::EXAMPLES)]
    Explain(explain::Arguments),
    /// Print what was stored, in sentences
    #[command(after_help = log::EXAMPLES)]
    Log(log::Arguments),
    /// Draw the sessions' turns, stops, crashes and reports as one HTML page
    #[command(after_help = timeline::EXAMPLES)]
    Timeline(timeline::Arguments),
    /// Speak JSON-RPC on standard input and output, for hosts in any language
    #[command(after_help = serve::EXAMPLES)]
    Serve(Box<serve::Arguments>),
    /// Print the JSON Schema of what `serve` speaks
    #[command(after_help = "Example:\n  lastword schema > protocol.schema.json")]
    Schema,
    /// Say what became of each turn in a recording of an agent's traffic
    #[command(after_help = "Example:\n  lastword trace --agent claude traffic.jsonl")]
    Trace(trace::Arguments),
    /// Check every record of a store, and compare its snapshots with replay
    #[command(after_help = "Example:\n  lastword verify --data ./state")]
    Verify(stores::Named),
    /// Make a consistent copy of a store, even while a host writes to it
    #[command(after_help = "Example:\n  lastword backup --data ./state --to ./state-monday")]
    Backup(maintain::Backup),
    /// Copy a store between folders and databases, and verify the copy. No host may have it open
    #[command(after_help = "Examples:
  lastword copy --data ./state --to postgres://app@db/books --to-store team-7
  lastword copy --data postgres://app@db/books --store team-7 --to ./state")]
    Copy(maintain::Copy),
    /// Erase forgotten sessions from the disk, and drop old history if asked to
    #[command(after_help = "Example:\n  lastword compact --data ./state --keep-for 30days")]
    Compact(maintain::Compact),
    /// Write what can be saved of a damaged store to a new one, and list what cannot
    #[command(after_help = "Example:\n  lastword salvage --data ./state --to ./state-saved")]
    Salvage(maintain::Salvage),
    /// Print a shell's completions for this command
    #[command(after_help = "Examples:
  source <(lastword completions bash)
  lastword completions fish > ~/.config/fish/completions/lastword.fish")]
    Completions { shell: clap_complete::Shell },
    /// Serve a worker's or an orchestrator's tools. Agents start this by themselves
    #[cfg(unix)]
    #[command(name = TOOL_RELAY, hide = true)]
    ToolRelay { socket: std::path::PathBuf },
    /// Keep an agent's pipes while it has no host. Hosts start this by themselves
    #[cfg(unix)]
    #[command(hide = true)]
    Hold,
    #[cfg(unix)]
    #[command(name = scripted::SUBCOMMAND, hide = true)]
    Scripted(scripted::Arguments),
    /// Run Claude Code for both a supervisor and a host's client of the Claude Agent SDK
    #[cfg(unix)]
    #[command(hide = true)]
    SdkBridge {
        #[arg(allow_hyphen_values = true, trailing_var_arg = true)]
        arguments: Vec<String>,
    },
}

/// Runs the command that the arguments name.
pub fn main() -> ExitCode {
    #[cfg(unix)]
    if let Some(result) = sdk::client::main_if_started_by_sdk() {
        return exit_code(result);
    }
    let command =
        Cli::try_parse().unwrap_or_else(|error| match terminal::redacted(error.to_string()) {
            same if same == error.to_string() => error.exit(),
            other => clap::Error::raw(error.kind(), other.trim_start_matches("error: ")).exit(),
        });
    exit_code(carry_out(command))
}

fn exit_code(result: Result<ExitCode>) -> ExitCode {
    result.unwrap_or_else(|error| {
        // Whoever closed the pipe has read all that they wanted.
        if error.downcast_ref().is_none_or(|it: &io::Error| it.kind() != io::ErrorKind::BrokenPipe)
        {
            terminal::warn(format_args!("{error:#}"));
        }
        ExitCode::FAILURE
    })
}

fn carry_out(command: Cli) -> Result<ExitCode> {
    if let Ok(level) = std::env::var("LASTWORD_LOG") {
        let level: LevelFilter = level.parse().context("cannot use LASTWORD_LOG")?;
        let printer = tracing_subscriber::fmt().with_max_level(level).with_writer(io::stderr);
        printer.with_span_events(FmtSpan::CLOSE).init();
    }
    let succeeded = |()| ExitCode::SUCCESS;
    match command {
        #[cfg(unix)]
        Cli::Tour => tour::main().map(succeeded),
        #[cfg(unix)]
        Cli::Run(arguments) => run::main(*arguments),
        #[cfg(unix)]
        Cli::Status(arguments) => status::main(arguments),
        #[cfg(unix)]
        Cli::Stop(arguments) => stop::main(arguments).map(succeeded),
        Cli::Serve(arguments) => serve::main(*arguments).map(succeeded),
        Cli::Explain(arguments) => explain::main(arguments).map(succeeded),
        Cli::Log(arguments) => log::main(arguments).map(succeeded),
        Cli::Timeline(arguments) => timeline::main(arguments).map(succeeded),
        Cli::Schema => {
            print(format!("{:#}\n", lastword_protocol::schema::of_protocol()).as_bytes())
        }
        Cli::Completions { shell } => {
            // The generator panics if it cannot write.
            let mut script = Vec::new();
            clap_complete::generate(shell, &mut Cli::command(), "lastword", &mut script);
            print(&script)
        }
        Cli::Copy(arguments) => maintain::copy(arguments).map(succeeded),
        Cli::Trace(arguments) => trace::main(arguments).map(succeeded),
        Cli::Verify(arguments) => maintain::verify(arguments).map(succeeded),
        Cli::Backup(arguments) => maintain::backup(arguments).map(succeeded),
        Cli::Compact(arguments) => maintain::compact(arguments).map(succeeded),
        Cli::Salvage(arguments) => maintain::salvage(arguments).map(succeeded),
        #[cfg(unix)]
        Cli::ToolRelay { socket } => {
            let relayed = lastword::supervisor::relay_tools(&socket, io::stdin(), io::stdout());
            relayed.with_context(|| format!("cannot relay to {socket:?}")).map(succeeded)
        }
        #[cfg(unix)]
        Cli::Hold => Ok(lastword::supervisor::hold().map(succeeded)?),
        #[cfg(unix)]
        Cli::Scripted(_) => scripted::main().map(succeeded),
        #[cfg(unix)]
        Cli::SdkBridge { arguments } => sdk::bridge::main(arguments),
    }
}

fn print(bytes: &[u8]) -> Result<ExitCode> {
    io::stdout().write_all(bytes)?;
    Ok(ExitCode::SUCCESS)
}
