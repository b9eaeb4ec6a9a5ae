//! The inside of the `lastword` command. It is a library only so that it can be fuzzed, and may
//! change in any release.

mod amounts;
mod attach;
mod books;
mod colours;
mod control;
mod exits;
mod explain;
mod hosting;
mod input;
mod keyboard;
mod log;
mod maintain;
mod memory;
mod past;
mod prompts;
mod reach;
mod remove;
mod run;
mod runner;
mod screen;
mod scripted;
mod sdk;
mod serve;
mod setup;
mod show;
mod standing;
mod status;
mod stop;
mod stores;
mod system;
mod talk;
mod tally;
mod terminal;
mod threads;
mod timeline;
mod tour;
mod trace;
mod transport;
mod wait;
mod word;

use std::io::{self, Write};
use std::process::ExitCode;

use anyhow::{Context, Result};
use clap::{CommandFactory, FromArgMatches, Parser};
use tracing_subscriber::filter::LevelFilter;
use tracing_subscriber::fmt::format::FmtSpan;

use exits::exit_code;
pub use serve::converse;

const TOOL_RELAY: &str = "tool-relay";

const EXAMPLES: &str = r#"Examples:
  lastword tour                              See it work
  lastword run -s fix "Fix the build."       Run Claude Code
  lastword run -d -s port "Port the tests."  Run it in the background
  lastword status                            What became of each session?"#;
const VARIABLES: &str =
    "LASTWORD_LOG=debug shows what the store does. NO_COLOR=1 turns colour off.";
/// The examples come before the options.
const HELP: &str =
    "{about-with-newline}\n{before-help}{usage-heading} {usage}\n\n{all-args}{after-help}";

/// Runs coding agents, and always says what became of each turn.
#[derive(Parser)]
#[command(name = "lastword", version, before_help = EXAMPLES, after_help = VARIABLES)]
enum Cli {
    /// Show what lastword does, with real crashes. Needs no account or network
    Tour,
    /// Run one turn of an agent, one task of a worker, or a team
    Run(Box<run::Arguments>),
    /// List the sessions and what became of their work, and end what a killed run has left
    #[command(before_help = status::EXAMPLES)]
    Status(status::Arguments),
    /// Print a session's outcome, report, open request and usage
    #[command(before_help = show::EXAMPLES)]
    Show(show::Arguments),
    /// Follow a session that is running
    #[command(before_help = attach::EXAMPLES)]
    Attach(attach::Arguments),
    /// Wait until sessions are over, and exit with their runs' code
    #[command(before_help = wait::EXAMPLES)]
    Wait(wait::Arguments),
    /// Give a session a message
    #[command(before_help = talk::SEND_EXAMPLES)]
    Send(talk::Send),
    /// Answer a session's request or question
    #[command(before_help = talk::ANSWER_EXAMPLES)]
    Answer(talk::Answer),
    /// Carry on work that was cut short, in the background
    #[command(before_help = talk::RESUME_EXAMPLES)]
    Resume(talk::Resume),
    /// Stop sessions that are running
    #[command(before_help = stop::EXAMPLES)]
    Stop(stop::Arguments),
    /// Remove sessions whose work is over
    #[command(before_help = "Example:\n  lastword rm fix port")]
    Rm(remove::Remove),
    /// Remove old sessions
    #[command(before_help = remove::PRUNE_EXAMPLES)]
    Prune(remove::Prune),
    /// Say why a turn ended as it did, and what followed
    #[command(before_help = explain::EXAMPLES)]
    Explain(explain::Arguments),
    /// Print what was stored, in sentences
    #[command(before_help = log::EXAMPLES)]
    Log(log::Arguments),
    /// Draw the sessions' turns, stops, crashes and reports as one HTML page
    #[command(before_help = timeline::EXAMPLES)]
    Timeline(timeline::Arguments),
    /// Speak JSON-RPC on standard input and output, for hosts in any language
    #[command(before_help = serve::EXAMPLES)]
    Serve(Box<serve::Arguments>),
    /// Print the JSON Schema of what `serve` speaks
    #[command(before_help = "Example:\n  lastword schema > protocol.schema.json")]
    Schema,
    /// Say what became of each turn in a recording of an agent's traffic
    #[command(before_help = "Example:\n  lastword trace --agent claude traffic.jsonl")]
    Trace(trace::Arguments),
    /// Check every record of a store, and compare its snapshots with replay
    #[command(before_help = "Example:\n  lastword verify --data ./state")]
    Verify(stores::Named),
    /// Make a consistent copy of a store, even while a host writes to it
    #[command(before_help = "Example:\n  lastword backup --data ./state --to ./state-monday")]
    Backup(maintain::Backup),
    /// Copy a store between folders and databases, and verify the copy. No host may have it open
    #[command(before_help = "Examples:
  lastword copy --data ./state --to postgres://app@db/books --to-store team-7
  lastword copy --data postgres://app@db/books --store team-7 --to ./state")]
    Copy(maintain::Copy),
    /// Erase forgotten sessions from the disk, and drop old history if asked to. No host may have it open
    #[command(before_help = "Example:\n  lastword compact --data ./state --keep-for 30days")]
    Compact(maintain::Compact),
    /// Write what can be saved of a damaged store to a new one, and list what cannot
    #[command(before_help = "Example:\n  lastword salvage --data ./state --to ./state-saved")]
    Salvage(maintain::Salvage),
    /// Print a shell's completions for this command
    #[command(before_help = "Examples:
  source <(lastword completions bash)
  lastword completions fish > ~/.config/fish/completions/lastword.fish")]
    Completions { shell: clap_complete::Shell },
    /// Serve a worker's or an orchestrator's tools. Agents start this by themselves
    #[command(name = TOOL_RELAY, hide = true)]
    ToolRelay { socket: std::path::PathBuf },
    /// Keep an agent's pipes while it has no host. Hosts start this by themselves
    #[command(hide = true)]
    Hold,
    /// Carry out the plan on standard input. `run --detach` starts this by itself
    #[command(name = runner::SUBCOMMAND, hide = true)]
    RunDetached,
    #[command(name = scripted::SUBCOMMAND, hide = true)]
    Scripted(scripted::Arguments),
    /// Run Claude Code for both a supervisor and a host's client of the Claude Agent SDK
    #[command(hide = true)]
    SdkBridge {
        #[arg(allow_hyphen_values = true, trailing_var_arg = true)]
        arguments: Vec<String>,
    },
}

