//! `lastword serve`: the protocol's server, on standard input and output.

use std::io::{self, BufRead, BufReader, BufWriter};
use std::time::Duration;

use anyhow::Result;
use lastword::{Clock, Host, Options, Retention};
use lastword_protocol::server::{self, Output};
use lastword_protocol::{Served, WAIT_FOR_VISITOR, parse_options};
use parking_lot::Mutex;

use crate::amounts::{Keep, duration};
use crate::stores::Named;
use crate::terminal;

pub const EXAMPLES: &str = r#"Examples:
  echo '{"jsonrpc":"2.0","id":1,"method":"hello"}' | lastword serve --data ./state
  lastword serve --data postgres://app@db/books --store team-7 --standby
  lastword serve --data ./state --supervise"#;

#[derive(clap::Args)]
pub struct Arguments {
    #[command(flatten)]
    store: Named,
    /// If another host has the store, wait until that one is gone, and then take over
    #[arg(long)]
    standby: bool,
    /// In a database, how long this host may be silent before a standby takes over [default: 8s]
    #[arg(long, value_name = "TIME", value_parser = duration, requires = "store")]
    lease: Option<Duration>,
    /// In a database, how long a command waits for a server that is out of reach [default: 30s]
    #[arg(long, value_name = "TIME", value_parser = duration, requires = "store")]
    patience: Option<Duration>,
    /// Run the sessions' agents too, and quit them when the input ends
    #[arg(long)]
    supervise: bool,
    /// Let the agents work on for this long if this program dies or its input ends
    #[arg(long, value_name = "TIME", value_parser = duration, requires = "supervise")]
    keep_alive: Option<Duration>,
    /// Settings and labels, as a JSON object such as {"stall_ms": 60000}
    #[arg(long, value_name = "JSON", value_parser = parse_options)]
    options: Option<Options>,
    /// With `manual`, deadlines are checked only on `tick`
    #[arg(long, default_value = "system")]
    clock: ClockName,
    #[command(flatten)]
    keep: Keep,
}

#[derive(Clone, Copy, clap::ValueEnum)]
enum ClockName {
    System,
    Manual,
}

pub fn main(arguments: Arguments) -> Result<()> {
    let mut options = arguments.options.unwrap_or_default();
    if matches!(arguments.clock, ClockName::Manual) {
        options.clock = Clock::Manual;
    }
    let keep = Retention::from(arguments.keep);
    options.retention.max_bytes = keep.max_bytes.or(options.retention.max_bytes);
    options.retention.max_age = keep.max_age.or(options.retention.max_age);
    if arguments.keep_alive.is_some() {
        options.standby = options.standby.max(WAIT_FOR_VISITOR);
    }
    if arguments.standby {
        options.standby = Duration::MAX;
    }
    options.lease = arguments.lease.unwrap_or(options.lease);
    options.patience = arguments.patience.unwrap_or(options.patience);
    let store = arguments.store.location()?;
    if arguments.supervise && store.folder().is_none() {
        options.socket_folder = crate::hosting::socket_folder(&store).ok();
    }
    let host = Host::open_with(store, options)?;
    terminal::warn_of_torn_tail(&host);
    let served = match arguments.supervise {
        true => Served::supervised(host, &std::env::current_exe()?, arguments.keep_alive)?,
        false => host.into(),
    };
    if arguments.supervise
        && let Err(error) = served.listen()
    {
        terminal::warn(format_args!("`lastword stop` cannot reach this server: {error}"));
    }
    let input = BufReader::with_capacity(64 << 10, io::stdin());
    converse(served, input, &Mutex::new(BufWriter::with_capacity(64 << 10, io::stdout())))
}

/// Answers requests until the input ends.
pub fn converse(served: impl Into<Served>, input: impl BufRead, output: &Output) -> Result<()> {
    let mut last_warning = String::new();
    Ok(server::serve(served, input, output, |failure| {
        let warning = format!("cannot take a snapshot or drop history: {failure}");
        // On a full disk the same failure follows every command.
        if warning != last_warning {
            terminal::warn(&warning);
            last_warning = warning;
        }
    })?)
}
