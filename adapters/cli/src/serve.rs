//! `lastword serve`. One thread submits requests as fast as it can read them, so that they share
//! syncs. Another answers them in order.

mod failure;
mod notify;
mod request;
mod respond;
mod strings;

use std::io::{self, BufRead, BufReader, BufWriter};
use std::path::PathBuf;
use std::thread;

use anyhow::{Context, Result, anyhow};
use lastword::{Clock, Host, Options};
use parking_lot::Mutex;
use serde_json::value::RawValue;

use crate::amounts::Keep;
use crate::lines::{Line, Lines};
use crate::terminal;
use failure::Failure;
use notify::Notifier;
use request::{Call, Envelope};
pub use respond::view_json;
use respond::{Message, Output, Pending, Reply};

/// The longest text fits even if every character is escaped.
const MAX_LINE_BYTES: usize = 32 << 20;
/// Replies that may wait for the client to read. Past this, no more requests are read.
const MAX_UNREAD_REPLIES: usize = 16 << 10;

#[derive(clap::Args)]
pub struct Arguments {
    /// The store's folder. It is created if it is missing
    #[arg(long, value_name = "DIR")]
    data: PathBuf,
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
    let host = Host::open_with(&arguments.data, options)?;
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
        match request::list(json, "a batch") {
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
        let host = &self.host;
        Ok(match call {
            Call::Command(request) => Pending::Answer(host.submit(request)),
            Call::Atomic(requests) => Pending::Answers(host.submit_all(requests)),
            Call::View(session) => Pending::View(host.submit_view(session)),
            Call::Sessions(page) => Pending::Sessions(page),
            Call::Hello => Pending::Hello,
            Call::Subscribe(sessions) => self.notifier.subscribe(host, sessions),
            Call::Unsubscribe => self.notifier.unsubscribe(),
            Call::SubscribeEffects => self.notifier.subscribe_effects(host)?,
        })
    }
}