/// Runs the command that the arguments name.
pub fn main() -> ExitCode {
    if let Some(result) = sdk::client::main_if_started_by_sdk() {
        return exit_code(result);
    }
    exit_code(parse().and_then(carry_out))
}

fn parse() -> Result<Cli> {
    run::codex_flags::check_command_line()?;
    let command = Cli::command().mut_subcommands(|it| it.help_template(HELP)).help_template(HELP);
    let parsed = command.try_get_matches().and_then(|matches| Cli::from_arg_matches(&matches));
    Ok(parsed.unwrap_or_else(|error| {
        // As text the error has no escape sequences, but a terminal would get an argument's own.
        let is_plain = |word: std::ffi::OsString| {
            terminal::plain(&word.to_string_lossy()) == word.to_string_lossy()
        };
        match terminal::plain(&terminal::redacted(error.to_string())) {
            same if same == error.to_string() && std::env::args_os().all(is_plain) => error.exit(),
            other => clap::Error::raw(error.kind(), other.trim_start_matches("error: ")).exit(),
        }
    }))
}

fn carry_out(command: Cli) -> Result<ExitCode> {
    if let Ok(level) = std::env::var("LASTWORD_LOG") {
        let level: LevelFilter = level.parse().context("cannot use LASTWORD_LOG")?;
        let printer =
            tracing_subscriber::fmt().with_max_level(level).with_writer(|| terminal::PlainErrors);
        printer.with_span_events(FmtSpan::CLOSE).init();
    }
    let succeeded = |()| ExitCode::SUCCESS;
    match command {
        Cli::Tour => tour::main().map(succeeded),
        Cli::Run(arguments) => run::main(*arguments),
        Cli::Status(arguments) => status::main(arguments),
        Cli::Stop(arguments) => stop::main(arguments),
        Cli::Show(arguments) => show::main(arguments).map(succeeded),
        Cli::Attach(arguments) => attach::main(arguments),
        Cli::Wait(arguments) => wait::main(arguments),
        Cli::Send(arguments) => talk::send(arguments).map(succeeded),
        Cli::Answer(arguments) => talk::answer(arguments).map(succeeded),
        Cli::Resume(arguments) => talk::resume(arguments),
        Cli::Rm(arguments) => Ok(remove::rm(arguments)),
        Cli::Prune(arguments) => remove::prune(arguments),
        Cli::RunDetached => runner::main_detached(),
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
        Cli::ToolRelay { socket } => {
            let relayed = lastword::supervisor::relay_tools(&socket, io::stdin(), io::stdout());
            relayed.with_context(|| format!("cannot relay to {socket:?}")).map(succeeded)
        }
        Cli::Hold => Ok(lastword::supervisor::hold().map(succeeded)?),
        Cli::Scripted(_) => scripted::main().map(succeeded),
        Cli::SdkBridge { arguments } => sdk::bridge::main(arguments),
    }
}

fn print(bytes: &[u8]) -> Result<ExitCode> {
    io::stdout().write_all(bytes)?;
    Ok(ExitCode::SUCCESS)
}
