//! `lastword serve`. One thread submits requests as fast as it can read them, so that they share
//! syncs. Another answers them in order.

mod notify;
mod respond;

use std::io::{self, BufRead, BufReader, BufWriter};
use std::thread;
use std::time::Duration;

use anyhow::{Context, Result, anyhow};
use lastword::protocol::{Call, Envelope, Failure, Pending, Subscription, list};
use lastword::{Clock, Host, Options};
use parking_lot::Mutex;
use serde_json::value::RawValue;

use crate::amounts::{Keep, duration};
use crate::lines::{Line, Lines};
use crate::stores::Named;
use crate::terminal;
use notify::Notifier;
use respond::{Message, Output, Reply};

pub const EXAMPLES: &str = r#"Examples:
  echo '{"jsonrpc":"2.0","id":1,"method":"hello"}' | lastword serve --data ./state
  lastword serve --data postgres://app@db/books --store team-7 --standby"#;

/// The longest text fits even if every character is escaped.
const MAX_LINE_BYTES: usize = 32 << 20;
/// Replies that may wait for the client to read. Past this, no more requests are read.
const MAX_UNREAD_REPLIES: usize = 16 << 10;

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
    let mut options = Options::default();
    options.clock = match arguments.clock {
        ClockName::System => Clock::System,
        ClockName::Manual => Clock::Manual,
    };
    options.retention = arguments.keep.into();
    options.standby = if arguments.standby { Duration::MAX } else { Duration::ZERO };
    options.lease = arguments.lease.unwrap_or(options.lease);
    options.patience = arguments.patience.unwrap_or(options.patience);
    let host = Host::open_with(arguments.store.location()?, options)?;
    terminal::warn_of_torn_tail(&host);
    let input = BufReader::with_capacity(64 << 10, io::stdin());
    converse(host, input, &Mutex::new(BufWriter::new(io::stdout())))
}

/// Answers requests until the input ends.
pub fn converse(host: Host, input: impl BufRead, output: &Output) -> Result<()> {
    // The host is moved in: its last drop is what ends the notifiers' threads.
    thread::scope(|scope| {
        let (replies, pending) = crossbeam_channel::bounded(MAX_UNREAD_REPLIES);
        let responding = host.clone();
        let responder = scope.spawn(move || respond::in_order(&responding, &pending, output));
        let mut server = Server { host, notifier: Notifier::new(scope, output) };

        let mut lines = Lines::new(input, MAX_LINE_BYTES);
        while let Some(line) = lines.next().context("cannot read the input")? {
            if server.take_line(line).into_iter().any(|message| replies.send(message).is_err()) {
                break;
            }
        }
        drop(replies);
        Ok(responder.join().map_err(|_| anyhow!("the thread that answers has failed"))??)
    })
}

struct Server<'scope, 'env> {
    host: Host,
    notifier: Notifier<'scope, 'env>,
}

impl Server<'_, '_> {
    fn take_line(&mut self, line: Line) -> Vec<Message> {
        let failed = |failure| vec![Message::Reply(Reply::to_nobody(failure))];
        let bytes = match line {
            Line::Whole([]) => return Vec::new(),
            Line::Whole(bytes) => bytes,
            Line::TooLong => return failed(Failure::too_long("a line", MAX_LINE_BYTES)),
        };
        let json: &RawValue = match serde_json::from_slice(bytes) {
            Ok(json) => json,
            Err(error) => return failed(Failure::not_json(&error)),
        };
        if !json.get().starts_with('[') {
            return Vec::from_iter(self.take_request(json).map(Message::Reply));
        }
        match list(json, "a batch") {
            Ok(batch) => {
                let replies: Vec<_> =
                    batch.into_iter().filter_map(|it| self.take_request(it)).collect();
                let start = (!replies.is_empty()).then_some(Message::Batch(replies.len()));
                start.into_iter().chain(replies.into_iter().map(Message::Reply)).collect()
            }
            Err(problem) => failed(Failure::invalid_request(problem)),
        }
    }

    /// A request without an id is carried out, and not answered.
    fn take_request(&mut self, json: &RawValue) -> Option<Reply> {
        let envelope = match Envelope::parse(json) {
            Ok(envelope) => envelope,
            Err(failure) => return Some(Reply::to_nobody(failure)),
        };
        let (id, call) = (envelope.id(), envelope.call());
        let is_malformed = call.as_ref().is_err_and(Failure::is_invalid_request);
        let result = call.and_then(|call| self.begin(call));
        (id.is_some() || is_malformed).then_some(Reply { id, result })
    }

    fn begin(&mut self, call: Call) -> Result<Pending, Failure> {
        let (host, notifier) = (&self.host, &mut self.notifier);
        match call {
            Call::Subscription(Subscription::Changes(sessions)) => {
                notifier.subscribe(host, sessions)
            }
            Call::Subscription(Subscription::NoChanges) => notifier.unsubscribe(),
            Call::Subscription(Subscription::Effects) => notifier.subscribe_effects(host)?,
            other => return Pending::begin(host, other),
        }
        Ok(Pending::DONE)
    }
}
